// Reading the caller's arrays, and gathering one from a world's chunks.
#include "meshing.h"

#include <float.h>
#include <math.h>

static uint32_t sample_size_of(dynmesh_type type) {
    return type == DYNMESH_FLOAT32 ? 4 : type == DYNMESH_INT16 || type == DYNMESH_UINT16 ? 2 : 1;
}

dynmesh_status dynmesh__view_samples(dm_meshing *job, const dynmesh_samples *samples,
                                     const char *name, uint32_t types, bool at_corners,
                                     dm_array_view *view) {
    if (!samples->data) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_ARGUMENT, "%s.data is NULL", name);
    }
    if (DM_CHECK_RESERVED(samples, "dynmesh_samples", &job->cause)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if ((uint32_t)samples->type > 31 || !(types >> samples->type & 1)) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_ARGUMENT, "%s.type is %d%s, but must be %s", name,
                       (int)samples->type, samples->type ? "" : " (floats, the default)",
                       types == DM_NUMBER_TYPES       ? "floats, or integers of 8 or 16 bits"
                       : types == 1U << DYNMESH_UINT8 ? "DYNMESH_UINT8"
                                                      : "DYNMESH_UINT8 or DYNMESH_UINT16");
    }
    *view = (dm_array_view){
        .origin = samples->data, .type = samples->type, .margin = samples->margin > 0};
    bool packed = !(samples->strides[0] | samples->strides[1] | samples->strides[2]);
    uint64_t stride = sample_size_of(samples->type);
    uint64_t needed = stride;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!job->counts[axis]) {
            continue;
        }
        uint64_t length = job->counts[axis] + at_corners + 2 * (uint64_t)samples->margin;
        stride = packed ? stride : samples->strides[axis];
        if (stride < sample_size_of(samples->type) || stride > PTRDIFF_MAX / 4 / length) {
            return DM_FAIL(&job->cause, DYNMESH_BAD_ARGUMENT,
                           "%s.strides[%u] is %llu with a margin of %u, which no array has", name,
                           axis, (unsigned long long)stride, samples->margin);
        }
        view->strides[axis] = (ptrdiff_t)stride;
        view->origin += (size_t)stride * samples->margin;
        needed += stride * (length - 1);
        stride *= length;
    }
    if (samples->size && (packed ? samples->size != needed : samples->size < needed)) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_ARGUMENT,
                       "%s.size is %llu, but a sample for each %s and a margin of %u take %llu",
                       name, (unsigned long long)samples->size, at_corners ? "corner" : "cell",
                       samples->margin, (unsigned long long)needed);
    }
    return DYNMESH_OK;
}

// ---- As floats ---------------------------------------------------------------------------------

// Compilers use vector instructions for a fixed count from a local array.
#define DM_CONVERT_ROW(type)                                                                       \
    for (; stride == (ptrdiff_t)sizeof(type) && i + 16 <= count; i += 16) {                        \
        type run[16];                                                                              \
        memcpy(run, from + i * stride, sizeof run);                                                \
        for (int32_t j = 0; j < 16; j++) {                                                         \
            (to + i)[j] = (float)run[j];                                                           \
        }                                                                                          \
    }                                                                                              \
    for (; i < count; i++) {                                                                       \
        type sample;                                                                               \
        memcpy(&sample, from + i * stride, sizeof sample);                                         \
        to[i] = (float)sample;                                                                     \
    }

static void convert_row(const dm_array_view *view, const unsigned char *from, int32_t count,
                        float *to) {
    const ptrdiff_t stride = view->strides[0];
    int32_t i = 0;
    if (view->type == DYNMESH_INT8) {
        DM_CONVERT_ROW(int8_t)
    } else if (view->type == DYNMESH_UINT8) {
        DM_CONVERT_ROW(uint8_t)
    } else if (view->type == DYNMESH_INT16) {
        DM_CONVERT_ROW(int16_t)
    } else if (view->type == DYNMESH_UINT16) {
        DM_CONVERT_ROW(uint16_t)
    } else {
        DM_CONVERT_ROW(float)
    }
}

