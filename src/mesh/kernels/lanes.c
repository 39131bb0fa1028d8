// The kernels of NEON and WebAssembly, which have the same operations on 16 bytes. Each has a
// header that defines them. Those whose names do not say it all:
//
//   lanes_load_xyz    reads only 12 bytes
//   lanes_from        four of the eight lanes of `a` and then `b`, starting at lane 1, 2 or 3
//   lanes_shift       shifts left
//   lanes_shift_wide  the high words of the 64-bit lanes of both vectors, each shifted left
//   lanes_toggle      toggles `flip` in every lane, and `mirror` too in those that were negative
//
// Every AArch64 processor runs them. A WebAssembly module cannot ask what its engine runs, so
// -msimd128 chooses them.
#include "kernels.h"

#if defined(DM_AARCH64)
#include "neon.h"
#elif defined(DM_WASM_SIMD)
#include "wasm.h"
#endif

#if defined(DM_AARCH64) || defined(DM_WASM_SIMD)
// Three extremes of raw float bits, from which the lowest and highest keys follow.
typedef struct dm_lanes_extremes {
    dm_signed_lanes signed_max; // the highest float, unless all are negative
    dm_lanes unsigned_max;      // the lowest float, unless none is negative
    dm_lanes unsigned_min;      // the one that is missing in either case
} dm_lanes_extremes;

typedef struct dm_lanes_keys {
    dm_signed_lanes low;
    dm_signed_lanes high;
} dm_lanes_keys;

typedef struct dm_lanes_range {
    dm_lanes low;
    dm_lanes high;
} dm_lanes_range;

// Loads the vector at byte `at`, and copies it if there is a target.
DM_SPECIALISED dm_lanes lanes_take(const dm_run *run, size_t at) {
    dm_lanes vector = lanes_load(run->source + at);
    if (run->target) {
        lanes_store(run->target + at, vector);
    }
    return vector;
}

DM_SPECIALISED dm_lanes_keys lanes_merge(dm_lanes_keys a, dm_lanes_keys b) {
    return (dm_lanes_keys){lanes_min_s32(a.low, b.low), lanes_max_s32(a.high, b.high)};
}

DM_SPECIALISED dm_lanes_keys lanes_as_keys(dm_lanes low, dm_lanes high) {
    return (dm_lanes_keys){lanes_signed(low), lanes_signed(high)};
}

// Brings `lane` to the front.
DM_SPECIALISED dm_lanes_keys lanes_rotate(dm_lanes_keys keys, int lane) {
    dm_lanes low = lanes_bits(keys.low);
    dm_lanes high = lanes_bits(keys.high);
    return lanes_as_keys(lanes_from(low, low, lane), lanes_from(high, high, lane));
}

DM_SPECIALISED void lanes_store_keys(dm_lanes_keys keys, dm_summary *summary) {
    lanes_store(summary->low, lanes_bits(keys.low));
    lanes_store(summary->high, lanes_bits(keys.high));
}

DM_SPECIALISED dm_lanes lanes_float_keys(dm_lanes bits) {
    return lanes_toggle(bits, 0, DM_MAGNITUDE_BITS);
}

// ---- Float xyz ---------------------------------------------------------------------------------

DM_SPECIALISED dm_lanes_extremes lanes_extremes_of(dm_lanes bits) {
    return (dm_lanes_extremes){lanes_signed(bits), bits, bits};
}

DM_SPECIALISED void lanes_include(dm_lanes_extremes *extremes, dm_lanes bits) {
    extremes->signed_max = lanes_max_s32(extremes->signed_max, lanes_signed(bits));
    extremes->unsigned_max = lanes_max_u32(extremes->unsigned_max, bits);
    extremes->unsigned_min = lanes_min_u32(extremes->unsigned_min, bits);
}

DM_SPECIALISED dm_lanes_keys lanes_keys_of(dm_lanes_extremes extremes) {
    dm_lanes other = lanes_float_keys(extremes.unsigned_min);
    return lanes_merge(lanes_as_keys(other, other),
                       lanes_as_keys(lanes_float_keys(extremes.unsigned_max),
                                     lanes_float_keys(lanes_bits(extremes.signed_max))));
}

// Merges in the lanes of `a` and then `b` that start at `lane`.
DM_SPECIALISED void lanes_include_from(dm_lanes_extremes *all, dm_lanes_extremes a,
                                       dm_lanes_extremes b, int lane) {
    dm_lanes moved = lanes_from(lanes_bits(a.signed_max), lanes_bits(b.signed_max), lane);
    all->signed_max = lanes_max_s32(all->signed_max, lanes_signed(moved));
    all->unsigned_max =
        lanes_max_u32(all->unsigned_max, lanes_from(a.unsigned_max, b.unsigned_max, lane));
    all->unsigned_min =
        lanes_min_u32(all->unsigned_min, lanes_from(a.unsigned_min, b.unsigned_min, lane));
}

