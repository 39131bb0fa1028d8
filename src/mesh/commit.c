// A commit, from top to bottom: measure, validate, publish. All that can fail or take time comes
// before the lock.
#include "edit.h"

// ---- Measure and validate ----------------------------------------------------------------------

static dynmesh_status check_whole_primitives(dynmesh_edit *edit) {
    const dynmesh_layout *layout = dm_edit_layout(edit);
    uint32_t slot = layout->index_format ? DYNMESH_INDICES : 0;
    uint32_t count = dm_draft_in(edit, slot)->count;
    uint32_t extra = count % dm_corners(layout);
    if (extra) {
        return DM_SPOIL(edit, DYNMESH_BAD_COUNT, slot, count - extra,
                        "%u %s do not make whole %ss: the count must be a multiple of %u", count,
                        slot ? "indices" : "vertices", dm_primitive_name(layout),
                        dm_corners(layout));
    }
    return DYNMESH_OK;
}

static bool is_valid_summary(const dynmesh_edit *edit, const dm_measure_spec *spec,
                             const dm_summary *summary) {
    dynmesh_bounds bounds;
    return spec->position ? dynmesh__summary_bounds(spec->position, summary, &bounds)
                          : dm_key_index(summary->high[0]) < dm_draft_in(edit, 0)->count;
}

// The first element at fault, in an array whose root summary is not valid.
static uint32_t find_fault(dynmesh_edit *edit, uint32_t slot) {
    const dm_measure_spec spec = dm_measure_spec_of(edit, slot);
    dm_array *array = dm_candidate_array(edit, slot);
    dynmesh_range rest = {0, array->count};
    while (rest.count > 1) {
        dynmesh_range half = {rest.first, rest.count / 2};
        const dm_summary summary = dynmesh__summary_of(array, &spec, half, &edit->work);
        rest = is_valid_summary(edit, &spec, &summary)
                   ? (dynmesh_range){rest.first + half.count, rest.count - half.count}
                   : half;
    }
    return rest.first;
}

static dynmesh_status measure_bounds(dynmesh_edit *edit) {
    dynmesh_snapshot *next = &edit->next->snapshot;
    uint32_t slot = next->layout.position.stream;
    if (next->vertex_count == 0) {
        next->bounds = (dynmesh_bounds){{0}, {0}};
        return DYNMESH_OK;
    }
    if (edit->base && !dm_draft_changed(edit, slot)) {
        next->bounds = edit->base->snapshot.bounds;
        return DYNMESH_OK;
    }
    if (dynmesh__summary_bounds(&next->layout.position, &dm_draft_in(edit, slot)->root,
                                &next->bounds)) {
        return DYNMESH_OK;
    }
    uint32_t vertex = find_fault(edit, slot);
    float xyz[3];
    dynmesh_decode_positions(&next->layout, next->vertices[slot], vertex, 1, xyz);
    return DM_SPOIL(edit, DYNMESH_BAD_POSITION, slot, vertex,
                    "vertex %u has a position that is not finite: (%g, %g, %g)", vertex,
                    (double)xyz[0], (double)xyz[1], (double)xyz[2]);
}

static dynmesh_status check_indices(dynmesh_edit *edit) {
    dm_version *version = edit->next;
    const dynmesh_snapshot *next = &version->snapshot;
    if (next->index_count == 0) {
        return DYNMESH_OK;
    }
    version->highest_index = edit->base && !dm_draft_changed(edit, DYNMESH_INDICES)
                                 ? edit->base->highest_index
                                 : dm_key_index(dm_draft_in(edit, DYNMESH_INDICES)->root.high[0]);
    if (version->highest_index < next->vertex_count) {
        return DYNMESH_OK;
    }
    uint32_t at = find_fault(edit, DYNMESH_INDICES);
    return DM_SPOIL(edit, DYNMESH_BAD_INDEX, DYNMESH_INDICES, at,
                    "index %u outside %u vertices, at indices[%u] in %s %u",
                    dm_load_index(next->indices, dm_stride(&next->layout, DYNMESH_INDICES), at),
                    next->vertex_count, at, dm_primitive_name(&next->layout),
                    at / dm_corners(&next->layout));
}

