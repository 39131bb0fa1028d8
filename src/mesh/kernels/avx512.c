// AVX-512 kernels, for indices and the common float vertices. Masks cut the last vectors short, so
// they take any count. They are built with no compiler flag, and measure.c decides where they run.
#include "kernels.h"

#ifdef DM_X86_64_AVX512
#include <immintrin.h>

#define DM_AVX512_CODE __attribute__((target("avx512f,avx512bw,bmi2")))
#define DM_AVX512_INLINE DM_AVX512_CODE DM_SPECIALISED

// GCC holds a running __m512i twice, as 64-bit and as 32-bit lanes, and copies one to the other.
typedef int32_t dm_avx512_lanes __attribute__((vector_size(64)));

typedef struct dm_avx512_keys {
    dm_avx512_lanes low;
    dm_avx512_lanes high;
} dm_avx512_keys;

DM_AVX512_INLINE dm_avx512_keys avx512_keys(__m512i low, __m512i high) {
    return (dm_avx512_keys){(dm_avx512_lanes)low, (dm_avx512_lanes)high};
}

// Loads the vector at byte `at`, and copies it if there is a target.
DM_AVX512_INLINE __m512i avx512_take(const unsigned char *source, unsigned char *target,
                                     size_t at) {
    __m512i vector = _mm512_loadu_si512(source + at);
    if (target) {
        _mm512_storeu_si512(target + at, vector);
    }
    return vector;
}

// ---- Float xyz ---------------------------------------------------------------------------------

DM_AVX512_INLINE dm_avx512_keys avx512_keys_of(__m512i bits) {
    // 0x78 is the truth table of a ^ (b & c).
    __m512i keys = _mm512_ternarylogic_epi32(bits, _mm512_srai_epi32(bits, 31),
                                             _mm512_set1_epi32(INT32_MAX), 0x78);
    return avx512_keys(keys, keys);
}

// Takes as much of the vector at byte `at` as comes before byte `end`, at most 3 vectors on.
DM_AVX512_INLINE void avx512_include_last(dm_avx512_keys *keys, const unsigned char *source,
                                          unsigned char *target, size_t at, size_t end) {
    if (at < end) {
        __mmask16 lanes = (__mmask16)_bzhi_u32(UINT16_MAX, (uint32_t)(end - at) / 4);
        __m512i bits = _mm512_maskz_loadu_epi32(lanes, source + at);
        if (target) {
            _mm512_mask_storeu_epi32(target + at, lanes, bits);
        }
        __m512i key = (__m512i)avx512_keys_of(bits).low;
        __m512i low = (__m512i)keys->low;
        __m512i high = (__m512i)keys->high;
        *keys = avx512_keys(_mm512_mask_min_epi32(low, lanes, low, key),
                            _mm512_mask_max_epi32(high, lanes, high, key));
    }
}

DM_AVX512_INLINE dm_avx512_keys avx512_merge(dm_avx512_keys a, dm_avx512_keys b) {
    return avx512_keys(_mm512_min_epi32((__m512i)a.low, (__m512i)b.low),
                       _mm512_max_epi32((__m512i)a.high, (__m512i)b.high));
}

// Picks from the 32 lanes of `a` and `b`: those that `lanes` names, counted from `first`.
DM_AVX512_INLINE dm_avx512_keys avx512_pick(dm_avx512_keys a, dm_avx512_keys b, __m512i lanes,
                                            int first) {
    lanes = _mm512_add_epi32(lanes, _mm512_set1_epi32(first));
    return avx512_keys(_mm512_permutex2var_epi32((__m512i)a.low, lanes, (__m512i)b.low),
                       _mm512_permutex2var_epi32((__m512i)a.high, lanes, (__m512i)b.high));
}

