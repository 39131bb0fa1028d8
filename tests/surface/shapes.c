// Shapes whose answers are known, and what a sync costs on awkward ones.
#include "naive.h"
#include "support/heap.h"

typedef struct shape {
    test_heap heap;
    dynmesh_mesh *mesh;
    dynmesh_surface *surface;
} shape;

// Without `indices` it is a soup.
static void begin_shape(shape *s, const float *xyz, uint32_t vertex_count, const uint32_t *indices,
                        uint32_t index_count) {
    *s = (shape){.mesh = NULL};
    const dynmesh_desc desc = {.layout.index_format =
                                   indices ? DYNMESH_INDEX_32 : DYNMESH_INDEX_NONE,
                               .vertices = {xyz},
                               .vertex_count = vertex_count,
                               .indices = indices,
                               .index_count = index_count};
    assert_ok(dynmesh_create(&desc, &s->mesh, NULL));
    const dynmesh_surface_desc own = {.allocator = heap_allocator(&s->heap)};
    assert_ok(dynmesh_surface_create(&own, &s->surface, NULL));
    const dynmesh_snapshot *first = dynmesh_acquire(s->mesh);
    assert_ok(dynmesh_surface_sync(s->surface, first, NULL));
    dynmesh_release(first);
}

static void end_shape(shape *s) {
    dynmesh_surface_destroy(s->surface);
    dynmesh_destroy(s->mesh);
    assert_heap_empty(&s->heap);
}

// Vertex 5 is a copy of vertex 0.
static const float book[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, -0.0F, 0, 0};

