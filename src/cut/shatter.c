// Voronoi cells. Each starts as the whole mesh, and is sliced halfway to each other point, nearest
// first, until the remaining planes all miss it.
#include "islands.h"

typedef struct dm_shatter_rival {
    dynmesh_plane plane; // the rival's side is its front
    double distance;     // squared
} dm_shatter_rival;

typedef struct dm_shattering {
    dynmesh_cutter *cutter;
    const dynmesh_snapshot *source;
    const float *points;
    uint32_t point_count;
    const dynmesh_caps *caps;
    dynmesh_mesh *scratch;
    double margin;            // a plane that comes this close is left for the slice to judge
    dm_shatter_rival *rivals; // not in the cutter's lists, which slicing uses
    uint32_t rival_count;
} dm_shattering;

// More than the rounding of any position.
static double shatter_margin(const dynmesh_snapshot *source) {
    const dynmesh_position *position = &source->layout.position;
    double margin = 0;
    for (int axis = 0; axis < 3; axis++) {
        double reach = dm_greater(-source->bounds.min[axis], source->bounds.max[axis]) +
                       fabs((double)position->bias[axis]);
        double scale = fabs((double)position->scale[axis]);
        bool normalised = position->type >= DYNMESH_SNORM8 && position->type <= DYNMESH_UNORM10;
        margin += reach * FLT_EPSILON * 8;
        if (position->type == DYNMESH_FLOAT16) {
            margin += reach / 512;
        } else if (position->type != DYNMESH_FLOAT32) {
            margin += normalised ? scale / 127 : scale;
        }
    }
    return margin;
}

// Its point is the nearest to the middle of the mesh, since the points themselves may be far away,
// where floats are coarse.
static dynmesh_plane plane_between(const dynmesh_bounds *bounds, dm_d3 behind, dm_d3 ahead) {
    dm_d3 center = dm_d3_scale(dm_d3_add(dm_d3_load(bounds->min), dm_d3_load(bounds->max)), 0.5);
    dm_d3 normal = dm_d3_unit(dm_d3_sub(ahead, behind));
    dm_d3 halfway = dm_d3_scale(dm_d3_add(behind, ahead), 0.5);
    dm_d3 point = dm_d3_along(center, normal, dm_d3_dot(dm_d3_sub(halfway, center), normal));
    dynmesh_plane plane;
    for (int axis = 0; axis < 3; axis++) {
        plane.point[axis] = dm_saturated(point.at[axis]);
        plane.normal[axis] = (float)normal.at[axis];
    }
    return plane;
}

// Returns false if the point repeats an earlier one.
static bool list_rivals(dm_shattering *job, uint32_t number) {
    dm_d3 own = dm_d3_load(job->points + (size_t)number * 3);
    job->rival_count = 0;
    for (uint32_t i = 0; i < job->point_count; i++) {
        dm_d3 other = dm_d3_load(job->points + (size_t)i * 3);
        double distance = dm_d3_square(dm_d3_sub(other, own));
        if (distance > 0) {
            job->rivals[job->rival_count++] =
                (dm_shatter_rival){plane_between(&job->source->bounds, own, other), distance};
        } else if (i < number) {
            return false;
        }
    }
    return true;
}

static bool nears_rival(const dm_shattering *job, const dynmesh_plane *plane, const float *xyz) {
    dm_d3 offset = dm_d3_sub(dm_d3_load(xyz), dm_d3_load(plane->point));
    return dm_d3_dot(offset, dm_d3_load(plane->normal)) >= -job->margin;
}

// Drops the rivals whose planes miss the box, and takes out the nearest of the others.
static bool take_nearest_rival(dm_shattering *job, const dynmesh_bounds *box,
                               dynmesh_plane *plane) {
    uint32_t kept = 0;
    uint32_t nearest = 0;
    for (uint32_t i = 0; i < job->rival_count; i++) {
        const dm_shatter_rival rival = job->rivals[i];
        float corner[3];
        for (int axis = 0; axis < 3; axis++) {
            corner[axis] = rival.plane.normal[axis] > 0 ? box->max[axis] : box->min[axis];
        }
        if (nears_rival(job, &rival.plane, corner)) {
            job->rivals[kept] = rival;
            nearest = rival.distance < job->rivals[nearest].distance ? kept : nearest;
            kept++;
        }
    }
    if (kept) {
        *plane = job->rivals[nearest].plane;
        job->rivals[nearest] = job->rivals[kept - 1];
        job->rival_count = kept - 1;
    }
    return kept > 0;
}

