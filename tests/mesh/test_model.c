// Random lives of a mesh against the full-copy model. `test_model SEED LIVES` tries others.
#include "driver.h"
#include "support/random.h"

static uint32_t first_seed = 1;
static uint32_t lives = 200;
static uint32_t seed_in_progress;

static void live(uint32_t most, uint32_t share) {
    outcomes seen = {0};
    for (uint32_t i = 0; i <= lives / share; i++) {
        seed_in_progress = first_seed + i;
        rng r = {(uint64_t)most << 32 | seed_in_progress};
        drive_mesh(&(choices){seeded_choice, &r}, most, 150, &seen);
    }
    seed_in_progress = 0;
    static const dynmesh_status expected[] = {
        DYNMESH_OK,        DYNMESH_BAD_ARGUMENT, DYNMESH_BAD_POSITION, DYNMESH_BAD_INDEX,
        DYNMESH_BAD_COUNT, DYNMESH_BAD_SUBMESH,  DYNMESH_STRAY_WRITE,  DYNMESH_OUT_OF_MEMORY,
        DYNMESH_STALE,     DYNMESH_CLOSED,
    };
    for (size_t i = 0; share == 1 && lives >= 200 && i < COUNT_OF(expected); i++) {
        if (!seen.commits[expected[i]]) {
            FAIL("no commit ended as %s", dynmesh_status_name(expected[i]));
        }
    }
}

static int name_the_seed(void **state __attribute__((unused))) {
    if (seed_in_progress) {
        print_error("with seed %u\n", seed_in_progress);
    }
    return 0;
}

TEST(meshes_of_a_few_vertices_match_the_model) {
    live(12, 2);
}

TEST(meshes_of_a_few_blocks_match_the_model) {
    live(200, 1);
}

TEST(meshes_of_thousands_of_vertices_match_the_model) {
    live(MODEL_MAX_COUNT, 6);
}

int main(int argc, char **argv) {
    if (argc == 3) {
        first_seed = (uint32_t)strtoul(argv[1], NULL, 10);
        lives = (uint32_t)strtoul(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(meshes_of_a_few_vertices_match_the_model, name_the_seed),
        cmocka_unit_test_teardown(meshes_of_a_few_blocks_match_the_model, name_the_seed),
        cmocka_unit_test_teardown(meshes_of_thousands_of_vertices_match_the_model, name_the_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
