// Casting rays.
//
// The triangle test is watertight (Woop, Benthin and Wald, 2013): vertices are sheared into the
// ray's own frame, each in the same way whichever triangle asks, and there the side of an edge is
// decided exactly. Boxes are padded by more than that shearing can round, so none hides a hit.
//
// A ray's limits are compared with the distance that a hit would report, so any hit's distance can
// be passed on as either limit.
//
// With skip_grazes the ray is taken to lie an infinitely small step aside, so that it meets no
// edge. The faces that it then crosses at one point cancel if it only touches the surface there.
#include "scene.h"
#include "tree.h"

#include <math.h>

typedef struct dm_beam {
    dm_ray_cast *cast;
    const dynmesh_picker *picker;
    const dm_scene_part *part; // NULL if the ray is in the picker's own space
    dm_f4 near_origin[3], far_origin[3], inverse[3];
    uint32_t near_plane[3], far_plane[3]; // offsets into a node's planes, in floats
    uint32_t axes[3];                     // the ray's frame: the last is the one it runs along most
    float origin[3];                      // in that order
    float shear[2];
    double distance_per_z;
    // A part's `low`, `side` and `high` in the ray's frame, measured from the ray's origin.
    double low[3];
    float side[3], high[3];
    float slack; // how far along the ray a hit's distance can be from its box
} dm_beam;

// The bits of FLT_MIN, the distance of a hit at the origin. As a max_distance 0 would mean no
// limit, and so would anything less where small numbers are flushed to zero.
#define DM_LEAST_DISTANCE 0x00800000U

DM_SPECIALISED bool is_finite_vector(const float *xyz) {
    return dm_is_finite(&xyz[0]) && dm_is_finite(&xyz[1]) && dm_is_finite(&xyz[2]);
}

DM_SPECIALISED dynmesh_status begin_cast(dm_ray_cast *cast, const dynmesh_ray *ray,
                                         dynmesh_error *error) {
    if (!ray) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "ray is NULL");
    }
    const float *d = ray->direction;
    float reach = 0;
    bool finite =
        is_finite_vector(ray->origin) && is_finite_vector(d) && dm_is_finite(&ray->min_distance);
    if ((!finite &&
         (dynmesh__check_finite(ray->origin, 3, "the ray's origin", error) ||
          dynmesh__check_finite(d, 3, "the ray's direction", error) ||
          dynmesh__check_finite(&ray->min_distance, 1, "the ray's min_distance", error))) ||
        dynmesh__settle_reach(&ray->max_distance, &reach, error) ||
        ((ray->reserved[0] | ray->reserved[1]) && DM_CHECK_RESERVED(ray, "dynmesh_ray", error))) {
        return DYNMESH_BAD_ARGUMENT;
    }
    cast->length = sqrt((double)d[0] * d[0] + (double)d[1] * d[1] + (double)d[2] * d[2]);
    if (cast->length == 0) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the ray's direction has zero length");
    }
    if (ray->min_distance < 0) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the ray's min_distance is negative: %g",
                       (double)ray->min_distance);
    }
    uint32_t most = dm_float_bits(reach); // zero is the default, which is no limit
    cast->most = most ? dm_max(most, DM_LEAST_DISTANCE) : dm_float_bits(FLT_MAX);
    cast->least = dm_float_bits(ray->min_distance) & 0x7FFFFFFFU;
    cast->end = dm_bits_float(cast->most);
    cast->start = ray->min_distance;
    cast->meeting = (dm_ray_meeting){.low = DBL_MAX, .high = DBL_MAX, .passed = -DBL_MAX};
    cast->ray = ray;
    cast->finds[0].spot.leaf = cast->finds[1].spot.leaf = NULL;
    return DYNMESH_OK;
}

// The furthest that the mesh reaches from a point, along any axis.
DM_SPECIALISED float furthest_reach(const dm_node *root, const float *point) {
    dm_f4 most = dm_f4_all(0);
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        dm_f4 at = dm_f4_all(point[axis]);
        most = dm_f4_max(most, dm_f4_max(dm_f4_sub(at, dm_f4_load(root->planes[axis])),
                                         dm_f4_sub(dm_f4_load(root->planes[3 + axis]), at)));
    }
    float lanes[4];
    dm_f4_store(lanes, dm_f4_min(most, dm_f4_all(FLT_MAX)));
    float left = lanes[0] > lanes[1] ? lanes[0] : lanes[1];
    float right = lanes[2] > lanes[3] ? lanes[2] : lanes[3];
    return left > right ? left : right;
}

