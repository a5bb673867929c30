#include "lut/band.h"

namespace picosr::lut {

void run_scalar(const Engine &engine, const Band &band) {
    void *const none[3] = {};
    stream_band(engine, band, nullptr, none);
}

} // namespace picosr::lut
