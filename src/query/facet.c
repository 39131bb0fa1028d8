// One triangle against a point, a segment or a box.
#include "facet.h"

#include <float.h>
#include <math.h>

// Zero if the angle's sine is below 1e-8, where rounding starts to cost more than ignoring it does.
static dm_d3 trusted_cross(dm_d3 a, dm_d3 b) {
    dm_d3 cross = dm_d3_cross(a, b);
    bool trusted = dm_d3_square(cross) > 1e-16 * dm_d3_square(a) * dm_d3_square(b);
    return trusted ? cross : (dm_d3){{0, 0, 0}};
}

dm_facet dynmesh__facet_of(const dm_d3 corners[3]) {
    dm_facet facet;
    memcpy(facet.corners, corners, sizeof facet.corners);
    facet.longest = 0;
    for (uint32_t c = 0; c < 3; c++) {
        facet.edges[c] = dm_d3_sub(facet.corners[(c + 1) % 3], facet.corners[c]);
        if (dm_d3_square(facet.edges[c]) > dm_d3_square(facet.edges[facet.longest])) {
            facet.longest = c;
        }
    }
    // The two shorter edges lose the least to cancellation.
    facet.normal =
        trusted_cross(facet.edges[(facet.longest + 1) % 3], facet.edges[(facet.longest + 2) % 3]);
    return facet;
}

dm_facet dynmesh__facet_at(const dm_bvh *index, const dm_leaf *leaf, uint32_t lane) {
    dm_d3 corners[3];
    for (uint32_t c = 0; c < 3; c++) {
        corners[c] = dm_d3_load(dm_position_at(index, leaf->corners[c][lane]));
    }
    return dynmesh__facet_of(corners);
}

// Takes the point `t` of the way along an edge, if it is nearer than the best.
static void offer_edge_point(dm_approach *best, uint32_t edge, double t, dm_d3 away) {
    double squared = dm_d3_square(away);
    if (squared < best->squared) {
        *best = (dm_approach){.away = away, .squared = squared};
        best->weights[edge] = 1 - t;
        best->weights[(edge + 1) % 3] = t;
    }
}

// From a segment's nearest point to `point`. It is exact at both ends.
static dm_d3 away_from_segment(dm_d3 a, dm_d3 b, dm_d3 point, double *t) {
    dm_d3 line = dm_d3_sub(b, a);
    dm_d3 from_a = dm_d3_sub(point, a);
    dm_d3 from_b = dm_d3_sub(point, b);
    double past_a = dm_d3_dot(from_a, line);
    double before_b = -dm_d3_dot(from_b, line);
    if (past_a <= 0 || before_b <= 0) {
        *t = past_a <= 0 ? 0 : 1;
        return past_a <= 0 ? from_a : from_b;
    }
    *t = past_a / (past_a + before_b);
    return *t < 0.5 ? dm_d3_along(from_a, line, -*t)
                    : dm_d3_along(from_b, line, before_b / (past_a + before_b));
}

// In units of the normal's length.
static double height_above(const dm_facet *facet, dm_d3 point) {
    return dm_d3_dot(facet->normal, dm_d3_sub(point, facet->corners[(facet->longest + 2) % 3]));
}

dm_approach dynmesh__approach_point(const dm_facet *facet, dm_d3 point) {
    dm_approach best = {.squared = DBL_MAX};
    double areas[3];
    for (uint32_t c = 0; c < 3; c++) {
        dm_d3 inward = dm_d3_cross(facet->normal, facet->edges[c]);
        areas[(c + 2) % 3] = dm_d3_dot(inward, dm_d3_sub(point, facet->corners[c]));
    }
    if (areas[0] > 0 && areas[1] > 0 && areas[2] > 0) {
        for (uint32_t c = 0; c < 3; c++) {
            best.weights[c] = areas[c] / (areas[0] + areas[1] + areas[2]);
        }
        best.away =
            dm_d3_scale(facet->normal, height_above(facet, point) / dm_d3_square(facet->normal));
        best.squared = dm_d3_square(best.away);
        best.inside = true;
        return best;
    }
    for (uint32_t c = 0; c < 3; c++) {
        double t = 0;
        dm_d3 away = away_from_segment(facet->corners[c], facet->corners[(c + 1) % 3], point, &t);
        offer_edge_point(&best, c, t, away);
    }
    return best;
}

