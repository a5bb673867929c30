/* What JavaScript needs beside picosr.h: the layout of its structures. */
#include "engine/isa.h"

#include <string.h>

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
size_t EXPORT(scene_size)(void) { return sizeof(picosr_scene); }
picosr_traits *EXPORT(scene_traits)(picosr_scene *scene) { return &scene->traits; }
size_t EXPORT(picture_size)(void) { return sizeof(picosr_picture); }

/* Describes rows of RGBA that have no gaps. */
void EXPORT(set_picture)(picosr_picture *picture, uint8_t *rgba, int width, int height) {
    *picture = (picosr_picture){rgba, width, height, PICOSR_RGBA, 4 * width, 4, 1};
}
