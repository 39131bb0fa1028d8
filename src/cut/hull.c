// The convex hull, grown from a tetrahedron by adding the point that is highest above a face.
//
// The points are rounded to a grid, on which the side of a face that a point is on is exact, so the
// hull cannot fold or tear. The grid is turned and stretched to fit the mesh, so a thin mesh is as
// precise as a round one. A flat mesh is the base of a pyramid, whose tip is not reported.
//
// Each face lists every point above it, so the highest is a corner of the final hull.
#include "soup.h"

enum {
    DM_HULL_POINTS = DM_SOUP_LISTS,
    DM_HULL_FACES,
    DM_HULL_ABOVE,
    DM_HULL_QUEUE,
    DM_HULL_BURIED,
};

enum {
    DM_HULL_GRID = 1 << 20, // the most for which a determinant fits 64 bits
    DM_HULL_NOISE = 3,      // steps of the grid by which rounding may lift a point off a face
};

typedef struct dm_hull_point {
    int32_t at[3];
    uint32_t face; // the newest whose first corner it is
    double weight;
} dm_hull_point;

typedef struct dm_hull_face {
    uint32_t corners[3];
    uint32_t across[3]; // the face beyond the edge from each corner to the next
    int64_t normal[3];
    size_t first; // the points above it, in rising order, in DM_HULL_ABOVE
    uint32_t count;
    uint32_t highest;
    bool buried;
} dm_hull_face;

typedef struct dm_hull_task {
    double height;
    uint32_t face;
} dm_hull_task;

typedef struct dm_hull {
    dm_soup soup;
    dm_list *lists;
    dm_hull_point *points; // one for each place, and one for the tip
    dm_d3 reach;           // the largest coordinates
    dm_d3 steps;           // of the grid, in one unit of length
    size_t garbage;        // in DM_HULL_ABOVE
    float *out;
    uint32_t count, limit;
} dm_hull;

static void *extend_hull_list(dm_hull *hull, int list, size_t item_size, size_t more) {
    return dm_list_extend(&hull->soup.cutter->allocator, &hull->lists[list], item_size, more);
}

static dm_hull_face *hull_face(const dm_hull *hull, size_t number) {
    return (dm_hull_face *)hull->lists[DM_HULL_FACES].items + number;
}

static void report_hull_corner(dm_hull *hull, uint32_t place) {
    if (hull->count < hull->limit) {
        memcpy(hull->out + (size_t)hull->count++ * 3, hull->soup.positions + (size_t)place * 3,
               sizeof(float[3]));
    }
}

// ---- The first corners -------------------------------------------------------------------------

// Heights are weighted by up to 1% in favour of points far from the middle. So where a whole edge
// or face is equally high, one of its corners wins. Returns the farthest point.
static uint32_t weigh_hull_points(dm_hull *hull) {
    const dm_soup *soup = &hull->soup;
    dm_d3 middle = {{0}};
    for (uint32_t i = 0; i < soup->place_count; i++) {
        dm_d3 p = dm_soup_place(soup, i);
        middle = dm_d3_along(middle, p, 1.0 / soup->place_count);
        for (int axis = 0; axis < 3; axis++) {
            hull->reach.at[axis] = dm_greater(hull->reach.at[axis], fabs(p.at[axis]));
        }
    }
    uint32_t farthest = 0;
    for (uint32_t i = 0; i < soup->place_count; i++) {
        hull->points[i].weight = dm_d3_square(dm_d3_sub(dm_soup_place(soup, i), middle));
        farthest = hull->points[i].weight > hull->points[farthest].weight ? i : farthest;
    }
    double most = dm_greater(hull->points[farthest].weight, DBL_MIN);
    for (uint32_t i = 0; i < soup->place_count; i++) {
        hull->points[i].weight = 1 + 0.01 * (hull->points[i].weight / most);
    }
    return farthest;
}

