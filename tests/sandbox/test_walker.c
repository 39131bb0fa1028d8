#include "scene.h"
#include "support/random.h"
#include "walker.h"

#define FRAME (1.0F / 60)

static const vec3s still = {{0, 0, 0}};
static const vec3s east = {{5, 0, 0}};

static void step(scene *s, walker *w, vec3s wish, bool jump) {
    walker_step(w, s->ground, s->things, wish, jump, FRAME);
}

static void walk(scene *s, walker *w, vec3s wish, int frames) {
    for (int i = 0; i < frames; i++) {
        step(s, w, wish, false);
    }
}

static walker dropped(scene *s, vec3s from) {
    walker w = {.feet = from};
    walk(s, &w, still, 120);
    require(w.grounded && !w.waiting);
    return w;
}

static walker standing_at(scene *s, vec3s at) {
    return dropped(s, moved(scene_top(s, at), 0, 0.5F, 0));
}

// Level for 12 m around the eye, at its height.
static scene open_plain(void) {
    scene s = scene_open(land_marks().meadow, 2);
    scene_brush(&s, COMMAND_FLATTEN, s.eye, MAX_BRUSH_RADIUS, 20);
    return s;
}

static float jump_height(scene *s, walker *w, float seconds) {
    float start = w->feet.y;
    float peak = start;
    for (int i = 0; i == 0 || !w->grounded; i++) {
        require(i < 500);
        walker_step(w, s->ground, s->things, still, i == 0, seconds);
        peak = fmaxf(peak, w->feet.y);
    }
    return peak - start;
}

// In rock, a ray to the sky crosses the surface an odd number of times. It leans a little, so that
// it does not run along an edge.
static bool is_in_rock(scene *s, vec3s point) {
    const double origin[3] = {point.x, point.y, point.z};
    dynmesh_ray ray = {.direction = {1e-5F, 1, 2e-5F}, .max_distance = HEIGHT_REACH};
    uint32_t last = DYNMESH_NONE;
    for (bool inside = false;;) {
        dynmesh_world_hit hit;
        assert_ok(dynmesh_world_cast_ray(terrain_world(s->ground), origin, &ray, &hit, NULL));
        if (!hit.local.found) {
            return inside;
        }
        inside ^= hit.local.triangle != last; // one that is grazed can be met twice
        last = hit.local.triangle;
        ray.min_distance = (float)hit.distance + 1e-4F;
    }
}

static void assert_free(scene *s, const walker *w) {
    vec3s f = w->feet;
    dynmesh_capsule capsule = {{f.x, f.y + WALKER_RADIUS, f.z},
                               {f.x, f.y + WALKER_HEIGHT - WALKER_RADIUS, f.z},
                               WALKER_RADIUS - 0.01F};
    dynmesh_contact contact;
    uint32_t count;
    assert_int_equal(terrain_contacts(s->ground, &capsule, 1, &contact, &count), TERRAIN_MISS);
    assert_false(is_in_rock(s, moved(f, 0, WALKER_EYE_HEIGHT, 0)));
}

// ---- Terrain -----------------------------------------------------------------------------------

TEST(a_jump_is_as_high_at_any_frame_rate) {
    scene s = open_plain();
    walker w = standing_at(&s, s.eye);
    assert_near(w.feet.y, s.eye.y, 0.01F);
    assert_near(jump_height(&s, &w, 1.0F / 240), 1.1F, 0.02F);
    assert_near(jump_height(&s, &w, 1.0F / 20), 1.1F, 0.02F);
    scene_close(&s);
}

TEST(it_rests_on_a_hillside_and_keeps_to_the_ground_up_and_down) {
    scene s = open_plain();
    scene_brush(&s, COMMAND_RAISE, s.eye, 12, 7);
    walker w = standing_at(&s, moved(s.eye, -6, 0, 0.3F));
    require(scene_top(&s, moved(w.feet, 1, 0, 0)).y > scene_top(&s, w.feet).y + 0.7F);
    vec3s rest = w.feet;
    assert_near(level_distance(rest, moved(s.eye, -6, 0, 0.3F)), 0, 1e-4F);
    for (int i = 0; i < 60; i++) {
        step(&s, &w, still, false);
        assert_memory_equal(&w.feet, &rest, sizeof rest);
    }
    for (int i = 0; i < 220; i++) {
        step(&s, &w, east, false);
        require(w.grounded);
    }
    assert_near(w.feet.x, rest.x + 220 * FRAME * east.x, 0.5F);
    scene_close(&s);
}

