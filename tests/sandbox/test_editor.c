// The editor, given made-up input, on the real land and with no GPU.
#include "support/test.h"

#include "editor.h"
#include "land.h"

#define FRAME (1.0F / 60)

static catalog models;

static struct {
    document *contents;
    terrain *ground;
    props *things;
    pilot who;
    editor tools;
    display_input input;
    uint32_t asked[COMMAND_KIND_COUNT];
    command last; // but for the ends of steps
    float lifted; // the sum of the dabs' amounts
} rig;

static void settle(void) {
    do {
        require(terrain_update(rig.ground, rig.who.eye));
        props_update(rig.things);
    } while (dynmesh_world_get_counters(terrain_world(rig.ground)).pending > 0);
    editor_refresh(&rig.tools, true);
}

static int start(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.contents = document_create();
    rig.ground = terrain_create(&(terrain_desc){.source = rig.contents, .radius = 2});
    rig.things = props_create(rig.contents, rig.ground, &models);
    rig.tools = editor_start(rig.ground, rig.things, &models, 5000);
    vec3s meadow = land_marks().meadow;
    rig.who.eye = glms_vec3_add(meadow, (vec3s){{6, 14, 8}});
    pilot_look_at(&rig.who, meadow);
    rig.input = (display_input){.width = 1280, .height = 720, .mouse = {0.5F, 0.5F}};
    settle();
    return 0;
}

static int stop(void **state) {
    (void)state;
    props_destroy(rig.things);
    terrain_destroy(rig.ground);
    document_destroy(rig.contents);
    return 0;
}

static void forget_presses(void) {
    memset(rig.input.pressed, 0, sizeof rig.input.pressed);
    rig.input.control = false;
    rig.input.scroll = 0;
}

static void run_orders(void) {
    for (uint32_t i = 0; i < rig.tools.order_count; i++) {
        command order = rig.tools.orders[i];
        const char *refusal = document_run(rig.contents, &order);
        if (refusal != NULL) {
            FAIL("refused: %s", refusal);
        }
        rig.asked[order.kind]++;
        rig.lifted += order.amount;
        rig.last = order.kind == COMMAND_END_STEP ? rig.last : order;
    }
}

static void frame(float seconds) {
    pilot_update(&rig.who, &rig.input, rig.ground, rig.things, seconds);
    editor_update(&rig.tools, &rig.input, &rig.who, seconds);
    run_orders();
    settle();
    forget_presses();
}

static void tap(int key) {
    rig.input.pressed[key] = true;
    frame(FRAME);
    frame(FRAME);
}

static void tap_with_control(int key) {
    rig.input.control = true;
    tap(key);
}

static void hold(int key, int frames, float seconds) {
    rig.input.pressed[key] = rig.input.down[key] = true;
    for (int i = 0; i < frames; i++) {
        frame(seconds);
    }
    rig.input.down[key] = false;
    frame(seconds);
}

static hud_layout layout(void) {
    return hud_lay_out(&rig.tools.chosen, rig.input.width, rig.input.height);
}

static void point_at(hud_box box) {
    float scale = layout().scale;
    rig.input.mouse[0] = (box.x + box.width / 2) * scale / (float)rig.input.width;
    rig.input.mouse[1] = (box.y + box.height / 2) * scale / (float)rig.input.height;
}

static void choose(const char *name) {
    tap('1' + TOOL_PROPS);
    for (uint32_t i = 0; i < catalog_find(&models, prop_kind(name)); i++) {
        tap(']');
    }
}

static prop place_and_select_a_rock(void) {
    choose("rock");
    tap(DISPLAY_LEFT_BUTTON);
    prop placed = rig.last.subject;
    tap('1' + TOOL_SELECT);
    tap(DISPLAY_LEFT_BUTTON);
    require(rig.tools.has_selection);
    assert_memory_equal(&rig.tools.selection.record, &placed, sizeof placed);
    return placed;
}

static prop selected_in_document(void) {
    require(rig.tools.has_selection);
    const prop *record = &rig.tools.selection.record;
    const standing_prop *found = props_find(rig.things, record->position, record->id);
    require(found != NULL);
    return found->record;
}

static float height_at(vec3s point) {
    terrain_hit hit;
    require(terrain_floor(rig.ground, point, true, &hit) == TERRAIN_HIT);
    return hit.position.y;
}

TEST(every_model_is_placed_exactly_as_it_was_previewed) {
    hold(DISPLAY_LEFT_BUTTON, 6, 0.1F); // a slope, for those that lean
    tap('1' + TOOL_PROPS);
    for (uint32_t i = 0; i < models.count; i++) {
        rig.input.mouse[0] = 0.4F + 0.03F * (float)i;
        rig.input.scroll = 0.5F;
        tap('Q');
        require(rig.tools.has_preview);
        standing_prop preview = rig.tools.preview;
        assert_int_equal(preview.model, i);
        require(preview.record.scale > 1 && preview.record.yaw != 0);
        assert_null(props_find(rig.things, preview.record.position, preview.record.id));
        tap(DISPLAY_LEFT_BUTTON);
        const standing_prop *placed =
            props_find(rig.things, preview.record.position, preview.record.id);
        require(placed != NULL);
        assert_memory_equal(&placed->record, &preview.record, sizeof preview.record);
        assert_memory_equal(&placed->transform, &preview.transform, sizeof preview.transform);
        tap(']');
    }
    assert_int_equal(rig.asked[COMMAND_PLACE], models.count);
}

