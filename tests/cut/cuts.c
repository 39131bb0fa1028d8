// Slices and carves of made models, against voxel counts, formulas and each other.
#include "rig.h"

#include <dynmesh/patch.h>
#include <dynmesh/query.h>

// `step` is about how far the setting rounds a position, in the model's own space.
static const struct {
    setting s;
    double step;
} settings[] = {
    {{.storage = FLOATS}, 1e-6},
    {{.turned = true}, 1e-6},
    {{.storage = STREAMS}, 1e-6},
    {{.storage = SCALED, .turned = true}, 1e-6},
    {{.scale = 1.25e-4, .turned = true}, 1e-6},
    {{.offset = 1e4}, 1e-3},
    {{.offset = 1e4, .turned = true}, 1e-3},
    {{.storage = QUANTISED}, 5e-4},
    {{.storage = QUANTISED, .turned = true}, 5e-4},
    {{.storage = HALVES}, 4e-3},
    {{.storage = UNINDEXED}, 1e-6},
};
enum { SETTINGS = COUNT_OF(settings), CARVABLE = SETTINGS - 1 };
static const setting plain;

static survey sound(size_t i, dynmesh_mesh *mesh) {
    const survey found = survey_of(settings[i].s, mesh);
    if (!found.closed || found.flipped_area > 200 * settings[i].step ||
        found.uv_error > 200 * settings[i].step) {
        FAIL("setting %zu: closed %d, flipped %g, uv %g", i, found.closed, found.flipped_area,
             found.uv_error);
    }
    return found;
}

static void assert_like_voxels(size_t i, dynmesh_mesh *mesh, const voxels *v) {
    const survey found = sound(i, mesh);
    if (fabs(found.volume - voxel_volume(v)) + fabs(found.area - voxel_area(v)) >
        500 * settings[i].step) {
        FAIL("setting %zu: volume %g for %u, area %g for %u", i, found.volume, voxel_volume(v),
             found.area, voxel_area(v));
    }
}

static void destroy_both(dynmesh_mesh *sides[2]) {
    dynmesh_destroy(sides[0]);
    dynmesh_destroy(sides[1]);
}

TEST(slices_in_the_faces_of_voxels_cap_concave_nested_and_touching_outlines) {
    dynmesh_cutter *cutter = new_cutter();
    rng r = {1};
    for (size_t n = 0; n < (size_t)9 * SETTINGS; n++) {
        size_t i = n % SETTINGS;
        voxels v[2] = {random_voxels(&r, 3 + random_below(&r, 5))};
        v[1] = v[0];
        dynmesh_mesh *mesh = model_of_voxels(settings[i].s, v);
        dynmesh_plane plane = {{0}, {0}};
        dynmesh_bounds cleared[2] = {{.max = {GRID, GRID, GRID}}, {.max = {GRID, GRID, GRID}}};
        size_t axis = n % 3;
        plane.normal[axis] = 1;
        size_t level = n / SETTINGS;
        cleared[0].max[axis] = cleared[1].min[axis] = plane.point[axis] = (float)level;
        dynmesh_mesh *sides[2];
        slice_mesh(cutter, mesh, placed_plane(settings[i].s, plane), CAPS, sides);
        for (int side = 0; side < 2; side++) {
            clear_voxels(&v[side], &cleared[side]);
            assert_like_voxels(i, sides[side], &v[side]);
        }
        destroy_both(sides);
        dynmesh_destroy(mesh);
    }
    dynmesh_cutter_destroy(cutter);
}

