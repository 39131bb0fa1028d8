// The blocks mesher, against a model that decides each face of each block by itself.
#include "blocks_model.h"
#include "support/heap.h"
#include "support/random.h"
#include "support/test.h"

// Stone lies between the transparent ids in one table, and not in the other.
static const dynmesh_block_kind mixed_kinds[KINDS] = {[WATER] = {10, true, 0},
                                                      [STONE] = {20, false, 0},
                                                      [GLASS] = {30, true, 0},
                                                      [DIRT] = {40, false, 0},
                                                      [GRASS] = {50, false, 0}};
static const dynmesh_block_kind plain_kinds[KINDS] = {[WATER] = {1, true, 0},
                                                      [STONE] = {2, false, 0},
                                                      [GLASS] = {3, false, 0},
                                                      [DIRT] = {4, false, 0},
                                                      [GRASS] = {5, false, 0}};

static const format formats[] = {
    {.layout = {.strides = {44},
                .index_format = DYNMESH_INDEX_32,
                .attributes = {{DYNMESH_NORMAL, DYNMESH_FLOAT32, 3, 0, 12},
                               {DYNMESH_TEXCOORD, DYNMESH_FLOAT32, 2, 0, 24},
                               {DYNMESH_CUSTOM, DYNMESH_FLOAT32, 3, 0, 32}}},
     .size = 0.25F},
    {.layout = {.strides = {8},
                .index_format = DYNMESH_INDEX_16,
                .position = {.type = DYNMESH_UINT8},
                .attributes = {{DYNMESH_CUSTOM, DYNMESH_UINT8, 4, 0, 4}}},
     .size = 1},
    {.layout = {.strides = {4},
                .index_format = DYNMESH_INDEX_16,
                .position = {.type = DYNMESH_UINT_BITS,
                             .first_bit = {0, 7, 14},
                             .bit_count = {7, 7, 7},
                             .scale = {2, 2, 2}}},
     .fields = {{21, 6}, {27, 3}, {30, 2}},
     .size = 2},
    {.layout = {.strides = {8},
                .index_format = DYNMESH_INDEX_32,
                .position = {.type = DYNMESH_INT8},
                .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM8, 3, 0, 3}}},
     .fields = {{48, 8}, {56, 3}, {60, 2}},
     .size = 1},
    {.layout = {.strides = {8, 12},
                .index_format = DYNMESH_INDEX_16,
                .position = {.type = DYNMESH_INT16, .stream = 1, .bias = {5, 5, 5}},
                .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM10, 3, 0, 0},
                               {DYNMESH_TEXCOORD, DYNMESH_FLOAT16, 2, 0, 4}}},
     .fields = {{53, 16}, {70, 3}, {80, 2}},
     .size = 1},
    {.layout = {.strides = {8},
                .index_format = DYNMESH_INDEX_16,
                .position = {.type = DYNMESH_UINT8, .scale = {0.5F, 0.5F, 0.5F}},
                .attributes = {{DYNMESH_CUSTOM, DYNMESH_UINT8, 4, 0, 4}}},
     .size = 1},
};

// ---- Level 0 -----------------------------------------------------------------------------------

TEST(random_chunks_in_any_array_and_layout_have_the_faces_of_the_model) {
    static const int widths[] = {1, 5, 13, 14, 15, 30, 31, 32, 46, 47, 62, 63, 64, 125};
    const dynmesh_block_kind *tables[] = {NULL, plain_kinds, mixed_kinds};
    rng r = {1};
    for (uint32_t n = 0; n < OR_FEWER(30) * COUNT_OF(widths); n++) {
        chunk c = chunk_of_air(widths[n % COUNT_OF(widths)], 1 + (int)random_below(&r, 9),
                               1 + (int)random_below(&r, 6));
        fill_terrain(&c, (int[3]){0}, c.counts[1] / 2, 1 + random_below(&r, 2) * 20, n);
        use_kinds(&c, tables[random_below(&r, 3)]);
        c.desc.occlusion = random_one_in(&r, 2);
        const bool plain = random_one_in(&r, 2);
        const dynmesh_type type = random_one_in(&r, 2) ? DYNMESH_UINT8 : DYNMESH_UINT16;
        const int margin = !random_one_in(&r, 4);
        const int first = plain ? 0 : (int)random_below(&r, 3);
        lay_out(&c, type, margin, first, plain ? 0 : random_below(&r, 3));
        assert_like_model(&c, &formats[random_below(&r, COUNT_OF(formats))]);
        free_chunk(&c);
    }
}