static bool are_all_finite(const float *floats, size_t count) {
    bool finite = dm_fours_are_finite(floats, count / 4);
    for (size_t i = count - count % 4; i < count; i++) {
        finite = finite && dm_is_finite(floats + i);
    }
    return finite;
}

static dynmesh_status check_row(dm_meshing *job, const char *name, const float *row, int32_t count,
                                const int32_t at[3]) {
    if (are_all_finite(row, (size_t)count)) {
        return DYNMESH_OK;
    }
    int32_t i = 0;
    while (i + 1 < count && dm_is_finite(row + i)) {
        i++;
    }
    return job->counts[1] ? DM_FAIL(&job->cause, DYNMESH_BAD_POSITION,
                                    "%s is not finite at x %d, y %d, z %d: it has %g", name,
                                    at[0] + i, at[1], at[2], (double)row[i])
                          : DM_FAIL(&job->cause, DYNMESH_BAD_POSITION,
                                    "%s is not finite at x %d, z %d: it has %g", name, at[0] + i,
                                    at[2], (double)row[i]);
}

// Fills in the sheet of samples just past `box` on one side of an axis.
static void extrapolate_side(const dm_floats *floats, float *copy, const dm_sample_box *box,
                             uint32_t axis, bool upper) {
    dm_sample_box sheet = *box;
    sheet.low[axis] = sheet.high[axis] = upper ? box->high[axis] : box->low[axis];
    const ptrdiff_t out = upper ? floats->steps[axis] : -floats->steps[axis];
    int32_t at[3];
    for (at[2] = sheet.low[2]; at[2] <= sheet.high[2]; at[2]++) {
        for (at[1] = sheet.low[1]; at[1] <= sheet.high[1]; at[1]++) {
            for (at[0] = sheet.low[0]; at[0] <= sheet.high[0]; at[0]++) {
                float *edge = copy + dm_float_offset(floats, at);
                edge[out] = (float)fmax(-FLT_MAX, fmin(2.0 * edge[0] - edge[-out], FLT_MAX));
            }
        }
    }
}

dynmesh_status dynmesh__read_floats(dm_meshing *job, const dm_array_view *view, const char *name,
                                    dm_sample_box box, dm_floats *floats) {
    bool in_place =
        view->type == DYNMESH_FLOAT32 && view->margin && view->strides[0] == 4 &&
        ((uintptr_t)view->origin | (size_t)(view->strides[1] | view->strides[2])) % 4 == 0;
    dm_sample_box held = box; // what the array has of the widened box
    ptrdiff_t count = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        int32_t more = job->counts[axis] > 0;
        held.low[axis] -= more && (view->margin || box.low[axis] > 0);
        held.high[axis] += more && (view->margin || box.high[axis] < (int32_t)job->counts[axis]);
        floats->steps[axis] = in_place ? view->strides[axis] / 4 : count;
        floats->first[axis] = in_place ? 0 : box.low[axis] - more;
        count *= box.high[axis] - box.low[axis] + 1 + 2 * more;
    }
    float *copy = NULL;
    if (!in_place) {
        copy = dm_list_renew(&job->allocator, &floats->copy, sizeof *copy, (size_t)count);
        if (!copy) {
            return dynmesh__meshing_lacks_memory(job);
        }
    }
    floats->values = in_place ? (const float *)(const void *)view->origin : copy;
    const int32_t width = held.high[0] - held.low[0] + 1;
    int32_t at[3] = {held.low[0]};
    for (at[2] = held.low[2]; at[2] <= held.high[2]; at[2]++) {
        at[1] = held.low[1];
        if (in_place && floats->steps[1] == width &&
            are_all_finite(dm_float_at(floats, at),
                           (size_t)width * (size_t)(held.high[1] - at[1] + 1))) {
            continue;
        }
        for (; at[1] <= held.high[1]; at[1]++) {
            if (copy) {
                convert_row(view, dm_sample_at(view, at), width,
                            copy + dm_float_offset(floats, at));
            }
            if (view->type == DYNMESH_FLOAT32 &&
                check_row(job, name, dm_float_at(floats, at), width, at)) {
                return job->cause.status;
            }
        }
    }
    for (uint32_t side = 0; side < 6 && copy; side++) {
        uint32_t axis = side / 2;
        if (job->counts[axis] &&
            (side % 2 ? held.high[axis] == box.high[axis] : held.low[axis] == box.low[axis])) {
            extrapolate_side(floats, copy, &box, axis, side % 2);
        }
    }
    return DYNMESH_OK;
}

