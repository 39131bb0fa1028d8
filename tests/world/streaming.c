// What is loaded and dropped when, and within which limits.
#include "world/land.h"

TEST(the_nearest_chunks_start_first_within_the_job_and_load_limits) {
    land *t = land_new();
    t->desc.grid = DYNMESH_GRID_3D;
    t->desc.max_jobs = 3;
    t->desc.max_loads_per_update = 5;
    land_move(t, 1, AT(-40, 3, 9));
    land_start(t);
    double reached = 0;
    for (int frame = 0; frame < 200; frame++) {
        unsigned loads = t->calls[LOAD];
        assert_ok(land_frame(t));
        require(t->queue_count <= 3 && t->calls[LOAD] - loads <= 5);
        for (uint32_t i = 0; i < t->queue_count; i++) {
            require(land_distance(t, t->queue[i].coord) >= reached);
            reached = land_distance(t, t->queue[i].coord);
        }
        land_run_all(t, NULL);
    }
    assert_int_equal(t->readies, 2 * 33);
    land_close(t);
}

TEST(pacing_across_a_border_loads_and_meshes_nothing_twice) {
    land *t = land_start(land_new());
    for (int i = 0; i < 20; i++) {
        land_move(t, 0, AT(-(i % 2), 0, 0));
        land_settle(t);
    }
    assert_int_equal(t->unloads, 0);
    assert_int_equal(t->readies, 13 + 5);
    land_close(t);
}

TEST(unloading_waits_for_frames_and_jobs_and_cancels_those_left_behind) {
    land *t = land_start(land_new());
    land_settle(t);
    land_dig(t, HOME);
    assert_ok(land_frame(t));
    unsigned meshed = t->calls[MESH];
    t->viewer_count = 0;
    // The host's unload checks the frames and the inputs.
    for (int i = 0; i < 10; i++) {
        assert_ok(land_frame(t));
    }
    assert_int_equal(land_state(t, HOME), DYNMESH_CHUNK_ABSENT);
    land_run_all(t, NULL);
    land_play(t, 10, NULL);
    assert_int_equal(t->calls[MESH], meshed);
    dynmesh_world_counters counters = land_counters(t);
    assert_int_equal(counters.cancelled, 9);
    assert_int_equal(counters.loaded + counters.bytes_held + counters.jobs + counters.chunks, 0);
    assert_int_equal(dynmesh_gpu_get_counters(t->desc.gpu).bytes_held, 0);
    land_close(t);
}

TEST(an_update_publishes_within_its_limit_but_always_one_mesh) {
    for (uint32_t quads = 0; quads < 3; quads++) {
        land *t = land_new();
        t->desc.publish_budget = 100 * quads + 1; // a quad is 92 bytes
        land_start(t);
        uint32_t most = 0;
        for (int frame = 0; frame < 30; frame++) {
            uint32_t before = t->readies;
            land_play(t, 1, NULL);
            most = t->readies - before > most ? t->readies - before : most;
        }
        assert_int_equal(most, quads ? quads : 1);
        assert_int_equal(t->readies, 13);
        land_close(t);
    }
}

TEST(edits_are_published_whatever_the_limit) {
    land *t = land_new();
    t->desc.publish_budget = 1;
    land_settle(land_start(t));
    land_dig(t, AT(-2, 0, 0));
    land_dig(t, AT(2, 0, 0));
    land_play(t, 2, NULL);
    assert_int_equal(land_shown(t, AT(-2, 0, 0)) + land_shown(t, AT(2, 0, 0)), 2);
    land_close(t);
}

TEST(a_memory_limit_holds_and_still_shows_the_viewers_chunk) {
    for (size_t limit = 1; limit < 1000; limit *= 100) {
        land *t = land_new();
        t->desc.load_radius = 8;
        t->desc.max_memory = limit * DATA_SIZE;
        land_start(t);
        for (int x = 0; x < 40; x += 4) {
            land_move(t, 0, AT(x, 0, 0));
            land_play(t, 40, NULL);
            assert_in_range(land_counters(t).bytes_held, 1, (limit + 40) * DATA_SIZE);
            assert_true(land_shows_newest(t, AT(x, 0, 0)));
        }
        unsigned loads = t->calls[LOAD];
        land_play(t, 200, NULL);
        assert_int_equal(t->calls[LOAD], loads);
        land_close(t);
    }
}

