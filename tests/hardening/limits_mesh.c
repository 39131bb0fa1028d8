// Counts below, at and past each limit in dynmesh.h, and sums and products that would wrap.
#include "capped.h"

enum { START = 4 }; // vertices and indices in a small mesh

// Far smaller than the counts that come with it, so a read before the refusal is an overrun.
static const unsigned char zeros[START * DYNMESH_MAX_STRIDE];

static dynmesh_desc small_desc(uint32_t stride, dynmesh_index_format format) {
    return (dynmesh_desc){.layout = {.strides = {stride},
                                     .index_format = format,
                                     .primitive = DYNMESH_POINTS,
                                     .position.type = DYNMESH_INT8},
                          .vertices = {zeros},
                          .vertex_count = START,
                          .indices = zeros,
                          .index_count = START,
                          .allocator = capped_allocator()};
}

static dynmesh_status try_create(const dynmesh_desc *desc) {
    dynmesh_mesh *mesh;
    restart_figures();
    dynmesh_status status = dynmesh_create(desc, &mesh, NULL);
    require((mesh != NULL) == (status == DYNMESH_OK));
    dynmesh_destroy(mesh);
    return status;
}

typedef struct trial {
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
} trial;

static trial begin_trial(const dynmesh_desc *desc, bool rebuild) {
    trial t;
    assert_ok(dynmesh_create(desc, &t.mesh, NULL));
    restart_figures();
    assert_ok((rebuild ? dynmesh_rebuild_begin : dynmesh_edit_begin)(t.mesh, &t.edit, NULL));
    return t;
}

static dynmesh_status end_trial(trial t) {
    dynmesh_error error;
    dynmesh_status status = dynmesh_edit_commit(t.edit, &error);
    assert_int_equal(error.message[0] != '\0', status != DYNMESH_OK);
    assert_int_equal(dynmesh_current_version(t.mesh), status == DYNMESH_OK);
    dynmesh_destroy(t.mesh);
    return status;
}

// ---- Vertices and indices ----------------------------------------------------------------------

typedef enum way { CREATE, RESIZE, REBUILD, RESERVE, APPEND, WAYS } way;

static dynmesh_status ask_for(dynmesh_desc desc, way how, bool indices, uint32_t count) {
    uint32_t vertex_count = indices ? START : count;
    uint32_t index_count = indices ? count : START;
    if (how == CREATE) {
        desc.vertex_count = vertex_count;
        desc.index_count = index_count;
        return try_create(&desc);
    }
    trial t = begin_trial(&desc, how == REBUILD);
    if (how == APPEND) {
        (indices ? dynmesh_edit_append_indices : dynmesh_edit_append_vertices)(t.edit,
                                                                               count - START, NULL);
    } else {
        (how == RESERVE ? dynmesh_edit_reserve : dynmesh_edit_resize)(t.edit, vertex_count,
                                                                      index_count);
    }
    return end_trial(t);
}

// Within the limit, the allocator is asked for the true product, and its refusal is the end.
static void check_count(const dynmesh_desc *desc, bool indices, uint32_t count) {
    uint32_t stride = indices ? (uint32_t)desc->layout.index_format : desc->layout.strides[0];
    uint64_t size = (uint64_t)count * stride;
    bool allowed = count <= DYNMESH_MAX_COUNT && (sizeof(void *) > 4 || size <= 1U << 30);
    for (way how = CREATE; how < WAYS; how++) {
        assert_status(ask_for(*desc, how, indices, count),
                      allowed ? DYNMESH_OUT_OF_MEMORY : DYNMESH_TOO_LARGE);
        if (allowed) {
            assert_in_range(capped.largest, size, 2 * size);
            assert_in_range(capped.refusals, 1, 2);
            capped.largest = 0;
        }
        assert_refused_at_once();
    }
}

// Around the limit, 1 GiB, 2 GiB, and the 4 GiB at which a 32-bit size would be small again.
static void check_counts(uint32_t stride, dynmesh_index_format format, bool indices) {
    const dynmesh_desc desc = small_desc(stride, format);
    uint32_t size = indices ? (uint32_t)format : stride;
    const uint32_t edges[] = {DYNMESH_MAX_COUNT,     (1U << 30) / size, (1U << 31) / size,
                              UINT32_MAX / size + 1, 1U << 31,          UINT32_MAX - 1};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        for (uint32_t step = 0; step < 3; step++) {
            check_count(&desc, indices, edges[i] - 1 + step);
        }
    }
}

TEST(vertex_counts_near_the_limit_are_refused_before_any_work) {
    check_counts(4, DYNMESH_INDEX_32, false);
    check_counts(12, DYNMESH_INDEX_32, false);
    check_counts(DYNMESH_MAX_STRIDE, DYNMESH_INDEX_32, false);
}

