// A volume's vertices: the position, normal and material weights at each crossing.
#include "volume.h"

#include "../../include/dynmesh/surface.h"

#define DM_VERTEX_BATCH 128U
#define DM_MAX_MATERIALS 16U
#define DM_OWN_MATERIAL_WEIGHT 3.0F // against 1 for each solid sample beside it

// In cells. As doubles, which is right for any finite field.
static void place_crossing(const dm_volume *volume, const dm_crossing *crossing, float position[4],
                           float normal[4]) {
    const ptrdiff_t y = volume->field.steps[1];
    const ptrdiff_t z = volume->field.steps[2];
    const int32_t at[3] = {crossing->at[0], crossing->at[1], crossing->at[2]};
    const float *a = dm_float_at(&volume->field, at);
    const float *b = a + volume->field.steps[crossing->axis];
    double t = ((double)*a - volume->threshold) / ((double)*a - *b);
    t = t > DM_SAMPLE_GAP ? t : DM_SAMPLE_GAP;
    t = t < 1 - DM_SAMPLE_GAP ? t : 1 - DM_SAMPLE_GAP;
    for (uint32_t axis = 0; axis < 4; axis++) {
        position[axis] = axis < 3 ? (float)at[axis] : 0;
    }
    position[crossing->axis] = (float)(at[crossing->axis] + t);
    const double s = 1 - t;
    if (!dm_put_direction(s * ((double)a[1] - a[-1]) + t * ((double)b[1] - b[-1]),
                          s * ((double)a[y] - a[-y]) + t * ((double)b[y] - b[-y]),
                          s * ((double)a[z] - a[-z]) + t * ((double)b[z] - b[-z]), normal)) {
        normal[crossing->axis] = *a < *b ? 1 : -1;
    }
}

// The mean of its loop, kept inside the cell.
static void place_hub(const dm_volume *volume, const dm_crossing *hub, float position[4],
                      float normal[4]) {
    const uint32_t *loop = (const uint32_t *)volume->loops.items + hub->link;
    double sums[2][3] = {{0}};
    for (uint32_t i = 1; i <= loop[0]; i++) {
        place_crossing(volume, (const dm_crossing *)volume->crossings.items + loop[i], position,
                       normal);
        for (uint32_t axis = 0; axis < 3; axis++) {
            sums[0][axis] += position[axis];
            sums[1][axis] += normal[axis];
        }
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        double low = hub->at[axis];
        position[axis] =
            (float)fmax(low + DM_SAMPLE_GAP / 2,
                        fmin(sums[0][axis] / loop[0], low + volume->step - DM_SAMPLE_GAP / 2));
    }
    float mean[4];
    if (dm_put_direction(sums[1][0], sums[1][1], sums[1][2], mean)) {
        memcpy(normal, mean, sizeof mean);
    }
}

// What the field says about four crossings.
typedef struct dm_four_crossings {
    float along[4];     // their edges, from 0 to 1
    dm_f4 squared_fall; // of the field along those edges
    dm_f4 slopes[3];
} dm_four_crossings;

static void sample_four(const dm_volume *volume, const dm_crossing crossings[4],
                        dm_four_crossings *four) {
    const ptrdiff_t steps[4] = {1, volume->field.steps[1], volume->field.steps[2], 0};
    const float *origin = dm_float_at(&volume->field, (const int32_t[3]){0, 0, 0});
    const float *a[4];
    const float *b[4];
    DM_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint16_t *at = crossings[i].at;
        a[i] = origin + at[0] + at[1] * steps[1] + at[2] * steps[2];
        b[i] = a[i] + steps[crossings[i].axis]; // a hub has no fall, which counts as extreme
    }
    const dm_f4 start = dm_four_at(a, 0);
    const dm_f4 fall = dm_f4_sub(start, dm_four_at(b, 0));
    const dm_f4 squared_fall = dm_f4_mul(fall, fall);
    const dm_f4 share = dm_f4_div(dm_f4_mul(dm_f4_sub(start, dm_f4_all(volume->threshold)), fall),
                                  dm_f4_max(squared_fall, dm_f4_all(0x1p-120F)));
    const dm_f4 t =
        dm_f4_min(dm_f4_max(share, dm_f4_all(DM_SAMPLE_GAP)), dm_f4_all(1 - DM_SAMPLE_GAP));
    const dm_f4 s = dm_f4_sub(dm_f4_all(1), t);
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        four->slopes[axis] = dm_f4_add(dm_f4_mul(s, dm_four_slopes(a, steps[axis])),
                                       dm_f4_mul(t, dm_four_slopes(b, steps[axis])));
    }
    four->squared_fall = squared_fall;
    dm_f4_store(four->along, t);
}