TEST(the_radii_close_in_under_a_memory_limit_and_open_out_again) {
    land *t = land_new();
    t->desc.load_radius = t->desc.unload_radius = 3;
    t->desc.max_memory = (size_t)120 * DATA_SIZE; // enough for one viewer, but not for three
    land_move(t, 1, AT(50, 0, 0));
    land_move(t, 2, AT(-50, 0, 0));
    land_settle(land_start(t));
    assert_int_equal(land_state(t, AT(3, 0, 0)), DYNMESH_CHUNK_ABSENT);
    t->viewer_count = 1;
    land_settle(t);
    assert_int_equal(land_counters(t).chunks, 29);
    land_close(t);
}

TEST(a_ring_that_does_not_fit_is_neither_loaded_whole_nor_tried_for_ever) {
    for (size_t limit = 14; limit < 60; limit++) {
        land *t = land_new();
        t->desc.load_radius = 4;
        t->desc.max_loads_per_update = 100;
        t->desc.max_memory = limit * DATA_SIZE;
        land_start(t);
        for (int frame = 0; frame < 40; frame++) {
            land_play(t, 1, NULL);
            // The last chunk to be started may bring its neighbours in.
            require(land_counters(t).loaded <= limit + 8);
        }
        unsigned meshed = t->calls[MESH];
        land_play(t, 40, NULL);
        assert_int_equal(t->calls[MESH], meshed);
        land_close(t);
    }
}

TEST(an_idle_update_allocates_nothing_and_visits_no_chunk) {
    land *t = land_start(land_new());
    land_settle(t);
    land_dig(t, HOME);
    land_settle(t);
    size_t requests = t->heap.requests;
    uint64_t visited = land_counters(t).chunks_visited;
    require(visited);
    t->viewers[0][0] += 1;
    land_play(t, 100, NULL);
    assert_int_equal(t->heap.requests, requests);
    assert_int_equal(land_counters(t).chunks_visited, visited);
    land_close(t);
}

TEST(a_load_that_is_under_way_is_no_failure) {
    land *t = land_start(land_new());
    t->load_failure = DYNMESH_RETRY;
    t->fail_every[LOAD] = 1;
    for (int i = 0; i < 10; i++) {
        unsigned loads = t->calls[LOAD];
        assert_ok(land_frame(t));
        require(t->calls[LOAD] > loads);
    }
    t->fail_every[LOAD] = 0;
    land_settle(t);
    assert_int_equal(land_counters(t).failures, 0);
    land_close(t);
}

// A ball on the border between two quads.
static dynmesh_status touch_ground(land *t) {
    const dynmesh_capsule ball = {{0, 1.25F, 4}, {0, 1.25F, 4}, 0.5F};
    dynmesh_world_contact contacts[4];
    dynmesh_list_result found;
    dynmesh_status status = dynmesh_world_capsule_contacts(t->world, (const double[3]){0}, &ball, 4,
                                                           contacts, &found, NULL);
    require(!status || status == DYNMESH_OUT_OF_MEMORY || status == DYNMESH_PENDING);
    require(!status || t->heap.failures > 0);
    require(found.count == (status ? 0 : 2) && found.total == found.count);
    return status;
}

// Returns whether the allocation that was to fail was reached.
static bool survives(size_t fail_at, bool keep_failing, bool amends) {
    land *t = land_new();
    t->desc.host.amend = amends ? land_amend : NULL;
    t->desc.load_radius = 1;
    t->heap.fail_at = fail_at;
    t->heap.keep_failing = keep_failing;
    dynmesh_status status = dynmesh_world_create(&t->desc, &t->world, NULL);
    if (status) {
        assert_status(status, DYNMESH_OUT_OF_MEMORY);
    } else {
        land_play(t, 4, NULL);
        touch_ground(t);
        if (land_cell(t, HOME)->loaded) {
            land_dig(t, HOME);
        }
        land_play(t, 3, NULL);
        dynmesh_world_hit hit;
        status = dynmesh_world_cast_ray(t->world, t->viewers[0],
                                        &(dynmesh_ray){.direction = {0, -1, 0}}, &hit, NULL);
        require(status ? t->heap.failures > 0 : hit.local.found);
        touch_ground(t);
        require(t->heap.failures > 0 || land_counters(t).amended == (amends ? 5 : 0));
        land_move(t, 0, AT(2, 0, 0));
        land_play(t, 3, NULL);
        t->heap.fail_at = 0;
        t->heap.keep_failing = false;
        land_settle(t);
        land_move(t, 0, HOME);
        land_settle(t);
        assert_ok(touch_ground(t));
    }
    bool reached = t->heap.failures > 0;
    land_close(t);
    return reached;
}

TEST(every_allocation_can_fail_and_the_world_recovers) {
    for (int amends = 0; amends < 2; amends++) {
        size_t n = 1;
        while (survives(n, false, amends) && survives(n, true, amends)) {
            n++;
        }
        require(n > 20);
    }
}

