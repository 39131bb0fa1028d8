// Heightfields. A "tile" is the square of 2^level by 2^level cells that a coarse mesh has for a
// cell.
//
// 1. Which samples on a tile's side are vertices depends on that side alone, so both tiles agree.
//    They are those of the side's step, and those on the rim of a hole.
// 2. Vertices are in rows of rising z and x, and triangles in the same order of their tiles. So an
//    amendment finds both by bisection, and nothing has to be remembered.
#include "meshing.h"

#include "../../include/dynmesh/surface.h"
#include "../surface/view.h"

#include <float.h>

#define DM_HEIGHT_BATCH 128U

typedef struct dm_heightfield {
    dm_meshing job;
    dm_array_view heights;
    dm_array_view holes; // its origin is NULL if there are none
    dm_floats floats;
    float scale;
    int32_t width, depth, step; // in cells
    dm_list corners;            // of triangles: first as samples' names, and then as vertices
    dm_list numbers;            // of the vertex at each sample
} dm_heightfield;

// Names rise in the order of the vertices.
static uint32_t name_sample(const dm_heightfield *field, int32_t x, int32_t z) {
    return (uint32_t)(z * (field->width + 1) + x);
}

// ---- Triangles ---------------------------------------------------------------------------------

static bool is_hole(const dm_heightfield *field, int32_t x, int32_t z) {
    bool inside = x >= 0 && z >= 0 && x < field->width && z < field->depth;
    return field->holes.origin && (inside || field->holes.margin) &&
           *dm_sample_at(&field->holes, (const int32_t[3]){x, 0, z});
}

// For a sample on a side of a tile.
static bool is_kept(const dm_heightfield *field, int32_t x, int32_t z) {
    int32_t side = (x == field->width) - (x == 0) + 9 * ((z == field->depth) - (z == 0));
    if (((uint32_t)(x | z) & (field->job.steps[(int32_t)DM_MIDDLE + side] - 1)) == 0) {
        return true;
    }
    return is_hole(field, x, z) || is_hole(field, x - 1, z) || is_hole(field, x, z - 1) ||
           is_hole(field, x - 1, z - 1);
}

// A sample on a tile's side that is no vertex is replaced by the one before it that is.
static uint32_t name_kept(const dm_heightfield *field, int32_t x, int32_t z) {
    const bool along_x = z % field->step == 0;
    while ((along_x || x % field->step == 0) && !is_kept(field, x, z)) {
        x -= along_x;
        z -= !along_x;
    }
    return name_sample(field, x, z);
}

static bool add_corners(dm_heightfield *field, uint32_t a, uint32_t b, uint32_t c) {
    if (a == b || b == c || a == c) {
        return true;
    }
    uint32_t *to = dm_list_extend(&field->job.allocator, &field->corners, sizeof *to, 3);
    if (to) {
        memcpy(to, (const uint32_t[3]){a, b, c}, 3 * sizeof *to);
    }
    return to != NULL;
}

static bool add_square(dm_heightfield *field, int32_t x, int32_t z, int32_t size) {
    const uint32_t low = name_kept(field, x, z);
    const uint32_t high = name_kept(field, x + size, z + size);
    return add_corners(field, low, name_kept(field, x, z + size), high) &&
           add_corners(field, low, high, name_kept(field, x + size, z));
}

