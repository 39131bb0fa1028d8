// Allocation through a dynmesh_allocator.
#ifndef DYNMESH_BASE_MEMORY_H
#define DYNMESH_BASE_MEMORY_H

#include "../../include/dynmesh/dynmesh.h"

#define DM_ALIGN 16U      // enough for any struct
#define DM_CACHE_LINE 64U // the most that an allocator is asked for

// Checks a caller's allocator, and gives it or the default one.
dynmesh_status dynmesh__choose_allocator(const dynmesh_allocator *given, dynmesh_allocator *chosen,
                                         dynmesh_error *error);

static inline void *dm_allocate(const dynmesh_allocator *allocator, size_t size) {
    return allocator->allocate(allocator->user, size, DM_ALIGN);
}

// `allocator` may live inside `memory`.
static inline void dm_free(const dynmesh_allocator *allocator, void *memory, size_t size) {
    if (memory) {
        allocator->deallocate(allocator->user, memory, size);
    }
}

// Gives an array of `item_size`-byte items room for `needed`, growing it geometrically and keeping
// its items. Returns where it now is, never NULL on success. On failure it is left as it was.
void *dynmesh__grow(const dynmesh_allocator *allocator, void *items, size_t item_size,
                    size_t needed, size_t *capacity);

#endif
