// Keeping an array's tree of summaries exact, and reading any range's summary from it.
#include "array.h"

static dm_summary *summary_level(const dm_array *array, uint32_t level) {
    return array->summaries->nodes + array->summaries->tree.start[level];
}

static uint32_t final_summary(const dm_array *array, uint32_t level) {
    return (array->count - 1) >> array->summaries->tree.shift >> (level * DM_FAN_SHIFT);
}

static void measure_elements(dm_array *array, const dm_gauge *gauge, uint32_t first, uint32_t count,
                             uint32_t block, dm_summary *summaries, dm_work *work) {
    const dm_pass pass = {dm_element(array, first), array->stride, NULL, count, block, summaries};
    dynmesh__measure(gauge, &pass);
    work->elements_measured += count;
}

static void measure_blocks(dm_refresh *refresh, uint32_t first, uint32_t end) {
    if (first < end) {
        dm_array *array = refresh->array;
        uint32_t shift = array->summaries->tree.shift;
        uint32_t count = dm_min(end << shift, array->count) - (first << shift);
        measure_elements(array, refresh->gauge, first << shift, count, 1U << shift,
                         summary_level(array, 0) + first, refresh->work);
    }
}

// Folds parents [first, last] of the nodes on `level`.
static void fold_parents(const dm_refresh *refresh, uint32_t level, uint32_t first, uint32_t last) {
    uint32_t end = dm_min((last + 1) * DM_FAN, final_summary(refresh->array, level) + 1);
    dynmesh__fold(refresh->gauge->isa,
                  summary_level(refresh->array, level) + (size_t)first * DM_FAN,
                  end - first * DM_FAN, summary_level(refresh->array, level + 1) + first);
}

// Nodes [first, last] of `level` have changed. Their last parent waits, since the next range may
// share it; any before it are final.
static void note_changed(dm_refresh *refresh, uint32_t level, uint32_t first, uint32_t last) {
    if (final_summary(refresh->array, level) == 0) {
        return;
    }
    first >>= DM_FAN_SHIFT;
    last >>= DM_FAN_SHIFT;
    uint32_t waiting = refresh->pending[level];
    refresh->pending[level] = last;
    if (waiting < first) {
        fold_parents(refresh, level, waiting, waiting);
        note_changed(refresh, level + 1, waiting, waiting);
    }
    if (first < last) {
        fold_parents(refresh, level, first, last - 1);
        note_changed(refresh, level + 1, first, last - 1);
    }
}

void dynmesh__refresh_begin(dm_refresh *refresh, dm_array *array, const dm_gauge *gauge,
                            dynmesh_range measured, dm_work *work) {
    uint32_t shift = array->summaries->tree.shift;
    refresh->array = array;
    refresh->gauge = gauge;
    refresh->work = work;
    refresh->measured = (dynmesh_range){measured.first >> shift, measured.count >> shift};
    refresh->next_block = 0;
    for (uint32_t level = 0; level < DM_MAX_LEVELS; level++) {
        refresh->pending[level] = DYNMESH_NONE;
    }
}

void dynmesh__refresh_range(dm_refresh *refresh, dynmesh_range range) {
    uint32_t shift = refresh->array->summaries->tree.shift;
    uint32_t first = dm_max(range.first >> shift, refresh->next_block);
    uint32_t end = ((range.first + range.count - 1) >> shift) + 1;
    if (first >= end) {
        return;
    }
    dynmesh_range done = refresh->measured;
    measure_blocks(refresh, first, dm_min(end, done.first));
    measure_blocks(refresh, dm_max(first, done.first + done.count), end);
    note_changed(refresh, 0, first, end - 1);
    refresh->next_block = end;
}

dm_summary dynmesh__refresh_end(dm_refresh *refresh) {
    uint32_t level = 0;
    for (; final_summary(refresh->array, level) > 0; level++) {
        uint32_t waiting = refresh->pending[level];
        if (waiting != DYNMESH_NONE) {
            fold_parents(refresh, level, waiting, waiting);
            note_changed(refresh, level + 1, waiting, waiting);
        }
    }
    refresh->array->summarised = true;
    return *summary_level(refresh->array, level);
}

bool dynmesh__summarise(const dynmesh_allocator *allocator, dm_array *array, const dm_gauge *gauge,
                        dm_work *work) {
    if (array->summarised) {
        return true;
    }
    if (!dynmesh__array_add_summaries(allocator, array)) {
        return false;
    }
    dm_refresh refresh;
    dynmesh__refresh_begin(&refresh, array, gauge, (dynmesh_range){0, 0}, work);
    dynmesh__refresh_range(&refresh, (dynmesh_range){0, array->count});
    (void)dynmesh__refresh_end(&refresh);
    return true;
}

static void merge_elements(dm_summary *total, dm_array *array, const dm_gauge *gauge,
                           uint32_t first, uint32_t end, dm_work *work) {
    if (first < end) {
        dm_summary part;
        measure_elements(array, gauge, first, end - first, end - first, &part, work);
        dm_summary_merge(total, &part);
    }
}

static void merge_blocks(dm_summary *total, const dm_array *array, uint32_t first, uint32_t end) {
    for (uint32_t level = 0; first < end; level++, first /= DM_FAN, end /= DM_FAN) {
        const dm_summary *nodes = summary_level(array, level);
        while (first < end && first % DM_FAN) {
            dm_summary_merge(total, &nodes[first++]);
        }
        while (first < end && end % DM_FAN) {
            dm_summary_merge(total, &nodes[--end]);
        }
    }
}

dm_summary dynmesh__summary_of(dm_array *array, const dm_gauge *gauge, dynmesh_range range,
                               dm_work *work) {
    dm_summary total = {{INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX},
                        {INT32_MIN, INT32_MIN, INT32_MIN, INT32_MIN}};
    uint32_t first = range.first;
    uint32_t end = range.first + range.count;
    if (array->summarised) {
        uint32_t shift = array->summaries->tree.shift;
        uint32_t first_block = (first + (1U << shift) - 1) >> shift;
        uint32_t end_block = end == array->count ? final_summary(array, 0) + 1 : end >> shift;
        if (first_block < end_block) {
            merge_elements(&total, array, gauge, first, first_block << shift, work);
            merge_blocks(&total, array, first_block, end_block);
            first = end_block << shift;
        }
    }
    merge_elements(&total, array, gauge, first, end, work);
    return total;
}
