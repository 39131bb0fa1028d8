// What stored bits mean, worked out a bit at a time, and a mesh made of given vertices.
#ifndef TESTS_SURFACE_STORED_H
#define TESTS_SURFACE_STORED_H

#include "support/test.h"

#include <dynmesh/surface.h>
#include <math.h>

static inline uint32_t width_of(dynmesh_type type, uint32_t component) {
    const uint32_t widths[] = {32, 16, 8, 8, 16, 16, 32, 32, 8, 8, 16, 16, 10, 10};
    return widths[type] == 10 && component == 3 ? 2 : widths[type];
}

static inline uint32_t get_bits(const void *bytes, uint32_t first, uint32_t count) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        bits |= (uint32_t)(((const uint8_t *)bytes)[(first + i) / 8] >> (first + i) % 8 & 1) << i;
    }
    return bits;
}

static inline void set_bits(void *bytes, uint32_t first, uint32_t count, uint32_t bits) {
    for (uint32_t i = 0; i < count; i++) {
        uint8_t *byte = (uint8_t *)bytes + (first + i) / 8;
        uint32_t place = (first + i) % 8;
        *byte = (uint8_t)((*byte & ~(1U << place)) | (bits >> i & 1) << place);
    }
}

static inline uint32_t first_bit_of(const dynmesh_attribute *a, uint32_t component) {
    return a->offset * 8U + component * width_of(a->type, 0);
}

static inline uint32_t stored_in(const dynmesh_attribute *a, const void *vertex, uint32_t c) {
    return get_bits(vertex, first_bit_of(a, c), width_of(a->type, c));
}

// Floats must be finite.
static inline double meaning_of(const dynmesh_attribute *a, uint32_t component, uint32_t bits) {
    int width = (int)width_of(a->type, component);
    double range = ldexp(1, width);
    double as_signed = bits >= range / 2 ? bits - range : bits;
    int fraction_bits = width == 32 ? 23 : 10;
    int excess = width == 32 ? 127 : 15;
    int exponent = (int)(bits >> fraction_bits) & (2 * excess + 1);
    double fraction = ldexp(bits & ((1U << fraction_bits) - 1), -fraction_bits);
    bool direction = a->semantic == DYNMESH_NORMAL || a->semantic == DYNMESH_TANGENT;
    switch (a->type) {
    case DYNMESH_FLOAT32:
    case DYNMESH_FLOAT16:
        return (as_signed < 0 ? -1 : 1) *
               (exponent ? ldexp(1 + fraction, exponent - excess) : ldexp(fraction, 1 - excess));
    case DYNMESH_INT8:
    case DYNMESH_INT16:
    case DYNMESH_INT32:
        return as_signed;
    case DYNMESH_SNORM8:
    case DYNMESH_SNORM10:
    case DYNMESH_SNORM16:
        return fmax(as_signed / (range / 2 - 1), -1);
    case DYNMESH_UNORM8:
    case DYNMESH_UNORM10:
    case DYNMESH_UNORM16:
        return direction ? bits / (range - 1) * 2 - 1 : bits / (range - 1);
    default:
        return bits;
    }
}

static inline double value_in(const dynmesh_attribute *a, const void *vertex, uint32_t c) {
    return meaning_of(a, c, stored_in(a, vertex, c));
}

#define assert_near(actual, expected, tolerance)                                                   \
    (fabs((double)(actual) - (double)(expected)) <= (tolerance)                                    \
         ? (void)0                                                                                 \
         : FAIL("%s is %.9g, not %.9g", #actual, (double)(actual), (double)(expected)))

// Points in one stream.
static inline dynmesh_mesh *mesh_of(dynmesh_layout layout, const void *vertices, uint32_t count) {
    layout.primitive = DYNMESH_POINTS;
    const dynmesh_desc desc = {
        .layout = layout, .vertices = {vertices}, .vertex_count = count, .check_writes = true};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

static inline dynmesh_edit *edit_of(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    return edit;
}

#endif
