// What a mesh refuses, and how it says so.
#include "fixture.h"

#include <math.h>
#include <stdio.h>

static const float triangle[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};

static dynmesh_error create_fails(dynmesh_desc desc, dynmesh_status expected) {
    dynmesh_mesh *mesh = (dynmesh_mesh *)&desc;
    dynmesh_error error;
    if (!desc.allocator.allocate) {
        desc.allocator = heap_allocator(&heap);
    }
    assert_status(dynmesh_create(&desc, &mesh, &error), expected);
    require(!mesh && error.status == expected && error.message[0] != '\0');
    assert_heap_empty(&heap);
    return error;
}

static void assert_names(dynmesh_error error, uint32_t array, uint32_t element) {
    char number[16];
    require(snprintf(number, sizeof number, "%u", element) > 0);
    assert_says(error, number);
    assert_int_equal(error.array, array);
    assert_int_equal(error.element, element);
}

static void assert_position_refused(dynmesh_mesh *mesh, uint32_t count, uint32_t vertex,
                                    uint32_t axis, float value) {
    float *xyz = row_positions(count);
    xyz[3 * vertex + axis] = value;
    dynmesh_desc desc = {.vertices = {xyz}, .vertex_count = count};
    dynmesh_mesh *other = NULL;
    dynmesh_error error;
    assert_status(dynmesh_create(&desc, &other, &error), DYNMESH_BAD_POSITION);
    assert_names(error, 0, vertex);
    assert_status(dynmesh_update_vertices(mesh, 0, xyz, count, &error), DYNMESH_BAD_POSITION);
    assert_names(error, 0, vertex);

    dynmesh_edit *edit = begin_edit(mesh);
    float *position = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    position[axis] = value;
    assert_names(refused(mesh, edit, DYNMESH_BAD_POSITION), 0, vertex);

    edit = begin_rebuild(mesh);
    assert_ok(dynmesh_edit_resize(edit, count, 0));
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, count, xyz, 0));
    assert_names(refused(mesh, edit, DYNMESH_BAD_POSITION), 0, vertex);
    free(xyz);
}

TEST(a_position_that_is_not_finite_is_refused_and_named_however_it_arrives) {
    const float values[] = {NAN, -NAN, INFINITY, -INFINITY};
    const uint32_t vertices[] = {0, 1, 63, 64, 517, 1022, 1025};
    dynmesh_mesh *mesh = row(1026);
    for (size_t v = 0; v < COUNT_OF(vertices); v++) {
        for (uint32_t i = 0; i < 3 * COUNT_OF(values); i++) {
            assert_position_refused(mesh, 1026, vertices[v], i % 3, values[i / 3]);
        }
        require(x_of(mesh, vertices[v]) == (float)vertices[v]);
    }
    assert_int_equal(dynmesh_current_version(mesh), 0);
    dynmesh_destroy(mesh);
}

TEST(a_bad_value_that_is_mended_before_the_commit_is_not_refused) {
    dynmesh_mesh *mesh = row(300);
    float *xyz = row_positions(300);
    xyz[600] = NAN;
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, 300, xyz, 0));
    assert_ok(dynmesh_edit_copy_indices(edit, 0, 1, (uint32_t[]){300}));
    set_x(edit, 200, 7);
    set_index(edit, 0, 299);
    commit(edit);
    require(x_of(mesh, 200) == 7);
    free(xyz);
    dynmesh_destroy(mesh);
}

TEST(an_index_equal_to_the_vertex_count_says_what_it_is_and_where_it_stands) {
    dynmesh_desc desc = {.layout.index_format = DYNMESH_INDEX_32,
                         .vertices = {triangle},
                         .vertex_count = 3,
                         .indices = (uint32_t[]){0, 1, 2, 0, 1, 3},
                         .index_count = 6};
    dynmesh_error error = create_fails(desc, DYNMESH_BAD_INDEX);
    assert_says(error, "index 3 outside 3");
    assert_names(error, DYNMESH_INDICES, 5);
    desc.indices = (uint32_t[]){0, 1, 2, 0, UINT32_MAX, 2};
    error = create_fails(desc, DYNMESH_BAD_INDEX);
    assert_says(error, "index 4294967295 outside 3");
    desc.vertex_count = 0;
    error = create_fails(desc, DYNMESH_BAD_INDEX);
    assert_says(error, "outside 0");
}

