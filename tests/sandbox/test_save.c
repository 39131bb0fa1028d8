// A world's folder, through kills, damage and failed writes. Runs in a folder of its own.
// The argument is the path of golden/format-1.
#include "complaints.h"
#include "saved_world.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

static char golden[PATH_MAX];

// Every step of a save ends in a sync. Standing in for the system's lets a test stop or fail at
// each in turn. A kill does not lose the system's cache, so nothing need reach the disk.
static int syncs_until_kill, syncs_until_failure;

int fsync(int file) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    (void)file;
    if (syncs_until_kill > 0 && --syncs_until_kill == 0) {
        raise(SIGKILL);
    }
    errno = EIO;
    return syncs_until_failure > 0 && --syncs_until_failure == 0 ? -1 : 0;
}

// ---- Saving ------------------------------------------------------------------------------------

TEST(a_world_reopens_as_saved_and_its_folder_stays_small) {
    remove_world();
    rng random = {2};
    for (int run = 0; run < 10; run++) {
        world self = open_world();
        assert_true(save_is_current(self.store));
        for (int i = 0; i < 25; i++) {
            edit(self, &random);
            assert_false(save_is_current(self.store));
            assert_true(save_now(self.store) && save_is_current(self.store));
        }
        uint64_t saved = document_digest(self.contents);
        edit(self, &random);
        close_world(self);
        assert_int_equal(count_files("world/*"), 2);
        assert_int_equal(close_world(open_world()), saved);
    }
    buffer all = read_world();
    assert_in_range(all.size, 12000, 160000);
    assert_int_equal(count_files("world/journal.[12]"), 0);
    free(all.bytes);
}

TEST(a_save_costs_only_what_has_changed) {
    create_world();
    buffer before = read_world();
    world self = open_world();
    dynmesh_release(document_read(self.contents, (tile){5, 5}, SHEET_HEIGHTS));
    command dab = raise_at(16, 16, 2);
    assert_true(document_run(self.contents, &dab) == NULL && save_now(self.store));
    assert_true(save_now(self.store));
    close_world(self);
    buffer after = read_world();
    assert_in_range(after.size - before.size, 1, 1000);
    free(before.bytes);
    free(after.bytes);
}

// ---- Kills -------------------------------------------------------------------------------------

typedef struct report {
    uint64_t saved, saving;
} report;

static void send_report(int channel, report news) {
    if (write(channel, &news, sizeof news) != sizeof news) {
        _exit(1);
    }
}

static void save_for_ever(int channel, uint64_t seed) {
    world self = {.contents = document_create()};
    self.store = save_open("world", self.contents);
    uint64_t saved = document_digest(self.contents);
    for (rng random = {seed}; self.store != NULL;) {
        edit(self, &random);
        uint64_t saving = document_digest(self.contents);
        send_report(channel, (report){saved, saving});
        if (!save_now(self.store)) {
            break;
        }
        saved = saving;
        send_report(channel, (report){saved, saved});
    }
    _exit(1);
}

// Kills at a sync, or else after a delay. Returns how many journals that left.
static size_t kill_and_reopen(uint64_t *digest, uint64_t seed, int sync, long nanoseconds) {
    int channel[2];
    require(pipe(channel) == 0);
    pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        close(channel[0]);
        syncs_until_kill = sync;
        save_for_ever(channel[1], seed);
    }
    close(channel[1]);
    report last = {*digest, *digest};
    if (sync == 0) {
        assert_int_equal(read(channel[0], &last, sizeof last), sizeof last);
        nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
        kill(child, SIGKILL);
    }
    for (report next; read(channel[0], &next, sizeof next) == sizeof next;) {
        last = next;
    }
    close(channel[0]);
    int status;
    require(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGKILL);
    size_t journals = count_files("world/journal.*");
    *digest = close_world(open_world());
    assert_true(*digest == last.saved || *digest == last.saving);
    assert_in_range(count_files("world/*"), 1, 2);
    return journals;
}

