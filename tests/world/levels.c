// Levels of detail under a viewer that keeps moving. land_frame checks every seam in every frame.
#include "world/land.h"

static land *stitched_land(uint32_t radius) {
    land *t = land_new();
    t->desc.load_radius = radius;
    t->desc.level_radii[0] = 1;
    t->desc.level_radii[1] = 3;
    t->desc.max_jobs = 8;
    t->desc.margin = 1;
    return t;
}

static uint32_t level_of(const land *t, dynmesh_coord coord) {
    return dynmesh_world_find(t->world, coord).level;
}

static void dig_somewhere(land *t, rng *r, dynmesh_coord around) {
    around.x += (int32_t)random_below(r, 5) - 2;
    around.z += (int32_t)random_below(r, 5) - 2;
    if (dynmesh_world_find(t->world, around).data) {
        land_dig(t, around);
    }
}

TEST(no_seam_opens_at_any_speed_with_any_budget_or_order_of_jobs) {
    for (uint64_t seed = 0; seed < OR_FEWER(24); seed++) {
        rng r = {seed};
        land *t = stitched_land(5);
        if (seed % 4 == 0) {
            t->desc.grid = DYNMESH_GRID_3D;
            t->desc.load_radius = 3;
            t->desc.level_radii[1] = 2;
            t->desc.layer_count = 3;
        }
        t->desc.margin = random_one_in(&r, 2) ? 1 : SIDE;
        t->desc.max_jobs = 1 + random_below(&r, 30);
        t->desc.publish_budget = random_one_in(&r, 2) ? 0 : 100;
        t->desc.host.amend = random_one_in(&r, 2) ? land_amend : NULL;
        t->budget = random_one_in(&r, 2) ? 0 : 100 + random_below(&r, 400);
        t->fail_every[MESH] = random_one_in(&r, 3) ? 5 + random_below(&r, 40) : 0;
        t->fail_every[CAPTURE] = random_one_in(&r, 3) ? 5 + random_below(&r, 40) : 0;
        land_play(land_start(t), 30, NULL);
        dynmesh_coord at = HOME;
        const uint32_t pace = 1 + random_below(&r, 20);
        for (int frame = 0; frame < 200; frame++) {
            if (random_one_in(&r, pace)) {
                at.x += random_one_in(&r, 10) ? -6 : 1;
                at.z += (int32_t)random_below(&r, 3) - 1;
                land_move(t, 0, at);
            }
            if (seed % 3 && random_one_in(&r, 2)) {
                dig_somewhere(t, &r, at);
            }
            land_frame(t);
            for (uint32_t n = random_below(&r, t->queue_count + 2); n && t->queue_count; n--) {
                land_run(t, random_below(&r, t->queue_count));
            }
        }
        t->fail_every[MESH] = t->fail_every[CAPTURE] = 0;
        for (int frame = 0; land_counters(t).pending; frame++) {
            require(frame < 2000);
            land_play(t, 1, NULL);
        }
        if (t->desc.margin == SIDE) { // the model has every chunk read all its neighbours
            land_settle(t);
        }
        land_close(t);
    }
}

TEST(a_viewer_that_sways_at_a_corner_has_nothing_meshed_again) {
    land *t = stitched_land(4);
    t->desc.grid = DYNMESH_GRID_3D;
    land_start(t);
    uint64_t published = 0;
    for (int i = 0; i < 16; i++) {
        land_move(t, 0, AT(i & 1, i >> 1 & 1, i >> 2 & 1));
        land_play(t, 3, NULL);
        if (i < 8) {
            land_settle(t);
            published = land_counters(t).published;
        }
    }
    assert_int_equal(land_counters(t).published, published);
    assert_int_equal(land_counters(t).pending, 0);
    land_close(t);
}

TEST(levels_keep_up_with_a_viewer_that_never_stops_and_change_in_small_groups) {
    land *t = stitched_land(8);
    t->desc.level_radii[0] = 3;
    t->desc.level_radii[1] = 6;
    land_settle(land_start(t));
    for (int frame = 0; frame < 300; frame++) {
        const dynmesh_coord at = AT(frame / 15, 0, 0);
        land_move(t, 0, at);
        uint32_t before = t->readies;
        land_play(t, 1, NULL);
        assert_in_range(t->readies - before, 0, 48);
        assert_int_equal(level_of(t, at), 0);
        assert_int_equal(level_of(t, AT(at.x + 1, 0, 0)), 0);
    }
    land_close(t);
}

