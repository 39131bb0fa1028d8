// Finding the triangles near a shape, and the part of each that is inside it.
#include "carve.h"

#include "../base/sort.h"

// ---- Nearby triangles --------------------------------------------------------------------------

void dynmesh__find_edited(dm_carving *job) {
    const dynmesh_surface *surface = job->topology->surface;
    const dynmesh_snapshot *base = dynmesh_edit_base(job->edit);
    dynmesh_bounds *box = &job->mesh_box;
    *box = base && base->vertex_count
               ? base->bounds
               : (dynmesh_bounds){{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};
    DM_EACH_EDITED(change, job->edit, DYNMESH_INDICES, surface->triangle_count) {
        for (uint32_t i = 0; i < change.rows.count; i++) {
            dm_cut_note(&job->cut, DM_CARVE_EDITED, change.rows.first + i);
        }
    }
    DM_EACH_EDITED(change, job->edit, job->cut.layout->position.stream, surface->vertex_count) {
        for (uint32_t vertex = change.rows.first; vertex < dm_range_end(change.rows); vertex++) {
            const float *point = dm_surface_point(surface, vertex);
            for (uint32_t axis = 0; axis < 3; axis++) {
                box->min[axis] = point[axis] < box->min[axis] ? point[axis] : box->min[axis];
                box->max[axis] = point[axis] > box->max[axis] ? point[axis] : box->max[axis];
            }
            DM_EACH_CORNER(corner, &surface->lists, vertex) {
                dm_cut_note(&job->cut, DM_CARVE_EDITED, corner / 3);
            }
        }
    }
}

static bool may_overlap(const dynmesh_topology *topology, uint32_t triangle,
                        const dynmesh_bounds *box) {
    const dynmesh_surface *surface = topology->surface;
    if (triangle >= surface->triangle_count ||
        dm_is_collapsed(dm_surface_triangle(surface, triangle))) {
        return false;
    }
    uint32_t below = 7;
    uint32_t above = 7;
    for (uint32_t c = 0; c < 3; c++) {
        const float *point = dm_surface_point(surface, dm_surface_triangle(surface, triangle)[c]);
        for (uint32_t axis = 0; axis < 3; axis++) {
            below &= ~((uint32_t)(point[axis] >= box->min[axis]) << axis);
            above &= ~((uint32_t)(point[axis] <= box->max[axis]) << axis);
        }
    }
    return !below && !above &&
           (!topology->has_submeshes || dm_submesh_of(topology, triangle) != DYNMESH_NONE);
}

// The picker knows the base, so the edited triangles are looked at besides.
void dynmesh__find_nearby(dm_carving *job, const dynmesh_bounds *box) {
    dm_cutting *cut = &job->cut;
    dynmesh_list_result found = {.total = dynmesh_edit_base(job->edit) ? 4096 : 0};
    dm_cut_truncate(cut, DM_CARVE_NEARBY, 0);
    while (found.count < found.total && !cut->failed) {
        uint32_t room = found.total;
        dm_cut_truncate(cut, DM_CARVE_NEARBY, 0);
        uint32_t *triangles = DM_ADD(cut, uint32_t, DM_CARVE_NEARBY, room);
        (void)dynmesh_picker_triangles_in_box(cut->cutter->picker, box, triangles ? room : 0,
                                              triangles, &found, NULL);
        dm_cut_truncate(cut, DM_CARVE_NEARBY, found.count);
    }
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_EDITED); i++) {
        uint32_t triangle = DM_ITEMS(cut, uint32_t, DM_CARVE_EDITED)[i];
        if (may_overlap(job->topology, triangle, box)) {
            dm_cut_note(cut, DM_CARVE_NEARBY, triangle);
        }
    }
    uint32_t *triangles = DM_ITEMS(cut, uint32_t, DM_CARVE_NEARBY);
    dynmesh__sort_numbers(triangles, dm_cut_count(cut, DM_CARVE_NEARBY));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_NEARBY); i++) {
        if ((kept == 0 || triangles[i] != triangles[kept - 1]) &&
            may_overlap(job->topology, triangles[i], box)) {
            triangles[kept++] = triangles[i];
        }
    }
    dm_cut_truncate(cut, DM_CARVE_NEARBY, kept);
}

// ---- Clipping one ------------------------------------------------------------------------------