TEST(a_slope_of_sixty_degrees_is_neither_climbed_nor_stood_on) {
    scene s = open_plain();
    scene_brush(&s, COMMAND_RAISE, s.eye, 10, 13);
    walker w = standing_at(&s, moved(s.eye, -11, 0, 0));
    for (int i = 0; i < 600; i++) {
        vec3s inward = glms_vec3_sub(s.eye, w.feet);
        step(&s, &w, inward, i > 300);
        require(w.feet.y < s.eye.y + 4);
    }
    w = standing_at(&s, moved(s.eye, -5, 0, 0));
    require(level_distance(w.feet, s.eye) > 7);
    scene_close(&s);
}

TEST(it_slides_along_a_wall) {
    scene s = open_plain();
    for (int z = -8; z <= 8; z++) {
        scene_shape(&s, COMMAND_BUILD, moved(s.eye, 4, 1.5F, (float)z), 3);
    }
    walker w = standing_at(&s, moved(s.eye, -1, 0, -5));
    walk(&s, &w, (vec3s){{3, 0, 3}}, 180);
    require(w.feet.x < s.eye.x + 1.2F && w.feet.z > s.eye.z + 2.5F && w.grounded);
    scene_close(&s);
}

TEST(a_thin_roof_stops_a_jump_from_below_and_a_long_fall_from_above) {
    scene s = open_plain();
    scene_shape(&s, COMMAND_BUILD, moved(s.eye, 0, 6.3F, 0), 4);
    walker w = dropped(&s, s.eye);
    assert_near(jump_height(&s, &w, FRAME), 0.55F, 0.2F);
    scene_shape(&s, COMMAND_DIG, moved(s.eye, 0, 11.3F, 0), 8);
    for (int height = 100; height < 110; height++) {
        w = (walker){.feet = moved(s.eye, 0, 1.03F * (float)height, 0)};
        for (int i = 0; i < 24; i++) {
            walker_step(&w, s.ground, s.things, still, false, 0.25F);
        }
        assert_near(w.feet.y, scene_top(&s, s.eye).y, 0.1F);
        require(w.grounded && w.feet.y > s.eye.y + 2.5F);
    }
    scene_close(&s);
}

TEST(it_walks_into_the_cave) {
    landmarks marks = land_marks();
    scene s = scene_open(marks.cave_inside, 2);
    walker w = dropped(&s, moved(marks.cave_mouth, 0, 0.5F, 0));
    vec3s heading = glms_vec3_scale_as(glms_vec3_sub(marks.cave_inside, marks.cave_mouth), 4);
    for (int i = 0; level_distance(w.feet, marks.cave_inside) > 0.5F; i++) {
        step(&s, &w, heading, false);
        require(i < 300 && w.grounded);
    }
    assert_near(w.feet.y, marks.cave_inside.y, 0.6F);
    require(scene_top(&s, w.feet).y > w.feet.y + 6);
    scene_close(&s);
}

TEST(it_is_lifted_by_a_hill_and_by_rock_built_over_it) {
    scene s = open_plain();
    walker w = standing_at(&s, s.eye);
    const int rises[] = {1, 20};
    for (size_t i = 0; i <= COUNT_OF(rises); i++) {
        float before = w.feet.y;
        if (i < COUNT_OF(rises)) {
            scene_brush(&s, COMMAND_RAISE, s.eye, 20, rises[i]);
        } else {
            scene_shape(&s, COMMAND_BUILD, w.feet, 4);
        }
        step(&s, &w, still, false);
        assert_near(w.feet.y, scene_top(&s, s.eye).y, 0.05F);
        require(w.feet.y > before + 0.9F && level_distance(w.feet, s.eye) < 0.01F);
    }
    scene_close(&s);
}

TEST(filling_the_cave_where_it_stands_leaves_it_in_the_cave) {
    scene s = scene_open(land_marks().cave_inside, 2);
    walker w = dropped(&s, moved(s.eye, 0, 1, 0));
    scene_shape(&s, COMMAND_BUILD, moved(s.eye, 0, 2.5F, 0), 4.5F);
    require(is_in_rock(&s, moved(w.feet, 0, 1, 0)));
    walk(&s, &w, still, 60);
    assert_free(&s, &w);
    require(level_distance(w.feet, s.eye) < 7 && scene_top(&s, w.feet).y > w.feet.y + 4);
    scene_close(&s);
}

// ---- Props -------------------------------------------------------------------------------------

