// Copying, checking and measuring elements in one pass.
//
// A summary holds order-preserving integer keys, not floats. So one fold serves every position type
// and the indices, no compiler flag or floating-point mode can change a result, and NaN and
// infinity are not swallowed: they sort outside the finite values and surface at the root.
#ifndef DYNMESH_MESH_MEASURE_H
#define DYNMESH_MESH_MEASURE_H

#include "../../../include/dynmesh/dynmesh.h"
#include "../../base/spans.h"

#define DM_FAN_SHIFT 3U // a tree node has 8 children
#define DM_FAN (1U << DM_FAN_SHIFT)

// The lowest and highest key of each component. Indices use lane 0. Other lanes mean nothing.
typedef struct dm_summary {
    int32_t low[4];
    int32_t high[4];
} dm_summary;

typedef enum dm_isa { DM_SCALAR, DM_SSE2, DM_AVX2, DM_AVX512, DM_NEON, DM_WASM } dm_isa;

// How one array is measured.
typedef struct dm_measure_spec {
    const dynmesh_position *position; // defaults filled in; NULL for indices
    uint32_t stride;                  // bytes per element
    dm_isa isa;
} dm_measure_spec;

typedef struct dm_pass {
    const unsigned char *source; // the first element; unaligned; never read past the last element
    size_t source_stride;        // at least the spec's; equal to it for indices
    unsigned char *target;       // receives the elements, packed; NULL to measure only
    uint32_t count;              // at least 1
    uint32_t block;              // elements per summary, at least 1; the last may have fewer
    dm_summary *summaries;       // one per block
} dm_pass;

// The best instruction set that this processor runs. Cheap.
dm_isa dynmesh__best_isa(void);

// Whether this build and this processor can run `isa`.
bool dynmesh__has_isa(dm_isa isa);

void dynmesh__measure(const dm_measure_spec *spec, const dm_pass *pass);

// Measures only the listed blocks of a pass that has no target, but for those in `done`.
void dynmesh__measure_some(const dm_measure_spec *spec, const dm_pass *pass, const dm_spans *blocks,
                           dynmesh_range done, uint64_t *elements_measured);

// Merges each DM_FAN consecutive children, fewer at the end, into one parent. `count` is at least
// 1. A single parent may be written over its first child.
void dynmesh__fold(dm_isa isa, const dm_summary *children, uint32_t count, dm_summary *parents);

// Turns a summary of positions into the exact box of their decoded values, with no negative zero.
// Returns false if any of them decodes to NaN or infinity.
bool dynmesh__summary_bounds(const dynmesh_position *position, const dm_summary *summary,
                             dynmesh_bounds *bounds);

// The index that a key in a summary of indices stands for.
static inline uint32_t dm_key_index(int32_t key) {
    return (uint32_t)key ^ 0x80000000U;
}

#endif
