// The triangles of neighbouring chunks. Their corners are chained in a hash table by position: the
// chains' heads come first in `hashed`, and then the corner after each.
#include "normals.h"

static uint32_t border_slot(const dynmesh_border *border, const dm_point *point) {
    return (uint32_t)((dm_hash_of_three(point) >> 32) * border->triangle_count * 2 >> 32);
}

static void add_to_rim(const dm_shading *pass, const dm_point *point) {
    uint32_t vertex = dynmesh__welds_find(&pass->surface->welds, point);
    if (vertex == DYNMESH_NONE || dm_bitset_has(&pass->normals->handled, vertex)) {
        return;
    }
    DM_EACH_COPY(copy, &pass->surface->welds, vertex) {
        dm_bitset_add_one(&pass->normals->handled, copy);
        dm_bitset_add_one(&pass->normals->rim, copy);
    }
}

bool dynmesh__index_border(const dm_shading *pass) {
    uint32_t triangles = pass->border.triangle_count;
    uint32_t *heads = dm_list_renew(pass->allocator, &pass->normals->hashed, sizeof *heads,
                                    (size_t)triangles * 5);
    if (!heads) {
        return false;
    }
    uint32_t *next = heads + (size_t)triangles * 2;
    memset(heads, 0xFF, (size_t)triangles * 2 * sizeof *heads);
    dynmesh__bitset_clear(&pass->normals->handled);
    for (uint32_t corner = 0; corner < 3 * triangles; corner++) {
        const dm_point point = dm_point_at(pass->border.corners + (size_t)3 * corner);
        uint32_t *head = &heads[border_slot(&pass->border, &point)];
        next[corner] = *head;
        *head = corner;
        add_to_rim(pass, &point);
    }
    return true;
}

dm_d3 dynmesh__sum_border(const dm_shading *pass, const float *point, dm_d3 direction,
                          double least_cosine) {
    dm_d3 sum = {{0, 0, 0}};
    const dynmesh_border *border = &pass->border;
    if (border->triangle_count == 0) {
        return sum;
    }
    const uint32_t *heads = pass->normals->hashed.items;
    const uint32_t *next = heads + (size_t)border->triangle_count * 2;
    const dm_point wanted = dm_point_at(point);
    for (uint32_t at = heads[border_slot(border, &wanted)]; at != DYNMESH_NONE; at = next[at]) {
        const dm_point here = dm_point_at(border->corners + (size_t)3 * at);
        if (!dm_same_bits(here.at, wanted.at)) {
            continue;
        }
        const dm_d3 points[3] = {dm_d3_load(here.at),
                                 dm_d3_load(border->corners + (size_t)3 * dm_next_corner(at)),
                                 dm_d3_load(border->corners + (size_t)3 * dm_previous_corner(at))};
        const dm_d3 normal = dm_weighted_normal(pass, points);
        if (least_cosine < -1 || dm_d3_dot(dm_d3_unit(normal), direction) >= least_cosine) {
            sum = dm_d3_add(sum, normal);
        }
    }
    return sum;
}
