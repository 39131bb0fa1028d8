// sculpt's brushes, where they leave the triangles as they are.
#include "sheet.h"

static const float radius = 0.15F;

static gesture from_above(brush_kind kind, float x, uint64_t stroke) {
    return (gesture){{{x, 2, 0}}, {{0, -1, 0}}, kind, radius, stroke, false};
}

static void run_script(const sheet *self) {
    strokes script = strokes_plan(&self->meshes, (vec3s){{0.3F, 2, 1}}, radius);
    bool used[FIXED_KINDS] = {false};
    for (int i = 0; i < 4 * DABS_PER_STROKE; i++) {
        gesture hand = strokes_next(&script, false);
        assert_int_equal(hand.stroke, 1 + i / DABS_PER_STROKE);
        used[hand.kind] |= hold(self, hand, 1).radius > 0;
    }
    for (int kind = 0; kind < FIXED_KINDS; kind++) {
        assert_true(used[kind]);
    }
}

// The furthest that the vertices near the origin lie above or below a surface.
static float deviation(const shape *measured, height_function *height) {
    float most = 0;
    for (int v = 0; v < 2 * VERTICES; v++) {
        vec3s p = measured->at[v];
        if (hypotf(p.x, p.z) < radius / 2) {
            most = fmaxf(most, fabsf(p.y - height((int)lroundf(p.x * 64), (int)lroundf(p.z * 64))));
        }
    }
    return most;
}

static void check_push(brush_kind kind, float eye_height, float sign) {
    sheet flat;
    create_sheet(&flat, level, false);
    hold(&flat, (gesture){{{0, eye_height, 0}}, {{0, -eye_height, 0}}, kind, radius, 1, false}, 5);
    shape after = shape_now(&flat);
    for (int v = 0; v < 2 * VERTICES; v++) {
        float distance = glms_vec3_norm(flat.before.at[v]);
        if (distance < radius / 2) {
            assert_true(sign * after.at[v].y > 0.05F * radius);
        } else if (distance > radius) {
            assert_true(glms_vec3_eqv(after.at[v], flat.before.at[v]));
        }
    }
    destroy_sheet(&flat);
}

TEST(raise_moves_only_the_surface_in_reach_towards_the_side_that_is_seen) {
    check_push(BRUSH_RAISE, 2, 1);
    check_push(BRUSH_RAISE, -2, -1);
}

TEST(lower_moves_it_away) {
    check_push(BRUSH_LOWER, 2, -1);
    check_push(BRUSH_LOWER, -2, 1);
}

TEST(smooth_removes_ridges_and_keeps_the_slope_under_them) {
    for (int vertical = 0; vertical < 2; vertical++) {
        sheet ridged;
        create_sheet(&ridged, rough, vertical);
        hold(&ridged, from_above(BRUSH_SMOOTH, 0, 1), 12);
        shape after = shape_now(&ridged);
        assert_true(deviation(&after, slope) < deviation(&ridged.before, slope) / 5);
        destroy_sheet(&ridged);
    }
}

TEST(flatten_levels_a_terrain_at_the_height_where_each_stroke_began) {
    sheet hill;
    create_sheet(&hill, rough, true);
    hold(&hill, from_above(BRUSH_FLATTEN, 0, 1), 20);
    shape after = shape_now(&hill);
    assert_true(deviation(&after, level) < deviation(&hill.before, level) / 50);

    float start = hold(&hill, from_above(BRUSH_FLATTEN, 0.3F, 2), 1).center[1];
    assert_true(start > 0.05F);
    assert_float_equal(hold(&hill, from_above(BRUSH_FLATTEN, 0, 2), 40).center[1], start, 1e-4F);
    destroy_sheet(&hill);
}

TEST(flatten_on_a_model_follows_the_lie_of_the_surface) {
    sheet hill;
    create_sheet(&hill, rough, false);
    hold(&hill, from_above(BRUSH_FLATTEN, 0, 1), 12);
    shape after = shape_now(&hill);
    assert_true(deviation(&after, slope) < deviation(&hill.before, slope) / 5);
    destroy_sheet(&hill);
}

