#include "saved_world.h"
#include "scene.h"
#include "stance.h"
#include "support/random.h"

#include <unistd.h>

enum { MAX_LISTED = 4096 };

typedef struct list {
    const standing_prop *items[MAX_LISTED];
    uint32_t count;
} list;

static void add_to_list(void *user, const standing_prop *item) {
    list *self = user;
    require(self->count < MAX_LISTED);
    self->items[self->count++] = item;
}

static uint32_t times_listed(const list *self, const standing_prop *item) {
    uint32_t times = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        times += self->items[i] == item;
    }
    return times;
}

static vec3s foot_of(standing_prop item) {
    return glms_vec3(item.transform.col[3]);
}

static uint64_t groundings(const scene *s) {
    return props_get_counters(s->things).groundings;
}

static void assert_stand_alike(const standing_prop *a, const standing_prop *b) {
    assert_memory_equal(&a->transform, &b->transform, sizeof a->transform);
    assert_memory_equal(&a->bounds, &b->bounds, sizeof a->bounds);
    assert_memory_equal(&a->collider, &b->collider, sizeof a->collider);
    assert_int_equal(a->model, b->model);
    assert_int_equal(a->walkable, b->walkable);
}

static void list_tile(scene *s, tile at, list *all) {
    const dynmesh_snapshot *now = document_read(s->source, at, SHEET_PROPS);
    const prop *records = now->vertices[0];
    for (uint32_t i = 0; i < now->vertex_count; i++) {
        const standing_prop *item = props_find(s->things, records[i].position, records[i].id);
        standing_prop afresh;
        require(item != NULL && props_stand(s->things, &records[i], &afresh));
        assert_memory_equal(&item->record, &records[i], sizeof(prop));
        for (int k = 0; k < 16; k++) {
            assert_near(item->transform.raw[k / 4][k % 4], afresh.transform.raw[k / 4][k % 4],
                        1e-3F);
        }
        add_to_list(all, item);
    }
    dynmesh_release(now);
}

// The document's props in the tiles that are ready. Checks that just those stand, and that each
// stands as it would if it were grounded now.
static list list_all(scene *s) {
    list all = {0};
    tile middle = tile_at(s->eye.x, s->eye.z);
    for (int32_t z = middle.z - 10; z <= middle.z + 10; z++) {
        for (int32_t x = middle.x - 10; x <= middle.x + 10; x++) {
            if (dynmesh_world_find(terrain_world(s->ground), (dynmesh_coord){x, 0, z}).mesh) {
                list_tile(s, (tile){x, z}, &all);
            }
        }
    }
    assert_int_equal(props_get_counters(s->things).standing, all.count);
    return all;
}

static vec3s somewhere(rng *r, vec3s middle, float reach) {
    middle.x += random_between(r, -reach, reach);
    middle.z += random_between(r, -reach, reach);
    return middle;
}

// ---- Grounding ---------------------------------------------------------------------------------

// Trees every 2 m for 12 m either way, of which it gives the middle one.
static prop plant_row(scene *s) {
    for (int i = 1; i <= 6; i++) {
        scene_place(s, prop_named("oak", moved(s->eye, 2 * (float)i, 0, 0), 1));
        scene_place(s, prop_named("oak", moved(s->eye, -2 * (float)i, 0, 0), 1));
    }
    return scene_place(s, prop_named("pine", s->eye, 1));
}

static void merge_hill(scene *s) {
    document *other = document_create();
    command dab = {.kind = COMMAND_RAISE, .position = s->eye, .radius = 3.5F, .amount = 1};
    for (int i = 0; i < 3; i++) {
        assert_null(document_run(other, &dab));
    }
    document_feed *feed = document_feed_create(other);
    buffer set = {0};
    dynmesh_error error;
    require(document_feed_next(feed, &set));
    require(document_merge(s->source, set.bytes, set.size, &error));
    free(set.bytes);
    document_feed_destroy(feed);
    document_destroy(other);
    scene_settle(s);
}

