// The operations of lanes.c, in NEON.
#ifndef DYNMESH_MESH_NEON_H
#define DYNMESH_MESH_NEON_H

#include "../../base/bits.h"

#include <arm_neon.h>

typedef uint32x4_t dm_lanes;
typedef int32x4_t dm_signed_lanes; // GCC copies a running value that changes its type

DM_SPECIALISED dm_signed_lanes lanes_signed(dm_lanes vector) {
    return vreinterpretq_s32_u32(vector);
}

DM_SPECIALISED dm_lanes lanes_bits(dm_signed_lanes vector) {
    return vreinterpretq_u32_s32(vector);
}

DM_SPECIALISED dm_lanes lanes_all(uint32_t value) {
    return vdupq_n_u32(value);
}

DM_SPECIALISED dm_lanes lanes_load(const void *from) {
    return vreinterpretq_u32_u8(vld1q_u8(from));
}

DM_SPECIALISED dm_lanes lanes_load_xyz(const unsigned char *from) {
    uint8x8_t yz = vld1_u8(from + 4);
    return vreinterpretq_u32_u8(vcombine_u8(vld1_u8(from), vext_u8(yz, yz, 4)));
}

DM_SPECIALISED void lanes_store(void *to, dm_lanes vector) {
    vst1q_u8(to, vreinterpretq_u8_u32(vector));
}

DM_SPECIALISED uint32_t lanes_first(dm_lanes vector) {
    return vgetq_lane_u32(vector, 0);
}

DM_SPECIALISED dm_signed_lanes lanes_min_s32(dm_signed_lanes a, dm_signed_lanes b) {
    return vminq_s32(a, b);
}

DM_SPECIALISED dm_signed_lanes lanes_max_s32(dm_signed_lanes a, dm_signed_lanes b) {
    return vmaxq_s32(a, b);
}

DM_SPECIALISED dm_lanes lanes_min_u32(dm_lanes a, dm_lanes b) {
    return vminq_u32(a, b);
}

DM_SPECIALISED dm_lanes lanes_max_u32(dm_lanes a, dm_lanes b) {
    return vmaxq_u32(a, b);
}

DM_SPECIALISED dm_lanes lanes_min_u16(dm_lanes a, dm_lanes b) {
    return vreinterpretq_u32_u16(vminq_u16(vreinterpretq_u16_u32(a), vreinterpretq_u16_u32(b)));
}

DM_SPECIALISED dm_lanes lanes_max_u16(dm_lanes a, dm_lanes b) {
    return vreinterpretq_u32_u16(vmaxq_u16(vreinterpretq_u16_u32(a), vreinterpretq_u16_u32(b)));
}

DM_SPECIALISED dm_lanes lanes_from(dm_lanes a, dm_lanes b, int lane) {
    return lane == 1 ? vextq_u32(a, b, 1) : lane == 2 ? vextq_u32(a, b, 2) : vextq_u32(a, b, 3);
}

DM_SPECIALISED dm_lanes lanes_shift(dm_lanes vector, uint32_t shift) {
    return vshlq_u32(vector, vdupq_n_s32((int32_t)shift));
}

DM_SPECIALISED dm_lanes lanes_shift_wide(dm_lanes a, dm_lanes b, uint32_t shift) {
    int64x2_t shifts = vdupq_n_s64(shift);
    return vuzp2q_u32(vreinterpretq_u32_u64(vshlq_u64(vreinterpretq_u64_u32(a), shifts)),
                      vreinterpretq_u32_u64(vshlq_u64(vreinterpretq_u64_u32(b), shifts)));
}

DM_SPECIALISED dm_lanes lanes_toggle(dm_lanes bits, uint32_t flip, uint32_t mirror) {
    uint32x4_t negative = vcltzq_s32(vreinterpretq_s32_u32(bits));
    return veorq_u32(veorq_u32(bits, lanes_all(flip)), vandq_u32(negative, lanes_all(mirror)));
}

#endif
