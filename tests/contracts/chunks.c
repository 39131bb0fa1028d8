// world.h: layers, saving, retrying and unloading at the edges of their contracts.
#include "floor.h"

#include <dynmesh/testing.h>

static const dynmesh_coord middle = {0, 0, 0};
static const double viewer[3] = {16, 16, 16};

static void start(floors *host, dynmesh_world_desc desc) {
    assert_ok(dynmesh_world_create(&desc, &host->world, NULL));
    settle_at(host, viewer[0]);
}

// The distance to what a ray from (16, y, 16) hits, or -1.
static double distance_from(const floors *host, double y, float dx, float dy) {
    const dynmesh_ray ray = {.direction = {dx, dy, 0}};
    dynmesh_world_hit hit;
    assert_ok(dynmesh_world_cast_ray(host->world, (double[3]){16, y, 16}, &ray, &hit, NULL));
    return hit.local.found ? hit.distance : -1;
}

static void assert_close(double actual, double expected) {
    assert_true(actual > expected - 1e-4 && actual < expected + 1e-4);
}

TEST(a_ray_enters_and_leaves_a_worlds_layers_from_either_side) {
    floors host = {0};
    dynmesh_world_desc desc = floors_desc(&host);
    desc.first_layer = -1;
    desc.layer_count = 2;
    start(&host, desc);
    assert_close(distance_from(&host, 1000, 0, -1), 1000 - FLOOR);
    assert_close(distance_from(&host, -1000, 0, 1), 1000 - CHUNK + FLOOR);
    assert_close(distance_from(&host, FLOOR - 1, 0, -1), CHUNK - 1);
    assert_close(distance_from(&host, FLOOR + 1, 0, 1), -1);
    assert_close(distance_from(&host, FLOOR - CHUNK - 1, 0, -1), -1);
    assert_close(distance_from(&host, 1000, 0, 1), -1);
    assert_close(distance_from(&host, 1000, 1, 0), -1);
    assert_close(distance_from(&host, -1000, 1, 0), -1);
    dynmesh_world_destroy(host.world);
}

TEST(a_ray_or_capsule_meets_the_chunks_of_an_endless_world) {
    floors host = {0};
    start(&host, floors_desc(&host));
    // It crosses the chunk's bottom face before its side.
    assert_close(distance_from(&host, 0.5, 0.28F, -0.96F), (0.5 + CHUNK - FLOOR) / 0.96);
    const dynmesh_capsule ball = {.radius = 2};
    dynmesh_world_contact contact;
    dynmesh_list_result found;
    const double over[3] = {4, FLOOR - CHUNK + 1.5, 4};
    assert_ok(dynmesh_world_capsule_contacts(host.world, over, &ball, 1, &contact, &found, NULL));
    assert_true(found.total == 1 && contact.coord.y == -1);
    assert_close(contact.contact.depth, 0.5);
    const double under[3] = {4, FLOOR - 2.5, 4};
    assert_ok(dynmesh_world_capsule_contacts(host.world, under, &ball, 1, &contact, &found, NULL));
    assert_int_equal(found.total, 0);
    dynmesh_world_destroy(host.world);
}

TEST(a_changed_region_holds_a_point_that_no_float_can) {
    floors host = {0};
    start(&host, floors_desc(&host));
    const double point[3] = {0.1, 0.7, 16}; // as floats, one rounds up and one down
    assert_ok(dynmesh_world_mark_dirty(host.world, point, point, NULL));
    settle_at(&host, viewer[0]);
    const dynmesh_bounds changed = dynmesh_world_find(host.world, middle).changed;
    for (int axis = 0; axis < 3; axis++) {
        assert_true(changed.min[axis] <= point[axis] && point[axis] <= changed.max[axis]);
        assert_close(changed.min[axis], changed.max[axis]);
    }
    dynmesh_world_destroy(host.world);
}

TEST(a_host_that_cannot_save_keeps_its_edits_unless_it_discards_them) {
    for (uint64_t kept = 0; kept < 2; kept++) {
        floors host = {0};
        dynmesh_world_desc desc = floors_desc(&host);
        desc.discard_edits = !kept;
        start(&host, desc);
        const void *data = dynmesh_world_find(host.world, middle).data;
        touch_middle(&host);
        if (kept) {
            assert_bad_argument("host.save is NULL, so 1 edited", dynmesh_world_save, host.world);
        } else {
            assert_ok(dynmesh_world_save(host.world, NULL));
        }
        for (int update = 0; update < 10; update++) {
            assert_ok(dynmesh_world_update(host.world, NULL, 0, NULL));
        }
        const dynmesh_world_counters counters = dynmesh_world_get_counters(host.world);
        assert_true(counters.unsaved == kept && counters.loaded == kept);
        assert_ok(dynmesh_world_update(host.world, NULL, 0, NULL));
        assert_int_equal(dynmesh_world_get_counters(host.world).chunks_visited,
                         counters.chunks_visited);
        settle_at(&host, viewer[0]);
        assert_int_equal(dynmesh_world_find(host.world, middle).data == data, kept);
        dynmesh_world_destroy(host.world);
    }
}

