/* picosr runs table models on 8-bit pictures. It is plain C99, allocates nothing and keeps no state of its
 * own. `picosr export --packed` writes a model in the form that it takes. */
#ifndef PICOSR_H
#define PICOSR_H

#include <stddef.h>
#include <stdint.h>

#ifndef PICOSR_API
#ifdef __cplusplus
#define PICOSR_API extern "C"
#else
#define PICOSR_API
#endif
#endif

typedef enum {
    PICOSR_OK,
    PICOSR_NOT_A_MODEL,
    PICOSR_NEWER_MODEL,
    PICOSR_DAMAGED_MODEL,
    PICOSR_WRONG_PICTURE,
    PICOSR_SHORT_BUFFER,
    PICOSR_UNKNOWN_ISA,
    PICOSR_NOT_ADAPTIVE
} picosr_status;

/* An upscaler takes grey or RGB, with or without alpha, and gives the same. Colour is not multiplied by
 * alpha. A demosaicer takes a mosaic of at least 2 x 2, named by its top-left cell, and gives RGB.
 *
 * Only a tier that picosr_adapt made with some strength takes YCBCR. The model corrects Cb and Cr, guided by
 * a Y of their size, and does not enlarge them, whatever its scale. For a noisy source it cleans Y too. A
 * redrawing model takes YCBCR only while it is adapted to noise so strong that its denoiser runs. */
typedef enum {
    PICOSR_GREY = 1,
    PICOSR_GREY_ALPHA = 2,
    PICOSR_RGB = 3,
    PICOSR_RGBA = 4,
    PICOSR_RGGB = 17,
    PICOSR_GRBG = 21,
    PICOSR_GBRG = 25,
    PICOSR_BGGR = 29,
    PICOSR_YCBCR = 35
} picosr_format;

enum { PICOSR_MAX_SIDE = 1 << 24 };

/* Threads may share a model. Only `scale` and `demosaics` are for the caller to read. A scale that is not
 * whole, such as 1.5, is rounded up there, and picosr_result_side gives the true sizes. */
typedef struct {
    int scale, demosaics;
    int level;
    const uint8_t *packed, *prepared, *unadapted;
} picosr_model;

/* The bytes from one row, pixel or channel to the next may be any number. For BGR, point `samples` at the
 * first red sample and set `channel` to -1. */
typedef struct {
    uint8_t *samples;
    int width, height;
    picosr_format format;
    ptrdiff_t row, pixel, channel;
} picosr_picture;

typedef struct picosr_stream picosr_stream;

PICOSR_API const char *picosr_message(picosr_status status);

PICOSR_API int picosr_channels(picosr_format format);

/* Checks every byte of a packed model, which then runs in place, and so must outlive `model`. */
PICOSR_API picosr_status picosr_open(picosr_model *model, const void *packed, size_t size);

/* The result's width or height for that of a picture: the side times the model's scale, rounded up. */
PICOSR_API int picosr_result_side(const picosr_model *model, int side);

/* 4-D tables run several times faster once they are rearranged for vector instructions, in `memory` that
 * outlives the model. The size is 0 where there is nothing to gain. The pixels stay the same. */
PICOSR_API size_t picosr_prepared_size(const picosr_model *model);
PICOSR_API picosr_status picosr_prepare(picosr_model *model, void *memory, size_t size);

/* Forces "scalar", "avx2", "avx512", "avx512vbmi" or "neon". NULL is the fastest that the CPU has, as after
 * picosr_open. */
#ifndef PICOSR_EXPORTED
PICOSR_API picosr_status picosr_select(picosr_model *model, const char *name);
#endif

/* The bytes of buffer that a run or a stream needs, at any height, or 0 for a picture that the model cannot
 * take. Ask after preparing or selecting, and after each picosr_adapt. A buffer may have any alignment and
 * contents. */
PICOSR_API size_t picosr_buffer_size(const picosr_model *model, int width, picosr_format format);

/* How many input rows above and below a row its result depends on. Adapting can change the number.
 * With alpha, the result depends on twice as many rows and 9 more. A part that is cut out of a picture, with
 * that much around it, gets the same bytes if its corner lies on multiples of 8. */
PICOSR_API int picosr_border(const picosr_model *model);

/* Writes the result of the input's rows from `start` up to `stop`. `out` is that band alone, from row
 * picosr_result_side(start) up to that of `stop`. Threads may each run a band in a buffer of their own. The
 * input is only read. */
PICOSR_API picosr_status picosr_run(const picosr_model *model, const picosr_picture *in, int start, int stop,
                                    const picosr_picture *out, void *buffer, size_t size);

/* Begins a picture that comes a row at a time. The stream lives in `buffer`, and needs no ending. */
PICOSR_API picosr_status picosr_start(picosr_stream **stream, const picosr_model *model, int width,
                                      int height, picosr_format format, void *buffer, size_t size);

/* Copies in the next row and returns 1. Returns 0, taking nothing, if an output row must be pulled first or
 * all rows are in.
 */
PICOSR_API int picosr_push(picosr_stream *stream, const uint8_t *row);

/* Writes the next output row and returns 1. Returns 0 if it needs another input row, or all rows are out. */
PICOSR_API int picosr_pull(picosr_stream *stream, uint8_t *row);

/* An adaptive model, as it is opened, takes every picture to be pristine. To suit a picture, estimate its
 * traits, adapt the model to them, and run the adapted model. */
