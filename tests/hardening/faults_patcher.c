// Every allocation fails in a digest, in a full patch, and in a difference of submeshes alone.
#include "patch/samples.h"
#include "sweep.h"

static dynmesh_patcher *scarce_patcher(void) {
    dynmesh_patcher *patcher;
    const dynmesh_patcher_desc desc = {.allocator = heap_allocator(&scarce)};
    ATTEMPT(dynmesh_patcher_create(&desc, &patcher, &scarce_error), assert_null(patcher));
    return patcher;
}

static dynmesh_mesh *sample_mesh(uint32_t step) {
    model *m = sample_model(0, step);
    dynmesh_mesh *mesh = mesh_of(m);
    model_free(m);
    return mesh;
}

static void digest_each_step(void) {
    dynmesh_patcher *patcher = scarce_patcher();
    for (uint32_t step = 0; step < SAMPLE_STEPS; step++) {
        dynmesh_mesh *mesh = sample_mesh(step);
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        dynmesh_patcher *fresh = new_patcher();
        uint64_t expected;
        uint64_t digest;
        assert_ok(dynmesh_patch_digest(fresh, now, &expected, NULL));
        ATTEMPT(dynmesh_patch_digest(patcher, now, &digest, &scarce_error), (void)0);
        assert_int_equal(digest, expected);
        dynmesh_patcher_destroy(fresh);
        dynmesh_release(now);
        dynmesh_destroy(mesh);
    }
    dynmesh_patcher_destroy(patcher);
}

// Each patch has a new writer, so that it is the one to make the writer's buffer grow.
static void send(const dynmesh_snapshot *from, dynmesh_mesh *mesh, dynmesh_mesh *replica) {
    dynmesh_patcher *writer = scarce_patcher();
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_patch patch;
    ATTEMPT(dynmesh_patch_write(writer, from, now, &patch, &scarce_error),
            assert_null(patch.bytes));
    dynmesh_patcher *reader = new_patcher();
    assert_ok(dynmesh_patch_apply(reader, replica, patch.bytes, patch.size, NULL, NULL));
    assert_same_content(replica, now);
    dynmesh_release(now);
    dynmesh_patcher_destroy(reader);
    dynmesh_patcher_destroy(writer);
}

static void send_all_then_submeshes(void) {
    dynmesh_mesh *mesh = sample_mesh(1);
    dynmesh_mesh *replica = sample_mesh(0);
    send(NULL, mesh, replica);
    const dynmesh_snapshot *sent = dynmesh_acquire(mesh);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_set_submeshes(edit, &(dynmesh_submesh){.count = 3, .tag = 77}, 1));
    commit(edit);
    send(sent, mesh, replica);
    dynmesh_release(sent);
    dynmesh_destroy(replica);
    dynmesh_destroy(mesh);
}

TEST(a_digest_that_was_short_of_memory_is_right_at_the_next_call) {
    sweep(digest_each_step, 2);
}

TEST(a_patch_that_was_short_of_memory_is_whole_at_the_next_call) {
    sweep(send_all_then_submeshes, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_digest_that_was_short_of_memory_is_right_at_the_next_call),
        MESH_TEST(a_patch_that_was_short_of_memory_is_whole_at_the_next_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
