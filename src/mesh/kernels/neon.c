// NEON kernels, which every AArch64 processor runs.
#include "kernels.h"

#ifdef DM_AARCH64
#include <arm_neon.h>

// Three extremes of raw float bits, from which the lowest and highest keys follow.
typedef struct dm_neon_extremes {
    int32x4_t signed_max;    // the highest float, unless all are negative
    uint32x4_t unsigned_max; // the lowest float, unless none is negative
    uint32x4_t unsigned_min; // the one that is missing in either case
} dm_neon_extremes;

typedef struct dm_neon_keys {
    int32x4_t low;
    int32x4_t high;
} dm_neon_keys;

// Loads the vector at byte `at`, and copies it if there is a target.
DM_SPECIALISED uint32x4_t neon_take(const dm_run *run, size_t at) {
    uint8x16_t vector = vld1q_u8(run->source + at);
    if (run->target) {
        vst1q_u8(run->target + at, vector);
    }
    return vreinterpretq_u32_u8(vector);
}

DM_SPECIALISED dm_neon_keys neon_merge(dm_neon_keys a, int32x4_t low, int32x4_t high) {
    return (dm_neon_keys){vminq_s32(a.low, low), vmaxq_s32(a.high, high)};
}

DM_SPECIALISED void neon_store(dm_neon_keys keys, dm_summary *summary) {
    vst1q_s32(summary->low, keys.low);
    vst1q_s32(summary->high, keys.high);
}

DM_SPECIALISED int32x4_t neon_float_keys(uint32x4_t bits) {
    uint32x4_t negative = vcltzq_s32(vreinterpretq_s32_u32(bits));
    return vreinterpretq_s32_u32(veorq_u32(bits, vshrq_n_u32(negative, 1)));
}

// ---- Float xyz ---------------------------------------------------------------------------------

DM_SPECIALISED dm_neon_extremes neon_no_extremes(void) {
    return (dm_neon_extremes){vdupq_n_s32(INT32_MIN), vdupq_n_u32(0), vdupq_n_u32(UINT32_MAX)};
}

DM_SPECIALISED void neon_include(dm_neon_extremes *extremes, uint32x4_t bits) {
    extremes->signed_max = vmaxq_s32(extremes->signed_max, vreinterpretq_s32_u32(bits));
    extremes->unsigned_max = vmaxq_u32(extremes->unsigned_max, bits);
    extremes->unsigned_min = vminq_u32(extremes->unsigned_min, bits);
}

DM_SPECIALISED dm_neon_keys neon_keys_of(dm_neon_extremes extremes) {
    int32x4_t other = neon_float_keys(extremes.unsigned_min);
    return neon_merge((dm_neon_keys){other, other}, neon_float_keys(extremes.unsigned_max),
                      neon_float_keys(vreinterpretq_u32_s32(extremes.signed_max)));
}

// Four vertices fill three vectors: xyzx, yzxy, zxyz.
DM_SPECIALISED void neon_floats_12(dm_run run, dm_summary *summary) {
    dm_neon_extremes extremes[3] = {neon_no_extremes(), neon_no_extremes(), neon_no_extremes()};
    size_t size = (size_t)run.count * 12;
    for (size_t next = 0; next < size; next += 48) {
        size_t at = dm_last_overlaps(next, size - 48);
        neon_include(&extremes[0], neon_take(&run, at));
        neon_include(&extremes[1], neon_take(&run, at + 16));
        neon_include(&extremes[2], neon_take(&run, at + 32));
    }
    dm_neon_keys a = neon_keys_of(extremes[0]);
    dm_neon_keys b = neon_keys_of(extremes[1]);
    dm_neon_keys c = neon_keys_of(extremes[2]);
    dm_neon_keys keys = neon_merge(a, vextq_s32(a.low, b.low, 3), vextq_s32(a.high, b.high, 3));
    keys = neon_merge(keys, vextq_s32(b.low, c.low, 2), vextq_s32(b.high, c.high, 2));
    keys = neon_merge(keys, vextq_s32(c.low, c.low, 1), vextq_s32(c.high, c.high, 1));
    neon_store(keys, summary);
}

// A 12-byte vertex is read exactly: another thread may be writing the bytes that follow it.
DM_SPECIALISED uint32x4_t neon_take_vertex(const dm_run *run, size_t i, size_t stride,
                                           size_t window) {
    const unsigned char *vertex = run->source + i * run->source_stride;
    uint8x16_t position = stride == 12 ? vcombine_u8(vld1_u8(vertex), vld1_u8(vertex + 4))
                                       : vld1q_u8(vertex + (stride == 16 ? 0 : window));
    if (run->target) {
        dm_copy_vertex(run->target + i * stride, vertex, stride);
    }
    return vreinterpretq_u32_u8(position);
}

DM_SPECIALISED void neon_floats_each(dm_run run, size_t stride, dm_summary *summary) {
    uint32_t window = stride == 12 ? 0 : dm_float_window(&run);
    dm_neon_extremes even = neon_no_extremes();
    dm_neon_extremes odd = even;
    for (size_t i = 0; i + 1 < run.count; i += 2) {
        neon_include(&even, neon_take_vertex(&run, i, stride, window));
        neon_include(&odd, neon_take_vertex(&run, i + 1, stride, window));
    }
    neon_include(&even, neon_take_vertex(&run, run.count - 1, stride, window));
    dm_neon_keys other = neon_keys_of(odd);
    dm_neon_keys keys = neon_merge(neon_keys_of(even), other.low, other.high);
    if (stride == 12) { // the lanes hold xyyz
        keys.low = vsetq_lane_s32(vgetq_lane_s32(keys.low, 3), keys.low, 2);
        keys.high = vsetq_lane_s32(vgetq_lane_s32(keys.high, 3), keys.high, 2);
    } else if (window != run.offset) {
        keys = (dm_neon_keys){vextq_s32(keys.low, keys.low, 1), vextq_s32(keys.high, keys.high, 1)};
    }
    neon_store(keys, summary);
}

