// Bad arguments, edits that are not valid yet, and allocations that fail.
#include "model.h"

static void assert_refused(dynmesh_normals *normals, dynmesh_edit *edit,
                           const dynmesh_border *border, dynmesh_status status, const char *text) {
    dynmesh_error error;
    assert_status(dynmesh_normals_update(normals, edit, border, &error), status);
    assert_says(error, text);
}

static void check_layout(dynmesh_layout layout, const char *text) {
    dynmesh_mesh *mesh = empty_mesh(layout, NULL);
    dynmesh_normals *normals = make_normals(false, NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_refused(normals, edit, NULL, DYNMESH_BAD_LAYOUT, text);
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(layouts_that_cannot_have_normals_are_refused) {
    check_layout((dynmesh_layout){.primitive = DYNMESH_LINES}, "not lines");
    check_layout((dynmesh_layout){.primitive = DYNMESH_POINTS}, "not points");
    check_layout((dynmesh_layout){0}, "no DYNMESH_NORMAL");
    dynmesh_layout layout = plain_layout();
    layout.attributes[0].offset = 8;
    check_layout(layout, "overlaps the position");
    layout.attributes[0].components = 2;
    check_layout(layout, "3 or 4 components");
    layout = plain_layout();
    layout.position = (dynmesh_position){.type = DYNMESH_SNORM16, .bias = {5e4F, 5e4F, 5e4F}};
    layout.attributes[0].offset = 0;
    check_layout(layout, "overlaps the position");
    layout = plain_layout();
    layout.attributes[0].type = DYNMESH_INT16;
    check_layout(layout, "FLOAT, SNORM or UNORM");
}

TEST(bad_arguments_are_refused) {
    dynmesh_normals *normals;
    assert_status(dynmesh_normals_create(NULL, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_normals_create(&(dynmesh_normals_desc){.reserved = {1}}, &normals, NULL),
                  DYNMESH_BAD_ARGUMENT);
    assert_null(normals);
    assert_ok(dynmesh_normals_create(NULL, &normals, NULL));
    dynmesh_mesh *mesh = grid_mesh(3, 0, NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_refused(NULL, edit, NULL, DYNMESH_BAD_ARGUMENT, "normals is NULL");
    assert_refused(normals, NULL, NULL, DYNMESH_BAD_ARGUMENT, "edit is NULL");
    dynmesh_border border = {.triangle_count = UINT32_MAX};
    assert_refused(normals, edit, &border, DYNMESH_TOO_LARGE, "limit");
    border.triangle_count = 2;
    assert_refused(normals, edit, &border, DYNMESH_BAD_ARGUMENT, "is NULL");
    float corners[18] = {0};
    memset(&corners[17], 0xFF, sizeof(float));
    border.corners = corners;
    assert_refused(normals, edit, &border, DYNMESH_BAD_POSITION, "border triangle 1");
    assert_ok(dynmesh_edit_prepare(edit, NULL));
    assert_refused(normals, edit, NULL, DYNMESH_BAD_ARGUMENT, "prepared");
    dynmesh_edit_abort(edit);
    edit = begin_edit(mesh);
    assert_null(dynmesh_edit_write_vertices(edit, 0, 9, 1));
    assert_refused(normals, edit, NULL, DYNMESH_BAD_ARGUMENT, "outside 9");
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
    dynmesh_normals_destroy(NULL);
    dynmesh_destroy(mesh);
}

static void check_tangent_layout(dynmesh_layout layout, const char *text) {
    dynmesh_mesh *mesh = empty_mesh(layout, NULL);
    dynmesh_normals *normals = normals_with((dynmesh_normals_desc){.tangents = true});
    dynmesh_edit *edit = begin_edit(mesh);
    assert_refused(normals, edit, NULL, DYNMESH_BAD_LAYOUT, text);
    relight(edit, (dynmesh_normals_desc){0}, false); // it still does for normals alone
    assert_ok(dynmesh_edit_commit(edit, NULL));
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(tangents_need_texture_coordinates_and_four_components) {
    dynmesh_layout layout = textured_layout(DYNMESH_INDEX_32);
    layout.attributes[1].semantic = DYNMESH_CUSTOM;
    check_tangent_layout(layout, "DYNMESH_TEXCOORD");
    layout = textured_layout(DYNMESH_INDEX_32);
    layout.attributes[2].semantic = DYNMESH_CUSTOM;
    check_tangent_layout(layout, "DYNMESH_TANGENT");
    layout = textured_layout(DYNMESH_INDEX_32);
    layout.attributes[2].components = 3;
    check_tangent_layout(layout, "4 components");
    layout = textured_layout(DYNMESH_INDEX_32);
    layout.attributes[2].type = DYNMESH_INT16;
    check_tangent_layout(layout, "FLOAT, SNORM or UNORM");
    layout = textured_layout(DYNMESH_INDEX_32);
    layout.attributes[2].offset = 0;
    check_tangent_layout(layout, "overlaps");
}

TEST(a_distance_or_angle_that_is_negative_or_not_finite_is_refused) {
    const uint32_t values[] = {0xBF800000U, 0x7F800000U, 0x7FC00000U}; // -1, infinity and NaN
    for (size_t i = 0; i < 2 * COUNT_OF(values); i++) {
        dynmesh_normals_desc desc = {.crease = i % 2};
        memcpy(i % 2 ? &desc.crease_angle : &desc.weld_distance, &values[i / 2], sizeof(float));
        dynmesh_normals *normals;
        dynmesh_error error;
        assert_status(dynmesh_normals_create(&desc, &normals, &error), DYNMESH_BAD_ARGUMENT);
        assert_says(error, i % 2 ? "crease_angle" : "weld_distance");
        assert_null(normals);
    }
}

// The mesh is a grid of 16 vertices and 54 indices.
static void break_edit(dynmesh_normals *normals, dynmesh_edit *edit, int way) {
    const uint32_t collapsed[3] = {16, 16, 16};
    switch (way) {
    case 0:
        assert_ok(dynmesh_edit_copy_indices(edit, 7, 1, &(uint32_t){UINT32_MAX}));
        assert_refused(normals, edit, NULL, DYNMESH_BAD_INDEX, "indices[7]");
        break;
    case 1:
        memset(dynmesh_edit_write_vertices(edit, 0, 9, 1), 0xFF, sizeof(float));
        assert_refused(normals, edit, NULL, DYNMESH_BAD_POSITION, "vertex 9");
        break;
    case 2:
        assert_ok(dynmesh_edit_resize(edit, 16, 53));
        assert_refused(normals, edit, NULL, DYNMESH_BAD_COUNT, "53 indices");
        break;
    case 3:
        assert_ok(dynmesh_edit_resize(edit, 15, 54));
        assert_refused(normals, edit, NULL, DYNMESH_BAD_INDEX, "index 15 outside 15");
        break;
    default:
        assert_ok(dynmesh_edit_resize(edit, 17, 54));
        assert_ok(dynmesh_edit_copy_indices(edit, 0, 3, collapsed));
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        assert_ok(dynmesh_edit_resize(edit, 16, 54));
        assert_refused(normals, edit, NULL, DYNMESH_BAD_INDEX, "index 16 outside 16");
    }
}

TEST(an_invalid_edit_is_refused_and_can_be_mended) {
    for (int i = 0; i < 20; i++) {
        bool weld = i % 2;
        dynmesh_mesh *mesh = grid_mesh(4, 0, NULL);
        dynmesh_normals *normals = make_normals(weld, NULL);
        if (i / 2 % 2) {
            update_and_commit(normals, begin_edit(mesh), NULL);
        }
        dynmesh_edit *edit = begin_edit(mesh);
        set_height(edit, 1, 5);
        break_edit(normals, edit, i / 4);
        const dynmesh_snapshot *base = dynmesh_edit_base(edit);
        assert_ok(dynmesh_edit_resize(edit, 16, 54));
        assert_ok(dynmesh_edit_copy_indices(edit, 0, 54, base->indices));
        assert_ok(dynmesh_edit_copy_vertices(
            edit, 0, 8, 8, (const char *)base->vertices[0] + sizeof(float[8][6]), 0));
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        assert_normals_right(edit, weld, NULL);
        assert_ok(dynmesh_edit_commit(edit, NULL));
        dynmesh_normals_destroy(normals);
        dynmesh_destroy(mesh);
    }
}

// One edit that grows the mesh or only its border. False if memory ran out, in either.
static bool try_step(test_heap *heap, dynmesh_mesh *mesh, dynmesh_normals *normals, uint32_t step,
                     bool weld) {
    const float corners[27] = {0, 0, 0, -1, 0, (float)step, 0, -1, 0};
    dynmesh_border border = {.corners = corners, .triangle_count = step};
    dynmesh_edit *edit;
    if (dynmesh_edit_begin(mesh, &edit, NULL)) {
        return false;
    }
    (void)dynmesh_edit_resize(edit, step < 2 ? 16 : 200, step < 2 ? 54 : 600);
    dynmesh_status status = dynmesh_normals_update(normals, edit, &border, NULL);
    if (status) {
        assert_status(status, DYNMESH_OUT_OF_MEMORY);
        dynmesh_edit_abort(edit);
        return false;
    }
    assert_normals_right_despite(heap, edit, weld, &border);
    return dynmesh_edit_commit(edit, NULL) == DYNMESH_OK;
}

static bool survives_failure(size_t request, bool weld) {
    test_heap heap = {0};
    dynmesh_mesh *mesh = grid_mesh(4, 0, &heap);
    dynmesh_trim(mesh);
    heap.fail_at = heap.requests + request;
    dynmesh_normals_desc desc = {.weld = weld, .allocator = heap_allocator(&heap)};
    dynmesh_normals *normals;
    if (dynmesh_normals_create(&desc, &normals, NULL)) {
        assert_null(normals);
        normals = make_normals(weld, &heap);
    }
    for (uint32_t step = 0; step < 4; step++) {
        require(try_step(&heap, mesh, normals, step, weld) ||
                try_step(&heap, mesh, normals, step, weld));
    }
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
    assert_heap_empty(&heap);
    return heap.failures > 0;
}

TEST(every_allocation_can_fail_and_be_tried_again) {
    for (int weld = 0; weld < 2; weld++) {
        size_t request = 1;
        while (survives_failure(request, weld)) {
            request++;
        }
        require(request > 10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_that_cannot_have_normals_are_refused),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(tangents_need_texture_coordinates_and_four_components),
        cmocka_unit_test(a_distance_or_angle_that_is_negative_or_not_finite_is_refused),
        cmocka_unit_test(an_invalid_edit_is_refused_and_can_be_mended),
        cmocka_unit_test(every_allocation_can_fail_and_be_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
