// Storing and validating a candidate's submeshes, and measuring those that the edit reaches.
#include "edit.h"

dynmesh_status dynmesh__store_submeshes(dynmesh_edit *edit, const dynmesh_submesh *submeshes,
                                        uint32_t count) {
    if (!dynmesh__reserve_submeshes(edit->next, count)) {
        return DM_SPOIL(edit, DYNMESH_OUT_OF_MEMORY, DYNMESH_NONE, DYNMESH_NONE,
                        "out of memory for %u submeshes", count);
    }
    for (uint32_t i = 0; i < count; i++) {
        edit->next->submeshes[i] = (dynmesh_submesh){
            .first = submeshes[i].first, .count = submeshes[i].count, .tag = submeshes[i].tag};
    }
    edit->next->snapshot.submesh_count = count;
    edit->submeshes_set = true;
    return DYNMESH_OK;
}

static bool edit_reaches(const dynmesh_edit *edit, uint32_t slot, dynmesh_range range) {
    const dm_draft *draft = &edit->drafts[slot];
    if (!dm_draft_changed(edit, slot)) {
        return false;
    }
    // A finished draft has marked what it added, too.
    return draft->whole ||
           dynmesh__bitset_first(&draft->array->changes->marks, range.first) < dm_range_end(range);
}

static dynmesh_status check_submesh(dynmesh_edit *edit, uint32_t number) {
    const dynmesh_layout *layout = dm_edit_layout(edit);
    const dynmesh_submesh *submesh = &edit->next->submeshes[number];
    uint32_t limit = edit->drafts[layout->index_format ? DYNMESH_INDICES : 0].count;
    const char *unit = layout->index_format ? "indices" : "vertices";
    if (submesh->first > limit || submesh->count > limit - submesh->first) {
        return DM_SPOIL(edit, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, number,
                        "submesh %u, with %u %s from %u, reaches outside %u", number,
                        submesh->count, unit, submesh->first, limit);
    }
    if (submesh->first % dm_corners(layout) || submesh->count % dm_corners(layout)) {
        return DM_SPOIL(edit, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, number,
                        "submesh %u, with %u %s from %u, splits a %s", number, submesh->count, unit,
                        submesh->first, dm_primitive_name(layout));
    }
    return DYNMESH_OK;
}

static dynmesh_status summarise_range(dynmesh_edit *edit, uint32_t slot, dynmesh_range range,
                                      dm_summary *summary) {
    const dm_measure_spec spec = dm_measure_spec_of(edit, slot);
    dm_array *array = dm_candidate_array(edit, slot);
    if (dm_submeshes_need_tree(edit, slot) &&
        !dynmesh__summarise(&edit->allocator, array, &spec, &edit->work)) {
        return dynmesh__out_of_memory(edit, slot);
    }
    *summary = dynmesh__summary_of(array, &spec, range, &edit->work);
    return DYNMESH_OK;
}

// `before` is the same range in the base, or NULL.
static dynmesh_status measure_submesh(dynmesh_edit *edit, const dynmesh_submesh *before,
                                      dynmesh_submesh *submesh) {
    const dynmesh_layout *layout = dm_edit_layout(edit);
    const dynmesh_range range = {submesh->first, submesh->count};
    dm_summary summary = {{0}, {0}};
    if (!layout->index_format) {
        submesh->span = range;
    } else if (before && !edit_reaches(edit, DYNMESH_INDICES, range)) {
        submesh->span = before->span;
    } else if (!summarise_range(edit, DYNMESH_INDICES, range, &summary)) {
        uint32_t lowest = dm_key_index(summary.low[0]);
        submesh->span = (dynmesh_range){lowest, dm_key_index(summary.high[0]) - lowest + 1};
    } else {
        return edit->error.status;
    }
    uint32_t stream = layout->position.stream;
    if (before && before->span.first == submesh->span.first &&
        before->span.count == submesh->span.count && !edit_reaches(edit, stream, submesh->span)) {
        submesh->bounds = before->bounds;
    } else if (!summarise_range(edit, stream, submesh->span, &summary)) {
        (void)dynmesh__summary_bounds(&layout->position, &summary, &submesh->bounds);
    }
    return edit->error.status;
}

dynmesh_status dynmesh__measure_submeshes(dynmesh_edit *edit) {
    dm_version *next = edit->next;
    uint32_t count = next->snapshot.submesh_count;
    if (count == 0 || !edit->changes) {
        return DYNMESH_OK;
    }
    const dynmesh_snapshot *base = edit->base ? &edit->base->snapshot : NULL;
    if (base && !edit->submeshes_set && dynmesh__store_submeshes(edit, base->submeshes, count)) {
        return edit->error.status;
    }
    next->snapshot.submeshes = next->submeshes;
    for (uint32_t i = 0; i < count; i++) {
        dynmesh_submesh *submesh = &next->submeshes[i];
        const dynmesh_submesh *old = base && i < base->submesh_count ? &base->submeshes[i] : NULL;
        bool same = old && old->first == submesh->first && old->count == submesh->count;
        if (check_submesh(edit, i) ||
            (submesh->count && measure_submesh(edit, same ? old : NULL, submesh))) {
            return edit->error.status;
        }
    }
    return DYNMESH_OK;
}
