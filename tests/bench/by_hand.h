// Sculpting without dynmesh, in two ways: the baselines of a whole dab.
#ifndef TESTS_BENCH_BY_HAND_H
#define TESTS_BENCH_BY_HAND_H

#include "brush.h"
#include "peer.h"

// Stands for mapped vertex buffers on a GPU: positions, then normals.
typedef struct uploaded {
    float *streams[2];
} uploaded;

typedef struct one_ring one_ring;

typedef struct hand_mesh {
    geometry model; // borrows the indices, and Embree's positions
    float *normals;
    dynmesh_bounds bounds;
    uploaded gpu;
    peer *embree;
    one_ring *ring;
} hand_mesh;

// For a model of stride 12, which must outlive the result. `tile_size` is as in peer_desc.
hand_mesh hand_create(const geometry *model, float tile_size);
void hand_destroy(hand_mesh *m);

// Makes the dab, then measures, relights and uploads the whole mesh. With `picks`, refits it all.
void hand_dab_naively(hand_mesh *m, const dab *d, bool picks);

// Makes the dab, grows the bounds around it, relights the vertices of the triangles that moved,
// and uploads the runs of vertices that changed. With `picks`, refits the tiles that it touched.
// Nothing is validated, the bounds never shrink, and no other thread can read meanwhile.
void hand_dab_carefully(hand_mesh *m, const dab *d, bool picks);

#endif
