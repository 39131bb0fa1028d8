// Embree 3 or 4, set up as its manual advises for a deforming mesh, on one thread.
#ifndef TESTS_BENCH_PEER_H
#define TESTS_BENCH_PEER_H

#include "picking.h"

// For the names of figures.
#ifdef BENCH_EMBREE_4
#define PEER_NAME "embree4"
#define PEER_SUFFIX "_embree4"
#else
#define PEER_NAME "embree"
#define PEER_SUFFIX ""
#endif

typedef struct peer peer;

typedef struct peer_desc {
    bool robust; // watertight, as a picker is, and slower
    // Cuts space into cubes of this side, and makes the triangles of each a geometry of their own,
    // so that only the touched ones need a refit. 0: one geometry for the whole model.
    float tile_size;
} peer_desc;

// Copies the model, and builds nothing yet.
peer *peer_create(const geometry *model, peer_desc desc);
void peer_destroy(peer *p);

void peer_build(peer *p);
void peer_unbuild(peer *p);

// The copy that Embree reads. Move its vertices, say where, and refit.
geometry *peer_geometry(peer *p);
void peer_touch_all(peer *p);
void peer_touch_triangles(peer *p, const uint32_t *triangles, size_t count);
void peer_refit(peer *p);

// With tiles, an answer's triangle is counted within its tile.
ray_caster peer_cast;

// From Embree's memory monitor, so without the shared buffers.
size_t peer_bytes(const peer *p);

#endif
