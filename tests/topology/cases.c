// Cases whose right answers are known.
#include "audience.h"
#include "judge.h"
#include "shapes.h"
#include "support/heap.h"

#include <dynmesh/normals.h>
#include <float.h>
#include <math.h>

static dynmesh_topology *topology;
static dynmesh_mesh *mesh;
static dynmesh_edit *edit;
static flat result;

static void start(dynmesh_mesh *made) {
    mesh = made;
    edit = open_edit(mesh);
    assert_ok(dynmesh_topology_create(NULL, &topology, NULL));
}

// Commits, and leaves the mesh in `result`.
static void finish(void) {
    assert_ok(dynmesh_edit_commit(edit, NULL));
    flat_free(&result);
    result = flat_of_mesh(mesh);
    dynmesh_topology_destroy(topology);
    dynmesh_destroy(mesh);
}

static answer on_edge(verb v, uint32_t triangle, uint32_t side, float fraction) {
    return judge_call(topology, edit,
                      &(call){.verb = v, .triangle = triangle, .side = side, .fraction = fraction});
}

static void assert_declined(verb v, uint32_t triangle, uint32_t side, const char *why) {
    const answer a = on_edge(v, triangle, side, 0.5F);
    assert_status(a.status, DYNMESH_DECLINED);
    assert_says(a.error, why);
}

static dynmesh_remesh_desc everywhere(float length, dynmesh_remesh_mode mode) {
    return (dynmesh_remesh_desc){
        .radius = FLT_MAX, .edge_length = length, .mode = mode, .max_operations = UINT32_MAX};
}

static dynmesh_remesh_result remesh(dynmesh_remesh_desc how) {
    return judge_call(topology, edit, &(call){.verb = REMESH, .remesh = how}).remeshed;
}

TEST(a_split_on_a_seam_between_materials_gives_each_side_its_own_vertex) {
    start(make_shape((recipe){.shape = CUBE, .packing = INTERLEAVED, .cells = 1, .submeshes = 6}));
    uint32_t vertex = on_edge(SPLIT, 0, 0, 0.25F).vertex;
    finish();
    require(result.vertex_count == 26 && vertex >= 24);
    require(same_point(result.points[24], result.points[25]));
    require(same_point(result.uvs[vertex], (float[3]){0.25F, 0}));
    require(same_point(result.uvs[49 - vertex], (float[3]){0, 0.25F}));
    for (uint32_t s = 0; s < 6; s++) {
        assert_int_equal(result.submeshes[s].count, s < 2 ? 9 : 6);
    }
}

TEST(a_split_between_bones_keeps_the_strongest_joints) {
    start(make_shape((recipe){.shape = SHEET, .packing = SKINNED, .cells = 1}));
    uint32_t vertex = on_edge(SPLIT, 0, 0, 0.4F).vertex;
    finish();
    // 0.36, 0.12 and 0.12 of joints 0, 10 and 20, and 0.24, 0.08 and 0.08 of 30, 40 and 50.
    const unsigned char *bytes = result.streams[0] + (size_t)8 * vertex;
    int weights[256] = {0};
    for (int i = 0; i < 4; i++) {
        weights[bytes[i]] += bytes[4 + i];
    }
    assert_int_equal(weights[0] + weights[10] + weights[20] + weights[30], 255);
    require(abs(weights[0] - 109) <= 1 && abs(weights[30] - 73) <= 1 && abs(weights[10] - 36) <= 1);
}

TEST(a_tetrahedron_declines_every_collapse_and_flip_and_the_edit_goes_on) {
    static const float points[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const uint32_t triangles[][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}};
    start(make_bare_mesh(points, 4, triangles, 4));
    for (uint32_t i = 0; i < 12; i++) {
        assert_declined(COLLAPSE, i / 3, i % 3, "lose a part");
        assert_declined(FLIP, i / 3, i % 3, "an edge already");
    }
    assert_ok(on_edge(SPLIT, 0, 0, 0.5F).status);
    finish();
    assert_int_equal(result.triangle_count, 6);
}

