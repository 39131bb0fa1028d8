// Splitting an edge, in every triangle that meets there.
#include "topology.h"

// A wing is a spoke on the edge. The vertex at the edge's far end is at `reach`, 1 or 2.
static uint32_t reach_of(const dm_star_spoke *wing, uint32_t site) {
    return wing->sites[1] == site ? 1 : 2;
}

// Rounding moves the new point off the edge, which can turn half of a thin triangle over. A
// triangle that is thinner still faces no way to begin with.
static bool split_would_fold(const dynmesh_topology *topology, const dm_star_spoke *wing,
                             uint32_t reach, dm_d3 middle) {
    const dm_d3 a = dm_vertex_point(topology, wing->vertices[0]);
    const dm_d3 b = dm_vertex_point(topology, wing->vertices[reach]);
    const dm_d3 tip = dm_vertex_point(topology, wing->vertices[3 - reach]);
    const dm_d3 face = dm_d3_face(a, b, tip);
    double length = dm_d3_square(dm_d3_sub(b, a));
    return dm_d3_square(face) > 1e-10 * length * length &&
           (dm_d3_dot(dm_d3_face(a, middle, tip), face) <= 0 ||
            dm_d3_dot(dm_d3_face(middle, b, tip), face) <= 0);
}

// Wings that share both ends share the new vertex. `numbers` holds each wing's.
static bool add_middles(dynmesh_topology *topology, const dm_star *edge, uint32_t site,
                        const float weights[2], const dm_point *point) {
    uint32_t *middles =
        dm_topology_extend(topology, &topology->numbers, sizeof *middles, edge->count);
    for (uint32_t i = 0; i < edge->count && !topology->failed; i++) {
        const dm_star_spoke *wing = &edge->spokes[i];
        const uint32_t ends[2] = {wing->vertices[0], wing->vertices[reach_of(wing, site)]};
        uint32_t same = 0;
        while (edge->spokes[same].vertices[0] != ends[0] ||
               edge->spokes[same].vertices[reach_of(&edge->spokes[same], site)] != ends[1]) {
            same++;
        }
        dm_point again;
        if (same == i && i > 0) {
            (void)dynmesh__blend_aside(topology, ends, weights, 2, NULL, &again);
            DM_ASSERT(dm_same_bits(again.at, point->at));
        }
        middles[i] = same < i
                         ? middles[same]
                         : dynmesh__add_blended(topology, ends[weights[1] > weights[0]], point);
    }
    return !topology->failed;
}

// The number that a triangle has after the events from `first` on.
static uint32_t follow_triangle(const dynmesh_topology *topology, uint32_t triangle, size_t first) {
    const dynmesh_topology_event *events = topology->events.items;
    for (size_t i = first; i < topology->events.count; i++) {
        if (events[i].kind == DYNMESH_TRIANGLE_MOVED && events[i].from == triangle) {
            triangle = events[i].to;
        }
    }
    return triangle;
}

// A wing's vertices in their stored order, with one of them replaced.
static void halve_wing(const dm_star_spoke *wing, uint32_t replaced, uint32_t middle,
                       uint32_t vertices[3]) {
    for (uint32_t c = 0; c < 3; c++) {
        vertices[(wing->corner + c) % 3] = c == replaced ? middle : wing->vertices[c];
    }
}

// Every wing is cut short before any triangle is added, since adding may move them.
static void split_wings(dynmesh_topology *topology, const dm_star *edge, uint32_t site,
                        dm_bitset *touched) {
    const uint32_t *middles = topology->numbers.items;
    uint32_t vertices[3] = {0};
    for (uint32_t i = 0; i < edge->count; i++) {
        const dm_star_spoke *wing = &edge->spokes[i];
        halve_wing(wing, reach_of(wing, site), middles[i], vertices);
        dynmesh__write_triangle(topology, wing->corner / 3, vertices, true);
        dm_touch_triangle(touched, wing->vertices);
    }
    size_t first_event = topology->events.count;
    for (uint32_t i = 0; i < edge->count; i++) {
        const dm_star_spoke *wing = &edge->spokes[i];
        uint32_t added = dynmesh__add_places(topology, wing->submesh, 1);
        if (added == DYNMESH_NONE) {
            return;
        }
        uint32_t parent = follow_triangle(topology, wing->corner / 3, first_event);
        halve_wing(wing, 0, middles[i], vertices);
        dynmesh__write_triangle(topology, added, vertices, true);
        dm_note_event(topology, DYNMESH_TRIANGLE_ADDED, parent, added);
        dm_touch_triangle(touched, vertices);
    }
}

const char *dynmesh__split(dynmesh_topology *topology, uint32_t from, uint32_t to, float fraction,
                           dm_bitset *touched) {
    const dm_star edge = dynmesh__gather_star(topology, 0, from, to);
    uint32_t site = dm_site_of(topology->surface, to);
    if (edge.count == 0 || site == edge.site) {
        return "its triangle has two corners at one position";
    }
    if (edge.count == 1 && topology->keeps_borders) {
        return "it is an open border";
    }
    for (uint32_t i = 0; i < edge.count; i++) { // the caller's own wing goes first
        const dm_star_spoke wing = edge.spokes[i];
        if (wing.vertices[0] == from && wing.vertices[reach_of(&wing, site)] == to) {
            edge.spokes[i] = edge.spokes[0];
            edge.spokes[0] = wing;
            break;
        }
    }
    const float weights[2] = {1 - fraction, fraction};
    const uint32_t ends[2] = {edge.spokes->vertices[0],
                              edge.spokes->vertices[reach_of(edge.spokes, site)]};
    dm_point point;
    (void)dynmesh__blend_aside(topology, ends, weights, 2, NULL, &point);
    if (dynmesh__is_occupied(topology, &point)) {
        return "the surface has a vertex at that position already";
    }
    for (uint32_t i = 0; i < edge.count; i++) {
        if (split_would_fold(topology, &edge.spokes[i], reach_of(&edge.spokes[i], site),
                             dm_d3_load(point.at))) {
            return "rounding the new position would fold a triangle";
        }
    }
    topology->numbers.count = 0;
    if (add_middles(topology, &edge, site, weights, &point)) {
        split_wings(topology, &edge, site, touched);
    }
    return NULL;
}
