// The shape shared by an array's two trees, stamps and summaries. Level 0 has a node per block of
// elements, and each level above has a node per DM_FAN nodes. Storage follows the capacity, but the
// root is the first level that has a single node for the count. Nodes past the count hold junk.
#ifndef DYNMESH_MESH_TREE_H
#define DYNMESH_MESH_TREE_H

#include "../base/spans.h"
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

// Climbs from the blocks of some elements to the root, one level at a time.
typedef struct dm_path {
    uint32_t level;
    uint32_t final; // the level's last node
    dm_spans nodes; // on this level
} dm_path;

static inline void dm_path_begin(dm_path *path, const dm_tree *tree, const dm_spans *elements,
                                 uint32_t count) {
    path->level = 0;
    path->final = (count - 1) >> tree->shift;
    dm_spans_coarsen(elements, tree->shift, &path->nodes);
}

static inline bool dm_path_climb(dm_path *path) {
    if (path->final == 0) {
        return false;
    }
    path->level++;
    path->final >>= DM_FAN_SHIFT;
    dm_spans_coarsen(&path->nodes, DM_FAN_SHIFT, &path->nodes);
    return true;
}

#endif