TEST(any_slice_keeps_volume_and_surface_and_a_second_changes_nothing) {
    dynmesh_cutter *cutter = new_cutter();
    rng r = {2};
    for (size_t n = 0; n < (size_t)8 * SETTINGS; n++) {
        size_t i = n % SETTINGS;
        const voxels v = random_voxels(&r, 6);
        dynmesh_mesh *mesh =
            n % 4 ? model_of_voxels(settings[i].s, &v) : model_of_round(settings[i].s, 16, 4, 2, 1);
        dynmesh_plane plane;
        for (int k = 0; k < 3; k++) {
            plane.point[k] = n % 2 ? (float)random_below(&r, 5) : random_between(&r, 0, 4);
            plane.normal[k] =
                n % 2 ? 1 - 2 * (float)random_below(&r, 3) : random_between(&r, -1, 1);
        }
        plane = placed_plane(settings[i].s, plane);
        dynmesh_mesh *sides[2];
        slice_mesh(cutter, mesh, plane, CAPS, sides);
        const survey whole = sound(i, mesh);
        const survey a = sound(i, sides[0]);
        const survey b = sound(i, sides[1]);
        assert_about(a.volume + b.volume, whole.volume, 200 * settings[i].step);
        assert_about(a.area - a.cap_area + b.area - b.cap_area, whole.area, 200 * settings[i].step);
        for (int side = 0; side < 2; side++) {
            dynmesh_mesh *again[2];
            slice_mesh(cutter, sides[side], plane, CAPS, again);
            require(hash_of_mesh(again[side]) == hash_of_mesh(sides[side]));
            assert_int_equal(sound(i, again[!side]).triangles, 0);
            destroy_both(again);
        }
        destroy_both(sides);
        dynmesh_destroy(mesh);
    }
    dynmesh_cutter_destroy(cutter);
}

TEST(round_models_get_discs_and_rings_as_caps) {
    // Each outline is a polygon of 32 sides, whose area is this times its radius squared.
    const double disc = 16 * sin(acos(-1) / 16);
    const struct {
        double ring, hollow;
        int axis;
        double discs;
    } cases[] = {{0, 0, 1, 1}, {0, 0.5, 1, 0.75}, {3, 0, 1, 12},
                 {3, 0, 0, 2}, {3, 0.5, 0, 1.5},  {3, 0.5, 1, 6}};
    dynmesh_cutter *cutter = new_cutter();
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        dynmesh_mesh *mesh = model_of_round(plain, 32, cases[n].ring, 1, cases[n].hollow);
        dynmesh_plane plane = {{0}, {0}};
        plane.normal[cases[n].axis] = 1;
        dynmesh_mesh *sides[2];
        slice_mesh(cutter, mesh, plane, CAPS, sides);
        for (int side = 0; side < 2; side++) {
            assert_about(sound(0, sides[side]).cap_area, cases[n].discs * disc, 1e-4);
            assert_about(sound(0, sides[side]).volume, sound(0, mesh).volume / 2, 1e-4);
        }
        destroy_both(sides);
        dynmesh_destroy(mesh);
    }
    dynmesh_cutter_destroy(cutter);
}

TEST(a_plane_that_misses_touches_or_lies_in_a_face_leaves_one_side_whole) {
    const dynmesh_plane planes[] = {
        {{5, 0, 0}, {1, 0, 0}}, {{1, 1, 1}, {1, 1, 1}}, {{1, 1, 0}, {1, 1, 0}}, {{0}, {0, -1, 0}}};
    dynmesh_cutter *cutter = new_cutter();
    dynmesh_mesh *mesh = model_of_box(plain, 1, 1, 1);
    for (size_t n = 0; n < COUNT_OF(planes); n++) {
        dynmesh_mesh *sides[2];
        slice_mesh(cutter, mesh, planes[n], CAPS, sides);
        require(sound(0, sides[0]).triangles == 0 && hash_of_mesh(sides[1]) == hash_of_mesh(mesh));
        destroy_both(sides);
    }
    dynmesh_destroy(mesh);
    dynmesh_cutter_destroy(cutter);
}

