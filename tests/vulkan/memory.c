// The staging ring and the suballocator, as a host sees them.
#include "vulkan/engine.h"

static void touch_all(dynmesh_mesh *mesh, float x) {
    dynmesh_edit *edit = begin_edit(mesh);
    uint32_t count = dynmesh_edit_vertex_count(edit);
    float *positions = dynmesh_edit_write_vertices(edit, 0, 0, count);
    require(positions);
    for (size_t i = 0; i < (size_t)count * 3; i++) {
        positions[i] = x + (float)i;
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

static void run_frames(engine *e, uint32_t count) {
    while (count--) {
        assert_ok(engine_run_frame(e, 0, NULL, NULL));
    }
}

// ---- Staging -----------------------------------------------------------------------------------

TEST(a_full_ring_answers_retry_until_its_frame_completes) {
    engine e = {.staging_size = 4096, .late = true};
    engine_open(&e);
    dynmesh_mesh *mesh = make_drawn_mesh(60); // 968 bytes, so four fit
    touch_all(mesh, 1);
    dynmesh_mirror *mirrors[5];
    engine_begin(&e);
    for (size_t i = 0; i < COUNT_OF(mirrors); i++) {
        mirrors[i] = make_mirror(e.gpu, mesh);
        assert_status(dynmesh_upload_if_dirty(mirrors[i], NULL, NULL),
                      i < 4 ? DYNMESH_OK : DYNMESH_RETRY);
    }
    engine_end_uploads(&e);
    engine_submit(&e);
    engine_wait(&e);
    run_frames(&e, 1);
    assert_int_equal(spy.allocations, 2);
    for (size_t i = 0; i < COUNT_OF(mirrors); i++) {
        engine_assert_current(&e, mirrors[i], mesh);
    }
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(a_write_larger_than_the_ring_goes_at_once_and_its_memory_is_returned) {
    engine e = {.staging_size = 256};
    engine_open(&e);
    dynmesh_mesh *mesh = make_drawn_mesh(5000);
    touch_all(mesh, 1);
    const dynmesh_mirror *mirror = make_mirror(e.gpu, mesh);
    run_frames(&e, 1);
    assert_ok(dynmesh_mirror_status(mirror));
    run_frames(&e, 1);
    assert_int_equal(spy.live_allocations, 3);
    run_frames(&e, 1);
    assert_int_equal(spy.live_allocations, 2);
    engine_assert_current(&e, mirror, mesh);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(no_write_starves_behind_urgent_ones_that_keep_the_ring_full) {
    const uint32_t counts[] = {40, 40, 40, 40, 2000, 60, 200, 300, 3000};
    enum { COUNT = COUNT_OF(counts), URGENT = 5, IN_FLIGHT = 3 };
    engine e = {.staging_size = 4096, .in_flight = IN_FLIGHT};
    engine_open(&e);
    dynmesh_mesh *meshes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        meshes[i] = make_drawn_mesh(counts[i]);
        dynmesh_mirror *mirror = make_mirror(e.gpu, meshes[i]);
        if (i < URGENT) {
            assert_ok(dynmesh_mirror_set_priority(mirror, DYNMESH_PRIORITY_URGENT, NULL));
        }
    }
    for (int frame = 0; frame < 120; frame++) {
        for (size_t i = 0; i < COUNT; i++) {
            touch_all(meshes[i], (float)frame);
        }
        run_frames(&e, 1);
        assert_in_range(dynmesh_gpu_get_counters(e.gpu).longest_lag, 0, COUNT * IN_FLIGHT);
        assert_in_range(spy.live_allocations, 2, 3);
    }
    for (size_t i = 0; i < COUNT; i++) {
        dynmesh_destroy(meshes[i]);
    }
    engine_close(&e);
}

TEST(a_refused_write_that_never_comes_back_does_not_hold_up_others) {
    engine e = {.staging_size = 256};
    engine_open(&e);
    dynmesh_mesh *mesh = make_drawn_mesh(100);
    make_mirror(e.gpu, mesh);
    dynmesh_mirror *refused = make_mirror(e.gpu, mesh);
    const dynmesh_mirror *last = make_mirror(e.gpu, mesh);
    run_frames(&e, 1);
    assert_status(dynmesh_mirror_status(refused), DYNMESH_RETRY);
    dynmesh_mirror_destroy(refused);
    run_frames(&e, 10);
    engine_assert_current(&e, last, mesh);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

// ---- Blocks ------------------------------------------------------------------------------------

static dynmesh_vulkan_copy *create_copy(const engine *e, size_t size) {
    const dynmesh_gpu_host host = dynmesh_vulkan_host(e->vulkan);
    const dynmesh_layout layout = {.strides = {16}};
    const dynmesh_gpu_create_args args = {
        .layout = &layout, .vertex_capacity = (uint32_t)size / 16, .sizes = {size}, .name = ""};
    void *handle;
    dynmesh_error error;
    assert_ok(host.create(host.user, &args, &handle, &error));
    return handle;
}

static void destroy_copy(const engine *e, dynmesh_vulkan_copy *copy) {
    const dynmesh_gpu_host host = dynmesh_vulkan_host(e->vulkan);
    host.destroy(host.user, &(dynmesh_gpu_destroy_args){.handle = copy});
}

TEST(five_thousand_meshes_share_one_block) {
    engine e = {0};
    engine_open(&e);
    dynmesh_vulkan_copy *copies[5000];
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        copies[i] = create_copy(&e, 4096);
    }
    assert_int_equal(spy.allocations, 2);
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        destroy_copy(&e, copies[i]);
    }
    engine_close(&e);
}

enum { CELL = 16400, CELLS = 512 }; // a cell is too large for a page

// The first run of `length` free cells, or CELLS.
static size_t first_fit(const bool *used, size_t length) {
    size_t run = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        run = used[cell] ? 0 : run + 1;
        if (run == length) {
            return cell + 1 - length;
        }
    }
    return CELLS;
}

TEST(freed_space_is_reused_and_coalesced_as_in_a_map_of_cells) {
    engine e = {.block_size = (size_t)CELL * CELLS, .draws_only = true};
    engine_open(&e);
    bool used[CELLS] = {0};
    dynmesh_vulkan_copy *copies[80] = {0};
    size_t lengths[COUNT_OF(copies)];
    rng r = {1};
    for (int step = 0; step < 20000; step++) {
        size_t i = random_below(&r, COUNT_OF(copies));
        if (copies[i]) {
            memset(used + copies[i]->offsets[0] / CELL, false, lengths[i]);
            destroy_copy(&e, copies[i]);
            copies[i] = NULL;
            continue;
        }
        lengths[i] = 1 + random_below(&r, 24);
        size_t cell = first_fit(used, lengths[i]);
        if (cell < CELLS) {
            copies[i] = create_copy(&e, lengths[i] * CELL);
            assert_int_equal(copies[i]->offsets[0], cell * CELL);
            memset(used + cell, true, lengths[i]);
        }
    }
    assert_int_equal(spy.allocations, 2);
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        if (copies[i]) {
            destroy_copy(&e, copies[i]);
        }
    }
    engine_close(&e);
}

