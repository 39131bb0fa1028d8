// Flying, given made-up input, over the real land.
#include "support/test.h"

#include "land.h"
#include "pilot.h"

// The second is the longest that the game counts.
static const int frame_rates[] = {60, 4};

static document *contents;
static terrain *ground;

static pilot above_meadow(float height) {
    return (pilot){.eye = glms_vec3_add(land_marks().meadow, (vec3s){{0, height, 0}})};
}

static int start(void **state) {
    (void)state;
    contents = document_create();
    ground = terrain_create(&(terrain_desc){.source = contents, .radius = 2});
    do {
        require(terrain_update(ground, land_marks().meadow));
    } while (dynmesh_world_get_counters(terrain_world(ground)).pending > 0);
    return 0;
}

static int stop(void **state) {
    (void)state;
    terrain_destroy(ground);
    document_destroy(contents);
    return 0;
}

// Holds the key for a second, and returns how the eye moved.
static vec3s hold(pilot *who, int key, int frame_rate) {
    display_input input = {0};
    input.down[key] = true;
    vec3s before = who->eye;
    for (int i = 0; i < frame_rate; i++) {
        pilot_update(who, &input, ground, NULL, 1.0F / (float)frame_rate);
    }
    return glms_vec3_sub(who->eye, before);
}

TEST(keys_fly_relative_to_the_view_and_as_far_at_any_frame_rate) {
    static const struct {
        int key;
        vec3s way; // when facing +x
    } cases[] = {
        {'W', {{1, 0, 0}}},  {'S', {{-1, 0, 0}}}, {'D', {{0, 0, 1}}},
        {'A', {{0, 0, -1}}}, {' ', {{0, 1, 0}}},  {DISPLAY_SHIFT, {{0, -1, 0}}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        for (int rate = 0; rate < 2; rate++) {
            pilot who = above_meadow(60);
            pilot_look_at(&who, glms_vec3_add(who.eye, (vec3s){{1, -1, 0}}));
            vec3s moved = hold(&who, cases[i].key, frame_rates[rate]);
            assert_true(glms_vec3_distance(moved, glms_vec3_scale(cases[i].way, 26)) < 0.01F);
        }
    }
}

TEST(a_drag_turns_the_view_its_way_and_a_free_pointer_does_not) {
    static const float middle[2] = {0.5F, 0.5F};
    pilot who = above_meadow(60);
    pilot_update(&who, &(display_input){.motion = {0.2F, 0.2F}}, ground, NULL, 0.01F);
    assert_true(pilot_direction(&who, middle, 1).z < -0.9999F);
    pilot_update(&who, &(display_input){.drag = {0.2F, 0.2F}}, ground, NULL, 0.01F);
    vec3s ahead = pilot_direction(&who, middle, 1);
    assert_true(ahead.x > 0.2F && ahead.y < -0.2F);
}

TEST(sinking_stops_above_the_ground_at_any_frame_rate) {
    for (int height = 1; height < 9; height++) {
        for (int rate = 0; rate < 2; rate++) {
            pilot who = above_meadow((float)height);
            hold(&who, DISPLAY_SHIFT, frame_rates[rate]);
            float clearance = who.eye.y - land_marks().meadow.y;
            if (clearance < 0.5F || clearance > 1) {
                FAIL("from %d m at %d Hz, it ends at %g m", height, frame_rates[rate], clearance);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_fly_relative_to_the_view_and_as_far_at_any_frame_rate),
        cmocka_unit_test(a_drag_turns_the_view_its_way_and_a_free_pointer_does_not),
        cmocka_unit_test(sinking_stops_above_the_ground_at_any_frame_rate),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