// Merges the vertices that three vectors hold into four positions, one in each quarter.
DM_AVX512_INLINE dm_avx512_keys avx512_positions(const dm_avx512_keys keys[3], uint32_t stride,
                                                 uint32_t offset) {
    int w = (int)stride / 4;
    __m512i lanes = _mm512_setr_epi32(0, 1, 2, 2, w, w + 1, w + 2, w + 2, 2 * w, 2 * w + 1,
                                      2 * w + 2, 2 * w + 2, 3 * w, 3 * w + 1, 3 * w + 2, 3 * w + 2);
    int first = (int)(offset / 4);
    if (64 % stride == 0) {
        dm_avx512_keys all = avx512_merge(avx512_merge(keys[0], keys[1]), keys[2]);
        return avx512_pick(all, all, lanes, first);
    }
    dm_avx512_keys some = avx512_merge(avx512_pick(keys[0], keys[1], lanes, first),
                                       avx512_pick(keys[1], keys[2], lanes, first + 8));
    if (stride == 24) {
        return some;
    }
    return avx512_merge(some, avx512_merge(avx512_pick(keys[0], keys[1], lanes, 12),
                                           avx512_pick(keys[1], keys[2], lanes, 20)));
}

DM_AVX512_INLINE void avx512_store_positions(dm_avx512_keys keys, dm_summary *summary) {
    __m256i low = _mm256_min_epi32(_mm512_castsi512_si256((__m512i)keys.low),
                                   _mm512_extracti64x4_epi64((__m512i)keys.low, 1));
    __m256i high = _mm256_max_epi32(_mm512_castsi512_si256((__m512i)keys.high),
                                    _mm512_extracti64x4_epi64((__m512i)keys.high, 1));
    __m256i others = _mm256_permute2x128_si256(low, high, 0x21);
    _mm256_storeu_si256(
        (__m256i *)summary,
        _mm256_blend_epi32(_mm256_min_epi32(low, others), _mm256_max_epi32(high, others), 0xF0));
}

// Three vectors hold a whole number of vertices, so each of their lanes always sees the same
// component. Lanes that are no position are measured too, and left out at the end.
DM_AVX512_INLINE void avx512_walk_floats(const unsigned char *source, unsigned char *target,
                                         size_t at, size_t end, dm_avx512_keys keys[3]) {
    keys[0] = keys[1] = keys[2] =
        avx512_keys(_mm512_set1_epi32(INT32_MAX), _mm512_set1_epi32(INT32_MIN));
    if (at + 192 <= end) {
        keys[0] = avx512_keys_of(avx512_take(source, target, at));
        keys[1] = avx512_keys_of(avx512_take(source, target, at + 64));
        keys[2] = avx512_keys_of(avx512_take(source, target, at + 128));
        at += 192;
    }
    for (; at + 192 <= end; at += 192) {
        keys[0] = avx512_merge(keys[0], avx512_keys_of(avx512_take(source, target, at)));
        keys[1] = avx512_merge(keys[1], avx512_keys_of(avx512_take(source, target, at + 64)));
        keys[2] = avx512_merge(keys[2], avx512_keys_of(avx512_take(source, target, at + 128)));
    }
    if (at < end) {
        avx512_include_last(&keys[0], source, target, at, end);
        avx512_include_last(&keys[1], source, target, at + 64, end);
        avx512_include_last(&keys[2], source, target, at + 128, end);
    }
}

DM_AVX512_INLINE void avx512_float_blocks(const dm_pass *pass, unsigned char *target,
                                          uint32_t stride, uint32_t offset) {
    const unsigned char *source = pass->source;
    dm_summary *summary = pass->summaries;
    size_t size = (size_t)pass->count * stride;
    size_t step = (size_t)pass->block * stride;
    for (size_t at = 0; at < size; at += step) {
        dm_avx512_keys keys[3];
        avx512_walk_floats(source, target, at, dm_last_overlaps(at + step, size), keys);
        avx512_store_positions(avx512_positions(keys, stride, offset), summary++);
    }
}

DM_AVX512_INLINE void avx512_floats(const dm_pass *pass, uint32_t stride, uint32_t offset) {
    if (pass->target) {
        avx512_float_blocks(pass, pass->target, stride, offset);
    } else {
        avx512_float_blocks(pass, NULL, stride, offset);
    }
}

