// The walls of a carve: the part of the shape's surface that is inside the mesh.
//
// The rim runs over the shape's faces. Wherever it goes from one face to another, the shape's edge
// between them goes into the mesh or out of it. Counting those crossings along the edges gives each
// stretch's winding, but for one constant, which a ray through the mesh settles.
#include "carve.h"

#include "../base/sort.h"

// A site on an edge of the shape.
typedef struct dm_stop {
    uint32_t edge;
    uint32_t site;
    double along;
    int32_t jump;
} dm_stop;

typedef struct dm_polytope {
    dm_face *faces;
    dm_corner *corners;
    dm_polytope_edge *edges;
    uint32_t edge_count;
} dm_polytope;

// Gives each arc of the rim its face. One that is on none is a border of the mesh, and is dropped.
static bool list_rim(dm_carving *job, const dm_polytope *shape) {
    dm_cutting *cut = &job->cut;
    bool closed = true;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_RIM_MAP); i++) {
        dm_entry arc = DM_ITEMS(cut, dm_entry, DM_RIM_MAP)[i];
        double least = DBL_MAX;
        for (uint32_t face = 0; face < job->face_count && arc.value; face++) {
            const dm_plane *plane = &shape->faces[face].plane;
            double off = dm_greater(fabs(dm_height_over(plane, dm_site_point(cut, arc.key[1]))),
                                    fabs(dm_height_over(plane, dm_site_point(cut, arc.key[2]))));
            if (shape->faces[face].exists && off < least) {
                least = off;
                arc.key[0] = face;
            }
        }
        closed = closed && (!arc.value || least <= 3 * job->margin);
        dynmesh__list_arcs(cut, &arc, least <= 3 * job->margin ? (int32_t)arc.value : 0);
    }
    return !cut->failed && dynmesh__keep_closed(cut) && closed;
}

// A corner takes the site of a point of the rim, or of another corner, that is as good as on it.
static void place_corners(dm_carving *job, const dm_polytope *shape) {
    dm_cutting *cut = &job->cut;
    const dm_arc *rim = DM_ITEMS(cut, dm_arc, DM_ARCS);
    double reach = job->margin * job->margin * (dm_has_plain_positions(cut->layout) ? 4 : 1);
    dm_cut_truncate(cut, DM_CARVE_NUMBERS, 0);
    for (uint32_t i = 0; i < 2 * shape->edge_count && !cut->failed; i++) {
        dm_corner *corner = &shape->corners[shape->edges[i / 2].corners[i % 2]];
        uint32_t arcs = dm_cut_count(cut, DM_ARCS);
        uint32_t site = DYNMESH_NONE;
        double least = reach;
        for (uint32_t at = 0; !corner->wound && at < arcs + dm_cut_count(cut, DM_CARVE_NUMBERS);
             at++) {
            uint32_t other =
                at < arcs ? rim[at].from : DM_ITEMS(cut, uint32_t, DM_CARVE_NUMBERS)[at - arcs];
            double off = dm_d3_square(dm_d3_sub(dm_site_point(cut, other), corner->point));
            site = off < least ? other : site;
            least = dm_lesser(least, off);
        }
        if (!corner->wound) {
            corner->site = site == DYNMESH_NONE ? dynmesh__site_near(cut, corner->point) : site;
            corner->wound = true;
            dm_cut_note(cut, DM_CARVE_NUMBERS, corner->site);
        }
    }
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_CORNERS); i++) {
        shape->corners[i].wound = false;
    }
}

// ---- Crossings ---------------------------------------------------------------------------------

// The square of a point's distance from an edge, and how far along that it is, from 0 to 1.
static double distance_to_edge(const dm_polytope *shape, const dm_polytope_edge *edge, dm_d3 point,
                               double *along) {
    const dm_d3 start = shape->corners[edge->corners[0]].point;
    const dm_d3 way = dm_d3_sub(shape->corners[edge->corners[1]].point, start);
    const dm_d3 offset = dm_d3_sub(point, start);
    double length = dm_d3_square(way);
    *along = length > 0 ? dm_lesser(dm_greater(dm_d3_dot(offset, way) / length, 0), 1) : 0;
    return dm_d3_square(dm_d3_along(offset, way, -*along));
}