TEST(a_flip_turns_a_square_and_declines_a_dart_a_border_and_a_material_border) {
    static const float dart[][3] = {{0, 0, 0}, {1, 0, 0}, {2, 1, 0}, {2, -1, 0}};
    static const uint32_t triangles[][3] = {{0, 1, 2}, {1, 0, 3}};
    start(make_bare_mesh(dart, 4, triangles, 2));
    assert_declined(FLIP, 0, 0, "fold");
    assert_declined(FLIP, 0, 1, "two triangles");
    finish();
    start(make_shape((recipe){.shape = SHEET, .cells = 1, .submeshes = 2}));
    assert_declined(FLIP, 0, 2, "submeshes");
    assert_ok(dynmesh_edit_set_submeshes(edit, NULL, 0));
    assert_ok(on_edge(FLIP, 0, 2, 0).status);
    finish();
    for (uint32_t t = 0; t < 2; t++) { // each has vertices 1 and 2, and one of 0 and 3
        const uint32_t *v = result.triangles[t];
        double face[3];
        require(((1U << v[0] | 1U << v[1] | 1U << v[2]) & 6) == 6);
        require(face_of(&result, t, face) == 0.5 && face[2] > 0);
    }
}

TEST(the_hub_of_a_large_fan_stays_where_it_is) {
    enum { SPOKES = 100 };
    float points[SPOKES + 1][3] = {{0}};
    uint32_t triangles[SPOKES][3] = {{0}};
    for (uint32_t i = 0; i < SPOKES; i++) {
        points[1 + i][0] = cosf(6.2831853F * (float)i / SPOKES);
        points[1 + i][1] = sinf(6.2831853F * (float)i / SPOKES);
        triangles[i][1] = 1 + i;
        triangles[i][2] = 1 + (i + 1) % SPOKES;
    }
    start(make_bare_mesh((const float(*)[3])points, SPOKES + 1, (const uint32_t(*)[3])triangles,
                         SPOKES));
    assert_declined(COLLAPSE, 0, 0, "held");
    assert_ok(on_edge(COLLAPSE, 0, 1, 0.5F).status);
    finish();
}

TEST(removing_the_triangles_of_the_highest_vertex_shrinks_the_bounds) {
    static const float points[][3] = {{0, 0, 9}, {1, 0, 0}, {0, 1, 0}, {1, 1, 1}};
    static const uint32_t triangles[][3] = {{0, 1, 2}, {2, 1, 3}};
    start(make_bare_mesh(points, 4, triangles, 2));
    assert_ok(dynmesh_topology_remove_triangles(topology, edit, (uint32_t[]){0, 0}, 2, NULL));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    edit = open_edit(mesh);
    require(dynmesh_edit_base(edit)->bounds.max[2] == 1);
    finish();
    require(result.vertex_count == 3 && result.triangle_count == 1);
}

TEST(a_remeshed_sheet_keeps_its_outline_its_materials_and_its_texture) {
    start(make_shape((recipe){.shape = SHEET, .packing = INTERLEAVED, .cells = 6, .submeshes = 4}));
    require(remesh(everywhere(0.04F, DYNMESH_REFINE_AND_DECIMATE)).slides > 0);
    require(remesh(everywhere(0.11F, DYNMESH_REFINE_AND_DECIMATE)).collapses > 300);
    finish();
    double areas[4] = {0};
    for (uint32_t t = 0; t < result.triangle_count; t++) {
        double face[3];
        if (result.owners[t] != DYNMESH_NONE) {
            areas[result.owners[t]] += face_of(&result, t, face);
            require(face[2] > 0);
        }
    }
    for (uint32_t s = 0; s < 4; s++) {
        require(fabs(areas[s] - 0.25) < 1e-5);
    }
    for (uint32_t v = 0; v < result.vertex_count; v++) {
        require(distance_between(result.points[v], result.uvs[v]) < 1e-5);
    }
}

