/* A picture's sample: the grid of tiles that an estimate reads, and that a scene compares between frames. */
#ifndef PICOSR_SAMPLE_H
#define PICOSR_SAMPLE_H

#include "adapt/patch.h"
#include "engine/packed.h"

enum { PICOSR_MOST_TILES = 6, PICOSR_TILE = PICOSR_PATCH_INPUT };

/* Each tile is made from a square of the grid that has no hidden pixel, since a fill would be read as blur or
 * compression. Without alpha, that square is the tile itself. */
typedef struct {
    int colours; /* The channels of a pixel, not counting alpha. */
    int across,
        count; /* The tiles in a row of the grid, and in all. The count is 0 if no square is visible. */
    int side;  /* A square is a whole tile, or a quarter that is mirrored out to a tile's size. */
    uint8_t tops[PICOSR_MOST_TILES * PICOSR_MOST_TILES], lefts[PICOSR_MOST_TILES * PICOSR_MOST_TILES];
} picosr_tiles;

/* Whether the picture's format and size are ones that an estimate takes. */
PICOSR_API int picosr_can_sample(const picosr_picture *picture);

/* Chooses the tiles of a picture of so many channels, whatever its format says. */
PICOSR_API picosr_tiles picosr_find_tiles(const picosr_picture *picture, int channels, int has_alpha);

/* Gives the offset in bytes of each of a tile's PICOSR_TILE rows and columns in the picture. */
PICOSR_API void picosr_place_tile(const picosr_picture *picture, const picosr_tiles *tiles, int tile,
                                  ptrdiff_t *rows, ptrdiff_t *columns);

/* A border, or bars, would be read as a sign of a clean picture. These are the flat rows and columns on each
 * side of the grid of tiles. */
typedef struct {
    int before[2], after[2]; /* The rows above and below, and then the columns left and right. */
    int tiles;               /* The number of tiles that lie at least half inside, along both axes. */
} picosr_margins;

/* Finds the margins of one or more tiles. Where they would leave no tile, there are none. */
PICOSR_API picosr_margins picosr_find_margins(const picosr_picture *picture, const picosr_tiles *tiles);

/* Like picosr_place_tile, but mirrors the tile's part inside the margins out to a whole tile. Returns 0 if
 * too little is inside. */
PICOSR_API int picosr_place_inside(const picosr_picture *picture, const picosr_tiles *tiles,
                                   const picosr_margins *margins, int tile, ptrdiff_t *rows,
                                   ptrdiff_t *columns);

/* Copies the tiles' colours over `sample`, as one picture with no gaps. Returns the sum of the changes, and
 * writes that of each tile to `changes` unless it is null. */
PICOSR_API int32_t picosr_update_sample(const picosr_picture *picture, const picosr_tiles *tiles,
                                        uint8_t *sample, int32_t *changes);

#endif
