/* Finding where a frame differs from another, as one tight box in each square tile. */
#pragma once

#include "engine/isa.h"

/* The side of a tile in pixels, which is a multiple of every step of chroma. */
enum { PICOSR_CHANGE_TILE = 32 };

/* In pixels, with the right and the bottom excluded. An empty box has its left past its right. */
typedef struct {
    int32_t left, top, right, bottom;
} picosr_box;

typedef struct {
    const uint8_t *samples[2];
    ptrdiff_t row[2];  /* The bytes from one row to the next, in each frame. */
    int width, height; /* In samples. */
    int bytes;         /* The size of a sample, with all its channels. */
    int across, down;  /* The pixels that a sample covers. */
} picosr_plane_pair;

/* Widens each tile's box to hold the samples that differ. A row of tiles has `tiles_across` boxes. */
PICOSR_API void picosr_find_changes(const picosr_plane_pair *planes, picosr_box *boxes, int tiles_across);
