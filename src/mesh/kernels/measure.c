// Chooses a kernel, and runs it over each block.
#include "kernels.h"

#ifdef DM_X86_64
#include <xmmintrin.h>

#ifdef _MSC_VER
// Declared here to keep the macros of windows.h out of the library.
__declspec(dllimport) int __stdcall IsProcessorFeaturePresent(unsigned long feature);
#define DM_WINDOWS_AVX2 40 // PF_AVX2_INSTRUCTIONS_AVAILABLE
#endif

// Both read what the system found at start-up. A constructor that runs earlier is told "no".
static bool measure_has_avx2(void) {
#ifdef _MSC_VER
    return IsProcessorFeaturePresent(DM_WINDOWS_AVX2) != 0;
#else
    return __builtin_cpu_supports("avx2") != 0;
#endif
}

// The compiler's runtime also checks that the system saves the registers. No kernel uses VBMI2: it
// marks the processors since Ice Lake and Zen 4, and 512-bit code lowers the clock of earlier ones.
static bool measure_has_avx512(void) {
#ifdef DM_X86_64_AVX512
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

// Comparing floats is exact and silent unless the thread reads denormals as zero, or traps them or
// NaN.
static bool measure_can_compare_floats(void) {
    const unsigned denormals_are_zero = 0x0040;
    const unsigned masked = _MM_MASK_INVALID | _MM_MASK_DENORM;
    return (_mm_getcsr() & (denormals_are_zero | masked)) == masked;
}
#endif

dm_isa dynmesh__best_isa(void) {
#if defined(DM_X86_64)
    return !measure_has_avx2() ? DM_SSE2 : measure_has_avx512() ? DM_AVX512 : DM_AVX2;
#elif defined(DM_AARCH64)
    return DM_NEON;
#elif defined(DM_WASM_SIMD)
    return DM_WASM;
#else
    return DM_SCALAR;
#endif
}

bool dynmesh__has_isa(dm_isa isa) {
    dm_isa best = dynmesh__best_isa();
    return isa == DM_SCALAR || isa == best || (isa < best && best <= DM_AVX512);
}

typedef enum dm_shape {
    DM_FLOAT_XYZ,
    DM_SMALL_VERTICES,
    DM_OTHER_POSITIONS,
    DM_INDEX_LIST
} dm_shape;

static inline dm_shape measure_shape(const dm_measure_spec *spec, const dm_pass *pass) {
    if (!spec->position) {
        return DM_INDEX_LIST;
    }
    if (spec->position->type == DYNMESH_FLOAT32 && spec->position->components == 3) {
        return DM_FLOAT_XYZ;
    }
    bool small = spec->stride <= 8 && pass->source_stride == spec->stride;
    return small ? DM_SMALL_VERTICES : DM_OTHER_POSITIONS;
}

// NULL if the instruction set has none for this shape.
static dm_kernel *measure_vector_kernel(dm_isa isa, dm_shape shape) {
    switch (shape == DM_OTHER_POSITIONS ? DM_SCALAR : isa) {
#if defined(DM_X86_64)
    case DM_AVX512:
    case DM_AVX2:
        return shape == DM_FLOAT_XYZ        ? dynmesh__avx2_floats
               : shape == DM_SMALL_VERTICES ? dynmesh__avx2_small_vertices
                                            : dynmesh__avx2_indices;
    case DM_SSE2:
        if (shape == DM_FLOAT_XYZ && measure_can_compare_floats()) {
            return dynmesh__sse2_floats;
        }
        return shape == DM_INDEX_LIST ? dynmesh__sse2_indices : NULL;
#elif defined(DM_AARCH64) || defined(DM_WASM_SIMD)
    case DM_NEON:
    case DM_WASM:
        return shape == DM_FLOAT_XYZ        ? dynmesh__lanes_floats
               : shape == DM_SMALL_VERTICES ? dynmesh__lanes_small_vertices
                                            : dynmesh__lanes_indices;
#endif
    default:
        return NULL;
    }
}

// A pass with its kernels chosen.
typedef struct dm_meter {
    dm_kernel *vector; // may be NULL
    dm_kernel *scalar;
    uint32_t minimum; // a block with fewer elements goes to the scalar kernel
    const dm_measure_spec *spec;
    dm_field fields[3];
    dm_run run;
} dm_meter;

static void measure_load_fields(dm_meter *meter) {
    if (!meter->run.fields && meter->spec->position) {
        dynmesh__position_fields(meter->spec->position, meter->spec->stride, meter->fields);
        meter->run.fields = meter->fields;
    }
}

DM_SPECIALISED void measure_begin(dm_meter *meter, const dm_measure_spec *spec,
                                  const dm_pass *pass) {
    dm_shape shape = measure_shape(spec, pass);
    meter->vector = measure_vector_kernel(spec->isa, shape);
    meter->scalar = spec->position ? dynmesh__scalar_fields : dynmesh__scalar_indices;
    meter->minimum = shape == DM_FLOAT_XYZ ? DM_FLOATS_MINIMUM : DM_VECTOR_MINIMUM;
    meter->spec = spec;
    meter->run = (dm_run){.source_stride = pass->source_stride,
                          .stride = spec->stride,
                          .offset = spec->position ? spec->position->offset : 0};
    if (shape == DM_SMALL_VERTICES) {
        measure_load_fields(meter);
    }
}

// Returns how many elements the block has.
DM_SPECIALISED uint32_t measure_block(dm_meter *meter, const dm_pass *pass, uint32_t block) {
    uint32_t first = block * pass->block;
    uint32_t count = meter->run.count = dm_min(pass->count - first, pass->block);
    meter->run.source = pass->source + first * pass->source_stride;
    if (meter->vector && count >= meter->minimum) {
        meter->vector(&meter->run, pass->summaries + block);
    } else {
        measure_load_fields(meter);
        meter->scalar(&meter->run, pass->summaries + block);
    }
    return count;
}

static void measure_each_block(const dm_measure_spec *spec, const dm_pass *pass) {
    dm_meter meter;
    measure_begin(&meter, spec, pass);
    for (uint32_t block = 0, first = 0; first < pass->count; block++) {
        meter.run.target = pass->target ? pass->target + (size_t)first * spec->stride : NULL;
        first += measure_block(&meter, pass, block);
    }
}

#ifdef DM_X86_64_AVX512
DM_SPECIALISED bool measure_suits_avx512(const dm_measure_spec *spec, const dm_pass *pass) {
    uint32_t stride = spec->stride;
    if (spec->isa != DM_AVX512 || !spec->position) {
        return spec->isa == DM_AVX512;
    }
    return pass->source_stride == stride && measure_shape(spec, pass) == DM_FLOAT_XYZ &&
           (stride == 12 || stride == 16 || stride == 24 || stride == 32);
}

DM_SPECIALISED void measure_by_avx512(const dm_measure_spec *spec, const dm_pass *pass) {
    if (spec->position) {
        dynmesh__avx512_floats(pass, spec->position->offset);
    } else {
        dynmesh__avx512_indices(pass);
    }
}

// Returns how many elements the blocks from `first` up to `end` have. There may be no such block.
DM_SPECIALISED uint32_t measure_span_by_avx512(const dm_measure_spec *spec, const dm_pass *pass,
                                               uint32_t first, uint32_t end) {
    if (first >= end) {
        return 0;
    }
    size_t skipped = (size_t)first * pass->block;
    size_t count = dm_last_overlaps((size_t)end * pass->block, pass->count) - skipped;
    measure_by_avx512(spec, &(dm_pass){pass->source + skipped * spec->stride, spec->stride, NULL,
                                       (uint32_t)count, pass->block, pass->summaries + first});
    return (uint32_t)count;
}
#endif

void dynmesh__measure(const dm_measure_spec *spec, const dm_pass *pass) {
#ifdef DM_X86_64_AVX512
    if (measure_suits_avx512(spec, pass)) {
        measure_by_avx512(spec, pass);
        return;
    }
#endif
    measure_each_block(spec, pass);
}

void dynmesh__measure_some(const dm_measure_spec *spec, const dm_pass *pass, const dm_spans *blocks,
                           dynmesh_range done, uint64_t *elements_measured) {
#ifdef DM_X86_64_AVX512
    if (measure_suits_avx512(spec, pass)) {
        for (uint32_t i = 0; i < blocks->count; i++) {
            uint32_t first = blocks->items[i].first;
            uint32_t end = blocks->items[i].last + 1;
            *elements_measured +=
                measure_span_by_avx512(spec, pass, first, dm_min(end, done.first)) +
                measure_span_by_avx512(spec, pass, dm_max(first, done.first + done.count), end);
        }
        return;
    }
#endif
    dm_meter meter;
    measure_begin(&meter, spec, pass);
    for (uint32_t i = 0; i < blocks->count; i++) {
        for (uint32_t block = blocks->items[i].first; block <= blocks->items[i].last; block++) {
            if (block - done.first >= done.count) {
                *elements_measured += measure_block(&meter, pass, block);
            }
        }
    }
}

static void measure_merge(dm_isa isa, const dm_summary *children, uint32_t count,
                          dm_summary *parent) {
    switch (isa) {
#if defined(DM_X86_64)
    case DM_AVX512:
    case DM_AVX2:
        dynmesh__avx2_fold(children, count, parent);
        break;
    case DM_SSE2:
        dynmesh__sse2_fold(children, count, parent);
        break;
#elif defined(DM_AARCH64) || defined(DM_WASM_SIMD)
    case DM_NEON:
    case DM_WASM:
        dynmesh__lanes_fold(children, count, parent);
        break;
#endif
    default:
        dynmesh__scalar_fold(children, count, parent);
    }
}

void dynmesh__fold(dm_isa isa, const dm_summary *children, uint32_t count, dm_summary *parents) {
    for (; count > DM_FAN; count -= DM_FAN, children += DM_FAN) {
        measure_merge(isa, children, DM_FAN, parents++);
    }
    measure_merge(isa, children, count, parents);
}
