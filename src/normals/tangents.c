// Tangents that agree with MikkTSpace.
//
// Vertices that are equal in position, normal and texture coordinate count as one. Each triangle
// around it gives the direction in which u rises. That is flattened against the vertex's normal,
// and weighted by the triangle's angle there, flattened too. Triangles that the texture mirrors are
// summed apart from those that it does not.
#include "../base/sort.h"
#include "normals.h"

enum { DM_PLAIN, DM_MIRRORED, DM_UNMAPPED };

typedef struct dm_tangent_vertex {
    dm_point normal;
    dm_point texcoord;
    uint32_t vertex;
    uint32_t sides; // a bit for DM_PLAIN and for DM_MIRRORED, if it has such a triangle
} dm_tangent_vertex;

// Zero if the value is not finite.
static dm_point read_point(const dm_view *view, const dynmesh_attribute *attribute, uint32_t vertex,
                           uint32_t components) {
    const unsigned char *bytes = dm_view_vertex(view, attribute->stream, vertex);
    float value[4];
    if (attribute->type == DYNMESH_FLOAT32) {
        memcpy(value, bytes + attribute->offset, components * sizeof *value);
    } else {
        dynmesh__decode_attribute(attribute, bytes, value);
    }
    value[2] = components == 3 ? value[2] : 0;
    bool finite = dm_is_finite(value) && dm_is_finite(value + 1) && dm_is_finite(value + 2);
    return finite ? dm_point_at(value) : (dm_point){{0, 0, 0}};
}

static dm_d3 flattened(dm_d3 vector, dm_d3 normal) {
    return dm_d3_along(vector, normal, -dm_d3_dot(vector, normal));
}

// Says which way round the texture lies on a corner's triangle, and gives its weighted tangent.
static uint32_t tangent_at(const dm_shading *pass, uint32_t corner, dm_d3 normal, dm_d3 *tangent) {
    uint32_t vertices[3];
    dm_d3 points[3];
    dm_wedge_at(pass, corner, vertices, points);
    dm_d3 uv[3];
    for (uint32_t c = 0; c < 3; c++) {
        uv[c] = dm_d3_load(read_point(&pass->view, pass->texcoord, vertices[c], 2).at);
    }
    const dm_d3 edges[] = {dm_d3_sub(points[1], points[0]), dm_d3_sub(points[2], points[0])};
    const dm_d3 steps[] = {dm_d3_sub(uv[1], uv[0]), dm_d3_sub(uv[2], uv[0])};
    // Compared, not subtracted, since a fused multiply-add would leave a trace of no area.
    double ahead = steps[0].at[0] * steps[1].at[1];
    double behind = steps[0].at[1] * steps[1].at[0];
    if (ahead == behind || dm_d3_square(edges[0]) == 0 || dm_d3_square(edges[1]) == 0 ||
        dm_d3_square(dm_d3_sub(points[2], points[1])) == 0) {
        return DM_UNMAPPED;
    }
    const dm_d3 rising =
        dm_d3_along(dm_d3_scale(edges[0], steps[1].at[1]), edges[1], -steps[0].at[1]);
    double angle = dm_d3_angle(flattened(edges[0], normal), flattened(edges[1], normal));
    *tangent = dm_d3_scale(dm_d3_unit(flattened(rising, normal)), ahead > behind ? angle : -angle);
    return ahead > behind ? DM_PLAIN : DM_MIRRORED;
}

// With no direction from the texture, any that is square to the normal serves.
static void tangent_of_sum(const dm_shading *pass, dm_d3 sum, dm_d3 normal, uint32_t side,
                           float value[4]) {
    if (dm_d3_square(sum) < 1e-24) {
        bool along_x = fabs(normal.at[0]) > 0.9;
        sum = flattened((dm_d3){{along_x ? 0 : 1, along_x ? 1 : 0, 0}}, normal);
    }
    dynmesh__normal_of_sum(sum, value);
    value[3] = (side == DM_MIRRORED) == pass->normals->desc.flip_v ? 1.0F : -1.0F;
}

static bool split_mirrored(const dm_shading *pass, uint32_t vertex, dm_d3 normal,
                           const float value[4]) {
    bool planned = dynmesh__plan_split(pass, vertex, value);
    DM_EACH_CORNER(corner, &pass->surface->lists, vertex) {
        dm_d3 unused;
        if (tangent_at(pass, corner, normal, &unused) == DM_MIRRORED) {
            planned = planned && dynmesh__plan_move(pass, corner);
        }
    }
    return planned;
}

