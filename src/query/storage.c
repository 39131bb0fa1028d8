// The memory of a picker's index.
#include "tree.h"

_Static_assert(sizeof(dm_node) == 128 && sizeof(dm_leaf) == 64, "whole cache lines");

// Each kind of item has its arrays in one block: these are the bytes per item.
#define DM_VERTEX_BYTES 16U   // a position, and the first corner
#define DM_TRIANGLE_BYTES 16U // three next corners, and the place
#define DM_LEAF_BYTES (sizeof(dm_leaf) + 4)

// Exact at first, and geometric after that. Gently, since an index can be large.
static uint32_t grown_capacity(uint32_t capacity, uint32_t needed) {
    return capacity ? dm_max(needed, capacity + capacity / 4 + 16) : dm_max(needed, 1);
}

static void *allocate_items(const dynmesh_allocator *allocator, uint32_t count, size_t size) {
    return count <= SIZE_MAX / 2 / size
               ? allocator->allocate(allocator->user, count * size, DM_CACHE_LINE)
               : NULL;
}

// Grows a block that holds two arrays back to back, of `size` bytes an item together, the second
// having 4 of those. Keeps `count` items of each.
static void *grow_pair(const dynmesh_allocator *allocator, void *block, size_t size, uint32_t count,
                       uint32_t *capacity, uint32_t needed, uint32_t **second) {
    if (block && needed <= *capacity) {
        return block;
    }
    uint32_t room = grown_capacity(*capacity, needed);
    unsigned char *grown = allocate_items(allocator, room, size);
    if (!grown) {
        return NULL;
    }
    uint32_t *tail = (void *)(grown + room * (size - 4));
    if (block) {
        memcpy(grown, block, count * (size - 4));
        memcpy(tail, *second, count * sizeof *tail);
        dm_free(allocator, block, *capacity * size);
    }
    *second = tail;
    *capacity = room;
    return grown;
}

bool dynmesh__reserve_vertices(const dynmesh_allocator *allocator, dm_index *index,
                               uint32_t count) {
    float *positions = grow_pair(allocator, index->positions, DM_VERTEX_BYTES, index->vertex_count,
                                 &index->vertex_capacity, count + 1, &index->first_corner);
    if (!positions) {
        return false;
    }
    index->positions = positions;
    // The float after the last position is loaded with it, so it must be an ordinary one.
    positions[(size_t)index->vertex_count * 3] = 0;
    positions[(size_t)dm_max(count, index->vertex_count) * 3] = 0;
    return true;
}

bool dynmesh__reserve_triangles(const dynmesh_allocator *allocator, dm_index *index,
                                uint32_t count) {
    uint32_t *next =
        grow_pair(allocator, index->next_corner, DM_TRIANGLE_BYTES, index->triangle_count,
                  &index->triangle_capacity, count, &index->places);
    index->next_corner = next ? next : index->next_corner;
    return next != NULL;
}

bool dynmesh__reserve_tree(const dynmesh_allocator *allocator, dm_index *index, uint32_t nodes,
                           uint32_t leaves) {
    dm_pool *pool = &index->leaves;
    void *items = grow_pair(allocator, pool->items, DM_LEAF_BYTES, pool->used, &pool->capacity,
                            pool->live + leaves, &index->leaf_slots);
    if (!items) {
        return false;
    }
    pool->items = items;
    pool = &index->nodes;
    if (pool->live + nodes <= pool->capacity) {
        return true;
    }
    uint32_t room = grown_capacity(pool->capacity, pool->live + nodes);
    items = allocate_items(allocator, room, sizeof(dm_node));
    if (!items) {
        return false;
    }
    if (pool->items) {
        memcpy(items, pool->items, pool->used * sizeof(dm_node));
        dm_free(allocator, pool->items, pool->capacity * sizeof(dm_node));
    }
    pool->items = items;
    pool->capacity = room;
    return true;
}

void dynmesh__free_index(const dynmesh_allocator *allocator, dm_index *index) {
    dm_free(allocator, index->positions, (size_t)index->vertex_capacity * DM_VERTEX_BYTES);
    dm_free(allocator, index->next_corner, (size_t)index->triangle_capacity * DM_TRIANGLE_BYTES);
    dm_free(allocator, index->leaves.items, index->leaves.capacity * DM_LEAF_BYTES);
    dm_free(allocator, index->nodes.items, index->nodes.capacity * sizeof(dm_node));
}

uint64_t dynmesh__index_size(const dm_index *index) {
    return (uint64_t)index->vertex_capacity * DM_VERTEX_BYTES +
           (uint64_t)index->triangle_capacity * DM_TRIANGLE_BYTES +
           (uint64_t)index->leaves.capacity * DM_LEAF_BYTES +
           (uint64_t)index->nodes.capacity * sizeof(dm_node);
}

uint32_t dynmesh__new_node(dm_index *index) {
    dm_pool *pool = &index->nodes;
    uint32_t number = pool->free == DYNMESH_NONE ? pool->used++ : pool->free;
    dm_node *node = dm_node_at(index, number);
    pool->free = number == pool->free ? node->slot : DYNMESH_NONE;
    pool->live++;
    *node = (dm_node){.children = {DYNMESH_NONE, DYNMESH_NONE, DYNMESH_NONE, DYNMESH_NONE},
                      .slot = DYNMESH_NONE};
    for (uint32_t axis = 0; axis < 3; axis++) {
        dm_f4_store(node->planes[axis], dm_f4_all(FLT_MAX));
        dm_f4_store(node->planes[3 + axis], dm_f4_all(-FLT_MAX));
    }
    return number;
}

uint32_t dynmesh__new_leaf(dm_index *index) {
    dm_pool *pool = &index->leaves;
    uint32_t number = pool->free == DYNMESH_NONE ? pool->used++ : pool->free;
    pool->free = number == pool->free ? index->leaf_slots[number] : DYNMESH_NONE;
    pool->live++;
    return number | DM_LEAF;
}

void dynmesh__free_child(dm_index *index, uint32_t child) {
    dm_pool *pool = child & DM_LEAF ? &index->leaves : &index->nodes;
    uint32_t number = child & ~DM_LEAF;
    *(child & DM_LEAF ? &index->leaf_slots[number] : &dm_node_at(index, number)->slot) = pool->free;
    pool->free = number;
    pool->live--;
}
