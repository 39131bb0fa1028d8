// assimp's materials as glTF's, with their textures, samplers and images.
#ifndef SCULPT_MATERIALS_H
#define SCULPT_MATERIALS_H

#include "scene.h"

struct aiScene;

// Adds each material that a mesh uses to the scene. Returns, for free(), its number in the scene
// for each of the source's. A texture that cannot be read is complained of and left out.
uint32_t *materials_convert(scene *target, const struct aiScene *source, const char *path);

// How many sets of UVs a mesh needs, for the textures of this material.
uint32_t materials_count_uv_sets(const json_t *material);

#endif
