#include "layout.h"

#include "../base/bits.h"
#include "../base/error.h"

#include <stdio.h>

// The bytes of a vertex that the position or an attribute takes.
typedef struct dm_footprint {
    char name[16];
    uint32_t stream;
    uint32_t offset;
    uint32_t size;
    uint32_t alignment;
} dm_footprint;

static bool is_bit_field(dynmesh_type type) {
    return type == DYNMESH_INT_BITS || type == DYNMESH_UINT_BITS;
}

// Sizes a field of any type but the bit fields, whose word is 4 bytes here. False if unknown.
static bool size_field(dm_footprint *field, dynmesh_type type, uint32_t components) {
    switch (type) {
    case DYNMESH_INT8:
    case DYNMESH_UINT8:
    case DYNMESH_SNORM8:
    case DYNMESH_UNORM8:
        field->alignment = 1;
        break;
    case DYNMESH_FLOAT16:
    case DYNMESH_INT16:
    case DYNMESH_UINT16:
    case DYNMESH_SNORM16:
    case DYNMESH_UNORM16:
        field->alignment = 2;
        break;
    case DYNMESH_FLOAT32:
    case DYNMESH_INT32:
    case DYNMESH_UINT32:
        field->alignment = 4;
        break;
    case DYNMESH_SNORM10:
    case DYNMESH_UNORM10:
    case DYNMESH_INT_BITS:
    case DYNMESH_UINT_BITS:
        field->alignment = 4;
        components = 1;
        break;
    default:
        return false;
    }
    field->size = field->alignment * components;
    return true;
}

static dynmesh_status check_field_fits(const dynmesh_layout *layout, const dm_footprint *field,
                                       dynmesh_error *error) {
    if (field->stream >= DYNMESH_MAX_STREAMS || !layout->strides[field->stream]) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "%s is in stream %u, which has no stride",
                       field->name, field->stream);
    }
    if (field->offset % field->alignment) {
        return DM_FAIL_AT(error, DYNMESH_BAD_LAYOUT, field->stream, DYNMESH_NONE,
                          "%s has offset %u, and its type needs a multiple of %u", field->name,
                          field->offset, field->alignment);
    }
    if (field->offset + field->size > layout->strides[field->stream]) {
        return DM_FAIL_AT(error, DYNMESH_BAD_LAYOUT, field->stream, DYNMESH_NONE,
                          "%s takes %u bytes from offset %u, but the stride of stream %u is %u",
                          field->name, field->size, field->offset, field->stream,
                          layout->strides[field->stream]);
    }
    return DYNMESH_OK;
}

static dynmesh_status resolve_strides(const dynmesh_layout *given, dynmesh_layout *layout,
                                      uint32_t *stream_count, dynmesh_error *error) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < DYNMESH_MAX_STREAMS; i++) {
        uint32_t stride = given->strides[i];
        if (stride && i > count) {
            return DM_FAIL_AT(error, DYNMESH_BAD_LAYOUT, i, DYNMESH_NONE,
                              "stream %u has a stride, but stream %u has none", i, count);
        }
        if (stride % 4 || stride > DYNMESH_MAX_STRIDE) {
            return DM_FAIL_AT(error, DYNMESH_BAD_LAYOUT, i, DYNMESH_NONE,
                              "stream %u has stride %u: a stride is a multiple of 4, up to %u", i,
                              stride, DYNMESH_MAX_STRIDE);
        }
        layout->strides[i] = stride;
        count += stride != 0;
    }
    layout->strides[0] = count ? layout->strides[0] : 12;
    *stream_count = dm_max(count, 1);
    return DYNMESH_OK;
}

static dynmesh_status resolve_bit_fields(const dynmesh_position *given, dynmesh_position *position,
                                         dm_footprint *field, dynmesh_error *error) {
    for (uint32_t axis = 0; axis < position->components; axis++) {
        uint32_t width = given->bit_count[axis];
        if (width < 1 || width > 32) {
            return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "position.bit_count[%u] is %u, not 1 to 32",
                           axis, width);
        }
        position->first_bit[axis] = given->first_bit[axis];
        position->bit_count[axis] = given->bit_count[axis];
        field->size = dm_max(field->size, (given->first_bit[axis] + width + 7) / 8);
    }
    return DYNMESH_OK;
}

