// The conformance kit passes sound hosts, and names the one rule that a flawed host breaks.
#include "flawed.h"
#include "support/heap.h"
#include "support/test.h"

static const dynmesh_allocator default_allocator;
static const dynmesh_gpu_limits no_limits;

static dynmesh_status read_recorder(void *user, void *handle, uint32_t array, size_t size,
                                    void *bytes, dynmesh_error *error) {
    return dynmesh_recorder_read(user, handle, array, 0, size, bytes, error);
}

static dynmesh_status begin_recorder_frame(void *user, uint64_t frame, dynmesh_error *error) {
    (void)error;
    dynmesh_recorder_set_frame(user, frame, frame - 1);
    return DYNMESH_OK;
}

static dynmesh_status end_recorder_frame(void *user, uint64_t frame, dynmesh_error *error) {
    dynmesh_recorder_set_frame(user, frame, frame);
    return dynmesh_recorder_violation(user, error);
}

static dynmesh_conformance_desc recorder_desc(dynmesh_gpu_limits limits) {
    dynmesh_recorder *recorder;
    assert_ok(dynmesh_recorder_create(&(dynmesh_recorder_desc){.limits = limits}, &recorder, NULL));
    return (dynmesh_conformance_desc){.host = dynmesh_recorder_host(recorder),
                                      .read = read_recorder,
                                      .begin_frame = begin_recorder_frame,
                                      .end_frame = end_recorder_frame,
                                      .user = recorder};
}

// The recorder refuses calls outside its limits, so this also shows that the kit keeps to them.
TEST(the_recorder_passes_under_every_mix_of_limits) {
    const uint32_t frozen[] = {0, 1, 2, 1U << DYNMESH_INDICES, (1U << DYNMESH_MAX_ARRAYS) - 1};
    for (uint32_t mix = 0; mix < 32 * COUNT_OF(frozen); mix++) {
        const dynmesh_conformance_desc desc = recorder_desc((dynmesh_gpu_limits){
            .idle_writes_only = mix & 1,
            .whole_arrays = mix & 2,
            .max_buffer_size = mix & 4 ? 514 : 0,
            .max_vertex_count = mix & 8 ? 16 : 0,
            .max_index_16 = mix & 16 ? 9 : 0,
            .frozen_arrays = frozen[mix / 32],
        });
        dynmesh_error error;
        if (dynmesh_conformance_check(&desc, &error)) {
            FAIL("mix %u: %s", mix, error.message);
        }
        dynmesh_recorder_destroy(desc.user);
    }
}

TEST(a_host_may_queue_its_writes_and_ask_for_retries) {
    dynmesh_error error;
    assert_ok(check_flawed_host(NO_FLAW, no_limits, default_allocator, NULL));
    assert_ok(check_flawed_host(HESITATES, no_limits, default_allocator, &error));
    assert_string_equal(error.message, "");
}

static const char *const messages[] = {
    [CANNOT_CREATE] = "rule create: create answered DYNMESH_HOST_FAILED: not on this device",
    [REPEATS_A_HANDLE] = "rule distinct-handles:",
    [ANSWERS_OUT_OF_MEMORY] = "rule legal-answers: write answered DYNMESH_OUT_OF_MEMORY",
    [RETRIES_FOR_EVER] = "rule retry-ends: in whole-write, write answered",
    [WRITES_THEN_RETRIES] = "rule retry-touches-nothing:",
    [DROPS_THE_LAST_WORD] = "rule whole-write:",
    [IGNORES_32_BIT_INDICES] = "rule indices-32:",
    [IGNORES_16_BIT_INDICES] = "rule indices-16:",
    [STOPS_AT_THE_INDEX_COUNT] = "rule odd-indices:",
    [HAS_FOUR_STREAMS] = "rule every-stream:",
    [REFUSES_POINTS] = "rule lines-and-points:",
    [IGNORES_LATER_WRITES] = "rule rewrite:",
    [DISCARDS_THE_COPY] = "rule other-arrays:",
    [DISCARDS_THE_ARRAY] = "rule partial-write:",
    [IGNORES_OFFSETS] = "rule offsets:",
    [TAKES_256_RANGES] = "rule many-ranges:",
    [KEEPS_ITS_FIRST_SIZE] = "rule capacity:",
    [KEEPS_THE_POINTER] = "rule data-taken:",
    [RUNS_ITS_QUEUE_BACKWARDS] = "rule write-order:",
    [NEEDS_A_DRAWABLE] = "rule hidden-copy:",
    [WRITES_THE_NEWEST_COPY] = "rule independent-copies:",
    [DESTROY_CLEARS_A_NEIGHBOUR] = "rule reuse:",
    [SHOW_CLEARS_THE_COPY] = "rule show:",
    [STAGES_ONE_MEGABYTE] = "rule large-write:",
};

