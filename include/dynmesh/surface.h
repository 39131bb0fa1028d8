// The surface that a mesh's triangles make: what meets what, and the attributes along it.
//
// Words:
//   twins   the vertices at one position. A model has several wherever it has a UV seam, a hard
//           edge or a change of material. Positions are compared decoded, and 0 equals -0.
//   side    side s of a triangle runs from its corner s to its corner (s + 1) % 3
//
// Triangle soup, open meshes and non-manifold ones are ordinary input. A triangle that uses one
// vertex twice is no part of the surface.
#ifndef DYNMESH_SURFACE_H
#define DYNMESH_SURFACE_H

#include "dynmesh.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- What meets what ---------------------------------------------------------------------------
//
// A dynmesh_surface answers for the snapshot or edit that it was last synced to. It holds its own
// copy of what it needs, and no snapshot or edit. Any number of threads may ask at once, and asking
// allocates nothing. A sync or a destroy needs the surface to itself.

typedef struct dynmesh_surface dynmesh_surface;

typedef struct dynmesh_surface_desc {
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_surface_desc;

// `desc` may be NULL. Until its first sync a surface is empty.
DYNMESH_API dynmesh_status dynmesh_surface_create(const dynmesh_surface_desc *desc,
                                                  dynmesh_surface **surface, dynmesh_error *error);
DYNMESH_API void dynmesh_surface_destroy(dynmesh_surface *surface);

// Brings the surface to a snapshot of triangles, or to an edit as it is now. That costs what has
// changed since the last sync, and all that the edit has touched. Another mesh, an older version
// and a rebuild cost the whole mesh. An edit that is then aborted needs no handling.
//
// An edit with a bad index, a position that is not finite or an incomplete triangle gets the status
// that its commit would. After a failure the surface is empty until the next sync.
DYNMESH_API dynmesh_status dynmesh_surface_sync(dynmesh_surface *surface,
                                                const dynmesh_snapshot *snapshot,
                                                dynmesh_error *error);
DYNMESH_API dynmesh_status dynmesh_surface_sync_edit(dynmesh_surface *surface, dynmesh_edit *edit,
                                                     dynmesh_error *error);

// These three list up to `capacity` numbers in rising order, each once, and return how many there
// are. If that is above `capacity`, ask again with more room: the list is then of no use, and the
// number may be too high. The array may be NULL if `capacity` is 0. A vertex that the surface lacks
// has none.

// The vertices at this one's position, itself among them. Move them together, and no seam opens.
DYNMESH_API uint32_t dynmesh_surface_twins(const dynmesh_surface *surface, uint32_t vertex,
                                           uint32_t capacity, uint32_t *twins);

// The triangles that use the vertex or, with `across_seams`, any of its twins.
DYNMESH_API uint32_t dynmesh_surface_triangles(const dynmesh_surface *surface, uint32_t vertex,
                                               bool across_seams, uint32_t capacity,
                                               uint32_t *triangles);

// The other vertices of those triangles. With `across_seams` it gives one for each other position:
// the lowest of the twins there.
DYNMESH_API uint32_t dynmesh_surface_neighbors(const dynmesh_surface *surface, uint32_t vertex,
                                               bool across_seams, uint32_t capacity,
                                               uint32_t *neighbors);

typedef enum dynmesh_edge_kind {
    DYNMESH_EDGE_NONE = 0,   // no such side, or its triangle has two corners at one position
    DYNMESH_EDGE_INNER = 1,  // two triangles share both of its vertices
    DYNMESH_EDGE_SEAM = 2,   // two triangles meet there, through twins
    DYNMESH_EDGE_BORDER = 3, // no other triangle meets there
    // More than two triangles meet there, or two that face opposite ways.
    DYNMESH_EDGE_NON_MANIFOLD = 4,
    DYNMESH_EDGE_KIND_FORCE_32 = 0x7FFFFFFF,
} dynmesh_edge_kind;

typedef struct dynmesh_edge {
    dynmesh_edge_kind kind;
    uint32_t triangle_count; // that meet there, the one asked about among them
    // The triangle across the edge and its side, or DYNMESH_NONE at a border. Where several meet it
    // is the next by number, so that asking again goes round them all.
    uint32_t triangle;
    uint32_t side;
    uint32_t reserved[4];
} dynmesh_edge;

// What lies across one side of a triangle. Edges meet by position, so across seams too. Triangles
// with two corners at one position are left out. Costs the triangles around one of its ends.
DYNMESH_API dynmesh_edge dynmesh_surface_edge(const dynmesh_surface *surface, uint32_t triangle,
                                              uint32_t side);

typedef struct dynmesh_surface_counters {
    uint64_t bytes_held;
    // Totals since the surface was created:
    uint64_t builds;            // syncs that read the whole mesh
    uint64_t elements_compared; // vertices and triangles, by the other syncs
    uint64_t reserved[5];
} dynmesh_surface_counters;

DYNMESH_API dynmesh_surface_counters dynmesh_surface_get_counters(const dynmesh_surface *surface);

// ---- Attributes of any layout ------------------------------------------------------------------
//
// An attribute is named by its place in layout.attributes, and the position by DYNMESH_POSITION.
// A value is four floats, as a shader sees it: components that the layout lacks read as
// (0, 0, 0, 1), and are not written. Normals and tangents of a UNORM type read from -1 to 1.
// Writing rounds to the nearest value that the type holds. A failure inside an edit spoils it.

#define DYNMESH_POSITION DYNMESH_MAX_ATTRIBUTES

// The first attribute with this semantic if `set` is 0, the second if it is 1, and so on. Otherwise
// DYNMESH_NONE.
DYNMESH_API uint32_t dynmesh_find_attribute(const dynmesh_layout *layout, dynmesh_semantic semantic,
                                            uint32_t set);

// Vertices [first, first + count), with four floats each in `values`.
DYNMESH_API dynmesh_status dynmesh_read_attribute(const dynmesh_snapshot *snapshot,
                                                  uint32_t attribute, uint32_t first,
                                                  uint32_t count, float *values,
                                                  dynmesh_error *error);
DYNMESH_API dynmesh_status dynmesh_edit_read_attribute(dynmesh_edit *edit, uint32_t attribute,
                                                       uint32_t first, uint32_t count,
                                                       float *values);
// A value that is not finite is refused, and so is a position that its type cannot reach. Other
// values are clamped to their type's range. Writing back what was read changes no byte.
DYNMESH_API dynmesh_status dynmesh_edit_write_attribute(dynmesh_edit *edit, uint32_t attribute,
                                                        uint32_t first, uint32_t count,
                                                        const float *values);

#define DYNMESH_MAX_BLEND 16U

// Blends an attribute of up to DYNMESH_MAX_BLEND vertices by weights that sum to 1: a hit's
// vertices and weights, say. Weights may be negative, and the order does not matter. Each semantic
// is blended in its own way:
// - Normals and tangents keep a length of 1, or stay zero. A tangent's sign is that of the heaviest
//   vertex.
// - Joints and weights are blended as a pair, over all their sets. The strongest joints are kept,
//   their weights sum to 1, and joint numbers are never averaged.
// - Other attributes of a plain integer type, texture coordinates aside, are taken to be labels,
//   and come from the heaviest vertex.
DYNMESH_API dynmesh_status dynmesh_interpolate_attribute(const dynmesh_snapshot *snapshot,
                                                         uint32_t attribute,
                                                         const uint32_t *vertices,
                                                         const float *weights, uint32_t count,
                                                         float *value, dynmesh_error *error);

// Sets all of vertex `target`, position included, to such a blend. It may be one of `vertices`.
// Bytes that no attribute describes come from the heaviest vertex.
DYNMESH_API dynmesh_status dynmesh_edit_interpolate_vertex(dynmesh_edit *edit, uint32_t target,
                                                           const uint32_t *vertices,
                                                           const float *weights, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
