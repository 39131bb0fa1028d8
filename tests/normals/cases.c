// Seams, borders, awkward triangles, and what a call costs.
#include "model.h"

#include <float.h>
#include <math.h>

static const float *vertex_of(dynmesh_edit *edit, uint32_t vertex) {
    return dynmesh_edit_read_vertices(edit, 0, vertex, 1);
}

static void assert_same_vertex(dynmesh_edit *a, uint32_t in_a, dynmesh_edit *b, uint32_t in_b) {
    for (int c = 0; c < 6; c++) {
        require(fabsf(vertex_of(a, in_a)[c] - vertex_of(b, in_b)[c]) < 2e-7F); // rounding
    }
}

// Gives the later half of the triangles vertices of their own.
static void split_in_two(dynmesh_edit *edit) {
    uint32_t count = dynmesh_edit_vertex_count(edit);
    uint32_t half = dynmesh_edit_index_count(edit) / 2;
    assert_ok(dynmesh_edit_resize(edit, count * 2, half * 2));
    assert_ok(
        dynmesh_edit_copy_vertices(edit, 0, count, count, dynmesh_edit_base(edit)->vertices[0], 0));
    uint32_t *indices = dynmesh_edit_write_indices(edit, half, half);
    for (uint32_t i = 0; i < half; i++) {
        indices[i] += count;
    }
}

TEST(both_sides_of_a_welded_seam_get_the_unsplit_normal) {
    dynmesh_mesh *meshes[2] = {grid_mesh(5, 0, NULL), grid_mesh(5, 0, NULL)};
    dynmesh_normals *normals[2] = {make_normals(false, NULL), make_normals(true, NULL)};
    dynmesh_edit *whole = begin_edit(meshes[0]);
    dynmesh_edit *split = begin_edit(meshes[1]);
    split_in_two(split);
    for (int z = 3; z < 6; z++) {
        set_height(whole, 12, (float)z);
        set_height(split, 12, (float)z);
        set_height(split, 25 + 12, (float)z);
        assert_ok(dynmesh_normals_update(normals[0], whole, NULL, NULL));
        assert_ok(dynmesh_normals_update(normals[1], split, NULL, NULL));
        for (uint32_t vertex = 0; vertex < 50; vertex++) {
            assert_same_vertex(whole, vertex % 25, split, vertex);
            require(same_point(vertex_of(split, vertex) + 3, vertex_of(split, vertex % 25) + 3));
        }
    }
    assert_ok(dynmesh_normals_recompute(normals[0], split, NULL, NULL));
    require(vertex_of(split, 12)[4] != vertex_of(split, 25 + 12)[4]); // unwelded, the edge is hard
    dynmesh_edit_abort(whole);
    dynmesh_edit_abort(split);
    for (int i = 0; i < 2; i++) {
        dynmesh_normals_destroy(normals[i]);
        dynmesh_destroy(meshes[i]);
    }
}

enum { TILE = 5, WORLD = 2 * TILE - 1 };

// Every triangle of the world that is not the tile's own.
static dynmesh_border border_of(dynmesh_edit *world, uint32_t tile, float *corners) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < dynmesh_edit_index_count(world); at++) {
        uint32_t cell = at / 6;
        if (cell % (WORLD - 1) / (TILE - 1) != tile || cell / (WORLD - 1) >= TILE - 1) {
            const uint32_t *index = dynmesh_edit_read_indices(world, at, 1);
            memcpy(corners + (size_t)count++ * 3, vertex_of(world, *index), sizeof(float[3]));
        }
    }
    return (dynmesh_border){.corners = corners, .triangle_count = count / 3};
}

