/* The definition of a table network's arithmetic. No pixel or state is ever multiplied: a product is two
 * look-ups in a table of multiples, or shifts and additions. */
#include "net.h"

enum { BLOCK = PICOSR_NET_BLOCK };

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

static int wrap16(uint16_t sum) { return (int)(sum ^ 0x8000) - 0x8000; }

/* value * factor / 2^bits, rounded half up, for a value within int16 and a factor within int8. */
static int scaled(int value, int factor, int bits) {
    const uint32_t offset = UINT32_C(1) << 24; /* keeps the sum positive, where a shift is a floor */
    uint32_t sum = offset + (UINT32_C(1) << (bits - 1)), term = (uint32_t)(factor < 0 ? -value : value);
    for (int rest = factor < 0 ? -factor : factor; rest; rest >>= 1, term <<= 1)
        if (rest & 1)
            sum += term;
    return (int)((int32_t)(sum >> bits) - (int32_t)(offset >> bits));
}

/* sums += weight * bytes, for `n` bytes that are signed or not. */
static void add_weighted(uint16_t *sums, const uint8_t *bytes, int is_signed, int weight, int n) {
    uint16_t low[16], high[16];
    for (int i = 0, multiple = 0; i < 16; i++, multiple += weight)
        low[i] = (uint16_t)multiple;
    for (int i = 0; i < 16; i++)
        high[i] = (uint16_t)((low[i] << 4) - (is_signed && i >= 8 ? (uint32_t)low[1] << 8 : 0));
    for (int x = 0; x < n; x++)
        sums[x] = (uint16_t)(sums[x] + high[bytes[x] >> 4] + low[bytes[x] & 15]);
}

/* The contrast level of a block of pixels: that of the widest range in any plane's 3x3 window. */
static void find_contrast(const picosr_net *net, const uint8_t *const *taps, int at, uint8_t *levels) {
    const uint8_t *window[PICOSR_NET_MAX_PLANES * 9];
    for (int i = 0; i < net->planes * 9; i++)
        window[i] = taps[picosr_net_head_tap(i)] + at;
    for (int x = 0; x < BLOCK; x++) {
        int range = 0;
        for (int first = 0; first < net->planes * 9; first += 9) {
            int low = 255, high = 0;
            for (int i = first; i < first + 9; i++) {
                low = window[i][x] < low ? window[i][x] : low;
                high = window[i][x] > high ? window[i][x] : high;
            }
            range = high - low > range ? high - low : range;
        }
        levels[x] = (uint8_t)picosr_net_contrast(range);
    }
}

static void head(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int n) {
    for (int at = 0; at < n; at += BLOCK) {
        const int8_t *weight = net->head;
        uint8_t contrast[BLOCK];
        find_contrast(net, taps, at, contrast);
        for (int c = 0; c < net->channels; c++) {
            uint16_t sums[BLOCK] = {0};
            for (int i = 0; i < net->planes * 9; i++)
                add_weighted(sums, taps[picosr_net_head_tap(i)] + at, 0, *weight++, BLOCK);
            for (int x = 0; x < BLOCK; x++)
                state[c][at + x] =
                    (int8_t)clamp(scaled(wrap16(sums[x]), net->gains[contrast[x]], 10), -128, 127);
        }
    }
}

static void layer(const int8_t *tables, int channels, int8_t *const *state, int n) {
    for (int x = 0; x < n; x++) {
        const int8_t *table = tables;
        int16_t sums[PICOSR_NET_MAX_CHANNELS];
        for (int o = 0; o < channels; o++)
            sums[o] = 0;
        for (int c = 0; c < channels; c++) {
            const int level = picosr_net_level(state[c][x]);
            for (int o = 0; o < channels; o++, table += PICOSR_NET_LEVELS)
                sums[o] = (int16_t)clamp(sums[o] + table[level], -128, 127);
        }
        for (int o = 0; o < channels; o++) /* half the sum, rounded half up */
            state[o][x] = (int8_t)clamp(state[o][x] + ((sums[o] + 129) >> 1) - 64, -128, 127);
    }
}

static void tail(const picosr_net *net, const uint8_t *const *taps, int8_t *const *state, int16_t *detail,
                 int n) {
    for (int at = 0; at < n; at += BLOCK) {
        const int8_t *weight = net->tail, *skip = net->skip;
        int16_t *out = detail + at;
        uint8_t contrast[BLOCK];
        find_contrast(net, taps, at, contrast);
        for (int o = 0; o < net->outputs; o++, out += n) {
            uint16_t deep[BLOCK] = {0}, linear[BLOCK] = {0};
            for (int c = 0; c < net->channels; c++)
                add_weighted(deep, (const uint8_t *)state[c] + at, 1, *weight++, BLOCK);
            for (int i = 0; i < net->planes * PICOSR_NET_TAPS; i++)
                add_weighted(linear, taps[i] + at, 0, *skip++, BLOCK);
            for (int x = 0; x < BLOCK; x++) /* at most 2^14 + 2^13 */
                out[x] = (int16_t)(scaled(wrap16(deep[x]), net->losses[contrast[x]], 8) +
                                   scaled(wrap16(linear[x]), 1, 2));
        }
    }
}

