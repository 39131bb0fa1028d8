// Geometry from any file that assimp reads.
#ifndef EXAMPLES_MODEL_H
#define EXAMPLES_MODEL_H

#include <cglm/struct.h>
#include <dynmesh/dynmesh.h>

// One of the file's meshes, where one of its nodes puts it. Faces share their vertices, except
// along hard edges, so normals computed from the faces keep those edges.
typedef struct model_mesh {
    char name[64];
    vec3s color; // linear
    dynmesh_primitive primitive;
    vec3s *positions;
    uint32_t *indices;
    uint32_t vertex_count;
    uint32_t index_count;
    vec3s *colors; // linear, one for each vertex. NULL unless from model_load_painted.
} model_mesh;

// A position is the file's, less `center`, times `scale`. In doubles, which hold any scale and
// offset that a file's floats can multiply up to.
typedef struct model_fit {
    double center[3];
    double scale;
} model_fit;

typedef struct model {
    model_mesh *meshes;
    uint32_t mesh_count;
    model_fit fit;
} model;

// Moves and scales the model so that its bounds just fit the unit sphere. Fails if it has nothing
// to draw, or a position that is not finite.
bool model_load(model *self, const char *path);

// Likewise, but it keeps the file's units and origin, and fills in `colors`: the material's colour,
// times the vertex's own, times the base texture's at that vertex. Fails if a texture is
// unreadable.
bool model_load_painted(model *self, const char *path);

void model_free(model *self);

#endif
