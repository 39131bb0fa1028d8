// What the meshers read and write: sample types, strides, margins, extreme values, packed layouts,
// wide indices, and gathering from chunks.
#include "field.h"

#include <dynmesh/surface.h>
#include <float.h>

static size_t size_of(dynmesh_type type) {
    return type == DYNMESH_FLOAT32 ? 4 : type >= DYNMESH_INT16 ? 2 : 1;
}

static void store(dynmesh_type type, float value, unsigned char *to) {
    const uint16_t bits = (uint16_t)(int32_t)value;
    if (size_of(type) == 1) {
        *to = (unsigned char)bits;
    } else {
        memcpy(to, type == DYNMESH_FLOAT32 ? (const void *)&value : &bits, size_of(type));
    }
}

// Copies a field, plus `bias`, to an array of just the right size, with a random order of axes,
// padding and alignment. What is further out than 1 is NaN as a float. `flat` takes only y 1.
static dynmesh_samples scatter(rng *r, const field *f, dynmesh_samples form, float bias, bool flat,
                               unsigned char **memory) {
    const bool packed = random_one_in(r, 3);
    const size_t first_axis = packed ? 0 : random_below(r, 3);
    const size_t skew = random_below(r, 2);
    size_t strides[3];
    size_t size = size_of(form.type);
    for (size_t i = 0; i < 3; i++) {
        const size_t axis = (first_axis + i) % 3;
        strides[axis] = size + (packed || random_one_in(r, 2) ? 0 : random_below(r, 5));
        form.strides[axis] = packed ? 0 : strides[axis];
        size = flat && axis == 1 ? size : strides[axis] * (f->cells[axis] + 1 + 2 * form.margin);
    }
    *memory = malloc(size + skew);
    require(*memory);
    form.data = memset(*memory + skew, 0xFF, size);
    for (size_t i = 0; i < f->count; i++) {
        double at[3];
        field_place(f, i, at);
        bool held = !flat || at[1] == 1;
        size_t place = skew;
        for (size_t axis = 0; axis < 3; axis += flat ? 2 : 1) {
            held = held && (form.margin || (at[axis] >= 0 && at[axis] <= f->cells[axis]));
            place += held ? strides[axis] * (size_t)(at[axis] + form.margin) : 0;
        }
        if (held) {
            store(form.type, f->values[i] + bias, *memory + place);
        }
    }
    return form;
}

// Makes the margin carry on in a straight line, as the meshers do without one.
static void extend(field *f) {
    for (size_t axis = 0, apart = 1; axis < 3; apart *= f->cells[axis++] + 3) {
        for (size_t i = 0; i < f->count; i++) {
            double at[3];
            field_place(f, i, at);
            if (at[axis] < 0) {
                f->values[i] = 2 * f->values[i + apart] - f->values[i + 2 * apart];
            } else if (at[axis] > f->cells[axis]) {
                f->values[i] = 2 * f->values[i - apart] - f->values[i - 2 * apart];
            }
        }
    }
}

TEST(every_type_stride_alignment_and_margin_gives_the_same_bytes) {
    const struct {
        dynmesh_type type;
        float bias;
    } types[] = {{DYNMESH_FLOAT32, 0.5F},
                 {DYNMESH_INT8, -3},
                 {DYNMESH_UINT8, 128},
                 {DYNMESH_INT16, -30000},
                 {DYNMESH_UINT16, 32768}};
    rng r = {1};
    for (uint32_t turn = 0; turn < 400; turn++) {
        const uint32_t margin = turn / 5 % 4;
        field f = field_of_noise(&r, 1 + random_below(&r, 40), 1 + random_below(&r, 4), 4, 0);
        for (size_t i = 0; i < f.count; i++) {
            f.values[i] = (float)random_below(&r, 241) - 120;
        }
        if (!margin) {
            extend(&f);
        }
        uint8_t levels[27];
        for (size_t i = 0; i < 27; i++) {
            levels[i] = (uint8_t)random_below(&r, 3);
        }
        const dynmesh_samples form = {.type = types[turn % 5].type, .margin = margin};
        unsigned char *memory;
        dynmesh_volume_desc volume = field_desc(&f);
        volume.cells.levels = levels;
        volume.materials.data = NULL;
        const dynmesh_snapshot *expected = volume_of(&volume);
        volume.threshold = types[turn % 5].bias;
        volume.field = scatter(&r, &f, form, volume.threshold, false, &memory);
        assert_same_mesh(expected, volume_of(&volume));
        dynmesh_release(expected);
        free(memory);

        for (size_t i = 0; i < f.count; i++) {
            f.values[i] += volume.threshold;
        }
        const size_t row = (f.cells[0] + 3) * sizeof(float);
        dynmesh_heightfield_desc ground = {.cells = volume.cells,
                                           .heights = {f.values + (size_t)2 * (f.cells[0] + 3),
                                                       DYNMESH_FLOAT32, 1,
                                                       .strides = {4, 0, row * (f.cells[1] + 3)}}};
        expected = heightfield_of(&ground);
        ground.heights = scatter(&r, &f, form, 0, true, &memory);
        assert_same_mesh(expected, heightfield_of(&ground));
        dynmesh_release(expected);
        free(memory);
        field_free(&f);
    }
}

