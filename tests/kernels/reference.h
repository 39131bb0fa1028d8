// Random position layouts, and a decoder that reads one bit at a time and shares no code with the
// library.
#ifndef TESTS_KERNELS_REFERENCE_H
#define TESTS_KERNELS_REFERENCE_H

#include "support/random.h"

#include <dynmesh/dynmesh.h>

// Any type, in a vertex that is often only just large enough.
dynmesh_layout random_layout(rng *r);

dynmesh_layout float_layout(uint32_t stride, uint32_t offset);

// Fills a vertex with random bytes, except that its stored position is finite.
void random_vertex(rng *r, const dynmesh_layout *layout, unsigned char *vertex);

float reference_coordinate(const dynmesh_position *position, const unsigned char *vertex,
                           uint32_t component);

// Returns false if any coordinate is NaN or infinite.
bool reference_bounds(const dynmesh_position *position, const unsigned char *vertices,
                      size_t stride, uint32_t count, dynmesh_bounds *bounds);

uint32_t float_bits(float value);

#endif