TEST(terrain_in_the_usual_chunk_sizes_has_the_faces_of_the_model) {
    static const int sizes[][3] = {{16, 256, 16}, {32, 32, 32}, {62, 62, 62}, {64, 64, 64}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        chunk c = chunk_of_air(sizes[i][0], sizes[i][1], sizes[i][2]);
        fill_terrain(&c, (int[3]){0}, c.counts[1] - 6, 500, i);
        use_kinds(&c, mixed_kinds);
        c.desc.occlusion = i % 2;
        lay_out(&c, DYNMESH_UINT8, 1, 0, 0);
        assert_like_model(&c, &formats[i]);
        free_chunk(&c);
    }
}

TEST(ids_that_differ_only_in_their_high_byte_are_different_blocks) {
    static const uint16_t ids[] = {0, 0x100, 0x8000, 0x8001, 0x0001, 0xFFFF, 0x7FFF, 0x00FF};
    dynmesh_block_kind *kinds = calloc(0x10000, sizeof *kinds);
    require(kinds);
    for (uint32_t id = 0; id < 0x10000; id++) {
        kinds[id] = (dynmesh_block_kind){0xFFFF - id, id >= 0x7FFF && id <= 0x8000, 0};
    }
    rng r = {2};
    chunk c = chunk_of_air(20, 4, 4);
    for (size_t place = 0; place < place_count(&c); place++) {
        c.ids[place] = ids[random_below(&r, COUNT_OF(ids))];
    }
    lay_out(&c, DYNMESH_UINT16, 1, 0, 0);
    assert_like_model(&c, &formats[4]);
    c.desc.kinds = kinds;
    c.desc.kind_count = 0x10000;
    assert_like_model(&c, &formats[0]);
    free_chunk(&c);
    free(kinds);
}

TEST(a_box_of_one_block_is_six_quads_and_air_is_none) {
    for (int id = AIR; id <= STONE; id++) {
        chunk c = chunk_of_air(62, 9, 70);
        for (size_t place = 0; place < place_count(&c); place++) {
            c.ids[place] = id;
        }
        use_kinds(&c, plain_kinds);
        c.desc.occlusion = true;
        lay_out(&c, DYNMESH_UINT8, 1, 0, 0);
        assert_int_equal(assert_like_model(&c, &formats[0]), 0);
        lay_out(&c, DYNMESH_UINT8, 0, 0, 0);
        assert_int_equal(assert_like_model(&c, &formats[0]), id ? 6 : 0);
        free_chunk(&c);
    }
}

TEST(stone_shows_through_glass_and_water_and_equal_blocks_have_no_face_between_them) {
    static const uint16_t row[] = {WATER, WATER, GLASS, GLASS, STONE};
    // Which blocks have a face towards -x, and towards +x.
    static const uint8_t expected[2][5] = {{1, 0, 1, 0, 1}, {0, 1, 0, 0, 1}};
    chunk c = chunk_of_air(5, 1, 1);
    const size_t first = place_of(&c, (int[3]){0});
    memcpy(&c.ids[first], row, sizeof row);
    use_kinds(&c, mixed_kinds);
    lay_out(&c, DYNMESH_UINT8, 1, 0, 0);
    uint32_t quads;
    drawn *faces = draw_chunk(&c, &formats[1], &quads);
    for (size_t i = 0; i < 10; i++) {
        assert_int_equal(faces[6 * (first + i / 2) + i % 2].count, expected[i % 2][i / 2]);
    }
    assert_int_equal(quads, 5 + 3 * 4);
    free(faces);
    free_chunk(&c);
}

