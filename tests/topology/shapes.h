// Small meshes with seams, borders and flaws, in several layouts.
#ifndef TESTS_TOPOLOGY_SHAPES_H
#define TESTS_TOPOLOGY_SHAPES_H

#include "flat.h"

typedef enum shape {
    SHEET,  // the unit square, flat, with UVs equal to x and y
    TORUS,  // closed, with two UV seams
    CUBE,   // from 0 to 1, with six separate faces
    SOUP,   // the torus, with no vertex shared
    FLAWED, // a sheet with fins, bow ties, doubled and degenerate triangles and unused vertices
    SHAPE_COUNT
} shape;

typedef enum packing { BARE, INTERLEAVED, PACKED, SKINNED, PACKING_COUNT } packing;

typedef struct recipe {
    shape shape;
    packing packing;
    uint32_t cells; // along each side: at least 3 for a torus or a flawed sheet
    uint32_t submeshes;
    bool narrow; // 16-bit indices
    dynmesh_allocator allocator;
} recipe;

// Submesh s is tagged 100 + s, and every joint number is a multiple of 10.
dynmesh_mesh *make_shape(recipe r);
dynmesh_mesh *make_bare_mesh(const float (*points)[3], uint32_t vertex_count,
                             const uint32_t (*triangles)[3], uint32_t triangle_count);

// Appends a vertex and fills all its attributes.
uint32_t add_vertex(dynmesh_edit *edit, float x, float y, float z, float u, float v);
dynmesh_edit *open_edit(dynmesh_mesh *mesh);

#endif
