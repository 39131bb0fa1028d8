// The host's contract, as the recorder holds its callers to it. It shares no code with the
// uploader, which it is there to check.
#include "recorder.h"

#include <string.h>

#define DM_BREACH(error, ...) DM_FAIL(error, DYNMESH_BAD_ARGUMENT, __VA_ARGS__)
#define DM_BREACH_IN(error, range, ...)                                                            \
    DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, (range)->array, (range)->first, __VA_ARGS__)

static dynmesh_status judge_array_size(const dynmesh_gpu_limits *limits,
                                       const dynmesh_gpu_create_args *args, uint32_t array,
                                       dynmesh_error *error) {
    uint64_t capacity = array == DYNMESH_INDICES ? args->index_capacity : args->vertex_capacity;
    uint64_t needed = capacity * dm_stride(args->layout, array);
    size_t size = args->sizes[array];
    if (size != (needed + 3) / 4 * 4) {
        return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, array, DYNMESH_NONE,
                          "create: array %u is given %zu bytes, but its capacity takes %llu, "
                          "in whole words",
                          array, size, (unsigned long long)needed);
    }
    if (limits->max_buffer_size && size > limits->max_buffer_size) {
        return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, array, DYNMESH_NONE,
                          "create: array %u has %zu bytes, above max_buffer_size", array, size);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__judge_create(const dynmesh_recorder *recorder,
                                     const dynmesh_gpu_create_args *args, dynmesh_error *error) {
    const dynmesh_gpu_limits *limits = &recorder->limits;
    if (!args->layout || !args->name) {
        return DM_BREACH(error, "create: %s is NULL", args->layout ? "name" : "layout");
    }
    if (args->vertex_capacity == 0 || (args->layout->index_format && args->index_capacity == 0)) {
        return DM_BREACH(error, "create: %s_capacity is 0",
                         args->vertex_capacity ? "index" : "vertex");
    }
    if (limits->max_vertex_count && args->vertex_capacity > limits->max_vertex_count) {
        return DM_BREACH(error, "create: vertex_capacity is %u, above max_vertex_count",
                         args->vertex_capacity);
    }
    uint32_t width = dm_stride(args->layout, DYNMESH_INDICES);
    if (limits->index_16_up_to && width &&
        (width == 2) != (args->vertex_capacity <= limits->index_16_up_to)) {
        return DM_BREACH(error, "create: %u vertices have %u-bit indices, despite index_16_up_to",
                         args->vertex_capacity, 8 * width);
    }
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS && !status; array++) {
        status = judge_array_size(limits, args, array, error);
    }
    return status;
}

dynmesh_status dynmesh__judge_bytes(const dm_recorded_copy *copy, uint32_t array, size_t offset,
                                    size_t size, dynmesh_error *error) {
    size_t room = dm_recorded_size(copy, array);
    if (room == 0 || offset > room || size > room - offset) {
        return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, array, DYNMESH_NONE,
                          "%zu bytes at %zu are outside the %zu of array %u", size, offset, room,
                          array);
    }
    return DYNMESH_OK;
}

