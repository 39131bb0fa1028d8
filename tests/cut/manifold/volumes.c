// For compare.mjs: prints a line of JSON for each model, with its corners, and with the planes of
// each cut and the volume that is left after it.
#include "../rig.h"
#include "support/assets.h"

static void print_numbers(const float *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("%s%.9g", i ? "," : "[", (double)numbers[i]);
    }
    printf("]");
}

static void print_cuts(const char *name, dynmesh_mesh *mesh, rng *r) {
    const setting plain = {0};
    uint32_t count;
    float *xyz = corners_of(mesh, &count);
    float size = (float)cbrt(survey_of(plain, mesh).volume);
    printf("{\"name\":\"%s\",\"corners\":", name);
    print_numbers(xyz, (size_t)3 * count);
    dynmesh_cutter *cutter = new_cutter();
    for (int n = 0; n < 8; n++) {
        dynmesh_convex shape;
        random_shape(r, xyz + (size_t)3 * random_below(r, count), size / 3, &shape);
        if (n < 7) {
            carve_mesh(cutter, mesh, &shape, CAPS);
        } else {
            dynmesh_mesh *sides[2];
            shape.plane_count = 1;
            slice_mesh(cutter, mesh, shape.planes[0], CAPS, sides);
            dynmesh_destroy(mesh);
            dynmesh_destroy(sides[1]);
            mesh = sides[0];
        }
        printf("%s{\"volume\":%.12g,\"planes\":", n ? "," : ",\"cuts\":[",
               survey_of(plain, mesh).volume);
        for (uint32_t i = 0; i < shape.plane_count; i++) {
            printf("%s[", i ? "," : "[");
            print_numbers(shape.planes[i].point, 3);
            printf(",");
            print_numbers(shape.planes[i].normal, 3);
            printf("]");
        }
        printf("]}");
    }
    printf("]}\n");
    dynmesh_cutter_destroy(cutter);
    dynmesh_destroy(mesh);
    free(xyz);
}

int main(void) {
    rng r = {1};
    print_cuts("pipe", model_of_round((setting){.turned = true}, 24, 3, 1, 0.5), &r);
    const char *const paths[] = {ASSET_BOX, ASSET_DUCK};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        asset model = asset_load(paths[i]);
        dynmesh_mesh *mesh;
        assert_ok(dynmesh_create(&model.desc, &mesh, NULL));
        print_cuts(strrchr(paths[i], '/') + 1, mesh, &r);
        asset_free(&model);
    }
    return 0;
}