static dynmesh_status resolve_position(const dynmesh_position *given, dynmesh_layout *layout,
                                       dynmesh_error *error) {
    dynmesh_position *position = &layout->position;
    position->type = given->type;
    position->components = given->components ? given->components : 3;
    position->stream = given->stream;
    position->offset = given->offset;
    if (position->components != 2 && position->components != 3) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "position has %u components, not 2 or 3",
                       position->components);
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!dm_is_finite(&given->scale[axis]) || !dm_is_finite(&given->bias[axis])) {
            return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "position.%s[%u] is not finite",
                           dm_is_finite(&given->scale[axis]) ? "bias" : "scale", axis);
        }
        position->scale[axis] = dm_float_bits(given->scale[axis]) << 1 ? given->scale[axis] : 1.0F;
        position->bias[axis] = dm_float_bits(given->bias[axis]) << 1 ? given->bias[axis] : 0.0F;
    }
    dm_footprint field = {"position", given->stream, given->offset, 0, 0};
    if (!size_field(&field, given->type, position->components)) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "position has unknown type %d", (int)given->type);
    }
    dynmesh_status status =
        is_bit_field(given->type) ? resolve_bit_fields(given, position, &field, error) : DYNMESH_OK;
    return status ? status : check_field_fits(layout, &field, error);
}

static dynmesh_status resolve_attribute(const dynmesh_attribute *given, uint32_t number,
                                        dynmesh_layout *layout, dynmesh_error *error) {
    dm_footprint field = {"", given->stream, given->offset, 0, 0};
    (void)snprintf(field.name, sizeof field.name, "attribute %u", number % 100);
    if (number > 0 && !layout->attributes[number - 1].semantic) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "%s follows one with no semantic", field.name);
    }
    if ((uint32_t)given->semantic > DYNMESH_CUSTOM) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "%s has unknown semantic %d", field.name,
                       (int)given->semantic);
    }
    uint8_t usual = given->semantic == DYNMESH_NORMAL     ? 3
                    : given->semantic == DYNMESH_TEXCOORD ? 2
                                                          : 4;
    dynmesh_attribute *attribute = &layout->attributes[number];
    *attribute = *given;
    attribute->components = given->components ? given->components : usual;
    if (attribute->components > 4) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "%s has %u components, not 1 to 4", field.name,
                       attribute->components);
    }
    if (is_bit_field(given->type) || !size_field(&field, given->type, attribute->components)) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "%s has type %d, which is %s", field.name,
                       (int)given->type,
                       is_bit_field(given->type) ? "for positions only" : "unknown");
    }
    return check_field_fits(layout, &field, error);
}

dynmesh_status dynmesh__resolve_layout(const dynmesh_layout *given, dynmesh_layout *layout,
                                       uint32_t *stream_count, dynmesh_error *error) {
    memset(layout, 0, sizeof *layout);
    if (!dm_is_index_format(given->index_format)) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "unknown index format %d",
                       (int)given->index_format);
    }
    if ((uint32_t)given->primitive > DYNMESH_POINTS) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "unknown primitive %d", (int)given->primitive);
    }
    layout->index_format = given->index_format;
    layout->primitive = given->primitive;
    dynmesh_status status = DM_CHECK_RESERVED(given, "dynmesh_layout", error);
    status = status ? status : resolve_strides(given, layout, stream_count, error);
    status = status ? status : resolve_position(&given->position, layout, error);
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES && !status; i++) {
        const dynmesh_attribute *attribute = &given->attributes[i];
        if (attribute->semantic) {
            status = resolve_attribute(attribute, i, layout, error);
        } else if (attribute->type || attribute->components || attribute->stream ||
                   attribute->offset) {
            status = DM_FAIL(error, DYNMESH_BAD_LAYOUT, "attribute %u has no semantic", i);
        }
    }
    return status;
}
