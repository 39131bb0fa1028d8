// Area-weighted vertex normals, recomputed inside the edit that moves the vertices.
#ifndef SCULPT_NORMALS_H
#define SCULPT_NORMALS_H

#include <dynmesh/dynmesh.h>

// Each of sculpt's meshes has these two streams of three floats, and 32-bit indices.
enum { POSITION_STREAM = 0, NORMAL_STREAM = 1 };

typedef struct normals normals;

// Notes which triangles meet at each vertex, so it lasts while the indices stay as they are.
normals *normals_create(const dynmesh_snapshot *snapshot);
void normals_destroy(normals *self);

// Rewrites the normals around the positions that the edit has touched. Lines and points keep
// normals of zero. A failure spoils the edit, whose commit reports it.
void normals_update(normals *self, dynmesh_edit *edit);

#endif