// ---- A host that refuses some chunks for ever --------------------------------------------------

static bool east_is_newest(land *t, int32_t middle) {
    bool all = true;
    for (int32_t i = 0; i < 17 * 17; i++) {
        const dynmesh_coord at = AT(middle + i % 17 - 8, 0, i / 17 - 8);
        all = all && (land_distance(t, at) > 64 || land_shows_newest(t, at));
    }
    return all;
}

static void mark_west(land *t) {
    assert_ok(dynmesh_world_mark_dirty(t->world, (const double[]){-999, 0, -999},
                                       (const double[]){40 * SIDE, 0, 999}, NULL));
}

// The frames until a viewer who arrives in the east has all its chunks, while the west, which is
// meshed and marked first if `edited`, gets this answer from one callback.
static uint32_t frames_to_fill_east(int callback, dynmesh_status answer, bool edited) {
    land *t = land_new();
    t->desc.load_radius = t->desc.max_jobs = 8;
    t->desc.host.amend = callback == AMEND ? land_amend : NULL;
    land_start(t);
    if (edited) {
        land_settle(t);
        mark_west(t);
    }
    t->refuses = land_is_west;
    t->refusal[callback] = answer;
    land_play(t, edited ? 100 : 0, NULL);
    land_move(t, 1, AT(100, 0, 0));
    uint32_t frames = 0;
    for (; !east_is_newest(t, 100); frames++) {
        require(frames < 1000);
        unsigned loads = t->calls[LOAD];
        unsigned captures = t->calls[CAPTURE];
        uint64_t visited = land_counters(t).chunks_visited;
        land_play(t, 1, NULL);
        require(t->calls[LOAD] - loads <= 2 * 32 && t->calls[CAPTURE] - captures <= 8 + 2 * 40);
        require(!frames || land_counters(t).chunks_visited - visited <= 150);
    }
    land_dig(t, AT(100, 0, 0));
    land_play(t, 4, NULL);
    assert_true(east_is_newest(t, 100));
    t->refuses = NULL;
    land_settle(t);
    land_close(t);
    return frames;
}

TEST(work_that_is_always_refused_starves_no_other_and_is_bounded_in_each_update) {
    const uint32_t healthy = frames_to_fill_east(LOAD, DYNMESH_OK, false);
    for (int callback = LOAD; callback <= AMEND; callback++) {
        for (int i = 0; i < 4; i++) {
            dynmesh_status answer = i % 2 ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
            assert_in_range(frames_to_fill_east(callback, answer, i / 2), 1, 2 * healthy);
        }
    }
}

static bool is_west_but_not_at_home(dynmesh_coord coord) {
    return land_is_west(coord) && (abs(coord.x) > 1 || abs(coord.z) > 1);
}

static bool is_west_but_not_at_the_rim(dynmesh_coord coord) {
    return land_is_west(coord) && (abs(coord.x - 16) > 1 || abs(coord.z) > 1);
}

TEST(among_many_slow_loads_each_has_its_turn_and_near_ones_come_soonest) {
    land *t = land_new();
    t->desc.load_radius = 16;
    t->refuses = land_is_west;
    t->refusal[LOAD] = DYNMESH_RETRY;
    land_play(land_start(t), 100, NULL);
    t->refuses = is_west_but_not_at_home;
    land_play(t, 4, NULL);
    assert_int_equal(land_state(t, HOME), DYNMESH_CHUNK_READY);
    t->refuses = is_west_but_not_at_the_rim;
    land_play(t, 300, NULL);
    assert_int_equal(land_state(t, AT(16, 0, 0)), DYNMESH_CHUNK_READY);
    land_close(t);
}

TEST(saves_that_are_always_refused_do_not_stop_other_chunks_from_unloading) {
    for (int fails = 0; fails < 2; fails++) {
        land *t = land_new();
        t->desc.load_radius = 8;
        t->desc.max_loads_per_update = 8;
        t->refuses = land_is_west;
        t->refusal[SAVE] = fails ? DYNMESH_HOST_FAILED : DYNMESH_RETRY;
        land_settle(land_start(t));
        mark_west(t);
        uint64_t west = land_counters(t).unsaved;
        land_move(t, 0, AT(100, 0, 0));
        land_settle(t);
        land_dig(t, AT(100, 0, 0));
        t->viewer_count = 0;
        for (int frame = 0; frame < 40; frame++) {
            unsigned saves = t->calls[SAVE];
            land_play(t, 1, NULL);
            require(t->calls[SAVE] - saves <= 4 * 8);
        }
        assert_int_equal(land_counters(t).loaded, west);
        t->refuses = NULL;
        land_play(t, 100, NULL);
        assert_int_equal(land_counters(t).loaded, 0);
        land_close(t);
    }
}

