// Changing topology inside an edit.
//
// 1. During a call the surface is the truth about triangles, and the edit about vertices. Changed
//    triangles are copied to the edit when the call ends.
// 2. An operation decides first, and declines before it has changed anything.
// 3. A failure spoils the edit and sets `failed`. The surface stays consistent in itself, and what
//    it has changed is suspect, so nothing needs undoing.
// 4. Vertices keep their numbers until the call ends, but any added or removed triangle may move
//    others. So operations hold on to vertices, and look triangles up.
// 5. No decision depends on the order of the welds' rings, which follows from the cache's history.
#ifndef DYNMESH_TOPOLOGY_TOPOLOGY_H
#define DYNMESH_TOPOLOGY_TOPOLOGY_H

#include "../../include/dynmesh/topology.h"
#include "../base/assert.h"
#include "../surface/amend.h"
#include "../surface/attributes.h"
#include "../surface/submeshes.h"

struct dynmesh_topology {
    dynmesh_allocator allocator;
    dynmesh_surface *surface;
    bool owns_surface;
    bool widens;

    // As the last call left things:
    uint64_t edit_id;
    uint64_t checkpoint;
    dm_submesh_map submeshes;
    bool has_submeshes;

    // During a call:
    dm_view view;                      // whose indices are not to be used
    const dynmesh_attribute *texcoord; // or NULL
    bool failed;
    bool keeps_borders;
    double crease_cosine; // -1 if no fold is a feature
    double turn_cosine;   // a triangle may not turn further than this

    dm_table vertex_table;
    dm_bitset reached; // remeshing: the vertices of the triangles that touch the sphere
    dm_bitset active;  // those to look at in this round
    dm_bitset touched; // and in the next
    dm_table triangle_table;
    dm_bitset is_written;
    dm_list written; // the triangles to copy to the edit
    dm_list freed;   // vertices that have lost their last triangle
    dm_list events;

    // Scratch.
    dm_list spokes[2];
    dm_list numbers;
    dm_list long_edges;
    dm_list blended; // one vertex, its streams end to end
};

static inline dm_d3 dm_vertex_point(const dynmesh_topology *topology, uint32_t vertex) {
    return dm_d3_load(dm_surface_point(topology->surface, vertex));
}

// Names a position: the lowest of its copies.
static inline uint32_t dm_site_of(const dynmesh_surface *surface, uint32_t vertex) {
    uint32_t lowest = vertex;
    if (surface->welds.rings[vertex].next != vertex) {
        DM_EACH_COPY(copy, &surface->welds, vertex) {
            lowest = dm_min(lowest, copy);
        }
    }
    return lowest;
}

// ---- call.c: beginning and ending a call ----

// Brings the surface up to the edit. On failure the edit is spoiled.
dynmesh_status dynmesh__begin_topology(dynmesh_topology *topology, dynmesh_edit *edit,
                                       dynmesh_error *error);

// Gives up the freed vertices, writes the triangles, and returns the edit's status. `*vertex`,
// unless the pointer is NULL, follows its vertex's number.
dynmesh_status dynmesh__end_topology(dynmesh_topology *topology, uint32_t *vertex,
                                     dynmesh_error *error);

// ---- elements.c: single vertices and triangles, in the edit and the surface together ----

// Spoils the edit, and returns false.
bool dynmesh__topology_fail(dynmesh_topology *topology, const dynmesh_error *cause);
bool dynmesh__topology_out_of_memory(dynmesh_topology *topology);

// For these counts, in the surface and the topology's own tables.
bool dynmesh__topology_room(dynmesh_topology *topology, uint32_t vertices, uint64_t triangles);

static inline void *dm_topology_extend(dynmesh_topology *topology, dm_list *list, size_t item_size,
                                       size_t more) {
    void *items = dm_list_extend(&topology->allocator, list, item_size, more);
    if (!items) {
        (void)dynmesh__topology_out_of_memory(topology);
    }
    return items;
}

