// Smooth normals, recomputed inside an edit at the cost of what it changed.
//
// A vertex's normal is the sum of its triangles' normals, weighted by area, made unit length. A
// triangle's front is the side from which its corners run anticlockwise. Where the sum is exactly
// zero, as with no triangle, the normal is (0, 0, 1). Where faces cancel but for rounding, as on a
// two-sided sheet, it is a unit vector of no meaning.
//
// A dynmesh_normals is only a cache: what it saw before decides the cost of a call, never the
// result. It holds no snapshot and no pointer to a mesh. Calls on one are made one at a time.
#ifndef DYNMESH_NORMALS_H
#define DYNMESH_NORMALS_H

#include "dynmesh.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_normals dynmesh_normals;

typedef struct dynmesh_normals_desc {
    // Vertices share one normal for just as long as their decoded positions are equal (0 equals
    // -0), as if they were one vertex. That smooths UV seams, and hard edges too.
    bool weld;
    dynmesh_allocator allocator;
    uint64_t reserved[4];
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

// Leaves the layout's first DYNMESH_NORMAL attribute, in every vertex of the edit, bit for bit as
// dynmesh_normals_recompute would. Call it after your writes and before prepare or commit, and
// again if you write more. Only vertices whose normal differs are marked as changed.
//
// The attribute has 3 or 4 components of a FLOAT, SNORM or UNORM type. UNORM holds n / 2 + 1 / 2,
// and a fourth component is kept. Other layouts, lines and points give DYNMESH_BAD_LAYOUT.
//
// `border` is the whole border, at every call, and NULL means none. If only a neighbour moved, call
// this in an otherwise empty edit.
//
// It costs the border, all that this edit has touched so far, and what other edits, committed or
// not, have changed since the last call or in its edit, normals included. A normal that is
// recomputed costs all of its triangles, and all of its weld. It costs the whole mesh the first
// time, for another mesh, for a rebuild and the edit after one, after a failure, at the first
// border, when the mesh has grown by a quarter, and when the edit has changed over half of it.
//
// A bad index, a position that is not finite and an incomplete triangle get the status that a
// commit would give, and a spoiled edit gets its first error. After any failure the normals may be
// stale: call again, or abort the edit.
DYNMESH_API dynmesh_status dynmesh_normals_update(dynmesh_normals *normals, dynmesh_edit *edit,
                                                  const dynmesh_border *border,
                                                  dynmesh_error *error);

// As update, but reads the whole mesh and recomputes every normal.
DYNMESH_API dynmesh_status dynmesh_normals_recompute(dynmesh_normals *normals, dynmesh_edit *edit,
                                                     const dynmesh_border *border,
                                                     dynmesh_error *error);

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
