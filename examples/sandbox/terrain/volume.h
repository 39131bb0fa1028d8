// The mesh of a tile with shapes.
#ifndef EXAMPLES_SANDBOX_VOLUME_H
#define EXAMPLES_SANDBOX_VOLUME_H

#include "mesher.h"

enum { TILE_SAMPLES = TILE_SIDE + 1 }; // along a side, with both ends

// A tile's heights, as y in [z][x], with one more all around for the slopes.
typedef struct tile_heights {
    vec3s samples[TILE_SAMPLES + 2][TILE_SAMPLES + 2];
} tile_heights;

// Fills a rebuild. A failure spoils it.
void volume_mesh(const mesher_input *input, const tile_heights *land, dynmesh_edit *edit);

#endif
