// What the back end puts in its buffers, and what it refuses.
#include "webgpu/device.h"
#include "webgpu/spy.h"

enum { FRAMES = 60 };

static void run_random_frames(web_device *d, uint64_t seed, size_t budget) {
    rng r = {seed};
    dynmesh_mesh *mesh = make_mesh(random_layout(&r), 0, 0);
    dynmesh_mirror *mirror = make_mirror(d->gpu, mesh);
    const dynmesh_snapshot *versions[FRAMES];
    for (size_t frame = 0; frame < FRAMES; frame++) {
        edit_at_random(mesh, &r);
        versions[frame] = dynmesh_acquire(mesh);
        assert_ok(dynmesh_gpu_flush(d->gpu, budget, NULL));
        assert_ok(dynmesh_webgpu_poll(d->webgpu, d->gpu, NULL));
        if (dynmesh_mirror_version(mirror) != DYNMESH_NO_VERSION) {
            size_t shown = frame;
            while (shown > 0 && versions[shown]->version != dynmesh_mirror_version(mirror)) {
                shown--;
            }
            assert_shows(mirror, versions[shown], web_read, d);
        }
    }
    assert_ok(dynmesh_gpu_flush(d->gpu, 0, NULL)); // ends any stream, at that stream's version
    web_sync(d, mirror, mesh);
    for (size_t frame = 0; frame < FRAMES; frame++) {
        dynmesh_release(versions[frame]);
    }
    dynmesh_mirror_destroy(mirror);
    dynmesh_destroy(mesh);
}

TEST(random_edits_show_a_committed_version_in_every_frame_under_any_budget) {
    static const size_t budgets[] = {0, 1000, 4096, 30000};
    web_device d;
    web_open(&d, 0);
    for (uint64_t seed = 0; seed < 12; seed++) {
        run_random_frames(&d, seed, budgets[seed % COUNT_OF(budgets)]);
    }
    dynmesh_gpu_counters counters = dynmesh_gpu_get_counters(d.gpu);
    assert_true(counters.writes > counters.uploads); // so some were streamed
    web_close(&d);
}

TEST(every_index_of_an_odd_number_of_16_bit_indices_can_be_written_alone) {
    web_device d;
    web_open(&d, 0);
    for (uint32_t count = 3; count <= 15; count += 6) {
        dynmesh_mesh *mesh =
            make_mesh((dynmesh_layout){.index_format = DYNMESH_INDEX_16}, 20, count);
        dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
        for (uint32_t i = count; i-- > 0;) {
            dynmesh_edit *edit = begin_edit(mesh);
            uint16_t *index = dynmesh_edit_write_indices(edit, i, 1);
            require(index);
            *index = (uint16_t)(i + 1);
            assert_ok(dynmesh_edit_commit(edit, NULL));
            web_sync(&d, mirror, mesh);
        }
        dynmesh_destroy(mesh);
    }
    web_close(&d);
}

TEST(a_handle_has_the_buffers_index_format_and_topology_of_its_layout) {
    static const WGPUIndexFormat formats[] = {WGPUIndexFormat_Undefined, WGPUIndexFormat_Uint16,
                                              WGPUIndexFormat_Uint32};
    static const WGPUPrimitiveTopology topologies[] = {WGPUPrimitiveTopology_TriangleList,
                                                       WGPUPrimitiveTopology_LineList,
                                                       WGPUPrimitiveTopology_PointList};
    const WGPUBufferUsage copying = WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    web_device d;
    web_open(&d, 0);
    for (uint32_t i = 0; i < 3; i++) {
        dynmesh_layout layout = {.index_format = (dynmesh_index_format)(2 * i),
                                 .primitive = (dynmesh_primitive)i};
        dynmesh_mesh *mesh = make_mesh(layout, 6, i ? 6 : 0);
        dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
        assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
        const dynmesh_webgpu_copy *copy = dynmesh_mirror_drawable(mirror)->handle;
        assert_int_equal(copy->index_format, formats[i]);
        assert_int_equal(copy->topology, topologies[i]);
        assert_int_equal(wgpuBufferGetUsage(copy->buffers[0]), copying | WGPUBufferUsage_Vertex);
        assert_null(copy->buffers[1]);
        WGPUBuffer indices = copy->buffers[DYNMESH_INDICES];
        assert_int_equal(indices ? wgpuBufferGetUsage(indices) : 0,
                         i ? copying | WGPUBufferUsage_Index : 0);
        assert_string_equal(spy_last_label(), i ? "rock indices" : "rock stream 0");
        dynmesh_destroy(mesh);
    }
    web_close(&d);
}

