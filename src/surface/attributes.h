// Reading, writing and blending the attributes of one vertex, in any layout. `vertex` points at the
// start of the vertex in the attribute's stream. Values are as surface.h describes them.
#ifndef DYNMESH_SURFACE_ATTRIBUTES_H
#define DYNMESH_SURFACE_ATTRIBUTES_H

#include "../../include/dynmesh/surface.h"

// The bytes that an attribute takes.
uint32_t dynmesh__attribute_size(const dynmesh_attribute *attribute);

void dynmesh__decode_attribute(const dynmesh_attribute *attribute, const void *vertex,
                               float value[4]);

// Writes the first `components` of a finite value, clamped, and keeps all other bits.
void dynmesh__encode_attribute(const dynmesh_attribute *attribute, const float *value,
                               uint32_t components, void *vertex);

// Writes the nearest position that the layout holds. False if it had to be clamped.
bool dynmesh__encode_position(const dynmesh_layout *layout, const float xyz[3], void *vertex);

// Blends whole vertices, as dynmesh_edit_interpolate_vertex does. streams[s] points at vertex 0 of
// stream s, and target[s] at the vertex to write there, which may be one of the sources.
void dynmesh__blend_vertices(const dynmesh_layout *layout, const void *const *streams,
                             const uint32_t *vertices, const float *weights, uint32_t count,
                             void *const *target);

#endif
