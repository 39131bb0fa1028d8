// Reading a journal, before any mesh is made: where its good patches end, and which to apply.
//
// A patch that has been seen before, or that is older than the one before it, is either a revert
// or a late repeat, and its own bytes cannot tell which. The patches after it can: they continue
// from its result, or from content that the journal held before it. So each patch is linked to the
// one whose result it builds on, and the patches to apply are found by walking back from the end.
#ifndef DYNMESH_PATCH_JOURNAL_H
#define DYNMESH_PATCH_JOURNAL_H

#include "read.h"

// A node of a search tree that branches on the bits of its key, so no input can make the tree more
// than 65 deep. Children are entry numbers, or DYNMESH_NONE.
typedef struct dm_key_node {
    uint64_t key;
    uint32_t children[2];
} dm_key_node;

enum { DM_BY_HEADER, DM_BY_RESULT, DM_JOURNAL_TREES };

typedef struct dm_journal_entry {
    dm_parsed patch;
    uint32_t base; // the entry to apply before it, or DYNMESH_NONE
    uint32_t held; // the entry whose result the journal would give, if it ended with this one
    bool applies;
    dm_key_node nodes[DM_JOURNAL_TREES];
} dm_journal_entry;

typedef struct dm_journal {
    dm_journal_entry *entries; // the good patches, in order
    size_t capacity;
    uint32_t count;
    uint32_t held;   // the entry reached by applying every patch that fits
    uint32_t newest; // the entry reached by skipping every older patch
    // One tree finds any entry by its header. The other finds the contents that a new patch may
    // build on: the result of the last patch that cannot be a repeat, and the results since.
    uint32_t roots[DM_JOURNAL_TREES];
} dm_journal;

// Lists patches until the bytes end or one is at fault, and marks those to apply. A crash's
// leftovers at the end give DYNMESH_TRUNCATED. Free the journal whatever the status.
dynmesh_status dynmesh__read_journal(const dynmesh_patcher *patcher, const unsigned char *bytes,
                                     size_t size, dm_journal *journal, dynmesh_error *error);

static inline void dm_free_journal(const dynmesh_patcher *patcher, const dm_journal *journal) {
    dm_free(&patcher->allocator, journal->entries, journal->capacity * sizeof *journal->entries);
}

#endif
