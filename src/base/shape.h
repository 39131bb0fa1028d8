// What follows from a public layout, for the mesh and its followers alike.
#ifndef DYNMESH_BASE_SHAPE_H
#define DYNMESH_BASE_SHAPE_H

#include "../../include/dynmesh/dynmesh.h"
#include "bits.h"

// The bytes in one element, or 0 for an array that the layout does not have.
static inline uint32_t dm_stride(const dynmesh_layout *layout, uint32_t array) {
    return array == DYNMESH_INDICES ? (uint32_t)layout->index_format : layout->strides[array];
}

static inline bool dm_has_primitives(const dynmesh_layout *layout, uint32_t vertex_count,
                                     uint32_t index_count) {
    return (layout->index_format ? index_count : vertex_count) > 0;
}

// The 32-bit words that a position's bit fields reach, or 0 if it has none.
static inline uint8_t dm_position_words(const dynmesh_position *position) {
    uint32_t bits = 0;
    if (position->type == DYNMESH_INT_BITS || position->type == DYNMESH_UINT_BITS) {
        for (uint32_t axis = 0; axis < dm_min(position->components, 3); axis++) {
            bits = dm_max(bits, (uint32_t)position->first_bit[axis] + position->bit_count[axis]);
        }
    }
    return (uint8_t)((bits + 31) / 32);
}

#endif
