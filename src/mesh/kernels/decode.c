// From stored positions to floats. Vertices and bounds share one non-decreasing (or, with a
// negative scale, non-increasing) map from keys, which is why decoding two keys gives exact bounds.
//
// Floats travel as bits here: a compiler that assumes finite arithmetic cannot drop a check on
// them.
#include "../../base/bits.h"
#include "field.h"

static dm_coding decode_coding(const dynmesh_position *position, uint32_t component) {
    switch (position->type) {
    case DYNMESH_FLOAT32:
        return (dm_coding){32, 0, DM_MAGNITUDE_BITS};
    case DYNMESH_FLOAT16:
        return (dm_coding){16, 0, DM_MAGNITUDE_BITS};
    case DYNMESH_INT8:
    case DYNMESH_SNORM8:
        return (dm_coding){8, 0, 0};
    case DYNMESH_UINT8:
    case DYNMESH_UNORM8:
        return (dm_coding){8, DM_SIGN_BIT, 0};
    case DYNMESH_INT16:
    case DYNMESH_SNORM16:
        return (dm_coding){16, 0, 0};
    case DYNMESH_UINT16:
    case DYNMESH_UNORM16:
        return (dm_coding){16, DM_SIGN_BIT, 0};
    case DYNMESH_SNORM10:
        return (dm_coding){10, 0, 0};
    case DYNMESH_UNORM10:
        return (dm_coding){10, DM_SIGN_BIT, 0};
    case DYNMESH_INT_BITS:
        return (dm_coding){position->bit_count[component], 0, 0};
    case DYNMESH_UINT_BITS:
        return (dm_coding){position->bit_count[component], DM_SIGN_BIT, 0};
    case DYNMESH_UINT32:
        return (dm_coding){32, DM_SIGN_BIT, 0};
    case DYNMESH_INT32:
    case DYNMESH_TYPE_FORCE_32:
        break;
    }
    return (dm_coding){32, 0, 0};
}

void dynmesh__position_fields(const dynmesh_position *position, uint32_t stride,
                              dm_field fields[3]) {
    bool has_first_bit = position->type == DYNMESH_INT_BITS || position->type == DYNMESH_UINT_BITS;
    uint32_t window_size = stride < 8 ? 4 : 8;
    uint32_t last_window = stride - window_size;
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t c = i < position->components ? i : 1;
        dm_coding coding = decode_coding(position, c);
        uint32_t bit =
            position->offset * 8U + (has_first_bit ? position->first_bit[c] : c * coding.width);
        uint32_t window = bit / 8 < last_window ? bit / 8 : last_window;
        fields[i] = (dm_field){window, (window + window_size) * 8 - bit - coding.width, coding};
    }
}

static uint32_t decode_bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool decode_is_finite(uint32_t bits) {
    return (bits & DM_EXPONENT_BITS) != DM_EXPONENT_BITS;
}

static uint32_t decode_half(uint32_t half) {
    uint32_t sign = (half & 0x8000U) << 16;
    uint32_t magnitude = half & 0x7FFFU;
    if (magnitude >= 0x7C00U) {
        return sign | DM_EXPONENT_BITS | (magnitude << 13);
    }
    if (magnitude < 0x0400U) {
        return sign | decode_bits_of((float)magnitude * 0x1p-24F);
    }
    return sign | ((magnitude << 13) + ((127U - 15U) << 23));
}

// In double precision a reciprocal gives the correctly rounded quotient too, so it does not matter
// which the compiler picks.
static uint32_t decode_normalized(int64_t value, int64_t one) {
    return decode_bits_of((float)((double)(value < -one ? -one : value) * (1.0 / (double)one)));
}

static uint32_t decode_stored(dynmesh_type type, dm_coding coding, int32_t key) {
    uint32_t bits = dm_recode(coding, (uint32_t)key) >> (32 - coding.width);
    int64_t half_range = (int64_t)1 << (coding.width - 1);
    int64_t value = coding.flip ? (int64_t)bits : ((int64_t)bits ^ half_range) - half_range;
    switch (type) {
    case DYNMESH_FLOAT32:
        return bits;
    case DYNMESH_FLOAT16:
        return decode_half(bits);
    case DYNMESH_SNORM8:
    case DYNMESH_SNORM10:
    case DYNMESH_SNORM16:
        return decode_normalized(value, half_range - 1);
    case DYNMESH_UNORM8:
    case DYNMESH_UNORM10:
    case DYNMESH_UNORM16:
        return decode_normalized(value, 2 * half_range - 1);
    default:
        return decode_bits_of((float)value);
    }
}

