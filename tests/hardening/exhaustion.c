// The default allocator really runs out. `.ci/run limits` runs this under `ulimit -v`.
#include "gpu/scene.h"
#include "world/land.h"

#include <dynmesh/patch.h>

enum { MOST_MEMORY = 256 << 20, STEP = 3 << 16, BLOCK = 1 << 20 };

static int require_a_cap(void **state) {
    (void)state;
    void *volatile block = malloc(MOST_MEMORY);
    bool uncapped = block != NULL;
    free(block);
    if (uncapped) {
        print_error("This would use all memory. Run it under `ulimit -v 131072`.\n");
    }
    return uncapped;
}

TEST(the_largest_counts_are_out_of_memory_and_the_mesh_goes_on) {
    dynmesh_mesh *mesh = make_mesh((dynmesh_layout){.index_format = DYNMESH_INDEX_32}, 3, 3);
    uint64_t version = dynmesh_current_version(mesh);
    const uint32_t most = sizeof(void *) > 4 ? DYNMESH_MAX_COUNT : DYNMESH_MAX_COUNT / 16;
    for (int indices = 0; indices < 2; indices++) {
        dynmesh_edit *edit = begin_edit(mesh);
        dynmesh_edit_resize(edit, indices ? 3 : most, indices ? most - 1 : 3);
        assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_OUT_OF_MEMORY);
    }
    move_vertex(mesh, 1, 5);
    assert_int_equal(dynmesh_current_version(mesh), version + 1);
    dynmesh_destroy(mesh);
}

// Returns the last version that fitted.
static const dynmesh_snapshot *grow_until_refused(dynmesh_mesh *mesh) {
    for (uint32_t count = 0;; count += STEP) {
        dynmesh_edit *edit = begin_edit(mesh);
        dynmesh_edit_append_vertices(edit, STEP, NULL);
        dynmesh_status status = dynmesh_edit_commit(edit, NULL);
        if (status) {
            assert_status(status, DYNMESH_OUT_OF_MEMORY);
            const dynmesh_snapshot *last = dynmesh_acquire(mesh);
            require(count > 0 && last->vertex_count == count);
            return last;
        }
    }
}

// Takes every block that is left, as a list through their first words.
static void *take_the_rest(void) {
    void *taken = NULL;
    for (void **block = malloc(BLOCK); block; block = malloc(BLOCK)) {
        *block = taken;
        taken = block;
    }
    return taken;
}

static void give_back(void **taken) {
    while (taken) {
        void *next = *taken;
        free(taken);
        taken = next;
    }
}

TEST(a_mesh_grows_until_memory_ends_and_its_followers_say_so) {
    dynmesh_mesh *mesh = make_mesh((dynmesh_layout){0}, 0, 0);
    const dynmesh_snapshot *last = grow_until_refused(mesh);
    dynmesh_picker *picker;
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    dynmesh_patcher *patcher;
    assert_ok(dynmesh_patcher_create(NULL, &patcher, NULL));
    void *rest = take_the_rest();
    assert_status(dynmesh_picker_sync(picker, last, NULL, NULL), DYNMESH_OUT_OF_MEMORY);
    dynmesh_patch patch;
    assert_status(dynmesh_patch_write(patcher, NULL, last, &patch, NULL), DYNMESH_OUT_OF_MEMORY);
    give_back(rest);
    dynmesh_release(last);

    dynmesh_trim(mesh);
    resize_mesh(mesh, 3, 0);
    const dynmesh_snapshot *small = dynmesh_acquire(mesh);
    assert_ok(dynmesh_picker_sync(picker, small, NULL, NULL));
    assert_ok(dynmesh_patch_write(patcher, NULL, small, &patch, NULL));
    dynmesh_release(small);
    dynmesh_patcher_destroy(patcher);
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
}

static dynmesh_status never_load(void *user, dynmesh_coord coord, void **data, size_t *size,
                                 dynmesh_error *error) {
    (void)user, (void)coord, (void)data, (void)size, (void)error;
    return DYNMESH_RETRY;
}

TEST(the_widest_world_is_out_of_memory_and_gives_it_all_back) {
    land *t = land_new();
    dynmesh_world_desc widest = {.host = t->desc.host, .load_radius = DYNMESH_MAX_RADIUS};
    widest.host.load = never_load;
    dynmesh_world *world;
    assert_ok(dynmesh_world_create(&widest, &world, NULL));
    assert_status(dynmesh_world_update(world, t->viewers[0], 1, NULL), DYNMESH_OUT_OF_MEMORY);
    dynmesh_world_destroy(world);
    land_settle(land_start(t));
    land_close(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_counts_are_out_of_memory_and_the_mesh_goes_on),
        cmocka_unit_test(a_mesh_grows_until_memory_ends_and_its_followers_say_so),
        cmocka_unit_test(the_widest_world_is_out_of_memory_and_gives_it_all_back),
    };
    return cmocka_run_group_tests(tests, require_a_cap, NULL);
}
