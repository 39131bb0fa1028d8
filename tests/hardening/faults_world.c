// Every allocation fails in a world's dynmesh_gpu, and in a world that has a pool of threads.
#include "sweep.h"
#include "world/land.h"

#include <sched.h>

static bool amends;

static void assert_ok_or_short(dynmesh_status status, const dynmesh_error *error) {
    if (status) {
        assert_status(status, scarce.failures ? DYNMESH_OUT_OF_MEMORY : DYNMESH_OK);
        assert_says(*error, "out of memory");
    }
}

// As land_play, but the flush may fail too.
static void play(land *t, uint32_t frames) {
    for (; frames > 0; frames--) {
        t->completed = t->frame > IN_FLIGHT ? t->frame - IN_FLIGHT : 0;
        dynmesh_recorder_set_frame(t->recorder, ++t->frame, t->completed);
        assert_ok(dynmesh_gpu_begin_frame(t->desc.gpu, t->frame, t->completed, NULL));
        assert_ok_or_short(dynmesh_world_update(t->world, t->viewers[0], 1, &t->error), &t->error);
        assert_ok_or_short(dynmesh_gpu_flush(t->desc.gpu, 0, &t->error), &t->error);
        dynmesh_recorder_draw(t->recorder);
        land_run_all(t, NULL);
    }
}

static void dig_if_loaded(land *t) {
    if (land_cell(t, HOME)->loaded) {
        land_dig(t, HOME);
    }
}

static void live_on_a_scarce_device(void) {
    land *t = land_new();
    t->desc.load_radius = 1;
    t->desc.host.amend = amends ? land_amend : NULL;
    dynmesh_gpu_destroy(t->desc.gpu);
    const dynmesh_gpu_desc gpu = {dynmesh_recorder_host(t->recorder),
                                  .allocator = heap_allocator(&scarce)};
    ATTEMPT(dynmesh_gpu_create(&gpu, &t->desc.gpu, &scarce_error), assert_null(t->desc.gpu));
    land_start(t);
    play(t, 4);
    dig_if_loaded(t);
    play(t, 4);
    land_move(t, 0, AT(1, 0, 0));
    play(t, 4);
    end_shortage();
    land_settle(t);
    land_close(t);
}

TEST(a_world_whose_device_is_short_of_memory_catches_up) {
    for (int i = 0; i < 2; i++) {
        amends = i;
        sweep(live_on_a_scarce_device, 20);
    }
}

// Returns false once a lasting shortage has begun, since nothing more can then be finished.
static bool finish_jobs(land *t) {
    do {
        play(t, 1);
        sched_yield();
        if (scarce.keep_failing && scarce.failures > 0) {
            return false;
        }
    } while (land_counters(t).pending || land_counters(t).jobs);
    return true;
}

// The workers read the heap's settings, so a lasting shortage ends only after the world.
static void live_with_a_pool(void) {
    land *t = land_new();
    t->desc.load_radius = 1;
    t->desc.host.submit = NULL;
    t->desc.thread_count = 2;
    t->desc.allocator = heap_allocator(&scarce);
    assert_ok_or_short(dynmesh_world_create(&t->desc, &t->world, &t->error), &t->error);
    if (t->world && finish_jobs(t)) {
        dig_if_loaded(t);
        finish_jobs(t);
    }
    if (!t->world || scarce.keep_failing) {
        land_stop(t);
        assert_heap_empty(&scarce);
        end_shortage();
        t->desc.thread_count = 0;
        land_start(t);
    }
    land_settle(t);
    land_close(t);
}

TEST(a_world_with_a_pool_that_is_short_of_memory_loses_no_edit) {
    sweep(live_with_a_pool, 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_whose_device_is_short_of_memory_catches_up),
        cmocka_unit_test(a_world_with_a_pool_that_is_short_of_memory_loses_no_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