static inline void dm_topology_note(dynmesh_topology *topology, dm_list *list, uint32_t number) {
    uint32_t *item = dm_topology_extend(topology, list, sizeof *item, 1);
    if (item) {
        *item = number;
    }
}

static inline void dm_note_event(dynmesh_topology *topology, dynmesh_topology_event_kind kind,
                                 uint32_t from, uint32_t to) {
    dynmesh_topology_event *event =
        dm_topology_extend(topology, &topology->events, sizeof *event, 1);
    if (event) {
        *event = (dynmesh_topology_event){kind, from, to};
    }
}

void dynmesh__write_triangle(dynmesh_topology *topology, uint32_t triangle,
                             const uint32_t vertices[3], bool disturbs);

// Blends vertices into `blended`, and gives the position as the layout has rounded it. With `xyz`,
// that is the position instead of the blend's. False if the layout cannot reach it.
bool dynmesh__blend_aside(dynmesh_topology *topology, const uint32_t *vertices,
                          const float *weights, uint32_t count, const float *xyz, dm_point *point);

// Stores `blended`, whose position is `point`, over a vertex or in a new one. DYNMESH_NONE on
// failure.
void dynmesh__store_blended(dynmesh_topology *topology, uint32_t vertex, const dm_point *point);
uint32_t dynmesh__add_blended(dynmesh_topology *topology, uint32_t like, const dm_point *point);

// Frees a vertex, if it has no triangle. Call it once, when the vertex may have lost its last.
void dynmesh__free_if_unused(dynmesh_topology *topology, uint32_t vertex);

// Moves the last vertices into the places of the freed ones.
void dynmesh__fill_freed(dynmesh_topology *topology, uint32_t *vertex);

// Whether a triangle uses this position.
bool dynmesh__is_occupied(const dynmesh_topology *topology, const dm_point *point);

// ---- places.c: where triangles are, among the submeshes ----

// DYNMESH_NONE for a triangle that is in none.
static inline uint32_t dm_submesh_of(const dynmesh_topology *topology, uint32_t triangle) {
    return topology->has_submeshes ? dynmesh__find_submesh(&topology->submeshes, triangle)
                                   : DYNMESH_NONE;
}

// Reads the edit's submeshes, and refuses those that a commit would and those that overlap.
bool dynmesh__map_submeshes(dynmesh_topology *topology);

// Adds `count` triangles (0, 0, 0) to the end of a submesh, or with DYNMESH_NONE of the mesh.
// Returns the first, or DYNMESH_NONE on failure.
uint32_t dynmesh__add_places(dynmesh_topology *topology, uint32_t submesh, uint32_t count);

// Removes the triangles in `numbers`, and frees the vertices that only they used.
void dynmesh__remove_listed(dynmesh_topology *topology);

// ---- star.c: the triangles around a position ----

// One triangle there. Its vertices start at that position, and so do their sites.
typedef struct dm_star_spoke {
    uint32_t corner;
    uint32_t submesh;
    uint32_t vertices[3];
    uint32_t sites[3];
    dm_d3 face; // once the star has been studied
} dm_star_spoke;

// A position with more triangles than this never moves.
#define DM_MOST_SPOKES 64U

typedef struct dm_star {
    dm_star_spoke *spokes; // in falling order of corner
    uint32_t count;
    uint32_t site;
    // Once it has been studied:
    bool pinned;
    uint32_t feature_count; // 0 or 2, unless it is pinned
    uint32_t features[2];   // the sites at their other ends
    dm_d3 normal;           // the sum of the faces
} dm_star;

// With two corners at one position, a triangle has no edges.
static inline bool dm_is_flat_spoke(const dm_star_spoke *spoke) {
    return dm_is_collapsed(spoke->sites);
}

