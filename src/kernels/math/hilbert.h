/* Finds a grid point's place on a Hilbert curve (Skilling, "Programming the Hilbert curve", 2004).
 */
#pragma once

#include "kernels/math/lane.h"

/* A coordinate has this many bits. */
enum { HILBERT_BITS = 20 };

/* Each half has 30 bits of the index, at its top. */
typedef struct HilbertIndex {
    integer high, low;
} HilbertIndex;

/* From the highest bit down, each octant reflects or swaps the axes of the finer bits. The digits
 * are then read as a Gray code. */
STX_INLINE HilbertIndex hilbert_index(integer x, integer y, integer z) {
    integer axes[3] = {x, y, z}, parity = splat_integer(0);
    HilbertIndex index = {parity, parity};
    ROLLED
    for (int bit = HILBERT_BITS - 1; bit >= 0; bit--) {
        uint32_t finer = (1U << bit) - 1;
        integer digits = splat_integer(0);
        UNROLLED
        for (int k = 0; k < 3; k++) {
            integer own = axes[k] >> bit & 1, reflects = 0 - own;
            integer swapped = (axes[0] ^ axes[k]) & finer & ~reflects;
            axes[k] ^= swapped;
            axes[0] ^= swapped | (reflects & finer);
            parity ^= own;
            digits = digits << 1 | parity;
        }
        if (bit >= HILBERT_BITS / 2)
            index.high |= digits << (3 * (bit - HILBERT_BITS / 2) + 2);
        else
            index.low |= digits << (3 * bit + 2);
    }
    return index;
}
