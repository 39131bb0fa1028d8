// What follows from a public layout, for the mesh and its followers alike.
#ifndef DYNMESH_BASE_SHAPE_H
#define DYNMESH_BASE_SHAPE_H

#include "../../include/dynmesh/dynmesh.h"

// The bytes in one element, or 0 for an array that the layout does not have.
static inline uint32_t dm_stride(const dynmesh_layout *layout, uint32_t array) {
    return array == DYNMESH_INDICES ? (uint32_t)layout->index_format : layout->strides[array];
}

static inline bool dm_has_primitives(const dynmesh_layout *layout, uint32_t vertex_count,
                                     uint32_t index_count) {
    return (layout->index_format ? index_count : vertex_count) > 0;
}

#endif
