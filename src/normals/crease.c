// Hard edges by angle. The triangles around a position fall into fans, which reach as far as their
// edges are smooth. Each fan has one normal, and a vertex that is in several is split.
#include "../base/sort.h"
#include "normals.h"

// A triangle's corner at the position.
typedef struct dm_wedge {
    uint32_t corner;
    uint32_t vertex;
    uint32_t fan; // towards the wedge that stands for its fan
    dm_d3 unit;
    dm_d3 sum; // its weighted normal and then, if it stands for a fan, the fan's
} dm_wedge;

// One of a wedge's two edges.
typedef struct dm_spoke {
    uint32_t end; // the lowest vertex that is welded to its other end
    uint32_t wedge;
} dm_spoke;

static uint32_t fan_of(dm_wedge *wedges, uint32_t at) {
    while (wedges[at].fan != at) {
        at = wedges[at].fan = wedges[wedges[at].fan].fan;
    }
    return at;
}

static uint32_t lowest_welded(const dm_welds *welds, uint32_t vertex) {
    uint32_t lowest = vertex;
    for (dm_near_walk near = {.point = welds->points[vertex]}; dynmesh__next_near(welds, &near);) {
        lowest = dm_min(lowest, near.vertex);
    }
    return lowest;
}

static bool spoke_comes_before(const void *left, const void *right) {
    const dm_spoke *a = left;
    const dm_spoke *b = right;
    return a->end != b->end ? a->end < b->end : a->wedge < b->wedge;
}

static bool wedge_comes_before(const void *left, const void *right) {
    const dm_wedge *a = left;
    const dm_wedge *b = right;
    return a->vertex != b->vertex ? a->vertex < b->vertex
           : a->fan != b->fan     ? a->fan < b->fan
                                  : a->corner < b->corner;
}

// Fills `wedges`, with their spokes after them.
static dm_wedge *list_wedges(const dm_shading *pass, uint32_t *count) {
    const dm_corner_lists *lists = &pass->surface->lists;
    const dm_list *members = &pass->normals->members;
    const uint32_t *welded = members->items;
    *count = 0;
    for (size_t i = 0; i < members->count; i++) {
        DM_EACH_CORNER(corner, lists, welded[i]) {
            ++*count;
        }
    }
    dm_wedge *wedges = dm_list_renew(pass->allocator, &pass->normals->wedges,
                                     sizeof(dm_wedge) + 2 * sizeof(dm_spoke), *count);
    uint32_t at = 0;
    for (size_t i = 0; wedges && i < members->count; i++) {
        DM_EACH_CORNER(corner, lists, welded[i]) {
            uint32_t vertices[3];
            dm_d3 points[3];
            dm_wedge_at(pass, corner, vertices, points);
            const dm_d3 normal = dm_weighted_normal(pass, points);
            wedges[at] = (dm_wedge){corner, welded[i], at, dm_d3_unit(normal), normal};
            dm_spoke *spokes = (dm_spoke *)(void *)(wedges + *count) + (size_t)2 * at;
            spokes[0] = (dm_spoke){lowest_welded(&pass->surface->welds, vertices[1]), at};
            spokes[1] = (dm_spoke){lowest_welded(&pass->surface->welds, vertices[2]), at};
            at++;
        }
    }
    return wedges;
}

static bool has_area(const dm_wedge *wedge) {
    return dm_d3_square(wedge->unit) > 0;
}

static void join_fans(dm_wedge *wedges, uint32_t count, double least_cosine) {
    enum { REACH = 8 }; // of the triangles on one edge, how many before it each is compared with
    dm_spoke *spokes = (dm_spoke *)(void *)(wedges + count);
    dynmesh__sort(spokes, (size_t)2 * count, sizeof *spokes, spoke_comes_before);
    for (size_t i = 1; i < (size_t)2 * count; i++) {
        for (size_t j = i; j-- > 0 && i - j <= REACH && spokes[j].end == spokes[i].end;) {
            const dm_wedge *a = &wedges[spokes[i].wedge];
            const dm_wedge *b = &wedges[spokes[j].wedge];
            if (has_area(a) && has_area(b) && dm_d3_dot(a->unit, b->unit) >= least_cosine) {
                uint32_t fans[] = {fan_of(wedges, spokes[i].wedge),
                                   fan_of(wedges, spokes[j].wedge)};
                wedges[dm_max(fans[0], fans[1])].fan = dm_min(fans[0], fans[1]);
            }
        }
    }
}

// Gives each wedge its fan's number and sum. A triangle with no area is in none.
static void sum_fans(const dm_shading *pass, uint32_t vertex, dm_wedge *wedges, uint32_t count,
                     double least_cosine) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t fan = wedges[i].fan = fan_of(wedges, i);
        if (fan != i) {
            wedges[fan].sum = dm_d3_add(wedges[fan].sum, wedges[i].sum);
        }
    }
    const float *point = dm_surface_point(pass->surface, vertex);
    for (uint32_t i = 0; i < count; i++) {
        dm_wedge *wedge = &wedges[i];
        if (wedge->fan != i) {
            wedge->sum = wedges[wedge->fan].sum;
        } else if (has_area(wedge)) {
            wedge->sum = dm_d3_add(
                wedge->sum, dynmesh__sum_border(pass, point, dm_d3_unit(wedge->sum), least_cosine));
        } else {
            wedge->fan = DYNMESH_NONE;
        }
    }
}

// The vertex keeps its first fan, and each other gets a copy.
static dynmesh_status shade_fans_of(const dm_shading *pass, const dm_wedge *wedges,
                                    uint32_t count) {
    float own[4];
    dynmesh__normal_of_sum(wedges[0].sum, own);
    bool split = false;
    for (uint32_t i = 1; i < count && wedges[i].fan != DYNMESH_NONE; i++) {
        if (wedges[i].fan != wedges[i - 1].fan) {
            float normal[4];
            dynmesh__normal_of_sum(wedges[i].sum, normal);
            split = !dm_same_bits(normal, own);
            if (split && !dynmesh__plan_split(pass, wedges[0].vertex, normal)) {
                return DM_SHADING_OUT_OF_MEMORY(pass);
            }
        }
        if (split && !dynmesh__plan_move(pass, wedges[i].corner)) {
            return DM_SHADING_OUT_OF_MEMORY(pass);
        }
    }
    dm_bitset_add_one(&pass->normals->watches[DM_POSITIONS_AND_NORMALS].stale, wedges[0].vertex);
    dm_bitset_add_one(&pass->normals->handled, wedges[0].vertex);
    return dynmesh__write_direction(pass, pass->normal, wedges[0].vertex, own);
}

dynmesh_status dynmesh__shade_creased(const dm_shading *pass, uint32_t vertex) {
    uint32_t count;
    dm_wedge *wedges = list_wedges(pass, &count);
    if (!wedges) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    // A little wider, so that a flat face is smooth at 0, and a cube at a right angle in floats.
    double angle = pass->normals->desc.crease_angle + 1e-5;
    double least_cosine = angle < 3.14159 ? cos(angle) : -2;
    join_fans(wedges, count, least_cosine);
    sum_fans(pass, vertex, wedges, count, least_cosine);
    dynmesh__sort(wedges, count, sizeof *wedges, wedge_comes_before);
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t first = 0, end = 0; first < count && !status; first = end) {
        while (end < count && wedges[end].vertex == wedges[first].vertex) {
            end++;
        }
        if (dm_same_bits(dm_surface_point(pass->surface, wedges[first].vertex),
                         dm_surface_point(pass->surface, vertex))) {
            status = shade_fans_of(pass, wedges + first, end - first);
        }
    }
    return status;
}
