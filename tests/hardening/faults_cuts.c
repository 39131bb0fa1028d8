// Every allocation of a slice and of a carve fails.
#include "cut/rig.h"
#include "sweep.h"

enum { STEPS = 5 };

static storage current;
static bool starts_afresh; // so that each call is the first to need each scratch list
static bool records;       // the hashes, which later runs must match
static uint64_t hashes[STEPS];

static dynmesh_status try_cut(dynmesh_cutter *cutter, dynmesh_mesh *mesh, int step) {
    bool slices = step == 0 || step == STEPS - 1;
    dynmesh_edit *edit;
    if ((slices ? dynmesh_rebuild_begin : dynmesh_edit_begin)(mesh, &edit, &scarce_error)) {
        return scarce_error.status;
    }
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const float centers[STEPS][3] = {
        {0, 0.3F, 0}, {4, 0.3F, 0}, {-2.5F, 1, 0}, {0, 1, 4}, {0, 0.6F, 0}};
    dynmesh_convex shape;
    dynmesh_convex_ball(centers[step], step == 3 ? 2.5F : 0.3F, step == 3 ? 40 : 8, &shape);
    const dynmesh_plane plane = {{0, centers[step][1], 0}, {0.01F, 1, 0}};
    dynmesh_status status = slices ? dynmesh_slice(cutter, now, &plane, CAPS, edit, NULL, NULL)
                                   : dynmesh_carve(cutter, edit, &shape, CAPS, NULL, NULL);
    dynmesh_release(now);
    dynmesh_status committed = dynmesh_edit_commit(edit, &scarce_error);
    require(!status || status == committed);
    return committed;
}

static void run_cuts(void) {
    size_t turn = scarce.fail_at;
    end_shortage();
    const dynmesh_cutter_desc desc = {.allocator = heap_allocator(&scarce)};
    dynmesh_mesh *mesh =
        model_of_round((setting){.storage = current, .allocator = desc.allocator}, 8, 4, 2, 0.6);
    scarce.requests = 0;
    scarce.fail_at = turn;
    dynmesh_cutter *cutter = NULL;
    for (int step = 0; step < STEPS; step++) {
        if (!cutter || starts_afresh) {
            dynmesh_cutter_destroy(cutter);
            ATTEMPT(dynmesh_cutter_create(&desc, &cutter, &scarce_error), assert_null(cutter));
        }
        uint64_t version = dynmesh_current_version(mesh);
        ATTEMPT(try_cut(cutter, mesh, step),
                assert_int_equal(dynmesh_current_version(mesh), version));
        hashes[step] = records ? hash_of_mesh(mesh) : hashes[step];
        require(hash_of_mesh(mesh) == hashes[step]);
    }
    dynmesh_cutter_destroy(cutter);
    dynmesh_destroy(mesh);
}

static void record_cuts(void) {
    scarce = (test_heap){0};
    records = true;
    run_cuts();
    records = false;
}

TEST(a_cut_that_was_short_of_memory_gives_the_same_bytes_in_a_new_edit) {
    for (int i = 0; i < 2; i++) {
        current = i ? STREAMS : QUANTISED;
        starts_afresh = i;
        record_cuts();
        sweep(run_cuts, 60);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_that_was_short_of_memory_gives_the_same_bytes_in_a_new_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
