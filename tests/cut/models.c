// Slices and carves of real models.
#include "rig.h"
#include "support/assets.h"

static const setting plain;

static void random_point_of(rng *r, const asset *model, float *point) {
    memcpy(point, model->vertices[random_below(r, model->desc.vertex_count)].position, 12);
}

static void cut_model(const char *path, rng *r) {
    asset model = asset_load(path);
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&model.desc, &mesh, NULL));
    const survey whole = survey_of(plain, mesh);
    double size = sqrt(whole.area / 6);
    double slack = 1e-5 * size * size * size;
    dynmesh_cutter *cutter = new_cutter();
    print_message("%s is %s\n", strrchr(path, '/') + 1, whole.closed ? "closed" : "open");
    for (int n = 0; n < 3; n++) {
        dynmesh_plane plane = {.normal = {1, (float)n, n ? random_between(r, -1, 1) : 0}};
        random_point_of(r, &model, plane.point);
        dynmesh_mesh *sides[2];
        slice_mesh(cutter, mesh, plane, CAPS, sides);
        const survey a = survey_of(plain, sides[0]);
        const survey b = survey_of(plain, sides[1]);
        require(!whole.closed || (a.closed && b.closed));
        assert_about(a.volume + b.volume, whole.volume, slack);
        assert_about(a.area - a.cap_area + b.area - b.cap_area, whole.area, 1e-5 * whole.area);
        dynmesh_destroy(sides[0]);
        dynmesh_destroy(sides[1]);
    }
    for (int n = 0; n < 20; n++) {
        float center[3];
        random_point_of(r, &model, center);
        dynmesh_convex shape;
        random_shape(r, center, (float)size / 20, &shape);
        bool checks = whole.closed && n % 10 == 9;
        double expected =
            checks ? survey_of(plain, mesh).volume - volume_within(plain, mesh, &shape) : 0;
        carve_mesh(cutter, mesh, &shape, CAPS);
        require(!carve_mesh(cutter, mesh, &shape, CAPS));
        if (checks) {
            const survey found = survey_of(plain, mesh);
            require(found.closed);
            assert_about(found.volume, expected, slack / 10);
        }
    }
    dynmesh_cutter_destroy(cutter);
    dynmesh_destroy(mesh);
    asset_free(&model);
}

TEST(real_models_keep_their_surface_volume_and_closedness) {
    const char *const paths[] = {ASSET_ALL};
    rng r = {1};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        cut_model(paths[i], &r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_models_keep_their_surface_volume_and_closedness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
