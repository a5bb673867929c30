/* How `auto` chooses a model for a picture. */
#include "inspect/inspect.h"

/* A chooser's estimate gives these signs in place of traits. `Signs` in models/choosing.py defines them. */
enum { DRAWN, WORN, ROUGHEST, NOISE, JPEG, CODEC };

enum {
    /* These two are high, since redrawing a good photo harms more than leaving a drawing does. */
    IS_DRAWN = 180,
    IS_WORN = 190,
    /* A moving picture that has been taken for drawn stays so down to here. */
    IS_STILL_DRAWN = 100,
    /* Below about quality 70, a JPEG's blocks hide the blur and the noise that make a photo worn. */
    IS_COARSE_JPEG = 86,
    /* With no marks of compression, a soft or grainy picture may be a texture that is meant so. */
    IS_COMPRESSED = 30,
    /* `photo` takes such noise for detail that is hidden by blur, and the tiers do better. */
    IS_WHITE_NOISE = 65,
    /* Noise that lies so far below the roughest trait is only the fine part of grain. */
    UNDER_GRAIN = 10,
    /* The tiers have learned much stronger noise than the redrawing models. */
    NOISIEST = 145
};

static int is_worn(const uint8_t *signs) {
    const int has_lost_detail =
        signs[WORN] >= IS_WORN && picosr_max(signs[JPEG], signs[CODEC]) >= IS_COMPRESSED;
    const int is_white = signs[NOISE] >= IS_WHITE_NOISE && signs[NOISE] + UNDER_GRAIN > signs[ROUGHEST];
    return (has_lost_detail || signs[JPEG] >= IS_COARSE_JPEG) && !is_white;
}

static const char *name_for(const uint8_t *signs, int hints, picosr_choices *moving) {
    const int is_drawn = signs[DRAWN] >= (moving && moving->was_drawn ? IS_STILL_DRAWN : IS_DRAWN);
    if (moving)
        moving->was_drawn = is_drawn;
    if (signs[ROUGHEST] > NOISIEST)
        return "balanced";
    if (is_drawn)
        return moving ? "drawing-fast" : "drawing";
    /* A picture of more than 8 bits may be a measurement, whose softness is its own. */
    const int may_redraw = !moving && !(hints & (PICOSR_MEASURES_NOTHING | PICOSR_VIDEO_OR_DEEP));
    return may_redraw && is_worn(signs) ? "photo" : "balanced";
}

picosr_status picosr_choose_by_sample(const picosr_model *chooser, const picosr_picture *picture, int width,
                                      int height, int hints, picosr_choices *moving, const char **name,
                                      void *memory, size_t size) {
    picosr_traits signs;
    if (!picosr_can_sample(picture) || width < 1 || height < 1 || picosr_max(width, height) > PICOSR_MAX_SIDE)
        return PICOSR_WRONG_PICTURE;
    /* An animation is pixel art or not by its first frame. `nearest` cannot undo a fault that is named. */
    const int is_pixel_art = moving && moving->has_begun
                                 ? moving->is_pixel_art
                                 : !(hints & (PICOSR_NAMES_A_FAULT | PICOSR_VIDEO_OR_DEEP)) &&
                                       picosr_is_pixel_art(picture, width, height);
    if (moving)
        moving->has_begun = 1, moving->is_pixel_art = is_pixel_art;
    if (is_pixel_art) {
        *name = "nearest";
        return PICOSR_OK;
    }
    if (!moving || picosr_follow(&moving->signs, picture)) {
        /* Any other source would bound the sign that stands in the place of sharpening. */
        const picosr_status status = picosr_estimate(chooser, picture, PICOSR_SHARP, 0, &signs, memory, size);
        if (status != PICOSR_OK)
            return status;
        if (moving)
            picosr_learn(&moving->signs, &signs);
    }
    *name = name_for(moving ? moving->signs.traits.of : signs.of, hints, moving);
    return PICOSR_OK;
}

picosr_status picosr_choose(const picosr_model *chooser, const picosr_picture *picture, int hints,
                            picosr_choices *moving, const char **name, void *memory, size_t size) {
    return picosr_choose_by_sample(chooser, picture, picture->width, picture->height, hints, moving, name,
                                   memory, size);
}
