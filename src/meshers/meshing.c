// Beginning and ending a mesher's call, and writing to an edit of any layout.
#include "meshing.h"

#include "../surface/attributes.h"
#include "../surface/view.h"

static dynmesh_status check_cell_counts(dm_meshing *job, const dynmesh_cells *cells, bool flat) {
    uint64_t total = 1;
    for (uint32_t axis = 0; axis < 3; axis += flat ? 2 : 1) {
        uint32_t count = job->counts[axis] = cells->counts[axis];
        if (!count || count > DYNMESH_MAX_CELLS_PER_AXIS) {
            return DM_FAIL(&job->cause, count ? DYNMESH_TOO_LARGE : DYNMESH_BAD_ARGUMENT,
                           "cells.counts[%u] is %u, and must be from 1 to %u", axis, count,
                           DYNMESH_MAX_CELLS_PER_AXIS);
        }
        total *= count;
    }
    if (total > DYNMESH_MAX_CELLS) {
        return DM_FAIL(&job->cause, DYNMESH_TOO_LARGE, "%llu cells are more than the limit of %u",
                       (unsigned long long)total, DYNMESH_MAX_CELLS);
    }
    if (!dm_is_finite(&cells->size) || cells->size < 0 || cells->size > 1e30F) {
        return DM_FAIL(&job->cause, DYNMESH_BAD_ARGUMENT,
                       "cells.size is %g, and must be from 0 to 1e30", (double)cells->size);
    }
    job->size = cells->size > 0 ? cells->size : 1;
    return DYNMESH_OK;
}

static void choose_steps(dm_meshing *job, const uint8_t *levels) {
    uint32_t most = dm_lowest_bit(job->counts[0] | job->counts[1] | job->counts[2]);
    for (uint32_t side = 0; side < DM_SIDES; side++) {
        job->steps[side] = levels ? 1U << dm_min(levels[side], most) : 1;
    }
    // Along each axis in turn, a side takes in the chunks between it and the middle.
    for (uint32_t apart = 1; levels && apart < DM_SIDES; apart *= 3) {
        for (uint32_t side = 0; side < DM_SIDES; side++) {
            uint32_t inner = side - side / apart % 3 * apart + apart;
            job->steps[side] = dm_min(job->steps[side], job->steps[inner]);
        }
    }
}

dynmesh_status dynmesh__begin_meshing(dynmesh_edit *edit, const dynmesh_cells *cells, bool flat,
                                      dm_meshing *job) {
    job->edit = edit;
    job->counts[1] = 0;
    dynmesh_error *cause = &job->cause;
    if (!edit || !cells) {
        return DM_FAIL(cause, DYNMESH_BAD_ARGUMENT, "%s is NULL", edit ? "desc" : "edit");
    }
    if (dynmesh_edit_status(edit, cause) || DM_CHECK_RESERVED(cells, "dynmesh_cells", cause) ||
        dynmesh__choose_allocator(&cells->allocator, &job->allocator, cause) ||
        check_cell_counts(job, cells, flat)) {
        return cause->status;
    }
    job->layout = dynmesh_edit_layout(edit);
    if (job->layout->primitive != DYNMESH_TRIANGLES || !job->layout->index_format ||
        job->layout->position.components != 3) {
        return DM_FAIL(cause, DYNMESH_BAD_LAYOUT,
                       "a mesher needs a layout with triangles, an index_format and x, y and z");
    }
    job->widen = cells->widen;
    choose_steps(job, cells->levels);
    return DYNMESH_OK;
}

dynmesh_status dynmesh__end_meshing(dm_meshing *job, dynmesh_error *error) {
    dynmesh_status status = job->cause.status;
    if (!status) {
        return dm_succeed(error);
    }
    if (status != DYNMESH_NEEDS_REBUILD) {
        (void)dynmesh_edit_fail(job->edit, &job->cause);
    }
    if (error) {
        *error = job->cause;
    }
    return status;
}

