// Finds the island that each cavity lies in. One point of each cavity, its probe, goes in a k-d
// tree. Each triangle of the other islands then looks up the probes whose rays it might cross.
#include "../base/sort.h"
#include "islands.h"

// The tree is an array, in which the middle of each range splits it.
typedef struct dm_cavity {
    dm_island *island;
    double key;      // its probe's coordinate along `axis`
    double nearest;  // the distance to the nearest open surface so far
    uint32_t number; // of the island
    int32_t winding; // of the solid that is being tried
    int axis;
} dm_cavity;

typedef struct dm_housing {
    const dm_soup *soup;
    const dm_face_groups *groups;
    dm_island *islands;
    dm_cavity *cavities;
    uint32_t count;
    uint32_t host;    // the island that is being tried
    bool wanted;      // it may hold some cavity
    dm_d3 corners[3]; // of one of its triangles
    int axis;         // of the rays
} dm_housing;

static dm_island_box box_with_point(dm_island_box box, dm_d3 point) {
    for (int axis = 0; axis < 3; axis++) {
        box.min.at[axis] = dm_lesser(box.min.at[axis], point.at[axis]);
        box.max.at[axis] = dm_greater(box.max.at[axis], point.at[axis]);
    }
    return box;
}

static bool box_has_point(const dm_island_box *box, dm_d3 point) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) {
        inside &= box->min.at[axis] <= point.at[axis] && point.at[axis] <= box->max.at[axis];
    }
    return inside;
}

static void measure_island(const dm_housing *housing, uint32_t number) {
    const dm_soup *soup = housing->soup;
    const dm_face_groups *groups = housing->groups;
    dm_island *island = &housing->islands[number];
    dm_d3 origin =
        dm_soup_place(soup, soup->faces[groups->faces[groups->starts[number]]].places[0]);
    double largest = -1;
    island->box = (dm_island_box){origin, origin};
    for (uint32_t i = groups->starts[number]; i < groups->starts[number + 1]; i++) {
        dm_d3 p[3];
        dm_soup_corners(soup, groups->faces[i], (dm_d3){{0}}, p);
        dm_d3 normal = dm_d3_face(p[0], p[1], p[2]);
        island->volume += dm_d3_dot(dm_d3_sub(p[0], origin), normal) / 6;
        island->box = box_with_point(box_with_point(box_with_point(island->box, p[0]), p[1]), p[2]);
        if (dm_d3_square(normal) > largest) {
            largest = dm_d3_square(normal);
            island->probe = dm_d3_scale(dm_d3_add(dm_d3_add(p[0], p[1]), p[2]), 1.0 / 3);
        }
    }
}

// ---- The tree ----------------------------------------------------------------------------------

