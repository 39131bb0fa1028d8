// Mirrors and groups: their lives and their sources.
#include "device.h"

// ---- Sources -----------------------------------------------------------------------------------

// Takes over the reference to `aim`.
static void set_source(dynmesh_mirror *mirror, dynmesh_mesh *mesh, const dynmesh_snapshot *aim,
                       bool lets_go) {
    dynmesh_follow(mesh);
    dynmesh_unfollow(mirror->mesh);
    dynmesh_release(mirror->aim);
    const dynmesh_snapshot *any = mesh ? dynmesh_acquire(mesh) : dynmesh_retain(aim);
    uint64_t source_id = any ? any->mesh_id : 0;
    mirror->group->known_cost = source_id == mirror->source_id ? mirror->group->known_cost : 0;
    mirror->source_id = source_id;
    dynmesh_release(any);
    mirror->mesh = mesh;
    mirror->aim = aim;
    mirror->lets_go = lets_go;
    dynmesh__settle_mirror(mirror);
}

void dynmesh_mirror_detach(dynmesh_mirror *mirror) {
    if (mirror) {
        set_source(mirror, NULL,
                   mirror->mesh ? dynmesh_acquire(mirror->mesh) : dynmesh_retain(mirror->aim),
                   true);
        (void)dynmesh__finish_call(mirror->gpu, DYNMESH_OK, NULL);
    }
}

void dynmesh_mirror_set_mesh(dynmesh_mirror *mirror, dynmesh_mesh *mesh) {
    if (mirror && mesh) {
        set_source(mirror, mesh, NULL, false);
    } else {
        dynmesh_mirror_detach(mirror);
    }
}

void dynmesh_mirror_set_snapshot(dynmesh_mirror *mirror, const dynmesh_snapshot *snapshot) {
    if (mirror && snapshot) {
        set_source(mirror, NULL, dynmesh_retain(snapshot), false);
    } else {
        dynmesh_mirror_detach(mirror);
    }
}

static dynmesh_status check_priority(dynmesh_priority priority, dynmesh_error *error) {
    if ((uint32_t)priority > DYNMESH_PRIORITY_URGENT) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "unknown priority %d", (int)priority);
    }
    return dm_succeed(error);
}

dynmesh_status dynmesh_mirror_set_priority(dynmesh_mirror *mirror, dynmesh_priority priority,
                                           dynmesh_error *error) {
    if (!mirror) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "mirror is NULL");
    }
    dynmesh_status status = check_priority(priority, error);
    mirror->priority = status ? mirror->priority : priority;
    return status;
}

// ---- Groups ------------------------------------------------------------------------------------

dynmesh_status dynmesh_group_create(dynmesh_gpu *gpu, dynmesh_group **group, dynmesh_error *error) {
    if (group) {
        *group = NULL;
    }
    if (!gpu || !group) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", gpu ? "group" : "gpu");
    }
    dm_listed_group *made = dm_allocate(&gpu->allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a group");
    }
    *made = (dm_listed_group){.group = {.gpu = gpu}, .next = gpu->groups, .link = &gpu->groups};
    if (made->next) {
        made->next->link = &made->next;
    }
    gpu->groups = made;
    *group = &made->group;
    return dm_succeed(error);
}

static void move_to_group(dynmesh_mirror *mirror, dynmesh_group *group) {
    if (mirror->group) {
        *mirror->member_link = mirror->next_member;
        if (mirror->next_member) {
            mirror->next_member->member_link = mirror->member_link;
        }
        mirror->group->member_count--;
        mirror->group->known_cost = 0;
    }
    mirror->group = group;
    mirror->next_member = group->members;
    mirror->member_link = &group->members;
    if (group->members) {
        group->members->member_link = &mirror->next_member;
    }
    group->members = mirror;
    group->member_count++;
}

void dynmesh_group_destroy(dynmesh_group *group) {
    if (!group) {
        return;
    }
    for (dynmesh_mirror *mirror = group->members, *next; mirror; mirror = next) {
        next = mirror->next_member;
        move_to_group(mirror, &mirror->alone);
    }
    dm_listed_group *listed = (dm_listed_group *)group;
    *listed->link = listed->next;
    if (listed->next) {
        listed->next->link = listed->link;
    }
    dm_free(&group->gpu->allocator, listed, sizeof *listed);
}