// `origin` is the ray's in the picker's space. Only boxes are tested against it.
DM_SPECIALISED void aim_beam(dm_beam *beam, const float *origin, const dm_node *root) {
    const dynmesh_ray *ray = beam->cast->ray;
    const float *d = ray->direction;
    double length = beam->cast->length;
    float padding = furthest_reach(root, origin) * 0x1p-20F + FLT_MIN;
    beam->slack = 64 * padding;
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t backwards = d[axis] < 0;
        // In this form the division runs beside the root, and nothing here branches.
        double steps = length * (1 / (fabs((double)d[axis]) + 1e-100));
        float inverse = (float)(steps < 1e12 ? steps : 1e12);
        float sign = (float)(1 - 2 * (int)backwards);
        // Moving the origin pads every box at no cost.
        float pad = sign * (padding + fabsf(origin[axis]) * 0x1p-22F);
        beam->near_origin[axis] = dm_f4_all(origin[axis] + pad);
        beam->far_origin[axis] = dm_f4_all(origin[axis] - pad);
        beam->inverse[axis] = dm_f4_all(sign * inverse);
        beam->near_plane[axis] = 4 * axis + 12 * backwards;
        beam->far_plane[axis] = 4 * axis + 12 - 12 * backwards;
    }
    uint32_t z = fabsf(d[1]) > fabsf(d[0]);
    z += (2 - z) * (fabsf(d[2]) > fabsf(d[z]));
    // Swapping x and y for a ray that runs backwards keeps the winding.
    beam->axes[0] = (z + 1 + (d[z] < 0)) % 3;
    beam->axes[1] = (z + 2 - (d[z] < 0)) % 3;
    beam->axes[2] = z;
    for (uint32_t i = 0; i < 3; i++) {
        beam->origin[i] = ray->origin[beam->axes[i]];
    }
    // In double: -ffast-math may divide by way of a reciprocal, and for the longest and shortest
    // directions that is out of a float's range.
    double per_z = 1 / (double)d[z];
    beam->shear[0] = (float)(d[beam->axes[0]] * per_z);
    beam->shear[1] = (float)(d[beam->axes[1]] * per_z);
    beam->distance_per_z = length * per_z;
}

// A leaf's triangles in the ray's frame: [corner][lane].
typedef struct dm_sheared {
    float x[3][4], y[3][4], z[3][4];
} dm_sheared;

// Shearing rounds in proportion to a triangle's size. For one that is far larger than its distance,
// this finds the distance from its plane instead.
static double distance_to_plane(const dm_beam *beam, const dm_leaf *leaf, uint32_t lane,
                                double estimate) {
    dm_d3 corners[3];
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t vertex = leaf->corners[c][lane];
        corners[c] = beam->part ? dm_part_vertex(beam->part, vertex)
                                : dm_d3_load(dm_position_at(&beam->picker->index, vertex));
    }
    const dynmesh_ray *ray = beam->cast->ray;
    const dm_d3 normal =
        dm_d3_cross(dm_d3_sub(corners[1], corners[0]), dm_d3_sub(corners[2], corners[0]));
    double height = dm_d3_dot(normal, dm_d3_sub(corners[0], dm_d3_load(ray->origin)));
    double slope = dm_d3_dot(normal, dm_d3_load(ray->direction));
    return slope != 0 ? height / slope * beam->cast->length : estimate;
}

DM_SPECIALISED uint32_t reported_bits(double distance) {
    return dm_max(dm_float_bits((float)distance) & 0x7FFFFFFFU, DM_LEAST_DISTANCE);
}

