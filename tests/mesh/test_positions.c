// Every position type, through the public API, against a decoder that works bit by bit.
#include "fixture.h"
#include "generate.h"
#include "support/random.h"

#include <float.h>
#include <math.h>

static void assert_decodes_like_the_naive_decoder(const dynmesh_snapshot *now, const model *m) {
    const dynmesh_position *p = &m->layout.position;
    float xyz[200][3];
    dynmesh_decode_positions(&now->layout, now->vertices[p->stream], 0, m->vertex_count, xyz[0]);
    for (uint32_t v = 0; v < m->vertex_count; v++) {
        for (int axis = 0; axis < 3; axis++) {
            double expected = naive_coordinate(p, model_element(m, p->stream, v), axis);
            double slack = 4 * FLT_EPSILON * (fabs(expected) + fabsf(p->bias[axis]));
            if (!(fabs(xyz[v][axis] - expected) <= slack)) {
                FAIL("type %d decodes as %.9g, expected %.9g", p->type, xyz[v][axis], expected);
            }
        }
    }
}

TEST(every_type_decodes_and_is_bounded_at_any_offset_stride_scale_and_bias) {
    rng r = {1};
    choices c = {seeded_choice, &r};
    for (uint32_t i = 0; i < 1600; i++) {
        dynmesh_layout layout = choose_layout(&c, (dynmesh_type)(i % (DYNMESH_UINT_BITS + 1)));
        model *m = choose_model(&c, &layout, 200);
        dynmesh_desc desc = model_desc(m);
        desc.allocator = heap_allocator(&heap);
        dynmesh_mesh *mesh = NULL;
        assert_ok(dynmesh_create(&desc, &mesh, NULL));
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        assert_matches_model(now, m);
        assert_decodes_like_the_naive_decoder(now, m);
        dynmesh_release(now);
        dynmesh_destroy(mesh);
        model_free(m);
    }
}

// Makes a mesh of one point, and returns how that went.
static dynmesh_status measure_point(dynmesh_position position, const void *vertex,
                                    dynmesh_bounds *bounds) {
    dynmesh_desc desc = {.layout = {.primitive = DYNMESH_POINTS, .position = position},
                         .vertices = {vertex},
                         .vertex_count = 1};
    dynmesh_mesh *mesh = NULL;
    dynmesh_status status = dynmesh_create(&desc, &mesh, NULL);
    *bounds = mesh ? bounds_now(mesh) : (dynmesh_bounds){0};
    dynmesh_destroy(mesh);
    return status;
}

TEST(the_ends_of_each_range_read_as_on_a_gpu) {
    const struct {
        dynmesh_type type;
        float xyz[3];
        const void *vertex;
    } cases[] = {
        {DYNMESH_FLOAT32, {FLT_MAX, -FLT_MAX, FLT_MIN}, (float[]){FLT_MAX, -FLT_MAX, FLT_MIN}},
        {DYNMESH_FLOAT16, {65504, -1, 0x1p-24F}, (uint16_t[6]){0x7BFF, 0xBC00, 1, 0x7E00}},
        {DYNMESH_SNORM8, {-1, -1, 1}, (int8_t[12]){-128, -127, 127}},
        {DYNMESH_UNORM8, {0, 1, 1}, (uint8_t[12]){0, 255, 255}},
        {DYNMESH_SNORM16, {-1, -1, 1}, (int16_t[6]){-32768, -32767, 32767}},
        {DYNMESH_UNORM16, {0, 1, 0}, (uint16_t[6]){0, 65535, 0}},
        {DYNMESH_SNORM10, {-1, 1, 0}, (uint32_t[3]){512 | 511 << 10 | 3U << 30}},
        {DYNMESH_UNORM10, {0, 0, 1}, (uint32_t[3]){1023U << 20}},
        {DYNMESH_INT32, {-0x1p31F, -1, 1}, (int32_t[]){INT32_MIN, -1, 1}},
        {DYNMESH_UINT32, {0x1p32F, 0x1p31F, 1}, (uint32_t[]){UINT32_MAX, 0x80000000, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        dynmesh_bounds box;
        assert_ok(measure_point((dynmesh_position){.type = cases[i].type}, cases[i].vertex, &box));
        assert_memory_equal(box.min, cases[i].xyz, sizeof box.min);
        assert_memory_equal(box.max, cases[i].xyz, sizeof box.max);
    }
}

TEST(a_position_that_overflows_once_scaled_is_refused) {
    dynmesh_bounds box;
    dynmesh_position position = {.scale = {1, 1e30F, 1}};
    assert_status(measure_point(position, (float[]){0, 1e30F, 0}, &box), DYNMESH_BAD_POSITION);
    position.type = DYNMESH_INT32;
    require(measure_point(position, (int32_t[]){0, INT32_MAX, 0}, &box) != DYNMESH_OK);
}

TEST(with_two_components_z_is_the_bias_whatever_is_stored) {
    dynmesh_bounds box;
    dynmesh_position position = {.components = 2, .scale = {-2, 0, 0}, .bias = {0, 1, 5}};
    assert_ok(measure_point(position, (float[]){3, 4, NAN}, &box));
    assert_same_bounds(&box, &(dynmesh_bounds){{-6, 5, 5}, {-6, 5, 5}});
}

TEST(the_box_of_a_change_leaves_out_spare_places_and_equal_values) {
    dynmesh_mesh *mesh = row(300);
    const dynmesh_snapshot *before = dynmesh_acquire(mesh);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, 310, 330));
    set_x(edit, 200, 200);
    for (uint32_t place = 90; place < 93; place++) {
        set_index(edit, place, 0);
    }
    commit(edit);
    move_x(mesh, 91, 95);
    const dynmesh_snapshot *after = dynmesh_acquire(mesh);
    dynmesh_bounds box;
    assert_true(dynmesh_changed_bounds(before, after, &box));
    assert_same_bounds(&box, &(dynmesh_bounds){{90, 1, -92}, {95, 1, -90}});

    dynmesh_mesh *other = row(400);
    const dynmesh_snapshot *unrelated = dynmesh_acquire(other);
    assert_true(dynmesh_changed_bounds(after, unrelated, &box));
    assert_same_bounds(&box, &(dynmesh_bounds){{0, 0, -399}, {399, 1, 0}});
    assert_false(dynmesh_changed_bounds(NULL, after, &box));
    assert_false(dynmesh_changed_bounds(before, NULL, &box));
    assert_false(dynmesh_changed_bounds(before, after, NULL));
    assert_false(dynmesh_is_destroyed(NULL));
    dynmesh_release(unrelated);
    dynmesh_release(before);
    dynmesh_release(after);
    dynmesh_destroy(other);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(the_box_of_a_change_leaves_out_spare_places_and_equal_values),
        MESH_TEST(every_type_decodes_and_is_bounded_at_any_offset_stride_scale_and_bias),
        MESH_TEST(the_ends_of_each_range_read_as_on_a_gpu),
        MESH_TEST(a_position_that_overflows_once_scaled_is_refused),
        MESH_TEST(with_two_components_z_is_the_bias_whatever_is_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
