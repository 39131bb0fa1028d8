// Normals and tangents, brought up to date inside an edit at the cost of what it changed.
//
// A vertex's normal is the sum of its triangles' normals, weighted by area, made unit length. A
// triangle's front is the side from which its corners run anticlockwise. Where the sum is exactly
// zero, as with no triangle, the normal is (0, 0, 1). Where faces cancel but for rounding, as on a
// two-sided sheet, it is a unit vector of no meaning.
//
// Seams stay as the mesh has them. In an indexed mesh, vertices with one position and one normal
// are lit as one vertex if they differ in texture coordinates or in tangent, or if each is in a
// submesh of its own. So hard edges stay hard, and flat shading stays flat. In a mesh whose
// vertices were never merged (over 2.5 for each triangle), they also are if that normal is not
// their own triangles'. Normals within 1e-4 count as one, and where the edit has a zero normal, the
// base's counts.
//
// A dynmesh_normals is a cache. It holds no snapshot and no pointer to a mesh. Calls on one are
// made one at a time.
#ifndef DYNMESH_NORMALS_H
#define DYNMESH_NORMALS_H

#include "surface.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_normals dynmesh_normals;

typedef struct dynmesh_normals_desc {
    // Vertices share one normal for just as long as their positions are equal, as if they were one
    // vertex. That smooths every seam, hard edges too.
    bool weld;
    dynmesh_allocator allocator;
    // Above 0, welds each vertex to those within this distance of it, with or without `weld`.
    float weld_distance;
    // With `crease`, an edge is hard if its triangles' normals differ by more than `crease_angle`,
    // in radians, and otherwise smooth, whatever the mesh had. A vertex on a hard edge is split:
    // twins are appended, and its triangles are given one each side.
    float crease_angle;
    bool crease;
    // Weights each triangle by its angle at the vertex, so that it does not matter how a face is
    // cut into triangles.
    bool by_angle;
    // Also keeps the layout's first DYNMESH_TANGENT up to date, as MikkTSpace computes it from the
    // first DYNMESH_TEXCOORD. It needs 4 components. The fourth is 1 or -1: the bitangent is that
    // times cross(normal, tangent). A vertex that needs two tangents, as between mirrored halves of
    // a texture, is split.
    bool tangents;
    // The normal map was baked with v running the other way from the mesh's, as in glTF, whose v
    // runs down the picture. Negates the fourth component.
    bool flip_v;
    uint32_t reserved[5];
} dynmesh_normals_desc;

// The triangles of neighbouring chunks that touch this one, in this mesh's space. Each counts
// towards every vertex whose decoded position equals one of its corners, with or without `weld`.
typedef struct dynmesh_border {
    const float *corners;    // nine floats per triangle: xyz, xyz, xyz
    uint32_t triangle_count; // up to DYNMESH_MAX_COUNT / 9
    uint32_t reserved[5];
} dynmesh_border;

// `desc` may be NULL.
DYNMESH_API dynmesh_status dynmesh_normals_create(const dynmesh_normals_desc *desc,
                                                  dynmesh_normals **normals, dynmesh_error *error);
DYNMESH_API void dynmesh_normals_destroy(dynmesh_normals *normals);

// Recomputes the layout's first DYNMESH_NORMAL where it is out of date. Call it after your writes
// and before prepare or commit, and again if you write more. It recomputes:
// - the vertices of triangles that the edit has moved, added or removed
// - the same for commits since the base's `shaded_version`, which were made without this call
// - normals that are zero, those that this border or the last touches, and all of a rebuild's
// Every other normal keeps its bytes, and only those that differ are marked as changed. A tangent
// is recomputed with its normal, when a texture coordinate around it has changed, and when it is
// zero.
//
// The attribute has 3 or 4 components of a FLOAT, SNORM or UNORM type. UNORM holds n / 2 + 1 / 2,
// and a fourth component is kept. Other layouts, lines and points give DYNMESH_BAD_LAYOUT.
//
// `border` is the whole border, at every call, and NULL means none. If only a neighbour moved, call
// this in an otherwise empty edit.
//
// It costs the border, all that this edit has touched so far, and what other edits, committed or
// not, have changed since the last call. A normal that is recomputed costs all of its triangles,
// and all of its twins. It costs the whole mesh the first time, for another mesh, for a rebuild
// and the edit after one, and after a failure. Splitting a vertex ends the edit's pointers.
//
// A bad index, a position that is not finite and an incomplete triangle get the status that a
// commit would give, and a spoiled edit gets its first error. After any failure the normals may be
// stale: call again, or abort the edit.
DYNMESH_API dynmesh_status dynmesh_normals_update(dynmesh_normals *normals, dynmesh_edit *edit,
                                                  const dynmesh_border *border,
                                                  dynmesh_error *error);

// As update, but recomputes every normal. Normals that are all equal, on a mesh that is not flat,
// are taken to be placeholders, which say nothing about seams.
DYNMESH_API dynmesh_status dynmesh_normals_recompute(dynmesh_normals *normals, dynmesh_edit *edit,
                                                     const dynmesh_border *border,
                                                     dynmesh_error *error);

// The surface that the normals keep, lent until they are destroyed. Sync it and ask it as you would
// one of your own, and the two share their work and their memory.
DYNMESH_API dynmesh_surface *dynmesh_normals_surface(dynmesh_normals *normals);

typedef struct dynmesh_normals_counters {
    uint64_t bytes_held;
    // Totals since the object was created:
    uint64_t vertices_recomputed;
    uint64_t whole_passes; // calls that recomputed every vertex
    uint64_t reserved[5];
} dynmesh_normals_counters;

DYNMESH_API dynmesh_normals_counters dynmesh_normals_get_counters(const dynmesh_normals *normals);

#ifdef __cplusplus
}
#endif

#endif