// For vertices that count as one.
static dynmesh_status shade_equal(const dm_shading *pass, dm_tangent_vertex *equal, size_t count) {
    const dm_d3 normal = dm_d3_unit(dm_d3_load(equal->normal.at));
    dm_d3 sums[2] = {{{0, 0, 0}}, {{0, 0, 0}}};
    uint32_t sides = 0;
    for (size_t i = 0; i < count; i++) {
        DM_EACH_CORNER(corner, &pass->surface->lists, equal[i].vertex) {
            dm_d3 tangent;
            uint32_t side = tangent_at(pass, corner, normal, &tangent);
            if (side != DM_UNMAPPED) {
                sums[side] = dm_d3_add(sums[side], tangent);
                equal[i].sides |= 1U << side;
            }
        }
        sides |= equal[i].sides;
    }
    float values[2][4];
    tangent_of_sum(pass, sums[DM_PLAIN], normal, DM_PLAIN, values[DM_PLAIN]);
    tangent_of_sum(pass, sums[DM_MIRRORED], normal, DM_MIRRORED, values[DM_MIRRORED]);
    dynmesh_status status = DYNMESH_OK;
    for (size_t i = 0; i < count && !status; i++) {
        uint32_t own = equal[i].sides ? equal[i].sides : sides;
        if (equal[i].sides == 3 &&
            !split_mirrored(pass, equal[i].vertex, normal, values[DM_MIRRORED])) {
            return DM_SHADING_OUT_OF_MEMORY(pass);
        }
        status = dynmesh__write_direction(pass, pass->tangent, equal[i].vertex,
                                          values[own == 1U << DM_MIRRORED]);
    }
    return status;
}

static int compare_mappings(const dm_tangent_vertex *a, const dm_tangent_vertex *b) {
    return memcmp((const void *)a, (const void *)b, offsetof(dm_tangent_vertex, vertex));
}

static bool mapping_comes_before(const void *left, const void *right) {
    const dm_tangent_vertex *a = left;
    const dm_tangent_vertex *b = right;
    int order = compare_mappings(a, b);
    return order ? order < 0 : a->vertex < b->vertex;
}

static dynmesh_status shade_tangents_at(const dm_shading *pass, uint32_t vertex) {
    dm_bitset *stale = &pass->normals->watches[DM_TEXCOORDS_AND_TANGENTS].stale;
    dm_list *members = &pass->normals->members;
    members->count = 0;
    DM_EACH_COPY(copy, &pass->surface->welds, vertex) {
        dm_bitset_add_one(&pass->normals->handled, copy);
        if (dm_has_corners(&pass->surface->lists, copy) || dm_bitset_has(stale, copy)) {
            dm_tangent_vertex *added = dm_list_extend(pass->allocator, members, sizeof *added, 1);
            if (!added) {
                return DM_SHADING_OUT_OF_MEMORY(pass);
            }
            *added = (dm_tangent_vertex){read_point(&pass->view, pass->normal, copy, 3),
                                         read_point(&pass->view, pass->texcoord, copy, 2), copy, 0};
        }
    }
    dm_tangent_vertex *copies = members->items;
    dynmesh__sort(copies, members->count, sizeof *copies, mapping_comes_before);
    dynmesh_status status = DYNMESH_OK;
    for (size_t first = 0, end = 0; first < members->count && !status; first = end) {
        bool wanted = false;
        for (; end < members->count && !compare_mappings(&copies[first], &copies[end]); end++) {
            wanted = wanted || dm_bitset_has(stale, copies[end].vertex);
        }
        status = wanted ? shade_equal(pass, copies + first, end - first) : DYNMESH_OK;
    }
    return status;
}

dynmesh_status dynmesh__shade_tangents(dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    const dm_bitset *stale = &normals->watches[DM_TEXCOORDS_AND_TANGENTS].stale;
    dynmesh__bitset_clear(&normals->handled);
    dynmesh_status status = DYNMESH_OK;
    DM_EACH_MEMBER(vertex, stale, pass->view.vertex_count) {
        if (!status && !dm_bitset_has(&normals->handled, vertex.at)) {
            status = shade_tangents_at(pass, vertex.at);
        }
    }
    return status;
}