static uint64_t unedited_digest(void) {
    remove_world();
    uint64_t digest = close_world(open_world());
    remove_world();
    return digest;
}

TEST(a_kill_at_each_step_from_creation_through_compaction_loses_nothing) {
    int during_compaction = 0;
    remove_world();
    for (int sync = 1; count_files("world/journal.2") == 0; sync++) {
        require(sync < 1000);
        uint64_t digest = unedited_digest();
        during_compaction += kill_and_reopen(&digest, 3, sync, 0) == 2;
    }
    assert_int_equal(during_compaction, 4); // the journal and the manifest, and the name of each
}

TEST(a_world_outlasts_kills_at_random_moments) {
    uint64_t digest = unedited_digest();
    rng random = {4};
    for (uint64_t round = 0; round < 60; round++) {
        kill_and_reopen(&digest, round, 0, random_below(&random, 4000000));
    }
}

TEST(what_an_unfinished_save_left_is_ignored_and_removed) {
    uint64_t digest = create_world();
    buffer before = read_world();
    buffer journal = read_file("world/journal.1");
    require(file_write_from("world/journal.1", journal.size, journal.bytes, 100));
    write_file("world/journal.2", journal.bytes, 5);
    write_file("world/manifest.0.tmp", "", 0);
    assert_int_equal(close_world(open_world()), digest);
    buffer after = read_world();
    assert_int_equal(after.size, before.size);
    free(before.bytes);
    free(journal.bytes);
    free(after.bytes);
}

TEST(zeros_and_stale_bytes_from_a_power_cut_are_ignored_and_removed) {
    uint64_t digest = create_world();
    buffer journal = read_file("world/journal.1");
    for (size_t written = 0; written <= 12; written += 3) {
        unsigned char torn[4096] = {0};
        memset(torn + 512, 0xA5, 512);
        memcpy(torn, journal.bytes + 8, written);
        require(file_write_from("world/journal.1", journal.size, torn, sizeof torn));
        memcpy(torn, journal.bytes, written);
        write_file("world/journal.2", torn, sizeof torn);
        memcpy(torn, "SANDBOXM\1\0\0", written);
        write_file("world/manifest.0.tmp", torn, 44);
        assert_int_equal(close_world(open_world()), digest);
        assert_int_equal(count_files("world/*"), 2);
        buffer trimmed = read_file("world/journal.1");
        assert_int_equal(trimmed.size, journal.size);
        free(trimmed.bytes);
    }
    free(journal.bytes);
}

// ---- Failed writes -----------------------------------------------------------------------------

TEST(a_write_that_fails_is_retried_with_nothing_lost) {
    create_world();
    world self = open_world();
    command far_away = raise_at(500, 500, 10);
    assert_null(document_run(self.contents, &far_away));
    struct stat journal;
    struct rlimit usual;
    require(stat("world/journal.1", &journal) == 0 && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    signal(SIGXFSZ, SIG_IGN);
    complaints heard;
    complaints_begin(&heard);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)journal.st_size + 100, usual.rlim_max});
    bool saved = save_now(self.store);
    setrlimit(RLIMIT_FSIZE, &usual);
    complaints_end(&heard);
    assert_false(saved || save_is_current(self.store));
    assert_complained(heard, "journal.1");
    edit(self, &(rng){5});
    assert_true(save_now(self.store));
    uint64_t digest = close_world(self);
    assert_int_equal(close_world(open_world()), digest);
}

TEST(a_failure_at_any_step_of_a_compaction_loses_nothing) {
    for (int sync = 1; sync <= 7; sync++) {
        create_world();
        world self = open_world();
        rng random = {6};
        complaints heard;
        complaints_begin(&heard);
        for (int i = 0; i < 60; i++) {
            edit(self, &random);
            syncs_until_failure = sync;
            save_now(self.store);
        }
        syncs_until_failure = 0;
        complaints_end(&heard);
        assert_complained(heard, strerror(EIO));
        assert_true(save_now(self.store));
        uint64_t digest = close_world(self);
        assert_int_equal(close_world(open_world()), digest);
    }
}