TEST(huge_and_tiny_fields_give_the_mesh_of_an_ordinary_one) {
    const int powers[] = {-124, -100, -75, -64, -30, 30, 60, 64, 100, 121};
    for (size_t i = 0; i < COUNT_OF(powers); i++) {
        field f = field_of_noise(&(rng){i}, 8, 8, 8, 127);
        const dynmesh_volume_desc desc = field_desc(&f);
        const dynmesh_snapshot *expected = volume_of(&desc);
        for (size_t j = 0; j < f.count; j++) {
            f.values[j] = ldexpf(f.values[j], powers[i]);
        }
        const dynmesh_snapshot *actual = volume_of(&desc);
        assert_int_equal(actual->vertex_count, expected->vertex_count);
        for (size_t j = 0; j < actual->vertex_count * sizeof(rich_vertex) / sizeof(float); j++) {
            assert_within(((const float *)actual->vertices[0])[j],
                          ((const float *)expected->vertices[0])[j], 1e-4);
        }
        dynmesh_release(expected);
        dynmesh_release(actual);
        field_free(&f);
    }
}

TEST(a_mixture_of_extremes_is_closed_and_has_normals_of_length_one) {
    const float extremes[] = {0, FLT_MIN, FLT_MAX, 1, 1e-20F, 1e20F};
    rng r = {2};
    for (uint32_t turn = 0; turn < 40; turn++) {
        field f = field_of_noise(&r, 8, 8, 8, 1);
        for (size_t i = 0; i < f.count; i++) {
            f.values[i] *= extremes[turn % 4 ? random_below(&r, COUNT_OF(extremes)) : 2];
        }
        (void)judge_chunks(&f, (uint8_t[8]){0, 1, 2, 1, 1, 2, 0, 1});
        dynmesh_volume_desc desc = field_desc(&f);
        desc.field.margin = desc.materials.margin = turn % 2;
        const dynmesh_snapshot *mesh = volume_of(&desc);
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            const float *n = ((const rich_vertex *)mesh->vertices[0])[i].normal;
            assert_within(n[0] * n[0] + n[1] * n[1] + n[2] * n[2], 1, 1e-5);
        }
        dynmesh_release(mesh);
        field_free(&f);
    }
}

TEST(a_packed_layout_has_the_same_values_and_zeros_elsewhere) {
    const dynmesh_layout layout = {.strides = {8, 20},
                                   .index_format = DYNMESH_INDEX_16,
                                   .position = {.type = DYNMESH_UNORM16, .scale = {8, 8, 8}},
                                   .attributes = {{DYNMESH_COLOR, DYNMESH_UNORM8, 3, 1, 0},
                                                  {DYNMESH_NORMAL, DYNMESH_SNORM10, 3, 1, 4},
                                                  {DYNMESH_CUSTOM, DYNMESH_UINT32, 1, 1, 8},
                                                  {DYNMESH_COLOR, DYNMESH_FLOAT16, 4, 1, 12}}};
    field f = field_of_noise(&(rng){3}, 8, 8, 8, 50);
    const dynmesh_volume_desc desc = field_desc(&f);
    const dynmesh_snapshot *rich = volume_of(&desc);
    const dynmesh_snapshot *packed = volume_in(layout, &desc);
    assert_int_equal(packed->index_count, rich->index_count);
    for (size_t i = 0; i < rich->index_count; i++) {
        const uint32_t vertex = index_at(packed, i);
        const rich_vertex *v = (const rich_vertex *)rich->vertices[0] + index_at(rich, i);
        float values[5][4];
        for (uint32_t j = 0; j < 5; j++) {
            assert_ok(dynmesh_read_attribute(packed, j < 4 ? j : DYNMESH_POSITION, vertex, 1,
                                             values[j], NULL));
        }
        for (size_t j = 0; j < 3; j++) {
            assert_within(values[0][j], v->weights[j], 0.002);
            assert_within(values[1][j], v->normal[j], 0.001);
            assert_within(values[3][j + 1], 0, 0);
            assert_within(values[4][j], v->position[j], 0.0001);
        }
        assert_within(values[3][0], v->weights[3], 0.001);
        require(values[2][0] == 0 && !((const uint16_t *)packed->vertices[0])[4 * vertex + 3]);
    }
    dynmesh_release(rich);
    dynmesh_release(packed);
    field_free(&f);
}