// As place_crossing, in floats. Gives a bit for each that they are not enough for, and each hub.
static uint32_t place_four(const dm_crossing crossings[4], const dm_four_crossings *four,
                           float positions[4][4], float normals[4][4]) {
    static const float ways[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 0}};
    const dm_f4 squared =
        dm_put_directions(four->slopes[0], four->slopes[1], four->slopes[2], normals);
    DM_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint16_t *at = crossings[i].at;
        dm_f4_store(positions[i], dm_f4_add(dm_f4_of(at[0], at[1], at[2], 0),
                                            dm_f4_mul(dm_f4_load(ways[crossings[i].axis]),
                                                      dm_f4_all(four->along[i]))));
    }
    // Where the slopes nearly cancel, what is left of them is mostly rounding.
    return dm_extreme_lanes(squared) | dm_extreme_lanes(four->squared_fall) |
           dm_f4_at_most(squared, dm_f4_mul(four->squared_fall, dm_f4_all(0x1p-10F)));
}

static dynmesh_status write_shapes(dm_volume *volume, uint32_t first, uint32_t count) {
    dm_meshing *job = &volume->job;
    const dm_crossing *crossings = (const dm_crossing *)volume->crossings.items + first;
    float positions[DM_VERTEX_BATCH][4];
    float normals[DM_VERTEX_BATCH][4];
    // In two passes, since the processor overlaps the turns of a short loop better.
    dm_four_crossings sampled[DM_VERTEX_BATCH / 4];
    for (uint32_t four = 0; four < count; four += 4) {
        sample_four(volume, crossings + four, &sampled[four / 4]);
    }
    for (uint32_t four = 0; four < count; four += 4) {
        for (uint32_t left =
                 place_four(crossings + four, &sampled[four / 4], positions + four, normals + four);
             left; left &= left - 1) {
            const uint32_t i = four + dm_lowest_bit(left);
            (crossings[i].axis == DM_HUB ? place_hub : place_crossing)(volume, &crossings[i],
                                                                       positions[i], normals[i]);
        }
    }
    const dm_f4 size = dm_f4_all(job->size);
    for (uint32_t i = 0; i < count; i++) {
        dm_f4_store(positions[i], dm_f4_mul(dm_f4_load(positions[i]), size));
    }
    (void)dynmesh__put_values(job, DYNMESH_POSITION, first, count, positions[0]);
    return dynmesh__put_values(job, dynmesh_find_attribute(job->layout, DYNMESH_NORMAL, 0), first,
                               count, normals[0]);
}

// ---- Materials ---------------------------------------------------------------------------------

