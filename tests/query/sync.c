// A picker keeps up with its mesh.
#include "../../src/query/picker.h"
#include "fixture.h"

static const vec ORIGIN = {0, 0, 0};

static dynmesh_hit cast_down(const follower *f, float x, float z) {
    const dynmesh_ray ray = {.origin = {x, 50, z}, .direction = {0, -1, 0}};
    return check_ray(f->picker, &f->now, &ray);
}

// Skips versions, and now and then goes back to an older one or visits another mesh.
static void follow_random_edits(uint64_t seed, uint32_t side, double cell, uint32_t steps) {
    rng r = {seed};
    dynmesh_mesh *mesh = make_grid(side, cell, ORIGIN, 1);
    dynmesh_mesh *other = make_grid(3, cell, ORIGIN, 1);
    surface older = surface_of(mesh);
    follower f;
    follower_start(&f, mesh);
    uint32_t hits = 0;
    for (uint32_t step = 0; step < steps; step++) {
        do {
            edit_randomly(mesh, &r, cell, 2 * side * side + 8);
        } while (random_one_in(&r, 4));
        if (random_one_in(&r, 10)) {
            assert_ok(follow_surface(&f, &older));
            older = surface_of(mesh);
        } else {
            follow(&f, random_one_in(&r, 40) ? other : mesh);
        }
        hits += check_queries(f.picker, &f.now, &r, 2);
    }
    require(hits > steps / 4);
    surface_free(&older);
    follower_end(&f);
    dynmesh_destroy(mesh);
    dynmesh_destroy(other);
}

TEST(small_meshes_answer_as_brute_force_after_random_edits) {
    for (uint32_t seed = 0; seed < 24; seed++) {
        follow_random_edits(seed, seed % 8, 1, OR_FEWER(100));
    }
}

TEST(large_meshes_answer_as_brute_force_after_random_edits) {
    for (uint32_t seed = 0; seed < 3; seed++) {
        follow_random_edits(seed, 26 + 6 * seed, 1, OR_FEWER(50));
    }
}

TEST(tiny_and_vast_meshes_answer_as_brute_force_after_random_edits) {
    const double cells[] = {1e-20, 1e-10, 1e10, 1e19, 1e27};
    for (uint32_t i = 0; i < COUNT_OF(cells); i++) {
        follow_random_edits(i, 10, cells[i], 60);
    }
}

