// Models to cut, in several layouts and places, and measures that share no code with the library.
#ifndef TESTS_CUT_RIG_H
#define TESTS_CUT_RIG_H

#include "support/random.h"
#include "support/test.h"

#include <dynmesh/cut.h>
#include <math.h>

enum { CAP_TAG = 1000, GRID = 8 };
#define CAPS (&(dynmesh_caps){.tag = CAP_TAG})

typedef enum storage { FLOATS, STREAMS, SCALED, QUANTISED, HALVES, UNINDEXED, STORAGES } storage;

// How a model is stored, and where: it is turned, then scaled, and then moved along each axis.
typedef struct setting {
    storage storage;
    bool turned;
    double scale; // 0 means 1
    double offset;
    dynmesh_allocator allocator;
} setting;

typedef struct voxels {
    bool full[GRID][GRID][GRID];
} voxels;

// In a model's own space, its texture coordinates are (x + 2y, z - y) + its tag, which is 0 or 1.
dynmesh_mesh *model_of_voxels(setting s, const voxels *v);
dynmesh_mesh *model_of_box(setting s, float x, float y, float z);
// A ball if `ring` is 0, or else a torus about y. With `hollow`, it has a cavity of that radius.
dynmesh_mesh *model_of_round(setting s, uint32_t cells, double ring, double radius, double hollow);
// Open, facing up, and from 0 to GRID in x and z.
dynmesh_mesh *model_of_terrain(setting s, double height);

voxels random_voxels(rng *r, uint32_t eighths);
// Empties the cells in a box, and gives how many were full.
uint32_t clear_voxels(voxels *v, const dynmesh_bounds *box);
uint32_t voxel_volume(const voxels *v);
uint32_t voxel_area(const voxels *v);

// From a model's own space to where the setting puts it.
dynmesh_plane placed_plane(setting s, dynmesh_plane plane);
void place_shape(setting s, dynmesh_convex *shape);
// A ball, a drill or a box, at about this point.
void random_shape(rng *r, const float *center, float size, dynmesh_convex *shape);

// In the model's own space.
typedef struct survey {
    double volume, area, cap_area;
    double flipped_area; // of caps that face against their normals
    double uv_error;     // the worst, off the caps
    uint32_t triangles;
    bool closed;
} survey;

survey survey_of(setting s, dynmesh_mesh *mesh);
uint64_t hash_of_mesh(dynmesh_mesh *mesh);
// x, y and z of each drawn corner, and in `count` how many corners. Free it.
float *corners_of(dynmesh_mesh *mesh, uint32_t *count);

#define assert_about(actual, expected, slack)                                                      \
    (fabs((double)(actual) - (double)(expected)) <= (slack)                                        \
         ? (void)0                                                                                 \
         : FAIL("%s is %.9g, not %.9g", #actual, (double)(actual), (double)(expected)))

dynmesh_cutter *new_cutter(void);
dynmesh_mesh *empty_like(dynmesh_mesh *mesh);
// Each of these commits. The sides are new meshes.
void slice_mesh(dynmesh_cutter *cutter, dynmesh_mesh *mesh, dynmesh_plane plane,
                const dynmesh_caps *caps, dynmesh_mesh *sides[2]);
bool carve_mesh(dynmesh_cutter *cutter, dynmesh_mesh *mesh, const dynmesh_convex *shape,
                const dynmesh_caps *caps);
// The volume of the mesh that is inside a shape, by slicing with each plane.
double volume_within(setting s, dynmesh_mesh *mesh, const dynmesh_convex *shape);

#endif
