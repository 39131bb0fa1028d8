// Reading and writing attributes and positions of every type.
#include "attributes.h"

#include "../base/bits.h"
#include "../base/error.h"

#include <float.h>

// ---- One component -----------------------------------------------------------------------------

typedef enum dm_number_kind {
    DM_NUMBER_FLOAT,
    DM_NUMBER_INTEGER,
    DM_NUMBER_NORMALIZED, // the highest stored number reads as 1
    DM_NUMBER_CENTERED,   // likewise, and 0 reads as -1: a direction in a UNORM type
} dm_number_kind;

typedef struct dm_component {
    dm_number_kind kind;
    bool is_signed;
    uint32_t width; // in bits
    uint32_t first_bit;
} dm_component;

static const dm_component component_of_type[] = {
    [DYNMESH_FLOAT32] = {DM_NUMBER_FLOAT, true, 32, 0},
    [DYNMESH_FLOAT16] = {DM_NUMBER_FLOAT, true, 16, 0},
    [DYNMESH_INT8] = {DM_NUMBER_INTEGER, true, 8, 0},
    [DYNMESH_UINT8] = {DM_NUMBER_INTEGER, false, 8, 0},
    [DYNMESH_INT16] = {DM_NUMBER_INTEGER, true, 16, 0},
    [DYNMESH_UINT16] = {DM_NUMBER_INTEGER, false, 16, 0},
    [DYNMESH_INT32] = {DM_NUMBER_INTEGER, true, 32, 0},
    [DYNMESH_UINT32] = {DM_NUMBER_INTEGER, false, 32, 0},
    [DYNMESH_SNORM8] = {DM_NUMBER_NORMALIZED, true, 8, 0},
    [DYNMESH_UNORM8] = {DM_NUMBER_NORMALIZED, false, 8, 0},
    [DYNMESH_SNORM16] = {DM_NUMBER_NORMALIZED, true, 16, 0},
    [DYNMESH_UNORM16] = {DM_NUMBER_NORMALIZED, false, 16, 0},
    [DYNMESH_SNORM10] = {DM_NUMBER_NORMALIZED, true, 10, 0},
    [DYNMESH_UNORM10] = {DM_NUMBER_NORMALIZED, false, 10, 0},
    [DYNMESH_INT_BITS] = {DM_NUMBER_INTEGER, true, 32, 0},
    [DYNMESH_UINT_BITS] = {DM_NUMBER_INTEGER, false, 32, 0},
};

static inline dm_component component_of_attribute(const dynmesh_attribute *attribute, uint32_t c) {
    dm_component component = component_of_type[attribute->type];
    component.first_bit = attribute->offset * 8U + c * component.width;
    if (component.width == 10 && c == 3) {
        component.width = 2;
    }
    if (component.kind == DM_NUMBER_NORMALIZED && !component.is_signed &&
        (attribute->semantic == DYNMESH_NORMAL || attribute->semantic == DYNMESH_TANGENT)) {
        component.kind = DM_NUMBER_CENTERED;
    }
    return component;
}

static dm_component component_of_position(const dynmesh_position *position, uint32_t c) {
    dm_component component = component_of_type[position->type];
    component.first_bit = c * component.width;
    if (position->type == DYNMESH_INT_BITS || position->type == DYNMESH_UINT_BITS) {
        component.first_bit = position->first_bit[c];
        component.width = position->bit_count[c];
    }
    component.first_bit += position->offset * 8U;
    return component;
}

static inline int64_t component_highest(dm_component component) {
    return ((int64_t)1 << (component.width - component.is_signed)) - 1;
}

static inline uint32_t component_load(dm_component component, const unsigned char *vertex) {
    const unsigned char *bytes = vertex + component.first_bit / 8;
    uint32_t shift = component.first_bit % 8;
    uint64_t window = 0;
    for (uint32_t at = 0; at < shift + component.width; at += 8) {
        window |= (uint64_t)*bytes++ << at;
    }
    return (uint32_t)(window >> shift & (((uint64_t)1 << component.width) - 1));
}

static inline void component_store(dm_component component, uint32_t stored, unsigned char *vertex) {
    unsigned char *bytes = vertex + component.first_bit / 8;
    uint32_t shift = component.first_bit % 8;
    uint64_t mask = (((uint64_t)1 << component.width) - 1) << shift;
    for (uint64_t window = (uint64_t)stored << shift & mask; mask; mask >>= 8, window >>= 8) {
        *bytes = (unsigned char)((*bytes & ~mask) | window);
        bytes++;
    }
}

