// The meshes that the scene starts with.
#ifndef SHATTER_PROPS_H
#define SHATTER_PROPS_H

#include "view.h"

// Adds the ground, a wall, a ring, and the model at `path`, or a melon if that is NULL.
bool props_add(scene *things, const view *looks, const char *path);

#endif
