// AVX2 kernels. They are built with no compiler flag, and run only where the processor has AVX2.
#include "kernels.h"

#ifdef DM_X86_64
#include <immintrin.h>
#if defined(_MSC_VER) && defined(__clang__) && !defined(__AVX2__)
// clang-cl may leave these out unless a flag asks for them. Each needs the one before.
#include <smmintrin.h>

#include <avxintrin.h>

#include <avx2intrin.h>
#endif

#if defined(__GNUC__) || defined(__clang__)
#define DM_AVX2_CODE __attribute__((target("avx2")))
// GCC holds a running __m256i twice, as 64-bit and as 32-bit lanes, and runs out of registers.
typedef int32_t dm_avx2_lanes __attribute__((vector_size(32)));
#define DM_AS_LANES(vector) ((dm_avx2_lanes)(vector))
#define DM_AS_M256I(lanes) ((__m256i)(lanes))
#else
#define DM_AVX2_CODE
typedef __m256i dm_avx2_lanes;
#define DM_AS_LANES(vector) (vector)
#define DM_AS_M256I(lanes) (lanes)
#endif
#define DM_AVX2_INLINE DM_AVX2_CODE DM_SPECIALISED

// Three extremes of raw float bits, from which the lowest and highest keys follow. That costs less
// than making a key of every float.
typedef struct dm_avx2_extremes {
    dm_avx2_lanes signed_max;   // the highest float, unless all are negative
    dm_avx2_lanes unsigned_max; // the lowest float, unless none is negative
    dm_avx2_lanes unsigned_min; // the one that is missing in either case
} dm_avx2_extremes;

typedef struct dm_avx2_keys {
    __m256i low;
    __m256i high;
} dm_avx2_keys;

DM_AVX2_INLINE __m128i avx2_load_half(const void *from) {
    return _mm_loadu_si128((const __m128i *)from);
}

DM_AVX2_INLINE __m256i avx2_load(const void *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

// Asks early for the target's cache lines, which a store would otherwise wait for. Non-temporal
// stores are no faster for arrays that outgrow the cache, and much slower for those that fit.
DM_AVX2_INLINE void avx2_prefetch(const dm_run *run, size_t at, size_t last) {
    if (run->target) {
        _mm_prefetch((const char *)run->target + dm_last_overlaps(at + 512, last), _MM_HINT_T0);
    }
}

DM_AVX2_INLINE __m128i avx2_lower(__m256i vector) {
    return _mm256_castsi256_si128(vector);
}

DM_AVX2_INLINE __m128i avx2_upper(__m256i vector) {
    return _mm256_extracti128_si256(vector, 1);
}

DM_AVX2_INLINE __m256i avx2_join(__m128i lower, __m128i upper) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(lower), upper, 1);
}

DM_AVX2_INLINE __m256i avx2_load_two(const unsigned char *first, size_t stride) {
    return avx2_join(avx2_load_half(first), avx2_load_half(first + stride));
}

// Loads the vector at byte `at`, and copies it if there is a target. What is copied is the caller's
// memory, often aligned to 16 bytes only, so it is loaded in halves that cross no cache line.
DM_AVX2_INLINE __m256i avx2_take(const dm_run *run, size_t at) {
    if (!run->target) {
        return avx2_load(run->source + at);
    }
    __m256i vector = avx2_load_two(run->source + at, 16);
    _mm256_storeu_si256((__m256i *)(run->target + at), vector);
    return vector;
}

DM_AVX2_INLINE __m256i avx2_float_keys(__m256i bits) {
    return _mm256_xor_si256(bits, _mm256_srli_epi32(_mm256_srai_epi32(bits, 31), 1));
}

DM_AVX2_INLINE dm_avx2_extremes avx2_extremes_of(__m256i bits) {
    return (dm_avx2_extremes){DM_AS_LANES(bits), DM_AS_LANES(bits), DM_AS_LANES(bits)};
}

