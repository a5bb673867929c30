/* A stage of prepared 4-D tables, on vectors. Each pattern makes rows of 16-bit sums, which are then added
 * up. */
#define PICOSR_NARROW
#include "simd/simd.h"
#include "stages/lut/prepared.h"

#include "stages/lut/cells.h"
#include "stages/lut/pairs.h"

/* Adds rows of sums, and divides as picosr_lut_round does. The total may pass 16 bits, so it is kept as whole
 * multiples of 2^shift and a remainder. */
static void divide(const picosr_lut *lut, const int16_t *const *terms, int count, int n, uint8_t *out) {
    /* A pattern gives at most 4 * 128 * 2^interval, which says how many terms can be added within 16 bits. */
    const int shift = picosr_lut_shift(lut), group = lut->count << lut->interval <= 64 ? count : 1;
    const Vector mask = splat16((1 << shift) - 1), one = splat16(1), patterns = splat16(lut->count);
    const Vector bias = splat16(picosr_lut_bias(lut) * lut->count), half = splat16(lut->count << (shift - 1));
    const Vector reciprocal = splat16(65535 / lut->count);
    for (int x = 0; x < n; x += V) {
        Vector whole[2] = {bias, bias}, rest[2] = {half, half};
        for (int first = 0; first < count; first += group) {
            Vector sums[2] = {zeros(), zeros()};
            for (int t = first; t < first + group; t++)
                sums[0] = add16(sums[0], load(terms[t] + x)),
                sums[1] = add16(sums[1], load(terms[t] + x + WORDS));
            UNROLL(2)
            for (int h = 0; h < 2; h++)
                whole[h] = add16(whole[h], shift_right16(sums[h], shift)),
                rest[h] = add16(rest[h], and_bits(sums[h], mask));
        }
        UNROLL(2)
        for (int h = 0; h < 2; h++) {
            /* Multiplying by the reciprocal is exact below 4096, and anything larger is clipped to white. */
            const Vector total = max16(add16(whole[h], shift_right_u16(rest[h], shift)), zeros());
            const Vector quotient = multiply_high_u16(add16(total, one), reciprocal);
            const Vector remainder =
                or_bits(subtract16(total, multiply16(quotient, patterns)), and_bits(rest[h], mask));
            /* With no remainder the sum was a tie, which goes to the even side. */
            whole[h] = subtract16(quotient, subtract_saturated_u16(and_bits(quotient, one), remainder));
        }
        store(out + x, narrow_in_order(whole[0], whole[1]));
    }
}

