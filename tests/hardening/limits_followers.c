// The limits of a host, the recorder, the conformance kit and normals.
#include "capped.h"
#include "gpu/scene.h"

#include <dynmesh/normals.h>
#include <dynmesh/testing.h>

static const dynmesh_layout points = {.index_format = DYNMESH_INDEX_16,
                                      .primitive = DYNMESH_POINTS};

static dynmesh_recorder *make_recorder(dynmesh_gpu_limits limits) {
    dynmesh_recorder *recorder;
    const dynmesh_recorder_desc desc = {limits, .allocator = capped_allocator()};
    assert_ok(dynmesh_recorder_create(&desc, &recorder, NULL));
    return recorder;
}

static void read_copy(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    assert_ok(dynmesh_recorder_read(user, handle, array, 0, size, bytes, NULL));
}

// Flushes a mesh of `count` vertices, whose one index is the last of them.
static dynmesh_status flush_points(dynmesh_gpu_limits limits, uint32_t count, size_t budget) {
    dynmesh_recorder *recorder = make_recorder(limits);
    dynmesh_gpu *gpu;
    const dynmesh_gpu_desc desc = {dynmesh_recorder_host(recorder),
                                   .allocator = capped_allocator()};
    assert_ok(dynmesh_gpu_create(&desc, &gpu, NULL));
    dynmesh_mesh *mesh = make_mesh(points, count, 1);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_copy_indices(edit, 0, 1, &(uint16_t){(uint16_t)(count - 1)}));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    const dynmesh_mirror *mirror = make_mirror(gpu, mesh);
    restart_figures();
    dynmesh_status status = dynmesh_gpu_flush(gpu, budget, NULL);
    if (status) {
        assert_int_equal(dynmesh_recorder_event_count(recorder), 0);
        assert_refused_at_once();
    } else {
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        assert_shows(mirror, now, read_copy, recorder);
        dynmesh_release(now);
    }
    dynmesh_gpu_destroy(gpu);
    assert_ok(dynmesh_recorder_violation(recorder, NULL));
    dynmesh_recorder_destroy(recorder);
    dynmesh_destroy(mesh);
    return status;
}

TEST(each_limit_of_a_host_holds_to_the_element) {
    enum { MOST = 10000 };
    const dynmesh_gpu_limits hosts[] = {{.max_vertex_count = MOST},
                                        {.max_index_16 = MOST - 1},
                                        {.max_buffer_size = (size_t)MOST * 12},
                                        {.max_buffer_size = (size_t)MOST * 12 + 11}};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        for (uint32_t count = MOST - 1; count <= MOST + 1; count++) {
            assert_status(flush_points(hosts[i], count, 0),
                          count <= MOST ? DYNMESH_OK : DYNMESH_TOO_LARGE);
        }
    }
}

TEST(the_largest_limits_and_budgets_do_not_wrap) {
    const dynmesh_gpu_limits largest = {.max_buffer_size = SIZE_MAX,
                                        .max_vertex_count = UINT32_MAX,
                                        .max_index_16 = UINT32_MAX,
                                        .range_cost = UINT32_MAX};
    assert_ok(flush_points(largest, 65536, SIZE_MAX));
    assert_ok(flush_points(largest, 65536, SIZE_MAX / 2 + 1));
    assert_ok(flush_points((dynmesh_gpu_limits){0}, 65536, SIZE_MAX / 4 + 1));
}

static dynmesh_status create_copy(dynmesh_recorder *recorder, uint32_t vertices, void **handle) {
    const dynmesh_layout layout = {.strides = {4, 4, 4, 4}, .primitive = DYNMESH_POINTS};
    size_t size = (size_t)vertices * 4;
    const dynmesh_gpu_create_args args = {
        &layout, vertices, 0, {size, size, size, size}, .name = ""};
    const dynmesh_gpu_host host = dynmesh_recorder_host(recorder);
    dynmesh_error error;
    return host.create(host.user, &args, handle, &error);
}

