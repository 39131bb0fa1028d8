// What a mirror is aimed at: snapshots, other meshes, nothing, and meshes that move together.
#include "gpu/rig.h"

#include <pthread.h>

static const dynmesh_layout points = {.primitive = DYNMESH_POINTS};
static const dynmesh_gpu_limits no_limits;

TEST(a_mirror_shows_the_snapshot_it_is_given_whether_older_or_of_another_mesh) {
    rig t;
    rig_open(&t, make_mesh(points, 100, 0), no_limits);
    dynmesh_mesh *meshes[] = {t.mesh, make_mesh(points, 100, 0),
                              make_mesh((dynmesh_layout){.strides = {12, 4}}, 99, 0)};
    const dynmesh_snapshot *versions[9];
    for (uint32_t i = 0; i < 9; i++) { // the three meshes have the same version numbers
        move_vertex(meshes[i % 3], 10 * i, 1);
        versions[i] = dynmesh_acquire(meshes[i % 3]);
    }
    dynmesh_destroy(meshes[1]);
    dynmesh_destroy(meshes[2]);
    for (size_t pair = 0; pair < 81; pair++) {
        const dynmesh_snapshot *from = versions[pair / 9];
        const dynmesh_snapshot *to = versions[pair % 9];
        dynmesh_mirror_set_snapshot(t.mirror, from);
        assert_ok(rig_frame(&t, 0));
        dynmesh_mirror_set_snapshot(t.mirror, to);
        rig_assert_shows(&t, t.mirror, from);
        assert_ok(rig_frame(&t, 0));
        rig_assert_shows(&t, t.mirror, to);
        assert_int_equal(rig_bytes(&t) == 0, from == to);
    }
    for (size_t i = 0; i < 9; i++) {
        dynmesh_release(versions[i]);
    }
    move_vertex(t.mesh, 99, 1);
    dynmesh_mirror_set_mesh(t.mirror, t.mesh);
    rig_sync(&t);
    rig_close(&t);
}

TEST(a_mirror_that_lets_go_frees_the_mesh_and_needs_data_after_a_loss) {
    test_heap heap = {0};
    dynmesh_mesh *chunk;
    dynmesh_desc desc = {.layout = points, .allocator = heap_allocator(&heap)};
    assert_ok(dynmesh_create(&desc, &chunk, NULL));
    resize_mesh(chunk, 300, 0);
    move_vertex(chunk, 7, 1);
    rig t;
    rig_open(&t, make_mesh(points, 300, 0), no_limits);
    move_vertex(t.mesh, 7, 1); // the chunk's twin
    dynmesh_mirror_set_mesh(t.mirror, chunk);
    dynmesh_mirror_detach(t.mirror);
    move_vertex(chunk, 8, 1);
    dynmesh_destroy(chunk);
    for (int frame = 0; frame < 3; frame++) {
        assert_true(heap.live_bytes > 300 * POINT_SIZE);
        assert_ok(rig_frame(&t, 100 * POINT_SIZE));
    }
    assert_heap_empty(&heap);
    rig_assert_current(&t, t.mirror, t.mesh);
    uint64_t chunk_id = dynmesh_mirror_drawable(t.mirror)->mesh_id;

    dynmesh_gpu_report_lost(t.gpu);
    assert_ok(rig_frame(&t, 0));
    assert_null(dynmesh_mirror_drawable(t.mirror));
    assert_status(dynmesh_mirror_status(t.mirror), DYNMESH_NEEDS_DATA);
    assert_status(rig_upload(&t), DYNMESH_NEEDS_DATA);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).mirrors_needing_data, 1);
    dynmesh_mirror_set_mesh(t.mirror, t.mesh);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).mirrors_needing_data, 0);
    rig_sync(&t);
    const dynmesh_snapshot *twin = dynmesh_acquire(t.mesh);
    require(dynmesh_mirror_drawable(t.mirror)->mesh_id == twin->mesh_id &&
            twin->mesh_id != chunk_id);
    dynmesh_release(twin);
    rig_close(&t);
}

TEST(one_mesh_serves_devices_that_run_at_their_own_pace) {
    const dynmesh_gpu_limits hosts[] = {{0}, {.whole_arrays = true}, {.idle_writes_only = true}};
    rng r = {3};
    dynmesh_mesh *mesh = make_mesh(random_layout(&r), 0, 0);
    rig devices[3];
    for (size_t i = 0; i < 3; i++) {
        rig_open(&devices[i], mesh, hosts[i]);
        devices[i].in_flight = i;
        devices[i].mesh = NULL;
    }
    for (int step = 0; step < 300; step++) {
        edit_at_random(mesh, &r);
        rig *t = &devices[random_below(&r, 3)];
        if (random_one_in(&r, 20)) {
            dynmesh_gpu_report_lost(t->gpu);
        }
        assert_ok(rig_frame(t, 0));
        rig_assert_current(t, t->mirror, mesh);
    }
    dynmesh_destroy(mesh);
    for (size_t i = 0; i < 3; i++) {
        rig_close(&devices[i]);
    }
}

// Three meshes of 100 points at equal versions, whose mirrors are a group.
typedef struct trio {
    rig t;
    dynmesh_group *group;
    dynmesh_mesh *meshes[3];
    dynmesh_mirror *mirrors[3];
    atomic_bool stop;
    atomic_bool failed;
} trio;