/* Moves each pixel's slots to their places in `scale` rows. */
static void unfold(const uint8_t *in, const uint8_t *slot_of, int scale, int width, uint8_t *out,
                   ptrdiff_t stride) {
    static const uint8_t three_of_four[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    uint8_t from[16];
    for (int i = 0; i < 16; i++)
        from[i] = scale > 2 ? slot_of[i] : (uint8_t)(i % 8 / 2 * 4 + slot_of[i / 8 * 4 + i % 2]);
    const Vector to_blocks = load_table(from);
    for (ptrdiff_t x = 0; scale == 2 && x < width; x += WORDS) {
        const Wide rows = zip64(look_up(load_lanes(in + 4 * x, 32), to_blocks),
                                look_up(load_lanes(in + 4 * x + 16, 32), to_blocks));
        store(out + 2 * x, rows.low);
        store(out + stride + 2 * x, rows.high);
    }
    for (ptrdiff_t x = 0; scale > 2 && x < width; x += V / 4) {
        Vector rows[4];
        UNROLL(4)
        for (int i = 0; i < 4; i++)
            rows[i] = look_up(load_lanes(in + 16 * (x + i), 64), to_blocks);
        transpose32(rows);
        UNROLL(4)
        for (int i = 0; i < 4; i++) {
            if (scale == 4)
                store(out + i * stride + 4 * x, rows[i]);
            else if (i < 3)
                store_lanes(out + i * stride + 3 * x, 12, look_up(rows[i], load_table(three_of_four)));
        }
    }
}

/* What the kernels need to run a stage on one row. */
typedef struct {
    picosr_lut lut;
    const uint8_t *const *rows;
    int width, done;
    int16_t *sums;
    ptrdiff_t stride;
} LutRow;

static Window window_at(const LutRow *row, const picosr_offset *pixels, int dy, int dx) {
    Window window;
    for (int k = 0; k < 4; k++)
        window.pixels[k] = row->rows[dy + pixels[k].dy] + dx + pixels[k].dx;
    return window;
}

static const int16_t *sum_turns(const LutRow *row, const picosr_prepared_pattern *p) {
    int16_t *sums = row->sums + p->first_row[0] * row->stride;
    const int q = row->lut.interval;
    Window turns[4];
    for (int k = 0; k < 4; k++)
        turns[k] = window_at(row, p->pixels[k], 0, 0);
    if (row->lut.scale > 1)
        (row->lut.scale == 2 ? sum_narrow : sum_wide)(p->table, q, turns, row->width, sums);
    else if (q == 4)
        sum_cells(p->table, 4, turns, row->width, sums);
    else
        sum_cells(p->table, q, turns, row->width, sums);
    return sums;
}

static int16_t *kept_sums(const LutRow *row, const picosr_prepared_pattern *p, int turns, int dy) {
    return row->sums + (p->first_row[turns] + (row->done + dy - p->least.dy) % p->rows[turns]) * row->stride;
}

/* Looks up the windows that this row is the first to need, and finds its four turns among those kept. */
static void split_turns(const LutRow *row, const picosr_prepared_pattern *p, const int16_t **terms) {
    const int q = row->lut.interval, pairs = 4 * row->lut.scale * row->lut.scale;
    const PairTable table = pair_table(p->table, q, pairs);
    for (int dy = row->done ? p->most.dy : p->least.dy; dy <= p->most.dy; dy++) {
        int16_t *const sums[4] = {kept_sums(row, p, 0, dy), kept_sums(row, p, 1, dy),
                                  kept_sums(row, p, 2, dy), kept_sums(row, p, 3, dy)};
        const Window window = window_at(row, p->pixels[0], dy, p->least.dx);
        for (int x = 0; x < row->width + p->most.dx - p->least.dx; x += LUT_RUN) {
            Walks walks;
            locate(&window, x, q, pairs, &walks);
            if (pairs == 4)
                split_narrow(table, &walks, sums, x);
            else
                split_wide(table, &walks, sums, x);
        }
    }
    for (int turns = 0; turns < 4; turns++)
        terms[turns] = kept_sums(row, p, turns, p->shifts[turns].dy) +
                       (p->shifts[turns].dx - p->least.dx) * picosr_lut_slots(row->lut.scale);
}

void VERSION(picosr_lut)(const picosr_stage *stage) {
    const picosr_prepared_lut *prepared = (const picosr_prepared_lut *)stage->prepared;
    const picosr_lut lut = picosr_lut_of(stage);
    for (int phase = 0; phase < lut.zoom; phase++) {
        const uint8_t *rows[2 * PICOSR_LUT_MAX_REACH + 3];
        const LutRow row = {lut,
                            picosr_lut_window(stage, phase, rows),
                            stage->width * lut.zoom,
                            stage->done * lut.zoom + phase,
                            stage->memory,
                            picosr_lut_sums(stage)};
        const int16_t *terms[4 * PICOSR_LUT_MAX_PATTERNS];
        int count = 0;
        for (const picosr_prepared_pattern *p = prepared->patterns; p < prepared->patterns + lut.count; p++) {
            if (p->merged)
                split_turns(&row, p, terms + count);
            else
                terms[count] = sum_turns(&row, p);
            count += p->merged ? 4 : 1;
        }
        uint8_t *out = picosr_output(stage, 0, phase),
                *slots = (uint8_t *)(row.sums + prepared->sum_rows * row.stride);
        divide(&lut, terms, count, row.width * picosr_lut_slots(lut.scale), lut.scale > 1 ? slots : out);
        if (lut.scale > 1)
            unfold(slots, prepared->slot_of, lut.scale, row.width, out, stage->out->stride);
    }
}