// Four vertices fill three vectors: xyzx, yzxy, zxyz. The last four come first, to start from.
DM_SPECIALISED void lanes_floats_12(dm_run run, dm_summary *summary) {
    size_t last = ((size_t)run.count - 4) * 12;
    dm_lanes_extremes a = lanes_extremes_of(lanes_take(&run, last));
    dm_lanes_extremes b = lanes_extremes_of(lanes_take(&run, last + 16));
    dm_lanes_extremes c = lanes_extremes_of(lanes_take(&run, last + 32));
    for (size_t at = 0; at < last; at += 48) {
        lanes_include(&a, lanes_take(&run, at));
        lanes_include(&b, lanes_take(&run, at + 16));
        lanes_include(&c, lanes_take(&run, at + 32));
    }
    lanes_include_from(&a, a, b, 3);
    lanes_include_from(&a, b, c, 2);
    lanes_include_from(&a, c, c, 1);
    lanes_store_keys(lanes_keys_of(a), summary);
}

// A 12-byte vertex is read exactly: another thread may be writing the bytes that follow it.
DM_SPECIALISED dm_lanes lanes_take_vertex(const dm_run *run, size_t i, size_t stride,
                                          size_t window) {
    const unsigned char *vertex = run->source + i * run->source_stride;
    dm_lanes position =
        stride == 12 ? lanes_load_xyz(vertex) : lanes_load(vertex + (stride == 16 ? 0 : window));
    if (run->target) {
        dm_copy_vertex(run->target + i * stride, vertex, stride);
    }
    return position;
}

DM_SPECIALISED void lanes_floats_each(dm_run run, size_t stride, dm_summary *summary) {
    uint32_t window = stride == 12 ? 0 : dm_float_window(&run);
    dm_lanes_extremes even =
        lanes_extremes_of(lanes_take_vertex(&run, run.count - 1, stride, window));
    dm_lanes_extremes odd = even;
    for (size_t i = 0; i + 1 < run.count; i += 2) {
        lanes_include(&even, lanes_take_vertex(&run, i, stride, window));
        lanes_include(&odd, lanes_take_vertex(&run, i + 1, stride, window));
    }
    dm_lanes_keys keys = lanes_merge(lanes_keys_of(even), lanes_keys_of(odd));
    lanes_store_keys(window == run.offset ? keys : lanes_rotate(keys, 1), summary);
}

// Copying packed vertices as one run of bytes costs less than copying each in turn.
DM_SPECIALISED void lanes_copy_packed(dm_run run) {
    size_t last = (size_t)run.count * run.stride - 64;
    for (size_t next = 0; run.target && next < last + 64; next += 64) {
        size_t at = dm_last_overlaps(next, last);
        lanes_take(&run, at);
        lanes_take(&run, at + 16);
        lanes_take(&run, at + 32);
        lanes_take(&run, at + 48);
    }
}

void dynmesh__lanes_floats(const dm_run *run, dm_summary *summary) {
    if (run->source_stride == 12 && !run->target) {
        lanes_floats_12(dm_without_target(run), summary);
    } else if (run->source_stride == 12) {
        lanes_floats_12(*run, summary);
    } else if (run->stride == 12) {
        lanes_floats_each(*run, 12, summary);
    } else if (run->stride == 16) {
        lanes_floats_each(*run, 16, summary);
    } else if (run->stride == 32) {
        lanes_floats_each(*run, 32, summary);
    } else if (run->source_stride == run->stride) {
        lanes_copy_packed(*run);
        lanes_floats_each(dm_without_target(run), run->stride, summary);
    } else {
        lanes_floats_each(*run, run->stride, summary);
    }
}

// ---- Voxels ------------------------------------------------------------------------------------

DM_SPECIALISED void lanes_store_component(dm_lanes_keys keys, size_t c, dm_summary *summary) {
    keys = lanes_merge(keys, lanes_rotate(keys, 2));
    keys = lanes_merge(keys, lanes_rotate(keys, 1));
    summary->low[c] = (int32_t)lanes_first(lanes_bits(keys.low));
    summary->high[c] = (int32_t)lanes_first(lanes_bits(keys.high));
}

DM_SPECIALISED dm_lanes_keys lanes_include_field(dm_lanes_keys keys, dm_lanes a, dm_lanes b,
                                                 uint32_t shift, dm_coding coding, bool narrow) {
    dm_lanes bits = narrow ? lanes_shift(a, shift) : lanes_shift_wide(a, b, shift);
    dm_lanes key = lanes_toggle(bits, coding.flip, coding.mirror);
    return lanes_merge(keys, lanes_as_keys(key, key));
}