// For a ray that touches a triangle: whether it is inside once it has stepped aside, a little along
// one axis and far less along the other. The reverse ray's axes are swapped, but it steps alike.
static bool crosses_aside(const dm_beam *beam, const dm_sheared *at, uint32_t lane,
                          const double weights[3], bool back) {
    const bool swapped = beam->distance_per_z < 0;
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t a = (c + 1) % 3;
        uint32_t b = (c + 2) % 3;
        // How the corner's weight grows with a step along each axis.
        const double rates[2] = {(double)at->y[b][lane] - at->y[a][lane],
                                 (double)at->x[a][lane] - at->x[b][lane]};
        double rate = rates[swapped] != 0 ? rates[swapped] : rates[!swapped];
        if (weights[c] == 0 && (rate < 0) != back) {
            return false;
        }
    }
    return true;
}

// Counts a face, if it is at the nearest point so far that is beyond the last graze.
static bool join_meeting(dm_ray_cast *cast, double low, double high, bool back) {
    dm_ray_meeting *meeting = &cast->meeting;
    if (low <= meeting->passed || low > meeting->high) {
        return false;
    }
    if (high < meeting->low) {
        *meeting = (dm_ray_meeting){low, high, 0, meeting->passed};
        cast->finds[0].spot.leaf = cast->finds[1].spot.leaf = NULL;
    }
    meeting->high = dm_greater(meeting->high, high);
    meeting->balance += back ? -1 : 1;
    return true;
}

// Products of floats are exact in double, so the signs here are too.
static bool confirm_hit(const dm_beam *beam, const dm_leaf *leaf, const dm_sheared *at,
                        uint32_t lane) {
    dm_ray_cast *cast = beam->cast;
    double weights[3];
    double sum = 0;
    double z = 0;
    DM_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t a = c == 2 ? 0 : c + 1;
        uint32_t b = c == 0 ? 2 : c - 1;
        weights[c] =
            (double)at->x[b][lane] * at->y[a][lane] - (double)at->y[b][lane] * at->x[a][lane];
        sum += weights[c];
        z += weights[c] * at->z[c][lane];
    }
    bool front = weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0;
    bool back = weights[0] <= 0 && weights[1] <= 0 && weights[2] <= 0;
    const bool counting = cast->ray->skip_grazes;
    if (front == back || (counting ? !crosses_aside(beam, at, lane, weights, back)
                                   : back && cast->ray->cull_back_faces)) {
        return false;
    }
    double scale = 1 / sum;
    double sheared = z * scale * beam->distance_per_z;
    double distance = sheared;
    double size = (double)fabsf(at->z[0][lane]) + fabsf(at->z[1][lane]) + fabsf(at->z[2][lane]);
    double doubt = size * 0x1p-40;
    if (counting) {
        // Triangles that meet agree on this distance, so a limit takes all of them or none.
        distance = fabs(sheared) > doubt ? sheared : 0;
    } else if (size > 16 * fabs(distance)) {
        double exact = distance_to_plane(beam, leaf, lane, distance);
        distance = fabs(exact - distance) < size * 0x1p-16 ? exact : distance; // unless edge-on
    }
    uint32_t bits = reported_bits(distance);
    if (distance < 0 || bits < cast->least || bits > cast->most ||
        (counting && !join_meeting(cast, sheared - doubt, sheared + doubt, back))) {
        return false;
    }
    const dm_spot spot = beam->part ? dm_spot_in(beam->part, leaf, lane)
                                    : (dm_spot){beam->picker, leaf, lane, {0, 0, 0}};
    dm_ray_find *find = &cast->finds[back];
    if (find->spot.leaf && (distance > find->distance || (distance == find->distance &&
                                                          !dm_spot_precedes(&spot, &find->spot)))) {
        return false;
    }
    *find = (dm_ray_find){spot,
                          {weights[0] * scale, weights[1] * scale, weights[2] * scale},
                          distance,
                          sheared,
                          doubt};
    cast->end = dm_bits_float(dm_min(bits, dm_float_bits(cast->end)));
    return true;
}

// In a part of a scene, each coordinate is rounded once, from a number that is the same whichever
// part holds the vertex. That is also what one picker over all the parts would get.
DM_SPECIALISED dm_f4 measure_from_origin(const dm_beam *beam, dm_f4 local, uint32_t i,
                                         bool placed) {
    if (!placed) {
        return dm_f4_sub(local, dm_f4_all(beam->origin[i]));
    }
    float lanes[4];
    dm_f4_store(lanes, local);
    for (uint32_t lane = 0; lane < 4; lane++) {
        lanes[lane] = (float)(beam->low[i] + lanes[lane]);
    }
    const dm_f4 side = dm_f4_all(beam->side[i]);
    for (uint32_t on_side = dm_f4_at_most(side, local) & dm_f4_at_most(local, side); on_side;
         on_side &= on_side - 1) {
        lanes[dm_lowest_bit(on_side)] = beam->high[i];
    }
    return dm_f4_load(lanes);
}