TEST(an_oversized_copy_has_its_own_block_which_is_returned_after_its_frame) {
    engine e = {.block_size = 4096};
    engine_open(&e);
    dynmesh_vulkan_copy *large = create_copy(&e, 100000);
    run_frames(&e, 1);
    destroy_copy(&e, large);
    dynmesh_vulkan_copy *small = create_copy(&e, 16);
    run_frames(&e, 1);
    assert_int_equal(spy.live_allocations, 3);
    run_frames(&e, 1);
    assert_int_equal(spy.live_allocations, 2);
    destroy_copy(&e, small);
    run_frames(&e, 2);
    assert_int_equal(spy.live_allocations, 1);
    engine_close(&e);
}

TEST(a_heap_with_no_room_for_a_block_still_takes_a_copy) {
    engine e = {0};
    engine_open(&e);
    spy.largest_allocation = 5000;
    destroy_copy(&e, create_copy(&e, 4096));
    assert_int_equal(spy.allocations, 2);
    engine_close(&e);
}

TEST(a_copy_names_its_index_type_and_topology_and_suits_any_descriptor) {
    const struct {
        dynmesh_index_format format;
        dynmesh_primitive primitive;
        VkIndexType index_type;
        VkPrimitiveTopology topology;
    } cases[] = {
        {DYNMESH_INDEX_16, DYNMESH_LINES, VK_INDEX_TYPE_UINT16, VK_PRIMITIVE_TOPOLOGY_LINE_LIST},
        {DYNMESH_INDEX_32, DYNMESH_TRIANGLES, VK_INDEX_TYPE_UINT32,
         VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        {DYNMESH_INDEX_NONE, DYNMESH_POINTS, VK_INDEX_TYPE_NONE_KHR,
         VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
    };
    engine e = {0};
    engine_open(&e);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const dynmesh_layout layout = {
            .strides = {12, 4}, .index_format = cases[i].format, .primitive = cases[i].primitive};
        dynmesh_mesh *mesh = make_mesh(layout, 7, cases[i].format ? 6 : 0);
        const dynmesh_mirror *mirror = make_mirror(e.gpu, mesh);
        run_frames(&e, 1);
        const dynmesh_vulkan_copy *copy = dynmesh_mirror_drawable(mirror)->handle;
        assert_int_equal(copy->index_type, cases[i].index_type);
        assert_int_equal(copy->topology, cases[i].topology);
        for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
            assert_int_equal(copy->offsets[array] % 256, 0);
        }
        dynmesh_destroy(mesh);
    }
    engine_close(&e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_ring_answers_retry_until_its_frame_completes),
        cmocka_unit_test(a_write_larger_than_the_ring_goes_at_once_and_its_memory_is_returned),
        cmocka_unit_test(no_write_starves_behind_urgent_ones_that_keep_the_ring_full),
        cmocka_unit_test(a_refused_write_that_never_comes_back_does_not_hold_up_others),
        cmocka_unit_test(five_thousand_meshes_share_one_block),
        cmocka_unit_test(freed_space_is_reused_and_coalesced_as_in_a_map_of_cells),
        cmocka_unit_test(an_oversized_copy_has_its_own_block_which_is_returned_after_its_frame),
        cmocka_unit_test(a_heap_with_no_room_for_a_block_still_takes_a_copy),
        cmocka_unit_test(a_copy_names_its_index_type_and_topology_and_suits_any_descriptor),
    };
    return run_in_lab(VK_API_VERSION_1_0, tests, COUNT_OF(tests));
}
