// The model that sculpt makes when it is given none.
#ifndef SCULPT_TERRAIN_H
#define SCULPT_TERRAIN_H

#include "scene.h"

// An island on a slab that spans -1 to 1 in x and z, with the sea at height 0.
// Destroy the scene whether or not this succeeds.
bool terrain_create(scene *created);

#endif