TEST(a_bad_index_is_refused_at_every_place_in_either_format) {
    for (int format = DYNMESH_INDEX_16; format <= DYNMESH_INDEX_32; format += 2) {
        dynmesh_mesh *mesh = row_with((dynmesh_desc){.layout.index_format = format}, 603);
        for (uint32_t place = 0; place < 603; place++) {
            dynmesh_edit *edit = begin_edit(mesh);
            set_index(edit, place, 603);
            dynmesh_error error = refused(mesh, edit, DYNMESH_BAD_INDEX);
            assert_says(error, "index 603 outside 603");
            assert_names(error, DYNMESH_INDICES, place);
        }
        dynmesh_destroy(mesh);
    }
}

TEST(the_vertex_count_cannot_be_cut_below_untouched_indices) {
    dynmesh_mesh *mesh = row(3000);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, 2999, 3000));
    dynmesh_error error = refused(mesh, edit, DYNMESH_BAD_INDEX);
    assert_says(error, "index 2999 outside 2999");
    assert_int_equal(error.element, 2999);
    edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, 2997, 2997));
    commit(edit);
    require(bounds_now(mesh).max[0] == 2996);
    dynmesh_destroy(mesh);
}

TEST(a_whole_update_with_another_count_gives_both_counts) {
    const uint32_t counts[] = {0, 76, 78};
    dynmesh_mesh *mesh = row(77);
    float *xyz = row_positions(78);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        dynmesh_error error;
        char given[16];
        require(snprintf(given, sizeof given, "%u", counts[i]) > 0);
        assert_status(dynmesh_update_vertices(mesh, 0, xyz, counts[i], &error), DYNMESH_BAD_COUNT);
        assert_says(error, "vertex layout changed");
        assert_says(error, "77");
        assert_says(error, given);
    }
    assert_int_equal(dynmesh_current_version(mesh), 0);
    free(xyz);
    dynmesh_destroy(mesh);
}

// Fills `edit` to 70,000 vertices. The refusal may come from that call or from the commit.
static void assert_16_bits_are_outgrown(dynmesh_mesh *mesh, dynmesh_edit *edit, bool by_append) {
    if (by_append) {
        dynmesh_edit_append_vertices(edit, 70000 - dynmesh_edit_vertex_count(edit), NULL);
    } else {
        dynmesh_edit_resize(edit, 70000, 0);
    }
    dynmesh_error error = refused(mesh, edit, DYNMESH_TOO_LARGE);
    assert_says(error, "DYNMESH_INDEX_32");
}

TEST(a_16_bit_mesh_holds_65536_vertices_and_then_names_the_remedy) {
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.layout.index_format = DYNMESH_INDEX_16}, 65536);
    dynmesh_edit *edit = begin_edit(mesh);
    set_index(edit, 0, 65535);
    commit(edit);
    for (int by_append = 0; by_append < 2; by_append++) {
        assert_16_bits_are_outgrown(mesh, begin_edit(mesh), by_append);
        assert_16_bits_are_outgrown(mesh, begin_rebuild(mesh), by_append);
    }
    edit = begin_rebuild(mesh);
    assert_ok(dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_32));
    assert_ok(dynmesh_edit_resize(edit, 70000, 3));
    set_index(edit, 2, 69999);
    commit(edit);
    dynmesh_destroy(mesh);

    float *xyz = row_positions(65537);
    dynmesh_desc desc = {
        .layout.index_format = DYNMESH_INDEX_16, .vertices = {xyz}, .vertex_count = 65537};
    dynmesh_error error = create_fails(desc, DYNMESH_TOO_LARGE);
    assert_says(error, "DYNMESH_INDEX_32");
    free(xyz);
}

TEST(narrowing_the_index_format_never_wraps_an_index) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *edit = begin_rebuild(mesh);
    assert_ok(dynmesh_edit_resize(edit, 3, 3));
    set_index(edit, 1, 65536 + 2);
    dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_16);
    require(dynmesh_edit_commit(edit, NULL) != DYNMESH_OK);
    dynmesh_destroy(mesh);
}

TEST(primitives_must_be_whole) {
    for (uint32_t i = 0; i < 3 * 2 * 7; i++) {
        bool indexed = i / 3 % 2;
        uint32_t count = i / 6;
        dynmesh_layout layout = {.primitive = (dynmesh_primitive)(i % 3),
                                 .index_format = indexed ? DYNMESH_INDEX_16 : DYNMESH_INDEX_NONE};
        dynmesh_mesh *mesh = row_with((dynmesh_desc){.layout = layout}, 0);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_resize(edit, indexed ? 1 : count, indexed ? count : 0));
        assert_status(dynmesh_edit_commit(edit, NULL),
                      count % primitive_size(&layout) ? DYNMESH_BAD_COUNT : DYNMESH_OK);
        dynmesh_destroy(mesh);
    }
}

