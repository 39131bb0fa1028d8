// Every instruction set that this processor has, the scalar one too, against brute force.
#include "../../src/mesh/kernels/measure.h"
#include "reference.h"
#include "support/test.h"

#include <float.h>
#include <math.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#if defined(__x86_64__) && defined(__linux__)
#define HAS_FENCES 1
#include <sys/mman.h>
#include <unistd.h>
#endif

#define MOST 300U // elements in a pass

// Elements that end where their heap block ends, so that a sanitizer sees any read past them.
typedef struct sample {
    unsigned char *memory;
    unsigned char *first;
    size_t source_stride;
    uint32_t stride;
    uint32_t count;
} sample;

static sample new_sample(uint32_t stride, uint32_t gap, uint32_t count, uint32_t misalignment) {
    size_t size = misalignment + (size_t)(count - 1) * (stride + gap) + stride;
    unsigned char *memory = malloc(size);
    require(memory);
    memset(memory, 0xFF, size); // NaN, as floats
    return (sample){memory, memory + misalignment, stride + gap, stride, count};
}

static unsigned char *element(const sample *s, uint32_t i) {
    return s->first + i * s->source_stride;
}

// Returns false after the last one that this processor has.
static bool next_isa(dm_isa *isa) {
    while (*isa != DM_WASM) {
        *isa = (dm_isa)(*isa + 1);
        if (dynmesh__has_isa(*isa)) {
            return true;
        }
    }
    return false;
}

#define FOR_EACH_ISA(isa) for (bool more = ((isa) = DM_SCALAR, true); more; more = next_isa(&(isa)))

// Checks the copy, and that nothing is written after it or after the summaries.
static void run_pass(const dm_measure_spec *spec, const sample *s, uint32_t block, bool copy,
                     dm_summary summaries[MOST + 1]) {
    size_t size = (size_t)s->count * s->stride;
    unsigned char *target = calloc(size + 1, 1);
    require(target);
    dm_summary *after = &summaries[(s->count - 1) / block + 1];
    after->low[0] = 12345;
    dynmesh__measure(spec, &(dm_pass){s->first, s->source_stride, copy ? target : NULL, s->count,
                                      block, summaries});
    for (uint32_t i = 0; copy && i < s->count; i++) {
        require(memcmp(target + (size_t)i * s->stride, element(s, i), s->stride) == 0);
    }
    require(target[size] == 0 && after->low[0] == 12345);
    free(target);
}

static uint32_t block_size(const sample *s, uint32_t first, uint32_t block) {
    return s->count - first < block ? s->count - first : block;
}

// Returns whether every position is finite.
static bool check_positions(const dynmesh_position *position, const sample *s, uint32_t block,
                            bool copy) {
    dynmesh_bounds expected[MOST];
    bool finite[MOST];
    bool all_finite = true;
    uint32_t blocks = 0;
    for (uint32_t first = 0; first < s->count; first += block, blocks++) {
        finite[blocks] = reference_bounds(position, element(s, first), s->source_stride,
                                          block_size(s, first, block), &expected[blocks]);
        all_finite = all_finite && finite[blocks];
    }
    dm_isa isa;
    FOR_EACH_ISA(isa) {
        dm_summary summaries[MOST + 1];
        run_pass(&(dm_measure_spec){position, s->stride, isa}, s, block, copy, summaries);
        for (uint32_t i = 0; i < blocks; i++) {
            dynmesh_bounds actual;
            bool same = dynmesh__summary_bounds(position, &summaries[i], &actual) == finite[i];
            for (uint32_t c = 0; finite[i] && c < 3; c++) {
                same = same && float_bits(actual.min[c]) == float_bits(expected[i].min[c]) &&
                       float_bits(actual.max[c]) == float_bits(expected[i].max[c]);
            }
            if (!same) {
                FAIL("isa %d, type %d, stride %u from %zu, offset %u: block %u of %u elements", isa,
                     position->type, s->stride, s->source_stride, position->offset, i, s->count);
            }
        }
    }
    return all_finite;
}

