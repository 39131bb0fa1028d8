// The usual upload: one mirror's changes, written to the copy that it draws in a single write.
//
// This does just what a round would, in a third of the time, which counts with thousands of small
// meshes. Whatever is less usual it leaves untouched, for a round.
#include "steps.h"

static bool may_go_directly(const dynmesh_mirror *mirror) {
    return mirror->gpu->writes_any_range && mirror->group->member_count == 1 &&
           !mirror->upload.target && mirror->front && !mirror->spares && !mirror->lets_go;
}

// A copy is within the host's limits, so a version that fits it has only its indices in doubt.
static bool front_suits(const dynmesh_mirror *mirror, const dynmesh_snapshot *target,
                        uint64_t size) {
    const dm_copy *front = mirror->front;
    dynmesh_index_format format = target->layout.index_format;
    return target->mesh_id == front->mesh_id && !dm_shows_version(mirror, target->version) &&
           target->vertex_count <= front->vertex_capacity &&
           target->index_count <= front->index_capacity &&
           target->submesh_count <= mirror->submesh_capacity &&
           format == front->shared->layout.index_format &&
           !dm_copy_is_wasteful(front, target, size) &&
           dm_has_primitives(&target->layout, target->vertex_count, target->index_count) &&
           (format != DYNMESH_INDEX_16 ||
            target->vertex_count - 1 <= mirror->gpu->host.limits.max_index_16);
}

// Adds one array's changes to gpu->ranges. Returns false if that has too little room.
DM_SPECIALISED bool list_changes(const dynmesh_gpu *gpu, const dynmesh_snapshot *target,
                                 uint64_t since, uint32_t array, dm_plan *plan) {
    bool indices = array == DYNMESH_INDICES;
    const unsigned char *bytes = indices ? target->indices : target->vertices[array];
    uint32_t count = indices ? target->index_count : target->vertex_count;
    uint32_t stride = dm_stride(&target->layout, array);
    dynmesh_gpu_range *last = NULL;
    dynmesh_range change = {0, 0};
    for (uint32_t end = 0; end < count && dynmesh_next_change(target, array, since, &change);) {
        uint32_t first = stride == 2 ? change.first & ~1U : change.first;
        if (!last || (uint64_t)(first - end) * stride >= dm_max(gpu->host.limits.range_cost, 1)) {
            if (plan->range_count == gpu->range_capacity) {
                return false;
            }
            size_t offset = (size_t)first * stride;
            last = &gpu->ranges[plan->range_count++];
            *last = (dynmesh_gpu_range){array, first, 0, offset, 0, bytes + offset};
        }
        end = dm_padded(change.first + change.count, stride);
        last->count = end - last->first;
        plan->size += (size_t)last->count * stride - last->size;
        last->size = (size_t)last->count * stride;
    }
    return true;
}

static bool list_all_changes(const dynmesh_mirror *mirror, const dynmesh_snapshot *target,
                             dm_plan *plan) {
    for (uint32_t stream = 0; stream < target->stream_count; stream++) {
        if (!list_changes(mirror->gpu, target, mirror->front->version, stream, plan)) {
            return false;
        }
    }
    return list_changes(mirror->gpu, target, mirror->front->version, DYNMESH_INDICES, plan);
}

static dynmesh_status write_and_show(dynmesh_mirror *mirror, const dynmesh_snapshot *target,
                                     const dm_plan *plan, dynmesh_error *error) {
    dm_copy *front = mirror->front;
    dynmesh_status status =
        plan->range_count ? dm_call_write(mirror, front, target, plan, error) : DYNMESH_OK;
    if (status == DYNMESH_HOST_FAILED) {
        dynmesh__lose_front(mirror);
    }
    mirror->obstacle = status;
    mirror->group->refused = status && status != DYNMESH_DEVICE_LOST;
    mirror->group->known_cost = 0;
    if (!status) {
        front->version = target->version;
        dm_show_version(mirror, target);
    }
    return status;
}

bool dynmesh__upload_directly(dynmesh_mirror *mirror, uint64_t *room, dynmesh_status *status,
                              dynmesh_error *error) {
    if (!may_go_directly(mirror)) {
        return false;
    }
    const dynmesh_snapshot *current = dynmesh_acquire(mirror->mesh);
    const dynmesh_snapshot *target = current ? current : mirror->aim;
    uint64_t size = target ? dm_sent_size(mirror->gpu, target) : 0;
    dm_plan plan = {.completes = true};
    bool goes = target && front_suits(mirror, target, size) &&
                list_all_changes(mirror, target, &plan) && plan.size <= *room;
    if (goes) {
        *status = write_and_show(mirror, target, &plan, error);
        if (*status) {
            dynmesh__settle_mirror(mirror);
        } else {
            *room -= plan.size;
            dm_count_switch(mirror, size);
            // If the mesh has moved on already, its version differs from this one.
            mirror->gpu->watches[mirror->watch].settled =
                current ? target->version : DYNMESH_NO_VERSION;
        }
    }
    dynmesh_release(current);
    return goes;
}
