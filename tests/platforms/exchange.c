// Patches written on one platform open on all.
//
//   test-exchange write FILE      writes this platform's journals, end to end
//   test-exchange read FILE...    checks such files
//   test-exchange                 checks this platform's journals, with no file
#include "journals.h"

enum { MOST_WRITERS = 16 };

// As docs/patch-format.md places them.
enum { SIZE_AT = 8, CHECKSUM_AT = 24, SOURCE_AT = 48, FIELD_SIZE = 8, HEADER_SIZE = 80 };

static const char *names[MOST_WRITERS];
static patch_log written[MOST_WRITERS][JOURNAL_COUNT];
static uint32_t writer_count;
static const char *writer_in_progress;

static void read_patch(FILE *file, patch_log *log) {
    unsigned char header[HEADER_SIZE];
    require(fread(header, sizeof header, 1, file) == 1);
    uint32_t size;
    memcpy(&size, header + SIZE_AT, sizeof size);
    require(size >= HEADER_SIZE && size < 1U << 24);
    unsigned char *bytes = realloc(log->bytes, log->size + size);
    require(bytes);
    log->bytes = bytes;
    memcpy(bytes + log->size, header, sizeof header);
    require(fread(bytes + log->size + HEADER_SIZE, 1, size - HEADER_SIZE, file) ==
            size - HEADER_SIZE);
    log->starts[++log->count] = log->size += size;
}

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) {
        FAIL("cannot open %s", path);
    }
    return file;
}

static int read_files(void **state __attribute__((unused))) {
    for (uint32_t writer = 0; writer < writer_count; writer++) {
        FILE *file = open_file(names[writer], "rb");
        for (uint32_t patch = 0; patch < JOURNAL_COUNT * JOURNAL_STEPS; patch++) {
            read_patch(file, &written[writer][patch / JOURNAL_STEPS]);
        }
        require(fgetc(file) == EOF && fclose(file) == 0);
    }
    return 0;
}

static int write_in_memory(void **state __attribute__((unused))) {
    names[0] = "this platform";
    writer_count = 1;
    for (uint32_t journal = 0; journal < JOURNAL_COUNT; journal++) {
        written[0][journal] = journal_write(journal);
    }
    return 0;
}

static int free_journals(void **state __attribute__((unused))) {
    for (uint32_t i = 0; i < writer_count * JOURNAL_COUNT; i++) {
        free(written[i / JOURNAL_COUNT][i % JOURNAL_COUNT].bytes);
    }
    return 0;
}

static int name_the_writer(void **state) {
    if (writer_in_progress) {
        print_error("in the patches of %s\n", writer_in_progress);
    }
    writer_in_progress = NULL;
    return check_heap(state);
}

static void assert_opens(const patch_log *log, model *const *steps) {
    dynmesh_patcher *patcher = new_patcher();
    dynmesh_mesh *mesh = load_whole(patcher, log->bytes, log->starts[1]);
    assert_holds(mesh, steps[0]);
    for (uint32_t step = 1; step < JOURNAL_STEPS; step++) {
        assert_ok(log_apply(log, step, patcher, mesh, NULL));
        assert_holds(mesh, steps[step]);
    }
    dynmesh_destroy(mesh);
    mesh = load_whole(patcher, log->bytes, log->size);
    assert_holds(mesh, steps[JOURNAL_STEPS - 1]);
    dynmesh_destroy(mesh);
    dynmesh_patcher_destroy(patcher);
}

TEST(each_journal_opens_to_its_formula_patch_by_patch_and_whole) {
    for (uint32_t journal = 0; journal < JOURNAL_COUNT; journal++) {
        model *steps[JOURNAL_STEPS];
        for (uint32_t step = 0; step < JOURNAL_STEPS; step++) {
            steps[step] = journal_model(journal, step);
        }
        for (uint32_t writer = 0; writer < writer_count; writer++) {
            writer_in_progress = names[writer];
            assert_opens(&written[writer][journal], steps);
            writer_in_progress = NULL;
        }
        for (uint32_t step = 0; step < JOURNAL_STEPS; step++) {
            model_free(steps[step]);
        }
    }
}

static void copy_field(patch_log *to, const patch_log *from, size_t at) {
    for (uint32_t step = 0; step < JOURNAL_STEPS; step++) {
        memcpy(to->bytes + to->starts[step] + at, from->bytes + from->starts[step] + at,
               FIELD_SIZE);
    }
}

TEST(the_bytes_are_ours_but_for_the_source_and_the_checksum_over_it) {
    for (uint32_t journal = 0; journal < JOURNAL_COUNT; journal++) {
        patch_log ours = journal_write(journal);
        for (uint32_t writer = 0; writer < writer_count; writer++) {
            const patch_log *theirs = &written[writer][journal];
            writer_in_progress = names[writer];
            copy_field(&ours, theirs, SOURCE_AT);
            copy_field(&ours, theirs, CHECKSUM_AT);
            assert_int_equal(theirs->size, ours.size);
            require(memcmp(theirs->bytes, ours.bytes, ours.size) == 0);
            writer_in_progress = NULL;
        }
        free(ours.bytes);
    }
}

TEST(the_journals_are_written) {
    FILE *file = open_file(names[0], "wb");
    for (uint32_t journal = 0; journal < JOURNAL_COUNT; journal++) {
        patch_log log = journal_write(journal);
        require(fwrite(log.bytes, log.size, 1, file) == 1);
        free(log.bytes);
    }
    require(fclose(file) == 0);
}

#define CHECK(name) cmocka_unit_test_setup_teardown(name, reset_heap, name_the_writer)

int main(int argc, char **argv) {
    const struct CMUnitTest writing[] = {MESH_TEST(the_journals_are_written)};
    const struct CMUnitTest reading[] = {
        CHECK(each_journal_opens_to_its_formula_patch_by_patch_and_whole),
        CHECK(the_bytes_are_ours_but_for_the_source_and_the_checksum_over_it),
    };
    for (int i = 2; i < argc && writer_count < MOST_WRITERS; i++) {
        names[writer_count++] = argv[i];
    }
    if (argc == 1) {
        return cmocka_run_group_tests(reading, write_in_memory, free_journals);
    }
    if (argc == 3 && strcmp(argv[1], "write") == 0) {
        return cmocka_run_group_tests(writing, NULL, NULL);
    }
    if (argc > 2 && argc - 2 <= MOST_WRITERS && strcmp(argv[1], "read") == 0) {
        return cmocka_run_group_tests(reading, read_files, free_journals);
    }
    print_error("usage: test-exchange [write FILE | read FILE...], with up to %d files\n",
                MOST_WRITERS);
    return 2;
}
