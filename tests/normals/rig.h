// Meshes for the normals tests, and short ways to read and change them.
#ifndef TESTS_NORMALS_RIG_H
#define TESTS_NORMALS_RIG_H

#include "support/heap.h"
#include "support/random.h"
#include "support/test.h"

#include <dynmesh/normals.h>

// Float positions, with a float normal after each, and 32-bit indices.
dynmesh_layout plain_layout(void);

dynmesh_mesh *empty_mesh(dynmesh_layout layout, test_heap *heap);
dynmesh_normals *make_normals(bool weld, test_heap *heap);
dynmesh_normals *normals_with(dynmesh_normals_desc desc);
dynmesh_edit *begin_edit(dynmesh_mesh *mesh);
void update_and_commit(dynmesh_normals *normals, dynmesh_edit *edit, const dynmesh_border *border);

// These two need the plain layout. A grid has `side` vertices each way, one apart from (x, 0).
dynmesh_mesh *grid_mesh(uint32_t side, float x, test_heap *heap);
void set_height(dynmesh_edit *edit, uint32_t vertex, float z);
float grid_height(float x, float y);

typedef struct textured {
    float position[3];
    float normal[3];
    float uv[2];
    float tangent[4];
} textured;

dynmesh_layout textured_layout(dynmesh_index_format format);
// With `indices` NULL it has no index format.
dynmesh_mesh *textured_mesh(const textured *vertices, uint32_t vertex_count,
                            const uint32_t *indices, uint32_t index_count);
// A bumpy textured grid with no tangents, whose normals are ones that no call would compute. If it
// is mirrored, the texture turns back at the middle column.
dynmesh_mesh *sheet_mesh(uint32_t side, bool mirrored);
textured read_textured(dynmesh_edit *edit, uint32_t vertex);
textured *write_textured(dynmesh_edit *edit, uint32_t vertex);

// These two work with any index format, and with none.
uint32_t corner_count(dynmesh_edit *edit);
uint32_t vertex_at(dynmesh_edit *edit, uint32_t corner);

// One update, or one recompute, by an object made for it.
void relight(dynmesh_edit *edit, dynmesh_normals_desc desc, bool everything);

bool same_point(const float *a, const float *b);
double degrees_between(const float *a, const float *b);

#endif
