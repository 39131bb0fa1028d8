// Hashes and noise that give the same bits on every machine.
#ifndef EXAMPLES_SANDBOX_NOISE_H
#define EXAMPLES_SANDBOX_NOISE_H

#include <stdint.h>

// A fused multiply-add rounds differently. GCC has no such pragma, but fuses none under -std=c11.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif

uint32_t noise_hash(int32_t x, int32_t z, uint32_t seed);

// The next of a sequence, from `low` up to `high`. C leaves the order of operands and initializers
// open, so draw once in a statement.
float noise_draw(uint32_t *state, float low, float high);

// Smooth, within -1 and 1, with features about 1 apart.
float noise_at(float x, float z, uint32_t seed);

// Octaves of it, each twice as fine and half as strong. Within -1 and 1, and mostly half of that.
float noise_rolling(float x, float z, uint32_t octaves, uint32_t seed);

// Likewise, but from 0 to 1, with sharp crests and smooth valleys.
float noise_ridged(float x, float z, uint32_t octaves, uint32_t seed);

// Rises smoothly from 0 at `from` to 1 at `to`. Either may be the greater.
static inline float ease(float from, float to, float value) {
    float t = (value - from) / (to - from);
    return t <= 0 ? 0 : t >= 1 ? 1 : t * t * (3 - 2 * t);
}

static inline float blend(float from, float to, float share) {
    return from + (to - from) * share;
}

#endif
