// Every allocation fails, in meshing a volume and in meshing and amending a heightfield.
#include "meshers/field.h"
#include "sweep.h"

enum { VOLUME, HEIGHTFIELD, AMENDMENT, STEPS };

static field noise;
static uint8_t levels[27];
static uint8_t holes[17 * 17];
static const dynmesh_snapshot *expected[STEPS]; // from a run with no shortage

static dynmesh_status try_step(dynmesh_mesh *mesh, int step) {
    const dynmesh_cells cells = {
        .counts = {16, 16, 16}, .levels = levels, .allocator = heap_allocator(&scarce)};
    dynmesh_volume_desc volume = field_desc(&noise);
    volume.cells = cells;
    volume.field.margin = 0;
    const dynmesh_heightfield_desc ground = {
        .cells = cells,
        .heights = {.data = noise.materials + (step == AMENDMENT), .type = DYNMESH_UINT8},
        .holes = {.data = holes, .type = DYNMESH_UINT8}};
    dynmesh_edit *edit;
    if ((step == VOLUME ? dynmesh_rebuild_begin : dynmesh_edit_begin)(mesh, &edit, &scarce_error)) {
        return scarce_error.status;
    }
    const dynmesh_bounds region = {{0}, {16, 0, 16}};
    dynmesh_status status = step == VOLUME ? dynmesh_mesh_volume(edit, &volume, NULL)
                            : step == HEIGHTFIELD
                                ? dynmesh_mesh_heightfield(edit, &ground, NULL)
                                : dynmesh_amend_heightfield(edit, &ground, &region, NULL);
    dynmesh_status committed = dynmesh_edit_commit(edit, &scarce_error);
    require(!status || status == committed);
    return committed;
}

static void run_meshers(void) {
    const dynmesh_desc desc = {.layout = rich_layout(DYNMESH_INDEX_16),
                               .allocator = heap_allocator(&scarce)};
    dynmesh_mesh *mesh;
    ATTEMPT(dynmesh_create(&desc, &mesh, &scarce_error), assert_null(mesh));
    for (int step = 0; step < STEPS; step++) {
        ATTEMPT(try_step(mesh, step), assert_int_equal(dynmesh_current_version(mesh), step));
        assert_same_mesh(expected[step], dynmesh_acquire(mesh));
    }
    dynmesh_destroy(mesh);
}

static void record_meshers(void) {
    dynmesh_mesh *mesh;
    scarce = (test_heap){0};
    assert_ok(
        dynmesh_create(&(dynmesh_desc){.layout = rich_layout(DYNMESH_INDEX_16)}, &mesh, NULL));
    for (int step = 0; step < STEPS; step++) {
        assert_ok(try_step(mesh, step));
        expected[step] = dynmesh_acquire(mesh);
    }
    dynmesh_destroy(mesh);
}

TEST(a_mesher_that_was_short_of_memory_gives_the_same_bytes_in_a_new_edit) {
    rng r = {1};
    noise = field_of_noise(&r, 16, 16, 16, 9);
    holes[40] = 1;
    for (uint8_t level = 0; level < 4; level++) {
        levels[13] = level;
        record_meshers();
        sweep(run_meshers, 20);
        for (int step = 0; step < STEPS; step++) {
            dynmesh_release(expected[step]);
        }
    }
    field_free(&noise);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mesher_that_was_short_of_memory_gives_the_same_bytes_in_a_new_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
