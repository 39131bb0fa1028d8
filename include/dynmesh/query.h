// Rays, sweeps, closest points and overlaps against a mesh, kept up at the cost of the edit.
//
// A picker is an index over one version. It copies what it needs, and holds no snapshot.
// Any number of threads may query one picker at once, and queries allocate nothing. A sync or a
// destroy needs the picker to itself.
//
// Everything is in the mesh's own space, with positions decoded. Triangle t has indices 3t to
// 3t + 2, and its front is the side from which they run anticlockwise. A query refuses NaN,
// infinity and negative sizes with DYNMESH_BAD_ARGUMENT, and then has found nothing.
//
// A triangle whose three indices are equal is a vacancy, and no query finds it. A picker keeps
// room for what its mesh has reserved.
#ifndef DYNMESH_QUERY_H
#define DYNMESH_QUERY_H

#include "dynmesh.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_picker dynmesh_picker;

typedef struct dynmesh_picker_desc {
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_picker_desc;

// `desc` may be NULL. Until its first sync a picker is empty, at DYNMESH_NO_VERSION.
DYNMESH_API dynmesh_status dynmesh_picker_create(const dynmesh_picker_desc *desc,
                                                 dynmesh_picker **picker, dynmesh_error *error);
DYNMESH_API void dynmesh_picker_destroy(dynmesh_picker *picker);

typedef struct dynmesh_sync_result {
    bool changed; // some triangle was moved, added, removed or rewired
    // Holds those triangles, as they were and as they are. After a build, it holds all of both
    // versions. Zero if nothing changed.
    dynmesh_bounds region;
    uint32_t reserved[5];
} dynmesh_sync_result;

// Brings the picker to a snapshot of triangles: newer, older, or of another mesh. A newer one costs
// what differs, and repairs the index's quality in proportion. An older one is first compared with
// all that the picker holds. It builds afresh for another mesh, and when so much has changed that
// building is cheaper. On failure the picker stays usable, at the version that it had. `sync` may
// be NULL.
DYNMESH_API dynmesh_status dynmesh_picker_sync(dynmesh_picker *picker,
                                               const dynmesh_snapshot *snapshot,
                                               dynmesh_sync_result *sync, dynmesh_error *error);

typedef struct dynmesh_picker_counters {
    uint64_t bytes_held;
    // Totals since the picker was created:
    uint64_t builds;
    uint64_t vertices_moved;
    uint64_t triangles_added;   // outside builds; a rewired one is removed and added
    uint64_t triangles_removed; // likewise
    uint64_t reserved[7];
} dynmesh_picker_counters;

DYNMESH_API dynmesh_picker_counters dynmesh_picker_get_counters(const dynmesh_picker *picker);

// ---- One point of the surface ------------------------------------------------------------------

// If nothing was found, `triangle` and `submesh` are DYNMESH_NONE and the numbers are zero, but for
// the version.
typedef struct dynmesh_hit {
    uint64_t version; // that was queried
    bool found;
    uint32_t triangle;
    uint32_t submesh; // the first that holds the triangle, or DYNMESH_NONE
    uint32_t vertices[3];
    float weights[3]; // barycentric: of those vertices
    float position[3];
    // Of length 1: the triangle's front or, if it has no area, towards the query. From a sweep, the
    // direction in which the surface pushes the shape.
    float normal[3];
    float distance;
    float fraction; // of a sweep's translation, from 0 to 1. Other queries leave it 0.
    uint32_t reserved[3];
} dynmesh_hit;

typedef struct dynmesh_ray {
    float origin[3];
    float direction[3]; // of any length but 0. Distances are in the mesh's units whatever it is.
    float min_distance;
    float max_distance; // 0 or infinity: no limit
    bool cull_back_faces;
    union {
        // Hits only where the ray passes through the surface, and on the side that it comes from,
        // even at an edge or a corner. So the ray starts inside a closed surface exactly when it
        // hits a back face. A ray that lies in a face, or meets the rim of an open surface, counts
        // as being just to one side.
        bool skip_grazes;
        uint32_t skip_grazes_padding; // keeps it out of the bytes after cull_back_faces
    };
    uint32_t reserved[2];
} dynmesh_ray;

// The nearest hit. No ray slips between triangles that share an edge or a corner, by index or only
// by position. Where a front face and a back face tie, as on a ridge, the hit is the front face,
// unless the ray has `skip_grazes`.
//
// Both limits are inclusive: give a hit's distance as either, and the ray finds that hit again. A
// ray's hit at its very origin has the distance FLT_MIN, so that it too can be passed on.
DYNMESH_API dynmesh_status dynmesh_picker_cast_ray(const dynmesh_picker *picker,
                                                   const dynmesh_ray *ray, dynmesh_hit *hit,
                                                   dynmesh_error *error);

// Any one hit, which is quicker: for shadows and lines of sight.
DYNMESH_API dynmesh_status dynmesh_picker_cast_ray_any(const dynmesh_picker *picker,
                                                       const dynmesh_ray *ray, dynmesh_hit *hit,
                                                       dynmesh_error *error);

// The nearest to `point` (3 floats) within `max_distance`, which may be 0. For no limit give
// FLT_MAX or infinity. A found hit's distance finds that hit again. At an edge or a corner, the hit
// is on the triangle that is most square to the point.
DYNMESH_API dynmesh_status dynmesh_picker_closest_point(const dynmesh_picker *picker,
                                                        const float *point, float max_distance,
                                                        dynmesh_hit *hit, dynmesh_error *error);

// ---- Lists -------------------------------------------------------------------------------------
//
// Each fills an array of yours, which may be NULL if `capacity` is 0. Touching counts as overlap.

typedef struct dynmesh_list_result {
    uint64_t version; // that was queried. From a world, DYNMESH_NO_VERSION.
    uint32_t count;   // written to the array
    uint32_t total;   // that there are. If it is above `count`, ask again with more room.
    uint64_t reserved[2];
} dynmesh_list_result;

typedef struct dynmesh_sphere {
    float center[3];
    float radius;
} dynmesh_sphere;

// The triangles that overlap the shape itself, not merely its box, in no particular order.
DYNMESH_API dynmesh_status dynmesh_picker_triangles_in_sphere(
    const dynmesh_picker *picker, const dynmesh_sphere *sphere, uint32_t capacity,
    uint32_t *triangles, dynmesh_list_result *found, dynmesh_error *error);
DYNMESH_API dynmesh_status dynmesh_picker_triangles_in_box(const dynmesh_picker *picker,
                                                           const dynmesh_bounds *box,
                                                           uint32_t capacity, uint32_t *triangles,
                                                           dynmesh_list_result *found,
                                                           dynmesh_error *error);

// Each vertex once, for dynmesh_edit_write_vertex_list. Those that no triangle uses are left out.
DYNMESH_API dynmesh_status dynmesh_picker_vertices_in_sphere(const dynmesh_picker *picker,
                                                             const dynmesh_sphere *sphere,
                                                             uint32_t capacity, uint32_t *vertices,
                                                             dynmesh_list_result *found,
                                                             dynmesh_error *error);

// All points within `radius` of the segment from `a` to `b`, which may coincide.
typedef struct dynmesh_capsule {
    float a[3];
    float b[3];
    float radius;
} dynmesh_capsule;

// Moving the capsule by `depth` along `normal` frees it from this triangle. Triangles push from
// both sides, except that a segment that touches or crosses one is pushed out to its front.
typedef struct dynmesh_contact {
    uint32_t triangle;
    uint32_t submesh;
    float position[3]; // on the triangle
    float normal[3];   // of length 1
    float depth;
    uint32_t reserved[3];
} dynmesh_contact;

// A contact for each triangle that the capsule overlaps, deepest first. Without room for all, it
// gives the deepest. Inner edges give none: a triangle is left out if its nearest point is where it
// meets a triangle that is nearer still, so a flat floor pushes only along its normal. Triangles
// need not share indices for that.
DYNMESH_API dynmesh_status dynmesh_picker_capsule_contacts(
    const dynmesh_picker *picker, const dynmesh_capsule *capsule, uint32_t capacity,
    dynmesh_contact *contacts, dynmesh_list_result *found, dynmesh_error *error);

// ---- Sweeps ------------------------------------------------------------------------------------

// Moves a shape by `translation` (3 floats), and finds the first triangle that stops it, from
// either side. `fraction` and `distance` say how far the shape can go, `position` is the point of
// contact, and `normal` is the direction in which the surface pushes back. The cost goes by the
// triangles near the shape's path, as far as the hit.
//
// - A translation of zero hits nothing, and no translation is too long to hit.
// - The fraction stops a few roundings short of the surface. So a shape that is moved by it, in
//   floats, and swept again never gets through.
// - A shape that rests on the surface or overlaps it can slide along it, over inner edges too, and
//   can leave it. Moving further in is a hit with a fraction of 0. To push a shape out, use
//   dynmesh_picker_capsule_contacts.
// - A radius of 0 makes a point or a segment, which does not slip between triangles. One that lies
//   in a triangle or crosses it counts as in front. Within rounding of a sloping surface, it can
//   only move away.
DYNMESH_API dynmesh_status dynmesh_picker_cast_sphere(const dynmesh_picker *picker,
                                                      const dynmesh_sphere *sphere,
                                                      const float *translation, dynmesh_hit *hit,
                                                      dynmesh_error *error);
DYNMESH_API dynmesh_status dynmesh_picker_cast_capsule(const dynmesh_picker *picker,
                                                       const dynmesh_capsule *capsule,
                                                       const float *translation, dynmesh_hit *hit,
                                                       dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