// A fan from the middle of a tile to the vertices on its sides, or a square if those are only four.
static bool add_fan(dm_heightfield *field, int32_t x, int32_t z) {
    static const int32_t ways[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
    const int32_t step = field->step;
    const size_t before = field->corners.count;
    const uint32_t hub = name_sample(field, x + step / 2, z + step / 2);
    uint32_t previous = name_sample(field, x, z);
    for (int32_t i = 0; i < 4 * step; i++) {
        x += ways[i / step][0];
        z += ways[i / step][1];
        if (is_kept(field, x, z)) {
            if (!add_corners(field, hub, previous, name_sample(field, x, z))) {
                return false;
            }
            previous = name_sample(field, x, z);
        }
    }
    if (field->corners.count - before > 12) {
        return true;
    }
    field->corners.count = before;
    return add_square(field, x, z, step);
}

// A tile with a hole in it has every cell, so that the hole keeps its shape.
static bool add_tile(dm_heightfield *field, int32_t x, int32_t z) {
    const int32_t step = field->step;
    bool every_cell = false;
    for (int32_t i = 0; field->holes.origin && !every_cell && i < step * step; i++) {
        every_cell = is_hole(field, x + i % step, z + i / step);
    }
    if (!every_cell) {
        bool inner = x > 0 && z > 0 && x + step < field->width && z + step < field->depth;
        return inner && !field->holes.origin ? add_square(field, x, z, step) : add_fan(field, x, z);
    }
    for (int32_t i = 0; i < step * step; i++) {
        if (!is_hole(field, x + i % step, z + i / step) &&
            !add_square(field, x + i % step, z + i / step, 1)) {
            return false;
        }
    }
    return true;
}

// At level 0 every sample is kept, so nothing has to be looked up.
static dynmesh_status add_cells(dm_heightfield *field, int32_t x0, int32_t x1, int32_t z) {
    uint32_t *to = dm_list_extend(&field->job.allocator, &field->corners, sizeof *to,
                                  6 * (size_t)(x1 - x0 + 1));
    if (!to) {
        return dynmesh__meshing_lacks_memory(&field->job);
    }
    const uint32_t row = name_sample(field, 0, 1);
    uint32_t low = name_sample(field, x0, z);
    for (int32_t x = x0; x <= x1; x++, low++) {
        if (!is_hole(field, x, z)) {
            to[0] = to[3] = low;
            to[1] = low + row;
            to[2] = to[4] = low + row + 1;
            to[5] = low + 1;
            to += 6;
        }
    }
    field->corners.count = (size_t)(to - (uint32_t *)field->corners.items);
    return DYNMESH_OK;
}

// Lists the corners of the tiles whose lowest cells are from x0 to x1 in one row.
static dynmesh_status add_tiles(dm_heightfield *field, int32_t x0, int32_t x1, int32_t z) {
    if (field->step == 1) {
        return add_cells(field, x0, x1, z);
    }
    for (int32_t x = x0; x <= x1; x += field->step) {
        if (!add_tile(field, x, z)) {
            return dynmesh__meshing_lacks_memory(&field->job);
        }
    }
    return DYNMESH_OK;
}

// ---- Vertices ----------------------------------------------------------------------------------

// `heights` has room for `count` rounded up to a multiple of 4.
static void shade_heights(const dm_heightfield *field, const float **heights, uint32_t count,
                          float normals[][4]) {
    const ptrdiff_t row = field->floats.steps[2];
    const dm_f4 scale = dm_f4_all(field->scale);
    const float rise = 2 * field->job.size;
    for (uint32_t i = count; i % 4; i++) {
        heights[i] = heights[0];
    }
    for (uint32_t four = 0; four < count; four += 4) {
        const dm_f4 squared = dm_put_directions(
            dm_f4_mul(dm_four_slopes(heights + four, -1), scale), dm_f4_all(rise),
            dm_f4_mul(dm_four_slopes(heights + four, -row), scale), normals + four);
        for (uint32_t left = dm_extreme_lanes(squared); left; left &= left - 1) {
            const uint32_t i = four + dm_lowest_bit(left);
            const float *height = heights[i];
            (void)dm_put_direction(((double)height[-1] - height[1]) * field->scale, rise,
                                   ((double)height[-row] - height[row]) * field->scale, normals[i]);
        }
    }
}

// For at least one vertex. Their names must be in one row, or rise.
static dynmesh_status write_heights(dm_heightfield *field, uint32_t first, uint32_t count,
                                    const uint32_t *names) {
    dm_meshing *job = &field->job;
    float values[3][DM_HEIGHT_BATCH][4];
    const float *heights[DM_HEIGHT_BATCH];
    const dm_f4 extent = dm_f4_of((float)field->width, (float)field->depth, 1, 1);
    const float size = job->size;
    const double scale = field->scale;
    const int32_t width = field->width + 1;
    int32_t z = (int32_t)names[0] / width;
    for (uint32_t i = 0; i < count; i++) {
        int32_t x = (int32_t)names[i] - z * width;
        for (; x >= width; x -= width) {
            z++;
        }
        heights[i] = dm_float_at(&field->floats, (const int32_t[3]){x, 0, z});
        const double y = *heights[i] * scale;
        if (fabs(y) > FLT_MAX) {
            return DM_FAIL(&job->cause, DYNMESH_BAD_POSITION,
                           "the height at x %d, z %d is too large for a float once scaled", x, z);
        }
        dm_f4_store(values[0][i], dm_f4_of((float)x * size, (float)y, (float)z * size, 0));
        dm_f4_store(values[2][i], dm_f4_div(dm_f4_of((float)x, (float)z, 0, 0), extent));
    }
    shade_heights(field, heights, count, values[1]);
    const uint32_t attributes[3] = {DYNMESH_POSITION,
                                    dynmesh_find_attribute(job->layout, DYNMESH_NORMAL, 0),
                                    dynmesh_find_attribute(job->layout, DYNMESH_TEXCOORD, 0)};
    for (uint32_t i = 0; i < 3; i++) {
        (void)dynmesh__put_values(job, attributes[i], first, count, values[i][0]);
    }
    return job->cause.status;
}

// ---- Meshing -----------------------------------------------------------------------------------

static dynmesh_status begin_heightfield(dm_heightfield *field, dynmesh_edit *edit,
                                        const dynmesh_heightfield_desc *desc) {
    dm_meshing *job = &field->job;
    if (dynmesh__begin_meshing(edit, desc ? &desc->cells : NULL, true, job) || !desc ||
        DM_CHECK_RESERVED(desc, "dynmesh_heightfield_desc", &job->cause) ||
        dynmesh__view_samples(job, &desc->heights, "heights", DM_NUMBER_TYPES, true,
                              &field->heights) ||
        (desc->holes.data && dynmesh__view_samples(job, &desc->holes, "holes", 1U << DYNMESH_UINT8,
                                                   false, &field->holes))) {
        return job->cause.status;
    }
    if (!dm_is_finite(&desc->height_scale)) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_ARGUMENT, "height_scale is not finite");
    }
    field->scale = desc->height_scale != 0 ? desc->height_scale : 1;
    field->width = (int32_t)job->counts[0];
    field->depth = (int32_t)job->counts[2];
    field->step = (int32_t)job->steps[DM_MIDDLE];
    return DYNMESH_OK;
}

