// Every allocation of a topology, of its surface and of its edits fails.
#include "sweep.h"
#include "topology/audience.h"
#include "topology/judge.h"
#include "topology/shapes.h"

static const uint32_t some[] = {0, 5, 9, 3, 7, 12};
static const call calls[] = {
    {.verb = SPLIT, .triangle = 0, .fraction = 0.5F},
    {.verb = FLIP, .triangle = 10, .side = 2},
    {.verb = REMESH, .remesh = {.radius = 0.6F, .edge_length = 0.12F, .max_operations = 300}},
    {.verb = COLLAPSE, .triangle = 4, .side = 1, .fraction = 0.5F},
    {.verb = ADD, .list = some, .count = 2},
    {.verb = REMOVE, .list = some, .count = 6},
    {.verb = REMESH,
     .remesh = {.radius = 2,
                .edge_length = 0.4F,
                .mode = DYNMESH_DECIMATE,
                .max_operations = 300,
                .seed_triangles = some,
                .seed_count = 2}},
    {.verb = COMPACT},
};

static recipe current;
static bool starts_afresh; // so that each call is the first to need each scratch list
static uint64_t digests[COUNT_OF(calls)];

static dynmesh_status try_call(dynmesh_topology *topology, dynmesh_mesh *mesh, const call *c) {
    dynmesh_edit *edit;
    if (dynmesh_edit_begin(mesh, &edit, &scarce_error)) {
        return scarce_error.status;
    }
    const answer a = make_call(topology, edit, c);
    dynmesh_status status = dynmesh_edit_commit(edit, &scarce_error);
    if (a.status != DYNMESH_OK && a.status != DYNMESH_DECLINED) {
        require(status == a.status && a.event_count == 0);
    }
    return status;
}

// A run in which nothing fails records the digests, and the others must match them.
static void run_calls(bool records) {
    size_t turn = scarce.fail_at;
    end_shortage();
    current.allocator = heap_allocator(&scarce);
    dynmesh_mesh *mesh = make_shape(current);
    scarce.requests = 0;
    scarce.fail_at = turn;
    dynmesh_topology *topology = NULL;
    const dynmesh_topology_desc desc = {.allocator = current.allocator};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (!topology || starts_afresh) {
            dynmesh_topology_destroy(topology);
            dynmesh_trim(mesh);
            if (records) {
                assert_ok(dynmesh_topology_create(&desc, &topology, NULL));
            } else {
                ATTEMPT(dynmesh_topology_create(&desc, &topology, &scarce_error),
                        assert_null(topology));
            }
        }
        if (records) {
            assert_ok(try_call(topology, mesh, &calls[i]));
            digests[i] = digest_of_mesh(mesh);
            continue;
        }
        uint64_t version = dynmesh_current_version(mesh);
        ATTEMPT(try_call(topology, mesh, &calls[i]),
                assert_int_equal(dynmesh_current_version(mesh), version));
        require(digest_of_mesh(mesh) == digests[i]);
    }
    dynmesh_topology_destroy(topology);
    dynmesh_destroy(mesh);
}

static void run_short_of_memory(void) {
    run_calls(false);
}

TEST(a_call_that_was_short_of_memory_gives_the_same_bytes_in_a_new_edit) {
    const recipe recipes[] = {{.shape = TORUS, .packing = SKINNED, .cells = 5, .submeshes = 3},
                              {.shape = FLAWED, .packing = PACKED, .cells = 4, .narrow = true}};
    for (size_t i = 0; i < 2 * COUNT_OF(recipes); i++) {
        current = recipes[i / 2];
        starts_afresh = i % 2;
        scarce = (test_heap){0};
        run_calls(true);
        sweep(run_short_of_memory, 30);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_was_short_of_memory_gives_the_same_bytes_in_a_new_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