// 1 or 2 for the corner at a site, or else 0.
static inline uint32_t dm_spoke_reaches(const dm_star_spoke *spoke, uint32_t site) {
    return spoke->sites[1] == site ? 1 : spoke->sites[2] == site ? 2 : 0;
}

// The triangles at a vertex's position, into spokes[which]. Unless `toward` is DYNMESH_NONE, only
// those on the edge to that vertex's position.
dm_star dynmesh__gather_star(dynmesh_topology *topology, uint32_t which, uint32_t vertex,
                             uint32_t toward);

void dynmesh__study_star(const dynmesh_topology *topology, dm_star *star);

// Whether the angle between two vectors has at least this cosine. Zero is at any angle you like.
static inline bool dm_is_within_angle(dm_d3 a, dm_d3 b, double cosine) {
    double dot = dm_d3_dot(a, b);
    return dot * fabs(dot) >= cosine * fabs(cosine) * dm_d3_square(a) * dm_d3_square(b);
}

// For two triangles on an edge: `out` has it leaving their star's position, and `in` arriving.
static inline bool dm_is_feature(const dynmesh_topology *topology, const dm_star_spoke *out,
                                 const dm_star_spoke *in) {
    return out->vertices[0] != in->vertices[0] || out->vertices[1] != in->vertices[2] ||
           out->submesh != in->submesh ||
           (topology->crease_cosine > -1 &&
            !dm_is_within_angle(out->face, in->face, topology->crease_cosine));
}

// Whether a triangle with these corners still faces about the way of `face`.
bool dynmesh__keeps_facing(const dynmesh_topology *topology, dm_d3 face, const dm_d3 corners[3]);

typedef struct dm_uv {
    double at[2];
} dm_uv;

// Zero without texture coordinates.
dm_uv dynmesh__uv_of(const dynmesh_topology *topology, uint32_t vertex);

static inline double dm_uv_area(dm_uv a, dm_uv b, dm_uv c) {
    return (b.at[0] - a.at[0]) * (c.at[1] - a.at[1]) - (b.at[1] - a.at[1]) * (c.at[0] - a.at[0]);
}

// Whether a spoke's triangle, or its texture, would fold if its first corner became a blend of
// vertices at `to`.
bool dynmesh__would_fold(const dynmesh_topology *topology, const dm_star *star,
                         const dm_star_spoke *spoke, dm_d3 to, const uint32_t *vertices,
                         const float *weights, uint32_t count);

// ---- split.c, collapse.c, flip.c and slide.c ----
//
// Each takes vertices at an edge's ends, and gives NULL, or why it declined. Remeshing passes
// `touched`, which receives the vertices of the triangles that changed. Otherwise it is NULL.

static inline void dm_touch_triangle(dm_bitset *touched, const uint32_t vertices[3]) {
    for (uint32_t c = 0; c < 3 && touched; c++) {
        dm_bitset_add_one(touched, vertices[c]);
    }
}

// Leaves the new vertices in `numbers`, that between `from` and `to` first.
const char *dynmesh__split(dynmesh_topology *topology, uint32_t from, uint32_t to, float fraction,
                           dm_bitset *touched);

typedef struct dm_collapsing {
    uint32_t ends[2];
    bool may_move[2];
    const float *fractions; // to try, in order
    uint32_t fraction_count;
    double longest; // the square of the longest edge that it may make
} dm_collapsing;

const char *dynmesh__collapse(dynmesh_topology *topology, const dm_collapsing *collapsing,
                              dm_bitset *touched, uint32_t *merged);

// With a `length` above 0, it flips only if that improves the triangles and barely moves the
// surface.
const char *dynmesh__flip(dynmesh_topology *topology, uint32_t from, uint32_t to, double length,
                          dm_bitset *touched);

// Moves a vertex towards the middle of its neighbours, if it is well away from there.
bool dynmesh__slide(dynmesh_topology *topology, uint32_t vertex, double longest,
                    dm_bitset *touched);

#endif
