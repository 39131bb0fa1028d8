#include "holes.h"

#include <string.h>

bool dynmesh__holes_reserve(const dynmesh_allocator *allocator, dm_holes *holes) {
    dm_hole *items =
        dynmesh__grow(allocator, holes->items, sizeof *items, holes->taken + 2, &holes->capacity);
    holes->items = items ? items : holes->items;
    return items != NULL;
}

bool dynmesh__holes_create(const dynmesh_allocator *allocator, uint64_t size, dm_holes *holes) {
    *holes = (dm_holes){.at_most = size};
    if (!dynmesh__holes_reserve(allocator, holes)) {
        return false;
    }
    holes->items[holes->count++] = (dm_hole){0, size};
    return true;
}

void dynmesh__holes_destroy(const dynmesh_allocator *allocator, const dm_holes *holes) {
    dm_free(allocator, holes->items, holes->capacity * sizeof *holes->items);
}

size_t dynmesh__holes_find(dm_holes *holes, uint64_t size) {
    if (size > holes->at_most) {
        return SIZE_MAX;
    }
    for (size_t at = 0; at < holes->count; at++) {
        if (holes->items[at].end - holes->items[at].start >= size) {
            return at;
        }
    }
    holes->at_most = size - 1;
    return SIZE_MAX;
}

static void remove_hole(dm_holes *holes, dm_hole *hole) {
    holes->count--;
    memmove(hole, hole + 1, (size_t)(holes->items + holes->count - hole) * sizeof *hole);
}

uint64_t dynmesh__holes_take(dm_holes *holes, size_t at, uint64_t size) {
    dm_hole *hole = &holes->items[at];
    uint64_t start = hole->start;
    holes->taken++;
    hole->start += size;
    if (hole->start == hole->end) {
        remove_hole(holes, hole);
    }
    return start;
}

void dynmesh__holes_give(dm_holes *holes, uint64_t start, uint64_t size) {
    dm_hole freed = {start, start + size};
    size_t at = 0;
    while (at < holes->count && holes->items[at].end < freed.start) {
        at++;
    }
    dm_hole *hole = &holes->items[at];
    while (at < holes->count && hole->start <= freed.end) {
        freed.start = hole->start < freed.start ? hole->start : freed.start;
        freed.end = hole->end > freed.end ? hole->end : freed.end;
        remove_hole(holes, hole);
    }
    memmove(hole + 1, hole, (holes->count - at) * sizeof *hole);
    *hole = freed;
    holes->count++;
    holes->taken--;
    if (holes->at_most < freed.end - freed.start) {
        holes->at_most = freed.end - freed.start;
    }
}
