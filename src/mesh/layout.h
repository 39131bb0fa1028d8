// Checking a layout, and what follows from one.
#ifndef DYNMESH_MESH_LAYOUT_H
#define DYNMESH_MESH_LAYOUT_H

#include "../../include/dynmesh/dynmesh.h"
#include "../base/shape.h"

// Writes `given` to `layout` with every default filled in, and with unused fields and padding zero,
// so that layouts that mean the same have the same bytes.
dynmesh_status dynmesh__resolve_layout(const dynmesh_layout *given, dynmesh_layout *layout,
                                       uint32_t *stream_count, dynmesh_error *error);

static inline bool dm_is_index_format(dynmesh_index_format format) {
    return format == DYNMESH_INDEX_NONE || format == DYNMESH_INDEX_16 || format == DYNMESH_INDEX_32;
}

static inline uint32_t dm_corners(const dynmesh_layout *layout) {
    return layout->primitive == DYNMESH_TRIANGLES ? 3 : layout->primitive == DYNMESH_LINES ? 2 : 1;
}

static inline const char *dm_primitive_name(const dynmesh_layout *layout) {
    return dm_corners(layout) == 3 ? "triangle" : dm_corners(layout) == 2 ? "line" : "point";
}

static inline uint32_t dm_load_index(const void *indices, uint32_t stride, uint32_t at) {
    return stride == 2 ? ((const uint16_t *)indices)[at] : ((const uint32_t *)indices)[at];
}

static inline void dm_store_index(void *indices, uint32_t stride, uint32_t at, uint32_t index) {
    if (stride == 2) {
        ((uint16_t *)indices)[at] = (uint16_t)index;
    } else {
        ((uint32_t *)indices)[at] = index;
    }
}

#endif
