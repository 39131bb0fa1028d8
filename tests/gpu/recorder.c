// The recorder, called directly: wrongly on purpose, and with faults waiting.
#include "gpu/rig.h"

static const dynmesh_layout layout = {.strides = {12}, .index_format = DYNMESH_INDEX_16};
static const dynmesh_gpu_create_args twelve = {
    &layout, 12, 12, {144, [DYNMESH_INDICES] = 24}, .name = ""};
static const dynmesh_gpu_limits no_limits;
static const uint32_t zeros[36];

// A recorder with one copy of 12 vertices and 12 indices.
typedef struct desk {
    dynmesh_recorder *recorder;
    dynmesh_gpu_host host;
    void *handle;
    dynmesh_error error;
} desk;

static dynmesh_status create(desk *d, dynmesh_gpu_create_args args) {
    return d->host.create(d->host.user, &args, &d->handle, &d->error);
}

static desk open_desk(dynmesh_gpu_limits limits) {
    desk d = {0};
    assert_ok(
        dynmesh_recorder_create(&(dynmesh_recorder_desc){.limits = limits}, &d.recorder, NULL));
    d.host = dynmesh_recorder_host(d.recorder);
    assert_ok(create(&d, twelve));
    return d;
}

static dynmesh_gpu_range span(uint32_t array, uint32_t first, uint32_t count) {
    size_t size = array == DYNMESH_INDICES ? 2 : 12;
    return (dynmesh_gpu_range){array, first, count, first * size, count * size, zeros};
}

static dynmesh_gpu_write_args describe(const desk *d, const dynmesh_gpu_range *ranges,
                                       uint32_t count) {
    dynmesh_gpu_write_args args = {d->handle, &layout, ranges, .range_count = count};
    for (uint32_t i = 0; i < count; i++) {
        args.size += ranges[i].size;
    }
    return args;
}

static dynmesh_status submit(desk *d, dynmesh_gpu_write_args args) {
    return d->host.write(d->host.user, &args, &d->error);
}

static dynmesh_status write_one(desk *d, dynmesh_gpu_range range) {
    return submit(d, describe(d, &range, 1));
}

static void destroy(desk *d, bool device_lost) {
    d->host.destroy(d->host.user, &(dynmesh_gpu_destroy_args){d->handle, device_lost, NULL});
}

static void show(desk *d, uint32_t vertex_count) {
    dynmesh_drawable drawable = {.handle = d->handle, .vertex_count = vertex_count};
    d->host.show(d->host.user, &(dynmesh_gpu_show_args){vertex_count ? &drawable : NULL, NULL});
}

static bool starts_with_junk(const desk *d) {
    uint32_t word;
    read_recorder(d->recorder, d->handle, 0, sizeof word, &word);
    return word != 0;
}

static void close_desk(desk *d, const char *violation) {
    if (violation) {
        assert_status(dynmesh_recorder_violation(d->recorder, &d->error), DYNMESH_BAD_ARGUMENT);
        assert_says(d->error, violation);
    } else {
        assert_no_violation(d->recorder);
    }
    dynmesh_recorder_destroy(d->recorder);
}

static void assert_rejected(desk *d, dynmesh_status answer, const char *violation) {
    assert_status(answer, DYNMESH_HOST_FAILED);
    assert_says(d->error, violation);
    close_desk(d, violation);
}

