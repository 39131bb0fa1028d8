// An open edit: a candidate version, and a draft of each of its arrays.
#ifndef DYNMESH_MESH_EDIT_H
#define DYNMESH_MESH_EDIT_H

#include "../base/error.h"
#include "intervals.h"
#include "mesh.h"

#ifdef DYNMESH_TINY_BLOCKS
#define DM_TINY_ARRAY 64U
#define DM_SMALL_ARRAY 256U
#else
#define DM_TINY_ARRAY 2048U // bytes: measuring all of it is quicker than keeping a tree
#define DM_SMALL_ARRAY 32768U
#endif

// Everything is lazy: no array is taken until a pointer is needed, and added elements are not
// zeroed until they can be seen.
typedef struct dm_draft {
    dm_array *array; // the edit's own; NULL while the base's serves
    uint32_t count;
    uint32_t kept;   // leading elements that come from the base; the rest have been added
    uint32_t filled; // leading elements of `array` that hold their values; the rest are due zeros
    bool whole;      // nothing comes from the base, so there are no changes to record
    bool touched;
    bool plain; // touched since the last resize, and marked: one more write needs only its marks
    bool by_blocks; // measured into the array's summaries, not into `root` alone
    // What copying has measured on the way: whole blocks, or else a prefix summed up in `root`.
    dynmesh_range measured;
    // The caller has pointers into this span, so measuring there counts only at prepare.
    uint32_t exposed_first, exposed_end;
    uint32_t guard_at; // checking mode: the element where the guard bytes start
    dm_summary root;
} dm_draft;

struct dynmesh_edit {
    dynmesh_mesh *mesh;
    dynmesh_allocator allocator;
    dm_intervals *intervals[2]; // of the submeshes' ranges and spans: kept from edit to edit
    // From here to `error` is cleared when an edit begins.
    dm_version *base;      // NULL for a rebuild
    dm_version *next;      // the candidate; once published, the version that it replaced
    dynmesh_edit *sibling; // among the edits of one commit
    uint64_t number;       // among the mesh's edits, in the order that they began
    uint64_t required_version;
    uint64_t checksum; // checking mode: of the drafts, as they were prepared
    uint32_t item;     // its place in a commit, or DYNMESH_NONE
    dm_room room;
    bool reserved;
    bool requires_version;
    bool replaces_edits;
    bool submeshes_set;
    bool regrouped; // known once prepared: the submeshes differ in number, first, count or tag
    bool shaded;    // marked, and not asked to change since; then no draft is plain
    bool prepared;
    bool changes; // known once prepared
    bool landed;
    dm_work work;
    // Since the last checkpoint, besides what the drafts have exposed:
    uint64_t checkpoint;
    uint32_t recent_arrays;
    uint32_t recent_first, recent_end; // positions. With an end of 0, none.
    bool shrank;
    dynmesh_error error; // the first; while its status is DYNMESH_OK, the rest is junk
    dm_draft drafts[];   // by dm_place_of
};

static inline size_t dm_edit_size(const dynmesh_mesh *mesh) {
    return sizeof(dynmesh_edit) + dm_place_count(mesh->stream_count) * sizeof(dm_draft);
}

static inline dm_draft *dm_draft_of(dynmesh_edit *edit, uint32_t slot) {
    return &edit->drafts[dm_place_of(slot)];
}

static inline const dm_draft *dm_draft_in(const dynmesh_edit *edit, uint32_t slot) {
    return &edit->drafts[dm_place_of(slot)];
}

static inline void dm_start_draft(dm_draft *draft, uint32_t kept) {
    memset(draft, 0, offsetof(dm_draft, root));
    draft->count = draft->kept = kept;
    draft->exposed_first = UINT32_MAX;
}

// Spoils the edit. Callers have checked that it is not spoiled yet.
#define DM_SPOIL(edit, status, array, element, ...)                                                \
    DM_FAIL_AT(&(edit)->error, status, array, element, __VA_ARGS__)

static inline const dynmesh_layout *dm_edit_layout(const dynmesh_edit *edit) {
    return &edit->next->snapshot.layout;
}

static inline dm_array *dm_base_array(const dynmesh_edit *edit, uint32_t slot) {
    return edit->base ? edit->base->arrays[dm_place_of(slot)] : NULL;
}

static inline bool dm_draft_changed(const dynmesh_edit *edit, uint32_t slot) {
    const dm_draft *draft = dm_draft_in(edit, slot);
    const dm_array *base = dm_base_array(edit, slot);
    return draft->touched || draft->kept != draft->count || draft->kept != (base ? base->count : 0);
}

// The array that the candidate will have, once the drafts are finished. NULL if it is empty.
static inline dm_array *dm_candidate_array(const dynmesh_edit *edit, uint32_t slot) {
    if (dm_draft_in(edit, slot)->count == 0) {
        return NULL;
    }
    return dm_draft_changed(edit, slot) ? dm_draft_in(edit, slot)->array
                                        : dm_base_array(edit, slot);
}

static inline const dynmesh_submesh *dm_edit_submeshes(const dynmesh_edit *edit) {
    dm_array *array = dm_candidate_array(edit, DYNMESH_SUBMESHES);
    return array ? (const void *)dm_element(array, 0) : NULL;
}

// For a change that gives out no pointer.
static inline void dm_note_recent(dynmesh_edit *edit, uint32_t slot, uint32_t first, uint32_t end) {
    edit->recent_arrays |= 1U << slot;
    if (slot == dm_edit_layout(edit)->position.stream && first < end) {
        edit->recent_first = edit->recent_end ? dm_min(edit->recent_first, first) : first;
        edit->recent_end = dm_max(edit->recent_end, end);
    }
}

