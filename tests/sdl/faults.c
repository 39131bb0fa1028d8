// Every allocation and every SDL call fails in turn, and descs are wrong.
#include "sdl/spy.h"

enum { MESHES = 3 };

// One flush creates a copy, grows another and changes a third, through staging memory that is too
// small for them. Returns whether the fault was reached.
static bool survives(bool shared, bool in_sdl, int nth) {
    sdl_rig rig;
    rig_open(&rig, (dynmesh_sdl_desc){.staging_size = 16384, .share_buffers = shared});
    const dynmesh_layout layout = {.strides = {12, 4}, .index_format = DYNMESH_INDEX_16};
    dynmesh_mesh *meshes[MESHES];
    dynmesh_mirror *mirrors[MESHES];
    for (size_t i = 0; i < MESHES; i++) {
        meshes[i] = make_mesh(layout, 30, 30);
        mirrors[i] = make_mirror(rig.gpu, i ? meshes[i] : NULL);
    }
    spy.slow = true;
    assert_ok(dynmesh_gpu_flush(rig.gpu, 0, NULL));
    dynmesh_mirror_set_mesh(mirrors[0], meshes[0]);
    resize_mesh(meshes[1], 1500, 60);
    for (uint32_t i = 0; i < MESHES; i++) {
        move_vertex(meshes[i], i, 7);
    }

    spy.calls_until_failure = in_sdl ? nth : 0;
    rig.heap.fail_at = in_sdl ? 0 : rig.heap.requests + (size_t)nth;
    dynmesh_error error;
    dynmesh_status status = dynmesh_gpu_flush(rig.gpu, 0, &error);
    bool reached = in_sdl ? spy.calls_until_failure == 0 : rig.heap.failures > 0;
    spy.calls_until_failure = 0;
    rig.heap.fail_at = 0;
    assert_status(status, reached ? DYNMESH_HOST_FAILED : DYNMESH_OK);
    if (reached) {
        assert_says(error, in_sdl ? ": on cue" : "out of memory");
    }
    assert_int_equal(spy.command_buffers, 0);
    for (size_t i = 0; i < MESHES; i++) { // none claims a version that it does not hold
        if (dynmesh_mirror_status(mirrors[i]) == DYNMESH_OK) {
            rig_check(&rig, mirrors[i], meshes[i]);
        }
    }

    assert_ok(dynmesh_gpu_flush(rig.gpu, 0, NULL));
    for (size_t i = 0; i < MESHES; i++) {
        rig_check(&rig, mirrors[i], meshes[i]);
        dynmesh_destroy(meshes[i]);
    }
    spy_close(&rig);
    return reached;
}

static void sweep(bool in_sdl, int at_least) {
    for (int shared = 0; shared < 2; shared++) {
        int nth = 1;
        while (survives(shared, in_sdl, nth)) {
            nth++;
        }
        require(nth > at_least);
    }
}

TEST(any_sdl_call_may_fail_and_the_next_flush_recovers) {
    sweep(true, 12);
}

TEST(any_allocation_may_fail_and_the_next_flush_recovers) {
    sweep(false, 2);
}

static void assert_refused(dynmesh_sdl_desc desc, dynmesh_status status, const char *text) {
    dynmesh_sdl *sdl = (dynmesh_sdl *)&desc;
    dynmesh_error error;
    assert_status(dynmesh_sdl_create(&desc, &sdl, &error), status);
    assert_says(error, text);
    assert_null(sdl);
}

TEST(creating_says_what_is_wrong_and_leaks_nothing) {
    SDL_GPUDevice *device = sdl_device();
    assert_refused((dynmesh_sdl_desc){0}, DYNMESH_BAD_ARGUMENT, "desc.device");
    assert_refused((dynmesh_sdl_desc){.device = device, .staging_size = SIZE_MAX},
                   DYNMESH_BAD_ARGUMENT, "staging_size");
    assert_refused((dynmesh_sdl_desc){.device = device,
                                      .extra_usage = SDL_GPU_BUFFERUSAGE_COMPUTE_STORAGE_WRITE},
                   DYNMESH_BAD_ARGUMENT, "0x20");
    assert_refused((dynmesh_sdl_desc){.device = device, .reserved = {1}}, DYNMESH_BAD_ARGUMENT,
                   "reserved");
    test_heap heap = {.fail_at = 1};
    const dynmesh_sdl_desc desc = {.device = device, .allocator = heap_allocator(&heap)};
    assert_refused(desc, DYNMESH_OUT_OF_MEMORY, "dynmesh_sdl");
    spy.calls_until_failure = 1;
    assert_refused(desc, DYNMESH_HOST_FAILED, "transfer buffer of 16777216 bytes: on cue");
    assert_heap_empty(&heap);

    dynmesh_sdl *sdl;
    assert_status(dynmesh_sdl_create(NULL, &sdl, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_sdl_create(&desc, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_null(dynmesh_sdl_host(NULL).create);
    dynmesh_sdl_destroy(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_sdl_call_may_fail_and_the_next_flush_recovers),
        cmocka_unit_test(any_allocation_may_fail_and_the_next_flush_recovers),
        cmocka_unit_test(creating_says_what_is_wrong_and_leaks_nothing),
    };
    return sdl_run(tests, COUNT_OF(tests));
}
