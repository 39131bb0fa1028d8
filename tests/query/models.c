// Every query against brute force, on real models.
#include "bench/geometry.h"
#include "fixture.h"
#include "sweeping.h"

static void check_model(geometry *model) {
    dynmesh_mesh *mesh = geometry_mesh(model);
    follower f;
    follower_start(&f, mesh);
    rng r = {1};
    require(check_sweeps(f.picker, &f.now, &r, 40) > 20);
    require(check_queries(f.picker, &f.now, &r, 20) > 5);
    follower_end(&f);
    dynmesh_destroy(mesh);
    geometry_free(model);
}

TEST(a_scanned_bunny_answers_as_brute_force) {
    geometry bunny;
    const char *missing = geometry_bunny(&bunny);
    if (missing) {
        FAIL("%s", missing);
    }
    check_model(&bunny);
}

TEST(a_spider_of_thin_parts_answers_as_brute_force) {
    const char *path = "/usr/share/assimp/models/OBJ/spider.obj";
    geometry spider;
    if (!geometry_load(path, &spider)) {
        FAIL("no %s: install assimp-testmodels", path);
    }
    check_model(&spider);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scanned_bunny_answers_as_brute_force),
        cmocka_unit_test(a_spider_of_thin_parts_answers_as_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
