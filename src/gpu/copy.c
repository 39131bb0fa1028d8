// Copies on the GPU: how large to make them, which can be reused, and when they may be destroyed.
#include "device.h"

// More spares than this, all busy, means that frames are not completing.
#define DM_MAX_SPARE_COPIES 8U

static uint64_t padded_size(const dynmesh_gpu *gpu, const dynmesh_snapshot *version,
                            uint32_t array) {
    return (uint64_t)dm_padded_count(gpu, version, array) * dm_sent_stride(gpu, version, array);
}

// ---- The host's limits and refusals ------------------------------------------------------------

// Looks only at what changed: the indices in the front copy have passed already.
static dynmesh_status check_16_bit_indices(const dynmesh_mirror *mirror,
                                           const dynmesh_snapshot *target, dynmesh_error *error) {
    const dynmesh_gpu *gpu = mirror->gpu;
    uint32_t limit = gpu->host.limits.max_index_16;
    if (dm_sent_stride(gpu, target, DYNMESH_INDICES) != 2 || target->vertex_count - 1 <= limit) {
        return DYNMESH_OK;
    }
    uint32_t up_to = gpu->host.limits.index_16_up_to;
    bool was_wide = up_to && mirror->front && mirror->front->vertex_count > up_to;
    uint64_t since = was_wide ? DYNMESH_NO_VERSION : dm_copy_since(mirror->front, target);
    const char *cure =
        up_to ? "have fewer vertices, or more than index_16_up_to" : "use 32-bit indices";
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(target, DYNMESH_INDICES, since, &r);) {
        for (uint32_t i = r.first; i < r.first + r.count; i++) {
            uint32_t index = dm_index_to_send(target, i);
            if (index > limit) {
                return DM_FAIL_AT(error, DYNMESH_TOO_LARGE, DYNMESH_INDICES, i,
                                  "index %u at indices[%u] is above the host's max_index_16 of %u: "
                                  "%s (mirror \"%s\")",
                                  index, i, limit, cure, mirror->name);
            }
        }
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__check_host_limits(const dynmesh_mirror *mirror,
                                          const dynmesh_snapshot *target, dynmesh_error *error) {
    const dynmesh_gpu_limits *limits = &mirror->gpu->host.limits;
    if (target->vertex_count > limits->max_vertex_count) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE,
                       "the mesh has %u vertices, but the host's max_vertex_count is %u: split it "
                       "(mirror \"%s\")",
                       target->vertex_count, limits->max_vertex_count, mirror->name);
    }
    bool all_fit = mirror->upload.size <= limits->max_buffer_size;
    for (uint32_t array = 0; !all_fit && array < DYNMESH_MAX_ARRAYS; array++) {
        uint64_t size = padded_size(mirror->gpu, target, array);
        if (size > limits->max_buffer_size) {
            return DM_FAIL_AT(
                error, DYNMESH_TOO_LARGE, array, DYNMESH_NONE,
                "%s %llu bytes, but the host's max_buffer_size is %zu (mirror \"%s\")",
                array == DYNMESH_INDICES ? "the indices need" : "a stream needs",
                (unsigned long long)size, limits->max_buffer_size, mirror->name);
        }
    }
    return check_16_bit_indices(mirror, target, error);
}

dynmesh_status dynmesh__host_refused(dynmesh_mirror *mirror, const char *callback,
                                     dynmesh_status answer, dynmesh_error *reason,
                                     dynmesh_error *error) {
    dynmesh_gpu *gpu = mirror->gpu;
    const char *outcome = "failed";
    if (answer == DYNMESH_RETRY) {
        outcome = "asked for a retry";
    } else if (answer == DYNMESH_DEVICE_LOST) {
        outcome = "found the device lost";
    } else {
        answer = DYNMESH_HOST_FAILED;
    }
    *(answer == DYNMESH_RETRY ? &gpu->counters.retries : &gpu->counters.failures) += 1;
    reason->message[sizeof reason->message - 1] = '\0';
    return DM_FAIL(error, answer, "the host's %s %s%s%s (mirror \"%s\")", callback, outcome,
                   reason->message[0] ? ": " : "", reason->message, mirror->name);
}

// ---- Reusing -----------------------------------------------------------------------------------

static bool is_frozen(const dynmesh_gpu *gpu, const dynmesh_layout *layout, uint32_t array) {
    return gpu->host.limits.frozen_arrays >> array & 1 && dm_stride(layout, array);
}