TEST(a_mesh_that_doubles_in_size_is_hit_at_its_new_rim) {
    dynmesh_mesh *mesh = make_grid(8, 1, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    require(cast_down(&f, 8, 8).found && !cast_down(&f, 16, 16).found);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t v = 0; v < 81; v++) {
        move_vertex(edit, v, times(vec_of(f.now.positions[v]), 2));
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    require(cast_down(&f, 16, 16).found && !cast_down(&f, 16.01F, 16).found);
    assert_int_equal(counters_of(&f).vertices_moved, 80);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(triangles_come_and_go_without_a_build) {
    dynmesh_mesh *mesh = make_grid(40, 1, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, 41 * 41, 3 * 3120));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    require(!cast_down(&f, 20, 39.5F).found);
    edit = begin_edit(mesh);
    append_vertex(edit, (vec){20, 0, -30});
    append_triangle(edit, 0, 40, 41 * 41);
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    assert_int_equal(cast_down(&f, 20, -10).triangle, 3120);
    const dynmesh_picker_counters counters = counters_of(&f);
    require(counters.builds == 1);
    require(counters.triangles_removed == 80 && counters.triangles_added == 1);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

// Rewires some of a grid's 20,000 triangles and cuts others off its end.
static dynmesh_picker_counters counters_after_change(uint32_t rewired, uint32_t cut) {
    dynmesh_mesh *mesh = make_grid(100, 1, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t t = 0; t < rewired; t++) {
        uint32_t *index = dynmesh_edit_write_indices(edit, 3 * t, 1);
        require(index);
        *index = f.now.triangles[t].vertices[0] + 1;
    }
    assert_ok(dynmesh_edit_resize(edit, 101 * 101, 3 * (20000 - cut)));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    const dynmesh_picker_counters counters = counters_of(&f);
    follower_end(&f);
    dynmesh_destroy(mesh);
    return counters;
}

TEST(a_change_that_would_cost_more_than_a_build_is_a_build_and_nothing_else) {
    const uint32_t changes[][2] = {{740, 0}, {0, 2500}, {741, 0}, {0, 2501}};
    for (uint32_t i = 0; i < COUNT_OF(changes); i++) {
        const dynmesh_picker_counters counters =
            counters_after_change(changes[i][0], changes[i][1]);
        bool builds = i >= 2;
        assert_int_equal(counters.builds, 1 + builds);
        assert_int_equal(counters.triangles_added, builds ? 0 : changes[i][0]);
        assert_int_equal(counters.triangles_removed, builds ? 0 : changes[i][0] + changes[i][1]);
    }
}

// Without indices, 1,200 vertices are only 400 triangles.
TEST(scattering_a_minority_of_triangles_needs_no_build) {
    rng r = {1};
    dynmesh_mesh *mesh = make_mesh(NULL, 0, NULL, 0);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t v = 0; v < 6000; v++) {
        append_vertex(edit, plus((vec){v / 3.0, 0, 0}, random_vec(&r, 1)));
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follower f;
    follower_start(&f, mesh);
    edit = begin_edit(mesh);
    for (uint32_t v = 0; v < 1200; v++) {
        move_vertex(edit, v, random_vec(&r, 3000));
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    require(counters_of(&f).builds == 1 && f.picker->repairs > 0);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(a_vertex_flung_far_and_back_leaves_the_picker_right) {
    rng r = {2};
    dynmesh_mesh *mesh = make_grid(12, 1, ORIGIN, 1);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t step = 0; step < 60; step++) {
        dynmesh_edit *edit = begin_edit(mesh);
        move_vertex(edit, step / 2 * 5, random_vec(&r, step % 2 ? 10 : 1e30));
        assert_ok(dynmesh_edit_commit(edit, NULL));
        follow(&f, mesh);
        if (step % 2) {
            check_queries(f.picker, &f.now, &r, 4);
        } else {
            require(cast_down(&f, 11.5F, 11.75F).found);
        }
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

// Vertex i + 2 completes triangle i, which also has vertex i + 1, and vertex i or the hub.
static void grow_one_at_a_time(uint32_t count, vec (*place)(uint32_t), bool fan, uint32_t depth) {
    dynmesh_mesh *mesh = make_mesh(NULL, 0, (uint32_t[]){0}, 0);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t v = 0; v < count + 2; v++) {
        dynmesh_edit *edit = begin_edit(mesh);
        append_vertex(edit, place(v));
        if (v >= 2) {
            append_triangle(edit, fan ? 0 : v - 2, v - 1, v);
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        assert_ok(dynmesh_picker_sync(f.picker, now, NULL, NULL));
        dynmesh_release(now);
    }
    require(counters_of(&f).builds == 1 && counters_of(&f).triangles_added == count);
    surface_free(&f.now);
    f.now = surface_of(mesh);
    assert_in_range(check_invariants(f.picker, &f.now), 1, depth);
    require(check_queries(f.picker, &f.now, &(rng){count}, 6) > 0);

    dynmesh_edit *edit = begin_edit(mesh);
    move_vertex(edit, 0, (vec){0, 1, 0});
    assert_ok(dynmesh_edit_resize(edit, count + 2, 3 * (count - count / 3)));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

static vec along_strip(uint32_t v) {
    return (vec){v / 2.0, 0, v % 2};
}

static vec around_fan(uint32_t v) {
    return v ? (vec){cos(v / 800.0), 0, sin(v / 800.0)} : ORIGIN;
}

static vec ever_further(uint32_t v) {
    return times((vec){1, v % 3 / 50.0, v % 2 / 50.0}, 1e-18 * pow(1.02, v));
}

TEST(a_strip_appended_one_sync_at_a_time_stays_shallow) {
    grow_one_at_a_time(50000, along_strip, false, 24);
}

TEST(a_fan_appended_one_sync_at_a_time_stays_shallow) {
    grow_one_at_a_time(OR_FEWER(5000), around_fan, true, 24);
}

TEST(a_strip_that_grows_geometrically_stays_within_the_depth_limit) {
    grow_one_at_a_time(5000, ever_further, false, 100);
}

// Fails each of a sync's allocations in turn, alone or with all the later ones.
static uint32_t follow_through_failures(follower *f, dynmesh_mesh *mesh, rng *r) {
    surface next = surface_of(mesh);
    f->heap.keep_failing = random_one_in(r, 2);
    uint32_t refusals = 0;
    for (size_t nth = 1;;) {
        size_t held = f->heap.live_bytes;
        f->heap.fail_at = f->heap.requests + nth;
        dynmesh_status status = follow_surface(f, &next);
        f->heap.fail_at = 0;
        if (f->now.snapshot) {
            check_queries(f->picker, &f->now, r, 1);
        }
        if (status == DYNMESH_OK) {
            return refusals;
        }
        assert_status(status, DYNMESH_OUT_OF_MEMORY);
        refusals++;
        // Room that a failed sync kept is not asked for again, so the count starts over.
        nth = f->heap.live_bytes == held ? nth + 1 : 1;
    }
}

TEST(a_sync_without_memory_leaves_the_last_version_answering) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        rng r = {seed};
        dynmesh_mesh *meshes[2] = {make_grid(seed, 1, ORIGIN, 1), make_grid(5, 1, ORIGIN, 1)};
        follower f;
        follower_start(&f, NULL);
        uint32_t refusals = 0;
        for (uint32_t step = 0; step < 24; step++) {
            dynmesh_mesh *mesh = meshes[step / 16];
            edit_randomly(mesh, &r, 1, seed ? 400 : 4000);
            refusals += follow_through_failures(&f, mesh, &r);
        }
        require(refusals > 10);
        follower_end(&f);
        dynmesh_destroy(meshes[0]);
        dynmesh_destroy(meshes[1]);
    }
}

// The vertices of a disc, and perhaps of a second one far away, as a mirrored brush moves them.
TEST(a_brush_reports_the_exact_region_whether_its_vertices_are_together_or_apart) {
    rng r = {8};
    dynmesh_mesh *mesh = make_grid(70, 1, ORIGIN, 1);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t step = 0; step < 30; step++) {
        const vec centre = {random_between(&r, 0, 30), 0, random_between(&r, 0, 70)};
        double radius = random_between(&r, 1, 20);
        dynmesh_edit *edit = begin_edit(mesh);
        for (uint32_t v = 0; v < f.now.snapshot->vertex_count; v++) {
            const vec at = vec_of(f.now.positions[v]);
            const vec flat = {step % 3 || at.x < 35 ? at.x : 70 - at.x, 0, at.z};
            if (length(minus(flat, centre)) < radius && !random_one_in(&r, 10)) {
                move_vertex(edit, v, minus(at, random_vec(&r, 0.1)));
            }
        }
        if (step % 4 == 0) {
            memset(dynmesh_edit_write_indices(edit, 3 * random_below(&r, f.now.count), 3), 0, 12);
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        follow(&f, mesh);
        check_queries(f.picker, &f.now, &r, 1);
    }
    assert_int_equal(counters_of(&f).builds, 1);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(spare_triangles_are_never_found_and_cost_nothing) {
    const float xyz[] = {0, 0, 0, 5, 0, 5, 5, 0, 6, 6, 0, 5};
    const uint32_t indices[900] = {[450] = 1, 2, 3};
    dynmesh_mesh *mesh = make_mesh(xyz, 4, indices, 900);
    follower f;
    follower_start(&f, mesh);
    require(f.picker->index.leaves.live == 1 && !cast_down(&f, 0, 0).found);
    assert_int_equal(check_closest(f.picker, &f.now, xyz, 100).triangle, 150);
    dynmesh_edit *edit = begin_edit(mesh);
    move_vertex(edit, 0, (vec){1, 1, 1});
    assert_ok(dynmesh_edit_resize(edit, 4, 9000));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    require(counters_of(&f).builds == 1 && counters_of(&f).triangles_added == 0);
    edit = begin_edit(mesh);
    memset(dynmesh_edit_write_indices(edit, 450, 3), 0, 12);
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    require(!check_closest(f.picker, &f.now, xyz, 100).found);
    check_queries(f.picker, &f.now, &(rng){1}, 4);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

// Swaps the numbers of two far triangles, and of the grid's first and last vertices.
TEST(renumbering_leaves_the_tree_as_it_is) {
    dynmesh_mesh *mesh = make_grid(30, 1, ORIGIN, 1);
    follower f;
    follower_start(&f, mesh);
    const uint32_t last = 31 * 31 - 1;
    dynmesh_edit *edit = begin_edit(mesh);
    uint32_t *indices = dynmesh_edit_write_indices(edit, 0, 3 * f.now.count);
    require(indices);
    memcpy(&indices[300], f.now.triangles[1500].vertices, 12);
    memcpy(&indices[4500], f.now.triangles[100].vertices, 12);
    indices[0] = last;
    indices[3 * f.now.count - 1] = 0;
    move_vertex(edit, 0, vec_of(f.now.positions[last]));
    move_vertex(edit, last, vec_of(f.now.positions[0]));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    require(f.picker->index.changes == 0 && f.picker->repairs == 0);
    require(counters_of(&f).builds == 1 && counters_of(&f).triangles_added == 4);
    check_queries(f.picker, &f.now, &(rng){1}, 4);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(a_picker_does_not_grow_within_its_meshs_reserve_even_when_the_indices_widen) {
    const dynmesh_desc desc = {.layout = {.index_format = DYNMESH_INDEX_16}};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    follower f;
    follower_start(&f, mesh);
    uint64_t held = 0;
    for (uint32_t step = 0; step < 100; step++) {
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_reserve(edit, 6000, 6000));
        assert_ok(step == 50 ? dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_32) : DYNMESH_OK);
        for (uint32_t v = 60 * step; v < 60 * step + 60; v++) {
            append_vertex(edit, along_strip(v));
            void *index = dynmesh_edit_append_indices(edit, 1, NULL);
            memcpy(index, step < 50 ? (void *)&(uint16_t){(uint16_t)v} : &v, step < 50 ? 2 : 4);
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        follow(&f, mesh);
        held = step == 1 ? counters_of(&f).bytes_held : held;
    }
    require(counters_of(&f).bytes_held == held && counters_of(&f).builds == 1);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spare_triangles_are_never_found_and_cost_nothing),
        cmocka_unit_test(renumbering_leaves_the_tree_as_it_is),
        cmocka_unit_test(
            a_picker_does_not_grow_within_its_meshs_reserve_even_when_the_indices_widen),
        cmocka_unit_test(small_meshes_answer_as_brute_force_after_random_edits),
        cmocka_unit_test(large_meshes_answer_as_brute_force_after_random_edits),
        cmocka_unit_test(tiny_and_vast_meshes_answer_as_brute_force_after_random_edits),
        cmocka_unit_test(a_mesh_that_doubles_in_size_is_hit_at_its_new_rim),
        cmocka_unit_test(triangles_come_and_go_without_a_build),
        cmocka_unit_test(a_change_that_would_cost_more_than_a_build_is_a_build_and_nothing_else),
        cmocka_unit_test(scattering_a_minority_of_triangles_needs_no_build),
        cmocka_unit_test(a_vertex_flung_far_and_back_leaves_the_picker_right),
        cmocka_unit_test(a_strip_appended_one_sync_at_a_time_stays_shallow),
        cmocka_unit_test(a_fan_appended_one_sync_at_a_time_stays_shallow),
        cmocka_unit_test(a_strip_that_grows_geometrically_stays_within_the_depth_limit),
        cmocka_unit_test(a_sync_without_memory_leaves_the_last_version_answering),
        cmocka_unit_test(
            a_brush_reports_the_exact_region_whether_its_vertices_are_together_or_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
