// gpu.h: NULL and bad arguments, and what a device does at the edges of its contract.
#include "contract.h"

#include <dynmesh/testing.h>

typedef struct device {
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    dynmesh_mesh *mesh;
    dynmesh_mirror *mirror;
} device;

enum { VERTICES = 300, MESH_SIZE = VERTICES * 12 };

static device open_device(dynmesh_gpu_limits limits) {
    device d = {.mesh = make_strip(PLAIN_LAYOUT, VERTICES)};
    assert_ok(
        dynmesh_recorder_create(&(dynmesh_recorder_desc){.limits = limits}, &d.recorder, NULL));
    const dynmesh_gpu_desc desc = {.host = dynmesh_recorder_host(d.recorder)};
    assert_ok(dynmesh_gpu_create(&desc, &d.gpu, NULL));
    assert_ok(
        dynmesh_mirror_create(d.gpu, &(dynmesh_mirror_desc){.mesh = d.mesh}, &d.mirror, NULL));
    return d;
}

static device open_plain_device(void) {
    return open_device((dynmesh_gpu_limits){0});
}

static void close_device(const device *d) {
    dynmesh_gpu_destroy(d->gpu);
    assert_ok(dynmesh_recorder_violation(d->recorder, NULL));
    dynmesh_recorder_destroy(d->recorder);
    dynmesh_destroy(d->mesh);
}

static void assert_host_refused(const device *d, dynmesh_gpu_host host, const char *text) {
    dynmesh_gpu *gpu;
    assert_makes_nothing(gpu, text, dynmesh_gpu_create, &(dynmesh_gpu_desc){.host = host}, &gpu);
    assert_bad_argument(text, dynmesh_gpu_set_host, d->gpu, &host);
    assert_non_null(dynmesh_mirror_drawable(d->mirror));
}

TEST(a_bad_host_is_refused_and_the_old_one_stays) {
    device d = open_plain_device();
    assert_ok(dynmesh_gpu_flush(d.gpu, 0, NULL));
    const dynmesh_gpu_host good = dynmesh_recorder_host(d.recorder);
    dynmesh_gpu_host hosts[] = {good, good, good, good, good, good, good, good, good};
    hosts[0].create = NULL;
    hosts[1].write = NULL;
    hosts[2].destroy = NULL;
    hosts[3].limits.frozen_arrays = 1U << DYNMESH_MAX_ARRAYS;
    hosts[4].reserved[2] = 1;
    hosts[5].limits.reserved[4] = 1;
    hosts[6].limits.one_write_per_frame = true;
    hosts[7].limits.index_16_up_to = 65536;
    hosts[8].limits = (dynmesh_gpu_limits){.exact_counts = true, .index_16_up_to = 65537};
    assert_host_refused(&d, hosts[0], "host.create is NULL");
    assert_host_refused(&d, hosts[1], "host.write is NULL");
    assert_host_refused(&d, hosts[2], "host.destroy is NULL");
    assert_host_refused(&d, hosts[3], "frozen_arrays is 0x200");
    assert_host_refused(&d, hosts[4], "dynmesh_gpu_host.reserved");
    assert_host_refused(&d, hosts[5], "dynmesh_gpu_limits.reserved");
    assert_host_refused(&d, hosts[6], "one_write_per_frame needs whole_arrays");
    assert_host_refused(&d, hosts[7], "index_16_up_to needs exact_counts");
    assert_host_refused(&d, hosts[8], "index_16_up_to is 65537");
    assert_needs("gpu", dynmesh_gpu_set_host, NULL, &good);
    assert_needs("host", dynmesh_gpu_set_host, d.gpu, NULL);
    close_device(&d);
}

