// Someone who flies, digs and builds.
#ifndef VOXELS_PLAYER_H
#define VOXELS_PLAYER_H

#include "camera.h"

#include <dynmesh/world.h>

typedef struct player {
    double eye[3]; // floats would shake far from the origin
    float yaw;     // in radians: 0 looks along -z, and more turns right
    float pitch;
    uint64_t dug;
    uint64_t placed;
} player;

vec3s player_forward(const player *self);

// Its space has the eye at the origin.
camera player_camera(const player *self, float aspect);

void player_steer(player *self, const display_input *input, float seconds);

// Puts `block` against the first solid face in that direction, or with BLOCK_AIR digs out what is
// behind it. Finding nothing in reach, or a chunk that is not ready, is not a failure.
bool player_use(player *self, dynmesh_world *world, vec3s direction, uint8_t block);

#endif
