// Random calls on small meshes. `test-topology-random FIRST COUNT` runs other seeds.
#include "support/random.h"
#include "twins.h"

static uint64_t first_seed = 1;
static uint64_t seed_count = OR_FEWER(300);
static uint64_t seed;

TEST(random_calls_keep_the_rules_whatever_the_topology_has_seen_before) {
    tally seen = {0};
    for (seed = first_seed; seed < first_seed + seed_count; seed++) {
        rng r = {seed};
        drive_shape(&(choices){seeded_choice, &r}, 70, &seen);
    }
    for (int v = 0; v < VERB_COUNT; v++) {
        require(seen.done[v] >= seed_count / 2);
    }
    require(seed_count < 10 || (seen.declined[SPLIT] && seen.declined[COLLAPSE] &&
                                seen.declined[FLIP] && seen.refusals && seen.rebuilds));
}

int main(int argc, char **argv) {
    if (argc == 3) {
        first_seed = strtoul(argv[1], NULL, 10);
        seed_count = strtoul(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_keep_the_rules_whatever_the_topology_has_seen_before),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (failed) {
        print_error("at seed %u\n", (unsigned)seed);
    }
    return failed;
}