DM_AVX2_INLINE dm_avx2_extremes avx2_merge(dm_avx2_extremes a, dm_avx2_extremes b) {
    return (dm_avx2_extremes){
        DM_AS_LANES(_mm256_max_epi32(DM_AS_M256I(a.signed_max), DM_AS_M256I(b.signed_max))),
        DM_AS_LANES(_mm256_max_epu32(DM_AS_M256I(a.unsigned_max), DM_AS_M256I(b.unsigned_max))),
        DM_AS_LANES(_mm256_min_epu32(DM_AS_M256I(a.unsigned_min), DM_AS_M256I(b.unsigned_min)))};
}

DM_AVX2_INLINE void avx2_include(dm_avx2_extremes *extremes, __m256i bits) {
    *extremes = avx2_merge(*extremes, avx2_extremes_of(bits));
}

DM_AVX2_INLINE dm_avx2_keys avx2_keys_of(dm_avx2_extremes extremes) {
    __m256i other = avx2_float_keys(DM_AS_M256I(extremes.unsigned_min));
    return (dm_avx2_keys){
        _mm256_min_epi32(avx2_float_keys(DM_AS_M256I(extremes.unsigned_max)), other),
        _mm256_max_epi32(avx2_float_keys(DM_AS_M256I(extremes.signed_max)), other)};
}

// Complementing reverses order. So with the low keys in the lower half and the complements of the
// high keys in the upper, one minimum merges both. These give that form for each half of the lanes.
DM_AVX2_INLINE __m256i avx2_lower_pair(dm_avx2_keys keys) {
    __m256i flipped = _mm256_xor_si256(keys.high, _mm256_set1_epi32(-1));
    return avx2_join(avx2_lower(keys.low), avx2_lower(flipped));
}

DM_AVX2_INLINE __m256i avx2_upper_pair(dm_avx2_keys keys) {
    __m256i flipped = _mm256_xor_si256(keys.high, _mm256_set1_epi32(-1));
    return _mm256_permute2x128_si256(keys.low, flipped, 0x31);
}

DM_AVX2_INLINE __m256i avx2_merged_pair(dm_avx2_keys keys) {
    return _mm256_min_epi32(avx2_lower_pair(keys), avx2_upper_pair(keys));
}

DM_AVX2_INLINE void avx2_store_pair(__m256i pair, dm_summary *summary) {
    __m256i upper = _mm256_setr_epi32(0, 0, 0, 0, -1, -1, -1, -1);
    _mm256_storeu_si256((__m256i *)summary, _mm256_xor_si256(pair, upper));
}

// Stores the keys of a position that starts at `lane`, in either half.
DM_AVX2_INLINE void avx2_store_from_lane(dm_avx2_keys keys, uint32_t lane, dm_summary *summary) {
    __m256i pair = avx2_merged_pair(keys);
    avx2_store_pair(lane ? _mm256_srli_si256(pair, 4) : pair, summary);
}

// ---- Float xyz ---------------------------------------------------------------------------------

DM_AVX2_INLINE void avx2_take_eight(const dm_run *run, size_t at, dm_avx2_extremes extremes[3]) {
    avx2_include(&extremes[0], avx2_take(run, at));
    avx2_include(&extremes[1], avx2_take(run, at + 32));
    avx2_include(&extremes[2], avx2_take(run, at + 64));
}