TEST(the_recorder_refuses_a_copy_or_a_read_whose_sizes_wrap) {
    dynmesh_recorder *recorder = make_recorder((dynmesh_gpu_limits){0});
    void *handle;
    restart_figures();
    assert_status(create_copy(recorder, (1U << 28) + 1, &handle), DYNMESH_HOST_FAILED);
    assert_in_range(capped.granted, 0, SMALL);
    assert_ok(create_copy(recorder, 2, &handle));
    assert_ok(dynmesh_recorder_violation(recorder, NULL));
    const size_t reads[][2] = {{4, 5}, {4, SIZE_MAX - 3}, {SIZE_MAX - 3, 4}, {SIZE_MAX, SIZE_MAX}};
    uint32_t word;
    assert_ok(dynmesh_recorder_read(recorder, handle, 0, 4, 4, &word, NULL));
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        assert_status(
            dynmesh_recorder_read(recorder, handle, 0, reads[i][0], reads[i][1], &word, NULL),
            DYNMESH_BAD_ARGUMENT);
    }
    dynmesh_recorder_destroy(recorder);
}

static dynmesh_status read_for_kit(void *user, void *handle, uint32_t array, size_t size,
                                   void *bytes, dynmesh_error *error) {
    return dynmesh_recorder_read(user, handle, array, 0, size, bytes, error);
}

static dynmesh_status run_kit(uint32_t max_vertex_count, size_t max_buffer_size) {
    dynmesh_recorder *recorder =
        make_recorder((dynmesh_gpu_limits){max_buffer_size, .max_vertex_count = max_vertex_count});
    const dynmesh_conformance_desc desc = {dynmesh_recorder_host(recorder), read_for_kit,
                                           .user = recorder, .allocator = capped_allocator()};
    dynmesh_status status = dynmesh_conformance_check(&desc, NULL);
    assert_int_equal(dynmesh_recorder_event_count(recorder) > 0, status == DYNMESH_OK);
    dynmesh_recorder_destroy(recorder);
    return status;
}

TEST(the_conformance_kit_needs_16_vertices_and_512_bytes) {
    assert_ok(run_kit(16, 512));
    assert_status(run_kit(15, 512), DYNMESH_BAD_ARGUMENT);
    assert_status(run_kit(16, 511), DYNMESH_BAD_ARGUMENT);
}

// The edit's own memory is capped too.
static dynmesh_status shade(uint32_t vertex_count, uint32_t index_count,
                            const dynmesh_border *border) {
    const dynmesh_desc desc = {
        .layout = {.strides = {16},
                   .index_format = DYNMESH_INDEX_32,
                   .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM8, .offset = 12}}},
        .allocator = capped_allocator()};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    dynmesh_normals *normals;
    assert_ok(dynmesh_normals_create(&(dynmesh_normals_desc){true, .allocator = desc.allocator},
                                     &normals, NULL));
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, vertex_count, index_count));
    restart_figures();
    dynmesh_status status = dynmesh_normals_update(normals, edit, border, NULL);
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
    return status;
}

TEST(normals_for_a_vast_edit_are_refused_before_any_work) {
    const uint32_t most = sizeof(void *) > 4 ? DYNMESH_MAX_COUNT : DYNMESH_MAX_COUNT / 16;
    assert_status(shade(most, 3, NULL), DYNMESH_OUT_OF_MEMORY);
    assert_in_range(capped.granted, 0, SMALL);
    assert_status(shade(3, most - 1, NULL), DYNMESH_OUT_OF_MEMORY);
    assert_in_range(capped.granted, 0, SMALL);
}

TEST(a_border_whose_floats_cannot_be_counted_is_refused_unread) {
    const float corners[9] = {0};
    const uint32_t counts[] = {DYNMESH_MAX_COUNT / 9 + 1, UINT32_MAX / sizeof corners + 1,
                               UINT32_MAX / 9 + 1, UINT32_MAX / 3 + 1, UINT32_MAX};
    assert_ok(shade(3, 3, &(dynmesh_border){corners, 1, {0}}));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        assert_status(shade(3, 3, &(dynmesh_border){corners, counts[i], {0}}), DYNMESH_TOO_LARGE);
        assert_refused_at_once();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CAPPED_TEST(each_limit_of_a_host_holds_to_the_element),
        CAPPED_TEST(the_largest_limits_and_budgets_do_not_wrap),
        CAPPED_TEST(the_recorder_refuses_a_copy_or_a_read_whose_sizes_wrap),
        CAPPED_TEST(the_conformance_kit_needs_16_vertices_and_512_bytes),
        CAPPED_TEST(normals_for_a_vast_edit_are_refused_before_any_work),
        CAPPED_TEST(a_border_whose_floats_cannot_be_counted_is_refused_unread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
