// What a document does with commands at and beyond its limits.
#include "document.h"
#include "land.h"
#include "support/test.h"

static command dab(command_kind kind, float x, float y, float z, float radius) {
    return (command){.kind = kind, .position = {{x, y, z}}, .radius = radius, .amount = 1};
}

static command place(float x, float z, uint32_t id) {
    return (command){.kind = COMMAND_PLACE,
                     .subject = {.position = {{x, 0, z}}, .scale = 1, .id = id}};
}

static void run(document *world, command order) {
    const char *refusal = document_run(world, &order);
    if (refusal != NULL) {
        FAIL("refused: %s", refusal);
    }
}

static void assert_refused(document *world, command order, const char *words) {
    uint64_t revision = document_revision(world);
    const char *refusal = document_run(world, &order);
    require(refusal != NULL && strstr(refusal, words) != NULL);
    require(document_revision(world) == revision);
}

static uint32_t count_of(document *world, tile at, sheet which) {
    const dynmesh_snapshot *now = document_read(world, at, which);
    uint32_t count = now->vertex_count;
    dynmesh_release(now);
    return count;
}

static void assert_is_land(document *world, tile at) {
    vec3s heights[TILE_SIDE * TILE_SIDE];
    land_heights(at, heights);
    const dynmesh_snapshot *now = document_read(world, at, SHEET_HEIGHTS);
    assert_memory_equal(now->vertices[0], heights, sizeof heights);
    dynmesh_release(now);
}

TEST(unedited_sheets_are_the_land_however_far_one_has_looked) {
    document *world = document_create();
    for (int i = 0; i < 400; i++) {
        assert_is_land(world, (tile){i % 5 * 16 - 32, i / 5 % 5 * 16 - 32});
    }
    document_destroy(world);
}

TEST(numbers_out_of_range_are_refused) {
    document *world = document_create();
    assert_refused(world, dab(COMMAND_KIND_COUNT, 0, 0, 0, 2), "unknown");
    assert_refused(world, dab(COMMAND_RAISE, NAN, 0, 0, 2), "finite");
    assert_refused(world, dab(COMMAND_RAISE, 0, 0, 0, NAN), "finite");
    assert_refused(world, dab(COMMAND_RAISE, 0, 0, 1e30F, 2), "outside");
    assert_refused(world, dab(COMMAND_FLATTEN, 0, HEIGHT_REACH + 1, 0, 2), "outside");
    assert_refused(world, dab(COMMAND_SMOOTH, 0, 0, 0, 0.5F), "radius");
    assert_refused(world, dab(COMMAND_LOWER, 0, 0, 0, MAX_BRUSH_RADIUS + 1), "radius");
    assert_refused(world, dab(COMMAND_DIG, 0, 0, 0, MAX_SHAPE_RADIUS + 1), "radius");
    assert_refused(world, dab(COMMAND_BUILD, 0, 0, 0, -2), "radius");
    assert_refused(world, (command){.kind = COMMAND_RAISE, .radius = 2, .amount = 2}, "amount");
    assert_refused(world, (command){.kind = COMMAND_PLACE, .subject.scale = 5}, "scale");
    assert_refused(world, place(WORLD_REACH, 0, 1), "outside");
    assert_refused(world, (command){.kind = COMMAND_UNDO}, "nothing to undo");
    document_destroy(world);
}

TEST(edits_stop_at_the_edges_of_the_world) {
    document *world = document_create();
    const tile corner = tile_at(WORLD_REACH - 1, -WORLD_REACH);
    for (int way = -1; way <= 1; way += 2) {
        for (int i = 0; i < 2 * HEIGHT_REACH + 10; i++) {
            run(world,
                dab(way > 0 ? COMMAND_RAISE : COMMAND_LOWER, WORLD_REACH - 1, 0, -WORLD_REACH, 5));
        }
        const dynmesh_snapshot *now = document_read(world, corner, SHEET_HEIGHTS);
        require(way > 0 ? now->bounds.max[1] == HEIGHT_REACH : now->bounds.min[1] == -HEIGHT_REACH);
        dynmesh_release(now);
    }
    assert_is_land(world, (tile){corner.x + 1, corner.z});
    assert_is_land(world, (tile){corner.x, corner.z - 1});
    assert_refused(world, dab(COMMAND_DIG, WORLD_REACH - 5, 0, 0, 2), "edge of the world");
    document_destroy(world);
}

