// The backward pass, as plain loops that the compiler vectorises for the file that includes them.
#pragma once

#include <vector>

#include "simd/simd.h"
#include "train/net/patch.h"
#include "train/total.h"

namespace picosr::net_train {
namespace {

struct alignas(64) Plane {
    float at[PIXELS + 16];
};

// A saturated state passes no gradient. Its lowest bit may be a mark, so that does not count.
inline bool live(int8_t state) { return state > -127 && state < 126; }

// The layers' backward pass, a pixel at a time, on tables whose rows hold all outputs for one level.
class Layers {
  public:
    Layers(const picosr_net &net, const float *by_level)
        : channels(net.channels), size(size_t(net.layers) * channels * channels * PICOSR_NET_LEVELS),
          slopes(new float[size]), sums(new float[size]()) {
        for (size_t i = 0; i < size; i++)
            slopes[turned(i)] = by_level[i];
    }

    // Turns the gradient of a layer's result into that of the `state` that it read.
    void backward(int layer, const int8_t *state, Plane *gradient) {
        const int count = channels;
        for (int p = 0; p < PIXELS; p++) {
            float result[PICOSR_NET_MAX_CHANNELS];
            for (int o = 0; o < count; o++)
                result[o] = state[o * STRIDE + p] & 1 ? 0 : gradient[o].at[p];
            for (int c = 0; c < count; c++) {
                const int8_t value = state[c * STRIDE + p];
                const size_t row =
                    (size_t(layer * count + c) * PICOSR_NET_LEVELS + picosr_net_level(value)) * count;
                const float through = row_backward(result, &slopes[row], &sums[row], count);
                gradient[c].at[p] = live(value) ? gradient[c].at[p] + through : 0;
            }
        }
    }

    void add_table_gradient(float *out) const {
        for (size_t i = 0; i < size; i++)
            out[i] += sums[turned(i)] / 2;
    }

  private:
    static float row_backward(const float *__restrict result, const float *__restrict slope,
                              float *__restrict sum, int count) {
        float l[8] = {};
        for (int o = 0; o < count; o += 8)
            UNROLL(1)
        for (int i = 0; i < 8; i++) {
            sum[o + i] += result[o + i];
            l[i] += slope[o + i] * result[o + i];
        }
        return ((l[0] + l[4]) + (l[2] + l[6])) + ((l[1] + l[5]) + (l[3] + l[7]));
    }

    // From [table][output][level] to [table][level][output].
    size_t turned(size_t i) const {
        const size_t level = i % PICOSR_NET_LEVELS, row = i / PICOSR_NET_LEVELS;
        return (row / channels * PICOSR_NET_LEVELS + level) * channels + row % channels;
    }

    int channels;
    size_t size;
    std::unique_ptr<float[]> slopes, sums;
};

// out[i][j] += unit * (the sum over pixels of a[i] * b[j]), four rows of `a` at a time.
inline void correlate(const Plane *a, int rows, const Plane *b, int columns, float unit, float *out) {
    for (int i = 0; i < rows; i += 4)
        for (int j = 0; j < columns; j++) {
            Floats sums[8] = {};
            for (int p = 0; p < PIXELS; p += 2 * FLOATS)
                for (int k = 0; k < 8; k++) {
                    const int at = p + k / 4 * FLOATS;
                    sums[k] =
                        add_product(sums[k], load_floats(a[i + k % 4].at + at), load_floats(b[j].at + at));
                }
            for (int k = 0; k < 4 && i + k < rows; k++)
                out[(i + k) * columns + j] += unit * total_of(add_floats(sums[k], sums[k + 4]));
        }
}

// The linear ends of the network, for one patch at a time.
class Ends {
  public:
    explicit Ends(const picosr_net &net) : net(net) {}

