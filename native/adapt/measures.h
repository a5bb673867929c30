/* The plain statistics of a tile, which an estimate reads beside its network's outputs. They show what a
 * network on luma cannot: colour, the quietest part of the tile, and how few values it has.
 *
 * Their order and their arithmetic are a format, since an estimator's weights depend on them. The compiler
 * vectorises these loops, so every instruction set's version is this one definition. */
#ifndef PICOSR_MEASURES_H
#define PICOSR_MEASURES_H

#include "adapt/adapter.h"
#include "stages/luma/luma.h"

#include <string.h>

enum {
    TILE_ROW = PICOSR_TILE,
    TILE_AREA = PICOSR_TILE * PICOSR_TILE,
    TILE_LANES = 32, /* The columns that a loop works on. Any that run into the next row are not counted. */
    TILE_PART = 7,   /* A band is summed over 4 x 4 square parts of this side. */
    TILE_PLANE = TILE_AREA + 2 * TILE_ROW + 8
};

/* A band is a filter that gives zero on a flat area. The diagonal ones, at three sizes, see least of edges.
 */
enum { BAND_FINE, BAND_MIDDLE, BAND_COARSE, BAND_FINEST, BAND_CURVE, BAND_WIDE_CURVE, BAND_SLOPE, BANDS };
enum { COLOUR_BANDS = BAND_COARSE + 1 };

typedef struct {
    /* Luma, red less blue, and red and blue less twice green. */
    int16_t planes[3][TILE_PLANE];
    int16_t twos[TILE_PLANE], fours[TILE_PLANE]; /* One plane's sums over squares of those sides. */
    int16_t band[4 * TILE_PART * TILE_ROW], luma_band[4 * TILE_PART * TILE_ROW];
    uint8_t seen[1024];
} tile_planes;

/* Gives about 128 * (log2(total + 1024) - 15): in straight lines between powers of two, or else `curved`. */
static inline int32_t logarithm(int32_t total, int curved) {
    int exponent = 10;
    for (total += 1024; total >> (exponent + 1);)
        exponent++;
    const int32_t fraction = (total >> (exponent - 7)) - 128;
    return 128 * (exponent - 15) + fraction + (curved ? fraction * (128 - fraction) * 11 >> 12 : 0);
}

static inline int16_t magnitude(int16_t value) { return (int16_t)(value < 0 ? -value : value); }

static inline void sum_squares(const int16_t *restrict p, int step, int16_t *restrict sums) {
    for (int i = 0; i < TILE_AREA; i++)
        sums[i] = (int16_t)(p[i] + p[i + step] + p[i + step * TILE_ROW] + p[i + step * TILE_ROW + step]);
}

static inline void filter_diagonal(const int16_t *restrict p, int step, int16_t *restrict band) {
    for (int i = 0; i < 4 * TILE_PART * TILE_ROW; i++)
        band[i] = (int16_t)(p[i] - p[i + step] - p[i + step * TILE_ROW] + p[i + step * TILE_ROW + step]);
}

static inline void filter_curve(const int16_t *restrict p, int step, int16_t *restrict band) {
    for (int i = 0, down = step * TILE_ROW; i < 4 * TILE_PART * TILE_ROW; i++)
        band[i] = (int16_t)(4 * p[i] - p[i - step] - p[i + step] - p[i - down] - p[i + down]);
}

static inline void filter_finest(const int16_t *restrict p, int16_t *restrict band) {
    for (int i = 0, down = TILE_ROW; i < 4 * TILE_PART * TILE_ROW; i++)
        band[i] = (int16_t)(4 * p[i] - 2 * (p[i - 1] + p[i + 1] + p[i - down] + p[i + down]) +
                            p[i - down - 1] + p[i - down + 1] + p[i + down - 1] + p[i + down + 1]);
}

static inline void filter_slope(const int16_t *restrict p, int16_t *restrict band) {
    for (int i = 0; i < 4 * TILE_PART * TILE_ROW; i++)
        band[i] =
            (int16_t)(magnitude((int16_t)(p[i + 1] - p[i])) + magnitude((int16_t)(p[i + TILE_ROW] - p[i])));
}

/* The band's magnitudes are shifted down, so that white noise is about as strong at each size, and so that a
 * part's column fits 16 bits. Gives the logarithms of the least, the mean and the greatest part. */
