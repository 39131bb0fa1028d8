#include "../base/assert.h"
#include "surface.h"

#ifdef DYNMESH_DEBUG
static void validate_lists(const dynmesh_surface *surface, const dm_view *view) {
    const dm_corner_lists *lists = &surface->lists;
    uint64_t unlisted = 0;
    for (uint32_t triangle = 0; triangle < view->triangle_count; triangle++) {
        uint32_t vertices[3];
        dm_view_triangle(view, triangle, vertices);
        bool collapsed = dm_is_collapsed(vertices);
        for (uint32_t c = 0, corner = 3 * triangle; c < 3; c++, corner++) {
            DM_ASSERT(collapsed == (lists->next[corner] == DM_UNLINKED));
            DM_ASSERT(!collapsed || vertices[c] < surface->collapsed_end);
            DM_ASSERT(!dm_surface_keeps(surface, DM_KEEP_INDICES) ||
                      surface->indices[corner] == vertices[c]);
            unlisted += !collapsed;
        }
    }
    for (uint32_t vertex = 0; vertex < view->vertex_count; vertex++) {
        uint32_t last = 3 * view->triangle_count;
        uint32_t end = lists->first[vertex];
        DM_EACH_CORNER(corner, lists, vertex) {
            DM_ASSERT(corner < last);
            DM_ASSERT(dm_index_at(view->indices, surface->index_format, corner) == vertex);
            last = corner;
            end = lists->next[corner];
            unlisted--;
        }
        DM_ASSERT(end == (DM_LIST_END | vertex));
    }
    DM_ASSERT(unlisted == 0);
}

static void validate_points(const dynmesh_surface *surface, const dm_view *view) {
    const dm_welds *welds = &surface->welds;
    uint32_t in_rings = 0;
    for (uint32_t vertex = 0; vertex < view->vertex_count; vertex++) {
        float buffer[64 * 3];
        const dm_point point =
            dm_point_at(dynmesh__view_positions(view, (dynmesh_range){vertex, 1}, buffer));
        DM_ASSERT(dm_same_bits(point.at, welds->points[vertex].at));
        if (dm_surface_keeps(surface, DM_KEEP_WELDS)) {
            DM_ASSERT(welds->rings[welds->rings[vertex].next].previous == vertex);
            if (dynmesh__welds_find(welds, &point) == vertex) {
                DM_EACH_COPY(copy, welds, vertex) {
                    in_rings++;
                }
            }
        }
    }
    DM_ASSERT(!dm_surface_keeps(surface, DM_KEEP_WELDS) || in_rings == view->vertex_count);
}
#endif

void dynmesh__surface_validate(const dynmesh_surface *surface, const dm_view *view) {
#ifdef DYNMESH_DEBUG
    // An edit of a large mesh must stay quick enough to debug.
    if (view->vertex_count > 4096 || view->triangle_count > 8192) {
        return;
    }
    DM_ASSERT(surface->vertex_count == view->vertex_count);
    DM_ASSERT(surface->triangle_count == view->triangle_count);
    if (dm_surface_keeps(surface, DM_KEEP_LISTS)) {
        validate_lists(surface, view);
    }
    if (dm_surface_keeps(surface, DM_KEEP_POINTS)) {
        validate_points(surface, view);
    }
#else
    (void)surface;
    (void)view;
#endif
}
