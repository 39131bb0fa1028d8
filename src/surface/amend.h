// Changing a surface one element at a time, for an operation that writes the same to an edit.
//
// The surface keeps all its parts, and has room. None of these can fail, and each leaves what it
// changed as a suspect, so the edit may still be aborted.
#ifndef DYNMESH_SURFACE_AMEND_H
#define DYNMESH_SURFACE_AMEND_H

#include "surface.h"

static inline const uint32_t *dm_surface_triangle(const dynmesh_surface *surface,
                                                  uint32_t triangle) {
    return &surface->indices[(size_t)3 * triangle];
}

// Keeps the list in falling order.
static inline void dm_insert_corner(dm_corner_lists *lists, uint32_t vertex, uint32_t corner) {
    uint32_t *link = &lists->first[vertex];
    while (*link<DM_LIST_END && * link> corner) {
        link = &lists->next[*link];
    }
    lists->next[corner] = *link;
    *link = corner;
}

static inline void dm_remove_corner(dm_corner_lists *lists, uint32_t vertex, uint32_t corner) {
    uint32_t *link = &lists->first[vertex];
    while (*link != corner) {
        link = &lists->next[*link];
    }
    *link = lists->next[corner];
    lists->next[corner] = DM_UNLINKED;
}

// `disturbs` is false for a triangle that has only changed its number, or its vertices' numbers.
void dynmesh__set_triangle(dynmesh_surface *surface, uint32_t triangle, const uint32_t vertices[3],
                           bool disturbs);

// Added triangles are (0, 0, 0). Those that go must be collapsed.
void dynmesh__set_triangle_count(dynmesh_surface *surface, uint32_t count);

// Moves or adds up to 64 vertices, with three floats each. The range starts at the count or below.
void dynmesh__set_points(dynmesh_surface *surface, dynmesh_range range, const float *xyz);

// The last vertex, which no triangle uses.
void dynmesh__drop_vertex(dynmesh_surface *surface);

#endif
