// The triangles around a position: gathering them, finding their features, and testing for folds.
#include "topology.h"

#include "../base/sort.h"

#define DM_STRAIGHT_COSINE 0.866 // a feature that turns by over 30 degrees has a corner

static bool has_higher_corner(const void *a, const void *b) {
    return ((const dm_star_spoke *)a)->corner > ((const dm_star_spoke *)b)->corner;
}

static inline bool is_at(const dynmesh_surface *surface, uint32_t vertex, uint32_t other,
                         bool other_has_copies) {
    return vertex == other || (other_has_copies && dm_same_bits(dm_surface_point(surface, vertex),
                                                                dm_surface_point(surface, other)));
}

// Finding a site walks all its copies, so the two that a star meets most are found only once.
static inline uint32_t site_near(const dynmesh_surface *surface, uint32_t vertex,
                                 const uint32_t known[2]) {
    bool copies = surface->welds.rings[vertex].next != vertex;
    return !copies                                  ? vertex
           : is_at(surface, vertex, known[0], true) ? known[0]
           : is_at(surface, vertex, known[1], true) ? known[1]
                                                    : dm_site_of(surface, vertex);
}

dm_star dynmesh__gather_star(dynmesh_topology *topology, uint32_t which, uint32_t vertex,
                             uint32_t toward) {
    const dynmesh_surface *surface = topology->surface;
    dm_list *list = &topology->spokes[which];
    uint32_t site = dm_site_of(surface, vertex);
    bool all = toward == DYNMESH_NONE;
    bool copies = !all && surface->welds.rings[toward].next != toward;
    const uint32_t known[2] = {site, all ? site : dm_site_of(surface, toward)};
    list->count = 0;
    DM_EACH_COPY(copy, &surface->welds, vertex) {
        DM_EACH_CORNER(corner, &surface->lists, copy) {
            uint32_t next = surface->indices[dm_next_corner(corner)];
            uint32_t previous = surface->indices[dm_previous_corner(corner)];
            if (!all && !is_at(surface, next, toward, copies) &&
                !is_at(surface, previous, toward, copies)) {
                continue;
            }
            dm_star_spoke *spoke = dm_topology_extend(topology, list, sizeof *spoke, 1);
            if (!spoke) {
                return (dm_star){.site = site};
            }
            spoke->corner = corner;
            spoke->submesh = dm_submesh_of(topology, corner / 3);
            spoke->vertices[0] = copy;
            spoke->vertices[1] = next;
            spoke->vertices[2] = previous;
            spoke->sites[0] = site;
            spoke->sites[1] = site_near(surface, next, known);
            spoke->sites[2] = site_near(surface, previous, known);
            list->count -= !all && dm_is_flat_spoke(spoke);
        }
    }
    if (surface->welds.rings[vertex].next != vertex) {
        dynmesh__sort(list->items, list->count, sizeof(dm_star_spoke), has_higher_corner);
    }
    return (dm_star){.spokes = list->items, .count = (uint32_t)list->count, .site = site};
}

static void add_feature(dm_star *star, uint32_t site) {
    star->features[star->feature_count % 2] = site;
    star->feature_count++;
}

// Finds each triangle's neighbour on the edge that leaves the position. False unless they make one
// fan, open or closed, of triangles that face one way.
static bool link_fan(dm_star *star, uint8_t *after) {
    const dm_star_spoke *spokes = star->spokes;
    uint64_t unlinked = 0; // the triangles that come after none
    uint32_t count = 0;
    for (uint32_t i = 0; i < star->count; i++) {
        after[i] = DM_MOST_SPOKES;
        unlinked |= (uint64_t)!dm_is_flat_spoke(&spokes[i]) << i;
        count += !dm_is_flat_spoke(&spokes[i]);
    }
    const uint64_t solid = unlinked;
    for (uint32_t i = 0; i < star->count; i++) {
        uint64_t arriving = 0;
        for (uint32_t j = 0; j < star->count && solid >> i & 1; j++) {
            arriving |= (uint64_t)(spokes[j].sites[2] == spokes[i].sites[1]) << j;
        }
        arriving &= solid;
        if (arriving & (arriving - 1) || arriving & ~unlinked) {
            return false;
        }
        unlinked &= ~arriving;
        after[i] = (uint8_t)(arriving ? dm_lowest_bit(arriving) : DM_MOST_SPOKES);
    }
    if (!solid) {
        return false;
    }
    uint32_t start = dm_lowest_bit(unlinked ? unlinked : solid);
    if (unlinked) {
        add_feature(star, spokes[start].sites[2]);
    }
    uint32_t walked = 1;
    for (uint32_t at = after[start]; at != start && at != DM_MOST_SPOKES; at = after[at]) {
        walked++;
    }
    return walked == count;
}

