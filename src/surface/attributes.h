// Reading, writing and blending the attributes of one vertex, in any layout. `vertex` points at the
// start of the vertex in the attribute's stream. Values are as surface.h describes them.
#ifndef DYNMESH_SURFACE_ATTRIBUTES_H
#define DYNMESH_SURFACE_ATTRIBUTES_H

#include "../../include/dynmesh/surface.h"

#include <string.h>

// Copies up to 4 floats. Each size is a constant, so no library call is made.
static inline void dm_copy_floats(void *to, const void *from, uint32_t count) {
    if (count == 3) {
        memcpy(to, from, 12);
    } else if (count == 2) {
        memcpy(to, from, 8);
    } else if (count == 4) {
        memcpy(to, from, 16);
    } else if (count == 1) {
        memcpy(to, from, 4);
    }
}

// Whether positions are three floats that need no decoding.
static inline bool dm_has_plain_positions(const dynmesh_layout *layout) {
    const dynmesh_position *position = &layout->position;
    const uint32_t ones[3] = {0x3F800000U, 0x3F800000U, 0x3F800000U};
    const uint32_t zeros[3] = {0, 0, 0};
    return position->type == DYNMESH_FLOAT32 && position->components == 3 &&
           memcmp((const void *)position->scale, ones, sizeof ones) == 0 &&
           memcmp((const void *)position->bias, zeros, sizeof zeros) == 0;
}

// The bytes that an attribute takes.
uint32_t dynmesh__attribute_size(const dynmesh_attribute *attribute);

void dynmesh__decode_attribute(const dynmesh_attribute *attribute, const void *vertex,
                               float value[4]);

// Writes the first `components` of a finite value, clamped, and keeps all other bits.
void dynmesh__encode_attribute(const dynmesh_attribute *attribute, const float *value,
                               uint32_t components, void *vertex);

// As dynmesh__encode_attribute, but a component that already reads as its value keeps its bits.
// Several stored numbers can read alike: the lowest two of an SNORM type, and integers past 2^24.
void dynmesh__amend_attribute(const dynmesh_attribute *attribute, const float value[4],
                              void *vertex);

// Writes the nearest position that the layout holds. False if it had to be clamped.
bool dynmesh__encode_position(const dynmesh_layout *layout, const float xyz[3], void *vertex);

// As dynmesh__encode_position, but a coordinate that already reads as its value keeps its bits.
bool dynmesh__amend_position(const dynmesh_layout *layout, const float xyz[3], void *vertex);

// The highest number that an integer or normalized type stores. 0 for a float type.
uint32_t dynmesh__highest_stored(dynmesh_type type);

static inline bool dm_is_plain_integer(dynmesh_type type) {
    return type >= DYNMESH_INT8 && type <= DYNMESH_UINT32;
}

// Refuses a number that is neither one of the layout's attributes nor DYNMESH_POSITION.
dynmesh_status dynmesh__check_attribute(const dynmesh_layout *layout, uint32_t attribute,
                                        dynmesh_error *error);

// Blends whole vertices, as dynmesh_edit_interpolate_vertex does. streams[s] points at vertex 0 of
// stream s, and target[s] at the vertex to write there, which may be one of the sources. The result
// does not depend on the order of the sources. False if the position had to be clamped, which takes
// a negative weight.
bool dynmesh__blend_vertices(const dynmesh_layout *layout, const void *const *streams,
                             const uint32_t *vertices, const float *weights, uint32_t count,
                             void *const *target);

#endif
