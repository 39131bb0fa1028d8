// A watchlist, against polling every mesh.
#include "fixture.h"
#include "support/random.h"

enum { MESHES = 12, LISTS = 3 };

static dynmesh_watchlist *make_list(void) {
    dynmesh_watchlist *list;
    assert_ok(dynmesh_watchlist_create(
        &(dynmesh_watchlist_desc){.allocator = heap_allocator(&heap)}, &list, NULL));
    return list;
}

static void change_somehow(rng *r, dynmesh_mesh *mesh) {
    const float xyz[9] = {0};
    uint32_t choice = random_below(r, 4);
    if (choice == 0) {
        assert_ok(dynmesh_update_vertices(mesh, 0, xyz, 3, NULL));
    } else if (choice == 1) {
        commit(begin_rebuild_to(mesh, 1));
    } else if (choice == 2) {
        move_x(mesh, 0, 2);
    } else {
        commit(begin_edit(mesh)); // no version
    }
}

TEST(each_list_gives_exactly_the_meshes_that_polling_finds) {
    rng r = {1};
    dynmesh_mesh *meshes[MESHES];
    dynmesh_watchlist *lists[LISTS];
    uint64_t seen[LISTS][MESHES];
    memset(seen, 0xFF, sizeof seen); // not listed
    for (size_t m = 0; m < MESHES; m++) {
        meshes[m] = row(3);
    }
    for (size_t l = 0; l < LISTS; l++) {
        lists[l] = make_list();
    }
    for (int turn = 0; turn < 5000; turn++) {
        uint32_t l = random_below(&r, LISTS);
        uint32_t m = random_below(&r, MESHES);
        uint32_t choice = random_below(&r, 10);
        if (choice < 5) {
            change_somehow(&r, meshes[m]);
        } else if (choice < 7) {
            bool listed = seen[l][m] != DYNMESH_NO_VERSION;
            assert_status(dynmesh_watchlist_add(lists[l], meshes[m], &seen[l][m], NULL),
                          listed ? DYNMESH_BAD_ARGUMENT : DYNMESH_OK);
            seen[l][m] = listed ? seen[l][m] : dynmesh_current_version(meshes[m]);
        } else if (choice < 8) {
            dynmesh_watchlist_remove(lists[l], meshes[m]);
            seen[l][m] = DYNMESH_NO_VERSION;
        } else {
            void *user;
            for (dynmesh_mesh *mesh; (mesh = dynmesh_watchlist_next(lists[l], &user));) {
                require(*(uint64_t *)user < dynmesh_current_version(mesh));
                *(uint64_t *)user = dynmesh_current_version(mesh);
            }
            for (m = 0; m < MESHES; m++) {
                require(seen[l][m] >= dynmesh_current_version(meshes[m]));
            }
        }
    }
    for (size_t m = 0; m < MESHES; m++) {
        dynmesh_destroy(meshes[m]);
    }
    for (size_t l = 0; l < LISTS; l++) {
        dynmesh_watchlist_destroy(lists[l]);
    }
}

TEST(meshes_come_in_the_order_that_they_changed_or_were_destroyed) {
    dynmesh_watchlist *list = make_list();
    dynmesh_mesh *a = row(3);
    dynmesh_mesh *b = row(3);
    assert_ok(dynmesh_watchlist_add(list, a, NULL, NULL));
    assert_ok(dynmesh_watchlist_add(list, b, NULL, NULL));
    move_x(b, 0, 5);
    dynmesh_destroy(a);
    move_x(b, 0, 6);
    assert_ptr_equal(dynmesh_watchlist_next(list, NULL), b);
    assert_ptr_equal(dynmesh_watchlist_next(list, NULL), a);
    assert_null(dynmesh_watchlist_next(list, NULL));
    require(x_of(a, 1) == 1);
    dynmesh_watchlist_destroy(list);
    dynmesh_destroy(b);
}

TEST(bad_arguments_and_no_memory_change_nothing) {
    dynmesh_watchlist *list;
    dynmesh_mesh *mesh = row(3);
    assert_status(dynmesh_watchlist_create(NULL, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(
        dynmesh_watchlist_create(&(dynmesh_watchlist_desc){.reserved[0] = 1}, &list, NULL),
        DYNMESH_BAD_ARGUMENT);
    heap.fail_at = heap.requests + 1;
    assert_status(dynmesh_watchlist_create(
                      &(dynmesh_watchlist_desc){.allocator = heap_allocator(&heap)}, &list, NULL),
                  DYNMESH_OUT_OF_MEMORY);
    assert_null(list);
    list = make_list();
    heap.fail_at = heap.requests + 1;
    assert_status(dynmesh_watchlist_add(list, mesh, NULL, NULL), DYNMESH_OUT_OF_MEMORY);
    assert_status(dynmesh_watchlist_add(NULL, mesh, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_watchlist_add(list, NULL, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    dynmesh_watchlist_remove(NULL, mesh);
    dynmesh_watchlist_remove(list, NULL);
    dynmesh_watchlist_destroy(NULL);
    move_x(mesh, 0, 1);
    assert_null(dynmesh_watchlist_next(list, NULL));
    assert_null(dynmesh_watchlist_next(NULL, NULL));
    dynmesh_watchlist_destroy(list);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(each_list_gives_exactly_the_meshes_that_polling_finds),
        MESH_TEST(meshes_come_in_the_order_that_they_changed_or_were_destroyed),
        MESH_TEST(bad_arguments_and_no_memory_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
