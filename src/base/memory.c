#include "memory.h"

#include "error.h"

#include <stdlib.h>
#include <string.h>

// Aligns inside a malloc block, since no aligned allocator exists everywhere. The byte before the
// memory says how far back the block starts.
static void *default_allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    unsigned char *block = size <= SIZE_MAX - alignment ? malloc(size + alignment) : NULL;
    if (!block) {
        return NULL;
    }
    size_t skip = alignment - ((uintptr_t)block & (alignment - 1));
    block[skip - 1] = (unsigned char)skip;
    return block + skip;
}

static void default_deallocate(void *user, void *memory, size_t size) {
    (void)user;
    (void)size;
    unsigned char *bytes = memory;
    free(bytes - bytes[-1]);
}

dynmesh_status dynmesh__choose_allocator(const dynmesh_allocator *given, dynmesh_allocator *chosen,
                                         dynmesh_error *error) {
    if (!given->allocate != !given->deallocate) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "allocator.%s is NULL: give both functions or neither",
                       given->allocate ? "deallocate" : "allocate");
    }
    *chosen =
        given->allocate ? *given : (dynmesh_allocator){default_allocate, default_deallocate, NULL};
    return DYNMESH_OK;
}

void *dynmesh__grow(const dynmesh_allocator *allocator, void *items, size_t item_size,
                    size_t needed, size_t *capacity) {
    if (items && needed <= *capacity) {
        return items;
    }
    if (needed > SIZE_MAX / 4 / item_size) {
        return NULL;
    }
    size_t room = *capacity * 2 > needed ? *capacity * 2 : needed;
    room = room ? room : 1;
    void *grown = dm_allocate(allocator, room * item_size);
    if (!grown) {
        return NULL;
    }
    if (items) {
        memcpy(grown, items, *capacity * item_size);
        dm_free(allocator, items, *capacity * item_size);
    }
    *capacity = room;
    return grown;
}
