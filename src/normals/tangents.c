// Tangents that agree with MikkTSpace.
//
// Vertices that are equal in position, normal and texture coordinate count as one. Each triangle
// around it gives the direction in which u rises. That is flattened against the vertex's normal,
// and weighted by the triangle's angle there, flattened too. Triangles are summed together as far
// as they share edges and the texture lies the same way round on them. Each such fan has its own
// tangent.
#include "../base/sort.h"
#include "normals.h"

// A wedge's kind. One with no area in the texture goes with either.
enum { DM_DEGENERATE = 0, DM_PLAIN = 1, DM_MIRRORED = 2, DM_UNMAPPED = DM_PLAIN | DM_MIRRORED };

// Well above what counts as equal across a seam, so that the normals see a split as a seam.
#define DM_TANGENT_TOLERANCE 5e-4

typedef struct dm_tangent_vertex {
    dm_point normal;
    dm_point texcoord;
    uint32_t vertex;
} dm_tangent_vertex;

// Zero if the value is not finite.
DM_SPECIALISED dm_point read_point(const dm_view *view, const dynmesh_attribute *attribute,
                                   uint32_t vertex, uint32_t components) {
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

DM_SPECIALISED dm_d3 texcoord_of(const dm_shading *pass, uint32_t vertex) {
    const dynmesh_attribute *attribute = pass->texcoord;
    if (attribute->type != DYNMESH_FLOAT32) {
        return dm_d3_load(read_point(&pass->view, attribute, vertex, 2).at);
    }
    float uv[2];
    memcpy(uv, dm_view_vertex(&pass->view, attribute->stream, vertex) + attribute->offset,
           sizeof uv);
    return dm_is_finite(uv) && dm_is_finite(uv + 1) ? (dm_d3){{uv[0], uv[1], 0}}
                                                    : (dm_d3){{0, 0, 0}};
}

static inline dm_d3 flattened(dm_d3 vector, dm_d3 normal) {
    return dm_d3_along(vector, normal, -dm_d3_dot(vector, normal));
}

// As dm_d3_angle, to 2e-8 of a radian and several times as fast. The series for the arc tangent is
// from Abramowitz and Stegun, 4.4.49.
static inline double angle_as_weight(dm_d3 a, dm_d3 b) {
    const double right = 1.5707963267948966;
    double sine = sqrt(dm_d3_square(dm_d3_cross(a, b)));
    double cosine = dm_d3_dot(a, b);
    double greater = dm_greater(sine, fabs(cosine));
    double x = greater > 0 ? dm_lesser(sine, fabs(cosine)) / greater : 0;
    double x2 = x * x;
    double x4 = x2 * x2;
    double low = 1 - 0.3333314528 * x2 + x4 * (0.1999355085 - 0.1420889944 * x2);
    double high = 0.1065626393 - 0.0752896400 * x2 +
                  x4 * (0.0429096138 - 0.0161657367 * x2 + 0.0028662257 * x4);
    double angle = x * (low + x4 * x4 * high);
    angle = sine > fabs(cosine) ? right - angle : angle;
    return cosine < 0 ? 2 * right - angle : angle;
}

// Says which way round the texture lies on a wedge's triangle, and gives its weighted tangent.
// `normal` and `uv` are those of its vertex.
static uint32_t tangent_at(const dm_shading *pass, const dm_wedge *wedge, dm_d3 normal, dm_d3 uv,
                           dm_d3 *tangent) {
    const dm_d3 points[] = {dm_d3_load(dm_shading_point(pass, wedge->vertex)),
                            dm_d3_load(dm_shading_point(pass, (uint32_t)wedge->ends[0])),
                            dm_d3_load(dm_shading_point(pass, (uint32_t)wedge->ends[1]))};
    const dm_d3 edges[] = {dm_d3_sub(points[1], points[0]), dm_d3_sub(points[2], points[0])};
    const dm_d3 steps[] = {dm_d3_sub(texcoord_of(pass, (uint32_t)wedge->ends[0]), uv),
                           dm_d3_sub(texcoord_of(pass, (uint32_t)wedge->ends[1]), uv)};
    // Compared, not subtracted, since a fused multiply-add would leave a trace of no area.
    double ahead = steps[0].at[0] * steps[1].at[1];
    double behind = steps[0].at[1] * steps[1].at[0];
    *tangent = (dm_d3){{0, 0, 0}};
    if (dm_d3_square(edges[0]) == 0 || dm_d3_square(edges[1]) == 0 ||
        dm_d3_square(dm_d3_sub(points[2], points[1])) == 0) {
        return DM_DEGENERATE;
    }
    if (ahead == behind) {
        return DM_UNMAPPED;
    }
    const dm_d3 rising =
        dm_d3_along(dm_d3_scale(edges[0], steps[1].at[1]), edges[1], -steps[0].at[1]);
    double angle = angle_as_weight(flattened(edges[0], normal), flattened(edges[1], normal));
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

// Equal for vertices that count as one.
static uint64_t name_of_vertex(const dm_shading *pass, uint32_t vertex) {
    const dm_point normal = read_point(&pass->view, pass->normal, vertex, 3);
    const dm_point texcoord = read_point(&pass->view, pass->texcoord, vertex, 2);
    const uint64_t hashes[] = {dm_hash_of_three(dm_surface_point(pass->surface, vertex)),
                               dm_hash_of_three(&normal), dm_hash_of_three(&texcoord)};
    return hashes[0] ^ (hashes[1] >> 21 | hashes[1] << 43) ^ (hashes[2] >> 43 | hashes[2] << 21);
}

// Most vertices are in a closed ring of triangles of one kind, which is one fan. In a ring, the
// wedges' first edges end at the same vertices as their second ones.
static bool is_one_ring(const dm_wedge *wedges, size_t count) {
    uint64_t open = 0;
    bool same = count > 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t ends[2][3] = {{(uint32_t)wedges[i].ends[0]}, {(uint32_t)wedges[i].ends[1]}};
        open += dm_hash_of_three(ends[0]) - dm_hash_of_three(ends[1]);
        same = same && wedges[i].kind == wedges->kind;
    }
    return same && !open;
}

static bool list_tangent_wedges(const dm_shading *pass, const dm_tangent_vertex *equal,
                                size_t count, dm_d3 normal) {
    pass->normals->wedges.count = 0;
    for (size_t i = 0; i < count; i++) {
        DM_EACH_CORNER(corner, &pass->surface->lists, equal[i].vertex) {
            dm_wedge *wedge = dynmesh__add_wedge(pass, equal[i].vertex, corner);
            if (!wedge) {
                return false;
            }
            wedge->kind =
                tangent_at(pass, wedge, normal, dm_d3_load(equal->texcoord.at), &wedge->sum);
        }
    }
    return true;
}

// Gives each wedge its fan's tangent. Those in none get the first fan's, which is `first`.
static bool value_tangent_fans(const dm_shading *pass, dm_d3 normal, float first[4]) {
    dm_wedge *wedges = pass->normals->wedges.items;
    size_t count = pass->normals->wedges.count;
    for (size_t i = 0; i < 2 * count; i++) {
        wedges[i / 2].ends[i % 2] = name_of_vertex(pass, (uint32_t)wedges[i / 2].ends[i % 2]);
    }
    if (!dynmesh__join_fans(pass, -2)) {
        return false;
    }
    tangent_of_sum(pass, (dm_d3){{0, 0, 0}}, normal, DM_PLAIN, first);
    for (size_t i = count; i-- > 0;) {
        if (wedges[i].kind == DM_PLAIN || wedges[i].kind == DM_MIRRORED) {
            tangent_of_sum(pass, wedges[i].sum, normal, wedges[i].kind, wedges[i].value);
            memcpy(first, wedges[i].value, sizeof wedges->value);
        } else {
            wedges[i].fan = DYNMESH_NONE;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (wedges[i].fan == DYNMESH_NONE) {
            memcpy(wedges[i].value, first, sizeof wedges->value);
        }
    }
    return true;
}

// For vertices that count as one.
static dynmesh_status shade_equal(const dm_shading *pass, const dm_tangent_vertex *equal,
                                  size_t count) {
    const dm_d3 normal = dm_d3_unit(dm_d3_load(equal->normal.at));
    if (!list_tangent_wedges(pass, equal, count, normal)) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    dm_wedge *wedges = pass->normals->wedges.items;
    float value[4];
    if (count == 1 && is_one_ring(wedges, pass->normals->wedges.count)) {
        for (size_t i = 1; i < pass->normals->wedges.count; i++) {
            wedges->sum = dm_d3_add(wedges->sum, wedges[i].sum);
        }
        tangent_of_sum(pass, wedges->sum, normal, wedges->kind, value);
        return dynmesh__write_direction(pass, pass->tangent, equal->vertex, value);
    }
    if (!value_tangent_fans(pass, normal, value)) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    dynmesh_status status = dynmesh__write_fans(
        pass, pass->tangent, dm_surface_point(pass->surface, equal->vertex), DM_TANGENT_TOLERANCE);
    for (size_t i = 0; i < count && !status; i++) {
        if (!dm_has_corners(&pass->surface->lists, equal[i].vertex)) {
            status = dynmesh__write_direction(pass, pass->tangent, equal[i].vertex, value);
        }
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
                                         read_point(&pass->view, pass->texcoord, copy, 2), copy};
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

// Whether two copies had one normal in the base and now do not, or the other way round. One that is
// new counts as it is in its origin.
static bool have_parted_or_met(const dm_shading *pass, uint32_t a, uint32_t b) {
    const dm_view base = dynmesh__view_of_snapshot(pass->view.snapshot);
    const uint32_t before[] = {dynmesh__number_in_base(pass, dynmesh__origin_of(pass->normals, a)),
                               dynmesh__number_in_base(pass, dynmesh__origin_of(pass->normals, b))};
    return before[0] < base.vertex_count && before[1] < base.vertex_count &&
           (name_of_vertex(pass, a) == name_of_vertex(pass, b)) !=
               (dm_same_bits(read_point(&base, pass->normal, before[0], 3).at,
                             read_point(&base, pass->normal, before[1], 3).at) &&
                dm_same_bits(read_point(&base, pass->texcoord, before[0], 2).at,
                             read_point(&base, pass->texcoord, before[1], 2).at));
}

// An edge joins two triangles only while its far ends count as one vertex. So when new normals part
// two copies or unite them, their neighbours' fans change.
static void add_fans_that_change(const dm_shading *pass, const dm_bitset *relit, dm_bitset *stale) {
    enum { REACH = 16 }; // copies, so that a crowd is not quadratic
    const dm_welds *welds = &pass->surface->welds;
    DM_EACH_MEMBER(vertex, relit, pass->all ? 0 : pass->view.vertex_count) {
        bool changes = false;
        uint32_t copy = dm_next_copy(welds, vertex.at, vertex.at);
        for (uint32_t i = 0; copy != DYNMESH_NONE && !changes; i++) {
            changes = i == REACH || have_parted_or_met(pass, vertex.at, copy);
            copy = dm_next_copy(welds, vertex.at, copy);
        }
        if (!changes) {
            continue;
        }
        DM_EACH_CORNER(corner, &pass->surface->lists, vertex.at) {
            uint32_t vertices[3];
            dm_view_triangle(&pass->view, corner / 3, vertices);
            for (uint32_t c = 0; c < 3; c++) {
                dm_bitset_add_one(stale, vertices[c]);
            }
        }
    }
}

dynmesh_status dynmesh__shade_tangents(dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    const dm_bitset *relit = &normals->watches[DM_POSITIONS_AND_NORMALS].stale;
    dm_bitset *stale = &normals->watches[DM_TEXCOORDS_AND_TANGENTS].stale;
    dm_bitset_add_all(stale, relit, pass->view.vertex_count);
    add_fans_that_change(pass, relit, stale);
    dynmesh__bitset_clear(&normals->handled);
    dynmesh_status status = DYNMESH_OK;
    DM_EACH_MEMBER(vertex, stale, pass->view.vertex_count) {
        if (!status && !dm_bitset_has(&normals->handled, vertex.at)) {
            status = shade_tangents_at(pass, vertex.at);
        }
    }
    return status;
}
