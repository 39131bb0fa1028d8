#include "xxh64.h"

#include <string.h>

#define DM_XXH_1 UINT64_C(0x9E3779B185EBCA87)
#define DM_XXH_2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define DM_XXH_3 UINT64_C(0x165667B19E3779F9)
#define DM_XXH_4 UINT64_C(0x85EBCA77C2B2AE63)
#define DM_XXH_5 UINT64_C(0x27D4EB2F165667C5)

static inline uint64_t xxh_rotate(uint64_t value, unsigned bits) {
    return value << bits | value >> (64 - bits);
}

// The library builds only for little-endian processors.
static inline uint64_t xxh_load(const unsigned char *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static inline uint64_t xxh_round(uint64_t lane, uint64_t input) {
    return xxh_rotate(lane + input * DM_XXH_2, 31) * DM_XXH_1;
}

static inline uint64_t xxh_merge(uint64_t hash, uint64_t lane) {
    return (hash ^ xxh_round(0, lane)) * DM_XXH_1 + DM_XXH_4;
}

static inline uint64_t xxh_stripes(const unsigned char *at, size_t count, uint64_t seed) {
    uint64_t a = seed + DM_XXH_1 + DM_XXH_2;
    uint64_t b = seed + DM_XXH_2;
    uint64_t c = seed;
    uint64_t d = seed - DM_XXH_1;
    for (; count; count--, at += 32) {
        a = xxh_round(a, xxh_load(at, 8));
        b = xxh_round(b, xxh_load(at + 8, 8));
        c = xxh_round(c, xxh_load(at + 16, 8));
        d = xxh_round(d, xxh_load(at + 24, 8));
    }
    uint64_t hash = xxh_rotate(a, 1) + xxh_rotate(b, 7) + xxh_rotate(c, 12) + xxh_rotate(d, 18);
    return xxh_merge(xxh_merge(xxh_merge(xxh_merge(hash, a), b), c), d);
}

uint64_t dynmesh__xxh64(const void *bytes, size_t size, uint64_t seed) {
    const unsigned char *input = bytes;
    uint64_t hash = (size >= 32 ? xxh_stripes(input, size / 32, seed) : seed + DM_XXH_5) + size;
    size_t at = size / 32 * 32;
    for (; size - at >= 8; at += 8) {
        hash = xxh_rotate(hash ^ xxh_round(0, xxh_load(input + at, 8)), 27) * DM_XXH_1 + DM_XXH_4;
    }
    if (size - at >= 4) {
        hash = xxh_rotate(hash ^ xxh_load(input + at, 4) * DM_XXH_1, 23) * DM_XXH_2 + DM_XXH_3;
        at += 4;
    }
    for (; at < size; at++) {
        hash = xxh_rotate(hash ^ input[at] * DM_XXH_5, 11) * DM_XXH_1;
    }
    hash = (hash ^ hash >> 33) * DM_XXH_2;
    hash = (hash ^ hash >> 29) * DM_XXH_3;
    return hash ^ hash >> 32;
}