static void add_stop(dm_cutting *cut, const dm_polytope *shape, uint32_t number, uint32_t site,
                     int32_t jump) {
    dm_polytope_edge *edge = &shape->edges[number];
    dm_stop *stop = DM_ADD(cut, dm_stop, DM_CARVE_STOPS, 1);
    if (stop) {
        *stop = (dm_stop){number, site, 0, jump};
        (void)distance_to_edge(shape, edge, dm_site_point(cut, site), &stop->along);
        stop->along = site == shape->corners[edge->corners[0]].site   ? -1
                      : site == shape->corners[edge->corners[1]].site ? 2
                                                                      : stop->along;
        edge->jump += jump;
    }
}

// Spreads from a face over the edges within `reach` of a point. Each face that is reached has in
// `route` the edge that leads back, plus 1.
static bool find_route(const dm_carving *job, const dm_polytope *shape, dm_d3 point, uint32_t from,
                       uint32_t to, double reach) {
    for (uint32_t face = 0; face < job->face_count; face++) {
        shape->faces[face].route = face == to ? DYNMESH_NONE : 0;
    }
    for (bool spreading = true; spreading && !shape->faces[from].route;) {
        spreading = false;
        for (uint32_t i = 0; i < shape->edge_count; i++) {
            dm_face *sides[2] = {&shape->faces[shape->edges[i].faces[0]],
                                 &shape->faces[shape->edges[i].faces[1]]};
            double along;
            if (!sides[0]->route != !sides[1]->route &&
                distance_to_edge(shape, &shape->edges[i], point, &along) <= reach * reach) {
                sides[sides[0]->route != 0]->route = i + 1;
                spreading = true;
            }
        }
    }
    return shape->faces[from].route != 0;
}

// The rim goes from one face to another at a site, `times` over. At a corner they may share no
// edge, and it then crosses those between them.
static bool cross_faces(dm_carving *job, const dm_polytope *shape, uint32_t site, uint32_t from,
                        uint32_t to, int32_t times) {
    double reach = 2 * job->margin;
    for (uint32_t tries = 0;
         !find_route(job, shape, dm_site_point(&job->cut, site), from, to, reach); tries++) {
        reach *= 4;
        if (tries == 16) {
            return false;
        }
    }
    while (from != to) {
        uint32_t edge = shape->faces[from].route - 1;
        bool from_left = shape->edges[edge].faces[0] == from;
        add_stop(&job->cut, shape, edge, site, from_left ? -times : times);
        from = shape->edges[edge].faces[from_left];
    }
    return true;
}

// A site that only touches an edge stops there too, so that arcs along the edge cancel.
static void touch_edges(dm_carving *job, const dm_polytope *shape, const dm_arc *arc) {
    const dm_d3 point = dm_site_point(&job->cut, arc->from);
    for (uint32_t i = 0; i < shape->edge_count; i++) {
        const dm_polytope_edge *edge = &shape->edges[i];
        double along;
        if ((edge->faces[0] == arc->region || edge->faces[1] == arc->region) &&
            distance_to_edge(shape, edge, point, &along) <= 2 * job->margin * job->margin &&
            along > 0 && along < 1) {
            add_stop(&job->cut, shape, i, arc->from, 0);
        }
    }
}

// Each site has a home: the face of one of its arcs. The others go there, or come from there.
static bool find_crossings(dm_carving *job, const dm_polytope *shape) {
    dm_cutting *cut = &job->cut;
    const dm_arc *rim = DM_ITEMS(cut, dm_arc, DM_ARCS);
    dm_site *sites = DM_ITEMS(cut, dm_site, DM_SITES);
    uint32_t count = dm_cut_count(cut, DM_ARCS);
    for (uint32_t i = 0; i < count; i++) {
        sites[rim[i].from].first = rim[i].region;
    }
    bool routed = true;
    for (const dm_arc *arc = rim; arc < rim + count && routed; arc++) {
        touch_edges(job, shape, arc);
        routed = (sites[arc->to].first == arc->region ||
                  cross_faces(job, shape, arc->to, arc->region, sites[arc->to].first, 1)) &&
                 (sites[arc->from].first == arc->region ||
                  cross_faces(job, shape, arc->from, arc->region, sites[arc->from].first, -1));
    }
    for (uint32_t i = 0; i < count; i++) {
        sites[rim[i].from].first = 0;
    }
    return routed;
}