static uint32_t component_widen_half(uint32_t half) {
    uint32_t sign = (half & 0x8000U) << 16;
    uint32_t magnitude = half & 0x7FFFU;
    if (magnitude < 0x0400U) {
        return sign | dm_float_bits((float)magnitude * 0x1p-24F);
    }
    uint32_t exponent_shift = magnitude >= 0x7C00U ? 255U - 31U : 127U - 15U;
    return sign | ((magnitude << 13) + (exponent_shift << 23));
}

// Rounds a float within the range of halves to the nearest one, and a tie to the even one.
static uint32_t component_narrow_to_half(uint32_t bits) {
    uint32_t sign = bits >> 16 & 0x8000U;
    uint32_t exponent = bits >> 23 & 0xFFU;
    if (exponent < 127U - 25U) {
        return sign;
    }
    bool subnormal = exponent < 127U - 14U;
    uint32_t dropped = subnormal ? 126U - exponent : 13U;
    uint32_t wide =
        subnormal ? (bits & 0x7FFFFFU) | 0x800000U : (bits & 0x7FFFFFFFU) - ((127U - 15U) << 23);
    return sign | (wide + (1U << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped;
}

// Gives a float's bits, so that a NaN survives any compiler flag.
static inline uint32_t component_decode(dm_component component, uint32_t stored) {
    if (component.kind == DM_NUMBER_FLOAT) {
        return component.width == 16 ? component_widen_half(stored) : stored;
    }
    int64_t one = component_highest(component);
    int64_t number = stored > one ? stored - 2 * (one + 1) : stored;
    if (component.kind == DM_NUMBER_INTEGER) {
        return dm_float_bits((float)number);
    }
    number = component.kind == DM_NUMBER_CENTERED ? 2 * number - one : number;
    return dm_float_bits((float)((double)(number < -one ? -one : number) / (double)one));
}

static inline double component_clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

// The stored number nearest to a finite value. Sets `clamped` if that took more than rounding.
static inline uint32_t component_encode(dm_component component, double value, bool *clamped) {
    if (component.kind == DM_NUMBER_FLOAT) {
        bool half = component.width == 16;
        double limit = half ? 65504 : FLT_MAX;
        double reach = half ? 65520 : FLT_MAX;
        *clamped = value < -reach || value > reach;
        uint32_t bits = dm_float_bits((float)component_clamp(value, -limit, limit));
        return half ? component_narrow_to_half(bits) : bits;
    }
    double high = (double)component_highest(component);
    double low = !component.is_signed ? 0 : component.kind == DM_NUMBER_INTEGER ? -high - 1 : -high;
    double scaled = component.kind == DM_NUMBER_INTEGER      ? value
                    : component.kind == DM_NUMBER_NORMALIZED ? value * high
                                                             : value * (high / 2) + high / 2;
    *clamped = scaled < low - 0.5 || scaled > high + 0.5;
    // The lift makes the number positive, so that dropping its fraction rounds it.
    int64_t lift = (int64_t)1 << dm_max(component.width - 1, 16);
    return (uint32_t)((int64_t)(component_clamp(scaled, low, high) + ((double)lift + 0.5)) - lift);
}

// ---- One vertex --------------------------------------------------------------------------------

uint32_t dynmesh__attribute_size(const dynmesh_attribute *attribute) {
    uint32_t width = component_of_type[attribute->type].width;
    return width == 10 ? 4 : width / 8 * attribute->components;
}

uint32_t dynmesh__highest_stored(dynmesh_type type) {
    dm_component component = component_of_type[type];
    return component.kind == DM_NUMBER_FLOAT ? 0 : (uint32_t)component_highest(component);
}

void dynmesh__decode_attribute(const dynmesh_attribute *attribute, const void *vertex,
                               float value[4]) {
    value[0] = value[1] = value[2] = 0;
    value[3] = 1;
    if (attribute->type == DYNMESH_FLOAT32) {
        dm_copy_floats(value, (const char *)vertex + attribute->offset, attribute->components);
        return;
    }
    for (uint32_t c = 0; c < attribute->components; c++) {
        dm_component component = component_of_attribute(attribute, c);
        uint32_t bits = component_decode(component, component_load(component, vertex));
        memcpy(&value[c], &bits, sizeof bits);
    }
}

void dynmesh__encode_attribute(const dynmesh_attribute *attribute, const float *value,
                               uint32_t components, void *vertex) {
    uint32_t count = dm_min(components, attribute->components);
    if (attribute->type == DYNMESH_FLOAT32) {
        dm_copy_floats((char *)vertex + attribute->offset, value, count);
        return;
    }
    for (uint32_t c = 0; c < count; c++) {
        dm_component component = component_of_attribute(attribute, c);
        bool clamped;
        component_store(component, component_encode(component, value[c], &clamped), vertex);
    }
}

void dynmesh__amend_attribute(const dynmesh_attribute *attribute, const float value[4],
                              void *vertex) {
    if (attribute->type == DYNMESH_FLOAT32) {
        dm_copy_floats((char *)vertex + attribute->offset, value, attribute->components);
        return;
    }
    for (uint32_t c = 0; c < attribute->components; c++) {
        dm_component component = component_of_attribute(attribute, c);
        uint32_t present = component_decode(component, component_load(component, vertex));
        if (present != dm_float_bits(value[c])) {
            bool clamped;
            component_store(component, component_encode(component, value[c], &clamped), vertex);
        }
    }
}

// Writes the coordinates whose bits are set in `axes`.
static bool position_encode_axes(const dynmesh_layout *layout, const float xyz[3], uint32_t axes,
                                 void *vertex) {
    const dynmesh_position *position = &layout->position;
    bool reached = true;
    for (uint32_t c = 0; c < position->components; c++) {
        if (!(axes >> c & 1)) {
            continue;
        }
        dm_component component = component_of_position(position, c);
        double unscaled = ((double)xyz[c] - position->bias[c]) / position->scale[c];
        bool clamped;
        component_store(component, component_encode(component, unscaled, &clamped), vertex);
        if (clamped) {
            // Decoding rounds too, so the end of the range may read as just this value.
            float stored[3];
            dynmesh_decode_positions(layout, vertex, 0, 1, stored);
            reached = reached && dm_float_bits(stored[c]) == dm_float_bits(xyz[c]);
        }
    }
    return reached;
}

bool dynmesh__encode_position(const dynmesh_layout *layout, const float xyz[3], void *vertex) {
    if (dm_has_plain_positions(layout)) {
        memcpy((char *)vertex + layout->position.offset, xyz, 3 * sizeof *xyz);
        return true;
    }
    return position_encode_axes(layout, xyz, 7, vertex);
}

bool dynmesh__amend_position(const dynmesh_layout *layout, const float xyz[3], void *vertex) {
    if (dm_has_plain_positions(layout)) {
        return dynmesh__encode_position(layout, xyz, vertex);
    }
    float present[3];
    dynmesh_decode_positions(layout, vertex, 0, 1, present);
    uint32_t axes = 0;
    for (uint32_t c = 0; c < 3; c++) {
        axes |= (uint32_t)(dm_float_bits(present[c]) != dm_float_bits(xyz[c])) << c;
    }
    return position_encode_axes(layout, xyz, axes, vertex);
}

// ---- Ranges of vertices ------------------------------------------------------------------------

uint32_t dynmesh_find_attribute(const dynmesh_layout *layout, dynmesh_semantic semantic,
                                uint32_t set) {
    for (uint32_t i = 0; layout && i < DYNMESH_MAX_ATTRIBUTES && layout->attributes[i].semantic;
         i++) {
        if (layout->attributes[i].semantic == semantic && set-- == 0) {
            return i;
        }
    }
    return DYNMESH_NONE;
}

dynmesh_status dynmesh__check_attribute(const dynmesh_layout *layout, uint32_t attribute,
                                        dynmesh_error *error) {
    if (attribute == DYNMESH_NONE) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "the attribute is DYNMESH_NONE: the layout lacks the one that was sought");
    }
    if (attribute > DYNMESH_POSITION ||
        (attribute < DYNMESH_POSITION && !layout->attributes[attribute].semantic)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the layout has no attribute %u", attribute);
    }
    return DYNMESH_OK;
}

