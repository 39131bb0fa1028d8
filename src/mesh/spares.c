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
    const dm_array *current = mesh->current->arrays[spare->slot];
    uint32_t needed = dm_max(current ? current->count : 0, dm_room_in(mesh->room, spare->slot));
    return spare->stride == dm_stride(&mesh->current->snapshot.layout, spare->slot) &&
           spare->capacity >= needed && !dm_is_oversized(spare, needed);
}

void dynmesh__prune_spares(dynmesh_mesh *mesh, uint32_t slot, dm_garbage *garbage) {
    uint32_t kept = 0;
    for (dm_array **link = &mesh->spares[slot]; *link;) {
        dm_array *spare = *link;
        if (kept < mesh->max_spares && is_worth_keeping(mesh, spare)) {
            kept++;
            link = &spare->next;
        } else {
            *link = spare->next;
            discard_array(spare, garbage);
        }
    }
}

void dynmesh__shelve_array(dynmesh_mesh *mesh, dm_array *array, dm_garbage *garbage) {
    DM_ASSERT(array->references == 0);
    dm_array **link = &mesh->spares[array->slot];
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

void dynmesh__free_garbage(dynmesh_mesh *mesh, const dm_garbage *garbage) {
    const dynmesh_allocator allocator = dynmesh__counted_allocator(mesh);
    for (dm_array *array = garbage->arrays, *next; array; array = next) {
        next = array->next;
        dynmesh__array_destroy(&allocator, array);
    }
    for (dm_version *version = garbage->versions, *next; version; version = next) {
        next = version->next;
        dm_free(&allocator, version->submeshes,
                version->submesh_capacity * sizeof *version->submeshes);
        dm_free(&allocator, version, sizeof *version);
    }
    dm_free(&allocator, garbage->edit, sizeof *garbage->edit);
}

dm_array *dynmesh__take_spare(dynmesh_mesh *mesh, uint32_t slot, uint32_t stride, uint32_t needed,
                              bool partial) {
    dm_lock_take(&mesh->lock);
    if (partial && !mesh->closed) {
        mesh->edited |= (uint16_t)(1U << slot);
    }
    dm_array **link = &mesh->spares[slot];
    while (*link && ((*link)->stride != stride || (*link)->capacity < needed ||
                     (!partial && dm_is_oversized(*link, needed)))) {
        link = &(*link)->next;
    }
    dm_array *spare = *link;
    if (spare) {
        *link = spare->next;
    }
    dm_lock_give(&mesh->lock);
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
    for (uint32_t slot = 0; slot < DYNMESH_MAX_ARRAYS; slot++) {
        dynmesh__prune_spares(mesh, slot, &garbage);
    }
    dm_lock_give(&mesh->lock);
    dynmesh__free_garbage(mesh, &garbage);
}

dm_version *dynmesh__take_version(dynmesh_mesh *mesh) {
    dm_lock_take(&mesh->lock);
    dm_version *version = mesh->idle_versions;
    mesh->idle_versions = version ? version->next : NULL;
    dm_lock_give(&mesh->lock);
    if (!version) {
        const dynmesh_allocator allocator = dynmesh__counted_allocator(mesh);
        version = dm_allocate(&allocator, sizeof *version);
        if (version) {
            *version = (dm_version){.mesh = mesh};
        }
    }
    return version;
}
