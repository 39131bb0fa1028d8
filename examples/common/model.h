// Plain coloured geometry from any file that assimp reads.
#ifndef EXAMPLES_MODEL_H
#define EXAMPLES_MODEL_H

#include <cglm/struct.h>
#include <dynmesh/dynmesh.h>

// One of the file's meshes, where one of its nodes puts it. Faces share their vertices, except
// along hard edges and seams.
typedef struct model_mesh {
    dynmesh_primitive primitive;
    vec3s *positions;
    uint32_t *indices;
    uint32_t vertex_count;
    uint32_t index_count;
    vec3s *colors; // linear, one for each vertex
} model_mesh;

typedef struct model {
    model_mesh *meshes;
    uint32_t mesh_count;
} model;

// Keeps the file's units and origin. A vertex's colour is the material's, times the vertex's own,
// times the base texture's at that vertex. Fails if the model has nothing to draw, a position that
// is not finite, or a texture that is unreadable.
bool model_load_painted(model *self, const char *path);

void model_free(model *self);

struct aiMesh;

// Fills in `primitive`, `indices` and `index_count`. A mesh with no faces becomes points.
void model_convert_faces(const struct aiMesh *mesh, model_mesh *out);

// Turns each triangle over. A transform that mirrors would otherwise leave it inside out.
void model_turn_triangles(uint32_t *indices, uint32_t index_count);

#endif
