// Replacing all of one stream. Thousands of small meshes do that in every frame, so the usual case
// takes a shortcut that needs no edit, and no new version record while nobody holds the old one.
// Whatever the shortcut cannot do, or would have to refuse, it leaves to an ordinary edit.
#include "edit.h"

// What the shortcut takes under the lock. It holds no version, which a rebuild may replace.
typedef struct dm_shortcut {
    uint64_t version;
    dynmesh_position position;
    dm_measure_spec spec;
    uint32_t capacity;
    bool measured;
    dm_array *array;
    dynmesh_bounds bounds;
} dm_shortcut;

static bool claim_stream(dynmesh_mesh *mesh, uint32_t stream, uint32_t count,
                         dm_shortcut *shortcut) {
    dm_prefetch_mesh(mesh);
    dm_lock_take(&mesh->lock);
    dm_prefetch_version(mesh->current);
    dm_prefetch_array(mesh->spares[dm_place_of(0)], 0);
    const dynmesh_snapshot *now = &mesh->current->snapshot;
    bool usual = !mesh->closed && !mesh->editing && !mesh->checking && stream < now->stream_count &&
                 count == now->vertex_count && now->submesh_count == 0;
    if (usual) {
        uint32_t needed = dm_max(count, mesh->room.vertices);
        dm_prefetch_array(mesh->current->arrays[dm_place_of(stream)], 0);
        dm_prefetch_array(mesh->spares[dm_place_of(stream)],
                          (size_t)count * now->layout.strides[stream]);
        shortcut->version = now->version;
        shortcut->position = now->layout.position;
        shortcut->spec =
            (dm_measure_spec){&shortcut->position, now->layout.strides[stream], (dm_isa)mesh->isa};
        shortcut->measured = stream == now->layout.position.stream;
        shortcut->bounds = now->bounds;
        shortcut->array = dynmesh__take_spare(mesh, stream, shortcut->spec.stride, needed, true);
        shortcut->capacity =
            shortcut->array
                ? 0
                : dm_choose_capacity(mesh->current->arrays[dm_place_of(stream)], needed);
        mesh->editing = mesh->keeps_idle = true;
        mesh->references++;
    }
    dm_lock_give(&mesh->lock);
    return usual;
}

static bool fill_stream(dynmesh_mesh *mesh, uint32_t stream, const void *vertices, uint32_t count,
                        dm_shortcut *shortcut) {
    uint32_t stride = shortcut->spec.stride;
    if (!shortcut->array) {
        const dynmesh_allocator allocator = dynmesh__counted_allocator(mesh);
        shortcut->array =
            dynmesh__array_create(&allocator, stream, stride, shortcut->capacity, false);
    }
    dm_array *array = shortcut->array;
    if (!array) {
        return false;
    }
    array->summarised = array->tracked = array->spoiled = false;
    array->count = count;
    if (!shortcut->measured) {
        memcpy(dm_element(array, 0), vertices, (size_t)count * stride);
        return true;
    }
    dm_summary summary;
    const dm_pass pass = {vertices, stride, dm_element(array, 0), count, count, &summary};
    dynmesh__measure(&shortcut->spec, &pass);
    return dynmesh__summary_bounds(&shortcut->position, &summary, &shortcut->bounds);
}

// Under the lock, which readers need for a first reference: a version record that only the mesh
// refers to, and that equals the current one. NULL if there is none.
static dm_version *unshared_version(dynmesh_mesh *mesh, dm_garbage *garbage) {
    dm_version *current = mesh->current;
    if (dm_atomic_load(&current->references) == 1) {
        return current;
    }
    dm_version *copy = dm_take_idle_version(mesh);
    if (!copy) {
        return NULL;
    }
    memcpy(&copy->snapshot, &current->snapshot, sizeof copy->snapshot);
    copy->highest_index = current->highest_index;
    dm_atomic_store(&copy->references, 1);
    DM_EACH_ARRAY(slot, mesh) {
        copy->arrays[dm_place_of(slot)] = current->arrays[dm_place_of(slot)];
        if (copy->arrays[dm_place_of(slot)]) {
            copy->arrays[dm_place_of(slot)]->references++;
        }
    }
    mesh->current = copy;
    if (dm_atomic_add(&current->references, -1) == 0) {
        dynmesh__retire_version(mesh, current, garbage);
    } else {
        mesh->references++;
    }
    return copy;
}

// Under the lock.
static void publish_stream(dynmesh_mesh *mesh, dm_version *next, const dm_shortcut *shortcut,
                           dm_garbage *garbage) {
    dm_array *array = shortcut->array;
    dm_array *old = next->arrays[dm_place_of(array->slot)];
    next->snapshot.version = array->version = array->rewritten_at = shortcut->version + 1;
    next->snapshot.vertices[array->slot] = dm_element(array, 0);
    next->snapshot.bounds = shortcut->bounds;
    next->snapshot.vertex_room = mesh->room.vertices;
    next->snapshot.index_room = mesh->room.indices;
    next->arrays[dm_place_of(array->slot)] = array;
    array->references = 1;
    if (--old->references == 0) {
        dynmesh__shelve_array(mesh, old, garbage);
    }
    mesh->work.elements_measured += shortcut->measured ? array->count : 0;
    mesh->rebuilds_passed = mesh->edits_begun;
    dm_announce_version(mesh);
}

static bool take_shortcut(dynmesh_mesh *mesh, uint32_t stream, const void *vertices,
                          uint32_t count) {
    dm_shortcut shortcut;
    if (!mesh || !vertices || !count || !claim_stream(mesh, stream, count, &shortcut)) {
        return false;
    }
    bool filled = fill_stream(mesh, stream, vertices, count, &shortcut);
    dm_garbage garbage = {0};
    dm_lock_take(&mesh->lock);
    bool lands = filled && !mesh->closed && mesh->current->snapshot.version == shortcut.version;
    dm_version *next = lands ? unshared_version(mesh, &garbage) : NULL;
    if (next) {
        publish_stream(mesh, next, &shortcut, &garbage);
    } else if (shortcut.array) {
        dynmesh__shelve_array(mesh, shortcut.array, &garbage);
    }
    mesh->editing = false;
    dynmesh__leave_mesh(mesh, 1, &garbage);
    return next != NULL;
}

dynmesh_status dynmesh_update_vertices(dynmesh_mesh *mesh, uint32_t stream, const void *vertices,
                                       uint32_t count, dynmesh_error *error) {
    if (take_shortcut(mesh, stream, vertices, count)) {
        return dm_succeed(error);
    }
    dynmesh_edit *edit;
    dynmesh_status status = dynmesh_edit_begin(mesh, &edit, error);
    if (status) {
        return status;
    }
    if (count != dynmesh_edit_vertex_count(edit)) {
        (void)DM_SPOIL(edit, DYNMESH_BAD_COUNT, stream, DYNMESH_NONE,
                       "vertex layout changed: %u vertices given for a mesh of %u; resize or "
                       "rebuild it to change the count",
                       count, dynmesh_edit_vertex_count(edit));
    }
    (void)dynmesh_edit_copy_vertices(edit, stream, 0, count, vertices, 0);
    return dynmesh_edit_commit(edit, error);
}
