// The edits that figures are measured on. Each is seeded, and can be replayed on plain arrays.
#ifndef TESTS_BENCH_BRUSH_H
#define TESTS_BENCH_BRUSH_H

#include "geometry.h"
#include "support/random.h"

#define STROKE_SIDE 32U
#define BRUSH_DABS 256U

typedef enum stroke_gait {
    STROKE_DRAG, // wanders 4 cells a stroke, as a hand does
    STROKE_JUMP, // lands anywhere, so the caches rarely help
} stroke_gait;

// Where square strokes fall on a terrain of stride 12.
typedef struct stroke_path {
    uint32_t side;
    stroke_gait gait;
    rng random;
    float place[2];
    float heading[2];
    size_t strokes; // made so far
} stroke_path;

stroke_path stroke_path_start(uint32_t side, stroke_gait gait);

// Each raises the next square: in one edit with a write call per row, or in place.
void stroke_mesh(stroke_path *path, dynmesh_mesh *mesh);
void stroke_geometry(stroke_path *path, geometry *terrain);

// As stroke_mesh, but leaves the edit to the caller, and adds a smooth hill of this height.
void stroke_hill(stroke_path *path, dynmesh_edit *edit, float height);

// Makes on `terrain` all the strokes that `path` has made so far.
void stroke_replay(const stroke_path *path, geometry *terrain);

// A round brush on a model of stride 12. Finding the vertices under it is not part of an edit, so
// that is done beforehand. The dabs depend on the triangles, and not on the order of vertices.
typedef struct round_brush {
    uint32_t *ids[BRUSH_DABS];
    uint32_t id_counts[BRUSH_DABS];
    size_t dabs; // made so far
} round_brush;

void brush_start(const geometry *model, round_brush *brush);
void brush_free(round_brush *brush);

// Raises the vertices of the next dab in one edit, and returns how many they are.
uint32_t brush_mesh(round_brush *brush, dynmesh_mesh *mesh);

// The same in place.
void brush_geometry(round_brush *brush, geometry *model);

// Makes on `model` all the dabs that `brush` has made so far.
void brush_replay(const round_brush *brush, geometry *model);

// One touch of either brush as a list, so that code which knows nothing of grids can make it.
typedef struct dab {
    uint32_t count;
    uint32_t ids[STROKE_SIDE * STROKE_SIDE]; // in rising order
    float rises[STROKE_SIDE * STROKE_SIDE];
} dab;

// Each lists the next dab. It rises unevenly, because a flat lift would leave most normals alone.
void stroke_list(stroke_path *path, float height, dab *next);
void brush_list(round_brush *brush, dab *next);

// Each raises the vertices of a dab: in an open edit, or in an array of positions.
void dab_edit(const dab *d, dynmesh_edit *edit);
void dab_raise(const dab *d, float *xyz);

#endif