static dynmesh_status judge_range(const dm_recorded_copy *copy, const dynmesh_gpu_range *range,
                                  const dynmesh_gpu_range *before, dynmesh_error *error) {
    if (range->size == 0 || !range->data) {
        return DM_BREACH_IN(error, range, "write: a range is empty, or has no data");
    }
    if (dynmesh__judge_bytes(copy, range->array, range->offset, range->size, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (range->offset % 4 || range->size % 4) {
        return DM_BREACH_IN(error, range, "write: %zu bytes at %zu are not aligned to 4",
                            range->size, range->offset);
    }
    uint64_t element_size = copy->element_sizes[range->array];
    if (range->offset != range->first * element_size ||
        range->size != range->count * element_size) {
        return DM_BREACH_IN(error, range, "write: %zu bytes at %zu are not %u elements at %u",
                            range->size, range->offset, range->count, range->first);
    }
    bool same_array = before && before->array == range->array;
    if (before && (same_array ? before->offset > range->offset : before->array > range->array)) {
        return DM_BREACH_IN(error, range, "write: the ranges are not sorted");
    }
    if (same_array && before->offset + before->size > range->offset) {
        return DM_BREACH_IN(error, range, "write: two ranges overlap");
    }
    return DYNMESH_OK;
}

static dynmesh_status judge_16_bit_indices(const dynmesh_gpu_range *range, uint32_t limit,
                                           dynmesh_error *error) {
    for (uint32_t i = 0; i < range->count; i++) {
        uint16_t index;
        memcpy(&index, (const unsigned char *)range->data + i * sizeof index, sizeof index);
        if (index > limit) {
            return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, DYNMESH_INDICES, range->first + i,
                              "write: index %u is above max_index_16", (unsigned)index);
        }
    }
    return DYNMESH_OK;
}

// Without a drawable the count is unknown, and only the start can be checked.
static bool reaches_the_count(const dynmesh_gpu_range *range, const dynmesh_drawable *drawable) {
    return !drawable || range->count >= (range->array == DYNMESH_INDICES ? drawable->index_count
                                                                         : drawable->vertex_count);
}

static dynmesh_status judge_range_limits(const dynmesh_gpu_limits *limits,
                                         const dm_recorded_copy *copy,
                                         const dynmesh_gpu_range *range,
                                         const dynmesh_drawable *drawable, dynmesh_error *error) {
    if (limits->frozen_arrays >> range->array & 1) {
        if (copy->written_arrays >> range->array & 1) {
            return DM_BREACH_IN(error, range, "write: frozen array %u is written a second time",
                                range->array);
        }
        if (range->size != dm_recorded_size(copy, range->array)) {
            return DM_BREACH_IN(error, range, "write: frozen array %u is written in part",
                                range->array);
        }
    }
    if (limits->whole_arrays && (range->first || !reaches_the_count(range, drawable))) {
        return DM_BREACH_IN(error, range, "write: part of array %u, despite whole_arrays",
                            range->array);
    }
    bool narrow = range->array == DYNMESH_INDICES && copy->element_sizes[DYNMESH_INDICES] == 2;
    return narrow && limits->max_index_16 ? judge_16_bit_indices(range, limits->max_index_16, error)
                                          : DYNMESH_OK;
}

static dynmesh_status judge_ranges(const dynmesh_gpu_limits *limits, const dm_recorded_copy *copy,
                                   const dynmesh_gpu_write_args *args, dynmesh_error *error) {
    if (args->range_count == 0 || !args->ranges) {
        return DM_BREACH(error, "write: there are no ranges");
    }
    size_t total = 0;
    for (uint32_t i = 0; i < args->range_count; i++) {
        const dynmesh_gpu_range *range = &args->ranges[i];
        if (judge_range(copy, range, i ? range - 1 : NULL, error) ||
            judge_range_limits(limits, copy, range, args->drawable, error)) {
            return DYNMESH_BAD_ARGUMENT;
        }
        total += range->size;
    }
    if (total != args->size) {
        return DM_BREACH(error, "write: size is %zu, but the ranges total %zu", args->size, total);
    }
    return DYNMESH_OK;
}

// What a write and a show have in common. `drawable` may be NULL.
static dynmesh_status judge_use(const dynmesh_recorder *recorder, const char *callback,
                                const dm_recorded_copy *copy, const dynmesh_drawable *drawable,
                                dynmesh_error *error) {
    if (!copy) {
        return DM_BREACH(error, "%s: the handle names no copy that exists", callback);
    }
    if (copy->lost && !recorder->loss_unnoticed) {
        return DM_BREACH(error, "%s: the copy is of a device that was lost", callback);
    }
    if (drawable && (drawable->vertex_count > copy->vertex_capacity ||
                     drawable->index_count > copy->index_capacity)) {
        return DM_BREACH(error, "%s: %u vertices and %u indices exceed the copy's capacity",
                         callback, drawable->vertex_count, drawable->index_count);
    }
    if (drawable && recorder->limits.exact_counts &&
        (drawable->vertex_count != copy->vertex_capacity ||
         drawable->index_count != copy->index_capacity)) {
        return DM_BREACH(
            error, "%s: %u vertices and %u indices do not fill the copy, despite exact_counts",
            callback, drawable->vertex_count, drawable->index_count);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__judge_write(const dynmesh_recorder *recorder, const dm_recorded_copy *copy,
                                    const dynmesh_gpu_write_args *args, dynmesh_error *error) {
    if (judge_use(recorder, "write", copy, args->drawable, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (!args->layout || dm_stride(args->layout, array) != copy->element_sizes[array]) {
            return DM_BREACH(error, "write: the layout is not the copy's");
        }
    }
    if (args->drawable && args->drawable->handle != args->handle) {
        return DM_BREACH(error, "write: the drawable is of another copy");
    }
    if (recorder->limits.idle_writes_only && copy->drawn_in > recorder->completed) {
        return DM_BREACH(error, "write: frame %llu is drawing the copy, despite idle_writes_only",
                         (unsigned long long)copy->drawn_in);
    }
    if (recorder->limits.one_write_per_frame && copy->written_arrays &&
        copy->written_in == recorder->frame) {
        return DM_BREACH(error,
                         "write: frame %llu writes the copy again, despite one_write_per_frame",
                         (unsigned long long)recorder->frame);
    }
    return judge_ranges(&recorder->limits, copy, args, error);
}

dynmesh_status dynmesh__judge_destroy(const dynmesh_recorder *recorder,
                                      const dm_recorded_copy *copy, bool device_lost,
                                      dynmesh_error *error) {
    if (copy && device_lost) {
        return DYNMESH_OK;
    }
    if (judge_use(recorder, "destroy", copy, NULL, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (copy->shown) {
        return DM_BREACH(error, "destroy: the copy is still shown");
    }
    if (copy->used_in > recorder->completed) {
        return DM_BREACH(error, "destroy: frame %llu uses the copy, and has not completed",
                         (unsigned long long)copy->used_in);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__judge_show(const dynmesh_recorder *recorder, const dm_recorded_copy *copy,
                                   const dynmesh_drawable *drawable, dynmesh_error *error) {
    return judge_use(recorder, "show", copy, drawable, error);
}
