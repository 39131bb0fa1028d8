// Destruction: slicing, carving and shattering triangle meshes, and measuring the pieces.
//
// These calls take any layout, and keep attributes, seams and submeshes. Triangles meet by
// position, and face outwards when their corners run anticlockwise. A mesh is **closed** if each
// edge is run along as often one way as the other. Cutting a closed mesh leaves closed meshes,
// always.
//
// A vertex that is on a plane, to within the rounding of its position, stays where it is and counts
// as on the plane. So planes through vertices and faces are ordinary input, and making a cut again
// changes nothing. The same call on the same mesh gives the same bytes.
//
// A call that fails spoils the edits that it was given, so no mesh changes.
#ifndef DYNMESH_CUT_H
#define DYNMESH_CUT_H

#include "surface.h"

#ifdef __cplusplus
extern "C" {
#endif

// Working memory, and for carving a cache of one mesh: so keep one for each mesh that you carve. It
// holds no snapshot and no pointer to a mesh. Calls on one are made one at a time.
typedef struct dynmesh_cutter dynmesh_cutter;

struct dynmesh_picker;

typedef struct dynmesh_cutter_desc {
    // For carving, these two can be shared with other work on the mesh, and must outlive the
    // cutter. A carve syncs the picker to the edit's base. Default: the cutter makes its own.
    dynmesh_surface *surface;
    struct dynmesh_picker *picker;
    dynmesh_allocator allocator; // also of the pieces that it makes
    // Give a result 32-bit indices when it outgrows 16. Otherwise that is DYNMESH_TOO_LARGE.
    bool widen;
    uint64_t reserved[4];
} dynmesh_cutter_desc;

// `desc` may be NULL.
DYNMESH_API dynmesh_status dynmesh_cutter_create(const dynmesh_cutter_desc *desc,
                                                 dynmesh_cutter **cutter, dynmesh_error *error);
DYNMESH_API void dynmesh_cutter_destroy(dynmesh_cutter *cutter);

// Its front is the side that the normal points to. The normal may have any length but 0.
typedef struct dynmesh_plane {
    float point[3];
    float normal[3];
} dynmesh_plane;

// The new faces that close a cut. They get flat normals, and tangents and texture coordinates that
// are projected along their plane's normal. Other attributes come from the surface at their rim.
typedef struct dynmesh_caps {
    // They join the last submesh with this tag, or else a new one. A mesh with no submeshes counts
    // as having one with the tag 0.
    uint32_t tag;
    float uv_scale; // texture coordinates rise by this for each unit of length. 0 means 1.
    bool none;      // leave the cut open, as for a sheet or a shell
    uint64_t reserved[4];
} dynmesh_caps;

// ---- Slicing -----------------------------------------------------------------------------------

// Writes what is in front of the plane to one edit, and what is behind it to the other. Each is an
// empty rebuild of a mesh with the source's layout, its own mesh perhaps, or NULL to discard that
// side. Commit them with dynmesh_edit_commit_all. A side with nothing in it has no vertices.
//
// Each outline that closes is capped, with holes where others lie inside it. A face in the plane
// goes with the solid behind it. Each side keeps every submesh, even if it is empty there.
// Submeshes must not overlap, and triangles outside them are left out. `caps` may be NULL. Costs
// the whole mesh.
DYNMESH_API dynmesh_status dynmesh_slice(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                         const dynmesh_plane *plane, const dynmesh_caps *caps,
                                         dynmesh_edit *front, dynmesh_edit *back,
                                         dynmesh_error *error);

// ---- Carving -----------------------------------------------------------------------------------

#define DYNMESH_MAX_PLANES 256U

// A convex shape: what is behind all of its planes. It need not be bounded.
typedef struct dynmesh_convex {
    uint32_t plane_count;
    dynmesh_plane planes[DYNMESH_MAX_PLANES];
} dynmesh_convex;

// These fill a shape. A count is brought within 4 (3 for a drill) and what the shape holds. Round
// shapes are a little larger than `radius`, since their faces touch it.
DYNMESH_API void dynmesh_convex_box(const dynmesh_bounds *box, dynmesh_convex *shape);
DYNMESH_API void dynmesh_convex_ball(const float *center, float radius, uint32_t face_count,
                                     dynmesh_convex *shape);
DYNMESH_API void dynmesh_convex_drill(const float *from, const float *to, float radius,
                                      uint32_t side_count, dynmesh_convex *shape);

typedef struct dynmesh_carve_result {
    bool changed;
    uint32_t triangles_removed;
    uint32_t triangles_added;
    uint64_t reserved[4];
} dynmesh_carve_result;

// Takes the shape out of the mesh, and lines the hole with caps. It costs the triangles near the
// shape, and what the edit has changed so far. The first carve of a mesh also reads all of it.
//
// A shape that is wholly inside a solid leaves a cavity. An open surface, such as terrain, counts
// as solid behind its triangles, and is capped where the hole's outline closes. It needs what
// topology.h needs, ends the edit's pointers, and renumbers as that does. It brings its own
// normals, so it keeps a shaded mesh so. `caps` and `carved` may be NULL.
DYNMESH_API dynmesh_status dynmesh_carve(dynmesh_cutter *cutter, dynmesh_edit *edit,
                                         const dynmesh_convex *shape, const dynmesh_caps *caps,
                                         dynmesh_carve_result *carved, dynmesh_error *error);

// ---- Pieces ------------------------------------------------------------------------------------
//
// From here on, only drawn triangles count: those in a submesh if the mesh has any, and not those
// that name a vertex twice. Each call costs the whole mesh.

// The meshes are new, made with the cutter's allocator, and yours to destroy. The array is lent by
// the cutter until its next call. A call that fails leaves no meshes.
typedef struct dynmesh_pieces {
    dynmesh_mesh *const *meshes;
    uint32_t count;
    uint64_t reserved[4];
} dynmesh_pieces;

// Makes a mesh of each island, in the order of their first triangles. An island is the triangles
// that are joined by the positions of their corners. A cavity, which is closed and faces inwards,
// stays with the smallest closed island around it, or else with the open one that it is behind.
// Each piece has the source's layout, and keeps every submesh, even if it is empty there.
DYNMESH_API dynmesh_status dynmesh_separate(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                            dynmesh_pieces *pieces, dynmesh_error *error);

// How many pieces dynmesh_separate would make. Ask after a carve to learn if something came loose.
DYNMESH_API dynmesh_status dynmesh_count_islands(dynmesh_cutter *cutter,
                                                 const dynmesh_snapshot *source, uint32_t *count,
                                                 dynmesh_error *error);

#define DYNMESH_MAX_SHATTER_POINTS 4096U

// Gives each point the part of the mesh that is nearest to it, capped as by dynmesh_slice, and
// makes a mesh of each island of each part, in the order of the points. `points` holds x, y and z
// for at least one point. A point may be outside the mesh, and one that repeats is ignored. `caps`
// may be NULL.
DYNMESH_API dynmesh_status dynmesh_shatter(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                           const float *points, uint32_t point_count,
                                           const dynmesh_caps *caps, dynmesh_pieces *pieces,
                                           dynmesh_error *error);

// ---- Measuring ---------------------------------------------------------------------------------

// A mesh as a body of density 1. Volume and inertia mean little unless it is closed, and are
// negative if it faces inwards.
typedef struct dynmesh_solid {
    double volume;
    double area;
    double center[3];  // of mass. With no volume, or if it is not closed, that of the surface.
    double inertia[9]; // the tensor about `center`, along the mesh's axes. It is symmetric.
    bool closed;
    uint64_t reserved[4];
} dynmesh_solid;

DYNMESH_API dynmesh_status dynmesh_measure_solid(dynmesh_cutter *cutter,
                                                 const dynmesh_snapshot *source,
                                                 dynmesh_solid *solid, dynmesh_error *error);

// Writes x, y and z of up to `max_points` corners of the convex hull to `points`, and how many to
// `count`. They are positions of the mesh. The farthest from the hull so far is added first, so a
// limit drops those that matter least. A flat mesh gives its outline, and a line its two ends.
DYNMESH_API dynmesh_status dynmesh_convex_hull(dynmesh_cutter *cutter,
                                               const dynmesh_snapshot *source, uint32_t max_points,
                                               float *points, uint32_t *count,
                                               dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
