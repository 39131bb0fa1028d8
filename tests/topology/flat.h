// A plain copy of an edit or a snapshot, and what can be measured on it by looking at everything.
#ifndef TESTS_TOPOLOGY_FLAT_H
#define TESTS_TOPOLOGY_FLAT_H

#include "support/test.h"

#include <dynmesh/topology.h>

typedef struct flat {
    dynmesh_layout layout;
    uint32_t vertex_count, triangle_count, submesh_count;
    unsigned char *streams[DYNMESH_MAX_STREAMS];
    float (*points)[4];
    float (*uvs)[4]; // zero if the layout has none
    uint32_t (*triangles)[3];
    uint32_t *owners; // each triangle's submesh, or DYNMESH_NONE
    dynmesh_submesh *submeshes;
} flat;

// Zeroed, and never NULL.
void *zeroed(size_t count, size_t size);

flat flat_of_edit(dynmesh_edit *edit);
flat flat_of_mesh(dynmesh_mesh *mesh);
void flat_free(flat *f);

bool same_vertex(const flat *a, uint32_t in_a, const flat *b, uint32_t in_b);
bool same_point(const float *a, const float *b);
bool repeats_a_vertex(const uint32_t vertices[3]);
double distance_between(const float *a, const float *b);
// Twice the area, along the normal. Returns the area.
double face_of(const flat *f, uint32_t triangle, double face[3]);
void assert_same_flat(const flat *a, const flat *b);

// With vertices joined by position, and without the triangles that then have two corners.
typedef struct census {
    int64_t euler;
    uint32_t faces;
    uint32_t open_edges; // that are not run along equally often in both directions
    bool manifold;       // no edge is run along twice one way, and no triangle is doubled or flat
} census;

census take_census(const flat *f);

#endif
