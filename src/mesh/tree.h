// The shape shared by an array's two trees, stamps and summaries. Level 0 has a node per block of
// elements, and each level above has a node per DM_FAN nodes. Storage follows the capacity, but the
// root is the first level that has a single node for the count. Nodes past the count hold junk.
#ifndef DYNMESH_MESH_TREE_H
#define DYNMESH_MESH_TREE_H

#include "kernels/measure.h"

#define DM_MAX_LEVELS 12U

typedef struct dm_tree {
    uint32_t shift; // a block has 1 << shift elements
    uint32_t start[DM_MAX_LEVELS];
} dm_tree;

// Returns the number of nodes. Levels are padded, so that siblings share cache lines.
static inline uint32_t dm_tree_shape(dm_tree *tree, uint32_t shift, uint32_t capacity) {
    uint32_t total = 0;
    tree->shift = shift;
    for (uint32_t level = 0, last = (capacity - 1) >> shift;; level++, last >>= DM_FAN_SHIFT) {
        tree->start[level] = total;
        total += (last | (DM_FAN - 1)) + 1;
        if (last == 0) {
            return total;
        }
    }
}

// Climbs from the blocks of a range to the root, one level at a time.
typedef struct dm_path {
    uint32_t level;
    uint32_t first, last; // the range's nodes on this level
    uint32_t final;       // the level's last node
    uint32_t seen;        // the last node of the range before, whose ancestors are done
} dm_path;

// `previous_end` is where the previous range of a sorted series ended, or 0.
static inline dm_path dm_path_begin(const dm_tree *tree, dynmesh_range range, uint32_t count,
                                    uint32_t previous_end) {
    return (dm_path){0, range.first >> tree->shift, (range.first + range.count - 1) >> tree->shift,
                     (count - 1) >> tree->shift,
                     previous_end ? (previous_end - 1) >> tree->shift : DYNMESH_NONE};
}

static inline bool dm_path_climb(dm_path *path) {
    bool was_root = path->final == 0;
    path->level++;
    path->first >>= DM_FAN_SHIFT;
    path->last >>= DM_FAN_SHIFT;
    path->final >>= DM_FAN_SHIFT;
    path->seen = path->seen == DYNMESH_NONE ? DYNMESH_NONE : path->seen >> DM_FAN_SHIFT;
    return !was_root && path->last != path->seen;
}

#endif
