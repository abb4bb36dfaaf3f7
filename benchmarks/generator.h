/* xoshiro256++ */
#include <stdint.h>

typedef struct { uint64_t a, b, c, d; } Rng;

static inline uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

static inline uint64_t next(Rng *rng) {
    uint64_t result = rotate(rng->a + rng->d, 23) + rng->a, shifted = rng->b << 17;
    rng->c ^= rng->a;
    rng->d ^= rng->b;
    rng->b ^= rng->c;
    rng->a ^= rng->d;
    rng->c ^= shifted;
    rng->d = rotate(rng->d, 45);
    return result;
}

static inline int below(Rng *rng, uint64_t n) {
    __uint128_t product;
    do product = (__uint128_t)next(rng) * n;
    while ((uint64_t)product < n && (uint64_t)product < -n % n);
    return product >> 64;
}
