// normals.h: NULL and bad arguments, and when a call costs the whole mesh.
#include "contract.h"

#include <dynmesh/normals.h>

typedef struct vertex {
    float position[3];
    float normal[3];
} vertex;

static dynmesh_layout shaded_layout(dynmesh_index_format format) {
    return (dynmesh_layout){
        .strides = {sizeof(vertex)},
        .index_format = format,
        .attributes = {{.semantic = DYNMESH_NORMAL, .offset = offsetof(vertex, normal)}}};
}

typedef struct shading {
    dynmesh_mesh *mesh;
    dynmesh_normals *normals;
    dynmesh_edit *edit;
} shading;

static shading begin_shading(dynmesh_layout layout, uint32_t vertex_count) {
    shading s = {.mesh = make_strip(layout, vertex_count)};
    assert_ok(dynmesh_normals_create(NULL, &s.normals, NULL));
    assert_ok(dynmesh_edit_begin(s.mesh, &s.edit, NULL));
    return s;
}

// Updates the normals, commits, and begins the next edit.
static void shade(shading *s) {
    assert_ok(dynmesh_normals_update(s->normals, s->edit, NULL, NULL));
    assert_ok(dynmesh_edit_commit(s->edit, NULL));
    assert_ok(dynmesh_edit_begin(s->mesh, &s->edit, NULL));
}

static void end_shading(const shading *s) {
    dynmesh_edit_abort(s->edit);
    dynmesh_normals_destroy(s->normals);
    dynmesh_destroy(s->mesh);
}

static vertex *write_vertices(const shading *s, uint32_t first, uint32_t count) {
    vertex *vertices = dynmesh_edit_write_vertices(s->edit, 0, first, count);
    require(vertices);
    return vertices;
}

TEST(a_bad_description_makes_no_cache) {
    dynmesh_normals *normals;
    assert_needs("normals", dynmesh_normals_create, NULL, NULL);
    dynmesh_normals_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(normals, "dynmesh_normals_desc.reserved", dynmesh_normals_create, &desc,
                         &normals);
    desc = (dynmesh_normals_desc){.crease_angle = 1};
    assert_makes_nothing(normals, "crease is not", dynmesh_normals_create, &desc, &normals);
    desc = (dynmesh_normals_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(normals, HALF_AN_ALLOCATOR, dynmesh_normals_create, &desc, &normals);
}

TEST(null_arguments_are_named_and_leave_the_edit_usable) {
    shading s = begin_shading(shaded_layout(DYNMESH_INDEX_NONE), 3);
    assert_needs("normals", dynmesh_normals_update, NULL, s.edit, NULL);
    assert_needs("normals", dynmesh_normals_recompute, NULL, s.edit, NULL);
    assert_needs("edit", dynmesh_normals_update, s.normals, NULL, NULL);
    assert_needs("edit", dynmesh_normals_recompute, s.normals, NULL, NULL);
    dynmesh_border border = {.triangle_count = 1};
    assert_needs("1 border triangles", dynmesh_normals_update, s.normals, s.edit, &border);
    border = (dynmesh_border){.reserved[4] = 1};
    assert_bad_argument("dynmesh_border.reserved", dynmesh_normals_update, s.normals, s.edit,
                        &border);
    assert_int_equal(dynmesh_normals_get_counters(NULL).bytes_held, 0);
    assert_null(dynmesh_normals_surface(NULL));
    dynmesh_normals_destroy(NULL);
    shade(&s);
    end_shading(&s);
}

TEST(a_full_list_of_attributes_may_still_lack_a_normal) {
    dynmesh_layout layout = PLAIN_LAYOUT;
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        layout.attributes[i] = (dynmesh_attribute){.semantic = DYNMESH_TEXCOORD};
    }
    shading s = begin_shading(layout, 3);
    assert_refused(DYNMESH_BAD_LAYOUT, "no DYNMESH_NORMAL", dynmesh_normals_update, s.normals,
                   s.edit, NULL);
    end_shading(&s);
}