void dynmesh__neon_floats(const dm_run *run, dm_summary *summary) {
    if (run->source_stride == 12) {
        neon_floats_12(*run, summary);
    } else if (run->stride == 12) {
        neon_floats_each(*run, 12, summary);
    } else if (run->stride == 16) {
        neon_floats_each(*run, 16, summary);
    } else if (run->stride == 32) {
        neon_floats_each(*run, 32, summary);
    } else {
        neon_floats_each(*run, run->stride, summary);
    }
}

// ---- Voxels ------------------------------------------------------------------------------------

// The high words of two vectors of 8-byte vertices, each shifted left.
DM_SPECIALISED uint32x4_t neon_shift_wide(uint32x4_t a, uint32x4_t b, uint32_t shift) {
    int64x2_t shifts = vdupq_n_s64(shift);
    return vuzp2q_u32(vreinterpretq_u32_u64(vshlq_u64(vreinterpretq_u64_u32(a), shifts)),
                      vreinterpretq_u32_u64(vshlq_u64(vreinterpretq_u64_u32(b), shifts)));
}

DM_SPECIALISED dm_neon_keys neon_include_field(dm_neon_keys keys, uint32x4_t a, uint32x4_t b,
                                               dm_field field, bool narrow) {
    uint32x4_t bits = narrow ? vshlq_u32(a, vdupq_n_s32((int32_t)field.shift))
                             : neon_shift_wide(a, b, field.shift);
    uint32x4_t toggled = vbslq_u32(vcltzq_s32(vreinterpretq_s32_u32(bits)),
                                   vdupq_n_u32(field.coding.flip ^ field.coding.mirror),
                                   vdupq_n_u32(field.coding.flip));
    int32x4_t key = vreinterpretq_s32_u32(veorq_u32(bits, toggled));
    return neon_merge(keys, key, key);
}

DM_SPECIALISED void neon_walk_voxels(dm_run run, bool narrow, dm_summary *summary) {
    dm_field fields[3] = {run.fields[0], run.fields[1], run.fields[2]};
    dm_neon_keys x = {vdupq_n_s32(INT32_MAX), vdupq_n_s32(INT32_MIN)};
    dm_neon_keys y = x;
    dm_neon_keys z = x;
    size_t step = narrow ? 16 : 32;
    size_t size = (size_t)run.count * run.stride;
    for (size_t next = 0; next < size; next += step) {
        size_t at = dm_last_overlaps(next, size - step);
        uint32x4_t a = neon_take(&run, at);
        uint32x4_t b = narrow ? a : neon_take(&run, at + 16);
        x = neon_include_field(x, a, b, fields[0], narrow);
        y = neon_include_field(y, a, b, fields[1], narrow);
        z = neon_include_field(z, a, b, fields[2], narrow);
    }
    *summary = (dm_summary){{vminvq_s32(x.low), vminvq_s32(y.low), vminvq_s32(z.low)},
                            {vmaxvq_s32(x.high), vmaxvq_s32(y.high), vmaxvq_s32(z.high)}};
}

void dynmesh__neon_voxels(const dm_run *run, dm_summary *summary) {
    if (run->stride == 4) {
        neon_walk_voxels(*run, true, summary);
    } else {
        neon_walk_voxels(*run, false, summary);
    }
    dm_trim_summary(run->fields, summary);
}

// ---- Indices and summaries ---------------------------------------------------------------------

static void neon_indices_16(dm_run run, dm_summary *summary) {
    uint16x8_t low = vdupq_n_u16(UINT16_MAX);
    uint16x8_t high = vdupq_n_u16(0);
    size_t size = (size_t)run.count * 2;
    for (size_t next = 0; next < size; next += 32) {
        size_t at = dm_last_overlaps(next, size - 32);
        uint16x8_t a = vreinterpretq_u16_u32(neon_take(&run, at));
        uint16x8_t b = vreinterpretq_u16_u32(neon_take(&run, at + 16));
        low = vminq_u16(low, vminq_u16(a, b));
        high = vmaxq_u16(high, vmaxq_u16(a, b));
    }
    dm_index_summary(vminvq_u16(low), vmaxvq_u16(high), summary);
}

static void neon_indices_32(dm_run run, dm_summary *summary) {
    uint32x4_t low = vdupq_n_u32(UINT32_MAX);
    uint32x4_t high = vdupq_n_u32(0);
    size_t size = (size_t)run.count * 4;
    for (size_t next = 0; next < size; next += 32) {
        size_t at = dm_last_overlaps(next, size - 32);
        uint32x4_t a = neon_take(&run, at);
        uint32x4_t b = neon_take(&run, at + 16);
        low = vminq_u32(low, vminq_u32(a, b));
        high = vmaxq_u32(high, vmaxq_u32(a, b));
    }
    dm_index_summary(vminvq_u32(low), vmaxvq_u32(high), summary);
}

void dynmesh__neon_indices(const dm_run *run, dm_summary *summary) {
    if (run->stride == 2) {
        neon_indices_16(*run, summary);
    } else {
        neon_indices_32(*run, summary);
    }
}

void dynmesh__neon_fold(const dm_summary *children, uint32_t count, dm_summary *parent) {
    dm_neon_keys keys = {vld1q_s32(children->low), vld1q_s32(children->high)};
    for (uint32_t i = 1; i < count; i++) {
        keys = neon_merge(keys, vld1q_s32(children[i].low), vld1q_s32(children[i].high));
    }
    neon_store(keys, parent);
}
#endif