TEST(the_cursor_rides_on_the_committed_surface_and_hovering_changes_nothing) {
    sheet flat;
    create_sheet(&flat, level, true);
    hold(&flat, from_above(BRUSH_RAISE, 0, 1), 5);
    uint64_t commits = scene_count_commits(&flat.meshes).commits;
    dynmesh_sphere cursor = hold(&flat, from_above(BRUSH_RAISE, 0, NO_STROKE), 1);
    shape after = shape_now(&flat);
    assert_float_equal(cursor.center[1], deviation(&after, level), 1e-6F);
    assert_true(cursor.radius == radius);
    assert_true(hold(&flat, from_above(BRUSH_RAISE, 5, 2), 1).radius == 0);
    assert_int_equal(scene_count_commits(&flat.meshes).commits, commits);
    destroy_sheet(&flat);
}

TEST(vertices_that_coincide_across_meshes_move_together_under_every_brush) {
    sheet halves;
    create_sheet(&halves, rough, false);
    run_script(&halves);
    shape after = shape_now(&halves);
    int moved = 0;
    for (int a = 0; a < VERTICES; a++) {
        for (int b = VERTICES; b < 2 * VERTICES; b++) {
            if (glms_vec3_eqv(halves.before.at[a], halves.before.at[b])) {
                assert_true(glms_vec3_eqv(after.at[a], after.at[b]));
                moved += !glms_vec3_eqv(halves.before.at[a], after.at[a]);
            }
        }
    }
    assert_in_range(moved, SIDE / 2, SIDE);
    destroy_sheet(&halves);
}

static void add_up_normals(const dynmesh_snapshot *now, vec3s *sums) {
    const uint32_t *indices = now->indices;
    const vec3s *positions = now->vertices[POSITION_STREAM];
    for (uint32_t i = 0; i < INDICES; i++) {
        const uint32_t *triangle = &indices[i - i % 3];
        vec3s corner = positions[indices[i]];
        vec3s next = glms_vec3_sub(positions[triangle[(i + 1) % 3]], corner);
        vec3s previous = glms_vec3_sub(positions[triangle[(i + 2) % 3]], corner);
        sums[indices[i]] = glms_vec3_add(sums[indices[i]], glms_vec3_cross(next, previous));
    }
}

// Where the halves are lit alike, the triangles of both count.
TEST(normals_after_many_dabs_equal_a_whole_recompute) {
    sheet halves;
    create_sheet(&halves, rough, false);
    run_script(&halves);
    const dynmesh_snapshot **now = scene_acquire(&halves.meshes);
    vec3s sums[2][VERTICES] = {0};
    add_up_normals(now[0], sums[0]);
    add_up_normals(now[1], sums[1]);
    const vec3s *left = now[0]->vertices[NORMAL_STREAM];
    const vec3s *right = now[1]->vertices[NORMAL_STREAM];
    int hard = 0;
    for (int a = 0; a < VERTICES; a++) {
        for (int b = 0; b < VERTICES; b++) {
            bool meet = glms_vec3_eqv(halves.before.at[a], halves.before.at[VERTICES + b]);
            if (meet && glms_vec3_distance(left[a], right[b]) < 1e-4F) {
                sums[0][a] = sums[1][b] = glms_vec3_add(sums[0][a], sums[1][b]);
            } else {
                hard += meet;
            }
        }
    }
    assert_in_range(hard, 1, SIDE - 1);
    for (int v = 0; v < 2 * VERTICES; v++) {
        const vec3s *kept = now[v / VERTICES]->vertices[NORMAL_STREAM];
        vec3s expected = glms_vec3_normalize(sums[v / VERTICES][v % VERTICES]);
        assert_true(glms_vec3_distance(kept[v % VERTICES], expected) < 1e-4F);
    }
    scene_release(&halves.meshes, now);
    destroy_sheet(&halves);
}

TEST(a_dab_that_one_mesh_cannot_take_changes_neither) {
    sheet flat;
    create_sheet(&flat, level, false);
    uint64_t commits = scene_count_commits(&flat.meshes).commits;
    gesture hand = from_above(BRUSH_RAISE, 0, 1);
    dynmesh_sphere cursor;
    dynmesh_edit *other = NULL;
    assert_ok(dynmesh_edit_begin(flat.meshes.parts[1].mesh, &other, NULL));
    assert_status(brush_apply(flat.tool, &hand, &cursor, NULL), DYNMESH_BUSY);
    assert_int_equal(scene_count_commits(&flat.meshes).commits, commits);
    dynmesh_edit_abort(other);
    hold(&flat, hand, 1);
    assert_int_equal(scene_count_commits(&flat.meshes).commits, commits + 2);
    destroy_sheet(&flat);
}

