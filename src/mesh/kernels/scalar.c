// Portable kernels, for any layout and any count.
#include "kernels.h"

typedef struct dm_key_range {
    int32_t low;
    int32_t high;
} dm_key_range;

static inline void scalar_widen(dm_key_range *range, int32_t low, int32_t high) {
    range->low = low < range->low ? low : range->low;
    range->high = high > range->high ? high : range->high;
}

// Integer fields leave out the `mirror` step, which is nearly half of the work.
DM_SPECIALISED void scalar_walk_fields(dm_run run, bool narrow, bool floating,
                                       dm_summary *summary) {
    dm_field fields[3] = {run.fields[0], run.fields[1], run.fields[2]};
    dm_coding coding = {0, floating ? 0 : fields[0].coding.flip, floating ? DM_MAGNITUDE_BITS : 0};
    dm_field x = {fields[0].window, fields[0].shift, coding};
    dm_field y = {fields[1].window, fields[1].shift, coding};
    dm_field z = {fields[2].window, fields[2].shift, coding};
    dm_key_range ranges[3] = {
        {INT32_MAX, INT32_MIN}, {INT32_MAX, INT32_MIN}, {INT32_MAX, INT32_MIN}};
    for (size_t i = 0; i < run.count; i++) {
        const unsigned char *vertex = run.source + i * run.source_stride;
        int32_t keys[3] = {dm_field_key(&x, vertex, narrow), dm_field_key(&y, vertex, narrow),
                           dm_field_key(&z, vertex, narrow)};
        scalar_widen(&ranges[0], keys[0], keys[0]);
        scalar_widen(&ranges[1], keys[1], keys[1]);
        scalar_widen(&ranges[2], keys[2], keys[2]);
        if (run.target) {
            dm_copy_vertex(run.target + i * run.stride, vertex, narrow ? 4 : run.stride);
        }
    }
    *summary = (dm_summary){{ranges[0].low, ranges[1].low, ranges[2].low},
                            {ranges[0].high, ranges[1].high, ranges[2].high}};
}

void dynmesh__scalar_fields(const dm_run *run, dm_summary *summary) {
    bool floating = run->fields[0].coding.mirror != 0;
    if (run->stride < 8) {
        scalar_walk_fields(*run, true, floating, summary);
    } else if (floating) {
        scalar_walk_fields(*run, false, true, summary);
    } else {
        scalar_walk_fields(*run, false, false, summary);
    }
    dm_trim_summary(run->fields, summary);
}

DM_SPECIALISED void scalar_walk_indices(dm_run run, size_t size, dm_summary *summary) {
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (size_t i = 0; i < run.count; i++) {
        uint32_t index = 0;
        memcpy(&index, run.source + i * size, size);
        low = index < low ? index : low;
        high = index > high ? index : high;
        if (run.target) {
            memcpy(run.target + i * size, &index, size);
        }
    }
    dm_index_summary(low, high, summary);
}

void dynmesh__scalar_indices(const dm_run *run, dm_summary *summary) {
    if (run->stride == 2) {
        scalar_walk_indices(*run, 2, summary);
    } else {
        scalar_walk_indices(*run, 4, summary);
    }
}

void dynmesh__scalar_fold(const dm_summary *children, uint32_t count, dm_summary *parent) {
    for (uint32_t lane = 0; lane < 4; lane++) {
        dm_key_range range = {INT32_MAX, INT32_MIN};
        for (uint32_t i = 0; i < count; i++) {
            scalar_widen(&range, children[i].low[lane], children[i].high[lane]);
        }
        parent->low[lane] = range.low;
        parent->high[lane] = range.high;
    }
}