static void open_trio(trio *g) {
    rig_open(&g->t, make_mesh(points, 0, 0), no_limits);
    assert_ok(dynmesh_group_create(g->t.gpu, &g->group, NULL));
    for (size_t i = 0; i < 3; i++) {
        g->mirrors[i] = rig_add(&g->t, 100, &g->meshes[i]);
        assert_ok(dynmesh_mirror_set_group(g->mirrors[i], g->group, NULL));
    }
    assert_ok(rig_frame(&g->t, 0));
}

// Every x becomes the number of the version, less 1.
static dynmesh_status commit_trio(trio *g) {
    dynmesh_edit *edits[3];
    for (size_t i = 0; i < 3; i++) {
        edits[i] = paint(g->meshes[i], 100, (float)dynmesh_current_version(g->meshes[i]));
    }
    return dynmesh_edit_commit_all(edits, 3, NULL);
}

static uint64_t common_version(const trio *g) {
    uint64_t version = dynmesh_mirror_version(g->mirrors[0]);
    for (size_t i = 0; i < 3; i++) {
        const dynmesh_drawable *drawable = dynmesh_mirror_drawable(g->mirrors[i]);
        require(drawable && drawable->version == version);
        float xyz[300];
        read_recorder(g->t.recorder, drawable->handle, 0, sizeof xyz, xyz);
        for (size_t x = 0; x < 300; x += 3) {
            require(xyz[x] == (float)(version - 1));
        }
    }
    return version;
}

TEST(a_group_switches_in_one_frame_whatever_falls_between_its_members) {
    for (uint32_t i = 0; i < 12; i++) {
        trio g = {0};
        open_trio(&g);
        assert_ok(commit_trio(&g));
        dynmesh_status fault = i % 2 ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
        assert_ok(dynmesh_recorder_inject(g.t.recorder, (dynmesh_event_type)(i / 2 % 2), 1 + i / 4,
                                          fault, NULL));
        assert_status(dynmesh_upload_if_dirty(g.mirrors[1], NULL, NULL), fault);
        assert_int_equal(common_version(&g), 1);
        for (uint32_t left = 3 - i / 4; left > 0; left--) { // what was written is not sent again
            assert_ok(rig_frame(&g.t, 100 * POINT_SIZE));
            assert_int_equal(common_version(&g), left == 1 ? 2 : 1);
        }
        rig_close(&g.t);
    }
}

TEST(the_mirrors_of_a_destroyed_group_go_on_alone) {
    trio g = {0};
    open_trio(&g);
    assert_ok(commit_trio(&g));
    assert_ok(rig_frame(&g.t, 150 * POINT_SIZE));
    assert_int_equal(common_version(&g), 1);
    dynmesh_group_destroy(g.group);
    assert_ok(rig_frame(&g.t, 50 * POINT_SIZE));
    assert_in_range(dynmesh_gpu_get_counters(g.t.gpu).mirrors_behind, 1, 2);
    assert_ok(rig_frame(&g.t, 0));
    assert_int_equal(common_version(&g), 2);
    rig_close(&g.t);
}

static void *commit_until_stopped(void *user) {
    trio *g = user;
    while (!g->stop && !g->failed) {
        g->failed = commit_trio(g) != DYNMESH_OK;
    }
    return NULL;
}

TEST(neither_a_group_nor_acquire_all_sees_part_of_another_threads_commit) {
    static trio g; // a failed assertion leaves the thread running
    open_trio(&g);
    pthread_t thread;
    require(pthread_create(&thread, NULL, commit_until_stopped, &g) == 0);
    for (size_t frame = 0; !g.failed && (frame < 3000 || common_version(&g) < 3000); frame++) {
        dynmesh_mesh *listed[] = {g.meshes[2], NULL, g.meshes[0], g.meshes[1], g.meshes[2]};
        const dynmesh_snapshot *seen[5];
        dynmesh_acquire_all(listed, 5, seen);
        uint64_t version = seen[0]->version;
        for (size_t i = 0; i < 5; i++) {
            require(listed[i] ? seen[i]->version == version : !seen[i]);
            dynmesh_release(seen[i]);
        }
        assert_ok(rig_frame(&g.t, frame % 4 * 70 * POINT_SIZE));
        (void)common_version(&g);
    }
    g.stop = true;
    require(pthread_join(thread, NULL) == 0 && !g.failed);
    assert_ok(rig_frame(&g.t, 0));
    assert_int_equal(common_version(&g), dynmesh_current_version(g.meshes[0]));
    rig_close(&g.t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mirror_shows_the_snapshot_it_is_given_whether_older_or_of_another_mesh),
        cmocka_unit_test(a_mirror_that_lets_go_frees_the_mesh_and_needs_data_after_a_loss),
        cmocka_unit_test(one_mesh_serves_devices_that_run_at_their_own_pace),
        cmocka_unit_test(a_group_switches_in_one_frame_whatever_falls_between_its_members),
        cmocka_unit_test(the_mirrors_of_a_destroyed_group_go_on_alone),
        cmocka_unit_test(neither_a_group_nor_acquire_all_sees_part_of_another_threads_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
