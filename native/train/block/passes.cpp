// The passes of an adder block, for every instruction set.
#include "kernels/adder/adder.h"
#include "train/block/power.h"
#include "train/block/spread.h"
#include "train/block/weigh.h"

namespace picosr::adder_block {
namespace {

constexpr float TINY = 1e-6f; // Below this the power is a straight line, which keeps its slope finite.

// Works out a row's values before the activation.
struct Linear {
    Linear(const Image &image, const Ending &ending)
        : image(image), ending(ending), n(image.width * image.outputs), gains(repeated(image, ending.gains)),
          biases(repeated(image, ending.biases)) {}

    void row(int y, float *__restrict z) const {
        const float *sums = image.sums + ptrdiff_t(y) * n, *gain = gains.data(), *bias = biases.data();
        for (int i = 0; i < n; i++)
            z[i] = sums[i] * gain[i] + bias[i];
        if (const float factor = ending.shortcut * image.step, zero = image.zero; ending.shortcut) {
            const uint8_t *bytes = byte_row(image, y);
            for (int i = 0; i < n; i++)
                z[i] += (bytes[i] - zero) * factor;
        }
        if (const float *residual = ending.residual)
            for (int i = 0; i < n; i++)
                z[i] += residual[ptrdiff_t(y) * n + i];
    }

    const Image &image;
    const Ending &ending;
    const int n;
    const Row gains, biases;
};

} // namespace

void VERSION(block_measure)(const Image &image, const float *x, const uint8_t *weights, double *totals) {
    const int count = image.width * image.inputs, n = image.width * image.outputs;
    const float inverse = 1 / image.step, zero = image.zero, step = image.step;
    picosr_adder_row row = {image.bytes, byte_stride(image), 1, image.size, image.inputs, image.outputs};
    std::fill_n(image.bytes, row.stride * (image.height + image.size - 1), uint8_t(to_byte(zero)));
    std::vector<int32_t> distances(n), flat(n);
    VERSION(picosr_distances)(&row, weights, flat.data());
    for (int i = image.outputs; i < n; i += image.outputs)
        std::copy_n(flat.begin(), image.outputs, flat.begin() + i);

    for (int y = 0; y < image.height; y++, x += count) {
        uint8_t *bytes = byte_row(image, y);
        for (int i = 0; i < count; i++)
            bytes[i] = uint8_t(to_byte(x[i] * inverse + zero));
    }
    Row firsts(n), seconds(n);
    row.width = image.width;
    for (int y = 0; y < image.height; y++, row.pixels += row.stride) {
        VERSION(picosr_distances)(&row, weights, distances.data());
        float *sums = image.sums + ptrdiff_t(y) * n;
        for (int i = 0; i < n; i++) {
            const float sum = sums[i] = float(flat[i] - distances[i]) * step;
            firsts[i] += sum;
            seconds[i] += sum * sum;
        }
    }
    total_by_output(image, firsts, totals);
    total_by_output(image, seconds, totals + image.outputs);
}

void VERSION(block_finish)(const Image &image, const Ending &ending, float *y) {
    const Linear linear(image, ending);
    const int n = linear.n;
    const float alpha = ending.alpha;
    for (int row = 0; row < image.height; row++, y += n) {
        linear.row(row, y);
        if (ending.relu)
            for (int i = 0; i < n; i++)
                y[i] = std::max(y[i], 0.f);
        if (alpha)
            for (int i = 0; i < n; i++)
                y[i] *= exp2_of((alpha - 1) * log2_of(std::max(y[i], TINY)));
    }
}

void VERSION(block_unfinish)(const Image &image, const Ending &ending, const float *of_y, float *of_z,
                             double *totals) {
    const Linear linear(image, ending);
    const int n = linear.n;
    const float alpha = ending.alpha;
    const bool relu = ending.relu;
    Row z(n), plain(n), products(n), of_alpha(n);
    for (int row = 0; row < image.height; row++, of_y += n, of_z += n) {
        linear.row(row, z.data());
        for (int i = 0; i < n; i++) {
            const float gradient = of_y[i];
            of_z[i] = relu && z[i] <= 0 ? 0 : gradient;
        }
        if (alpha)
            for (int i = 0; i < n; i++) {
                const float log = log2_of(std::max(z[i], TINY)),
                            raised = of_z[i] * exp2_of((alpha - 1) * log);
                of_alpha[i] += raised * z[i] * log;
                of_z[i] = raised * alpha;
            }
        const float *sums = image.sums + ptrdiff_t(row) * n;
        for (int i = 0; i < n; i++) {
            plain[i] += of_z[i];
            products[i] += of_z[i] * sums[i];
        }
    }
    total_by_output(image, plain, totals);
    total_by_output(image, products, totals + image.outputs);
    total_by_output(image, of_alpha, totals + 2 * image.outputs);
}

void VERSION(block_spread)(const Image &image, const float *of_z, const float *factors, float shortcut,
                           const uint8_t *weights, float unit, int reach, float *products, float *of_x) {
    const int count = image.width * image.inputs, n = image.width * image.outputs;
    const Row a = repeated(image, factors), b = repeated(image, factors + image.outputs),
              c = repeated(image, factors + 2 * image.outputs);
    RoundedGradient gradient(image);
    WeightGradient weight_gradient(image, products);
    Row two_rows(2 * size_t(n));
    for (int y = 0; y < image.height; y++) {
        float *of_sums = &two_rows[y % 2 * n];
        const float *given = of_z + ptrdiff_t(y) * n, *sums = image.sums + ptrdiff_t(y) * n;
        for (int i = 0; i < n; i++)
            of_sums[i] = given[i] * a[i] + sums[i] * b[i] + c[i];
        gradient.set_row(y, of_sums);
        if (y % 2 == 0 && y + 1 == image.height)
            std::fill_n(of_sums + n, n, 0.f);
        if (y % 2 || y + 1 == image.height)
            weight_gradient.add_rows(y / 2 * 2, two_rows.data());
    }
    const float factor = image.step * unit;
    std::vector<uint32_t> x(count);
    for (int y = 0; y < image.height; y++, of_x += count, of_z += n) {
        const uint8_t *bytes = byte_row(image, y);
        for (int i = 0; i < count; i++)
            x[i] = uint32_t(to_byte(bytes[i] * factor)) * 0x01010101u;
        spread_row(gradient, x.data(), weights, reach, y, of_x);
        if (shortcut)
            for (int i = 0; i < count; i++)
                of_x[i] += shortcut * of_z[i];
    }
}

} // namespace picosr::adder_block
