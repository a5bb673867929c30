/* What JavaScript needs beside picosr.h: the layout of its structures, and rows of RGBA. */
#include "engine/isa.h"
#include "inspect/inspect.h"

#include <string.h>
#include <wasm_simd128.h>

#define EXPORT(name) __attribute__((export_name(#name))) name

int picosr_best_level(void) { return PICOSR_LEVELS; }

int memcmp(const void *a, const void *b, size_t size) {
    for (const uint8_t *left = a, *right = b; size--; left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

size_t EXPORT(model_size)(void) { return sizeof(picosr_model); }
int EXPORT(model_demosaics)(const picosr_model *model) { return model->demosaics; }
size_t EXPORT(traits_size)(void) { return sizeof(picosr_traits); }
size_t EXPORT(summary_size)(void) { return sizeof(picosr_summary); }
size_t EXPORT(choices_size)(void) { return sizeof(picosr_choices); }
size_t EXPORT(scene_size)(void) { return sizeof(picosr_scene); }
picosr_traits *EXPORT(scene_traits)(picosr_scene *scene) { return &scene->traits; }
size_t EXPORT(picture_size)(void) { return sizeof(picosr_picture); }

/* For each format, the byte of RGBA that each channel comes from, and the channel that each byte of RGBA
 * comes from. A shuffle gives zero for NONE. */
enum { NONE = 128 };
static const uint8_t packing[4][4] = {{0}, {0, 3}, {0, 1, 2}, {0, 1, 2, 3}};
static const uint8_t unpacking[4][4] = {{0, 0, 0, NONE}, {0, 0, 0, 1}, {0, 1, 2, NONE}, {0, 1, 2, 3}};

/* Copies `count` pixels, four at a time, to pixels of other `channels`. An alpha that is missing is opaque.
 * It may read and write 16 bytes too far. The two may begin at one address if the pixels do not grow. */
static void convert(const uint8_t *from, int from_size, uint8_t *to, int to_size, const uint8_t *channels,
                    size_t count) {
    uint8_t places[16] = {0};
    for (int i = 0; i < 4 * to_size; i++)
        places[i] = (uint8_t)(i / to_size * from_size + channels[i % to_size]);
    const v128_t order = wasm_v128_load(places), opaque = wasm_i8x16_shr(order, 7);
    for (size_t done = 0; done < count; done += 4, from += 4 * from_size, to += 4 * to_size)
        wasm_v128_store(to, wasm_v128_or(wasm_i8x16_swizzle(wasm_v128_load(from), order), opaque));
}

/* Turns rows of RGBA into a picture of that format, in place. */
void EXPORT(set_picture)(picosr_picture *picture, uint8_t *rgba, int width, int height,
                         picosr_format format) {
    const int size = picosr_channels(format);
    convert(rgba, 4, rgba, size, packing[format - 1], (size_t)width * (size_t)height);
    *picture = (picosr_picture){rgba, width, height, format, size * width, size, 1};
}

/* Tells JavaScript that the next row of the result is ready. It answers whether to go on. */
__attribute__((import_module("host"), import_name("take_row"))) int take_row(void);

typedef struct {
    picosr_picture out;
    uint8_t *rgba;
    int has_row;
} delivery;

static int deliver(void *context, int row) {
    delivery *to = context;
    (void)row;
    if (!to->has_row)
        return to->has_row = 1;
    convert(to->out.samples, (int)to->out.pixel, to->rgba, 4, unpacking[to->out.format - 1],
            (size_t)to->out.width);
    return to->has_row = take_row();
}

/* Runs a band. Each row of the result is made in `row`, and handed over in `rgba`. */
picosr_status EXPORT(run_band)(const picosr_model *model, const picosr_picture *in, int start, int stop,
                               uint8_t *row, uint8_t *rgba, void *buffer, size_t size) {
    const int height = picosr_result_side(model, stop) - picosr_result_side(model, start);
    delivery to = {{row, picosr_result_side(model, in->width), height, in->format, 0, in->pixel, 1}, rgba, 0};
    const picosr_status status =
        picosr_run_while(model, in, start, stop, &to.out, buffer, size, deliver, &to);
    deliver(&to, stop);
    return status;
}

int EXPORT(jpeg_quality)(const void *file, size_t size) { return picosr_read_jpeg(file, size).quality; }
int EXPORT(jpeg_channels)(const void *file, size_t size) { return picosr_read_jpeg(file, size).channels; }