TEST(index_counts_near_the_limit_are_refused_before_any_work) {
    check_counts(4, DYNMESH_INDEX_16, true);
    check_counts(4, DYNMESH_INDEX_32, true);
}

TEST(sixteen_bit_indices_reach_exactly_65536_vertices) {
    const dynmesh_desc narrow = small_desc(4, DYNMESH_INDEX_16);
    const dynmesh_desc wide = small_desc(4, DYNMESH_INDEX_32);
    for (uint32_t count = 65535; count <= 65537; count++) {
        dynmesh_status expected = count <= 65536 ? DYNMESH_OK : DYNMESH_TOO_LARGE;
        assert_status(ask_for(narrow, RESIZE, false, count), expected);
        assert_status(ask_for(narrow, APPEND, false, count), expected);
        trial t = begin_trial(&wide, true);
        dynmesh_edit_resize(t.edit, count, START);
        dynmesh_edit_set_index_format(t.edit, DYNMESH_INDEX_16);
        assert_status(end_trial(t), expected);
    }
    assert_refused_at_once();
}

// ---- Sums and products -------------------------------------------------------------------------

TEST(an_append_whose_sum_wraps_is_too_large) {
    const dynmesh_desc desc = small_desc(12, DYNMESH_INDEX_32);
    for (uint32_t wrapped = 0; wrapped < START; wrapped++) {
        for (int indices = 0; indices < 2; indices++) {
            assert_status(ask_for(desc, APPEND, indices, wrapped), DYNMESH_TOO_LARGE);
            assert_refused_at_once();
        }
    }
}

enum { RANGE_CALLS = 8 };

static bool takes_range(dynmesh_edit *edit, int call, dynmesh_range r) {
    switch (call) {
    case 0:
        return dynmesh_edit_write_vertices(edit, 0, r.first, r.count);
    case 1:
        return dynmesh_edit_write_indices(edit, r.first, r.count);
    case 2:
        return dynmesh_edit_overwrite_vertices(edit, 0, r.first, r.count);
    case 3:
        return dynmesh_edit_overwrite_indices(edit, r.first, r.count);
    case 4:
        return dynmesh_edit_read_vertices(edit, 0, r.first, r.count);
    case 5:
        return dynmesh_edit_read_indices(edit, r.first, r.count);
    case 6:
        return !dynmesh_edit_copy_vertices(edit, 0, r.first, r.count, zeros, 0);
    default:
        return !dynmesh_edit_copy_indices(edit, r.first, r.count, zeros);
    }
}

TEST(a_range_whose_end_wraps_is_outside_its_array_and_its_mesh) {
    static const dynmesh_range ranges[] = {
        {1, START}, {2, UINT32_MAX}, {UINT32_MAX, 2}, {1U << 31, 1U << 31}, {1U << 30, 1}};
    const dynmesh_desc desc = small_desc(12, DYNMESH_INDEX_32);
    for (const dynmesh_range *r = ranges; r < ranges + COUNT_OF(ranges); r++) {
        for (int call = 0; call < RANGE_CALLS; call++) {
            trial t = begin_trial(&desc, false);
            assert_false(takes_range(t.edit, call, *r));
            assert_status(end_trial(t), DYNMESH_BAD_ARGUMENT);
            assert_refused_at_once();
        }
        trial t = begin_trial(&desc, false);
        dynmesh_edit_set_submeshes(t.edit, &(dynmesh_submesh){.first = r->first, .count = r->count},
                                   1);
        assert_status(end_trial(t), DYNMESH_BAD_SUBMESH);
    }
}

TEST(a_source_stride_whose_product_wraps_is_refused) {
    const size_t strides[] = {SIZE_MAX / START + 1, SIZE_MAX / 2 + 1, SIZE_MAX - 11, SIZE_MAX};
    const dynmesh_desc desc = small_desc(12, DYNMESH_INDEX_32);
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        trial t = begin_trial(&desc, false);
        dynmesh_edit_copy_vertices(t.edit, 0, 0, START, zeros, strides[i]);
        assert_status(end_trial(t), DYNMESH_BAD_ARGUMENT);
        assert_refused_at_once();
    }
}

// ---- Submeshes, layouts and spares -------------------------------------------------------------

TEST(the_most_submeshes_are_taken_and_one_more_is_not) {
    dynmesh_submesh *submeshes = calloc(DYNMESH_MAX_SUBMESHES, sizeof *submeshes);
    require(submeshes);
    const uint32_t counts[] = {DYNMESH_MAX_SUBMESHES - 1, DYNMESH_MAX_SUBMESHES,
                               DYNMESH_MAX_SUBMESHES + 1, UINT32_MAX / sizeof *submeshes + 1,
                               UINT32_MAX};
    dynmesh_desc desc = small_desc(12, DYNMESH_INDEX_32);
    desc.submeshes = submeshes;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        desc.submesh_count = counts[i];
        if (counts[i] <= DYNMESH_MAX_SUBMESHES) {
            assert_ok(try_create(&desc));
            require(capped.touched >= counts[i] * sizeof *submeshes);
        } else {
            assert_status(try_create(&desc), DYNMESH_TOO_LARGE);
            assert_refused_at_once();
        }
    }
    free(submeshes);
}

