// A convex shape's corners and edges, by cutting a box down with each plane in turn.
//
// Three faces meet at every corner. Where more meet in truth, edges of no length join several.
#include "carve.h"

// The box is far enough out that no wall of a closed mesh is on it, nor of a crater in a flat one.
static void start_with_box(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    dm_face *faces = DM_ADD(cut, dm_face, DM_CARVE_FACES, 6);
    dm_corner *corners = DM_ADD(cut, dm_corner, DM_CARVE_CORNERS, 8);
    dm_polytope_edge *edges = DM_ADD(cut, dm_polytope_edge, DM_CARVE_EDGES, 12);
    if (!faces || !corners || !edges) {
        return;
    }
    dm_d3 ends[2] = {dm_d3_load(job->mesh_box.min), dm_d3_load(job->mesh_box.max)};
    double room = dm_largest_part(dm_d3_sub(ends[1], ends[0]));
    ends[0] = dm_d3_sub(ends[0], (dm_d3){{room, room, room}});
    ends[1] = dm_d3_add(ends[1], (dm_d3){{room, room, room}});
    for (uint32_t i = 0; i < 8; i++) {
        corners[i] =
            (dm_corner){.point = {{ends[i & 1].at[0], ends[i >> 1 & 1].at[1], ends[i >> 2].at[2]}}};
    }
    for (uint32_t i = 0; i < 6; i++) {
        faces[i] = (dm_face){.plane.point = ends[i % 2]};
        faces[i].plane.normal.at[i / 2] = i % 2 ? 1 : -1;
    }
    for (uint32_t i = 0; i < 12; i++) {
        uint32_t axis = i / 4;
        uint32_t u = (axis + 1) % 3;
        uint32_t v = (axis + 2) % 3;
        uint32_t start = (i & 1) << u | (i >> 1 & 1) << v;
        const uint32_t sides[2] = {job->face_count + 2 * u + (i & 1),
                                   job->face_count + 2 * v + (i >> 1 & 1)};
        uint32_t left = (i ^ i >> 1) & 1;
        edges[i] = (dm_polytope_edge){{start, start | 1U << axis}, {sides[left], sides[!left]}, 0};
    }
    job->face_count += 6;
}

// Moves an edge's outer end to the plane. Each of its faces notes that corner in `route`, until the
// face's other such corner comes, and the two make a new edge.
static void shorten_edge(dm_cutting *cut, uint32_t number, uint32_t out, uint32_t face) {
    dm_corner *made = DM_ADD(cut, dm_corner, DM_CARVE_CORNERS, 1);
    if (!made) {
        return;
    }
    dm_polytope_edge edge = DM_ITEMS(cut, dm_polytope_edge, DM_CARVE_EDGES)[number];
    const dm_corner *a = &DM_ITEMS(cut, dm_corner, DM_CARVE_CORNERS)[edge.corners[!out]];
    const dm_corner *b = &DM_ITEMS(cut, dm_corner, DM_CARVE_CORNERS)[edge.corners[out]];
    double share = dm_greater(a->height / (a->height - b->height), 0);
    *made = (dm_corner){.point = dm_d3_along(a->point, dm_d3_sub(b->point, a->point), share)};
    uint32_t corner = dm_cut_count(cut, DM_CARVE_CORNERS) - 1;
    DM_ITEMS(cut, dm_polytope_edge, DM_CARVE_EDGES)[number].corners[out] = corner;
    for (uint32_t side = 0; side < 2; side++) {
        uint32_t *waiting = &DM_ITEMS(cut, dm_face, DM_CARVE_FACES)[edge.faces[side]].route;
        dm_polytope_edge *added =
            *waiting ? DM_ADD(cut, dm_polytope_edge, DM_CARVE_EDGES, 1) : NULL;
        if (added) {
            bool leaves = out != side; // going round this face, the plane is reached here
            *added = (dm_polytope_edge){{leaves ? corner : *waiting, leaves ? *waiting : corner},
                                        {edge.faces[side], face},
                                        0};
        }
        *waiting = *waiting ? 0 : corner;
    }
}