typedef struct dm_clip_point {
    dm_d3 point;
    double height;
    uint32_t sides; // a bit for each side of the triangle that it is on: two for a corner
    int32_t where;  // -1 behind the plane, 0 on it, 1 in front
} dm_clip_point;

// Gives 1 if any point is behind the face, plus 2 if any is in front.
static uint32_t place_points(dm_clip_point *points, uint32_t count, const dm_face *face) {
    uint32_t seen = 0;
    for (dm_clip_point *at = points; at < points + count; at++) {
        at->height = dm_height_over(&face->plane, at->point);
        at->where = (at->height > face->margin) - (at->height < -face->margin);
        seen |= at->where < 0 ? 1U : at->where > 0 ? 2U : 0U;
    }
    return seen;
}

// A crossing is worked out from its inner end, so two triangles cut the edge between them alike.
static void clip_to_face(dm_cutting *cut) {
    uint32_t count = dm_cut_count(cut, DM_CARVE_CLIPPING);
    dm_clip_point *kept = DM_ADD(cut, dm_clip_point, DM_CARVE_CLIPPING, (size_t)2 * count);
    dm_clip_point *points = DM_ITEMS(cut, dm_clip_point, DM_CARVE_CLIPPING);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; kept && i < count; i++) {
        const dm_clip_point *ends[2] = {&points[i], &points[i + 1 < count ? i + 1 : 0]};
        if (ends[0]->where <= 0) {
            kept[kept_count++] = *ends[0];
        }
        if (ends[0]->where * ends[1]->where < 0) {
            const dm_clip_point *in = ends[ends[0]->where > 0];
            const dm_clip_point *out = ends[ends[0]->where < 0];
            kept[kept_count++] =
                (dm_clip_point){.point = dm_d3_along(in->point, dm_d3_sub(out->point, in->point),
                                                     in->height / (in->height - out->height)),
                                .sides = in->sides & out->sides};
        }
    }
    if (kept) {
        memmove(points, kept, kept_count * sizeof *points);
    }
    dm_cut_truncate(cut, DM_CARVE_CLIPPING, kept_count);
}

// Leaves the triangle's part inside the shape in DM_CARVE_CLIPPING, or returns false. A part that
// lies in a face is inside if it faces the same way, since the solid behind it is.
static bool clip_to_shape(dm_carving *job, dm_d3 face_normal, bool *whole) {
    dm_cutting *cut = &job->cut;
    const dm_face *faces = DM_ITEMS(cut, dm_face, DM_CARVE_FACES);
    *whole = true;
    // A second pass finds a part that later planes have left lying in an earlier one.
    for (uint32_t pass = 0; pass < (*whole ? 1U : 2U); pass++) {
        for (const dm_face *face = faces; face < faces + job->face_count && !cut->failed; face++) {
            uint32_t seen = face->exists
                                ? place_points(DM_ITEMS(cut, dm_clip_point, DM_CARVE_CLIPPING),
                                               dm_cut_count(cut, DM_CARVE_CLIPPING), face)
                                : 1;
            if ((seen == 2 && pass == 0) ||
                (!(seen & 1) && dm_d3_dot(face_normal, face->plane.normal) < 0.5)) {
                return false;
            }
            if (seen == 3 && pass == 0) {
                clip_to_face(cut);
                *whole = false;
            }
        }
    }
    return !cut->failed;
}

static bool is_deep(const dm_carving *job, const dm_clip_point *points, uint32_t count) {
    dm_d3 middle = {{0, 0, 0}};
    for (uint32_t i = 0; i < count; i++) {
        middle = dm_d3_along(middle, points[i].point, 1.0 / count);
    }
    const dm_face *faces = DM_ITEMS(&job->cut, dm_face, DM_CARVE_FACES);
    for (const dm_face *face = faces; face < faces + job->face_count; face++) {
        if (face->exists && dm_height_over(&face->plane, middle) > -1.5 * face->margin) {
            return false;
        }
    }
    return true;
}

// ---- Noting what is inside ---------------------------------------------------------------------

