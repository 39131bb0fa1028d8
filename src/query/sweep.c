// Sweeping a sphere or a capsule along a translation.
//
// The distance from a moving segment to a triangle is a convex function of time. The plane through
// their nearest points keeps them apart until the segment reaches it, so stepping from one such
// plane to the next closes in on the first contact and can never pass it.
//
// Two limits stop the segment. It comes no nearer than the radius, or than it already is. And it
// never comes so near that rounding its new position could put it on the other side, which is what
// stops a shape with no radius.
#include "scene.h"
#include "tree.h"

#include <float.h>
#include <math.h>

#define DM_NEVER 2.0 // a time after the end of any sweep
// A translation that was projected onto a plane, in floats, may still point into it by this slope.
#define DM_SLIDING_SLOPE 0x1p-21
// Even a graze halves its gap at each step.
#define DM_SWEEP_STEPS 64

static dm_rounded shape_at(const dm_sweep *sweep, double time) {
    const dm_d3 move = sweep->search.box.move;
    return (dm_rounded){dm_d3_along(sweep->shape.a, move, time),
                        dm_d3_along(sweep->shape.b, move, time), sweep->shape.radius};
}

static dm_approach approach_at(const dm_sweep *sweep, const dm_facet *facet, double time) {
    const dm_rounded shape = shape_at(sweep, time);
    return dm_d3_square(dm_d3_sub(sweep->shape.a, sweep->shape.b)) == 0
               ? dynmesh__approach_point(facet, shape.a)
               : dynmesh__approach_segment(facet, shape.a, shape.b);
}

// How far along `normal` rounding can move the shape, if the caller moves it to where it is at
// `time`. A coordinate that does not change is not rounded.
static double rounding_along(const dm_sweep *sweep, dm_d3 normal, double time) {
    double sum = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double move = fabs(sweep->search.box.move.at[axis]);
        if (move > 0) {
            sum += fabs(normal.at[axis]) * (sweep->rounding.at[axis] + 0x1p-22 * move * time);
        }
    }
    return sum;
}

// The same in any direction.
static double most_rounding(const dm_sweep *sweep, double time) {
    return sqrt(dm_d3_square(sweep->rounding)) + 0x1p-22 * sweep->length * time;
}

// Below this distance the segment touches the triangle, as far as doubles can tell.
static double touching_distance(const dm_sweep *sweep, const dm_facet *facet) {
    return 0x1p-48 * sqrt(dm_d3_square(facet->edges[facet->longest]) +
                          dm_d3_square(dm_d3_sub(sweep->shape.a, sweep->shape.b)));
}

// When a gap that is closing at `speed` is gone.
static double time_to_close(double gap, double speed, double now) {
    return speed > 0 ? now + dm_greater(gap, 0) / speed : DM_NEVER;
}

// The segment is `height` above a plane at `now`. Returns when the plane stops it.
static double time_at_plane(const dm_sweep *sweep, dm_d3 normal, double height, double level,
                            double now) {
    double closing = -dm_d3_dot(normal, sweep->search.box.move);
    double give = DM_SLIDING_SLOPE * sweep->length;
    double rounding = rounding_along(sweep, normal, now);
    double growth = rounding_along(sweep, normal, now + 1) - rounding;
    return dm_lesser(time_to_close(height - level + give * now, closing - give, now),
                     time_to_close(height - rounding, closing + growth, now));
}

// The triangle's normal on the side where the shape starts, and the segment's height above it. A
// segment that lies in the plane or crosses it counts as in front, with a height of 0 or less.
static dm_d3 starting_side(const dm_sweep *sweep, const dm_facet *facet, double *height) {
    const dm_d3 front = dynmesh__facet_front(facet, dm_d3_sub(sweep->shape.b, sweep->shape.a));
    double a = dm_d3_dot(front, dm_d3_sub(sweep->shape.a, facet->corners[0]));
    double b = dm_d3_dot(front, dm_d3_sub(sweep->shape.b, facet->corners[0]));
    double touching = touching_distance(sweep, facet);
    bool behind = dm_greater(a, b) <= touching && dm_lesser(a, b) < -touching;
    *height = behind ? -dm_greater(a, b) : dm_lesser(a, b);
    *height = fabs(*height) <= touching ? 0 : *height;
    return behind ? dm_d3_scale(front, -1) : front;
}

