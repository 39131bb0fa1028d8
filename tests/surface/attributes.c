// Reading and writing attributes and positions, against the meaning of their bits.
#include "formats.h"
#include "stored.h"
#include "support/random.h"

enum { STRIDE = 32, COUNT = 1024 };

static uint8_t vertices[COUNT][STRIDE];
static float values[COUNT][4];

static void scramble(rng *r) {
    for (uint32_t bit = 0; bit < sizeof vertices * 8; bit += 32) {
        uint32_t bits = (uint32_t)random_bits(r);
        memcpy((uint8_t *)vertices + bit / 8, &bits, sizeof bits);
    }
}

// Keeps a float normal and well within range.
static uint32_t tame(dynmesh_type type, uint32_t bits) {
    if (type == DYNMESH_FLOAT32) {
        return (bits & 0x87FFFFFFU) | 0x40000000U;
    }
    return type == DYNMESH_FLOAT16 && (bits & 0x7C00) == 0x7C00 ? bits ^ 0x4000 : bits;
}

static dynmesh_mesh *mesh_with(dynmesh_attribute attribute) {
    const dynmesh_layout layout = {
        .strides = {STRIDE}, .position.type = DYNMESH_INT8, .attributes = {attribute}};
    return mesh_of(layout, vertices, COUNT);
}

static void for_each_attribute(void (*check)(dynmesh_attribute, rng *)) {
    const dynmesh_semantic semantics[] = {DYNMESH_COLOR, DYNMESH_NORMAL, DYNMESH_TANGENT};
    rng r = {1};
    for (uint32_t type = 0; type <= DYNMESH_UNORM10; type++) {
        for (uint8_t components = 1; components <= 4; components++) {
            for (size_t s = 0; s < COUNT_OF(semantics); s++) {
                scramble(&r);
                check((dynmesh_attribute){semantics[s], (dynmesh_type)type, components, 0, 12}, &r);
            }
        }
    }
}

static void check_reading(dynmesh_attribute a, rng *r) {
    for (uint32_t v = 0; v < COUNT; v++) {
        for (uint32_t c = 0; c < a.components; c++) {
            // Narrow types go through every number. Wide ones get both ends, and then any.
            uint32_t width = width_of(a.type, c);
            uint32_t bits = width <= 10 ? v
                            : v < 8     ? (v / 4 << (width - 1)) + v % 4 - 2
                                        : (uint32_t)random_bits(r);
            set_bits(vertices[v], first_bit_of(&a, c), width, tame(a.type, bits));
        }
    }
    dynmesh_mesh *mesh = mesh_with(a);
    const dynmesh_snapshot *snapshot = dynmesh_acquire(mesh);
    assert_ok(dynmesh_read_attribute(snapshot, 0, 0, COUNT, *values, NULL));
    for (uint32_t v = 0; v < COUNT; v++) {
        for (uint32_t c = 0; c < 4; c++) {
            double expected = c < a.components ? value_in(&a, vertices[v], c) : c == 3;
            assert_near(values[v][c], expected, fabs(expected) * 0x1.01p-24);
        }
    }
    dynmesh_edit *edit = edit_of(mesh);
    assert_ok(dynmesh_edit_write_attribute(edit, 0, 0, COUNT, *values));
    assert_memory_equal(dynmesh_edit_read_vertices(edit, 0, 0, COUNT), vertices, sizeof vertices);

    // Written to other vertices, the values read the same.
    static float moved[COUNT][4];
    assert_ok(dynmesh_edit_write_attribute(edit, 0, 1, COUNT - 1, *values));
    assert_ok(dynmesh_edit_read_attribute(edit, 0, 1, COUNT - 1, *moved));
    assert_memory_equal(moved, values, (COUNT - 1) * sizeof *moved);
    assert_ok(dynmesh_edit_commit(edit, NULL));
    dynmesh_release(snapshot);
    dynmesh_destroy(mesh);
}

TEST(every_type_reads_as_its_bits_mean_and_writes_back_the_same_bytes) {
    for_each_attribute(check_reading);
}

// The distance to the nearest value of the type, among those around `bits` and at its ends.
static double least_error(const dynmesh_attribute *a, uint32_t c, uint32_t bits, double value) {
    uint32_t mask = UINT32_MAX >> (32 - width_of(a->type, c));
    const uint32_t rivals[] = {bits - 1, bits + 1, 0, mask, mask / 2, mask / 2 + 1};
    double least = 0;
    for (size_t i = 0; i < COUNT_OF(rivals); i++) {
        uint32_t rival = rivals[i] & mask;
        double error = fabs(
            meaning_of(a, c, a->type == DYNMESH_FLOAT16 ? tame(a->type, rival) : rival) - value);
        least = i == 0 || error < least ? error : least;
    }
    return least;
}

