// Blending vertices. The two sides of a seam are blended separately and must come out alike, so a
// result depends only on the values and their weights:
// 1. Sources are summed heaviest first, and those of equal weight in the order of their values.
// 2. The product of two floats is exact in a double, so fusing it with the sum changes nothing.
// 3. What all the sources agree on is copied, never computed.
#include "blend.h"

#include "../base/bits.h"
#include "../base/error.h"

#include <float.h>
#include <math.h>

static void blend_begin(dm_blend *blend, const dynmesh_layout *layout, const void *const *streams,
                        const uint32_t *vertices, const float *weights, uint32_t count) {
    blend->layout = layout;
    blend->streams = streams;
    blend->vertices[0] = vertices[0];
    blend->weights[0] = 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (weights[i] == 0) {
            continue;
        }
        uint32_t at = kept++;
        for (; at > 0 && blend->weights[at - 1] < weights[i]; at--) {
            blend->weights[at] = blend->weights[at - 1];
            blend->vertices[at] = blend->vertices[at - 1];
        }
        blend->weights[at] = weights[i];
        blend->vertices[at] = vertices[i];
    }
    blend->count = dm_max(kept, 1);
    double sum = 0;
    for (uint32_t i = 0; i < blend->count; i++) {
        sum += blend->weights[i];
    }
    blend->scale = sum > 0 ? 1 / sum : 1;
}

// ---- One attribute -----------------------------------------------------------------------------

// Equal for equal values, 0 and -0 among them, and safe for a NaN.
static inline uint32_t blend_key(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return bits << 1 ? bits : 0;
}

static inline bool blend_precedes(const dm_blend_sample *a, const dm_blend_sample *b,
                                  uint32_t size) {
    for (uint32_t c = 0; c < 4; c++) {
        if (blend_key(&a->value[c]) != blend_key(&b->value[c])) {
            return blend_key(&a->value[c]) < blend_key(&b->value[c]);
        }
    }
    return memcmp(a->bytes, b->bytes, size) < 0;
}

static inline void blend_order_ties(const dm_blend *blend, dm_blend_sample *samples,
                                    uint32_t size) {
    for (uint32_t i = 1; i < blend->count; i++) {
        for (uint32_t at = i; at > 0 && blend->weights[at - 1] == blend->weights[at] &&
                              blend_precedes(&samples[at], &samples[at - 1], size);
             at--) {
            dm_blend_sample moved = samples[at];
            samples[at] = samples[at - 1];
            samples[at - 1] = moved;
        }
    }
}

// Whether the sources differ in a component, and are all finite there.
static inline bool blend_has_work(const dm_blend *blend, const dm_blend_sample *samples,
                                  uint32_t c) {
    bool differ = false;
    bool finite = dm_is_finite(&samples[0].value[c]);
    for (uint32_t i = 1; i < blend->count; i++) {
        differ |= blend_key(&samples[i].value[c]) != blend_key(&samples[0].value[c]);
        finite &= dm_is_finite(&samples[i].value[c]);
    }
    return differ && finite;
}

static inline double blend_sum(const dm_blend *blend, const dm_blend_sample *samples, uint32_t c) {
    double sum = 0;
    for (uint32_t i = 0; i < blend->count; i++) {
        sum += (double)blend->weights[i] * samples[i].value[c];
    }
    return sum;
}

static inline float blend_narrow(double sum) {
    return (float)(sum < -FLT_MAX ? -FLT_MAX : sum > FLT_MAX ? FLT_MAX : sum);
}

// This and blend_directions leave their result in the first sample.
static inline void blend_linearly(const dm_blend *blend, dm_blend_sample *samples,
                                  uint32_t components) {
    for (uint32_t c = 0; c < components; c++) {
        if (blend_has_work(blend, samples, c)) {
            samples[0].value[c] = blend_narrow(blend_sum(blend, samples, c) * blend->scale);
        }
    }
}