// Eight vertices fill three vectors: xyzx yzxy, zxyz xyzx, yzxy zxyz.
DM_AVX2_INLINE void avx2_floats_12(dm_run run, dm_summary *summary) {
    dm_avx2_extremes extremes[3] = {avx2_extremes_of(avx2_take(&run, 0)),
                                    avx2_extremes_of(avx2_take(&run, 32)),
                                    avx2_extremes_of(avx2_take(&run, 64))};
    size_t last = ((size_t)run.count - 8) * 12;
    for (size_t at = 96; at < last; at += 96) {
        avx2_prefetch(&run, at, last);
        avx2_prefetch(&run, at + 64, last);
        avx2_take_eight(&run, at, extremes);
    }
    avx2_take_eight(&run, last, extremes);
    dm_avx2_keys a = avx2_keys_of(extremes[0]);
    dm_avx2_keys b = avx2_keys_of(extremes[1]);
    dm_avx2_keys c = avx2_keys_of(extremes[2]);
    __m256i xyzx = _mm256_min_epi32(avx2_lower_pair(a), avx2_upper_pair(b));
    __m256i yzxy = _mm256_min_epi32(avx2_upper_pair(a), avx2_lower_pair(c));
    __m256i zxyz = _mm256_min_epi32(avx2_lower_pair(b), avx2_upper_pair(c));
    __m256i front = _mm256_min_epi32(xyzx, _mm256_alignr_epi8(yzxy, xyzx, 12));
    __m256i back = _mm256_min_epi32(_mm256_alignr_epi8(zxyz, yzxy, 8), _mm256_srli_si256(zxyz, 4));
    avx2_store_pair(_mm256_min_epi32(front, back), summary);
}

// For vertices that divide a vector. Two sets of extremes keep the chains of dependence short.
DM_AVX2_INLINE dm_avx2_keys avx2_walk_vectors(dm_run run) {
    dm_avx2_extremes even = avx2_extremes_of(avx2_take(&run, 0));
    dm_avx2_extremes odd = avx2_extremes_of(avx2_take(&run, 32));
    size_t last = (size_t)run.count * run.stride - 64;
    for (size_t at = 64; at < last; at += 64) {
        avx2_prefetch(&run, at, last);
        avx2_include(&even, avx2_take(&run, at));
        avx2_include(&odd, avx2_take(&run, at + 32));
    }
    avx2_include(&even, avx2_take(&run, last));
    avx2_include(&odd, avx2_take(&run, last + 32));
    return avx2_keys_of(avx2_merge(even, odd));
}

DM_AVX2_INLINE void avx2_floats_32(dm_run run, dm_summary *summary) {
    dm_avx2_keys keys = avx2_walk_vectors(run);
    __m256i lanes = _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 2, 0, 1, 2, 2),
                                     _mm256_set1_epi32((int)(run.offset / 4)));
    _mm256_storeu_si256((__m256i *)summary,
                        _mm256_blend_epi32(_mm256_permutevar8x32_epi32(keys.low, lanes),
                                           _mm256_permutevar8x32_epi32(keys.high, lanes), 0xF0));
}

// Eight vertices of any stride are a whole number of vectors.
DM_AVX2_INLINE void avx2_take_wide(const dm_run *run, size_t at, size_t window,
                                   dm_avx2_extremes *extremes) {
    size_t stride = run->stride;
    const unsigned char *first = run->source + at + window;
    avx2_include(extremes, avx2_load_two(first, stride));
    avx2_include(extremes, avx2_load_two(first + 2 * stride, stride));
    avx2_include(extremes, avx2_load_two(first + 4 * stride, stride));
    avx2_include(extremes, avx2_load_two(first + 6 * stride, stride));
    for (size_t i = 0; run->target && i < 8 * stride; i += 32) {
        avx2_take(run, at + i);
    }
}

DM_AVX2_INLINE void avx2_floats_wide(dm_run run, dm_summary *summary) {
    uint32_t window = dm_float_window(&run);
    dm_avx2_extremes extremes = avx2_extremes_of(avx2_load_two(run.source + window, 0));
    size_t last = ((size_t)run.count - 8) * run.stride;
    for (size_t at = 0; at < last; at += 8 * (size_t)run.stride) {
        avx2_take_wide(&run, at, window, &extremes);
    }
    avx2_take_wide(&run, last, window, &extremes);
    avx2_store_from_lane(avx2_keys_of(extremes), run.offset - window, summary);
}