static dynmesh_status end_heightfield(dm_heightfield *field, dynmesh_error *error) {
    dm_list_free(&field->job.allocator, &field->floats.copy);
    dm_list_free(&field->job.allocator, &field->corners);
    dm_list_free(&field->job.allocator, &field->numbers);
    return dynmesh__end_meshing(&field->job, error);
}

// Gives the corners their vertices' numbers, and leaves each vertex's name in `numbers`.
static dynmesh_status number_samples(dm_heightfield *field) {
    const uint32_t samples = name_sample(field, field->width, field->depth) + 1;
    uint32_t *numbers =
        dm_list_renew(&field->job.allocator, &field->numbers, sizeof *numbers, samples);
    if (!numbers) {
        return dynmesh__meshing_lacks_memory(&field->job);
    }
    if (field->corners.count == 6 * (size_t)(field->width * field->depth) && field->step == 1) {
        for (uint32_t name = 0; name < samples; name++) {
            numbers[name] = name;
        }
        return DYNMESH_OK;
    }
    uint32_t *corners = field->corners.items;
    memset(numbers, 0xFF, samples * sizeof *numbers);
    for (size_t i = 0; i < field->corners.count; i++) {
        numbers[corners[i]] = 0;
    }
    uint32_t count = 0;
    for (uint32_t name = 0; name < samples; name++) {
        numbers[name] = numbers[name] ? DYNMESH_NONE : count++;
    }
    for (size_t i = 0; i < field->corners.count; i++) {
        corners[i] = numbers[corners[i]];
    }
    for (uint32_t name = 0; name < samples; name++) {
        if (numbers[name] != DYNMESH_NONE) {
            numbers[numbers[name]] = name;
        }
    }
    field->numbers.count = count;
    return DYNMESH_OK;
}

