// Normals and tangents, on a surface.
//
// 1. What needs recomputing comes from the data: how the edit differs from its base, and what was
//    committed after the base's shaded_version. The object only narrows the second of those down,
//    from the blocks that the mesh reports to the vertices that really moved.
// 2. A lone vertex sums its triangles in floats, in falling order, whether a pass gathers them for
//    that vertex or scatters them over the whole mesh. That is why the two agree to the bit. All
//    else is summed in doubles, in which no triangle of finite floats overflows or underflows.
// 3. All the vertices at one position are dealt with at once, before any of them is written.
#ifndef DYNMESH_NORMALS_NORMALS_H
#define DYNMESH_NORMALS_NORMALS_H

#include "../../include/dynmesh/normals.h"
#include "../surface/attributes.h"
#include "../surface/submeshes.h"
#include "../surface/surface.h"

// What is followed, and what goes stale when it changes.
enum { DM_POSITIONS_AND_NORMALS, DM_TEXCOORDS_AND_TANGENTS };

typedef struct dm_watch {
    // A hash of each vertex's value in the last shaded version, or 0 once it is known to have
    // changed.
    uint32_t *prints;
    dm_bitset owed;      // stale because of commits that were not shaded
    dm_bitset unchecked; // may be zero, if the last call's edit did not land
    dm_bitset stale;     // to be recomputed. Between calls, what the last one recomputed.
} dm_watch;

struct dynmesh_normals {
    dynmesh_surface surface; // and the allocator
    dynmesh_normals_desc desc;
    dynmesh_normals_counters counters;

    // As of the last call:
    uint64_t mesh_id; // 0 if it follows no mesh
    uint64_t version;
    uint64_t edit_id;
    uint64_t surface_builds;
    uint32_t vertex_count;
    bool owed_in_part; // `owed` was found through triangles that were not its base's

    dm_submesh_map submeshes; // as of the last call that looked for seams
    dm_table table;
    dm_watch watches[2];
    dm_list origins;   // dm_origin: the copies that have been split off in that edit, in order
    dm_bitset relit;   // by earlier calls in this edit
    dm_bitset rim;     // the vertices on the border
    dm_bitset old_rim; // those on earlier borders, whose triangles may still be in their normals
    dm_bitset chosen;  // scratch
    dm_bitset handled; // scratch

    // How this call's edit is numbered, against its base.
    dm_list rewired;   // the triangles in both that have other vertices
    dm_list places;    // the vertex numbers that may have changed hands, in order
    dm_bitset renamed; // those that have

    // Scratch.
    dm_list sums;    // four floats for each vertex, all zero between calls
    dm_list members; // the vertices at one position, or what a step knows of each
    dm_list wedges;  // their corners
    dm_list spokes;  // and their edges
    dm_list hashed;  // a table of vertices, then of triangles, then of the border's corners
    dm_list splits;  // dm_split
    dm_list moves;   // dm_corner_move
};

// One call.
typedef struct dm_shading {
    dynmesh_normals *normals;
    dynmesh_surface *surface;
    const dynmesh_allocator *allocator;
    dm_view view;
    const dynmesh_attribute *normal;
    const dynmesh_attribute *tangent;  // NULL unless tangents were asked for
    const dynmesh_attribute *texcoord; // likewise
    dynmesh_border border;
    bool all;   // every vertex is stale
    bool welds; // all the vertices at a position share a normal, unless creased
    bool seams; // some may
    const unsigned char *positions;
    size_t position_stride;
    dynmesh_error *error;
} dm_shading;

// Such a mesh has three vertices for each triangle, where a merged one has about a half.
static inline bool dm_looks_unmerged(const dm_view *view) {
    return view->vertex_count / 5 * 2 >= view->triangle_count;
}

static inline const float *dm_shading_point(const dm_shading *pass, uint32_t vertex) {
    return (const float *)(const void *)(pass->positions + vertex * pass->position_stride);
}

// A corner's vertex, then the next and the previous in its triangle.
static inline void dm_wedge_at(const dm_shading *pass, uint32_t corner, uint32_t vertices[3],
                               dm_d3 points[3]) {
    for (uint32_t c = 0; c < 3; c++, corner = dm_next_corner(corner)) {
        vertices[c] = dm_index_at(pass->view.indices, pass->view.layout->index_format, corner);
        points[c] = dm_d3_load(dm_shading_point(pass, vertices[c]));
    }
}

// Whether one of the edit's triangles has other indices than the base has in that place.
static inline bool dm_is_rewired(const dm_view *view, const dm_view *base, uint32_t triangle) {
    if (triangle >= base->triangle_count) {
        return true;
    }
    uint32_t now[3];
    uint32_t before[3];
    dm_view_triangle(view, triangle, now);
    dm_view_triangle(base, triangle, before);
    return memcmp(now, before, sizeof now) != 0;
}

// A triangle's weighted normal, at the first of its points.
static inline dm_d3 dm_weighted_normal(const dm_shading *pass, const dm_d3 points[3]) {
    const dm_d3 face = dm_d3_face(points[0], points[1], points[2]);
    if (!pass->normals->desc.by_angle) {
        return face;
    }
    return dm_d3_scale(dm_d3_unit(face), dm_d3_angle(dm_d3_sub(points[1], points[0]),
                                                     dm_d3_sub(points[2], points[0])));
}

