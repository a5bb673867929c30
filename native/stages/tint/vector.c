#include "simd/simd.h"
#include "stages/tint/tint.h"

void VERSION(picosr_tint)(const picosr_stage *stage) { picosr_tint_row(stage); }
