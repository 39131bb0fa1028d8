// Four floats at a time, on SSE2, NEON, WebAssembly SIMD or none of them. Nothing here needs
// alignment, and nothing is defined for NaN.
#ifndef DYNMESH_BASE_SIMD_H
#define DYNMESH_BASE_SIMD_H

#include "bits.h"

#if defined(__SSE2__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#include <emmintrin.h>

typedef __m128 dm_f4;
#define DM_F4_SSE2

#define dm_f4_load _mm_loadu_ps
#define dm_f4_store _mm_storeu_ps
#define dm_f4_all _mm_set1_ps
#define dm_f4_add _mm_add_ps
#define dm_f4_sub _mm_sub_ps
#define dm_f4_mul _mm_mul_ps
#define dm_f4_div _mm_div_ps
#define dm_f4_sqrt _mm_sqrt_ps
#define dm_f4_min _mm_min_ps
#define dm_f4_max _mm_max_ps
#define dm_f4_of _mm_setr_ps

// Reads only three floats. Lane 3 is 0.
DM_SPECIALISED dm_f4 dm_f4_load3(const float *from) {
    __m128i xy = _mm_loadl_epi64((const __m128i *)(const void *)from);
    return _mm_movelh_ps(_mm_castsi128_ps(xy), _mm_load_ss(from + 2));
}

// Lanes 1, 2, 0 and 3.
DM_SPECIALISED dm_f4 dm_f4_yzx(dm_f4 a) {
    return _mm_shuffle_ps(a, a, _MM_SHUFFLE(3, 0, 2, 1));
}

DM_SPECIALISED void dm_f4_transpose(dm_f4 rows[4]) {
    _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
}

// A bit for each lane whose bits, as a signed number, are outside a range. This one takes NaN.
DM_SPECIALISED uint32_t dm_f4_outside(dm_f4 a, uint32_t least, uint32_t most) {
    __m128i bits = _mm_castps_si128(a);
    return (uint32_t)_mm_movemask_ps(
        _mm_castsi128_ps(_mm_or_si128(_mm_cmplt_epi32(bits, _mm_set1_epi32((int)least)),
                                      _mm_cmpgt_epi32(bits, _mm_set1_epi32((int)most)))));
}

// A bit for each of four floats that differs from its peer. 0 equals -0, and subnormals count even
// where the processor flushes them.
DM_SPECIALISED uint32_t dm_four_differ(const float *a, const float *b) {
    __m128i x = _mm_castps_si128(_mm_loadu_ps(a));
    __m128i y = _mm_castps_si128(_mm_loadu_ps(b));
    __m128i zeros = _mm_cmpeq_epi32(_mm_slli_epi32(_mm_or_si128(x, y), 1), _mm_setzero_si128());
    return 15U ^
           (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(_mm_or_si128(_mm_cmpeq_epi32(x, y), zeros)));
}

// Whether `count` groups of four floats are all finite. This one takes NaN.
DM_SPECIALISED bool dm_fours_are_finite(const float *floats, size_t count) {
    const __m128i full = _mm_set1_epi32(0x7F800000);
    __m128i bad = _mm_setzero_si128();
    for (size_t i = 0; i < count; i++) {
        __m128i bits = _mm_castps_si128(_mm_loadu_ps(floats + 4 * i));
        bad = _mm_or_si128(bad, _mm_cmpeq_epi32(_mm_and_si128(bits, full), full));
    }
    return !_mm_movemask_epi8(bad);
}

// A bit for each lane in which a <= b.
DM_SPECIALISED uint32_t dm_f4_at_most(dm_f4 a, dm_f4 b) {
    return (uint32_t)_mm_movemask_ps(_mm_cmple_ps(a, b));
}
#elif (defined(__aarch64__) && defined(__ARM_NEON)) || defined(_M_ARM64)
#include <arm_neon.h>

typedef float32x4_t dm_f4;

#define dm_f4_load vld1q_f32
#define dm_f4_store vst1q_f32
#define dm_f4_all vdupq_n_f32
#define dm_f4_add vaddq_f32
#define dm_f4_sub vsubq_f32
#define dm_f4_mul vmulq_f32
#define dm_f4_div vdivq_f32
#define dm_f4_sqrt vsqrtq_f32
#define dm_f4_min vminq_f32
#define dm_f4_max vmaxq_f32

DM_SPECIALISED dm_f4 dm_f4_of(float a, float b, float c, float d) {
    const float lanes[4] = {a, b, c, d};
    return vld1q_f32(lanes);
}

DM_SPECIALISED uint32_t dm_f4_at_most(dm_f4 a, dm_f4 b) {
    const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcleq_f32(a, b), vld1q_u32(bits)));
}
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>

typedef v128_t dm_f4;

#define dm_f4_load wasm_v128_load
#define dm_f4_store wasm_v128_store
#define dm_f4_all wasm_f32x4_splat
#define dm_f4_add wasm_f32x4_add
#define dm_f4_sub wasm_f32x4_sub
#define dm_f4_mul wasm_f32x4_mul
#define dm_f4_div wasm_f32x4_div
#define dm_f4_sqrt wasm_f32x4_sqrt
#define dm_f4_of wasm_f32x4_make

