// Meshing blocks: the caller's kinds, and the grids of ids that each level is meshed from.
#include "blocks.h"

static dynmesh_status read_block_kinds(dm_blocks *blocks) {
    const dynmesh_blocks_desc *desc = blocks->desc;
    if (!desc->kinds != !desc->kind_count) {
        return DM_FAIL(&blocks->job.cause, DYNMESH_BAD_ARGUMENT,
                       "kind_count is %u, but kinds is %s", desc->kind_count,
                       desc->kinds ? "not NULL" : "NULL");
    }
    blocks->highest_id = desc->blocks.type == DYNMESH_UINT8 ? UINT8_MAX : UINT16_MAX;
    if (!desc->kinds) {
        return DYNMESH_OK;
    }
    blocks->highest_id = dm_min(blocks->highest_id, desc->kind_count - 1);
    for (uint32_t id = 1; id <= blocks->highest_id; id++) {
        if (desc->kinds[id].reserved) {
            return DM_FAIL(&blocks->job.cause, DYNMESH_BAD_ARGUMENT,
                           "kinds[%u].reserved must be zero", id);
        }
        if (desc->kinds[id].transparent) {
            blocks->mixed |= blocks->first_clear && blocks->last_clear != id - 1;
            blocks->first_clear = blocks->first_clear ? blocks->first_clear : id;
            blocks->last_clear = id;
        }
    }
    return DYNMESH_OK;
}

// ---- Grids of our own --------------------------------------------------------------------------

// Lays out a grid of air in `memory`.
static bool make_block_grid(dm_blocks *blocks, uint32_t step, dm_list *memory,
                            dm_block_grid *grid) {
    *grid = (dm_block_grid){.ids = {.type = blocks->desc->blocks.type, .margin = 1}};
    size_t size = grid->ids.type == DYNMESH_UINT16 ? 2 : 1;
    size_t origin = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        grid->counts[axis] = blocks->job.counts[axis] / step;
        grid->ids.strides[axis] = (ptrdiff_t)size;
        origin += size;
        size *= grid->counts[axis] + 2;
    }
    unsigned char *ids = dm_list_renew(&blocks->job.allocator, memory, 1, size);
    if (!ids) {
        (void)dynmesh__meshing_lacks_memory(&blocks->job);
        return false;
    }
    memset(ids, 0, size);
    grid->ids.origin = ids + origin;
    return true;
}

// A place to write in a grid that was laid out in `memory`.
static unsigned char *own_block_at(const dm_block_grid *grid, const dm_list *memory,
                                   const int32_t at[3]) {
    unsigned char *first = memory->items;
    return first + (dm_sample_at(&grid->ids, at) - first);
}

static inline void store_block_id(unsigned char *to, uint32_t id, bool wide) {
    const uint16_t both = (uint16_t)id;
    if (wide) {
        memcpy(to, &both, sizeof both);
    } else {
        *to = (unsigned char)id;
    }
}

static bool copy_block_grid(dm_blocks *blocks, dm_array_view view, dm_list *memory,
                            dm_block_grid *grid) {
    if (!make_block_grid(blocks, 1, memory, grid)) {
        return false;
    }
    const bool wide = view.type == DYNMESH_UINT16;
    const ptrdiff_t size = grid->ids.strides[0];
    const ptrdiff_t length = (int32_t)grid->counts[0] + 2 * view.margin;
    int32_t at[3] = {-view.margin};
    for (at[2] = -view.margin; at[2] < (int32_t)grid->counts[2] + view.margin; at[2]++) {
        for (at[1] = -view.margin; at[1] < (int32_t)grid->counts[1] + view.margin; at[1]++) {
            const unsigned char *from = dm_sample_at(&view, at);
            unsigned char *to = own_block_at(grid, memory, at);
            if (view.strides[0] == size) {
                memcpy(to, from, (size_t)(length * size));
                continue;
            }
            for (ptrdiff_t x = 0; x < length; x++) {
                store_block_id(to + x * size, dm_load_id(from + x * view.strides[0], wide), wide);
            }
        }
    }
    return true;
}

// ---- Levels ------------------------------------------------------------------------------------

// The blocks of a coarse cell. One in the margin has only the layer that touches the chunk.
static inline dm_sample_box blocks_of_cell(const dm_block_grid *coarse, const int32_t cell[3],
                                           int32_t step) {
    dm_sample_box box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        box.low[axis] = cell[axis] < 0 ? -1 : cell[axis] * step;
        bool outside = (uint32_t)cell[axis] >= coarse->counts[axis];
        box.high[axis] = box.low[axis] + (outside ? 0 : step - 1);
    }
    return box;
}

// Inside the chunk, a cell is opaque if any of its blocks is. In the margin it is opaque only if
// all are, since only then is it sure to be solid at whatever level the neighbour has.
static inline uint32_t coarse_block_id(const dm_blocks *blocks, const dm_array_view *fine,
                                       const dm_sample_box *box, bool in_margin) {
    const dynmesh_block_kind *kinds = blocks->desc->kinds;
    uint32_t id = 0;
    int32_t at[3] = {box->low[0]};
    for (at[1] = box->high[1]; at[1] >= box->low[1]; at[1]--) {
        for (at[2] = box->low[2]; at[2] <= box->high[2]; at[2]++) {
            const unsigned char *row = dm_sample_at(fine, at);
            for (int32_t x = box->low[0]; x <= box->high[0]; x++, row += fine->strides[0]) {
                id = dm_load_id(row, fine->type == DYNMESH_UINT16);
                id = id && kinds && kinds[id].transparent ? 0 : id;
                if (!id == in_margin) {
                    return id;
                }
            }
        }
    }
    return id;
}

