// Failures that WebGPU reports late, a lost device, and allocations that fail.
#include "hardening/sweep.h"
#include "webgpu/device.h"
#include "webgpu/spy.h"

typedef struct stage {
    web_device d;
    dynmesh_mesh *mesh;
    dynmesh_mirror *mirror;
} stage;

static dynmesh_mesh *make_rock(void) {
    dynmesh_layout layout = {.strides = {12, 4}, .index_format = DYNMESH_INDEX_16};
    dynmesh_mesh *mesh = make_mesh(layout, 900, 30);
    move_vertex(mesh, 800, 3);
    return mesh;
}

static void open_stage(stage *s) {
    web_open(&s->d, 0);
    s->mesh = make_rock();
    s->mirror = make_mirror(s->d.gpu, s->mesh);
    web_sync(&s->d, s->mirror, s->mesh);
}

static void close_stage(stage *s) {
    dynmesh_destroy(s->mesh);
    web_close(&s->d);
}

static dynmesh_status poll_stage(stage *s, dynmesh_error *error) {
    return dynmesh_webgpu_poll(s->d.webgpu, s->d.gpu, error);
}

// WebGPU rejects a write to a destroyed buffer, though the call returns as usual.
static void spoil_a_write(dynmesh_mirror *mirror, dynmesh_mesh *mesh, float x) {
    const dynmesh_webgpu_copy *copy = dynmesh_mirror_drawable(mirror)->handle;
    wgpuBufferDestroy(copy->buffers[0]);
    move_vertex(mesh, 1, x);
    assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    assert_ptr_equal(dynmesh_mirror_drawable(mirror)->handle, copy);
}

TEST(a_write_that_fails_late_is_made_good_with_no_new_edit) {
    stage s;
    open_stage(&s);
    dynmesh_mesh *other = make_rock();
    dynmesh_mirror *bystander = make_mirror(s.d.gpu, other);
    web_sync(&s.d, bystander, other);
    spoil_a_write(s.mirror, s.mesh, 1);
    spoil_a_write(s.mirror, s.mesh, 2);
    dynmesh_error error;
    assert_status(poll_stage(&s, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "'rock stream 0' label has been destroyed");
    assert_null(dynmesh_mirror_drawable(s.mirror));
    assert_non_null(dynmesh_mirror_drawable(bystander));
    assert_int_equal(dynmesh_gpu_get_counters(s.d.gpu).failures, 1);
    web_sync(&s.d, s.mirror, s.mesh);
    dynmesh_destroy(other);
    close_stage(&s);
}

TEST(a_page_that_fails_late_hides_every_copy_in_it_and_is_replaced) {
    stage s;
    web_sharing = true;
    open_stage(&s);
    web_sharing = false;
    dynmesh_mesh *other = make_rock();
    dynmesh_mesh *elsewhere = make_mesh((dynmesh_layout){.strides = {16}}, 3, 0);
    dynmesh_mirror *bystander = make_mirror(s.d.gpu, elsewhere);
    dynmesh_mirror *neighbours[3];
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        resize_mesh(other, 30 + (uint32_t)i, 30); // which also gives back some slots
        neighbours[i] = make_mirror(s.d.gpu, other);
        web_sync(&s.d, neighbours[i], other);
    }
    // With frames in flight the failed page stays, and must take no new copy.
    assert_ok(dynmesh_gpu_begin_frame(s.d.gpu, 1, 0, NULL));
    spoil_a_write(s.mirror, s.mesh, 1);
    dynmesh_error error;
    assert_status(poll_stage(&s, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "'small meshes stream 0' label has been destroyed");
    assert_null(dynmesh_mirror_drawable(s.mirror));
    assert_non_null(dynmesh_mirror_drawable(bystander));
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        assert_null(dynmesh_mirror_drawable(neighbours[i]));
    }
    web_sync(&s.d, s.mirror, s.mesh);
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        web_sync(&s.d, neighbours[i], other);
    }
    dynmesh_destroy(other);
    dynmesh_destroy(elsewhere);
    close_stage(&s);
}

TEST(a_create_that_fails_late_is_reported_and_never_drawn) {
    web_device d;
    web_open(&d, 4096);
    dynmesh_gpu_host unlimited = dynmesh_webgpu_host(d.webgpu);
    unlimited.limits.max_buffer_size = 0;
    assert_ok(dynmesh_gpu_set_host(d.gpu, &unlimited, NULL));
    dynmesh_mesh *mesh = make_rock();
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    for (int frame = 0; frame < 3; frame++) {
        assert_ok(dynmesh_gpu_flush(d.gpu, 0, NULL));
        dynmesh_error error;
        assert_status(dynmesh_webgpu_poll(d.webgpu, d.gpu, &error), DYNMESH_HOST_FAILED);
        assert_says(error, "wgpuDeviceCreateBuffer");
        assert_null(dynmesh_mirror_drawable(mirror));
    }
    resize_mesh(mesh, 30, 30);
    web_sync(&d, mirror, mesh);
    dynmesh_destroy(mesh);
    web_close(&d);
}