// Every stream at the widest stride, and every attribute ending on the last byte of one.
static dynmesh_desc fullest_desc(void) {
    dynmesh_desc desc = small_desc(DYNMESH_MAX_STRIDE, DYNMESH_INDEX_32);
    for (uint32_t i = 0; i < DYNMESH_MAX_STREAMS; i++) {
        desc.layout.strides[i] = DYNMESH_MAX_STRIDE;
        desc.vertices[i] = zeros;
    }
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        desc.layout.attributes[i] = (dynmesh_attribute){
            DYNMESH_CUSTOM, DYNMESH_FLOAT32, 4, i % DYNMESH_MAX_STREAMS, DYNMESH_MAX_STRIDE - 16};
    }
    desc.layout.position = (dynmesh_position){.type = DYNMESH_UINT_BITS,
                                              .stream = DYNMESH_MAX_STREAMS - 1,
                                              .offset = DYNMESH_MAX_STRIDE - 36,
                                              .first_bit = {0, 32, UINT8_MAX},
                                              .bit_count = {1, 31, 32}};
    return desc;
}

#define assert_spoils_layout(field, value)                                                         \
    do {                                                                                           \
        dynmesh_desc spoiled = fullest_desc();                                                     \
        spoiled.layout.field = (value);                                                            \
        assert_status(try_create(&spoiled), DYNMESH_BAD_LAYOUT);                                   \
        assert_int_equal(capped.largest, 0);                                                       \
    } while (0)

TEST(a_layout_at_every_limit_is_taken_and_one_step_past_any_is_not) {
    const dynmesh_desc desc = fullest_desc();
    assert_ok(try_create(&desc));
    assert_spoils_layout(strides[7], DYNMESH_MAX_STRIDE + 4);
    assert_spoils_layout(strides[7], DYNMESH_MAX_STRIDE + 0x10000);
    assert_spoils_layout(strides[7], UINT32_MAX - 3);
    assert_spoils_layout(position.stream, DYNMESH_MAX_STREAMS);
    assert_spoils_layout(position.offset, DYNMESH_MAX_STRIDE - 32);
    assert_spoils_layout(position.offset, UINT16_MAX - 3);
    assert_spoils_layout(position.components, 4);
    assert_spoils_layout(position.bit_count[0], 0);
    assert_spoils_layout(position.bit_count[1], 33);
    assert_spoils_layout(attributes[14].stream, DYNMESH_MAX_STREAMS);
    assert_spoils_layout(attributes[14].offset, DYNMESH_MAX_STRIDE - 12);
    assert_spoils_layout(attributes[14].offset, UINT16_MAX - 3);
    assert_spoils_layout(attributes[14].components, 5);
}

TEST(warming_stops_at_max_spares_or_at_the_first_refusal) {
    capped.cap = 256 << 10;
    dynmesh_desc desc = small_desc(DYNMESH_MAX_STRIDE, DYNMESH_INDEX_32);
    for (int unbounded = 0; unbounded < 2; unbounded++) {
        desc.max_spares = unbounded ? UINT32_MAX : 2;
        dynmesh_mesh *mesh;
        assert_ok(dynmesh_create(&desc, &mesh, NULL));
        restart_figures();
        assert_status(dynmesh_warm(mesh, UINT32_MAX, NULL),
                      unbounded ? DYNMESH_OUT_OF_MEMORY : DYNMESH_OK);
        assert_int_equal(capped.refusals, unbounded);
        assert_in_range(capped.granted, 1, unbounded ? capped.cap : SMALL);
        dynmesh_trim(mesh);
        assert_ok(dynmesh_update_vertices(mesh, 0, zeros, START, NULL));
        dynmesh_destroy(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CAPPED_TEST(vertex_counts_near_the_limit_are_refused_before_any_work),
        CAPPED_TEST(index_counts_near_the_limit_are_refused_before_any_work),
        CAPPED_TEST(sixteen_bit_indices_reach_exactly_65536_vertices),
        CAPPED_TEST(an_append_whose_sum_wraps_is_too_large),
        CAPPED_TEST(a_range_whose_end_wraps_is_outside_its_array_and_its_mesh),
        CAPPED_TEST(a_source_stride_whose_product_wraps_is_refused),
        CAPPED_TEST(the_most_submeshes_are_taken_and_one_more_is_not),
        CAPPED_TEST(a_layout_at_every_limit_is_taken_and_one_step_past_any_is_not),
        CAPPED_TEST(warming_stops_at_max_spares_or_at_the_first_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