static void cut_polytope(dm_cutting *cut, uint32_t face, double slack) {
    const dm_plane plane = DM_ITEMS(cut, dm_face, DM_CARVE_FACES)[face].plane;
    uint32_t count = dm_cut_count(cut, DM_CARVE_EDGES);
    for (uint32_t i = 0; i < 2 * count; i++) {
        dm_corner *corner = &DM_ITEMS(
            cut, dm_corner, DM_CARVE_CORNERS)[DM_ITEMS(cut, dm_polytope_edge, DM_CARVE_EDGES)[i / 2]
                                                  .corners[i % 2]];
        corner->height = dm_height_over(&plane, corner->point);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_EDGES); i++) {
        const dm_corner *corners = DM_ITEMS(cut, dm_corner, DM_CARVE_CORNERS);
        const uint32_t *ends = DM_ITEMS(cut, dm_polytope_edge, DM_CARVE_EDGES)[i].corners;
        const bool out[2] = {corners[ends[0]].height > slack, corners[ends[1]].height > slack};
        if (out[0] != out[1]) {
            shorten_edge(cut, i, out[1], face);
        }
        dm_polytope_edge *edges = DM_ITEMS(cut, dm_polytope_edge, DM_CARVE_EDGES);
        edges[kept] = edges[i];
        kept += !(out[0] && out[1]);
    }
    dm_cut_truncate(cut, DM_CARVE_EDGES, kept);
}

static double mesh_size(const dm_carving *job) {
    return dm_greater(dm_largest_part(dm_d3_load(job->mesh_box.min)),
                      dm_largest_part(dm_d3_load(job->mesh_box.max)));
}

static void measure_polytope(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    dm_face *faces = DM_ITEMS(cut, dm_face, DM_CARVE_FACES);
    const dm_polytope_edge *edges = DM_ITEMS(cut, dm_polytope_edge, DM_CARVE_EDGES);
    uint32_t count = dm_cut_count(cut, DM_CARVE_EDGES);
    dm_d3 low = {{DBL_MAX, DBL_MAX, DBL_MAX}};
    dm_d3 high = dm_d3_scale(low, -1);
    for (uint32_t i = 0; i < 2 * count; i++) {
        const dm_d3 point =
            DM_ITEMS(cut, dm_corner, DM_CARVE_CORNERS)[edges[i / 2].corners[i % 2]].point;
        faces[edges[i / 2].faces[i % 2]].exists = true;
        job->middle = dm_d3_along(job->middle, point, 0.5 / count);
        for (uint32_t axis = 0; axis < 3; axis++) {
            low.at[axis] = dm_lesser(low.at[axis], point.at[axis]);
            high.at[axis] = dm_greater(high.at[axis], point.at[axis]);
        }
    }
    double size = dm_greater(dm_largest_part(low), dm_largest_part(high));
    // A face is only as exact as its furthest corner, or that of the face that it was cut from. So
    // the whole mesh's size counts, until the margin would be a visible share of the shape.
    const dm_d3 extent = dm_d3_sub(high, low);
    double thickness = dm_lesser(dm_lesser(extent.at[0], extent.at[1]), extent.at[2]);
    double most = thickness * 0x1p-10 / dynmesh__rounding_across(cut->layout, extent).relative;
    size = dm_greater(size, dm_lesser(mesh_size(job), most));
    for (dm_face *face = faces; face < faces + job->face_count; face++) {
        const dm_rounding rounding = dynmesh__rounding_across(cut->layout, face->plane.normal);
        // A point that was cut from a slanting face has been rounded again after its corners.
        double again = dm_largest_part(face->plane.normal) < 1 ? 2 * rounding.fixed : 0;
        face->margin =
            rounding.fixed + dm_lesser(again, thickness / 256) + rounding.relative * size;
        job->margin = dm_greater(job->margin, face->exists ? face->margin : 0);
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        job->shape_box.min[axis] = dm_saturated(low.at[axis] - 8 * job->margin);
        job->shape_box.max[axis] = dm_saturated(high.at[axis] + 8 * job->margin);
    }
}

bool dynmesh__build_polytope(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    uint32_t planes = job->face_count;
    start_with_box(job);
    // Only what doubles lose: the polytope is far more exact than any vertex.
    double slack = 0x1p-44 * mesh_size(job);
    for (uint32_t face = 0; face < planes && !cut->failed; face++) {
        cut_polytope(cut, face, slack);
    }
    if (cut->failed || dm_cut_count(cut, DM_CARVE_EDGES) == 0) {
        return false;
    }
    measure_polytope(job);
    // A shape that is no thicker than the rounding holds nothing.
    const dm_face *faces = DM_ITEMS(cut, dm_face, DM_CARVE_FACES);
    for (const dm_face *face = faces; face < faces + job->face_count; face++) {
        if (face->exists && dm_height_over(&face->plane, job->middle) > -0.9 * face->margin) {
            return false;
        }
    }
    return true;
}