TEST(a_worker_that_is_behind_loses_no_click) {
    enum { CLICKS = 50 };
    sheet flat;
    create_sheet(&flat, level, true);
    uint64_t commits = scene_count_commits(&flat.meshes).commits;
    worker *sculptor = worker_start(&flat.meshes, true);
    require(sculptor != NULL);
    for (uint64_t i = 0; i < (uint64_t)CLICKS * 3; i++) {
        gesture hand = from_above(BRUSH_RAISE, 0.2F, i % 3 == 0 ? 1 + i : NO_STROKE);
        worker_send_latest(sculptor, &hand);
    }
    worker_stop(sculptor);
    assert_int_equal(scene_count_commits(&flat.meshes).commits, commits + CLICKS);
    destroy_sheet(&flat);
}

// The positions and normals of both halves, once the worker is done.
typedef struct contents {
    vec3s streams[2][2][VERTICES];
} contents;

static void read_contents(const sheet *self, worker *sculptor, contents *out) {
    worker_wait(sculptor);
    for (size_t i = 0; i < 2; i++) {
        const dynmesh_snapshot *now = dynmesh_acquire(self->meshes.parts[i].mesh);
        for (size_t stream = 0; stream < 2; stream++) {
            memcpy(out->streams[i][stream], now->vertices[stream], VERTICES * sizeof(vec3s));
        }
        dynmesh_release(now);
    }
}

static void check_contents(const sheet *self, worker *sculptor, const contents *expected) {
    contents found;
    read_contents(self, sculptor, &found);
    assert_memory_equal(&found, expected, sizeof found);
}

static void drag_across_the_seam(worker *sculptor, brush_kind kind, uint64_t stroke) {
    for (int i = -2; i <= 2; i++) {
        gesture hand = from_above(kind, 0.1F * (float)i, stroke);
        worker_send(sculptor, &hand);
    }
}

TEST(undo_and_redo_restore_the_bytes_of_both_meshes_a_stroke_at_a_time) {
    static contents after[FIXED_KINDS + 1];
    sheet halves;
    create_sheet(&halves, rough, false);
    worker *sculptor = worker_start(&halves.meshes, false);
    require(sculptor != NULL);
    read_contents(&halves, sculptor, &after[0]);
    for (brush_kind kind = 0; kind < BRUSH_GRAB; kind++) {
        drag_across_the_seam(sculptor, kind, kind + 1);
        read_contents(&halves, sculptor, &after[kind + 1]);
        assert_memory_not_equal(&after[kind], &after[kind + 1], sizeof(contents));
    }
    // Each way, one step more than there is.
    const gesture hover = from_above(BRUSH_RAISE, 0, NO_STROKE);
    for (int step = FIXED_KINDS - 1; step >= -1; step--) {
        worker_undo(sculptor);
        worker_send_latest(sculptor, &hover);
        check_contents(&halves, sculptor, &after[step < 0 ? 0 : step]);
    }
    for (int step = 1; step <= FIXED_KINDS + 1; step++) {
        worker_redo(sculptor);
        check_contents(&halves, sculptor, &after[step > FIXED_KINDS ? step - 1 : step]);
    }
    // The same stroke again gives the same bytes only if picking and normals followed the undo.
    for (int step = 0; step < FIXED_KINDS; step++) {
        worker_undo(sculptor);
    }
    drag_across_the_seam(sculptor, BRUSH_RAISE, FIXED_KINDS + 1);
    worker_redo(sculptor);
    check_contents(&halves, sculptor, &after[1]);
    worker_stop(sculptor);
    destroy_sheet(&halves);
}

TEST(parts_that_met_smoothly_still_do_after_every_brush) {
    sheet halves;
    create_authored_sheet(&halves, rough, false, &(vec3s){{0, 1, 0}});
    run_script(&halves);
    const dynmesh_snapshot **now = scene_acquire(&halves.meshes);
    const vec3s *left = now[0]->vertices[NORMAL_STREAM];
    const vec3s *right = now[1]->vertices[NORMAL_STREAM];
    int relit = 0;
    for (int a = 0; a < VERTICES; a++) {
        for (int b = 0; b < VERTICES; b++) {
            if (glms_vec3_eqv(halves.before.at[a], halves.before.at[VERTICES + b])) {
                assert_true(glms_vec3_eqv(left[a], right[b]));
                relit += left[a].y != 1;
            }
        }
    }
    assert_in_range(relit, SIDE / 2, SIDE);
    scene_release(&halves.meshes, now);
    destroy_sheet(&halves);
}

