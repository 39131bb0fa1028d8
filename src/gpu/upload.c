// One upload: choose a copy, plan its ranges, write them, and show the new version.
#include "device.h"

#include "../base/bits.h"
#include "../base/error.h"
#include "../base/memory.h"

#include <string.h>

// A copy is given up once it is this many times the mesh, and wastes this many bytes.
#define DM_GPU_SHRINK_RATIO 4U
#define DM_GPU_SHRINK_WASTE 65536U

// ---- Sizes -------------------------------------------------------------------------------------

// 0 for an array that the layout does not have.
static size_t gpu_element_size(const dynmesh_layout *layout, uint32_t array) {
    return array == DYNMESH_INDICES ? (size_t)layout->index_format : layout->strides[array];
}

// Rounds a number of elements up to a multiple of 4 bytes.
static uint32_t gpu_pad(uint32_t count, size_t element_size) {
    return element_size == 2 ? count + (count & 1) : count;
}

static uint64_t gpu_array_size(const dynmesh_snapshot *now, uint32_t array) {
    size_t element_size = gpu_element_size(&now->layout, array);
    uint32_t count = array == DYNMESH_INDICES ? now->index_count : now->vertex_count;
    return (uint64_t)gpu_pad(count, element_size) * element_size;
}

static uint64_t gpu_mesh_size(const dynmesh_snapshot *now) {
    uint64_t size = 0;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size += gpu_array_size(now, array);
    }
    return size;
}

static bool gpu_copy_fits(const dm_gpu_copy *copy, const dynmesh_snapshot *now) {
    return copy->size && copy->index_format == now->layout.index_format &&
           copy->vertex_capacity >= now->vertex_count && copy->index_capacity >= now->index_count;
}

static bool gpu_copy_is_wasteful(const dm_gpu_copy *copy, const dynmesh_snapshot *now) {
    uint64_t needed = gpu_mesh_size(now);
    return copy->size > needed * DM_GPU_SHRINK_RATIO && copy->size - needed > DM_GPU_SHRINK_WASTE;
}

static bool gpu_copy_suits(const dm_gpu_copy *copy, const dynmesh_snapshot *now) {
    return gpu_copy_fits(copy, now) && !gpu_copy_is_wasteful(copy, now);
}

// Most meshes never change size, so a count gets headroom only once it has been seen to move.
static uint32_t gpu_capacity(uint32_t count, uint32_t before, bool shrinking, size_t element_size,
                             const dynmesh_gpu_limits *limits) {
    uint32_t capacity = gpu_pad(count, element_size);
    if (before && before != capacity) {
        capacity = gpu_pad(dm_max(count + count / 2, shrinking ? 0 : before), element_size);
    }
    size_t most = element_size ? limits->max_buffer_size / 4 * 4 / element_size : 0;
    return capacity < most ? capacity : (uint32_t)most;
}

// ---- The host's limits and answers -------------------------------------------------------------

static dynmesh_status gpu_check_sizes(const dynmesh_mirror *mirror, const dynmesh_snapshot *now,
                                      dynmesh_error *error) {
    size_t limit = mirror->gpu->host.limits.max_buffer_size;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size_t size = (size_t)gpu_array_size(now, array);
        if (size > limit) {
            return DM_FAIL_AT(error, DYNMESH_TOO_LARGE, array, DYNMESH_NONE,
                              "%s %zu bytes, but the host's max_buffer_size is %zu (mirror \"%s\")",
                              array == DYNMESH_INDICES ? "the indices need" : "a stream needs",
                              size, limit, mirror->name);
        }
    }
    return DYNMESH_OK;
}

// Looks only at what changed: the indices in the front copy have passed already.
static dynmesh_status gpu_check_indices(const dynmesh_mirror *mirror, const dynmesh_snapshot *now,
                                        dynmesh_error *error) {
    uint32_t limit = mirror->gpu->host.limits.max_index_16;
    if (now->layout.index_format != DYNMESH_INDEX_16 || now->vertex_count - 1 <= limit) {
        return DYNMESH_OK;
    }
    bool comparable = mirror->front.index_format == DYNMESH_INDEX_16;
    uint64_t since = comparable ? mirror->front.version : DYNMESH_NO_VERSION;
    const uint16_t *indices = now->indices;
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(now, DYNMESH_INDICES, since, &r);) {
        for (uint32_t i = r.first; i < r.first + r.count; i++) {
            if (indices[i] > limit) {
                return DM_FAIL_AT(error, DYNMESH_TOO_LARGE, DYNMESH_INDICES, i,
                                  "index %u at indices[%u] is above the host's max_index_16 of %u: "
                                  "use 32-bit indices (mirror \"%s\")",
                                  (unsigned)indices[i], i, limit, mirror->name);
            }
        }
    }
    return DYNMESH_OK;
}

