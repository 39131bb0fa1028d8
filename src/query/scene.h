// Queries over triangles that several pickers hold between them, as a world's chunks do.
//
// A query is never moved into a picker's space, since that would round it differently for each
// picker. The triangles are moved into the query's space instead, and a vertex that two pickers
// share arrives at the same place from both. A picker on its own is a scene of one part.
#ifndef DYNMESH_QUERY_SCENE_H
#define DYNMESH_QUERY_SCENE_H

#include "facet.h"

// A picker, and where its triangles are in the query's space. All zero leaves them where they are.
typedef struct dm_scene_part {
    const dynmesh_picker *picker;
    double low[3]; // where the picker's origin is
    // A coordinate that equals `side` is at `high`, which is the next part's `low`. So parts meet
    // even if no float holds their size.
    float side[3];
    double high[3];
    int32_t cell[3]; // names the part
} dm_scene_part;

static inline dm_d3 dm_part_vertex(const dm_scene_part *part, uint32_t vertex) {
    const float *local = dm_position_at(&part->picker->index, vertex);
    dm_d3 placed;
    for (uint32_t axis = 0; axis < 3; axis++) {
        placed.at[axis] =
            local[axis] == part->side[axis] ? part->high[axis] : part->low[axis] + local[axis];
    }
    return placed;
}

// One triangle of a scene. `leaf` is NULL for none.
typedef struct dm_spot {
    const dynmesh_picker *picker;
    const dm_leaf *leaf;
    uint32_t lane;
    int32_t cell[3];
} dm_spot;

static inline dm_spot dm_spot_in(const dm_scene_part *part, const dm_leaf *leaf, uint32_t lane) {
    return (dm_spot){part->picker, leaf, lane, {part->cell[0], part->cell[1], part->cell[2]}};
}

// Settles ties, so that no answer depends on the order in which triangles are tried.
static inline bool dm_spot_precedes(const dm_spot *a, const dm_spot *b) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (a->cell[axis] != b->cell[axis]) {
            return a->cell[axis] < b->cell[axis];
        }
    }
    return a->leaf->triangles[a->lane] < b->leaf->triangles[b->lane];
}

static inline dynmesh_hit dm_miss(uint64_t version) {
    return (dynmesh_hit){.version = version, .triangle = DYNMESH_NONE, .submesh = DYNMESH_NONE};
}

// ---- scene.c -----------------------------------------------------------------------------------

// A box that is at `min` + t * `move` at time t, for t from `start` to `end`.
typedef struct dm_moving_box {
    dm_d3 min, max, move;
    double start, end;
} dm_moving_box;

// Narrows the times to those at which the box touches a slab, and says whether any are left.
static inline bool dm_clip_to_slab(const dm_moving_box *box, uint32_t axis, double low, double high,
                                   double *start, double *end) {
    double ahead = low - box->max.at[axis];
    double behind = high - box->min.at[axis];
    double speed = box->move.at[axis];
    if (speed == 0) {
        return ahead <= 0 && behind >= 0;
    }
    double enters = (speed > 0 ? ahead : behind) / speed;
    double leaves = (speed > 0 ? behind : ahead) / speed;
    *start = enters > *start ? enters : *start;
    *end = leaves < *end ? leaves : *end;
    return *start <= *end;
}

// Hands `step` the triangles that a box may touch, roughly in the order that it reaches them. A
// step may lower the box's `end`, and ends the search by making it negative.
typedef struct dm_search dm_search;
struct dm_search {
    dm_moving_box box;
    void (*step)(dm_search *search, const dm_facet *facet, const dm_spot *spot);
};

typedef struct dm_scene dm_scene;
struct dm_scene {
    // Calls dynmesh__search_part for each part that a box at rest may touch.
    void (*search)(dm_scene *scene, dm_search *search);
    // What the last checks for inner edges found. The triangles of a fan all meet at one corner,
    // and without this each would be checked against all the others.
    dm_d3 real_point, real_away; // a contact that is on no inner edge
    dm_facet nearer;             // a triangle that showed a contact to be on one
    bool has_nearer;
};

typedef struct dm_lone_scene {
    dm_scene scene;
    dm_scene_part part;
} dm_lone_scene;

dm_lone_scene dynmesh__scene_of(const dynmesh_picker *picker);
void dynmesh__search_part(const dm_scene_part *part, dm_search *search);

// All points within `radius` of a segment. A sphere's ends coincide.
typedef struct dm_rounded {
    dm_d3 a, b;
    double radius;
} dm_rounded;