static inline void sum_parts(const int16_t *restrict band, int shift, int32_t *levels) {
    int32_t least = INT32_MAX, total = 0, greatest = 0;
    for (int row = 0; row < 4; row++) {
        uint16_t columns[TILE_LANES] = {0};
        for (int y = 0; y < TILE_PART; y++, band += TILE_ROW)
            for (int x = 0; x < TILE_LANES; x++)
                columns[x] = (uint16_t)(columns[x] + ((uint16_t)magnitude(band[x]) >> shift));
        for (int part = 0; part < 4; part++) {
            int32_t sum = 0;
            for (int x = 0; x < TILE_PART; x++)
                sum += columns[part * TILE_PART + x];
            least = sum < least ? sum : least, greatest = sum > greatest ? sum : greatest, total += sum;
        }
    }
    levels[0] = logarithm(64 * least, 1) + 256;
    levels[1] = logarithm(4 * total, 1) + 256;
    levels[2] = logarithm(64 * greatest, 1) + 256;
}

/* How closely a colour's band follows luma's, from 0 to 256. A tinted texture's does, and noise's does not.
 */
static inline int32_t following(const int16_t *restrict band, const int16_t *restrict luma) {
    int32_t along = 0, all = 64;
    for (int i = 0; i < 4 * TILE_PART * TILE_ROW; i++) {
        along += (int16_t)(luma[i] < 0 ? -band[i] : band[i]);
        all += magnitude(band[i]);
    }
    return 256 * picosr_max(along, -along) / all;
}

/* Fills in a plane's `levels` of each band. Only luma has the bands after the diagonal ones. */
static inline int32_t measure_bands(tile_planes *work, int plane, int32_t levels[BANDS][3]) {
    const int16_t *const p = work->planes[plane], *const inner = p + 4 * TILE_ROW + 4;
    int16_t *const middle = plane ? work->band : work->luma_band;
    sum_squares(p, 1, work->twos);
    sum_squares(work->twos, 2, work->fours);
    filter_diagonal(inner, 1, work->band);
    sum_parts(work->band, 0, levels[BAND_FINE]);
    filter_diagonal(work->fours, 4, work->band);
    sum_parts(work->band, 2, levels[BAND_COARSE]);
    filter_diagonal(work->twos + 2 * TILE_ROW + 2, 2, middle);
    sum_parts(middle, 1, levels[BAND_MIDDLE]);
    if (plane)
        return following(middle, work->luma_band);
    filter_finest(inner, work->band);
    sum_parts(work->band, 0, levels[BAND_FINEST]);
    filter_curve(inner, 1, work->band);
    sum_parts(work->band, 0, levels[BAND_CURVE]);
    filter_curve(work->twos + 3 * TILE_ROW + 3, 2, work->band);
    sum_parts(work->band, 1, levels[BAND_WIDE_CURVE]);
    filter_slope(inner, work->band);
    sum_parts(work->band, 0, levels[BAND_SLOPE]);
    return 0;
}

/* A third difference, which is large at a step and small on a slope. The limit keeps edges from counting. */
static inline int16_t small_step(const int16_t *p, int apart) {
    const int16_t step = magnitude((int16_t)(p[0] - 3 * (p[apart] - p[2 * apart]) - p[3 * apart]));
    return step < 16 ? step : 16;
}

/* How much more the steps lie on one line in eight than on the others, as between a JPEG's blocks. */
static inline int32_t blockiness(const int16_t *restrict luma) {
    int16_t columns[TILE_LANES] = {0};
    int32_t phases[2][8] = {{0}}, excess = 0, total = 1024;
    for (int y = 0; y < TILE_LANES; y++, luma += TILE_ROW) {
        int16_t row = 0;
        for (int x = 0; x < TILE_LANES; x++) {
            columns[x] = (int16_t)(columns[x] + small_step(luma + x, 1));
            row = (int16_t)(row + small_step(luma + x, TILE_ROW));
        }
        phases[0][y % 8] += row;
    }
    for (int x = 0; x < TILE_LANES; x++)
        phases[1][x % 8] += columns[x];
    for (int axis = 0; axis < 2; axis++) {
        int32_t greatest = 0, sum = 0;
        for (int i = 0; i < 8; i++)
            greatest = picosr_max(greatest, phases[axis][i]), sum += phases[axis][i];
        excess += 8 * greatest - sum, total += sum;
    }
    return logarithm(16384 * excess / total, 1) + 512;
}

static inline int32_t count_seen(const uint8_t *restrict seen, int n) {
    int16_t count = 0;
    for (int i = 0; i < n; i++)
        count = (int16_t)(count + seen[i]);
    return logarithm(1024 * count, 1) + 256;
}

/* Counts the levels of luma and, by a hash, the colours among every fifth pixel. */
static inline void count_values(tile_planes *work, int32_t *counts) {
    memset(work->seen, 0, sizeof work->seen);
    for (int i = 0; i < TILE_AREA; i += 5) {
        const int luma = work->planes[0][i];
        work->seen[luma] = 1;
        work->seen[512 + ((unsigned)(luma + 83 * work->planes[1][i] + 197 * work->planes[2][i]) & 511)] = 1;
    }
    counts[0] = count_seen(work->seen, 256), counts[1] = count_seen(work->seen + 512, 512);
}