TEST(open_surfaces_are_capped_only_where_an_outline_closes) {
    dynmesh_cutter *cutter = new_cutter();
    dynmesh_mesh *sheet = model_of_terrain(plain, 0);
    dynmesh_mesh *sides[2];
    slice_mesh(cutter, sheet, (dynmesh_plane){{2.5F}, {1}}, CAPS, sides);
    assert_about(survey_of(plain, sides[0]).area, 44, 1e-5);
    assert_about(survey_of(plain, sides[1]).area, 20, 1e-5);
    destroy_both(sides);
    const struct {
        dynmesh_bounds box;
        bool none;
        double rest, caps;
    } cases[] = {{{{1.5F, -1, 1.5F}, {2.5F, 1, 2.5F}}, false, 63, 5},
                 {{{4, -1, 4}, {5, 1, 5}}, true, 62, 5},
                 {{{-1, -1, -1}, {1, 1, 1}}, false, 61, 5},
                 {{{6, 1, 6}, {7, 2, 7}}, false, 61, 5},
                 {{{2.5F, -1, 1.5F}, {3.5F, 1, 2.5F}}, false, 60, 8},
                 {{{1, -3, 1}, {4, -1, 3}}, false, 60, 36}};
    dynmesh_convex shape;
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        dynmesh_convex_box(&cases[n].box, &shape);
        carve_mesh(cutter, sheet, &shape, &(dynmesh_caps){.tag = CAP_TAG, .none = cases[n].none});
        const survey found = survey_of(plain, sheet);
        assert_about(found.area - found.cap_area, cases[n].rest, 1e-5);
        assert_about(found.cap_area, cases[n].caps, 1e-5);
    }
    dynmesh_destroy(sheet);

    // Craters in hills leave the border as it was, so the volume falls by what they take.
    dynmesh_mesh *hills = model_of_terrain(plain, 0.5);
    rng r = {3};
    for (int n = 0; n < OR_FEWER(150); n++) {
        double before = survey_of(plain, hills).volume;
        random_shape(&r,
                     (float[3]){random_between(&r, 2, 6), random_between(&r, -1, 1),
                                random_between(&r, 2, 6)},
                     0.6F, &shape);
        carve_mesh(cutter, hills, &shape, CAPS);
        require(!carve_mesh(cutter, hills, &shape, CAPS));
        const survey found = survey_of(plain, hills);
        require(found.volume < before + 1e-5 && found.flipped_area < 1e-4 && found.uv_error < 1e-4);
    }
    dynmesh_destroy(hills);

    dynmesh_mesh *box = model_of_box(plain, 2, 2, 2);
    slice_mesh(cutter, box, (dynmesh_plane){{1}, {1}}, &(dynmesh_caps){.none = true}, sides);
    assert_about(survey_of(plain, sides[0]).area, 12, 1e-5);
    destroy_both(sides);
    dynmesh_destroy(box);
    dynmesh_cutter_destroy(cutter);
}

TEST(carves_on_a_grid_match_voxels_and_a_second_changes_nothing) {
    rng r = {4};
    for (size_t n = 0; n < (size_t)2 * CARVABLE; n++) {
        size_t i = n / 2;
        dynmesh_cutter *cutter = new_cutter();
        voxels v = random_voxels(&r, n % 2 ? 6 : 8);
        dynmesh_mesh *mesh = n % 2 ? model_of_voxels(settings[i].s, &v)
                                   : model_of_box(settings[i].s, GRID, GRID, GRID);
        for (int step = 0; step < OR_FEWER(100); step++) {
            dynmesh_bounds box;
            for (int k = 0; k < 3; k++) {
                box.min[k] = (float)random_below(&r, GRID + 1) - 1;
                box.max[k] = box.min[k] + 1 + (float)random_below(&r, 3);
            }
            dynmesh_convex shape;
            dynmesh_convex_box(&box, &shape);
            place_shape(settings[i].s, &shape);
            bool changed = carve_mesh(cutter, mesh, &shape, CAPS);
            // Off the axes, rounding leaves triangles of no area, which an empty box may take.
            bool takes = clear_voxels(&v, &box) > 0;
            if ((changed != takes && (takes || !settings[i].s.turned)) ||
                carve_mesh(cutter, mesh, &shape, CAPS)) {
                FAIL("setting %zu, step %d: changed wrongly", i, step);
            }
            assert_like_voxels(i, mesh, &v);
        }
        dynmesh_destroy(mesh);
        dynmesh_cutter_destroy(cutter);
    }
}

TEST(a_carve_takes_the_volume_that_slicing_by_its_planes_finds) {
    rng r = {5};
    for (size_t n = 0; n < (size_t)2 * CARVABLE; n++) {
        size_t i = n / 2;
        const setting s = settings[i].s;
        dynmesh_cutter *cutter = new_cutter();
        dynmesh_mesh *mesh = n % 2 ? model_of_round(s, 12, 0, 4, 1) : model_of_box(s, 4, 4, 2);
        for (int step = 0; step < OR_FEWER(60); step++) {
            dynmesh_convex shape;
            random_shape(&r,
                         (float[3]){random_between(&r, 0, 4), random_between(&r, 0, 4),
                                    random_between(&r, 0, 2)},
                         1, &shape);
            place_shape(s, &shape);
            double expected = sound(i, mesh).volume - volume_within(s, mesh, &shape);
            carve_mesh(cutter, mesh, &shape, CAPS);
            double volume = sound(i, mesh).volume;
            if (fabs(volume - expected) > 40 * settings[i].step ||
                carve_mesh(cutter, mesh, &shape, CAPS)) {
                FAIL("setting %zu, step %d: volume %g for %g, or changed twice", i, step, volume,
                     expected);
            }
        }
        dynmesh_destroy(mesh);
        dynmesh_cutter_destroy(cutter);
    }
}

