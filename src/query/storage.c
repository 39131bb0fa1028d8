// The memory of a picker's index.
#include "tree.h"

_Static_assert(sizeof(dm_node) == 128 && sizeof(dm_leaf) == 64, "whole cache lines");

// Each kind of item has two arrays, back to back in one block. These are their bytes per item.
typedef struct dm_pair {
    size_t first, second;
} dm_pair;

#define DM_VERTEX_PAIR ((dm_pair){12, 4})   // positions, first corners
#define DM_TRIANGLE_PAIR ((dm_pair){12, 4}) // next corners, places
#define DM_LEAF_PAIR ((dm_pair){sizeof(dm_leaf), 4})
#define DM_NODE_PAIR ((dm_pair){sizeof(dm_node), sizeof(dm_wear)})

static size_t pair_size(dm_pair pair, uint32_t capacity) {
    return (pair.first + pair.second) * capacity;
}

static void *second_of_pair(void *block, dm_pair pair, uint32_t capacity) {
    return (unsigned char *)block + pair.first * capacity;
}

// Exact at first, and geometric after that. Gently, since an index can be large.
static uint32_t grown_capacity(uint32_t capacity, uint32_t needed) {
    return capacity ? dm_max(needed, capacity + capacity / 4 + 16) : dm_max(needed, 1);
}

// Keeps `count` items of each array. Returns where the block now is, or NULL.
static void *grow_pair(const dynmesh_allocator *allocator, void *block, dm_pair pair,
                       uint32_t count, uint32_t needed, uint32_t *capacity) {
    if (block && needed <= *capacity) {
        return block;
    }
    uint32_t room = grown_capacity(*capacity, needed);
    void *grown = room <= SIZE_MAX / 2 / pair_size(pair, 1)
                      ? allocator->allocate(allocator->user, pair_size(pair, room), DM_CACHE_LINE)
                      : NULL;
    if (!grown) {
        return NULL;
    }
    if (block) {
        memcpy(grown, block, count * pair.first);
        memcpy(second_of_pair(grown, pair, room), second_of_pair(block, pair, *capacity),
               count * pair.second);
        dm_free(allocator, block, pair_size(pair, *capacity));
    }
    *capacity = room;
    return grown;
}

bool dynmesh__reserve_vertices(const dynmesh_allocator *allocator, dm_bvh *index, uint32_t count) {
    float *positions = grow_pair(allocator, index->positions, DM_VERTEX_PAIR, index->vertex_count,
                                 count + 1, &index->vertex_capacity);
    if (!positions) {
        return false;
    }
    index->positions = positions;
    index->lists.first = second_of_pair(positions, DM_VERTEX_PAIR, index->vertex_capacity);
    // The float after the last position is loaded with it, so it must be an ordinary one.
    positions[(size_t)index->vertex_count * 3] = 0;
    positions[(size_t)dm_max(count, index->vertex_count) * 3] = 0;
    return true;
}

static size_t movers_size(const dm_bitset *movers) {
    return movers->start[movers->levels] * sizeof *movers->words;
}

bool dynmesh__reserve_movers(const dynmesh_allocator *allocator, dm_bvh *index) {
    if (index->vertex_count <= index->mover_capacity) {
        return true;
    }
    uint32_t capacity = dm_min(index->vertex_capacity, DYNMESH_MAX_COUNT);
    dm_bitset movers;
    (void)dynmesh__bitset_shape(&movers, capacity);
    movers.words = dm_allocate(allocator, movers_size(&movers));
    if (!movers.words) {
        return false;
    }
    memset(movers.words, 0, movers_size(&movers));
    dm_free(allocator, index->movers.words, movers_size(&index->movers));
    index->movers = movers;
    index->mover_capacity = capacity;
    return true;
}

bool dynmesh__reserve_triangles(const dynmesh_allocator *allocator, dm_bvh *index, uint32_t count) {
    uint32_t *next = grow_pair(allocator, index->lists.next, DM_TRIANGLE_PAIR,
                               index->triangle_count, count, &index->triangle_capacity);
    if (next) {
        index->lists.next = next;
        index->places = second_of_pair(next, DM_TRIANGLE_PAIR, index->triangle_capacity);
    }
    return next != NULL;
}

