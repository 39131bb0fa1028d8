// A scanned model goes through a distance field, and comes back.
#include "field.h"
#include "support/assets.h"

#include <dynmesh/query.h>

enum { CELLS = 48 };

static dynmesh_hit nearest(const dynmesh_picker *picker, const float point[3]) {
    dynmesh_hit hit;
    assert_ok(dynmesh_picker_closest_point(picker, point, INFINITY, &hit, NULL));
    require(hit.found);
    return hit;
}

// The scan has holes underneath, so several rays vote.
static bool is_inside(const dynmesh_picker *picker, const float point[3]) {
    int votes = 0;
    for (int way = 0; way < 5; way++) {
        dynmesh_ray ray = {.origin = {point[0], point[1], point[2]}};
        dynmesh_hit hit;
        ray.direction[way % 3] = way < 3 ? 1 : -1;
        assert_ok(dynmesh_picker_cast_ray(picker, &ray, &hit, NULL));
        votes += hit.found && hit.normal[way % 3] * ray.direction[way % 3] > 0;
    }
    return votes > 2;
}

// Moves the model to the middle of the cells, and gives its volume there, above its base.
static double fit(asset *model) {
    dynmesh_bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    float width = 0;
    for (size_t i = 0; i < (size_t)3 * model->desc.vertex_count; i++) {
        box.min[i % 3] = fminf(box.min[i % 3], model->vertices[i / 3].position[i % 3]);
        box.max[i % 3] = fmaxf(box.max[i % 3], model->vertices[i / 3].position[i % 3]);
        width = fmaxf(width, box.max[i % 3] - box.min[i % 3]);
    }
    for (size_t i = 0; i < (size_t)3 * model->desc.vertex_count; i++) {
        float *at = &model->vertices[i / 3].position[i % 3];
        *at = (*at - box.min[i % 3]) * (CELLS - 3) / width + 1.5F;
    }
    double volume = 0;
    for (size_t i = 0; i < model->desc.index_count; i += 3) {
        double corners[3][3];
        for (size_t j = 0; j < 9; j++) {
            corners[j / 3][j % 3] = model->vertices[model->indices[i + j / 3]].position[j % 3];
        }
        const double up = (corners[1][2] - corners[0][2]) * (corners[2][0] - corners[0][0]) -
                          (corners[1][0] - corners[0][0]) * (corners[2][2] - corners[0][2]);
        volume += up * (corners[0][1] + corners[1][1] + corners[2][1] - 3 * 1.5) / 6;
    }
    return volume;
}

TEST(the_bunny_keeps_its_shape_and_is_closed_at_any_levels) {
    asset model = asset_load(ASSET_BUNNY);
    const double volume = fit(&model);
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    assert_ok(dynmesh_create(&model.desc, &mesh, NULL));
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    const dynmesh_snapshot *scan = dynmesh_acquire(mesh);
    assert_ok(dynmesh_picker_sync(picker, scan, NULL, NULL));
    rng r = {1};
    field f = field_of_noise(&r, CELLS, CELLS, CELLS, 0);
    for (size_t i = 0; i < f.count; i++) {
        double at[3];
        field_place(&f, i, at);
        const float point[3] = {(float)at[0], (float)at[1], (float)at[2]};
        dynmesh_hit hit;
        assert_ok(dynmesh_picker_closest_point(picker, point, 2, &hit, NULL));
        f.values[i] = (hit.found ? hit.distance : 2) * (is_inside(picker, point) ? -1.0F : 1.0F);
    }
    const dynmesh_volume_desc desc = field_desc(&f);
    const dynmesh_snapshot *made = volume_of(&desc);
    double distance = 0;
    double agreement = 0;
    for (size_t i = 0; i < made->vertex_count; i++) {
        const rich_vertex *v = (const rich_vertex *)made->vertices[0] + i;
        const dynmesh_hit hit = nearest(picker, v->position);
        distance += hit.distance;
        for (size_t axis = 0; axis < 3; axis++) {
            agreement += (double)hit.normal[axis] * v->normal[axis];
        }
    }
    assert_within(distance / made->vertex_count, 0, 0.05);
    assert_within(agreement / made->vertex_count, 1, 0.03);
    assert_within(judge_volume(&desc).volume / volume, 1, 0.02);
    for (int turn = 0; turn < 20; turn++) {
        uint8_t all[8];
        for (size_t i = 0; i < 8; i++) {
            all[i] = (uint8_t)random_below(&r, 3);
        }
        assert_within(judge_chunks(&f, all).volume / volume, 1, 0.12);
    }
    dynmesh_release(made);
    dynmesh_release(scan);
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
    field_free(&f);
    asset_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bunny_keeps_its_shape_and_is_closed_at_any_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