TEST(a_submesh_outside_the_mesh_or_across_a_primitive_is_named) {
    const dynmesh_range ranges[] = {{0, 33}, {33, 0},          {1, 3},
                                    {3, 4},  {UINT32_MAX, 3U}, {3, UINT32_MAX}};
    dynmesh_mesh *mesh = row(30);
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        dynmesh_submesh submeshes[2] = {{.count = 30},
                                        {.first = ranges[i].first, .count = ranges[i].count}};
        dynmesh_edit *edit = begin_edit(mesh);
        dynmesh_edit_set_submeshes(edit, submeshes, 2);
        assert_int_equal(refused(mesh, edit, DYNMESH_BAD_SUBMESH).element, 1);
    }
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_set_submeshes(edit, &(dynmesh_submesh){.count = 30}, 1));
    commit(edit);
    edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, 30, 27));
    assert_int_equal(refused(mesh, edit, DYNMESH_BAD_SUBMESH).element, 0);
    dynmesh_destroy(mesh);
}

TEST(a_layout_that_contradicts_itself_is_refused) {
    const dynmesh_layout layouts[] = {
        {.strides = {14}},
        {.strides = {8}},
        {.strides = {DYNMESH_MAX_STRIDE + 4}},
        {.strides = {12, 6}},
        {.index_format = (dynmesh_index_format)3},
        {.primitive = (dynmesh_primitive)3},
        {.position.type = (dynmesh_type)16},
        {.position.components = 1},
        {.strides = {16}, .position.components = 4},
        {.position.stream = 1},
        {.position.stream = 200},
        {.position.offset = 4},
        {.strides = {16}, .position.offset = 2},
        {.position = {.type = DYNMESH_FLOAT16, .offset = 1}},
        {.position = {.type = DYNMESH_UNORM10, .offset = 2}},
        {.position.scale = {1, NAN, 1}},
        {.position.bias = {0, 0, INFINITY}},
        {.position = {.type = DYNMESH_UINT_BITS, .bit_count = {8, 0, 8}}},
        {.position = {.type = DYNMESH_INT_BITS, .bit_count = {33, 8, 8}}},
        {.strides = {4},
         .position = {.type = DYNMESH_INT_BITS, .first_bit = {0, 8, 25}, .bit_count = {8, 8, 8}}},
        {.strides = {20}, .attributes = {{.semantic = DYNMESH_NORMAL, .offset = 12}}},
        {.strides = {32}, .attributes = {{.semantic = DYNMESH_NORMAL, .offset = 14}}},
        {.attributes = {{.semantic = DYNMESH_NORMAL, .stream = 1}}},
        {.strides = {64}, .attributes = {{DYNMESH_COLOR, DYNMESH_UNORM8, 5, 0, 12}}},
        {.strides = {64}, .attributes = {{DYNMESH_CUSTOM, DYNMESH_UINT_BITS, 1, 0, 12}}},
        {.strides = {64}, .attributes = {{(dynmesh_semantic)8, DYNMESH_FLOAT32, 1, 0, 12}}},
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        dynmesh_mesh *mesh = NULL;
        dynmesh_error error;
        dynmesh_desc desc = {.layout = layouts[i], .allocator = heap_allocator(&heap)};
        if (dynmesh_create(&desc, &mesh, &error) != DYNMESH_BAD_LAYOUT || !error.message[0]) {
            FAIL("layout %zu gave %s", i, dynmesh_status_name(error.status));
        }
    }
    assert_int_equal(heap.requests, 0);
}

TEST(the_layouts_handed_out_have_their_defaults_filled_in) {
    dynmesh_layout layout = {.strides = {0},
                             .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM8, 0, 0, 0},
                                            {DYNMESH_TEXCOORD, DYNMESH_UNORM8, 0, 0, 4},
                                            {DYNMESH_COLOR, DYNMESH_UNORM8, 0, 0, 8}}};
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.layout = layout}, 3);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_edit *edit = begin_rebuild(mesh);
    const dynmesh_layout *handed[] = {&now->layout, dynmesh_edit_layout(edit)};
    for (size_t i = 0; i < COUNT_OF(handed); i++) {
        assert_int_equal(handed[i]->strides[0], 12);
        assert_int_equal(handed[i]->position.components, 3);
        assert_memory_equal(handed[i]->position.scale, ((float[]){1, 1, 1}), 12);
        assert_int_equal(handed[i]->attributes[0].components, 3);
        assert_int_equal(handed[i]->attributes[1].components, 2);
        assert_int_equal(handed[i]->attributes[2].components, 4);
    }
    dynmesh_edit_abort(edit);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
}

