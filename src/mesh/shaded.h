// For edits that bring their own normals: a patch, or a reordering. It uses only the public API, so
// that modules above the mesh can share it.
#ifndef DYNMESH_MESH_SHADED_H
#define DYNMESH_MESH_SHADED_H

#include "../../include/dynmesh/dynmesh.h"

// Marks a partial edit as shaded, unless that would hide changes of its base that still need
// normals.
static inline void dm_keep_shaded(dynmesh_edit *edit) {
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    uint64_t since = base->shaded_version;
    if (!base->rewired_since_shaded &&
        !dynmesh_next_change(base, base->layout.position.stream, since, &(dynmesh_range){0, 0}) &&
        !dynmesh_next_change(base, DYNMESH_INDICES, since, &(dynmesh_range){0, 0})) {
        (void)dynmesh_edit_mark_shaded(edit);
    }
}

// Whether a partial edit has changed no position and no index so far.
static inline bool dm_has_base_shape(const dynmesh_edit *edit) {
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    return base && dynmesh_edit_vertex_count(edit) == base->vertex_count &&
           dynmesh_edit_index_count(edit) == base->index_count &&
           !dynmesh_edit_next_change(edit, base->layout.position.stream, &(dynmesh_range){0, 0}) &&
           !dynmesh_edit_next_change(edit, DYNMESH_INDICES, &(dynmesh_range){0, 0});
}

#endif
