// The calls that ask what an open edit holds, and what it has changed.
#include "edit.h"

const dynmesh_submesh *dynmesh_edit_read_submeshes(const dynmesh_edit *edit, uint32_t *count) {
    bool open = edit && !edit->error.status;
    if (count) {
        *count = open ? dm_draft_in(edit, DYNMESH_SUBMESHES)->count : 0;
    }
    return open ? dm_edit_submeshes(edit) : NULL;
}

uint64_t dynmesh_edit_id(const dynmesh_edit *edit) {
    uint64_t id = edit ? edit->next->snapshot.mesh_id + edit->number : 0;
    return edit && !id ? edit->next->snapshot.mesh_id : id;
}

const dynmesh_snapshot *dynmesh_edit_base(const dynmesh_edit *edit) {
    return edit && edit->base ? &edit->base->snapshot : NULL;
}

const dynmesh_layout *dynmesh_edit_layout(const dynmesh_edit *edit) {
    return edit ? dm_edit_layout(edit) : NULL;
}

uint32_t dynmesh_edit_vertex_count(const dynmesh_edit *edit) {
    return edit ? dm_draft_in(edit, 0)->count : 0;
}

uint32_t dynmesh_edit_index_count(const dynmesh_edit *edit) {
    return edit ? dm_draft_in(edit, DYNMESH_INDICES)->count : 0;
}

bool dynmesh_edit_next_change(const dynmesh_edit *edit, uint32_t array, dynmesh_range *range) {
    if (!edit || !range || !dm_has_slot(&edit->next->snapshot, array)) {
        return false;
    }
    const dm_draft *draft = dm_draft_in(edit, array);
    if (draft->array && draft->whole) {
        return dm_next_rest(0, draft->count, range);
    }
    if (draft->array && dynmesh__bitset_next(&draft->array->changes->marks, draft->kept, range)) {
        if (range->first + range->count == draft->kept) {
            range->count = draft->count - range->first;
        }
        return true;
    }
    return dm_next_rest(draft->kept, draft->count, range);
}

uint64_t dynmesh_edit_checkpoint(dynmesh_edit *edit) {
    if (!edit) {
        return 0;
    }
    DM_EACH_ARRAY(slot, edit->mesh) {
        dm_end_pointers(dm_draft_of(edit, slot));
    }
    edit->recent_arrays = edit->recent_first = edit->recent_end = 0;
    edit->shrank = false;
    return ++edit->checkpoint;
}

bool dynmesh_edit_changed_since(const dynmesh_edit *edit, uint64_t checkpoint,
                                dynmesh_changed *changed) {
    if (!edit || !changed || !checkpoint || checkpoint != edit->checkpoint || edit->prepared) {
        return false;
    }
    *changed = (dynmesh_changed){.arrays = edit->recent_arrays, .shrank = edit->shrank};
    DM_EACH_ARRAY(slot, edit->mesh) {
        changed->arrays |= (uint32_t)(dm_draft_in(edit, slot)->exposed_end > 0) << slot;
    }
    const dm_draft *draft = dm_draft_in(edit, dm_edit_layout(edit)->position.stream);
    uint32_t first =
        dm_min(draft->exposed_first, edit->recent_end ? edit->recent_first : UINT32_MAX);
    uint32_t end = dm_min(dm_max(draft->exposed_end, edit->recent_end), draft->count);
    changed->positions = first < end ? (dynmesh_range){first, end - first} : (dynmesh_range){0, 0};
    return true;
}