// Finds corner `known + 1` and axis `known`, from the point that is farthest from the span of the
// corners so far. Returns false if it is no farther than rounding could have put it.
static bool add_hull_axis(const dm_hull *hull, uint32_t *corners, dm_d3 *axes, int known) {
    dm_d3 origin = dm_soup_place(&hull->soup, corners[0]);
    dm_d3 best = {{0}};
    double most = 0;
    for (uint32_t i = 0; i < hull->soup.place_count; i++) {
        dm_d3 rest = dm_d3_sub(dm_soup_place(&hull->soup, i), origin);
        for (int axis = 0; axis < known; axis++) {
            rest = dm_d3_along(rest, axes[axis], -dm_d3_dot(rest, axes[axis]));
        }
        double score = dm_d3_square(rest) * hull->points[i].weight * hull->points[i].weight;
        if (score > most) {
            most = score;
            best = rest;
            corners[known + 1] = i;
        }
    }
    axes[known] = dm_d3_unit(best);
    double noise = 0;
    for (int axis = 0; known && axis < 3; axis++) {
        noise += (fabs(axes[known].at[axis]) + FLT_EPSILON) * hull->reach.at[axis] * FLT_EPSILON;
    }
    return dm_d3_dot(best, axes[known]) > 2 * noise;
}

static void snap_hull_axis(dm_hull *hull, dm_d3 origin, dm_d3 direction, int axis) {
    double low = 0;
    double high = 0;
    for (uint32_t i = 0; i < hull->soup.place_count; i++) {
        double along = dm_d3_dot(dm_d3_sub(dm_soup_place(&hull->soup, i), origin), direction);
        low = dm_lesser(low, along);
        high = dm_greater(high, along);
    }
    hull->steps.at[axis] = DM_HULL_GRID / (high - low);
    for (uint32_t i = 0; i < hull->soup.place_count; i++) {
        double along = dm_d3_dot(dm_d3_sub(dm_soup_place(&hull->soup, i), origin), direction);
        hull->points[i].at[axis] = (int32_t)((along - low) * hull->steps.at[axis] + 0.5);
    }
}

// It is so high that the sides of the pyramid are nearly upright. Returns its number.
static uint32_t raise_hull_tip(dm_hull *hull, const uint32_t *corners) {
    dm_hull_point *tip = &hull->points[hull->soup.place_count];
    for (int c = 0; c < 3; c++) {
        tip->at[0] += hull->points[corners[c]].at[0] / 3;
        tip->at[1] += hull->points[corners[c]].at[1] / 3;
    }
    tip->at[2] = DM_HULL_GRID;
    hull->steps.at[2] = hull->steps.at[0] / 1024;
    return hull->soup.place_count;
}

// ---- The queue of faces, highest point first ---------------------------------------------------

static bool push_hull_task(dm_hull *hull, dm_hull_task task) {
    if (!extend_hull_list(hull, DM_HULL_QUEUE, sizeof task, 1)) {
        return false;
    }
    dm_hull_task *heap = hull->lists[DM_HULL_QUEUE].items;
    size_t at = hull->lists[DM_HULL_QUEUE].count - 1;
    for (; at && heap[(at - 1) / 2].height < task.height; at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = task;
    return true;
}

static uint32_t pop_hull_task(dm_hull *hull) {
    dm_hull_task *heap = hull->lists[DM_HULL_QUEUE].items;
    size_t count = --hull->lists[DM_HULL_QUEUE].count;
    uint32_t face = heap[0].face;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].height > heap[child].height;
        if (heap[child].height <= heap[count].height) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return face;
}

// ---- Faces -------------------------------------------------------------------------------------

// Times the length of the face's normal.
static int64_t height_over_face(const dm_hull *hull, const dm_hull_face *face, uint32_t point) {
    const int32_t *base = hull->points[face->corners[0]].at;
    const int32_t *p = hull->points[point].at;
    return face->normal[0] * (p[0] - base[0]) + face->normal[1] * (p[1] - base[1]) +
           face->normal[2] * (p[2] - base[2]);
}

static dm_hull_face make_hull_face(const dm_hull *hull, uint32_t a, uint32_t b, uint32_t c) {
    dm_hull_face face = {.corners = {a, b, c}, .first = hull->lists[DM_HULL_ABOVE].count};
    const int32_t *p = hull->points[a].at;
    const int32_t *q = hull->points[b].at;
    const int32_t *r = hull->points[c].at;
    for (int axis = 0; axis < 3; axis++) {
        int u = (axis + 1) % 3;
        int v = (axis + 2) % 3;
        face.normal[axis] =
            (int64_t)(q[u] - p[u]) * (r[v] - p[v]) - (int64_t)(q[v] - p[v]) * (r[u] - p[u]);
    }
    return face;
}

