// Sweeps checked against every triangle, and a body that moves as the manual's does.
#ifndef TESTS_QUERY_SWEEPING_H
#define TESTS_QUERY_SWEEPING_H

#include "brute.h"

// A capsule whose ends coincide is swept as a sphere.
dynmesh_hit sweep(const dynmesh_picker *picker, const dynmesh_capsule *capsule, vec translation);

// Fails the test unless trying every triangle agrees.
dynmesh_hit check_sweep(const dynmesh_picker *picker, const surface *s,
                        const dynmesh_capsule *capsule, vec translation);

// Sweeps around random triangles, and goes on from where each stops. Returns how many hit.
uint32_t check_sweeps(const dynmesh_picker *picker, const surface *s, rng *r, uint32_t rounds);

// In floats, as a user would.
void move_capsule(dynmesh_capsule *capsule, vec translation, float fraction);

// Moves and slides. Each slide also leaves the surface by `gap`. Returns how many hits there were.
uint32_t slide(const dynmesh_picker *picker, dynmesh_capsule *body, vec translation, float gap);

#endif