// ---- Damage ------------------------------------------------------------------------------------

static void check_refused(const char *name, const char *cause) {
    buffer before = read_world();
    document *contents = document_create();
    complaints heard;
    complaints_begin(&heard);
    save *store = save_open("world", contents);
    complaints_end(&heard);
    assert_null(store);
    assert_complained(heard, name);
    assert_complained(heard, cause);
    buffer after = read_world();
    require(after.size == before.size && memcmp(after.bytes, before.bytes, after.size) == 0);
    document_destroy(contents);
    free(before.bytes);
    free(after.bytes);
}

static void check_flips_and_cuts(const char *path) {
    buffer file = read_file(path);
    for (size_t i = 0; i < file.size; i++) {
        if (i >= 64 && i + 16 < file.size && i % 251 != 0) {
            continue;
        }
        file.bytes[i] ^= 1 << i % 8;
        write_file(path, file.bytes, file.size);
        check_refused(path, "damaged");
        file.bytes[i] ^= 1 << i % 8;
        write_file(path, file.bytes, i);
        check_refused(path, "damaged");
    }
    write_file(path, file.bytes, file.size);
    free(file.bytes);
}

TEST(a_flipped_bit_or_a_cut_is_refused_and_even_leftovers_stay) {
    uint64_t digest = create_world();
    write_file("world/journal.2", "SANDBOXJ", 8);
    check_flips_and_cuts("world/manifest");
    check_flips_and_cuts("world/journal.1");
    assert_int_equal(close_world(open_world()), digest);
}

static buffer save_one_dab(float radius) {
    remove_world();
    world self = open_world();
    command dab = raise_at(16, 16, radius);
    require(document_run(self.contents, &dab) == NULL && save_now(self.store));
    close_world(self);
    return read_file("world/journal.1");
}

TEST(the_sound_journal_of_another_world_is_refused) {
    buffer other = save_one_dab(3);
    free(save_one_dab(4).bytes);
    write_file("world/journal.1", other.bytes, other.size);
    check_refused("world/journal.1", "checksum");
    free(other.bytes);
}

TEST(a_missing_file_is_refused) {
    create_world();
    remove("world/manifest");
    check_refused("world/manifest", "missing");
    create_world();
    remove("world/journal.1");
    check_refused("world/journal.1", "missing");
}

TEST(a_foreign_file_is_refused_only_under_one_of_our_names) {
    const char *names[] = {"world/manifest", "world/journal.1", "world/journal.2",
                           "world/manifest.0.tmp"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        create_world();
        write_file(names[i], "Dear diary", 10);
        check_refused(names[i], "sandbox file");
        require(remove(names[i]) == 0 && mkdir(names[i], 0777) == 0);
        check_refused(names[i], "cannot");
    }
    create_world();
    write_file("world/journal.1.txt", "Dear diary", 10);
    close_world(open_world());
    assert_int_equal(count_files("world/*"), 3);
    write_file("world/journal.7", "SANDBOXJ", 8);
    check_refused("world/journal.7", "newer than the manifest");
}

TEST(a_newer_format_is_not_called_damage) {
    create_world();
    unsigned char manifest[28] = "SANDBOXM\2\0\0\0to come";
    uint64_t sum = 14695981039346656037U;
    for (int i = 0; i < 20; i++) {
        sum = (sum ^ manifest[i]) * 1099511628211U;
    }
    for (int i = 0; i < 8; i++) {
        manifest[20 + i] = (unsigned char)(sum >> 8 * i);
    }
    write_file("world/manifest", manifest, sizeof manifest);
    check_refused("world/manifest", "newer release");
}

TEST(a_world_that_is_open_is_refused_until_it_closes) {
    uint64_t digest = create_world();
    world first = open_world();
    check_refused("world", "in use");
    close_world(first);
    assert_int_equal(close_world(open_world()), digest);
}

