// The limits that docs/hosts.md gives for sokol_gfx and Godot 4, on the recording GPU.
#include "gpu/rig.h"

static const dynmesh_layout wide = {.index_format = DYNMESH_INDEX_32};
static const dynmesh_gpu_limits sokol = {
    .whole_arrays = true, .one_write_per_frame = true, .max_index_16 = 0xFFFE};
static const dynmesh_gpu_limits godot = {.exact_counts = true,
                                         .index_16_up_to = 65536,
                                         .max_index_16 = 0xFFFE,
                                         .frozen_arrays = 1U << DYNMESH_INDICES};

static uint32_t index_at(const void *indices, size_t width, uint32_t place) {
    return width == 2 ? ((const uint16_t *)indices)[place] : ((const uint32_t *)indices)[place];
}

static void set_index(dynmesh_mesh *mesh, uint32_t place, uint32_t index) {
    dynmesh_edit *edit = begin_edit(mesh);
    uint32_t *to = dynmesh_edit_write_indices(edit, place, 1);
    require(to);
    *to = index;
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

// Reads the copy as an engine would that knows only its vertex count. The recorder has checked that
// the drawable's counts are the copy's capacities.
static void assert_surface_is_current(const rig *t, uint32_t up_to) {
    const dynmesh_snapshot *now = dynmesh_acquire(t->mesh);
    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(t->mirror);
    assert_int_equal(dynmesh_mirror_version(t->mirror), now->version);
    if (!drawable || !now->index_count) {
        rig_assert_shows(t, t->mirror, now);
        dynmesh_release(now);
        return;
    }
    size_t width = now->vertex_count <= up_to ? 2 : 4;
    assert_int_equal(drawable->layout->index_format, width);
    size_t vertex_size = (size_t)now->vertex_count * now->layout.strides[0];
    size_t index_size = (now->index_count * width + 3) / 4 * 4;
    void *bytes = malloc(vertex_size + index_size);
    require(bytes);
    read_recorder(t->recorder, drawable->handle, 0, vertex_size, bytes);
    assert_memory_equal(bytes, now->vertices[0], vertex_size);
    read_recorder(t->recorder, drawable->handle, DYNMESH_INDICES, index_size, bytes);
    for (uint32_t i = 0; i < index_size / width; i++) {
        assert_int_equal(index_at(bytes, width, i),
                         i < now->index_count ? index_at(now->indices, now->layout.index_format, i)
                                              : 0);
    }
    free(bytes);
    dynmesh_release(now);
}

TEST(a_second_upload_in_one_frame_goes_to_another_copy_which_is_kept) {
    rig t;
    rig_open(&t, make_mesh(wide, 30, 30), sokol);
    assert_status(rig_upload(&t), DYNMESH_BAD_ARGUMENT);
    assert_says(t.error, "one_write_per_frame, so call dynmesh_gpu_begin_frame first");
    for (uint32_t frame = 0; frame < 10; frame++) {
        move_vertex(t.mesh, frame, 1);
        assert_ok(rig_frame(&t, 0));
        rig_assert_current(&t, t.mirror, t.mesh);
        move_vertex(t.mesh, frame, 2);
        rig_sync(&t);
        move_vertex(t.mesh, frame, 3);
        assert_ok(dynmesh_gpu_flush(t.gpu, 0, NULL));
        rig_assert_current(&t, t.mirror, t.mesh);
    }
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).copies_created, 3);
    rig_close(&t);
}

TEST(one_upload_a_frame_needs_one_copy) {
    rig t;
    rig_open(&t, make_mesh(wide, 30, 30), sokol);
    t.in_flight = 2;
    for (uint32_t frame = 0; frame < 10; frame++) {
        move_vertex(t.mesh, frame, 1);
        assert_ok(rig_frame(&t, 0));
        rig_assert_current(&t, t.mirror, t.mesh);
    }
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).copies_created, 1);
    rig_close(&t);
}

TEST(a_surface_has_no_headroom_and_the_index_width_of_its_vertex_count) {
    const uint32_t counts[] = {40000, 50000, 65536, 65537, 75000, 60000};
    rig t;
    rig_open(&t, make_mesh(wide, 0, 0), godot);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        resize_mesh(t.mesh, counts[i], 9);
        set_index(t.mesh, 8, counts[i] - 2);
        assert_ok(rig_upload(&t));
        assert_int_equal(dynmesh_recorder_event(t.recorder, 0)->size,
                         counts[i] * POINT_SIZE + (counts[i] <= 65536 ? 20 : 36));
        assert_surface_is_current(&t, 65536);
        set_index(t.mesh, 8, 0);
    }
    rig_close(&t);
}

TEST(an_index_that_would_restart_once_it_is_narrowed_is_refused) {
    rig t;
    rig_open(&t, make_mesh(wide, 70000, 3), godot);
    set_index(t.mesh, 1, 0xFFFF);
    assert_ok(rig_upload(&t));
    resize_mesh(t.mesh, 65536, 3);
    assert_status(rig_upload(&t), DYNMESH_TOO_LARGE);
    assert_says(t.error, "index 65535 at indices[1]");
    assert_int_equal(dynmesh_mirror_drawable(t.mirror)->vertex_count, 70000);
    rig_close(&t);
}

TEST(surfaces_follow_random_edits_under_any_budget_and_a_failing_heap) {
    for (uint32_t seed = 0; seed < 48; seed++) {
        rng r = {seed};
        rig t;
        rig_open(&t, make_mesh(random_layout(&r), 0, 0),
                 (dynmesh_gpu_limits){.exact_counts = true,
                                      .index_16_up_to = 200,
                                      .whole_arrays = seed & 1,
                                      .one_write_per_frame = seed & 1,
                                      .idle_writes_only = seed & 2,
                                      .frozen_arrays = seed & 4 ? 1U << DYNMESH_INDICES : 0});
        t.in_flight = 1;
        for (int edit = 0; edit < 60; edit++) {
            edit_at_random(t.mesh, &r);
            t.heap.fail_at = t.heap.requests + 1 + random_below(&r, 3);
            for (int frames = 0; dynmesh_mirror_status(t.mirror); frames++) {
                require(frames < 2000);
                dynmesh_status status = rig_frame(&t, seed & 8 ? 1002 : 0);
                require(!status || status == DYNMESH_OUT_OF_MEMORY);
            }
            assert_surface_is_current(&t, 200);
        }
        rig_close(&t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_upload_in_one_frame_goes_to_another_copy_which_is_kept),
        cmocka_unit_test(one_upload_a_frame_needs_one_copy),
        cmocka_unit_test(a_surface_has_no_headroom_and_the_index_width_of_its_vertex_count),
        cmocka_unit_test(an_index_that_would_restart_once_it_is_narrowed_is_refused),
        cmocka_unit_test(surfaces_follow_random_edits_under_any_budget_and_a_failing_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
