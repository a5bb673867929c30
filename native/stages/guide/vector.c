#include "simd/simd.h"
#include "stages/guide/guide.h"

void VERSION(picosr_guide)(const picosr_stage *stage) { picosr_guide_row(stage); }
