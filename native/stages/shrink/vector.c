#include "simd/simd.h"
#include "stages/shrink/shrink.h"

void VERSION(picosr_shrink)(const picosr_stage *stage) { picosr_shrink_row(stage); }
