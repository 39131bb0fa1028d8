// A layout as the vertex input of an SDL pipeline.
#include "../../../include/dynmesh/sdl.h"
#include "../../base/error.h"
#include "../../base/shape.h"

#define DM_SDL_FORMAT(name) SDL_GPU_VERTEXELEMENTFORMAT_##name
#define DM_SDL_ANY_COUNT(name)                                                                     \
    {                                                                                              \
        4, {                                                                                       \
            DM_SDL_FORMAT(name), DM_SDL_FORMAT(name##2), DM_SDL_FORMAT(name##3),                   \
                DM_SDL_FORMAT(name##4)                                                             \
        }                                                                                          \
    }
#define DM_SDL_EVEN_COUNT(size, two, four)                                                         \
    {                                                                                              \
        size, {                                                                                    \
            [1] = DM_SDL_FORMAT(two), [3] = DM_SDL_FORMAT(four)                                    \
        }                                                                                          \
    }

typedef struct dm_sdl_type {
    uint32_t size;                         // of a component
    SDL_GPUVertexElementFormat formats[4]; // for 1 to 4 components, or INVALID
} dm_sdl_type;

static const dm_sdl_type sdl_types[] = {
    [DYNMESH_FLOAT32] = DM_SDL_ANY_COUNT(FLOAT),
    [DYNMESH_INT32] = DM_SDL_ANY_COUNT(INT),
    [DYNMESH_UINT32] = DM_SDL_ANY_COUNT(UINT),
    [DYNMESH_FLOAT16] = DM_SDL_EVEN_COUNT(2, HALF2, HALF4),
    [DYNMESH_INT8] = DM_SDL_EVEN_COUNT(1, BYTE2, BYTE4),
    [DYNMESH_UINT8] = DM_SDL_EVEN_COUNT(1, UBYTE2, UBYTE4),
    [DYNMESH_INT16] = DM_SDL_EVEN_COUNT(2, SHORT2, SHORT4),
    [DYNMESH_UINT16] = DM_SDL_EVEN_COUNT(2, USHORT2, USHORT4),
    [DYNMESH_SNORM8] = DM_SDL_EVEN_COUNT(1, BYTE2_NORM, BYTE4_NORM),
    [DYNMESH_UNORM8] = DM_SDL_EVEN_COUNT(1, UBYTE2_NORM, UBYTE4_NORM),
    [DYNMESH_SNORM16] = DM_SDL_EVEN_COUNT(2, SHORT2_NORM, SHORT4_NORM),
    [DYNMESH_UNORM16] = DM_SDL_EVEN_COUNT(2, USHORT2_NORM, USHORT4_NORM),
};

// The position as the attribute that the GPU reads: bit fields as whole words, and 3 small
// components as 4. There is room for the fourth, since offsets and strides are multiples of 4.
static dynmesh_attribute sdl_position_attribute(const dynmesh_layout *layout) {
    const dynmesh_position *position = &layout->position;
    dynmesh_attribute read = {.type = position->type,
                              .components = position->components,
                              .stream = position->stream,
                              .offset = position->offset};
    if (read.type == DYNMESH_INT_BITS || read.type == DYNMESH_UINT_BITS) {
        read.type = DYNMESH_UINT32;
        read.components = dm_position_words(position);
    } else if (read.components == 3 && (uint32_t)read.type < DYNMESH_SNORM10 &&
               sdl_types[read.type].size < 4) {
        read.components = 4;
    }
    return read;
}

// Returns why SDL cannot read the attribute, or NULL once it has set the format.
static const char *sdl_choose_format(dynmesh_attribute attribute,
                                     SDL_GPUVertexElementFormat *format) {
    if (attribute.type == DYNMESH_SNORM10 || attribute.type == DYNMESH_UNORM10) {
        attribute.type = DYNMESH_UINT32;
        attribute.components = 1;
    }
    if (!attribute.components || (uint32_t)attribute.type >= DYNMESH_SNORM10) {
        return "is not as dynmesh hands it out: pass a snapshot's or a drawable's layout";
    }
    if (attribute.components > 4) {
        return "reaches past the 128 bits of an SDL attribute";
    }
    if (attribute.offset % 4) {
        return "has an offset that is not a multiple of 4";
    }
    *format = sdl_types[attribute.type].formats[attribute.components - 1];
    return *format ? NULL : "has an 8- or 16-bit type, so SDL needs 2 or 4 components";
}

static dynmesh_status sdl_describe_attributes(const dynmesh_layout *layout,
                                              SDL_GPUVertexAttribute *attributes, uint32_t *count,
                                              dynmesh_error *error) {
    for (*count = 0; *count <= DYNMESH_MAX_ATTRIBUTES; ++*count) {
        uint32_t location = *count;
        if (location && layout->attributes[location - 1].semantic == DYNMESH_NO_ATTRIBUTE) {
            break;
        }
        dynmesh_attribute from =
            location ? layout->attributes[location - 1] : sdl_position_attribute(layout);
        attributes[location] = (SDL_GPUVertexAttribute){
            .location = location, .buffer_slot = from.stream, .offset = from.offset};
        const char *fault = sdl_choose_format(from, &attributes[location].format);
        if (fault) {
            return location
                       ? DM_FAIL(error, DYNMESH_BAD_LAYOUT, "attribute %u %s", location - 1, fault)
                       : DM_FAIL(error, DYNMESH_BAD_LAYOUT, "the position %s", fault);
        }
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_sdl_describe_layout(const dynmesh_layout *layout,
                                           dynmesh_sdl_vertex_input *input,
                                           SDL_GPUGraphicsPipelineCreateInfo *pipeline,
                                           dynmesh_error *error) {
    if (!layout || !input || !pipeline) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !layout  ? "layout"
                       : !input ? "input"
                                : "pipeline");
    }
    uint32_t attributes;
    if (sdl_describe_attributes(layout, input->attributes, &attributes, error)) {
        return DYNMESH_BAD_LAYOUT;
    }
    uint32_t streams = 0;
    for (; streams < DYNMESH_MAX_STREAMS && layout->strides[streams]; streams++) {
        input->buffers[streams] =
            (SDL_GPUVertexBufferDescription){.slot = streams,
                                             .pitch = layout->strides[streams],
                                             .input_rate = SDL_GPU_VERTEXINPUTRATE_VERTEX};
    }
    pipeline->vertex_input_state =
        (SDL_GPUVertexInputState){input->buffers, streams, input->attributes, attributes};
    pipeline->primitive_type = layout->primitive == DYNMESH_LINES ? SDL_GPU_PRIMITIVETYPE_LINELIST
                               : layout->primitive == DYNMESH_POINTS
                                   ? SDL_GPU_PRIMITIVETYPE_POINTLIST
                                   : SDL_GPU_PRIMITIVETYPE_TRIANGLELIST;
    return dm_succeed(error);
}
