#include "adapt/sample.h"

enum { QUARTER = PICOSR_TILE / 2, MOST_QUARTERS = 2 * PICOSR_MOST_TILES };
enum { FLAT = 2 }; /* The samples of a flat line are within so many levels of its first. */

static int tile_count(int side) { return picosr_clamp((side - 4) / PICOSR_PATCH_SIDE, 1, PICOSR_MOST_TILES); }

int picosr_sample_place(int side, int index) {
    const int count = tile_count(side), tile = index / PICOSR_TILE;
    if (index < 0 || tile >= count)
        return -1;
    const int start = (2 * tile + 1) * side / (2 * count) - PICOSR_TILE / 2;
    return picosr_clamp(start + index % PICOSR_TILE, 0, side - 1);
}

int picosr_can_sample(const picosr_picture *picture) {
    return picture->samples && picture->format >= PICOSR_GREY && picture->format <= PICOSR_RGBA &&
           picture->width >= 1 && picture->height >= 1 &&
           picosr_max(picture->width, picture->height) <= PICOSR_MAX_SIDE;
}

/* Counts the hidden pixels in each quarter of each tile, and in all. */
static int count_hidden(const picosr_picture *picture, const picosr_tiles *tiles,
                        int hidden[][MOST_QUARTERS]) {
    ptrdiff_t columns[PICOSR_MOST_TILES * PICOSR_TILE];
    int total = 0;
    for (int x = 0; x < tiles->across * PICOSR_TILE; x++)
        columns[x] =
            picosr_sample_place(picture->width, x) * picture->pixel + tiles->colours * picture->channel;
    for (int y = 0, row; (row = picosr_sample_place(picture->height, y)) >= 0; y++)
        for (int quarter = 0; quarter < 2 * tiles->across; quarter++) {
            int count = 0;
            for (int x = quarter * QUARTER; x < (quarter + 1) * QUARTER; x++)
                count += picture->samples[row * picture->row + columns[x]] <= 255 / PICOSR_FAINT;
            hidden[y / QUARTER][quarter] += count, total += count;
        }
    return total;
}

picosr_tiles picosr_find_tiles(const picosr_picture *picture, int channels, int has_alpha) {
    const int across = tile_count(picture->width), down = tile_count(picture->height);
    picosr_tiles tiles = {channels - has_alpha, across, across * down, 0, {0}, {0}};
    int hidden[MOST_QUARTERS][MOST_QUARTERS] = {{0}}, found = 0;
    const int visible =
        tiles.count * PICOSR_TILE * PICOSR_TILE - (has_alpha ? count_hidden(picture, &tiles, hidden) : 0);
    uint8_t squares[MOST_QUARTERS * MOST_QUARTERS];
    /* Whole tiles are used if they hold more than a quarter of the visible pixels, and otherwise quarters. */
    for (int step = 2; step && found * tiles.side * tiles.side <= visible / 4; step--) {
        tiles.side = step * QUARTER, found = 0;
        for (int y = 0, last = step - 1; y < 2 * down; y += step)
            for (int x = 0; x < 2 * across; x += step)
                if (!(hidden[y][x] | hidden[y][x + last] | hidden[y + last][x] | hidden[y + last][x + last]))
                    squares[found++] = (uint8_t)(y * MOST_QUARTERS + x);
    }
    tiles.count = found ? tiles.count : 0;
    for (int tile = 0; tile < tiles.count; tile++) {
        const int square = squares[(2 * tile + 1) * found / (2 * tiles.count)];
        tiles.tops[tile] = (uint8_t)(square / MOST_QUARTERS * QUARTER);
        tiles.lefts[tile] = (uint8_t)(square % MOST_QUARTERS * QUARTER);
    }
    return tiles;
}

void picosr_place_tile(const picosr_picture *picture, const picosr_tiles *tiles, int tile, ptrdiff_t *rows,
                       ptrdiff_t *columns) {
    for (int i = 0, at = 0, step = 1; i < PICOSR_TILE; i++, at += step) {
        rows[i] = picosr_sample_place(picture->height, tiles->tops[tile] + at) * picture->row;
        columns[i] = picosr_sample_place(picture->width, tiles->lefts[tile] + at) * picture->pixel;
        step = at == tiles->side - 1 ? -1 : at == 0 ? 1 : step;
    }
}

