#include "lut/pack.h"

#include <algorithm>
#include <array>

#include "lut/vector.h"

namespace picosr::lut {
namespace {

using Order = std::array<int, 4>;

// The value of the block that each slot holds. A value that turns into itself fills its whole group.
std::vector<int> slot_values(int scale) {
    std::vector<int> values;
    for (int value = 0; value < scale * scale; value++)
        if (std::find(values.begin(), values.end(), value) == values.end())
            for (int turns = 0; turns < 4; turns++)
                values.push_back(picosr_lut_turn_block(turns, scale, value));
    values.resize(std::max(4, slots(scale)));
    return values;
}

// Looks for an order and a shift such that turned[k] is original[order[k]] + shift.
bool find_shift(const Offset *original, const Offset *turned, Order &order, Offset &shift) {
    order = {0, 1, 2, 3};
    do {
        shift = {turned[0].dy - original[order[0]].dy, turned[0].dx - original[order[0]].dx};
        bool same = true;
        for (int k = 1; k < 4; k++)
            same &= turned[k].dy == original[order[k]].dy + shift.dy &&
                    turned[k].dx == original[order[k]].dx + shift.dx;
        if (same)
            return true;
    } while (std::next_permutation(order.begin(), order.end()));
    return false;
}

// Where one pair of each packed row comes from: a value of the table, and the table's step for each pixel.
struct Column {
    int value, steps[4];
};

Column make_column(const picosr_lut_stage &stage, int value, const Order &order) {
    Column column{value, {}};
    for (int axis = 3, step = stage.scale * stage.scale; axis >= 0; axis--) {
        column.steps[order[axis]] = step;
        step *= picosr_lut_levels(stage.interval);
    }
    return column;
}

void fill_pairs(PackedPattern &packed, const int8_t *table, int levels, const std::vector<Column> &columns) {
    const size_t row_bytes = 2 * columns.size();
    packed.lines.resize((size_t(levels - 1) * levels * levels * levels * row_bytes + 63) / 64);
    int8_t *out = reinterpret_cast<int8_t *>(packed.lines.data());
    for (int d = 0; d < levels - 1; d++)
        for (int a = 0; a < levels; a++)
            for (int b = 0; b < levels; b++, out += levels * row_bytes)
                for (size_t j = 0; j < columns.size(); j++) {
                    const auto [value, steps] = columns[j];
                    const int8_t *in = table + value + a * steps[0] + b * steps[1] + d * steps[3];
                    for (int c = 0; c < levels; c++, in += steps[2]) {
                        out[c * row_bytes + 2 * j] = in[0];
                        out[c * row_bytes + 2 * j + 1] = in[steps[3]];
                    }
                }
}

void fill_cells(PackedPattern &packed, const int8_t *table, int levels) {
    const int last = levels - 2;
    const auto row = [&](int a, int b, int c, int d) { return ((a * levels + b) * levels + c) * levels + d; };
    packed.lines.resize(last * 0x1111 / 4 + 1);
    int8_t *const cells = reinterpret_cast<int8_t *>(packed.lines.data());
    for (int cell = 0; cell <= last * 0x1111; cell++) {
        const int a = cell >> 12, b = cell >> 8 & 15, c = cell >> 4 & 15, d = cell & 15;
        if (std::max({b, c, d}) <= last)
            for (int k = 0; k < 16; k++)
                cells[16 * cell + k] =
                    table[row(a + (k >> 3), b + (k >> 2 & 1), c + (k >> 1 & 1), d + (k & 1))];
    }
}

PackedPattern pack(const picosr_lut_stage &stage, int pattern) {
    PackedPattern packed{};
    Order orders[4];
    packed.merged = stage.scale <= 2; // wider merged rows would crowd the cache
    for (int turns = 0; turns < 4; turns++) {
        for (int k = 0; k < 4; k++) {
            Offset &pixel = packed.pixels[turns][k];
            pixel = {stage.patterns[pattern * 8 + k * 2], stage.patterns[pattern * 8 + k * 2 + 1]};
            picosr_lut_turn(turns, &pixel.dy, &pixel.dx);
        }
        Offset &shift = packed.shifts[turns];
        packed.merged &= find_shift(packed.pixels[0], packed.pixels[turns], orders[turns], shift);
        packed.least = {std::min(packed.least.dy, shift.dy), std::min(packed.least.dx, shift.dx)};
        packed.most = {std::max(packed.most.dy, shift.dy), std::max(packed.most.dx, shift.dx)};
    }

    const std::vector<int> values = slot_values(stage.scale);
    std::vector<Column> columns;
    if (packed.merged)
        for (int turns = 0; turns < 4; turns++)
            for (int slot = 0; slot < slots(stage.scale); slot++)
                columns.push_back(make_column(stage, values[(slot - turns) & 3], orders[turns]));
    else
        for (const int value : values)
            columns.push_back(make_column(stage, value, {0, 1, 2, 3}));
    const size_t size = size_t(picosr_lut_rows(stage.interval)) * stage.scale * stage.scale;
    const int8_t *table = stage.tables + pattern * size;
    if (stage.scale == 1 && !packed.merged)
        fill_cells(packed, table, picosr_lut_levels(stage.interval));
    else
        fill_pairs(packed, table, picosr_lut_levels(stage.interval), columns);
    return packed;
}

} // namespace

PackedStage::PackedStage(const picosr_lut_stage &stage) {
    for (int pattern = 0; pattern < stage.count; pattern++)
        patterns.push_back(pack(stage, pattern));
    const std::vector<int> values = slot_values(stage.scale);
    for (int value = 0; value < stage.scale * stage.scale; value++)
        slot_of[value / stage.scale * 4 + value % stage.scale] =
            uint8_t(std::find(values.begin(), values.end(), value) - values.begin());
}

} // namespace picosr::lut