// False if two ways round to a corner disagree.
static bool wind_corners(const dm_polytope *shape) {
    shape->corners[shape->edges->corners[0]].wound = true;
    for (bool spreading = true; spreading;) {
        spreading = false;
        for (const dm_polytope_edge *edge = shape->edges; edge < shape->edges + shape->edge_count;
             edge++) {
            dm_corner *a = &shape->corners[edge->corners[0]];
            dm_corner *b = &shape->corners[edge->corners[1]];
            if (a->wound != b->wound) {
                *(a->wound ? &b->winding : &a->winding) =
                    a->wound ? a->winding + edge->jump : b->winding - edge->jump;
                a->wound = b->wound = spreading = true;
            }
        }
    }
    for (const dm_polytope_edge *edge = shape->edges; edge < shape->edges + shape->edge_count;
         edge++) {
        if (shape->corners[edge->corners[0]].winding + edge->jump !=
            shape->corners[edge->corners[1]].winding) {
            return false;
        }
    }
    return true;
}

static bool stops_earlier(const void *left, const void *right) {
    const dm_stop *a = left;
    const dm_stop *b = right;
    return a->edge != b->edge     ? a->edge < b->edge
           : a->along != b->along ? a->along < b->along
                                  : a->site < b->site;
}

// Adds each stretch of the shape's edges to its two walls: by its winding, or `constant` times.
// Gives the fewest times, of the stretches that are too long to come from rounding.
static int32_t sum_stretches(dm_carving *job, const dm_polytope *shape, bool by_winding,
                             int32_t constant) {
    dm_cutting *cut = &job->cut;
    int32_t fewest = INT32_MAX;
    const dm_stop *stop = DM_ITEMS(cut, dm_stop, DM_CARVE_STOPS);
    uint32_t left = dm_cut_count(cut, DM_CARVE_STOPS);
    for (uint32_t i = 0; i < shape->edge_count; i++) {
        const dm_polytope_edge *edge = &shape->edges[i];
        int32_t times = by_winding ? shape->corners[edge->corners[0]].winding : constant;
        uint32_t from = shape->corners[edge->corners[0]].site;
        for (bool stops = true; stops; left -= stops) {
            stops = left && stop->edge == i;
            uint32_t to = stops ? stop->site : shape->corners[edge->corners[1]].site;
            dynmesh__sum_arc(cut, DM_ARC_MAP, edge->faces[0], to, from, times);
            dynmesh__sum_arc(cut, DM_ARC_MAP, edge->faces[1], from, to, times);
            const dm_d3 way = dm_d3_sub(dm_site_point(cut, to), dm_site_point(cut, from));
            fewest = times < fewest && dm_largest_part(way) > 64 * job->margin ? times : fewest;
            from = to;
            if (stops) {
                times += by_winding ? stop->jump : 0;
                stop++;
            }
        }
    }
    return fewest;
}

// ---- The constant ------------------------------------------------------------------------------

// A line through a point, along an axis, and how often the point is inside by what the line meets
// ahead and behind.
typedef struct dm_probe {
    dm_d3 point;
    uint32_t axis;
    int32_t windings[2];
} dm_probe;

// Which side of an edge the line passes. The reverse edge always gets the opposite answer.
static int32_t passes_left(const double a[2], const double b[2]) {
    double left = a[0] * b[1];
    double right = a[1] * b[0];
    return left != right  ? (left > right ? 1 : -1)
           : a[1] != b[1] ? (a[1] > b[1] ? 1 : -1)
                          : (b[0] > a[0]) - (b[0] < a[0]);
}

static void probe_triangle(dm_probe *probe, dm_d3 a, dm_d3 b, dm_d3 c, int32_t times) {
    const dm_d3 corners[3] = {dm_d3_sub(a, probe->point), dm_d3_sub(b, probe->point),
                              dm_d3_sub(c, probe->point)};
    double flat[3][2];
    for (uint32_t i = 0; i < 3; i++) {
        flat[i][0] = corners[i].at[(probe->axis + 1) % 3];
        flat[i][1] = corners[i].at[(probe->axis + 2) % 3];
    }
    int32_t facing = passes_left(flat[0], flat[1]);
    if (facing && passes_left(flat[1], flat[2]) == facing &&
        passes_left(flat[2], flat[0]) == facing) {
        bool behind = dm_d3_dot(corners[0], dm_d3_cross(corners[1], corners[2])) * facing < 0;
        probe->windings[behind] += behind ? -facing * times : facing * times;
    }
}

