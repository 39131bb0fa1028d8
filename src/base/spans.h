// A sorted batch of changed elements, or of tree nodes. Working a batch at a time, and a level at a
// time, keeps every loop short and predictable, and lets its cache misses overlap.
#ifndef DYNMESH_BASE_SPANS_H
#define DYNMESH_BASE_SPANS_H

#include <stdint.h>

#ifdef DYNMESH_TINY_BLOCKS
#define DM_BATCH 3U
#else
#define DM_BATCH 128U
#endif

typedef struct dm_span {
    uint32_t first;
    uint32_t last; // inclusive, so that both ends shift alike
} dm_span;

typedef struct dm_spans {
    uint32_t count; // at least 1
    dm_span items[DM_BATCH];
} dm_spans;

static inline const dm_spans *dm_spans_one(dm_spans *spans, uint32_t first, uint32_t end) {
    spans->count = 1;
    spans->items[0] = (dm_span){first, end - 1};
    return spans;
}

// The groups of 1 << shift that `from` reaches. `to` may be `from`.
static inline void dm_spans_coarsen(const dm_spans *from, uint32_t shift, dm_spans *to) {
    uint32_t count = 0;
    dm_span open = {from->items[0].first >> shift, from->items[0].last >> shift};
    for (uint32_t i = 1, end = from->count; i < end; i++) {
        uint32_t first = from->items[i].first >> shift;
        if (first > open.last + 1) {
            to->items[count++] = open;
            open.first = first;
        }
        open.last = from->items[i].last >> shift;
    }
    to->items[count] = open;
    to->count = count + 1;
}

#endif