TEST(authored_normals_outlast_an_undone_stroke_and_one_elsewhere) {
    static contents after;
    const vec3s leaning = {{0.6F, 0.8F, 0}};
    sheet halves;
    create_authored_sheet(&halves, level, false, &leaning);
    worker *sculptor = worker_start(&halves.meshes, false);
    require(sculptor != NULL);
    drag_across_the_seam(sculptor, BRUSH_RAISE, 1);
    worker_undo(sculptor);
    gesture hand = from_above(BRUSH_RAISE, 0.1F, 2);
    worker_send(sculptor, &hand);
    read_contents(&halves, sculptor, &after);
    for (int v = 0; v < 2 * VERTICES; v++) {
        float distance = glms_vec3_distance(halves.before.at[v], (vec3s){{0.1F, 0, 0}});
        vec3s normal = after.streams[v / VERTICES][NORMAL_STREAM][v % VERTICES];
        if (distance < radius || distance > radius + 2.0F / 64) {
            assert_int_equal(glms_vec3_distance(normal, leaning) < 1e-6F, distance > radius);
        }
    }
    worker_stop(sculptor);
    destroy_sheet(&halves);
}

TEST(the_brush_follows_a_mesh_that_has_grown) {
    sheet flat;
    create_sheet(&flat, level, true);
    hold(&flat, from_above(BRUSH_RAISE, 0.2F, 1), 1);
    // Many small triangles, each on its own, just above the sheet.
    enum { ADDED = 3 * 4 * VERTICES };
    dynmesh_edit *edit = NULL;
    assert_ok(dynmesh_edit_begin(flat.meshes.parts[1].mesh, &edit, NULL));
    assert_ok(dynmesh_edit_resize(edit, VERTICES + ADDED, INDICES + ADDED));
    vec3s *positions = dynmesh_edit_write_vertices(edit, POSITION_STREAM, VERTICES, ADDED);
    uint32_t *indices = dynmesh_edit_write_indices(edit, INDICES, ADDED);
    require(positions != NULL && indices != NULL);
    for (uint32_t v = 0; v < ADDED; v++) {
        positions[v] = (vec3s){{0.21F + 1e-6F * (float)v, 0.01F, v % 3 == 0 ? 0.01F : 0}};
        indices[v] = VERTICES + v;
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    hold(&flat, from_above(BRUSH_RAISE, 0.2F, 2), 1);
    const dynmesh_snapshot *now = dynmesh_acquire(flat.meshes.parts[1].mesh);
    for (uint32_t v = VERTICES; v < VERTICES + ADDED; v++) {
        assert_true(((const vec3s *)now->vertices[POSITION_STREAM])[v].y > 0.012F);
    }
    dynmesh_release(now);
    destroy_sheet(&flat);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raise_moves_only_the_surface_in_reach_towards_the_side_that_is_seen),
        cmocka_unit_test(lower_moves_it_away),
        cmocka_unit_test(smooth_removes_ridges_and_keeps_the_slope_under_them),
        cmocka_unit_test(flatten_levels_a_terrain_at_the_height_where_each_stroke_began),
        cmocka_unit_test(flatten_on_a_model_follows_the_lie_of_the_surface),
        cmocka_unit_test(the_cursor_rides_on_the_committed_surface_and_hovering_changes_nothing),
        cmocka_unit_test(vertices_that_coincide_across_meshes_move_together_under_every_brush),
        cmocka_unit_test(normals_after_many_dabs_equal_a_whole_recompute),
        cmocka_unit_test(a_dab_that_one_mesh_cannot_take_changes_neither),
        cmocka_unit_test(a_worker_that_is_behind_loses_no_click),
        cmocka_unit_test(undo_and_redo_restore_the_bytes_of_both_meshes_a_stroke_at_a_time),
        cmocka_unit_test(parts_that_met_smoothly_still_do_after_every_brush),
        cmocka_unit_test(authored_normals_outlast_an_undone_stroke_and_one_elsewhere),
        cmocka_unit_test(the_brush_follows_a_mesh_that_has_grown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
