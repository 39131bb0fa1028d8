// What an undo history needs of a mesh, beyond the public calls.
#ifndef DYNMESH_MESH_REOPEN_H
#define DYNMESH_MESH_REOPEN_H

#include "../../include/dynmesh/dynmesh.h"

// Reverses dynmesh_destroy for a mesh that the caller follows. The caller becomes its owner.
void dynmesh__reopen(dynmesh_mesh *mesh);

#endif