TEST(an_id_that_an_earlier_run_used_is_passed_over) {
    prop first = place_and_select_a_rock();
    rig.tools = editor_start(rig.ground, rig.things, &models, first.id);
    choose("bush");
    tap(DISPLAY_LEFT_BUTTON);
    assert_int_equal(rig.asked[COMMAND_PLACE], 2);
    assert_int_not_equal(rig.last.subject.id, first.id);
}

TEST(arrows_nudge_relative_to_the_view_and_each_can_be_undone) {
    prop placed = place_and_select_a_rock();
    // The view is along (-0.6, 0, -0.8), so its right is (0.8, 0, -0.6).
    tap(DISPLAY_UP);
    prop ahead = selected_in_document();
    assert_float_equal(ahead.position.x - placed.position.x, -0.15F, 1e-3F);
    assert_float_equal(ahead.position.z - placed.position.z, -0.2F, 1e-3F);
    tap(DISPLAY_RIGHT);
    prop aside = selected_in_document();
    assert_float_equal(aside.position.x - ahead.position.x, 0.2F, 1e-3F);
    assert_float_equal(aside.position.z - ahead.position.z, -0.15F, 1e-3F);
    tap('Q');
    assert_float_equal(selected_in_document().yaw, glm_rad(15), 1e-5F);
    const prop history[] = {aside, ahead, placed};
    for (size_t i = 0; i < COUNT_OF(history); i++) {
        tap_with_control('Z');
        prop now = selected_in_document();
        assert_memory_equal(&now, &history[i], sizeof now);
    }
    tap_with_control('Z');
    assert_false(rig.tools.has_selection);
    tap_with_control('Y');
    assert_non_null(props_find(rig.things, placed.position, placed.id));
}

TEST(a_held_arrow_is_one_step_and_the_selection_follows_across_tiles) {
    prop placed = place_and_select_a_rock();
    hold(DISPLAY_LEFT, 60, 0.06F);
    vec3s there = selected_in_document().position;
    assert_int_not_equal(tile_at(there.x, there.z).x, tile_at(placed.position.x, 0).x);
    tap_with_control('Z');
    prop back = selected_in_document();
    assert_memory_equal(&back, &placed, sizeof back);
}

TEST(a_guests_nudges_add_up_before_the_host_answers) {
    prop placed = place_and_select_a_rock();
    for (int i = 0; i < 4; i++) {
        rig.input.pressed[DISPLAY_UP] = true;
        editor_update(&rig.tools, &rig.input, &rig.who, FRAME);
        editor_refresh(&rig.tools, false);
    }
    vec3s wished = rig.tools.orders[0].subject.position;
    assert_float_equal(glms_vec3_distance(wished, placed.position), 1, 1e-3F);
    editor_refresh(&rig.tools, true); // and it refused them all
    assert_memory_equal(&rig.tools.selection.record, &placed, sizeof placed);
}

TEST(x_and_delete_remove_the_selection_and_undo_brings_it_back) {
    prop placed = place_and_select_a_rock();
    const int keys[] = {'X', DISPLAY_DELETE};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        tap(DISPLAY_LEFT_BUTTON);
        tap(keys[i]);
        assert_null(props_find(rig.things, placed.position, placed.id));
        assert_false(rig.tools.has_selection);
        tap_with_control('Z');
        assert_non_null(props_find(rig.things, placed.position, placed.id));
    }
}

TEST(a_brush_is_as_strong_at_any_frame_rate_and_a_stroke_is_one_step) {
    vec3s meadow = land_marks().meadow;
    float before = height_at(meadow);
    const int rates[] = {4, 30, 240};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        rig.lifted = 0;
        hold(DISPLAY_LEFT_BUTTON, rates[i] / 2, 1 / (float)rates[i]);
        assert_float_equal(rig.lifted, 2.5F, 0.08F);
        assert_float_equal(height_at(meadow) - before, 2.4F, 0.4F);
        tap_with_control('Z');
        assert_true(height_at(meadow) == before);
    }
}

TEST(flatten_keeps_to_the_height_at_which_the_stroke_began) {
    hold(DISPLAY_LEFT_BUTTON, 8, 0.1F);
    tap('1' + TOOL_FLATTEN);
    float top = rig.tools.cursor.y;
    rig.input.pressed[DISPLAY_LEFT_BUTTON] = rig.input.down[DISPLAY_LEFT_BUTTON] = true;
    frame(FRAME);
    rig.input.mouse[0] = 0.8F;
    frame(FRAME);
    require(rig.tools.cursor.y < top - 2);
    hold('K', 10, 0.1F); // any key that does nothing
    assert_true(rig.last.position.y == top);
    assert_float_equal(height_at(rig.tools.cursor), top, 0.3F);
}