TEST(digging_all_over_delays_neither_a_change_of_level_nor_the_digs) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        rng r = {seed};
        land *t = stitched_land(5);
        t->desc.host.amend = seed % 2 ? land_amend : NULL;
        const dynmesh_coord goal = AT(3, 0, 0);
        for (int i = 0; i < 25; i++) {
            cell *c = land_cell(t, AT(goal.x + i % 5 - 2, 0, i / 5 - 2));
            c->truth = c->disk = HOLLOW + 1;
        }
        land_settle(land_start(t));
        land_move(t, 0, goal);
        for (int frame = 0; frame < 60; frame++) {
            land_dig(t, goal);
            for (int digs = 0; digs < 3; digs++) {
                dig_somewhere(t, &r, goal);
            }
            land_play(t, 1, NULL);
            assert_in_range(land_cell(t, goal)->truth - land_shown(t, goal), 0, 12);
        }
        assert_int_equal(level_of(t, goal), 0);
        land_close(t);
    }
}

// The frames until a dig is shown, `wait` frames after a move that changes levels.
static uint32_t delay_of_a_dig(land *t, dynmesh_coord at, uint32_t wait) {
    land_settle(land_start(t));
    land_move(t, 0, AT(4, 0, 0));
    land_play(t, wait, NULL);
    land_dig(t, at);
    uint32_t frames = 0;
    for (; land_shown(t, at) == 0; frames++) {
        require(frames < 200);
        land_play(t, 1, NULL);
    }
    land_close(t);
    return frames;
}

TEST(one_dig_does_not_wait_for_the_rest_of_a_slow_change_of_level) {
    for (uint32_t wait = 0; wait < 40; wait += 3) {
        land *t = stitched_land(5);
        t->desc.max_jobs = 1;
        assert_in_range(delay_of_a_dig(t, AT(4, 0, 0), wait), 1, 3);
    }
}

TEST(a_dig_does_not_wait_for_the_budget_of_a_change_of_level) {
    for (int32_t i = 0; i < 18; i++) {
        land *t = stitched_land(6);
        t->desc.max_jobs = 100;
        t->desc.publish_budget = 1;
        assert_in_range(delay_of_a_dig(t, AT(i % 6 - 1, 0, 0), 2 + 4 * (uint32_t)(i / 6)), 1, 3);
    }
}

TEST(chunks_that_wait_for_a_change_of_level_cost_an_update_nothing) {
    land *t = stitched_land(5);
    t->desc.max_jobs = 200;
    land_settle(land_start(t));
    land_move(t, 0, AT(3, 0, 0));
    for (int frame = 0; frame < 5; frame++) { // only the first meshes are made
        land_frame(t);
        for (uint32_t i = t->queue_count; i--;) {
            if (land_state(t, t->queue[i].coord) == DYNMESH_CHUNK_PENDING) {
                land_run(t, i);
            }
        }
    }
    const dynmesh_world_counters before = land_counters(t);
    require(before.pending > before.jobs);
    land_frame(t);
    assert_int_equal(land_counters(t).chunks_visited, before.chunks_visited);
    land_settle(t);
    land_close(t);
}

TEST(an_empty_chunk_that_is_filled_is_not_drawn_before_its_change_of_level) {
    const dynmesh_coord goal = AT(3, 0, 0);
    land *t = stitched_land(4);
    land_cell(t, goal)->truth = land_cell(t, goal)->disk = HOLLOW;
    land_settle(land_start(t));
    t->budget = 100;
    land_move(t, 0, goal);
    for (int frame = 0; level_of(t, goal); frame++) {
        require(frame < 100);
        land_play(t, 1, NULL);
    }
    land_dig(t, goal);
    land_play(t, 60, NULL);
    assert_int_equal(land_shown(t, goal), HOLLOW + 1);
    land_close(t);
}

static bool is_beside_the_goal(dynmesh_coord coord) {
    return coord.x == 3 && coord.z == 1;
}

