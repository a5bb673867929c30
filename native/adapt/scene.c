/* Follows the source of a moving picture: steady through a scene, and found anew at a cut. It uses only
 * integers and never looks ahead.
 *
 * A tile's motion is its mean difference from the frame before, and its detail is the mean difference between
 * its rows. Both are in sixteenths of a grey level. Flat tiles, such as those of black bars, have no vote.
 *
 * One sharp subtitle can turn the estimate of a whole soft picture. So a great change in a minority of the
 * tiles is taken for an overlay, sudden or faded in, and what it does to the estimate is withheld. */
#include "adapt/adapter.h"
#include "adapt/sample.h"

enum {
    SCENE_TILES = PICOSR_MOST_TILES * PICOSR_MOST_TILES,
    SCENE_LEVEL = 16,
    /* So much more motion than in any of the last three frames is a cut. */
    SCENE_CUT = 10 * SCENE_LEVEL,
    /* A frame with so much motion is always estimated. Right after a cut, it is a cut. */
    SCENE_WILD = 30 * SCENE_LEVEL,
    /* A codec's key frame adds less than this to the motion of most tiles. */
    SCENE_REFRESH = 3 * SCENE_LEVEL,
    SCENE_STIR = 8,     /* A frame whose detail has changed by one part in so many is estimated too. */
    SCENE_PERIOD = 5,   /* The frames between other estimates: no factor of a codec's groups of 4 or 8. */
    SCENE_MEMORY = 8,   /* The estimates in the running mean, which is in 256ths. */
    SCENE_JUMP = 4,     /* An estimate so many times the slack from the mean is of another source. */
    SCENE_STRAYS = 3,   /* So are this many estimates in a row at half that distance. */
    SCENE_HOLD = 8,     /* After so many frames at rest, a picture gets its own estimate, as a still would. */
    SCENE_FADE = 3,     /* An overlay may take so many estimates to appear. */
    SCENE_PATIENCE = 60 /* After so many estimates have been withheld, the overlay is part of the picture. */
};
typedef char
    scene_holds_a_sample[sizeof((picosr_scene *)0)->sample == 3 * SCENE_TILES * PICOSR_TILE * PICOSR_TILE &&
                                 sizeof((picosr_scene *)0)->tiles ==
                                     SCENE_TILES * sizeof((picosr_scene *)0)->tiles[0]
                             ? 1
                             : -1];

/* Of the fields of picosr_scene:
 * - `age` counts the frames since an estimate, and `rest` those in which no more of the picture has changed.
 * - `wary` counts down the estimates that an overlay could turn, and `withheld` counts those that it has.
 * - A tile's `usual` motion follows a rise at once, and fades over a few frames.
 * - A tile's `estimated` is its detail at the last estimate that was believed whole. */

/* How a frame differs from those before it. */
typedef struct {
    int motion, detail; /* The means over all tiles. */
    int voters;         /* The tiles that are not flat. The other fields are about these alone. */
    int typical;        /* The median motion. */
    int surge;          /* The most by which a tile's motion is over twice its usual one. */
    int jolted;         /* The tiles whose motion is well over their usual one. */
    /* The tiles that have changed since most of them last had, and those that first did so in this frame. */
    int changed, newly_changed;
    /* The tiles whose detail has risen by a quarter since the last estimate that was believed, those where it
     * has fallen as much, and those where it has doubled or halved. */
    int sharper, softer, redrawn;
} scene_change;

static int is_compression(int trait) { return trait == PICOSR_JPEG || trait == PICOSR_CODEC; }

/* A trait in use stays until the mean lies so far from it. A codec's marks vary most from frame to frame. */
static int slack_of(int trait) { return is_compression(trait) ? 28 : 14; }

static int sixteenths(int32_t total, int count) { return (SCENE_LEVEL * total + count - 1) / count; }

static int detail_of(const uint8_t *sample, const picosr_tiles *tiles, int tile) {
    const int length = PICOSR_TILE * tiles->colours, row = tiles->across * length;
    const uint8_t *above = sample + tile / tiles->across * PICOSR_TILE * row + tile % tiles->across * length;
    int32_t total = 0;
    for (int y = 1; y < PICOSR_TILE; y++, above += row)
        for (int x = 0; x < length; x++)
            total += picosr_distance(above[x], above[row + x]);
    return sixteenths(total, (PICOSR_TILE - 1) * length);
}

/* Brings the scene's sample and tiles up to date with a frame. */
static scene_change take_frame(picosr_scene *scene, const picosr_picture *frame, const picosr_tiles *tiles) {
    scene_change change = {0};
    int32_t totals[SCENE_TILES], ranked[SCENE_TILES] = {0};
    const int is_repeat = !picosr_update_sample(frame, tiles, scene->sample, totals);
    for (int t = 0; t < tiles->count; t++) {
        struct picosr_scene_tile *tile = scene->tiles + t;
        const int motion = sixteenths(totals[t], PICOSR_TILE * PICOSR_TILE * tiles->colours),
                  detail = detail_of(scene->sample, tiles, t);
        change.motion += motion, change.detail += detail;
        if (detail || tile->detail) {
            int place = change.voters++;
            for (; place && ranked[place - 1] > motion; place--)
                ranked[place] = ranked[place - 1];
            ranked[place] = motion;
            change.jolted += motion > 3 * tile->usual / 2 + SCENE_REFRESH;
            change.surge = picosr_max(change.surge, motion - 2 * tile->usual);
            change.newly_changed += motion && !tile->has_changed;
            change.changed += tile->has_changed |= motion > 0;
            change.sharper += 4 * detail > 5 * tile->estimated + 4;
            change.softer += 4 * tile->estimated > 5 * detail + 4;
            change.redrawn +=
                detail > 2 * tile->estimated + SCENE_LEVEL || tile->estimated > 2 * detail + SCENE_LEVEL;
        }
        tile->detail = (int16_t)detail;
        tile->usual = (int16_t)(is_repeat ? tile->usual : picosr_max(motion, 3 * tile->usual / 4));
    }
    const int count = picosr_max(1, tiles->count);
    change.motion = (change.motion + count - 1) / count, change.detail /= count;
    change.typical = ranked[picosr_max(0, change.voters - 1) / 2];
    return change;
}