static void mesh_heightfield(dm_heightfield *field) {
    dm_meshing *job = &field->job;
    dynmesh_status status =
        dynmesh__read_floats(job, &field->heights, "heights", dm_all_corners(job), &field->floats);
    for (int32_t z = 0; !status && z < field->depth; z += field->step) {
        status = add_tiles(field, 0, field->width - 1, z);
    }
    if (status || number_samples(field) ||
        dynmesh__size_mesh(job, field->numbers.count, field->corners.count) ||
        dynmesh__put_indices(job, field->corners.items, (uint32_t)field->corners.count)) {
        return;
    }
    const uint32_t total = (uint32_t)field->numbers.count;
    for (uint32_t first = 0; first < total; first += DM_HEIGHT_BATCH) {
        const uint32_t count = dm_min(total - first, DM_HEIGHT_BATCH);
        if (dynmesh__clear_vertices(job, first, count) ||
            write_heights(field, first, count, (const uint32_t *)field->numbers.items + first)) {
            return;
        }
    }
    (void)dynmesh_edit_mark_shaded(job->edit);
}

dynmesh_status dynmesh_mesh_heightfield(dynmesh_edit *edit, const dynmesh_heightfield_desc *desc,
                                        dynmesh_error *error) {
    dm_heightfield field = {0};
    if (!begin_heightfield(&field, edit, desc)) {
        mesh_heightfield(&field);
    }
    return end_heightfield(&field, error);
}

// ---- Amending ----------------------------------------------------------------------------------

static int32_t clamp_cell(double cell, int32_t most) {
    return (int32_t)fmax(0, fmin(cell, most));
}

// Of a vertex in the edit's base.
static uint32_t name_vertex(const dm_heightfield *field, uint32_t vertex) {
    const dynmesh_snapshot *base = dynmesh_edit_base(field->job.edit);
    float xyz[3];
    dynmesh_decode_positions(&base->layout, base->vertices[base->layout.position.stream], vertex, 1,
                             xyz);
    return name_sample(field, clamp_cell((double)xyz[0] / field->job.size + 0.5, field->width),
                       clamp_cell((double)xyz[2] / field->job.size + 0.5, field->depth));
}

static uint32_t name_corner(const dm_heightfield *field, size_t corner) {
    const dynmesh_snapshot *base = dynmesh_edit_base(field->job.edit);
    return name_vertex(field,
                       dm_index_at(base->indices, base->layout.index_format, (uint32_t)corner));
}

// The lowest sample of the tile that a triangle is in.
static uint32_t name_tile(const dm_heightfield *field, uint32_t triangle) {
    int32_t x = 0;
    int32_t z = 0;
    for (size_t corner = 0; corner < 3; corner++) {
        int32_t name = (int32_t)name_corner(field, (size_t)3 * triangle + corner);
        x += name % (field->width + 1);
        z += name / (field->width + 1);
    }
    return name_sample(field, x / 3 - x / 3 % field->step, z / 3 - z / 3 % field->step);
}

// The first of `count` items whose name is at least `name`.
static uint32_t first_named(const dm_heightfield *field,
                            uint32_t (*name_of)(const dm_heightfield *, uint32_t), uint32_t count,
                            uint32_t name) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (name_of(field, middle) < name) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

// Compares the mesh's triangles around some samples with those that it should have now.
static dynmesh_status check_same_holes(dm_heightfield *field, const dm_sample_box *box) {
    const uint32_t triangles = dynmesh_edit_base(field->job.edit)->index_count / 3;
    const int32_t x0 = clamp_cell(box->low[0] - 1, field->width - 1) / field->step * field->step;
    const int32_t z0 = clamp_cell(box->low[2] - 1, field->depth - 1) / field->step * field->step;
    const int32_t x1 = clamp_cell(box->high[0], field->width - 1);
    for (int32_t z = z0; z <= box->high[2] && z < field->depth; z += field->step) {
        field->corners.count = 0;
        if (add_tiles(field, x0, x1, z)) {
            return DYNMESH_OUT_OF_MEMORY;
        }
        size_t first = first_named(field, name_tile, triangles, name_sample(field, x0, z));
        size_t end = first_named(field, name_tile, triangles, name_sample(field, x1 + 1, z));
        bool same = field->corners.count == 3 * (end - first);
        for (size_t i = 0; same && i < field->corners.count; i++) {
            same = ((const uint32_t *)field->corners.items)[i] == name_corner(field, 3 * first + i);
        }
        if (!same) {
            return DM_FAIL(&field->job.cause, DYNMESH_NEEDS_REBUILD,
                           "the holes or the levels have changed between x %d and %d, near z %d",
                           x0, x1, z);
        }
    }
    return DYNMESH_OK;
}

