// Blending vertices. The two sides of a seam are blended separately and must come out alike, so a
// result depends only on the values and their weights:
// 1. Sources are summed heaviest first, and those of equal weight in the order of their values.
// 2. The product of two floats is exact in a double, so fusing it with the sum changes nothing.
// 3. What all the sources agree on is copied, never computed.
#include "attributes.h"

#include "../base/bits.h"
#include "../base/error.h"

#include <float.h>
#include <math.h>

// The vertices that have any weight, heaviest first.
typedef struct dm_blend {
    const dynmesh_layout *layout;
    const void *const *streams;
    uint32_t count;
    uint32_t vertices[DYNMESH_MAX_BLEND];
    float weights[DYNMESH_MAX_BLEND];
    double scale; // 1 over the sum of the weights, which is rarely 1 exactly
} dm_blend;

// One attribute of one source, or of the result. The result starts as the heaviest source.
typedef struct dm_blend_sample {
    float value[4];
    const unsigned char *bytes;
} dm_blend_sample;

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

static inline const unsigned char *blend_source(const dm_blend *blend, uint32_t stream,
                                                uint32_t source) {
    return (const unsigned char *)blend->streams[stream] +
           (size_t)blend->vertices[source] * blend->layout->strides[stream];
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
    const unsigned char *first = blend_source(blend, stream, 0) + offset;
    const unsigned char *second = blend_source(blend, stream, 1) + offset;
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
        samples[i].bytes = blend_source(blend, layout->position.stream, i);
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

// Joints come out as labels here. Where they have weights, blend_skin replaces both.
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
        const unsigned char *vertex = blend_source(blend, attribute->stream, i);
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

// ---- Joints and weights ------------------------------------------------------------------------

enum {
    DM_MAX_SKIN_SETS = DYNMESH_MAX_ATTRIBUTES / 2,
    DM_MAX_SKIN_SLOTS = DM_MAX_SKIN_SETS * 4,
};

// An attribute of joints, and the attribute of weights that goes with it.
typedef struct dm_skin_set {
    uint32_t joints;
    uint32_t weights;
    uint32_t slots; // the components that both have
} dm_skin_set;

// Strengths are fixed-point numbers, whose sums are the same in any order.
typedef struct dm_influence {
    float joint;
    int64_t strength;
} dm_influence;

#define DM_SKIN_STRENGTH_ONE 0x1p32

static uint32_t skin_find_sets(const dynmesh_layout *layout, dm_skin_set *sets) {
    for (uint32_t count = 0;; count++) {
        uint32_t joints = dynmesh_find_attribute(layout, DYNMESH_JOINTS, count);
        uint32_t weights = dynmesh_find_attribute(layout, DYNMESH_WEIGHTS, count);
        if (joints == DYNMESH_NONE || weights == DYNMESH_NONE) {
            return count;
        }
        sets[count] = (dm_skin_set){
            joints, weights,
            dm_min(layout->attributes[joints].components, layout->attributes[weights].components)};
    }
}

static bool skin_sources_agree(const dm_blend *blend, uint32_t number) {
    const dynmesh_attribute *attribute = &blend->layout->attributes[number];
    for (uint32_t i = 1; i < blend->count; i++) {
        if (memcmp(blend_source(blend, attribute->stream, 0) + attribute->offset,
                   blend_source(blend, attribute->stream, i) + attribute->offset,
                   dynmesh__attribute_size(attribute)) != 0) {
            return false;
        }
    }
    return true;
}

// Adds one set of every source to the `count` influences so far, and returns the new count.
static uint32_t skin_gather(const dm_blend *blend, dm_skin_set set, dm_influence *influences,
                            uint32_t count) {
    const dynmesh_attribute *of_joints = &blend->layout->attributes[set.joints];
    const dynmesh_attribute *of_weights = &blend->layout->attributes[set.weights];
    // A plain integer weight counts in parts of its type's highest number.
    double unit = dm_is_plain_integer(of_weights->type)
                      ? DM_SKIN_STRENGTH_ONE / dynmesh__highest_stored(of_weights->type)
                      : DM_SKIN_STRENGTH_ONE;
    for (uint32_t i = 0; i < blend->count; i++) {
        float joints[4];
        float weights[4];
        dynmesh__decode_attribute(of_joints, blend_source(blend, of_joints->stream, i), joints);
        dynmesh__decode_attribute(of_weights, blend_source(blend, of_weights->stream, i), weights);
        for (uint32_t c = 0; c < set.slots; c++) {
            if (!dm_is_finite(&joints[c]) || !dm_is_finite(&weights[c]) || weights[c] <= 0) {
                continue;
            }
            uint32_t at = 0;
            while (at < count && influences[at].joint != joints[c]) {
                at++;
            }
            if (at == count) {
                influences[count++] = (dm_influence){joints[c] == 0 ? 0 : joints[c], 0};
            }
            double strength = (double)blend->weights[i] * weights[c] * unit;
            strength = strength < -0x1p52 ? -0x1p52 : strength > 0x1p52 ? 0x1p52 : strength;
            influences[at].strength += (int64_t)strength;
        }
    }
    return count;
}

// Removes the strongest influence whose joint the type can hold. Its strength is 0 if there is
// none.
static dm_influence skin_take(dm_influence *influences, uint32_t count, dynmesh_type joint_type) {
    double highest =
        dm_is_plain_integer(joint_type) ? (float)dynmesh__highest_stored(joint_type) : FLT_MAX;
    dm_influence best = {0, 0};
    uint32_t best_at = DYNMESH_NONE;
    for (uint32_t at = 0; at < count; at++) {
        dm_influence next = influences[at];
        if (next.strength > 0 && next.joint <= highest &&
            (next.strength > best.strength ||
             (next.strength == best.strength && next.joint < best.joint))) {
            best = next;
            best_at = at;
        }
    }
    if (best_at != DYNMESH_NONE) {
        influences[best_at].strength = 0;
    }
    return best;
}

// Into how many equal steps a type divides 1, such that it holds each of them exactly.
static uint32_t skin_steps(dynmesh_type type) {
    uint32_t highest = dynmesh__highest_stored(type);
    return type == DYNMESH_FLOAT16 ? 1U << 11 : highest ? dm_min(highest, 1U << 24) : 1U << 24;
}

// Shares out `steps` in proportion to strength. What rounding down leaves over goes to the largest
// remainders, so no weight is a whole step out.
static void skin_share(const dm_influence *kept, uint32_t count, int64_t total, uint32_t steps,
                       uint32_t *shares) {
    double remainders[DM_MAX_SKIN_SLOTS];
    uint32_t given = 0;
    for (uint32_t at = 0; at < count; at++) {
        double exact = (double)kept[at].strength * steps / (double)total;
        shares[at] = (uint32_t)exact;
        remainders[at] = exact - shares[at];
        given += shares[at];
    }
    for (; given < steps; given++) {
        uint32_t best = 0;
        for (uint32_t at = 1; at < count; at++) {
            best = remainders[at] > remainders[best] ? at : best;
        }
        shares[best]++;
        remainders[best] = -1;
    }
}

// Replaces the values of the joints and weights in `results`, unless all the sources agree on them.
static void blend_skin(const dm_blend *blend, dm_blend_sample *results) {
    const dynmesh_attribute *attributes = blend->layout->attributes;
    dm_skin_set sets[DM_MAX_SKIN_SETS];
    uint32_t set_count = skin_find_sets(blend->layout, sets);
    bool agree = true;
    for (uint32_t s = 0; s < set_count && agree; s++) {
        agree =
            skin_sources_agree(blend, sets[s].joints) && skin_sources_agree(blend, sets[s].weights);
    }
    if (agree) {
        return;
    }
    dm_influence influences[DYNMESH_MAX_BLEND * DM_MAX_SKIN_SLOTS];
    uint32_t count = 0;
    uint32_t steps = UINT32_MAX;
    for (uint32_t s = 0; s < set_count; s++) {
        count = skin_gather(blend, sets[s], influences, count);
        steps = dm_min(steps, skin_steps(attributes[sets[s].weights].type));
    }
    dm_influence kept[DM_MAX_SKIN_SLOTS] = {{0, 0}};
    int64_t total = 0;
    for (uint32_t s = 0; s < set_count; s++) {
        // The last component of 10:10:10:2 is too coarse to take its share.
        dynmesh_type type = attributes[sets[s].weights].type;
        bool packed = type == DYNMESH_SNORM10 || type == DYNMESH_UNORM10;
        for (uint32_t c = 0; c < dm_min(sets[s].slots, packed ? 3 : 4); c++) {
            kept[s * 4 + c] = skin_take(influences, count, attributes[sets[s].joints].type);
            total += kept[s * 4 + c].strength;
        }
    }
    if (total == 0) {
        return;
    }
    uint32_t shares[DM_MAX_SKIN_SLOTS];
    skin_share(kept, set_count * 4, total, steps, shares);
    for (uint32_t s = 0; s < set_count; s++) {
        dynmesh_type type = attributes[sets[s].weights].type;
        double one = dm_is_plain_integer(type) ? dynmesh__highest_stored(type) : 1;
        for (uint32_t c = 0; c < sets[s].slots; c++) {
            uint32_t share = shares[s * 4 + c];
            results[sets[s].joints].value[c] = share ? kept[s * 4 + c].joint : 0;
            results[sets[s].weights].value[c] = (float)(share * one / steps);
        }
    }
}

// ---- Whole vertices ----------------------------------------------------------------------------

// Among sources of equal weight, the one with the lowest bytes.
static uint32_t blend_heaviest(const dm_blend *blend, uint32_t stream_count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < blend->count && blend->weights[i] == blend->weights[0]; i++) {
        int order = 0;
        for (uint32_t s = 0; s < stream_count && order == 0; s++) {
            order = memcmp(blend_source(blend, s, i), blend_source(blend, s, best),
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
        blend_skin(blend, results);
    }

    uint32_t heaviest = blend_heaviest(blend, stream_count);
    for (uint32_t s = 0; s < stream_count; s++) {
        memmove(target[s], blend_source(blend, s, heaviest), layout->strides[s]);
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
        blend_skin(&blend, results);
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