static dynmesh_status finish_arrays(dynmesh_edit *edit) {
    dynmesh_snapshot *next = &edit->next->snapshot;
    next->vertex_count = dm_draft_in(edit, 0)->count;
    next->index_count = dm_draft_in(edit, DYNMESH_INDICES)->count;
    edit->changes = !edit->base || edit->submeshes_set ||
                    next->layout.index_format != edit->base->snapshot.layout.index_format;
    DM_EACH_SLOT(slot, next) {
        if (dm_draft_changed(edit, slot)) {
            edit->changes = true;
            if (dm_draft_in(edit, slot)->count && !dynmesh__draft_finish(edit, slot)) {
                return edit->error.status;
            }
        }
        dm_array *array = dm_candidate_array(edit, slot);
        const void **pointer = slot == DYNMESH_INDICES ? &next->indices : &next->vertices[slot];
        *pointer = array ? dm_element(array, 0) : NULL;
    }
    return DYNMESH_OK;
}

static dynmesh_status finish_submeshes(dynmesh_edit *edit) {
    dynmesh_snapshot *next = &edit->next->snapshot;
    next->submesh_count = dm_draft_in(edit, DYNMESH_SUBMESHES)->count;
    if (!dynmesh__measure_submeshes(edit) && next->submesh_count &&
        dm_draft_changed(edit, DYNMESH_SUBMESHES)) {
        (void)dynmesh__draft_finish(edit, DYNMESH_SUBMESHES);
    }
    next->submeshes = dm_edit_submeshes(edit);
    return edit->error.status;
}

static dynmesh_status prepare_edit(dynmesh_edit *edit) {
    if (edit->error.status) {
        return edit->error.status;
    }
    if (edit->prepared) {
        if (edit->mesh->checking && edit->checksum != dynmesh__checksum_drafts(edit)) {
            return DM_SPOIL(edit, DYNMESH_STRAY_WRITE, DYNMESH_NONE, DYNMESH_NONE,
                            "the edit was written through a pointer after it had been prepared");
        }
        return DYNMESH_OK;
    }
    if (check_whole_primitives(edit) || finish_arrays(edit) || measure_bounds(edit) ||
        check_indices(edit) || finish_submeshes(edit)) {
        return edit->error.status;
    }
    edit->prepared = true;
    edit->checksum = edit->mesh->checking ? dynmesh__checksum_drafts(edit) : 0;
    return DYNMESH_OK;
}

dynmesh_status dynmesh_edit_prepare(dynmesh_edit *edit, dynmesh_error *error) {
    if (!edit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "edit is NULL");
    }
    (void)prepare_edit(edit);
    return dm_report_edit(edit, error);
}

// ---- Publish -----------------------------------------------------------------------------------

typedef enum dm_obstacle {
    DM_CLEAR,
    DM_DESTROYED,
    DM_OVERTAKEN, // by a rebuild
    DM_UNSEEN_EDIT,
    DM_WRONG_VERSION,
} dm_obstacle;

// Under the lock.
static dm_obstacle find_obstacle(const dynmesh_edit *edit, uint64_t version) {
    const dynmesh_mesh *mesh = edit->mesh;
    if (mesh->closed) {
        return DM_DESTROYED;
    }
    if (edit->base ? edit->base != mesh->current : edit->number < mesh->rebuild_landed) {
        return DM_OVERTAKEN;
    }
    if (edit->requires_version) { // a caller who names the version has seen all that led to it
        return edit->required_version == version ? DM_CLEAR : DM_WRONG_VERSION;
    }
    bool passed = !edit->base && edit->number <= mesh->rebuilds_passed;
    return passed && !edit->replaces_edits ? DM_UNSEEN_EDIT : DM_CLEAR;
}