static void check_tile(uint32_t tile, bool weld) {
    dynmesh_mesh *meshes[2] = {grid_mesh(WORLD, 0, NULL),
                               grid_mesh(TILE, (float)(tile * (TILE - 1)), NULL)};
    dynmesh_normals *normals[2] = {make_normals(weld, NULL), make_normals(weld, NULL)};
    dynmesh_edit *world = begin_edit(meshes[0]);
    // The raised vertex crosses the tile, its rim and its neighbour.
    for (uint32_t x = 0; x < WORLD; x++) {
        dynmesh_edit *edit = begin_edit(meshes[1]);
        set_height(world, 2 * WORLD + x, (float)x + 3);
        if (x - tile * (TILE - 1) < TILE) {
            set_height(edit, 2 * TILE + x - tile * (TILE - 1), (float)x + 3);
        }
        float corners[WORLD * WORLD * 18];
        dynmesh_border border = border_of(world, tile, corners);
        assert_ok(dynmesh_normals_update(normals[0], world, NULL, NULL));
        assert_ok(dynmesh_normals_update(normals[1], edit, &border, NULL));
        for (uint32_t v = 0; v < TILE * TILE; v++) {
            assert_same_vertex(edit, v, world, v / TILE * WORLD + v % TILE + tile * (TILE - 1));
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    assert_int_equal(dynmesh_normals_get_counters(normals[1]).whole_passes, 1);
    dynmesh_edit_abort(world);
    for (int i = 0; i < 2; i++) {
        dynmesh_normals_destroy(normals[i]);
        dynmesh_destroy(meshes[i]);
    }
}

TEST(both_sides_of_a_chunk_border_get_the_unsplit_normal) {
    for (uint32_t i = 0; i < 4; i++) {
        check_tile(i % 2, i / 2);
    }
}

TEST(a_crowd_of_vertices_on_a_border_corner_each_get_its_triangles) {
    const float corners[18] = {0, 0, 0, -1, 0, 1, 0, -1, 0, 0, 0, 0, 0, 1, 0, -1, 0, 3};
    const dynmesh_border border = {.corners = corners, .triangle_count = 2};
    dynmesh_mesh *mesh = grid_mesh(3, 0, NULL);
    dynmesh_normals *normals = make_normals(false, NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, 100, dynmesh_edit_index_count(edit)));
    update_and_commit(normals, edit, &border);
    for (uint32_t spare = 9; spare < 100; spare++) {
        edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_copy_indices(edit, 0, 1, &spare));
        set_height(edit, spare - 1, (float)(spare % 2));
        assert_ok(dynmesh_normals_update(normals, edit, &border, NULL));
        assert_normals_right(edit, false, &border);
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    assert_int_equal(dynmesh_normals_get_counters(normals).whole_passes, 1);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

static void check_triangle(float size, const uint32_t indices[6], const float expected[3]) {
    dynmesh_mesh *mesh = empty_mesh(plain_layout(), NULL);
    dynmesh_normals *normals = make_normals(false, NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    const float vertices[4][6] = {{0, -size, -size}, {0, size, -size}, {0, -size, size}, {0}};
    assert_ok(dynmesh_edit_resize(edit, 4, 6));
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, 4, vertices, 0));
    assert_ok(dynmesh_edit_copy_indices(edit, 0, 6, indices));
    assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    for (int c = 0; c < 3; c++) {
        require(vertex_of(edit, 0)[3 + c] == expected[c]);
        require(vertex_of(edit, 3)[3 + c] == (c == 2));
    }
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(tiny_huge_flat_cancelling_and_absent_triangles_give_unit_normals) {
    const uint32_t one_side[6] = {0, 1, 2};
    const uint32_t both_sides[6] = {0, 1, 2, 0, 2, 1};
    const float across[3] = {1, 0, 0};
    const float fallback[3] = {0, 0, 1};
    check_triangle(FLT_MIN, one_side, across);
    check_triangle(FLT_MAX, one_side, across);
    check_triangle(0, one_side, fallback);
    check_triangle(1, both_sides, fallback);
}

TEST(zero_and_negative_zero_weld) {
    dynmesh_mesh *mesh = grid_mesh(3, 0, NULL);
    dynmesh_normals *normals = make_normals(true, NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    const uint32_t negative_zero = 0x80000000U;
    memcpy(dynmesh_edit_append_vertices(edit, 1, NULL), &negative_zero, sizeof negative_zero);
    assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    assert_same_vertex(edit, 0, edit, 9);
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(only_the_first_normals_three_components_are_written) {
    const struct {
        dynmesh_type type;
        uint32_t words[4];
    } formats[] = {{DYNMESH_FLOAT32, {0, 0, 0x3F800000, ~0U}},
                   {DYNMESH_FLOAT16, {0, 0xFFFF3C00, ~0U, ~0U}},
                   {DYNMESH_SNORM8, {0xFF7F0000, ~0U, ~0U, ~0U}},
                   {DYNMESH_UNORM8, {0xFFFF8080, ~0U, ~0U, ~0U}},
                   {DYNMESH_SNORM10, {0xDFF00000, ~0U, ~0U, ~0U}},
                   {DYNMESH_UNORM10, {0xFFF80200, ~0U, ~0U, ~0U}},
                   {DYNMESH_SNORM16, {0, 0xFFFF7FFF, ~0U, ~0U}},
                   {DYNMESH_UNORM16, {0x80008000, ~0U, ~0U, ~0U}}};
    dynmesh_normals *normals = make_normals(false, NULL);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        dynmesh_layout layout = {.strides = {12, 16},
                                 .attributes = {{.semantic = DYNMESH_COLOR, .stream = 1},
                                                {DYNMESH_NORMAL, formats[i].type, 4, 1, 0},
                                                {DYNMESH_NORMAL, DYNMESH_SNORM8, 4, 1, 12}}};
        dynmesh_mesh *mesh = empty_mesh(layout, NULL);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_resize(edit, 3, 0));
        memset(dynmesh_edit_write_vertices(edit, 1, 0, 1), 0xFF, 16);
        assert_ok(dynmesh_normals_recompute(normals, edit, NULL, NULL));
        assert_memory_equal(dynmesh_edit_read_vertices(edit, 1, 0, 1), formats[i].words, 16);
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
    dynmesh_normals_destroy(normals);
}

// A large mesh too, since small ones fit in one word of the sets that order the work.
static void check_costs(bool weld) {
    enum { SIDE = 100 };
    test_heap heap = {0};
    rng r = {7};
    dynmesh_mesh *mesh = grid_mesh(SIDE, 0, NULL);
    dynmesh_normals *normals = make_normals(weld, &heap);
    update_and_commit(normals, begin_edit(mesh), NULL);
    size_t requests = 0;
    for (uint32_t i = 0; i < 200; i++) {
        requests = i == 4 ? heap.requests : requests; // after one stroke of each kind

        uint64_t before = dynmesh_normals_get_counters(normals).vertices_recomputed;
        dynmesh_edit *edit = begin_edit(mesh);
        uint32_t vertex = SIDE + random_below(&r, SIDE * (SIDE - 2) - 1);
        if (i % 4 == 0) {
            const uint32_t added[3] = {vertex, vertex + 1, vertex + SIDE};
            memcpy(dynmesh_edit_append_indices(edit, 3, NULL), added, sizeof added);
        } else if (i % 4 == 1) {
            assert_ok(dynmesh_edit_resize(edit, SIDE * SIDE, dynmesh_edit_index_count(edit) - 3));
        } else {
            set_height(edit, vertex, (float)i + 3);
        }
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        uint32_t marked = 0;
        for (dynmesh_range range = {0, 0}; dynmesh_edit_next_change(edit, 0, &range);) {
            marked += range.count;
        }
        assert_in_range(marked, 1, 7);
        assert_in_range(dynmesh_normals_get_counters(normals).vertices_recomputed - before, 3, 7);
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    assert_int_equal(heap.requests, requests);
    dynmesh_normals_destroy(normals);
    uint64_t version = dynmesh_current_version(mesh);
    normals = make_normals(weld, NULL);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_normals_recompute(normals, edit, NULL, NULL));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    assert_int_equal(dynmesh_current_version(mesh), version); // it found nothing to correct
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(a_small_edit_costs_its_neighbours_and_allocates_nothing) {
    check_costs(false);
    check_costs(true);
}

TEST(small_meshes_through_one_object_reuse_its_memory) {
    test_heap heap = {0};
    dynmesh_normals *normals = make_normals(true, &heap);
    size_t requests = 0;
    for (uint32_t side = 12; side > 1; side--) {
        dynmesh_mesh *mesh = grid_mesh(side, 0, NULL);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        assert_normals_right(edit, true, NULL);
        requests = side > 10 ? heap.requests : requests; // the first mesh's scratch is given back
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
    assert_int_equal(heap.requests, requests);
    dynmesh_normals_destroy(normals);
}

static uint64_t cost_of_update(dynmesh_normals *normals, dynmesh_edit *edit) {
    uint64_t before = dynmesh_normals_get_counters(normals).vertices_recomputed;
    update_and_commit(normals, edit, NULL);
    return dynmesh_normals_get_counters(normals).vertices_recomputed - before;
}

TEST(with_any_option_a_stroke_costs_its_neighbourhood) {
    enum { SIDE = 60 };
    const dynmesh_normals_desc options[] = {{.by_angle = true},
                                            {.weld_distance = 0.01F},
                                            {.crease = true, .crease_angle = 3},
                                            {.tangents = true}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        dynmesh_mesh *mesh = sheet_mesh(SIDE, false);
        dynmesh_normals *normals = normals_with(options[i]);
        update_and_commit(normals, begin_edit(mesh), NULL);
        uint64_t passes = dynmesh_normals_get_counters(normals).whole_passes;
        uint64_t builds = dynmesh_surface_get_counters(dynmesh_normals_surface(normals)).builds;
        for (uint32_t step = 2; step < 30; step++) {
            dynmesh_edit *edit = begin_edit(mesh);
            write_textured(edit, step * (SIDE + 1))->position[2] += 0.25F;
            assert_in_range(cost_of_update(normals, edit), 7, 19); // one ring, or two
        }
        assert_int_equal(cost_of_update(normals, begin_edit(mesh)), 0);
        assert_int_equal(dynmesh_normals_get_counters(normals).whole_passes, passes);
        assert_int_equal(dynmesh_surface_get_counters(dynmesh_normals_surface(normals)).builds,
                         builds);
        dynmesh_normals_destroy(normals);
        dynmesh_destroy(mesh);
    }
}

TEST(a_vertex_on_the_rim_of_a_fan_costs_itself_two_neighbours_and_the_hub) {
    enum { RIM = 20000 };
    const dynmesh_normals_desc options[] = {
        {0}, {.weld = true}, {.by_angle = true}, {.crease = true, .crease_angle = 3}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        dynmesh_mesh *mesh = empty_mesh(plain_layout(), NULL);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_resize(edit, RIM + 1, 0));
        for (uint32_t v = 1; v <= RIM; v++) {
            const float vertex[6] = {(float)v, RIM};
            const uint32_t triangle[3] = {0, v, v - 1};
            assert_ok(dynmesh_edit_copy_vertices(edit, 0, v, 1, vertex, 0));
            if (v > 1) {
                memcpy(dynmesh_edit_append_indices(edit, 3, NULL), triangle, sizeof triangle);
            }
        }
        dynmesh_normals *normals = normals_with(options[i]);
        update_and_commit(normals, edit, NULL);
        update_and_commit(normals, begin_edit(mesh), NULL);
        const dynmesh_surface *surface = dynmesh_normals_surface(normals);
        uint64_t compared = dynmesh_surface_get_counters(surface).elements_compared;
        edit = begin_edit(mesh);
        set_height(edit, RIM / 2, 0.125F);
        assert_int_equal(cost_of_update(normals, edit), 4);
        assert_in_range(dynmesh_surface_get_counters(surface).elements_compared - compared, 0, 200);
        edit = begin_edit(mesh);
        set_height(edit, 0, 1);
        assert_int_equal(cost_of_update(normals, edit), RIM + 1);
        dynmesh_normals_destroy(normals);
        dynmesh_destroy(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_sides_of_a_welded_seam_get_the_unsplit_normal),
        cmocka_unit_test(both_sides_of_a_chunk_border_get_the_unsplit_normal),
        cmocka_unit_test(a_crowd_of_vertices_on_a_border_corner_each_get_its_triangles),
        cmocka_unit_test(tiny_huge_flat_cancelling_and_absent_triangles_give_unit_normals),
        cmocka_unit_test(zero_and_negative_zero_weld),
        cmocka_unit_test(only_the_first_normals_three_components_are_written),
        cmocka_unit_test(a_small_edit_costs_its_neighbours_and_allocates_nothing),
        cmocka_unit_test(small_meshes_through_one_object_reuse_its_memory),
        cmocka_unit_test(with_any_option_a_stroke_costs_its_neighbourhood),
        cmocka_unit_test(a_vertex_on_the_rim_of_a_fan_costs_itself_two_neighbours_and_the_hub),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