DM_SPECIALISED void gather_corner(const dm_beam *beam, const dm_bvh *index, const uint32_t ids[4],
                                  bool placed, dm_f4 xyz[3]) {
    dm_f4 rows[4] = {
        dm_f4_load(dm_position_at(index, ids[0])), dm_f4_load(dm_position_at(index, ids[1])),
        dm_f4_load(dm_position_at(index, ids[2])), dm_f4_load(dm_position_at(index, ids[3]))};
    dm_f4_transpose(rows);
    xyz[0] = measure_from_origin(beam, rows[beam->axes[0]], 0, placed);
    xyz[1] = measure_from_origin(beam, rows[beam->axes[1]], 1, placed);
    xyz[2] = measure_from_origin(beam, rows[beam->axes[2]], 2, placed);
}

// A picker and a scene must round alike, but -ffast-math may rearrange each copy of a sum in its
// own way. So there they share one copy of the cast, in which gathering is kept apart from
// shearing.
#ifdef __FAST_MATH__
#define DM_CAST_COPIES static
#else
#define DM_CAST_COPIES DM_SPECIALISED
#endif

DM_SPECIALISED bool hit_leaf(const dm_beam *beam, const dm_bvh *index, const dm_leaf *leaf,
                             bool placed) {
    dm_sheared at;
    DM_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        dm_f4 xyz[3];
        if (placed) {
            gather_corner(beam, index, leaf->corners[c], true, xyz);
        } else {
            gather_corner(beam, index, leaf->corners[c], false, xyz);
        }
        DM_AS_WRITTEN dm_f4 x = xyz[0];
        DM_AS_WRITTEN dm_f4 y = xyz[1];
        DM_AS_WRITTEN dm_f4 z = xyz[2];
        dm_f4_store(at.x[c], dm_f4_sub(x, dm_f4_mul(dm_f4_all(beam->shear[0]), z)));
        dm_f4_store(at.y[c], dm_f4_sub(y, dm_f4_mul(dm_f4_all(beam->shear[1]), z)));
        dm_f4_store(at.z[c], z);
    }
    // Rounding can make two products equal, but never reverse them. So this drops no hit.
    uint32_t front = 15;
    uint32_t back = 15;
    DM_UNROLL
    for (uint32_t a = 0, b = 2; a < 3; b = a++) {
        dm_f4 left = dm_f4_mul(dm_f4_load(at.x[a]), dm_f4_load(at.y[b]));
        dm_f4 right = dm_f4_mul(dm_f4_load(at.y[a]), dm_f4_load(at.x[b]));
        front &= dm_f4_at_most(right, left);
        back &= dm_f4_at_most(left, right);
    }
    bool hit = false;
    for (uint32_t lanes = front | back; lanes; lanes &= lanes - 1) {
        uint32_t lane = dm_lowest_bit(lanes);
        if (leaf->triangles[lane] != DYNMESH_NONE && confirm_hit(beam, leaf, &at, lane)) {
            hit = true;
        }
    }
    return hit;
}

// Which of a node's boxes the ray meets, and how far along it enters each.
DM_SPECIALISED uint32_t hit_boxes(const dm_beam *beam, const dm_node *node, dm_f4 start, dm_f4 end,
                                  float entries[4]) {
    const float *planes = (const float *)node;
    dm_f4 enter[3];
    dm_f4 leave[3];
#define DM_SLAB(axis)                                                                              \
    enter[axis] =                                                                                  \
        dm_f4_mul(dm_f4_sub(dm_f4_load(planes + beam->near_plane[axis]), beam->near_origin[axis]), \
                  beam->inverse[axis]);                                                            \
    leave[axis] =                                                                                  \
        dm_f4_mul(dm_f4_sub(dm_f4_load(planes + beam->far_plane[axis]), beam->far_origin[axis]),   \
                  beam->inverse[axis])
    DM_SLAB(0);
    DM_SLAB(1);
    DM_SLAB(2);
#undef DM_SLAB
    start = dm_f4_max(dm_f4_max(enter[0], enter[1]), dm_f4_max(enter[2], start));
    end = dm_f4_min(dm_f4_min(leave[0], leave[1]), dm_f4_min(leave[2], end));
    dm_f4_store(entries, start);
    return dm_f4_at_most(start, end);
}

