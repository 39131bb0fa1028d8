// Common convex shapes. They use no sine or cosine, so they come out the same on every platform.
#include "outline.h"

static void add_plane(dynmesh_convex *shape, dm_d3 point, dm_d3 normal) {
    dynmesh_plane *plane = &shape->planes[shape->plane_count++];
    for (uint32_t axis = 0; axis < 3; axis++) {
        plane->point[axis] = (float)point.at[axis];
        plane->normal[axis] = (float)normal.at[axis];
    }
}

// Empties the shape, so that a carve refuses it if there is nothing to fill it from.
static bool start_shape(dynmesh_convex *shape, bool has_inputs) {
    if (shape) {
        shape->plane_count = 0;
    }
    return shape && has_inputs;
}

// Turns a pair of directions by an angle of up to pi, by the series for its cosine and sine.
static void turn_by(dm_d3 *u, dm_d3 *v, double angle) {
    double sums[2] = {0, 0};
    double term = 1;
    for (uint32_t n = 0; n < 32; term *= angle / ++n) {
        sums[n % 2] += n % 4 < 2 ? term : -term;
    }
    const dm_d3 turned = dm_d3_along(dm_d3_scale(*u, sums[0]), *v, sums[1]);
    *v = dm_d3_along(dm_d3_scale(*v, sums[0]), *u, -sums[1]);
    *u = turned;
}

void dynmesh_convex_box(const dynmesh_bounds *box, dynmesh_convex *shape) {
    for (uint32_t side = start_shape(shape, box) ? 0 : 6; side < 6; side++) {
        dm_d3 normal = {{0, 0, 0}};
        normal.at[side / 2] = side % 2 ? 1 : -1;
        add_plane(shape, dm_d3_load(side % 2 ? box->max : box->min), normal);
    }
}

// The faces lie along a spiral that turns by the golden angle.
void dynmesh_convex_ball(const float *center, float radius, uint32_t face_count,
                         dynmesh_convex *shape) {
    if (!start_shape(shape, center)) {
        return;
    }
    uint32_t count = dm_min(dm_max(face_count, 4), DYNMESH_MAX_PLANES);
    dm_d3 u = {{1, 0, 0}};
    dm_d3 v = {{0, 0, 1}};
    for (uint32_t i = 0; i < count; i++) {
        double height = 1 - (2.0 * i + 1) / count;
        const dm_d3 normal = dm_d3_along((dm_d3){{0, height, 0}}, u, sqrt(1 - height * height));
        add_plane(shape, dm_d3_along(dm_d3_load(center), normal, radius), normal);
        turn_by(&u, &v, 2.399963229728653);
    }
}

void dynmesh_convex_drill(const float *from, const float *to, float radius, uint32_t side_count,
                          dynmesh_convex *shape) {
    if (!start_shape(shape, from && to)) {
        return;
    }
    uint32_t count = dm_min(dm_max(side_count, 3), DYNMESH_MAX_PLANES - 2);
    const dm_d3 way = dm_d3_unit(dm_d3_sub(dm_d3_load(to), dm_d3_load(from)));
    dm_d3 u = dm_d3_unit(
        dm_d3_cross(fabs(way.at[1]) < 0.9 ? (dm_d3){{0, 1, 0}} : (dm_d3){{1, 0, 0}}, way));
    dm_d3 v = dm_d3_cross(way, u);
    add_plane(shape, dm_d3_load(from), dm_d3_scale(way, -1));
    add_plane(shape, dm_d3_load(to), way);
    for (uint32_t i = 0; i < count; i++) {
        add_plane(shape, dm_d3_along(dm_d3_load(from), u, radius), u);
        turn_by(&u, &v, 6.283185307179586 / count);
    }
}