TEST(a_bad_description_makes_no_device) {
    device d = open_plain_device();
    dynmesh_gpu *gpu;
    dynmesh_gpu_desc desc = {.host = dynmesh_recorder_host(d.recorder)};
    assert_needs("gpu", dynmesh_gpu_create, &desc, NULL);
    assert_makes_nothing(gpu, "desc is NULL", dynmesh_gpu_create, NULL, &gpu);
    desc.allocator = half_an_allocator();
    assert_makes_nothing(gpu, HALF_AN_ALLOCATOR, dynmesh_gpu_create, &desc, &gpu);
    desc = (dynmesh_gpu_desc){.host = desc.host, .reserved[3] = 1};
    assert_makes_nothing(gpu, "dynmesh_gpu_desc.reserved", dynmesh_gpu_create, &desc, &gpu);
    close_device(&d);
}

TEST(bad_arguments_make_no_mirror_or_group) {
    device d = open_plain_device();
    dynmesh_mirror *mirror;
    dynmesh_mirror_desc desc = {.mesh = d.mesh};
    assert_needs("mirror", dynmesh_mirror_create, d.gpu, &desc, NULL);
    assert_makes_nothing(mirror, "gpu is NULL", dynmesh_mirror_create, NULL, &desc, &mirror);
    assert_makes_nothing(mirror, "desc is NULL", dynmesh_mirror_create, d.gpu, NULL, &mirror);
    desc = (dynmesh_mirror_desc){.reserved[3] = 1};
    assert_makes_nothing(mirror, "dynmesh_mirror_desc.reserved", dynmesh_mirror_create, d.gpu,
                         &desc, &mirror);
    desc = (dynmesh_mirror_desc){.priority = (dynmesh_priority)4};
    assert_makes_nothing(mirror, "unknown priority 4", dynmesh_mirror_create, d.gpu, &desc,
                         &mirror);
    dynmesh_group *group;
    assert_needs("group", dynmesh_group_create, d.gpu, NULL);
    assert_makes_nothing(group, "gpu is NULL", dynmesh_group_create, NULL, &group);
    close_device(&d);
}

TEST(a_group_takes_no_mirror_of_another_device) {
    device d = open_plain_device();
    device other = open_plain_device();
    dynmesh_mirror_desc desc = {.mesh = d.mesh};
    assert_ok(dynmesh_group_create(other.gpu, &desc.group, NULL));
    dynmesh_mirror *mirror;
    assert_makes_nothing(mirror, "of another dynmesh_gpu", dynmesh_mirror_create, d.gpu, &desc,
                         &mirror);
    assert_bad_argument("of another dynmesh_gpu", dynmesh_mirror_set_group, d.mirror, desc.group);
    close_device(&other);
    assert_ok(dynmesh_upload_if_dirty(d.mirror, NULL, NULL));
    close_device(&d);
}

TEST(a_null_device_or_mirror_is_refused_or_gives_nothing) {
    assert_needs("gpu", dynmesh_gpu_begin_frame, NULL, 1, 0);
    assert_needs("gpu", dynmesh_gpu_flush, NULL, 0);
    assert_needs("mirror", dynmesh_mirror_set_priority, NULL, DYNMESH_PRIORITY_LOW);
    assert_needs("mirror", dynmesh_mirror_set_group, NULL, NULL);
    dynmesh_upload_result upload = {.uploaded = true};
    assert_needs("mirror", dynmesh_upload_if_dirty, NULL, &upload);
    assert_true(!upload.uploaded && upload.version == DYNMESH_NO_VERSION);
    assert_status(dynmesh_mirror_status(NULL), DYNMESH_BAD_ARGUMENT);
    assert_null(dynmesh_mirror_drawable(NULL));
    assert_int_equal(dynmesh_gpu_get_counters(NULL).bytes_held, 0);
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 3);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_mirror_set_mesh(NULL, mesh);
    dynmesh_mirror_set_snapshot(NULL, now);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
    dynmesh_mirror_detach(NULL);
    dynmesh_mirror_destroy(NULL);
    dynmesh_group_destroy(NULL);
    dynmesh_gpu_report_failure(NULL, NULL);
    dynmesh_gpu_report_lost(NULL);
    dynmesh_gpu_destroy(NULL);
}