bool dynmesh__copy_can_hold(const dynmesh_gpu *gpu, const dm_copy *copy,
                            const dynmesh_snapshot *target) {
    // The layouts of one mesh's versions differ only in the width of their indices.
    if (!copy || copy->vertex_capacity < target->vertex_count ||
        copy->index_capacity < target->index_count ||
        (uint32_t)copy->shared->layout.index_format !=
            dm_sent_stride(gpu, target, DYNMESH_INDICES) ||
        (copy->mesh_id != target->mesh_id &&
         !dynmesh__is_sent_layout(gpu, &copy->shared->layout, target))) {
        return false;
    }
    if (gpu->host.limits.exact_counts &&
        (copy->vertex_count != target->vertex_count || copy->index_count != target->index_count)) {
        return false;
    }
    for (uint32_t array = 0; gpu->host.limits.frozen_arrays >> array; array++) {
        if (!is_frozen(gpu, &target->layout, array)) {
            continue;
        }
        bool same_count = array == DYNMESH_INDICES ? copy->index_count == target->index_count
                                                   : copy->vertex_count == target->vertex_count;
        if (!same_count || (copy->version != DYNMESH_NO_VERSION &&
                            dynmesh_next_change(target, array, dm_copy_since(copy, target),
                                                &(dynmesh_range){0, 0}))) {
            return false;
        }
    }
    return true;
}

static bool copy_suits(const dynmesh_gpu *gpu, const dm_copy *copy,
                       const dynmesh_snapshot *target) {
    return dynmesh__copy_can_hold(gpu, copy, target) &&
           !dm_copy_is_wasteful(copy, target, dm_sent_size(gpu, target));
}

// The last frame that may have drawn a front copy.
static uint64_t last_frame_drawn(const dynmesh_gpu *gpu) {
    return gpu->before_draws && gpu->frame ? gpu->frame - 1 : gpu->frame;
}

bool dynmesh__copy_is_writable(const dynmesh_mirror *mirror, const dm_copy *copy) {
    const dynmesh_gpu *gpu = mirror->gpu;
    if (gpu->host.limits.one_write_per_frame && copy->written_in == gpu->frame) {
        return false;
    }
    uint64_t drawn_until = copy == mirror->front ? last_frame_drawn(gpu) : copy->drawn_until;
    return !gpu->host.limits.idle_writes_only || drawn_until <= gpu->completed;
}

dm_copy *dynmesh__best_spare(const dynmesh_mirror *mirror, const dynmesh_snapshot *target) {
    dm_copy *copy = mirror->spares; // the last to be shelved comes first
    while (copy &&
           !(dynmesh__copy_is_writable(mirror, copy) && copy_suits(mirror->gpu, copy, target))) {
        copy = copy->next;
    }
    return copy;
}

// ---- Finding by handle --------------------------------------------------------------------------

static dm_copy **bucket_of_handle(const dynmesh_gpu *gpu, const void *handle) {
    uint64_t hash = (uint64_t)(uintptr_t)handle * 0x9E3779B97F4A7C15U;
    return &gpu->buckets[(size_t)(hash >> 32) & (gpu->bucket_count - 1)];
}

static void add_to_bucket(const dynmesh_gpu *gpu, dm_copy *copy) {
    copy->bucket_link = bucket_of_handle(gpu, copy->handle);
    copy->next_in_bucket = *copy->bucket_link;
    if (copy->next_in_bucket) {
        copy->next_in_bucket->bucket_link = &copy->next_in_bucket;
    }
    *copy->bucket_link = copy;
}

static void remove_from_bucket(const dm_copy *copy) {
    *copy->bucket_link = copy->next_in_bucket;
    if (copy->next_in_bucket) {
        copy->next_in_bucket->bucket_link = copy->bucket_link;
    }
}

// Keeps a bucket for each copy, and one more. Returns false if out of memory.
static bool make_room_in_buckets(dynmesh_gpu *gpu) {
    size_t old_count = gpu->bucket_count;
    if (gpu->held_count < old_count) {
        return true;
    }
    size_t count = old_count ? 2 * old_count : 8;
    dm_copy **buckets = dm_allocate(&gpu->allocator, count * sizeof(void *));
    if (!buckets) {
        return false;
    }
    memset(buckets, 0, count * sizeof(void *));
    dm_copy **old = gpu->buckets;
    gpu->buckets = buckets;
    gpu->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (dm_copy *copy = old[i], *next; copy; copy = next) {
            next = copy->next_in_bucket;
            add_to_bucket(gpu, copy);
        }
    }
    dm_free(&gpu->allocator, old, old_count * sizeof(void *));
    return true;
}

dm_copy *dynmesh__find_copy(const dynmesh_gpu *gpu, const void *handle) {
    dm_copy *copy = gpu->buckets ? *bucket_of_handle(gpu, handle) : NULL;
    while (copy && copy->handle != handle) {
        copy = copy->next_in_bucket;
    }
    return copy;
}

// ---- Creating ----------------------------------------------------------------------------------

