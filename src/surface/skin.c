// Blending joints and weights: the strongest joints are kept, and their weights sum to exactly 1.
#include "blend.h"

#include "../base/bits.h"

#include <float.h>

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
        if (memcmp(dm_blend_source(blend, attribute->stream, 0) + attribute->offset,
                   dm_blend_source(blend, attribute->stream, i) + attribute->offset,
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
        dynmesh__decode_attribute(of_joints, dm_blend_source(blend, of_joints->stream, i), joints);
        dynmesh__decode_attribute(of_weights, dm_blend_source(blend, of_weights->stream, i),
                                  weights);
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

void dynmesh__blend_skin(const dm_blend *blend, dm_blend_sample *results) {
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