static void check_tree_rises(bool merged) {
    scene s = scene_open(land_marks().meadow, 2);
    prop tree = plant_row(&s);
    float before = foot_of(scene_find(&s, tree)).y;
    uint64_t grounded = groundings(&s);
    if (merged) {
        merge_hill(&s);
    } else {
        scene_brush(&s, COMMAND_RAISE, s.eye, 3.5F, 3);
    }
    float after = foot_of(scene_find(&s, tree)).y;
    assert_near(after, before + 3, 0.3F);
    assert_near(after, scene_top(&s, s.eye).y, 1e-3F);
    // The brush and the mesher's margin reach the trees at 4 m, and not those at 8 m.
    assert_in_range(groundings(&s) - grounded, 3, 7);
    list_all(&s);
    scene_close(&s);
}

TEST(a_tree_rises_with_the_hill_and_those_beyond_are_not_touched) {
    check_tree_rises(false);
}

TEST(a_tree_rises_with_a_hill_that_was_merged) {
    check_tree_rises(true);
}

TEST(undo_lowers_the_tree_and_then_takes_it_away) {
    scene s = scene_open(land_marks().meadow, 2);
    prop tree = scene_place(&s, prop_named("pine", s.eye, 1));
    standing_prop before = scene_find(&s, tree);
    scene_brush(&s, COMMAND_RAISE, s.eye, 6, 4);
    require(foot_of(scene_find(&s, tree)).y > foot_of(before).y + 3);
    scene_run(&s, (command){.kind = COMMAND_UNDO});
    standing_prop after = scene_find(&s, tree);
    assert_stand_alike(&before, &after);
    scene_run(&s, (command){.kind = COMMAND_UNDO});
    assert_null(props_find(s.things, tree.position, tree.id));
    scene_close(&s);
}

TEST(editing_one_prop_grounds_no_other) {
    scene s = scene_open(land_marks().meadow, 2);
    prop tree = plant_row(&s);
    uint64_t grounded = groundings(&s);
    tree.yaw = 1;
    scene_run(&s, (command){.kind = COMMAND_MOVE, .position = tree.position, .subject = tree});
    assert_int_equal(groundings(&s), grounded + 1);
    assert_near(scene_find(&s, tree).transform.m00, cosf(1), 1e-6F);
    scene_run(&s, (command){.kind = COMMAND_REMOVE, .position = tree.position, .subject = tree});
    assert_int_equal(groundings(&s), grounded + 1);
    list_all(&s);
    scene_close(&s);
}

TEST(a_prop_whose_model_is_missing_stands_as_a_rock_and_is_saved_as_itself) {
    char scratch[] = "/tmp/sandbox-props-XXXXXX";
    require(mkdtemp(scratch) != NULL && chdir(scratch) == 0);
    scene s = scene_open(land_marks().meadow, 2);
    save *store = save_open("world", s.source);
    prop statue = scene_place(&s, prop_named("statue", scene_top(&s, s.eye), 1.5F));
    require(store != NULL && save_now(store));
    standing_prop shown = scene_find(&s, statue);
    assert_string_equal(scene_models()->models[shown.model].name, "rock");
    statue = shown.record;
    statue.yaw = 1;
    scene_run(&s, (command){.kind = COMMAND_MOVE, .position = statue.position, .subject = statue});
    require(save_now(store));
    save_close(store);
    scene_close(&s);

    world reopened = open_world();
    tile home = tile_at(statue.position.x, statue.position.z);
    const dynmesh_snapshot *now = document_read(reopened.contents, home, SHEET_PROPS);
    const prop *records = now->vertices[0];
    uint32_t found = 0;
    for (uint32_t i = 0; i < now->vertex_count; i++) {
        found += records[i].kind == prop_kind("statue") && records[i].yaw == 1 &&
                 records[i].scale == 1.5F;
    }
    dynmesh_release(now);
    close_world(reopened);
    remove_world();
    require(chdir("/") == 0 && rmdir(scratch) == 0);
    assert_int_equal(found, 1);
}

TEST(digging_under_a_prop_drops_it) {
    scene s = scene_open(land_marks().meadow, 2);
    prop rock = scene_place(&s, prop_named("rock", s.eye, 1));
    scene_shape(&s, COMMAND_DIG, s.eye, 3);
    assert_near(foot_of(scene_find(&s, rock)).y, s.eye.y - 3, 0.4F);
    scene_close(&s);
}

