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

static void measure_blocks(dm_array *array, const dm_gauge *gauge, uint32_t first, uint32_t end,
                           dm_work *work) {
    if (first < end) {
        uint32_t shift = array->summaries->tree.shift;
        uint32_t count = dm_min(end << shift, array->count) - (first << shift);
        measure_elements(array, gauge, first << shift, count, 1U << shift,
                         array->summaries->nodes + first, work);
    }
}

void dynmesh__refresh(dm_array *array, const dm_gauge *gauge, const dm_spans *elements,
                      dynmesh_range measured, dm_work *work) {
    const dm_tree *tree = &array->summaries->tree;
    uint32_t done_first = measured.first >> tree->shift;
    uint32_t done_end = dm_range_end(measured) >> tree->shift;
    dm_path path;
    dm_path_begin(&path, tree, elements, array->count);
    for (uint32_t i = 0; i < path.nodes.count; i++) {
        const dm_span blocks = path.nodes.items[i];
        if (blocks.first < done_first) {
            measure_blocks(array, gauge, blocks.first, dm_min(blocks.last + 1, done_first), work);
        }
        measure_blocks(array, gauge, dm_max(blocks.first, done_end), blocks.last + 1, work);
    }
    for (uint32_t children = path.final + 1; dm_path_climb(&path); children = path.final + 1) {
        const dm_summary *below = summary_level(array, path.level - 1);
        dm_summary *parents = summary_level(array, path.level);
        for (uint32_t i = 0; i < path.nodes.count; i++) {
            const dm_span span = path.nodes.items[i];
            uint32_t first = span.first * DM_FAN;
            dynmesh__fold(gauge->isa, below + first,
                          dm_min((span.last + 1) * DM_FAN, children) - first, parents + span.first);
        }
    }
}

dm_summary dynmesh__root_summary(const dm_array *array) {
    uint32_t level = 0;
    while (final_summary(array, level) > 0) {
        level++;
    }
    return *summary_level(array, level);
}

bool dynmesh__summarise(const dynmesh_allocator *allocator, dm_array *array, const dm_gauge *gauge,
                        dm_work *work) {
    if (array->summarised) {
        return true;
    }
    if (!dynmesh__array_add_summaries(allocator, array)) {
        return false;
    }
    dm_spans all;
    dynmesh__refresh(array, gauge, dm_spans_one(&all, 0, array->count), (dynmesh_range){0, 0},
                     work);
    array->summarised = true;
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
