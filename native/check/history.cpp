#include "kernels/history/history.h"
#include "check/check.h"

namespace picosr::check {
namespace {

using namespace history;

struct Words {
    Words(int width, int height)
        : samples(size_t(width + 2 * MARGIN) * (height + 2 * MARGIN)),
          plane{samples.data() + MARGIN * (width + 2 * MARGIN + 1), width + 2 * MARGIN, width, height} {}

    std::vector<int16_t> samples;
    Plane plane;
};

// Merges one random frame into another, with every kernel in turn. Gives all that they made.
template <class T> std::vector<float> merged(const Kernels &run, Random random) {
    const int width = random.between(1, 70), height = random.between(1, 40),
              count = random.between(0, 1) * 2 + 1;
    const int bits = sizeof(T) == 1 ? 8 : random.between(9, 16), top = (1 << bits) - 1;
    const int across = (width + 15) / 16 * 16, down = (height + 15) / 16 * 16,
              cells = across * down / CELL / CELL;
    const int levels = random.between(0, 1) ? top : 1; // Black and white alone give the largest sums.
    std::vector<Words> words;
    words.reserve(8);
    Plane planes[7];
    for (Plane &plane : planes)
        plane = words.emplace_back(across, down).plane;
    const Plane *now = planes, *before = planes + 3, moved = planes[6];

    std::vector<T> frame;
    Samples samples[3];
    for (const Plane *to : {now, before}) {
        frame = random.values<T>(count * width * height, 0, levels);
        for (T &sample : frame)
            sample = T(sample * (top / levels));
        for (int i = 0; i < count; i++)
            samples[i] = {frame.data() + i * width * height, width, width, height, bits};
        run.take(samples, to, count);
    }
    run.halve(*now, words.emplace_back(across, down).plane);

    const int far = random.between(0, 3) ? 200 : 32767, corners = (across / BLOCK + 1) * (down / BLOCK + 1);
    auto guesses = random.values<int16_t>(2 * 6, -far, far),
         found = random.values<int16_t>(2 * corners, 0, 0);
    const Flow guess{reinterpret_cast<Motion *>(guesses.data()), 3, 2};
    const Flow flow{reinterpret_cast<Motion *>(found.data()), across / BLOCK + 1, down / BLOCK + 1};
    run.match(*now, *before, guess, guess, random.between(1, 2), flow);
    const int step = random.between(1, 2), is_sharp = random.between(0, 1);
    run.warp(*before, random.between(0, 1) ? flow : guess, step, step, is_sharp, moved);
    std::vector<float> made((BANDS + 1) * cells), gains = random.values<float>(BANDS * cells, 0, 16);
    for (float &gain : gains)
        gain /= 16;
    run.split(*now, moved, made.data(), &made[BANDS * cells]);
    run.mix(*now, moved, gains.data(), &made[BANDS * cells], *before);
    run.give(before, samples, count);

    made.insert(made.end(), found.begin(), found.end());
    made.insert(made.end(), frame.begin(), frame.end());
    for (const Words &one : words)
        made.insert(made.end(), one.samples.begin(), one.samples.end());
    return made;
}

template <class T> void check_history(int level, Random &random) {
    expect_equal(merged<T>(*picosr_history_scalar(), random),
                 merged<T>(*PICOSR_CHOOSE(picosr_history, level)(), random), "planes");
}

const Check bytes("history_uint8", 12, check_history<uint8_t>);
const Check deep("history_uint16", 12, check_history<uint16_t>);

} // namespace
} // namespace picosr::check