TEST(a_wall_stays_closed_and_small_through_a_thousand_carves) {
    rng r = {6};
    for (size_t n = 0; n < 4; n++) {
        size_t i = n % 2;
        dynmesh_cutter *cutter = new_cutter();
        dynmesh_mesh *wall = model_of_box(settings[i].s, 32, 32, 2);
        double last = 2048;
        for (int step = 0; step < OR_FEWER(1000); step++) {
            dynmesh_convex shape;
            int row = step / 32;
            float x = (float)(n < 2 ? (uint32_t)step % 32 : random_below(&r, 32));
            float y = (float)(n < 2 ? (uint32_t)row : random_below(&r, 32));
            dynmesh_convex_box(&(dynmesh_bounds){{x, y, 0}, {x + 1, y + 1, 1}}, &shape);
            if (n >= 2 && step % 2) {
                random_shape(&r, (float[3]){x, y, random_between(&r, 0, 2)}, 1, &shape);
            }
            place_shape(settings[i].s, &shape);
            carve_mesh(cutter, wall, &shape, CAPS);
            if (step % 100 == 99) {
                const survey found = sound(i, wall);
                require(found.volume < last && found.triangles < (n < 2 ? 3000U : 40000U));
                if (n < 2) { // each whole row takes a square from either end, and the top row more
                    assert_about(found.volume, 2047 - step, 0.02);
                    assert_about(found.area, 2304 - 2 * (row + (step % 32 == 31) + (row == 31) * 8),
                                 0.05);
                }
                last = found.volume;
            }
        }
        dynmesh_destroy(wall);
        dynmesh_cutter_destroy(cutter);
    }
}