TEST(a_held_button_tunnels_at_a_steady_pace_while_walking) {
    tap('F');
    require(rig.who.walking);
    tap('1' + TOOL_DIG);
    point_at(layout().tools[TOOL_RAISE]); // the pointer is hidden, so only the crosshair counts
    vec3s entrance = rig.tools.cursor;
    hold(DISPLAY_LEFT_BUTTON, 60, FRAME);
    assert_in_range(rig.asked[COMMAND_DIG], 4, 5);
    assert_in_range((int)glms_vec3_distance(rig.last.position, entrance), 3, 8);
}

TEST(building_stops_short_of_the_eye) {
    tap('1' + TOOL_BUILD);
    hold(DISPLAY_LEFT_BUTTON, 16, 0.25F);
    assert_in_range(rig.asked[COMMAND_BUILD], 5, 12);
    assert_true(glms_vec3_distance(rig.last.position, rig.who.eye) > rig.last.radius + 1);
}

TEST(clicks_on_the_hud_never_reach_the_ground) {
    uint64_t revision = document_revision(rig.contents);
    for (int i = TOOL_COUNT - 1; i >= 0; i--) {
        point_at(layout().tools[i]);
        hold(DISPLAY_LEFT_BUTTON, 3, FRAME);
        assert_int_equal(rig.tools.chosen.tool, i);
        const hud_box panels[] = {layout().help, layout().status};
        for (size_t k = 0; k < COUNT_OF(panels); k++) {
            point_at(panels[k]);
            hold(DISPLAY_LEFT_BUTTON, 3, FRAME);
        }
    }
    // Nor does one that is dragged off it.
    rig.input.pressed[DISPLAY_LEFT_BUTTON] = rig.input.down[DISPLAY_LEFT_BUTTON] = true;
    frame(FRAME);
    point_at(layout().window);
    frame(0.1F);
    require(rig.tools.has_cursor);
    rig.input.down[DISPLAY_LEFT_BUTTON] = false;
    tap('1' + TOOL_PROPS);
    point_at(layout().cells[2]);
    tap(DISPLAY_LEFT_BUTTON);
    assert_int_equal(rig.tools.chosen.model, 2);
    assert_int_equal(document_revision(rig.contents), revision);
}

static bool overlap(hud_box a, hud_box b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static void check_panels(const hud_layout *laid, int width, int height) {
    const hud_box panels[] = {laid->help, laid->status, laid->bar, laid->palette};
    for (size_t i = 0; i < COUNT_OF(panels); i++) {
        require(panels[i].x >= 0 && (panels[i].x + panels[i].width) * laid->scale <= (float)width);
        require(panels[i].y >= 0 &&
                (panels[i].y + panels[i].height) * laid->scale <= (float)height);
        for (size_t k = 0; k < i; k++) {
            assert_false(overlap(panels[i], panels[k]));
        }
    }
}

static hud_spot spot_in(const hud_layout *laid, hud_box box) {
    return hud_spot_at(laid, (float[]){(box.x + box.width / 2) / laid->window.width,
                                       (box.y + box.height / 2) / laid->window.height});
}

TEST(the_hud_fits_any_window_and_its_pages_reach_every_model) {
    static const int sizes[][2] = {{1, 1}, {320, 200}, {480, 360}, {300, 900}, {3840, 2160}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        hud_choices chosen = {TOOL_PROPS, .model_count = MAX_MODELS, .shows_controls = true};
        uint32_t reached = 0;
        do {
            hud_layout laid = hud_lay_out(&chosen, sizes[i][0], sizes[i][1]);
            check_panels(&laid, sizes[i][0], sizes[i][1]);
            for (uint32_t cell = 0; cell < laid.cell_count; cell++) {
                assert_int_equal(spot_in(&laid, laid.cells[cell]).index, reached++);
            }
            chosen.model = spot_in(&laid, laid.arrows[1]).index;
        } while (chosen.model != 0);
        assert_int_equal(reached, MAX_MODELS);
    }
}

#define ON_LAND(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_LAND(every_model_is_placed_exactly_as_it_was_previewed),
        ON_LAND(an_id_that_an_earlier_run_used_is_passed_over),
        ON_LAND(arrows_nudge_relative_to_the_view_and_each_can_be_undone),
        ON_LAND(a_held_arrow_is_one_step_and_the_selection_follows_across_tiles),
        ON_LAND(a_guests_nudges_add_up_before_the_host_answers),
        ON_LAND(x_and_delete_remove_the_selection_and_undo_brings_it_back),
        ON_LAND(a_brush_is_as_strong_at_any_frame_rate_and_a_stroke_is_one_step),
        ON_LAND(flatten_keeps_to_the_height_at_which_the_stroke_began),
        ON_LAND(a_held_button_tunnels_at_a_steady_pace_while_walking),
        ON_LAND(building_stops_short_of_the_eye),
        ON_LAND(clicks_on_the_hud_never_reach_the_ground),
        cmocka_unit_test(the_hud_fits_any_window_and_its_pages_reach_every_model),
    };
    int failures = catalog_create(&models, NULL) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    catalog_destroy(&models);
    return failures;
}
