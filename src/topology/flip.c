// Flipping an edge: the triangles (a, b, c) and (b, a, d) become (a, d, c) and (b, c, d).
#include "topology.h"

typedef struct dm_quad {
    dm_d3 a, b, c, d;
} dm_quad;

// Delaunay's test, with a margin so that the diagonals of a square do not take turns: the angles
// at c and d add up to over 180 degrees.
static bool flip_improves(const dm_quad *quad, dm_d3 out_face, dm_d3 in_face) {
    double at_c = dm_d3_dot(dm_d3_sub(quad->a, quad->c), dm_d3_sub(quad->b, quad->c));
    double at_d = dm_d3_dot(dm_d3_sub(quad->a, quad->d), dm_d3_sub(quad->b, quad->d));
    double out_area = sqrt(dm_d3_square(out_face));
    double in_area = sqrt(dm_d3_square(in_face));
    return at_c * in_area + at_d * out_area <= -0.02 * out_area * in_area;
}

// The surface moves by the distance between the two diagonals.
static bool flip_keeps_shape(const dm_quad *quad, double length) {
    const dm_d3 old = dm_d3_sub(quad->b, quad->a);
    const dm_d3 diagonal = dm_d3_sub(quad->d, quad->c);
    const dm_d3 across = dm_d3_cross(old, diagonal);
    double gap = dm_d3_dot(across, dm_d3_sub(quad->c, quad->a));
    double size = dm_lesser(length * length, dm_d3_square(old));
    return gap * gap <= 0.01 * size * dm_d3_square(across) &&
           dm_d3_square(diagonal) <= dm_greater(length * length * 16 / 9, dm_d3_square(old));
}

static bool flip_folds_texture(const dynmesh_topology *topology, const dm_star_spoke *out,
                               const dm_star_spoke *in) {
    const dm_uv a = dynmesh__uv_of(topology, out->vertices[0]);
    const dm_uv b = dynmesh__uv_of(topology, out->vertices[1]);
    const dm_uv c = dynmesh__uv_of(topology, out->vertices[2]);
    const dm_uv d = dynmesh__uv_of(topology, in->vertices[1]);
    return dm_uv_area(a, d, c) * dm_uv_area(b, c, d) < 0 ||
           dm_uv_area(a, b, c) * dm_uv_area(b, a, d) < 0;
}

static void replace_corner(dynmesh_topology *topology, uint32_t corner, uint32_t vertex,
                           dm_bitset *touched) {
    uint32_t vertices[3];
    memcpy(vertices, dm_surface_triangle(topology->surface, corner / 3), sizeof vertices);
    vertices[corner % 3] = vertex;
    dynmesh__write_triangle(topology, corner / 3, vertices, true);
    dm_touch_triangle(touched, vertices);
}

const char *dynmesh__flip(dynmesh_topology *topology, uint32_t from, uint32_t to, double length,
                          dm_bitset *touched) {
    const dm_star edge = dynmesh__gather_star(topology, 0, from, to);
    uint32_t site = dm_site_of(topology->surface, to);
    if (edge.count != 2 || (edge.spokes[0].sites[1] == site) == (edge.spokes[1].sites[1] == site)) {
        return "it is not between two triangles that face the same way";
    }
    dm_star_spoke *out = &edge.spokes[edge.spokes[1].sites[1] == site];
    dm_star_spoke *in = &edge.spokes[edge.spokes[1].sites[1] != site];
    const dm_quad quad = {dm_vertex_point(topology, from), dm_vertex_point(topology, to),
                          dm_vertex_point(topology, out->vertices[2]),
                          dm_vertex_point(topology, in->vertices[1])};
    out->face = dm_d3_face(quad.a, quad.b, quad.c);
    in->face = dm_d3_face(quad.a, quad.d, quad.b);
    if (length > 0 &&
        (!flip_improves(&quad, out->face, in->face) || !flip_keeps_shape(&quad, length))) {
        return "it is better as it is";
    }
    if (dm_is_feature(topology, out, in)) {
        return "it is a seam, a hard edge or a border between submeshes";
    }
    if (out->sites[2] == in->sites[1] ||
        dynmesh__gather_star(topology, 1, out->vertices[2], in->vertices[1]).count) {
        return "the other diagonal is an edge already";
    }
    const dm_d3 face = dm_d3_add(out->face, in->face);
    const dm_d3 halves[2][3] = {{quad.a, quad.d, quad.c}, {quad.b, quad.c, quad.d}};
    if (!dynmesh__keeps_facing(topology, face, halves[0]) ||
        !dynmesh__keeps_facing(topology, face, halves[1]) ||
        (topology->texcoord && flip_folds_texture(topology, out, in))) {
        return "a triangle or its texture would fold";
    }
    replace_corner(topology, dm_next_corner(out->corner), in->vertices[1], touched);
    replace_corner(topology, in->corner, out->vertices[2], touched);
    return NULL;
}