#if !defined(PICOSR_ADAPTS) || PICOSR_ADAPTS

/* Any value but PICOSR_AUTO fixes the kind of source, and leaves its strength to be measured. Only
 * PICOSR_SHARP undoes sharpening: with the others, a sharpened picture keeps its look. */
typedef enum { PICOSR_AUTO, PICOSR_COMPRESSED, PICOSR_NOISY, PICOSR_SOFT, PICOSR_SHARP } picosr_source;

/* Each trait is from 0, for none, to 255. */
enum {
    PICOSR_BLUR,
    PICOSR_ALIASING,
    PICOSR_SHARPENING,
    PICOSR_LIGHT,
    PICOSR_NOISE,
    PICOSR_GRAIN,
    PICOSR_JPEG,
    PICOSR_CODEC,
    PICOSR_COLOUR_NOISE,
    PICOSR_COLOUR_GRAIN,
    PICOSR_TRAITS
};
typedef struct {
    uint8_t of[PICOSR_TRAITS];
} picosr_traits;

/* The bytes of memory that serve both picosr_estimate and picosr_adapt, or 0 if the model does not adapt. A
 * later estimate in the same memory leaves the adapted model whole. */
PICOSR_API size_t picosr_adapt_size(const picosr_model *model);

/* The picture is grey or RGB. With alpha, only its visible parts are read. `jpeg_quality` is 1 to 100 if it
 * is known to come from such a JPEG, and otherwise 0. */
PICOSR_API picosr_status picosr_estimate(const picosr_model *model, const picosr_picture *picture,
                                         picosr_source source, int jpeg_quality, picosr_traits *traits,
                                         void *memory, size_t size);

/* The estimate reads only these rows or columns of a side, for each index until the result is -1. A picture
 * made of those alone gets the same estimate. */
PICOSR_API int picosr_sample_place(int side, int index);

/* Each amount is from 0, for none, to 256, for the most that the model does soundly; or PICOSR_MEASURED. */
enum { PICOSR_MEASURED = -1 };
typedef struct {
    int denoise, deblur, deblock;
} picosr_amounts;

/* Sets the amounts that a user has chosen in `traits`, which are an estimate, a copy of a scene's, or zeros.
 * Call it before picosr_adapt. */
PICOSR_API void picosr_set_amounts(const picosr_model *model, const picosr_amounts *amounts,
                                   picosr_traits *traits);

/* `adapted` lives in `memory`, and runs alpha through the packed bytes of `model`. The strength is from 0,
 * which leaves the model as it is, to 256. */
PICOSR_API picosr_status picosr_adapt(const picosr_model *model, const picosr_traits *traits, int strength,
                                      picosr_model *adapted, void *memory, size_t size);

/* Holds a video's traits steady through each scene. Begin with all its bytes zero, and read only `traits`. */
typedef struct {
    picosr_traits traits;
    int32_t shape, detail, motions[3], age, rest, wary, withheld, strays, estimates, mean[PICOSR_TRAITS];
    struct picosr_scene_tile {
        int16_t detail, estimated, usual, has_changed;
    } tiles[36];
    uint8_t sample[216 * 216 * 3];
} picosr_scene;

/* Call picosr_follow for every frame, in order. When it returns 1, estimate that frame and give the estimate
 * to picosr_learn. The scene's `traits` are then those to adapt the model to for that frame. */
PICOSR_API int picosr_follow(picosr_scene *scene, const picosr_picture *frame);
PICOSR_API void picosr_learn(picosr_scene *scene, const picosr_traits *estimate);

#ifndef PICOSR_EXPORTED
/* Puts traits into one line of words, such as "JPEG near quality 60, blur". */
typedef struct {
    char text[160];
} picosr_summary;
PICOSR_API picosr_status picosr_summarise(const picosr_model *model, const picosr_traits *traits,
                                          picosr_summary *summary);

/* Reads a JPEG file's header: its quality, for picosr_estimate, and its channels. Others give zeros. */
typedef struct {
    int quality, channels;
} picosr_jpeg;
PICOSR_API picosr_jpeg picosr_read_jpeg(const void *file, size_t size);

/* Hints rule out the models that cannot suit a job. Any of them may be added together. */
enum {
    PICOSR_NAMES_A_FAULT = 1,    /* The user has named a source, or an amount above 0: not "nearest". */
    PICOSR_MEASURES_NOTHING = 2, /* No estimate will be undone: not "photo". */
    PICOSR_VIDEO_OR_DEEP = 4     /* The picture is video, or was made from deeper samples: neither. */
};

/* Holds a moving picture's choice steady through each scene. Begin with all its bytes zero. */
typedef struct {
    int has_begun, is_pixel_art, was_drawn;
    picosr_scene signs;
} picosr_choices;

/* Names the model that `auto` takes: "balanced", "drawing", "drawing-fast", "photo", or "nearest", which is
 * to repeat each pixel. `chooser` is what `picosr export -m auto --packed` writes, and the memory is its
 * picosr_adapt_size. `moving` is null for a still; otherwise call this for every frame, in order. */
PICOSR_API picosr_status picosr_choose(const picosr_model *chooser, const picosr_picture *picture, int hints,
                                       picosr_choices *moving, const char **name, void *memory, size_t size);
#endif
#endif

#endif