TEST(it_stands_on_a_rock_and_on_a_log) {
    scene s = open_plain();
    const char *names[] = {"rock", "log"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        vec3s at = moved(s.eye, 0, 0, 8 * (float)i);
        standing_prop item = scene_find(&s, scene_place(&s, prop_named(names[i], at, 2)));
        walker w = dropped(&s, moved(at, 0, 6, 0));
        assert_near(w.feet.y, item.bounds.max[1], 0.1F);
        require(w.feet.y > s.eye.y + 0.6F && level_distance(w.feet, at) < 0.01F);
        assert_near(jump_height(&s, &w, FRAME), 1.1F, 0.02F);
    }
    scene_close(&s);
}

// How far east of a prop it gets in two seconds, from 4 m west of it. A `height` of 0 is its own.
static float walk_at(const char *name, float height, float aside) {
    scene s = open_plain();
    const prop_model *model =
        &scene_models()->models[catalog_find(scene_models(), prop_kind(name))];
    prop record = prop_named(name, s.eye, height > 0 ? height / model->solid.max[1] : 1);
    record.yaw = model->solid.max[0] > model->solid.max[2] ? GLM_PI_2f : 0;
    standing_prop item = scene_find(&s, scene_place(&s, record));
    float middle = (item.collider.a[2] + item.collider.b[2]) / 2;
    vec3s start = {{s.eye.x - 4, 0, (item.collider.radius > 0 ? middle : s.eye.z) + aside}};
    walker w = standing_at(&s, start);
    for (int i = 0; i < 120; i++) {
        float correction = aside == 0 ? 30 * (start.z - w.feet.z) : 0;
        step(&s, &w, moved(east, 0, 0, correction), false);
    }
    float past = w.feet.x - s.eye.x;
    scene_close(&s);
    return past;
}

TEST(a_trunk_stops_it_head_on_and_turns_it_aside_otherwise) {
    float past = walk_at("pine", 0, 0);
    require(past < -WALKER_RADIUS && past > -1.2F);
    require(walk_at("pine", 0, 0.2F) > 3);
}

TEST(it_walks_through_a_bush) {
    assert_near(walk_at("bush", 0, 0), 5.8F, 0.1F);
}

TEST(it_steps_over_a_low_log_but_not_a_high_one) {
    require(walk_at("log", 0.4F, 0) > 5.5F);
    require(walk_at("log", 0.8F, 0) < 0);
}

// ---- Ground that is not ready ------------------------------------------------------------------

TEST(after_a_teleport_it_waits_and_then_stands_and_stays_in_the_world) {
    scene s = scene_open(land_marks().meadow, 2);
    vec3s far = {{WORLD_REACH - 3, -150, -5000}};
    walker w = {.feet = far};
    for (int i = 0; i < 60; i++) {
        step(&s, &w, east, true);
        require(w.waiting && glms_vec3_eqv(w.feet, far));
    }
    s.eye = far;
    scene_settle(&s);
    walk(&s, &w, still, 120);
    require(w.grounded && !w.waiting);
    assert_free(&s, &w);
    w.feet.y += 30;
    walk(&s, &w, east, 80);
    assert_near(w.feet.x, WORLD_REACH - 0.6F, 0.6F);
    scene_close(&s);
}

TEST(it_stops_at_the_edge_of_a_starved_terrain_and_goes_on_when_that_is_fed) {
    scene s = scene_open(moved(land_marks().meadow, 0, 0, 8), 2);
    for (int x = 0; x <= 108; x += 12) {
        scene_brush(&s, COMMAND_FLATTEN, moved(s.eye, (float)x, 0, 0), MAX_BRUSH_RADIUS, 8);
    }
    walker w = standing_at(&s, s.eye);
    for (int i = 0; i < 1400; i++) {
        step(&s, &w, east, i % 90 == 0);
        require(w.feet.y > scene_top(&s, w.feet).y - 0.01F);
    }
    float edge = (float)(tile_at(s.eye.x, s.eye.z).x + 3) * TILE_SIDE;
    require(w.waiting);
    assert_near(w.feet.x, edge - WALKER_RADIUS, 0.1F);
    s.eye = w.feet;
    scene_settle(&s);
    walk(&s, &w, east, 60);
    require(!w.waiting && w.feet.x > edge + 2);
    scene_close(&s);
}