static void check_writing(dynmesh_attribute a, rng *r) {
    for (uint32_t v = 0; v < COUNT; v++) {
        for (uint32_t c = 0; c < 4; c++) {
            int size = v % 2 ? 0 : (int)random_below(r, 64) - 28;
            values[v][c] = ldexpf(random_between(r, -1.1F, 1.1F), size);
        }
    }
    dynmesh_mesh *mesh = mesh_with(a);
    dynmesh_edit *edit = edit_of(mesh);
    assert_ok(dynmesh_edit_write_attribute(edit, 0, 0, COUNT, *values));
    const uint8_t *written = dynmesh_edit_read_vertices(edit, 0, 0, COUNT);
    for (uint32_t v = 0; v < COUNT; v++) {
        for (uint32_t c = 0; c < a.components; c++) {
            uint32_t bits = stored_in(&a, written + (size_t)v * STRIDE, c);
            require(a.type != DYNMESH_FLOAT16 || tame(a.type, bits) == bits);
            assert_near(meaning_of(&a, c, bits), values[v][c],
                        least_error(&a, c, bits, values[v][c]) + 1e-12);
            set_bits(vertices[v], first_bit_of(&a, c), width_of(a.type, c), bits);
        }
    }
    assert_memory_equal(written, vertices, sizeof vertices);
    assert_ok(dynmesh_edit_commit(edit, NULL));
    dynmesh_destroy(mesh);
}

TEST(writing_stores_the_nearest_value_and_keeps_every_other_bit) {
    for_each_attribute(check_writing);
}

TEST(a_tie_between_two_halves_goes_to_the_even_one) {
    const dynmesh_attribute a = {DYNMESH_CUSTOM, DYNMESH_FLOAT16, 1, 0, 12};
    dynmesh_mesh *mesh = mesh_with(a);
    dynmesh_edit *edit = edit_of(mesh);
    for (uint32_t half = 0; half < 0x7BFF; half++) {
        const float between[4] = {(float)(meaning_of(&a, 0, half) + meaning_of(&a, 0, half + 1)) /
                                  2};
        assert_ok(dynmesh_edit_write_attribute(edit, 0, 0, 1, between));
        assert_int_equal(stored_in(&a, dynmesh_edit_read_vertices(edit, 0, 0, 1), 0),
                         half + half % 2);
    }
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
}

TEST(the_axes_pack_to_the_usual_numbers) {
    const struct {
        dynmesh_type type;
        uint32_t stored[4]; // for (-1, 0, 1, -1)
    } cases[] = {
        {DYNMESH_FLOAT16, {0xBC00, 0, 0x3C00, 0xBC00}},
        {DYNMESH_SNORM8, {0x81, 0, 0x7F, 0x81}},
        {DYNMESH_UNORM8, {0, 128, 255, 0}},
        {DYNMESH_SNORM10, {0x201, 0, 0x1FF, 3}},
        {DYNMESH_UNORM10, {0, 512, 1023, 0}},
        {DYNMESH_SNORM16, {0x8001, 0, 0x7FFF, 0x8001}},
        {DYNMESH_UNORM16, {0, 32768, 65535, 0}},
    };
    memset(vertices, 0x55, sizeof vertices);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const dynmesh_attribute a = {DYNMESH_TANGENT, cases[i].type, 4, 0, 12};
        dynmesh_mesh *mesh = mesh_with(a);
        dynmesh_edit *edit = edit_of(mesh);
        assert_ok(dynmesh_edit_write_attribute(edit, 0, 0, 1, (float[]){-1, 0, 1, -1}));
        for (uint32_t c = 0; c < 4; c++) {
            assert_int_equal(stored_in(&a, dynmesh_edit_read_vertices(edit, 0, 0, 1), c),
                             cases[i].stored[c]);
        }
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
}

static dynmesh_range bits_of_axis(const dynmesh_position *p, uint32_t axis) {
    if (p->type >= DYNMESH_INT_BITS) {
        return (dynmesh_range){p->offset * 8U + p->first_bit[axis], p->bit_count[axis]};
    }
    return (dynmesh_range){p->offset * 8U + axis * width_of(p->type, 0), width_of(p->type, 0)};
}

static void copy_position_bits(const dynmesh_position *p, const void *from, void *to) {
    for (uint32_t axis = 0; axis < (p->components ? p->components : 3U); axis++) {
        dynmesh_range bits = bits_of_axis(p, axis);
        set_bits(to, bits.first, bits.count, tame(p->type, get_bits(from, bits.first, bits.count)));
    }
}