static uint32_t values_stream(const dynmesh_layout *layout, uint32_t attribute) {
    return attribute == DYNMESH_POSITION ? layout->position.stream
                                         : layout->attributes[attribute].stream;
}

static dynmesh_status values_check_range(const dynmesh_layout *layout, uint32_t vertex_count,
                                         uint32_t attribute, dynmesh_range range,
                                         const float *values, dynmesh_error *error) {
    dynmesh_status status = dynmesh__check_attribute(layout, attribute, error);
    if (status) {
        return status;
    }
    if (range.first > vertex_count || range.count > vertex_count - range.first) {
        return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, values_stream(layout, attribute),
                          range.first, "%u vertices from vertex %u do not fit in a mesh of %u",
                          range.count, range.first, vertex_count);
    }
    if (range.count && !values) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the pointer to %u values is NULL",
                       range.count);
    }
    return DYNMESH_OK;
}

static dynmesh_status values_check_edit(dynmesh_edit *edit, uint32_t attribute, dynmesh_range range,
                                        const float *values) {
    if (!edit) {
        return DYNMESH_BAD_ARGUMENT;
    }
    dynmesh_error error;
    if (values_check_range(dynmesh_edit_layout(edit), dynmesh_edit_vertex_count(edit), attribute,
                           range, values, &error)) {
        return dynmesh_edit_fail(edit, &error);
    }
    return dynmesh_edit_status(edit, NULL);
}