// What the caller's pointers may have written has not been measured after all.
static inline void dm_end_pointers(dm_draft *draft) {
    if (draft->exposed_first < dm_range_end(draft->measured) &&
        draft->exposed_end > draft->measured.first) {
        draft->measured = (dynmesh_range){0, 0};
    }
    draft->exposed_first = UINT32_MAX;
    draft->exposed_end = 0;
}

static inline bool dm_keeps_marks(const dynmesh_edit *edit, const dm_draft *draft) {
    return !draft->whole || edit->mesh->checking;
}

static inline bool dm_is_measured(const dynmesh_edit *edit, uint32_t slot) {
    return slot == DYNMESH_INDICES || slot == dm_edit_layout(edit)->position.stream;
}

// A few submeshes of a small array are measured directly, since a tree would outweigh it.
static inline bool dm_submeshes_need_tree(const dynmesh_edit *edit, uint32_t slot) {
    uint32_t submeshes = dm_draft_in(edit, DYNMESH_SUBMESHES)->count;
    uint64_t size =
        (uint64_t)dm_draft_in(edit, slot)->count * dm_stride(dm_edit_layout(edit), slot);
    return submeshes > 8 || (submeshes > 0 && size > DM_SMALL_ARRAY);
}

static inline dm_measure_spec dm_measure_spec_of(const dynmesh_edit *edit, uint32_t slot) {
    const dynmesh_layout *layout = dm_edit_layout(edit);
    return (dm_measure_spec){slot == DYNMESH_INDICES ? NULL : &layout->position,
                             dm_slot_stride(layout, slot), (dm_isa)edit->mesh->isa};
}

// Returns the edit's status, and copies its error to `error`, which may be NULL.
static inline dynmesh_status dm_report_edit(const dynmesh_edit *edit, dynmesh_error *error) {
    if (!edit->error.status) {
        return dm_succeed(error);
    }
    if (error) {
        *error = edit->error;
    }
    return edit->error.status;
}

// ---- begin.c ----

// `first` gives the id and layout of a mesh that has no version yet. Otherwise it is NULL.
dynmesh_status dynmesh__edit_open(dynmesh_mesh *mesh, bool partial, const dynmesh_snapshot *first,
                                  dynmesh_edit **edit, dynmesh_error *error);

// Gives back all that the edit holds, whether or not it has landed.
void dynmesh__edit_close(dynmesh_edit *edit, bool refused);

// ---- draft.c: these spoil the edit when they fail ----

dynmesh_status dynmesh__out_of_memory(dynmesh_edit *edit, uint32_t slot);

void dynmesh__draft_resize(dm_draft *draft, uint32_t count);

// Gives the draft an array with room for its count and its reserve, one of which is not 0, and
// caught up with the base but for `skip`.
bool dynmesh__draft_ready(dynmesh_edit *edit, uint32_t slot, dynmesh_range skip);

// Zeroes the added elements below `end` that are still due. The draft is ready.
void dynmesh__draft_fill(dm_draft *draft, uint32_t end);

// Marks a range that is not empty as changed, and makes it writable.
bool dynmesh__draft_touch(dynmesh_edit *edit, uint32_t slot, dynmesh_range range, bool keep_values);

// The same, for a caller who gets the pointer.
static inline unsigned char *dm_draft_write(dynmesh_edit *edit, uint32_t slot, dynmesh_range range,
                                            bool keep_values) {
    dm_draft *draft = dm_draft_of(edit, slot);
    uint32_t end = range.first + range.count;
    DM_ASSERT(!edit->prepared && range.count > 0 && end <= draft->count);
    if (draft->plain && end <= draft->filled) {
        DM_ASSERT(draft->touched && (!edit->shaded || slot == DYNMESH_SUBMESHES));
        dm_bitset_add(&draft->array->changes->marks, range.first, range.count);
        if (draft->by_blocks) {
            dm_prefetch_blocks(draft->array, range);
        }
    } else if (!dynmesh__draft_touch(edit, slot, range, keep_values)) {
        return NULL;
    }
    draft->exposed_first = dm_min(draft->exposed_first, range.first);
    draft->exposed_end = dm_max(draft->exposed_end, end);
    return dm_element(draft->array, range.first);
}

bool dynmesh__draft_copy(dynmesh_edit *edit, uint32_t slot, dynmesh_range range,
                         const unsigned char *source, size_t source_stride);

// Completes a changed draft: zeroes, stamps and measures it. Leaves its summary in `root`.
bool dynmesh__draft_finish(dynmesh_edit *edit, uint32_t slot);

// ---- check.c: checking mode ----

void dynmesh__write_guard(dm_draft *draft);
bool dynmesh__check_guard(dynmesh_edit *edit, uint32_t slot);
bool dynmesh__check_unmarked(dynmesh_edit *edit, uint32_t slot);
uint64_t dynmesh__checksum_drafts(const dynmesh_edit *edit);

// ---- submesh.c ----

// Gives the candidate these ranges and tags, not yet measured. Spoils the edit if it fails.
dynmesh_status dynmesh__store_submeshes(dynmesh_edit *edit, const dynmesh_submesh *submeshes,
                                        uint32_t count);
dynmesh_status dynmesh__store_submesh(dynmesh_edit *edit, uint32_t number,
                                      const dynmesh_submesh *submesh);

// Validates and measures the candidate's submeshes, once its arrays are known to be valid.
dynmesh_status dynmesh__measure_submeshes(dynmesh_edit *edit);

// Builds now what finding the reached submeshes needs.
void dynmesh__warm_submeshes(dynmesh_edit *edit);

#endif
