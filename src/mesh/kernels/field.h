// Every position component as a bit field, so that one loop reads every type.
//
// A component's key is its bits moved to the top of a 32-bit word, then changed so that signed
// order is the order of the values. Whatever lies below the field cannot upset that order, so loops
// leave it there, and mask only their results.
#ifndef DYNMESH_MESH_FIELD_H
#define DYNMESH_MESH_FIELD_H

#include "measure.h"

#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#error "dynmesh reads vertices as little-endian"
#endif

#define DM_SIGN_BIT 0x80000000U
#define DM_MAGNITUDE_BITS 0x7FFFFFFFU
#define DM_EXPONENT_BITS 0x7F800000U

// How the bits of a component stand for a number.
typedef struct dm_coding {
    uint32_t width;
    uint32_t flip;   // toggled in every key: the sign bit, for unsigned types
    uint32_t mirror; // toggled in negative keys: the magnitude, for floating-point types
} dm_coding;

// Where a component is. Its window is 8 bytes inside the vertex, or all of a 4-byte vertex.
typedef struct dm_field {
    uint32_t window; // the window's first byte
    uint32_t shift;  // from the field's highest bit up to the window's
    dm_coding coding;
} dm_field;

// With two components, the third field repeats the second, so that loops can always read three.
void dynmesh__position_fields(const dynmesh_position *position, uint32_t stride,
                              dm_field fields[3]);

// Its own inverse.
static inline uint32_t dm_recode(dm_coding coding, uint32_t bits) {
    return bits ^ coding.flip ^ ((0U - (bits >> 31)) & coding.mirror);
}

static inline int32_t dm_trim_key(dm_coding coding, int32_t key) {
    return (int32_t)((uint32_t)key & (UINT32_MAX << (32 - coding.width)));
}

// The untrimmed key of one component. `narrow` says that the vertex has only 4 bytes.
static inline int32_t dm_field_key(const dm_field *field, const unsigned char *vertex,
                                   bool narrow) {
    if (narrow) {
        uint32_t word;
        memcpy(&word, vertex, sizeof word);
        return (int32_t)dm_recode(field->coding, word << field->shift);
    }
    uint64_t window;
    memcpy(&window, vertex + field->window, sizeof window);
    return (int32_t)dm_recode(field->coding, (uint32_t)((window << field->shift) >> 32));
}

#endif
