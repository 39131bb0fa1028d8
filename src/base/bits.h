// Small integer and bit helpers.
#ifndef DYNMESH_BASE_BITS_H
#define DYNMESH_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#endif

// For loops that are specialised by their constant arguments.
#if defined(__GNUC__) || defined(__clang__)
#define DM_SPECIALISED static inline __attribute__((always_inline))
#elif defined(_MSC_VER)
#define DM_SPECIALISED static __forceinline
#else
#define DM_SPECIALISED static inline
#endif

// For the loop that follows.
#ifdef __GNUC__
#define DM_UNROLL _Pragma("GCC unroll 8")
#else
#define DM_UNROLL
#endif

static inline uint32_t dm_min(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t dm_max(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

// The number of the lowest set bit. `word` is not 0.
static inline uint32_t dm_lowest_bit(uint64_t word) {
#if defined(_MSC_VER) && !defined(__clang__)
    unsigned long bit;
    if (_BitScanForward(&bit, (unsigned long)word)) {
        return bit;
    }
    _BitScanForward(&bit, (unsigned long)(word >> 32));
    return bit + 32;
#else
    return (uint32_t)__builtin_ctzll(word);
#endif
}

static inline uint32_t dm_bit_count(uint64_t word) {
    word -= word >> 1 & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + (word >> 2 & 0x3333333333333333U);
    return (uint32_t)(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56);
}

// Starts loading every cache line of some memory, where the compiler has a way to say so.
DM_SPECIALISED void dm_prefetch(const void *memory, size_t size) {
#ifdef __GNUC__
    DM_UNROLL
    for (size_t at = 0; at < size; at += 64) {
        __builtin_prefetch((const char *)memory + at);
    }
#else
    (void)memory;
    (void)size;
#endif
}

static inline uint32_t dm_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float dm_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Tests the exponent bits, because a host's -ffast-math makes isfinite always true. It looks at
// memory, since that flag also lets a compiler assume that any float value is finite.
static inline bool dm_is_finite(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return (bits & 0x7F800000U) != 0x7F800000U;
}

#endif
