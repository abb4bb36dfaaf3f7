/* The example games as a C programmer would write them: one stream, and a histogram.
   tables.h, with the slot's reels, lines and pays, is generated from the example. */
#include <stdint.h>

#include "generator.h"
#include "tables.h"

static inline int larger_of_two(Rng *rng) {
    int first = below(rng, 6), second = below(rng, 6);
    return 1 + (first > second ? first : second);
}

static inline int roll(Rng *rng) { return below(rng, 6) + below(rng, 6) + 2; }

static inline int craps(Rng *rng) {
    int point = roll(rng);
    if (point == 7 || point == 11) return 1;
    if (point == 2 || point == 3 || point == 12) return 0;
    for (;;) {
        int total = roll(rng);
        if (total == point) return 1;
        if (total == 7) return 0;
    }
}

/* In line bets. */
static inline int spin(Rng *rng) {
    int window[15], win = 0;
    for (int reel = 0; reel < 5; reel++) {
        int stop = below(rng, STOPS);
        for (int row = 0; row < 3; row++) window[3 * reel + row] = REELS[reel][(stop + row) % STOPS];
    }
    for (int line = 0; line < 20; line++) {
        int symbol = window[LINES[line][0]], count = 1;
        while (count < 5) {
            int shown = window[3 * count + LINES[line][count]];
            if (shown != symbol && shown != WILD) break;
            count++;
        }
        win += PAYS[symbol][count];
    }
    return win;
}

#define SIMULATE(game)                                                      \
    void simulate_##game(int64_t trials, Rng *seed, int64_t *histogram) {   \
        Rng rng = *seed;                                                    \
        for (int64_t trial = 0; trial < trials; trial++) histogram[game(&rng)]++; \
    }

SIMULATE(larger_of_two)
SIMULATE(craps)
SIMULATE(spin)