// Adds a face whose list, the last in DM_HULL_ABOVE, still has points that are not above it.
static bool add_hull_face(dm_hull *hull, dm_hull_face face, uint32_t candidate_count) {
    uint32_t *above = (uint32_t *)hull->lists[DM_HULL_ABOVE].items + face.first;
    double most = 0;
    for (uint32_t i = 0; i < candidate_count; i++) {
        uint32_t point = above[i];
        double score = (double)height_over_face(hull, &face, point) * hull->points[point].weight;
        above[face.count] = point;
        face.count += score > 0;
        face.highest = score > most ? point : face.highest;
        most = dm_greater(score, most);
    }
    hull->lists[DM_HULL_ABOVE].count = face.first + face.count;
    dm_d3 on_grid;
    dm_d3 in_space;
    for (int axis = 0; axis < 3; axis++) {
        on_grid.at[axis] = (double)face.normal[axis];
        in_space.at[axis] = on_grid.at[axis] * hull->steps.at[axis];
    }
    dm_hull_task task = {most / sqrt(dm_d3_square(in_space)),
                         (uint32_t)hull->lists[DM_HULL_FACES].count};
    dm_hull_face *added = extend_hull_list(hull, DM_HULL_FACES, sizeof face, 1);
    if (!added) {
        return false;
    }
    *added = face;
    return most <= DM_HULL_NOISE * sqrt(dm_d3_square(on_grid)) || push_hull_task(hull, task);
}

// On the grid, the first three corners run anticlockwise as seen from the fourth.
static bool add_first_hull_faces(dm_hull *hull, const uint32_t *corners) {
    static const uint8_t faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    static const uint32_t across[4][3] = {{3, 2, 1}, {0, 2, 3}, {0, 3, 1}, {0, 1, 2}};
    uint32_t count = hull->soup.place_count;
    for (int f = 0; f < 4; f++) {
        dm_hull_face face =
            make_hull_face(hull, corners[faces[f][0]], corners[faces[f][1]], corners[faces[f][2]]);
        memcpy(face.across, across[f], sizeof face.across);
        uint32_t *candidates = extend_hull_list(hull, DM_HULL_ABOVE, sizeof *candidates, count);
        for (uint32_t i = 0; candidates && i < count; i++) {
            candidates[i] = i;
        }
        if (!candidates || !add_hull_face(hull, face, count)) {
            return false;
        }
    }
    return true;
}

// Joins the apex to an edge between a buried face and one that stays. Any point above the new face
// was above one of those two.
static bool add_horizon_face(dm_hull *hull, const dm_hull_face *buried, int edge, uint32_t apex) {
    uint32_t number = (uint32_t)hull->lists[DM_HULL_FACES].count;
    uint32_t to = buried->corners[(edge + 1) % 3];
    dm_hull_face face = make_hull_face(hull, buried->corners[edge], to, apex);
    dm_hull_face *kept = hull_face(hull, buried->across[edge]);
    face.across[0] = buried->across[edge];
    kept->across[(kept->corners[1] == to) + 2 * (kept->corners[2] == to)] = number;
    hull->points[face.corners[0]].face = number;
    uint32_t *merged =
        extend_hull_list(hull, DM_HULL_ABOVE, sizeof *merged, (size_t)buried->count + kept->count);
    if (!merged) {
        return false;
    }
    const uint32_t *above = hull->lists[DM_HULL_ABOVE].items;
    uint32_t count = 0;
    for (uint32_t i = 0, k = 0; i < buried->count || k < kept->count; count++) {
        uint32_t a = i < buried->count ? above[buried->first + i] : DYNMESH_NONE;
        uint32_t b = k < kept->count ? above[kept->first + k] : DYNMESH_NONE;
        merged[count] = dm_min(a, b);
        i += a <= b;
        k += b <= a;
    }
    return add_hull_face(hull, face, count);
}

static bool bury_hull_face(dm_hull *hull, uint32_t number) {
    hull_face(hull, number)->buried = true;
    hull->garbage += hull_face(hull, number)->count;
    return dm_list_add(&hull->soup.cutter->allocator, &hull->lists[DM_HULL_BURIED], number);
}

