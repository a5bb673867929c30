#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "python/bind.h"
#include "train/block/block.h"

namespace picosr {
namespace {

using namespace adder_block;
using Maps = Array<float, 4>;
using Given = Array<const float, 4>;
using Channels = Array<const float, 1>;
// These are the fields of `Image` and of `Ending`, for a batch of images.
using Kept = std::tuple<Array<uint8_t, 4>, Maps, float, float>;
using Ends = std::tuple<Channels, Channels, float, std::optional<Given>, bool, float>;

struct Batch {
    explicit Batch(const Kept &kept) {
        const auto &[bytes, sums, zero, step] = kept;
        const size_t size = bytes.shape(1) - sums.shape(1) + 1, inputs = bytes.shape(3),
                     outputs = sums.shape(3);
        count = sums.shape(0);
        require(size <= 7 && size % 2 && sums.shape(1) && sums.shape(1) < 1 << 16 &&
                    sums.shape(2) >= MIN_WIDTH && sums.shape(2) < 1 << 16 &&
                    has_shape(bytes, count, bytes.shape(1), sums.shape(2) + size - 1),
                "the block's bytes and sums do not fit");
        require(inputs && inputs % 8 == 0 && inputs < 1 << 14 && outputs && outputs % 8 == 0 &&
                    outputs <= MAX_OUTPUTS,
                "the block's channels do not fit");
        first = {int(sums.shape(1)), int(sums.shape(2)), int(size), int(inputs), int(outputs), zero, step,
                 bytes.data(),       sums.data()};
        byte_step = bytes.shape(1) * bytes.shape(2) * inputs;
        pixels = sums.shape(1) * sums.shape(2);
    }

    template <class A> void require_map(const A &map, int channels) const {
        require(has_shape(map, count, first.height, first.width, channels), "a map has the wrong shape");
    }

    void require_shortcut(float shortcut) const {
        require(!shortcut || first.inputs == first.outputs, "a shortcut needs as many outputs as inputs");
    }

    void require_weights(const Array<const uint8_t, 1> &weights) const {
        require(weights.size() == size_t(first.size) * first.size * first.inputs * first.outputs,
                "the weights have the wrong size");
    }

    Ending ending(const Ends &ends) const {
        const auto &[gains, biases, shortcut, residual, relu, alpha] = ends;
        require(has_shape(gains, first.outputs) && has_shape(biases, first.outputs),
                "a gain or a bias is missing");
        require_shortcut(shortcut);
        if (residual)
            require_map(*residual, first.outputs);
        return {gains.data(), biases.data(), shortcut, residual ? residual->data() : nullptr, relu, alpha};
    }

    // Calls `work(image, its number, its offset in a map of inputs, and that in a map of outputs)`.
    template <class Work> void each(size_t start, size_t stop, Work work) const {
        require(start <= stop && stop <= count, "the images must lie within the batch");
        nb::gil_scoped_release released;
        for (size_t i = start; i < stop; i++) {
            Image image = first;
            image.bytes += i * byte_step, image.sums += i * pixels * first.outputs;
            work(image, i, i * pixels * first.inputs, i * pixels * first.outputs);
        }
    }

    Image first;
    size_t count, pixels, byte_step;
};

Ending moved(Ending ending, size_t offset) {
    ending.residual += ending.residual ? offset : 0;
    return ending;
}

void measure(Kept kept, Given x, Array<const uint8_t, 1> weights, Array<double, 3> totals, size_t start,
             size_t stop) {
    const Batch batch(kept);
    batch.require_map(x, batch.first.inputs);
    batch.require_weights(weights);
    require(has_shape(totals, batch.count, 2, batch.first.outputs), "the totals have the wrong shape");
    const auto kernel = PICOSR_CHOOSE(block_measure, level());
    batch.each(start, stop, [&](const Image &image, size_t i, size_t in, size_t) {
        kernel(image, x.data() + in, weights.data(), totals.data() + i * 2 * image.outputs);
    });
}

void finish(Kept kept, Ends ends, Maps y, size_t start, size_t stop) {
    const Batch batch(kept);
    const Ending ending = batch.ending(ends);
    batch.require_map(y, batch.first.outputs);
    const auto kernel = PICOSR_CHOOSE(block_finish, level());
    batch.each(start, stop, [&](const Image &image, size_t, size_t, size_t out) {
        kernel(image, moved(ending, out), y.data() + out);
    });
}

void unfinish(Kept kept, Ends ends, Given of_y, Maps of_z, Array<double, 3> totals, size_t start,
              size_t stop) {
    const Batch batch(kept);
    const Ending ending = batch.ending(ends);
    batch.require_map(of_y, batch.first.outputs);
    batch.require_map(of_z, batch.first.outputs);
    require(has_shape(totals, batch.count, 3, batch.first.outputs), "the totals have the wrong shape");
    const auto kernel = PICOSR_CHOOSE(block_unfinish, level());
    batch.each(start, stop, [&](const Image &image, size_t i, size_t, size_t out) {
        kernel(image, moved(ending, out), of_y.data() + out, of_z.data() + out,
               totals.data() + i * 3 * image.outputs);
    });
}

void spread(Kept kept, Given of_z, Array<const float, 2> factors, float shortcut,
            Array<const uint8_t, 1> weights, float unit, int reach, Array<float, 3> products, Maps of_x,
            size_t start, size_t stop) {
    const Batch batch(kept);
    batch.require_map(of_z, batch.first.outputs);
    batch.require_map(of_x, batch.first.inputs);
    batch.require_shortcut(shortcut);
    batch.require_weights(weights);
    require(has_shape(factors, 3, batch.first.outputs) &&
                has_shape(products, batch.count, weights.size() / batch.first.outputs, batch.first.outputs),
            "the factors or the products have the wrong shape");
    require(reach >= 1 && reach <= UNIT, "the reach is out of range");
    const auto kernel = PICOSR_CHOOSE(block_spread, level());
    batch.each(start, stop, [&](const Image &image, size_t i, size_t in, size_t out) {
        kernel(image, of_z.data() + out, factors.data(), shortcut, weights.data(), unit, reach,
               products.data() + i * weights.size(), of_x.data() + in);
    });
}

} // namespace

void bind_adder_block(nb::module_ &m) {
    m.attr("BLOCK_UNIT") = UNIT;
    m.attr("BLOCK_MAX_OUTPUTS") = MAX_OUTPUTS;
    m.attr("BLOCK_MIN_WIDTH") = MIN_WIDTH;
    m.def("block_measure", &measure, exact, any, any, exact, any, any);
    m.def("block_finish", &finish, exact, any, exact, any, any);
    m.def("block_unfinish", &unfinish, exact, any, any, exact, exact, any, any);
    m.def("block_spread", &spread, exact, any, any, any, any, any, any, exact, exact, any, any);
}

} // namespace picosr
