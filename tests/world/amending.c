// Edits in place, the regions that edits report, and levels that do not depend on neighbours.
#include "world/land.h"

#include <float.h>

static land *amending_land(void) {
    land *t = land_new();
    t->desc.host.amend = land_amend;
    land_settle(land_start(t));
    return t;
}

static void assert_box(dynmesh_bounds actual, dynmesh_bounds expected) {
    for (int axis = 0; axis < 3; axis++) {
        require(actual.min[axis] == expected.min[axis] && actual.max[axis] == expected.max[axis]);
    }
}

static int newest_around_home(land *t) {
    int count = 0;
    for (int i = 0; i < 9; i++) {
        count += land_shows_newest(t, AT(i % 3 - 1, 0, i / 3 - 1));
    }
    return count;
}

TEST(an_amendment_is_drawn_in_its_own_frame_with_no_job) {
    land *t = amending_land();
    unsigned captures = t->calls[CAPTURE];
    for (uint32_t dig = 1; dig < 10; dig++) {
        uint32_t readies = t->readies;
        uint64_t written = dynmesh_gpu_get_counters(t->desc.gpu).bytes_written;
        land_dig(t, HOME);
        assert_ok(land_frame(t));
        assert_int_equal(newest_around_home(t), 9);
        assert_int_equal(t->readies - readies, 9);
        assert_int_equal(land_counters(t).amended, 9 * dig);
        // Once the hidden copies exist, no index is sent again.
        written = dynmesh_gpu_get_counters(t->desc.gpu).bytes_written - written;
        require(dig < 5 || written <= (uint64_t)9 * 4 * 20);
    }
    assert_int_equal(t->calls[CAPTURE], captures);
    land_close(t);
}

TEST(amended_chunks_switch_together_under_a_small_upload_budget) {
    land *t = amending_land();
    t->budget = 40;
    for (int dig = 0; dig < 3; dig++) {
        land_dig(t, HOME);
        for (int frame = 0; frame < 40; frame++) {
            assert_ok(land_frame(t));
            assert_int_equal(newest_around_home(t) % 9, 0);
        }
        assert_int_equal(newest_around_home(t), 9);
    }
    land_close(t);
}

TEST(one_chunk_that_needs_a_rebuild_takes_the_others_with_it) {
    for (int i = 0; i < 9; i++) {
        land *t = amending_land();
        const dynmesh_coord hollow = AT(i % 3 - 1, 0, i / 3 - 1);
        land_cell(t, hollow)->live = land_cell(t, hollow)->truth = HOLLOW - (i == 4);
        land_cell(t, hollow)->disk = land_cell(t, hollow)->truth;
        land_dig(t, HOME);
        assert_ok(land_frame(t));
        assert_int_equal(newest_around_home(t), 0);
        assert_int_equal(t->queue_count, 9);
        land_run_all(t, NULL);
        assert_ok(land_frame(t));
        assert_int_equal(newest_around_home(t), 9);
        assert_int_equal(land_counters(t).amended + land_counters(t).failures, 0);
        land_close(t);
    }
}

TEST(an_amendment_that_fails_or_is_invalid_is_reported_and_rebuilt) {
    for (int invalid = 0; invalid < 2; invalid++) {
        land *t = amending_land();
        t->fail_every[AMEND] = invalid ? 0 : 5;
        land_cell(t, AT(1, 0, 0))->amends_badly = invalid;
        land_dig(t, HOME);
        assert_status(land_frame(t), invalid ? DYNMESH_BAD_POSITION : DYNMESH_HOST_FAILED);
        assert_says(t->error, "amending chunk");
        assert_int_equal(newest_around_home(t), 0);
        land_settle(t);
        assert_int_equal(land_counters(t).amended, 0);
        land_close(t);
    }
}

static void mark(land *t, double x0, double y0, double z0, double x1, double y1, double z1) {
    assert_ok(dynmesh_world_mark_dirty(t->world, (const double[]){x0, y0, z0},
                                       (const double[]){x1, y1, z1}, NULL));
}

static dynmesh_bounds changed(const land *t, dynmesh_coord coord) {
    return dynmesh_world_find(t->world, coord).changed;
}

