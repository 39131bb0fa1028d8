// Every allocation of a device, its mirrors and groups, the recorder and the conformance kit fails.
#include "conformance/flawed.h"
#include "gpu/scene.h"
#include "sweep.h"

enum { MESHES = 3, GROUPED = 2, FRAMES = 8 };

static dynmesh_gpu_limits limits;
static bool recorder_is_scarce; // in place of the dynmesh_gpu

typedef struct stage {
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    dynmesh_mesh *meshes[MESHES];
    dynmesh_mirror *mirrors[MESHES];
    const dynmesh_snapshot *shown[MESHES];
} stage;

static void read_copy(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    assert_ok(dynmesh_recorder_read(user, handle, array, 0, size, bytes, NULL));
}

static void assert_shown(const stage *s) {
    for (size_t i = 0; i < MESHES; i++) {
        if (s->shown[i]) {
            assert_shows(s->mirrors[i], s->shown[i], read_copy, s->recorder);
        } else {
            assert_null(dynmesh_mirror_drawable(s->mirrors[i]));
        }
    }
    assert_ok(dynmesh_recorder_violation(s->recorder, NULL));
}

static void open_device(stage *s) {
    dynmesh_recorder_desc recorder = {.limits = limits};
    dynmesh_gpu_desc gpu = {0};
    *(recorder_is_scarce ? &recorder.allocator : &gpu.allocator) = heap_allocator(&scarce);
    ATTEMPT(dynmesh_recorder_create(&recorder, &s->recorder, &scarce_error),
            assert_null(s->recorder));
    gpu.host = dynmesh_recorder_host(s->recorder);
    ATTEMPT(dynmesh_gpu_create(&gpu, &s->gpu, &scarce_error), assert_null(s->gpu));
}

// The first mirror is made in the group, and the second joins it.
static void add_mirrors(stage *s, rng *r) {
    dynmesh_group *group;
    ATTEMPT(dynmesh_group_create(s->gpu, &group, &scarce_error), assert_null(group));
    for (size_t i = 0; i < MESHES; i++) {
        s->meshes[i] = make_mesh(random_layout(r), 60, 0);
        dynmesh_mirror_desc desc = {
            .mesh = s->meshes[i], .user = &s->mirrors[i], .group = i == 0 ? group : NULL};
        ATTEMPT(dynmesh_mirror_create(s->gpu, &desc, &s->mirrors[i], &scarce_error),
                assert_null(s->mirrors[i]));
    }
    ATTEMPT(dynmesh_mirror_set_group(s->mirrors[1], group, &scarce_error), assert_shown(s));
}

// Expects `count` mirrors from `first` to move together.
static void upload(stage *s, size_t first, size_t count) {
    uint32_t statuses = recorder_is_scarce ? 1U << DYNMESH_HOST_FAILED | 1U << DYNMESH_RETRY
                                           : 1U << DYNMESH_OUT_OF_MEMORY;
    for (size_t i = first; i < first + count; i++) {
        ATTEMPT_WITH(statuses, dynmesh_upload_if_dirty(s->mirrors[i], NULL, &scarce_error),
                     assert_shown(s));
    }
    for (size_t i = first; i < first + count; i++) {
        dynmesh_release(s->shown[i]);
        s->shown[i] = dynmesh_acquire(s->meshes[i]);
    }
    assert_shown(s);
}

static void play(void) {
    stage s = {0};
    rng r = {3};
    open_device(&s);
    add_mirrors(&s, &r);
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        uint64_t completed = frame > 2 ? frame - 2 : 0;
        dynmesh_recorder_set_frame(s.recorder, frame, completed);
        assert_ok(dynmesh_gpu_begin_frame(s.gpu, frame, completed, NULL));
        for (size_t i = 0; i < MESHES; i++) {
            edit_at_random(s.meshes[i], &r);
        }
        upload(&s, 0, GROUPED);
        upload(&s, GROUPED, 1);
        dynmesh_recorder_draw(s.recorder);
    }
    dynmesh_recorder_set_frame(s.recorder, FRAMES, FRAMES);
    dynmesh_gpu_destroy(s.gpu);
    assert_ok(dynmesh_recorder_violation(s.recorder, NULL));
    dynmesh_recorder_destroy(s.recorder);
    for (size_t i = 0; i < MESHES; i++) {
        dynmesh_release(s.shown[i]);
        dynmesh_destroy(s.meshes[i]);
    }
}

TEST(a_device_that_is_short_of_memory_keeps_drawing_what_it_had) {
    const dynmesh_gpu_limits hosts[] = {
        {0}, {.idle_writes_only = true}, {.whole_arrays = true, .frozen_arrays = 1}};
    recorder_is_scarce = false;
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        limits = hosts[i];
        sweep(play, 20);
    }
}

TEST(a_recorder_that_is_short_of_memory_touches_nothing) {
    limits = (dynmesh_gpu_limits){0};
    recorder_is_scarce = true;
    sweep(play, 10);
}

static void check_a_sound_host(void) {
    dynmesh_status status =
        check_flawed_host(NO_FLAW, (dynmesh_gpu_limits){0}, heap_allocator(&scarce), &scarce_error);
    assert_status(status, scarce.failures ? DYNMESH_OUT_OF_MEMORY : DYNMESH_OK);
    assert_says(scarce_error, status ? "out of memory" : "");
}

TEST(the_conformance_kit_cleans_up_however_long_the_shortage) {
    sweep(check_a_sound_host, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_that_is_short_of_memory_keeps_drawing_what_it_had),
        cmocka_unit_test(a_recorder_that_is_short_of_memory_touches_nothing),
        cmocka_unit_test(the_conformance_kit_cleans_up_however_long_the_shortage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
