// Turning what has changed into the ranges of a write: aligned, merged, and cut to an allowance.
#include "device.h"

typedef struct dm_planner {
    dynmesh_gpu *gpu;
    const dynmesh_snapshot *target;
    uint64_t since;
    uint64_t room;
    bool may_overshoot;
    bool stores; // the ranges, rather than only adding them up
    bool out_of_memory;
    dm_plan plan;
} dm_planner;

static bool store_range(dm_planner *planner, uint32_t array, uint32_t first, uint32_t count) {
    dynmesh_gpu *gpu = planner->gpu;
    const dynmesh_snapshot *target = planner->target;
    uint32_t place = planner->plan.range_count;
    dynmesh_gpu_range *ranges = place < gpu->range_capacity
                                    ? gpu->ranges
                                    : dynmesh__grow(&gpu->allocator, gpu->ranges, sizeof *ranges,
                                                    (size_t)place + 1, &gpu->range_capacity);
    if (!ranges) {
        planner->out_of_memory = true;
        return false;
    }
    const unsigned char *bytes =
        array == DYNMESH_INDICES ? target->indices : target->vertices[array];
    size_t size = dm_sent_stride(gpu, target, array);
    bytes += (size_t)first * dm_stride(&target->layout, array);
    ranges[place] = (dynmesh_gpu_range){array, first, count, first * size, count * size, bytes};
    gpu->ranges = ranges;
    return true;
}

// Adds as much of elements [first, end) as there is room for, and returns whether that was all.
static bool take_elements(dm_planner *planner, uint32_t array, uint32_t first, uint32_t end,
                          bool splits) {
    uint32_t size = dm_sent_stride(planner->gpu, planner->target, array);
    uint32_t count = end - first;
    if ((uint64_t)count * size > planner->room) {
        uint32_t piece = splits ? dm_padded(1, size) : count;
        count = (uint32_t)(planner->room / size) / piece * piece;
        if (count == 0 && planner->may_overshoot && planner->plan.size == 0) {
            count = piece;
        }
    }
    planner->plan.next = (dm_cursor){array, first + count};
    if (count == 0 || (planner->stores && !store_range(planner, array, first, count))) {
        return false;
    }
    uint64_t bytes = (uint64_t)count * size;
    planner->room -= bytes < planner->room ? bytes : planner->room;
    planner->plan.size += bytes;
    planner->plan.range_count++;
    return first + count == end;
}

// Returns whether it reached the end of the array.
static bool plan_array(dm_planner *planner, uint32_t array, uint32_t from) {
    const dynmesh_snapshot *target = planner->target;
    const dynmesh_gpu_limits *limits = &planner->gpu->host.limits;
    uint32_t size = dm_sent_stride(planner->gpu, target, array);
    uint32_t align = size == 2 ? ~1U : ~0U;
    dynmesh_range change = {from, 0};
    bool more = size && dynmesh_next_change(target, array, planner->since, &change);
    if (more && (limits->whole_arrays || limits->frozen_arrays >> array & 1)) {
        return take_elements(planner, array, 0, dm_padded_count(planner->gpu, target, array),
                             false);
    }
    while (more) {
        uint32_t first = change.first & align;
        uint32_t end;
        do {
            end = dm_padded(change.first + change.count, size);
            more = dynmesh_next_change(target, array, planner->since, &change);
        } while (more && (uint64_t)(end - first) * size <= planner->room &&
                 (uint64_t)((change.first & align) - end) * size < dm_max(limits->range_cost, 1));
        if (!take_elements(planner, array, first, end, true)) {
            return false;
        }
    }
    return true;
}

static void plan_arrays(dm_planner *planner, dm_cursor from) {
    bool completes = true;
    for (uint32_t stream = from.array; completes && stream < planner->target->stream_count;
         stream++) {
        completes = plan_array(planner, stream, stream == from.array ? from.element : 0);
    }
    planner->plan.completes =
        completes &&
        plan_array(planner, DYNMESH_INDICES, from.array == DYNMESH_INDICES ? from.element : 0);
}

uint64_t dynmesh__write_cost(dynmesh_gpu *gpu, const dm_copy *copy, const dynmesh_snapshot *target,
                             dm_cursor from) {
    dm_planner planner = {
        .gpu = gpu, .target = target, .since = dm_copy_since(copy, target), .room = UINT64_MAX};
    plan_arrays(&planner, from);
    return planner.plan.size;
}

// Points the planned ranges of indices at copies in the host's width, if that is not the mesh's.
// Returns false if out of memory.
static bool convert_planned_indices(dynmesh_gpu *gpu, const dynmesh_snapshot *target,
                                    uint32_t range_count) {
    uint32_t width = dm_sent_stride(gpu, target, DYNMESH_INDICES);
    if (width == dm_stride(&target->layout, DYNMESH_INDICES)) {
        return true;
    }
    uint32_t first = range_count;
    uint64_t size = 0;
    for (; first && gpu->ranges[first - 1].array == DYNMESH_INDICES; first--) {
        size += (uint64_t)gpu->ranges[first - 1].count * width;
    }
    if (size == 0) {
        return true;
    }
    unsigned char *next =
        dynmesh__grow(&gpu->allocator, gpu->converted, 1, (size_t)size, &gpu->converted_capacity);
    if (!next) {
        return false;
    }
    gpu->converted = next;
    for (dynmesh_gpu_range *range = gpu->ranges + first; range < gpu->ranges + range_count;
         range++) {
        range->data = next;
        for (uint32_t i = range->first; i < range->first + range->count; i++, next += width) {
            uint32_t wide = i < target->index_count ? dm_index_to_send(target, i) : 0;
            uint16_t narrow = (uint16_t)wide;
            if (width == 2) {
                memcpy(next, &narrow, sizeof narrow);
            } else {
                memcpy(next, &wide, sizeof wide);
            }
        }
    }
    return true;
}

bool dynmesh__plan_write(dynmesh_gpu *gpu, const dm_upload *upload, bool may_split,
                         const dm_allowance *allowance, dm_plan *plan) {
    dm_planner planner = {.gpu = gpu,
                          .target = upload->target,
                          .since = dm_copy_since(upload->copy, upload->target),
                          .room = may_split ? allowance->bytes : UINT64_MAX,
                          .may_overshoot = allowance->may_overshoot && allowance->spent == 0,
                          .stores = true};
    plan_arrays(&planner, upload->cursor);
    bool affordable = planner.plan.size <= allowance->bytes || planner.may_overshoot;
    *plan = affordable ? planner.plan : (dm_plan){.next = upload->cursor};
    return !planner.out_of_memory &&
           convert_planned_indices(gpu, upload->target, plan->range_count);
}