static dynmesh_status save_as_told(void *user, dynmesh_coord coord, void *data,
                                   dynmesh_error *error) {
    (void)coord;
    (void)data;
    (void)error;
    const floors *host = user;
    assert_bad_argument("a callback cannot", dynmesh_world_save, host->world);
    return *(const dynmesh_status *)host->extra;
}

TEST(a_save_says_whether_the_host_was_busy_or_failed) {
    dynmesh_status answer = DYNMESH_RETRY;
    floors host = {.extra = &answer};
    dynmesh_world_desc desc = floors_desc(&host);
    desc.host.save = save_as_told;
    start(&host, desc);
    touch_middle(&host);
    assert_refused(DYNMESH_RETRY, "cannot save 1 chunks now", dynmesh_world_save, host.world);
    answer = DYNMESH_HOST_FAILED;
    assert_refused(DYNMESH_HOST_FAILED, "saving chunk (0, 0, 0) failed", dynmesh_world_save,
                   host.world);
    assert_int_equal(dynmesh_world_get_counters(host.world).unsaved, 1);
    answer = DYNMESH_OK;
    assert_ok(dynmesh_world_save(host.world, NULL));
    dynmesh_world_destroy(host.world);
}

static uint32_t updates_until_a_build(const floors *host) {
    uint32_t updates = 0;
    for (uint32_t builds = host->builds; builds == host->builds; updates++) {
        require(updates < 100);
        (void)dynmesh_world_update(host->world, viewer, 1, NULL);
    }
    return updates;
}

TEST(the_wait_after_a_failure_doubles_and_starts_again_after_a_success) {
    floors host = {0};
    start(&host, floors_desc(&host));
    for (int round = 0; round < 2; round++) {
        host.build_answer = DYNMESH_HOST_FAILED;
        touch_middle(&host);
        const uint32_t waits[] = {1, 2, 4, 8, 16, 32, 64, 64};
        for (size_t i = 0; i < COUNT_OF(waits); i++) {
            assert_int_equal(updates_until_a_build(&host), waits[i]);
        }
        host.build_answer = DYNMESH_OK;
        settle_at(&host, viewer[0]);
    }
    dynmesh_world_destroy(host.world);
}

static void keep_job(void *user, dynmesh_job *job, bool urgent) {
    (void)urgent;
    ((floors *)user)->extra = job;
}

// Stands in for a slow worker: the viewer leaves, and updates pass, while it is building.
static dynmesh_status build_slowly(void *user, const dynmesh_build_args *args,
                                   dynmesh_error *error) {
    (void)error;
    const floors *host = user;
    for (int update = 0; update < 4; update++) {
        assert_ok(dynmesh_world_update(host->world, NULL, 0, NULL));
    }
    assert_int_equal(dynmesh_world_get_counters(host->world).loaded, 1);
    assert_non_null(dynmesh_world_find(host->world, args->coord).data);
    return DYNMESH_OK;
}

TEST(a_chunk_stays_loaded_until_its_cancelled_job_has_ended) {
    floors host = {0};
    dynmesh_world_desc desc = floors_desc(&host);
    desc.host.submit = keep_job;
    desc.host.build = build_slowly;
    desc.max_jobs = 1;
    assert_ok(dynmesh_world_create(&desc, &host.world, NULL));
    assert_ok(dynmesh_world_update(host.world, viewer, 1, NULL));
    dynmesh_job_run(host.extra);
    assert_ok(dynmesh_world_update(host.world, NULL, 0, NULL));
    const dynmesh_world_counters counters = dynmesh_world_get_counters(host.world);
    assert_true(counters.loaded == 0 && counters.cancelled == 1 && counters.published == 0);
    dynmesh_world_destroy(host.world);
}

// A world that draws on a recorder. Its host's `extra` points back at it.
typedef struct stage {
    floors host;
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    uint64_t frame;
    uint32_t drawn_chunks_unloaded;
} stage;

// A copy's destroy is given the chunk's data, so it must come first.
static void unload_after_copies(void *user, dynmesh_coord coord, void *data) {
    (void)coord;
    stage *s = ((const floors *)user)->extra;
    uint32_t counts[3] = {0};
    for (size_t i = 0; i < dynmesh_recorder_event_count(s->recorder); i++) {
        const dynmesh_event *event = dynmesh_recorder_event(s->recorder, i);
        counts[event->type] += event->mirror_user == data;
    }
    assert_int_equal(counts[DYNMESH_EVENT_DESTROY], counts[DYNMESH_EVENT_CREATE]);
    s->drawn_chunks_unloaded += counts[DYNMESH_EVENT_CREATE] > 0;
}