/* Counts the frames for which the picture has been at rest. Returns 1 on the frame at which it is held. */
static int comes_to_rest(picosr_scene *scene, const scene_change *change) {
    if (2 * change->changed > change->voters) {
        for (int t = 0; t < SCENE_TILES; t++)
            scene->tiles[t].has_changed = 0;
        return scene->rest = 0;
    }
    if (scene->rest == SCENE_HOLD)
        return 0;
    scene->rest = change->newly_changed ? 0 : scene->rest + 1;
    return scene->rest == SCENE_HOLD;
}

int picosr_follow(picosr_scene *scene, const picosr_picture *frame) {
    picosr_tiles tiles = {0, 0, 0, 0, {0}, {0}};
    if (picosr_can_sample(frame))
        tiles = picosr_find_tiles(frame, picosr_channels(frame->format), picosr_has_alpha(frame->format));
    const int shape = 1 + tiles.colours + 4 * (tiles.across + 8 * tiles.count), before = scene->detail;
    const scene_change change = take_frame(scene, frame, &tiles);
    int32_t *const motions = scene->motions;
    const int recent = picosr_max(motions[0], picosr_max(motions[1], motions[2]));
    const int is_renewed = 2 * change.jolted > change.voters ||
                           3 * picosr_distance(change.sharper, change.softer) > 2 * change.voters;
    const int is_overlaid = !is_renewed && change.surge > 3 * change.typical + SCENE_LEVEL;
    const int has_faded = change.redrawn && 2 * (change.sharper + change.softer) <= change.voters;
    scene->detail = change.detail;

    if (shape != scene->shape ||
        (!is_overlaid && change.motion > (recent ? recent + SCENE_CUT : SCENE_WILD))) {
        for (int t = 0; t < SCENE_TILES; t++)
            scene->tiles[t].usual = scene->tiles[t].has_changed = 0;
        motions[0] = motions[1] = motions[2] = scene->estimates = scene->wary = 0;
        scene->shape = shape, scene->rest = SCENE_HOLD;
        return 1;
    }
    if (change.motion) {
        motions[2] = motions[1], motions[1] = motions[0], motions[0] = change.motion;
        scene->wary = is_renewed ? 0 : is_overlaid || has_faded ? SCENE_FADE : scene->wary;
    }
    if (comes_to_rest(scene, &change))
        return 1;
    if (!change.motion || scene->rest == SCENE_HOLD) /* A part that is unchanged keeps its pixels. */
        return 0;
    return ++scene->age >= SCENE_PERIOD || change.motion > SCENE_WILD ||
           SCENE_STIR * picosr_distance(change.detail, before) > before;
}

/* Puts the traits in use in place of those that an overlay has turned. Compression is always believed, since
 * its marks can come and go in the busiest tiles alone. */
static picosr_traits without_overlay(picosr_scene *scene, picosr_traits estimate) {
    picosr_traits held = estimate;
    int is_turned = 0;
    for (int i = 0; i < PICOSR_TRAITS; i++)
        if (!is_compression(i)) {
            held.of[i] = scene->traits.of[i];
            is_turned |= picosr_distance(estimate.of[i], held.of[i]) > slack_of(i);
        }
    if (scene->wary && is_turned && ++scene->withheld <= SCENE_PATIENCE)
        return held;
    /* An estimate that has turned may be the first of a fade, which is then measured from before it. */
    for (int t = 0; t < SCENE_TILES && (!is_turned || scene->wary || !scene->estimates); t++)
        scene->tiles[t].estimated = scene->tiles[t].detail;
    scene->wary = picosr_max(0, scene->wary - 1), scene->withheld = 0;
    return estimate;
}

void picosr_learn(picosr_scene *scene, const picosr_traits *estimate) {
    const picosr_traits believed = without_overlay(scene, *estimate);
    picosr_traits mean;
    int has_jumped = 0, has_strayed = 0, has_drifted = 0;
    for (int i = 0; i < PICOSR_TRAITS; i++) {
        const int32_t distance = picosr_distance(256 * believed.of[i], scene->mean[i]);
        has_jumped |= distance > 256 * SCENE_JUMP * slack_of(i);
        has_strayed |= distance > 128 * SCENE_JUMP * slack_of(i);
    }
    scene->strays = has_strayed ? scene->strays + 1 : 0;
    if (has_jumped || scene->strays >= SCENE_STRAYS || scene->rest == SCENE_HOLD)
        scene->estimates = scene->strays = 0;
    const int count = scene->estimates = picosr_clamp(scene->estimates + 1, 1, SCENE_MEMORY);
    for (int i = 0; i < PICOSR_TRAITS; i++) {
        scene->mean[i] = (scene->mean[i] * (count - 1) + 256 * believed.of[i]) / count;
        mean.of[i] = (uint8_t)((scene->mean[i] + 128) / 256);
        has_drifted |= picosr_distance(mean.of[i], scene->traits.of[i]) > slack_of(i);
    }
    if (has_drifted || count == 1)
        scene->traits = mean;
    scene->age = 0;
}