TEST(only_a_shape_inside_the_latest_of_its_sign_is_skipped) {
    document *world = document_create();
    const tile at = {0, 0};
    uint32_t count = count_of(world, at, SHEET_SHAPES);
    run(world, dab(COMMAND_DIG, 1, 90, 1, 4));
    run(world, dab(COMMAND_DIG, 1, 90, 1, 4));
    run(world, dab(COMMAND_DIG, 2, 90, 1, 2));
    assert_int_equal(count_of(world, at, SHEET_SHAPES), count + 1);
    run(world, dab(COMMAND_BUILD, 1, 90, 1, 2));
    run(world, dab(COMMAND_DIG, 1, 90, 1, 4));
    run(world, dab(COMMAND_DIG, 4, 90, 1, 2));
    assert_int_equal(count_of(world, at, SHEET_SHAPES), count + 4);
    document_destroy(world);
}

TEST(a_full_tile_refuses_a_shape_for_its_neighbours_too) {
    document *world = document_create();
    for (uint32_t i = count_of(world, (tile){1, 0}, SHEET_SHAPES); i < MAX_SHAPES; i++) {
        run(world, dab(i % 2 ? COMMAND_DIG : COMMAND_BUILD, 48, 90, 16, 1));
    }
    assert_refused(world, dab(COMMAND_DIG, 30, 0, 16, 2), "full");
    run(world, dab(COMMAND_DIG, 16, 90, 16, 2));
    document_destroy(world);
}

TEST(a_prop_that_cannot_enter_a_full_tile_stays_where_it_was) {
    document *world = document_create();
    for (uint32_t i = count_of(world, (tile){1, 0}, SHEET_PROPS); i < MAX_PROPS; i++) {
        run(world, place(40, 5, 5000 + i));
    }
    assert_refused(world, place(40, 5, 4000), "full");
    run(world, place(30, 5, 4000));
    assert_refused(world, place(20, 5, 4000), "id");
    command move = place(40, 5, 4000);
    move.kind = COMMAND_MOVE;
    assert_refused(world, move, "full");
    run(world, (command){.kind = COMMAND_REMOVE, .subject.id = 4000});
    assert_refused(world, move, "no longer there");
    document_destroy(world);
}

static void count_change(void *user, const document_change *change) {
    (void)change;
    ++*(int *)user;
}

TEST(a_listener_that_stops_hears_no_more_and_frees_its_place) {
    document *world = document_create();
    int counts[5] = {0};
    for (int i = 0; i < 4; i++) {
        document_listen(world, count_change, &counts[i]);
    }
    run(world, dab(COMMAND_RAISE, 16, 0, 16, 2));
    document_stop_listening(world, &counts[1]);
    document_listen(world, count_change, &counts[4]);
    run(world, dab(COMMAND_RAISE, 0, 0, 0, 2));
    const int expected[5] = {5, 1, 5, 5, 4};
    assert_memory_equal(counts, expected, sizeof counts);
    document_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unedited_sheets_are_the_land_however_far_one_has_looked),
        cmocka_unit_test(numbers_out_of_range_are_refused),
        cmocka_unit_test(edits_stop_at_the_edges_of_the_world),
        cmocka_unit_test(only_a_shape_inside_the_latest_of_its_sign_is_skipped),
        cmocka_unit_test(a_full_tile_refuses_a_shape_for_its_neighbours_too),
        cmocka_unit_test(a_prop_that_cannot_enter_a_full_tile_stays_where_it_was),
        cmocka_unit_test(a_listener_that_stops_hears_no_more_and_frees_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