static void *allocate_only_bookkeeping(void *user, size_t size, size_t alignment) {
    assert_in_range(size, 1, 4096);
    return heap_allocator(user).allocate(user, size, alignment);
}

TEST(creating_past_a_limit_is_refused_before_any_array_is_read_or_allocated) {
    dynmesh_desc desc = {.vertices = {triangle}, .vertex_count = DYNMESH_MAX_COUNT + 2};
    desc.allocator = heap_allocator(&heap);
    desc.allocator.allocate = allocate_only_bookkeeping;
    create_fails(desc, DYNMESH_TOO_LARGE);
    desc.vertex_count = 3;
    desc.layout.index_format = DYNMESH_INDEX_32;
    desc.indices = triangle;
    desc.index_count = UINT32_MAX;
    create_fails(desc, DYNMESH_TOO_LARGE);
    desc.index_count = 0;
    desc.submeshes = &(dynmesh_submesh){0};
    desc.submesh_count = DYNMESH_MAX_SUBMESHES + 1;
    create_fails(desc, DYNMESH_TOO_LARGE);
}

TEST(editing_past_a_limit_is_refused_without_allocating) {
    const uint32_t too_many = DYNMESH_MAX_COUNT + 1;
    dynmesh_mesh *mesh = row(3);
    for (int call = 0; call < 7; call++) {
        dynmesh_edit *e = begin_edit(mesh);
        size_t requests = heap.requests;
        bool failed = call == 0   ? dynmesh_edit_resize(e, too_many, 3)
                      : call == 1 ? dynmesh_edit_resize(e, 4, too_many)
                      : call == 2 ? dynmesh_edit_reserve(e, too_many, 0)
                      : call == 3 ? dynmesh_edit_reserve(e, 4, UINT32_MAX)
                      : call == 4 ? !dynmesh_edit_append_vertices(e, UINT32_MAX - 1, NULL)
                      : call == 5 ? !dynmesh_edit_append_indices(e, too_many - 3, NULL)
                                  : dynmesh_edit_set_submeshes(e, &(dynmesh_submesh){0},
                                                               DYNMESH_MAX_SUBMESHES + 1);
        require(failed);
        refused(mesh, e, DYNMESH_TOO_LARGE);
        assert_int_equal(heap.requests, requests);
    }
    dynmesh_destroy(mesh);
}