// ---- Format 1 ----------------------------------------------------------------------------------

static void copy_golden(const char *name) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", golden, name);
    buffer file = read_file(path);
    snprintf(path, sizeof path, "world/%s", name);
    write_file(path, file.bytes, file.size);
    free(file.bytes);
}

// In tile (1, -2), the first save flattened the middle to 7 m, dug a ball and placed an oak. The
// second raised the very middle by 1 m, built a ball and turned the oak.
TEST(a_world_saved_in_format_1_still_opens) {
    remove_world();
    require(mkdir("world", 0777) == 0);
    copy_golden("manifest");
    copy_golden("journal.1");
    world self = open_world();
    const dynmesh_snapshot *sheets[SHEET_COUNT];
    for (int i = 0; i < SHEET_COUNT; i++) {
        sheets[i] = document_read(self.contents, (tile){1, -2}, (sheet)i);
    }
    const vec3s *heights = sheets[SHEET_HEIGHTS]->vertices[0];
    assert_float_equal(heights[16 * TILE_SIDE + 16].y, 8, 1e-3);
    assert_float_equal(heights[16 * TILE_SIDE + 20].y, 7, 1e-3);
    const shape balls[] = {{{{48, 5, -48}}, -3}, {{{50, 12, -47}}, 2}};
    const shape *shapes = sheets[SHEET_SHAPES]->vertices[0];
    require(sheets[SHEET_SHAPES]->vertex_count >= 2 && sheets[SHEET_PROPS]->vertex_count >= 1);
    assert_memory_equal(shapes + sheets[SHEET_SHAPES]->vertex_count - 2, balls, sizeof balls);
    const prop oak = {{{44, 7, -50}}, 1.5F, 2, prop_kind("oak"), 900000, 1};
    const prop *props = sheets[SHEET_PROPS]->vertices[0];
    assert_memory_equal(props + sheets[SHEET_PROPS]->vertex_count - 1, &oak, sizeof oak);
    for (int i = 0; i < SHEET_COUNT; i++) {
        dynmesh_release(sheets[i]);
    }
    close_world(self);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_reopens_as_saved_and_its_folder_stays_small),
        cmocka_unit_test(a_save_costs_only_what_has_changed),
        cmocka_unit_test(a_kill_at_each_step_from_creation_through_compaction_loses_nothing),
        cmocka_unit_test(a_world_outlasts_kills_at_random_moments),
        cmocka_unit_test(what_an_unfinished_save_left_is_ignored_and_removed),
        cmocka_unit_test(zeros_and_stale_bytes_from_a_power_cut_are_ignored_and_removed),
        cmocka_unit_test(a_write_that_fails_is_retried_with_nothing_lost),
        cmocka_unit_test(a_failure_at_any_step_of_a_compaction_loses_nothing),
        cmocka_unit_test(a_flipped_bit_or_a_cut_is_refused_and_even_leftovers_stay),
        cmocka_unit_test(the_sound_journal_of_another_world_is_refused),
        cmocka_unit_test(a_missing_file_is_refused),
        cmocka_unit_test(a_foreign_file_is_refused_only_under_one_of_our_names),
        cmocka_unit_test(a_newer_format_is_not_called_damage),
        cmocka_unit_test(a_world_that_is_open_is_refused_until_it_closes),
        cmocka_unit_test(a_world_saved_in_format_1_still_opens),
    };
    const char *source = argc > 1 ? argv[1] : "tests/sandbox/golden/format-1";
    if (realpath(source, golden) == NULL) {
        perror(source);
        return EXIT_FAILURE;
    }
    char folder[] = "/tmp/sandbox-save-XXXXXX";
    if (mkdtemp(folder) == NULL || chdir(folder) != 0) {
        perror(folder);
        return EXIT_FAILURE;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    remove_world();
    rmdir(folder);
    return failures;
}
