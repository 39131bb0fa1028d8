// Keeping arrays, versions and edits for reuse, so that steady editing allocates nothing.
#include "edit.h"

static void discard_array(dm_array *array, dm_garbage *garbage) {
    array->next = garbage->arrays;
    garbage->arrays = array;
}

static bool is_worth_keeping(const dynmesh_mesh *mesh, const dm_array *spare) {
    if (!(mesh->edited >> spare->slot & 1)) {
        return false;
    }
    const dm_array *current = mesh->current->arrays[dm_place_of(spare->slot)];
    uint32_t needed = dm_max(current ? current->count : 0, dm_room_in(mesh->room, spare->slot));
    return spare->stride == dm_slot_stride(&mesh->current->snapshot.layout, spare->slot) &&
           spare->capacity >= needed && !dm_is_oversized(spare, needed);
}

// A limit that has grown holds only for spares that are still being used in turn.
static bool has_place_for(const dynmesh_mesh *mesh, const dm_array *spare, uint32_t kept) {
    return kept < mesh->max_spares &&
           (!mesh->spares_adapt || kept < DM_USUAL_SPARES ||
            mesh->current->snapshot.version - spare->version <= (uint64_t)8 * mesh->max_spares);
}

void dynmesh__prune_spares(dynmesh_mesh *mesh, uint32_t slot, dm_garbage *garbage) {
    uint32_t kept = 0;
    for (dm_array **link = &mesh->spares[dm_place_of(slot)]; *link;) {
        dm_array *spare = *link;
        bool worthy = is_worth_keeping(mesh, spare);
        if (worthy && has_place_for(mesh, spare, kept)) {
            kept++;
            link = &spare->next;
        } else {
            mesh->turned_away =
                (uint8_t)dm_min(mesh->turned_away + (worthy ? 1U : 0U), DM_MOST_SPARES);
            *link = spare->next;
            discard_array(spare, garbage);
        }
    }
}

void dynmesh__shelve_array(dynmesh_mesh *mesh, dm_array *array, dm_garbage *garbage) {
    DM_ASSERT(array->references == 0);
    dm_array **link = &mesh->spares[dm_place_of(array->slot)];
    while (*link && (*link)->version > array->version) {
        link = &(*link)->next;
    }
    array->next = *link;
    *link = array;
    dynmesh__prune_spares(mesh, array->slot, garbage);
}

void dynmesh__shelve_version(dynmesh_mesh *mesh, dm_version *version, dm_garbage *garbage) {
    uint32_t idle = 0;
    for (const dm_version *other = mesh->idle_versions; other; other = other->next) {
        idle++;
    }
    bool keep = mesh->keeps_idle && idle <= mesh->max_spares;
    dm_version **list = keep ? &mesh->idle_versions : &garbage->versions;
    version->next = *list;
    *list = version;
}

void dynmesh__retire_version(dynmesh_mesh *mesh, dm_version *version, dm_garbage *garbage) {
    DM_EACH_ARRAY(slot, &version->snapshot) {
        dm_array *array = version->arrays[dm_place_of(slot)];
        DM_ASSERT(!array || array->references > 0);
        if (array && --array->references == 0) {
            dynmesh__shelve_array(mesh, array, garbage);
        }
    }
    dynmesh__shelve_version(mesh, version, garbage);
}

void dynmesh__free_garbage(dynmesh_mesh *mesh, const dm_garbage *garbage) {
    const dynmesh_allocator allocator = dynmesh__counted_allocator(mesh);
    for (dm_array *array = garbage->arrays, *next; array; array = next) {
        next = array->next;
        dynmesh__array_destroy(&allocator, array);
    }
    for (dm_version *version = garbage->versions, *next; version; version = next) {
        next = version->next;
        dm_free(&allocator, version, dm_version_size(mesh));
    }
    for (uint32_t i = 0; i < 2 && garbage->edit; i++) {
        dm_intervals *intervals = garbage->edit->intervals[i];
        dm_free(&allocator, intervals, intervals ? intervals->size : 0);
    }
    dm_free(&allocator, garbage->edit, dm_edit_size(mesh));
}

dm_array *dynmesh__take_spare(dynmesh_mesh *mesh, uint32_t slot, uint32_t stride, uint32_t needed,
                              bool partial) {
    if (partial && !mesh->closed) {
        mesh->edited |= (uint16_t)(1U << slot);
    }
    dm_array **link = &mesh->spares[dm_place_of(slot)];
    while (*link && ((*link)->stride != stride || (*link)->capacity < needed ||
                     (!partial && dm_is_oversized(*link, needed)))) {
        link = &(*link)->next;
    }
    dm_array *spare = *link;
    if (spare) {
        *link = spare->next;
    } else if (mesh->spares_adapt && mesh->turned_away && !mesh->spares[dm_place_of(slot)]) {
        // One that was turned away would have served, so snapshots are being released in batches.
        mesh->turned_away--;
        mesh->max_spares = dm_min(mesh->max_spares + 1, DM_MOST_SPARES);
    }
    return spare;
}

void dynmesh_trim(dynmesh_mesh *mesh) {
    if (!mesh) {
        return;
    }
    dm_lock_take(&mesh->lock);
    dm_garbage garbage = {NULL, mesh->idle_versions, mesh->idle_edit};
    mesh->idle_versions = NULL;
    mesh->idle_edit = NULL;
    mesh->keeps_idle = false;
    mesh->edited = 0;
    mesh->room = (dm_room){0, 0};
    mesh->turned_away = 0;
    mesh->max_spares = mesh->spares_adapt ? DM_USUAL_SPARES : mesh->max_spares;
    DM_EACH_ARRAY(slot, mesh) {
        dynmesh__prune_spares(mesh, slot, &garbage);
    }
    dm_lock_give(&mesh->lock);
    dynmesh__free_garbage(mesh, &garbage);
}

dm_version *dynmesh__create_version(dynmesh_mesh *mesh, const dynmesh_snapshot *like) {
    const dynmesh_allocator allocator = dynmesh__counted_allocator(mesh);
    dm_version *version = dm_allocate(&allocator, dm_version_size(mesh));
    if (version) {
        memset(version, 0, dm_version_size(mesh));
        *version =
            (dm_version){.snapshot = {.mesh_id = like->mesh_id, .stream_count = like->stream_count},
                         .mesh = mesh};
        memcpy(&version->snapshot.layout, &like->layout, sizeof like->layout);
    }
    return version;
}