static void explain_obstacle(dynmesh_edit *edit, dm_obstacle obstacle, unsigned long long version) {
    dynmesh_error *error = &edit->error;
    if (obstacle == DM_DESTROYED) {
        (void)DM_FAIL(error, DYNMESH_CLOSED, "the mesh was destroyed while the edit was open");
    } else if (obstacle == DM_WRONG_VERSION) {
        (void)DM_FAIL(error, DYNMESH_STALE,
                      "the edit requires version %llu, but the mesh is at %llu",
                      (unsigned long long)edit->required_version, version);
    } else if (obstacle == DM_UNSEEN_EDIT) {
        (void)DM_FAIL(error, DYNMESH_STALE,
                      "a partial edit was committed after this rebuild began, and the mesh is at "
                      "version %llu: rebuild again, or call dynmesh_rebuild_replace_edits",
                      version);
    } else if (edit->base) {
        (void)DM_FAIL(error, DYNMESH_STALE,
                      "the edit began from version %llu, but a rebuild has made version %llu",
                      (unsigned long long)edit->base->snapshot.version, version);
    } else {
        (void)DM_FAIL(error, DYNMESH_STALE,
                      "a rebuild that began later has landed, and the mesh is at version %llu",
                      version);
    }
}

static bool rewires_base(const dynmesh_edit *edit) {
    const dynmesh_snapshot *base = &edit->base->snapshot;
    const dm_draft *draft = dm_draft_in(edit, DYNMESH_INDICES);
    if (!base->layout.index_format) {
        return dm_draft_in(edit, 0)->kept < base->vertex_count;
    }
    return draft->kept < base->index_count ||
           (draft->touched && draft->kept &&
            (draft->whole ||
             dynmesh__bitset_first(&draft->array->changes->marks, 0) < draft->kept));
}

static void record_shading(const dynmesh_edit *edit, uint64_t version) {
    dynmesh_snapshot *next = &edit->next->snapshot;
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    bool shaded = !base || base->vertex_count == 0 || edit->shaded;
    next->shaded_version = shaded ? version : base->shaded_version;
    next->shaded_by = shaded ? dynmesh_edit_id(edit) : base->shaded_by;
    next->rewired_since_shaded = !shaded && (base->rewired_since_shaded || rewires_base(edit));
}

// Under the lock. Cannot fail.
static void publish_edit(dynmesh_edit *edit) {
    dynmesh_mesh *mesh = edit->mesh;
    DM_ASSERT(edit->prepared && !edit->error.status);
    if (edit->reserved || !edit->base) {
        mesh->room = edit->room;
    }
    if (!edit->changes) {
        return;
    }
    dm_version *next = edit->next;
    uint64_t version = dm_atomic64_load(&mesh->version) + 1; // DYNMESH_NO_VERSION wraps to 0
    record_shading(edit, version);
    next->snapshot.submeshes_version =
        edit->regrouped || !edit->base ? version : edit->base->snapshot.submeshes_version;
    DM_EACH_ARRAY(slot, &next->snapshot) {
        dm_draft *draft = dm_draft_of(edit, slot);
        dm_array *array = next->arrays[dm_place_of(slot)] = dm_candidate_array(edit, slot);
        if (!array) {
            continue;
        }
        DM_ASSERT(array->count == draft->count);
        array->references++;
        if (array == draft->array) {
            array->version = version;
            array->rewritten_at = draft->whole ? version : array->rewritten_at;
            array->spoiled = false;
            draft->array = NULL;
        }
    }
    next->snapshot.version = version;
    next->snapshot.vertex_room = mesh->room.vertices;
    next->snapshot.index_room = mesh->room.indices;
    dm_atomic_store(&next->references, 1);
    mesh->references++;
    if (edit->base) {
        mesh->rebuilds_passed = mesh->edits_begun;
    } else {
        mesh->rebuild_landed = edit->number;
    }
    edit->next = mesh->current;
    edit->landed = true;
    mesh->current = next;
    dm_announce_version(mesh);
}