// Acts on a callback's answer other than DYNMESH_OK, and reports it with the host's reason.
static dynmesh_status gpu_refused(dynmesh_mirror *mirror, const char *callback,
                                  dynmesh_status answer, dynmesh_error *reason,
                                  dynmesh_error *error) {
    dynmesh_gpu *gpu = mirror->gpu;
    const char *outcome = "failed";
    if (answer == DYNMESH_RETRY) {
        outcome = "asked for a retry";
    } else if (answer == DYNMESH_DEVICE_LOST) {
        outcome = "found the device lost";
        for (dynmesh_mirror *each = gpu->mirrors; each; each = each->next) {
            dynmesh__gpu_reset_mirror(each, true);
        }
    } else {
        answer = DYNMESH_HOST_FAILED;
    }
    *(answer == DYNMESH_RETRY ? &gpu->counters.retries : &gpu->counters.failures) += 1;
    reason->message[sizeof reason->message - 1] = '\0';
    return DM_FAIL(error, answer, "the host's %s %s%s%s (mirror \"%s\")", callback, outcome,
                   reason->message[0] ? ": " : "", reason->message, mirror->name);
}

// ---- Choosing a copy ---------------------------------------------------------------------------

static dynmesh_gpu_create_args gpu_plan_copy(const dynmesh_mirror *mirror,
                                             const dynmesh_snapshot *now) {
    const dynmesh_gpu_limits *limits = &mirror->gpu->host.limits;
    const dynmesh_layout *layout = &now->layout;
    const dm_gpu_copy *front = &mirror->front;
    bool shrinking = gpu_copy_is_wasteful(front, now);
    uint32_t widest = 0;
    for (uint32_t stream = 0; stream < now->stream_count; stream++) {
        widest = dm_max(widest, layout->strides[stream]);
    }
    dynmesh_gpu_create_args args = {.layout = layout, .name = mirror->name};
    args.mirror_user = mirror->user;
    args.vertex_capacity =
        gpu_capacity(now->vertex_count, front->vertex_capacity, shrinking, widest, limits);
    args.index_capacity = gpu_capacity(now->index_count, front->index_capacity, shrinking,
                                       (size_t)layout->index_format, limits);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        uint32_t capacity = array == DYNMESH_INDICES ? args.index_capacity : args.vertex_capacity;
        args.sizes[array] = capacity * gpu_element_size(layout, array);
    }
    return args;
}

static dynmesh_status gpu_create_back(dynmesh_mirror *mirror, const dynmesh_snapshot *now,
                                      dynmesh_error *error) {
    dynmesh_gpu *gpu = mirror->gpu;
    dynmesh__gpu_drop_copy(mirror, &mirror->back, false);
    dynmesh_gpu_create_args args = gpu_plan_copy(mirror, now);
    dm_gpu_copy copy = {
        .version = DYNMESH_NO_VERSION,
        .vertex_capacity = args.vertex_capacity,
        .index_capacity = args.index_capacity,
        .index_format = now->layout.index_format,
    };
    dynmesh_error reason;
    dm_succeed(&reason);
    dynmesh_status answer = gpu->host.create(gpu->host.user, &args, &copy.handle, &reason);
    if (answer != DYNMESH_OK) {
        return gpu_refused(mirror, "create", answer, &reason, error);
    }
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        copy.size += args.sizes[array];
    }
    mirror->back = copy;
    gpu->counters.copies_created++;
    gpu->counters.bytes_held += copy.size;
    return DYNMESH_OK;
}

