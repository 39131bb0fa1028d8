// The memory of a versioned array and its trees.
#include "array.h"

_Static_assert(sizeof(dm_array) <= DM_CACHE_LINE, "the elements follow at DM_CACHE_LINE");

// Tests define DYNMESH_TINY_BLOCKS, so that small meshes have deep trees.
#ifdef DYNMESH_TINY_BLOCKS
static uint32_t stamp_shift(const dm_array *array) {
    (void)array;
    return 1;
}

static uint32_t summary_shift(const dm_array *array) {
    (void)array;
    return 2;
}
#else
// Stamps are finer than summaries, since followers pay for every element that they are told of.
static uint32_t stamp_shift(const dm_array *array) {
    return array->slot == DYNMESH_INDICES ? 5 : 4;
}

// A block has at least 512 bytes, which keeps the tree under a tenth of the array.
static uint32_t summary_shift(const dm_array *array) {
    return array->stride >= 8 ? 6 : array->stride == 4 ? 7 : 8;
}
#endif

// Rounded up to 4, for the zero after an odd number of 16-bit indices.
static size_t array_block_size(uint32_t stride, uint32_t capacity, bool guarded) {
    return DM_CACHE_LINE + ((size_t)stride * capacity + 3) / 4 * 4 +
           (guarded ? 2 * DM_GUARD_SIZE : 0);
}

uint32_t dynmesh__array_limit(uint32_t stride) {
    return sizeof(size_t) < 8 && stride ? DYNMESH_MAX_COUNT / stride : DYNMESH_MAX_COUNT;
}

dm_array *dynmesh__array_create(const dynmesh_allocator *allocator, uint32_t slot, uint32_t stride,
                                uint32_t capacity, bool guarded) {
    size_t size = array_block_size(stride, capacity, guarded);
    dm_array *array = allocator->allocate(allocator->user, size, DM_CACHE_LINE);
    if (array) {
        *array = (dm_array){.capacity = capacity,
                            .stride = (uint16_t)stride,
                            .slot = (uint8_t)slot,
                            .guarded = guarded};
    }
    return array;
}

void dynmesh__array_destroy(const dynmesh_allocator *allocator, dm_array *array) {
    if (array->summaries) {
        dm_free(allocator, array->summaries, array->summaries->size);
    }
    if (array->changes) {
        dm_free(allocator, array->changes, array->changes->size);
    }
    dm_free(allocator, array, array_block_size(array->stride, array->capacity, array->guarded));
}

size_t dynmesh__array_size(const dm_array *array) {
    return array_block_size(array->stride, array->capacity, array->guarded) +
           (array->summaries ? array->summaries->size : 0) +
           (array->changes ? array->changes->size : 0);
}

bool dynmesh__array_add_summaries(const dynmesh_allocator *allocator, dm_array *array) {
    if (array->summaries) {
        return true;
    }
    dm_summaries head;
    uint32_t nodes = dm_tree_shape(&head.tree, summary_shift(array), array->capacity);
    // The root's level is last, and needs no padding.
    head.size = dm_whole_lines(sizeof head) + (nodes - (DM_FAN - 1)) * sizeof(dm_summary);
    unsigned char *block = allocator->allocate(allocator->user, head.size, DM_CACHE_LINE);
    if (!block) {
        return false;
    }
    head.nodes = (void *)(block + dm_whole_lines(sizeof head));
    array->summaries = memcpy(block, &head, sizeof head);
    return true;
}

bool dynmesh__array_add_changes(const dynmesh_allocator *allocator, dm_array *array) {
    if (array->changes) {
        return true;
    }
    dm_changes head = {0};
    size_t stamps = dm_tree_shape(&head.tree, stamp_shift(array), array->capacity);
    size_t words = dynmesh__bitset_shape(&head.marks, array->capacity);
    size_t list = array->capacity >= 128 * DM_BATCH ? sizeof(dm_spans) : 0;
    head.size = dm_whole_lines(sizeof head) + (stamps + words) * sizeof(uint64_t) + list;
    unsigned char *block = allocator->allocate(allocator->user, head.size, DM_CACHE_LINE);
    if (!block) {
        return false;
    }
    head.stamps = (void *)(block + dm_whole_lines(sizeof head));
    head.marks.words = head.stamps + stamps;
    head.listed = list ? (void *)(head.marks.words + words) : NULL;
    memset(head.stamps, 0, (stamps + words) * sizeof(uint64_t) + list);
    array->changes = memcpy(block, &head, sizeof head);
    return true;
}
