/* Rearranges a stage's tables as prepared.h describes. */
#include "stages/lut/prepared.h"

#if PICOSR_LEVELS
/* Finds the value of the block that each slot holds. A value that turns into itself fills its whole group. */
static void assign_slots(int scale, int *values, uint8_t *slot_of) {
    for (int value = 0, slots = 0; value < scale * scale; value++) {
        int slot = 0;
        while (slot < slots && values[slot] != value)
            slot++;
        slot_of[value / scale * 4 + value % scale] = (uint8_t)slot;
        for (int turns = slot < slots ? 4 : 0; turns < 4; turns++)
            values[slots++] = picosr_lut_turn_block(turns, scale, value);
    }
}

static picosr_offset lower_right(picosr_offset a, picosr_offset b) {
    const picosr_offset corner = {picosr_max(a.dy, b.dy), picosr_max(a.dx, b.dx)};
    return corner;
}

/* Looks for an order and a shift such that turned[k] is original[order[k]] + shift. */
static int find_shift(const picosr_offset *original, const picosr_offset *turned, int *order,
                      picosr_offset *shift) {
    picosr_offset from = original[0], to = turned[0];
    for (int k = 1; k < 4; k++)
        from = lower_right(from, original[k]), to = lower_right(to, turned[k]);
    shift->dy = to.dy - from.dy, shift->dx = to.dx - from.dx;
    for (int k = 0, taken = 0; k < 4; k++) {
        int j = 0;
        while (taken >> j & 1 || original[j].dy + shift->dy != turned[k].dy ||
               original[j].dx + shift->dx != turned[k].dx)
            if (++j == 4)
                return 0;
        order[k] = j;
        taken |= 1 << j;
    }
    return 1;
}

/* Fills one column of a table of pairs from `values`, whose axes are taken in that `order`. */
static void fill_pairs(const picosr_lut *lut, const int8_t *values, const int *order, int8_t *out,
                       int row_bytes) {
    const int levels = picosr_lut_levels(lut->interval);
    int steps[4];
    for (int axis = 3, step = lut->scale * lut->scale; axis >= 0; axis--, step *= levels)
        steps[order[axis]] = step;
    for (int d = 0; d < levels - 1; d++)
        for (int a = 0; a < levels; a++)
            for (int b = 0; b < levels; b++) {
                const int8_t *in = values + a * steps[0] + b * steps[1] + d * steps[3];
                for (int c = 0; c < levels; c++, in += steps[2], out += row_bytes)
                    out[0] = in[0], out[1] = in[steps[3]];
            }
}

static void fill_cells(const int8_t *table, int levels, int8_t *out) {
    for (int cell = 0; cell <= (levels - 2) * 0x1111; cell++) {
        const int a = cell >> 12, b = cell >> 8 & 15, c = cell >> 4 & 15, d = cell & 15;
        if (picosr_max(b, picosr_max(c, d)) > levels - 2)
            continue;
        for (int k = 0; k < 8; k++)
            memcpy(out + 16 * cell + 2 * k,
                   table + (((a + (k >> 2)) * levels + b + (k >> 1 & 1)) * levels + c + (k & 1)) * levels + d,
                   2);
    }
}

/* Works out whether a pattern's turns merge, and gives it its rows of sums. */
static void plan_pattern(const picosr_lut *lut, int index, picosr_prepared_pattern *p, int orders[4][4],
                         int *sum_rows) {
    memset(p, 0, sizeof *p);
    p->merged = lut->scale <= 2; /* Wider merged rows would crowd the cache. */
    for (int turns = 0; turns < 4; turns++) {
        for (int k = 0; k < 4; k++)
            p->pixels[turns][k] = picosr_lut_turn(lut->patterns + 8 * index, k, turns);
        p->merged &= find_shift(p->pixels[0], p->pixels[turns], orders[turns], p->shifts + turns);
        p->most = lower_right(p->most, p->shifts[turns]);
        p->least.dy = -picosr_max(-p->least.dy, -p->shifts[turns].dy);
        p->least.dx = -picosr_max(-p->least.dx, -p->shifts[turns].dx);
    }
    for (int turns = 0; turns < (p->merged ? 4 : 1); turns++) {
        p->first_row[turns] = *sum_rows;
        *sum_rows += p->rows[turns] = p->merged ? p->most.dy - p->shifts[turns].dy + 1 : 1;
    }
}

size_t picosr_lut_prepare(const picosr_stage *stage, uint8_t *memory) {
    const picosr_lut lut = picosr_lut_of(stage);
    const int levels = picosr_lut_levels(lut.interval), slots = picosr_lut_slots(lut.scale);
    picosr_prepared_lut unkept, *prepared = memory ? (picosr_prepared_lut *)memory : &unkept;
    int values[16] = {0}, orders[4][4], size = picosr_blocks(sizeof *prepared);
    memset(prepared, 0, sizeof *prepared);
    assign_slots(lut.scale, values, prepared->slot_of);

    for (int index = 0; index < lut.count; index++) {
        picosr_prepared_pattern *p = prepared->patterns + index;
        plan_pattern(&lut, index, p, orders, &prepared->sum_rows);
        const int columns = p->merged ? 4 * slots : slots;
        if (memory) {
            const int8_t *table = lut.tables + index * picosr_lut_rows(lut.interval) * lut.scale * lut.scale;
            int8_t *out = (int8_t *)memory + size;
            p->table = out;
            if (columns == 1)
                fill_cells(table, levels, out);
            for (int column = 0; columns > 1 && column < columns; column++) {
                const int turns = column / slots, slot = p->merged ? (column % slots - turns) & 3 : column;
                fill_pairs(&lut, table + values[slot], orders[turns], out + 2 * column, 2 * columns);
            }
        }
        size += picosr_blocks(columns == 1 ? 16 * ((levels - 2) * 0x1111 + 1)
                                           : (levels - 1) * levels * levels * levels * 2 * columns);
    }
    return (size_t)size;
}
#endif
