// Storing and validating a candidate's submeshes, and measuring those that the edit reaches.
//
// The submeshes are one more versioned array, so a commit copies and reports only those that
// change.
#include "edit.h"

#ifdef DYNMESH_TINY_BLOCKS
#define DM_FEW_SUBMESHES 2U
#else
#define DM_FEW_SUBMESHES 16U // are all looked at, and all copied when one changes
#endif

static const dynmesh_submesh *base_submesh(const dynmesh_edit *edit, uint32_t number) {
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    return base && number < base->submesh_count ? &base->submeshes[number] : NULL;
}

// Gives the edit its own array of submeshes. Few need no record of changes.
static bool take_submeshes(dynmesh_edit *edit) {
    const dm_draft *draft = dm_draft_in(edit, DYNMESH_SUBMESHES);
    if (!draft->array && draft->kept && draft->count <= DM_FEW_SUBMESHES) {
        return dynmesh__draft_copy(edit, DYNMESH_SUBMESHES, (dynmesh_range){0, draft->kept},
                                   (const void *)base_submesh(edit, 0), sizeof(dynmesh_submesh));
    }
    return dynmesh__draft_ready(edit, DYNMESH_SUBMESHES, (dynmesh_range){0, 0});
}

// It keeps its value, and one past the base's is zero. NULL if that spoils the edit.
static dynmesh_submesh *write_submesh(dynmesh_edit *edit, uint32_t number) {
    return (void *)dm_draft_write(edit, DYNMESH_SUBMESHES, (dynmesh_range){number, 1}, true);
}

static dynmesh_submesh unmeasured(const dynmesh_submesh *submesh) {
    return (dynmesh_submesh){.first = submesh->first, .count = submesh->count, .tag = submesh->tag};
}

dynmesh_status dynmesh__store_submeshes(dynmesh_edit *edit, const dynmesh_submesh *submeshes,
                                        uint32_t count) {
    edit->submeshes_set = true;
    dm_note_recent(edit, DYNMESH_SUBMESHES, 0, 0);
    dynmesh__draft_resize(dm_draft_of(edit, DYNMESH_SUBMESHES), count);
    dynmesh_submesh *stored =
        count ? (void *)dm_draft_write(edit, DYNMESH_SUBMESHES, (dynmesh_range){0, count}, false)
              : NULL;
    for (uint32_t i = 0; stored && i < count; i++) {
        stored[i] = unmeasured(&submeshes[i]);
    }
    return edit->error.status;
}

dynmesh_status dynmesh__store_submesh(dynmesh_edit *edit, uint32_t number,
                                      const dynmesh_submesh *submesh) {
    const dynmesh_submesh given = unmeasured(submesh); // it may be in the array, which may move
    dm_draft *draft = dm_draft_of(edit, DYNMESH_SUBMESHES);
    edit->submeshes_set = true;
    dynmesh__draft_resize(draft, dm_max(draft->count, number + 1));
    dynmesh_submesh *stored = take_submeshes(edit) ? write_submesh(edit, number) : NULL;
    if (stored) {
        *stored = given;
    }
    return edit->error.status;
}

// ---- Measuring one -----------------------------------------------------------------------------

// A finished draft has marked what it added, too.
static bool edit_reaches(const dynmesh_edit *edit, uint32_t slot, dynmesh_range range) {
    const dm_draft *draft = dm_draft_in(edit, slot);
    return dm_draft_changed(edit, slot) &&
           (draft->whole || dynmesh__bitset_first(&draft->array->changes->marks, range.first) <
                                dm_range_end(range));
}

// The array that submeshes are ranges of.
static uint32_t drawn_slot(const dynmesh_layout *layout) {
    return layout->index_format ? DYNMESH_INDICES : layout->position.stream;
}

static bool is_inside(const dynmesh_edit *edit, const dynmesh_submesh *submesh) {
    uint32_t limit = dm_draft_in(edit, drawn_slot(dm_edit_layout(edit)))->count;
    return submesh->first <= limit && submesh->count <= limit - submesh->first;
}

static bool is_whole_primitives(const dynmesh_edit *edit, const dynmesh_submesh *submesh) {
    uint32_t corners = dm_corners(dm_edit_layout(edit));
    return submesh->first % corners == 0 && submesh->count % corners == 0;
}

static dynmesh_status refuse_submesh(dynmesh_edit *edit, uint32_t number) {
    const dynmesh_layout *layout = dm_edit_layout(edit);
    const dynmesh_submesh *submesh = &dm_edit_submeshes(edit)[number];
    const char *unit = layout->index_format ? "indices" : "vertices";
    if (!is_inside(edit, submesh)) {
        return DM_SPOIL(edit, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, number,
                        "submesh %u, with %u %s from %u, reaches outside %u", number,
                        submesh->count, unit, submesh->first,
                        dm_draft_in(edit, drawn_slot(layout))->count);
    }
    return DM_SPOIL(edit, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, number,
                    "submesh %u, with %u %s from %u, splits a %s", number, submesh->count, unit,
                    submesh->first, dm_primitive_name(layout));
}