TEST(a_description_with_something_missing_is_refused) {
    dynmesh_mesh *mesh = NULL;
    assert_status(dynmesh_create(NULL, &mesh, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_create(&(dynmesh_desc){0}, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    create_fails((dynmesh_desc){.vertex_count = 3}, DYNMESH_BAD_ARGUMENT);
    create_fails((dynmesh_desc){.submesh_count = 1}, DYNMESH_BAD_ARGUMENT);
    create_fails((dynmesh_desc){.allocator.allocate = heap_allocator(&heap).allocate},
                 DYNMESH_BAD_ARGUMENT);
    dynmesh_desc desc = {.layout.strides = {12, 4}, .vertices = {triangle}, .vertex_count = 3};
    create_fails(desc, DYNMESH_BAD_ARGUMENT);
    desc.layout = (dynmesh_layout){.index_format = DYNMESH_INDEX_16};
    desc.index_count = 3;
    create_fails(desc, DYNMESH_BAD_ARGUMENT);
    desc.layout.index_format = DYNMESH_INDEX_NONE;
    desc.indices = triangle;
    create_fails(desc, DYNMESH_BAD_LAYOUT);
}

// Returns whether the call failed.
static bool make_bad_call(dynmesh_edit *e, int call) {
    switch (call) {
    case 0:
        return !dynmesh_edit_write_vertices(e, 1, 0, 1);
    case 1:
        return !dynmesh_edit_write_vertices(e, DYNMESH_INDICES, 0, 1);
    case 2:
        return !dynmesh_edit_overwrite_vertices(e, 0, UINT32_MAX, 2);
    case 3:
        return !dynmesh_edit_write_indices(e, 4, 0);
    case 4:
        return !dynmesh_edit_write_vertex_list(e, 0, (uint32_t[]){0, 3}, 2);
    case 5:
        return !dynmesh_edit_write_vertex_list(e, 0, NULL, 2);
    case 6:
        return dynmesh_edit_copy_vertices(e, 0, 0, 3, NULL, 0);
    case 7:
        return dynmesh_edit_copy_vertices(e, 0, 0, 3, triangle, 8);
    case 8:
        return dynmesh_edit_copy_indices(e, 1, 3, triangle);
    case 9:
        return !dynmesh_edit_read_vertices(e, 0, 3, 1);
    case 10:
        return !dynmesh_edit_read_indices(e, 0, 4);
    case 11:
        return dynmesh_edit_set_submeshes(e, NULL, 1);
    default:
        return dynmesh_edit_set_index_format(e, DYNMESH_INDEX_NONE);
    }
}

TEST(a_bad_call_spoils_the_edit_and_the_commit_reports_that_first_error) {
    dynmesh_mesh *mesh = row(3);
    for (int call = 0; call < 13; call++) {
        dynmesh_edit *edit = begin_edit(mesh);
        set_x(edit, 0, NAN);
        require(make_bad_call(edit, call));
        require(!dynmesh_edit_write_vertices(edit, 0, 0, 1));
        assert_status(dynmesh_edit_resize(edit, UINT32_MAX, 0), DYNMESH_BAD_ARGUMENT);
        refused(mesh, edit, DYNMESH_BAD_ARGUMENT);
    }
    dynmesh_destroy(mesh);
}

TEST(null_handles_are_refused_or_ignored) {
    dynmesh_edit *edit = (dynmesh_edit *)&heap;
    dynmesh_destroy(NULL);
    dynmesh_release(NULL);
    dynmesh_edit_abort(NULL);
    assert_status(dynmesh_edit_begin(NULL, &edit, NULL), DYNMESH_BAD_ARGUMENT);
    require(!edit);
    assert_status(dynmesh_rebuild_begin(NULL, &edit, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_update_vertices(NULL, 0, triangle, 3, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_reorder(NULL, 0, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_warm(NULL, 1, NULL), DYNMESH_BAD_ARGUMENT);
    for (int call = 0; call < 13; call++) {
        require(make_bad_call(NULL, call));
    }
    assert_status(dynmesh_edit_prepare(NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_edit_commit(NULL, NULL), DYNMESH_BAD_ARGUMENT);
}

TEST(success_clears_the_error_and_every_status_has_its_own_name) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_error error;
    assert_status(dynmesh_update_vertices(mesh, 1, triangle, 3, &error), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_update_vertices(mesh, 0, NULL, 3, &error), DYNMESH_BAD_ARGUMENT);
    assert_ok(dynmesh_update_vertices(mesh, 0, triangle, 3, &error));
    require(error.status == DYNMESH_OK && error.message[0] == '\0');
    dynmesh_destroy(mesh);
    assert_string_equal(dynmesh_status_name(DYNMESH_STALE), "DYNMESH_STALE");
    for (int a = 0; a <= DYNMESH_DEVICE_LOST + 1; a++) {
        for (int b = 0; b < a; b++) {
            assert_string_not_equal(dynmesh_status_name(a), dynmesh_status_name(b));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_position_that_is_not_finite_is_refused_and_named_however_it_arrives),
        MESH_TEST(a_bad_value_that_is_mended_before_the_commit_is_not_refused),
        MESH_TEST(an_index_equal_to_the_vertex_count_says_what_it_is_and_where_it_stands),
        MESH_TEST(a_bad_index_is_refused_at_every_place_in_either_format),
        MESH_TEST(the_vertex_count_cannot_be_cut_below_untouched_indices),
        MESH_TEST(a_whole_update_with_another_count_gives_both_counts),
        MESH_TEST(a_16_bit_mesh_holds_65536_vertices_and_then_names_the_remedy),
        MESH_TEST(narrowing_the_index_format_never_wraps_an_index),
        MESH_TEST(primitives_must_be_whole),
        MESH_TEST(a_submesh_outside_the_mesh_or_across_a_primitive_is_named),
        MESH_TEST(a_layout_that_contradicts_itself_is_refused),
        MESH_TEST(the_layouts_handed_out_have_their_defaults_filled_in),
        MESH_TEST(creating_past_a_limit_is_refused_before_any_array_is_read_or_allocated),
        MESH_TEST(editing_past_a_limit_is_refused_without_allocating),
        MESH_TEST(a_description_with_something_missing_is_refused),
        MESH_TEST(a_bad_call_spoils_the_edit_and_the_commit_reports_that_first_error),
        MESH_TEST(null_handles_are_refused_or_ignored),
        MESH_TEST(success_clears_the_error_and_every_status_has_its_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