static void fill_blocks(const dm_block_grid *grid, const dm_list *memory, const dm_sample_box *box,
                        uint32_t id) {
    int32_t at[3] = {box->low[0]};
    for (at[2] = box->low[2]; at[2] <= box->high[2]; at[2]++) {
        for (at[1] = box->low[1]; at[1] <= box->high[1]; at[1]++) {
            unsigned char *row = own_block_at(grid, memory, at);
            for (int32_t x = box->low[0]; x <= box->high[0]; x++, row += grid->ids.strides[0]) {
                store_block_id(row, id, grid->ids.type == DYNMESH_UINT16);
            }
        }
    }
}

// Opaque faces come from a coarse grid. Transparent ones come from a copy of the fine grid, in
// which the coarse opaque cells have been filled in.
static void find_coarse_quads(dm_blocks *blocks, dm_block_grid fine, dm_list *fine_memory,
                              dm_list *coarse_memory) {
    const uint32_t step = blocks->job.steps[DM_MIDDLE];
    dm_block_grid coarse;
    if (dynmesh__find_quads(blocks, &fine, 0) ||
        !make_block_grid(blocks, step, coarse_memory, &coarse)) {
        return;
    }
    const bool clear = blocks->any_clear;
    if (clear && !fine_memory->items && !copy_block_grid(blocks, fine.ids, fine_memory, &fine)) {
        return;
    }
    int32_t at[3];
    for (at[2] = -1; at[2] <= (int32_t)coarse.counts[2]; at[2]++) {
        for (at[1] = -1; at[1] <= (int32_t)coarse.counts[1]; at[1]++) {
            for (at[0] = -1; at[0] <= (int32_t)coarse.counts[0]; at[0]++) {
                const bool in_margin = (uint32_t)at[0] >= coarse.counts[0] ||
                                       (uint32_t)at[1] >= coarse.counts[1] ||
                                       (uint32_t)at[2] >= coarse.counts[2];
                const dm_sample_box box = blocks_of_cell(&coarse, at, (int32_t)step);
                const uint32_t id = coarse_block_id(blocks, &fine.ids, &box, in_margin);
                store_block_id(own_block_at(&coarse, coarse_memory, at), id,
                               coarse.ids.type == DYNMESH_UINT16);
                if (id && clear && !in_margin) {
                    fill_blocks(&fine, fine_memory, &box, id);
                }
            }
        }
    }
    if (dynmesh__find_quads(blocks, &coarse, 1U << DYNMESH_OPAQUE_BLOCKS)) {
        return;
    }
    const uint64_t place = ((uint64_t)1 << DM_QUAD_ID_BIT) - 1;
    dm_block_quad *quads = blocks->quads[DYNMESH_OPAQUE_BLOCKS].items;
    for (size_t i = 0; i < blocks->quads[DYNMESH_OPAQUE_BLOCKS].count; i++) {
        quads[i].low += (quads[i].low & place) * (step - 1);
        quads[i].high += (quads[i].high & place) * (step - 1);
    }
    if (clear) {
        (void)dynmesh__find_quads(blocks, &fine, 1U << DYNMESH_TRANSPARENT_BLOCKS);
    }
}

// ---- The call ----------------------------------------------------------------------------------

static void mesh_blocks(dm_blocks *blocks) {
    dm_meshing *job = &blocks->job;
    dm_block_grid grid = {.counts = {job->counts[0], job->counts[1], job->counts[2]}};
    if (DM_CHECK_RESERVED(blocks->desc, "dynmesh_blocks_desc", &job->cause) ||
        dynmesh__view_samples(job, &blocks->desc->blocks, "blocks",
                              1U << DYNMESH_UINT8 | 1U << DYNMESH_UINT16, false, &grid.ids) ||
        read_block_kinds(blocks)) {
        return;
    }
    dm_list copy = {0};
    dm_list coarse = {0};
    const bool in_place =
        grid.ids.margin && grid.ids.strides[0] == (grid.ids.type == DYNMESH_UINT16 ? 2 : 1);
    if (in_place || copy_block_grid(blocks, grid.ids, &copy, &grid)) {
        if (job->steps[DM_MIDDLE] > 1) {
            find_coarse_quads(blocks, grid, &copy, &coarse);
        } else {
            (void)dynmesh__find_quads(
                blocks, &grid, 1U << DYNMESH_OPAQUE_BLOCKS | 1U << DYNMESH_TRANSPARENT_BLOCKS);
        }
    }
    dm_list_free(&job->allocator, &copy);
    dm_list_free(&job->allocator, &coarse);
    if (!job->cause.status) {
        (void)dynmesh__write_quads(blocks);
    }
    dm_list_free(&job->allocator, &blocks->quads[DYNMESH_OPAQUE_BLOCKS]);
    dm_list_free(&job->allocator, &blocks->quads[DYNMESH_TRANSPARENT_BLOCKS]);
}

dynmesh_status dynmesh_mesh_blocks(dynmesh_edit *edit, const dynmesh_blocks_desc *desc,
                                   dynmesh_error *error) {
    dm_blocks blocks = {.desc = desc};
    if (!dynmesh__begin_meshing(edit, desc ? &desc->cells : NULL, false, &blocks.job) && desc) {
        mesh_blocks(&blocks);
    }
    return dynmesh__end_meshing(&blocks.job, error);
}
