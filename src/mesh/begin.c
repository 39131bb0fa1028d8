// Opening and closing an edit.
#include "edit.h"

// What an edit takes from its mesh in one hold of the lock, besides a reference to it.
typedef struct dm_opening {
    dm_version *current; // referenced; NULL if the mesh has no version yet
    dm_version *next;
    dynmesh_edit *edit;
    uint64_t number;
    dm_room room;
} dm_opening;

// Under the lock.
static void prefetch_for_edit(const dynmesh_mesh *mesh) {
    if (!mesh->idle_edit) {
        return;
    }
    dm_prefetch_version(mesh->current);
    dm_prefetch_version(mesh->idle_versions);
    dm_prefetch(mesh->idle_edit, dm_edit_size(mesh));
    DM_EACH_SLOT(slot, mesh) {
        dm_prefetch_array(mesh->spares[dm_place_of(slot)], 0);
    }
    DM_EACH_SLOT(slot, mesh) {
        const dm_array *spare = mesh->spares[dm_place_of(slot)];
        dm_prefetch_array(mesh->current->arrays[dm_place_of(slot)], 0);
        dm_prefetch_array(spare, spare ? (size_t)spare->count * spare->stride : 0);
        if (spare && spare->changes) {
            dm_prefetch(spare->changes, (size_t)5 * DM_CACHE_LINE);
        }
    }
}

static dynmesh_status claim_mesh(dynmesh_mesh *mesh, bool partial, dm_opening *opening) {
    dm_prefetch_mesh(mesh);
    dm_lock_take(&mesh->lock);
    prefetch_for_edit(mesh);
    dynmesh_status status = mesh->closed               ? DYNMESH_CLOSED
                            : partial && mesh->editing ? DYNMESH_BUSY
                                                       : DYNMESH_OK;
    if (!status) {
        *opening = (dm_opening){.current = mesh->current,
                                .next = dm_take_idle_version(mesh),
                                .edit = mesh->idle_edit,
                                .number = ++mesh->edits_begun};
        mesh->idle_edit = NULL;
        mesh->references++;
        if (mesh->current) {
            (void)dm_atomic_add(&mesh->current->references, 1);
        }
        if (partial) {
            mesh->editing = true;
            mesh->keeps_idle = true;
            opening->room = mesh->room;
        }
    }
    dm_lock_give(&mesh->lock);
    return status;
}

// Allocates what the mesh had none of to reuse, or else gives the claim up.
static bool complete_opening(dynmesh_mesh *mesh, bool partial, const dynmesh_snapshot *like,
                             dm_opening *opening) {
    if (!opening->edit) {
        const dynmesh_allocator allocator = dynmesh__counted_allocator(mesh);
        opening->edit = dm_allocate(&allocator, dm_edit_size(mesh));
        if (opening->edit) {
            *opening->edit = (dynmesh_edit){.mesh = mesh, .allocator = allocator};
        }
    }
    if (opening->edit && !opening->next) {
        opening->next = dynmesh__create_version(mesh, like);
    }
    if (opening->edit && opening->next) {
        return true;
    }
    dynmesh_release(opening->current ? like : NULL);
    dm_lock_take(&mesh->lock);
    dm_garbage garbage = {.edit = opening->edit};
    if (opening->next) {
        dynmesh__shelve_version(mesh, opening->next, &garbage);
    }
    mesh->editing = mesh->editing && !partial;
    dynmesh__leave_mesh(mesh, 1, &garbage);
    return false;
}

// A version keeps its mesh's id and layout from one use to the next. Prepare fills in the rest.
static void start_candidate(dynmesh_edit *edit) {
    dynmesh_snapshot *next = &edit->next->snapshot;
    next->layout.index_format = edit->base ? edit->base->snapshot.layout.index_format
                                           : (dynmesh_index_format)edit->mesh->index_format;
    DM_EACH_ARRAY(slot, next) {
        const dm_array *base = dm_base_array(edit, slot);
        dm_start_draft(dm_draft_of(edit, slot), base ? base->count : 0);
    }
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
    dynmesh_status status = claim_mesh(mesh, partial, &opening);
    if (status) {
        return DM_FAIL(error, status, "%s",
                       status == DYNMESH_CLOSED
                           ? "the mesh has been destroyed"
                           : "another partial edit of this mesh is open: commit or abort it first");
    }
    const dynmesh_snapshot *current = first ? NULL : &opening.current->snapshot;
    if ((!opening.edit || !opening.next) &&
        !complete_opening(mesh, partial, first ? first : current, &opening)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for an edit");
    }
    dynmesh_edit *made = opening.edit;
    memset(&made->base, 0, offsetof(dynmesh_edit, error) - offsetof(dynmesh_edit, base));
    made->base = partial ? opening.current : NULL;
    made->next = opening.next;
    made->number = opening.number;
    made->item = DYNMESH_NONE;
    made->room = opening.room;
    made->error.status = DYNMESH_OK;
    start_candidate(made);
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
    // A partial edit that landed has replaced its base, and holds the mesh's reference to it too.
    dm_version *held = edit->landed ? edit->next : edit->base;
    bool last = held && dm_atomic_add(&held->references, edit->landed && edit->base ? -2 : -1) == 0;

    dm_garbage garbage = {0};
    dm_lock_take(&mesh->lock);
    if (last) {
        dynmesh__retire_version(mesh, held, &garbage);
    }
    DM_EACH_ARRAY(slot, mesh) {
        if (dm_draft_of(edit, slot)->array) {
            shelve_draft(edit, dm_draft_of(edit, slot), &garbage);
        } else if (mesh->spares[dm_place_of(slot)]) {
            dynmesh__prune_spares(mesh, slot, &garbage);
        }
    }
    if (!edit->landed) {
        dynmesh__shelve_version(mesh, edit->next, &garbage);
    }
    mesh->editing = mesh->editing && !edit->base;
    mesh->refusals += refused;
    dm_add_work(&mesh->work, &edit->work);
    *(mesh->keeps_idle && !mesh->idle_edit ? &mesh->idle_edit : &garbage.edit) = edit;
    dynmesh__leave_mesh(mesh, last ? 2 : 1, &garbage);
}

void dynmesh_edit_abort(dynmesh_edit *edit) {
    if (edit) {
        dynmesh__edit_close(edit, false);
    }
}
