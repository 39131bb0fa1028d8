// The scene as glTF, for other programs.
#ifndef SCULPT_EXPORT_H
#define SCULPT_EXPORT_H

#include "scene.h"

// Whether the name ends in .gltf or .glb.
bool export_knows_ending(const char *path);

// Writes positions in the model's own units, normals, and each mesh's colour as its material. A
// .gltf file has its arrays in a .bin file beside it. Each file is replaced in one step.
bool export_write(const scene *source, const char *path);

#endif
