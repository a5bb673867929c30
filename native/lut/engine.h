// Runs a 4-D table model on bands of an image.
#pragma once

#include <vector>

#include "lut/pack.h"
#include "lut/vector.h"

namespace picosr::lut {

// Rows start..stop of an image with 1 or 3 interleaved channels, and the place for their enlargement.
struct Band {
    const uint8_t *image;
    int height, width, channels, start, stop;
    uint8_t *out;
};

class Engine {
  public:
    // The arrays that `stages` point to must outlive the engine.
    explicit Engine(std::vector<picosr_lut_stage> stages);

    int scale() const { return stages.back().scale; }

    // With null `ops`, runs the portable kernel.
    void run(const RowOps *ops, const Band &band) const;

  private:
    std::vector<picosr_lut_stage> stages;
    std::vector<PackedStage> packed;
};

} // namespace picosr::lut
