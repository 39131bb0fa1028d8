// Radii, threads, viewers and coordinates below, at and past each limit in world.h.
#include "capped.h"
#include "world/land.h"

#include <float.h>

static land *capped_land(void) {
    land *t = land_new();
    t->desc.load_radius = 1;
    t->desc.allocator = capped_allocator();
    return t;
}

// Closes the land.
static dynmesh_status try_create(land *t) {
    restart_figures();
    dynmesh_status status = dynmesh_world_create(&t->desc, &t->world, NULL);
    require((t->world != NULL) == (status == DYNMESH_OK));
    land_close(t);
    if (status) {
        assert_refused_at_once();
    }
    return status;
}

static dynmesh_status try_radii(uint32_t load, uint32_t unload, uint32_t last_level) {
    land *t = capped_land();
    t->desc.load_radius = load;
    t->desc.unload_radius = unload;
    for (uint32_t i = 0; i < DYNMESH_MAX_LEVEL; i++) {
        t->desc.level_radii[i] = i + 1 < DYNMESH_MAX_LEVEL ? i + 1 : last_level;
    }
    return try_create(t);
}

TEST(the_largest_radii_are_taken_and_one_more_is_not) {
    const uint32_t most = DYNMESH_MAX_RADIUS;
    assert_ok(try_radii(most - 1, 0, 0));
    assert_ok(try_radii(most, 2 * most, 2 * most));
    assert_status(try_radii(most + 1, 0, 0), DYNMESH_TOO_LARGE);
    // The square of the second is 0 in 32 bits, and so is the third plus the default margin.
    const uint32_t past[] = {2 * most + 1, 1U << 16, UINT32_MAX - 1, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(past); i++) {
        assert_status(try_radii(past[i], 0, 0), DYNMESH_TOO_LARGE);
        assert_status(try_radii(most, past[i], 0), DYNMESH_TOO_LARGE);
        assert_status(try_radii(most, 0, past[i]), DYNMESH_BAD_ARGUMENT);
    }
}

TEST(a_ball_of_millions_of_chunks_stops_at_the_first_refusal) {
    capped.cap = 1 << 20;
    land *t = capped_land();
    t->desc.grid = DYNMESH_GRID_3D;
    t->desc.load_radius = DYNMESH_MAX_RADIUS;
    land_start(t);
    assert_status(land_frame(t), DYNMESH_OUT_OF_MEMORY);
    assert_says(t->error, "out of memory");
    assert_in_range(capped.refusals, 1, 100);
    assert_in_range(capped.granted, 1, 2 * capped.cap);
    assert_in_range(land_counters(t).chunks_visited, 1, 20000);
    land_close(t);
}

static dynmesh_status try_threads(uint32_t count) {
    land *t = capped_land();
    t->desc.host.submit = NULL;
    t->desc.thread_count = count;
    return try_create(t);
}

TEST(a_pool_has_up_to_64_threads) {
#ifndef __EMSCRIPTEN__ // where each thread is a whole JavaScript runtime
    assert_ok(try_threads(64));
#endif
    assert_status(try_threads(65), DYNMESH_TOO_LARGE);
    assert_status(try_threads(UINT32_MAX), DYNMESH_TOO_LARGE);
}

TEST(the_most_viewers_are_all_served_and_one_more_is_refused_unread) {
    land *t = land_start(capped_land());
    double viewers[DYNMESH_MAX_VIEWERS][3] = {{0}};
    for (int i = 0; i < (int)DYNMESH_MAX_VIEWERS; i++) {
        viewers[i][0] = 10.0 * SIDE * i;
    }
    const uint32_t past[] = {DYNMESH_MAX_VIEWERS + 1, UINT32_MAX / 3 + 1, UINT32_MAX};
    restart_figures();
    for (size_t i = 0; i < COUNT_OF(past); i++) {
        assert_status(dynmesh_world_update(t->world, (const double *)viewers, past[i], NULL),
                      DYNMESH_TOO_LARGE);
    }
    assert_int_equal(capped.largest, 0);
    for (uint32_t count = DYNMESH_MAX_VIEWERS - 1; count <= DYNMESH_MAX_VIEWERS; count++) {
        assert_ok(dynmesh_world_update(t->world, (const double *)viewers, count, NULL));
        assert_int_equal(land_counters(t).chunks, 5 * count);
    }
    land_close(t);
}

