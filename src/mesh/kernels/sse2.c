// SSE2 kernels, which every x86-64 processor runs.
//
// SSE2 has no minimum of 32-bit integers, so floats are compared as floats, and their exponents are
// watched separately. That is exact only in the usual floating-point mode: see measure.c.
#include "kernels.h"

#ifdef DM_X86_64
#include <emmintrin.h>
#include <float.h>

typedef struct dm_sse2_extremes {
    __m128 low;
    __m128 high;
    __m128i exponent; // the highest
} dm_sse2_extremes;

typedef struct dm_sse2_keys {
    __m128i low;
    __m128i high;
} dm_sse2_keys;

DM_SPECIALISED __m128i sse2_load(const void *from) {
    return _mm_loadu_si128((const __m128i *)from);
}

// Loads the vector at byte `at`, and copies it if there is a target.
DM_SPECIALISED __m128i sse2_take(const dm_run *run, size_t at) {
    __m128i vector = sse2_load(run->source + at);
    if (run->target) {
        _mm_storeu_si128((__m128i *)(run->target + at), vector);
    }
    return vector;
}

DM_SPECIALISED __m128i sse2_select(__m128i mask, __m128i set, __m128i clear) {
    return _mm_or_si128(_mm_and_si128(mask, set), _mm_andnot_si128(mask, clear));
}

DM_SPECIALISED dm_sse2_keys sse2_merge(dm_sse2_keys a, dm_sse2_keys b) {
    return (dm_sse2_keys){sse2_select(_mm_cmpgt_epi32(a.low, b.low), b.low, a.low),
                          sse2_select(_mm_cmpgt_epi32(b.high, a.high), b.high, a.high)};
}

DM_SPECIALISED void sse2_store(dm_sse2_keys keys, dm_summary *summary) {
    _mm_storeu_si128((__m128i *)summary->low, keys.low);
    _mm_storeu_si128((__m128i *)summary->high, keys.high);
}

// ---- Float xyz ---------------------------------------------------------------------------------

DM_SPECIALISED dm_sse2_extremes sse2_no_extremes(void) {
    return (dm_sse2_extremes){_mm_set1_ps(FLT_MAX), _mm_set1_ps(-FLT_MAX), _mm_setzero_si128()};
}

DM_SPECIALISED void sse2_include(dm_sse2_extremes *extremes, __m128i bits) {
    __m128i exponent = _mm_and_si128(bits, _mm_set1_epi32(DM_EXPONENT_BITS));
    extremes->low = _mm_min_ps(extremes->low, _mm_castsi128_ps(bits));
    extremes->high = _mm_max_ps(extremes->high, _mm_castsi128_ps(bits));
    extremes->exponent = _mm_max_epi16(extremes->exponent, exponent);
}

DM_SPECIALISED __m128i sse2_float_keys(__m128 floats) {
    __m128i bits = _mm_castps_si128(floats);
    return _mm_xor_si128(bits, _mm_srli_epi32(_mm_srai_epi32(bits, 31), 1));
}

// Comparing floats can lose a NaN, so a lane that saw one gets the highest key of all.
DM_SPECIALISED dm_sse2_keys sse2_keys_of(dm_sse2_extremes extremes) {
    __m128i bad = _mm_cmpeq_epi32(extremes.exponent, _mm_set1_epi32(DM_EXPONENT_BITS));
    __m128i high = sse2_select(bad, _mm_set1_epi32(INT32_MAX), sse2_float_keys(extremes.high));
    return (dm_sse2_keys){sse2_float_keys(extremes.low), high};
}

// Four vertices fill three vectors: xyzx, yzxy, zxyz.
DM_SPECIALISED void sse2_floats_12(dm_run run, dm_summary *summary) {
    dm_sse2_extremes extremes[3] = {sse2_no_extremes(), sse2_no_extremes(), sse2_no_extremes()};
    size_t size = (size_t)run.count * 12;
    for (size_t next = 0; next < size; next += 48) {
        size_t at = dm_last_overlaps(next, size - 48);
        sse2_include(&extremes[0], sse2_take(&run, at));
        sse2_include(&extremes[1], sse2_take(&run, at + 16));
        sse2_include(&extremes[2], sse2_take(&run, at + 32));
    }
    int32_t low[13] = {0};
    int32_t high[13] = {0};
    for (size_t i = 0; i < 3; i++) {
        dm_sse2_keys keys = sse2_keys_of(extremes[i]);
        _mm_storeu_si128((__m128i *)(low + 4 * i), keys.low);
        _mm_storeu_si128((__m128i *)(high + 4 * i), keys.high);
    }
    dm_sse2_keys keys = {sse2_load(low), sse2_load(high)};
    for (size_t lane = 3; lane < 12; lane += 3) {
        keys = sse2_merge(keys, (dm_sse2_keys){sse2_load(low + lane), sse2_load(high + lane)});
    }
    sse2_store(keys, summary);
}

