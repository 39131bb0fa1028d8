// Hard edges by angle: a fan of triangles reaches as far as its edges are smooth.
#include "normals.h"

static uint32_t lowest_welded(const dm_welds *welds, uint32_t vertex) {
    uint32_t lowest = vertex;
    for (dm_near_walk nearby = {.point = welds->points[vertex]};
         dynmesh__next_near(welds, &nearby);) {
        lowest = dm_min(lowest, nearby.vertex);
    }
    return lowest;
}

// A triangle with no area joins no fan.
static bool list_creased_wedges(const dm_shading *pass) {
    const dm_list *members = &pass->normals->members;
    const uint32_t *welded = members->items;
    pass->normals->wedges.count = 0;
    for (size_t i = 0; i < members->count; i++) {
        DM_EACH_CORNER(corner, &pass->surface->lists, welded[i]) {
            dm_wedge *wedge = dynmesh__add_wedge(pass, welded[i], corner);
            if (!wedge) {
                return false;
            }
            uint32_t vertices[3];
            dm_d3 points[3];
            dm_wedge_at(pass, corner, vertices, points);
            wedge->sum = dm_weighted_normal(pass, points);
            wedge->unit = dm_d3_unit(wedge->sum);
            wedge->kind = dm_d3_square(wedge->unit) > 0;
            wedge->ends[0] = lowest_welded(&pass->surface->welds, vertices[1]);
            wedge->ends[1] = lowest_welded(&pass->surface->welds, vertices[2]);
        }
    }
    return true;
}

dynmesh_status dynmesh__shade_creased(const dm_shading *pass, uint32_t vertex) {
    // A little wider, so that a flat face is smooth at 0, and a cube at a right angle in floats.
    double angle = pass->normals->desc.crease_angle + 1e-5;
    double least_cosine = angle < 3.14159 ? cos(angle) : -2;
    if (!list_creased_wedges(pass) || !dynmesh__join_fans(pass, least_cosine)) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    const float *point = dm_surface_point(pass->surface, vertex);
    dm_wedge *wedges = pass->normals->wedges.items;
    for (size_t i = 0; i < pass->normals->wedges.count; i++) {
        dm_d3 sum = wedges[i].sum;
        if (wedges[i].kind) {
            sum = dm_d3_add(sum, dynmesh__sum_border(pass, point, dm_d3_unit(sum), least_cosine));
        } else {
            wedges[i].fan = DYNMESH_NONE;
        }
        dynmesh__normal_of_sum(sum, wedges[i].value);
    }
    return dynmesh__write_fans(pass, pass->normal, point, 0);
}