TEST(each_flaw_is_reported_under_its_own_rule) {
    for (size_t kind = CANNOT_CREATE; kind < COUNT_OF(messages); kind++) {
        test_heap heap = {0};
        dynmesh_error error;
        dynmesh_status status =
            check_flawed_host((flaw)kind, no_limits, heap_allocator(&heap), &error);
        if (strstr(error.message, messages[kind]) != error.message) {
            FAIL("expected \"%s\", got \"%s\"", messages[kind], error.message);
        }
        assert_status(status, DYNMESH_HOST_FAILED);
        assert_heap_empty(&heap);
    }
}

TEST(a_wrong_byte_is_reported_with_its_array_and_element) {
    dynmesh_error error;
    assert_status(check_flawed_host(STOPS_AT_THE_INDEX_COUNT, no_limits, default_allocator, &error),
                  DYNMESH_HOST_FAILED);
    assert_int_equal(error.array, DYNMESH_INDICES);
    assert_int_equal(error.element, 189);
    assert_says(error, "byte 378 of 380 in array 8 (the indices) is 0xEE, not 0x00");
}

TEST(running_out_of_memory_is_not_blamed_on_the_host_and_leaks_nothing) {
    dynmesh_status status = DYNMESH_OUT_OF_MEMORY;
    for (size_t request = 1; status; request++) {
        test_heap heap = {.fail_at = request};
        status = check_flawed_host(NO_FLAW, no_limits, heap_allocator(&heap), NULL);
        assert_status(status, heap.failures ? DYNMESH_OUT_OF_MEMORY : DYNMESH_OK);
        assert_heap_empty(&heap);
    }
}

static void assert_refused(const dynmesh_conformance_desc *desc, const char *text) {
    dynmesh_error error;
    assert_status(dynmesh_conformance_check(desc, &error), DYNMESH_BAD_ARGUMENT);
    assert_says(error, text);
}

TEST(a_bad_description_is_refused_before_any_callback) {
    const dynmesh_conformance_desc good = recorder_desc((dynmesh_gpu_limits){0});
    dynmesh_conformance_desc bad[] = {good, good, good, good};
    bad[0].read = NULL;
    bad[1].host.write = NULL;
    bad[2].reserved[3] = 1;
    bad[3].host.limits.max_vertex_count = 15;
    assert_refused(NULL, "desc is NULL");
    assert_refused(&bad[0], "desc.read is NULL");
    assert_refused(&bad[1], "host.write is NULL");
    assert_refused(&bad[2], "reserved");
    assert_refused(&bad[3], "too low");
    assert_int_equal(dynmesh_recorder_event_count(good.user), 0);
    dynmesh_recorder_destroy(good.user);
}

