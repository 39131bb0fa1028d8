#include "reference.h"

#include <math.h>
#include <string.h>

typedef struct type_facts {
    uint32_t width;
    uint32_t alignment;
    bool is_signed;
    double one; // the stored value that reads as 1
} type_facts;

static const type_facts facts[] = {
    [DYNMESH_FLOAT32] = {32, 4, false, 1},    [DYNMESH_FLOAT16] = {16, 2, false, 1},
    [DYNMESH_INT8] = {8, 1, true, 1},         [DYNMESH_UINT8] = {8, 1, false, 1},
    [DYNMESH_INT16] = {16, 2, true, 1},       [DYNMESH_UINT16] = {16, 2, false, 1},
    [DYNMESH_INT32] = {32, 4, true, 1},       [DYNMESH_UINT32] = {32, 4, false, 1},
    [DYNMESH_SNORM8] = {8, 1, true, 127},     [DYNMESH_UNORM8] = {8, 1, false, 255},
    [DYNMESH_SNORM16] = {16, 2, true, 32767}, [DYNMESH_UNORM16] = {16, 2, false, 65535},
    [DYNMESH_SNORM10] = {10, 4, true, 511},   [DYNMESH_UNORM10] = {10, 4, false, 1023},
    [DYNMESH_INT_BITS] = {0, 4, true, 1},     [DYNMESH_UINT_BITS] = {0, 4, false, 1},
};

uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

dynmesh_layout float_layout(uint32_t stride, uint32_t offset) {
    return (dynmesh_layout){
        .strides = {stride},
        .position = {.components = 3, .offset = (uint16_t)offset, .scale = {1, 1, 1}}};
}

static void place_bit_fields(rng *r, dynmesh_position *position, uint32_t size) {
    for (uint32_t c = 0; c < position->components; c++) {
        uint32_t width = 1 + random_below(r, 32);
        position->bit_count[c] = (uint8_t)width;
        position->first_bit[c] = (uint8_t)random_below(r, size * 8 - width + 1);
    }
}

dynmesh_layout random_layout(rng *r) {
    dynmesh_layout layout = float_layout(0, 0);
    dynmesh_position *position = &layout.position;
    position->type = random_one_in(r, 4) ? DYNMESH_FLOAT32 : (dynmesh_type)random_below(r, 16);
    position->components = random_one_in(r, 4) ? 2 : 3;
    type_facts type = facts[position->type];
    uint32_t size = (type.width * position->components + 7) / 8;
    if (type.width == 0) {
        size = 4 * (1 + random_below(r, random_one_in(r, 3) ? 8 : 2));
        place_bit_fields(r, position, size);
    }
    uint32_t stride = (size + 3) / 4 * 4 + 4 * random_below(r, random_one_in(r, 2) ? 2 : 14);
    layout.strides[0] = stride;
    position->offset =
        (uint16_t)(type.alignment * random_below(r, (stride - size) / type.alignment + 1));
    for (uint32_t c = random_one_in(r, 2) ? 0 : 3; c < 3; c++) {
        position->scale[c] = random_between(r, 0.01F, 1) * (random_one_in(r, 2) ? 1.0F : -1.0F);
        position->scale[c] *= random_one_in(r, 20) ? 1e36F : 1;
        position->bias[c] = random_one_in(r, 3) ? 0 : random_between(r, -100, 100);
    }
    return layout;
}

void random_vertex(rng *r, const dynmesh_layout *layout, unsigned char *vertex) {
    for (uint32_t i = 0; i < layout->strides[0]; i += 4) {
        uint32_t word = random_one_in(r, 200) ? 0x80000000U : (uint32_t)random_bits(r);
        memcpy(vertex + i, &word, sizeof word);
    }
    const dynmesh_position *position = &layout->position;
    for (uint32_t c = 0; position->type <= DYNMESH_FLOAT16 && c < position->components; c++) {
        unsigned char *top = vertex + position->offset + (c + 1) * facts[position->type].width / 8;
        if ((top[-1] & 0x7C) == 0x7C) {
            top[-1] ^= 0x10;
        }
    }
}

static float half_value(uint32_t half) {
    int exponent = (int)(half >> 10) & 31;
    float fraction = (float)(half & 1023);
    float magnitude = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    if (exponent == 31) {
        magnitude = (half & 1023) ? NAN : INFINITY;
    }
    return (half >> 15) ? -magnitude : magnitude;
}

static float stored_value(const dynmesh_position *position, const unsigned char *vertex,
                          uint32_t component) {
    type_facts type = facts[position->type];
    uint32_t width = type.width ? type.width : position->bit_count[component];
    uint32_t first = type.width ? component * width : position->first_bit[component];
    uint32_t bits = 0;
    double value = 0;
    for (uint32_t i = 0; i < width; i++) {
        uint32_t bit = (vertex[position->offset + (first + i) / 8] >> ((first + i) % 8)) & 1U;
        bits |= bit << i;
        value += (double)(bit << i) * (type.is_signed && i == width - 1 ? -1 : 1);
    }
    if (position->type == DYNMESH_FLOAT32) {
        float stored;
        memcpy(&stored, &bits, sizeof stored);
        return stored;
    }
    if (position->type == DYNMESH_FLOAT16) {
        return half_value(bits);
    }
    return (float)(type.one > 1 ? fmax(value / type.one, -1) : value);
}

float reference_coordinate(const dynmesh_position *position, const unsigned char *vertex,
                           uint32_t component) {
    float stored = component < position->components ? stored_value(position, vertex, component) : 0;
    float scale = position->scale[component];
    float bias = position->bias[component];
    return scale == 1 && bias == 0 ? stored : (float)((double)stored * scale + bias);
}

bool reference_bounds(const dynmesh_position *position, const unsigned char *vertices,
                      size_t stride, uint32_t count, dynmesh_bounds *bounds) {
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t c = 0; c < 3; c++) {
            float value = reference_coordinate(position, vertices + i * stride, c);
            if (!isfinite(value)) {
                return false;
            }
            value = value == 0 ? 0 : value;
            bounds->min[c] = i == 0 || value < bounds->min[c] ? value : bounds->min[c];
            bounds->max[c] = i == 0 || value > bounds->max[c] ? value : bounds->max[c];
        }
    }
    return true;
}