TEST(a_prop_in_a_cave_stays_there_while_one_above_it_rises) {
    scene s = scene_open(land_marks().cave_inside, 2);
    prop inner = prop_named("rock", s.eye, 1);
    inner.on_surface = 0;
    inner = scene_place(&s, inner);
    vec3s top = scene_top(&s, s.eye);
    prop outer = scene_place(&s, prop_named("pine", top, 1));
    scene_brush(&s, COMMAND_RAISE, top, 6, 3);
    assert_near(foot_of(scene_find(&s, inner)).y, s.eye.y, 0.6F);
    assert_near(foot_of(scene_find(&s, outer)).y, top.y + 3, 0.3F);
    scene_close(&s);
}

TEST(a_prop_is_unshown_until_its_tile_is_ready_and_goes_with_it) {
    scene s = scene_open(land_marks().meadow, 2);
    vec3s home = s.eye;
    prop tree = scene_place(&s, prop_named("pine", moved(home, -500, 0, 0), 1));
    standing_prop preview;
    assert_false(props_stand(s.things, &tree, &preview));
    assert_null(props_find(s.things, tree.position, tree.id));
    s.eye = tree.position;
    scene_settle(&s);
    assert_near(foot_of(scene_find(&s, tree)).y, scene_top(&s, s.eye).y, 1e-3F);
    s.eye = home;
    scene_settle(&s);
    assert_null(props_find(s.things, tree.position, tree.id));
    scene_close(&s);
}

TEST(a_prop_on_a_border_stands_once_the_tiles_on_both_sides_are_ready) {
    scene s = scene_open(land_marks().meadow, 2);
    vec3s rim = s.eye;
    rim.x = (float)((tile_at(s.eye.x, s.eye.z).x - 2) * TILE_SIDE);
    rim.z = ((float)tile_at(s.eye.x, s.eye.z).z + 0.5F) * TILE_SIDE;
    prop tree = scene_place(&s, prop_named("pine", rim, 1));
    assert_null(props_find(s.things, tree.position, tree.id));
    s.eye.x -= TILE_SIDE;
    scene_settle(&s);
    assert_near(foot_of(scene_find(&s, tree)).y, scene_top(&s, rim).y, 1e-3F);
    scene_close(&s);
}

TEST(props_stay_grounded_through_random_edits_and_changes_of_detail) {
    scene s = scene_open(land_marks().meadow, 5);
    rng r = {11};
    for (int i = 0; i < 30; i++) {
        list all = list_all(&s);
        prop near = all.items[random_below(&r, all.count)]->record;
        vec3s at = somewhere(&r, near.position, 6);
        if (i % 6 == 0) {
            s.eye.x -= 24;
            scene_settle(&s);
        } else if (i % 6 == 1) {
            scene_shape(&s, i % 4 == 1 ? COMMAND_DIG : COMMAND_BUILD, at, 4);
        } else if (i % 6 == 2) {
            command move = {.kind = COMMAND_MOVE, .position = near.position, .subject = near};
            move.subject.position = somewhere(&r, at, 20);
            scene_run(&s, move);
        } else {
            scene_brush(&s, i % 2 ? COMMAND_RAISE : COMMAND_LOWER, at, 7, 2);
        }
    }
    list_all(&s);
    scene_close(&s);
}

// ---- Stances -----------------------------------------------------------------------------------

TEST(preview_and_placement_agree_on_a_slope) {
    scene s = scene_open(land_marks().meadow, 2);
    scene_brush(&s, COMMAND_RAISE, s.eye, 14, 4);
    for (uint32_t i = 0; i < scene_models()->count; i++) {
        const prop_model *model = &scene_models()->models[i];
        vec3s at = moved(s.eye, 7 * cosf((float)i), 0, 7 * sinf((float)i));
        prop record = prop_named(model->name, at, 1.5F);
        record.yaw = 0.4F * (float)i;
        standing_prop preview;
        uint64_t grounded = groundings(&s);
        require(props_stand(s.things, &record, &preview));
        assert_int_equal(groundings(&s), grounded);
        standing_prop placed = scene_find(&s, scene_place(&s, record));
        assert_stand_alike(&preview, &placed);

        terrain_hit floor;
        require(terrain_floor(s.ground, at, true, &floor) == TERRAIN_HIT && floor.normal.y < 0.97F);
        vec3s up = glms_vec3_normalize(glms_vec3(placed.transform.col[1]));
        vec3s expected = model->leans ? floor.normal : (vec3s){{0, 1, 0}};
        assert_near(glms_vec3_distance(up, expected), 0, 1e-4F);
    }
    scene_close(&s);
}