static void put_on_edge(dm_cutting *cut, uint32_t a, uint32_t b, uint32_t site) {
    dm_entry *entry =
        site != a && site != b && a != b
            ? dynmesh__enter(cut, DM_EDGE_MAP, dm_min(a, b), dm_max(a, b), 0, DYNMESH_NONE)
            : NULL;
    dm_edge_site *added = entry ? DM_ADD(cut, dm_edge_site, DM_CARVE_EDGE_SITES, 1) : NULL;
    if (!added) {
        return;
    }
    dm_edge_site *list = DM_ITEMS(cut, dm_edge_site, DM_CARVE_EDGE_SITES);
    const dm_d3 way = dm_d3_sub(dm_site_point(cut, dm_max(a, b)), dm_site_point(cut, dm_min(a, b)));
    uint32_t *link = &entry->value;
    for (; *link != DYNMESH_NONE; link = &list[*link].next) {
        if (list[*link].site == site) {
            return;
        }
        if (dm_d3_dot(dm_d3_sub(dm_site_point(cut, list[*link].site), dm_site_point(cut, site)),
                      way) > 0) {
            break;
        }
    }
    *added = (dm_edge_site){site, *link};
    *link = (uint32_t)(added - list);
}

static void note_polygon(dm_carving *job, dm_clipped *clipped) {
    dm_cutting *cut = &job->cut;
    const dm_clip_point *points = DM_ITEMS(cut, dm_clip_point, DM_CARVE_CLIPPING);
    uint32_t count = dm_cut_count(cut, DM_CARVE_CLIPPING);
    bool deep = is_deep(job, points, count);
    job->deep = job->deep || deep;
    for (uint32_t i = 2; i < count && !deep; i++) {
        job->flush_area +=
            sqrt(dm_d3_square(dm_d3_face(points[0].point, points[i - 1].point, points[i].point)));
    }
    clipped->first = dm_cut_count(cut, DM_CARVE_POLYGONS);
    dm_polygon_point *polygon = DM_ADD(cut, dm_polygon_point, DM_CARVE_POLYGONS, count);
    for (uint32_t i = 0; polygon && i < count; i++) {
        uint32_t sides = points[i].sides;
        // Corner c is on sides c and c - 1.
        uint32_t corner = sides == 5 ? 0 : sides == 3 ? 1 : sides == 6 ? 2 : 3;
        polygon[i] = corner < 3 ? (dm_polygon_point){clipped->sites[corner], 3}
                                : (dm_polygon_point){dynmesh__site_near(cut, points[i].point),
                                                     sides ? dm_lowest_bit(sides) : 3};
        if (polygon[i].side < 3) {
            put_on_edge(cut, clipped->sites[polygon[i].side],
                        clipped->sites[(polygon[i].side + 1) % 3], polygon[i].site);
        }
    }
    clipped->count = polygon ? count : 0;
    for (uint32_t i = 0; polygon && i < count; i++) {
        dynmesh__sum_arc(cut, DM_RIM_MAP, 0, polygon[i].site,
                         polygon[i + 1 < count ? i + 1 : 0].site, 1);
    }
}

static void clip_triangle(dm_carving *job, uint32_t triangle) {
    dm_cutting *cut = &job->cut;
    const dynmesh_surface *surface = job->topology->surface;
    dm_cut_truncate(cut, DM_CARVE_CLIPPING, 0);
    dm_clipped *clipped = DM_ADD(cut, dm_clipped, DM_CARVE_CLIPPED, 1);
    dm_clip_point *points = DM_ADD(cut, dm_clip_point, DM_CARVE_CLIPPING, 3);
    if (!clipped || !points) {
        return;
    }
    *clipped = (dm_clipped){.triangle = triangle, .region = DYNMESH_NONE};
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t vertex = clipped->vertices[c] = dm_surface_triangle(surface, triangle)[c];
        clipped->sites[c] = dynmesh__site_at(cut, surface->welds.points[vertex]);
        points[c] = (dm_clip_point){.point = dm_vertex_point(job->topology, vertex),
                                    .sides = 1U << c | 1U << (c + 2) % 3};
    }
    const dm_d3 face = dm_d3_face(points[0].point, points[1].point, points[2].point);
    clipped->area = sqrt(dm_d3_square(face));
    bool whole;
    if (clip_to_shape(job, dm_d3_unit(face), &whole)) {
        clipped->swallowed = whole;
        note_polygon(job, clipped);
    }
}

void dynmesh__clip_nearby(dm_carving *job) {
    dynmesh__find_nearby(job, &job->shape_box);
    for (uint32_t i = 0; i < dm_cut_count(&job->cut, DM_CARVE_NEARBY); i++) {
        clip_triangle(job, DM_ITEMS(&job->cut, uint32_t, DM_CARVE_NEARBY)[i]);
    }
}
