// Runs random bytes as call sequences. `calls-seeds FOLDER` also saves them, for the fuzzer.
#include "calls.h"

#include "support/random.h"

#include <stdio.h>

enum { SEEDS = 128, SIZE_STEP = 16 };

static const char *folder;

static void save(const uint8_t *bytes, size_t size, unsigned number) {
    char path[4096];
    require(snprintf(path, sizeof path, "%s/seed-%u", folder, number) < (int)sizeof path);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        FAIL("cannot write %s", path);
    }
}

TEST(random_bytes_make_calls_that_match_the_model_and_reach_every_follower) {
    call_totals totals = {0};
    rng r = {1};
    for (unsigned number = 0; number < SEEDS; number++) {
        uint8_t bytes[SEEDS * SIZE_STEP];
        size_t size = (size_t)number * SIZE_STEP;
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (uint8_t)random_bits(&r);
        }
        if (folder) {
            save(bytes, size, number);
        }
        fuzz_calls(bytes, size, &totals);
    }
    require(totals.alone.commits[DYNMESH_OK] && totals.alone.commits[DYNMESH_STALE]);
    require(totals.uploads && totals.syncs && totals.patches && totals.undos && totals.shortages);
    require(totals.carves);
    for (int v = 0; v < VERB_COUNT; v++) {
        require(totals.topology.done[v]);
    }
}

int main(int argc, char **argv) {
    folder = argc > 1 ? argv[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_bytes_make_calls_that_match_the_model_and_reach_every_follower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