TEST(leaning_is_capped_on_a_cliff) {
    prop rock = prop_named("rock", glms_vec3_zero(), 1);
    terrain_hit cliff = {.normal = {{0.96F, 0.28F, 0}}};
    assert_near(stance_on(scene_models(), &rock, &cliff).transform.m10, sinf(MAX_LEAN), 1e-5F);
}

TEST(colliders_of_any_model_stay_in_reach_and_no_higher_than_its_top) {
    catalog one = {.models[0] = {.name = "rock", .kind = prop_kind("rock")}, .count = 1};
    prop_model *model = &one.models[0];
    terrain_hit floor = {.normal = {{0, 1, 0}}};
    rng r = {12};
    for (int i = 0; i < 2000; i++) {
        model->category = (prop_class)(i % 4);
        for (int axis = 0; axis < 3; axis++) {
            model->solid.min[axis] = -expf(random_between(&r, -3, 3));
            model->solid.max[axis] = expf(random_between(&r, -3, 3));
        }
        prop record = prop_named("rock", glms_vec3_zero(), random_between(&r, 0.25F, 4));
        record.yaw = (float)i;
        standing_prop item = stance_on(&one, &record, &floor);
        const dynmesh_capsule *c = &item.collider;
        float reach = fmaxf(hypotf(c->a[0], c->a[2]), hypotf(c->b[0], c->b[2])) + c->radius;
        require(reach < COLLIDER_REACH + 1e-3F);
        assert_int_equal(c->radius == 0, model->category == CLASS_BUSH);
        if (item.walkable) {
            assert_near(c->a[1] + c->radius, model->solid.max[1] * record.scale, 1e-3F);
        }
    }
}

// ---- Looking up --------------------------------------------------------------------------------

static bool in_next_cell(float a, float b) {
    return fabsf(floorf(a / PROP_CELL_SIDE) - floorf(b / PROP_CELL_SIDE)) <= 1;
}

TEST(the_hash_and_the_culling_equal_brute_force) {
    scene s = scene_open(glms_vec3_zero(), 3);
    rng r = {13};
    for (int i = 0; i < 200; i++) {
        vec3s at = somewhere(&r, s.eye, 40);
        at.raw[i % 3] = PROP_CELL_SIDE * floorf(at.raw[i % 3] / PROP_CELL_SIDE); // on an edge
        scene_place(&s, prop_named("bush", at, 1));
    }
    list all = list_all(&s);
    uint32_t near_count = 0;
    uint32_t seen_count = 0;
    for (int i = 0; i < 100; i++) {
        vec3s at = somewhere(&r, moved(s.eye, 0, 20, 0), 90);
        vec3s heading = somewhere(&r, (vec3s){{0, -0.2F, 0}}, 1);
        mat4s matrix = glms_mat4_mul(glms_perspective(1, 1.5F, 0.1F, 80),
                                     glms_look(at, heading, (vec3s){{0, 1, 0}}));
        dynmesh_frustum frustum =
            dynmesh_frustum_from_matrix(matrix.raw[0], DYNMESH_DEPTH_MINUS_ONE_TO_ONE);
        list near = {0};
        list seen = {0};
        props_visit_near(s.things, at, add_to_list, &near);
        props_visit_visible(s.things, &frustum, add_to_list, &seen);
        for (uint32_t k = 0; k < all.count; k++) {
            const standing_prop *item = all.items[k];
            vec3s p = item->record.position;
            assert_int_equal(times_listed(&near, item),
                             in_next_cell(p.x, at.x) && in_next_cell(p.z, at.z));
            assert_int_equal(times_listed(&seen, item),
                             dynmesh_frustum_sees(&frustum, &item->bounds));
        }
        near_count += near.count;
        seen_count += seen.count;
    }
    require(near_count > 200 && seen_count > 1000);
    scene_close(&s);
}