TEST(a_long_name_is_cut_between_characters) {
    web_device d;
    web_open(&d, 0);
    char name[301] = "";
    for (size_t i = 0; i < sizeof name - 1; i++) {
        name[i] = "\xE5\xB2\xA9"[i % 3];
    }
    dynmesh_mesh *mesh = make_mesh((dynmesh_layout){0}, 3, 0);
    dynmesh_mirror_desc desc = {.mesh = mesh, .name = name};
    dynmesh_mirror *mirror;
    assert_ok(dynmesh_mirror_create(d.gpu, &desc, &mirror, NULL));
    assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    assert_memory_equal(spy_last_label(), name, 78);
    assert_string_equal(spy_last_label() + 78, " stream 0");
    dynmesh_destroy(mesh);
    web_close(&d);
}

TEST(a_mesh_over_the_buffer_limit_is_refused_and_the_old_version_stays) {
    enum { MOST = 3000 };
    web_device d;
    web_open(&d, (uint64_t)MOST * 12);
    assert_int_equal(dynmesh_webgpu_host(d.webgpu).limits.max_buffer_size, MOST * 12);
    dynmesh_mesh *mesh = make_mesh((dynmesh_layout){.primitive = DYNMESH_POINTS}, MOST - 1, 0);
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    move_vertex(mesh, 7, 1);
    web_sync(&d, mirror, mesh);
    const dynmesh_snapshot *old = dynmesh_acquire(mesh);

    resize_mesh(mesh, MOST + 1, 0);
    dynmesh_error error;
    assert_status(dynmesh_gpu_flush(d.gpu, 0, &error), DYNMESH_TOO_LARGE);
    assert_says(error, "36000");
    assert_shows(mirror, old, web_read, &d);

    resize_mesh(mesh, MOST, 0);
    web_sync(&d, mirror, mesh);
    dynmesh_release(old);
    dynmesh_destroy(mesh);
    web_close(&d);
}

TEST(commands_that_are_not_yet_submitted_outlive_their_copy) {
    web_device d;
    web_open(&d, 0);
    dynmesh_mesh *mesh = make_mesh((dynmesh_layout){0}, 3, 0);
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    move_vertex(mesh, 0, 5);
    web_sync(&d, mirror, mesh);
    const dynmesh_webgpu_copy *copy = dynmesh_mirror_drawable(mirror)->handle;
    float x = 0;
    WGPUBuffer readable = web_readable(&d, sizeof x);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(d.device, NULL);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, copy->buffers[0], 0, readable, 0, sizeof x);
    dynmesh_mirror_destroy(mirror);
    web_fetch(&d, encoder, readable, sizeof x, &x);
    assert_true(x == 5);
    dynmesh_destroy(mesh);
    web_close(&d);
}

static void assert_refused(const dynmesh_webgpu_desc *desc, const char *text) {
    dynmesh_error error;
    dynmesh_webgpu *webgpu = (void *)&error;
    assert_status(dynmesh_webgpu_create(desc, &webgpu, &error), DYNMESH_BAD_ARGUMENT);
    assert_says(error, text);
    assert_null(webgpu);
}

TEST(bad_arguments_are_named) {
    web_device d;
    web_open(&d, 0);
    assert_refused(NULL, "desc is NULL");
    assert_refused(&(dynmesh_webgpu_desc){.queue = d.queue}, "desc.device");
    assert_refused(&(dynmesh_webgpu_desc){.device = d.device}, "desc.queue");
    dynmesh_webgpu_desc desc = {.device = d.device, .queue = d.queue};
    assert_status(dynmesh_webgpu_create(&desc, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    desc.reserved[3] = 1;
    assert_refused(&desc, "reserved");
    desc.extra_usage = WGPUBufferUsage_Storage | WGPUBufferUsage_MapRead;
    assert_refused(&desc, "extra_usage has the bits 0x1,");
    assert_status(dynmesh_webgpu_poll(NULL, d.gpu, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_webgpu_poll(d.webgpu, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_null(dynmesh_webgpu_host(NULL).user);
    dynmesh_webgpu_destroy(NULL);
    web_close(&d);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_show_a_committed_version_in_every_frame_under_any_budget),
        cmocka_unit_test(every_index_of_an_odd_number_of_16_bit_indices_can_be_written_alone),
        cmocka_unit_test(a_handle_has_the_buffers_index_format_and_topology_of_its_layout),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
        cmocka_unit_test(a_mesh_over_the_buffer_limit_is_refused_and_the_old_version_stays),
        cmocka_unit_test(commands_that_are_not_yet_submitted_outlive_their_copy),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return web_run(tests, COUNT_OF(tests));
}