static bool decode_is_plain(const dynmesh_position *position, uint32_t component) {
    return decode_bits_of(position->scale[component]) == decode_bits_of(1.0F) &&
           (decode_bits_of(position->bias[component]) & DM_MAGNITUDE_BITS) == 0;
}

// The product of two floats is exact in a double, so fusing it with the sum changes nothing.
static uint32_t decode_transform(uint32_t stored_bits, float scale, float bias) {
    const uint64_t rounds_to_infinity = 0x47EFFFFFF0000000U;
    float stored;
    memcpy(&stored, &stored_bits, sizeof stored);
    double value = (double)stored * (double)scale + (double)bias;
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    if ((wide & (UINT64_MAX >> 1)) >= rounds_to_infinity) {
        return ((uint32_t)(wide >> 32) & DM_SIGN_BIT) | DM_EXPONENT_BITS;
    }
    return decode_bits_of((float)value);
}

static uint32_t decode_key(const dynmesh_position *position, uint32_t component, dm_coding coding,
                           int32_t key) {
    bool present = component < position->components;
    uint32_t stored = present ? decode_stored(position->type, coding, key) : 0;
    if (decode_is_plain(position, component) || !decode_is_finite(stored)) {
        return stored;
    }
    return decode_transform(stored, position->scale[component], position->bias[component]);
}

static void decode_store_bound(float *bound, uint32_t bits) {
    uint32_t kept = bits == DM_SIGN_BIT ? 0 : bits;
    memcpy(bound, &kept, sizeof kept);
}

static inline bool decode_is_plain_xyz(const dynmesh_position *position) {
    return position->type == DYNMESH_FLOAT32 && position->components == 3 &&
           decode_is_plain(position, 0) && decode_is_plain(position, 1) &&
           decode_is_plain(position, 2);
}

// Every commit comes here, and for a small mesh the general way costs more than the measuring.
static bool decode_plain_bounds(const dm_summary *summary, dynmesh_bounds *bounds) {
    const dm_coding coding = {32, 0, DM_MAGNITUDE_BITS};
    const int32_t infinity = (int32_t)DM_EXPONENT_BITS;
    bool finite = true;
    DM_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        int32_t low = summary->low[c];
        int32_t high = summary->high[c];
        decode_store_bound(&bounds->min[c], dm_recode(coding, (uint32_t)low));
        decode_store_bound(&bounds->max[c], dm_recode(coding, (uint32_t)high));
        finite = finite && low > ~infinity && high < infinity;
    }
    return finite;
}

bool dynmesh__summary_bounds(const dynmesh_position *position, const dm_summary *summary,
                             dynmesh_bounds *bounds) {
    if (decode_is_plain_xyz(position)) {
        return decode_plain_bounds(summary, bounds);
    }
    bool finite = true;
    for (uint32_t c = 0; c < 3; c++) {
        dm_coding coding = decode_coding(position, c < position->components ? c : 1);
        uint32_t low = decode_key(position, c, coding, summary->low[c]);
        uint32_t high = decode_key(position, c, coding, summary->high[c]);
        bool reversed = (decode_bits_of(position->scale[c]) & DM_SIGN_BIT) != 0;
        decode_store_bound(&bounds->min[c], reversed ? high : low);
        decode_store_bound(&bounds->max[c], reversed ? low : high);
        finite = finite && decode_is_finite(low) && decode_is_finite(high);
    }
    return finite;
}

void dynmesh_decode_positions(const dynmesh_layout *layout, const void *vertices, uint32_t first,
                              uint32_t count, float *xyz) {
    if (!layout || !vertices || !xyz) {
        return;
    }
    const dynmesh_position *position = &layout->position;
    uint32_t stride = layout->strides[position->stream];
    const unsigned char *vertex = (const unsigned char *)vertices + (size_t)first * stride;
    if (decode_is_plain_xyz(position)) {
        for (uint32_t i = 0; i < count; i++, vertex += stride, xyz += 3) {
            memcpy(xyz, vertex + position->offset, 3 * sizeof *xyz);
        }
        return;
    }
    dm_field fields[3];
    dynmesh__position_fields(position, stride, fields);
    for (uint32_t i = 0; i < count; i++, vertex += stride, xyz += 3) {
        for (uint32_t c = 0; c < 3; c++) {
            int32_t key = dm_field_key(&fields[c], vertex, stride < 8);
            uint32_t bits = decode_key(position, c, fields[c].coding, key);
            memcpy(&xyz[c], &bits, sizeof bits);
        }
    }
}