TEST(shells_that_cross_are_each_cut_and_a_second_carve_changes_nothing) {
    dynmesh_cutter *cutter = new_cutter();
    dynmesh_mesh *mesh = model_of_round(plain, 12, 0, 2, 1);
    // Mirroring the cavity makes it a second solid, which is moved to cross the first.
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    float(*rows)[8] = dynmesh_edit_write_vertices(edit, 0, 0, 2 * 13 * 13);
    require(rows);
    for (int i = 13 * 13; i < 2 * 13 * 13; i++) {
        rows[i][0] = 2 - rows[i][0];
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    rng r = {9};
    for (int step = 0; step < 12; step++) {
        dynmesh_convex shape;
        float angle = (float)step / 2;
        random_shape(&r, (float[3]){1.7F, 0.8F * sinf(angle), 0.8F * cosf(angle)}, 0.3F, &shape);
        double expected = survey_of(plain, mesh).volume - volume_within(plain, mesh, &shape);
        require(carve_mesh(cutter, mesh, &shape, CAPS) && !carve_mesh(cutter, mesh, &shape, CAPS));
        require(survey_of(plain, mesh).closed);
        assert_about(survey_of(plain, mesh).volume, expected, 1e-4);
    }
    dynmesh_destroy(mesh);
    dynmesh_cutter_destroy(cutter);
}

TEST(a_carve_makes_a_cavity_parts_a_beam_or_takes_everything) {
    dynmesh_cutter *cutter = new_cutter();
    dynmesh_mesh *beam = model_of_box(plain, 8, 2, 2);
    const dynmesh_bounds boxes[] = {{{1, 0.5F, 0.5F}, {2, 1.5F, 1.5F}},
                                    {{4, -1, -1}, {5, 3, 3}},
                                    {{-9, -9, -9}, {9, 9, 9}},
                                    {{0}, {1, 1, 1}}};
    const uint32_t expected[][3] = {{31, 6, 1}, {27, 14, 2}, {0}, {0}};
    for (size_t n = 0; n < COUNT_OF(boxes); n++) {
        dynmesh_convex shape;
        dynmesh_convex_box(&boxes[n], &shape);
        carve_mesh(cutter, beam, &shape, CAPS);
        assert_about(sound(0, beam).volume, expected[n][0], 1e-5);
        assert_about(sound(0, beam).cap_area, expected[n][1], 1e-5);
        const dynmesh_snapshot *now = dynmesh_acquire(beam);
        uint32_t islands;
        assert_ok(dynmesh_count_islands(cutter, now, &islands, NULL));
        assert_int_equal(islands, expected[n][2]);
        dynmesh_release(now);
    }
    dynmesh_destroy(beam);
    dynmesh_cutter_destroy(cutter);
}

TEST(used_fresh_and_sharing_cutters_agree_through_undo_and_on_a_replica) {
    dynmesh_cutter_desc desc = {0};
    dynmesh_cutter *cutters[3] = {new_cutter()};
    dynmesh_history *history;
    dynmesh_patcher *patcher;
    dynmesh_patcher *reader;
    assert_ok(dynmesh_surface_create(NULL, &desc.surface, NULL));
    assert_ok(dynmesh_picker_create(NULL, &desc.picker, NULL));
    assert_ok(dynmesh_cutter_create(&desc, &cutters[1], NULL));
    assert_ok(dynmesh_history_create(NULL, &history, NULL));
    assert_ok(dynmesh_patcher_create(NULL, &patcher, NULL));
    assert_ok(dynmesh_patcher_create(NULL, &reader, NULL));
    dynmesh_mesh *meshes[4];
    for (int i = 0; i < 4; i++) {
        meshes[i] = model_of_round(plain, 16, 0, 4, 2);
    }
    assert_ok(dynmesh_history_add_mesh(history, meshes[0], NULL));
    rng r = {7};
    for (int step = 0; step < 60; step++) {
        dynmesh_convex shape;
        random_shape(&r, (float[3]){random_between(&r, 1, 4), random_between(&r, 0, 3), 0}, 0.7F,
                     &shape);
        uint64_t hash = hash_of_mesh(meshes[0]);
        const dynmesh_snapshot *before = dynmesh_acquire(meshes[0]);
        if (carve_mesh(cutters[0], meshes[0], &shape, CAPS)) {
            assert_ok(dynmesh_history_record(history, NULL));
            assert_ok(dynmesh_history_undo(history, NULL));
            require(hash_of_mesh(meshes[0]) == hash &&
                    carve_mesh(cutters[0], meshes[0], &shape, CAPS));
            assert_ok(dynmesh_history_record(history, NULL));
        }
        cutters[2] = new_cutter();
        carve_mesh(cutters[1], meshes[1], &shape, CAPS);
        carve_mesh(cutters[2], meshes[2], &shape, CAPS);
        dynmesh_cutter_destroy(cutters[2]);
        const dynmesh_snapshot *after = dynmesh_acquire(meshes[0]);
        dynmesh_patch patch;
        assert_ok(dynmesh_patch_write(patcher, before, after, &patch, NULL));
        assert_ok(dynmesh_patch_apply(reader, meshes[3], patch.bytes, patch.size, NULL, NULL));
        for (int i = 1; i < 4; i++) {
            require(hash_of_mesh(meshes[i]) == hash_of_mesh(meshes[0]));
        }
        // The first vertices are far from every shape.
        require(memcmp(before->vertices[0], after->vertices[0], 32) == 0);
        dynmesh_release(before);
        dynmesh_release(after);
    }
    dynmesh_history_destroy(history);
    dynmesh_patcher_destroy(patcher);
    dynmesh_patcher_destroy(reader);
    destroy_both(meshes);
    destroy_both(meshes + 2);
    dynmesh_cutter_destroy(cutters[0]);
    dynmesh_cutter_destroy(cutters[1]);
    dynmesh_picker_destroy(desc.picker);
    dynmesh_surface_destroy(desc.surface);
}

TEST(carves_follow_moves_and_each_other_in_one_edit_and_a_slice_in_a_rebuild) {
    rng r = {8};
    dynmesh_cutter *cutter = new_cutter();
    for (int rebuilds = 0; rebuilds < 2; rebuilds++) {
        voxels v = random_voxels(&r, 7);
        dynmesh_mesh *mesh = model_of_voxels((setting){.offset = rebuilds ? 0 : 50}, &v);
        dynmesh_mesh *home = model_of_voxels(plain, &v);
        const dynmesh_snapshot *source = dynmesh_acquire(home);
        dynmesh_edit *edit;
        assert_ok((rebuilds ? dynmesh_rebuild_begin : dynmesh_edit_begin)(mesh, &edit, NULL));
        if (rebuilds) {
            assert_ok(
                dynmesh_slice(cutter, source, &(dynmesh_plane){{2}, {1}}, CAPS, edit, NULL, NULL));
            clear_voxels(&v, &(dynmesh_bounds){.max = {2, GRID, GRID}});
        } else {
            memcpy(dynmesh_edit_write_vertices(edit, 0, 0, source->vertex_count),
                   source->vertices[0], (size_t)32 * source->vertex_count);
        }
        for (int step = 0; step < 60; step++) {
            dynmesh_bounds box;
            for (int k = 0; k < 3; k++) {
                box.min[k] = (float)random_below(&r, GRID);
                box.max[k] = box.min[k] + 2;
            }
            dynmesh_convex shape;
            dynmesh_convex_box(&box, &shape);
            assert_ok(dynmesh_carve(cutter, edit, &shape, CAPS, NULL, NULL));
            clear_voxels(&v, &box);
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        assert_like_voxels(0, mesh, &v);
        dynmesh_release(source);
        dynmesh_destroy(mesh);
        dynmesh_destroy(home);
    }
    dynmesh_cutter_destroy(cutter);
}

TEST(outgrowing_16_bit_indices_is_refused_unless_the_cutter_widens) {
    for (int n = 0; n < 4; n++) {
        dynmesh_cutter *cutter;
        assert_ok(dynmesh_cutter_create(&(dynmesh_cutter_desc){.widen = n % 2}, &cutter, NULL));
        dynmesh_mesh *mesh = model_of_round(settings[2].s, 255, 0, 1, 0);
        const dynmesh_snapshot *source = dynmesh_acquire(mesh);
        dynmesh_convex shape = {1, {{{0, 0.99985F, 0}, {0, -1, 0}}}};
        dynmesh_edit *edit;
        assert_ok((n < 2 ? dynmesh_rebuild_begin : dynmesh_edit_begin)(mesh, &edit, NULL));
        (void)(n < 2 ? dynmesh_slice(cutter, source, shape.planes, CAPS, edit, NULL, NULL)
                     : dynmesh_carve(cutter, edit, &shape, CAPS, NULL, NULL));
        assert_status(dynmesh_edit_commit(edit, NULL), n % 2 ? DYNMESH_OK : DYNMESH_TOO_LARGE);
        require((sound(2, mesh).cap_area > 0) == n % 2);
        dynmesh_release(source);
        dynmesh_destroy(mesh);
        dynmesh_cutter_destroy(cutter);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_in_the_faces_of_voxels_cap_concave_nested_and_touching_outlines),
        cmocka_unit_test(any_slice_keeps_volume_and_surface_and_a_second_changes_nothing),
        cmocka_unit_test(round_models_get_discs_and_rings_as_caps),
        cmocka_unit_test(a_plane_that_misses_touches_or_lies_in_a_face_leaves_one_side_whole),
        cmocka_unit_test(open_surfaces_are_capped_only_where_an_outline_closes),
        cmocka_unit_test(carves_on_a_grid_match_voxels_and_a_second_changes_nothing),
        cmocka_unit_test(a_carve_takes_the_volume_that_slicing_by_its_planes_finds),
        cmocka_unit_test(a_wall_stays_closed_and_small_through_a_thousand_carves),
        cmocka_unit_test(shells_that_cross_are_each_cut_and_a_second_carve_changes_nothing),
        cmocka_unit_test(a_carve_makes_a_cavity_parts_a_beam_or_takes_everything),
        cmocka_unit_test(used_fresh_and_sharing_cutters_agree_through_undo_and_on_a_replica),
        cmocka_unit_test(carves_follow_moves_and_each_other_in_one_edit_and_a_slice_in_a_rebuild),
        cmocka_unit_test(outgrowing_16_bit_indices_is_refused_unless_the_cutter_widens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
