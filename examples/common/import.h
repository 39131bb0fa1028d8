// Reads a model file into an assimp scene that is ready to draw.
#ifndef EXAMPLES_IMPORT_H
#define EXAMPLES_IMPORT_H

struct aiScene;

// Complains with the cause and returns NULL if the file cannot be read, has no geometry, has a
// position that is not finite, or requires a glTF extension that is not supported.
//
// Each mesh has one kind of face: points, lines or triangles. A point cloud may have no faces at
// all. Identical vertices are joined. Triangles that have no normals get them, smooth across edges
// of up to 80 degrees. Texture coordinates, colours, tangents, materials, names and the hierarchy
// are the file's. Bone weights are dropped. A glTF texture transform that all of a material's
// textures share is applied to the coordinates, and any other stays in the material.
const struct aiScene *import_scene(const char *path);

// `scene` may be NULL.
void import_release(const struct aiScene *scene);

#endif
