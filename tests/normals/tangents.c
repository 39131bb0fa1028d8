// Tangents whose right values are known, and a stroke's against a whole pass's.
#include "model.h"

#include <math.h>

static const dynmesh_normals_desc with_tangents = {.tangents = true};

static void assert_sound_tangents(dynmesh_edit *edit) {
    for (uint32_t v = 0; v < dynmesh_edit_vertex_count(edit); v++) {
        const textured at = read_textured(edit, v);
        require(fabsf(hypotf(hypotf(at.tangent[0], at.tangent[1]), at.tangent[2]) - 1) < 1e-6F);
        require(fabs(degrees_between(at.tangent, at.normal) - 90) < 1e-3);
        require(fabsf(at.tangent[3]) == 1);
    }
}

// Two level triangles on one edge. On the left one, u runs towards -x.
static const textured butterfly[4] = {{.position = {0, 0}, .uv = {0, 0}},
                                      {.position = {0, 1}, .uv = {0, 1}},
                                      {.position = {-1, 0}, .uv = {1, 0}},
                                      {.position = {1, 0}, .uv = {1, 0}}};
static const uint32_t wings[6] = {0, 1, 2, 1, 0, 3};

TEST(mirrored_halves_get_opposite_signs_and_vertices_of_their_own) {
    for (int i = 0; i < 4; i++) {
        bool flip_v = i % 2;
        textured soup[6];
        for (int at = 0; at < 6; at++) {
            soup[at] = butterfly[wings[at]];
        }
        dynmesh_mesh *mesh =
            i / 2 ? textured_mesh(soup, 6, NULL, 0) : textured_mesh(butterfly, 4, wings, 6);
        dynmesh_edit *edit = begin_edit(mesh);
        for (int repeat = 0; repeat < 3; repeat++) {
            relight(edit, (dynmesh_normals_desc){.tangents = true, .flip_v = flip_v}, repeat == 2);
            assert_int_equal(dynmesh_edit_vertex_count(edit), 6);
            for (uint32_t at = 0; at < 6; at++) {
                const textured v = read_textured(edit, vertex_at(edit, at));
                float way = at < 3 ? -1 : 1;
                require(same_point(v.position, soup[at].position));
                require(degrees_between(v.tangent, (float[]){way, 0, 0}) < 1e-4);
                require(v.tangent[3] == (flip_v ? -way : way));
            }
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        dynmesh_destroy(mesh);
    }
}

TEST(a_split_between_mirrored_halves_stays_smooth) {
    dynmesh_mesh *mesh = textured_mesh(butterfly, 4, wings, 6);
    dynmesh_normals *normals = normals_with(with_tangents);
    update_and_commit(normals, begin_edit(mesh), NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    write_textured(edit, 3)->position[2] = 1;
    assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    for (uint32_t at = 0; at < 6; at++) {
        const textured v = read_textured(edit, vertex_at(edit, at));
        require(wings[at] > 1 || degrees_between(v.normal, (float[]){-1, 0, 2}) < 1e-4);
    }
    assert_sound_tangents(edit);
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(triangles_with_no_area_in_the_texture_or_in_space_get_unit_tangents) {
    for (int way = 0; way < 7; way++) {
        textured v[4] = {{.position = {0, 0, 0}},
                         {.position = {0, 1, 0}, .uv = {1, 0}},
                         {.position = {0, 0, 1}, .uv = {0, 1}}}; // and one that nothing uses
        const float scales[] = {0, 1e-30F, 1e30F, 1, 1, 1, 1};
        v[1].uv[0] = v[2].uv[1] = scales[way];
        if (way == 3) {
            memcpy(v[2].uv, (float[]){2, 0}, sizeof v[2].uv);
        } else if (way == 4) {
            v[1].position[1] = v[2].position[2] = 0;
        } else if (way > 4) { // an infinite coordinate, and one that is not a number
            memcpy(v[1].uv, &(uint32_t){way == 5 ? 0x7F800000U : 0x7FC00000U}, sizeof(float));
        }
        dynmesh_mesh *mesh = textured_mesh(v, 4, (uint32_t[]){0, 1, 2}, 3);
        dynmesh_edit *edit = begin_edit(mesh);
        relight(edit, with_tangents, false);
        assert_sound_tangents(edit);
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
}

TEST(missing_tangents_are_filled_in_and_authored_normals_stay) {
    dynmesh_mesh *mesh = sheet_mesh(6, false);
    dynmesh_edit *edit = begin_edit(mesh);
    relight(edit, with_tangents, false);
    assert_sound_tangents(edit);
    for (uint32_t v = 0; v < 36; v++) {
        require(read_textured(edit, v).normal[0] == (float)0.6F);
    }
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
}

TEST(authored_tangents_change_only_around_a_changed_texture_coordinate) {
    const float authored[4] = {0, 1, 0, 1};
    for (int asked = 0; asked < 2; asked++) {
        dynmesh_mesh *mesh = sheet_mesh(9, false);
        dynmesh_edit *edit = begin_edit(mesh);
        for (uint32_t v = 0; v < 81; v++) {
            memcpy(write_textured(edit, v)->tangent, authored, sizeof authored);
        }
        dynmesh_normals *normals = normals_with((dynmesh_normals_desc){.tangents = asked});
        update_and_commit(normals, edit, NULL);
        edit = begin_edit(mesh);
        write_textured(edit, 40)->uv[1] += 0.01F;
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        for (uint32_t v = 0; v < 81; v++) {
            const textured at = read_textured(edit, v);
            int away = abs((int)v - 40);
            bool near = away <= 1 || away == 9 || away == 10;
            assert_int_equal(same_point(at.tangent, authored), !(asked && near));
            require(at.normal[0] == (float)0.6F);
        }
        dynmesh_edit_abort(edit);
        dynmesh_normals_destroy(normals);
        dynmesh_destroy(mesh);
    }
}

TEST(packed_tangents_hold_the_direction_and_the_sign) {
    const dynmesh_type types[] = {DYNMESH_FLOAT16, DYNMESH_SNORM8,  DYNMESH_UNORM8, DYNMESH_SNORM10,
                                  DYNMESH_UNORM10, DYNMESH_SNORM16, DYNMESH_UNORM16};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        dynmesh_layout layout = textured_layout(DYNMESH_INDEX_32);
        layout.attributes[2].type = types[i];
        dynmesh_mesh *mesh = empty_mesh(layout, NULL);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_resize(edit, 4, 6));
        assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, 4, butterfly, 0));
        assert_ok(dynmesh_edit_copy_indices(edit, 0, 6, wings));
        relight(edit, with_tangents, false);
        for (uint32_t at = 0; at < 6; at++) {
            float tangent[4];
            assert_ok(dynmesh_edit_read_attribute(edit, 2, vertex_at(edit, at), 1, tangent));
            float way = at < 3 ? -1 : 1;
            require(degrees_between(tangent, (float[]){way, 0, 0}) < 0.4 && tangent[3] == way);
        }
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
}

TEST(tangents_after_strokes_equal_a_whole_pass) {
    for (uint32_t seed = 0; seed < 16; seed++) {
        const dynmesh_normals_desc desc = {.tangents = true,
                                           .weld = seed & 2,
                                           .by_angle = seed & 4,
                                           .crease = seed & 8,
                                           .crease_angle = seed & 8 ? 0.7F : 0};
        dynmesh_mesh *mesh = sheet_mesh(12, seed & 1);
        assert_strokes_equal_whole_passes(mesh, desc, seed, 0.5F, 25);
        dynmesh_destroy(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mirrored_halves_get_opposite_signs_and_vertices_of_their_own),
        cmocka_unit_test(a_split_between_mirrored_halves_stays_smooth),
        cmocka_unit_test(triangles_with_no_area_in_the_texture_or_in_space_get_unit_tangents),
        cmocka_unit_test(missing_tangents_are_filled_in_and_authored_normals_stay),
        cmocka_unit_test(authored_tangents_change_only_around_a_changed_texture_coordinate),
        cmocka_unit_test(packed_tangents_hold_the_direction_and_the_sign),
        cmocka_unit_test(tangents_after_strokes_equal_a_whole_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