TEST(regions_hold_what_was_marked_since_the_last_commit) {
    const dynmesh_bounds whole = {{0, -FLT_MAX, 0}, {SIDE, FLT_MAX, SIDE}};
    for (int amends = 0; amends < 2; amends++) {
        land *t = land_new();
        t->desc.margin = 1;
        t->desc.level_radii[0] = 1;
        t->desc.host.amend = amends ? land_amend : NULL;
        land_settle(land_start(t));
        assert_box(changed(t, HOME), whole);

        mark(t, 2, 100, 3, 3, 101, 4);
        mark(t, 5, -7, 3, 7.5, -6, 5);
        land_settle(t);
        assert_box(changed(t, HOME), (dynmesh_bounds){{1, -8, 2}, {SIDE, 102, 6}});
        assert_box(changed(t, AT(1, 0, 0)), (dynmesh_bounds){{0, -8, 2}, {0.5F, -5, 6}});
        if (amends) {
            assert_box(land_cell(t, HOME)->region, (dynmesh_bounds){{2, -7, 3}, {7.5F, 101, 5}});
            assert_box(land_cell(t, AT(1, 0, 0))->region,
                       (dynmesh_bounds){{-1, -7, 3}, {-0.5F, -6, 5}});
        }

        // A job that fails gives its boxes back.
        t->fail_every[MESH] = t->fail_every[AMEND] = 1;
        mark(t, 2, 0, 2, 2, 0, 2);
        land_play(t, 4, NULL);
        t->fail_every[MESH] = t->fail_every[AMEND] = 0;
        mark(t, 4.1, 0, 4, 4.1, 0, 4);
        land_settle(t);
        dynmesh_bounds box = changed(t, HOME);
        require(box.min[0] == 1 && box.max[0] >= 5.1 && box.max[0] < 5.1001 && box.max[2] == 5);

        land_move(t, 0, AT(4, 0, 0));
        land_settle(t);
        assert_box(changed(t, HOME), whole);

        // A coarse triangle reaches further than the margin.
        mark(t, 2, 0, 2, 2, 0, 2);
        land_settle(t);
        assert_box(changed(t, HOME), whole);
        land_close(t);
    }
}

TEST(with_independent_levels_only_chunks_that_change_level_are_meshed_again) {
    land *t = land_new();
    t->desc.load_radius = 5;
    t->desc.level_radii[0] = 2;
    t->desc.independent_levels = true;
    land_settle(land_start(t));
    dynmesh_world_counters before = land_counters(t);
    land_move(t, 0, AT(1, 0, 0));
    land_settle(t);
    dynmesh_world_counters after = land_counters(t);
    // A disc of radius 2 has five rows, each of which gains a chunk and keeps its others.
    assert_int_equal(after.published - before.published, after.chunks - before.chunks + 5);
    land_close(t);
}

TEST(steady_amending_does_not_hold_a_chunk_at_its_old_level) {
    land *t = land_new();
    t->desc.host.amend = land_amend;
    t->desc.level_radii[0] = 1;
    const dynmesh_coord dug = AT(2, 0, 0);
    land_cell(t, dug)->truth = land_cell(t, dug)->disk = HOLLOW + 1;
    land_settle(land_start(t));
    assert_int_equal(dynmesh_world_find(t->world, dug).level, 1);
    land_move(t, 0, dug);
    for (int frame = 0; frame < 20; frame++) {
        land_dig(t, dug);
        land_play(t, 1, NULL);
    }
    assert_int_equal(dynmesh_world_find(t->world, dug).level, 0);
    require(land_counters(t).amended > 0);
    land_settle(t);
    land_close(t);
}

TEST(an_amendment_that_waits_for_an_upload_can_be_dropped_or_destroyed) {
    // The viewer leaves none of them, some, or all behind.
    for (int32_t x = 0; x <= 8; x += 4) {
        land *t = amending_land();
        t->budget = 40;
        for (int dig = 0; dig < 2; dig++) {
            land_dig(t, HOME);
            assert_ok(land_frame(t));
        }
        assert_int_equal(land_counters(t).amended, 9);
        assert_int_equal(land_counters(t).jobs, 9);
        if (x) {
            land_move(t, 0, AT(x, 0, 0));
            land_settle(t);
            assert_in_range(land_counters(t).cancelled, x == 4 ? 1 : 9, x == 4 ? 8 : 9);
            land_move(t, 0, HOME);
            land_settle(t);
            assert_int_equal(land_shown(t, HOME), 2);
        }
        land_close(t);
    }
}