static inline double blend_squared(const double v[3]) {
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

// Directions whose sum has this little of their squared length are opposed, and the sum is noise.
#define DM_BLEND_CANCELLED 1e-12

static void blend_directions(const dm_blend *blend, dm_blend_sample *samples, dynmesh_type type) {
    if (!blend_has_work(blend, samples, 0) && !blend_has_work(blend, samples, 1) &&
        !blend_has_work(blend, samples, 2)) {
        return;
    }
    // A UNORM type cannot hold 0, so its nearest numbers, half a step away, stand for it.
    bool centered = type == DYNMESH_UNORM8 || type == DYNMESH_UNORM10 || type == DYNMESH_UNORM16;
    double step = centered ? 2.0 / dynmesh__highest_stored(type) : 0;
    double sum[3] = {0, 0, 0};
    double heaviest[3] = {0, 0, 0};
    double heaviest_squared = 0;
    for (uint32_t i = 0; i < blend->count; i++) {
        const float *value = samples[i].value;
        if (!dm_is_finite(&value[0]) || !dm_is_finite(&value[1]) || !dm_is_finite(&value[2])) {
            continue;
        }
        const double direction[3] = {value[0], value[1], value[2]};
        double squared = blend_squared(direction);
        if (squared <= step * step) {
            continue;
        }
        if (heaviest_squared == 0) {
            memcpy(heaviest, direction, sizeof heaviest);
            heaviest_squared = squared;
        }
        for (uint32_t c = 0; c < 3; c++) {
            sum[c] += blend->weights[i] * direction[c];
        }
    }
    if (heaviest_squared == 0) {
        return;
    }
    const double *chosen =
        blend_squared(sum) > heaviest_squared * DM_BLEND_CANCELLED ? sum : heaviest;
    double scale = 1 / sqrt(blend_squared(chosen));
    for (uint32_t c = 0; c < 3; c++) {
        samples[0].value[c] = (float)(chosen[c] * scale);
    }
}

// Splitting an edge blends two sources, most often of floats. That needs no ordering, so this gives
// the same bits as the rest of the file in far less time. It declines the rare cases, where it
// matters which source comes first.
DM_SPECIALISED bool blend_float_pair(const dm_blend *blend, uint32_t stream, uint32_t offset,
                                     uint32_t components, bool is_direction, float value[4]) {
    const unsigned char *first = dm_blend_source(blend, stream, 0) + offset;
    const unsigned char *second = dm_blend_source(blend, stream, 1) + offset;
    double sums[4] = {0, 0, 0, 0};
    double squares = 0;
    bool differ = false;
    DM_UNROLL
    for (size_t c = 0; c < 4; c++) {
        if (c >= components) {
            value[c] = c == 3 ? 1 : 0;
            continue;
        }
        uint32_t a;
        uint32_t b;
        memcpy(&a, first + 4 * c, sizeof a);
        memcpy(&b, second + 4 * c, sizeof b);
        uint32_t larger = dm_max(a << 1, b << 1);
        if (larger >= 0xFF000000U || (a != b && (larger == 0 || (is_direction && c == 3)))) {
            return false;
        }
        double x = dm_bits_float(a);
        double y = dm_bits_float(b);
        sums[c] = blend->weights[0] * x + blend->weights[1] * y;
        squares += x * x + y * y;
        differ |= a != b;
        value[c] = a == b || is_direction ? dm_bits_float(a) : blend_narrow(sums[c] * blend->scale);
    }
    if (is_direction && differ) {
        double squared = blend_squared(sums);
        if (squared <= squares * 2 * DM_BLEND_CANCELLED) {
            return false;
        }
        double scale = 1 / sqrt(squared);
        for (uint32_t c = 0; c < 3; c++) {
            value[c] = (float)(sums[c] * scale);
        }
    }
    return true;
}

static void blend_position(const dm_blend *blend, float value[4]) {
    const dynmesh_layout *layout = blend->layout;
    bool plain = dm_has_plain_positions(layout);
    if (plain && blend->count == 2 &&
        blend_float_pair(blend, layout->position.stream, layout->position.offset, 3, false,
                         value)) {
        return;
    }
    dm_blend_sample samples[DYNMESH_MAX_BLEND];
    uint32_t i = 0;
    do {
        samples[i].bytes = dm_blend_source(blend, layout->position.stream, i);
        if (plain) {
            dm_copy_floats(samples[i].value, samples[i].bytes + layout->position.offset, 3);
        } else {
            dynmesh_decode_positions(layout, samples[i].bytes, 0, 1, samples[i].value);
        }
        samples[i].value[3] = 1;
    } while (++i < blend->count);
    blend_order_ties(blend, samples, 0);
    blend_linearly(blend, samples, 3);
    memcpy(value, samples[0].value, sizeof samples[0].value);
}

// Joints come out as labels here. Where they have weights, skin.c replaces both.
static void blend_attribute(const dm_blend *blend, const dynmesh_attribute *attribute,
                            dm_blend_sample *result) {
    dynmesh_semantic semantic = attribute->semantic;
    bool is_label = semantic == DYNMESH_JOINTS ||
                    (dm_is_plain_integer(attribute->type) && semantic != DYNMESH_TEXCOORD);
    bool is_direction =
        (semantic == DYNMESH_NORMAL || semantic == DYNMESH_TANGENT) && attribute->components >= 3;
    if (attribute->type == DYNMESH_FLOAT32 && blend->count == 2 && !is_label) {
        uint32_t stream = attribute->stream;
        uint32_t offset = attribute->offset;
        uint32_t components = attribute->components;
        if (is_direction
                ? blend_float_pair(blend, stream, offset, components, true, result->value)
                : blend_float_pair(blend, stream, offset, components, false, result->value)) {
            return;
        }
    }
    dm_blend_sample samples[DYNMESH_MAX_BLEND];
    uint32_t i = 0;
    do {
        const unsigned char *vertex = dm_blend_source(blend, attribute->stream, i);
        dynmesh__decode_attribute(attribute, vertex, samples[i].value);
        samples[i].bytes = vertex + attribute->offset;
    } while (++i < blend->count);
    blend_order_ties(blend, samples, dynmesh__attribute_size(attribute));
    if (!is_label && is_direction) {
        blend_directions(blend, samples, attribute->type);
    } else if (!is_label) {
        blend_linearly(blend, samples, attribute->components);
    }
    *result = samples[0];
}

// ---- Whole vertices ----------------------------------------------------------------------------

// Among sources of equal weight, the one with the lowest bytes.
static uint32_t blend_heaviest(const dm_blend *blend, uint32_t stream_count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < blend->count && blend->weights[i] == blend->weights[0]; i++) {
        int order = 0;
        for (uint32_t s = 0; s < stream_count && order == 0; s++) {
            order = memcmp(dm_blend_source(blend, s, i), dm_blend_source(blend, s, best),
                           blend->layout->strides[s]);
        }
        best = order < 0 ? i : best;
    }
    return best;
}