// The plain minimum and maximum pass NaN on, which takes several instructions on x86. These take
// one, and with their operands swapped they choose between zeros as SSE2 does.
#define dm_f4_min(a, b) wasm_f32x4_pmin(b, a)
#define dm_f4_max(a, b) wasm_f32x4_pmax(b, a)

DM_SPECIALISED uint32_t dm_f4_at_most(dm_f4 a, dm_f4 b) {
    return (uint32_t)wasm_i32x4_bitmask(wasm_f32x4_le(a, b));
}
#else
#include <math.h>

typedef struct dm_f4 {
    float lanes[4];
} dm_f4;

DM_SPECIALISED dm_f4 dm_f4_of(float a, float b, float c, float d) {
    return (dm_f4){{a, b, c, d}};
}

DM_SPECIALISED dm_f4 dm_f4_all(float value) {
    return dm_f4_of(value, value, value, value);
}

DM_SPECIALISED dm_f4 dm_f4_load(const float *from) {
    return dm_f4_of(from[0], from[1], from[2], from[3]);
}

DM_SPECIALISED void dm_f4_store(float *to, dm_f4 value) {
    memcpy(to, value.lanes, sizeof value.lanes);
}

#define DM_F4_LANEWISE(name, expression)                                                           \
    DM_SPECIALISED dm_f4 name(dm_f4 a, dm_f4 b) {                                                  \
        for (int i = 0; i < 4; i++) {                                                              \
            float x = a.lanes[i];                                                                  \
            float y = b.lanes[i];                                                                  \
            a.lanes[i] = (expression);                                                             \
        }                                                                                          \
        return a;                                                                                  \
    }
DM_F4_LANEWISE(dm_f4_add, x + y)
DM_F4_LANEWISE(dm_f4_sub, x - y)
DM_F4_LANEWISE(dm_f4_mul, (x) * (y))
DM_F4_LANEWISE(dm_f4_div, x / y)
DM_F4_LANEWISE(dm_f4_min, x < y ? x : y)
DM_F4_LANEWISE(dm_f4_max, x > y ? x : y)

DM_SPECIALISED dm_f4 dm_f4_sqrt(dm_f4 a) {
    return dm_f4_of(sqrtf(a.lanes[0]), sqrtf(a.lanes[1]), sqrtf(a.lanes[2]), sqrtf(a.lanes[3]));
}

DM_SPECIALISED uint32_t dm_f4_at_most(dm_f4 a, dm_f4 b) {
    uint32_t bits = 0;
    for (int i = 0; i < 4; i++) {
        bits |= (uint32_t)(a.lanes[i] <= b.lanes[i]) << i;
    }
    return bits;
}
#endif

#ifndef DM_F4_SSE2
DM_SPECIALISED uint32_t dm_four_differ(const float *a, const float *b) {
    uint32_t x[4];
    uint32_t y[4];
    memcpy(x, a, sizeof x);
    memcpy(y, b, sizeof y);
    uint32_t differing = 0;
    for (uint32_t i = 0; i < 4; i++) {
        differing |= (uint32_t)(x[i] != y[i] && (x[i] | y[i]) << 1) << i;
    }
    return differing;
}

DM_SPECIALISED bool dm_fours_are_finite(const float *floats, size_t count) {
    // Adding 1 to a full exponent carries into the sign bit. Two floats are done at a time.
    uint64_t carries = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        uint64_t pair;
        memcpy(&pair, floats + 2 * i, sizeof pair);
        carries |= (pair & 0x7F8000007F800000U) + 0x0080000000800000U;
    }
    return !(carries & 0x8000000080000000U);
}

DM_SPECIALISED dm_f4 dm_f4_load3(const float *from) {
    return dm_f4_of(from[0], from[1], from[2], 0);
}

DM_SPECIALISED dm_f4 dm_f4_yzx(dm_f4 a) {
    float lanes[4];
    dm_f4_store(lanes, a);
    return dm_f4_of(lanes[1], lanes[2], lanes[0], lanes[3]);
}

DM_SPECIALISED uint32_t dm_f4_outside(dm_f4 a, uint32_t least, uint32_t most) {
    uint32_t bits[4];
    memcpy(bits, &a, sizeof bits);
    uint32_t outside = 0;
    for (uint32_t i = 0; i < 4; i++) {
        outside |= (uint32_t)(bits[i] - least > most - least) << i;
    }
    return outside;
}

DM_SPECIALISED void dm_f4_transpose(dm_f4 rows[4]) {
    float at[4][4];
    for (int i = 0; i < 4; i++) {
        dm_f4_store(at[i], rows[i]);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = dm_f4_of(at[0][i], at[1][i], at[2][i], at[3][i]);
    }
}
#endif

// For a variable whose value -ffast-math must not fold into what follows.
#ifdef __FAST_MATH__
#define DM_AS_WRITTEN volatile
#else
#define DM_AS_WRITTEN
#endif

// The bits of 2^-100 and 2^100. Between them, a squared length has all of a float's precision.
#define DM_LEAST_SQUARE (27U << 23)
#define DM_MOST_SQUARE (227U << 23)

// A bit for each lane that is outside those.
DM_SPECIALISED uint32_t dm_extreme_lanes(dm_f4 squares) {
    return dm_f4_outside(squares, DM_LEAST_SQUARE, DM_MOST_SQUARE);
}

#endif