static uint32_t count_border_sides(void) {
    dynmesh_surface *surface;
    assert_ok(dynmesh_surface_create(NULL, &surface, NULL));
    assert_ok(dynmesh_surface_sync_edit(surface, edit, NULL));
    uint32_t count = 0;
    for (uint32_t corner = 0; corner < dynmesh_edit_index_count(edit); corner++) {
        count += dynmesh_surface_edge(surface, corner / 3, corner % 3).kind == DYNMESH_EDGE_BORDER;
    }
    dynmesh_surface_destroy(surface);
    return count;
}

TEST(a_remesh_can_keep_open_borders_and_declines_a_budget_of_nothing) {
    start(make_shape((recipe){.shape = SHEET, .packing = INTERLEAVED, .cells = 8}));
    dynmesh_remesh_desc how = everywhere(0.05F, DYNMESH_REFINE_AND_DECIMATE);
    how.max_operations = 0;
    assert_status(dynmesh_topology_remesh(topology, edit, &how, NULL, NULL), DYNMESH_DECLINED);
    how.max_operations = UINT32_MAX;
    how.keep_borders = true;
    require(remesh(how).splits > 0);
    assert_int_equal(count_border_sides(), 32);
    how.edge_length = 30;
    require(remesh(how).collapses > 0);
    assert_int_equal(count_border_sides(), 32);
    finish();
}

TEST(a_part_that_is_scaled_to_nothing_is_left_alone) {
    enum { CORNERS = 6000 };
    static const float origin[CORNERS * 3];
    static uint32_t indices[CORNERS];
    for (uint32_t i = 0; i < CORNERS; i++) {
        indices[i] = i;
    }
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout.index_format = DYNMESH_INDEX_32,
                                             .vertices = {origin},
                                             .indices = indices,
                                             .vertex_count = CORNERS,
                                             .index_count = CORNERS},
                             &mesh, NULL));
    start(mesh);
    const dynmesh_remesh_desc how = everywhere(1, DYNMESH_REFINE_AND_DECIMATE);
    dynmesh_remesh_result done;
    assert_ok(dynmesh_topology_remesh(topology, edit, &how, &done, NULL));
    require(done.finished && done.splits + done.collapses + done.flips + done.slides == 0);
    finish();
}

TEST(a_cube_is_decimated_to_twelve_triangles_and_no_further) {
    start(make_shape((recipe){.shape = CUBE, .packing = SKINNED, .cells = 4}));
    for (int i = 0; i < 3; i++) {
        (void)remesh(everywhere(5, DYNMESH_DECIMATE));
    }
    finish();
    require(result.triangle_count == 12 && result.vertex_count == 24);
    for (uint32_t t = 0; t < 12; t++) {
        require(face_of(&result, t, (double[3]){0}) == 0.5);
    }
}

TEST(refining_in_small_budgets_ends_with_no_long_edge) {
    start(make_shape((recipe){.shape = TORUS, .packing = INTERLEAVED, .cells = 5, .submeshes = 3}));
    dynmesh_remesh_desc how = everywhere(0.1F, DYNMESH_REFINE);
    how.max_operations = 40;
    uint32_t calls = 1;
    for (; !remesh(how).finished; calls++) {
        require(calls < 100);
    }
    finish();
    require(calls > 3);
    for (uint32_t i = 0; i < 3 * result.triangle_count; i++) {
        const uint32_t *v = result.triangles[i / 3];
        require(distance_between(result.points[v[i % 3]], result.points[v[(i + 1) % 3]]) < 0.13334);
    }
}

TEST(seeds_keep_a_remesh_to_the_part_that_they_are_on) {
    static const float points[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0},
                                      {0, 0, 1}, {1, 0, 1}, {0, 1, 1}};
    static const uint32_t triangles[][3] = {{0, 1, 2}, {3, 4, 5}};
    start(make_bare_mesh(points, 6, triangles, 2));
    dynmesh_remesh_desc how = everywhere(0.2F, DYNMESH_REFINE_AND_DECIMATE);
    how.seed_triangles = (uint32_t[]){1};
    how.seed_count = 1;
    uint32_t listed = remesh(how).vertex_count;
    finish();
    require(listed > 10 && listed == result.vertex_count - 3);
    for (uint32_t v = 3; v < result.vertex_count; v++) {
        require(result.points[v][2] == 1);
    }
}