static void split(const uint8_t *rgb, uint8_t *const *planes, int n) {
    static const int weights[3] = {PICOSR_NET_RED, PICOSR_NET_GREEN, PICOSR_NET_BLUE};
    for (int at = 0; at < n; at += BLOCK) {
        const int count = n - at < BLOCK ? n - at : BLOCK;
        uint16_t luma[BLOCK] = {0};
        for (int x = at; x < at + count; x++)
            for (int c = 1; c <= 3; c++)
                planes[c][x] = *rgb++;
        for (int c = 0; c < 3; c++)
            add_weighted(luma, planes[c + 1] + at, 0, weights[c], count);
        for (int x = 0; x < count; x++)
            planes[0][at + x] = (uint8_t)((luma[x] + 64) >> 7);
    }
}

static void enlarge(const uint8_t *const *rows, int colours, int scale, const int16_t *detail, int n,
                    int16_t *scratch, uint8_t *out, ptrdiff_t stride, int width) {
    const int8_t (*cubic)[4] = picosr_net_cubic[scale - 2];
    uint16_t *columns = (uint16_t *)scratch + 2;
    for (int j = 0; j < scale; j++, out += stride, detail += scale * n)
        for (int c = 0; c < colours; c++) {
            /* Down the columns, exactly, in 64ths. */
            for (int x = -2; x < width + 2; x++)
                columns[x] = 0;
            for (int k = 0; k < 4; k++)
                add_weighted(columns - 2, rows[5 * c + 2 + picosr_net_first_tap(scale, j) + k] - 2, 0,
                             cubic[j][k], width + 4);
            /* Along the row, in 32nds. */
            for (int i = 0; i < scale; i++) {
                const uint16_t *first = columns + picosr_net_first_tap(scale, i);
                const int16_t *extra = detail + i * n;
                uint8_t *pixel = out + i * colours + c;
                for (int x = 0; x < width; x++, pixel += scale * colours) {
                    int sum = extra[x];
                    for (int k = 0; k < 4; k++)
                        sum += scaled(wrap16(first[x + k]), cubic[i][k], 7);
                    *pixel = (uint8_t)(clamp(sum + 16, 0, 8191) >> 5);
                }
            }
        }
}

static void unzip(const uint8_t *pairs, uint8_t *first, uint8_t *second, int n) {
    for (int x = 0; x < n; x++) {
        first[x] = *pairs++;
        second[x] = *pairs++;
    }
}

static void colour(const uint8_t *const *rows, const int16_t *detail, int n, uint8_t *out, ptrdiff_t stride,
                   int width) {
    for (int site = 0; site < 4; site++, detail += 2 * n) {
        const int row = site >> 1, column = site & 1, own = row + column;
        const int16_t *const extra[2] = {detail, detail + n};
        const uint8_t *near[5][5];
        uint8_t *pixel = out + row * stride + 3 * column;
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++)
                near[dy + 2][dx + 2] = picosr_net_site(rows, row + dy, column + dx);
        for (int x = 0; x < width; x++, pixel += 6) {
            const int centre = near[2][2][x],
                      far = near[0][2][x] + near[4][2][x] + near[2][0][x] + near[2][4][x];
            const int across = near[2][1][x] + near[2][3][x], down = near[1][2][x] + near[3][2][x];
            int quarters[3]; /* the means of the nearest samples */
            if (own == 1) {
                quarters[2 * row] = across << 1;
                quarters[2 - 2 * row] = down << 1;
            } else {
                quarters[1] = across + down;
                quarters[2 - own] = near[1][1][x] + near[1][3][x] + near[3][1][x] + near[3][3][x];
            }
            pixel[own] = (uint8_t)centre;
            for (int i = 0; i < 2; i++) {
                const int c = i + (i >= own);
                const int sum = (quarters[c] << 3) + (centre << 4) - (far << 2) + extra[i][x]; /* in 32nds */
                pixel[c] = (uint8_t)(clamp(sum + 16, 0, 8191) >> 5);
            }
        }
    }
}

const picosr_net_kernels picosr_net_scalar = {head, layer, tail, split, enlarge, unzip, colour};