static void open_stage(stage *s, dynmesh_gpu_limits limits) {
    *s = (stage){.host.extra = s, .frame = 2};
    assert_ok(
        dynmesh_recorder_create(&(dynmesh_recorder_desc){.limits = limits}, &s->recorder, NULL));
    const dynmesh_gpu_desc gpu = {.host = dynmesh_recorder_host(s->recorder)};
    assert_ok(dynmesh_gpu_create(&gpu, &s->gpu, NULL));
    dynmesh_world_desc desc = floors_desc(&s->host);
    desc.gpu = s->gpu;
    desc.host.unload = unload_after_copies;
    desc.discard_edits = true;
    assert_ok(dynmesh_world_create(&desc, &s->host.world, NULL));
}

// With three frames in flight. Returns the flush's status.
static dynmesh_status run_frame(stage *s, const double *viewers, uint32_t count) {
    s->frame++;
    dynmesh_recorder_set_frame(s->recorder, s->frame, s->frame - 3);
    assert_ok(dynmesh_gpu_begin_frame(s->gpu, s->frame, s->frame - 3, NULL));
    assert_ok(dynmesh_world_update(s->host.world, viewers, count, NULL));
    dynmesh_status status = dynmesh_gpu_flush(s->gpu, 0, NULL);
    dynmesh_recorder_draw(s->recorder);
    return status;
}

static void unload_all_and_close(stage *s) {
    for (int frame = 0; frame < 8; frame++) {
        assert_ok(run_frame(s, NULL, 0));
    }
    assert_int_equal(dynmesh_world_get_counters(s->host.world).loaded, 0);
    dynmesh_world_destroy(s->host.world);
    dynmesh_gpu_destroy(s->gpu);
    assert_ok(dynmesh_recorder_violation(s->recorder, NULL));
    dynmesh_recorder_destroy(s->recorder);
}

TEST(a_chunks_data_outlives_its_copies_on_the_gpu) {
    stage s;
    open_stage(&s, (dynmesh_gpu_limits){0});
    assert_ok(run_frame(&s, viewer, 1));
    unload_all_and_close(&s);
    assert_int_equal(s.drawn_chunks_unloaded, 7);
}

TEST(a_chunk_does_not_wait_for_the_frames_of_a_lost_device) {
    stage s;
    open_stage(&s, (dynmesh_gpu_limits){0});
    s.frame = 1000;
    assert_ok(run_frame(&s, viewer, 1));
    assert_ok(run_frame(&s, NULL, 0));
    assert_int_equal(s.drawn_chunks_unloaded, 0);
    dynmesh_gpu_report_lost(s.gpu);
    s.frame = 2;
    unload_all_and_close(&s);
    assert_int_equal(s.drawn_chunks_unloaded, 7);
}

TEST(a_mesh_that_the_gpu_cannot_take_does_not_hold_up_the_next) {
    stage s;
    open_stage(&s, (dynmesh_gpu_limits){.max_vertex_count = 6});
    assert_ok(run_frame(&s, viewer, 1));
    s.host.padding_triangles = 1;
    touch_middle(&s.host);
    assert_status(run_frame(&s, viewer, 1), DYNMESH_TOO_LARGE);
    assert_int_equal(dynmesh_world_find(s.host.world, middle).drawable->version, 1);
    s.host.padding_triangles = 0;
    touch_middle(&s.host);
    assert_ok(run_frame(&s, viewer, 1));
    assert_int_equal(dynmesh_world_find(s.host.world, middle).drawable->version, 3);
    unload_all_and_close(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ray_enters_and_leaves_a_worlds_layers_from_either_side),
        cmocka_unit_test(a_ray_or_capsule_meets_the_chunks_of_an_endless_world),
        cmocka_unit_test(a_changed_region_holds_a_point_that_no_float_can),
        cmocka_unit_test(a_host_that_cannot_save_keeps_its_edits_unless_it_discards_them),
        cmocka_unit_test(a_save_says_whether_the_host_was_busy_or_failed),
        cmocka_unit_test(the_wait_after_a_failure_doubles_and_starts_again_after_a_success),
        cmocka_unit_test(a_chunk_stays_loaded_until_its_cancelled_job_has_ended),
        cmocka_unit_test(a_chunks_data_outlives_its_copies_on_the_gpu),
        cmocka_unit_test(a_chunk_does_not_wait_for_the_frames_of_a_lost_device),
        cmocka_unit_test(a_mesh_that_the_gpu_cannot_take_does_not_hold_up_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