static void values_decode(const dynmesh_layout *layout, uint32_t attribute, const char *vertex,
                          uint32_t count, float *values) {
    size_t stride = layout->strides[values_stream(layout, attribute)];
    for (uint32_t i = 0; i < count; i++, vertex += stride, values += 4) {
        if (attribute == DYNMESH_POSITION) {
            dynmesh_decode_positions(layout, vertex, 0, 1, values);
            values[3] = 1;
        } else {
            dynmesh__decode_attribute(&layout->attributes[attribute], vertex, values);
        }
    }
}

dynmesh_status dynmesh_read_attribute(const dynmesh_snapshot *snapshot, uint32_t attribute,
                                      uint32_t first, uint32_t count, float *values,
                                      dynmesh_error *error) {
    if (!snapshot) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the snapshot is NULL");
    }
    const dynmesh_layout *layout = &snapshot->layout;
    dynmesh_status status = values_check_range(layout, snapshot->vertex_count, attribute,
                                               (dynmesh_range){first, count}, values, error);
    if (status) {
        return status;
    }
    if (count) {
        uint32_t stream = values_stream(layout, attribute);
        const char *vertices = snapshot->vertices[stream];
        values_decode(layout, attribute, vertices + (size_t)first * layout->strides[stream], count,
                      values);
    }
    return dm_succeed(error);
}

dynmesh_status dynmesh_edit_read_attribute(dynmesh_edit *edit, uint32_t attribute, uint32_t first,
                                           uint32_t count, float *values) {
    dynmesh_status status =
        values_check_edit(edit, attribute, (dynmesh_range){first, count}, values);
    if (status || !count) {
        return status;
    }
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    const char *vertex =
        dynmesh_edit_read_vertices(edit, values_stream(layout, attribute), first, count);
    if (!vertex) {
        return dynmesh_edit_status(edit, NULL);
    }
    values_decode(layout, attribute, vertex, count, values);
    return DYNMESH_OK;
}

static dynmesh_status values_encode(const dynmesh_layout *layout, uint32_t attribute,
                                    const float value[4], uint32_t number, void *vertex,
                                    dynmesh_error *error) {
    bool is_position = attribute == DYNMESH_POSITION;
    uint32_t stream = values_stream(layout, attribute);
    uint32_t components =
        is_position ? layout->position.components : layout->attributes[attribute].components;
    for (uint32_t c = 0; c < components; c++) {
        if (dm_is_finite(&value[c])) {
            continue;
        }
        return is_position ? DM_FAIL_AT(error, DYNMESH_BAD_POSITION, stream, number,
                                        "the position for vertex %u is not finite", number)
                           : DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, stream, number,
                                        "the value of attribute %u for vertex %u is not finite",
                                        attribute, number);
    }
    if (!is_position) {
        dynmesh__amend_attribute(&layout->attributes[attribute], value, vertex);
    } else if (!dynmesh__amend_position(layout, value, vertex)) {
        return DM_FAIL_AT(error, DYNMESH_BAD_POSITION, stream, number,
                          "the position (%g, %g, %g) for vertex %u is beyond the reach of the "
                          "layout's type, scale and bias",
                          (double)value[0], (double)value[1], (double)value[2], number);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_edit_write_attribute(dynmesh_edit *edit, uint32_t attribute, uint32_t first,
                                            uint32_t count, const float *values) {
    dynmesh_status status =
        values_check_edit(edit, attribute, (dynmesh_range){first, count}, values);
    if (status || !count) {
        return status;
    }
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    uint32_t stream = values_stream(layout, attribute);
    char *vertex = dynmesh_edit_write_vertices(edit, stream, first, count);
    if (!vertex) {
        return dynmesh_edit_status(edit, NULL);
    }
    for (uint32_t i = 0; i < count; i++, vertex += layout->strides[stream], values += 4) {
        dynmesh_error error;
        if (values_encode(layout, attribute, values, first + i, vertex, &error)) {
            return dynmesh_edit_fail(edit, &error);
        }
    }
    return DYNMESH_OK;
}
