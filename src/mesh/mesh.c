// A mesh's handle and its snapshots: holding them, and letting them go.
#include "mesh.h"

#include "../base/sort.h"
#include "reopen.h"

uint32_t dynmesh_library_version(void) {
    return DYNMESH_LIBRARY_VERSION;
}

void dynmesh__leave_mesh(dynmesh_mesh *mesh, uint32_t references, const dm_garbage *garbage) {
    if (garbage->arrays || garbage->versions || garbage->edit) {
        dm_lock_give(&mesh->lock);
        dynmesh__free_garbage(mesh, garbage);
        dm_lock_take(&mesh->lock);
    }
    mesh->references -= references;
    bool last = mesh->references == 0;
    dm_lock_give(&mesh->lock);
    if (last) {
        dm_free(&mesh->allocator, mesh, dm_mesh_size(mesh->stream_count));
    }
}

static void set_closed(dynmesh_mesh *mesh, bool closed) {
    dm_lock_take(&mesh->lock);
    mesh->closed = closed;
    dynmesh__tell_watchers(mesh->watchers);
    dm_lock_give(&mesh->lock);
}

void dynmesh_destroy(dynmesh_mesh *mesh) {
    if (!mesh) {
        return;
    }
    set_closed(mesh, true);
    dynmesh_trim(mesh);
    dynmesh_unfollow(mesh);
}

void dynmesh__reopen(dynmesh_mesh *mesh) {
    dynmesh_follow(mesh);
    set_closed(mesh, false);
}

bool dynmesh_is_destroyed(dynmesh_mesh *mesh) {
    if (!mesh) {
        return false;
    }
    dm_lock_take(&mesh->lock);
    bool closed = mesh->closed;
    dm_lock_give(&mesh->lock);
    return closed;
}

void dynmesh_follow(dynmesh_mesh *mesh) {
    if (mesh) {
        (void)dm_atomic_add(&mesh->followers, 1);
    }
}

void dynmesh_unfollow(dynmesh_mesh *mesh) {
    if (!mesh || dm_atomic_add(&mesh->followers, -1) > 0) {
        return;
    }
    dm_lock_take(&mesh->lock);
    dm_version *last = mesh->current;
    mesh->current = NULL;
    dm_garbage garbage = {0};
    bool retired = last && dm_atomic_add(&last->references, -1) == 0;
    if (retired) {
        dynmesh__retire_version(mesh, last, &garbage);
    }
    dynmesh__leave_mesh(mesh, retired ? 2 : 1, &garbage);
}

uint64_t dynmesh_current_version(const dynmesh_mesh *mesh) {
    return mesh ? dm_atomic64_load(&mesh->version) : DYNMESH_NO_VERSION;
}

const dynmesh_snapshot *dynmesh_acquire(dynmesh_mesh *mesh) {
    if (!mesh) {
        return NULL;
    }
    dm_lock_take(&mesh->lock);
    const dm_version *current = mesh->current;
    dm_prefetch_version(current);
    dm_prefetch_array(current->arrays[dm_place_of(DYNMESH_INDICES)], 0);
    dm_prefetch_array(current->arrays[dm_place_of(0)], 0);
    const dynmesh_snapshot *snapshot = dynmesh_retain(&current->snapshot);
    dm_lock_give(&mesh->lock);
    return snapshot;
}

static bool has_lower_address(const void *a, const void *b) {
    const dynmesh_snapshot *const *left = a;
    const dynmesh_snapshot *const *right = b;
    return (uintptr_t)(*left) < (uintptr_t)(*right);
}

void dynmesh_acquire_all(dynmesh_mesh *const *meshes, uint32_t count,
                         const dynmesh_snapshot **snapshots) {
    if (!meshes || !snapshots) {
        return;
    }
    // Locks are taken in the order of addresses, as a commit takes them. Sorting borrows the
    // results.
    for (uint32_t i = 0; i < count; i++) {
        snapshots[i] = (const void *)meshes[i];
    }
    dynmesh__sort(snapshots, count, sizeof(const dynmesh_snapshot *), has_lower_address);
    for (uint32_t i = 0; i < count; i++) {
        dynmesh_mesh *mesh = (void *)dm_version_of(snapshots[i]);
        if (mesh && (i == 0 || snapshots[i] != snapshots[i - 1])) {
            dm_lock_take(&mesh->lock);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        snapshots[i] = NULL;
        if (meshes[i]) {
            snapshots[i] = dynmesh_retain(&meshes[i]->current->snapshot);
            meshes[i]->holds++;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (meshes[i] && --meshes[i]->holds == 0) {
            dm_lock_give(&meshes[i]->lock);
        }
    }
}

const dynmesh_snapshot *dynmesh_retain(const dynmesh_snapshot *snapshot) {
    if (snapshot) {
        (void)dm_atomic_add(&dm_version_of(snapshot)->references, 1);
    }
    return snapshot;
}

void dynmesh_release(const dynmesh_snapshot *snapshot) {
    dm_version *version = dm_version_of(snapshot);
    if (!version || dm_atomic_add(&version->references, -1) > 0) {
        return;
    }
    dynmesh_mesh *mesh = version->mesh;
    dm_garbage garbage = {0};
    dm_lock_take(&mesh->lock);
    dynmesh__retire_version(mesh, version, &garbage);
    dynmesh__leave_mesh(mesh, 1, &garbage);
}

bool dynmesh_next_change(const dynmesh_snapshot *snapshot, uint32_t array, uint64_t since,
                         dynmesh_range *range) {
    if (!snapshot || !range || !dm_has_slot(snapshot, array)) {
        return false;
    }
    const dm_array *elements = dm_version_of(snapshot)->arrays[dm_place_of(array)];
    if (!elements) {
        return false;
    }
    return since > snapshot->version
               ? dm_next_rest(0, elements->count, range)
               : dynmesh__changes_next(elements, since, elements->count, range);
}

dynmesh_counters dynmesh_get_counters(dynmesh_mesh *mesh) {
    dynmesh_counters counters = {0};
    if (!mesh) {
        return counters;
    }
    dm_lock_take(&mesh->lock);
    counters.bytes_held = mesh->bytes_held;
    counters.allocations = mesh->allocations;
    counters.commits = dm_atomic64_load(&mesh->version);
    counters.refusals = mesh->refusals;
    counters.whole_copies = mesh->work.whole_copies;
    counters.bytes_copied = mesh->work.bytes_copied;
    counters.elements_measured = mesh->work.elements_measured;
    DM_EACH_ARRAY(slot, mesh) {
        for (const dm_array *spare = mesh->spares[dm_place_of(slot)]; spare; spare = spare->next) {
            counters.bytes_spare += dynmesh__array_size(spare);
        }
    }
    dm_lock_give(&mesh->lock);
    return counters;
}