TEST(an_incomplete_triangle_of_vertices_is_refused) {
    shading s = begin_shading(shaded_layout(DYNMESH_INDEX_NONE), 3);
    assert_ok(dynmesh_edit_resize(s.edit, 4, 0));
    assert_refused(DYNMESH_BAD_COUNT, "4 vertices do not make whole", dynmesh_normals_update,
                   s.normals, s.edit, NULL);
    end_shading(&s);
}

static void make_infinite(float *value) {
    const uint32_t bits = 0x7F800000U;
    memcpy(value, &bits, sizeof bits);
}

TEST(any_coordinate_that_is_not_finite_is_refused) {
    for (int axis = 0; axis < 3; axis++) {
        shading s = begin_shading(shaded_layout(DYNMESH_INDEX_NONE), 3);
        make_infinite(&write_vertices(&s, 1, 1)->position[axis]);
        assert_refused(DYNMESH_BAD_POSITION, "vertex 1 has", dynmesh_normals_update, s.normals,
                       s.edit, NULL);
        end_shading(&s);
    }
}

TEST(a_failed_call_can_be_mended_and_made_again) {
    shading s = begin_shading(shaded_layout(DYNMESH_INDEX_NONE), 300);
    shade(&s);
    // The first triangle turns to face along y, and is taken in before the bad vertex is met.
    vertex *turned = write_vertices(&s, 1, 1);
    turned->position[1] = 0;
    turned->position[2] = 1;
    make_infinite(&write_vertices(&s, 299, 1)->position[2]);
    assert_status(dynmesh_normals_update(s.normals, s.edit, NULL, NULL), DYNMESH_BAD_POSITION);
    write_vertices(&s, 299, 1)->position[2] = 0;
    shade(&s);
    const vertex *shaded = dynmesh_edit_read_vertices(s.edit, 0, 0, 3);
    for (int i = 0; i < 3; i++) {
        assert_true(shaded[i].normal[1] > 0.99999F && shaded[i].normal[2] == 0);
    }
    end_shading(&s);
}

TEST(a_vertex_that_only_a_collapsed_triangle_uses_cannot_be_cut_off) {
    shading s = begin_shading(shaded_layout(DYNMESH_INDEX_32), 4);
    assert_ok(dynmesh_edit_resize(s.edit, 4, 6));
    assert_ok(dynmesh_edit_copy_indices(s.edit, 0, 6, (uint32_t[]){0, 1, 2, 3, 3, 3}));
    shade(&s);
    shade(&s); // so that no triangle has changed lately
    assert_ok(dynmesh_edit_resize(s.edit, 3, 6));
    assert_refused(DYNMESH_BAD_INDEX, "index 3 outside 3", dynmesh_normals_update, s.normals,
                   s.edit, NULL);
    end_shading(&s);
}

TEST(writing_what_was_there_recomputes_nothing) {
    enum { COUNT = 9000 };
    shading s = begin_shading(shaded_layout(DYNMESH_INDEX_32), COUNT);
    assert_ok(dynmesh_edit_resize(s.edit, COUNT, COUNT));
    shade(&s);
    write_vertices(&s, 0, COUNT);
    assert_non_null(dynmesh_edit_write_indices(s.edit, 0, COUNT));
    shade(&s);
    assert_int_equal(dynmesh_normals_get_counters(s.normals).vertices_recomputed, COUNT);
    assert_int_equal(dynmesh_normals_get_counters(s.normals).whole_passes, 1);
    assert_ok(dynmesh_normals_recompute(s.normals, s.edit, NULL, NULL));
    assert_int_equal(dynmesh_normals_get_counters(s.normals).whole_passes, 2);
    end_shading(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_makes_no_cache),
        cmocka_unit_test(null_arguments_are_named_and_leave_the_edit_usable),
        cmocka_unit_test(a_full_list_of_attributes_may_still_lack_a_normal),
        cmocka_unit_test(an_incomplete_triangle_of_vertices_is_refused),
        cmocka_unit_test(any_coordinate_that_is_not_finite_is_refused),
        cmocka_unit_test(a_failed_call_can_be_mended_and_made_again),
        cmocka_unit_test(a_vertex_that_only_a_collapsed_triangle_uses_cannot_be_cut_off),
        cmocka_unit_test(writing_what_was_there_recomputes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
