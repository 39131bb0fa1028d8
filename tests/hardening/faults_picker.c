// Every allocation of a picker fails, and it goes on answering for the version that it had.
#include "query/fixture.h"
#include "sweep.h"

static void catch_up(dynmesh_picker *picker, surface *had, dynmesh_mesh *mesh) {
    rng r = {1}; // not the edits' generator, so that a refusal does not change them
    surface next = surface_of(mesh);
    ATTEMPT(dynmesh_picker_sync(picker, next.snapshot, NULL, &scarce_error),
            check_queries(picker, had, &r, 1));
    check_queries(picker, &next, &r, 1);
    assert_int_equal(dynmesh_picker_get_counters(picker).bytes_held, scarce.live_bytes);
    surface_free(had);
    *had = next;
}

static void set_submeshes(dynmesh_mesh *mesh) {
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_set_submeshes(edit, (dynmesh_submesh[]){{.count = 3}, {.count = 9}}, 2));
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

static void follow_two_meshes(void) {
    dynmesh_picker *picker;
    const dynmesh_picker_desc desc = {.allocator = heap_allocator(&scarce)};
    ATTEMPT(dynmesh_picker_create(&desc, &picker, &scarce_error), assert_null(picker));
    dynmesh_mesh *empty = make_mesh(NULL, 0, NULL, 0);
    surface had = surface_of(empty);
    ATTEMPT(dynmesh_picker_sync(picker, had.snapshot, NULL, &scarce_error), (void)0);
    rng r = {2};
    for (uint32_t side = 3; side <= 12; side *= 4) {
        dynmesh_mesh *mesh = make_grid(side, 1, (vec){0}, 0.5);
        set_submeshes(mesh);
        catch_up(picker, &had, mesh);
        for (int i = 0; i < 10; i++) {
            edit_randomly(mesh, &r, 1, 60);
            catch_up(picker, &had, mesh);
        }
        dynmesh_destroy(mesh);
    }
    surface_free(&had);
    dynmesh_destroy(empty);
    dynmesh_picker_destroy(picker);
}

TEST(a_picker_that_is_short_of_memory_answers_for_the_version_that_it_had) {
    sweep(follow_two_meshes, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_picker_that_is_short_of_memory_answers_for_the_version_that_it_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
