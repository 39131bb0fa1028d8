// Greedy meshing of one chunk of blocks, with ambient occlusion.
#ifndef EXAMPLES_VOXELS_MESHER_H
#define EXAMPLES_VOXELS_MESHER_H

#include "land.h"

enum { PADDED_SIDE = CHUNK_SIDE + 2 };

// A chunk, with one block of its neighbours all round.
typedef struct mesher_input {
    uint8_t blocks[PADDED_SIDE][PADDED_SIDE][PADDED_SIDE]; // by z, y, x
} mesher_input;

typedef struct voxel_vertex {
    uint8_t position[4]; // x, y and z from 0 to CHUNK_SIDE, then 0
    uint8_t block;
    uint8_t face;     // -x +x -y +y -z +z
    uint8_t openness; // ambient occlusion, from 0 (dark) to 3
    uint8_t unused;
} voxel_vertex;

dynmesh_layout mesher_layout(void);

// Fills an empty rebuild with anticlockwise triangles. A NULL input is a chunk of air.
dynmesh_status mesher_fill(const mesher_input *input, dynmesh_edit *edit);

#endif
