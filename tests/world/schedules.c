// Seeded play under a scheduler of our own, and under real threads.
#include "world/land.h"

#include <pthread.h>
#include <sched.h>

static int32_t within(rng *r, uint32_t reach) {
    return (int32_t)random_below(r, 2 * reach + 1) - (int32_t)reach;
}

static void run_at_once(void *user, dynmesh_job *job, bool urgent) {
    (void)user;
    (void)urgent;
    dynmesh_job_run(job);
}

static land *random_land(rng *r) {
    land *t = land_new();
    dynmesh_world_desc *desc = &t->desc;
    desc->grid = random_one_in(r, 3) ? DYNMESH_GRID_3D : DYNMESH_GRID_2D;
    desc->load_radius = 1 + random_below(r, desc->grid == DYNMESH_GRID_3D ? 2 : 4);
    desc->unload_radius = desc->load_radius + random_below(r, 3);
    if (desc->grid == DYNMESH_GRID_3D && random_one_in(r, 2)) {
        desc->first_layer = -1;
        desc->layer_count = 2;
    }
    desc->level_radii[0] = random_below(r, 3);
    desc->level_radii[1] = desc->level_radii[0] ? 3 : 0;
    desc->independent_levels = random_one_in(r, 3);
    desc->host.amend = random_one_in(r, 2) ? land_amend : NULL;
    desc->max_jobs = 1 + random_below(r, 20);
    desc->max_loads_per_update = 4 + random_below(r, 60);
    desc->publish_budget = random_one_in(r, 2) ? 0 : 200;
    desc->max_memory = random_one_in(r, 5) ? (size_t)DATA_SIZE * (1 + random_below(r, 200)) : 0;
    t->budget = random_one_in(r, 2) ? 0 : 150;
    t->load_failure = random_one_in(r, 2) ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
    return t;
}

static void act(land *t, rng *r) {
    uint32_t viewer = random_below(r, t->viewer_count);
    if (random_one_in(r, 4)) {
        t->viewers[viewer][random_one_in(r, 2) ? 0 : 2] += SIDE * within(r, 1);
    }
    if (random_one_in(r, 100)) {
        dynmesh_gpu_report_lost(t->desc.gpu);
    }
    if (random_one_in(r, 25)) {
        t->viewer_count = 1 + random_below(r, 3);
        for (uint32_t i = t->viewer_count > 1; i < t->viewer_count; i++) {
            land_move(t, i, AT(within(r, 9), within(r, 1), within(r, 9)));
        }
    }
    for (uint32_t tries = random_below(r, 5); tries && t->cell_count; tries--) {
        cell *c = &t->cells[random_below(r, t->cell_count)];
        if (dynmesh_world_find(t->world, c->coord).data) {
            for (uint32_t digs = random_one_in(r, 8) ? HOLLOW : 1; digs; digs--) {
                land_dig(t, c->coord);
            }
        }
    }
}

static bool is_one_in_five(dynmesh_coord coord) {
    return (coord.x + 2 * coord.z + coord.y) % 5 == 0;
}

static void play(land *t, rng *r, uint32_t frames) {
    for (int i = 0; i < CALLBACKS; i++) {
        t->fail_every[i] = random_one_in(r, 2) ? 0 : 2 + random_below(r, 12);
    }
    if (!t->desc.thread_count) { // a worker reads these
        t->refuses = is_one_in_five;
        for (int i = 0; i < CALLBACKS; i++) {
            dynmesh_status refusal = random_one_in(r, 2) ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
            t->refusal[i] = random_one_in(r, 4) ? refusal : DYNMESH_OK;
        }
        const dynmesh_status answers[] = {DYNMESH_OK, DYNMESH_RETRY, DYNMESH_HOST_FAILED};
        t->write_refusal = answers[random_below(r, COUNT_OF(answers))];
    }
    while (frames--) {
        act(t, r);
        dynmesh_status status = land_frame(t);
        require(status == DYNMESH_OK || status == DYNMESH_HOST_FAILED);
        for (uint32_t n = random_below(r, t->queue_count + 1); n; n--) {
            land_run(t, random_below(r, t->queue_count));
        }
    }
    for (int i = 0; i < CALLBACKS; i++) {
        t->fail_every[i] = 0;
    }
    if (!t->desc.thread_count) {
        t->refuses = NULL;
    }
}

