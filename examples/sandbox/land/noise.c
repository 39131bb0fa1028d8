#include "noise.h"

#include <math.h>

static uint32_t scramble(uint32_t bits) {
    bits = (bits ^ (bits >> 15)) * 0x9E3779B1U;
    bits = (bits ^ (bits >> 13)) * 0xB504F333U;
    return bits ^ (bits >> 16);
}

uint32_t noise_hash(int32_t x, int32_t z, uint32_t seed) {
    return scramble((uint32_t)x * 0x6A09E667U + (uint32_t)z * 0xBB67AE85U + seed * 0x3C6EF373U);
}

float noise_draw(uint32_t *state, float low, float high) {
    *state += 0x9E3779B9U;
    return blend(low, high, (float)(scramble(*state) >> 8) / 0x1p24F);
}

// The height at (dx, dz) of a plane through a lattice point, tilted by the point's hash.
static float tilted(uint32_t hash, float dx, float dz) {
    return ((float)(hash & 0xFFFF) / 0x8000 - 1) * dx + ((float)(hash >> 16) / 0x8000 - 1) * dz;
}

// Level to the second derivative at both ends, or the lattice would show in the lighting.
static float fade(float t) {
    return t * t * t * (10 + t * (6 * t - 15));
}

static int32_t round_down(float value) {
    int32_t whole = (int32_t)value;
    return whole - ((float)whole > value);
}

float noise_at(float x, float z, uint32_t seed) {
    int32_t column = round_down(x);
    int32_t row = round_down(z);
    float u = x - (float)column;
    float v = z - (float)row;
    float across = fade(u);
    float first = blend(tilted(noise_hash(column, row, seed), u, v),
                        tilted(noise_hash(column + 1, row, seed), u - 1, v), across);
    float second = blend(tilted(noise_hash(column, row + 1, seed), u, v - 1),
                         tilted(noise_hash(column + 1, row + 1, seed), u - 1, v - 1), across);
    return blend(first, second, fade(v));
}

// Turns and shifts as well as doubling, so that no two octaves' lattices line up.
static void next_octave(float *x, float *z) {
    float turned = 1.6F * *x - 1.2F * *z + 0.37F;
    *z = 1.2F * *x + 1.6F * *z + 0.71F;
    *x = turned;
}

float noise_rolling(float x, float z, uint32_t octaves, uint32_t seed) {
    float sum = 0;
    float strength = 0.5F;
    for (uint32_t i = 0; i < octaves; i++) {
        sum += strength * noise_at(x, z, seed + i);
        strength /= 2;
        next_octave(&x, &z);
    }
    return sum;
}

float noise_ridged(float x, float z, uint32_t octaves, uint32_t seed) {
    float sum = 0;
    float strength = 0.5F;
    for (uint32_t i = 0; i < octaves; i++) {
        float crest = 1 - fabsf(noise_at(x, z, seed + i));
        crest = crest * crest * crest;
        sum += strength * crest;
        strength *= 0.2F + 0.38F * crest;
        next_octave(&x, &z);
    }
    return sum;
}