TEST(a_chunk_that_is_always_refused_does_not_keep_the_radii_closed_in) {
    land *t = land_new();
    t->desc.load_radius = t->desc.unload_radius = 3;
    t->desc.max_memory = (size_t)120 * DATA_SIZE;
    t->refuses = land_is_home;
    t->refusal[MESH] = DYNMESH_HOST_FAILED;
    land_move(t, 1, AT(50, 0, 0));
    land_move(t, 2, AT(-50, 0, 0));
    land_play(land_start(t), 50, NULL);
    assert_int_equal(land_state(t, AT(3, 0, 0)), DYNMESH_CHUNK_ABSENT);
    t->viewer_count = 1;
    land_play(t, 50, NULL);
    assert_int_equal(land_state(t, AT(3, 0, 0)), DYNMESH_CHUNK_READY);
    land_close(t);
}

// ---- What a call costs -------------------------------------------------------------------------

enum { MOVE, REORDER, MARK, SAVE_ONE, COSTS };

static void measure_costs(uint32_t viewers, uint64_t costs[COSTS]) {
    land *t = land_new();
    for (uint32_t i = 0; i < viewers; i++) {
        land_move(t, i, AT(20 * (int32_t)i, 0, 0));
    }
    land_settle(land_start(t));
    for (int cost = 0; cost < COSTS; cost++) {
        uint64_t before = land_counters(t).chunks_visited;
        if (cost == MARK) {
            land_dig(t, HOME);
        } else if (cost == SAVE_ONE) {
            assert_ok(dynmesh_world_save(t->world, NULL));
        } else {
            for (uint32_t i = 0; i < viewers; i++) {
                land_move(t, cost == MOVE ? i : viewers - 1 - i, AT(20 * (int32_t)i, 0, i == 0));
            }
            land_settle(t);
        }
        costs[cost] = land_counters(t).chunks_visited - before;
    }
    land_close(t);
}

TEST(a_move_a_mark_and_a_save_cost_the_same_among_64_viewers_as_for_one) {
    uint64_t one[COSTS];
    uint64_t many[COSTS];
    measure_costs(1, one);
    measure_costs(DYNMESH_MAX_VIEWERS, many);
    assert_memory_equal(many, one, sizeof one);
    require(one[MOVE] > 0 && one[REORDER] == 0 && one[MARK] > 0 && one[SAVE_ONE] == 1);
}

TEST(a_mark_does_not_cost_the_chunks_that_were_marked_before_it) {
    land *t = land_new();
    t->desc.load_radius = 12;
    land_settle(land_start(t));
    mark_west(t);
    uint64_t before = land_counters(t).chunks_visited;
    land_dig(t, HOME);
    assert_int_equal(land_counters(t).chunks_visited - before, 9);
    land_close(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_chunks_start_first_within_the_job_and_load_limits),
        cmocka_unit_test(pacing_across_a_border_loads_and_meshes_nothing_twice),
        cmocka_unit_test(unloading_waits_for_frames_and_jobs_and_cancels_those_left_behind),
        cmocka_unit_test(an_update_publishes_within_its_limit_but_always_one_mesh),
        cmocka_unit_test(edits_are_published_whatever_the_limit),
        cmocka_unit_test(a_memory_limit_holds_and_still_shows_the_viewers_chunk),
        cmocka_unit_test(the_radii_close_in_under_a_memory_limit_and_open_out_again),
        cmocka_unit_test(a_ring_that_does_not_fit_is_neither_loaded_whole_nor_tried_for_ever),
        cmocka_unit_test(an_idle_update_allocates_nothing_and_visits_no_chunk),
        cmocka_unit_test(a_load_that_is_under_way_is_no_failure),
        cmocka_unit_test(every_allocation_can_fail_and_the_world_recovers),
        cmocka_unit_test(
            work_that_is_always_refused_starves_no_other_and_is_bounded_in_each_update),
        cmocka_unit_test(among_many_slow_loads_each_has_its_turn_and_near_ones_come_soonest),
        cmocka_unit_test(saves_that_are_always_refused_do_not_stop_other_chunks_from_unloading),
        cmocka_unit_test(a_chunk_that_is_always_refused_does_not_keep_the_radii_closed_in),
        cmocka_unit_test(a_move_a_mark_and_a_save_cost_the_same_among_64_viewers_as_for_one),
        cmocka_unit_test(a_mark_does_not_cost_the_chunks_that_were_marked_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