// Leaves a back copy if the version is to go there, and none if it is to go to the front copy.
static dynmesh_status gpu_choose_copy(dynmesh_mirror *mirror, const dynmesh_snapshot *now,
                                      dynmesh_error *error) {
    if (gpu_copy_suits(&mirror->front, now)) {
        dynmesh__gpu_drop_copy(mirror, &mirror->back, false);
        return DYNMESH_OK;
    }
    if (gpu_copy_suits(&mirror->back, now)) {
        return DYNMESH_OK;
    }
    dynmesh_status status = gpu_create_back(mirror, now, error);
    // Shrinking only saves memory, so a host that has no room for it keeps the large copy.
    return gpu_copy_fits(&mirror->front, now) ? DYNMESH_OK : status;
}

// ---- Writing -----------------------------------------------------------------------------------

// Appends a range to the write, or stretches the last one over it if the gap is the cheaper.
static bool gpu_add_range(dynmesh_gpu *gpu, const dynmesh_snapshot *now, uint32_t array,
                          dynmesh_range change, dynmesh_gpu_write_args *args) {
    size_t element_size = gpu_element_size(&now->layout, array);
    uint32_t first = element_size == 2 ? change.first & ~1U : change.first;
    uint32_t end = gpu_pad(change.first + change.count, element_size);
    const dynmesh_gpu_range *last = args->range_count ? &gpu->ranges[args->range_count - 1] : NULL;
    uint32_t cost = dm_max(gpu->host.limits.range_cost, 1); // rounding can make ranges touch
    if (last && last->array == array && first * element_size - (last->offset + last->size) < cost) {
        first = last->first;
        args->size -= last->size;
        args->range_count--;
    }
    dynmesh_gpu_range *ranges = dynmesh__grow(&gpu->allocator, gpu->ranges, sizeof *ranges,
                                              (size_t)args->range_count + 1, &gpu->range_capacity);
    if (!ranges) {
        return false;
    }
    const unsigned char *bytes = array == DYNMESH_INDICES ? now->indices : now->vertices[array];
    size_t offset = first * element_size;
    size_t size = (end - first) * element_size;
    ranges[args->range_count++] =
        (dynmesh_gpu_range){array, first, end - first, offset, size, bytes + offset};
    args->ranges = gpu->ranges = ranges;
    args->size += size;
    return true;
}

static bool gpu_plan_ranges(dynmesh_gpu *gpu, const dynmesh_snapshot *now, uint64_t since,
                            dynmesh_gpu_write_args *args) {
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (gpu_element_size(&now->layout, array) == 0) {
            continue;
        }
        for (dynmesh_range r = {0, 0}; dynmesh_next_change(now, array, since, &r);) {
            if (!gpu_add_range(gpu, now, array, r, args)) {
                return false;
            }
        }
    }
    return true;
}

static dynmesh_status gpu_write_copy(dynmesh_mirror *mirror, dm_gpu_copy *copy,
                                     const dynmesh_snapshot *now, const dynmesh_drawable *next,
                                     dynmesh_error *error) {
    dynmesh_gpu *gpu = mirror->gpu;
    dynmesh_gpu_write_args args = {
        .handle = copy->handle,
        .layout = &now->layout,
        .drawable = next,
        .mirror_user = mirror->user,
    };
    if (!gpu_plan_ranges(gpu, now, copy->version, &args)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for an upload's ranges");
    }
    dynmesh_error reason;
    dm_succeed(&reason);
    dynmesh_status answer =
        args.range_count ? gpu->host.write(gpu->host.user, &args, &reason) : DYNMESH_OK;
    if (answer != DYNMESH_OK) {
        answer = gpu_refused(mirror, "write", answer, &reason, error);
        if (answer == DYNMESH_HOST_FAILED && copy == &mirror->front) {
            dynmesh__gpu_reset_mirror(mirror, false);
        } else if (answer == DYNMESH_HOST_FAILED) {
            dynmesh__gpu_drop_copy(mirror, copy, false);
        }
        return answer;
    }
    copy->version = now->version;
    gpu->counters.writes += args.range_count > 0;
    gpu->counters.ranges += args.range_count;
    gpu->counters.bytes_written += args.size;
    return DYNMESH_OK;
}