TEST(it_is_lifted_when_the_detail_changes_under_it) {
    scene s = scene_open(land_marks().meadow, 4);
    vec3s peak = moved(s.eye, 4 * TILE_SIDE, 0, 0);
    peak.x = floorf(peak.x / TILE_SIDE) * TILE_SIDE + 15;
    peak.z = floorf(peak.z / TILE_SIDE) * TILE_SIDE + 15;
    scene_brush(&s, COMMAND_FLATTEN, scene_top(&s, peak), 12, 20);
    scene_brush(&s, COMMAND_RAISE, peak, 1, 2); // between the coarse vertices
    walker w = standing_at(&s, peak);
    s.eye = peak;
    scene_settle(&s);
    require(is_in_rock(&s, moved(w.feet, 0, 1, 0)));
    step(&s, &w, still, false);
    assert_free(&s, &w);
    scene_close(&s);
}

// ---- At random ---------------------------------------------------------------------------------

static void edit_near(scene *s, rng *r, vec3s feet) {
    command order = {.kind = (command_kind)random_below(r, COMMAND_PLACE + 2)};
    for (int axis = 0; axis < 3; axis++) {
        order.position.raw[axis] = feet.raw[axis] + random_between(r, -3, 3);
    }
    if (order.kind == COMMAND_PLACE) {
        const char *name = scene_models()->models[random_below(r, scene_models()->count)].name;
        order.subject = prop_named(name, order.position, random_between(r, 0.25F, 4));
        order.subject.id = MAX_PROPS + s->placed++;
        order.subject.on_surface = random_below(r, 2);
    } else if (order.kind > COMMAND_PLACE) {
        order = (command){.kind = COMMAND_UNDO};
    } else {
        order.radius = random_between(r, 1, 6);
        order.amount = order.kind < COMMAND_DIG ? 1 : 0;
    }
    require(document_run(s->source, &order) == NULL || order.kind == COMMAND_UNDO);
    assert_null(document_run(s->source, &(command){.kind = COMMAND_END_STEP}));
}

static void wander(vec3s start, uint64_t seed) {
    scene s = scene_open(start, 2);
    walker w = dropped(&s, moved(start, 0, 1, 0));
    rng r = {seed};
    vec3s wish = still;
    float travelled = 0;
    for (int i = 0; i < 2500; i++) {
        if (random_one_in(&r, 25)) {
            wish.x = random_between(&r, -10, 10);
            wish.z = random_between(&r, -10, 10);
        }
        if (random_one_in(&r, 40)) {
            edit_near(&s, &r, w.feet);
        }
        s.eye = w.feet;
        scene_update(&s);
        bool jump = random_one_in(&r, 20);
        walker_step(&w, s.ground, s.things, wish, jump, random_between(&r, 0, 0.06F));
        require(!w.waiting);
        assert_free(&s, &w);
        travelled += level_distance(s.eye, w.feet);
    }
    require(travelled > 100);
    scene_close(&s);
}

TEST(a_random_walk_among_random_edits_is_never_in_the_ground) {
    wander(land_marks().meadow, 1);
    wander(land_marks().cave_inside, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_is_as_high_at_any_frame_rate),
        cmocka_unit_test(it_rests_on_a_hillside_and_keeps_to_the_ground_up_and_down),
        cmocka_unit_test(a_slope_of_sixty_degrees_is_neither_climbed_nor_stood_on),
        cmocka_unit_test(it_slides_along_a_wall),
        cmocka_unit_test(a_thin_roof_stops_a_jump_from_below_and_a_long_fall_from_above),
        cmocka_unit_test(it_walks_into_the_cave),
        cmocka_unit_test(it_is_lifted_by_a_hill_and_by_rock_built_over_it),
        cmocka_unit_test(filling_the_cave_where_it_stands_leaves_it_in_the_cave),
        cmocka_unit_test(it_stands_on_a_rock_and_on_a_log),
        cmocka_unit_test(a_trunk_stops_it_head_on_and_turns_it_aside_otherwise),
        cmocka_unit_test(it_walks_through_a_bush),
        cmocka_unit_test(it_steps_over_a_low_log_but_not_a_high_one),
        cmocka_unit_test(after_a_teleport_it_waits_and_then_stands_and_stays_in_the_world),
        cmocka_unit_test(it_stops_at_the_edge_of_a_starved_terrain_and_goes_on_when_that_is_fed),
        cmocka_unit_test(it_is_lifted_when_the_detail_changes_under_it),
        cmocka_unit_test(a_random_walk_among_random_edits_is_never_in_the_ground),
    };
    return cmocka_run_group_tests(tests, scene_setup, scene_teardown);
}