static uint32_t blend_stream_count(const dynmesh_layout *layout) {
    uint32_t count = 1;
    while (count < DYNMESH_MAX_STREAMS && layout->strides[count]) {
        count++;
    }
    return count;
}

static bool blend_whole(const dm_blend *blend, uint32_t stream_count, void *const *target) {
    const dynmesh_layout *layout = blend->layout;
    // The target may be a source, so everything is read before anything is written.
    float position[4];
    blend_position(blend, position);
    dm_blend_sample results[DYNMESH_MAX_ATTRIBUTES];
    unsigned char stored[DYNMESH_MAX_ATTRIBUTES][16];
    const dynmesh_attribute *attributes = layout->attributes;
    uint32_t attribute_count = 0;
    bool skinned = false;
    for (uint32_t a = 0; a < DYNMESH_MAX_ATTRIBUTES && attributes[a].semantic; a++) {
        blend_attribute(blend, &attributes[a], &results[a]);
        if (attributes[a].type != DYNMESH_FLOAT32) {
            memcpy(stored[a], results[a].bytes, dynmesh__attribute_size(&attributes[a]));
        }
        skinned |= attributes[a].semantic == DYNMESH_JOINTS;
        attribute_count++;
    }
    if (skinned) {
        dynmesh__blend_skin(blend, results);
    }

    uint32_t heaviest = blend_heaviest(blend, stream_count);
    for (uint32_t s = 0; s < stream_count; s++) {
        memmove(target[s], dm_blend_source(blend, s, heaviest), layout->strides[s]);
    }
    for (uint32_t a = 0; a < attribute_count; a++) {
        unsigned char *vertex = target[attributes[a].stream];
        if (attributes[a].type == DYNMESH_FLOAT32) {
            dm_copy_floats(vertex + attributes[a].offset, results[a].value,
                           attributes[a].components);
        } else {
            memcpy(vertex + attributes[a].offset, stored[a],
                   dynmesh__attribute_size(&attributes[a]));
            dynmesh__amend_attribute(&attributes[a], results[a].value, vertex);
        }
    }
    // The position goes last, since an attribute may share a word with its bit fields.
    bool finite =
        dm_is_finite(&position[0]) && dm_is_finite(&position[1]) && dm_is_finite(&position[2]);
    return finite && dynmesh__amend_position(layout, position, target[layout->position.stream]);
}