#define DM_SHADING_OUT_OF_MEMORY(pass)                                                             \
    DM_FAIL((pass)->error, DYNMESH_OUT_OF_MEMORY,                                                  \
            "out of memory for the normals of %u vertices and %u triangles",                       \
            (pass)->view.vertex_count, (pass)->view.triangle_count)

// ---- store.c: reading and writing directions, and splitting vertices ----

// A vertex to append: a copy of `source`, with another value of the attribute being computed.
typedef struct dm_split {
    uint32_t source;
    float value[4];
} dm_split;

typedef struct dm_origin {
    uint32_t copy;
    uint32_t source;
} dm_origin;

typedef struct dm_corner_move {
    uint32_t corner;
    uint32_t split;
} dm_corner_move;

// Takes a fresh view of the edit, and brings the surface up to it.
dynmesh_status dynmesh__look_at_edit(dm_shading *pass, uint32_t parts);

// False if it is zero, which stands for no direction.
bool dynmesh__read_direction(const dm_view *view, const dynmesh_attribute *attribute,
                             uint32_t vertex, float value[4]);

// Writes a normal's three components or a tangent's four, unless the vertex has them already.
dynmesh_status dynmesh__write_direction(const dm_shading *pass, const dynmesh_attribute *attribute,
                                        uint32_t vertex, const float *value);

// The unit normal of a sum, or (0, 0, 1).
void dynmesh__normal_of_sum(dm_d3 sum, float normal[4]);

// Plans a split of `source`, and then that a corner goes to the latest split.
bool dynmesh__plan_split(const dm_shading *pass, uint32_t source, const float value[4]);
bool dynmesh__plan_move(const dm_shading *pass, uint32_t corner);

// The vertex that one was split from in this edit, or itself.
uint32_t dynmesh__origin_of(const dynmesh_normals *normals, uint32_t vertex);

// Carries the plans out, and looks at the edit again.
dynmesh_status dynmesh__apply_splits(dm_shading *pass, const dynmesh_attribute *attribute);

// ---- stale.c ----

// For the view's vertices.
dynmesh_status dynmesh__make_room_to_shade(const dm_shading *pass);

// Makes room, brings the surface up to the edit, and fills the watches' `stale`.
dynmesh_status dynmesh__find_stale(dm_shading *pass, uint32_t parts);

// ---- renames.c ----

// The base's number for one of the edit's vertices, and the other way round; or DYNMESH_NONE.
uint32_t dynmesh__number_in_base(const dm_shading *pass, uint32_t vertex);
uint32_t dynmesh__number_in_edit(const dm_shading *pass, uint32_t vertex);

// ---- border.c ----

// Indexes the border by position, and adds the vertices on it to `rim`.
bool dynmesh__index_border(const dm_shading *pass);

// The weighted normals of the border's triangles at a point: those within `least_cosine` of a unit
// direction, or all of them if that is below -1.
dm_d3 dynmesh__sum_border(const dm_shading *pass, const float *point, dm_d3 direction,
                          double least_cosine);

// ---- lone.c ----

// In doubles.
dm_d3 dynmesh__sum_vertex(const dm_shading *pass, uint32_t vertex);

// Relights the stale vertices that are not `handled`, each from its own triangles.
dynmesh_status dynmesh__shade_lone(dm_shading *pass);

// ---- fans.c: the triangles around a position, in fans that each have one value ----

// A triangle's corner at the position.
typedef struct dm_wedge {
    uint32_t corner;
    uint32_t vertex;
    uint32_t fan;     // towards the first wedge of its fan. In the end, that wedge or DYNMESH_NONE.
    uint32_t kind;    // fans join only if their kinds have a bit in common, and keep those bits
    uint64_t ends[2]; // name the other ends of its two edges
    dm_d3 unit;
    dm_d3 sum;
    float value[4];
} dm_wedge;

// Adds a wedge to `wedges`, in a fan of its own. NULL if there is no memory.
dm_wedge *dynmesh__add_wedge(const dm_shading *pass, uint32_t vertex, uint32_t corner);

// Joins wedges that share an edge, if their `unit`s are within `least_cosine`. Then each wedge has
// its fan's number, kind and sum.
bool dynmesh__join_fans(const dm_shading *pass, double least_cosine);

// Gives each vertex at `point` the value of its first fan, and plans a copy for each other fan
// whose value differs by more than `tolerance`. Wedges in no fan stay with the vertex.
dynmesh_status dynmesh__write_fans(const dm_shading *pass, const dynmesh_attribute *attribute,
                                   const float *point, double tolerance);

// ---- crease.c ----

// Relights and splits the copies of `vertex`. `members` lists the vertices welded to it, in order.
dynmesh_status dynmesh__shade_creased(const dm_shading *pass, uint32_t vertex);

// ---- shared.c ----

// Relights the stale vertices that share their normal or lie on the border, and those that they
// share it with. Adds them to `stale` and to `handled`.
dynmesh_status dynmesh__shade_shared(dm_shading *pass);

// ---- tangents.c ----

dynmesh_status dynmesh__shade_tangents(dm_shading *pass);

#endif