static dynmesh_status make_room_in_group(dynmesh_gpu *gpu, const dynmesh_group *group,
                                         dynmesh_error *error) {
    if (!group) {
        return DYNMESH_OK;
    }
    if (group->gpu != gpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the group is of another dynmesh_gpu");
    }
    size_t count = (size_t)group->member_count + 1;
    void *meshes = dynmesh__grow(&gpu->allocator, gpu->group_meshes, sizeof(void *), count,
                                 &gpu->group_mesh_capacity);
    gpu->group_meshes = meshes ? meshes : gpu->group_meshes;
    void *snapshots = dynmesh__grow(&gpu->allocator, gpu->group_snapshots, sizeof(void *), count,
                                    &gpu->group_snapshot_capacity);
    gpu->group_snapshots = snapshots ? snapshots : gpu->group_snapshots;
    if (!meshes || !snapshots) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a group's members");
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_mirror_set_group(dynmesh_mirror *mirror, dynmesh_group *group,
                                        dynmesh_error *error) {
    if (!mirror) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "mirror is NULL");
    }
    dynmesh_status status = make_room_in_group(mirror->gpu, group, error);
    if (status) {
        return status;
    }
    move_to_group(mirror, group ? group : &mirror->alone);
    return dm_succeed(error);
}

// ---- Lives -------------------------------------------------------------------------------------

static bool make_room_for_mirror(dynmesh_gpu *gpu) {
    size_t count = gpu->mirror_count + 1;
    dm_mirror_watch *watches =
        dynmesh__grow(&gpu->allocator, gpu->watches, sizeof *watches, count, &gpu->watch_capacity);
    gpu->watches = watches ? watches : gpu->watches;
    dm_turn *turns =
        dynmesh__grow(&gpu->allocator, gpu->turns, sizeof *turns, 2 * count, &gpu->turn_capacity);
    gpu->turns = turns ? turns : gpu->turns;
    return watches && turns;
}

dynmesh_status dynmesh_mirror_create(dynmesh_gpu *gpu, const dynmesh_mirror_desc *desc,
                                     dynmesh_mirror **mirror, dynmesh_error *error) {
    if (mirror) {
        *mirror = NULL;
    }
    if (!gpu || !desc || !mirror) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !gpu ? "gpu" : (!desc ? "desc" : "mirror"));
    }
    dynmesh_status status = DM_CHECK_RESERVED(desc, "dynmesh_mirror_desc", error);
    status = status ? status : check_priority(desc->priority, error);
    status = status ? status : make_room_in_group(gpu, desc->group, error);
    if (status) {
        return status;
    }
    const char *name = desc->name ? desc->name : "";
    size_t name_size = strlen(name) + 1;
    dynmesh_mirror *made =
        make_room_for_mirror(gpu) ? dm_allocate(&gpu->allocator, sizeof *made + name_size) : NULL;
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a mirror");
    }
    *made = (dynmesh_mirror){.gpu = gpu,
                             .watch = gpu->mirror_count++,
                             .drawable = {.version = DYNMESH_NO_VERSION},
                             .priority = desc->priority,
                             .alone = {.gpu = gpu},
                             .user = desc->user};
    memcpy(made->name, name, name_size);
    move_to_group(made, desc->group ? desc->group : &made->alone);
    set_source(made, desc->mesh, NULL, false);
    *mirror = made;
    return dm_succeed(error);
}

void dynmesh__free_mirror(dynmesh_mirror *mirror) {
    dynmesh_gpu *gpu = mirror->gpu;
    dynmesh__upload_drop(mirror);
    move_to_group(mirror, &mirror->alone);
    set_source(mirror, NULL, NULL, true);
    dynmesh__lose_front(mirror);
    gpu->counters.mirrors_needing_data -= mirror->needs_data;
    for (dm_debt *debt = gpu->debts; debt < gpu->debts + DM_MAX_DEBTS; debt++) {
        debt->mirror = debt->mirror == mirror ? NULL : debt->mirror;
    }
    const dm_mirror_watch last = gpu->watches[--gpu->mirror_count];
    gpu->watches[mirror->watch] = last;
    last.mirror->watch = mirror->watch;
    dm_free(&gpu->allocator, mirror->submeshes, mirror->submesh_capacity * sizeof(dynmesh_submesh));
    dm_free(&gpu->allocator, mirror, sizeof *mirror + strlen(mirror->name) + 1);
}

void dynmesh_mirror_destroy(dynmesh_mirror *mirror) {
    if (mirror) {
        dynmesh_gpu *gpu = mirror->gpu;
        dynmesh__free_mirror(mirror);
        (void)dynmesh__finish_call(gpu, DYNMESH_OK, NULL);
    }
}