TEST(a_create_with_wrong_sizes_is_rejected) {
    const struct {
        dynmesh_gpu_create_args args;
        const char *violation;
    } cases[] = {
        {{&layout, 0, 12, {0, [8] = 24}, .name = ""}, "vertex_capacity is 0"},
        {{&layout, 12, 0, {144}, .name = ""}, "index_capacity is 0"},
        {{&layout, 12, 12, {0, [8] = 24}, .name = ""}, "array 0 is given 0 bytes"},
        {{&layout, 12, 12, {144, 4, [8] = 24}, .name = ""}, "array 1 is given 4 bytes"},
        {{&layout, 12, 3, {144, [8] = 6}, .name = ""}, "array 8 is given 6 bytes"},
        {{&layout, 12, 12, {144, [8] = 24}, .name = NULL}, "name is NULL"},
        {{&layout, 13, 12, {156, [8] = 24}, .name = ""}, "max_vertex_count"},
        {{&layout, 12, 102, {144, [8] = 204}, .name = ""}, "max_buffer_size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        desk d = open_desk((dynmesh_gpu_limits){.max_buffer_size = 200, .max_vertex_count = 12});
        assert_rejected(&d, create(&d, cases[i].args), cases[i].violation);
    }
}

TEST(a_write_with_wrong_ranges_is_rejected_and_touches_nothing) {
    const struct {
        dynmesh_gpu_range ranges[3];
        uint32_t count;
        const char *violation;
    } cases[] = {
        {{span(0, 0, 1)}, 0, "no ranges"},
        {{span(0, 0, 1), span(0, 4, 0)}, 2, "empty"},
        {{span(0, 0, 1), span(0, 6, 1), span(0, 3, 1)}, 3, "not sorted"},
        {{span(DYNMESH_INDICES, 0, 2), span(0, 0, 1)}, 2, "not sorted"},
        {{span(0, 0, 4), span(0, 3, 4)}, 2, "overlap"},
        {{span(0, 0, 1), span(DYNMESH_INDICES, 1, 2)}, 2, "not aligned"},
        {{span(0, 0, 1), span(DYNMESH_INDICES, 0, 3)}, 2, "not aligned"},
        {{span(0, 0, 13)}, 1, "outside the 144"},
        {{span(0, 0, 1), span(1, 0, 1)}, 2, "outside the 0 of array 1"},
        {{span(0, 0, 1), span(99, 0, 1)}, 2, "of array 99"},
        {{{0, 0, 1, 0, 8, zeros}}, 1, "are not 1 elements"},
        {{{0, 1, 1, 0, 12, zeros}}, 1, "are not 1 elements at 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        desk d = open_desk(no_limits);
        dynmesh_status answer = submit(&d, describe(&d, cases[i].ranges, cases[i].count));
        assert_true(starts_with_junk(&d));
        assert_int_equal(dynmesh_recorder_event_count(d.recorder), 1);
        assert_rejected(&d, answer, cases[i].violation);
    }
}

TEST(a_write_that_contradicts_itself_is_rejected) {
    const char *violations[] = {"ranges total 12", "layout", "another copy", "capacity"};
    for (size_t i = 0; i < COUNT_OF(violations); i++) {
        desk d = open_desk(no_limits);
        const dynmesh_gpu_range range = span(0, 0, 1);
        const dynmesh_layout other = {.strides = {16}};
        dynmesh_drawable drawable = {i == 2 ? NULL : d.handle, .index_count = i == 3 ? 15 : 12};
        dynmesh_gpu_write_args args = describe(&d, &range, 1);
        args.size += i == 0 ? 4 : 0;
        args.layout = i == 1 ? &other : &layout;
        args.drawable = &drawable;
        assert_rejected(&d, submit(&d, args), violations[i]);
    }
}

TEST(a_dead_handle_is_rejected_and_the_first_violation_is_kept) {
    desk d = open_desk(no_limits);
    destroy(&d, false);
    assert_status(write_one(&d, span(0, 0, 1)), DYNMESH_HOST_FAILED);
    destroy(&d, false);
    close_desk(&d, "write: the handle names no copy");
    d = open_desk(no_limits);
    destroy(&d, false);
    destroy(&d, true);
    close_desk(&d, "destroy: the handle names no copy");
    d = open_desk(no_limits);
    destroy(&d, false);
    show(&d, 3);
    close_desk(&d, "show: the handle names no copy");
}

TEST(a_write_beyond_the_declared_limits_is_rejected) {
    desk d = open_desk((dynmesh_gpu_limits){.whole_arrays = true});
    assert_rejected(&d, write_one(&d, span(0, 1, 11)), "whole_arrays");
    d = open_desk((dynmesh_gpu_limits){.whole_arrays = true});
    const dynmesh_gpu_range range = span(0, 0, 6);
    dynmesh_drawable drawable = {d.handle, .vertex_count = 6};
    dynmesh_gpu_write_args args = describe(&d, &range, 1);
    args.drawable = &drawable;
    assert_ok(submit(&d, args));
    drawable.vertex_count = 7;
    assert_rejected(&d, submit(&d, args), "whole_arrays");

    d = open_desk((dynmesh_gpu_limits){.frozen_arrays = 1});
    assert_rejected(&d, write_one(&d, span(0, 0, 11)), "written in part");
    d = open_desk((dynmesh_gpu_limits){.frozen_arrays = 1});
    assert_ok(write_one(&d, span(0, 0, 12)));
    assert_rejected(&d, write_one(&d, span(0, 0, 12)), "a second time");

    d = open_desk((dynmesh_gpu_limits){.max_index_16 = 9});
    dynmesh_gpu_range indices = span(DYNMESH_INDICES, 0, 2);
    indices.data = (const uint16_t[]){9, 10};
    assert_rejected(&d, write_one(&d, indices), "index 10 is above");
}

// Its copy was written in frame 1 and drawn in frame 2, and frame 3 is being recorded.
static desk open_busy_desk(bool idle_writes_only, uint64_t completed) {
    desk d = open_desk((dynmesh_gpu_limits){.idle_writes_only = idle_writes_only});
    dynmesh_recorder_set_frame(d.recorder, 1, 0);
    assert_ok(write_one(&d, span(0, 0, 12)));
    show(&d, 12);
    dynmesh_recorder_set_frame(d.recorder, 2, 1);
    dynmesh_recorder_draw(d.recorder);
    dynmesh_recorder_set_frame(d.recorder, 3, completed);
    return d;
}

TEST(a_busy_copy_can_be_written_only_if_the_host_allows_it) {
    desk d = open_busy_desk(true, 1);
    assert_rejected(&d, write_one(&d, span(0, 0, 1)), "frame 2 is drawing the copy");
    d = open_busy_desk(true, 2);
    assert_ok(write_one(&d, span(0, 0, 1)));
    close_desk(&d, NULL);
    d = open_busy_desk(false, 1);
    assert_ok(write_one(&d, span(0, 0, 1)));
    close_desk(&d, NULL);
}

TEST(a_copy_must_outlast_its_showing_and_its_frames) {
    for (uint64_t completed = 1; completed <= 2; completed++) {
        desk d = open_busy_desk(false, completed);
        show(&d, 0);
        dynmesh_recorder_draw(d.recorder);
        destroy(&d, false);
        close_desk(&d, completed == 1 ? "frame 2 uses the copy" : NULL);
    }
    desk d = open_busy_desk(false, 2);
    destroy(&d, false);
    dynmesh_recorder_draw(d.recorder);
    close_desk(&d, "still shown");
    d = open_busy_desk(false, 2);
    show(&d, 0);
    assert_ok(write_one(&d, span(0, 0, 1)));
    destroy(&d, false);
    close_desk(&d, "frame 3 uses the copy");
    d = open_busy_desk(false, 1);
    destroy(&d, true);
    close_desk(&d, NULL);
}

TEST(the_nth_call_fails_once_and_only_a_failed_write_leaves_junk) {
    desk d = open_desk(no_limits);
    assert_ok(dynmesh_recorder_inject(d.recorder, DYNMESH_EVENT_CREATE, 1, DYNMESH_RETRY, NULL));
    for (dynmesh_status fault = DYNMESH_RETRY; fault <= DYNMESH_HOST_FAILED; fault++) {
        assert_ok(dynmesh_recorder_inject(d.recorder, DYNMESH_EVENT_WRITE, 2, fault, NULL));
        assert_ok(write_one(&d, span(0, 0, 1)));
        assert_status(write_one(&d, span(0, 5, 1)), fault);
        assert_int_equal(starts_with_junk(&d), fault == DYNMESH_HOST_FAILED);
    }
    assert_ok(write_one(&d, span(0, 0, 1)));
    assert_ok(dynmesh_recorder_corrupt(d.recorder, d.handle, NULL));
    assert_true(starts_with_junk(&d));
    assert_status(create(&d, twelve), DYNMESH_RETRY);
    assert_ok(create(&d, twelve));
    assert_true(dynmesh_recorder_corrupt(d.recorder, NULL, NULL));
    assert_true(dynmesh_recorder_inject(d.recorder, DYNMESH_EVENT_DESTROY, 1, DYNMESH_RETRY, NULL));
    assert_true(dynmesh_recorder_inject(d.recorder, DYNMESH_EVENT_WRITE, 1, DYNMESH_BUSY, NULL));
    close_desk(&d, NULL);
}

TEST(a_lost_device_says_so_once_and_then_its_copies_are_dead) {
    desk d = open_busy_desk(false, 2);
    dynmesh_recorder_lose_device(d.recorder);
    assert_true(starts_with_junk(&d));
    assert_status(write_one(&d, span(0, 0, 1)), DYNMESH_DEVICE_LOST);
    assert_no_violation(d.recorder);
    assert_rejected(&d, write_one(&d, span(0, 0, 1)), "device that was lost");
    d = open_desk(no_limits);
    dynmesh_recorder_lose_device(d.recorder);
    destroy(&d, true);
    assert_ok(create(&d, twelve));
    close_desk(&d, NULL);
}

TEST(a_second_write_in_one_frame_is_rejected_if_the_host_allows_one) {
    desk d = open_desk((dynmesh_gpu_limits){.whole_arrays = true, .one_write_per_frame = true});
    for (uint64_t frame = 1; frame <= 2; frame++) {
        dynmesh_recorder_set_frame(d.recorder, frame, 0);
        assert_ok(write_one(&d, span(0, 0, 12)));
    }
    assert_rejected(&d, write_one(&d, span(0, 0, 12)), "frame 2 writes the copy again");
}

TEST(headroom_and_the_wrong_index_width_are_rejected_if_the_host_draws_all_of_a_copy) {
    const dynmesh_gpu_limits surfaces = {.exact_counts = true, .index_16_up_to = 12};
    const dynmesh_gpu_range range = span(0, 0, 12);
    for (uint32_t i = 0; i < 2; i++) {
        desk d = open_desk(surfaces);
        dynmesh_drawable drawable = {d.handle, .vertex_count = 12, .index_count = 12};
        dynmesh_gpu_write_args args = describe(&d, &range, 1);
        args.drawable = &drawable;
        assert_ok(submit(&d, args));
        *(i ? &drawable.vertex_count : &drawable.index_count) = 9;
        assert_rejected(&d, submit(&d, args), "despite exact_counts");
    }
    desk d = open_desk(surfaces);
    dynmesh_gpu_create_args args = twelve;
    args.vertex_capacity = 13;
    assert_rejected(&d, create(&d, args), "13 vertices have 16-bit indices");
    d = open_desk(surfaces);
    args = twelve;
    args.layout = &(dynmesh_layout){.strides = {12}, .index_format = DYNMESH_INDEX_32};
    assert_rejected(&d, create(&d, args), "12 vertices have 32-bit indices");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_create_with_wrong_sizes_is_rejected),
        cmocka_unit_test(a_write_with_wrong_ranges_is_rejected_and_touches_nothing),
        cmocka_unit_test(a_write_that_contradicts_itself_is_rejected),
        cmocka_unit_test(a_dead_handle_is_rejected_and_the_first_violation_is_kept),
        cmocka_unit_test(a_write_beyond_the_declared_limits_is_rejected),
        cmocka_unit_test(a_busy_copy_can_be_written_only_if_the_host_allows_it),
        cmocka_unit_test(a_copy_must_outlast_its_showing_and_its_frames),
        cmocka_unit_test(the_nth_call_fails_once_and_only_a_failed_write_leaves_junk),
        cmocka_unit_test(a_lost_device_says_so_once_and_then_its_copies_are_dead),
        cmocka_unit_test(a_second_write_in_one_frame_is_rejected_if_the_host_allows_one),
        cmocka_unit_test(
            headroom_and_the_wrong_index_width_are_rejected_if_the_host_draws_all_of_a_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