TEST(an_answer_from_another_thread_reaches_a_later_poll) {
    stage s;
    open_stage(&s);
    for (int round = 1; round <= 50; round++) {
        spy_hold_answers();
        spoil_a_write(s.mirror, s.mesh, (float)round);
        assert_ok(poll_stage(&s, NULL));
        spy_start_answering();
        int failures = poll_stage(&s, NULL) == DYNMESH_HOST_FAILED;
        spy_finish_answering();
        failures += poll_stage(&s, NULL) == DYNMESH_HOST_FAILED;
        assert_int_equal(failures, 1);
        assert_null(dynmesh_mirror_drawable(s.mirror));
        web_sync(&s.d, s.mirror, s.mesh);
    }
    close_stage(&s);
}

TEST(an_answer_about_a_destroyed_copy_leaves_its_successor_alone) {
    stage s;
    open_stage(&s);
    spy_hold_answers();
    spoil_a_write(s.mirror, s.mesh, 1);
    dynmesh_mirror_destroy(s.mirror);
    s.mirror = make_mirror(s.d.gpu, s.mesh);
    web_sync(&s.d, s.mirror, s.mesh);
    spy_start_answering();
    spy_finish_answering();
    assert_status(poll_stage(&s, NULL), DYNMESH_HOST_FAILED);
    assert_non_null(dynmesh_mirror_drawable(s.mirror));
    assert_int_equal(dynmesh_gpu_get_counters(s.d.gpu).failures, 0);
    close_stage(&s);
}

TEST(answers_may_come_before_during_or_after_the_end_of_the_back_end) {
    enum { BEFORE, DURING, AFTER };
    for (int when = BEFORE; when <= AFTER; when++) {
        stage s;
        open_stage(&s);
        spy_hold_answers();
        spoil_a_write(s.mirror, s.mesh, 1);
        if (when != AFTER) {
            spy_start_answering();
        }
        if (when == BEFORE) {
            spy_finish_answering();
        }
        dynmesh_gpu_destroy(s.d.gpu);
        dynmesh_webgpu_destroy(s.d.webgpu);
        s.d.gpu = NULL;
        s.d.webgpu = NULL;
        if (when == AFTER) {
            spy_start_answering();
        }
        if (when != BEFORE) {
            spy_finish_answering();
        }
        close_stage(&s);
    }
}

static void make_an_error_as_the_host(const web_device *d) {
    WGPUBufferDescriptor no_usage = {.label = {"expected", WGPU_STRLEN}, .size = 4};
    wgpuBufferRelease(wgpuDeviceCreateBuffer(d->device, &no_usage));
}

static void note_type(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView message,
                      void *result, void *unused) {
    (void)status, (void)message, (void)unused;
    *(WGPUErrorType *)result = type;
}

static WGPUErrorType pop_as_the_host(const web_device *d) {
    WGPUErrorType type = WGPUErrorType_Unknown;
    WGPUPopErrorScopeCallbackInfo answer = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = note_type, .userdata1 = &type};
    wgpuDevicePopErrorScope(d->device, answer);
    return type;
}

TEST(the_host_gets_its_own_errors_and_no_others) {
    stage s;
    open_stage(&s);
    wgpuDevicePushErrorScope(s.d.device, WGPUErrorFilter_Validation);
    spoil_a_write(s.mirror, s.mesh, 1);
    assert_int_equal(pop_as_the_host(&s.d), WGPUErrorType_NoError);
    assert_status(poll_stage(&s, NULL), DYNMESH_HOST_FAILED);

    wgpuDevicePushErrorScope(s.d.device, WGPUErrorFilter_Validation);
    make_an_error_as_the_host(&s.d);
    web_sync(&s.d, s.mirror, s.mesh);
    assert_int_equal(pop_as_the_host(&s.d), WGPUErrorType_Validation);

    make_an_error_as_the_host(&s.d);
    assert_int_equal(s.d.uncaptured, 1);
    s.d.uncaptured = 0;
    assert_ok(poll_stage(&s, NULL));
    close_stage(&s);
}

