// Changing which triangles a mesh has, inside an edit, at the cost of what changes.
//
// These calls work on indexed triangles of any layout, whose submeshes do not overlap. They keep
// the submeshes right and blend every attribute, as dynmesh_edit_interpolate_vertex does. Edges
// meet by position, so both sides of a seam change together. surface.h explains twins and sides.
//
// Nothing is shifted along. A removed triangle's place goes to the last of its submesh, and a freed
// vertex's place to the last vertex. So a call may renumber a few triangles and vertices anywhere
// in the mesh: dynmesh_topology_events lists them. Vacancies between submeshes hold the triangle
// (0, 0, 0), which draws nothing. A mesh without submeshes has none. Only a call that frees a
// vertex renumbers vertices.
//
// Each call that takes an edit ends that edit's pointers. A call that gives DYNMESH_DECLINED has
// changed nothing, and the edit goes on. Any other failure spoils the edit. The same calls on the
// same mesh give the same bytes.
//
// A dynmesh_topology is a cache. It holds no snapshot and no pointer to a mesh, and an edit that is
// aborted needs no handling. Calls on one, and on its surface, are made one at a time.
#ifndef DYNMESH_TOPOLOGY_H
#define DYNMESH_TOPOLOGY_H

#include "surface.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_topology dynmesh_topology;

typedef struct dynmesh_topology_desc {
    // One to share, which must outlive the topology: dynmesh_normals_surface, say. It is in step
    // with the edit after each call here. Default: a surface of its own.
    dynmesh_surface *surface;
    dynmesh_allocator allocator;
    // Give a mesh 32-bit indices when it outgrows 16. Otherwise that is DYNMESH_TOO_LARGE.
    bool widen;
    uint64_t reserved[4];
} dynmesh_topology_desc;

// `desc` may be NULL. The first call on a mesh reads all of it, unless the surface has already.
DYNMESH_API dynmesh_status dynmesh_topology_create(const dynmesh_topology_desc *desc,
                                                   dynmesh_topology **topology,
                                                   dynmesh_error *error);
DYNMESH_API void dynmesh_topology_destroy(dynmesh_topology *topology);

// ---- Triangles ---------------------------------------------------------------------------------

// Adds triangles, three vertex numbers each, at the end of a submesh. Append their vertices to the
// edit first. For a mesh with no submeshes, `submesh` is 0.
DYNMESH_API dynmesh_status dynmesh_topology_add_triangles(dynmesh_topology *topology,
                                                          dynmesh_edit *edit, uint32_t submesh,
                                                          const uint32_t *indices,
                                                          uint32_t triangle_count,
                                                          dynmesh_error *error);

// Removes triangles, listed in any order and with repeats, and the vertices that only they used.
DYNMESH_API dynmesh_status dynmesh_topology_remove_triangles(dynmesh_topology *topology,
                                                             dynmesh_edit *edit,
                                                             const uint32_t *triangles,
                                                             uint32_t triangle_count,
                                                             dynmesh_error *error);

// ---- Edges -------------------------------------------------------------------------------------
//
// An edge is named by a triangle and one of its sides. `fraction` runs from 0 at the side's first
// corner to 1 at its second. `vertex` may be NULL.
//
// A **feature** is an edge that is a seam, a hard edge, a border between submeshes, an open border,
// or not manifold. These calls keep features, and decline to fold a triangle or its texture.

// Splits every triangle that meets at the edge. `vertex` receives the new vertex on this side of
// it. Declined if the new position, as the layout rounds it, is one that the surface has already.
DYNMESH_API dynmesh_status dynmesh_topology_split_edge(dynmesh_topology *topology,
                                                       dynmesh_edit *edit, uint32_t triangle,
                                                       uint32_t side, float fraction,
                                                       uint32_t *vertex, dynmesh_error *error);

// Merges the edge's ends at `fraction`, and removes its triangles. `vertex` receives the merged
// one. An end stays where it is, and the other comes to it, if it would otherwise leave a feature,
// or if features meet, end or turn by over 30 degrees there. Declined if neither end may move, or
// if the surface would fold, pinch or lose a part.
DYNMESH_API dynmesh_status dynmesh_topology_collapse_edge(dynmesh_topology *topology,
                                                          dynmesh_edit *edit, uint32_t triangle,
                                                          uint32_t side, float fraction,
                                                          uint32_t *vertex, dynmesh_error *error);

// Turns the edge into the other diagonal of its two triangles, which keep their numbers. Declined
// for a feature, if that diagonal is an edge already, or if a triangle would fold.
DYNMESH_API dynmesh_status dynmesh_topology_flip_edge(dynmesh_topology *topology,
                                                      dynmesh_edit *edit, uint32_t triangle,
                                                      uint32_t side, dynmesh_error *error);