DM_AVX2_INLINE void avx2_floats_packed(dm_run run, dm_summary *summary) {
    if (run.stride == 12) {
        avx2_floats_12(run, summary);
    } else if (run.stride == 16) {
        avx2_store_from_lane(avx2_walk_vectors(run), run.offset, summary);
    } else if (run.stride == 32) {
        avx2_floats_32(run, summary);
    } else {
        avx2_floats_wide(run, summary);
    }
}

// Reads the position alone: another thread may be writing the bytes between the caller's vertices.
DM_AVX2_INLINE __m256i avx2_load_xyz(const unsigned char *position) {
    int32_t z;
    memcpy(&z, position + 8, sizeof z);
    __m128i xyz = _mm_insert_epi32(_mm_loadl_epi64((const __m128i *)position), z, 2);
    return _mm256_castsi128_si256(xyz);
}

DM_AVX2_INLINE void avx2_floats_gathered(dm_run run, size_t stride, dm_summary *summary) {
    size_t offset = stride == 12 ? 0 : run.offset;
    dm_avx2_extremes extremes = avx2_extremes_of(avx2_load_xyz(run.source + offset));
    for (size_t i = 0; i < run.count; i++) {
        const unsigned char *vertex = run.source + i * run.source_stride;
        avx2_include(&extremes, avx2_load_xyz(vertex + offset));
        if (run.target) {
            dm_copy_vertex(run.target + i * stride, vertex, stride);
        }
    }
    avx2_store_pair(avx2_lower_pair(avx2_keys_of(extremes)), summary);
}

DM_AVX2_CODE void dynmesh__avx2_floats(const dm_run *run, dm_summary *summary) {
    if (run->source_stride != run->stride) {
        if (run->stride == 12) {
            avx2_floats_gathered(*run, 12, summary);
        } else {
            avx2_floats_gathered(*run, run->stride, summary);
        }
    } else if (run->target) {
        avx2_floats_packed(*run, summary);
    } else {
        avx2_floats_packed(dm_without_target(run), summary);
    }
}

// ---- Voxels ------------------------------------------------------------------------------------

// In 8-byte vertices, the keys are in the odd lanes.
DM_AVX2_INLINE void avx2_include_field(dm_avx2_keys *keys, __m256i vertices, dm_field field,
                                       bool narrow, bool floating) {
    __m256i bits = narrow ? _mm256_sllv_epi32(vertices, _mm256_set1_epi32((int)field.shift))
                          : _mm256_sllv_epi64(vertices, _mm256_set1_epi64x(field.shift));
    __m256i key = floating ? avx2_float_keys(bits)
                           : _mm256_xor_si256(bits, _mm256_set1_epi32((int)field.coding.flip));
    keys->low = _mm256_min_epi32(keys->low, key);
    keys->high = _mm256_max_epi32(keys->high, key);
}

