#include "amend.h"

#include "../base/assert.h"

void dynmesh__set_triangle(dynmesh_surface *surface, uint32_t triangle, const uint32_t vertices[3],
                           bool disturbs) {
    uint32_t *old = &surface->indices[(size_t)3 * triangle];
    bool was_linked = !dm_is_collapsed(old);
    bool linked = !dm_is_collapsed(vertices);
    for (uint32_t c = 0, corner = 3 * triangle; c < 3; c++, corner++) {
        bool stays = was_linked && linked && old[c] == vertices[c];
        if (was_linked && !stays) {
            dm_remove_corner(&surface->lists, old[c], corner);
        }
        if (linked && !stays) {
            dm_insert_corner(&surface->lists, vertices[c], corner);
        }
        if (!linked) {
            surface->collapsed_end = dm_max(surface->collapsed_end, vertices[c] + 1);
        }
        if (disturbs && was_linked) {
            dm_bitset_add_one(&surface->disturbed, old[c]);
        }
        if (disturbs && linked) {
            dm_bitset_add_one(&surface->disturbed, vertices[c]);
        }
        old[c] = vertices[c];
    }
    dm_bitset_add_one(&surface->suspect_triangles, triangle);
}

void dynmesh__set_triangle_count(dynmesh_surface *surface, uint32_t count) {
    for (uint32_t triangle = surface->triangle_count; triangle < count; triangle++) {
        for (uint32_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
            surface->indices[corner] = 0;
            surface->lists.next[corner] = DM_UNLINKED;
        }
        surface->collapsed_end = dm_max(surface->collapsed_end, 1);
        dm_bitset_add_one(&surface->suspect_triangles, triangle);
    }
    surface->triangle_count = count;
}

static void move_welds(dynmesh_surface *surface, dynmesh_range range, const float *xyz) {
    dm_weld_queue queue; // too large to clear for one vertex
    queue.welds = &surface->welds;
    queue.parted = surface->notes_partings ? &surface->disturbed : NULL;
    queue.any_parted = false;
    queue.count = 0;
    dynmesh__welds_move(&queue, range, xyz, surface->vertex_count);
    dynmesh__welds_finish(&queue);
}

void dynmesh__set_points(dynmesh_surface *surface, dynmesh_range range, const float *xyz) {
    DM_ASSERT(range.first <= surface->vertex_count);
    uint32_t end = range.first + range.count;
    move_welds(surface, range, xyz);
    dm_empty_lists(&surface->lists, surface->vertex_count, end);
    dm_bitset_add(&surface->suspect_vertices, range.first, range.count);
    surface->vertex_count = dm_max(surface->vertex_count, end);
}

void dynmesh__drop_vertex(dynmesh_surface *surface) {
    uint32_t last = surface->vertex_count - 1;
    DM_ASSERT(!dm_has_corners(&surface->lists, last));
    move_welds(surface, (dynmesh_range){last, 1}, NULL);
    surface->vertex_count = last;
}