TEST(a_viewer_may_stand_in_the_farthest_chunks_and_not_beyond) {
    land *t = capped_land();
    t->desc.grid = DYNMESH_GRID_3D;
    land_start(t);
    for (int32_t sign = -1; sign <= 1; sign += 2) {
        int32_t edge = sign * DYNMESH_MAX_COORD;
        land_move(t, 0, AT(edge, edge, edge));
        land_settle(t);
        assert_int_equal(land_counters(t).chunks, 7);
        const double past[] = {(edge + sign + 0.5) * SIDE, sign * 0x1p32 * SIDE,
                               sign * 0x1p64 * SIDE, sign * DBL_MAX};
        restart_figures();
        for (size_t i = 0; i < 3 * COUNT_OF(past); i++) {
            double viewer[3] = {0};
            viewer[i % 3] = past[i / 3];
            assert_status(dynmesh_world_update(t->world, viewer, 1, NULL), DYNMESH_TOO_LARGE);
        }
        assert_int_equal(capped.largest, 0);
        assert_true(land_shows_newest(t, AT(edge, edge, edge)));
    }
    land_close(t);
}

TEST(a_box_whose_chunks_cannot_be_counted_costs_those_that_there_are) {
    const double reaches[] = {0x1p15 * SIDE, 0x1p31 * SIDE, 1e30};
    for (size_t i = 0; i < COUNT_OF(reaches); i++) {
        land *t = capped_land();
        t->desc.grid = DYNMESH_GRID_3D;
        land_settle(land_start(t));
        const double r = reaches[i];
        restart_figures();
        assert_ok(
            dynmesh_world_mark_dirty(t->world, (double[]){-r, -r, -r}, (double[]){r, r, r}, NULL));
        assert_int_equal(land_counters(t).unsaved, land_counters(t).loaded);
        dynmesh_list_result found;
        assert_status(dynmesh_world_capsule_contacts(t->world, (double[3]){0},
                                                     &(dynmesh_capsule){.radius = (float)r}, 0,
                                                     NULL, &found, NULL),
                      DYNMESH_PENDING);
        assert_int_equal(capped.largest, 0);
        land_settle(t);
        land_close(t);
    }
}

TEST(the_largest_quotas_and_layers_do_not_wrap) {
    const uint32_t quotas[] = {1U << 31, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(quotas); i++) {
        land *t = capped_land();
        t->desc.grid = DYNMESH_GRID_3D;
        t->desc.first_layer = -2;
        t->desc.layer_count = t->desc.max_jobs = t->desc.max_loads_per_update = quotas[i];
        t->desc.publish_budget = SIZE_MAX - 1;
        restart_figures();
        land_settle(land_start(t));
        uint64_t loaded = land_counters(t).loaded;
        land_move(t, 0, AT(100, 0, 0));
        land_settle(t);
        assert_int_equal(t->unloads, loaded);
        assert_in_range(capped.largest, 1, SMALL);
        land_close(t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CAPPED_TEST(the_largest_radii_are_taken_and_one_more_is_not),
        CAPPED_TEST(a_ball_of_millions_of_chunks_stops_at_the_first_refusal),
        CAPPED_TEST(a_pool_has_up_to_64_threads),
        CAPPED_TEST(the_most_viewers_are_all_served_and_one_more_is_refused_unread),
        CAPPED_TEST(a_viewer_may_stand_in_the_farthest_chunks_and_not_beyond),
        CAPPED_TEST(a_box_whose_chunks_cannot_be_counted_costs_those_that_there_are),
        CAPPED_TEST(the_largest_quotas_and_layers_do_not_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