TEST(alternating_blocks_past_16_bit_indices_widen_them_or_are_refused) {
    chunk c = chunk_of_air(18, 18, 18);
    for (size_t place = 0; place < place_count(&c); place++) {
        int at[3];
        block_at(&c, place, at);
        c.ids[place] = (at[0] + at[1] + at[2]) & 1;
    }
    lay_out(&c, DYNMESH_UINT8, 1, 0, 0);
    assert_int_equal(assert_like_model(&c, &formats[1]), 18 * 18 * 18 * 3);
    c.desc.cells.widen = false;
    dynmesh_error error;
    assert_status(mesh_chunk(&c, &formats[1], NULL, &error), DYNMESH_TOO_LARGE);
    assert_says(error, "cells.widen");
    free_chunk(&c);
}

// ---- Levels ------------------------------------------------------------------------------------

// The highest opaque block in the coarse cell around a block, or else the block itself. Those in
// one layer may be found in any order, so this gives a bit for each.
static uint32_t coarse_ids(const chunk *c, const int at[3]) {
    const int step = 1 << c->levels[13];
    uint32_t found = 0;
    for (int y = step - 1; y >= 0 && !found; y--) {
        for (int i = 0; i < step * step; i++) {
            const int other[3] = {at[0] / step * step + i % step, at[1] / step * step + y,
                                  at[2] / step * step + i / step};
            const uint32_t id = c->ids[place_of(c, other)];
            found |= (uint32_t)is_opaque_id(c, id) << id;
        }
    }
    return found ? found : 1U << c->ids[place_of(c, at)];
}

// Two chunks meet across `axis`. What they fill is worked out block by block. Wherever that changes
// from one block to the next, a face must be drawn, and water may show only where it really ends.
static void assert_pair_is_closed(int axis, const uint8_t levels[2], uint64_t seed) {
    enum { SIDE = 8, OPAQUE = 1 << STONE | 1 << DIRT | 1 << GRASS };
    chunk pair[2];
    drawn *faces[2];
    for (int i = 0; i < 2; i++) {
        int origin[3] = {0};
        origin[axis] = i * SIDE;
        pair[i] = chunk_of_air(SIDE, SIDE, SIDE);
        fill_terrain(&pair[i], origin, axis == 1 ? 9 : 3, seed % 2 * 30, seed);
        use_kinds(&pair[i], mixed_kinds);
        pair[i].desc.occlusion = true;
        pair[i].levels[13] = levels[i];
        lay_out(&pair[i], seed % 3 ? DYNMESH_UINT8 : DYNMESH_UINT16, 1, seed % 4 == 3, 0);
        uint32_t quads;
        faces[i] = draw_chunk(&pair[i], &formats[1], &quads);
    }
    for (int n = 0; n < 2 * 6 * SIDE * SIDE * SIDE; n++) {
        const int i = n % 2;
        const int face = n / 2 % 6;
        const int at[3] = {n / 12 % SIDE, n / 12 / SIDE % SIDE, n / 12 / SIDE / SIDE};
        int front[3] = {at[0], at[1], at[2]};
        front[face / 2] += face % 2 ? 1 : -1;
        const bool within = is_inside(&pair[i], front);
        front[axis] += within ? 0 : i ? SIDE : -SIDE;
        const chunk *other = &pair[within ? i : 1 - i];
        if (!is_inside(other, front)) {
            continue;
        }
        const uint32_t own = coarse_ids(&pair[i], at);
        const uint32_t beyond = coarse_ids(other, front);
        const drawn *one = &faces[i][6 * place_of(&pair[i], at) + face];
        const bool needed = own != 1 << AIR && !(beyond & OPAQUE) && beyond != own;
        // A chunk cannot know that its neighbour has filled in the cell across the border.
        require(one->count == needed || (one->count == 1 && !within && beyond & OPAQUE));
        require(!one->count || (own >> one->material / 10 & 1 && one->submesh == !(own & OPAQUE)));
    }
    for (int i = 0; i < 2; i++) {
        free(faces[i]);
        free_chunk(&pair[i]);
    }
}