static bool rival_reaches(const dm_shattering *job, const dynmesh_plane *plane,
                          const dynmesh_snapshot *cell) {
    dm_view view = dynmesh__view_of_snapshot(cell);
    for (dynmesh_range part = {0, 0};
         dm_next_piece((dynmesh_range){0, cell->vertex_count}, &part);) {
        float buffer[64 * 3];
        const float *xyz = dynmesh__view_positions(&view, part, buffer);
        for (size_t i = 0; i < part.count; i++) {
            if (nears_rival(job, plane, xyz + i * 3)) {
                return true;
            }
        }
    }
    return false;
}

// Replaces `*cell` with what is behind the plane.
static dynmesh_status trim_cell(const dm_shattering *job, const dynmesh_plane *plane,
                                const dynmesh_snapshot **cell, dynmesh_error *error) {
    dynmesh_edit *edit;
    dynmesh_status status = dynmesh_rebuild_begin(job->scratch, &edit, error);
    // A cell may need 32-bit indices on the way, even if its pieces do not.
    bool widen = job->cutter->desc.widen;
    job->cutter->desc.widen = true;
    status =
        status ? status : dynmesh_slice(job->cutter, *cell, plane, job->caps, NULL, edit, error);
    job->cutter->desc.widen = widen;
    if (status) {
        dynmesh_edit_abort(edit);
        return status;
    }
    status = dynmesh_edit_commit(edit, error);
    dynmesh_release(*cell);
    *cell = dynmesh_acquire(job->scratch);
    return status;
}

static dynmesh_status add_voronoi_cell(dm_shattering *job, dynmesh_error *error) {
    const dynmesh_snapshot *cell = dynmesh_retain(job->source);
    dynmesh_status status = DYNMESH_OK;
    dynmesh_plane plane;
    while (!status && cell->vertex_count && take_nearest_rival(job, &cell->bounds, &plane)) {
        status = rival_reaches(job, &plane, cell) ? trim_cell(job, &plane, &cell, error) : status;
    }
    if (!status) {
        status = dynmesh__add_pieces(job->cutter, cell, job->source->layout.index_format, error);
    }
    dynmesh_release(cell);
    return status;
}

static dynmesh_status add_voronoi_cells(dm_shattering *job, dynmesh_error *error) {
    const dynmesh_allocator *allocator = &job->cutter->allocator;
    size_t size = job->point_count * sizeof *job->rivals;
    job->rivals = dm_allocate(allocator, size);
    if (!job->rivals) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for shattering");
    }
    dynmesh_desc desc = {.layout = job->source->layout, .allocator = *allocator};
    dynmesh_status status = dynmesh_create(&desc, &job->scratch, error);
    for (uint32_t i = 0; !status && i < job->point_count; i++) {
        status = list_rivals(job, i) ? add_voronoi_cell(job, error) : status;
    }
    dynmesh_destroy(job->scratch);
    dm_free(allocator, job->rivals, size);
    return status;
}

static dynmesh_status check_shatter_points(const float *points, uint32_t count,
                                           dynmesh_error *error) {
    if (!points || !count) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, points ? "point_count is 0" : "points is NULL");
    }
    if (count > DYNMESH_MAX_SHATTER_POINTS) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE, "%u points are more than the limit of %u", count,
                       DYNMESH_MAX_SHATTER_POINTS);
    }
    for (uint32_t i = 0; i < count * 3; i++) {
        if (!dm_is_finite(points + i)) {
            return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, i / 3,
                              "point %u is not finite", i / 3);
        }
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_shatter(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                               const float *points, uint32_t point_count, const dynmesh_caps *caps,
                               dynmesh_pieces *pieces, dynmesh_error *error) {
    dynmesh_status status = dynmesh__begin_pieces(cutter, source, pieces, error);
    status = status ? status : check_shatter_points(points, point_count, error);
    status = status || !caps ? status : DM_CHECK_RESERVED(caps, "dynmesh_caps", error);
    if (status) {
        return status;
    }
    dm_shattering job = {.cutter = cutter,
                         .source = source,
                         .points = points,
                         .point_count = point_count,
                         .caps = caps,
                         .margin = shatter_margin(source)};
    return dynmesh__end_pieces(cutter, add_voronoi_cells(&job, error), pieces, error);
}