static dynmesh_status amend_row(dm_heightfield *field, const dm_sample_box *box, int32_t z) {
    const uint32_t total = dynmesh_edit_base(field->job.edit)->vertex_count;
    const uint32_t low = name_sample(field, box->low[0], z);
    const uint32_t high = name_sample(field, box->high[0], z);
    uint32_t first = first_named(field, name_vertex, total, low);
    for (uint32_t count = DM_HEIGHT_BATCH; count == DM_HEIGHT_BATCH; first += count) {
        uint32_t names[DM_HEIGHT_BATCH];
        for (count = 0; count < DM_HEIGHT_BATCH && first + count < total; count++) {
            names[count] = name_vertex(field, first + count);
            if (names[count] < low || names[count] > high) {
                break;
            }
        }
        if (count && write_heights(field, first, count, names)) {
            return field->job.cause.status;
        }
    }
    return DYNMESH_OK;
}

// The samples in a region, and those beside them, whose normals depend on them. A little is added
// for the rounding of the region. Far outside the chunk, `low` is above `high`.
static dynmesh_status find_dependents(dm_heightfield *field, const dynmesh_bounds *region,
                                      dm_sample_box *box) {
    if (!region || !dynmesh_edit_base(field->job.edit)) {
        return DM_FAIL(&field->job.cause, DYNMESH_BAD_ARGUMENT, "%s",
                       region ? "amending needs a partial edit" : "region is NULL");
    }
    if (dynmesh_edit_vertex_count(field->job.edit) !=
            dynmesh_edit_base(field->job.edit)->vertex_count ||
        dynmesh_edit_next_change(field->job.edit, DYNMESH_INDICES, &(dynmesh_range){0, 0})) {
        return DM_FAIL(&field->job.cause, DYNMESH_BAD_ARGUMENT,
                       "the edit has changed the triangles, so commit it before amending");
    }
    *box = (dm_sample_box){{0}, {0}};
    for (uint32_t axis = 0; axis < 3; axis += 2) {
        if (!dm_is_finite(&region->min[axis]) || !dm_is_finite(&region->max[axis]) ||
            region->min[axis] > region->max[axis]) {
            return DM_FAIL(&field->job.cause, DYNMESH_BAD_ARGUMENT,
                           "region runs from %g to %g along axis %u", (double)region->min[axis],
                           (double)region->max[axis], axis);
        }
        const int32_t most = (int32_t)field->job.counts[axis];
        const double size = field->job.size;
        box->low[axis] = clamp_cell(ceil(region->min[axis] / size - 1.01), most + 1);
        box->high[axis] = clamp_cell(region->max[axis] / size + 2.01, most + 1) - 1;
    }
    return DYNMESH_OK;
}

static void amend_heightfield(dm_heightfield *field, const dm_sample_box *box) {
    dm_meshing *job = &field->job;
    const dynmesh_snapshot *base = dynmesh_edit_base(job->edit);
    bool was_shaded =
        base->shaded_version == base->version &&
        !dynmesh_edit_next_change(job->edit, base->layout.position.stream, &(dynmesh_range){0, 0});
    if ((field->holes.origin && check_same_holes(field, box)) ||
        dynmesh__read_floats(job, &field->heights, "heights", *box, &field->floats)) {
        return;
    }
    for (int32_t z = box->low[2]; z <= box->high[2]; z++) {
        if (amend_row(field, box, z)) {
            return;
        }
    }
    if (was_shaded) {
        (void)dynmesh_edit_mark_shaded(job->edit);
    }
}

dynmesh_status dynmesh_amend_heightfield(dynmesh_edit *edit, const dynmesh_heightfield_desc *desc,
                                         const dynmesh_bounds *region, dynmesh_error *error) {
    dm_heightfield field = {0};
    dm_sample_box box;
    if (!begin_heightfield(&field, edit, desc) && !find_dependents(&field, region, &box) &&
        box.low[0] <= box.high[0] && box.low[2] <= box.high[2]) {
        amend_heightfield(&field, &box);
    }
    return end_heightfield(&field, error);
}
