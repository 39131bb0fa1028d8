// Filling closed outlines with triangles: trace the loops, bridge each hole to the loop around it,
// clip ears, and flip towards Delaunay.
//
// Each step keeps the sum of the sides equal to the outline. So where the outline crosses itself
// and there is no proper ear, clipping an improper one costs only an overlap.
//
// Rounding makes parts of an outline that have no width cross themselves. So a fill that overlaps
// is tried again with a blur, within which points count as touching.
#include "outline.h"

#include "../base/sort.h"

// A corner of a loop, and the side that leaves it.
typedef struct dm_ring_node {
    double x, y;
    uint32_t site;
    uint32_t previous, next;
    uint32_t across; // the side of a triangle that lies beyond this one, or DYNMESH_NONE
    uint32_t twin;   // on a bridge: the node that runs the other way, or DYNMESH_NONE
    bool done;       // traced, and later clipped
} dm_ring_node;

typedef struct dm_loop {
    uint32_t node;  // its rightmost
    uint32_t outer; // for a hole, the loop around it
    double area;
    double left, right, bottom, top;
} dm_loop;

typedef struct dm_sorted_node {
    double x;
    uint32_t node;
} dm_sorted_node;

static inline double turn_of(const dm_ring_node *a, const dm_ring_node *b, const dm_ring_node *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

// ---- Loops -------------------------------------------------------------------------------------

// Rises from 0 to 4 as the way out swings clockwise from the way back. Going straight back is last.
static double swing_of(const dm_ring_node *from, const dm_ring_node *at, const dm_ring_node *to) {
    double along = (from->x - at->x) * (to->x - at->x) + (from->y - at->y) * (to->y - at->y);
    double left = turn_of(from, at, to);
    double size = fabs(along) + fabs(left);
    double share = size > 0 ? along / size : 1;
    return left > 0 ? 1 - share : 3 + share;
}

// Where loops touch, taking the sharpest left turn keeps them from crossing.
static void link_nodes(dm_cutting *cut, dm_arc *arcs, uint32_t count, dm_ring_node *nodes,
                       const uint32_t axes[2]) {
    dm_site *sites = DM_ITEMS(cut, dm_site, DM_SITES);
    for (uint32_t i = 0; i < count; i++) {
        dm_site *site = &sites[arcs[i].from];
        nodes[i] = (dm_ring_node){.x = site->point.at[axes[0]],
                                  .y = site->point.at[axes[1]],
                                  .site = arcs[i].from,
                                  .across = DYNMESH_NONE,
                                  .twin = DYNMESH_NONE};
        arcs[i].next = site->first;
        site->first = i + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *best = &sites[arcs[i].to].first;
        double least = DBL_MAX;
        for (uint32_t *link = best; *link && (arcs[*best - 1].next || link != best);
             link = &arcs[*link - 1].next) {
            const float *to = sites[arcs[*link - 1].to].point.at;
            double swing = swing_of(&nodes[i], &nodes[*link - 1],
                                    &(dm_ring_node){.x = to[axes[0]], .y = to[axes[1]]});
            best = swing < least ? link : best;
            least = dm_lesser(least, swing);
        }
        nodes[i].next = *best - 1;
        nodes[*best - 1].previous = i;
        *best = arcs[*best - 1].next;
    }
}

static dm_loop trace_loop(dm_ring_node *nodes, uint32_t start) {
    dm_loop loop = {start,          DYNMESH_NONE,  0, nodes[start].x, nodes[start].x,
                    nodes[start].y, nodes[start].y};
    for (uint32_t at = start; !nodes[at].done; at = nodes[at].next) {
        dm_ring_node *node = &nodes[at];
        node->done = true;
        loop.area += turn_of(&nodes[start], node, &nodes[node->next]);
        loop.node = node->x > loop.right ? at : loop.node;
        loop.left = dm_lesser(loop.left, node->x);
        loop.right = dm_greater(loop.right, node->x);
        loop.bottom = dm_lesser(loop.bottom, node->y);
        loop.top = dm_greater(loop.top, node->y);
    }
    return loop;
}

static double span_of(const dm_ring_node *a, const dm_ring_node *b) {
    return fabs(a->x - b->x) + fabs(a->y - b->y);
}

// A point just inside a hole, by the middle of its longest side: its rim may touch other loops.
static dm_ring_node point_in_hole(const dm_ring_node *nodes, const dm_loop *hole, double blur) {
    const dm_ring_node *a = &nodes[hole->node];
    for (uint32_t at = a->next; at != hole->node; at = nodes[at].next) {
        a = span_of(&nodes[at], &nodes[nodes[at].next]) > span_of(a, &nodes[a->next]) ? &nodes[at]
                                                                                      : a;
    }
    const dm_ring_node *b = &nodes[a->next];
    double shift = 2 * blur / span_of(a, b);
    return (dm_ring_node){.x = (a->x + b->x) / 2 + (b->y - a->y) * shift,
                          .y = (a->y + b->y) / 2 - (b->x - a->x) * shift};
}

static bool winds_around(const dm_ring_node *nodes, uint32_t ring, dm_ring_node point) {
    int32_t winding = 0;
    uint32_t at = ring;
    do {
        const dm_ring_node *a = &nodes[at];
        const dm_ring_node *b = &nodes[a->next];
        if ((a->y <= point.y) != (b->y <= point.y) &&
            (turn_of(a, b, &point) > 0) == (b->y > a->y)) {
            winding += b->y > a->y ? 1 : -1;
        }
        at = a->next;
    } while (at != ring);
    return winding != 0;
}

static bool loop_holds(const dm_ring_node *nodes, const dm_loop *loop, const dm_loop *hole,
                       dm_ring_node point, double blur) {
    if (hole->left < loop->left - blur || hole->right > loop->right + blur ||
        hole->bottom < loop->bottom - blur || hole->top > loop->top + blur ||
        loop->area < -hole->area) {
        return false;
    }
    return winds_around(nodes, loop->node, point);
}

// ---- Bridges -----------------------------------------------------------------------------------

static bool opens_towards(const dm_ring_node *nodes, const dm_ring_node *node,
                          const dm_ring_node *point) {
    bool after_previous = turn_of(&nodes[node->previous], node, point) > 0;
    bool before_next = turn_of(node, &nodes[node->next], point) > 0;
    return turn_of(&nodes[node->previous], node, &nodes[node->next]) > 0
               ? after_previous && before_next
               : after_previous || before_next;
}

// The rightmost end of the first side that a ray to the right meets, and in `hit` where it does.
static uint32_t cast_right(const dm_ring_node *nodes, uint32_t ring, const dm_ring_node *from,
                           dm_ring_node *hit) {
    uint32_t found = ring;
    *hit = (dm_ring_node){.x = DBL_MAX, .y = from->y};
    uint32_t at = ring;
    do {
        const dm_ring_node *a = &nodes[at];
        const dm_ring_node *b = &nodes[a->next];
        if (a->y <= from->y && b->y >= from->y && a->y < b->y) {
            double x = a->x + (b->x - a->x) * ((from->y - a->y) / (b->y - a->y));
            if (x >= from->x && x < hit->x) {
                hit->x = x;
                found = a->y == from->y || (b->y != from->y && a->x > b->x) ? at : a->next;
            }
        }
        at = a->next;
    } while (at != ring);
    return found;
}

// That end is in sight, unless corners lie between it and the ray. Then the one nearest the ray is.
static uint32_t find_bridge(const dm_ring_node *nodes, uint32_t ring, const dm_ring_node *from) {
    dm_ring_node hit;
    uint32_t best = cast_right(nodes, ring, from, &hit);
    const dm_ring_node *end = &nodes[best];
    double side = end->y < from->y ? -1 : 1;
    double least = DBL_MAX;
    uint32_t at = ring;
    do {
        const dm_ring_node *node = &nodes[at];
        if (hit.x < DBL_MAX && node->x > from->x && node->x <= end->x &&
            side * (node->y - from->y) >= 0 && side * turn_of(&hit, end, node) >= 0 &&
            side * turn_of(end, from, node) >= 0 && opens_towards(nodes, node, from)) {
            double slope = fabs(node->y - from->y) / (node->x - from->x);
            best = slope < least || (slope == least && node->x < nodes[best].x) ? at : best;
            least = dm_lesser(least, slope);
        }
        at = node->next;
    } while (at != ring);
    return best;
}

// Takes the two nodes from `spare` on.
static void bridge_hole(dm_ring_node *nodes, uint32_t ring, uint32_t hole, uint32_t spare) {
    uint32_t outer = find_bridge(nodes, ring, &nodes[hole]);
    // `spare` runs to the hole and `spare` + 1 back, so that the old nodes keep their sides.
    const uint32_t ends[2] = {outer, hole};
    for (uint32_t i = 0; i < 2; i++) {
        dm_ring_node *node = &nodes[spare + i];
        *node = nodes[ends[i]];
        node->next = ends[!i];
        node->twin = spare + !i;
        nodes[node->previous].next = spare + i;
    }
    nodes[hole].previous = spare;
    nodes[outer].previous = spare + 1;
}

static bool lies_further_right(const void *left, const void *right) {
    const dm_loop *a = left;
    const dm_loop *b = right;
    return a->right != b->right ? a->right > b->right : a->node < b->node;
}

// ---- Ears --------------------------------------------------------------------------------------

typedef struct dm_clipping {
    dm_cutting *cut;
    dm_ring_node *nodes;
    double sign; // -1 for a hole that is in no loop
    double blur;
    const dm_sorted_node *blockers; // the corners that may not be convex, from left to right
    uint32_t blocker_count;
} dm_clipping;

static bool lies_further_left(const void *left, const void *right) {
    const dm_sorted_node *a = left;
    const dm_sorted_node *b = right;
    return a->x != b->x ? a->x < b->x : a->node < b->node;
}

static double corner_turn(const dm_clipping *job, const dm_ring_node *node) {
    return job->sign * turn_of(&job->nodes[node->previous], node, &job->nodes[node->next]);
}

static bool nodes_touch(const dm_clipping *job, const dm_ring_node *a, const dm_ring_node *b) {
    return a->site == b->site || span_of(a, b) < 2 * job->blur;
}

static bool is_not_right_of(const dm_clipping *job, const dm_ring_node *a, const dm_ring_node *b,
                            const dm_ring_node *point) {
    return job->sign * turn_of(a, b, point) >= -job->blur * span_of(a, b);
}

// A corner with a side of no length, or where the loop turns straight back. Clipping it covers
// nothing, and leaving it would make its neighbours look like ears.
static bool is_needle(const dm_clipping *job, const dm_ring_node *b) {
    const dm_ring_node *a = &job->nodes[b->previous];
    const dm_ring_node *c = &job->nodes[b->next];
    return nodes_touch(job, a, b) || nodes_touch(job, b, c) ||
           (fabs(turn_of(a, b, c)) <= job->blur * dm_greater(span_of(a, b), span_of(b, c)) &&
            (a->x - b->x) * (c->x - b->x) + (a->y - b->y) * (c->y - b->y) > 0);
}

static bool is_ear(const dm_clipping *job, const dm_ring_node *b) {
    const dm_ring_node *a = &job->nodes[b->previous];
    const dm_ring_node *c = &job->nodes[b->next];
    if (corner_turn(job, b) <= job->blur * span_of(a, c)) {
        return false;
    }
    double left = dm_lesser(dm_lesser(a->x, b->x), c->x) - job->blur;
    double right = dm_greater(dm_greater(a->x, b->x), c->x) + job->blur;
    uint32_t at = 0;
    for (uint32_t end = job->blocker_count; at < end;) {
        uint32_t middle = at + (end - at) / 2;
        at = job->blockers[middle].x < left ? middle + 1 : at;
        end = at > middle ? end : middle;
    }
    bool pinched = false;
    for (; at < job->blocker_count && job->blockers[at].x <= right; at++) {
        const dm_ring_node *node = &job->nodes[job->blockers[at].node];
        if (!node->done && node != a && node != b && node != c &&
            is_not_right_of(job, c, a, node) && is_not_right_of(job, a, b, node) &&
            is_not_right_of(job, b, c, node)) {
            if (!nodes_touch(job, node, a) && !nodes_touch(job, node, b) &&
                !nodes_touch(job, node, c)) {
                return false;
            }
            pinched = true;
        }
    }
    // A bend in a passage of no width looks like an ear, but is outside the loop.
    return !pinched || job->blur <= 0 ||
           winds_around(
               job->nodes, b->next,
               (dm_ring_node){.x = (a->x + b->x + c->x) / 3, .y = (a->y + b->y + c->y) / 3});
}

// A node's side becomes `side` of a triangle.
static void join_side(const dm_clipping *job, const dm_ring_node *node, uint32_t side) {
    uint32_t *across = DM_ITEMS(job->cut, uint32_t, DM_FILL_ACROSS);
    across[side] = node->across;
    if (node->across != DYNMESH_NONE) {
        across[node->across] = side;
    } else if (node->twin != DYNMESH_NONE) {
        job->nodes[node->twin].across = side;
    }
}

// Triangles hold nodes until they have been flipped.
static void clip_ear(const dm_clipping *job, uint32_t ear, bool last) {
    dm_ring_node *b = &job->nodes[ear];
    dm_ring_node *a = &job->nodes[b->previous];
    uint32_t side = dm_cut_count(job->cut, DM_FILL_ACROSS);
    uint32_t *corners = DM_ADD(job->cut, uint32_t, DM_FILLED, 3);
    uint32_t *across = DM_ADD(job->cut, uint32_t, DM_FILL_ACROSS, 3);
    if (corners && across) {
        corners[0] = b->previous;
        corners[1] = ear;
        corners[2] = b->next;
        across[2] = DYNMESH_NONE;
        join_side(job, a, side);
        join_side(job, b, side + 1);
        if (last) {
            join_side(job, &job->nodes[b->next], side + 2);
        }
    }
    a->across = side + 2;
    a->twin = DYNMESH_NONE;
    a->next = b->next;
    job->nodes[b->next].previous = b->previous;
    b->done = true;
}

static uint32_t find_blockers(dm_clipping *job, uint32_t ring) {
    uint32_t count = 0;
    uint32_t at = ring;
    dm_cut_truncate(job->cut, DM_FILL_ORDER, 0);
    do {
        dm_sorted_node *blocker = job->blur > 0 || corner_turn(job, &job->nodes[at]) <= 0
                                      ? DM_ADD(job->cut, dm_sorted_node, DM_FILL_ORDER, 1)
                                      : NULL;
        if (blocker) {
            *blocker = (dm_sorted_node){job->nodes[at].x, at};
        }
        job->nodes[at].done = false;
        at = job->nodes[at].next;
        count++;
    } while (at != ring);
    job->blocker_count = dm_cut_count(job->cut, DM_FILL_ORDER);
    dm_sorted_node *blockers = DM_ITEMS(job->cut, dm_sorted_node, DM_FILL_ORDER);
    dynmesh__sort(blockers, job->blocker_count, sizeof *blockers, lies_further_left);
    job->blockers = blockers;
    return count;
}

// Looks at `span` corners from `at` on, and again at those beside each that it clips. Gives a
// corner that is left.
static uint32_t clip_needles(const dm_clipping *job, uint32_t at, uint32_t span, uint32_t *count) {
    while (span && *count > 3 && !job->cut->failed) {
        if (is_needle(job, &job->nodes[at])) {
            clip_ear(job, at, false);
            --*count;
            at = job->nodes[at].previous;
            span = dm_max(span, 2);
        } else {
            at = job->nodes[at].next;
            span--;
        }
    }
    return at;
}

static void clip_ears(dm_clipping *job, uint32_t at) {
    uint32_t improper = 0;
    uint32_t count = find_blockers(job, at);
    for (uint32_t span = count; count > 2 && !job->cut->failed; count--, span = 2) {
        at = clip_needles(job, at, span, &count); // this skips a corner, which keeps the ears small
        // A loop that has often had no ear gets a shorter search, so that it is not cubic.
        uint32_t tries = improper > 8 ? dm_min(count, 64) : count;
        uint32_t smallest = at;
        for (; tries && count > 3 && !is_ear(job, &job->nodes[at]);
             tries--, at = job->nodes[at].next) {
            smallest = fabs(corner_turn(job, &job->nodes[at])) <
                               fabs(corner_turn(job, &job->nodes[smallest]))
                           ? at
                           : smallest;
        }
        improper += !tries;
        at = tries ? at : smallest;
        clip_ear(job, at, count == 3);
        at = job->nodes[at].previous;
    }
}

// ---- Flips -------------------------------------------------------------------------------------

// For the triangles (a, b, c) and (b, a, d).
static bool should_flip(const dm_ring_node *a, const dm_ring_node *b, const dm_ring_node *c,
                        const dm_ring_node *d) {
    double near_area = turn_of(a, b, c);
    double far_area = turn_of(b, a, d);
    double at_c = (a->x - c->x) * (b->x - c->x) + (a->y - c->y) * (b->y - c->y);
    double at_d = (a->x - d->x) * (b->x - d->x) + (a->y - d->y) * (b->y - d->y);
    return c->site != d->site && turn_of(a, d, c) > 0 && turn_of(b, c, d) > 0 &&
           (near_area <= 0 || far_area <= 0 ||
            at_c * far_area + at_d * near_area < -0.02 * near_area * far_area);
}

static void set_across(uint32_t *across, uint32_t side, uint32_t other) {
    across[side] = other;
    if (other != DYNMESH_NONE) {
        across[other] = side;
    }
}

static void flip_sides(dm_cutting *cut, const dm_ring_node *nodes, uint32_t *corners) {
    uint32_t *across = DM_ITEMS(cut, uint32_t, DM_FILL_ACROSS);
    uint32_t count = dm_cut_count(cut, DM_FILL_ACROSS);
    bool flipped = true;
    for (uint32_t sweep = 0; flipped && sweep < 64; sweep++) {
        flipped = false;
        for (uint32_t ab = 0; ab < count; ab++) {
            uint32_t ba = across[ab];
            if (ba == DYNMESH_NONE || ba / 3 <= ab / 3) {
                continue;
            }
            uint32_t bc = dm_next_corner(ab);
            uint32_t ad = dm_next_corner(ba);
            uint32_t c = corners[dm_previous_corner(ab)];
            uint32_t d = corners[dm_previous_corner(ba)];
            if (should_flip(&nodes[corners[ab]], &nodes[corners[bc]], &nodes[c], &nodes[d])) {
                const uint32_t beyond[2] = {across[ad], across[bc]};
                corners[bc] = d;
                corners[ad] = c;
                set_across(across, ab, beyond[0]);
                set_across(across, ba, beyond[1]);
                set_across(across, bc, ad);
                flipped = true;
            }
        }
    }
}

// ---- The whole ---------------------------------------------------------------------------------

static void bridge_holes(dm_cutting *cut, dm_ring_node *nodes, uint32_t spare, double blur) {
    dm_loop *loops = DM_ITEMS(cut, dm_loop, DM_FILL_LOOPS);
    uint32_t count = dm_cut_count(cut, DM_FILL_LOOPS);
    dynmesh__sort(loops, count, sizeof *loops, lies_further_right);
    for (dm_loop *hole = loops; hole < loops + count; hole++) {
        const dm_ring_node point = hole->area < 0 ? point_in_hole(nodes, hole, blur) : *nodes;
        for (uint32_t i = 0; i < count && hole->area < 0; i++) {
            if ((hole->outer == DYNMESH_NONE || loops[i].area < loops[hole->outer].area) &&
                loop_holds(nodes, &loops[i], hole, point, blur)) {
                hole->outer = i;
            }
        }
    }
    for (const dm_loop *hole = loops; hole < loops + count; hole++) {
        if (hole->outer != DYNMESH_NONE) {
            bridge_hole(nodes, loops[hole->outer].node, hole->node, spare);
            spare += 2;
        }
    }
}

// Turns the triangles from `first` on from nodes into sites, and drops those that repeat one.
static void name_sites(dm_cutting *cut, const dm_ring_node *nodes, uint32_t first) {
    uint32_t *corners = DM_ITEMS(cut, uint32_t, DM_FILLED);
    uint32_t kept = first;
    for (uint32_t at = first; at < dm_cut_count(cut, DM_FILLED); at += 3) {
        for (uint32_t c = 0; c < 3; c++) {
            corners[kept + c] = nodes[corners[at + c]].site;
        }
        kept += dm_is_collapsed(corners + kept) ? 0 : 3;
    }
    dm_cut_truncate(cut, DM_FILLED, kept);
}

// About how wide the widest triangle is, of those from `first` on that face the wrong way.
static double fold_width(const dm_cutting *cut, const dm_ring_node *nodes, uint32_t first) {
    const uint32_t *corners = DM_ITEMS(cut, uint32_t, DM_FILLED);
    double width = 0;
    for (uint32_t at = first; at < dm_cut_count(cut, DM_FILLED); at += 3) {
        const dm_ring_node *a = &nodes[corners[at]];
        const dm_ring_node *b = &nodes[corners[at + 1]];
        const dm_ring_node *c = &nodes[corners[at + 2]];
        double turn = turn_of(a, b, c);
        width = turn < 0 ? dm_greater(width, -turn / (span_of(a, b) + span_of(a, c))) : width;
    }
    return width;
}

// Gives the width of the worst fold.
static double fill_with_blur(dm_cutting *cut, dm_arc *arcs, uint32_t count, dm_d3 normal,
                             double blur) {
    dm_cut_truncate(cut, DM_FILL_NODES, 0);
    dm_cut_truncate(cut, DM_FILL_LOOPS, 0);
    dm_cut_truncate(cut, DM_FILL_ACROSS, 0);
    dm_ring_node *nodes =
        count ? DM_ADD(cut, dm_ring_node, DM_FILL_NODES, (size_t)2 * count) : NULL;
    if (!nodes) {
        return 0;
    }
    // Dropping an axis keeps the coordinates floats, whose turns doubles get right.
    uint32_t axis = fabs(normal.at[1]) > fabs(normal.at[0]);
    axis = fabs(normal.at[2]) > fabs(normal.at[axis]) ? 2 : axis;
    bool mirrored = normal.at[axis] < 0;
    link_nodes(cut, arcs, count, nodes,
               (const uint32_t[2]){(axis + 1 + mirrored) % 3, (axis + 2 - mirrored) % 3});
    for (uint32_t i = 0; i < count; i++) {
        dm_loop *loop = nodes[i].done ? NULL : DM_ADD(cut, dm_loop, DM_FILL_LOOPS, 1);
        if (loop) {
            *loop = trace_loop(nodes, i);
        }
    }
    bridge_holes(cut, nodes, count, blur);
    uint32_t first = dm_cut_count(cut, DM_FILLED);
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_FILL_LOOPS); i++) {
        const dm_loop *loop = &DM_ITEMS(cut, dm_loop, DM_FILL_LOOPS)[i];
        if (loop->outer == DYNMESH_NONE && !(loop->area < 0 && cut->skips_stray_holes)) {
            clip_ears(&(dm_clipping){cut, nodes, loop->area < 0 ? -1 : 1, blur, NULL, 0},
                      loop->node);
        }
    }
    if (cut->failed || first == dm_cut_count(cut, DM_FILLED)) {
        return 0;
    }
    flip_sides(cut, nodes, DM_ITEMS(cut, uint32_t, DM_FILLED) + first);
    double fold = fold_width(cut, nodes, first);
    name_sites(cut, nodes, first);
    return fold;
}

static double blur_of_outline(const dm_cutting *cut, const dm_arc *arcs, uint32_t count) {
    double size = 0;
    for (uint32_t i = 0; i < count; i++) {
        size = dm_greater(size, dm_largest_part(dm_site_point(cut, arcs[i].from)));
    }
    const dm_rounding rounding = dynmesh__rounding_across(cut->layout, (dm_d3){{1, 1, 1}});
    return rounding.fixed + 2 * rounding.relative * size;
}

void dynmesh__fill_outline(dm_cutting *cut, dm_arc *arcs, uint32_t count, dm_d3 normal) {
    uint32_t first = dm_cut_count(cut, DM_FILLED);
    double fold = fill_with_blur(cut, arcs, count, normal, 0);
    double blur = fold > 0 ? blur_of_outline(cut, arcs, count) : 0;
    if (fold > blur) {
        dm_cut_truncate(cut, DM_FILLED, first);
        if (fill_with_blur(cut, arcs, count, normal, blur) > fold) {
            dm_cut_truncate(cut, DM_FILLED, first);
            (void)fill_with_blur(cut, arcs, count, normal, 0);
        }
    }
}
