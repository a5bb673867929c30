/* What JavaScript needs beside picosr.h: the layout of its structures, and rows as RGBA. */
#include "simd/simd.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

int picosr_best_level(void) { return PICOSR_LEVELS; }

int memcmp(const void *a, const void *b, size_t size) {
    for (const uint8_t *left = a, *right = b; size--; left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

size_t EXPORT(model_size)(void) { return sizeof(picosr_model); }
int EXPORT(model_scale)(const picosr_model *model) { return model->scale; }
int EXPORT(model_demosaics)(const picosr_model *model) { return model->demosaics; }

/* Writes the traits of an RGB picture whose rows have no gaps. */
picosr_status EXPORT(estimate)(const picosr_model *model, uint8_t *rgb, int width, int height,
                               picosr_source source, int jpeg_quality, picosr_traits *traits, void *memory,
                               size_t size) {
    const picosr_picture picture = {rgb, width, height, PICOSR_RGB, 3 * width, 3, 1};
    return picosr_estimate(model, &picture, source, jpeg_quality, traits, memory, size);
}

/* Drops the alpha of `count` pixels, in place. Returns whether all were opaque. */
int EXPORT(drop_alpha)(uint8_t *pixels, size_t count) {
    Vector all = splat8(255);
    size_t x = 0;
    for (; x + 4 <= count; x += 4) {
        const Vector four = load(pixels + 4 * x);
        all = and_bits(all, four);
        store(pixels + 3 * x,
              wasm_i8x16_shuffle(four, four, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
    }
    int opaque = wasm_i32x4_all_true(wasm_i32x4_eq(wasm_u32x4_shr(all, 24), splat32(255)));
    for (; x < count; x++) {
        opaque &= pixels[4 * x + 3] == 255;
        memmove(pixels + 3 * x, pixels + 4 * x, 3);
    }
    return opaque;
}

/* Writes a row of RGB as opaque RGBA. It may read and write V bytes past the rows. */
void EXPORT(add_alpha)(uint8_t *rgba, const uint8_t *rgb, size_t count) {
    const Vector opaque = splat32(-(1 << 24));
    for (size_t x = 0; x < count; x += 4) {
        const Vector four = load(rgb + 3 * x);
        store(rgba + 4 * x, or_bits(opaque, wasm_i8x16_shuffle(four, four, 0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0,
                                                               9, 10, 11, 0)));
    }
}
