// What follows a mesh: a replica fed with patches, a mirror on a recording GPU, and a history.
#ifndef TESTS_TOPOLOGY_AUDIENCE_H
#define TESTS_TOPOLOGY_AUDIENCE_H

#include "support/test.h"

typedef struct audience audience;

audience *audience_create(dynmesh_mesh *mesh);
// Brings each to the mesh's version, and fails unless they equal it.
void audience_check(audience *a);
// Undoes every step, which must restore its digest and be followed too, and frees the audience.
void audience_undo_and_destroy(audience *a);

uint64_t digest_of_mesh(dynmesh_mesh *mesh);

#endif
