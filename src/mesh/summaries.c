// Keeping an array's tree of summaries exact, and reading any range's summary from it.
#include "array.h"

static dm_summary *summary_level(const dm_array *array, uint32_t level) {
    return array->summaries->nodes + array->summaries->tree.start[level];
}

static uint32_t final_summary(const dm_array *array, uint32_t level) {
    return (array->count - 1) >> array->summaries->tree.shift >> (level * DM_FAN_SHIFT);
}

void dynmesh__refresh(dm_array *array, const dm_measure_spec *spec, const dm_spans *elements,
                      dynmesh_range measured, dm_work *work) {
    const dm_tree *tree = &array->summaries->tree;
    const dm_pass all = {dm_element(array, 0), array->stride,     NULL,
                         array->count,         1U << tree->shift, array->summaries->nodes};
    const dynmesh_range done = {measured.first >> tree->shift, measured.count >> tree->shift};
    dm_path path;
    dm_path_begin(&path, tree, elements, array->count);
    dynmesh__measure_some(spec, &all, &path.nodes, done, &work->elements_measured);
    for (uint32_t children = path.final + 1; dm_path_climb(&path); children = path.final + 1) {
        const dm_summary *below = summary_level(array, path.level - 1);
        dm_summary *parents = summary_level(array, path.level);
        for (uint32_t i = 0; i < path.nodes.count; i++) {
            const dm_span span = path.nodes.items[i];
            uint32_t first = span.first * DM_FAN;
            dynmesh__fold(spec->isa, below + first,
                          dm_min((span.last + 1) * DM_FAN, children) - first, parents + span.first);
        }
    }
}

dm_summary dynmesh__root_summary(const dm_array *array) {
    DM_ASSERT(array->summarised);
    uint32_t level = 0;
    while (final_summary(array, level) > 0) {
        level++;
    }
    return *summary_level(array, level);
}

bool dynmesh__summarise(const dynmesh_allocator *allocator, dm_array *array,
                        const dm_measure_spec *spec, dm_work *work) {
    if (array->summarised) {
        return true;
    }
    if (!dynmesh__array_add_summaries(allocator, array)) {
        return false;
    }
    dm_spans all;
    dynmesh__refresh(array, spec, dm_spans_one(&all, 0, array->count), (dynmesh_range){0, 0}, work);
    array->summarised = true;
    return true;
}

static void merge_elements(dm_summary *total, dm_array *array, const dm_measure_spec *spec,
                           uint32_t first, uint32_t end, dm_work *work) {
    if (first < end) {
        dm_summary part;
        const dm_pass pass = {
            dm_element(array, first), array->stride, NULL, end - first, end - first, &part};
        dynmesh__measure(spec, &pass);
        work->elements_measured += pass.count;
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

dm_summary dynmesh__summary_of(dm_array *array, const dm_measure_spec *spec, dynmesh_range range,
                               dm_work *work) {
    DM_ASSERT(range.count > 0 && dm_range_end(range) <= array->count);
    dm_summary total = {{INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX},
                        {INT32_MIN, INT32_MIN, INT32_MIN, INT32_MIN}};
    uint32_t first = range.first;
    uint32_t end = range.first + range.count;
    if (array->summarised) {
        uint32_t shift = array->summaries->tree.shift;
        uint32_t first_block = (first + (1U << shift) - 1) >> shift;
        uint32_t end_block = end == array->count ? final_summary(array, 0) + 1 : end >> shift;
        if (first_block < end_block) {
            merge_elements(&total, array, spec, first, first_block << shift, work);
            merge_blocks(&total, array, first_block, end_block);
            first = end_block << shift;
        }
    }
    merge_elements(&total, array, spec, first, end, work);
    return total;
}