TEST(a_large_submesh_grows_without_moving_many_triangles) {
    start(make_shape((recipe){.shape = SHEET, .cells = 48, .submeshes = 4}));
    for (uint32_t i = 0; i < 40; i++) {
        require(on_edge(SPLIT, 100 * i + 50, 1, 0.5F).event_count < 250);
    }
    finish();
}

TEST(a_mesh_that_outgrows_16_bits_is_widened_or_refused_with_the_remedy) {
    mesh = make_shape((recipe){.shape = SHEET, .cells = 254, .submeshes = 2, .narrow = true});
    audience *followers = audience_create(mesh);
    call dab = {.verb = REMESH, .remesh = everywhere(0.002F, DYNMESH_REFINE)};
    dab.remesh.radius = 0.1F;
    start(mesh);
    const answer refused = make_call(topology, edit, &dab);
    assert_status(refused.status, DYNMESH_TOO_LARGE);
    assert_says(refused.error, "`widen`");
    assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_TOO_LARGE);
    dynmesh_topology_destroy(topology);

    assert_ok(dynmesh_topology_create(&(dynmesh_topology_desc){.widen = true}, &topology, NULL));
    edit = open_edit(mesh);
    (void)judge_call(topology, edit, &dab);
    require(dynmesh_edit_vertex_count(edit) > 65536);
    assert_int_equal(dynmesh_edit_layout(edit)->index_format, DYNMESH_INDEX_32);
    assert_ok(dynmesh_edit_commit(edit, NULL));
    audience_check(followers);
    audience_undo_and_destroy(followers);
    edit = open_edit(mesh);
    assert_ok(make_call(topology, edit, &dab).status);
    finish();
}

TEST(refining_and_decimating_one_spot_for_ever_takes_bounded_room) {
    test_heap heap = {0};
    const dynmesh_allocator allocator = heap_allocator(&heap);
    mesh = make_shape((recipe){TORUS, INTERLEAVED, 12, 4, true, allocator});
    assert_ok(
        dynmesh_topology_create(&(dynmesh_topology_desc){.allocator = allocator}, &topology, NULL));
    size_t early_bytes = 0;
    uint32_t early_indices = 0;
    uint32_t collapses = 0;
    for (uint32_t i = 0; i < OR_FEWER(20000); i++) {
        dynmesh_remesh_desc how = everywhere(i % 2 ? 0.25F : 0.1F, i % 2 ? DYNMESH_DECIMATE : 0);
        how.center[0] = 0.7F;
        how.radius = i % 2 ? 0.4F : 0.1F;
        dynmesh_remesh_result done;
        edit = open_edit(mesh);
        assert_ok(dynmesh_topology_remesh(topology, edit, &how, &done, NULL));
        collapses += done.collapses;
        early_indices = i < 100 ? dynmesh_edit_index_count(edit) : early_indices;
        require(dynmesh_edit_index_count(edit) <= 2 * early_indices);
        require(dynmesh_edit_vertex_count(edit) < 400);
        assert_ok(dynmesh_edit_commit(edit, NULL));
        early_bytes = i < 100 ? heap.live_bytes : early_bytes;
        require(heap.live_bytes <= 2 * early_bytes);
    }
    require(collapses >= OR_FEWER(10000));
    edit = open_edit(mesh);
    finish();
    const census c = take_census(&result);
    require(c.manifold && c.euler == 0 && c.open_edges == 0);
    assert_heap_empty(&heap);
}

