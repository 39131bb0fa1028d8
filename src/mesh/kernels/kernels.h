// What each instruction set provides: kernels that copy and measure one block.
#ifndef DYNMESH_MESH_KERNELS_H
#define DYNMESH_MESH_KERNELS_H

#include "../../base/bits.h"
#include "field.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define DM_X86_64 1
#elif (defined(__aarch64__) && defined(__ARM_NEON)) || defined(_M_ARM64)
#define DM_AARCH64 1
#elif defined(__wasm_simd128__)
#define DM_WASM_SIMD 1
#endif

// With MSVC's runtime, there is no cheap and documented way to ask which parts of AVX-512 are
// there.
#if defined(DM_X86_64) && defined(__GNUC__) && !defined(_MSC_VER)
#define DM_X86_64_AVX512 1
#endif

// One block of a pass.
typedef struct dm_run {
    const unsigned char *source;
    unsigned char *target; // NULL to measure only
    size_t source_stride;
    uint32_t stride;
    uint32_t count;
    uint32_t offset;        // of float xyz
    const dm_field *fields; // of any other position
} dm_run;

typedef void dm_kernel(const dm_run *run, dm_summary *summary);

dm_kernel dynmesh__scalar_fields, dynmesh__scalar_indices;
void dynmesh__scalar_fold(const dm_summary *children, uint32_t count, dm_summary *parent);

// A `floats` kernel takes float xyz. A `small_vertices` kernel takes packed vertices of 4 or 8
// bytes. Vector kernels need a minimum of elements, so that their last vector can overlap the
// one before it: neither copying nor measuring minds seeing an element twice.
#define DM_FLOATS_MINIMUM 8U
#define DM_VECTOR_MINIMUM 16U // for every other kernel

#ifdef DM_X86_64
dm_kernel dynmesh__sse2_floats, dynmesh__sse2_indices;
dm_kernel dynmesh__avx2_floats, dynmesh__avx2_indices, dynmesh__avx2_small_vertices;
void dynmesh__sse2_fold(const dm_summary *children, uint32_t count, dm_summary *parent);
void dynmesh__avx2_fold(const dm_summary *children, uint32_t count, dm_summary *parent);
#endif

#ifdef DM_X86_64_AVX512
// These take a whole pass, with any count. The floats are packed, in 12, 16, 24 or 32 bytes.
void dynmesh__avx512_floats(const dm_pass *pass, uint32_t offset);
void dynmesh__avx512_indices(const dm_pass *pass);
#endif

#if defined(DM_AARCH64) || defined(DM_WASM_SIMD)
dm_kernel dynmesh__lanes_floats, dynmesh__lanes_indices, dynmesh__lanes_small_vertices;
void dynmesh__lanes_fold(const dm_summary *children, uint32_t count, dm_summary *parent);
#endif

// Copies one vertex in pieces of constant size, which need no call.
DM_SPECIALISED void dm_copy_vertex(unsigned char *target, const unsigned char *source,
                                   size_t stride) {
    if (stride >= 16) {
        for (size_t at = 0; at + 16 < stride; at += 16) {
            memcpy(target + at, source + at, 16);
        }
        memcpy(target + stride - 16, source + stride - 16, 16);
    } else if (stride >= 8) {
        memcpy(target, source, 8);
        memcpy(target + stride - 4, source + stride - 4, 4);
    } else {
        memcpy(target, source, 4);
    }
}

// Where to load 16 bytes that hold float xyz and stay inside a vertex of at least that size. The
// position starts in lane 0 if this equals its offset, and otherwise in lane 1.
static inline uint32_t dm_float_window(const dm_run *run) {
    return run->offset + 16 <= run->stride ? run->offset : run->offset - 4;
}

// Where a loop that ends at `last` reads next.
static inline size_t dm_last_overlaps(size_t next, size_t last) {
    return next < last ? next : last;
}

// A copy in which the compiler can see that there is nothing to store.
static inline dm_run dm_without_target(const dm_run *run) {
    dm_run copy = *run;
    copy.target = NULL;
    return copy;
}

static inline void dm_trim_summary(const dm_field fields[3], dm_summary *summary) {
    for (uint32_t c = 0; c < 3; c++) {
        summary->low[c] = dm_trim_key(fields[c].coding, summary->low[c]);
        summary->high[c] = dm_trim_key(fields[c].coding, summary->high[c]);
    }
}

static inline void dm_index_summary(uint32_t low, uint32_t high, dm_summary *summary) {
    *summary = (dm_summary){{(int32_t)(low ^ DM_SIGN_BIT)}, {(int32_t)(high ^ DM_SIGN_BIT)}};
}

#endif
