// One textured mesh, built triangle by triangle or read from a model file.
#ifndef EXAMPLES_SHAPE_H
#define EXAMPLES_SHAPE_H

#include "file.h"
#include "shader.h"

#include <cglm/struct.h>
#include <dynmesh/dynmesh.h>

typedef struct shape_vertex {
    vec3s position;
    vec3s normal;
    float uv[2];
} shape_vertex;

// It starts as {0}.
typedef struct shape {
    buffer vertices, indices, submeshes;
    uint32_t painted; // indices that are in a submesh
} shape;

uint32_t shape_add_vertex(shape *self, shape_vertex corner);
void shape_add_triangle(shape *self, uint32_t a, uint32_t b, uint32_t c);

// Makes a submesh of the triangles that were added since the last one.
void shape_paint(shape *self, uint32_t tag);

// Frees the shape, and returns a mesh with 32-bit indices, or NULL on failure.
dynmesh_mesh *shape_finish(shape *self);

// Four bytes for each pixel, from the top row.
void shape_set_texture(GLuint texture, int width, int height, const void *pixels);

typedef struct shape_place {
    vec3s foot;             // where the model stands, scaled to be one unit across
    uint32_t first_tag;     // for its materials
    uint32_t tag_count;     // any more materials than this use the same tags again
    const GLuint *textures; // by tag. Each gets its material's colour texture, or else its colour.
} shape_place;

// All of a model's triangles as one mesh, or NULL on failure.
dynmesh_mesh *shape_load(const char *path, const shape_place *place);

#endif