TEST(past_65536_vertices_the_indices_widen_or_the_call_says_how_to_go_on) {
    field f = field_of_noise(&(rng){4}, 30, 30, 30, 1);
    for (size_t i = 0; i < f.count; i++) {
        double at[3];
        field_place(&f, i, at);
        const bool inner =
            fmin(at[0], fmin(at[1], at[2])) > 0 && fmax(at[0], fmax(at[1], at[2])) < 30;
        f.values[i] = inner && i % 2 ? -1 : 1;
    }
    dynmesh_volume_desc desc = field_desc(&f);
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    dynmesh_error error;
    assert_ok(
        dynmesh_create(&(dynmesh_desc){.layout = rich_layout(DYNMESH_INDEX_16)}, &mesh, NULL));
    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    assert_status(dynmesh_mesh_volume(edit, &desc, &error), DYNMESH_TOO_LARGE);
    assert_says(error, "cells.widen");
    assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_TOO_LARGE);
    dynmesh_destroy(mesh);
    desc.cells.widen = true;
    const dynmesh_snapshot *wide = volume_in(rich_layout(DYNMESH_INDEX_16), &desc);
    require(wide->vertex_count > 65536 && wide->layout.index_format == DYNMESH_INDEX_32);
    soup s = {0};
    soup_add(&s, wide, &desc.cells, 0);
    // An octahedron round each solid sample.
    assert_within(soup_judge_solid(&s).volume, 29 * 29 * 29 / 12.0, 0.2);
    field_free(&f);
}

// What a sample of the array should be: from one of 27 chunks, or the fill.
static const unsigned char *naive_sample(const dynmesh_gather_desc *desc, const uint32_t at[3]) {
    static const unsigned char zeros[8];
    size_t chunk = 0;
    size_t sample = 0;
    for (size_t axis = 3; axis-- > 0;) {
        const uint32_t cells = desc->cells[axis] ? desc->cells[axis] : 1;
        const uint32_t place = desc->cells[axis] ? at[axis] + cells - 1 : 1;
        chunk = 3 * chunk + place / cells;
        sample = sample * cells + place % cells;
    }
    return desc->chunks[chunk]
               ? (unsigned char *)desc->chunks[chunk] + desc->offset + sample * desc->sample_size
           : desc->fill ? desc->fill
                        : zeros;
}

TEST(gathering_takes_each_sample_from_the_chunk_that_has_it) {
    static unsigned char chunks[27][5 * 5 * 5 * 8 + 3];
    rng r = {5};
    for (size_t i = 0; i < sizeof chunks; i++) {
        ((unsigned char *)chunks)[i] = (unsigned char)random_bits(&r);
    }
    for (uint32_t turn = 0; turn < 300; turn++) {
        void *given[27];
        for (size_t i = 0; i < 27; i++) {
            given[i] = random_one_in(&r, 5) ? NULL : chunks[i];
        }
        dynmesh_gather_desc desc = {.chunks = given,
                                    .sample_size = 1 + random_below(&r, 8),
                                    .at_corners = turn % 2,
                                    .fill = turn % 3 ? "stand-in" : NULL,
                                    .offset = turn % 4};
        uint32_t sides[3];
        for (size_t axis = 0; axis < 3; axis++) {
            desc.cells[axis] = axis == 1 && turn % 5 == 0 ? 0 : 2 + random_below(&r, 4);
            sides[axis] = desc.cells[axis] ? desc.cells[axis] + 2 + desc.at_corners : 1;
        }
        const uint32_t count = sides[0] * sides[1] * sides[2];
        unsigned char *array = malloc((size_t)count * desc.sample_size);
        require(array);
        assert_ok(dynmesh_gather_samples(&desc, (size_t)count * desc.sample_size, array, NULL));
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t at[3] = {i % sides[0], i / sides[0] % sides[1], i / sides[0] / sides[1]};
            assert_memory_equal(array + (size_t)i * desc.sample_size, naive_sample(&desc, at),
                                desc.sample_size);
        }
        free(array);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_stride_alignment_and_margin_gives_the_same_bytes),
        cmocka_unit_test(huge_and_tiny_fields_give_the_mesh_of_an_ordinary_one),
        cmocka_unit_test(a_mixture_of_extremes_is_closed_and_has_normals_of_length_one),
        cmocka_unit_test(a_packed_layout_has_the_same_values_and_zeros_elsewhere),
        cmocka_unit_test(past_65536_vertices_the_indices_widen_or_the_call_says_how_to_go_on),
        cmocka_unit_test(gathering_takes_each_sample_from_the_chunk_that_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
