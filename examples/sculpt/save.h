// sculpt's own file, which holds a whole scene.
#ifndef SCULPT_SAVE_H
#define SCULPT_SAVE_H

#include "scene.h"

// Replaces the file in one step, with the meshes as they all were at one instant.
bool save_write(const scene *source, const char *path);

// Destroy the scene whether or not this succeeds.
bool save_read(scene *loaded, const char *path);

#endif