void dynmesh__study_star(const dynmesh_topology *topology, dm_star *star) {
    uint8_t after[DM_MOST_SPOKES];
    star->pinned =
        star->count > DM_MOST_SPOKES || !link_fan(star, after) ||
        (star->feature_count && topology->keeps_borders); // so far, only an open fan has one
    if (star->pinned) {
        return;
    }
    const dm_d3 center = dm_vertex_point(topology, star->site);
    for (uint32_t i = 0; i < star->count; i++) {
        dm_star_spoke *spoke = &star->spokes[i];
        spoke->face = dm_d3_face(center, dm_vertex_point(topology, spoke->vertices[1]),
                                 dm_vertex_point(topology, spoke->vertices[2]));
        star->normal = dm_d3_add(star->normal, spoke->face);
    }
    for (uint32_t i = 0; i < star->count; i++) {
        const dm_star_spoke *spoke = &star->spokes[i];
        if (!dm_is_flat_spoke(spoke) && (after[i] == DM_MOST_SPOKES ||
                                         dm_is_feature(topology, spoke, &star->spokes[after[i]]))) {
            add_feature(star, spoke->sites[1]);
        }
    }
    star->pinned =
        star->feature_count &&
        (star->feature_count != 2 ||
         !dm_is_within_angle(dm_d3_sub(center, dm_vertex_point(topology, star->features[0])),
                             dm_d3_sub(dm_vertex_point(topology, star->features[1]), center),
                             DM_STRAIGHT_COSINE));
}

// ---- Folds -------------------------------------------------------------------------------------

// A triangle that is a ten-thousandth as high as it is long faces no way that can be relied on.
static inline bool is_sliver(dm_d3 face, const dm_d3 corners[3]) {
    double size = dm_d3_square(dm_d3_sub(corners[1], corners[0])) +
                  dm_d3_square(dm_d3_sub(corners[2], corners[0]));
    return dm_d3_square(face) <= 1e-8 * size * size;
}

bool dynmesh__keeps_facing(const dynmesh_topology *topology, dm_d3 face, const dm_d3 corners[3]) {
    const dm_d3 now = dm_d3_face(corners[0], corners[1], corners[2]);
    return !is_sliver(now, corners) && dm_is_within_angle(face, now, topology->turn_cosine);
}

dm_uv dynmesh__uv_of(const dynmesh_topology *topology, uint32_t vertex) {
    const dynmesh_attribute *texcoord = topology->texcoord;
    float value[4] = {0};
    if (texcoord && texcoord->type == DYNMESH_FLOAT32 && texcoord->components > 1) {
        memcpy(value, dm_view_vertex(&topology->view, texcoord->stream, vertex) + texcoord->offset,
               2 * sizeof *value);
    } else if (texcoord) {
        dynmesh__decode_attribute(texcoord,
                                  dm_view_vertex(&topology->view, texcoord->stream, vertex), value);
    }
    return (dm_uv){{value[0], value[1]}};
}

bool dynmesh__would_fold(const dynmesh_topology *topology, const dm_star *star,
                         const dm_star_spoke *spoke, dm_d3 to, const uint32_t *vertices,
                         const float *weights, uint32_t count) {
    dm_d3 corners[3];
    for (uint32_t c = 0; c < 3; c++) {
        corners[c] = dm_vertex_point(topology, spoke->vertices[c]);
    }
    const dm_d3 face = is_sliver(spoke->face, corners) ? star->normal : spoke->face;
    corners[0] = to;
    if (!dynmesh__keeps_facing(topology, face, corners)) {
        return true;
    }
    if (!topology->texcoord) {
        return false;
    }
    dm_uv blend = {{0, 0}};
    for (uint32_t i = 0; i < count; i++) {
        const dm_uv uv = dynmesh__uv_of(topology, vertices[i]);
        blend = (dm_uv){{blend.at[0] + uv.at[0] * weights[i], blend.at[1] + uv.at[1] * weights[i]}};
    }
    const dm_uv b = dynmesh__uv_of(topology, spoke->vertices[1]);
    const dm_uv c = dynmesh__uv_of(topology, spoke->vertices[2]);
    return dm_uv_area(dynmesh__uv_of(topology, spoke->vertices[0]), b, c) *
               dm_uv_area(blend, b, c) <
           0;
}