// Where an edge and the segment pass each other, away from the ends of both.
static void offer_passing(dm_approach *best, const dm_facet *facet, uint32_t edge, dm_d3 a,
                          dm_d3 line) {
    dm_d3 across = dm_d3_cross(line, facet->edges[edge]);
    dm_d3 gap = dm_d3_sub(a, facet->corners[edge]);
    double whole = dm_d3_square(across);
    double on_line = dm_d3_dot(dm_d3_cross(facet->edges[edge], gap), across);
    double on_edge = dm_d3_dot(dm_d3_cross(line, gap), across);
    if (on_line > 0 && on_line < whole && on_edge > 0 && on_edge < whole) {
        double t = on_edge / whole;
        dm_d3 away = dm_d3_along(dm_d3_along(gap, line, on_line / whole), facet->edges[edge], -t);
        offer_edge_point(best, edge, t, away);
    }
}

dm_approach dynmesh__approach_segment(const dm_facet *facet, dm_d3 a, dm_d3 b) {
    dm_d3 line = dm_d3_sub(b, a);
    double from = height_above(facet, a);
    double to = height_above(facet, b);
    if ((from < 0) != (to < 0)) {
        dm_approach crossing =
            dynmesh__approach_point(facet, dm_d3_along(a, line, from / (from - to)));
        if (crossing.inside) {
            crossing.away = (dm_d3){{0, 0, 0}};
            crossing.squared = 0;
            return crossing;
        }
    }
    dm_approach best = dynmesh__approach_point(facet, a);
    dm_approach other = dynmesh__approach_point(facet, b);
    best = other.squared < best.squared ? other : best;
    for (uint32_t c = 0; c < 3; c++) {
        double t = 0;
        dm_d3 towards = away_from_segment(a, b, facet->corners[c], &t);
        offer_edge_point(&best, c, 0, dm_d3_scale(towards, -1));
        offer_passing(&best, facet, c, a, line);
    }
    return best;
}

// Some direction square to `line`: +y if any will do.
static dm_d3 square_to_line(dm_d3 line) {
    const double *v = line.at;
    if (v[0] == 0 && v[1] == 0) {
        return (dm_d3){{0, 1, 0}};
    }
    return (dm_d3){{-v[1], v[0], 0}};
}

dm_d3 dynmesh__facet_front(const dm_facet *facet, dm_d3 line) {
    dm_d3 edge = facet->edges[facet->longest];
    dm_d3 front = dm_d3_square(facet->normal) > 0 ? facet->normal : trusted_cross(edge, line);
    if (dm_d3_square(front) == 0) {
        front = square_to_line(dm_d3_square(edge) > dm_d3_square(line) ? edge : line);
    }
    return dm_d3_scale(front, 1 / sqrt(dm_d3_square(front)));
}

// Whether the box is wholly on one side of all three corners. Each is measured from itself, so a
// corner that is inside the box can never be rounded out of it.
static bool axis_separates(const dm_facet *facet, const dynmesh_bounds *box, dm_d3 axis) {
    dm_d3 first;
    dm_d3 last;
    for (uint32_t i = 0; i < 3; i++) {
        first.at[i] = axis.at[i] > 0 ? box->min[i] : box->max[i];
        last.at[i] = axis.at[i] > 0 ? box->max[i] : box->min[i];
    }
    bool beyond = true;
    bool before = true;
    for (uint32_t c = 0; c < 3; c++) {
        beyond = beyond && dm_d3_dot(axis, dm_d3_sub(first, facet->corners[c])) > 0;
        before = before && dm_d3_dot(axis, dm_d3_sub(last, facet->corners[c])) < 0;
    }
    return beyond || before;
}

bool dynmesh__facet_meets_box(const dm_facet *facet, const dynmesh_bounds *box) {
    const dm_d3 units[3] = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}};
    for (uint32_t i = 0; i < 3; i++) {
        if (axis_separates(facet, box, units[i])) {
            return false;
        }
    }
    for (uint32_t i = 0; i < 9; i++) {
        if (axis_separates(facet, box, dm_d3_cross(units[i / 3], facet->edges[i % 3]))) {
            return false;
        }
    }
    return !axis_separates(facet, box, dm_d3_cross(facet->edges[0], facet->edges[1]));
}