// Gets a version that has primitives into the front copy, and gives `next` its handle.
static dynmesh_status gpu_send(dynmesh_mirror *mirror, const dynmesh_snapshot *now,
                               dynmesh_drawable *next, dynmesh_error *error) {
    if (gpu_check_sizes(mirror, now, error) || gpu_check_indices(mirror, now, error)) {
        return DYNMESH_TOO_LARGE;
    }
    dynmesh_status status = gpu_choose_copy(mirror, now, error);
    if (status != DYNMESH_OK) {
        return status;
    }
    dm_gpu_copy *copy = mirror->back.size ? &mirror->back : &mirror->front;
    next->handle = copy->handle;
    status = gpu_write_copy(mirror, copy, now, next, error);
    if (status == DYNMESH_OK && copy == &mirror->back) {
        dm_gpu_copy old = mirror->front;
        mirror->front = mirror->back;
        mirror->back = old;
        dynmesh__gpu_drop_copy(mirror, &mirror->back, false);
    }
    return status;
}

// A version with no primitives sends nothing, and keeps a small copy for the mesh's return.
static void gpu_skip(dynmesh_mirror *mirror, const dynmesh_snapshot *now) {
    dynmesh__gpu_drop_copy(mirror, &mirror->back, false);
    if (gpu_copy_is_wasteful(&mirror->front, now)) {
        dynmesh__gpu_drop_copy(mirror, &mirror->front, false);
    }
}

// ---- Showing -----------------------------------------------------------------------------------

static bool gpu_reserve_submeshes(dynmesh_mirror *mirror, uint32_t count) {
    if (count <= mirror->submesh_capacity) {
        return true;
    }
    dynmesh_submesh *room = dynmesh__grow(&mirror->gpu->allocator, mirror->submeshes, sizeof *room,
                                          count, &mirror->submesh_capacity);
    if (!room) {
        return false;
    }
    mirror->submeshes = room;
    mirror->drawable.submeshes = mirror->drawable.submesh_count ? room : NULL;
    return true;
}

// Makes `next` the drawable, with the mirror's own layout and submeshes in place of the snapshot's.
static void gpu_show(dynmesh_mirror *mirror, const dynmesh_drawable *next) {
    mirror->layout = *next->layout;
    mirror->drawable = *next;
    mirror->drawable.layout = &mirror->layout;
    mirror->drawable.submeshes = NULL;
    if (next->submesh_count) {
        memcpy(mirror->submeshes, next->submeshes, next->submesh_count * sizeof *next->submeshes);
        mirror->drawable.submeshes = mirror->submeshes;
    }
}

static dynmesh_status gpu_upload(dynmesh_mirror *mirror, const dynmesh_snapshot *now,
                                 dynmesh_error *error) {
    if (!gpu_reserve_submeshes(mirror, now->submesh_count)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a drawable's submeshes");
    }
    dynmesh_drawable next = {
        .version = now->version,
        .vertex_count = now->vertex_count,
        .index_count = now->index_count,
        .layout = &now->layout,
        .submeshes = now->submeshes,
        .submesh_count = now->submesh_count,
        .bounds = now->bounds,
    };
    if (dm_gpu_has_primitives(&next)) {
        dynmesh_status status = gpu_send(mirror, now, &next, error);
        if (status != DYNMESH_OK) {
            return status;
        }
    } else {
        gpu_skip(mirror, now);
    }
    gpu_show(mirror, &next);
    mirror->gpu->counters.uploads++;
    mirror->gpu->counters.bytes_if_whole += gpu_mesh_size(now);
    return DYNMESH_OK;
}

dynmesh_status dynmesh_upload_if_dirty(dynmesh_mirror *mirror, dynmesh_upload *upload,
                                       dynmesh_error *error) {
    dynmesh_status status = DYNMESH_OK;
    bool uploaded = false;
    if (!mirror) {
        status = DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "mirror is NULL");
    } else if (dynmesh_version(mirror->mesh) != mirror->drawable.version) {
        const dynmesh_snapshot *now = dynmesh_acquire(mirror->mesh);
        // The polled number can lag behind a snapshot that was acquired during its commit.
        if (now->version != mirror->drawable.version) {
            status = gpu_upload(mirror, now, error);
            uploaded = status == DYNMESH_OK;
        }
        dynmesh_release(now);
    }
    if (upload) {
        *upload = (dynmesh_upload){uploaded, dynmesh_mirror_version(mirror)};
    }
    return status == DYNMESH_OK ? dm_succeed(error) : status;
}
