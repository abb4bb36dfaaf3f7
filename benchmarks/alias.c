/* An alias loop as a C programmer would write it: one word a draw, and prefetching if it helps. */
#include <stdint.h>

#include "generator.h"

/* A cell has its alias above `shift` and its threshold below. */
static inline int64_t look_up(const uint64_t *cells, int shift, uint64_t word) {
    uint64_t mask = ((uint64_t)1 << shift) - 1, column = word >> shift, cell = cells[column];
    uint64_t stays = -(uint64_t)((word & mask) < (cell & mask)); /* ?: would become a branch */
    return (column & stays) | (cell >> shift & ~stays);
}

void fill(const uint64_t *cells, int shift, Rng *seed, int64_t count, int64_t *indices) {
    Rng rng = *seed;
    if (shift > 48) {
        for (int64_t i = 0; i < count; i++) indices[i] = look_up(cells, shift, next(&rng));
        return;
    }
    uint64_t waiting[32];
    for (int i = 0; i < 32; i++) waiting[i] = next(&rng);
    for (int64_t i = 0; i < count; i++) {
        indices[i] = look_up(cells, shift, waiting[i & 31]);
        waiting[i & 31] = next(&rng);
        __builtin_prefetch(cells + (waiting[i & 31] >> shift));
    }
}