// ---- Remeshing ---------------------------------------------------------------------------------

typedef enum dynmesh_remesh_mode {
    // Splits, collapses and flips edges, and slides vertices along the surface to even them out.
    DYNMESH_REFINE_AND_DECIMATE = 0,
    DYNMESH_REFINE = 1,   // only splits, so the shape and the texture stay as they are
    DYNMESH_DECIMATE = 2, // only collapses and flips
    DYNMESH_REMESH_MODE_FORCE_32 = 0x7FFFFFFF,
} dynmesh_remesh_mode;

// Edges over 4/3 of `edge_length` are split, in the triangles that touch the sphere. Edges under
// 4/5 of it are collapsed, and only vertices inside the sphere move or go. Features are kept.
typedef struct dynmesh_remesh_desc {
    float center[3];
    float radius; // FLT_MAX for the whole mesh
    float edge_length;
    dynmesh_remesh_mode mode;
    // The most splits, collapses, flips and slides to make. The longest edges are split first.
    // UINT32_MAX is no limit, and 0 is declined.
    uint32_t max_operations;
    // In radians. A sharper fold is a feature too, even if its vertices are shared. Default: 60
    // degrees. With pi, no fold is.
    float crease_angle;
    // Leave open borders exactly as they are, so that the mesh still fits the one beside it.
    bool keep_borders;
    // Where to start: a ray's hit, say. Only what is joined to these inside the sphere is remeshed.
    // With NULL, the call looks at every triangle of the mesh.
    const uint32_t *seed_triangles;
    uint32_t seed_count;
    uint64_t reserved[4];
} dynmesh_remesh_desc;

typedef struct dynmesh_remesh_result {
    uint32_t splits, collapses, flips, slides;
    bool finished; // false if `max_operations` stopped it: call again to go on
    // The vertices that are now inside the sphere and were reached, with all their twins, in
    // rising order: those for a brush to move. Valid until the next call on the topology.
    const uint32_t *vertices;
    uint32_t vertex_count;
    uint64_t reserved[4];
} dynmesh_remesh_result;

// `result` may be NULL, and is zero after a failure. Gives DYNMESH_TOO_LARGE at once if the
// triangles could not fit in a mesh.
DYNMESH_API dynmesh_status dynmesh_topology_remesh(dynmesh_topology *topology, dynmesh_edit *edit,
                                                   const dynmesh_remesh_desc *remesh,
                                                   dynmesh_remesh_result *result,
                                                   dynmesh_error *error);

// ---- Numbers -----------------------------------------------------------------------------------

typedef enum dynmesh_topology_event_kind {
    DYNMESH_VERTEX_ADDED = 0,   // `to` is new, and is most like `from`
    DYNMESH_VERTEX_MOVED = 1,   // what was `from` is now `to`
    DYNMESH_VERTEX_REMOVED = 2, // `from` is gone
    DYNMESH_TRIANGLE_ADDED = 3, // `to` was split from `from`, or that is DYNMESH_NONE
    DYNMESH_TRIANGLE_MOVED = 4,
    DYNMESH_TRIANGLE_REMOVED = 5,
    DYNMESH_TOPOLOGY_EVENT_KIND_FORCE_32 = 0x7FFFFFFF,
} dynmesh_topology_event_kind;

typedef struct dynmesh_topology_event {
    dynmesh_topology_event_kind kind;
    uint32_t from;
    uint32_t to; // DYNMESH_NONE for a removal
} dynmesh_topology_event;

// What the last call did to the numbers, until the next call. Replay them in order to keep arrays
// of your own in step. `count` may be NULL.
DYNMESH_API const dynmesh_topology_event *dynmesh_topology_events(const dynmesh_topology *topology,
                                                                  size_t *count);

// Each gives the new number for an old one, or DYNMESH_NONE. Valid until the next call.
typedef struct dynmesh_remap {
    const uint32_t *vertices;
    const uint32_t *triangles;
    uint32_t vertex_count; // before compacting
    uint32_t triangle_count;
    uint64_t reserved[4];
} dynmesh_remap;

// Drops the vacancies, the triangles that use a vertex twice, and the unused vertices. The rest
// keep their order. It costs the whole mesh, and gives a remap, which may be NULL, and no events.
DYNMESH_API dynmesh_status dynmesh_topology_compact(dynmesh_topology *topology, dynmesh_edit *edit,
                                                    dynmesh_remap *remap, dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
