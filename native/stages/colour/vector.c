#include "simd/simd.h"
#include "stages/colour/colour.h"

void VERSION(picosr_colour)(const picosr_stage *stage) { picosr_colour_row(stage); }