static uint32_t random_block(rng *r, uint32_t count) {
    const uint32_t blocks[] = {count, 64, 128, 256, 1 + random_below(r, 70)};
    return blocks[random_below(r, COUNT_OF(blocks))];
}

static sample random_vertices(rng *r, const dynmesh_layout *layout, uint32_t gap, uint32_t count) {
    sample s = new_sample(layout->strides[0], gap, count, random_below(r, 16));
    for (uint32_t i = 0; i < count; i++) {
        random_vertex(r, layout, element(&s, i));
    }
    return s;
}

TEST(every_layout_is_copied_and_bounded_exactly) {
    rng r = {1};
    for (int round = 0; round < 4000; round++) {
        dynmesh_layout layout = random_layout(&r);
        uint32_t gap = random_one_in(&r, 3) ? random_below(&r, 40) : 0;
        sample s = random_vertices(&r, &layout, gap, 1 + random_below(&r, MOST));
        check_positions(&layout.position, &s, random_block(&r, s.count), !random_one_in(&r, 3));
        free(s.memory);
    }
}

// Small meshes have every count, and each count ends in another way.
TEST(float_vertices_are_exact_at_every_small_count_stride_and_offset) {
    rng r = {5};
    for (uint32_t stride = 12; stride <= 36; stride += 4) {
        for (uint32_t offset = 0; offset + 12 <= stride; offset += 4) {
            dynmesh_layout layout = float_layout(stride, offset);
            for (uint32_t count = 1; count <= 66; count++) {
                sample s = random_vertices(&r, &layout, 0, count);
                require(check_positions(&layout.position, &s, 64, true));
                require(check_positions(&layout.position, &s, 64, false));
                free(s.memory);
            }
        }
    }
}

#ifdef HAS_FENCES
// A sanitizer does not see masked loads, but a page that cannot be read stops them.
TEST(no_kernel_reads_outside_its_elements) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *pages = aligned_alloc(page, 3 * page);
    require(pages);
    memset(pages, 0, 3 * page);
    require(!mprotect(pages, page, PROT_NONE) && !mprotect(pages + 2 * page, page, PROT_NONE));
    const dynmesh_layout layout = float_layout(0, 0);
    const uint32_t strides[] = {2, 4, 12, 16, 20, 24, 32};
    dm_isa isa;
    FOR_EACH_ISA(isa) {
        for (size_t i = 0; i < COUNT_OF(strides); i++) {
            const dm_measure_spec spec = {strides[i] > 4 ? &layout.position : NULL, strides[i],
                                          isa};
            for (uint32_t count = 1; count <= 70; count++) {
                dm_summary summaries[MOST + 1];
                sample s = {NULL, pages + page, spec.stride, spec.stride, count};
                run_pass(&spec, &s, 64, true, summaries);
                s.first += page - (size_t)count * spec.stride;
                run_pass(&spec, &s, 64, count % 2, summaries);
            }
        }
    }
    require(!mprotect(pages, 3 * page, PROT_READ | PROT_WRITE));
    free(pages);
}
#endif

static void check_some_blocks(const dm_measure_spec *spec, const sample *s, dm_span span,
                              dynmesh_range done) {
    dm_summary all[MOST + 1];
    dm_summary some[MOST + 1] = {0};
    run_pass(spec, s, 16, false, all);
    dm_spans spans;
    uint64_t measured = 0;
    dynmesh__measure_some(spec, &(dm_pass){s->first, s->source_stride, NULL, s->count, 16, some},
                          dm_spans_one(&spans, span.first, span.last + 1), done, &measured);
    for (uint32_t i = 0; i * 16 < s->count; i++) {
        bool listed = i >= span.first && i <= span.last;
        bool wanted = listed && (i < done.first || i >= done.first + done.count);
        for (uint32_t c = 0; c < 3; c++) {
            assert_int_equal(some[i].low[c], wanted ? all[i].low[c] : 0);
            assert_int_equal(some[i].high[c], wanted ? all[i].high[c] : 0);
        }
        measured -= wanted ? block_size(s, i * 16, 16) : 0;
    }
    assert_int_equal(measured, 0);
}