TEST(a_chunk_that_cannot_be_meshed_holds_only_the_levels_beside_it_and_no_edit) {
    for (int callback = CAPTURE; callback <= MESH; callback++) {
        for (int fails = 0; fails < 2; fails++) {
            land *t = stitched_land(4);
            t->desc.margin = SIDE;
            land_settle(land_start(t));
            t->refuses = is_beside_the_goal;
            t->refusal[callback] = fails ? DYNMESH_HOST_FAILED : DYNMESH_RETRY;
            land_move(t, 0, AT(3, 0, 0));
            land_play(t, 20, NULL);
            land_dig(t, AT(3, 0, -1));
            land_play(t, 4, NULL);
            assert_int_equal(land_shown(t, AT(3, 0, -1)), 1);
            land_play(t, 300, NULL);
            assert_int_equal(level_of(t, AT(3, 0, 0)), 1);
            assert_int_equal(level_of(t, AT(3, 0, -1)), 0);
            assert_int_equal(land_state(t, AT(5, 0, 1)), DYNMESH_CHUNK_READY);
            t->refuses = NULL;
            land_settle(t);
            land_close(t);
        }
    }
}

TEST(a_dig_is_kept_in_a_chunk_that_is_catching_up_with_a_change_of_level) {
    const dynmesh_coord late = AT(3, 0, 1);
    land *t = stitched_land(4);
    land_settle(land_start(t));
    t->refuses = is_beside_the_goal;
    t->refusal[CAPTURE] = DYNMESH_RETRY;
    land_move(t, 0, AT(3, 0, 0));
    land_play(t, 20, NULL);
    t->refuses = NULL;
    land_play(t, 2, &late);
    land_dig(t, late);
    land_play(t, 3, NULL);
    assert_int_equal(land_shown(t, late), 1);
    assert_int_equal(level_of(t, late), 0);
    land_close(t);
}

static uint32_t captures_left;

static bool is_past_the_allowance(dynmesh_coord coord) {
    (void)coord;
    return captures_left ? !captures_left-- : true;
}

TEST(levels_change_for_a_host_that_allows_two_captures_a_frame) {
    land *t = stitched_land(5);
    t->desc.margin = SIDE;
    land_settle(land_start(t));
    t->refuses = is_past_the_allowance;
    t->refusal[CAPTURE] = DYNMESH_RETRY;
    land_move(t, 0, AT(4, 0, 0));
    for (int frame = 0; frame < 400; frame++) {
        captures_left = 2;
        land_frame(t);
        t->refuses = NULL;
        land_run_all(t, NULL);
        t->refuses = is_past_the_allowance;
    }
    assert_int_equal(land_counters(t).pending, 0);
    land_settle(t);
    land_close(t);
}

TEST(after_a_jump_new_chunks_are_meshed_once) {
    land *t = stitched_land(5);
    land_start(t);
    land_settle(t);
    const uint64_t before = land_counters(t).published;
    land_move(t, 0, AT(14, 0, 0));
    land_settle(t);
    assert_int_equal(land_counters(t).published - before, land_counters(t).chunks);
    land_close(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_seam_opens_at_any_speed_with_any_budget_or_order_of_jobs),
        cmocka_unit_test(a_viewer_that_sways_at_a_corner_has_nothing_meshed_again),
        cmocka_unit_test(levels_keep_up_with_a_viewer_that_never_stops_and_change_in_small_groups),
        cmocka_unit_test(digging_all_over_delays_neither_a_change_of_level_nor_the_digs),
        cmocka_unit_test(one_dig_does_not_wait_for_the_rest_of_a_slow_change_of_level),
        cmocka_unit_test(a_dig_does_not_wait_for_the_budget_of_a_change_of_level),
        cmocka_unit_test(chunks_that_wait_for_a_change_of_level_cost_an_update_nothing),
        cmocka_unit_test(an_empty_chunk_that_is_filled_is_not_drawn_before_its_change_of_level),
        cmocka_unit_test(a_chunk_that_cannot_be_meshed_holds_only_the_levels_beside_it_and_no_edit),
        cmocka_unit_test(a_dig_is_kept_in_a_chunk_that_is_catching_up_with_a_change_of_level),
        cmocka_unit_test(levels_change_for_a_host_that_allows_two_captures_a_frame),
        cmocka_unit_test(after_a_jump_new_chunks_are_meshed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