static dynmesh_status summarise_range(dynmesh_edit *edit, uint32_t slot, dynmesh_range range,
                                      dm_summary *summary) {
    const dm_measure_spec spec = dm_measure_spec_of(edit, slot);
    dm_array *array = dm_candidate_array(edit, slot);
    if (range.count == array->count && dm_draft_changed(edit, slot)) {
        *summary = dm_draft_in(edit, slot)->root;
        return DYNMESH_OK;
    }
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

// Returns false if the submesh is not valid, or the edit has been spoiled.
static bool update_submesh(void *context, uint32_t number) {
    dynmesh_edit *edit = context;
    const dynmesh_submesh *current = &dm_edit_submeshes(edit)[number];
    const dynmesh_submesh *old = base_submesh(edit, number);
    dynmesh_submesh submesh = *current;
    bool same = old && old->first == submesh.first && old->count == submesh.count;
    if (!is_inside(edit, &submesh) || !is_whole_primitives(edit, &submesh) ||
        (submesh.count && measure_submesh(edit, same ? old : NULL, &submesh))) {
        return false;
    }
    edit->regrouped = edit->regrouped || !same || old->tag != submesh.tag;
    if (memcmp((const void *)current, (const void *)&submesh, sizeof submesh) == 0) {
        return true;
    }
    dynmesh_submesh *stored = write_submesh(edit, number);
    if (stored) {
        *stored = submesh;
    }
    return stored != NULL;
}

// ---- Measuring those that the edit reaches -----------------------------------------------------

static bool follow_base(dynmesh_edit *edit, bool of_spans) {
    return dynmesh__follow_intervals(&edit->allocator, &edit->intervals[of_spans],
                                     dm_base_array(edit, DYNMESH_SUBMESHES), of_spans) ||
           !dynmesh__out_of_memory(edit, DYNMESH_SUBMESHES);
}

// Those that the edit has not set are where the base has them, so the base's intervals find them.
static bool update_reached_in(dynmesh_edit *edit, uint32_t slot) {
    const dm_draft *draft = dm_draft_in(edit, slot);
    bool of_spans = slot != drawn_slot(dm_edit_layout(edit));
    if (!dm_draft_changed(edit, slot)) {
        return true;
    }
    const dm_interval_search search = {draft->count ? &draft->array->changes->marks : NULL,
                                       draft->count, update_submesh, edit};
    return follow_base(edit, of_spans) &&
           dynmesh__search_intervals(edit->intervals[of_spans], &search);
}

static bool has_many_submeshes(const dynmesh_edit *edit) {
    return edit->base && edit->base->snapshot.submesh_count > DM_FEW_SUBMESHES;
}

// Returns false if it cannot find them this way, or if one is not valid.
static bool update_reached(dynmesh_edit *edit) {
    uint32_t positions = dm_edit_layout(edit)->position.stream;
    const dm_draft *draft = dm_draft_in(edit, DYNMESH_SUBMESHES);
    if (!has_many_submeshes(edit) || draft->kept < edit->base->snapshot.submesh_count ||
        draft->whole || dm_draft_in(edit, positions)->whole ||
        dm_draft_in(edit, DYNMESH_INDICES)->whole) {
        return false;
    }
    for (dynmesh_range r = {0, 0}; dynmesh_edit_next_change(edit, DYNMESH_SUBMESHES, &r);) {
        for (uint32_t number = r.first; number < r.first + r.count; number++) {
            if (!update_submesh(edit, number)) {
                return false;
            }
        }
    }
    return update_reached_in(edit, DYNMESH_INDICES) && update_reached_in(edit, positions);
}

dynmesh_status dynmesh__measure_submeshes(dynmesh_edit *edit) {
    uint32_t count = dm_draft_in(edit, DYNMESH_SUBMESHES)->count;
    edit->regrouped = edit->base && count != edit->base->snapshot.submesh_count;
    bool may_change = edit->submeshes_set || dm_draft_changed(edit, DYNMESH_INDICES) ||
                      dm_draft_changed(edit, dm_edit_layout(edit)->position.stream);
    // Taking the array whether or not a box changes keeps an allocation from coming late.
    if (count == 0 || !may_change || !take_submeshes(edit) || update_reached(edit)) {
        return edit->error.status;
    }
    for (uint32_t number = 0; number < count && !edit->error.status; number++) {
        if (!update_submesh(edit, number) && !edit->error.status) {
            return refuse_submesh(edit, number);
        }
    }
    return edit->error.status;
}

void dynmesh__warm_submeshes(dynmesh_edit *edit) {
    if (has_many_submeshes(edit) && follow_base(edit, false) &&
        dm_edit_layout(edit)->index_format) {
        (void)follow_base(edit, true);
    }
}
