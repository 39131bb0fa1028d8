// The operations of lanes.c, in WebAssembly SIMD.
#ifndef DYNMESH_MESH_WASM_H
#define DYNMESH_MESH_WASM_H

#include "../../base/bits.h"

#include <wasm_simd128.h>

typedef v128_t dm_lanes;
typedef v128_t dm_signed_lanes;

DM_SPECIALISED dm_signed_lanes lanes_signed(dm_lanes vector) {
    return vector;
}

DM_SPECIALISED dm_lanes lanes_bits(dm_signed_lanes vector) {
    return vector;
}

DM_SPECIALISED dm_lanes lanes_all(uint32_t value) {
    return wasm_i32x4_splat((int32_t)value);
}

DM_SPECIALISED dm_lanes lanes_load(const void *from) {
    return wasm_v128_load(from);
}

DM_SPECIALISED dm_lanes lanes_load_xyz(const unsigned char *from) {
    return wasm_v128_load32_lane(from + 8, wasm_v128_load64_zero(from), 2);
}

DM_SPECIALISED void lanes_store(void *to, dm_lanes vector) {
    wasm_v128_store(to, vector);
}

DM_SPECIALISED uint32_t lanes_first(dm_lanes vector) {
    return (uint32_t)wasm_i32x4_extract_lane(vector, 0);
}

DM_SPECIALISED dm_signed_lanes lanes_min_s32(dm_signed_lanes a, dm_signed_lanes b) {
    return wasm_i32x4_min(a, b);
}

DM_SPECIALISED dm_signed_lanes lanes_max_s32(dm_signed_lanes a, dm_signed_lanes b) {
    return wasm_i32x4_max(a, b);
}

DM_SPECIALISED dm_lanes lanes_min_u32(dm_lanes a, dm_lanes b) {
    return wasm_u32x4_min(a, b);
}

DM_SPECIALISED dm_lanes lanes_max_u32(dm_lanes a, dm_lanes b) {
    return wasm_u32x4_max(a, b);
}

DM_SPECIALISED dm_lanes lanes_min_u16(dm_lanes a, dm_lanes b) {
    return wasm_u16x8_min(a, b);
}

DM_SPECIALISED dm_lanes lanes_max_u16(dm_lanes a, dm_lanes b) {
    return wasm_u16x8_max(a, b);
}

DM_SPECIALISED dm_lanes lanes_from(dm_lanes a, dm_lanes b, int lane) {
    return lane == 1   ? wasm_i32x4_shuffle(a, b, 1, 2, 3, 4)
           : lane == 2 ? wasm_i32x4_shuffle(a, b, 2, 3, 4, 5)
                       : wasm_i32x4_shuffle(a, b, 3, 4, 5, 6);
}

// Clang 14 shifts one lane at a time, four times slower, if it can move the count out of the loop.
DM_SPECIALISED uint32_t lanes_pinned(uint32_t shift) {
    __asm__ volatile("" : "+r"(shift));
    return shift;
}

DM_SPECIALISED dm_lanes lanes_shift(dm_lanes vector, uint32_t shift) {
    return wasm_i32x4_shl(vector, lanes_pinned(shift));
}

DM_SPECIALISED dm_lanes lanes_shift_wide(dm_lanes a, dm_lanes b, uint32_t shift) {
    shift = lanes_pinned(shift);
    return wasm_i32x4_shuffle(wasm_i64x2_shl(a, shift), wasm_i64x2_shl(b, shift), 1, 3, 5, 7);
}

DM_SPECIALISED dm_lanes lanes_toggle(dm_lanes bits, uint32_t flip, uint32_t mirror) {
    v128_t negative = wasm_i32x4_shr(bits, 31);
    return wasm_v128_xor(wasm_v128_xor(bits, lanes_all(flip)),
                         wasm_v128_and(negative, lanes_all(mirror)));
}

#endif