// These refuse NULL, and numbers that make no sense.
dynmesh_status dynmesh__read_sphere(const dynmesh_sphere *sphere, dm_rounded *shape,
                                    dynmesh_error *error);
dynmesh_status dynmesh__read_capsule(const dynmesh_capsule *capsule, dm_rounded *shape,
                                     dynmesh_error *error);

// At rest.
dm_moving_box dynmesh__box_around(const dm_rounded *shape);

// Straight out of the triangle's face, a contact is not tilted even if it is on an edge.
static inline bool dm_is_face_contact(const dm_facet *facet, const dm_approach *approach) {
    double along = dm_d3_dot(approach->away, facet->normal);
    return approach->inside ||
           along * along > (1 - 1e-14) * approach->squared * dm_d3_square(facet->normal);
}

// Whether the shape's nearest point of a triangle is on an inner edge or corner: one where the
// surface carries on, in another triangle, to somewhere nearer. Triangles need only touch to count
// as one surface, so this knows nothing of indices.
bool dynmesh__is_inner_contact(dm_scene *scene, const dm_rounded *shape, const dm_facet *facet,
                               const dm_approach *approach);

// ---- overlap.c ---------------------------------------------------------------------------------

typedef void dm_contact_step(void *context, const dm_spot *spot, const dynmesh_contact *contact);

// Hands `step` each of a shape's contacts, in no particular order.
void dynmesh__find_contacts(dm_scene *scene, const dm_rounded *shape, dm_contact_step *step,
                            void *context);

// ---- ray.c -------------------------------------------------------------------------------------

typedef struct dm_ray_find {
    dm_spot spot;
    double weights[3];
    double distance;
    // The distance in the ray's own frame. It is less precise, but triangles that share an edge
    // agree about it. `doubt` is how far rounding can move it.
    double sheared, doubt;
} dm_ray_find;

// For skip_grazes: the nearest point at which the ray has met triangles.
typedef struct dm_ray_meeting {
    double low, high; // its sheared distance is between these
    int32_t balance;  // the front faces there, less the back faces
    double passed;    // the `high` of the last graze
} dm_ray_meeting;

typedef struct dm_ray_cast {
    const dynmesh_ray *ray;
    double length;        // of the ray's direction
    uint32_t least, most; // the bits of the distances that a hit may report
    float start;          // nothing nearer needs searching
    float end;            // the nearest hit's distance so far, or the limit
    dm_ray_find finds[2]; // the nearest front face and the nearest back face
    dm_ray_meeting meeting;
} dm_ray_cast;

// Refuses a bad ray.
dynmesh_status dynmesh__begin_ray(dm_ray_cast *cast, const dynmesh_ray *ray, dynmesh_error *error);
void dynmesh__cast_ray_in(dm_ray_cast *cast, const dm_scene_part *part);
// After a search. True if that found a graze to skip, and the search must be made again.
bool dynmesh__pass_graze(dm_ray_cast *cast);
// Fills in `hit`, in its part's own space, and returns the triangle. NULL for a miss.
const dm_spot *dynmesh__end_ray(const dm_ray_cast *cast, dynmesh_hit *hit);

// ---- sweep.c -----------------------------------------------------------------------------------

// Where a moving shape is stopped by a triangle.
typedef struct dm_impact {
    double time;
    dm_approach approach; // at that time
    dm_d3 normal;
} dm_impact;

typedef struct dm_sweep {
    dm_search search; // its box moves by the translation from time 0 to 1, and ends at the impact
    dm_scene *scene;
    dm_rounded shape;
    dm_d3 rounding; // along each axis, how far storing the shape's position can move it
    double length;  // of the translation
    double horizon; // the time by which the shape has left the scene, or 1
    // From the shape's segment to the surface at time 0, if that is little more than the radius.
    // Negative until it is needed.
    double clearance;
    // A segment that starts within rounding of the surface is clear of it from this time on.
    double lift_off;
    dm_spot spot; // the first impact so far
    dm_facet facet;
    dm_impact impact;
} dm_sweep;

// Refuses a bad translation. The shape is an offset from `origin`. Unless the sweep's `length` is
// 0, go on to give its `search` to dynmesh__search_part for each part on the way. No triangle is
// further from the shape than `reach`.
dynmesh_status dynmesh__begin_sweep(dm_sweep *sweep, dm_scene *scene, const dm_rounded *shape,
                                    dm_d3 origin, double reach, const float *translation,
                                    dynmesh_error *error);
// As dynmesh__end_ray.
const dm_spot *dynmesh__end_sweep(const dm_sweep *sweep, dynmesh_hit *hit);

#endif