// A 12-byte vertex is read exactly: another thread may be writing the bytes that follow it.
DM_SPECIALISED __m128i sse2_take_vertex(const dm_run *run, size_t i, size_t stride, size_t window) {
    const unsigned char *vertex = run->source + i * run->source_stride;
    __m128i position;
    if (stride == 12) {
        int32_t z;
        memcpy(&z, vertex + 8, sizeof z);
        position =
            _mm_unpacklo_epi64(_mm_loadl_epi64((const __m128i *)vertex), _mm_cvtsi32_si128(z));
    } else {
        position = sse2_load(vertex + (stride == 16 ? 0 : window));
    }
    if (run->target) {
        dm_copy_vertex(run->target + i * stride, vertex, stride);
    }
    return position;
}

DM_SPECIALISED void sse2_floats_each(dm_run run, size_t stride, dm_summary *summary) {
    uint32_t window = stride == 12 ? 0 : dm_float_window(&run);
    dm_sse2_extremes even = sse2_no_extremes();
    dm_sse2_extremes odd = even;
    for (size_t i = 0; i + 1 < run.count; i += 2) {
        sse2_include(&even, sse2_take_vertex(&run, i, stride, window));
        sse2_include(&odd, sse2_take_vertex(&run, i + 1, stride, window));
    }
    sse2_include(&even, sse2_take_vertex(&run, run.count - 1, stride, window));
    dm_sse2_keys keys = sse2_merge(sse2_keys_of(even), sse2_keys_of(odd));
    if (window != run.offset) {
        keys = (dm_sse2_keys){_mm_srli_si128(keys.low, 4), _mm_srli_si128(keys.high, 4)};
    }
    sse2_store(keys, summary);
}

void dynmesh__sse2_floats(const dm_run *run, dm_summary *summary) {
    if (run->source_stride == 12) {
        sse2_floats_12(*run, summary);
    } else if (run->stride == 12) {
        sse2_floats_each(*run, 12, summary);
    } else if (run->stride == 16) {
        sse2_floats_each(*run, 16, summary);
    } else if (run->stride == 32) {
        sse2_floats_each(*run, 32, summary);
    } else {
        sse2_floats_each(*run, run->stride, summary);
    }
}

// ---- Indices and summaries ---------------------------------------------------------------------

DM_SPECIALISED dm_sse2_keys sse2_merge_indices(dm_sse2_keys a, __m128i low, __m128i high,
                                               bool narrow) {
    return narrow ? (dm_sse2_keys){_mm_min_epi16(a.low, low), _mm_max_epi16(a.high, high)}
                  : sse2_merge(a, (dm_sse2_keys){low, high});
}

// SSE2 compares only signed integers, so each index has its highest bit toggled.
DM_SPECIALISED void sse2_walk_indices(dm_run run, bool narrow, dm_summary *summary) {
    __m128i flip = narrow ? _mm_set1_epi16(INT16_MIN) : _mm_set1_epi32(INT32_MIN);
    size_t size = (size_t)run.count * run.stride;
    __m128i first = _mm_xor_si128(sse2_load(run.source), flip);
    dm_sse2_keys even = {first, first};
    dm_sse2_keys odd = even;
    for (size_t next = 0; next < size; next += 32) {
        size_t at = dm_last_overlaps(next, size - 32);
        __m128i a = _mm_xor_si128(sse2_take(&run, at), flip);
        __m128i b = _mm_xor_si128(sse2_take(&run, at + 16), flip);
        even = sse2_merge_indices(even, a, a, narrow);
        odd = sse2_merge_indices(odd, b, b, narrow);
    }
    dm_sse2_keys all = sse2_merge_indices(even, odd.low, odd.high, narrow);
    all = sse2_merge_indices(all, _mm_srli_si128(all.low, 8), _mm_srli_si128(all.high, 8), narrow);
    all = sse2_merge_indices(all, _mm_srli_si128(all.low, 4), _mm_srli_si128(all.high, 4), narrow);
    if (narrow) {
        all =
            sse2_merge_indices(all, _mm_srli_si128(all.low, 2), _mm_srli_si128(all.high, 2), true);
    }
    uint32_t mask = narrow ? UINT16_MAX : UINT32_MAX;
    dm_index_summary((uint32_t)_mm_cvtsi128_si32(_mm_xor_si128(all.low, flip)) & mask,
                     (uint32_t)_mm_cvtsi128_si32(_mm_xor_si128(all.high, flip)) & mask, summary);
}

void dynmesh__sse2_indices(const dm_run *run, dm_summary *summary) {
    if (run->stride == 2) {
        sse2_walk_indices(*run, true, summary);
    } else {
        sse2_walk_indices(*run, false, summary);
    }
}

void dynmesh__sse2_fold(const dm_summary *children, uint32_t count, dm_summary *parent) {
    dm_sse2_keys keys = {sse2_load(children->low), sse2_load(children->high)};
    for (uint32_t i = 1; i < count; i++) {
        keys = sse2_merge(keys,
                          (dm_sse2_keys){sse2_load(children[i].low), sse2_load(children[i].high)});
    }
    sse2_store(keys, parent);
}
#endif
