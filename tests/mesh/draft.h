// An open edit and its model, changed together by randomly chosen calls.
#ifndef TESTS_MESH_DRAFT_H
#define TESTS_MESH_DRAFT_H

#include "generate.h"
#include "support/heap.h"

typedef struct draft {
    const choices *choices;
    test_heap *heap;
    uint32_t most; // vertices, and indices
    bool is_rebuild;
    bool replaces_edits;
    bool missed_an_edit; // a partial edit made a version while this was open
    uint64_t began;      // the version that a partial edit began from, or a rebuild's turn
    uint64_t required;   // or DYNMESH_NO_VERSION
    dynmesh_edit *edit;
    model *model;
    dynmesh_status spoiled; // by its first error
    bool prepared;
    bool shaded; // marked, and not asked to change since
    bool cut;    // it has had fewer corners than its base
    uint32_t base_corners;
    bool asked; // a call has asked for a change, though a later one may have undone it
    bool touched[DYNMESH_MAX_ARRAYS][MODEL_MAX_COUNT];
    // Since the latest checkpoint, if there has been one:
    uint64_t checkpoint;
    uint32_t recent_arrays;
    bool recent_positions[MODEL_MAX_COUNT];
    bool shrank;
} draft;

// Makes one call on the edit, valid or not, and checks its result and what the edit then holds.
void draft_step(draft *d);
void draft_mark_shaded(draft *d);
// Makes the calls that it takes for the edit to be valid.
void draft_repair(draft *d);
// Writes next to a range that was asked for. Only checking mode makes that safe.
bool draft_write_stray(draft *d);
bool draft_has_touched(const draft *d);
// Fails unless exactly the touched elements are reported: by `landed`, the version that the edit
// made, or by the open edit if that is NULL.
void draft_assert_changes(const draft *d, const dynmesh_snapshot *landed);

#endif
