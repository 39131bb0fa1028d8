// A set of elements: one bit each, under a 64-way tree of bits. It sorts and merges ranges as they
// are added, never allocates, and is walked and cleared at the cost of what it holds.
#ifndef DYNMESH_MESH_MARKS_H
#define DYNMESH_MESH_MARKS_H

#include "../../include/dynmesh/dynmesh.h"
#include "../base/bits.h"
#include "spans.h"

typedef struct dm_marks {
    uint64_t *words;
    uint32_t levels;   // at least 2
    uint32_t start[6]; // each level's first word, then the total: 5 levels hold DYNMESH_MAX_COUNT
} dm_marks;

// Lays out a set for `capacity` elements, and returns how many zeroed words it needs.
uint32_t dynmesh__marks_shape(dm_marks *marks, uint32_t capacity);

// `count` is at least 1.
void dynmesh__marks_add(dm_marks *marks, uint32_t first, uint32_t count);

// The first marked element at or after `at`, or DYNMESH_NONE.
uint32_t dynmesh__marks_first(const dm_marks *marks, uint32_t at);

// Moves `range` to the first run that starts at or after its end, cut off at `limit`.
bool dynmesh__marks_next(const dm_marks *marks, uint32_t limit, dynmesh_range *range);

// The next batch of runs from `*cursor`, which starts at 0, up to `limit`.
bool dynmesh__marks_gather(const dm_marks *marks, uint32_t limit, uint32_t *cursor,
                           dm_spans *spans);

void dynmesh__marks_clear(dm_marks *marks);

// As dynmesh__marks_add, but quick for up to 64 elements in a group of 4,096 that has marks
// already.
static inline void dm_marks_add(dm_marks *marks, uint32_t first, uint32_t count) {
    uint32_t last = first + count - 1;
    uint64_t *group = &marks->words[marks->start[1] + (first >> 12)];
    if (count > 64 || (first ^ last) >> 12 || !*group) {
        dynmesh__marks_add(marks, first, count);
        return;
    }
    uint64_t bits = UINT64_MAX >> (64 - count);
    marks->words[first >> 6] |= bits << (first & 63);
    marks->words[last >> 6] |= bits >> 1 >> (63 - (first & 63));
    *group |= (uint64_t)1 << (first >> 6 & 63) | (uint64_t)1 << (last >> 6 & 63);
}

// Where a range ends. A caller's range may be junk, so this saturates.
static inline uint32_t dm_range_end(dynmesh_range range) {
    return range.first + dm_min(range.count, UINT32_MAX - range.first);
}

// Moves `range` to all that lies between its end and `limit`, starting no earlier than `first`.
static inline bool dm_next_rest(uint32_t first, uint32_t limit, dynmesh_range *range) {
    first = dm_max(first, dm_range_end(*range));
    if (first >= limit) {
        return false;
    }
    *range = (dynmesh_range){first, limit - first};
    return true;
}

#endif
