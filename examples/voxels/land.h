// Endless block terrain, as the host of a dynmesh_world. A block is one unit wide, and y is up.
#ifndef EXAMPLES_VOXELS_LAND_H
#define EXAMPLES_VOXELS_LAND_H

#include <dynmesh/meshers.h>
#include <dynmesh/world.h>

enum { CHUNK_SIDE = 32, LAYER_COUNT = 3, SEA_LEVEL = 30 };

enum {
    BLOCK_AIR,
    BLOCK_WATER,
    BLOCK_GRASS,
    BLOCK_DIRT,
    BLOCK_STONE,
    BLOCK_SAND,
    BLOCK_SNOW,
    BLOCK_WOOD,
    BLOCK_LEAVES,
    BLOCK_BRICK,
    BLOCK_COUNT
};

// Keeps the chunks that have been saved, in memory.
typedef struct land land;

// NULL if there is no memory.
land *land_create(void);
// Call it after destroying the world.
void land_destroy(land *self);

// Fills in the host, layout, chunk size, margin and layers. Add `level_radii` for levels of detail.
dynmesh_world_desc land_world_desc(land *self);

// The y of the ground's surface, before trees and edits: the top block is one below it. The sea's
// surface is at SEA_LEVEL in the same way.
int land_height(int64_t x, int64_t z);

// Air where nothing is loaded.
uint8_t land_block(const dynmesh_world *world, const int64_t at[3]);

// Edits a block and marks it dirty. False if its chunk is not loaded, or there is no memory.
bool land_set_block(dynmesh_world *world, const int64_t at[3], uint8_t block);

#endif