    // The tail and the skip. Sets `gradient` to that of the last `state`.
    void begin(const Batch &batch, int patch, const float *detail_gradient, Plane *gradient,
               const Gradients &out) {
        taps.unfold(batch, patch);
        find_contrast();
        for (int i = 0; i < net.planes * PICOSR_NET_TAPS; i++)
            difference(i, nullptr, sources[i].at);
        for (int o = 0; o < net.outputs; o++)
            std::memcpy(detail[o].at, detail_gradient + o * PIXELS, PIXELS * sizeof(float));
        correlate(detail, net.outputs, sources, net.planes * PICOSR_NET_TAPS, 1.f / 128, out.skip);

        const int8_t *__restrict state = states_of(batch, patch, net.layers);
        for (int o = 0; o < net.outputs; o++)
            for (int p = 0; p < PIXELS; p++)
                detail[o].at[p] *= loss[p];
        for (int c = 0; c < net.channels; c++, state += STRIDE) {
            float sum[PIXELS] = {};
            for (int o = 0; o < net.outputs; o++) {
                const float weight = net.tail[o * net.channels + c];
                for (int p = 0; p < PIXELS; p++)
                    sum[p] += weight * detail[o].at[p];
            }
            for (int p = 0; p < PIXELS; p++) {
                sources[c].at[p] = state[p];
                gradient[c].at[p] = sum[p] * float(live(state[p]));
            }
        }
        correlate(detail, net.outputs, sources, net.channels, 1, out.tail);
    }

    // The head, from the gradient of the first state.
    void end(const Plane *gradient, const Gradients &out) {
        for (int i = 0; i < net.planes * 9; i++)
            difference(picosr_net_head_tap(i), gain, sources[i].at);
        correlate(gradient, net.channels, sources, net.planes * 9, 1, out.head);
    }

  private:
    // A tap less the centre of the first plane's window, times `factors` if there are any.
    void difference(int tap, const float *__restrict factors, float *__restrict to) const {
        const uint8_t *pixels = taps.planes[tap], *centre = taps.planes[12];
        for (int p = 0; p < PIXELS; p++)
            to[p] = float(pixels[p] - centre[p]) * (factors ? factors[p] : 1);
    }

    void find_contrast() {
        uint8_t levels[PIXELS];
        for (int p = 0; p < PIXELS; p += PICOSR_BLOCK)
            picosr_find_contrast(&net, taps.planes, p, levels + p);
        for (int p = 0; p < PIXELS; p++) {
            gain[p] = net.gains[levels[p]] * (1.f / (32 * 32));
            loss[p] = net.losses[levels[p]] * (1.f / (32 * 256));
        }
    }

    const picosr_net &net;
    Taps taps;
    float gain[PIXELS], loss[PIXELS];
    Plane detail[PICOSR_NET_MAX_OUTPUTS] = {}, sources[PICOSR_NET_MAX_PLANES * PICOSR_NET_TAPS];
};

template <class AnyLayers>
void backward_with(const Batch &batch, const float *slopes, const float *detail_gradient,
                   const Gradients &out) {
    const picosr_net &net = *batch.net;
    const auto layers = std::make_unique<AnyLayers>(net, slopes);
    const auto ends = std::make_unique<Ends>(net);
    std::vector<Plane> gradient(net.channels);
    for (int patch = 0; patch < batch.count; patch++, detail_gradient += net.outputs * PIXELS) {
        ends->begin(batch, patch, detail_gradient, gradient.data(), out);
        for (int layer = net.layers - 1; layer >= 0; layer--) {
            layers->backward(layer, states_of(batch, patch, layer), gradient.data());
            const int8_t *move = net.shifts + layer * net.channels * 2;
            for (int c = 0; c < net.channels; c++, move += 2)
                picosr_shift_patch(gradient[c].at, sizeof(float), -move[0], -move[1]);
        }
        ends->end(gradient.data(), out);
    }
    layers->add_table_gradient(out.tables);
}

} // namespace
} // namespace picosr::net_train