// Replaces the faces that this one's highest point is above with a cone from that point.
static bool raise_hull_face(dm_hull *hull, uint32_t number) {
    uint32_t apex = hull_face(hull, number)->highest;
    uint32_t first_new = (uint32_t)hull->lists[DM_HULL_FACES].count;
    dm_list *buried = &hull->lists[DM_HULL_BURIED];
    buried->count = 0;
    bool fits = bury_hull_face(hull, number);
    for (size_t i = 0; fits && i < buried->count; i++) {
        const dm_hull_face face = *hull_face(hull, ((uint32_t *)buried->items)[i]);
        for (int edge = 0; fits && edge < 3; edge++) {
            const dm_hull_face *other = hull_face(hull, face.across[edge]);
            if (!other->buried) {
                fits = height_over_face(hull, other, apex) > 0
                           ? bury_hull_face(hull, face.across[edge])
                           : add_horizon_face(hull, &face, edge, apex);
            }
        }
    }
    for (uint32_t i = first_new; fits && i < hull->lists[DM_HULL_FACES].count; i++) {
        uint32_t next = hull->points[hull_face(hull, i)->corners[1]].face;
        hull_face(hull, i)->across[1] = next;
        hull_face(hull, next)->across[2] = i;
    }
    report_hull_corner(hull, apex);
    return fits;
}

// Drops the lists of buried faces, once that is worth a pass over all the faces.
static void compact_hull_lists(dm_hull *hull) {
    dm_list *above = &hull->lists[DM_HULL_ABOVE];
    size_t face_count = hull->lists[DM_HULL_FACES].count;
    if (hull->garbage < above->count / 2 + face_count) {
        return;
    }
    uint32_t *items = above->items;
    above->count = hull->garbage = 0;
    for (size_t i = 0; i < face_count; i++) {
        dm_hull_face *face = hull_face(hull, i);
        if (!face->buried) {
            memmove(items + above->count, items + face->first, face->count * sizeof *items);
            face->first = above->count;
            above->count += face->count;
        }
    }
}

static bool grow_hull(dm_hull *hull) {
    hull->points = dm_soup_list(hull->soup.cutter, DM_HULL_POINTS, sizeof *hull->points,
                                (size_t)hull->soup.place_count + 1, 0);
    if (!hull->points) {
        return false;
    }
    uint32_t corners[4] = {weigh_hull_points(hull)};
    dm_d3 axes[3];
    int known = 0;
    report_hull_corner(hull, corners[0]);
    for (; known < 3 && add_hull_axis(hull, corners, axes, known); known++) {
        report_hull_corner(hull, corners[known + 1]);
        snap_hull_axis(hull, dm_soup_place(&hull->soup, corners[0]), axes[known], known);
    }
    if (known < 2) {
        return true;
    }
    corners[3] = known == 2 ? raise_hull_tip(hull, corners) : corners[3];
    hull->lists[DM_HULL_FACES].count = 0;
    hull->lists[DM_HULL_ABOVE].count = 0;
    hull->lists[DM_HULL_QUEUE].count = 0;
    bool fits = add_first_hull_faces(hull, corners);
    while (fits && hull->count < hull->limit && hull->lists[DM_HULL_QUEUE].count) {
        uint32_t face = pop_hull_task(hull);
        compact_hull_lists(hull);
        fits = hull_face(hull, face)->buried || raise_hull_face(hull, face);
    }
    return fits;
}

dynmesh_status dynmesh_convex_hull(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                   uint32_t max_points, float *points, uint32_t *count,
                                   dynmesh_error *error) {
    if (!count) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "count is NULL");
    }
    *count = 0;
    if (!points) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "points is NULL");
    }
    dynmesh_status status = dynmesh__check_soup(cutter, source, error);
    if (status) {
        return status;
    }
    dm_hull hull = {.lists = cutter->lists, .limit = max_points};
    hull.out = points;
    if (!dynmesh__read_soup(cutter, source, &hull.soup) ||
        (hull.soup.place_count && !grow_hull(&hull))) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a convex hull");
    }
    *count = hull.count;
    return dm_succeed(error);
}
