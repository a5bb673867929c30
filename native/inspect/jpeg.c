/* Reads what a JPEG's header states about its picture. */
#include "inspect/inspect.h"

enum {
    START = 0xd8,
    SCAN = 0xda,
    TABLES = 0xdb,
    STANDARD_SUM = 3688 /* The sum of the luma table in annex K of the standard, which is quality 50. */
};

/* Gives the sum of table 0 if a segment of quantisation tables has it, and otherwise `sum`. */
static int32_t luma_sum(const uint8_t *tables, size_t size, int32_t sum) {
    for (size_t at = 0; at < size;) {
        const size_t width = tables[at] >> 4 ? 2 : 1, end = at + 1 + 64 * width;
        if (end <= size && !(tables[at] & 15)) {
            sum = 0;
            for (size_t i = at + 1; i < end; i += width)
                sum += width == 2 ? tables[i] << 8 | tables[i + 1] : tables[i];
        }
        at = end;
    }
    return sum;
}

/* This inverts libjpeg's scaling of the standard table. */
static int quality_of(int32_t sum) {
    const int32_t twice =
        sum < STANDARD_SUM ? (200 * STANDARD_SUM - 100 * sum) / STANDARD_SUM : 100 * STANDARD_SUM / sum;
    return picosr_clamp((twice + 1) / 2, 1, 100);
}

picosr_jpeg picosr_read_jpeg(const void *file, size_t size) {
    const uint8_t *bytes = file;
    picosr_jpeg stated = {0, 0};
    int32_t sum = 0;
    if (size < 2 || bytes[0] != 0xff || bytes[1] != START)
        return stated;
    for (size_t at = 2; at + 4 <= size;) {
        const int marker = bytes[at + 1];
        /* Decoders pass over stray bytes, padding, and the markers that have no length. */
        if (bytes[at] != 0xff || marker == 0xff || marker < 0xc0 || (marker >= 0xd0 && marker < SCAN)) {
            at++;
            continue;
        }
        const size_t length = (size_t)picosr_max(2, bytes[at + 2] << 8 | bytes[at + 3]);
        if (marker == SCAN || length > size - at - 2)
            break;
        if (marker == TABLES)
            sum = luma_sum(bytes + at + 4, length - 2, sum);
        /* The markers from C0 to CF begin a frame, except for C4, C8 and CC. */
        if (marker < 0xd0 && (marker == 0xc0 || marker % 4) && length >= 8)
            stated.channels = bytes[at + 9];
        at += 2 + length;
    }
    stated.quality = sum ? quality_of(sum) : 0;
    return stated;
}