// Adds the materials of a crossing's solid sample, and of the solid ones beside that.
static dynmesh_status weigh_crossing(dm_volume *volume, const dm_crossing *crossing, uint32_t limit,
                                     float *weights) {
    int32_t solid[3] = {crossing->at[0], crossing->at[1], crossing->at[2]};
    solid[crossing->axis] += !dm_is_solid(volume, solid);
    for (uint32_t side = 0; side < 7; side++) {
        int32_t at[3] = {solid[0], solid[1], solid[2]};
        uint32_t axis = side % 3;
        at[axis] += side == 6 ? 0 : side < 3 ? -1 : 1;
        bool outside = at[axis] < 0 || at[axis] > (int32_t)volume->job.counts[axis];
        if ((outside && !volume->materials.margin) || !dm_is_solid(volume, at)) {
            continue;
        }
        uint32_t material = *dm_sample_at(&volume->materials, at);
        if (material >= limit) {
            return DM_FAIL(&volume->job.cause, DYNMESH_BAD_LAYOUT,
                           "the material at x %d, y %d, z %d is %u, but the layout's colours hold "
                           "weights for only %u",
                           at[0], at[1], at[2], material, limit);
        }
        weights[material] += side == 6 ? DM_OWN_MATERIAL_WEIGHT : 1;
    }
    return DYNMESH_OK;
}

static dynmesh_status weigh_vertex(dm_volume *volume, uint32_t vertex, uint32_t limit,
                                   float *weights) {
    const dm_crossing *crossings = volume->crossings.items;
    const uint32_t alone[2] = {1, vertex};
    const uint32_t *loop = crossings[vertex].axis == DM_HUB
                               ? (const uint32_t *)volume->loops.items + crossings[vertex].link
                               : alone;
    for (uint32_t i = 1; i <= loop[0]; i++) {
        if (weigh_crossing(volume, &crossings[loop[i]], limit, weights)) {
            return DYNMESH_BAD_LAYOUT;
        }
    }
    float sum = 0;
    for (uint32_t i = 0; i < limit; i++) {
        sum += weights[i];
    }
    for (uint32_t i = 0; i < limit; i++) {
        weights[i] /= sum;
    }
    return DYNMESH_OK;
}

static dynmesh_status write_weights(dm_volume *volume, uint32_t first, uint32_t count) {
    dm_meshing *job = &volume->job;
    uint32_t colors[DYNMESH_MAX_ATTRIBUTES];
    uint32_t sets = 0;
    uint32_t limit = 0;
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES && limit < DM_MAX_MATERIALS; i++) {
        if (job->layout->attributes[i].semantic == DYNMESH_COLOR) {
            colors[sets++] = i;
            limit = dm_min(limit + job->layout->attributes[i].components, DM_MAX_MATERIALS);
        }
    }
    float weights[DM_VERTEX_BATCH][DM_MAX_MATERIALS + 3] = {{0}};
    for (uint32_t i = 0; i < count; i++) {
        if (weigh_vertex(volume, first + i, limit, weights[i])) {
            return DYNMESH_BAD_LAYOUT;
        }
    }
    for (uint32_t set = 0, material = 0; set < sets; set++) {
        float values[DM_VERTEX_BATCH][4];
        for (uint32_t i = 0; i < count; i++) {
            memcpy(values[i], &weights[i][material], sizeof values[i]);
        }
        (void)dynmesh__put_values(job, colors[set], first, count, values[0]);
        material += job->layout->attributes[colors[set]].components;
    }
    return job->cause.status;
}

dynmesh_status dynmesh__write_crossings(dm_volume *volume) {
    const uint32_t total = (uint32_t)volume->crossings.count;
    // They are placed four at a time, so the first one makes up the number.
    dm_crossing *spare =
        dm_list_extend(&volume->job.allocator, &volume->crossings, sizeof *spare, 3);
    if (!spare) {
        return dynmesh__meshing_lacks_memory(&volume->job);
    }
    for (uint32_t i = 0; total && i < 3; i++) {
        spare[i] = *(const dm_crossing *)volume->crossings.items;
    }
    for (uint32_t first = 0; first < total; first += DM_VERTEX_BATCH) {
        const uint32_t count = dm_min(total - first, DM_VERTEX_BATCH);
        if (dynmesh__clear_vertices(&volume->job, first, count) ||
            write_shapes(volume, first, count) ||
            (volume->materials.origin && write_weights(volume, first, count))) {
            return volume->job.cause.status;
        }
    }
    return DYNMESH_OK;
}
