/* Follows the source of a moving picture: steady through a scene, and found anew at a cut. It uses only
 * integers and never looks ahead.
 *
 * Motion is the mean difference between two frames' samples, and detail is that between the rows of one
 * sample. Both are in sixteenths of a grey level. */
#include "adapt/adapter.h"
#include "adapt/sample.h"

enum {
    SCENE_CUT = 10 * 16, /* So much more motion than in any of the last three frames is a cut. */
    SCENE_WILD = 30 *
        16,           /* A frame with so much motion is always estimated. Right after a cut, it is a cut. */
    SCENE_STIR = 8,   /* A frame whose detail has changed by one part in so many is estimated too. */
    SCENE_PERIOD = 5, /* The frames between other estimates: no factor of a codec's groups of 4 or 8. */
    SCENE_MEMORY = 8, /* The estimates in the running mean, which is in 256ths. */
    SCENE_JUMP = 4    /* An estimate so many times the slack from the mean is of another source. */
};
typedef char
    scene_holds_a_sample[sizeof((picosr_scene *)0)->sample ==
                                 3 * PICOSR_MOST_TILES * PICOSR_MOST_TILES * PICOSR_TILE * PICOSR_TILE
                             ? 1
                             : -1];

/* A trait in use stays until the mean lies so far from it. A codec's marks vary most from frame to frame. */
static int slack_of(int trait) { return trait == PICOSR_JPEG || trait == PICOSR_CODEC ? 28 : 14; }

static int sixteenths(int32_t total, int count) { return count > 0 ? (16 * total + count - 1) / count : 0; }

int picosr_follow(picosr_scene *scene, const picosr_picture *frame) {
    picosr_tiles tiles = {0, 0, 0, 0, {0}, {0}};
    if (picosr_can_sample(frame))
        tiles = picosr_find_tiles(frame, picosr_channels(frame->format), picosr_has_alpha(frame->format));
    const int row = tiles.across * PICOSR_TILE * tiles.colours,
              size = tiles.count * PICOSR_TILE * PICOSR_TILE * tiles.colours;
    const int shape = 1 + tiles.colours + 4 * (tiles.across + 8 * tiles.count),
              is_new = shape != scene->shape;
    const int motion = sixteenths(picosr_update_sample(frame, &tiles, scene->sample), size),
              before = scene->detail;
    int32_t *const motions = scene->motions, total = 0;
    for (int i = row; i < size; i++)
        total += picosr_distance(scene->sample[i], scene->sample[i - row]);
    scene->shape = shape, scene->detail = sixteenths(total, size - row);

    if (!is_new && !motion) /* A repeated frame gives a repeated result. */
        return 0;
    const int recent = picosr_max(motions[0], picosr_max(motions[1], motions[2]));
    if (is_new || motion > (recent ? recent + SCENE_CUT : SCENE_WILD)) {
        motions[0] = motions[1] = motions[2] = scene->estimates = 0;
        return 1;
    }
    motions[2] = motions[1], motions[1] = motions[0], motions[0] = motion;
    return ++scene->age >= SCENE_PERIOD || motion > SCENE_WILD ||
           SCENE_STIR * picosr_distance(scene->detail, before) > before;
}

void picosr_learn(picosr_scene *scene, const picosr_traits *estimate) {
    picosr_traits mean;
    int has_drifted = 0;
    for (int i = 0; i < PICOSR_TRAITS; i++)
        if (picosr_distance(256 * estimate->of[i], scene->mean[i]) > 256 * SCENE_JUMP * slack_of(i))
            scene->estimates = 0;
    const int count = scene->estimates = picosr_clamp(scene->estimates + 1, 1, SCENE_MEMORY);
    for (int i = 0; i < PICOSR_TRAITS; i++) {
        scene->mean[i] = (scene->mean[i] * (count - 1) + 256 * estimate->of[i]) / count;
        mean.of[i] = (uint8_t)((scene->mean[i] + 128) / 256);
        has_drifted |= picosr_distance(mean.of[i], scene->traits.of[i]) > slack_of(i);
    }
    if (has_drifted || count == 1)
        scene->traits = mean;
    scene->age = 0;
}