// Of a few points inside the shape, the one that is furthest from the planes of what is inside.
static dm_probe place_probe(const dm_carving *job, const dm_polytope *shape) {
    const dm_cutting *cut = &job->cut;
    const dm_clipped *clipped = DM_ITEMS(cut, dm_clipped, DM_CARVE_CLIPPED);
    const dm_d3 size = dm_d3_sub(dm_d3_load(job->mesh_box.max), dm_d3_load(job->mesh_box.min));
    dm_probe probe = {.axis = size.at[1] < size.at[0]};
    probe.axis = size.at[2] < size.at[probe.axis] ? 2 : probe.axis;
    double most = -1;
    for (uint32_t i = 0; i < 4 && most < 1024 * job->margin * job->margin; i++) {
        dm_d3 point = job->middle;
        for (uint32_t k = 0; k < 3; k++) {
            const dm_d3 corner =
                shape->corners[shape->edges[(7 * i + 5 * k) % shape->edge_count].corners[k % 2]]
                    .point;
            point = dm_d3_along(point, dm_d3_sub(corner, point), 0.0731 * (k + 1));
        }
        double least = DBL_MAX;
        for (uint32_t at = 0; at < dm_cut_count(cut, DM_CARVE_CLIPPED); at++) {
            const uint32_t *sites = clipped[at].sites;
            if (clipped[at].count && clipped[at].area > 0) {
                const dm_d3 a = dm_site_point(cut, sites[0]);
                double off = dm_d3_dot(dm_d3_face(a, dm_site_point(cut, sites[1]),
                                                  dm_site_point(cut, sites[2])),
                                       dm_d3_sub(point, a)) /
                             clipped[at].area;
                least = dm_lesser(least, off * off);
            }
        }
        probe.point = least > most ? point : probe.point;
        most = dm_greater(most, least);
    }
    return probe;
}

static dm_probe probe_mesh(dm_carving *job, dm_probe probe) {
    dynmesh_bounds line;
    for (uint32_t axis = 0; axis < 3; axis++) {
        line.min[axis] = axis == probe.axis ? job->mesh_box.min[axis]
                                            : dm_saturated(probe.point.at[axis] - job->margin);
        line.max[axis] = axis == probe.axis ? job->mesh_box.max[axis]
                                            : dm_saturated(probe.point.at[axis] + job->margin);
    }
    dynmesh__find_nearby(job, &line);
    for (uint32_t i = 0; i < dm_cut_count(&job->cut, DM_CARVE_NEARBY); i++) {
        const uint32_t *at = dm_surface_triangle(job->topology->surface,
                                                 DM_ITEMS(&job->cut, uint32_t, DM_CARVE_NEARBY)[i]);
        probe_triangle(&probe, dm_vertex_point(job->topology, at[0]),
                       dm_vertex_point(job->topology, at[1]), dm_vertex_point(job->topology, at[2]),
                       1);
    }
    return probe;
}

// The piece that is carved out: the polygons, and the walls so far, turned round. A fan from any
// point of a wall's plane will do for counting. Gives twice the walls' area, rounded up a little.
static double probe_piece(const dm_carving *job, const dm_polytope *shape, dm_probe *probe) {
    const dm_cutting *cut = &job->cut;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_CLIPPED); i++) {
        const dm_clipped *clipped = &DM_ITEMS(cut, dm_clipped, DM_CARVE_CLIPPED)[i];
        for (uint32_t c = 2; c < clipped->count; c++) {
            const dm_polygon_point *polygon =
                DM_ITEMS(cut, dm_polygon_point, DM_CARVE_POLYGONS) + clipped->first;
            probe_triangle(probe, dm_site_point(cut, polygon[0].site),
                           dm_site_point(cut, polygon[c - 1].site),
                           dm_site_point(cut, polygon[c].site), 1);
        }
    }
    double area = 0;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_ARC_MAP); i++) {
        const dm_entry *arc = &DM_ITEMS(cut, dm_entry, DM_ARC_MAP)[i];
        const dm_plane *plane = &shape->faces[arc->key[0]].plane;
        const dm_d3 hub =
            dm_d3_along(job->middle, plane->normal, -dm_height_over(plane, job->middle));
        const dm_d3 ends[2] = {dm_site_point(cut, arc->key[1]), dm_site_point(cut, arc->key[2])};
        probe_triangle(probe, hub, ends[1], ends[0], (int32_t)arc->value);
        area += (int32_t)arc->value * dm_d3_dot(dm_d3_face(hub, ends[1], ends[0]), plane->normal);
        area += arc->value ? 2 * job->margin * sqrt(dm_d3_square(dm_d3_sub(ends[1], ends[0]))) : 0;
    }
    return area;
}