TEST(measuring_some_blocks_leaves_the_unlisted_and_the_done_alone) {
    rng r = {6};
    for (int round = 0; round < 500; round++) {
        dynmesh_layout layout = float_layout(12 + 4 * random_below(&r, 6), 0);
        sample s = random_vertices(&r, &layout, 0, 1 + random_below(&r, MOST));
        uint32_t blocks = (s.count + 15) / 16;
        dm_span span = {random_below(&r, blocks), 0};
        span.last = span.first + random_below(&r, blocks - span.first);
        dynmesh_range done = {random_below(&r, blocks), 0};
        done.count = random_below(&r, blocks - done.first + 1);
        dm_isa isa;
        FOR_EACH_ISA(isa) {
            check_some_blocks(&(dm_measure_spec){&layout.position, s.stride, isa}, &s, span, done);
        }
        free(s.memory);
    }
}

TEST(decoded_positions_match_a_bit_by_bit_decoder) {
    rng r = {2};
    for (int round = 0; round < 4000; round++) {
        dynmesh_layout layout = random_layout(&r);
        sample s = random_vertices(&r, &layout, 0, 24);
        uint32_t first = random_below(&r, s.count);
        float xyz[24 * 3];
        dynmesh_decode_positions(&layout, s.first, first, s.count - first, xyz);
        for (uint32_t i = 0; i < (s.count - first) * 3; i++) {
            float expected =
                reference_coordinate(&layout.position, element(&s, first + i / 3), i % 3);
            assert_int_equal(float_bits(xyz[i]), float_bits(expected));
        }
        free(s.memory);
    }
}

TEST(every_16_bit_value_decodes_exactly) {
    const dynmesh_type types[] = {DYNMESH_FLOAT16, DYNMESH_SNORM16, DYNMESH_UNORM16};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        dynmesh_layout layout = float_layout(4, 0);
        layout.position.type = types[t];
        layout.position.components = 2;
        for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
            float xyz[3];
            dynmesh_decode_positions(&layout, &bits, 0, 1, xyz);
            float expected = reference_coordinate(&layout.position, (unsigned char *)&bits, 0);
            require(isnan(expected) ? isnan(xyz[0]) : float_bits(xyz[0]) == float_bits(expected));
        }
    }
}

// Puts each odd value in each coordinate in turn, among positions that all have the bits `usual`.
static void check_each_place(const dynmesh_layout *layout, uint32_t gap, uint32_t usual,
                             const uint32_t odd[4], bool finite) {
    const dynmesh_position *position = &layout->position;
    size_t size = position->type == DYNMESH_FLOAT16 ? 2 : 4;
    sample s = new_sample(layout->strides[0], gap, 27, 1);
    for (uint32_t i = 0; i < s.count * 3; i++) {
        memcpy(element(&s, i / 3) + position->offset + i % 3 * size, &usual, size);
    }
    require(check_positions(position, &s, s.count, true));
    for (uint32_t i = 0; i < s.count * 3; i++) {
        unsigned char *place = element(&s, i / 3) + position->offset + i % 3 * size;
        for (uint32_t k = 0; k < 4; k++) {
            memcpy(place, &odd[k], size);
            require(check_positions(position, &s, s.count, (i + k) % 2) == finite);
        }
        memcpy(place, &usual, size);
    }
    free(s.memory);
}

static void check_each_float_place(uint32_t usual, const uint32_t odd[4], bool finite) {
    const uint32_t shapes[][3] = {{12, 0, 0}, {12, 0, 36}, {16, 0, 0},  {16, 4, 0}, {24, 12, 0},
                                  {20, 8, 0}, {24, 4, 5},  {32, 12, 0}, {32, 20, 0}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        dynmesh_layout layout = float_layout(shapes[i][0], shapes[i][1]);
        check_each_place(&layout, shapes[i][2], usual, odd, finite);
    }
}