// Most meshes never change size, so a count gets headroom only once it has been seen to move.
// Likewise, only a copy that replaces another gets the `room` that the mesh has reserved.
static uint32_t copy_capacity(uint32_t count, uint32_t room, uint32_t before, bool shrinking,
                              uint32_t element_size, size_t most_bytes) {
    uint32_t capacity = dm_padded(count, element_size);
    if (before && before != capacity) {
        bool holds = before > capacity && !shrinking;
        capacity = dm_padded(holds ? before : count + count / 2, element_size);
    }
    capacity = before ? dm_max(capacity, dm_padded(room, element_size)) : capacity;
    size_t most = element_size ? most_bytes / 4 * 4 / element_size : 0;
    return capacity < most ? capacity : (uint32_t)most;
}

static dynmesh_gpu_create_args plan_copy(const dynmesh_mirror *mirror,
                                         const dynmesh_snapshot *target,
                                         const dynmesh_layout *layout, bool with_reserve) {
    const dynmesh_gpu *gpu = mirror->gpu;
    const dynmesh_gpu_limits *limits = &gpu->host.limits;
    const dm_copy *front = limits->exact_counts ? NULL : mirror->front; // to judge headroom by
    bool shrinking = dm_copy_is_wasteful(front, target, mirror->upload.size);
    uint32_t vertices_before = front ? front->vertex_capacity : 0;
    uint32_t indices_before =
        front && !is_frozen(gpu, layout, DYNMESH_INDICES) ? front->index_capacity : 0;
    uint32_t widest = 0;
    for (uint32_t stream = 0; stream < target->stream_count; stream++) {
        widest = dm_max(widest, layout->strides[stream]);
        vertices_before = is_frozen(gpu, layout, stream) ? 0 : vertices_before;
    }
    dynmesh_gpu_create_args args = {
        .layout = layout, .name = mirror->name, .mirror_user = mirror->user};
    args.vertex_capacity =
        dm_min(copy_capacity(target->vertex_count, with_reserve ? target->vertex_room : 0,
                             vertices_before, shrinking, widest, limits->max_buffer_size),
               limits->max_vertex_count);
    args.index_capacity =
        copy_capacity(target->index_count, with_reserve ? target->index_room : 0, indices_before,
                      shrinking, dm_stride(layout, DYNMESH_INDICES), limits->max_buffer_size);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size_t capacity = array == DYNMESH_INDICES ? args.index_capacity : args.vertex_capacity;
        args.sizes[array] = capacity * dm_stride(layout, array);
    }
    // The padding of an odd number of 16-bit indices would be drawn, so only `sizes` includes it.
    args.index_capacity = limits->exact_counts ? target->index_count : args.index_capacity;
    return args;
}

static void free_copy(dynmesh_gpu *gpu, dm_copy *copy) {
    dynmesh__unshare_layout(gpu, copy->shared);
    dm_free(&gpu->allocator, copy, sizeof *copy);
}

// A host that has no room for the reserve may still have room for the mesh.
static dynmesh_status ask_for_copy(dynmesh_mirror *mirror, const dynmesh_snapshot *target,
                                   dm_copy *copy, dynmesh_error *reason) {
    const dynmesh_gpu_host *host = &mirror->gpu->host;
    dynmesh_gpu_create_args args = plan_copy(mirror, target, &copy->shared->layout, true);
    dynmesh_status answer = host->create(host->user, &args, &copy->handle, reason);
    if (answer != DYNMESH_OK && answer != DYNMESH_RETRY) {
        const dynmesh_gpu_create_args less = plan_copy(mirror, target, args.layout, false);
        if (memcmp(less.sizes, args.sizes, sizeof args.sizes) != 0) {
            args = less;
            answer = host->create(host->user, &args, &copy->handle, reason);
        }
    }
    copy->vertex_capacity = args.vertex_capacity;
    copy->index_capacity = args.index_capacity;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        copy->size += args.sizes[array];
    }
    return answer;
}

static dynmesh_status create_copy(dynmesh_mirror *mirror, const dynmesh_snapshot *target,
                                  dm_copy **made, dynmesh_error *error) {
    dynmesh_gpu *gpu = mirror->gpu;
    dm_shared_layout *shared =
        make_room_in_buckets(gpu) ? dynmesh__share_layout(gpu, target) : NULL;
    dm_copy *copy = shared ? dm_allocate(&gpu->allocator, sizeof *copy) : NULL;
    if (!copy) {
        dynmesh__unshare_layout(gpu, shared);
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a copy's record");
    }
    *copy = (dm_copy){.shared = shared,
                      .mirror = mirror,
                      .mirror_user = mirror->user,
                      .mesh_id = target->mesh_id,
                      .version = DYNMESH_NO_VERSION,
                      .used_until = gpu->frame,
                      .touched_in = gpu->call,
                      .vertex_count = target->vertex_count,
                      .index_count = target->index_count};
    dynmesh_error reason;
    (void)dm_succeed(&reason);
    gpu->unfinished = true;
    dynmesh_status answer = ask_for_copy(mirror, target, copy, &reason);
    if (answer != DYNMESH_OK) {
        free_copy(gpu, copy);
        return dynmesh__host_refused(mirror, "create", answer, &reason, error);
    }
    add_to_bucket(gpu, copy);
    gpu->held_count++;
    gpu->counters.copies_created++;
    gpu->counters.bytes_held += copy->size;
    *made = copy;
    return DYNMESH_OK;
}

