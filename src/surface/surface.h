// A surface: which corners meet at each vertex, and which vertices share a position.
//
// 1. It equals version `version` of mesh `mesh_id`, except in the suspect vertices and triangles.
//    So it does not matter whether the last edit was committed: the next sync compares the
//    suspects, and all that has changed since, with what it is given.
// 2. Each corner of a triangle that is not collapsed is in its vertex's list. A mesh may park any
//    number of collapsed triangles on one vertex, so they are in none.
// 3. Lists are in falling order, so that nothing computed from them depends on what came before.
// 4. A sync validates and allocates before it changes anything.
#ifndef DYNMESH_SURFACE_SURFACE_H
#define DYNMESH_SURFACE_SURFACE_H

#include "../../include/dynmesh/surface.h"
#include "corners.h"
#include "view.h"
#include "welds.h"

// A surface keeps only what it has been asked for.
typedef enum dm_surface_part {
    DM_KEEP_LISTS = 1,
    DM_KEEP_POINTS = 2,
    DM_KEEP_WELDS = 4 | DM_KEEP_POINTS,
    DM_KEEP_INDICES = 8 | DM_KEEP_LISTS,
    DM_KEEP_ALL = DM_KEEP_WELDS | DM_KEEP_INDICES,
} dm_surface_part;

struct dynmesh_surface {
    dynmesh_allocator allocator;
    dynmesh_surface_counters counters;
    uint32_t parts;

    uint64_t mesh_id; // 0 if it follows no mesh
    uint64_t version;
    uint64_t edit_id; // of the edit that it was last synced to, or 0
    dynmesh_index_format index_format;
    uint32_t vertex_count;
    uint32_t triangle_count;
    uint32_t collapsed_end; // no collapsed triangle uses a vertex from this one on

    dm_table vertex_table;
    dm_table triangle_table;
    dm_corner_lists lists;
    uint32_t *indices;
    dm_welds welds;
    dm_bitset suspect_vertices;
    dm_bitset suspect_triangles;
    dm_bitset scratch; // of vertices

    // The vertices whose triangles syncs have rewired and, with `notes_partings`, those that a
    // vertex has moved away from. Its reader clears it.
    dm_bitset disturbed;
    bool notes_partings;
    // The last sync is known to have taken the points from an edit's base to the edit, and no
    // vertex moved away from another.
    bool none_parted;
};

static inline bool dm_surface_keeps(const dynmesh_surface *surface, dm_surface_part part) {
    return (surface->parts & (uint32_t)part) == (uint32_t)part;
}

static inline const float *dm_surface_point(const dynmesh_surface *surface, uint32_t vertex) {
    return surface->welds.points[vertex].at;
}

// ---- storage.c ----

void dynmesh__surface_free(dynmesh_surface *surface);

// Room for these counts, and for what an edit has reserved. `edit` may be NULL.
bool dynmesh__surface_make_room(dynmesh_surface *surface, const dynmesh_edit *edit,
                                uint32_t vertex_count, uint32_t triangle_count);

// ---- follow.c ----

// From now on it keeps these `parts` too.
dynmesh_status dynmesh__surface_follow(dynmesh_surface *surface, const dm_view *view,
                                       uint32_t parts, dynmesh_error *error);

// ---- validate.c ----

// Asserts invariants 2 and 3, and that the surface equals the view. It does nothing for a
// large mesh, or in a build without asserts.
void dynmesh__surface_validate(const dynmesh_surface *surface, const dm_view *view);

#endif
