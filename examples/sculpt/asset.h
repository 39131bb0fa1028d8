// A scene from a model's file.
#ifndef SCULPT_ASSET_H
#define SCULPT_ASSET_H

#include "scene.h"

// Makes a part for each use of a mesh, placed so that the model's bounds just fit the unit sphere.
// Destroy the scene whether or not this succeeds.
bool asset_load(scene *loaded, const char *path);

#endif
