// Files that an earlier release wrote. The folder is the program's argument.
#include "samples.h"

static const char *folder;

static void assert_opens_as(const patch_log *file, uint32_t sample, uint32_t step) {
    dynmesh_patcher *patcher = new_patcher();
    dynmesh_mesh *mesh = load_whole(patcher, file->bytes, file->starts[step + 1]);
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
        assert_opens_as(&file, sample, 0);
        free(file.bytes);
    }
}

TEST(each_golden_journal_opens_to_its_formula_after_every_patch) {
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log file = read_golden(folder, sample, "journal");
        assert_int_equal(file.count, SAMPLE_STEPS);
        for (uint32_t step = 0; step < SAMPLE_STEPS; step++) {
            assert_opens_as(&file, sample, step);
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

int main(int argc, char **argv) {
    folder = argc > 1 ? argv[1] : "tests/patch/golden";
    const struct CMUnitTest tests[] = {
        MESH_TEST(each_golden_save_opens_to_its_formula),
        MESH_TEST(each_golden_journal_opens_to_its_formula_after_every_patch),
        MESH_TEST(a_patch_written_today_continues_a_golden_journal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
