// The triangles of several chunks, joined by position alone, and judged without the library's help.
#ifndef TESTS_MESHERS_SOUP_H
#define TESTS_MESHERS_SOUP_H

#include "support/random.h"
#include "support/test.h"

#include <dynmesh/meshers.h>
#include <math.h>

typedef struct rich_vertex {
    float position[3];
    float normal[3];  // attribute 0
    float weights[4]; // attribute 1
    float uv[2];      // attribute 2
} rich_vertex;

dynmesh_layout rich_layout(dynmesh_index_format format);

// Each makes a mesh, and gives its only reference.
const dynmesh_snapshot *volume_in(dynmesh_layout layout, const dynmesh_volume_desc *desc);
const dynmesh_snapshot *volume_of(const dynmesh_volume_desc *desc);
const dynmesh_snapshot *heightfield_of(const dynmesh_heightfield_desc *desc);

uint32_t index_at(const dynmesh_snapshot *mesh, size_t place);

// Releases the second.
void assert_same_mesh(const dynmesh_snapshot *expected, const dynmesh_snapshot *actual);

// The levels around one of 2 by 2 by 2 chunks, whose numbers have x, y and z as bits 0, 1 and 2.
void levels_around(const uint8_t all[8], uint32_t chunk, uint8_t levels[27]);

typedef struct soup_corner {
    double at[3];
    rich_vertex vertex;
} soup_corner;

// Start from zero.
typedef struct soup {
    soup_corner *corners;
    size_t count;
} soup;

// Adds one of 2 by 2 by 2 chunks, and releases it. No vertex may be outside the chunk's cells.
void soup_add(soup *s, const dynmesh_snapshot *mesh, const dynmesh_cells *cells, uint32_t chunk);

typedef struct verdict {
    double volume, area;
    double area_up, area_down; // seen from above
    double rim;                // the length, seen from above, of edges with one triangle
    size_t open_edges;
    size_t upright;  // triangles with no area seen from above
    size_t pinches;  // closed fans that are not all of their vertex's triangles
    long long euler; // vertices - edges + triangles
    size_t triangles;
} verdict;

// Frees the soup. Fails if a triangle has no area, two have the same edge in the same direction, or
// two corners at one place differ in their normals or weights.
verdict soup_judge(soup *s);

// As soup_judge, and the surface must also be closed and manifold.
verdict soup_judge_solid(soup *s);

#define assert_within(actual, expected, error)                                                     \
    (fabs((double)(actual) - (expected)) <= (error)                                                \
         ? (void)0                                                                                 \
         : FAIL("%s is %.9g, and not %.9g", #actual, (double)(actual), (double)(expected)))

#endif
