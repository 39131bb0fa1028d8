// What the two meshers share. Tiles meet exactly because both make their vertices here.
#ifndef EXAMPLES_SANDBOX_MESHER_PARTS_H
#define EXAMPLES_SANDBOX_MESHER_PARTS_H

#include "mesher.h"

enum { TILE_SAMPLES = TILE_SIDE + 1 }; // along a side, with both ends

typedef enum mesh_kind { MESH_HEIGHTFIELD, MESH_VOLUME } mesh_kind;

// A tile's heights, with one more all around for the slopes.
typedef struct tile_heights {
    float heights[TILE_SAMPLES + 2][TILE_SAMPLES + 2];
} tile_heights;

void gather_heights(const mesher_input *input, tile_heights *self);

static inline float height_at(const tile_heights *self, int x, int z) {
    return self->heights[z + 1][x + 1];
}

// The gradient of y minus the height: a normal whose y is 1.
vec3s gradient_at(const tile_heights *self, int x, int z);

// `gradient` points out of the rock, and has any length. `depth` is in metres.
ground_vertex make_ground_vertex(vec3s position, vec3s gradient, float depth);

// Ends a rebuild by recording its kind. False if any call on the edit has failed.
bool finish_mesh(dynmesh_edit *edit, mesh_kind kind);

#endif