TEST(normals_on_a_shared_surface_follow_each_dab) {
    mesh =
        make_shape((recipe){.shape = TORUS, .packing = INTERLEAVED, .cells = 24, .submeshes = 3});
    dynmesh_normals *normals[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(dynmesh_normals_create(&(dynmesh_normals_desc){.weld = true}, &normals[i], NULL));
    }
    const dynmesh_topology_desc desc = {.surface = dynmesh_normals_surface(normals[0])};
    assert_ok(dynmesh_topology_create(&desc, &topology, NULL));
    for (uint32_t i = 0; i < 60; i++) {
        edit = open_edit(mesh);
        assert_ok(i ? DYNMESH_OK : dynmesh_normals_recompute(normals[0], edit, NULL, NULL));
        dynmesh_remesh_desc how = everywhere(i % 3 ? 0.05F : 0.15F, DYNMESH_REFINE_AND_DECIMATE);
        how.center[0] = 0.7F * cosf((float)i / 5);
        how.center[1] = 0.7F * sinf((float)i / 5);
        how.radius = 0.15F;
        assert_ok(dynmesh_topology_remesh(topology, edit, &how, NULL, NULL));
        assert_ok(dynmesh_normals_update(normals[0], edit, NULL, NULL));
        assert_ok(dynmesh_edit_commit(edit, NULL));
        edit = open_edit(mesh);
        assert_ok(dynmesh_normals_recompute(normals[1], edit, NULL, NULL));
        const dynmesh_snapshot *base = dynmesh_edit_base(edit);
        const float *updated = base->vertices[0];
        const float *right = dynmesh_edit_read_vertices(edit, 0, 0, base->vertex_count);
        for (size_t v = 0; v < base->vertex_count; v++) {
            require(distance_between(updated + 8 * v + 3, right + 8 * v + 3) < 1e-4);
        }
        dynmesh_edit_abort(edit);
    }
    edit = open_edit(mesh);
    finish();
    dynmesh_normals_destroy(normals[0]);
    dynmesh_normals_destroy(normals[1]);
}

TEST(compacting_keeps_a_shaded_mesh_shaded_unless_the_edit_changed_its_shape) {
    for (int moves = 0; moves < 2; moves++) {
        start(make_shape((recipe){.shape = FLAWED, .packing = INTERLEAVED, .cells = 3}));
        if (moves) {
            assert_ok(dynmesh_edit_write_attribute(edit, DYNMESH_POSITION, 0, 1, (float[4]){-1}));
        }
        assert_ok(dynmesh_topology_compact(topology, edit, NULL, NULL));
        assert_ok(dynmesh_edit_commit(edit, NULL));
        edit = open_edit(mesh);
        assert_int_equal(dynmesh_edit_base(edit)->shaded_version, moves ? 1 : 2);
        finish();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_on_a_seam_between_materials_gives_each_side_its_own_vertex),
        cmocka_unit_test(a_split_between_bones_keeps_the_strongest_joints),
        cmocka_unit_test(a_tetrahedron_declines_every_collapse_and_flip_and_the_edit_goes_on),
        cmocka_unit_test(a_flip_turns_a_square_and_declines_a_dart_a_border_and_a_material_border),
        cmocka_unit_test(the_hub_of_a_large_fan_stays_where_it_is),
        cmocka_unit_test(removing_the_triangles_of_the_highest_vertex_shrinks_the_bounds),
        cmocka_unit_test(a_remeshed_sheet_keeps_its_outline_its_materials_and_its_texture),
        cmocka_unit_test(a_remesh_can_keep_open_borders_and_declines_a_budget_of_nothing),
        cmocka_unit_test(a_part_that_is_scaled_to_nothing_is_left_alone),
        cmocka_unit_test(a_cube_is_decimated_to_twelve_triangles_and_no_further),
        cmocka_unit_test(refining_in_small_budgets_ends_with_no_long_edge),
        cmocka_unit_test(seeds_keep_a_remesh_to_the_part_that_they_are_on),
        cmocka_unit_test(a_large_submesh_grows_without_moving_many_triangles),
        cmocka_unit_test(a_mesh_that_outgrows_16_bits_is_widened_or_refused_with_the_remedy),
        cmocka_unit_test(refining_and_decimating_one_spot_for_ever_takes_bounded_room),
        cmocka_unit_test(normals_on_a_shared_surface_follow_each_dab),
        cmocka_unit_test(compacting_keeps_a_shaded_mesh_shaded_unless_the_edit_changed_its_shape),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    flat_free(&result);
    return failed;
}
