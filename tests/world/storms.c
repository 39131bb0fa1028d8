// Everything that can disturb a change of level, at once. land_frame checks every seam.
#include "world/land.h"

#include <sched.h>

static rng dice;
static uint32_t cursed; // picks the chunks that are refused

static int32_t within(uint32_t reach) {
    return (int32_t)random_below(&dice, 2 * reach + 1) - (int32_t)reach;
}

// 0 half of the time.
static uint32_t perhaps(uint32_t least, uint32_t spread) {
    return random_one_in(&dice, 2) ? 0 : least + random_below(&dice, spread);
}

static bool is_cursed(dynmesh_coord coord) {
    return (uint32_t)(coord.x + 7 * coord.z + 3 * coord.y) % cursed == 0;
}

// Half of the digs make a chunk empty, or fill it again.
static void dig_beside(land *t, dynmesh_coord coord, uint32_t reach) {
    coord.x += within(reach);
    coord.z += within(reach);
    cell *c = dynmesh_world_find(t->world, coord).data;
    if (c && c->live != HOLLOW && random_one_in(&dice, 2)) {
        c->live = c->truth = HOLLOW - 1;
    }
    if (c) {
        land_dig(t, coord);
    }
}

static void dig_now_and_then(land *t, dynmesh_coord coord) {
    if (random_one_in(&dice, 30)) {
        dig_beside(t, coord, 1);
    }
}

static land *stormy_land(void) {
    land *t = land_new();
    dynmesh_world_desc *desc = &t->desc;
    desc->load_radius = 3 + random_below(&dice, 3);
    desc->level_radii[0] = 1;
    desc->level_radii[1] = perhaps(2, 2);
    if (random_one_in(&dice, 5)) {
        desc->grid = DYNMESH_GRID_3D;
        desc->layer_count = 2 + random_below(&dice, 2);
        desc->load_radius = 3;
    }
    desc->unload_radius = desc->load_radius + random_below(&dice, 3);
    desc->host.amend = random_one_in(&dice, 2) ? land_amend : NULL;
    desc->max_jobs = 1 + random_below(&dice, 30);
    desc->publish_budget = perhaps(1, 300);
    desc->max_memory = random_one_in(&dice, 5) ? DATA_SIZE * (size_t)perhaps(20, 200) : 0;
    t->budget = perhaps(100, 600);
    return t;
}

// Workers read the settings, so with threads only the atomic ones change.
static void set_weather(land *t, bool foul) {
    const dynmesh_status answers[] = {DYNMESH_RETRY, DYNMESH_HOST_FAILED};
    for (int i = 0; i < CALLBACKS; i++) {
        t->fail_every[i] = foul && random_one_in(&dice, 2) ? perhaps(3, 60) : 0;
    }
    t->meddle = foul && random_one_in(&dice, 2) ? dig_now_and_then : NULL;
    if (t->desc.thread_count) {
        return;
    }
    for (int i = 0; i < CALLBACKS; i++) {
        t->refusal[i] = random_one_in(&dice, 4) ? answers[random_below(&dice, 2)] : DYNMESH_OK;
    }
    t->write_refusal = random_one_in(&dice, 12) ? answers[random_below(&dice, 2)] : DYNMESH_OK;
    cursed = 5 + random_below(&dice, 40);
    t->refuses = foul ? is_cursed : NULL;
    t->heap.fail_at = 0;
}

static void storm(land *t, uint32_t frames) {
    set_weather(t, true);
    const uint32_t pace = 1 + random_below(&dice, 30);
    const uint32_t digging = perhaps(1, 8);
    const uint32_t shortage = t->desc.thread_count ? 0 : perhaps(1, 100);
    dynmesh_coord at[2] = {AT(within(3), 0, within(3)), AT(within(6), 0, within(6))};
    t->viewer_count = 1 + random_below(&dice, 2);
    while (frames--) {
        for (uint32_t i = 0; i < t->viewer_count; i++) {
            if (random_one_in(&dice, pace)) {
                at[i].x = random_one_in(&dice, 6) ? within(9) : at[i].x + within(1);
                at[i].z += within(1);
            }
            land_move(t, i, at[i]);
        }
        if (digging && random_one_in(&dice, digging)) {
            dig_beside(t, at[0], 4);
        }
        if (shortage) {
            t->heap.fail_at = t->heap.requests + 1 + random_below(&dice, shortage);
        }
        land_frame(t);
        if (t->desc.thread_count) {
            sched_yield();
        }
        for (uint32_t n = random_below(&dice, t->queue_count + 2); n && t->queue_count; n--) {
            land_run(t, random_below(&dice, t->queue_count));
        }
    }
    set_weather(t, false);
}

TEST(no_storm_opens_a_seam_loses_an_edit_or_leaves_a_chunk_pending) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        dice = (rng){seed};
        land *t = stormy_land();
        if (seed % 8 < 2) {
            t->desc.host.submit = NULL;
            t->desc.thread_count = seed % 8 ? 2 : 0;
        }
        land_play(land_start(t), 20, NULL);
        storm(t, 150);
        land_settle(t);
        storm(t, 1 + random_below(&dice, 30)); // so that it is destroyed in any phase
        land_close(t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_storm_opens_a_seam_loses_an_edit_or_leaves_a_chunk_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