/* Counts a tile's flat rows, or on axis 1 its columns, from its first or its last, up to `most`. */
static int count_flat(const picosr_picture *picture, const picosr_tiles *tiles, int tile, int axis,
                      int from_last, int most) {
    ptrdiff_t places[2][PICOSR_TILE];
    picosr_place_tile(picture, tiles, tile, places[0], places[1]);
    for (int count = 0; count < most; count++)
        for (int c = 0; c < tiles->colours; c++) {
            const uint8_t *line = picture->samples +
                                  places[axis][from_last ? PICOSR_TILE - 1 - count : count] +
                                  c * picture->channel;
            for (int i = 1; i < PICOSR_TILE; i++)
                if (picosr_distance(line[places[!axis][i]], line[places[!axis][0]]) > FLAT)
                    return count;
        }
    return most;
}

static int tiles_along(const picosr_tiles *tiles, int axis) {
    return axis ? tiles->across : tiles->count / tiles->across;
}

static int find_margin(const picosr_picture *picture, const picosr_tiles *tiles, int axis, int from_last) {
    const int steps = tiles_along(tiles, axis);
    int margin = 0;
    for (int step = 0; step < steps && margin == step * PICOSR_TILE; step++) {
        const int at = from_last ? steps - 1 - step : step;
        int flat = PICOSR_TILE;
        for (int i = 0; flat && i < tiles_along(tiles, !axis); i++)
            flat = count_flat(picture, tiles, axis ? i * tiles->across + at : at * tiles->across + i, axis,
                              from_last, flat);
        margin += flat;
    }
    return margin;
}

/* Gives the first and the last of a tile's lines that are inside the margins, and whether they are enough. */
static int find_inside(const picosr_tiles *tiles, const picosr_margins *margins, int tile, int axis,
                       int *first, int *last) {
    const int at = axis ? tile % tiles->across : tile / tiles->across,
              later = tiles_along(tiles, axis) - 1 - at;
    *first = picosr_max(0, margins->before[axis] - at * PICOSR_TILE);
    *last = PICOSR_TILE - 1 - picosr_max(0, margins->after[axis] - later * PICOSR_TILE);
    return *last - *first + 1 >= QUARTER;
}

picosr_margins picosr_find_margins(const picosr_picture *picture, const picosr_tiles *tiles) {
    const picosr_margins none = {{0, 0}, {0, 0}, tiles->count};
    picosr_margins margins = {{0, 0}, {0, 0}, 0};
    for (int axis = 0; axis < 2; axis++) {
        margins.before[axis] = find_margin(picture, tiles, axis, 0);
        if (margins.before[axis] == tiles_along(tiles, axis) * PICOSR_TILE)
            return none;
        margins.after[axis] = find_margin(picture, tiles, axis, 1);
    }
    for (int tile = 0, first, last; tile < tiles->count; tile++)
        margins.tiles += find_inside(tiles, &margins, tile, 0, &first, &last) &&
                         find_inside(tiles, &margins, tile, 1, &first, &last);
    return margins.tiles ? margins : none;
}

int picosr_place_inside(const picosr_picture *picture, const picosr_tiles *tiles,
                        const picosr_margins *margins, int tile, ptrdiff_t *rows, ptrdiff_t *columns) {
    ptrdiff_t places[2][PICOSR_TILE];
    picosr_place_tile(picture, tiles, tile, places[0], places[1]);
    for (int axis = 0, first, last; axis < 2; axis++) {
        if (!find_inside(tiles, margins, tile, axis, &first, &last))
            return 0;
        for (int i = 0, at = first, step = 1; i < PICOSR_TILE; i++, at += step) {
            (axis ? columns : rows)[i] = places[axis][at];
            step = at == last ? -1 : at == first ? 1 : step;
        }
    }
    return 1;
}

int32_t picosr_update_sample(const picosr_picture *picture, const picosr_tiles *tiles, uint8_t *sample,
                             int32_t *changes) {
    const int colours = tiles->colours, across = tiles->across;
    int32_t total = 0;
    for (int tile = 0; tile < tiles->count; tile++) {
        int32_t change = 0;
        ptrdiff_t rows[PICOSR_TILE], columns[PICOSR_TILE];
        picosr_place_tile(picture, tiles, tile, rows, columns);
        for (int y = 0; y < PICOSR_TILE; y++)
            for (int c = 0; c < colours; c++) {
                const uint8_t *from = picture->samples + rows[y] + c * picture->channel;
                uint8_t *to =
                    sample +
                    ((tile / across * PICOSR_TILE + y) * across + tile % across) * PICOSR_TILE * colours + c;
                for (int x = 0; x < PICOSR_TILE; x++, to += colours) {
                    change += picosr_distance(*to, from[columns[x]]);
                    *to = from[columns[x]];
                }
            }
        total += change;
        if (changes)
            changes[tile] = change;
    }
    return total;
}