TEST(the_kit_keeps_to_the_limits_of_sokol_and_godot) {
    const dynmesh_gpu_limits hosts[] = {
        {.whole_arrays = true, .one_write_per_frame = true, .max_index_16 = 0xFFFE},
        {.exact_counts = true,
         .index_16_up_to = 65536,
         .max_index_16 = 0xFFFE,
         .frozen_arrays = 1U << DYNMESH_INDICES},
        {.exact_counts = true, .index_16_up_to = 16},
        {.exact_counts = true, .index_16_up_to = 100, .max_buffer_size = 514},
    };
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        const dynmesh_conformance_desc desc = recorder_desc(hosts[i]);
        dynmesh_error error;
        if (dynmesh_conformance_check(&desc, &error)) {
            FAIL("host %zu: %s", i, error.message);
        }
        dynmesh_recorder_destroy(desc.user);
    }
}

// Finds the row of the manual's table of excuses that begins with `start`.
static void read_excuses(const char *start, char *row, int size) {
    FILE *manual = fopen(HOSTS_MANUAL, "r");
    require(manual);
    bool found = false;
    while (!found && fgets(row, size, manual)) {
        found = strncmp(row, start, strlen(start)) == 0;
    }
    (void)fclose(manual);
    if (!found) {
        FAIL("no row begins \"%s\"", start);
    }
}

// Each flaw is reported under its own rule or an earlier one, unless the limits excuse that rule.
TEST(each_limit_excuses_the_rules_that_the_manual_lists_and_no_other) {
    const struct {
        const char *row;
        dynmesh_gpu_limits limits;
    } cases[] = {
        {"| `idle_writes_only` |", {.idle_writes_only = true}},
        {"| `whole_arrays` |", {.whole_arrays = true}},
        {"| `one_write_per_frame`,", {.whole_arrays = true, .one_write_per_frame = true}},
        {"| `exact_counts`,", {.exact_counts = true}},
        {"| `exact_counts`,", {.exact_counts = true, .index_16_up_to = 100}},
        {"| `frozen_arrays`, for every", {.frozen_arrays = (1U << DYNMESH_MAX_ARRAYS) - 1}},
        {"| `frozen_arrays`, for the indices", {.frozen_arrays = 1U << DYNMESH_INDICES}},
        {"| `max_buffer_size`", {.max_buffer_size = 512}},
        {"| `max_vertex_count`,", {.max_vertex_count = 16, .max_index_16 = 9, .range_cost = 4096}},
    };
    size_t mistakes = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char row[400];
        read_excuses(cases[i].row, row, sizeof row);
        assert_ok(check_flawed_host(HESITATES, cases[i].limits, default_allocator, NULL));
        for (size_t kind = CANNOT_CREATE; kind < COUNT_OF(messages); kind++) {
            char rule[40];
            const char *name = messages[kind] + strlen("rule ");
            (void)snprintf(rule, sizeof rule, "`%.*s`", (int)strcspn(name, ":"), name);
            dynmesh_error error;
            (void)check_flawed_host((flaw)kind, cases[i].limits, default_allocator, &error);
            bool excused = true;
            for (size_t earlier = CANNOT_CREATE; earlier <= kind; earlier++) {
                excused = excused && strstr(error.message, messages[earlier]) != error.message;
            }
            if (excused != (strstr(row, rule) != NULL)) {
                print_error("%s gives \"%s\" under %s", rule, error.message, row);
                mistakes++;
            }
        }
    }
    assert_int_equal(mistakes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_recorder_passes_under_every_mix_of_limits),
        cmocka_unit_test(a_host_may_queue_its_writes_and_ask_for_retries),
        cmocka_unit_test(each_flaw_is_reported_under_its_own_rule),
        cmocka_unit_test(a_wrong_byte_is_reported_with_its_array_and_element),
        cmocka_unit_test(running_out_of_memory_is_not_blamed_on_the_host_and_leaks_nothing),
        cmocka_unit_test(a_bad_description_is_refused_before_any_callback),
        cmocka_unit_test(the_kit_keeps_to_the_limits_of_sokol_and_godot),
        cmocka_unit_test(each_limit_excuses_the_rules_that_the_manual_lists_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