TEST(nan_and_infinity_are_found_in_any_coordinate_and_ignored_elsewhere) {
    const uint32_t bad[] = {0x7F800000, 0xFF800000, 0x7F800001, 0xFFC00000};
    check_each_float_place(float_bits(1), bad, false);
    check_each_float_place(float_bits(-1), bad, false);
    dynmesh_layout halves = float_layout(8, 2);
    halves.position.type = DYNMESH_FLOAT16;
    check_each_place(&halves, 0, 0x3C00, (uint32_t[]){0x7C00, 0xFC00, 0x7C01, 0xFE00}, false);
}

TEST(one_outlier_sets_a_bound_whatever_the_signs) {
    const uint32_t outliers[] = {float_bits(FLT_MAX), float_bits(-FLT_MAX), 0x80000000, 1};
    check_each_float_place(float_bits(2), outliers, true);
    check_each_float_place(float_bits(-2), outliers, true);
}

TEST(a_position_is_refused_exactly_when_its_transform_overflows) {
    dynmesh_layout layout = float_layout(12, 0);
    sample s = new_sample(12, 0, 1, 0);
    memcpy(s.first, (float[]){0, FLT_MAX, 0}, 12);
    layout.position.bias[1] = 0x1.fffffep102F; // just under half of the last place
    assert_true(check_positions(&layout.position, &s, 1, true));
    layout.position.bias[1] = 0x1p103F;
    assert_false(check_positions(&layout.position, &s, 1, true));
    layout.position.scale[1] = -2;
    assert_false(check_positions(&layout.position, &s, 1, true));
    free(s.memory);
}

#ifdef __x86_64__
TEST(bounds_are_exact_on_a_thread_that_flushes_denormals_or_traps_nan) {
    const unsigned usual = _mm_getcsr();
    const unsigned modes[] = {usual | 0x8040U, usual & ~(unsigned)_MM_MASK_INVALID};
    dynmesh_layout layout = float_layout(16, 0);
    sample s = new_sample(16, 0, 64, 0);
    for (uint32_t i = 0; i < s.count; i++) {
        memcpy(element(&s, i), (uint32_t[]){1 + i, 0, 0}, 12);
    }
    dm_isa isa;
    FOR_EACH_ISA(isa) {
        for (size_t i = 0; i < COUNT_OF(modes); i++) {
            dm_summary summaries[MOST + 1];
            dynmesh_bounds bounds;
            _mm_setcsr(modes[i]);
            run_pass(&(dm_measure_spec){&layout.position, 16, isa}, &s, 64, true, summaries);
            bool finite = dynmesh__summary_bounds(&layout.position, summaries, &bounds);
            _mm_setcsr(usual);
            require(finite && float_bits(bounds.min[0]) == 1 && float_bits(bounds.max[0]) == 64);
        }
    }
    free(s.memory);
}
#endif

static void check_index_block(const sample *s, uint32_t first, uint32_t block,
                              const dm_summary *summary) {
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (uint32_t i = 0; i < block_size(s, first, block); i++) {
        uint32_t index = 0;
        memcpy(&index, element(s, first + i), s->stride);
        low = index < low ? index : low;
        high = index > high ? index : high;
    }
    assert_int_equal(dm_key_index(summary->low[0]), low);
    assert_int_equal(dm_key_index(summary->high[0]), high);
}

