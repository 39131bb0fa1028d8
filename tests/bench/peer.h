// Embree 3, set up as its manual advises for a deforming mesh, on one thread.
#ifndef TESTS_BENCH_PEER_H
#define TESTS_BENCH_PEER_H

#include "picking.h"

#define PEER_SETUP                                                                                 \
    "1 thread, dynamic low-quality scene, refit geometry, shared buffers, denormals flushed"
#define PEER_TILE 64U // cells

typedef struct peer peer;

typedef struct peer_desc {
    bool robust;         // watertight, as a picker is, and slower
    uint32_t tiled_side; // a terrain's side, to make each tile a geometry. 0: one for the whole.
} peer_desc;

// Copies the model, and builds nothing yet.
peer *peer_create(const geometry *model, peer_desc desc);
void peer_destroy(peer *p);

void peer_build(peer *p);
void peer_unbuild(peer *p);

// The copy that Embree reads. Move its vertices, say where, and refit.
geometry *peer_geometry(peer *p);
void peer_touch_all(peer *p);
void peer_touch_square(peer *p, uint32_t column, uint32_t row, uint32_t side);
void peer_refit(peer *p);

// With tiles, an answer's triangle is counted within its tile.
ray_caster peer_cast;

// From Embree's memory monitor, so without the shared buffers.
size_t peer_bytes(const peer *p);

#endif