DM_AVX512_CODE void dynmesh__avx512_floats(const dm_pass *pass, uint32_t offset) {
    if (pass->source_stride == 12) {
        avx512_floats(pass, 12, 0);
    } else if (pass->source_stride == 32) {
        avx512_floats(pass, 32, offset);
    } else if (pass->source_stride == 24) {
        avx512_floats(pass, 24, offset);
    } else {
        avx512_floats(pass, 16, offset);
    }
}

// ---- Indices -----------------------------------------------------------------------------------

DM_AVX512_INLINE __m512i avx512_index_min(__m512i a, __m512i b, bool narrow) {
    return narrow ? _mm512_min_epu16(a, b) : _mm512_min_epu32(a, b);
}

DM_AVX512_INLINE __m512i avx512_index_max(__m512i a, __m512i b, bool narrow) {
    return narrow ? _mm512_max_epu16(a, b) : _mm512_max_epu32(a, b);
}

// Complementing reverses order, so one minimum merges the low indices in the lower half of each
// 64-bit lane and the complements of the high indices in its upper half.
DM_AVX512_INLINE void avx512_store_indices(__m512i low, __m512i high, bool narrow,
                                           dm_summary *summary) {
    high = _mm512_xor_si512(high, _mm512_set1_epi32(-1));
    __m512i pairs = avx512_index_min(_mm512_unpacklo_epi32(low, high),
                                     _mm512_unpackhi_epi32(low, high), narrow);
    pairs = avx512_index_min(pairs, _mm512_shuffle_i32x4(pairs, pairs, 0x4E), narrow);
    pairs = avx512_index_min(pairs, _mm512_shuffle_i32x4(pairs, pairs, 0xB1), narrow);
    pairs = avx512_index_min(pairs, _mm512_unpackhi_epi64(pairs, pairs), narrow);
    __m128i pair = _mm512_castsi512_si128(pairs);
    pair = narrow ? _mm_min_epu16(pair, _mm_srli_epi32(pair, 16)) : pair;
    __m256i spread = _mm256_permutevar8x32_epi32(_mm256_castsi128_si256(pair),
                                                 _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1));
    int flip = INT32_MIN ^ (narrow ? UINT16_MAX : -1);
    _mm256_storeu_si256(
        (__m256i *)summary,
        _mm256_xor_si256(spread, _mm256_setr_epi32(INT32_MIN, 0, 0, 0, flip, 0, 0, 0)));
}

// The last vector comes first, to start from.
DM_AVX512_INLINE void avx512_walk_indices(const unsigned char *source, unsigned char *target,
                                          size_t at, size_t end, bool narrow, dm_summary *summary) {
    size_t last = at + (end - at - 1) / 64 * 64;
    __mmask32 words = _bzhi_u32(UINT32_MAX, (uint32_t)(end - last) / 2);
    __m512i high = _mm512_maskz_loadu_epi16(words, source + last);
    __m512i low = _mm512_mask_mov_epi16(_mm512_set1_epi32(-1), words, high);
    if (target) {
        _mm512_mask_storeu_epi16(target + last, words, high);
    }
    for (; at < last; at += 64) {
        __m512i indices = avx512_take(source, target, at);
        low = avx512_index_min(low, indices, narrow);
        high = avx512_index_max(high, indices, narrow);
    }
    avx512_store_indices(low, high, narrow, summary);
}

DM_AVX512_INLINE void avx512_index_blocks(const dm_pass *pass, uint32_t stride) {
    const unsigned char *source = pass->source;
    unsigned char *target = pass->target;
    dm_summary *summary = pass->summaries;
    size_t size = (size_t)pass->count * stride;
    size_t step = (size_t)pass->block * stride;
    for (size_t at = 0; at < size; at += step) {
        avx512_walk_indices(source, target, at, dm_last_overlaps(at + step, size), stride == 2,
                            summary++);
    }
}

DM_AVX512_CODE void dynmesh__avx512_indices(const dm_pass *pass) {
    if (pass->source_stride == 2) {
        avx512_index_blocks(pass, 2);
    } else {
        avx512_index_blocks(pass, 4);
    }
}
#endif
