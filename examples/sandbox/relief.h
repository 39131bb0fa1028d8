// What the two meshers share. Tiles meet exactly because both make their vertices here.
#ifndef EXAMPLES_SANDBOX_RELIEF_H
#define EXAMPLES_SANDBOX_RELIEF_H

#include "mesher.h"

enum { TILE_SAMPLES = TILE_SIDE + 1 }; // along a side, with both ends

typedef enum mesh_kind { MESH_HEIGHTFIELD, MESH_VOLUME } mesh_kind;

// A tile's heights, with one more all around for the slopes.
typedef struct relief {
    float heights[TILE_SAMPLES + 2][TILE_SAMPLES + 2];
} relief;

void relief_gather(const mesher_input *input, relief *self);

static inline float relief_height(const relief *self, int x, int z) {
    return self->heights[z + 1][x + 1];
}

// The gradient of y minus the height: a normal whose y is 1.
vec3s relief_gradient(const relief *self, int x, int z);

// `gradient` points out of the rock, and has any length. `depth` is in metres.
ground_vertex relief_vertex(vec3s position, vec3s gradient, float depth);

// Ends a rebuild by recording its kind. False if any call on the edit has failed.
bool relief_finish(dynmesh_edit *edit, mesh_kind kind);

#endif
