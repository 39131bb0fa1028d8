// A chunk's data, which terrain.c keeps and terrain_query.c reads.
#ifndef EXAMPLES_SANDBOX_TERRAIN_TILE_H
#define EXAMPLES_SANDBOX_TERRAIN_TILE_H

#include "terrain.h"

// No ground is further than this above or below y = 0.
#define TERRAIN_CEILING (2.0F * HEIGHT_REACH)

typedef struct terrain_tile {
    // The document's newest sheets, which the mesh may not show yet.
    const dynmesh_snapshot *heights;
    const dynmesh_snapshot *shapes;
} terrain_tile;

// NULL if it is not loaded.
static inline terrain_tile *terrain_find_tile(const terrain *self, tile at) {
    return dynmesh_world_find(terrain_world(self), (dynmesh_coord){at.x, 0, at.z}).data;
}

#endif