bool dynmesh__blend_vertices(const dynmesh_layout *layout, const void *const *streams,
                             const uint32_t *vertices, const float *weights, uint32_t count,
                             void *const *target) {
    dm_blend blend;
    blend_begin(&blend, layout, streams, vertices, weights, count);
    return blend_whole(&blend, blend_stream_count(layout), target);
}

// ---- Public calls ------------------------------------------------------------------------------

static dynmesh_status blend_check(const uint32_t *vertices, const float *weights, uint32_t count,
                                  uint32_t vertex_count, dynmesh_error *error) {
    if (count > DYNMESH_MAX_BLEND) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE,
                       "a blend of %u vertices is more than the limit of %u", count,
                       DYNMESH_MAX_BLEND);
    }
    if (!vertices || !weights) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the pointer to the %s is NULL",
                       vertices ? "weights" : "vertices");
    }
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (vertices[i] >= vertex_count) {
            return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, vertices[i],
                              "vertex %u is not in a mesh of %u", vertices[i], vertex_count);
        }
        if (!dm_is_finite(&weights[i])) {
            return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, vertices[i],
                              "the weight of vertex %u is not finite", vertices[i]);
        }
        sum += weights[i];
    }
    if (sum < 0.99 || sum > 1.01) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the %u weights sum to %g, not 1", count, sum);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_interpolate_attribute(const dynmesh_snapshot *snapshot, uint32_t attribute,
                                             const uint32_t *vertices, const float *weights,
                                             uint32_t count, float *value, dynmesh_error *error) {
    if (!snapshot || !value) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the %s is NULL",
                       snapshot ? "pointer to the value" : "snapshot");
    }
    const dynmesh_layout *layout = &snapshot->layout;
    dynmesh_status status = dynmesh__check_attribute(layout, attribute, error);
    status = status ? status : blend_check(vertices, weights, count, snapshot->vertex_count, error);
    if (status) {
        return status;
    }
    dm_blend blend;
    blend_begin(&blend, layout, snapshot->vertices, vertices, weights, count);
    if (attribute == DYNMESH_POSITION) {
        blend_position(&blend, value);
        return dm_succeed(error);
    }
    dm_blend_sample results[DYNMESH_MAX_ATTRIBUTES];
    dynmesh_semantic semantic = layout->attributes[attribute].semantic;
    blend_attribute(&blend, &layout->attributes[attribute], &results[attribute]);
    if (semantic == DYNMESH_JOINTS || semantic == DYNMESH_WEIGHTS) {
        dynmesh__blend_skin(&blend, results);
    }
    memcpy(value, results[attribute].value, sizeof results[attribute].value);
    return dm_succeed(error);
}

dynmesh_status dynmesh_edit_interpolate_vertex(dynmesh_edit *edit, uint32_t target,
                                               const uint32_t *vertices, const float *weights,
                                               uint32_t count) {
    if (!edit) {
        return DYNMESH_BAD_ARGUMENT;
    }
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    uint32_t vertex_count = dynmesh_edit_vertex_count(edit);
    dynmesh_error error;
    if (blend_check(vertices, weights, count, vertex_count, &error)) {
        return dynmesh_edit_fail(edit, &error);
    }
    const void *streams[DYNMESH_MAX_STREAMS] = {NULL};
    void *written[DYNMESH_MAX_STREAMS] = {NULL};
    uint32_t stream_count = blend_stream_count(layout);
    for (uint32_t s = 0; s < stream_count; s++) {
        written[s] = dynmesh_edit_write_vertices(edit, s, target, 1);
        streams[s] = dynmesh_edit_read_vertices(edit, s, 0, vertex_count);
        if (!written[s] || !streams[s]) {
            return dynmesh_edit_status(edit, NULL);
        }
    }
    dm_blend blend;
    blend_begin(&blend, layout, streams, vertices, weights, count);
    if (!blend_whole(&blend, stream_count, written)) {
        dynmesh__report(&error, DYNMESH_BAD_POSITION, layout->position.stream, target,
                        "the blended position for vertex %u is not finite, or is beyond the reach "
                        "of the layout's type, scale and bias",
                        target);
        return dynmesh_edit_fail(edit, &error);
    }
    return DYNMESH_OK;
}