static bool moves_into(const dm_sweep *sweep, dm_d3 normal) {
    return -dm_d3_dot(normal, sweep->search.box.move) > DM_SLIDING_SLOPE * sweep->length;
}

// For a segment that starts within rounding of a plane: whether it gets clear before the end.
static bool lifts_off(dm_sweep *sweep, dm_d3 normal, double height) {
    double rounding = rounding_along(sweep, normal, 0);
    double rise =
        dm_d3_dot(normal, sweep->search.box.move) - (rounding_along(sweep, normal, 1) - rounding);
    if (height + rise < rounding) {
        return false;
    }
    sweep->lift_off = dm_greater(sweep->lift_off, (rounding - height) / rise);
    return true;
}

// Finds when the segment comes within `level` of the triangle or, if it starts there, any nearer.
// False if that is after the first impact so far.
static bool find_impact(dm_sweep *sweep, const dm_facet *facet, double level, dm_impact *impact) {
    double end = sweep->search.box.end;
    double height = 0;
    impact->normal = starting_side(sweep, facet, &height);
    // The triangle's own plane rules out most, such as the floor that the shape slides along.
    if (height >= dm_greater(level, rounding_along(sweep, impact->normal, 0)) &&
        dm_d3_square(facet->normal) > 0 &&
        time_at_plane(sweep, impact->normal, height, level, 0) > end) {
        return false;
    }
    impact->time = 0;
    for (uint32_t step = 0;; step++) {
        impact->approach = approach_at(sweep, facet, impact->time);
        double distance = sqrt(impact->approach.squared);
        if (distance > touching_distance(sweep, facet)) {
            impact->normal = dm_d3_scale(impact->approach.away, 1 / distance);
        } else if (step > 0 || height < 0) {
            return step > 0 || moves_into(sweep, impact->normal);
        }
        if (step == 0) {
            level = dm_lesser(level, distance);
            if (distance < rounding_along(sweep, impact->normal, 0)) {
                return !lifts_off(sweep, impact->normal, distance);
            }
        }
        double next = time_at_plane(sweep, impact->normal, distance, level, impact->time);
        if (next > end) {
            return false;
        }
        if (next - impact->time <= 1e-12 * next || step == DM_SWEEP_STEPS) {
            return true;
        }
        impact->time = next;
    }
}

// ---- Shapes that start on the surface ----------------------------------------------------------

typedef struct dm_clearance_check {
    dm_search search;
    dm_sweep *sweep;
} dm_clearance_check;

static void lower_clearance(dm_search *search, const dm_facet *facet, const dm_spot *spot) {
    (void)spot;
    dm_sweep *sweep = ((dm_clearance_check *)search)->sweep;
    double distance = sqrt(approach_at(sweep, facet, 0).squared);
    sweep->clearance =
        dm_lesser(sweep->clearance, distance > touching_distance(sweep, facet) ? distance : 0);
}

static bool starts_on_surface(dm_sweep *sweep) {
    dm_rounded nearby = sweep->shape;
    nearby.radius += 8 * most_rounding(sweep, sweep->horizon);
    if (sweep->clearance < 0) {
        sweep->clearance = DBL_MAX;
        dm_clearance_check check = {{dynmesh__box_around(&nearby), lower_clearance}, sweep};
        sweep->scene->search(sweep->scene, &check.search);
    }
    return sweep->clearance <= nearby.radius;
}

typedef struct dm_shelter_check {
    dm_search search;
    const dm_sweep *sweep;
    const dm_facet *ahead;
} dm_shelter_check;

static void stop_if_sheltering(dm_search *search, const dm_facet *facet, const dm_spot *spot) {
    (void)spot;
    const dm_shelter_check *check = (const dm_shelter_check *)search;
    const dm_sweep *sweep = check->sweep;
    double height = 0;
    const dm_d3 up = starting_side(sweep, facet, &height);
    bool shelters =
        dm_d3_square(facet->normal) > 0 && !moves_into(sweep, up) &&
        sqrt(approach_at(sweep, facet, 0).squared) <= most_rounding(sweep, sweep->horizon);
    for (uint32_t c = 0; c < 3 && shelters; c++) {
        shelters = dm_d3_dot(up, dm_d3_sub(check->ahead->corners[c], facet->corners[0])) <=
                   touching_distance(sweep, check->ahead);
    }
    search->box.end = shelters ? -1 : search->box.end;
}