// Returns the pool's second array, or NULL.
static void *reserve_pool(const dynmesh_allocator *allocator, dm_pool *pool, dm_pair pair,
                          uint32_t more) {
    void *items =
        grow_pair(allocator, pool->items, pair, pool->used, pool->live + more, &pool->capacity);
    pool->items = items ? items : pool->items;
    return items ? second_of_pair(items, pair, pool->capacity) : NULL;
}

bool dynmesh__reserve_tree(const dynmesh_allocator *allocator, dm_bvh *index, uint32_t nodes,
                           uint32_t leaves) {
    uint32_t *slots = reserve_pool(allocator, &index->leaves, DM_LEAF_PAIR, leaves);
    index->leaf_slots = slots ? slots : index->leaf_slots;
    dm_wear *wear = slots ? reserve_pool(allocator, &index->nodes, DM_NODE_PAIR, nodes) : NULL;
    index->wear = wear ? wear : index->wear;
    return wear != NULL;
}

void dynmesh__follow_reserve(const dynmesh_allocator *allocator, dm_bvh *index,
                             const dynmesh_snapshot *mesh) {
    uint32_t room = (mesh->layout.index_format ? mesh->index_room : mesh->vertex_room) / 3;
    if (mesh->vertex_room >= index->vertex_capacity) {
        (void)dynmesh__reserve_vertices(allocator, index, mesh->vertex_room);
    }
    if (room > dm_max(index->triangle_room, index->triangle_count)) {
        // Insertions fill leaves and nodes less well than a build does.
        uint32_t more = room - index->triangle_count;
        (void)(dynmesh__reserve_triangles(allocator, index, room) &&
               dynmesh__reserve_tree(allocator, index, more / 5 + DM_REPAIR_PIECES,
                                     more / 2 + DM_REPAIR_PIECES));
        index->triangle_room = room;
    }
}

void dynmesh__free_index(const dynmesh_allocator *allocator, dm_bvh *index) {
    dm_free(allocator, index->positions, pair_size(DM_VERTEX_PAIR, index->vertex_capacity));
    dm_free(allocator, index->movers.words, movers_size(&index->movers));
    dm_free(allocator, index->lists.next, pair_size(DM_TRIANGLE_PAIR, index->triangle_capacity));
    dm_free(allocator, index->leaves.items, pair_size(DM_LEAF_PAIR, index->leaves.capacity));
    dm_free(allocator, index->nodes.items, pair_size(DM_NODE_PAIR, index->nodes.capacity));
}

uint64_t dynmesh__index_size(const dm_bvh *index) {
    return pair_size(DM_VERTEX_PAIR, index->vertex_capacity) + movers_size(&index->movers) +
           pair_size(DM_TRIANGLE_PAIR, index->triangle_capacity) +
           pair_size(DM_LEAF_PAIR, index->leaves.capacity) +
           pair_size(DM_NODE_PAIR, index->nodes.capacity);
}

uint32_t dynmesh__new_node(dm_bvh *index) {
    dm_pool *pool = &index->nodes;
    uint32_t number = pool->free == DYNMESH_NONE ? pool->used++ : pool->free;
    dm_node *node = dm_node_at(index, number);
    pool->free = number == pool->free ? node->slot : DYNMESH_NONE;
    pool->live++;
    *node = (dm_node){.children = {DYNMESH_NONE, DYNMESH_NONE, DYNMESH_NONE, DYNMESH_NONE},
                      .slot = DYNMESH_NONE,
                      .grandchildren = DYNMESH_NONE};
    for (uint32_t axis = 0; axis < 3; axis++) {
        dm_f4_store(node->planes[axis], dm_f4_all(FLT_MAX));
        dm_f4_store(node->planes[3 + axis], dm_f4_all(-FLT_MAX));
    }
    return number;
}

uint32_t dynmesh__new_leaf(dm_bvh *index) {
    dm_pool *pool = &index->leaves;
    uint32_t number = pool->free == DYNMESH_NONE ? pool->used++ : pool->free;
    pool->free = number == pool->free ? index->leaf_slots[number] : DYNMESH_NONE;
    pool->live++;
    return number | DM_LEAF;
}

void dynmesh__free_child(dm_bvh *index, uint32_t child) {
    dm_pool *pool = child & DM_LEAF ? &index->leaves : &index->nodes;
    uint32_t number = child & ~DM_LEAF;
    *(child & DM_LEAF ? &index->leaf_slots[number] : &dm_node_at(index, number)->slot) = pool->free;
    pool->free = number;
    pool->live--;
}