dynmesh_status dynmesh__obtain_copy(dynmesh_mirror *mirror, const dynmesh_snapshot *target,
                                    dm_copy **copy, dynmesh_error *error) {
    dynmesh__prune_copies(mirror, 0, target);
    dm_copy *best = dynmesh__best_spare(mirror, target);
    uint32_t busy = 0;
    for (dm_copy **link = &mirror->spares; *link; link = &(*link)->next, busy++) {
        if (*link == best) {
            *link = best->next;
            *copy = best;
            return DYNMESH_OK;
        }
    }
    if (busy >= DM_MAX_SPARE_COPIES) {
        return DM_FAIL(error, DYNMESH_RETRY,
                       "all %u copies are in flight: frame %llu is the last that has completed "
                       "(mirror \"%s\")",
                       busy + 1, (unsigned long long)mirror->gpu->completed, mirror->name);
    }
    return create_copy(mirror, target, copy, error);
}

// ---- Retiring ----------------------------------------------------------------------------------

dm_copy *dynmesh__take_front(dynmesh_mirror *mirror) {
    dm_copy *copy = mirror->front;
    mirror->front = NULL;
    if (copy) {
        copy->drawn_until = last_frame_drawn(mirror->gpu);
    }
    return copy;
}

void dynmesh__shelve_copy(dynmesh_mirror *mirror, dm_copy *copy) {
    copy->shelved_at = mirror->gpu->flushes;
    copy->next = mirror->spares;
    mirror->spares = copy;
}

void dynmesh__retire_copy(dynmesh_gpu *gpu, dm_copy *copy) {
    if (!copy) {
        return;
    }
    if (copy->mirror) {
        remove_from_bucket(copy);
        copy->mirror = NULL;
        gpu->held_count--;
    }
    if (!gpu->losing && (copy->drawn_until > gpu->completed || copy->used_until > gpu->completed)) {
        copy->next = gpu->retired;
        gpu->retired = copy;
        return;
    }
    const dynmesh_gpu_destroy_args args = {copy->handle, gpu->losing, copy->mirror_user};
    gpu->unfinished = true;
    gpu->host.destroy(gpu->host.user, &args);
    gpu->counters.bytes_held -= copy->size;
    free_copy(gpu, copy);
}

void dynmesh__reap_copies(dynmesh_gpu *gpu) {
    dm_copy *copy = gpu->retired;
    gpu->retired = NULL;
    for (dm_copy *next; copy; copy = next) {
        next = copy->next;
        dynmesh__retire_copy(gpu, copy);
    }
}

static void renumber_copy(dm_copy *copy, uint64_t frame) {
    if (copy) {
        copy->drawn_until = copy->drawn_until < frame ? copy->drawn_until : frame;
        copy->used_until = copy->used_until < frame ? copy->used_until : frame;
        copy->written_in = copy->written_in < frame ? copy->written_in : frame;
    }
}

void dynmesh__renumber_copies(dynmesh_gpu *gpu) {
    for (dm_copy *copy = gpu->retired; copy; copy = copy->next) {
        renumber_copy(copy, gpu->frame);
    }
    for (size_t i = 0; i < gpu->mirror_count; i++) {
        dynmesh_mirror *mirror = gpu->watches[i].mirror;
        renumber_copy(mirror->front, gpu->frame);
        renumber_copy(mirror->upload.copy, gpu->frame);
        for (dm_copy *copy = mirror->spares; copy; copy = copy->next) {
            renumber_copy(copy, gpu->frame);
        }
    }
}

void dynmesh__prune_copies(dynmesh_mirror *mirror, uint64_t shelved_before,
                           const dynmesh_snapshot *target) {
    for (dm_copy **link = &mirror->spares; *link;) {
        dm_copy *copy = *link;
        if (copy->shelved_at < shelved_before ||
            (target && !copy_suits(mirror->gpu, copy, target))) {
            *link = copy->next;
            dynmesh__retire_copy(mirror->gpu, copy);
        } else {
            link = &copy->next;
        }
    }
}