TEST(a_destroyed_device_is_replaced_with_no_new_edit) {
    stage s;
    open_stage(&s);
    wgpuDeviceDestroy(s.d.device);
    // The host has not heard yet, and uploads to the dead device.
    resize_mesh(s.mesh, 9000, 60);
    assert_ok(dynmesh_gpu_flush(s.d.gpu, 0, NULL));
    // wgpu-native 27 tells of it as a validation error, where the standard has the lost callback.
    dynmesh_error error;
    if (!s.d.lost) {
        assert_status(poll_stage(&s, &error), DYNMESH_HOST_FAILED);
        assert_says(error, "device is lost");
    }
    dynmesh_gpu_report_lost(s.d.gpu);
    assert_null(dynmesh_mirror_drawable(s.mirror));

    web_device next;
    web_open(&next, 0);
    dynmesh_gpu_destroy(next.gpu);
    next.gpu = s.d.gpu;
    s.d.gpu = NULL;
    dynmesh_gpu_host host = dynmesh_webgpu_host(next.webgpu);
    assert_ok(dynmesh_gpu_set_host(next.gpu, &host, NULL));
    web_close(&s.d);
    web_sync(&next, s.mirror, s.mesh);
    dynmesh_destroy(s.mesh);
    web_close(&next);
}

TEST(a_buffer_that_is_not_made_fails_the_create_and_leaks_nothing) {
    stage s;
    open_stage(&s);
    resize_mesh(s.mesh, 9000, 600);
    for (int nth = 1; nth <= 3; nth++) {
        spy_refuse_buffer(nth);
        dynmesh_error error;
        assert_status(dynmesh_gpu_flush(s.d.gpu, 0, &error), DYNMESH_HOST_FAILED);
        assert_says(error, "made no buffer");
        assert_int_equal(dynmesh_mirror_drawable(s.mirror)->vertex_count, 900);
    }
    web_sync(&s.d, s.mirror, s.mesh);
    close_stage(&s);
}

static web_device lender; // of its device and queue

static void live_one_life(void) {
    web_device d = lender;
    dynmesh_mesh *mesh = make_rock();
    dynmesh_webgpu_desc desc = {.device = d.device,
                                .queue = d.queue,
                                .extra_usage = WGPUBufferUsage_CopySrc,
                                .allocator = heap_allocator(&scarce),
                                .share_buffers = web_sharing};
    ATTEMPT(dynmesh_webgpu_create(&desc, &d.webgpu, &scarce_error), assert_null(d.webgpu));
    assert_ok(dynmesh_gpu_create(&(dynmesh_gpu_desc){.host = dynmesh_webgpu_host(d.webgpu)}, &d.gpu,
                                 NULL));
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    for (uint32_t vertices = 100; vertices <= 1600; vertices *= 4) {
        uint64_t shown = dynmesh_mirror_version(mirror);
        resize_mesh(mesh, vertices, 33);
        ATTEMPT_WITH(1U << DYNMESH_HOST_FAILED, dynmesh_gpu_flush(d.gpu, 0, &scarce_error),
                     assert_int_equal(dynmesh_mirror_version(mirror), shown));
        web_sync(&d, mirror, mesh);
    }
    dynmesh_gpu_destroy(d.gpu);
    dynmesh_webgpu_destroy(d.webgpu);
    dynmesh_destroy(mesh);
}

TEST(every_allocation_can_fail_in_turn) {
    web_open(&lender, 0);
    sweep(live_one_life, 3); // the back end and three copies
    web_sharing = true;
    sweep(live_one_life, 3);
    web_sharing = false;
    web_close(&lender);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_that_fails_late_is_made_good_with_no_new_edit),
        cmocka_unit_test(a_page_that_fails_late_hides_every_copy_in_it_and_is_replaced),
        cmocka_unit_test(a_create_that_fails_late_is_reported_and_never_drawn),
        cmocka_unit_test(an_answer_from_another_thread_reaches_a_later_poll),
        cmocka_unit_test(an_answer_about_a_destroyed_copy_leaves_its_successor_alone),
        cmocka_unit_test(answers_may_come_before_during_or_after_the_end_of_the_back_end),
        cmocka_unit_test(the_host_gets_its_own_errors_and_no_others),
        cmocka_unit_test(a_destroyed_device_is_replaced_with_no_new_edit),
        cmocka_unit_test(a_buffer_that_is_not_made_fails_the_create_and_leaks_nothing),
        cmocka_unit_test(every_allocation_can_fail_in_turn),
    };
    return web_run(tests, COUNT_OF(tests));
}
