// The triangles around a position, in fans that each have one normal or one tangent. A vertex that
// is in several fans is split.
#include "../base/sort.h"
#include "normals.h"

// One of a wedge's two edges.
typedef struct dm_spoke {
    uint64_t end;
    uint32_t wedge;
} dm_spoke;

dm_wedge *dynmesh__add_wedge(const dm_shading *pass, uint32_t vertex, uint32_t corner) {
    dm_list *wedges = &pass->normals->wedges;
    dm_wedge *wedge = dm_list_extend(pass->allocator, wedges, sizeof *wedge, 1);
    if (wedge) {
        const void *indices = pass->view.indices;
        dynmesh_index_format format = pass->view.layout->index_format;
        *wedge = (dm_wedge){.corner = corner,
                            .vertex = vertex,
                            .fan = (uint32_t)wedges->count - 1,
                            .ends = {dm_index_at(indices, format, dm_next_corner(corner)),
                                     dm_index_at(indices, format, dm_previous_corner(corner))}};
    }
    return wedge;
}

static uint32_t fan_of(dm_wedge *wedges, uint32_t at) {
    while (wedges[at].fan != at) {
        at = wedges[at].fan = wedges[wedges[at].fan].fan;
    }
    return at;
}

static bool spoke_comes_before(const void *left, const void *right) {
    const dm_spoke *a = left;
    const dm_spoke *b = right;
    return a->end != b->end ? a->end < b->end : a->wedge < b->wedge;
}

static void join_wedges(dm_wedge *wedges, uint32_t a, uint32_t b, double least_cosine) {
    const uint32_t fans[] = {fan_of(wedges, a), fan_of(wedges, b)};
    uint32_t kind = wedges[fans[0]].kind & wedges[fans[1]].kind;
    if (kind && dm_d3_dot(wedges[a].unit, wedges[b].unit) >= least_cosine) {
        uint32_t first = dm_min(fans[0], fans[1]);
        wedges[dm_max(fans[0], fans[1])].fan = first;
        wedges[first].kind = kind;
    }
}

bool dynmesh__join_fans(const dm_shading *pass, double least_cosine) {
    enum { REACH = 8 }; // of the triangles on one edge, how many before it each is compared with
    dm_wedge *wedges = pass->normals->wedges.items;
    uint32_t count = (uint32_t)pass->normals->wedges.count;
    dm_spoke *spokes =
        dm_list_renew(pass->allocator, &pass->normals->spokes, sizeof *spokes, (size_t)2 * count);
    if (!spokes) {
        return false;
    }
    for (uint32_t i = 0; i < 2 * count; i++) {
        spokes[i] = (dm_spoke){wedges[i / 2].ends[i % 2], i / 2};
    }
    dynmesh__sort(spokes, (size_t)2 * count, sizeof *spokes, spoke_comes_before);
    for (uint32_t i = 1; i < 2 * count; i++) {
        for (uint32_t j = i; j-- > 0 && i - j <= REACH && spokes[j].end == spokes[i].end;) {
            join_wedges(wedges, spokes[i].wedge, spokes[j].wedge, least_cosine);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t fan = wedges[i].fan = fan_of(wedges, i);
        if (fan != i) {
            wedges[fan].sum = dm_d3_add(wedges[fan].sum, wedges[i].sum);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        wedges[i].kind = wedges[wedges[i].fan].kind;
        wedges[i].sum = wedges[wedges[i].fan].sum;
    }
    return true;
}

static bool values_differ(const float *a, const float *b, double tolerance) {
    return a[3] != b[3] ||
           dm_d3_square(dm_d3_sub(dm_d3_load(a), dm_d3_load(b))) > tolerance * tolerance;
}

// `order` lists the vertex's wedges, fan by fan.
static dynmesh_status write_fans_of(const dm_shading *pass, const dynmesh_attribute *attribute,
                                    const dm_spoke *order, uint32_t count, double tolerance) {
    const dm_wedge *wedges = pass->normals->wedges.items;
    const dm_wedge *own = &wedges[order->wedge];
    bool split = false;
    for (uint32_t i = 1; i < count && wedges[order[i].wedge].fan != DYNMESH_NONE; i++) {
        const dm_wedge *wedge = &wedges[order[i].wedge];
        if (order[i].end != order[i - 1].end) {
            split = values_differ(wedge->value, own->value, tolerance);
            if (split && !dynmesh__plan_split(pass, own->vertex, wedge->value)) {
                return DM_SHADING_OUT_OF_MEMORY(pass);
            }
        }
        if (split && !dynmesh__plan_move(pass, wedge->corner)) {
            return DM_SHADING_OUT_OF_MEMORY(pass);
        }
    }
    dm_bitset_add_one(&pass->normals->handled, own->vertex);
    return dynmesh__write_direction(pass, attribute, own->vertex, own->value);
}

dynmesh_status dynmesh__write_fans(const dm_shading *pass, const dynmesh_attribute *attribute,
                                   const float *point, double tolerance) {
    const dm_wedge *wedges = pass->normals->wedges.items;
    uint32_t count = (uint32_t)pass->normals->wedges.count;
    dm_spoke *order = pass->normals->spokes.items; // joining is done with them
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (dm_spoke){(uint64_t)wedges[i].vertex << 32 | wedges[i].fan, i};
    }
    dynmesh__sort(order, count, sizeof *order, spoke_comes_before);
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t first = 0, end = 0; first < count && !status; first = end) {
        uint32_t vertex = wedges[order[first].wedge].vertex;
        while (end < count && wedges[order[end].wedge].vertex == vertex) {
            end++;
        }
        if (dm_same_bits(dm_surface_point(pass->surface, vertex), point)) {
            status = write_fans_of(pass, attribute, order + first, end - first, tolerance);
        }
    }
    return status;
}