TEST(chunks_at_any_two_levels_leave_no_hole_and_no_wall_of_water) {
    for (uint32_t n = 0; n < 3 * 16 * 4; n += CASE_STEP) {
        assert_pair_is_closed((int)(n % 3), (uint8_t[2]){n / 3 % 4, n / 12 % 4}, n / 48 + n / 5);
    }
}

TEST(each_level_has_fewer_quads_and_buried_chunks_have_none) {
    chunk c = chunk_of_air(64, 16, 32);
    fill_terrain(&c, (int[3]){0}, 8, 0, 1);
    lay_out(&c, DYNMESH_UINT8, 1, 0, 0);
    uint32_t before = UINT32_MAX;
    for (c.levels[13] = 0; c.levels[13] < 4; c.levels[13]++) {
        uint32_t quads;
        free(draw_chunk(&c, &formats[0], &quads));
        require(quads > 0 && quads < before);
        before = quads;
    }
    fill_terrain(&c, (int[3]){0}, 100, 0, 1);
    lay_out(&c, DYNMESH_UINT8, 1, 0, 0);
    free(draw_chunk(&c, &formats[0], &before));
    assert_int_equal(before, 0);
    free_chunk(&c);
}

// ---- Failures ----------------------------------------------------------------------------------

TEST(each_allocation_can_fail_without_a_leak) {
    chunk c = chunk_of_air(16, 16, 16);
    fill_terrain(&c, (int[3]){0}, 8, 9, 3);
    use_kinds(&c, mixed_kinds);
    for (int n = 0; n < 8; n++) {
        lay_out(&c, DYNMESH_UINT8, n & 1, 0, 0);
        c.levels[13] = n >> 1 & 1;
        c.desc.occlusion = n >> 2;
        // One heap serves the mesher and the mesh, so that both kinds of failure are met.
        for (size_t fail_at = 1, failures = 1; failures; fail_at++) {
            test_heap heap = {0};
            dynmesh_blocks_desc desc = c.desc;
            desc.cells.allocator = heap_allocator(&heap);
            desc.cells.levels = c.levels;
            const dynmesh_desc empty = {.layout = formats[0].layout,
                                        .allocator = desc.cells.allocator};
            dynmesh_mesh *mesh;
            dynmesh_edit *edit;
            assert_ok(dynmesh_create(&empty, &mesh, NULL));
            assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
            heap.fail_at = heap.requests + fail_at;
            const dynmesh_status status = dynmesh_mesh_blocks(edit, &desc, NULL);
            failures = heap.failures;
            heap.fail_at = 0;
            assert_status(status, failures ? DYNMESH_OUT_OF_MEMORY : DYNMESH_OK);
            assert_status(dynmesh_edit_commit(edit, NULL), status);
            dynmesh_destroy(mesh);
            assert_heap_empty(&heap);
        }
    }
    free_chunk(&c);
}

static void assert_refused(chunk c, format f, dynmesh_status status, const char *text) {
    dynmesh_error error;
    assert_status(mesh_chunk(&c, &f, NULL, &error), status);
    assert_says(error, text);
}

TEST(an_id_beyond_the_kinds_is_refused_with_its_place) {
    rng r = {4};
    for (int n = 0; n < 60; n++) {
        chunk c = chunk_of_air(n % 3 ? 70 : 4, 2, 4);
        const size_t place = random_below(&r, (uint32_t)place_count(&c));
        c.ids[place] = n % 4 == 1 ? 0x8000 : KINDS;
        use_kinds(&c, mixed_kinds);
        c.levels[13] = n % 5 == 0;
        lay_out(&c, n % 2 ? DYNMESH_UINT16 : DYNMESH_UINT8, 1, 0, 0);
        int at[3];
        block_at(&c, place, at);
        char text[64];
        snprintf(text, sizeof text, "id %d at x %d, y %d, z %d,", c.ids[place], at[0], at[1],
                 at[2]);
        assert_refused(c, formats[0], DYNMESH_BAD_ARGUMENT, text);
        free_chunk(&c);
    }
}

