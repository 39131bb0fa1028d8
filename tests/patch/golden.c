// Files that an earlier release wrote. The folder is the program's argument.
#include "samples.h"

static const char *folder;

static void assert_opens_as(const patch_log *file, uint32_t last, uint32_t sample, uint32_t step) {
    dynmesh_patcher *patcher = new_patcher();
    dynmesh_mesh *mesh = load_whole(patcher, file->bytes, file->starts[last + 1]);
    model *m = sample_model(sample, step);
    assert_holds(mesh, m);
    model_free(m);
    dynmesh_destroy(mesh);
    dynmesh_patcher_destroy(patcher);
}

TEST(each_golden_save_opens_to_its_formula) {
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log file = read_golden(folder, sample, "full");
        assert_int_equal(file.count, 1);
        assert_opens_as(&file, 0, sample, 0);
        free(file.bytes);
    }
}

TEST(each_golden_journal_opens_to_its_formula_after_every_patch) {
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log file = read_golden(folder, sample, "journal");
        assert_int_equal(file.count, SAMPLE_STEPS);
        for (uint32_t step = 0; step < SAMPLE_STEPS; step++) {
            assert_opens_as(&file, step, sample, step);
        }
        free(file.bytes);
    }
}

TEST(a_patch_written_today_continues_a_golden_journal) {
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log file = read_golden(folder, sample, "full");
        patch_log today = sample_journal(sample);
        dynmesh_patcher *patcher = new_patcher();
        dynmesh_mesh *mesh = load_whole(patcher, file.bytes, file.size);
        assert_ok(log_apply(&today, 1, patcher, mesh, NULL));
        model *m = sample_model(sample, 1);
        assert_holds(mesh, m);
        model_free(m);
        dynmesh_destroy(mesh);
        dynmesh_patcher_destroy(patcher);
        free(today.bytes);
        free(file.bytes);
    }
}

// README.md lists their patches. Each row has the step that the journal gives if it ends there.
TEST(golden_journals_with_reverts_and_late_repeats_open_after_every_patch) {
    static const struct {
        const char *kind;
        uint32_t steps[10];
    } files[] = {
        {"reverts", {0, 1, 2, 0, 3, 1, 4, 3, 4, 5}},
        {"repeats", {0, 1, 2, 2, 0, 3, 1, 3, 4, 5}},
        {"both", {0, 1, 2, 3, 1, 0, 4, 2, 2, 5}},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        patch_log file = read_golden(folder, 1, files[i].kind);
        assert_int_equal(file.count, COUNT_OF(files[i].steps));
        for (uint32_t number = 0; number < file.count; number++) {
            assert_opens_as(&file, number, 1, files[i].steps[number]);
        }
        free(file.bytes);
    }
}

int main(int argc, char **argv) {
    folder = argc > 1 ? argv[1] : "tests/patch/golden";
    const struct CMUnitTest tests[] = {
        MESH_TEST(each_golden_save_opens_to_its_formula),
        MESH_TEST(each_golden_journal_opens_to_its_formula_after_every_patch),
        MESH_TEST(golden_journals_with_reverts_and_late_repeats_open_after_every_patch),
        MESH_TEST(a_patch_written_today_continues_a_golden_journal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
