// Random layouts and contents. Every decision comes through one function, so that a seeded
// generator and a fuzzer's input can drive the same code.
#ifndef TESTS_MESH_GENERATE_H
#define TESTS_MESH_GENERATE_H

#include "model.h"

typedef struct choices {
    uint32_t (*below)(void *user, uint32_t bound); // in [0, bound); `bound` is never 0
    void *user;
} choices;

// For `below`, with an rng as `user`.
uint32_t seeded_choice(void *user, uint32_t bound);

// In [0, bound), or 0 if `bound` is 0.
uint32_t choose(const choices *c, uint32_t bound);
// False when the choices are all 0, so a fuzzer that runs out of input takes the usual path.
bool one_in(const choices *c, uint32_t n);
// In [0, most], favouring small numbers and the edges of blocks.
uint32_t choose_size(const choices *c, uint32_t most);
// Somewhere in [0, count), favouring both ends. May be empty.
dynmesh_range choose_range(const choices *c, uint32_t count);

// A valid layout with every default filled in.
dynmesh_layout choose_layout(const choices *c, dynmesh_type position_type);
// Fills elements with finite positions, indices below the vertex count, and noise.
void fill_elements(const choices *c, model *m, uint32_t array, dynmesh_range range);
// Makes a vertex NaN or infinite, if its type can be, or an index too large.
void break_element(const choices *c, model *m, uint32_t array, uint32_t element);
dynmesh_submesh choose_submesh(const choices *c, const model *m);
void choose_submeshes(const choices *c, model *m);
// A valid, measured version 0 with up to `most` vertices and indices.
model *choose_model(const choices *c, const dynmesh_layout *layout, uint32_t most);
dynmesh_desc model_desc(const model *m);

#endif