// Whether the segment slides on some triangle whose plane has all of `ahead` behind it, as a floor
// has the drop at its rim.
static bool is_sheltered(const dm_sweep *sweep, const dm_facet *ahead) {
    const dm_rounded nearby = {sweep->shape.a, sweep->shape.b,
                               most_rounding(sweep, sweep->horizon)};
    dm_shelter_check check = {{dynmesh__box_around(&nearby), stop_if_sheltering}, sweep, ahead};
    sweep->scene->search(sweep->scene, &check.search);
    return check.search.box.end < 0;
}

// A shape that has sunk into a floor meets the edge of each triangle ahead of it. Such a triangle
// stops the shape only when the shape would be deeper in it than it is in the floor.
static bool find_real_impact(dm_sweep *sweep, const dm_facet *facet, dm_impact *impact) {
    if (!find_impact(sweep, facet, sweep->shape.radius, impact)) {
        return false;
    }
    const dm_rounded there = shape_at(sweep, impact->time);
    if (impact->approach.inside || !starts_on_surface(sweep) ||
        !dynmesh__is_inner_contact(sweep->scene, &there, facet, &impact->approach)) {
        return true;
    }
    if (sweep->clearance <= most_rounding(sweep, impact->time)) {
        // The segment itself is on the surface, so it meets each edge head on.
        if (is_sheltered(sweep, facet)) {
            return false;
        }
        double height = 0;
        impact->normal = starting_side(sweep, facet, &height);
        bool enters = moves_into(sweep, impact->normal);
        if (enters || (height < 0 && sweep->clearance == 0)) {
            return enters;
        }
    }
    double level = dm_lesser(sweep->clearance, sweep->shape.radius) - most_rounding(sweep, 0);
    return find_impact(sweep, facet, dm_greater(level, 0), impact);
}

// ---- A whole sweep -----------------------------------------------------------------------------

// Of impacts at one time, the one that opposes the motion most comes first.
static bool is_first_impact(const dm_sweep *sweep, const dm_impact *impact, const dm_spot *spot) {
    if (!sweep->spot.leaf || impact->time != sweep->impact.time) {
        return !sweep->spot.leaf || impact->time < sweep->impact.time;
    }
    double lead =
        dm_d3_dot(dm_d3_sub(sweep->impact.normal, impact->normal), sweep->search.box.move);
    return lead != 0 ? lead > 0 : dm_spot_precedes(spot, &sweep->spot);
}

static void sweep_facet(dm_search *search, const dm_facet *facet, const dm_spot *spot) {
    dm_sweep *sweep = (dm_sweep *)search;
    dm_impact impact;
    if (find_real_impact(sweep, facet, &impact) && is_first_impact(sweep, &impact, spot)) {
        sweep->spot = *spot;
        sweep->facet = *facet;
        sweep->impact = impact;
        // A little later, so that triangles that tie with this one are tried in any order.
        search->box.end = dm_lesser(impact.time * (1 + 1e-9), 1);
    }
}

dynmesh_status dynmesh__begin_sweep(dm_sweep *sweep, dm_scene *scene, const dm_rounded *shape,
                                    dm_d3 origin, double reach, const float *translation,
                                    dynmesh_error *error) {
    *sweep = (dm_sweep){.scene = scene, .shape = *shape, .clearance = -1};
    if (!translation) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "translation is NULL");
    }
    if (dynmesh__check_finite(translation, 3, "the translation", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    const dm_d3 move = dm_d3_load(translation);
    sweep->length = sqrt(dm_d3_square(move));
    // Rounding grows along the way. Allowing for all of a huge translation would search everything.
    sweep->horizon = reach < sweep->length ? reach / sweep->length : 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double furthest = dm_greater(fabs(shape->a.at[axis]), fabs(shape->b.at[axis]));
        sweep->rounding.at[axis] = 0x1p-23 * furthest + 0x1p-51 * fabs(origin.at[axis]) + FLT_MIN;
    }
    dm_rounded padded = *shape;
    padded.radius += most_rounding(sweep, sweep->horizon);
    sweep->search = (dm_search){dynmesh__box_around(&padded), sweep_facet};
    sweep->search.box.move = move;
    sweep->search.box.end = 1;
    return DYNMESH_OK;
}

