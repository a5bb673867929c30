/* Follows a grainy pan, with one block of memory for every estimate and for the one adapted model. */
#undef NDEBUG
#include <assert.h>
#include <picosr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 80, FRAMES = 12, ROW = SIDE + FRAMES };
static uint8_t packed[1 << 22], small[ROW * SIDE], large[2][4 * SIDE * SIDE], buffer[1 << 20];
static picosr_scene scene;

static void run(const picosr_model *model, uint8_t *samples) {
    const picosr_picture in = {small, SIDE, SIDE, PICOSR_GREY, ROW, 1, 1};
    const picosr_picture out = {samples, 2 * SIDE, 2 * SIDE, PICOSR_GREY, 2 * SIDE, 1, 1};
    assert(picosr_run(model, &in, 0, SIDE, &out, buffer, sizeof buffer) == PICOSR_OK);
}

int main(void) {
    picosr_model model, adapted;
    assert(picosr_open(&model, packed, fread(packed, 1, sizeof packed, stdin)) == PICOSR_OK);
    for (int i = 0; i < ROW * SIDE; i++)
        small[i] = (uint8_t)(80 + rand() % 20 + rand() % 20 + rand() % 20 + rand() % 20);
    const size_t size = picosr_adapt_size(&model);
    void *memory = malloc(size);
    int estimates = 0;
    for (int x = 0; x < FRAMES; x++) {
        const picosr_picture frame = {small + x, SIDE, SIDE, PICOSR_GREY, ROW, 1, 1};
        picosr_traits traits;
        if (picosr_follow(&scene, &frame)) {
            assert(picosr_estimate(&model, &frame, PICOSR_AUTO, 0, &traits, memory, size) == PICOSR_OK);
            picosr_learn(&scene, &traits);
            estimates++;
        }
        if (x == 0)
            assert(picosr_adapt(&model, &scene.traits, 256, &adapted, memory, size) == PICOSR_OK);
        run(&adapted, large[x > 0]);
    }
    assert(estimates == 3 && scene.traits.of[PICOSR_NOISE] > 50);
    assert(!memcmp(large[0], large[1], sizeof large[0]));
    free(memory);
    return 0;
}