TEST(a_position_of_any_format_moves_to_another_vertex_unchanged) {
    rng r = {2};
    for (size_t f = 0; f < COUNT_OF(position_formats); f++) {
        const dynmesh_position *p = &position_formats[f];
        scramble(&r);
        const int ends[] = {0, 0xFF, 0x7F, 0x80};
        for (uint32_t v = 0; v < COUNT; v++) {
            if (v < COUNT_OF(ends)) {
                memset(vertices[v], ends[v], STRIDE);
            }
            copy_position_bits(p, vertices[v], vertices[v]);
        }
        dynmesh_mesh *mesh =
            mesh_of((dynmesh_layout){.strides = {STRIDE}, .position = *p}, vertices, COUNT);
        dynmesh_edit *edit = edit_of(mesh);
        assert_ok(dynmesh_edit_read_attribute(edit, DYNMESH_POSITION, 0, COUNT, *values));
        assert_ok(dynmesh_edit_write_attribute(edit, DYNMESH_POSITION, 0, COUNT, *values));
        assert_memory_equal(dynmesh_edit_read_vertices(edit, 0, 0, COUNT), vertices,
                            sizeof vertices);
        assert_ok(dynmesh_edit_write_attribute(edit, DYNMESH_POSITION, 1, COUNT - 1, *values));
        const uint8_t *written = dynmesh_edit_read_vertices(edit, 0, 0, COUNT);
        for (uint32_t v = 1; v < COUNT; v++) {
            float xyz[4] = {0, 0, 0, 1};
            dynmesh_decode_positions(dynmesh_edit_layout(edit), written, v, 1, xyz);
            assert_memory_equal(xyz, values[v - 1], sizeof xyz);
            copy_position_bits(p, written + (size_t)v * STRIDE, vertices[v]);
        }
        assert_memory_equal(written, vertices, sizeof vertices);
        assert_ok(dynmesh_edit_commit(edit, NULL));
        dynmesh_destroy(mesh);
    }
}

TEST(a_position_is_rounded_to_its_grid_and_refused_beyond_it) {
    const struct {
        dynmesh_position format;
        float asked;
        float stored; // 0 if it is refused
    } cases[] = {
        {{.type = DYNMESH_UINT8, .scale = {0.5F}, .bias = {10}}, 11.3F, 11.5F},
        {{.type = DYNMESH_UINT8, .scale = {0.5F}, .bias = {10}}, 9.8F, 10},
        {{.type = DYNMESH_UINT8, .scale = {0.5F}, .bias = {10}}, 9.7F, 0},
        {{.type = DYNMESH_UINT8, .scale = {0.5F}, .bias = {10}}, 137.7F, 137.5F},
        {{.type = DYNMESH_UINT8, .scale = {0.5F}, .bias = {10}}, 137.8F, 0},
        {{.type = DYNMESH_INT_BITS, .first_bit = {0, 8, 16}, .bit_count = {3, 3, 3}}, -4.4F, -4},
        {{.type = DYNMESH_INT_BITS, .first_bit = {0, 8, 16}, .bit_count = {3, 3, 3}}, 3.6F, 0},
        {{.type = DYNMESH_UINT32}, 0x1p32F, 0x1p32F},
        {{.type = DYNMESH_FLOAT16}, 65510, 65504},
        {{.type = DYNMESH_FLOAT16}, -66000, 0},
        {{.type = DYNMESH_FLOAT32, .scale = {1e-30F}}, 1e30F, 0},
    };
    memset(vertices, 0, sizeof vertices);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        dynmesh_mesh *mesh = mesh_of(
            (dynmesh_layout){.strides = {STRIDE}, .position = cases[i].format}, vertices, 4);
        dynmesh_edit *edit = edit_of(mesh);
        float value[4] = {cases[i].asked};
        dynmesh_status expected = cases[i].stored == 0 ? DYNMESH_BAD_POSITION : DYNMESH_OK;
        assert_status(dynmesh_edit_write_attribute(edit, DYNMESH_POSITION, 3, 1, value), expected);
        assert_status(dynmesh_edit_read_attribute(edit, DYNMESH_POSITION, 3, 1, value), expected);
        dynmesh_error error;
        assert_status(dynmesh_edit_commit(edit, &error), expected);
        if (expected) {
            assert_says(error, "vertex 3 is beyond the reach");
        } else {
            assert_near(value[0], cases[i].stored, 0);
        }
        dynmesh_destroy(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_reads_as_its_bits_mean_and_writes_back_the_same_bytes),
        cmocka_unit_test(writing_stores_the_nearest_value_and_keeps_every_other_bit),
        cmocka_unit_test(a_tie_between_two_halves_goes_to_the_even_one),
        cmocka_unit_test(the_axes_pack_to_the_usual_numbers),
        cmocka_unit_test(a_position_of_any_format_moves_to_another_vertex_unchanged),
        cmocka_unit_test(a_position_is_rounded_to_its_grid_and_refused_beyond_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
