// Opening and closing an edit.
#include "edit.h"

// What an edit takes from its mesh in one hold of the lock.
typedef struct dm_opening {
    dm_version *current; // referenced; NULL if the mesh has no version yet
    dynmesh_edit *idle_edit;
    uint64_t number;
    dm_room room;
} dm_opening;

static dynmesh_status claim_mesh(dynmesh_mesh *mesh, bool partial, bool is_first,
                                 dm_opening *opening) {
    dm_lock_take(&mesh->lock);
    dynmesh_status status = mesh->closed               ? DYNMESH_CLOSED
                            : partial && mesh->editing ? DYNMESH_BUSY
                                                       : DYNMESH_OK;
    if (!status) {
        *opening = (dm_opening){.current = mesh->current, .idle_edit = mesh->idle_edit};
        mesh->idle_edit = NULL;
        if (!is_first) {
            (void)dm_atomic_add(&mesh->current->references, 1);
        }
        if (partial) {
            mesh->editing = true;
            mesh->keeps_idle = true;
            opening->room = mesh->room;
        }
        opening->number = ++mesh->edits_begun;
    }
    dm_lock_give(&mesh->lock);
    return status;
}

static void start_candidate(dynmesh_edit *edit, const dynmesh_snapshot *like) {
    dm_version *next = edit->next;
    memset(next->arrays, 0, sizeof next->arrays);
    memset(&next->snapshot, 0, offsetof(dynmesh_snapshot, layout));
    memcpy(&next->snapshot.layout, &like->layout, sizeof like->layout);
    if (!edit->base) {
        next->snapshot.layout.index_format = (dynmesh_index_format)edit->mesh->index_format;
    }
    next->snapshot.mesh_id = like->mesh_id;
    next->snapshot.stream_count = like->stream_count;
    next->snapshot.submesh_count = edit->base ? like->submesh_count : 0;
    for (uint32_t slot = like->stream_count; slot < DYNMESH_MAX_STREAMS; slot++) {
        edit->drafts[slot].array = NULL;
    }
    DM_EACH_SLOT(slot, like) {
        const dm_array *base = dm_base_array(edit, slot);
        uint32_t count = base ? base->count : 0;
        edit->drafts[slot] = (dm_draft){.count = count, .kept = count, .exposed_first = UINT32_MAX};
    }
}

static void give_up_claim(dynmesh_mesh *mesh, bool partial, const dm_garbage *garbage) {
    if (partial) {
        dm_lock_take(&mesh->lock);
        mesh->editing = false;
        dm_lock_give(&mesh->lock);
    }
    dynmesh__free_garbage(mesh, garbage);
}

dynmesh_status dynmesh__edit_open(dynmesh_mesh *mesh, bool partial, const dynmesh_snapshot *first,
                                  dynmesh_edit **edit, dynmesh_error *error) {
    if (edit) {
        *edit = NULL;
    }
    if (!mesh || !edit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", mesh ? "edit" : "mesh");
    }
    dm_opening opening;
    dynmesh_status status = claim_mesh(mesh, partial, first != NULL, &opening);
    if (status) {
        return DM_FAIL(error, status, "%s",
                       status == DYNMESH_CLOSED
                           ? "the mesh has been destroyed"
                           : "another partial edit of this mesh is open: commit or abort it first");
    }
    const dynmesh_snapshot *current = first ? NULL : &opening.current->snapshot;
    const dynmesh_allocator allocator = dynmesh__counted_allocator(mesh);
    dynmesh_edit *made = opening.idle_edit;
    made = made ? made : dm_allocate(&allocator, sizeof *made);
    dm_version *next = made ? dynmesh__take_version(mesh) : NULL;
    if (!next) {
        give_up_claim(mesh, partial, &(dm_garbage){.edit = made});
        dynmesh_release(current);
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for an edit");
    }
    (void)dm_atomic_add(&mesh->references, 1);
    memset(made, 0, offsetof(dynmesh_edit, drafts));
    made->mesh = mesh;
    made->allocator = allocator;
    made->base = partial ? opening.current : NULL;
    made->next = next;
    made->number = opening.number;
    made->item = DYNMESH_NONE;
    made->room = opening.room;
    made->error.status = DYNMESH_OK;
    start_candidate(made, first ? first : current);
    if (!partial) {
        dynmesh_release(current); // a rebuild pins nothing, however long its job takes
    }
    *edit = made;
    return dm_succeed(error);
}

dynmesh_status dynmesh_edit_begin(dynmesh_mesh *mesh, dynmesh_edit **edit, dynmesh_error *error) {
    return dynmesh__edit_open(mesh, true, NULL, edit, error);
}

dynmesh_status dynmesh_rebuild_begin(dynmesh_mesh *mesh, dynmesh_edit **edit,
                                     dynmesh_error *error) {
    return dynmesh__edit_open(mesh, false, NULL, edit, error);
}

// An array that was not published becomes a spare that says which of its elements are junk.
static void shelve_draft(dynmesh_edit *edit, const dm_draft *draft, dm_garbage *garbage) {
    dm_array *array = draft->array;
    array->count = draft->kept;
    array->spoiled = true;
    // In checking mode a refusal may mean junk that no mark shows.
    array->tracked = array->tracked && !edit->mesh->checking;
    dynmesh__shelve_array(edit->mesh, array, garbage);
}

void dynmesh__edit_close(dynmesh_edit *edit, bool refused) {
    dynmesh_mesh *mesh = edit->mesh;
    const dm_version *base = edit->base;
    const dm_version *replaced = edit->landed ? edit->next : NULL;
    // Before the next edit can begin, so that it finds the arrays that these held.
    dynmesh_release(base ? &base->snapshot : NULL);
    dynmesh_release(replaced ? &replaced->snapshot : NULL);

    dm_garbage garbage = {0};
    dm_lock_take(&mesh->lock);
    for (uint32_t slot = 0; slot < DYNMESH_MAX_ARRAYS; slot++) {
        if (edit->drafts[slot].array) {
            shelve_draft(edit, &edit->drafts[slot], &garbage);
        } else if (mesh->spares[slot]) {
            dynmesh__prune_spares(mesh, slot, &garbage);
        }
    }
    if (!edit->landed) {
        dynmesh__shelve_version(mesh, edit->next, &garbage);
    }
    mesh->editing = mesh->editing && !base;
    mesh->refusals += refused;
    mesh->work.whole_copies += edit->work.whole_copies;
    mesh->work.bytes_copied += edit->work.bytes_copied;
    mesh->work.elements_measured += edit->work.elements_measured;
    *(mesh->keeps_idle && !mesh->idle_edit ? &mesh->idle_edit : &garbage.edit) = edit;
    dm_lock_give(&mesh->lock);
    dynmesh__free_garbage(mesh, &garbage);
    dynmesh__mesh_release(mesh);
}

void dynmesh_edit_abort(dynmesh_edit *edit) {
    if (edit) {
        dynmesh__edit_close(edit, false);
    }
}
