// Sliding a vertex along the surface, towards the middle of its neighbours.
//
// It moves in its tangent plane, since following the triangles would shrink a curved surface. Its
// other attributes come from the triangle that it moves over, so the texture stays where it was.
#include "topology.h"

// The weights of the spoke's corners at `step` from the first, seen along the normal. False if that
// is outside the spoke.
static bool weigh_step(const dynmesh_topology *topology, const dm_star *star,
                       const dm_star_spoke *spoke, dm_d3 step, float weights[3]) {
    const dm_d3 center = dm_vertex_point(topology, star->site);
    const dm_d3 b = dm_d3_sub(dm_vertex_point(topology, spoke->vertices[1]), center);
    const dm_d3 c = dm_d3_sub(dm_vertex_point(topology, spoke->vertices[2]), center);
    double whole = dm_d3_dot(spoke->face, star->normal);
    double of_b = dm_d3_dot(dm_d3_cross(step, c), star->normal);
    double of_c = dm_d3_dot(dm_d3_cross(b, step), star->normal);
    if (whole <= 0 || of_b < 0 || of_c < 0 || of_b + of_c > whole) {
        return false;
    }
    weights[1] = (float)(of_b / whole);
    weights[2] = (float)(of_c / whole);
    weights[0] = (float)((whole - of_b - of_c) / whole);
    return true;
}

// From the vertex to the middle of its neighbours, in its tangent plane. False if that is under a
// seventh of its edges: so an even mesh is left alone, and remeshing it again changes nothing.
static bool find_step(const dynmesh_topology *topology, uint32_t vertex, dm_d3 *step) {
    const dynmesh_surface *surface = topology->surface;
    const dm_d3 center = dm_vertex_point(topology, vertex);
    dm_d3 sum = {{0, 0, 0}};
    dm_d3 normal = sum;
    double squares = 0;
    uint32_t count = 0;
    DM_EACH_CORNER(corner, &surface->lists, vertex) {
        const dm_d3 b =
            dm_d3_sub(dm_vertex_point(topology, surface->indices[dm_next_corner(corner)]), center);
        const dm_d3 c = dm_d3_sub(
            dm_vertex_point(topology, surface->indices[dm_previous_corner(corner)]), center);
        sum = dm_d3_add(sum, b);
        normal = dm_d3_add(normal, dm_d3_cross(b, c));
        squares += dm_d3_square(b);
        count++;
    }
    if (dm_d3_square(normal) <= 0) {
        return false;
    }
    sum = dm_d3_along(sum, normal, -dm_d3_dot(sum, normal) / dm_d3_square(normal));
    *step = dm_d3_scale(sum, 1.0 / count);
    return dm_d3_square(*step) * count > 0.02 * squares;
}

static bool can_slide_to(const dynmesh_topology *topology, const dm_star *star, dm_d3 to,
                         const uint32_t *vertices, const float *weights, double longest) {
    const dm_d3 center = dm_vertex_point(topology, star->site);
    for (uint32_t i = 0; i < star->count; i++) {
        const dm_star_spoke *spoke = &star->spokes[i];
        const dm_d3 neighbor = dm_vertex_point(topology, spoke->vertices[1]);
        if (spoke->vertices[0] != vertices[0] || dm_is_flat_spoke(spoke) ||
            dm_d3_square(dm_d3_sub(neighbor, to)) >
                dm_greater(longest, dm_d3_square(dm_d3_sub(neighbor, center))) ||
            dynmesh__would_fold(topology, star, spoke, to, vertices, weights, 3)) {
            return false;
        }
    }
    return true;
}

bool dynmesh__slide(dynmesh_topology *topology, uint32_t vertex, double longest,
                    dm_bitset *touched) {
    dm_d3 step;
    if (!find_step(topology, vertex, &step)) {
        return false;
    }
    dm_star star = dynmesh__gather_star(topology, 0, vertex, DYNMESH_NONE);
    dynmesh__study_star(topology, &star);
    float weights[3];
    uint32_t under = star.pinned || star.feature_count ? star.count : 0;
    while (under < star.count && !weigh_step(topology, &star, &star.spokes[under], step, weights)) {
        under++;
    }
    if (under == star.count) {
        return false;
    }
    const uint32_t *vertices = star.spokes[under].vertices;
    const dm_d3 to = dm_d3_add(dm_vertex_point(topology, vertex), step);
    const float xyz[3] = {dm_saturated(to.at[0]), dm_saturated(to.at[1]), dm_saturated(to.at[2])};
    dm_point point;
    if (!dynmesh__blend_aside(topology, vertices, weights, 3, xyz, &point) ||
        !can_slide_to(topology, &star, dm_d3_load(point.at), vertices, weights, longest) ||
        dynmesh__is_occupied(topology, &point)) {
        return false;
    }
    dynmesh__store_blended(topology, vertex, &point);
    for (uint32_t i = 0; i < star.count; i++) {
        dm_touch_triangle(touched, star.spokes[i].vertices);
    }
    return true;
}
