/* The rules of examples/blackjack.py as a C programmer would write them: a card is its value in a
   byte, a hand is a running total, and the strategy is a table. strategy.h, with that table, is
   generated from the example. */
#include <stdbool.h>
#include <stdint.h>

#include "generator.h"
#include "strategy.h"

enum { CARDS = 6 * 52, CUT = CARDS / 4, ACE = 11, MOST_HANDS = 4 };

typedef struct { int total, aces; } Hand; /* the aces that still count as 11 */
typedef struct { int64_t half_bets, rounds; } Result;

static inline Hand add(Hand hand, int card) {
    hand.total += card;
    hand.aces += card == ACE;
    while (hand.total > 21 && hand.aces) hand.total -= 10, hand.aces--;
    return hand;
}

static inline Hand hand_of(int first, int second) { return add(add((Hand){0, 0}, first), second); }

/* In half bets. Cards are dealt from the end of the shoe. */
static inline int play_round(const uint8_t *shoe, int *left) {
#define DEAL() shoe[--*left]
    int first = DEAL(), second = DEAL(), up = DEAL(), hole = DEAL(), column = up - 2;
    if (up + hole == 21) return first + second == 21 ? 0 : -2;
    if (first + second == 21) return 3;

    int totals[MOST_HANDS], bets[MOST_HANDS], hands = 1;
    bool any_standing = false;
    for (int at = 0; at < hands; at++) {
        if (at) second = DEAL();
        while (first == second && hands < MOST_HANDS && SPLITS[first][column]) {
            if (first == ACE && hands > 1) break;
            hands++;
            second = DEAL();
        }
        Hand hand = hand_of(first, second);
        bets[at] = 2;
        if (first != ACE || hands == 1) { /* a split ace gets one card */
            for (bool two = true; hand.total < 21; two = false) {
                char action = ACTIONS[hand.aces > 0][hand.total][column];
                if (action == 'S' || (action == 'd' && !two)) break;
                hand = add(hand, DEAL());
                if (action != 'H' && two) {
                    bets[at] = 4;
                    break;
                }
            }
        }
        totals[at] = hand.total;
        any_standing |= hand.total <= 21;
    }

    Hand dealer = hand_of(up, hole);
    while (any_standing && dealer.total < 17) dealer = add(dealer, DEAL());
    int to_beat = dealer.total > 21 ? 0 : dealer.total, net = 0;
    for (int at = 0; at < hands; at++) {
        int total = totals[at] > 21 ? -1 : totals[at];
        net += bets[at] * ((total > to_beat) - (total < to_beat));
    }
    return net;
}

static inline Result play(const uint8_t *shoe) {
    Result result = {0, 0};
    for (int left = CARDS; left > CUT; result.rounds++) result.half_bets += play_round(shoe, &left);
    return result;
}

void play_shoe(const uint8_t *shoe, Result *result) { *result = play(shoe); }

/* Sums the bets won and their squares. */
void simulate(int64_t shoes, Rng *seed, double *sums) {
    Rng rng = *seed;
    static const uint8_t values[13] = {2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, ACE};
    uint8_t shoe[CARDS];
    for (int at = 0; at < CARDS; at++) shoe[at] = values[at % 13];
    for (int64_t trial = 0; trial < shoes; trial++) {
        for (int last = CARDS - 1; last > 0; last--) {
            int other = below(&rng, last + 1);
            uint8_t card = shoe[last];
            shoe[last] = shoe[other];
            shoe[other] = card;
        }
        Result result = play(shoe);
        double won = result.half_bets / 2.0;
        sums[0] += won;
        sums[1] += won * won;
    }
}