TEST(a_null_matrix_gives_zero_planes_and_a_null_frustum_sees_nothing) {
    const dynmesh_frustum zero = {{{0}}};
    const dynmesh_frustum frustum = dynmesh_frustum_from_matrix(NULL, DYNMESH_DEPTH_ZERO_TO_ONE);
    assert_memory_equal(&frustum, &zero, sizeof zero);
    const dynmesh_bounds box = {{0, 0, 0}, {1, 1, 1}};
    assert_true(dynmesh_frustum_sees(&frustum, &box));
    assert_false(dynmesh_frustum_sees(NULL, &box));
    assert_false(dynmesh_frustum_sees(&frustum, NULL));
}

TEST(a_null_mesh_or_snapshot_detaches_a_mirror_at_its_present_version) {
    device d = open_plain_device();
    dynmesh_mirror_set_mesh(d.mirror, NULL);
    set_height(d.mesh, 0, 1);
    assert_ok(dynmesh_gpu_flush(d.gpu, 0, NULL));
    assert_int_equal(dynmesh_mirror_version(d.mirror), 0);

    dynmesh_mirror_set_mesh(d.mirror, d.mesh);
    dynmesh_mirror_set_snapshot(d.mirror, NULL);
    set_height(d.mesh, 0, 2);
    assert_ok(dynmesh_gpu_flush(d.gpu, 0, NULL));
    assert_int_equal(dynmesh_mirror_version(d.mirror), 1);
    dynmesh_gpu_report_lost(d.gpu);
    assert_status(dynmesh_mirror_status(d.mirror), DYNMESH_NEEDS_DATA);
    close_device(&d);
}

static dynmesh_status fail_silently(void *user, const dynmesh_gpu_write_args *args,
                                    dynmesh_error *error) {
    (void)user;
    (void)args;
    (void)error;
    return DYNMESH_STALE;
}

TEST(a_host_need_not_show_or_give_reasons) {
    device d = open_plain_device();
    dynmesh_gpu_host host = dynmesh_recorder_host(d.recorder);
    host.show = NULL;
    assert_ok(dynmesh_gpu_set_host(d.gpu, &host, NULL));
    assert_ok(dynmesh_gpu_flush(d.gpu, 0, NULL));
    assert_non_null(dynmesh_mirror_drawable(d.mirror));
    host.write = fail_silently;
    assert_ok(dynmesh_gpu_set_host(d.gpu, &host, NULL));
    assert_refused(DYNMESH_HOST_FAILED, "write failed (mirror", dynmesh_gpu_flush, d.gpu, 0);
    close_device(&d);
}

TEST(a_lost_device_comes_back_without_the_old_ones_debt) {
    device d = open_device((dynmesh_gpu_limits){.whole_arrays = true});
    const size_t budget = MESH_SIZE / 10;
    assert_ok(dynmesh_gpu_flush(d.gpu, budget, NULL));
    assert_int_equal(dynmesh_gpu_get_counters(d.gpu).debt, MESH_SIZE - budget);
    dynmesh_gpu_report_lost(d.gpu);
    assert_null(dynmesh_mirror_drawable(d.mirror));
    assert_ok(dynmesh_gpu_flush(d.gpu, budget, NULL));
    assert_non_null(dynmesh_mirror_drawable(d.mirror));
    close_device(&d);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_host_is_refused_and_the_old_one_stays),
        cmocka_unit_test(a_bad_description_makes_no_device),
        cmocka_unit_test(bad_arguments_make_no_mirror_or_group),
        cmocka_unit_test(a_group_takes_no_mirror_of_another_device),
        cmocka_unit_test(a_null_device_or_mirror_is_refused_or_gives_nothing),
        cmocka_unit_test(a_null_matrix_gives_zero_planes_and_a_null_frustum_sees_nothing),
        cmocka_unit_test(a_null_mesh_or_snapshot_detaches_a_mirror_at_its_present_version),
        cmocka_unit_test(a_host_need_not_show_or_give_reasons),
        cmocka_unit_test(a_lost_device_comes_back_without_the_old_ones_debt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
