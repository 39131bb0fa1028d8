// sculpt's brush, on a sheet made of two meshes that meet along x = 0.
#include "support/test.h"

#include "strokes.h"

enum { SIDE = 24, VERTICES = SIDE * SIDE, INDICES = (SIDE - 1) * (SIDE - 1) * 6 };

static model_mesh half_sheet(int first_column) {
    model_mesh mesh = {
        .positions = calloc(VERTICES, sizeof(vec3s)),
        .indices = calloc(INDICES, sizeof(uint32_t)),
        .vertex_count = VERTICES,
    };
    require(mesh.positions != NULL && mesh.indices != NULL);
    for (uint32_t v = 0; v < VERTICES; v++) {
        int column = (int)v % SIDE;
        int row = (int)v / SIDE;
        float x = (float)(first_column + column) / 64;
        mesh.positions[v] = (vec3s){{x, fabsf(x) / 2, (float)row / 64}};
        if (column < SIDE - 1 && row < SIDE - 1) {
            const uint32_t quad[] = {v, v + SIDE, v + 1, v + 1, v + SIDE, v + SIDE + 1};
            memcpy(&mesh.indices[mesh.index_count], quad, sizeof quad);
            mesh.index_count += 6;
        }
    }
    return mesh;
}

static scene create_sheet(void) {
    model source = {calloc(2, sizeof(model_mesh)), 2};
    require(source.meshes != NULL);
    source.meshes[0] = half_sheet(1 - SIDE);
    source.meshes[1] = half_sheet(0);
    scene sheet;
    require(scene_create(&sheet, &source));
    model_free(&source);
    return sheet;
}

static void sculpt(const scene *sheet) {
    strokes script = {.style = {.radius = 0.12F, .strength = 0.002F}};
    brush *tool = brush_create(sheet);
    for (int i = 0; i < 200; i++) {
        dab touch = strokes_next(&script, sheet);
        assert_ok(brush_apply(tool, &touch, NULL));
    }
    brush_destroy(tool);
}

static vec3s position(const dynmesh_snapshot *mesh, uint32_t v) {
    return ((const vec3s *)mesh->vertices[POSITION_STREAM])[v];
}

TEST(vertices_that_coincide_across_meshes_move_together) {
    scene sheet = create_sheet();
    const dynmesh_snapshot *before[2];
    const dynmesh_snapshot *after[2];
    for (int i = 0; i < 2; i++) {
        before[i] = dynmesh_acquire(sheet.parts[i].mesh);
    }
    sculpt(&sheet);
    for (int i = 0; i < 2; i++) {
        after[i] = dynmesh_acquire(sheet.parts[i].mesh);
    }
    int moved = 0;
    for (uint32_t a = 0; a < VERTICES; a++) {
        for (uint32_t b = 0; b < VERTICES; b++) {
            if (glms_vec3_eqv(position(before[0], a), position(before[1], b))) {
                assert_true(glms_vec3_eqv(position(after[0], a), position(after[1], b)));
                moved += !glms_vec3_eqv(position(before[0], a), position(after[0], a));
            }
        }
    }
    assert_in_range(moved, SIDE / 2, SIDE);
    for (int i = 0; i < 2; i++) {
        dynmesh_release(before[i]);
        dynmesh_release(after[i]);
    }
    scene_destroy(&sheet);
}

TEST(normals_after_many_dabs_equal_a_whole_recompute) {
    scene sheet = create_sheet();
    sculpt(&sheet);
    const dynmesh_snapshot *now = dynmesh_acquire(sheet.parts[1].mesh);
    const uint32_t *indices = now->indices;
    vec3s sums[VERTICES] = {0};
    for (uint32_t i = 0; i < INDICES; i++) {
        const uint32_t *triangle = &indices[i - i % 3];
        vec3s corner = position(now, indices[i]);
        vec3s next = glms_vec3_sub(position(now, triangle[(i + 1) % 3]), corner);
        vec3s previous = glms_vec3_sub(position(now, triangle[(i + 2) % 3]), corner);
        sums[indices[i]] = glms_vec3_add(sums[indices[i]], glms_vec3_cross(next, previous));
    }
    const vec3s *kept = now->vertices[NORMAL_STREAM];
    for (uint32_t v = 0; v < VERTICES; v++) {
        assert_true(glms_vec3_distance(kept[v], glms_vec3_normalize(sums[v])) < 1e-4F);
    }
    dynmesh_release(now);
    scene_destroy(&sheet);
}

TEST(a_dab_that_one_mesh_cannot_take_changes_neither) {
    scene sheet = create_sheet();
    uint64_t commits = scene_count_commits(&sheet).commits;
    brush *tool = brush_create(&sheet);
    dab touch = {.radius = 0.1F, .push = {{0, 0.01F, 0}}};
    dynmesh_edit *other = NULL;
    assert_ok(dynmesh_edit_begin(sheet.parts[1].mesh, &other, NULL));
    assert_status(brush_apply(tool, &touch, NULL), DYNMESH_BUSY);
    assert_int_equal(scene_count_commits(&sheet).commits, commits);
    dynmesh_edit_abort(other);
    assert_ok(brush_apply(tool, &touch, NULL));
    assert_int_equal(scene_count_commits(&sheet).commits, commits + 2);
    brush_destroy(tool);
    scene_destroy(&sheet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vertices_that_coincide_across_meshes_move_together),
        cmocka_unit_test(normals_after_many_dabs_equal_a_whole_recompute),
        cmocka_unit_test(a_dab_that_one_mesh_cannot_take_changes_neither),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
