/* Every kind of stage, by its number in a packed model. A released number never changes its meaning. */
#ifndef PICOSR_KINDS_H
#define PICOSR_KINDS_H

/* clang-format off */
#define PICOSR_ALL_KINDS(KIND) \
    KIND(1, luma) \
    KIND(2, net) \
    KIND(3, enlarge) \
    KIND(4, fill) \
    KIND(5, lut) \
    KIND(6, cells) \
    KIND(7, keep) \
    KIND(8, colour) \
    KIND(9, split) \
    KIND(10, resize) \
    KIND(11, guide) \
    KIND(12, tint) \
    KIND(13, corners) \
    KIND(14, mix) \
    KIND(15, shrink) \
    KIND(16, lift)
/* clang-format on */

#define PICOSR_NUMBER_KIND(number, name) PICOSR_KIND_##name = number,
enum { PICOSR_ALL_KINDS(PICOSR_NUMBER_KIND) PICOSR_KIND_end };

/* An exported model lists only the kinds that it uses, and may leave out adapting and alpha. */
#ifndef PICOSR_KINDS
#define PICOSR_KINDS PICOSR_ALL_KINDS
#define PICOSR_ADAPTS 1
#define PICOSR_ALPHA 1
#endif

#endif
