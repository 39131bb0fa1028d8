// What the meshers share: the caller's cells and samples once checked, and the edit that they fill.
#ifndef DYNMESH_MESHERS_MESHING_H
#define DYNMESH_MESHERS_MESHING_H

#include "../../include/dynmesh/meshers.h"
#include "../base/bits.h"
#include "../base/error.h"
#include "../base/simd.h"
#include "../base/table.h"

#include <math.h>

#define DM_SIDES 27U
#define DM_MIDDLE 13U // the chunk's own place among its sides

typedef struct dm_meshing {
    dynmesh_edit *edit;
    const dynmesh_layout *layout;
    dynmesh_allocator allocator;
    uint32_t counts[3]; // of cells. For a heightfield, y is 0.
    float size;
    bool widen;
    // In cells, and by DYNMESH_NEIGHBOR: the chunk's own step in the middle, and around that the
    // smallest step among the chunks that share each of its faces, edges and corners.
    uint32_t steps[DM_SIDES];
    dynmesh_error cause;
} dm_meshing;

// A caller's array, with its defaults filled in.
typedef struct dm_array_view {
    const unsigned char *origin; // sample (0, 0, 0), which is inside the margin
    ptrdiff_t strides[3];
    dynmesh_type type;
    int32_t margin; // 0 or 1
} dm_array_view;

// Samples from `low` to `high`, both included. Those of the margin are at -1.
typedef struct dm_sample_box {
    int32_t low[3], high[3];
} dm_sample_box;

static inline const unsigned char *dm_sample_at(const dm_array_view *view, const int32_t at[3]) {
    return view->origin + at[0] * view->strides[0] + at[1] * view->strides[1] +
           at[2] * view->strides[2];
}

static inline dm_sample_box dm_all_corners(const dm_meshing *job) {
    return (dm_sample_box){
        {0}, {(int32_t)job->counts[0], (int32_t)job->counts[1], (int32_t)job->counts[2]}};
}

// ---- meshing.c ----

// Checks the edit, its layout and the cells. `cells` is NULL if the caller's desc is.
dynmesh_status dynmesh__begin_meshing(dynmesh_edit *edit, const dynmesh_cells *cells, bool flat,
                                      dm_meshing *job);

// Reports `job->cause`, and spoils the edit if that is a failure.
dynmesh_status dynmesh__end_meshing(dm_meshing *job, dynmesh_error *error);

dynmesh_status dynmesh__meshing_lacks_memory(dm_meshing *job);

// Gives the edit these counts, an index format that holds them, and no submeshes. What it holds is
// then to be overwritten.
dynmesh_status dynmesh__size_mesh(dm_meshing *job, uint64_t vertex_count, uint64_t index_count);

// Writes all the indices. It may change the list.
dynmesh_status dynmesh__put_indices(dm_meshing *job, uint32_t *indices, uint32_t count);

// Overwrites these vertices with zeros.
dynmesh_status dynmesh__clear_vertices(dm_meshing *job, uint32_t first, uint32_t count);

// As dynmesh_edit_write_attribute, for finite values. DYNMESH_NONE is no attribute.
dynmesh_status dynmesh__put_values(dm_meshing *job, uint32_t attribute, uint32_t first,
                                   uint32_t count, const float *values);

// ---- samples.c ----

// `types` has a bit for each dynmesh_type that is allowed.
dynmesh_status dynmesh__view_samples(dm_meshing *job, const dynmesh_samples *samples,
                                     const char *name, uint32_t types, bool at_corners,
                                     dm_array_view *view);

#define DM_NUMBER_TYPES                                                                            \
    (1U << DYNMESH_FLOAT32 | 1U << DYNMESH_INT8 | 1U << DYNMESH_UINT8 | 1U << DYNMESH_INT16 |      \
     1U << DYNMESH_UINT16)

// Finite floats, with those along x side by side.
typedef struct dm_floats {
    const float *values;
    int32_t first[3];   // the sample that `values` points at
    ptrdiff_t steps[3]; // in floats
    dm_list copy;       // where they are, unless they are read in place
} dm_floats;

static inline ptrdiff_t dm_float_offset(const dm_floats *floats, const int32_t at[3]) {
    return at[0] - floats->first[0] + (at[1] - floats->first[1]) * floats->steps[1] +
           (at[2] - floats->first[2]) * floats->steps[2];
}

static inline const float *dm_float_at(const dm_floats *floats, const int32_t at[3]) {
    return floats->values + dm_float_offset(floats, at);
}

// Gives the samples in a box and one further on each side, as floats. Where the array has no more,
// they carry on in a straight line. Free `copy` even after a failure.
dynmesh_status dynmesh__read_floats(dm_meshing *job, const dm_array_view *view, const char *name,
                                    dm_sample_box box, dm_floats *floats);

// Writes (x, y, z) at length 1, and a 0 after it. False if it has no length. As doubles, no
// difference of floats is too large or too small to square.
static inline bool dm_put_direction(double x, double y, double z, float direction[4]) {
    double squared = x * x + y * y + z * z;
    double scale = squared > 0 ? 1 / sqrt(squared) : 0;
    direction[0] = (float)(x * scale);
    direction[1] = (float)(y * scale);
    direction[2] = (float)(z * scale);
    direction[3] = 0;
    return squared > 0;
}

// The quick way to do four at once. Gives their squared lengths: where one of those is extreme, the
// direction is junk and must be done again as doubles. No lane depends on another, so a vertex gets
// the same bits in every chunk that has it.
DM_SPECIALISED dm_f4 dm_put_directions(dm_f4 x, dm_f4 y, dm_f4 z, float directions[4][4]) {
    const dm_f4 squared = dm_f4_add(dm_f4_add(dm_f4_mul(x, x), dm_f4_mul(y, y)), dm_f4_mul(z, z));
    const dm_f4 scale =
        dm_f4_div(dm_f4_all(1), dm_f4_sqrt(dm_f4_max(squared, dm_f4_all(0x1p-120F))));
    dm_f4 rows[4] = {dm_f4_mul(x, scale), dm_f4_mul(y, scale), dm_f4_mul(z, scale), dm_f4_all(0)};
    dm_f4_transpose(rows);
    DM_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        dm_f4_store(directions[i], rows[i]);
    }
    return squared;
}

// The float at `offset` from each of four places.
DM_SPECIALISED dm_f4 dm_four_at(const float *const places[4], ptrdiff_t offset) {
    return dm_f4_of(places[0][offset], places[1][offset], places[2][offset], places[3][offset]);
}

// The sample one `step` on from each of four places, less the one before.
DM_SPECIALISED dm_f4 dm_four_slopes(const float *const places[4], ptrdiff_t step) {
    return dm_f4_sub(dm_four_at(places, step), dm_four_at(places, -step));
}

#endif
