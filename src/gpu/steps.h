// The steps that a round and a direct upload share. They are inline for the direct upload's sake.
#ifndef DYNMESH_GPU_STEPS_H
#define DYNMESH_GPU_STEPS_H

#include "device.h"

// For a version with primitives. Its submeshes point into the snapshot.
static inline void dm_describe(dynmesh_drawable *drawable, const dynmesh_snapshot *version,
                               const dm_copy *copy) {
    drawable->handle = copy->handle;
    drawable->mesh_id = version->mesh_id;
    drawable->version = version->version;
    drawable->vertex_count = version->vertex_count;
    drawable->index_count = version->index_count;
    drawable->layout = &copy->shared->layout;
    drawable->submeshes = version->submeshes;
    drawable->submesh_count = version->submesh_count;
    drawable->bounds = version->bounds;
}

// Offers the host the ranges in gpu->ranges. After DYNMESH_HOST_FAILED the copy must be given up.
DM_SPECIALISED dynmesh_status dm_call_write(dynmesh_mirror *mirror, dm_copy *copy,
                                            const dynmesh_snapshot *target, const dm_plan *plan,
                                            dynmesh_error *error) {
    dynmesh_gpu *gpu = mirror->gpu;
    dynmesh_drawable whole;
    dm_describe(&whole, target, copy);
    const dynmesh_gpu_write_args args = {.handle = copy->handle,
                                         .layout = whole.layout,
                                         .ranges = gpu->ranges,
                                         .range_count = plan->range_count,
                                         .size = (size_t)plan->size,
                                         .drawable = plan->completes ? &whole : NULL,
                                         .mirror_user = mirror->user};
    dynmesh_error reason;
    (void)dm_succeed(&reason);
    gpu->unfinished = true;
    dynmesh_status answer = gpu->host.write(gpu->host.user, &args, &reason);
    copy->used_until = answer == DYNMESH_RETRY ? copy->used_until : gpu->frame;
    if (answer) {
        return dynmesh__host_refused(mirror, "write", answer, &reason, error);
    }
    gpu->counters.writes++;
    gpu->counters.ranges += plan->range_count;
    gpu->counters.bytes_written += plan->size;
    copy->written_in = gpu->frame;
    copy->touched_in = gpu->call;
    return DYNMESH_OK;
}

// Makes the version the drawable, with the front copy's handle. With NULL, ends the drawable.
DM_SPECIALISED void dm_show_version(dynmesh_mirror *mirror, const dynmesh_snapshot *version) {
    dynmesh_drawable *drawable = &mirror->drawable;
    bool was_drawn = drawable->layout != NULL;
    if (!version) {
        *drawable = (dynmesh_drawable){.version = DYNMESH_NO_VERSION};
    } else if (!dm_has_primitives(&version->layout, version->vertex_count, version->index_count)) {
        *drawable = (dynmesh_drawable){.mesh_id = version->mesh_id, .version = version->version};
    } else {
        uint64_t since = was_drawn && drawable->mesh_id == version->mesh_id ? drawable->version
                                                                            : DYNMESH_NO_VERSION;
        dm_describe(drawable, version, mirror->front);
        drawable->submeshes = mirror->submeshes; // its own, so that it pins no snapshot
        for (dynmesh_range r = {0, 0};
             version->submesh_count &&
             dynmesh_next_change(version, DYNMESH_SUBMESHES, since, &r);) {
            memcpy(mirror->submeshes + r.first, version->submeshes + r.first,
                   r.count * sizeof(dynmesh_submesh));
        }
    }
    const dynmesh_gpu_host *host = &mirror->gpu->host;
    if (host->show && (was_drawn || drawable->layout)) {
        const dynmesh_gpu_show_args args = {drawable->layout ? drawable : NULL, mirror->user};
        host->show(host->user, &args);
    }
}

// The mirror has moved to a version of `size` bytes in all.
static inline void dm_count_switch(dynmesh_mirror *mirror, uint64_t size) {
    mirror->switches++;
    mirror->behind_since = 0;
    mirror->gpu->counters.uploads++;
    mirror->gpu->counters.bytes_if_whole += size;
}

#endif
