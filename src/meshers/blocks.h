// The blocks mesher. blocks.c lays out the grids of ids that a level needs, blocks_faces.c finds
// and merges their faces into quads, and blocks_vertices.c writes the quads in the edit's layout.
#ifndef DYNMESH_MESHERS_BLOCKS_H
#define DYNMESH_MESHERS_BLOCKS_H

#include "meshing.h"

// A face of a box of cells. Each word has four lanes of 16 bits, and the first three are x, y and z
// of a corner of the box. Two quads can thus be compared in a few instructions.
typedef struct dm_block_quad {
    uint64_t low;  // the last lane is the block's id
    uint64_t high; // the last lane has 2 bits of occlusion for each corner, and then the face
} dm_block_quad;

#define DM_QUAD_ID_BIT 48U
#define DM_QUAD_OCCLUSION_BIT 48U
#define DM_QUAD_FACE_BIT 56U

static inline uint32_t dm_quad_lane(uint64_t word, uint32_t lane) {
    return (uint16_t)(word >> 16 * lane);
}

static inline uint32_t dm_quad_occlusion(const dm_block_quad *quad, uint32_t corner) {
    return (uint32_t)(quad->high >> (DM_QUAD_OCCLUSION_BIT + 2 * corner)) & 3;
}

// Seen from outside, u goes right and v goes up. A quad's corners are at (0, 0), (1, 0), (1, 1) and
// (0, 1). These are directions, numbered as faces are: twice the axis, plus 1 if it is positive.
static const uint8_t dm_face_u[6] = {5, 4, 1, 1, 0, 1};
static const uint8_t dm_face_v[6] = {3, 3, 5, 4, 3, 3};

// Ids with a margin of 1, and with those along x side by side.
typedef struct dm_block_grid {
    dm_array_view ids;
    uint32_t counts[3];
} dm_block_grid;

typedef struct dm_blocks {
    dm_meshing job;
    const dynmesh_blocks_desc *desc;
    uint32_t highest_id; // that is allowed
    // Every transparent id is in this range, which is empty if `first_clear` is 0.
    uint32_t first_clear, last_clear;
    bool mixed;       // the range has opaque ids too
    bool any_clear;   // a transparent block has been seen
    dm_list quads[2]; // by submesh
} dm_blocks;

static inline uint32_t dm_load_id(const unsigned char *at, bool wide) {
    uint16_t id = *at;
    if (wide) {
        memcpy(&id, at, sizeof id);
    }
    return id;
}

// Checks the grid's ids, and adds quads to each submesh whose bit is set in `submeshes`.
dynmesh_status dynmesh__find_quads(dm_blocks *blocks, const dm_block_grid *grid,
                                   uint32_t submeshes);

dynmesh_status dynmesh__write_quads(dm_blocks *blocks);

#endif