static dynmesh_status amend_only_home(void *user, const dynmesh_amend_args *args,
                                      dynmesh_error *error) {
    return args->coord.x || args->coord.z ? DYNMESH_OK : land_amend(user, args, error);
}

TEST(amendments_that_touch_nothing_hold_no_other_back) {
    land *t = land_new();
    t->desc.host.amend = amend_only_home;
    land_settle(land_start(t));
    for (uint32_t dig = 1; dig < 10; dig++) {
        land_dig(t, HOME);
        assert_ok(land_frame(t));
        assert_int_equal(land_shown(t, HOME), dig);
    }
    assert_ok(land_frame(t));
    assert_int_equal(land_counters(t).pending, 0);
    land_close(t);
}

static dynmesh_status amend_two_in_three(void *user, const dynmesh_amend_args *args,
                                         dynmesh_error *error) {
    bool rebuild = land_is_home(args->coord) && land_cell(user, HOME)->live % 3 == 0;
    return rebuild ? DYNMESH_NEEDS_REBUILD : land_amend(user, args, error);
}

// A rebuild is stale if an amendment commits while it is open, which would be a failure here.
TEST(amendments_and_slow_rebuilds_of_a_chunk_dug_every_frame_neither_starve_nor_undo_each_other) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        rng r = {seed};
        land *t = land_new();
        t->desc.host.amend = amend_two_in_three;
        t->desc.level_radii[0] = 1;
        t->budget = seed % 2 ? 300 : 0;
        land_cell(t, HOME)->truth = land_cell(t, HOME)->disk = HOLLOW + 1;
        land_settle(land_start(t));
        unsigned built = t->calls[MESH];
        uint32_t shown = 0;
        for (int frame = 0; frame < 300; frame++) {
            if (random_one_in(&r, 10)) { // so that rebuilds for other levels are open too
                land_move(t, 0, AT((int32_t)random_below(&r, 5), 0, 0));
            }
            if (frame % 50 < 45) {
                land_dig(t, HOME);
            }
            assert_ok(land_frame(t));
            for (uint32_t jobs = 2 + random_below(&r, 4); jobs && t->queue_count; jobs--) {
                land_run(t, random_below(&r, t->queue_count));
            }
            require(land_shown(t, HOME) >= shown);
            shown = land_shown(t, HOME);
            assert_in_range(land_cell(t, HOME)->truth - shown, 0, 24);
        }
        land_settle(t);
        assert_int_equal(land_counters(t).failures, 0);
        require(land_counters(t).amended > 100 && t->calls[MESH] - built > 100);
        land_close(t);
    }
}

// The viewer comes back before the rebuilds end, so the old meshes have the right levels again.
TEST(a_chunk_is_not_amended_under_a_rebuild_that_is_still_open) {
    land *t = land_new();
    t->desc.host.amend = land_amend;
    t->desc.level_radii[0] = 1;
    land_settle(land_start(t));
    land_move(t, 0, AT(1, 0, 0));
    assert_ok(land_frame(t));
    require(t->queue_count > 0);
    land_move(t, 0, HOME);
    land_dig(t, HOME);
    assert_ok(land_frame(t));
    land_settle(t);
    assert_int_equal(land_counters(t).amended + land_counters(t).failures, 0);
    require(land_counters(t).cancelled > 0);
    land_close(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_amendment_is_drawn_in_its_own_frame_with_no_job),
        cmocka_unit_test(amended_chunks_switch_together_under_a_small_upload_budget),
        cmocka_unit_test(one_chunk_that_needs_a_rebuild_takes_the_others_with_it),
        cmocka_unit_test(an_amendment_that_fails_or_is_invalid_is_reported_and_rebuilt),
        cmocka_unit_test(regions_hold_what_was_marked_since_the_last_commit),
        cmocka_unit_test(with_independent_levels_only_chunks_that_change_level_are_meshed_again),
        cmocka_unit_test(steady_amending_does_not_hold_a_chunk_at_its_old_level),
        cmocka_unit_test(an_amendment_that_waits_for_an_upload_can_be_dropped_or_destroyed),
        cmocka_unit_test(amendments_that_touch_nothing_hold_no_other_back),
        cmocka_unit_test(
            amendments_and_slow_rebuilds_of_a_chunk_dug_every_frame_neither_starve_nor_undo_each_other),
        cmocka_unit_test(a_chunk_is_not_amended_under_a_rebuild_that_is_still_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
