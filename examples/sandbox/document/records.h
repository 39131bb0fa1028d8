// The rules for what a sheet may hold, and where two versions of one differ. Private to the
// document.
#ifndef EXAMPLES_SANDBOX_RECORDS_H
#define EXAMPLES_SANDBOX_RECORDS_H

#include "tile.h"

enum {
    HEIGHT_COUNT = TILE_SIDE * TILE_SIDE,
    TILE_REACH = WORLD_REACH / TILE_SIDE, // the world's tiles run from minus this to just below it
};

typedef struct sheet_key {
    tile at;
    sheet which;
} sheet_key;

static inline bool same_tile(tile a, tile b) {
    return a.x == b.x && a.z == b.z;
}

static inline bool tile_is_in_world(tile at) {
    return at.x >= -TILE_REACH && at.x < TILE_REACH && at.z >= -TILE_REACH && at.z < TILE_REACH;
}

// How far from its centre, along x or z, a shape matters to a tile.
static inline float shape_reach(const shape *self) {
    return fabsf(self->radius) + SHAPE_FRINGE + TILE_MARGIN;
}

bool point_is_in_world(vec3s point);

uint32_t record_size(sheet which);
uint32_t record_limit(sheet which);

// Each returns NULL, or what is wrong.
const char *prop_fault(const prop *self);
const char *records_fault(sheet_key key, dynmesh_edit *candidate);

// The region of document_change, between two versions of one mesh. False if they are equal.
bool records_compare(sheet_key key, const dynmesh_snapshot *before, const dynmesh_snapshot *after,
                     dynmesh_bounds *region);

#endif