typedef struct dm_visit {
    uint32_t child;
    float entry;
} dm_visit;

DM_SPECIALISED void prefetch_child(const dm_bvh *index, uint32_t child) {
    if (child & DM_LEAF) {
        dm_prefetch(dm_leaf_at(index, child), sizeof(dm_leaf));
    } else {
        dm_prefetch(dm_node_at(index, child), sizeof(dm_node));
    }
}

// Starts on the level below a child too, so that two misses take the time of one. A hint may reach
// past its pool, which a prefetch does not mind.
DM_SPECIALISED void prefetch_grandchildren(const dm_bvh *index, const dm_node *node, uint32_t i) {
    uint32_t first = node->grandchildren + node->skips[i];
    if (node->grandchildren == DYNMESH_NONE) {
        return;
    }
    if (first & DM_LEAF) {
        dm_prefetch(dm_leaf_at(index, first), 4 * sizeof(dm_leaf));
    } else {
        dm_prefetch(dm_node_at(index, first), 4 * sizeof(dm_node));
    }
}

// Returns a child that the ray is about to visit.
DM_SPECIALISED uint32_t approach_child(const dm_bvh *index, const dm_node *node, uint32_t i) {
    prefetch_child(index, node->children[i]);
    prefetch_grandchildren(index, node, i);
    return node->children[i];
}

// How far along the ray a box can still hold the best hit, or one that ties with it.
DM_SPECIALISED float search_end(const dm_beam *beam) {
    return (float)dm_lesser((double)beam->cast->end + beam->slack, FLT_MAX);
}

DM_SPECIALISED void trace_beam(const dm_beam *beam, const dm_bvh *index, bool any, bool placed) {
    dm_visit stack[DM_TREE_STACK];
    uint32_t top = 0;
    float from = beam->cast->start - beam->slack;
    const dm_f4 start = dm_f4_all(from > 0 ? from : 0);
    float end = search_end(beam);
    for (uint32_t child = index->root;;) {
        if (!(child & DM_LEAF)) {
            const dm_node *node = dm_node_at(index, child);
            float entries[4];
            uint32_t hits = hit_boxes(beam, node, start, dm_f4_all(end), entries);
            uint32_t others = hits & (hits - 1);
            if (hits && !others) {
                child = approach_child(index, node, dm_lowest_bit(hits));
                continue;
            }
            if (others && !(others & (others - 1))) {
                // Which of two is nearer cannot be predicted, so they are swapped without a branch.
                uint32_t a = dm_lowest_bit(hits);
                uint32_t b = dm_lowest_bit(others);
                uint32_t swap = (a ^ b) & (0U - (entries[b] < entries[a]));
                child = approach_child(index, node, a ^ swap);
                stack[top++] = (dm_visit){approach_child(index, node, b ^ swap), entries[b ^ swap]};
                continue;
            }
            // The nearest ends up on top.
            for (uint32_t bottom = top; hits; hits &= hits - 1) {
                uint32_t i = dm_lowest_bit(hits);
                const dm_visit visit = {approach_child(index, node, i), entries[i]};
                uint32_t at = top++;
                for (; at > bottom && stack[at - 1].entry < visit.entry; at--) {
                    stack[at] = stack[at - 1];
                }
                stack[at] = visit;
            }
        } else if (child != DYNMESH_NONE &&
                   hit_leaf(beam, index, dm_leaf_at(index, child), placed)) {
            if (any) {
                return;
            }
            end = search_end(beam);
        }
        while (top && stack[top - 1].entry > end) {
            top--;
        }
        if (top == 0) {
            return;
        }
        child = stack[--top].child;
    }
}