// A little before the impact, so that the shape is still free once its position has been rounded.
static double time_to_stop(const dm_sweep *sweep) {
    const dm_impact *impact = &sweep->impact;
    const dm_d3 move = sweep->search.box.move;
    double level = sqrt(impact->approach.squared);
    for (uint32_t axis = 0; axis < 3; axis++) {
        level += 2 * fabs(impact->normal.at[axis]) *
                 (sweep->rounding.at[axis] + 0x1p-22 * fabs(move.at[axis]) * impact->time);
    }
    level += DM_SLIDING_SLOPE * sweep->length * impact->time;
    double time = 0;
    for (uint32_t step = 0; step < DM_SWEEP_STEPS && time < impact->time; step++) {
        const dm_approach approach = approach_at(sweep, &sweep->facet, time);
        double distance = sqrt(approach.squared);
        if (distance <= level * (1 + 1e-10)) {
            break;
        }
        time = time_to_close(distance - level, -dm_d3_dot(approach.away, move) / distance, time);
    }
    time = dm_lesser(time, impact->time);
    return time < sweep->lift_off ? 0 : time;
}

const dm_spot *dynmesh__end_sweep(const dm_sweep *sweep, dynmesh_hit *hit) {
    const dm_spot *spot = &sweep->spot;
    if (!spot->leaf) {
        return NULL;
    }
    const dm_impact *impact = &sweep->impact;
    double time = time_to_stop(sweep);
    dynmesh__finish_hit(spot->picker, spot->leaf, spot->lane, impact->approach.weights,
                        time * sweep->length, impact->normal.at, hit);
    hit->fraction = (float)time;
    for (uint32_t axis = 0; axis < 3; axis++) {
        hit->normal[axis] = (float)impact->normal.at[axis];
    }
    return spot;
}

// No less than the distance from any point of the shape to any of the picker's triangles.
static double reach_of_picker(const dynmesh_picker *picker, const dm_rounded *shape) {
    if (picker->index.leaves.live == 0) {
        return 0;
    }
    const dm_piece all =
        dm_piece_of(dm_node_box(dm_node_at(&picker->index, picker->index.root)), 0);
    const dm_moving_box box = dynmesh__box_around(shape);
    double reach = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        reach += dm_greater(all.max[axis] - box.min.at[axis], box.max.at[axis] - all.min[axis]);
    }
    return reach;
}

static dynmesh_status sweep_picker(const dynmesh_picker *picker, const dm_rounded *shape,
                                   const float *translation, dynmesh_hit *hit,
                                   dynmesh_error *error) {
    dm_lone_scene lone = dynmesh__scene_of(picker);
    dm_sweep sweep;
    if (dynmesh__begin_sweep(&sweep, &lone.scene, shape, (dm_d3){{0, 0, 0}},
                             reach_of_picker(picker, shape), translation, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (sweep.length > 0) {
        dynmesh__search_part(&lone.part, &sweep.search);
        dynmesh__end_sweep(&sweep, hit);
    }
    return dm_succeed(error);
}

dynmesh_status dynmesh_picker_cast_sphere(const dynmesh_picker *picker,
                                          const dynmesh_sphere *sphere, const float *translation,
                                          dynmesh_hit *hit, dynmesh_error *error) {
    dm_rounded shape = {.radius = 0};
    if (dynmesh__begin_hit(picker, hit, error) || dynmesh__read_sphere(sphere, &shape, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return sweep_picker(picker, &shape, translation, hit, error);
}

dynmesh_status dynmesh_picker_cast_capsule(const dynmesh_picker *picker,
                                           const dynmesh_capsule *capsule, const float *translation,
                                           dynmesh_hit *hit, dynmesh_error *error) {
    dm_rounded shape = {.radius = 0};
    if (dynmesh__begin_hit(picker, hit, error) || dynmesh__read_capsule(capsule, &shape, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return sweep_picker(picker, &shape, translation, hit, error);
}
