// Pickers and normals find a triangle's submesh through one kind of map.
#include "../../src/query/picker.h"
#include "fixture.h"

#include <dynmesh/normals.h>

static const vec ORIGIN = {0, 0, 0};

static void commit_submeshes(dynmesh_mesh *mesh, const dynmesh_submesh *parts, uint32_t count) {
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_set_submeshes(edit, parts, count));
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

TEST(a_hit_names_the_first_submesh_that_holds_it_however_they_are_arranged) {
    enum { SIDE = 12, TRIANGLES = 2 * SIDE * SIDE, MOST = 300 };
    rng r = {9};
    dynmesh_mesh *mesh = make_grid(SIDE, 1, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t step = 0; step < 40; step++) {
        dynmesh_submesh parts[MOST];
        uint32_t count = 1 + random_below(&r, step % 2 ? MOST : 20);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t first = random_below(&r, TRIANGLES);
            uint32_t size = random_below(&r, dm_min(TRIANGLES - first + 1, 2 + step * i / 8));
            if (step % 8 == 0) { // each is around the one before, which makes the most pieces
                first = TRIANGLES / 2 - i;
                size = 2 * i + 1;
            }
            parts[i] = (dynmesh_submesh){.first = 3 * first, .count = 3 * size};
        }
        commit_submeshes(mesh, parts, count);
        follow(&f, mesh);
        for (uint32_t t = 0; t < TRIANGLES; t++) {
            float sum[3] = {0};
            for (int i = 0; i < 9; i++) {
                sum[i % 3] += f.now.positions[f.now.triangles[t].vertices[i / 3]][i % 3];
            }
            const dynmesh_ray ray = {.origin = {sum[0] / 3, 1, sum[2] / 3},
                                     .direction = {0, -1, 0}};
            assert_int_equal(check_ray(f.picker, &f.now, &ray).triangle, t);
        }
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(a_sync_reads_the_submeshes_only_if_they_have_changed) {
    dynmesh_mesh *mesh = make_grid(1, 1, ORIGIN, 0);
    commit_submeshes(mesh, (dynmesh_submesh[]){{.count = 0}, {.count = 6}}, 2);
    follower f;
    follower_start(&f, mesh);
    // A sync that filled the map again would put this right.
    f.picker->submeshes.spans[0].submesh = 7;
    dynmesh_edit *edit = begin_edit(mesh);
    move_vertex(edit, 0, (vec){0, 1, 0});
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follow(&f, mesh);
    assert_int_equal(f.picker->submeshes.spans[0].submesh, 7);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

// Folds a square along its split diagonal, and says whether the two sides were lit as one. The edit
// sets two submeshes unless `parts` is NULL.
static bool folds_smoothly(dynmesh_normals *normals, dynmesh_mesh *mesh,
                           const dynmesh_submesh *parts) {
    dynmesh_edit *edit = begin_edit(mesh);
    if (parts) {
        assert_ok(dynmesh_edit_set_submeshes(edit, parts, 2));
    }
    ((float *)dynmesh_edit_write_vertices(edit, 0, 5, 1))[2] = 1;
    assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    const float *floats = dynmesh_edit_read_vertices(edit, 0, 0, 6);
    bool smooth = floats[3] == floats[3 * 6 + 3];
    dynmesh_edit_abort(edit);
    return smooth;
}

TEST(normals_follow_the_submeshes_through_commits_and_aborted_edits) {
    const float vertices[6][6] = {{0, 0, 0, 0, 0, 1}, {0, 1, 0, 0, 0, 1}, {-1, 0, 0, 0, 0, 1},
                                  {0, 0, 0, 0, 0, 1}, {0, 1, 0, 0, 0, 1}, {1, 0, 0, 0, 0, 1}};
    const uint32_t indices[] = {0, 1, 2, 4, 3, 5};
    const dynmesh_submesh apart[] = {{.first = 3, .count = 3}, {.count = 6}};
    const dynmesh_submesh together[] = {{.count = 6}, {.first = 3, .count = 3}};
    const dynmesh_desc desc = {
        .layout = {.strides = {24},
                   .index_format = DYNMESH_INDEX_32,
                   .attributes = {{.semantic = DYNMESH_NORMAL, .offset = 12, .components = 3}}},
        .vertices = {vertices},
        .indices = indices,
        .vertex_count = 6,
        .index_count = 6};
    dynmesh_mesh *mesh;
    dynmesh_normals *normals;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    assert_ok(dynmesh_normals_create(NULL, &normals, NULL));
    commit_submeshes(mesh, apart, 2);
    assert_true(folds_smoothly(normals, mesh, NULL));
    assert_true(folds_smoothly(normals, mesh, NULL));
    assert_false(folds_smoothly(normals, mesh, together));
    assert_true(folds_smoothly(normals, mesh, NULL));
    commit_submeshes(mesh, together, 2);
    assert_false(folds_smoothly(normals, mesh, NULL));
    assert_true(folds_smoothly(normals, mesh, apart));
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hit_names_the_first_submesh_that_holds_it_however_they_are_arranged),
        cmocka_unit_test(a_sync_reads_the_submeshes_only_if_they_have_changed),
        cmocka_unit_test(normals_follow_the_submeshes_through_commits_and_aborted_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