TEST(each_kind_of_edge_is_told_apart) {
    const struct {
        uint32_t indices[9];
        dynmesh_edge across; // side 0 of triangle 0
    } cases[] = {
        {{0, 1, 2, 3, 1, 0}, {DYNMESH_EDGE_INNER, 2, 1, 1, {0}}},
        {{0, 1, 2, 1, 5, 3}, {DYNMESH_EDGE_SEAM, 2, 1, 0, {0}}},
        {{0, 1, 2, 1, 0, 0, 1, 0, 5}, {DYNMESH_EDGE_BORDER, 1, DYNMESH_NONE, DYNMESH_NONE, {0}}},
        {{0, 1, 2, 0, 1, 3}, {DYNMESH_EDGE_NON_MANIFOLD, 2, 1, 0, {0}}},
        {{0, 1, 2, 1, 0, 3, 5, 4, 1}, {DYNMESH_EDGE_NON_MANIFOLD, 3, 1, 0, {0}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shape s;
        begin_shape(&s, book, 6, cases[i].indices, 9);
        dynmesh_edge edge = dynmesh_surface_edge(s.surface, 0, 0);
        assert_memory_equal(&edge, &cases[i].across, sizeof edge);
        sync_and_compare(s.surface, s.mesh);
        end_shape(&s);
    }
}

TEST(a_surface_outlives_its_mesh_and_asking_allocates_nothing) {
    shape s;
    begin_shape(&s, book, 6, (uint32_t[]){0, 1, 2, 1, 5, 3}, 6);
    dynmesh_destroy(s.mesh);
    s.mesh = NULL;
    size_t requests = s.heap.requests;
    uint32_t list[8];
    assert_int_equal(dynmesh_surface_twins(s.surface, 5, 8, list), 2);
    assert_memory_equal(list, ((uint32_t[]){0, 5}), 8);
    assert_int_equal(dynmesh_surface_triangles(s.surface, 5, false, 8, list), 1);
    assert_int_equal(dynmesh_surface_triangles(s.surface, 5, true, 8, list), 2);
    assert_int_equal(dynmesh_surface_neighbors(s.surface, 1, false, 8, list), 4);
    assert_int_equal(dynmesh_surface_neighbors(s.surface, 1, true, 8, list), 3);
    assert_memory_equal(list, ((uint32_t[]){0, 2, 3}), 12);
    assert_int_equal(dynmesh_surface_edge(s.surface, 1, 0).triangle, 0);
    assert_int_equal(s.heap.requests, requests);
    end_shape(&s);
}

enum { BLADES = OR_FEWER(40000), ROUNDS = OR_FEWER(120) };

static float fan_points[3 * BLADES][3];
static uint32_t fan_indices[BLADES][3];

// Vertex 0 is the hub, at the origin, and the rim is a line.
static void make_fan(bool soup) {
    for (uint32_t t = 0; t < BLADES; t++) {
        for (uint32_t k = 0; k < 3; k++) {
            fan_indices[t][k] = k ? t + k : 0;
            float *point = fan_points[soup ? 3 * t + k : fan_indices[t][k]];
            point[0] = (float)fan_indices[t][k];
            point[1] = (float)(k > 0);
        }
    }
}

// Moves one vertex or repoints one corner at a time, through edits that commit or abort.
static void assert_small_edits_are_cheap(shape *s, uint32_t vertex_step) {
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint64_t before = dynmesh_surface_get_counters(s->surface).elements_compared;
        dynmesh_edit *edit;
        assert_ok(dynmesh_edit_begin(s->mesh, &edit, NULL));
        const float place[3] = {0, 0, (float)(round % 5)};
        assert_ok(dynmesh_edit_copy_vertices(edit, 0, round * vertex_step, 1, place, 0));
        if (dynmesh_edit_index_count(edit)) {
            assert_ok(dynmesh_edit_copy_indices(edit, round * 3 * 331, 1, &round));
        }
        assert_ok(dynmesh_surface_sync_edit(s->surface, edit, NULL));
        if (round % 3 == 0) {
            dynmesh_edit_abort(edit);
        } else {
            assert_ok(dynmesh_edit_commit(edit, NULL));
        }
        if (round % 2) {
            const dynmesh_snapshot *now = dynmesh_acquire(s->mesh);
            assert_ok(dynmesh_surface_sync(s->surface, now, NULL));
            dynmesh_release(now);
        }
        uint64_t after = dynmesh_surface_get_counters(s->surface).elements_compared;
        assert_in_range(after - before, 1, 200);
    }
    sync_and_compare(s->surface, s->mesh);
    assert_int_equal(dynmesh_surface_get_counters(s->surface).builds, 1);
}

TEST(the_hub_of_a_huge_fan_moves_at_the_cost_of_one_vertex) {
    make_fan(false);
    shape s;
    begin_shape(&s, *fan_points, BLADES + 2, *fan_indices, 3 * BLADES);
    assert_int_equal(dynmesh_surface_triangles(s.surface, 0, true, BLADES, *fan_indices), BLADES);
    assert_small_edits_are_cheap(&s, 0);
    end_shape(&s);
}

TEST(one_of_a_huge_soups_copies_moves_at_the_cost_of_one_vertex) {
    make_fan(true);
    shape s;
    begin_shape(&s, *fan_points, 3 * BLADES, NULL, 0);
    assert_int_equal(dynmesh_surface_edge(s.surface, 7, 0).kind, DYNMESH_EDGE_SEAM);
    assert_small_edits_are_cheap(&s, 3 * 331);
    end_shape(&s);
}

TEST(a_huge_mesh_with_every_vertex_at_one_position_is_ordinary) {
    make_fan(false);
    memset(fan_points, 0, sizeof fan_points);
    shape s;
    begin_shape(&s, *fan_points, BLADES + 2, *fan_indices, 3 * BLADES);
    assert_small_edits_are_cheap(&s, 331);
    end_shape(&s);
}

TEST(growing_by_small_steps_never_reads_the_whole_mesh_again) {
    enum { START = 3000, STEP = 30 };
    make_fan(true);
    shape s;
    begin_shape(&s, *fan_points, START, NULL, 0);
    for (uint32_t count = START; count < 8 * START; count += STEP) {
        dynmesh_edit *edit;
        assert_ok(dynmesh_edit_begin(s.mesh, &edit, NULL));
        assert_ok(dynmesh_edit_resize(edit, count + STEP, 0));
        assert_ok(dynmesh_edit_copy_vertices(edit, 0, count, STEP, fan_points[count], 0));
        assert_ok(dynmesh_surface_sync_edit(s.surface, edit, NULL));
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    sync_and_compare(s.surface, s.mesh);
    dynmesh_surface_counters counters = dynmesh_surface_get_counters(s.surface);
    assert_int_equal(counters.builds, 1);
    assert_in_range(counters.elements_compared, 7 * START, 5 * 7 * START);
    end_shape(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_edge_is_told_apart),
        cmocka_unit_test(a_surface_outlives_its_mesh_and_asking_allocates_nothing),
        cmocka_unit_test(the_hub_of_a_huge_fan_moves_at_the_cost_of_one_vertex),
        cmocka_unit_test(one_of_a_huge_soups_copies_moves_at_the_cost_of_one_vertex),
        cmocka_unit_test(a_huge_mesh_with_every_vertex_at_one_position_is_ordinary),
        cmocka_unit_test(growing_by_small_steps_never_reads_the_whole_mesh_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
