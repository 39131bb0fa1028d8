// The life of a mesh and of its snapshots.
#include "edit.h"

#include "../base/sort.h"

uint32_t dynmesh_library_version(void) {
    return DYNMESH_LIBRARY_VERSION;
}

static void *counted_allocate(void *user, size_t size, size_t alignment) {
    dynmesh_mesh *mesh = user;
    void *memory = mesh->allocator.allocate(mesh->allocator.user, size, alignment);
    if (memory) {
        dm_lock_take(&mesh->lock);
        mesh->allocations++;
        mesh->bytes_held += size;
        dm_lock_give(&mesh->lock);
    }
    return memory;
}

static void counted_deallocate(void *user, void *memory, size_t size) {
    dynmesh_mesh *mesh = user;
    dm_free(&mesh->allocator, memory, size);
    dm_lock_take(&mesh->lock);
    mesh->bytes_held -= size;
    dm_lock_give(&mesh->lock);
}

dynmesh_allocator dynmesh__counted_allocator(dynmesh_mesh *mesh) {
    return (dynmesh_allocator){counted_allocate, counted_deallocate, mesh};
}

static uint64_t scramble(uint64_t value) {
    value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93U;
    value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93U;
    return value ^ (value >> 32);
}

// The count tells this process's meshes apart, however coarse the clock is. The clock and the
// addresses tell them from those of other processes, whose patches may arrive here, and from those
// of another copy of the library.
static uint64_t make_mesh_id(const dynmesh_mesh *mesh) {
    static dm_atomic meshes_made; // the library's one writable global
    uint64_t id = scramble(scramble((uintptr_t)mesh) + dynmesh__clock());
    id =
        scramble(scramble(id + (uintptr_t)&meshes_made) + (uint32_t)dm_atomic_add(&meshes_made, 1));
    return id ? id : 1;
}

void dynmesh__mesh_release(dynmesh_mesh *mesh) {
    if (dm_atomic_add(&mesh->references, -1) == 0) {
        dm_free(&mesh->allocator, mesh, sizeof *mesh);
    }
}

static void fill_first_version(dynmesh_edit *edit, const dynmesh_desc *desc) {
    (void)dynmesh_edit_resize(edit, desc->vertex_count, desc->index_count);
    (void)dynmesh_edit_set_submeshes(edit, desc->submeshes, desc->submesh_count);
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        if (stream < edit->next->snapshot.stream_count || desc->vertices[stream]) {
            (void)dynmesh_edit_copy_vertices(edit, stream, 0, desc->vertex_count,
                                             desc->vertices[stream], 0);
        }
    }
    (void)dynmesh_edit_copy_indices(edit, 0, desc->index_count, desc->indices);
}

dynmesh_status dynmesh_create(const dynmesh_desc *desc, dynmesh_mesh **mesh, dynmesh_error *error) {
    if (mesh) {
        *mesh = NULL;
    }
    if (!desc || !mesh) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "mesh" : "desc");
    }
    dynmesh_snapshot first = {0};
    dynmesh_allocator allocator;
    dynmesh_status status = DM_CHECK_RESERVED(desc, "dynmesh_desc", error);
    status = status ? status : dynmesh__choose_allocator(&desc->allocator, &allocator, error);
    status = status
                 ? status
                 : dynmesh__settle_layout(&desc->layout, &first.layout, &first.stream_count, error);
    if (status) {
        return status;
    }
    dynmesh_mesh *made = dm_allocate(&allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for the mesh");
    }
    uint32_t max_spares = desc->max_spares ? desc->max_spares : 3;
    *made = (dynmesh_mesh){.version = {DYNMESH_NO_VERSION},
                           .references = {1},
                           .followers = {1},
                           .allocator = allocator,
                           .max_spares = desc->no_spares ? 0 : max_spares,
                           .isa = (uint8_t)dynmesh__best_isa(),
                           .index_format = (uint8_t)first.layout.index_format,
                           .checking = desc->check_writes,
                           .bytes_held = sizeof *made,
                           .allocations = 1};
    first.mesh_id = make_mesh_id(made);

    dynmesh_edit *edit;
    status = dynmesh__edit_open(made, false, &first, &edit, error);
    if (!status) {
        fill_first_version(edit, desc);
        status = dynmesh_edit_commit(edit, error);
    }
    if (status) {
        dynmesh_destroy(made);
        return status;
    }
    *mesh = made;
    return DYNMESH_OK;
}

void dynmesh_destroy(dynmesh_mesh *mesh) {
    if (!mesh) {
        return;
    }
    dm_lock_take(&mesh->lock);
    mesh->closed = true;
    dm_lock_give(&mesh->lock);
    dynmesh_trim(mesh);
    dynmesh_unfollow(mesh);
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
    dm_lock_give(&mesh->lock);
    dynmesh_release(last ? &last->snapshot : NULL);
    dynmesh__mesh_release(mesh);
}

uint64_t dynmesh_current_version(const dynmesh_mesh *mesh) {
    return mesh ? dm_atomic64_load(&mesh->version) : DYNMESH_NO_VERSION;
}

const dynmesh_snapshot *dynmesh_acquire(dynmesh_mesh *mesh) {
    if (!mesh) {
        return NULL;
    }
    dm_lock_take(&mesh->lock);
    const dynmesh_snapshot *snapshot = dynmesh_retain(&mesh->current->snapshot);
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
    DM_EACH_SLOT(slot, &version->snapshot) {
        dm_array *array = version->arrays[slot];
        if (array && --array->references == 0) {
            dynmesh__shelve_array(mesh, array, &garbage);
        }
    }
    dynmesh__shelve_version(mesh, version, &garbage);
    dm_lock_give(&mesh->lock);
    dynmesh__free_garbage(mesh, &garbage);
    dynmesh__mesh_release(mesh);
}

bool dynmesh_next_change(const dynmesh_snapshot *snapshot, uint32_t array, uint64_t since,
                         dynmesh_range *range) {
    if (!snapshot || !range || array >= DYNMESH_MAX_ARRAYS) {
        return false;
    }
    const dm_array *elements = dm_version_of(snapshot)->arrays[array];
    if (!elements) {
        return false;
    }
    return since > snapshot->version
               ? dm_next_rest(0, elements->count, range)
               : dynmesh__history_next(elements, since, elements->count, range);
}

bool dynmesh__reserve_submeshes(dm_version *version, uint32_t count) {
    if (count <= version->submesh_capacity) {
        return true;
    }
    const dynmesh_allocator allocator = dynmesh__counted_allocator(version->mesh);
    uint32_t capacity = dm_max(count, version->submesh_capacity * 2);
    dynmesh_submesh *submeshes = dm_allocate(&allocator, capacity * sizeof *submeshes);
    if (!submeshes) {
        return false;
    }
    dm_free(&allocator, version->submeshes, version->submesh_capacity * sizeof *submeshes);
    version->submeshes = submeshes;
    version->submesh_capacity = capacity;
    return true;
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
    for (uint32_t slot = 0; slot < DYNMESH_MAX_ARRAYS; slot++) {
        for (const dm_array *spare = mesh->spares[slot]; spare; spare = spare->next) {
            counters.bytes_spare += dynmesh__array_size(spare);
        }
    }
    dm_lock_give(&mesh->lock);
    return counters;
}
