// Calls on a mesh that begin and end an edit of their own: creating and warming.
#include "edit.h"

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
    status =
        status ? status
               : dynmesh__resolve_layout(&desc->layout, &first.layout, &first.stream_count, error);
    if (status) {
        return status;
    }
    dynmesh_mesh *made = dm_allocate(&allocator, dm_mesh_size(first.stream_count));
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for the mesh");
    }
    uint32_t max_spares = desc->max_spares ? desc->max_spares : DM_USUAL_SPARES;
    memset(made, 0, dm_mesh_size(first.stream_count));
    *made = (dynmesh_mesh){.version = {DYNMESH_NO_VERSION},
                           .references = 1,
                           .followers = {1},
                           .allocator = allocator,
                           .max_spares = desc->no_spares ? 0 : max_spares,
                           .spares_adapt = !desc->no_spares && !desc->max_spares,
                           .stream_count = (uint8_t)first.stream_count,
                           .isa = (uint8_t)dynmesh__best_isa(),
                           .index_format = (uint8_t)first.layout.index_format,
                           .checking = desc->check_writes,
                           .bytes_held = dm_mesh_size(first.stream_count),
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

// Drafts the array `spares` times, holding each so that the next is another.
static void warm_array(dynmesh_edit *edit, uint32_t slot, uint32_t spares) {
    dm_draft *draft = dm_draft_of(edit, slot);
    dm_array *held = NULL;
    for (uint32_t i = 0; i < spares && !edit->error.status; i++) {
        if (dynmesh__draft_ready(edit, slot, (dynmesh_range){0, 0})) {
            draft->array->next = held;
            held = draft->array;
            draft->array = NULL;
        }
    }
    dm_garbage garbage = {0};
    dm_lock_take(&edit->mesh->lock);
    for (dm_array *next; held; held = next) {
        next = held->next;
        dynmesh__shelve_array(edit->mesh, held, &garbage);
    }
    dm_lock_give(&edit->mesh->lock);
    dynmesh__free_garbage(edit->mesh, &garbage);
}

// Likewise for versions, of which the edit already holds one.
static bool warm_versions(dynmesh_edit *edit, uint32_t spares) {
    bool done = true;
    dm_version *held = NULL;
    for (uint32_t i = 1; i < spares && done; i++) {
        dm_lock_take(&edit->mesh->lock);
        dm_version *version = dm_take_idle_version(edit->mesh);
        dm_lock_give(&edit->mesh->lock);
        version = version ? version : dynmesh__create_version(edit->mesh, &edit->base->snapshot);
        done = version != NULL;
        if (version) {
            version->next = held;
            held = version;
        }
    }
    dm_garbage garbage = {0};
    dm_lock_take(&edit->mesh->lock);
    for (dm_version *next; held; held = next) {
        next = held->next;
        dynmesh__shelve_version(edit->mesh, held, &garbage);
    }
    dm_lock_give(&edit->mesh->lock);
    dynmesh__free_garbage(edit->mesh, &garbage);
    return done;
}

dynmesh_status dynmesh_warm(dynmesh_mesh *mesh, uint32_t spares, dynmesh_error *error) {
    dynmesh_edit *edit;
    dynmesh_status status = dynmesh_edit_begin(mesh, &edit, error);
    if (status) {
        return status;
    }
    dm_lock_take(&mesh->lock);
    spares = dm_min(spares, mesh->max_spares);
    dm_lock_give(&mesh->lock);
    if (!warm_versions(edit, spares)) {
        (void)DM_SPOIL(edit, DYNMESH_OUT_OF_MEMORY, DYNMESH_NONE, DYNMESH_NONE,
                       "out of memory for a spare version");
    }
    DM_EACH_ARRAY(slot, mesh) {
        bool wanted = dm_draft_in(edit, slot)->count || dm_room_in(edit->room, slot);
        if (wanted && dm_slot_stride(dm_edit_layout(edit), slot)) {
            warm_array(edit, slot, spares);
        }
    }
    if (!edit->error.status) {
        dynmesh__warm_submeshes(edit);
    }
    status = dm_report_edit(edit, error);
    dynmesh_edit_abort(edit);
    return status;
}