// Publishes prepared edits, listed in the order of their meshes' addresses so that two commits
// cannot deadlock. Returns the one that stopped them all, or NULL.
static dynmesh_edit *publish_all(dynmesh_edit *list) {
    dynmesh_edit *refused = NULL;
    dm_obstacle obstacle = DM_CLEAR;
    uint64_t version = 0;
    for (dynmesh_edit *edit = list; edit; edit = edit->sibling) {
        dm_lock_take(&edit->mesh->lock);
        if (!refused) {
            version = dm_atomic64_load(&edit->mesh->version);
            obstacle = find_obstacle(edit, version);
            refused = obstacle ? edit : NULL;
        }
    }
    for (dynmesh_edit *edit = list; edit && !refused; edit = edit->sibling) {
        publish_edit(edit);
    }
    for (dynmesh_edit *edit = list; edit; edit = edit->sibling) {
        dm_lock_give(&edit->mesh->lock);
    }
    if (refused) {
        explain_obstacle(refused, obstacle, version);
    }
    return refused;
}

dynmesh_status dynmesh_edit_commit(dynmesh_edit *edit, dynmesh_error *error) {
    if (!edit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "edit is NULL");
    }
    if (!prepare_edit(edit)) {
        (void)publish_all(edit);
    }
    dynmesh_status status = dm_report_edit(edit, error);
    dynmesh__edit_close(edit, status != DYNMESH_OK);
    return status;
}

// ---- Several meshes at once --------------------------------------------------------------------

// A stable merge sort, which takes the first `count` edits off `*list`.
static dynmesh_edit *sort_by_mesh(dynmesh_edit **list, uint32_t count) {
    dynmesh_edit *sorted = *list;
    if (count == 1) {
        *list = sorted->sibling;
        sorted->sibling = NULL;
        return sorted;
    }
    dynmesh_edit *left = sort_by_mesh(list, count / 2);
    dynmesh_edit *right = sort_by_mesh(list, count - count / 2);
    dynmesh_edit **tail = &sorted;
    while (left && right) {
        dynmesh_edit **lower = (uintptr_t)right->mesh < (uintptr_t)left->mesh ? &right : &left;
        *tail = *lower;
        tail = &(*lower)->sibling;
        *lower = *tail;
    }
    *tail = left ? left : right;
    return sorted;
}

// Links each distinct edit once, so that all can be ended whatever is wrong with the array.
static dynmesh_edit *list_edits(dynmesh_edit *const *edits, uint32_t count, dynmesh_error *error) {
    dynmesh_edit *list = NULL;
    dynmesh_edit **tail = &list;
    uint32_t listed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (edits[i] && edits[i]->item == DYNMESH_NONE) {
            edits[i]->item = i;
            *tail = edits[i];
            tail = &edits[i]->sibling;
            listed++;
        } else if (!error->status) {
            (void)DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "it is %s",
                          edits[i] ? "in the list twice" : "NULL");
            error->item = i;
        }
    }
    return list ? sort_by_mesh(&list, listed) : NULL;
}

static dynmesh_edit *commit_listed(dynmesh_edit *const *edits, uint32_t count, dynmesh_edit *list) {
    for (dynmesh_edit *edit = list; edit && edit->sibling; edit = edit->sibling) {
        if (edit->mesh == edit->sibling->mesh) {
            (void)DM_FAIL(&edit->sibling->error, DYNMESH_BAD_ARGUMENT,
                          "it is of the same mesh as edit %u", edit->item);
            return edit->sibling;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (prepare_edit(edits[i])) {
            return edits[i];
        }
    }
    return publish_all(list);
}

dynmesh_status dynmesh_edit_commit_all(dynmesh_edit *const *edits, uint32_t count,
                                       dynmesh_error *error) {
    if (!edits && count) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "edits is NULL");
    }
    dynmesh_error cause;
    (void)dm_succeed(&cause);
    dynmesh_edit *list = list_edits(edits, count, &cause);
    const dynmesh_edit *refused = cause.status ? NULL : commit_listed(edits, count, list);
    if (refused) {
        cause = refused->error;
        cause.item = refused->item;
    }
    for (dynmesh_edit *next; list; list = next) {
        next = list->sibling;
        dynmesh__edit_close(list, cause.status != DYNMESH_OK);
    }
    if (!cause.status) {
        return dm_succeed(error);
    }
    dynmesh__report(error, cause.status, cause.array, cause.element, "edit %u of %u: %s",
                    cause.item, count, cause.message);
    if (error) {
        error->item = cause.item;
    }
    return cause.status;
}
