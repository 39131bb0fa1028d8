// Real models, with their seams, hard edges and stray triangles.
#include "naive.h"
#include "support/assets.h"
#include "support/random.h"

typedef struct loaded {
    asset file;
    dynmesh_mesh *mesh;
    dynmesh_surface *surface;
} loaded;

static loaded load(const char *path) {
    loaded m = {.file = asset_load(path)};
    assert_ok(dynmesh_create(&m.file.desc, &m.mesh, NULL));
    assert_ok(dynmesh_surface_create(NULL, &m.surface, NULL));
    sync_and_compare(m.surface, m.mesh);
    return m;
}

static void unload(loaded *m) {
    dynmesh_surface_destroy(m->surface);
    dynmesh_destroy(m->mesh);
    asset_free(&m->file);
}

static uint32_t count_sides(const loaded *m, dynmesh_edge_kind kind) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < m->file.desc.index_count; at++) {
        count += dynmesh_surface_edge(m->surface, at / 3, at % 3).kind == kind;
    }
    return count;
}

static void nudge_with_copies(const loaded *m, dynmesh_edit *edit, uint32_t vertex, rng *r) {
    uint32_t copies[256];
    uint32_t count = dynmesh_surface_twins(m->surface, vertex, COUNT_OF(copies), copies);
    assert_in_range(count, 1, COUNT_OF(copies));
    float position[4];
    assert_ok(dynmesh_edit_read_attribute(edit, DYNMESH_POSITION, vertex, 1, position));
    position[1] += random_between(r, 0.01F, 0.02F);
    for (uint32_t i = 0; i < count; i++) {
        assert_ok(dynmesh_edit_write_attribute(edit, DYNMESH_POSITION, copies[i], 1, position));
    }
}

TEST(moving_vertices_with_their_copies_opens_no_seam) {
    const char *paths[] = {ASSET_ALL};
    rng r = {5};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        loaded m = load(paths[i]);
        uint32_t borders = count_sides(&m, DYNMESH_EDGE_BORDER);
        uint32_t seams = count_sides(&m, DYNMESH_EDGE_SEAM);
        dynmesh_edit *edit;
        assert_ok(dynmesh_edit_begin(m.mesh, &edit, NULL));
        for (uint32_t dab = 0; dab < 40; dab++) {
            nudge_with_copies(&m, edit, random_below(&r, m.file.desc.vertex_count), &r);
            assert_ok(dynmesh_surface_sync_edit(m.surface, edit, NULL));
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        sync_and_compare(m.surface, m.mesh);
        assert_int_equal(count_sides(&m, DYNMESH_EDGE_BORDER), borders);
        assert_int_equal(count_sides(&m, DYNMESH_EDGE_SEAM), seams);
        unload(&m);
    }
}

TEST(a_textured_box_is_closed_with_a_seam_along_each_edge) {
    loaded m = load(ASSET_BOX);
    assert_int_equal(count_sides(&m, DYNMESH_EDGE_SEAM), 2 * 12);
    assert_int_equal(count_sides(&m, DYNMESH_EDGE_INNER), 2 * 6);
    unload(&m);
}

TEST(both_sides_of_each_of_the_ducks_seams_split_at_one_position) {
    loaded m = load(ASSET_DUCK);
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(m.mesh, &edit, NULL));
    uint32_t first;
    require(dynmesh_edit_append_vertices(edit, 2, &first));
    uint32_t different_uvs = 0;
    for (uint32_t at = 0; at < m.file.desc.index_count; at++) {
        dynmesh_edge edge = dynmesh_surface_edge(m.surface, at / 3, at % 3);
        if (edge.kind != DYNMESH_EDGE_SEAM) {
            continue;
        }
        const uint32_t *here = &m.file.indices[at - at % 3];
        const uint32_t *there = &m.file.indices[(size_t)edge.triangle * 3];
        const uint32_t ours[2] = {here[at % 3], here[(at + 1) % 3]};
        const uint32_t theirs[2] = {there[edge.side], there[(edge.side + 1) % 3]};
        assert_ok(dynmesh_edit_interpolate_vertex(edit, first, ours, (float[]){0.3F, 0.7F}, 2));
        assert_ok(
            dynmesh_edit_interpolate_vertex(edit, first + 1, theirs, (float[]){0.7F, 0.3F}, 2));
        const asset_vertex *made = dynmesh_edit_read_vertices(edit, 0, first, 2);
        assert_memory_equal(made[0].position, made[1].position, sizeof made->position);
        different_uvs += made[0].uv[0] != made[1].uv[0];
    }
    require(different_uvs > 100);
    dynmesh_edit_abort(edit);
    unload(&m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moving_vertices_with_their_copies_opens_no_seam),
        cmocka_unit_test(a_textured_box_is_closed_with_a_seam_along_each_edge),
        cmocka_unit_test(both_sides_of_each_of_the_ducks_seams_split_at_one_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
