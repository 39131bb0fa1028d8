// Collapsing an edge. One end goes, and the other takes its triangles, and may move to meet it.
#include "topology.h"

// One end of the edge.
typedef struct dm_edge_end {
    dm_star star;
    bool may_move;
    // Its vertex in each wing, which is a triangle on the edge. A wing stands for its side of a
    // seam.
    uint32_t vertices[2];
} dm_edge_end;

typedef struct dm_edge_collapse {
    dm_edge_end ends[2];
    uint32_t wing_count;
    uint32_t tips[2]; // the sites of the wings' third corners
} dm_edge_collapse;

static bool find_wings(dm_edge_collapse *edge) {
    const dm_star *star = &edge->ends[0].star;
    for (uint32_t i = 0; i < star->count; i++) {
        const dm_star_spoke *spoke = &star->spokes[i];
        uint32_t reach = dm_spoke_reaches(spoke, edge->ends[1].star.site);
        if (reach && !dm_is_flat_spoke(spoke)) {
            if (edge->wing_count == 2) {
                return false;
            }
            edge->ends[0].vertices[edge->wing_count] = spoke->vertices[0];
            edge->ends[1].vertices[edge->wing_count] = spoke->vertices[reach];
            edge->tips[edge->wing_count++] = spoke->sites[3 - reach];
        }
    }
    if (edge->wing_count == 1) {
        edge->ends[0].vertices[1] = edge->ends[0].vertices[0];
        edge->ends[1].vertices[1] = edge->ends[1].vertices[0];
        edge->tips[1] = edge->tips[0];
    }
    return edge->wing_count == 1 || (edge->wing_count == 2 && edge->tips[0] != edge->tips[1]);
}

static bool is_tip(const dm_edge_collapse *edge, uint32_t site) {
    return site == edge->tips[0] || site == edge->tips[1];
}

static bool has_tip_to_tip(const dm_edge_collapse *edge, const dm_star *star) {
    for (uint32_t i = 0; i < star->count; i++) {
        const dm_star_spoke *spoke = &star->spokes[i];
        if (is_tip(edge, spoke->sites[1]) && is_tip(edge, spoke->sites[2]) &&
            !dm_is_flat_spoke(spoke)) {
            return true;
        }
    }
    return false;
}

// The ends may have no neighbour in common but the tips, and no triangles that would coincide.
static bool would_pinch(const dm_edge_collapse *edge) {
    const dm_star *a = &edge->ends[0].star;
    const dm_star *b = &edge->ends[1].star;
    for (uint32_t i = 0; i < 2 * a->count; i++) {
        uint32_t site = a->spokes[i / 2].sites[1 + i % 2];
        bool other = site != a->site && site != b->site && !is_tip(edge, site);
        for (uint32_t j = 0; j < b->count && other; j++) {
            if (dm_spoke_reaches(&b->spokes[j], site)) {
                return true;
            }
        }
    }
    return has_tip_to_tip(edge, a) && has_tip_to_tip(edge, b);
}

// An end that is on a feature may only go along it, and each of its copies needs one to merge with.
static bool may_go_to(const dm_edge_collapse *edge, const dm_edge_end *end,
                      const dm_edge_end *other) {
    const dm_star *star = &end->star;
    if (star->pinned ||
        (end->vertices[0] == end->vertices[1] && other->vertices[0] != other->vertices[1])) {
        return false;
    }
    if (star->feature_count) {
        bool first = star->features[0] == other->star.site;
        // If the feature went on to a tip, it would fall on the wing's third side.
        if ((!first && star->features[1] != other->star.site) ||
            is_tip(edge, star->features[first])) {
            return false;
        }
    }
    for (uint32_t i = 0; i < star->count; i++) {
        uint32_t vertex = star->spokes[i].vertices[0];
        if (vertex != end->vertices[0] && vertex != end->vertices[1]) {
            return false;
        }
    }
    return true;
}

// `weights` are those of this end and the other.
static bool end_can_reach(const dynmesh_topology *topology, const dm_edge_end *end,
                          const dm_edge_end *other, dm_d3 to, const float weights[2],
                          double longest) {
    const dm_star *star = &end->star;
    for (uint32_t i = 0; i < star->count; i++) {
        const dm_star_spoke *spoke = &star->spokes[i];
        if (dm_is_flat_spoke(spoke) || dm_spoke_reaches(spoke, other->star.site)) {
            continue;
        }
        uint32_t wing = spoke->vertices[0] != end->vertices[0];
        const uint32_t pair[2] = {end->vertices[wing], other->vertices[wing]};
        if (dm_d3_square(dm_d3_sub(dm_vertex_point(topology, spoke->vertices[1]), to)) > longest ||
            dm_d3_square(dm_d3_sub(dm_vertex_point(topology, spoke->vertices[2]), to)) > longest ||
            dynmesh__would_fold(topology, star, spoke, to, pair, weights, 2)) {
            return false;
        }
    }
    return true;
}

