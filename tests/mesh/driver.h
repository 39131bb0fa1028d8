// Takes one mesh through a random life, and fails at the first difference from the model.
#ifndef TESTS_MESH_DRIVER_H
#define TESTS_MESH_DRIVER_H

#include "generate.h"

// How commits ended, by status, so that a caller can tell that its lives were eventful.
typedef struct outcomes {
    uint32_t commits[DYNMESH_DEVICE_LOST + 1];
} outcomes;

// `most` limits the vertices and the indices, and is at most MODEL_MAX_COUNT. Adds to `seen`.
void drive_mesh(const choices *c, uint32_t most, uint32_t steps, outcomes *seen);

#endif
