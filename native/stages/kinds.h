/* Every kind of stage, by its number in a packed model. A released number never changes its meaning.
 * An exported model defines its own list, of the kinds that it uses. */
#ifndef PICOSR_KINDS
#define PICOSR_KINDS(KIND) \
    KIND(1, luma) KIND(2, net) KIND(3, enlarge) KIND(4, fill) KIND(5, lut) KIND(6, cells) KIND(7, keep)
#endif