DM_AVX2_INLINE __m256i avx2_interleaved_min(__m256i a, __m256i b) {
    return _mm256_min_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

DM_AVX2_INLINE void avx2_walk_small_vertices(dm_run run, bool narrow, bool floating,
                                             dm_summary *summary) {
    dm_field fields[3] = {run.fields[0], run.fields[1], run.fields[2]};
    dm_avx2_keys x = {_mm256_set1_epi32(INT32_MAX), _mm256_set1_epi32(INT32_MIN)};
    dm_avx2_keys y = x;
    dm_avx2_keys z = x;
    size_t size = (size_t)run.count * run.stride;
    for (size_t at = 0; at < size; at += 32) {
        __m256i vertices = avx2_take(&run, dm_last_overlaps(at, size - 32));
        avx2_include_field(&x, vertices, fields[0], narrow, floating);
        avx2_include_field(&y, vertices, fields[1], narrow, floating);
        avx2_include_field(&z, vertices, fields[2], narrow, floating);
    }
    __m256i xy = avx2_interleaved_min(avx2_merged_pair(x), avx2_merged_pair(y));
    __m256i zz = avx2_interleaved_min(avx2_merged_pair(z), avx2_merged_pair(z));
    __m256i odd = _mm256_unpackhi_epi64(xy, zz);
    avx2_store_pair(narrow ? _mm256_min_epi32(_mm256_unpacklo_epi64(xy, zz), odd) : odd, summary);
}

DM_AVX2_CODE void dynmesh__avx2_small_vertices(const dm_run *run, dm_summary *summary) {
    bool floating = run->fields[0].coding.mirror != 0;
    if (run->stride == 4) {
        avx2_walk_small_vertices(*run, true, floating, summary);
    } else if (floating) {
        avx2_walk_small_vertices(*run, false, true, summary);
    } else {
        avx2_walk_small_vertices(*run, false, false, summary);
    }
    dm_trim_summary(run->fields, summary);
}

// ---- Indices and summaries ---------------------------------------------------------------------

DM_AVX2_INLINE __m256i avx2_index_min(__m256i a, __m256i b, bool narrow) {
    return narrow ? _mm256_min_epu16(a, b) : _mm256_min_epu32(a, b);
}

DM_AVX2_INLINE void avx2_include_indices(dm_avx2_keys *range, __m256i indices, bool narrow) {
    range->low = avx2_index_min(range->low, indices, narrow);
    range->high =
        narrow ? _mm256_max_epu16(range->high, indices) : _mm256_max_epu32(range->high, indices);
}

DM_AVX2_INLINE void avx2_walk_indices(dm_run run, bool narrow, dm_summary *summary) {
    dm_avx2_keys range = {_mm256_set1_epi32(-1), _mm256_setzero_si256()};
    size_t last = (size_t)run.count * run.stride - 32;
    size_t at = 0;
    for (; at + 32 <= last; at += 64) {
        avx2_include_indices(&range, avx2_take(&run, at), narrow);
        avx2_include_indices(&range, avx2_take(&run, at + 32), narrow);
    }
    if (at < last) {
        avx2_include_indices(&range, avx2_take(&run, at), narrow);
    }
    avx2_include_indices(&range, avx2_take(&run, last), narrow);
    __m256i pair = avx2_index_min(avx2_lower_pair(range), avx2_upper_pair(range), narrow);
    pair = avx2_index_min(pair, _mm256_srli_si256(pair, 8), narrow);
    pair = avx2_index_min(pair, _mm256_srli_si256(pair, 4), narrow);
    pair = narrow ? _mm256_min_epu16(pair, _mm256_srli_si256(pair, 2)) : pair;
    uint32_t mask = narrow ? UINT16_MAX : UINT32_MAX;
    dm_index_summary((uint32_t)_mm_cvtsi128_si32(avx2_lower(pair)) & mask,
                     ~(uint32_t)_mm_cvtsi128_si32(avx2_upper(pair)) & mask, summary);
}

DM_AVX2_CODE void dynmesh__avx2_indices(const dm_run *run, dm_summary *summary) {
    if (run->stride == 2) {
        avx2_walk_indices(*run, true, summary);
    } else {
        avx2_walk_indices(*run, false, summary);
    }
}

DM_AVX2_INLINE void avx2_fold_some(const dm_summary *children, uint32_t count, dm_summary *parent) {
    __m256i low = avx2_load(children);
    __m256i high = low;
    DM_UNROLL
    for (uint32_t i = 1; i < count; i++) {
        __m256i child = avx2_load(children + i);
        low = _mm256_min_epi32(low, child);
        high = _mm256_max_epi32(high, child);
    }
    _mm256_storeu_si256((__m256i *)parent, _mm256_blend_epi32(low, high, 0xF0));
}

DM_AVX2_CODE void dynmesh__avx2_fold(const dm_summary *children, uint32_t count,
                                     dm_summary *parent) {
    if (count == DM_FAN) {
        avx2_fold_some(children, DM_FAN, parent);
    } else {
        avx2_fold_some(children, count, parent);
    }
}
#endif