TEST(indices_are_copied_and_their_range_found) {
    rng r = {3};
    for (int round = 0; round < 4000; round++) {
        sample s =
            new_sample(round % 2 ? 2 : 4, 0, 1 + random_below(&r, MOST), random_below(&r, 8));
        uint32_t base = (uint32_t)random_bits(&r);
        uint32_t spread = UINT32_MAX >> random_below(&r, 32);
        for (uint32_t i = 0; i < s.count; i++) {
            uint32_t index = base + random_below(&r, spread);
            memcpy(element(&s, i), &index, s.stride);
        }
        uint32_t block = random_block(&r, s.count);
        dm_isa isa;
        FOR_EACH_ISA(isa) {
            dm_summary summaries[MOST + 1];
            run_pass(&(dm_measure_spec){NULL, s.stride, isa}, &s, block, !random_one_in(&r, 3),
                     summaries);
            for (uint32_t first = 0; first < s.count; first += block) {
                check_index_block(&s, first, block, &summaries[first / block]);
            }
        }
        free(s.memory);
    }
}

static void check_fold(rng *r, dm_isa isa, uint32_t count) {
    dm_summary *children = malloc(count * sizeof *children);
    require(children);
    dm_summary expected[5] = {0};
    dm_summary actual[5] = {0};
    for (uint32_t i = 0; i < count * 4; i++) {
        uint32_t lane = i % 4;
        int32_t low = children[i / 4].low[lane] = (int32_t)random_bits(r);
        int32_t high = children[i / 4].high[lane] = (int32_t)random_bits(r);
        dm_summary *parent = &expected[i / 4 / DM_FAN];
        bool first = i / 4 % DM_FAN == 0;
        parent->low[lane] = first || low < parent->low[lane] ? low : parent->low[lane];
        parent->high[lane] = first || high > parent->high[lane] ? high : parent->high[lane];
    }
    dynmesh__fold(isa, children, count, actual);
    assert_memory_equal(actual, expected, sizeof actual);
    dynmesh__fold(isa, children, count < DM_FAN ? count : DM_FAN, children);
    assert_memory_equal(children, expected, sizeof *children);
    free(children);
}

TEST(folding_merges_each_eight_children_even_in_place) {
    rng r = {4};
    dm_isa isa;
    FOR_EACH_ISA(isa) {
        for (uint32_t count = 1; count <= 5 * DM_FAN; count++) {
            check_fold(&r, isa, count);
        }
    }
}

TEST(the_baseline_vector_set_of_this_architecture_is_available) {
    assert_true(dynmesh__has_isa(dynmesh__best_isa()));
#if defined(__x86_64__)
    assert_true(dynmesh__has_isa(DM_SSE2) && !dynmesh__has_isa(DM_NEON));
    assert_true(dynmesh__has_isa(DM_AVX2) || !dynmesh__has_isa(DM_AVX512));
#elif defined(__aarch64__)
    assert_true(dynmesh__has_isa(DM_NEON) && !dynmesh__has_isa(DM_SSE2));
#elif defined(__wasm_simd128__)
    assert_int_equal(dynmesh__best_isa(), DM_WASM);
#elif defined(__wasm__)
    assert_int_equal(dynmesh__best_isa(), DM_SCALAR);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_is_copied_and_bounded_exactly),
        cmocka_unit_test(float_vertices_are_exact_at_every_small_count_stride_and_offset),
#ifdef HAS_FENCES
        cmocka_unit_test(no_kernel_reads_outside_its_elements),
#endif
        cmocka_unit_test(measuring_some_blocks_leaves_the_unlisted_and_the_done_alone),
        cmocka_unit_test(decoded_positions_match_a_bit_by_bit_decoder),
        cmocka_unit_test(every_16_bit_value_decodes_exactly),
        cmocka_unit_test(nan_and_infinity_are_found_in_any_coordinate_and_ignored_elsewhere),
        cmocka_unit_test(one_outlier_sets_a_bound_whatever_the_signs),
        cmocka_unit_test(a_position_is_refused_exactly_when_its_transform_overflows),
#ifdef __x86_64__
        cmocka_unit_test(bounds_are_exact_on_a_thread_that_flushes_denormals_or_traps_nan),
#endif
        cmocka_unit_test(indices_are_copied_and_their_range_found),
        cmocka_unit_test(folding_merges_each_eight_children_even_in_place),
        cmocka_unit_test(the_baseline_vector_set_of_this_architecture_is_available),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