TEST(mistakes_in_the_desc_are_named) {
    chunk good = chunk_of_air(2, 2, 2);
    lay_out(&good, DYNMESH_UINT8, 1, 0, 0);
    chunk c = good;
    c.desc.kind_count = 3;
    assert_refused(c, formats[0], DYNMESH_BAD_ARGUMENT, "kinds is NULL");
    c.desc.kinds = (const dynmesh_block_kind[3]){[2] = {.reserved = 1}};
    assert_refused(c, formats[0], DYNMESH_BAD_ARGUMENT, "kinds[2].reserved");
    c.desc.kind_count = 0;
    assert_refused(c, formats[0], DYNMESH_BAD_ARGUMENT, "kind_count is 0");
    c = good;
    c.desc.blocks.type = DYNMESH_FLOAT32;
    assert_refused(c, formats[0], DYNMESH_BAD_ARGUMENT, "blocks.type");
    c.desc.reserved[3] = 1;
    assert_refused(c, formats[0], DYNMESH_BAD_ARGUMENT, "dynmesh_blocks_desc");
    assert_status(dynmesh_mesh_blocks(NULL, &good.desc, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_mesh_blocks(NULL, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    free_chunk(&good);
}

TEST(what_a_vertex_cannot_hold_is_refused) {
    chunk c = chunk_of_air(4, 128, 4);
    c.ids[place_of(&c, (int[3]){1, 2, 3})] = 2049;
    lay_out(&c, DYNMESH_UINT16, 1, 0, 0);
    assert_refused(c, formats[2], DYNMESH_BAD_LAYOUT, "does not reach");
    assert_refused(c, formats[1], DYNMESH_BAD_LAYOUT, "material 2049 is at x 1, y 2, z 3");
    format f = formats[0];
    f.layout.attributes[2].type = DYNMESH_FLOAT16;
    assert_refused(c, f, DYNMESH_BAD_LAYOUT, "only up to 2048");
    f.layout.attributes[2].type = DYNMESH_UNORM8;
    assert_refused(c, f, DYNMESH_BAD_LAYOUT, "normalized");
    static const struct {
        int trait;
        dynmesh_bit_field field;
        const char *text;
    } cases[] = {{0, {48, 11}, "only up to 2047"},     {0, {48, 33}, "material_bits has 33 bits"},
                 {1, {70, 2}, "face_bits has 2 bits"}, {2, {95, 2}, "from bit 95"},
                 {1, {46, 3}, "face_bits overlaps"},   {2, {72, 2}, "occlusion_bits overlaps"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        f = formats[4];
        f.fields[cases[i].trait] = cases[i].field;
        assert_refused(c, f, DYNMESH_BAD_LAYOUT, cases[i].text);
    }
    f = formats[1];
    f.fields[1] = (dynmesh_bit_field){30, 3};
    assert_refused(c, f, DYNMESH_BAD_LAYOUT, "face_bits overlaps");
    f = formats[1];
    f.layout.position.bias[0] = 1;
    assert_refused(c, f, DYNMESH_BAD_LAYOUT, "does not reach");
    free_chunk(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chunks_in_any_array_and_layout_have_the_faces_of_the_model),
        cmocka_unit_test(terrain_in_the_usual_chunk_sizes_has_the_faces_of_the_model),
        cmocka_unit_test(ids_that_differ_only_in_their_high_byte_are_different_blocks),
        cmocka_unit_test(a_box_of_one_block_is_six_quads_and_air_is_none),
        cmocka_unit_test(
            stone_shows_through_glass_and_water_and_equal_blocks_have_no_face_between_them),
        cmocka_unit_test(alternating_blocks_past_16_bit_indices_widen_them_or_are_refused),
        cmocka_unit_test(chunks_at_any_two_levels_leave_no_hole_and_no_wall_of_water),
        cmocka_unit_test(each_level_has_fewer_quads_and_buried_chunks_have_none),
        cmocka_unit_test(each_allocation_can_fail_without_a_leak),
        cmocka_unit_test(an_id_beyond_the_kinds_is_refused_with_its_place),
        cmocka_unit_test(mistakes_in_the_desc_are_named),
        cmocka_unit_test(what_a_vertex_cannot_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
