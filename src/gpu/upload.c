// One round of a group, from top to bottom: pin the versions, choose copies, write, switch.
#include "steps.h"

static bool target_has_primitives(const dynmesh_snapshot *target) {
    return dm_has_primitives(&target->layout, target->vertex_count, target->index_count);
}

// Whether the host has frames in which a copy cannot be written.
static bool copies_take_turns(const dynmesh_gpu *gpu) {
    return gpu->host.limits.idle_writes_only || gpu->host.limits.one_write_per_frame;
}

static uint32_t count_uploads(const dynmesh_group *group) {
    uint32_t count = 0;
    for (const dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        count += mirror->upload.target != NULL;
    }
    return count;
}

bool dynmesh__round_started(const dynmesh_group *group) {
    const dynmesh_mirror *mirror = group->members;
    while (mirror && !mirror->upload.started) {
        mirror = mirror->next_member;
    }
    return mirror != NULL;
}

void dynmesh__round_drop(dynmesh_group *group) {
    for (dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        dynmesh__upload_drop(mirror);
    }
}

// ---- Pin ---------------------------------------------------------------------------------------

// Takes over `current`, the version of the mirror's mesh if it has one.
static void pin_target(dynmesh_mirror *mirror, const dynmesh_snapshot *current) {
    const dynmesh_snapshot *target = current ? current : dynmesh_retain(mirror->aim);
    if (target && target->mesh_id == mirror->drawable.mesh_id &&
        target->version == mirror->drawable.version) {
        dynmesh_release(target);
    } else {
        mirror->upload.target = target;
    }
}

static void pin_targets(dynmesh_group *group) {
    dynmesh_gpu *gpu = group->gpu;
    if (group->member_count == 1) {
        pin_target(group->members, dynmesh_acquire(group->members->mesh));
        return;
    }
    uint32_t count = 0;
    for (const dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        gpu->group_meshes[count++] = mirror->mesh;
    }
    dynmesh_acquire_all(gpu->group_meshes, count, gpu->group_snapshots);
    count = 0;
    for (dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        pin_target(mirror, gpu->group_snapshots[count++]);
    }
}

static dynmesh_status admit_target(dynmesh_mirror *mirror, dynmesh_error *error) {
    const dynmesh_gpu *gpu = mirror->gpu;
    const dynmesh_snapshot *target = mirror->upload.target;
    if (copies_take_turns(gpu) && gpu->frame == 0) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "the host declares %s, so call dynmesh_gpu_begin_frame first",
                       gpu->host.limits.idle_writes_only ? "idle_writes_only"
                                                         : "one_write_per_frame");
    }
    if (target->submesh_count > mirror->submesh_capacity) {
        size_t capacity = mirror->submesh_capacity;
        dynmesh_submesh *room = dynmesh__grow(&gpu->allocator, mirror->submeshes, sizeof *room,
                                              target->submesh_count, &capacity);
        if (!room) {
            return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for %u submeshes",
                           target->submesh_count);
        }
        mirror->submesh_capacity = (uint32_t)capacity;
        mirror->submeshes = room;
        mirror->drawable.submeshes = room;
    }
    mirror->upload.size = dm_sent_size(gpu, target);
    mirror->upload.written = !target_has_primitives(target);
    return mirror->upload.written ? DYNMESH_OK : dynmesh__check_host_limits(mirror, target, error);
}

dynmesh_status dynmesh__round_begin(dynmesh_group *group, dynmesh_error *error) {
    if (count_uploads(group)) {
        return DYNMESH_OK;
    }
    pin_targets(group);
    for (dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        dynmesh_status status = mirror->upload.target ? admit_target(mirror, error) : DYNMESH_OK;
        if (status) {
            dynmesh__round_drop(group);
            mirror->obstacle = status;
            return status;
        }
    }
    return DYNMESH_OK;
}

// ---- Choose ------------------------------------------------------------------------------------

// A write to the front copy cannot be taken back if another mirror's then fails. So `may_write` is
// false in a round of several.
static bool front_can_serve(const dynmesh_mirror *mirror, bool may_write) {
    const dynmesh_snapshot *target = mirror->upload.target;
    return dynmesh__copy_can_hold(mirror->gpu, mirror->front, target) &&
           ((may_write && dynmesh__copy_is_writable(mirror, mirror->front)) ||
            dynmesh__write_cost(mirror->gpu, mirror->front, target, (dm_cursor){0, 0}) == 0);
}

static bool prefers_front(const dynmesh_mirror *mirror, bool may_write) {
    return front_can_serve(mirror, may_write) &&
           !dm_copy_is_wasteful(mirror->front, mirror->upload.target, mirror->upload.size);
}

uint64_t dynmesh__round_cost(const dynmesh_group *group, bool in_place) {
    bool may_write = in_place && count_uploads(group) == 1;
    uint64_t cost = 0;
    for (const dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        const dm_upload *upload = &mirror->upload;
        if (upload->target && !upload->written) {
            const dm_copy *copy = upload->copy ? upload->copy
                                  : prefers_front(mirror, may_write)
                                      ? mirror->front
                                      : dynmesh__best_spare(mirror, upload->target);
            cost += dynmesh__write_cost(group->gpu, copy, upload->target, upload->cursor);
        }
    }
    return cost;
}