// ---- Gathering ---------------------------------------------------------------------------------

static dynmesh_status check_gathering(const dynmesh_gather_desc *desc, size_t size,
                                      const void *samples, dynmesh_error *error) {
    if (!desc || !desc->chunks || !samples) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !desc     ? "desc"
                       : samples ? "chunks"
                                 : "samples");
    }
    if (DM_CHECK_RESERVED(desc, "dynmesh_gather_desc", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (!desc->sample_size || desc->sample_size > DYNMESH_MAX_STRIDE) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "sample_size is %u, and must be from 1 to %u",
                       desc->sample_size, DYNMESH_MAX_STRIDE);
    }
    uint64_t needed = desc->sample_size;
    for (uint32_t axis = 0; axis < 3; axis += desc->cells[1] ? 1 : 2) {
        if (desc->cells[axis] < 2 || desc->cells[axis] > DYNMESH_MAX_CELLS_PER_AXIS) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                           "cells[%u] is %u, and must be from 2 to %u%s", axis, desc->cells[axis],
                           DYNMESH_MAX_CELLS_PER_AXIS, axis == 1 ? ", or 0 for heights" : "");
        }
        needed *= desc->cells[axis] + 2U + desc->at_corners;
    }
    return size == needed ? DYNMESH_OK
                          : DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                                    "size is %llu, but the samples and their margin take %llu",
                                    (unsigned long long)size, (unsigned long long)needed);
}

// Which of the three chunks along an axis has a sample. Makes `*at` that chunk's own number for it.
static size_t chunk_holding(int32_t *at, int32_t count) {
    int32_t chunk = *at < 0 ? -1 : *at >= count && count > 0;
    *at -= chunk * count;
    return (size_t)chunk + 1;
}

static unsigned char *gather_run(const dynmesh_gather_desc *desc, const unsigned char *chunk,
                                 size_t first, size_t count, unsigned char *to) {
    const size_t size = desc->sample_size;
    if (chunk) {
        memcpy(to, chunk + desc->offset + first * size, count * size);
    } else if (!desc->fill) {
        memset(to, 0, count * size);
    } else {
        for (size_t i = 0; i < count; i++) {
            memcpy(to + i * size, desc->fill, size);
        }
    }
    return to + count * size;
}

dynmesh_status dynmesh_gather_samples(const dynmesh_gather_desc *desc, size_t size, void *samples,
                                      dynmesh_error *error) {
    dynmesh_status status = check_gathering(desc, size, samples, error);
    if (status) {
        return status;
    }
    const size_t width = desc->cells[0];
    const int32_t height = (int32_t)desc->cells[1];
    const int32_t depth = (int32_t)desc->cells[2];
    unsigned char *to = samples;
    for (int32_t z = -1; z <= depth + desc->at_corners; z++) {
        for (int32_t y = height ? -1 : 0; y <= (height ? height + desc->at_corners : 0); y++) {
            int32_t own[2] = {y, z};
            void *const *three = desc->chunks + 3 * chunk_holding(&own[0], height) +
                                 9 * chunk_holding(&own[1], depth);
            size_t row = ((size_t)own[1] * dm_max(desc->cells[1], 1) + (size_t)own[0]) * width;
            to = gather_run(desc, three[0], row + width - 1, 1, to);
            to = gather_run(desc, three[1], row, width, to);
            to = gather_run(desc, three[2], row, 1U + desc->at_corners, to);
        }
    }
    return dm_succeed(error);
}
