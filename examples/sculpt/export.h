// The scene as glTF, for other programs.
#ifndef SCULPT_EXPORT_H
#define SCULPT_EXPORT_H

#include "scene.h"

// Whether the name ends in .gltf or .glb.
bool export_knows_ending(const char *path);

// Writes the model in its own units, and lists on stdout what of its source is not kept. A .gltf
// file has its arrays and images in files beside it, or beside its target if it is a symbolic link.
// Each file is replaced in one step.
bool export_write(const scene *source, const char *path);

#endif
