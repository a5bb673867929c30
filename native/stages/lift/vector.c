#include "simd/simd.h"
#include "stages/lift/lift.h"

void VERSION(picosr_lift)(const picosr_stage *stage) { picosr_lift_row(stage); }
