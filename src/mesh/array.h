// A versioned array: the contiguous bytes of one stream, the indices or the submeshes.
//
// 1. An array in a snapshot never changes in any way that a reader can see.
// 2. Arrays with the same `rewritten_at` are states of one line of edits, so the older can catch up
//    with the newer by asking it what has changed.
// 3. An array that is only written whole has no trees. They are added when a partial edit or a
//    submesh first needs them. The open partial edit may add them to a published array, because
//    readers never look at summaries, nor at `changes` while version == rewritten_at.
#ifndef DYNMESH_MESH_ARRAY_H
#define DYNMESH_MESH_ARRAY_H

#include "../base/assert.h"
#include "../base/bitset.h"
#include "../base/memory.h"
#include "tree.h"

// A box per block of positions, or the lowest and highest per block of indices.
typedef struct dm_summaries {
    dm_tree tree;
    size_t size; // of the allocation
    dm_summary *nodes;
} dm_summaries;

typedef struct dm_changes {
    dm_tree tree;
    size_t size;
    uint64_t *stamps; // the version that last changed anything below each node
    // Exactly what changed since version `before`. It spares a follower that keeps up, and the
    // usual catch-up, both the walk and the rounding to blocks.
    dm_bitset marks;
    uint64_t before;
    // Large arrays only: the marks as a list, if they fit in one batch. Otherwise its count is 0.
    dm_spans *listed;
} dm_changes;

// The elements follow at DM_CACHE_LINE bytes, and after any guard.
typedef struct dm_array {
    struct dm_array *next; // in a list of spares or of garbage
    dm_summaries *summaries;
    dm_changes *changes;
    uint64_t version;      // that last changed it
    uint64_t rewritten_at; // the last version that replaced all of it
    uint32_t references;   // snapshots; under the mesh's lock
    uint32_t count;
    uint32_t capacity;
    uint16_t stride;
    uint8_t slot;    // its stream, DYNMESH_INDICES or DYNMESH_SUBMESHES
    bool guarded;    // checking mode: DM_GUARD_SIZE more bytes on each side
    bool summarised; // `summaries` is valid, not merely allocated
    bool tracked;    // so is `changes`
    bool spoiled;    // an edit that did not land wrote to the marked elements and past the count
} dm_array;

#define DM_GUARD_SIZE 64U

// What an edit has cost so far.
typedef struct dm_work {
    uint64_t whole_copies;
    uint64_t bytes_copied;
    uint64_t elements_measured;
} dm_work;

static inline void dm_add_work(dm_work *total, const dm_work *more) {
    total->whole_copies += more->whole_copies;
    total->bytes_copied += more->bytes_copied;
    total->elements_measured += more->elements_measured;
}

static inline size_t dm_whole_lines(size_t size) {
    return (size + DM_CACHE_LINE - 1) / DM_CACHE_LINE * DM_CACHE_LINE;
}

static inline unsigned char *dm_element(dm_array *array, uint32_t index) {
    DM_ASSERT(index <= array->capacity);
    size_t start = DM_CACHE_LINE + (array->guarded ? DM_GUARD_SIZE : 0);
    return (unsigned char *)array + start + (size_t)index * array->stride;
}

// Prepare will measure the blocks of a range that is being written. If they are few, this has them
// and their summaries load while the caller writes.
DM_SPECIALISED void dm_prefetch_blocks(dm_array *array, dynmesh_range range) {
    uint32_t shift = array->summaries->tree.shift;
    uint32_t block = range.first >> shift;
    uint32_t end =
        dm_min((((range.first + range.count - 1) >> shift) + 1) << shift, array->capacity);
    size_t size = (size_t)(end - (block << shift)) * array->stride;
    if (size <= 4096) {
        dm_prefetch(dm_element(array, block << shift), size);
        dm_prefetch(array->summaries->nodes + (block & ~(DM_FAN - 1)), DM_FAN * sizeof(dm_summary));
    }
}

// ---- array.c: memory ----

// An array of junk with a count of 0, or NULL. `capacity` is at least 1.
dm_array *dynmesh__array_create(const dynmesh_allocator *allocator, uint32_t slot, uint32_t stride,
                                uint32_t capacity, bool guarded);
void dynmesh__array_destroy(const dynmesh_allocator *allocator, dm_array *array);
size_t dynmesh__array_size(const dm_array *array);

// The most elements of this size that one array can hold.
uint32_t dynmesh__array_limit(uint32_t stride);

// Each allocates the tree unless it is there, and returns false if it cannot.
bool dynmesh__array_add_summaries(const dynmesh_allocator *allocator, dm_array *array);
bool dynmesh__array_add_changes(const dynmesh_allocator *allocator, dm_array *array);

// ---- changes.c: what changed ----

// Starts recording the changes of an array that has been written whole.
void dynmesh__changes_begin(dm_array *array);

void dynmesh__changes_stamp(dm_array *array, const dm_spans *elements, uint64_t version);

// As dynmesh_next_change, below `limit`.
bool dynmesh__changes_next(const dm_array *array, uint64_t since, uint32_t limit,
                           dynmesh_range *range);

// Makes `spare` equal to the first `count` elements of the tracked `source`, with its stamps and,
// if asked, its summaries, and with nothing marked. Elements in `skip` are left as junk. `spare`
// has the memory for those trees.
void dynmesh__catch_up(dm_array *spare, dm_array *source, uint32_t count, dynmesh_range skip,
                       bool summaries, dm_work *work);

// ---- summaries.c: bounds ----

// Measures the blocks of some elements, but for those in `measured`, and folds them up to the root.
// `measured` is in elements, and is whole blocks.
void dynmesh__refresh(dm_array *array, const dm_measure_spec *spec, const dm_spans *elements,
                      dynmesh_range measured, dm_work *work);

dm_summary dynmesh__root_summary(const dm_array *array);

// Makes the summaries valid unless they are. Returns false if they cannot be allocated.
bool dynmesh__summarise(const dynmesh_allocator *allocator, dm_array *array,
                        const dm_measure_spec *spec, dm_work *work);

// The exact summary of a range that is not empty. Uses the tree if the array is summarised.
dm_summary dynmesh__summary_of(dm_array *array, const dm_measure_spec *spec, dynmesh_range range,
                               dm_work *work);

static inline void dm_summary_merge(dm_summary *into, const dm_summary *other) {
    for (int i = 0; i < 4; i++) {
        into->low[i] = other->low[i] < into->low[i] ? other->low[i] : into->low[i];
        into->high[i] = other->high[i] > into->high[i] ? other->high[i] : into->high[i];
    }
}

#endif