TEST(any_order_of_jobs_and_failures_ends_as_a_world_meshed_from_scratch) {
    for (uint64_t seed = 0; seed < OR_FEWER(90); seed++) {
        rng r = {seed};
        land *t = random_land(&r);
        if (seed % 10 < 2) {
            t->desc.host.submit = seed % 10 ? run_at_once : NULL;
        }
        land_start(t);
        for (int round = 0; round < 2; round++) {
            play(t, &r, 60);
            land_settle(t);
        }
        play(t, &r, 10);
        if (seed % 2) {
            t->viewer_count = 0;
            land_play(t, 300, NULL);
            assert_int_equal(land_counters(t).loaded + land_counters(t).bytes_held, 0);
        }
        land_close(t);
    }
}

TEST(the_built_in_pool_keeps_up_and_can_be_destroyed_at_work) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        rng r = {seed};
        land *t = random_land(&r);
        t->desc.host.submit = NULL;
        t->desc.thread_count = 1 + random_below(&r, 4);
        play(land_start(t), &r, 100);
        land_settle(t);
        play(t, &r, 10);
        land_close(t);
    }
}

static void *open_gate(void *user) {
    for (int i = 0; i < 200; i++) {
        sched_yield();
    }
    ((land *)user)->gate_shut = false;
    return NULL;
}

static void *run_job(void *job) {
    dynmesh_job_run(job);
    return NULL;
}

TEST(destroying_waits_for_a_job_that_is_meshing) {
    for (uint32_t pool = 0; pool < 2; pool++) {
        land *t = land_new();
        t->desc.host.submit = pool ? NULL : t->desc.host.submit;
        t->desc.thread_count = pool;
        t->gate_shut = true;
        assert_ok(land_frame(land_start(t)));
        pthread_t threads[2];
        if (!pool) {
            require(t->queue_count);
            require(!pthread_create(&threads[1], NULL, run_job, t->queue[--t->queue_count].job));
        }
        while (!t->meshing) {
            sched_yield();
        }
        require(!pthread_create(&threads[0], NULL, open_gate, t));
        land_stop(t);
        for (uint32_t i = 0; i < 2 - pool; i++) {
            pthread_join(threads[i], NULL);
        }
        land_close(t);
    }
}

TEST(a_crowd_that_moves_and_changes_order_keeps_the_chunks_that_brute_force_does) {
    for (uint64_t seed = 0; seed < OR_FEWER(8); seed++) {
        rng r = {seed};
        land *t = land_new();
        t->desc.max_jobs = t->desc.max_loads_per_update = 500;
        t->desc.level_radii[0] = 1;
        t->desc.level_radii[1] = 3;
        land_start(t);
        uint32_t spread = seed % 2 ? 6 : 30;
        for (int round = 0; round < 12; round++) {
            for (int step = 0; step < 4; step++) {
                uint32_t count = 1 + random_below(&r, DYNMESH_MAX_VIEWERS);
                while (round % 4 == 0 && t->viewer_count < count) {
                    land_move(t, t->viewer_count, AT(within(&r, spread), 0, within(&r, spread)));
                }
                t->viewer_count = round % 4 == 0 ? count : t->viewer_count;
                double *a = t->viewers[random_below(&r, t->viewer_count)];
                double *b = t->viewers[random_below(&r, t->viewer_count)];
                for (int axis = 0; axis < 3; axis += 2) {
                    double moved = a[axis] + SIDE * within(&r, 3);
                    a[axis] = b[axis];
                    b[axis] = moved;
                }
                land_play(t, 1, NULL);
            }
            land_settle(t);
            for (const cell *c = t->cells; c < t->cells + t->cell_count; c++) {
                require(!c->loaded || land_distance(t, c->coord) <= 6 * 6);
            }
        }
        land_close(t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_of_jobs_and_failures_ends_as_a_world_meshed_from_scratch),
        cmocka_unit_test(the_built_in_pool_keeps_up_and_can_be_destroyed_at_work),
        cmocka_unit_test(destroying_waits_for_a_job_that_is_meshing),
        cmocka_unit_test(
            a_crowd_that_moves_and_changes_order_keeps_the_chunks_that_brute_force_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