static bool cavity_comes_before(const void *a, const void *b) {
    return ((const dm_cavity *)a)->key < ((const dm_cavity *)b)->key;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
static void build_cavity_tree(dm_cavity *cavities, uint32_t count) {
    if (!count) {
        return;
    }
    dm_island_box box = {cavities->island->probe, cavities->island->probe};
    for (uint32_t i = 1; i < count; i++) {
        box = box_with_point(box, cavities[i].island->probe);
    }
    dm_d3 size = dm_d3_sub(box.max, box.min);
    int axis = size.at[1] > size.at[0];
    axis = size.at[2] > size.at[axis] ? 2 : axis;
    for (uint32_t i = 0; i < count; i++) {
        cavities[i].axis = axis;
        cavities[i].key = cavities[i].island->probe.at[axis];
    }
    dynmesh__sort(cavities, count, sizeof *cavities, cavity_comes_before);
    build_cavity_tree(cavities, count / 2);
    build_cavity_tree(cavities + count / 2 + 1, count - count / 2 - 1);
}

typedef void dm_cavity_visitor(dm_housing *housing, dm_cavity *cavity);

// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
static void visit_cavities(dm_housing *housing, dm_cavity *cavities, uint32_t count,
                           const dm_island_box *box, dm_cavity_visitor *visit) {
    if (!count) {
        return;
    }
    dm_cavity *middle = &cavities[count / 2];
    if (box_has_point(box, middle->island->probe)) {
        visit(housing, middle);
    }
    if (box->min.at[middle->axis] <= middle->key) {
        visit_cavities(housing, cavities, count / 2, box, visit);
    }
    if (box->max.at[middle->axis] >= middle->key) {
        visit_cavities(housing, middle + 1, count - count / 2 - 1, box, visit);
    }
}

// ---- Rays --------------------------------------------------------------------------------------

// Whether the line through the probe crosses the triangle: 1 if that faces along the axis, -1 if it
// faces against it, or else 0. An edge is worked out from its lower end, whichever triangle asks,
// so a line through an edge or a corner crosses the surface once.
static int cross_at_probe(const dm_housing *housing, dm_d3 probe, double *distance) {
    const dm_d3 *p = housing->corners;
    int u = (housing->axis + 1) % 3;
    int v = (housing->axis + 2) % 3;
    int winding = 0;
    for (int c = 0; c < 3; c++) {
        bool rises = p[c].at[v] < p[(c + 1) % 3].at[v];
        dm_d3 low = dm_d3_sub(p[rises ? c : (c + 1) % 3], probe);
        dm_d3 high = dm_d3_sub(p[rises ? (c + 1) % 3 : c], probe);
        if (low.at[v] <= 0 && high.at[v] > 0 && low.at[u] * high.at[v] > low.at[v] * high.at[u]) {
            winding += rises ? 1 : -1;
        }
    }
    dm_d3 normal = dm_d3_face(p[0], p[1], p[2]);
    double slope = normal.at[housing->axis];
    dm_d3 to_corner = dm_d3_sub(p[0], probe);
    *distance = slope != 0 ? dm_d3_dot(normal, to_corner) / slope : to_corner.at[housing->axis];
    return winding;
}

// Visits the probes in line with each of the host's triangles, from `low` to `high` on the axis.
static void cast_at_host(dm_housing *housing, double low, double high, dm_cavity_visitor *visit) {
    const dm_face_groups *groups = housing->groups;
    dm_d3 *p = housing->corners;
    for (uint32_t i = groups->starts[housing->host]; i < groups->starts[housing->host + 1]; i++) {
        dm_soup_corners(housing->soup, groups->faces[i], (dm_d3){{0}}, p);
        dm_island_box box = box_with_point(box_with_point((dm_island_box){p[0], p[0]}, p[1]), p[2]);
        box.min.at[housing->axis] = low;
        box.max.at[housing->axis] = high;
        visit_cavities(housing, housing->cavities, housing->count, &box, visit);
    }
}

// ---- Closed hosts ------------------------------------------------------------------------------

static bool host_is_tighter(const dm_housing *housing, const dm_cavity *cavity) {
    const dm_island *host = &housing->islands[housing->host];
    const dm_island *island = cavity->island;
    return box_has_point(&host->box, island->box.min) &&
           box_has_point(&host->box, island->box.max) &&
           (island->owner == cavity->number ||
            host->volume < housing->islands[island->owner].volume);
}

static void start_winding(dm_housing *housing, dm_cavity *cavity) {
    cavity->winding = 0;
    housing->wanted |= host_is_tighter(housing, cavity);
}

static void add_winding(dm_housing *housing, dm_cavity *cavity) {
    double distance;
    int winding = cross_at_probe(housing, cavity->island->probe, &distance);
    cavity->winding += distance >= 0 ? winding : 0;
}

static void finish_winding(dm_housing *housing, dm_cavity *cavity) {
    if (cavity->winding > 0 && host_is_tighter(housing, cavity)) {
        cavity->island->owner = housing->host;
    }
}

static void try_closed_host(dm_housing *housing) {
    const dm_island_box *box = &housing->islands[housing->host].box;
    housing->wanted = false;
    visit_cavities(housing, housing->cavities, housing->count, box, start_winding);
    if (housing->wanted) {
        // Along its shortest side, where the fewest probes are in line.
        dm_d3 size = dm_d3_sub(box->max, box->min);
        int axis = size.at[1] < size.at[0];
        axis = size.at[2] < size.at[axis] ? 2 : axis;
        housing->axis = axis;
        cast_at_host(housing, box->min.at[axis], box->max.at[axis], add_winding);
        visit_cavities(housing, housing->cavities, housing->count, box, finish_winding);
    }
}

// ---- Open hosts --------------------------------------------------------------------------------

// An open surface is solid behind its triangles, so the nearest of them decides.
static void meet_open_host(dm_housing *housing, dm_cavity *cavity) {
    double distance;
    int winding = cross_at_probe(housing, cavity->island->probe, &distance);
    if (winding && fabs(distance) < cavity->nearest) {
        cavity->nearest = fabs(distance);
        cavity->island->owner = winding * distance > 0 ? housing->host : cavity->number;
    }
}

static void try_open_host(dm_housing *housing) {
    for (housing->axis = 0; housing->axis < 3; housing->axis++) {
        cast_at_host(housing, -DBL_MAX, DBL_MAX, meet_open_host);
    }
}

// Makes the tree of the cavities that have no host yet.
static void plant_cavities(dm_housing *housing) {
    housing->count = 0;
    for (uint32_t i = 0; i < housing->groups->count; i++) {
        dm_island *island = &housing->islands[i];
        if (!island->open && island->volume < 0 && island->owner == i) {
            housing->cavities[housing->count++] =
                (dm_cavity){.island = island, .nearest = DBL_MAX, .number = i};
        }
    }
    build_cavity_tree(housing->cavities, housing->count);
}

bool dynmesh__house_cavities(const dm_soup *soup, const dm_face_groups *groups,
                             dm_island *islands) {
    dm_housing housing = {.soup = soup, .groups = groups, .islands = islands};
    housing.cavities =
        dm_soup_list(soup->cutter, DM_ISLAND_CAVITIES, sizeof(dm_cavity), groups->count, 0);
    if (!housing.cavities) {
        return false;
    }
    for (uint32_t i = 0; i < groups->count; i++) {
        measure_island(&housing, i);
    }
    plant_cavities(&housing);
    for (housing.host = 0; housing.host < groups->count; housing.host++) {
        if (!islands[housing.host].open && islands[housing.host].volume > 0) {
            try_closed_host(&housing);
        }
    }
    plant_cavities(&housing);
    for (housing.host = 0; housing.count && housing.host < groups->count; housing.host++) {
        if (islands[housing.host].open) {
            try_open_host(&housing);
        }
    }
    return true;
}
