// What the world is made of. Units are metres, and y is up.
//
// The ground is cut into square tiles. Each has three sheets, and a sheet is a dynmesh_mesh of
// points, whose vertices are the records below. Nobody draws a sheet. Being a mesh gives it
// snapshots for the meshers, patches to save and send, and undo.
#ifndef EXAMPLES_SANDBOX_TILE_H
#define EXAMPLES_SANDBOX_TILE_H

#include <cglm/struct.h>
#include <dynmesh/dynmesh.h>

enum {
    TILE_SIDE = 32,
    TILE_MARGIN = 2,    // how far outside its tile a mesher reads
    WORLD_REACH = 8000, // nothing goes further from the origin, so floats hold a millimetre
    HEIGHT_REACH = 200, // likewise, up and down
    SEA_LEVEL = 0,
    MAX_SHAPES = 2048, // in one tile
    MAX_PROPS = 1024,  // likewise
    MAX_SHAPE_RADIUS = 8,
    SHAPE_FRINGE = 4, // a shape changes the distance field this far beyond its radius
};

typedef struct tile {
    int32_t x, z;
} tile;

static inline tile tile_at(float x, float z) {
    return (tile){(int32_t)floorf(x / TILE_SIDE), (int32_t)floorf(z / TILE_SIDE)};
}

typedef enum sheet {
    // TILE_SIDE rows of TILE_SIDE vec3s: (x, height, z), with x and z whole, relative to the tile,
    // and x running fastest. The far edges are the next tiles' first row and column.
    SHEET_HEIGHTS,
    // Each `shape` whose radius, with SHAPE_FRINGE and TILE_MARGIN, reaches the tile, oldest first.
    SHEET_SHAPES,
    // Each `prop` whose position is in the tile.
    SHEET_PROPS,
    SHEET_COUNT,
} sheet;

// A ball of rock added to the heightfield, or dug out of it.
typedef struct shape {
    vec3s center; // in the world
    float radius; // negative to dig
} shape;

typedef struct prop {
    vec3s position; // in the world, where it was put
    float yaw;      // in radians
    float scale;    // from 0.25 to 4
    uint32_t kind;  // prop_kind() of its model's name
    uint32_t id;    // differs within a tile
    // 1 if it was put on the heightfield, so that it rides on that whatever position.y is. 0 in a
    // cave or on an overhang.
    uint32_t on_surface;
} prop;

// A name's FNV-1a hash, so that saves and peers do not depend on the order of a palette.
static inline uint32_t prop_kind(const char *name) {
    uint32_t hash = 2166136261U;
    for (; *name != '\0'; name++) {
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    }
    return hash;
}

#endif
