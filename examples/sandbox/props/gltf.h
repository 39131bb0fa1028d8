// A prop from a model file: what class it is, and where its foot is.
#ifndef EXAMPLES_SANDBOX_GLTF_H
#define EXAMPLES_SANDBOX_GLTF_H

#include "draft.h"

// Adds the file's triangles to an empty draft, standing on the origin, and sets `category` and
// `leans` from them and from the `name` that `entry` already has.
bool gltf_read(const char *path, draft *out, prop_model *entry);

#endif
