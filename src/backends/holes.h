// The free parts of a range of numbers, handed out by first fit.
#ifndef DYNMESH_BACKENDS_HOLES_H
#define DYNMESH_BACKENDS_HOLES_H

#include "../base/memory.h"

typedef struct dm_hole {
    uint64_t start;
    uint64_t end;
} dm_hole;

// The holes are sorted, and never empty or adjacent. So there is at most one more hole than there
// are parts taken, and taking a part reserves the room that giving it back may need.
typedef struct dm_holes {
    dm_hole *items;
    size_t count;
    size_t capacity;
    size_t taken;
    uint64_t at_most; // no hole is larger, which saves searching a full range again
} dm_holes;

// Makes [0, size) free. Returns false if out of memory.
bool dynmesh__holes_create(const dynmesh_allocator *allocator, uint64_t size, dm_holes *holes);

// Accepts all zero.
void dynmesh__holes_destroy(const dynmesh_allocator *allocator, const dm_holes *holes);

// The first hole of at least `size`, which is not 0, or SIZE_MAX.
size_t dynmesh__holes_find(dm_holes *holes, uint64_t size);

// Call this before each take but the first. Returns false if out of memory.
bool dynmesh__holes_reserve(const dynmesh_allocator *allocator, dm_holes *holes);

// Takes the start of a hole that was found, and returns where that is.
uint64_t dynmesh__holes_take(dm_holes *holes, size_t at, uint64_t size);
void dynmesh__holes_give(dm_holes *holes, uint64_t start, uint64_t size);

#endif