static dynmesh_status choose_copy(dynmesh_mirror *mirror, bool in_place, bool alone,
                                  dynmesh_error *error) {
    dm_upload *upload = &mirror->upload;
    if (prefers_front(mirror, in_place && alone)) {
        upload->copy = mirror->front;
        return DYNMESH_OK;
    }
    upload->hides = !in_place || !alone || copies_take_turns(mirror->gpu);
    dynmesh_status status = dynmesh__obtain_copy(mirror, upload->target, &upload->copy, error);
    // A host that has no room for another copy can still have the version, in the one it has.
    if (status == DYNMESH_HOST_FAILED && front_can_serve(mirror, alone)) {
        upload->copy = mirror->front;
        return DYNMESH_OK;
    }
    return status;
}

// ---- Write -------------------------------------------------------------------------------------

static dynmesh_status send_plan(dynmesh_mirror *mirror, const dm_plan *plan, dynmesh_error *error) {
    dm_upload *upload = &mirror->upload;
    dm_copy *copy = upload->copy;
    dynmesh_status answer = dm_call_write(mirror, copy, upload->target, plan, error);
    upload->started = upload->started || answer == DYNMESH_OK;
    if (answer == DYNMESH_HOST_FAILED) {
        upload->copy = NULL;
        if (copy == mirror->front) {
            dynmesh__lose_front(mirror);
        } else {
            dynmesh__retire_copy(mirror->gpu, copy);
        }
    }
    return answer;
}

static dynmesh_status write_upload(dynmesh_mirror *mirror, dm_allowance *allowance,
                                   dynmesh_error *error) {
    dm_upload *upload = &mirror->upload;
    bool may_split = upload->copy != mirror->front && !mirror->gpu->host.limits.whole_arrays;
    dm_plan plan;
    if (!dynmesh__plan_write(mirror->gpu, upload, may_split, allowance, &plan)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for an upload's ranges");
    }
    dynmesh_status status = plan.range_count ? send_plan(mirror, &plan, error) : DYNMESH_OK;
    if (status) {
        return status;
    }
    allowance->spent += plan.size;
    allowance->overshot_by = plan.size > allowance->bytes ? mirror : allowance->overshot_by;
    allowance->bytes -= plan.size < allowance->bytes ? plan.size : allowance->bytes;
    upload->cursor = plan.next;
    upload->written = plan.completes;
    if (!upload->written) {
        return DYNMESH_PENDING;
    }
    upload->copy->mesh_id = upload->target->mesh_id;
    upload->copy->version = upload->target->version;
    return DYNMESH_OK;
}

// ---- Switch ------------------------------------------------------------------------------------

static void switch_mirror(dynmesh_mirror *mirror) {
    dynmesh_gpu *gpu = mirror->gpu;
    dm_upload *upload = &mirror->upload;
    // A version with no primitives has no copy, and keeps a small one for the mesh's return.
    bool replaces = upload->copy ? upload->copy != mirror->front
                                 : dm_copy_is_wasteful(mirror->front, upload->target, upload->size);
    dm_copy *old = replaces ? dynmesh__take_front(mirror) : NULL;
    mirror->front = replaces ? upload->copy : mirror->front;
    dm_show_version(mirror, upload->target);
    if (old && upload->hides) {
        dynmesh__shelve_copy(mirror, old);
    } else {
        dynmesh__retire_copy(gpu, old);
    }
    dynmesh__prune_copies(mirror, 0, upload->target);
    dm_count_switch(mirror, upload->size);
    dynmesh__upload_drop(mirror);
}

static dynmesh_status write_uploads(dynmesh_group *group, bool in_place, dm_allowance *allowance,
                                    dynmesh_error *error) {
    bool alone = count_uploads(group) == 1;
    for (dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        if (mirror->upload.target && !mirror->upload.written) {
            dynmesh_status status =
                mirror->upload.copy ? DYNMESH_OK : choose_copy(mirror, in_place, alone, error);
            status = status ? status : write_upload(mirror, allowance, error);
            mirror->obstacle = status;
            if (status) {
                return status;
            }
        }
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__round_run(dynmesh_group *group, bool in_place, dm_allowance *allowance,
                                  dynmesh_error *error) {
    dynmesh_status status = write_uploads(group, in_place, allowance, error);
    group->refused = status && status != DYNMESH_PENDING && status != DYNMESH_DEVICE_LOST;
    group->known_cost = status ? group->known_cost : 0;
    if (status == DYNMESH_DEVICE_LOST) {
        return status; // dropping the round would destroy its copies as if the device were alive
    }
    if (status) {
        // After a failure the next round starts from newer versions, which may be what cures it.
        // The copies that this one has completed become spares, so their bytes are not sent twice.
        bool waits = status == DYNMESH_PENDING || status == DYNMESH_RETRY;
        bool started = dynmesh__round_started(group);
        group->wasted_in = started && !waits ? group->gpu->flushes : group->wasted_in;
        if (!waits || !started) {
            dynmesh__round_drop(group);
        }
        return status;
    }
    for (dynmesh_mirror *mirror = group->members; mirror; mirror = mirror->next_member) {
        if (mirror->upload.target) {
            switch_mirror(mirror);
        }
    }
    return DYNMESH_OK;
}

static dynmesh_status upload_group(dynmesh_group *group, dynmesh_error *error) {
    dynmesh_status status = dynmesh__round_begin(group, error);
    return status ? status : dynmesh__round_run(group, true, &DM_NO_LIMIT, error);
}

dynmesh_status dynmesh__catch_up_group(dynmesh_group *group, dynmesh_error *error) {
    // A round that is under way may be for older versions.
    dynmesh_status status = count_uploads(group) ? upload_group(group, error) : DYNMESH_OK;
    return status ? status : upload_group(group, error);
}