// Where a front face and a back face tie, the ray has met the outside of an edge or a corner.
DM_SPECIALISED const dm_spot *end_cast(const dm_ray_cast *cast, dynmesh_hit *hit) {
    const dm_ray_find *front = &cast->finds[0];
    const dm_ray_find *back = &cast->finds[1];
    const dm_ray_find *find = front;
    if (back->spot.leaf &&
        (!front->spot.leaf || (reported_bits(back->distance) < reported_bits(front->distance) &&
                               back->sheared + back->doubt < front->sheared - front->doubt))) {
        find = back;
    }
    if (!find->spot.leaf) {
        return NULL;
    }
    const dm_d3 towards = dm_d3_scale(dm_d3_load(cast->ray->direction), -1 / cast->length);
    dynmesh__finish_hit(find->spot.picker, find->spot.leaf, find->spot.lane, find->weights,
                        dm_bits_float(reported_bits(find->distance)), towards.at, hit);
    return &find->spot;
}

dynmesh_status dynmesh__begin_ray(dm_ray_cast *cast, const dynmesh_ray *ray, dynmesh_error *error) {
    return begin_cast(cast, ray, error);
}

// `part` is NULL for a picker on its own.
DM_CAST_COPIES void cast_in_picker(dm_ray_cast *cast, const dynmesh_picker *picker,
                                   const dm_scene_part *part, bool any) {
    const dm_bvh *index = &picker->index;
    if (!index->leaves.live) {
        return;
    }
    const float *origin = cast->ray->origin;
    float local[3];
    if (part) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            local[axis] = dm_saturated(origin[axis] - part->low[axis]);
        }
        origin = local;
    }
    dm_beam beam;
    beam.cast = cast;
    beam.picker = picker;
    beam.part = part;
    aim_beam(&beam, origin, dm_node_at(index, index->root));
    for (uint32_t i = 0; i < 3 && part; i++) {
        // Volatile, so that both are rounded to doubles first, even on x87.
        volatile double low = part->low[beam.axes[i]] - beam.origin[i];
        volatile double high = part->high[beam.axes[i]] - beam.origin[i];
        beam.low[i] = low;
        beam.high[i] = (float)high;
        beam.side[i] = part->side[beam.axes[i]];
    }
    trace_beam(&beam, index, any, part != NULL);
}

void dynmesh__cast_ray_in(dm_ray_cast *cast, const dm_scene_part *part) {
    cast_in_picker(cast, part->picker, part, false);
}

bool dynmesh__pass_graze(dm_ray_cast *cast) {
    dm_ray_meeting *meeting = &cast->meeting;
    if (meeting->high == DBL_MAX) {
        return false;
    }
    const bool back = meeting->balance < 0;
    cast->finds[!back].spot.leaf = NULL;
    if (meeting->balance != 0 && !(back && cast->ray->cull_back_faces)) {
        return false;
    }
    cast->finds[back].spot.leaf = NULL;
    cast->start = cast->end;
    cast->end = dm_bits_float(cast->most);
    *meeting = (dm_ray_meeting){.low = DBL_MAX, .high = DBL_MAX, .passed = meeting->high};
    return true;
}

const dm_spot *dynmesh__end_ray(const dm_ray_cast *cast, dynmesh_hit *hit) {
    return end_cast(cast, hit);
}

static dynmesh_status cast_beam(const dynmesh_picker *picker, const dynmesh_ray *ray, bool any,
                                dynmesh_hit *hit, dynmesh_error *error) {
    dm_ray_cast cast;
    if (dynmesh__begin_hit(picker, hit, error) || begin_cast(&cast, ray, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    do {
        cast_in_picker(&cast, picker, NULL, any && !ray->skip_grazes);
    } while (ray->skip_grazes && dynmesh__pass_graze(&cast));
    end_cast(&cast, hit);
    return dm_succeed(error);
}

dynmesh_status dynmesh_picker_cast_ray(const dynmesh_picker *picker, const dynmesh_ray *ray,
                                       dynmesh_hit *hit, dynmesh_error *error) {
    return cast_beam(picker, ray, false, hit, error);
}

dynmesh_status dynmesh_picker_cast_ray_any(const dynmesh_picker *picker, const dynmesh_ray *ray,
                                           dynmesh_hit *hit, dynmesh_error *error) {
    return cast_beam(picker, ray, true, hit, error);
}
