// A seeded generator (SplitMix64) that gives the same numbers on every platform.
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

static inline uint64_t random_bits(rng *r) {
    r->state += 0x9E3779B97F4A7C15U;
    uint64_t z = r->state;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

// In [0, bound), or 0 if `bound` is 0.
static inline uint32_t random_below(rng *r, uint32_t bound) {
    return (uint32_t)(((random_bits(r) >> 32) * bound) >> 32);
}

static inline bool random_one_in(rng *r, uint32_t n) {
    return random_below(r, n) == 0;
}

static inline float random_between(rng *r, float low, float high) {
    return low + (high - low) * ((float)(random_bits(r) >> 40) / 16777216.0F);
}

#endif