/* Makes the planes and the bytes of luma. Returns how many pixels have a clipped channel. */
static inline int split_tile(const uint8_t *restrict colours, uint8_t *restrict luma,
                             tile_planes *restrict work) {
    int16_t clipped = 0;
    for (int i = 0; i < TILE_AREA; i++) {
        const uint8_t r = colours[3 * i], g = colours[3 * i + 1], b = colours[3 * i + 2];
        luma[i] = (uint8_t)((uint16_t)(PICOSR_RED * r + PICOSR_GREEN * g + PICOSR_BLUE * b + 64) >> 7);
        work->planes[0][i] = luma[i];
        work->planes[1][i] = (int16_t)(r - b);
        work->planes[2][i] = (int16_t)(r - 2 * g + b);
        clipped =
            (int16_t)(clipped + (((uint8_t)(r + 1) < 2) | ((uint8_t)(g + 1) < 2) | ((uint8_t)(b + 1) < 2)));
    }
    for (int plane = 0; plane < 3; plane++)
        memset(work->planes[plane] + TILE_AREA, 0, (TILE_PLANE - TILE_AREA) * sizeof(int16_t));
    memset(work->twos + TILE_AREA, 0, (TILE_PLANE - TILE_AREA) * sizeof(int16_t));
    return clipped;
}

/* Gives the three planes' means, luma's range, and the share of pixels that equal their right neighbour. */
static inline void measure_tones(const tile_planes *work, int32_t *tones) {
    const int16_t *restrict y = work->planes[0], *restrict u = work->planes[1], *restrict v = work->planes[2];
    int16_t least = 255, greatest = 0, equal = 0;
    int32_t light = 0, warm = 0, purple = 0;
    for (int i = 0; i < TILE_AREA; i++) {
        light += y[i], warm += u[i], purple += v[i];
        least = y[i] < least ? y[i] : least, greatest = y[i] > greatest ? y[i] : greatest;
        equal = (int16_t)(equal + ((y[i] == y[i + 1]) & (u[i] == u[i + 1]) & (v[i] == v[i + 1])));
    }
    tones[0] = 2 * light / TILE_AREA - 256, tones[1] = 2 * warm / TILE_AREA,
    tones[2] = 2 * purple / TILE_AREA;
    tones[3] = logarithm(256 * (greatest - least), 1) + 256, tones[4] = equal / 3;
}

/* Fills in all the measures but PICOSR_TILE_COUNT. Those that say most of noise come first. */
static inline void measure_tile(const uint8_t *colours, uint8_t *luma, void *memory, int32_t *measures) {
    tile_planes *const work = memory;
    int32_t levels[3][BANDS][3], follows[3], *out = measures + PICOSR_TILE_COUNT + 1;
    const int clipped = split_tile(colours, luma, work);
    for (int plane = 0; plane < 3; plane++)
        follows[plane] = measure_bands(work, plane, levels[plane]);
    for (int plane = 0; plane < 3; plane++)
        for (int band = 0; band < COLOUR_BANDS; band++)
            *out++ = levels[plane][band][0];
    *out++ = levels[0][BAND_FINEST][0];
    *out++ = blockiness(work->planes[0]);
    *out++ = clipped / 3;
    count_values(work, out), out += 2;
    *out++ = follows[1], *out++ = follows[2];
    measure_tones(work, out), out += 5;
    for (int band = 0; band < BANDS; band++)
        for (int i = band <= BAND_FINEST; i < 3; i++)
            *out++ = levels[0][band][i];
    for (int plane = 1; plane < 3; plane++)
        for (int band = 0; band < COLOUR_BANDS; band++)
            *out++ = levels[plane][band][1];
}

/* The last measures are the mean levels of the colours' bands. */
static inline int shows_colour(const int32_t *measures) {
    int shows = 0;
    for (int i = PICOSR_MEASURES - 2 * COLOUR_BANDS; i < PICOSR_MEASURES; i++)
        shows |= measures[i] > logarithm(0, 1) + 256;
    return shows;
}

/* Runs a dense layer whose rows have been laid out as PICOSR_TILE_INPUTS words: the weights, zeros, and last
 * the bias. The last input is 1024. */
static inline void weigh_tile(const int16_t *restrict rows, int outputs, const int16_t *restrict in,
                              int32_t *restrict out) {
    for (int o = 0; o < outputs; o++, rows += PICOSR_TILE_INPUTS) {
        int32_t sum = 512;
        for (int i = 0; i < PICOSR_TILE_INPUTS; i++)
            sum += in[i] * rows[i];
        out[o] = picosr_clamp(picosr_floor_shift(sum, 10), 0, PICOSR_MAX_VALUE);
    }
}

#endif