// Integer fields leave out the `mirror` step.
DM_SPECIALISED void lanes_walk_small_vertices(dm_run run, bool narrow, bool floating,
                                              dm_summary *summary) {
    uint32_t shifts[3] = {run.fields[0].shift, run.fields[1].shift, run.fields[2].shift};
    dm_coding coding = {0, floating ? 0 : run.fields[0].coding.flip,
                        floating ? DM_MAGNITUDE_BITS : 0};
    dm_lanes_keys x = lanes_as_keys(lanes_all(DM_MAGNITUDE_BITS), lanes_all(DM_SIGN_BIT));
    dm_lanes_keys y = x;
    dm_lanes_keys z = x;
    size_t step = narrow ? 16 : 32;
    size_t size = (size_t)run.count * run.stride;
    for (size_t next = 0; next < size; next += step) {
        size_t at = dm_last_overlaps(next, size - step);
        dm_lanes a = lanes_take(&run, at);
        dm_lanes b = narrow ? a : lanes_take(&run, at + 16);
        x = lanes_include_field(x, a, b, shifts[0], coding, narrow);
        y = lanes_include_field(y, a, b, shifts[1], coding, narrow);
        z = lanes_include_field(z, a, b, shifts[2], coding, narrow);
    }
    *summary = (dm_summary){{0}, {0}};
    lanes_store_component(x, 0, summary);
    lanes_store_component(y, 1, summary);
    lanes_store_component(z, 2, summary);
}

void dynmesh__lanes_small_vertices(const dm_run *run, dm_summary *summary) {
    bool floating = run->fields[0].coding.mirror != 0;
    if (run->stride == 4) {
        if (floating) {
            lanes_walk_small_vertices(*run, true, true, summary);
        } else {
            lanes_walk_small_vertices(*run, true, false, summary);
        }
    } else if (floating) {
        lanes_walk_small_vertices(*run, false, true, summary);
    } else {
        lanes_walk_small_vertices(*run, false, false, summary);
    }
    dm_trim_summary(run->fields, summary);
}

// ---- Indices and summaries ---------------------------------------------------------------------

DM_SPECIALISED dm_lanes_range lanes_merge_indices(dm_lanes_range a, dm_lanes low, dm_lanes high,
                                                  bool narrow) {
    return narrow ? (dm_lanes_range){lanes_min_u16(a.low, low), lanes_max_u16(a.high, high)}
                  : (dm_lanes_range){lanes_min_u32(a.low, low), lanes_max_u32(a.high, high)};
}

DM_SPECIALISED void lanes_walk_indices(dm_run run, bool narrow, dm_summary *summary) {
    dm_lanes_range all = {lanes_all(UINT32_MAX), lanes_all(0)};
    size_t size = (size_t)run.count * run.stride;
    for (size_t next = 0; next < size; next += 32) {
        size_t at = dm_last_overlaps(next, size - 32);
        dm_lanes a = lanes_take(&run, at);
        dm_lanes b = lanes_take(&run, at + 16);
        dm_lanes_range both = lanes_merge_indices((dm_lanes_range){a, a}, b, b, narrow);
        all = lanes_merge_indices(all, both.low, both.high, narrow);
    }
    all = lanes_merge_indices(all, lanes_from(all.low, all.low, 2),
                              lanes_from(all.high, all.high, 2), narrow);
    all = lanes_merge_indices(all, lanes_from(all.low, all.low, 1),
                              lanes_from(all.high, all.high, 1), narrow);
    uint32_t low = lanes_first(all.low);
    uint32_t high = lanes_first(all.high);
    dm_index_summary(narrow ? dm_min(low & UINT16_MAX, low >> 16) : low,
                     narrow ? dm_max(high & UINT16_MAX, high >> 16) : high, summary);
}

void dynmesh__lanes_indices(const dm_run *run, dm_summary *summary) {
    if (run->stride == 2) {
        lanes_walk_indices(*run, true, summary);
    } else {
        lanes_walk_indices(*run, false, summary);
    }
}

void dynmesh__lanes_fold(const dm_summary *children, uint32_t count, dm_summary *parent) {
    dm_lanes_keys keys = lanes_as_keys(lanes_load(children->low), lanes_load(children->high));
    for (uint32_t i = 1; i < count; i++) {
        keys = lanes_merge(
            keys, lanes_as_keys(lanes_load(children[i].low), lanes_load(children[i].high)));
    }
    lanes_store_keys(keys, parent);
}
#endif