static double share_of_shape(const dm_carving *job, const dm_polytope *shape, double area) {
    double whole = 0;
    for (uint32_t i = 0; i < 2 * shape->edge_count; i++) {
        const dm_polytope_edge *edge = &shape->edges[i / 2];
        whole += dm_d3_dot(dm_d3_face(job->middle, shape->corners[edge->corners[i % 2]].point,
                                      shape->corners[edge->corners[!(i % 2)]].point),
                           shape->faces[edge->faces[i % 2]].plane.normal);
    }
    return whole > 0 ? dm_lesser(dm_greater(area / whole, -1e6), 1e6) : 0;
}

static bool covers_point(const dm_carving *job, const dm_clipped *clipped, dm_d3 point) {
    dm_d3 corners[3];
    for (uint32_t c = 0; c < 3; c++) {
        corners[c] = dm_site_point(&job->cut, clipped->sites[c]);
    }
    const dm_d3 face = dm_d3_face(corners[0], corners[1], corners[2]);
    bool covers =
        fabs(dm_d3_dot(face, dm_d3_sub(point, corners[0]))) < 2 * job->margin * clipped->area;
    for (uint32_t c = 0; c < 3 && covers; c++) {
        covers = dm_d3_dot(dm_d3_face(corners[c], corners[(c + 1) % 3], point), face) >= 0;
    }
    return covers;
}

// Whether some of what is inside the shape lies on a triangle that is not. Where shells cross, so
// do their outlines, and the walls of an earlier carve are folded like that.
static bool has_fold(const dm_carving *job) {
    const dm_cutting *cut = &job->cut;
    const dm_clipped *all = DM_ITEMS(cut, dm_clipped, DM_CARVE_CLIPPED);
    uint32_t count = dm_cut_count(cut, DM_CARVE_CLIPPED);
    for (uint32_t i = 0; i < count; i++) {
        dm_d3 middle = {{0, 0, 0}};
        for (uint32_t c = all[i].first; c < all[i].first + all[i].count; c++) {
            uint32_t site = DM_ITEMS(cut, dm_polygon_point, DM_CARVE_POLYGONS)[c].site;
            middle = dm_d3_along(middle, dm_site_point(cut, site), 1.0 / all[i].count);
        }
        for (uint32_t k = 0; k < count && all[i].count; k++) {
            if (!all[k].count && covers_point(job, &all[k], middle)) {
                return true;
            }
        }
    }
    return false;
}

dm_walling dynmesh__outline_walls(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    const dm_polytope shape = {
        DM_ITEMS(cut, dm_face, DM_CARVE_FACES), DM_ITEMS(cut, dm_corner, DM_CARVE_CORNERS),
        DM_ITEMS(cut, dm_polytope_edge, DM_CARVE_EDGES), dm_cut_count(cut, DM_CARVE_EDGES)};
    bool closed = list_rim(job, &shape);
    job->open = !closed;
    place_corners(job, &shape);
    if (cut->failed || !find_crossings(job, &shape) || !wind_corners(&shape)) {
        return DM_TANGLED;
    }
    dynmesh__sort(DM_ITEMS(cut, dm_stop, DM_CARVE_STOPS), dm_cut_count(cut, DM_CARVE_STOPS),
                  sizeof(dm_stop), stops_earlier);
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_ARCS); i++) {
        const dm_arc *arc = &DM_ITEMS(cut, dm_arc, DM_ARCS)[i];
        dynmesh__sum_arc(cut, DM_ARC_MAP, arc->region, arc->from, arc->to, 1);
    }
    int32_t fewest = sum_stretches(job, &shape, true, 0);

    // No wall is inside fewer than 0 times, which is all that can be said of an open surface. Where
    // the line meets as much of what is left ahead as behind, it knows better. A fold that lies in
    // a face has no volume, but takes its area from that wall, so it must not overrule the line.
    dm_probe piece = place_probe(job, &shape);
    const dm_probe mesh = probe_mesh(job, piece);
    double area = probe_piece(job, &shape, &piece);
    bool knows = mesh.windings[0] - piece.windings[0] == mesh.windings[1] - piece.windings[1];
    area += knows || (!job->deep && has_fold(job)) ? job->flush_area : 0;
    int32_t constant = -(int32_t)floor(share_of_shape(job, &shape, area));
    int32_t least = knows ? mesh.windings[0] - piece.windings[0] : -fewest;
    constant = least > constant ? least : constant;
    (void)sum_stretches(job, &shape, false, constant);
    return job->deep || (closed && piece.windings[0] + constant) ? DM_WALLED : DM_NOTHING_INSIDE;
}
