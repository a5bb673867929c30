/* What hosts decide and report about a picture before a model runs. An exported model has none of this. */
#ifndef PICOSR_INSPECT_H
#define PICOSR_INSPECT_H

#include "adapt/adapter.h"
#include "adapt/sample.h"

/* In both calls, `picture` is a whole picture of `width` x `height`, or only its sample. */

/* Whether a picture is pixel art, at its own size or enlarged by a whole factor. In doubt, it is not. */
PICOSR_API int picosr_is_pixel_art(const picosr_picture *picture, int width, int height);

/* Like picosr_choose. */
PICOSR_API picosr_status picosr_choose_by_sample(const picosr_model *chooser, const picosr_picture *picture,
                                                 int width, int height, int hints, picosr_choices *moving,
                                                 const char **name, void *memory, size_t size);

#endif
