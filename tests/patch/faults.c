// Every allocation fails in turn. The call then changes nothing, and works when it is made again.
#include "samples.h"

static size_t fail_at; // counts the requests that are made inside ATTEMPT
static size_t requests_seen;
static size_t refusals;

static void arm(void) {
    heap.requests = requests_seen;
    heap.fail_at = fail_at;
}

static bool disarm(dynmesh_status status) {
    requests_seen = heap.requests;
    heap.fail_at = 0;
    if (status) {
        assert_status(status, DYNMESH_OUT_OF_MEMORY);
        refusals++;
    }
    return status != DYNMESH_OK;
}

// Makes a call. If that fails, checks that all is as it was, and makes it again.
#define ATTEMPT(call, check_unchanged)                                                             \
    (arm(), disarm(call) ? ((check_unchanged), assert_ok(call)) : (void)0)

static void fail_each_allocation(void (*scenario)(void)) {
    for (int lasting = 0; lasting < 2; lasting++) {
        refusals = 0;
        fail_at = 0;
        do {
            heap = (test_heap){.keep_failing = lasting};
            requests_seen = 0;
            fail_at++;
            scenario();
            assert_heap_empty(&heap);
        } while (heap.failures);
        assert_true(refusals > 10);
    }
}

static void assert_at_step(dynmesh_mesh *mesh, uint32_t sample, uint32_t step) {
    model *m = sample_model(sample, step);
    assert_holds(mesh, m);
    model_free(m);
}

static dynmesh_mesh *first_step(uint32_t sample) {
    model *m = sample_model(sample, 0);
    dynmesh_mesh *mesh = mesh_of(m);
    model_free(m);
    return mesh;
}

static void go_to_step(dynmesh_mesh *mesh, uint32_t sample, uint32_t step) {
    model *m = sample_model(sample, step);
    rebuild_as(mesh, m);
    model_free(m);
}

static void replicate(void) {
    const dynmesh_patcher_desc desc = {.allocator = heap_allocator(&heap)};
    dynmesh_patcher *writer;
    dynmesh_patcher *reader = new_patcher();
    ATTEMPT(dynmesh_patcher_create(&desc, &writer, NULL), require(!writer));
    dynmesh_mesh *source = first_step(0);
    dynmesh_mesh *replica = first_step(0);
    for (uint32_t step = 1; step < SAMPLE_STEPS; step++) {
        const dynmesh_snapshot *from = dynmesh_acquire(source);
        go_to_step(source, 0, step);
        const dynmesh_snapshot *to = dynmesh_acquire(source);
        dynmesh_patch patch;
        ATTEMPT(dynmesh_patch_write(writer, from, to, &patch, NULL), require(!patch.bytes));
        ATTEMPT(dynmesh_patch_apply(reader, replica, patch.bytes, patch.size, NULL, NULL),
                assert_at_step(replica, 0, step - 1));
        assert_at_step(replica, 0, step);
        dynmesh_release(from);
        dynmesh_release(to);
    }
    dynmesh_destroy(replica);
    dynmesh_destroy(source);
    dynmesh_patcher_destroy(reader);
    dynmesh_patcher_destroy(writer);
}

static void load(void) {
    patch_log log = sample_journal(1);
    const dynmesh_load_desc options = {.allocator = heap_allocator(&heap)};
    dynmesh_patcher *patcher = new_patcher();
    dynmesh_mesh *mesh;
    ATTEMPT(dynmesh_patch_load(patcher, log.bytes, log.size, &options, &mesh, NULL, NULL),
            require(!mesh));
    assert_at_step(mesh, 1, SAMPLE_STEPS - 1);
    dynmesh_destroy(mesh);
    dynmesh_patcher_destroy(patcher);
    free(log.bytes);
}

static void assert_both_at(dynmesh_mesh *const meshes[2], const dynmesh_history *history,
                           uint32_t step) {
    assert_at_step(meshes[0], 0, step);
    assert_at_step(meshes[1], 1, step);
    assert_int_equal(dynmesh_history_get_counters(history).undo_steps, step);
}

static void undo_and_redo(void) {
    const dynmesh_history_desc desc = {.allocator = heap_allocator(&heap)};
    dynmesh_history *history;
    ATTEMPT(dynmesh_history_create(&desc, &history, NULL), require(!history));
    dynmesh_mesh *meshes[2] = {first_step(0), first_step(1)};
    for (size_t i = 0; i < 2; i++) {
        ATTEMPT(dynmesh_history_add_mesh(history, meshes[i], NULL), (void)0);
    }
    for (uint32_t step = 1; step < SAMPLE_STEPS; step++) {
        go_to_step(meshes[0], 0, step);
        go_to_step(meshes[1], 1, step);
        uint64_t size = dynmesh_history_get_counters(history).bytes_held;
        ATTEMPT(dynmesh_history_record(history, NULL),
                require(dynmesh_history_get_counters(history).bytes_held == size));
    }
    for (uint32_t step = SAMPLE_STEPS - 1; step > 0; step--) {
        ATTEMPT(dynmesh_history_undo(history, NULL), assert_both_at(meshes, history, step));
        assert_both_at(meshes, history, step - 1);
    }
    for (uint32_t step = 0; step < SAMPLE_STEPS - 1; step++) {
        ATTEMPT(dynmesh_history_redo(history, NULL), assert_both_at(meshes, history, step));
        assert_both_at(meshes, history, step + 1);
    }
    dynmesh_history_destroy(history);
    dynmesh_destroy(meshes[0]);
    dynmesh_destroy(meshes[1]);
}

TEST(writing_and_applying_survive_each_allocation_failing) {
    fail_each_allocation(replicate);
}

TEST(loading_survives_each_allocation_failing) {
    fail_each_allocation(load);
}

TEST(a_history_of_two_meshes_survives_each_allocation_failing) {
    fail_each_allocation(undo_and_redo);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(writing_and_applying_survive_each_allocation_failing),
        MESH_TEST(loading_survives_each_allocation_failing),
        MESH_TEST(a_history_of_two_meshes_survives_each_allocation_failing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