static uint32_t merged_vertex(const dm_edge_end *going, const dm_edge_end *staying,
                              uint32_t vertex) {
    return vertex == going->vertices[0]   ? staying->vertices[0]
           : vertex == going->vertices[1] ? staying->vertices[1]
                                          : vertex;
}

static void merge_ends(dynmesh_topology *topology, const dm_edge_end *going,
                       const dm_edge_end *staying, dm_bitset *touched) {
    topology->numbers.count = 0;
    for (uint32_t i = 0; i < going->star.count; i++) {
        const dm_star_spoke *spoke = &going->star.spokes[i];
        uint32_t vertices[3];
        for (uint32_t c = 0; c < 3; c++) {
            vertices[(spoke->corner + c) % 3] = merged_vertex(going, staying, spoke->vertices[c]);
        }
        dm_touch_triangle(touched, vertices);
        if (dm_is_collapsed(vertices) || dm_spoke_reaches(spoke, staying->star.site)) {
            dm_topology_note(topology, &topology->numbers, spoke->corner / 3);
        } else {
            dynmesh__write_triangle(topology, spoke->corner / 3, vertices, true);
        }
    }
    dynmesh__remove_listed(topology); // the wings, whose last users free the end that goes
}

// Moves the second end to meet the first, unless that would fold a triangle.
static bool meet_between(dynmesh_topology *topology, const dm_edge_collapse *edge, float fraction,
                         double longest, dm_bitset *touched) {
    const dm_edge_end *ends = edge->ends;
    const float weights[3] = {1 - fraction, fraction, 1 - fraction};
    dm_point point;
    (void)dynmesh__blend_aside(topology,
                               (const uint32_t[2]){ends[0].vertices[0], ends[1].vertices[0]},
                               weights, 2, NULL, &point);
    const dm_d3 to = dm_d3_load(point.at);
    if (!end_can_reach(topology, &ends[0], &ends[1], to, weights, longest) ||
        !end_can_reach(topology, &ends[1], &ends[0], to, weights + 1, longest) ||
        dynmesh__is_occupied(topology, &point)) {
        return false;
    }
    dynmesh__store_blended(topology, ends[1].vertices[0], &point);
    if (ends[1].vertices[1] != ends[1].vertices[0] && !topology->failed) {
        (void)dynmesh__blend_aside(topology,
                                   (const uint32_t[2]){ends[0].vertices[1], ends[1].vertices[1]},
                                   weights, 2, NULL, &point);
        dynmesh__store_blended(topology, ends[1].vertices[1], &point);
    }
    for (uint32_t i = 0; i < ends[1].star.count; i++) {
        dm_touch_triangle(touched, ends[1].star.spokes[i].vertices);
    }
    return true;
}

// Returns the end that stays, or 2.
static uint32_t try_collapse(dynmesh_topology *topology, const dm_edge_collapse *edge,
                             float fraction, double longest, dm_bitset *touched) {
    const dm_edge_end *ends = edge->ends;
    if (ends[0].may_move && ends[1].may_move && fraction > 0 && fraction < 1) {
        return meet_between(topology, edge, fraction, longest, touched) ? 1 : 2;
    }
    uint32_t stays = !ends[1].may_move || (ends[0].may_move && fraction > 0);
    const dm_d3 to = dm_vertex_point(topology, ends[stays].star.site);
    return end_can_reach(topology, &ends[!stays], &ends[stays], to, (const float[2]){0, 1}, longest)
               ? stays
               : 2;
}

const char *dynmesh__collapse(dynmesh_topology *topology, const dm_collapsing *collapsing,
                              dm_bitset *touched, uint32_t *merged) {
    dm_edge_collapse edge = {.wing_count = 0};
    dm_edge_end *ends = edge.ends;
    for (uint32_t i = 0; i < 2; i++) {
        ends[i].star = dynmesh__gather_star(topology, i, collapsing->ends[i], DYNMESH_NONE);
    }
    if (topology->failed || ends[0].star.site == ends[1].star.site || !find_wings(&edge)) {
        return "it is not a manifold edge between two positions";
    }
    for (uint32_t i = 0; i < 2; i++) {
        if (collapsing->may_move[i]) {
            dynmesh__study_star(topology, &ends[i].star);
            ends[i].may_move = may_go_to(&edge, &ends[i], &ends[!i]);
        }
    }
    if (!ends[0].may_move && !ends[1].may_move) {
        return "both of its ends are held by features";
    }
    if (would_pinch(&edge)) {
        return "the surface would pinch, or lose a part";
    }
    uint32_t tries = ends[0].may_move && ends[1].may_move ? collapsing->fraction_count : 1;
    for (uint32_t i = 0; i < tries; i++) {
        uint32_t stays =
            try_collapse(topology, &edge, collapsing->fractions[i], collapsing->longest, touched);
        if (stays < 2) {
            *merged = ends[stays].vertices[ends[0].vertices[0] != collapsing->ends[0]];
            merge_ends(topology, &ends[!stays], &ends[stays], touched);
            return NULL;
        }
    }
    return "a triangle or its texture would fold";
}