// By every triangle, in the world. Infinite for a miss.
static float distance_to(const standing_prop *item, vec3s origin, vec3s direction) {
    const dynmesh_snapshot *mesh = dynmesh_acquire(scene_models()->models[item->model].mesh);
    const prop_vertex *vertices = mesh->vertices[0];
    float nearest = INFINITY;
    for (uint32_t i = 0; i < mesh->index_count; i += 3) {
        vec3s p[3];
        for (uint32_t k = 0; k < 3; k++) {
            uint32_t index = mesh->layout.index_format == DYNMESH_INDEX_16
                                 ? ((const uint16_t *)mesh->indices)[i + k]
                                 : ((const uint32_t *)mesh->indices)[i + k];
            p[k] = glms_mat4_mulv3(item->transform, vertices[index].position, 1);
        }
        float distance;
        if (glm_ray_triangle(origin.raw, direction.raw, p[0].raw, p[1].raw, p[2].raw, &distance)) {
            nearest = fminf(nearest, distance);
        }
    }
    dynmesh_release(mesh);
    return nearest;
}

TEST(picking_equals_a_test_of_every_triangle) {
    scene s = scene_open(land_marks().meadow, 2);
    rng r = {14};
    prop placed[16];
    for (uint32_t i = 0; i < COUNT_OF(placed); i++) {
        const char *name = scene_models()->models[i % scene_models()->count].name;
        prop record = prop_named(name, somewhere(&r, s.eye, 6), random_between(&r, 0.5F, 2));
        record.yaw = (float)i;
        placed[i] = scene_place(&s, record);
    }
    int hits = 0;
    for (int i = 0; i < 200; i++) {
        vec3s origin = somewhere(&r, moved(s.eye, 0, 2, 0), 7);
        vec3s direction = glms_vec3_normalize(somewhere(&r, (vec3s){{0, -0.15F, 0}}, 1));
        const standing_prop *expected = NULL;
        float nearest = 6;
        for (uint32_t k = 0; k < COUNT_OF(placed); k++) {
            const standing_prop *item = props_find(s.things, placed[k].position, placed[k].id);
            float distance = distance_to(item, origin, direction);
            expected = distance < nearest ? item : expected;
            nearest = fminf(nearest, distance);
        }
        assert_ptr_equal(props_pick(s.things, origin, direction, 6), expected);
        hits += expected != NULL;
    }
    assert_in_range(hits, 20, 180);
    scene_close(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_rises_with_the_hill_and_those_beyond_are_not_touched),
        cmocka_unit_test(a_tree_rises_with_a_hill_that_was_merged),
        cmocka_unit_test(undo_lowers_the_tree_and_then_takes_it_away),
        cmocka_unit_test(editing_one_prop_grounds_no_other),
        cmocka_unit_test(a_prop_whose_model_is_missing_stands_as_a_rock_and_is_saved_as_itself),
        cmocka_unit_test(digging_under_a_prop_drops_it),
        cmocka_unit_test(a_prop_in_a_cave_stays_there_while_one_above_it_rises),
        cmocka_unit_test(a_prop_is_unshown_until_its_tile_is_ready_and_goes_with_it),
        cmocka_unit_test(a_prop_on_a_border_stands_once_the_tiles_on_both_sides_are_ready),
        cmocka_unit_test(props_stay_grounded_through_random_edits_and_changes_of_detail),
        cmocka_unit_test(preview_and_placement_agree_on_a_slope),
        cmocka_unit_test(leaning_is_capped_on_a_cliff),
        cmocka_unit_test(colliders_of_any_model_stay_in_reach_and_no_higher_than_its_top),
        cmocka_unit_test(the_hash_and_the_culling_equal_brute_force),
        cmocka_unit_test(picking_equals_a_test_of_every_triangle),
    };
    return cmocka_run_group_tests(tests, scene_setup, scene_teardown);
}