dynmesh_status dynmesh__meshing_lacks_memory(dm_meshing *job) {
    return DM_FAIL(&job->cause, DYNMESH_OUT_OF_MEMORY, "out of memory for meshing");
}

// ---- Writing -----------------------------------------------------------------------------------

dynmesh_status dynmesh__size_mesh(dm_meshing *job, uint64_t vertex_count, uint64_t index_count) {
    bool narrow = job->layout->index_format == DYNMESH_INDEX_16;
    if (vertex_count > DYNMESH_MAX_COUNT || index_count > DYNMESH_MAX_COUNT ||
        (narrow && !job->widen && vertex_count > 0x10000)) {
        return DM_FAIL(&job->cause, DYNMESH_TOO_LARGE,
                       "the mesh would have %llu vertices and %llu indices: %s",
                       (unsigned long long)vertex_count, (unsigned long long)index_count,
                       narrow && !job->widen ? "use 32-bit indices, or set cells.widen"
                                             : "mesh it in smaller chunks");
    }
    if (narrow && job->widen && vertex_count > 0xFFFF) {
        (void)dynmesh_edit_set_index_format(job->edit, DYNMESH_INDEX_32);
        job->layout = dynmesh_edit_layout(job->edit);
    }
    (void)dynmesh_edit_resize(job->edit, (uint32_t)vertex_count, (uint32_t)index_count);
    (void)dynmesh_edit_set_submeshes(job->edit, NULL, 0);
    return dynmesh_edit_status(job->edit, &job->cause);
}

dynmesh_status dynmesh__put_indices(dm_meshing *job, uint32_t *indices, uint32_t count) {
    if (job->layout->index_format == DYNMESH_INDEX_16) {
        dm_narrow_indices(indices, count);
    }
    if (count) {
        (void)dynmesh_edit_copy_indices(job->edit, 0, count, indices);
    }
    return dynmesh_edit_status(job->edit, &job->cause);
}

dynmesh_status dynmesh__clear_vertices(dm_meshing *job, uint32_t first, uint32_t count) {
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS && job->layout->strides[s]; s++) {
        void *vertices = dynmesh_edit_overwrite_vertices(job->edit, s, first, count);
        if (vertices) {
            memset(vertices, 0, (size_t)count * job->layout->strides[s]);
        }
    }
    return dynmesh_edit_status(job->edit, &job->cause);
}

dynmesh_status dynmesh__put_values(dm_meshing *job, uint32_t attribute, uint32_t first,
                                   uint32_t count, const float *values) {
    if (attribute == DYNMESH_NONE) {
        return DYNMESH_OK;
    }
    const dynmesh_layout *layout = job->layout;
    const dynmesh_attribute plain = {
        .components = 3, .stream = layout->position.stream, .offset = layout->position.offset};
    const dynmesh_attribute *place =
        attribute == DYNMESH_POSITION ? &plain : &layout->attributes[attribute];
    if (attribute == DYNMESH_POSITION && !dm_has_plain_positions(layout)) {
        (void)dynmesh_edit_write_attribute(job->edit, attribute, first, count, values);
        return dynmesh_edit_status(job->edit, &job->cause);
    }
    char *vertex = dynmesh_edit_write_vertices(job->edit, place->stream, first, count);
    const size_t stride = layout->strides[place->stream];
    const size_t offset = place->offset;
    const size_t end = vertex ? count : 0;
    if (place->type == DYNMESH_FLOAT32 && place->components == 3) {
        for (size_t i = 0; i < end; i++) {
            memcpy(vertex + i * stride + offset, values + 4 * i, 3 * sizeof *values);
        }
    } else {
        for (size_t i = 0; i < end; i++) {
            dynmesh__encode_attribute(place, values + 4 * i, 4, vertex + i * stride);
        }
    }
    return dynmesh_edit_status(job->edit, &job->cause);
}
