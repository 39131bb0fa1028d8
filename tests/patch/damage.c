// Bytes that are cut off, flipped, from a later release, or wrong behind a right checksum.
#include "samples.h"

#include "../../src/patch/xxh64.h"

enum { FORMAT = 4, SIZE = 8, VERTEX_COUNT = 64, INDEX_COUNT = 68, SUBMESH_COUNT = 72, FLAGS = 76 };

typedef struct opened {
    dynmesh_status status;
    dynmesh_mesh *mesh;
    dynmesh_journal_info journal;
    dynmesh_error error;
} opened;

static opened open_prefix(dynmesh_patcher *patcher, const patch_log *log, size_t size) {
    opened o;
    unsigned char *bytes = copy_of(log->bytes, size);
    dynmesh_load_desc options = {.allocator = heap_allocator(&heap)};
    o.status = dynmesh_patch_load(patcher, bytes, size, &options, &o.mesh, &o.journal, &o.error);
    free(bytes);
    assert_int_equal(o.mesh == NULL, o.status != DYNMESH_OK);
    return o;
}

static uint32_t patch_at(const patch_log *log, size_t offset) {
    uint32_t number = 0;
    while (number < log->count && log->starts[number + 1] <= offset) {
        number++;
    }
    return number;
}

TEST(a_journal_cut_at_any_byte_opens_to_its_last_whole_patch) {
    dynmesh_patcher *patcher = new_patcher();
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log log = sample_journal(sample);
        for (size_t size = 0; size <= log.size; size++) {
            uint32_t whole = patch_at(&log, size);
            opened o = open_prefix(patcher, &log, size);
            assert_status(o.status, whole ? DYNMESH_OK : DYNMESH_TRUNCATED);
            assert_int_equal(o.journal.patch_count, whole);
            assert_int_equal(o.journal.size, log.starts[whole]);
            if (whole) {
                assert_int_equal(o.journal.cut, size != log.starts[whole]);
                model *m = sample_model(sample, whole - 1);
                assert_holds(o.mesh, m);
                model_free(m);
                dynmesh_destroy(o.mesh);
            }
        }
        free(log.bytes);
    }
    dynmesh_patcher_destroy(patcher);
}

TEST(a_flipped_bit_is_damage_in_any_patch_but_the_last) {
    dynmesh_patcher *patcher = new_patcher();
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log log = sample_journal(sample);
        for (size_t bit = 0; bit < 8 * log.size; bit += sample == 1 ? 1 : 7) {
            uint32_t number = patch_at(&log, bit / 8);
            log.bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
            opened o = open_prefix(patcher, &log, log.size);
            log.bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
            bool last = number == log.count - 1;
            assert_status(o.status, last ? DYNMESH_OK : DYNMESH_DAMAGED);
            assert_int_equal(o.journal.cut, last);
            assert_int_equal(o.error.item, last ? DYNMESH_NONE : number);
            dynmesh_destroy(o.mesh);
            assert_int_equal(o.journal.size, log.starts[number]);
        }
        free(log.bytes);
    }
    dynmesh_patcher_destroy(patcher);
}

TEST(a_replica_refuses_every_cut_and_flip_and_then_takes_the_patch) {
    patch_log log = sample_journal(1);
    dynmesh_patcher *patcher = new_patcher();
    dynmesh_mesh *mesh = load_whole(patcher, log.bytes, log.starts[1]);
    for (uint32_t number = 0; number < log.count; number++) {
        unsigned char *patch = log.bytes + log.starts[number];
        for (size_t at = 0; at < log_patch_size(&log, number); at++) {
            size_t used = 1;
            assert_status(dynmesh_patch_apply(patcher, mesh, patch, at, &used, NULL),
                          DYNMESH_TRUNCATED);
            assert_int_equal(used, 0);
            patch[at] ^= (unsigned char)(1U << at % 8);
            assert_status(log_apply(&log, number, patcher, mesh, NULL), DYNMESH_DAMAGED);
            patch[at] ^= (unsigned char)(1U << at % 8);
        }
        assert_ok(log_apply(&log, number, patcher, mesh, NULL));
        assert_int_equal(dynmesh_current_version(mesh), number);
    }
    dynmesh_destroy(mesh);
    dynmesh_patcher_destroy(patcher);
    free(log.bytes);
}

// ---- After a crash -----------------------------------------------------------------------------

// The first `size` bytes of a log, then `zeros` zeros.
static patch_log padded(const patch_log *log, size_t size, size_t zeros) {
    patch_log file = {.bytes = calloc(size + zeros, 1), .size = size + zeros};
    require(file.bytes);
    memcpy(file.bytes, log->bytes, size);
    return file;
}

// The file holds that many whole patches of sample 1, and then what a crash left. Frees it.
static void assert_recovers(patch_log file, const patch_log *log, uint32_t whole) {
    dynmesh_patcher *patcher = new_patcher();
    opened o = open_prefix(patcher, &file, file.size);
    assert_ok(o.status);
    require(o.journal.cut && o.journal.patch_count == whole &&
            o.journal.size == log->starts[whole]);
    model *m = sample_model(1, whole - 1);
    assert_holds(o.mesh, m);
    model_free(m);
    dynmesh_destroy(o.mesh);
    dynmesh_patcher_destroy(patcher);
    free(file.bytes);
}

// Frees the file.
static void assert_damaged_at(patch_log file, const patch_log *log, uint32_t number) {
    dynmesh_patcher *patcher = new_patcher();
    opened o = open_prefix(patcher, &file, file.size);
    assert_status(o.status, DYNMESH_DAMAGED);
    require(!o.journal.cut && o.error.item == number && o.journal.size == log->starts[number]);
    dynmesh_patcher_destroy(patcher);
    free(file.bytes);
}

TEST(a_journal_that_ends_in_zeros_opens_to_its_last_whole_patch) {
    patch_log log = sample_journal(1);
    for (size_t zeros = 1; zeros < 300000; zeros += zeros < 100 ? 1 : zeros) {
        assert_recovers(padded(&log, log.size, zeros), &log, log.count);
    }
    assert_damaged_at(padded(&log, 0, 4096), &log, 0);
    free(log.bytes);
}

TEST(a_last_patch_with_a_hole_anywhere_is_left_out) {
    patch_log log = sample_journal(1);
    rng r = {6};
    for (uint32_t last = 1; last < log.count; last++) {
        size_t end = log.starts[last + 1];
        for (size_t at = log.starts[last]; at < end; at++) {
            for (int kind = 0; kind < 4; kind++) { // zeros or stale bytes, to the end or not
                patch_log file =
                    padded(&log, end, random_one_in(&r, 2) ? 0 : random_below(&r, 999));
                size_t stop = kind < 2 ? end : at + 1 + random_below(&r, (uint32_t)(end - at));
                for (size_t i = at; i < stop; i++) {
                    file.bytes[i] = kind % 2 ? (unsigned char)random_bits(&r) : 0;
                }
                if (memcmp(file.bytes, log.bytes, end) != 0) {
                    assert_recovers(file, &log, last);
                } else {
                    free(file.bytes);
                }
            }
        }
    }
    free(log.bytes);
}

TEST(several_torn_patches_at_the_end_are_left_out) {
    patch_log log = sample_journal(1);
    for (uint32_t whole = 1; whole < log.count; whole++) {
        patch_log file = padded(&log, log.size, 0);
        for (uint32_t number = whole; number < log.count; number++) {
            file.bytes[log.starts[number + 1] - 1] ^= 0xFF;
        }
        assert_recovers(file, &log, whole);
    }
    free(log.bytes);
}

TEST(a_hole_that_shows_an_old_copy_of_a_patch_is_still_a_hole) {
    patch_log log = sample_journal(1);
    uint32_t last = log_repeat(&log, 0);
    patch_log file = padded(&log, log.size, 0);
    memcpy(file.bytes + log.starts[last] + 100, log.bytes + log.starts[1], log_patch_size(&log, 1));
    assert_recovers(file, &log, last);
    free(log.bytes);
}

TEST(a_good_patch_after_a_tear_or_after_zeros_makes_it_damage) {
    patch_log log = sample_journal(1);
    for (uint32_t torn = 1; torn + 1 < log.count; torn++) {
        for (uint32_t good = torn + 1; good < log.count; good++) {
            size_t size = log_patch_size(&log, good);
            for (size_t at = log.starts[torn] + 1; at < log.starts[torn + 1] - 8; at += 5) {
                size_t zeros = at % 2 ? 0 : at % 700;
                patch_log file = padded(&log, at, zeros + size);
                memcpy(file.bytes + at + zeros, log.bytes + log.starts[good], size);
                if (file.size < log.starts[torn + 1] ||
                    memcmp(file.bytes, log.bytes, log.starts[torn + 1]) != 0) {
                    assert_damaged_at(file, &log, torn);
                } else {
                    free(file.bytes); // the zeros have made the patch whole again
                }
            }
        }
    }
    free(log.bytes);
}

// ---- With the checksums put right --------------------------------------------------------------

static void put(unsigned char *at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (unsigned char)(value >> 8 * i);
    }
}

// A sample's first patch is full, and has two submeshes.
static void rewrite(patch_log *log, uint32_t number, size_t offset, uint64_t value, size_t size) {
    unsigned char *patch = log->bytes + log->starts[number];
    size_t checked = number == 0 ? 80 + 143 + 2 * 12 : log_patch_size(log, number);
    put(patch + offset, value, size);
    put(patch + 16, dynmesh__xxh64(patch, 16, 0), 8);
    put(patch + 24, dynmesh__xxh64(patch + 32, checked - 32, 0), 8);
}

// Checking each of these preambles' patches would hash the rest of the file once for each.
TEST(the_search_after_damage_gives_up_on_patches_that_overlap_many_times) {
    enum { SPACING = 80 };
    patch_log log = sample_journal(1);
    for (size_t count = 4; count <= 40000; count *= 100) {
        patch_log file = padded(&log, log.size, count * SPACING);
        for (size_t at = log.size; at < file.size; at += SPACING) {
            memcpy(file.bytes + at, log.bytes, SIZE);
            put(file.bytes + at + SIZE, file.size - at, 8);
            put(file.bytes + at + 16, dynmesh__xxh64(file.bytes + at, 16, 0), 8);
        }
        (count == 4 ? assert_recovers : assert_damaged_at)(file, &log, log.count);
    }
    free(log.bytes);
}

TEST(a_newer_format_is_refused_by_name) {
    dynmesh_patcher *patcher = new_patcher();
    for (uint32_t number = 0; number < 2; number++) {
        patch_log log = sample_journal(0);
        rewrite(&log, number, FORMAT, 77, 4);
        // The preamble is all that a later format promises.
        opened o = open_prefix(patcher, &log, log.starts[number] + 24);
        assert_status(o.status, DYNMESH_NEWER_FORMAT);
        assert_says(o.error, "format 77");
        assert_int_equal(o.error.item, number);
        free(log.bytes);
    }
    dynmesh_patcher_destroy(patcher);
}

TEST(a_full_patch_that_declares_more_than_it_holds_allocates_nothing) {
    dynmesh_patcher *patcher = new_patcher();
    const size_t fields[] = {SIZE, SIZE + 4, VERTEX_COUNT, INDEX_COUNT, SUBMESH_COUNT};
    const uint32_t values[] = {60000, 0x15555556, DYNMESH_MAX_COUNT, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(fields) * COUNT_OF(values); i++) {
        patch_log log = sample_journal(0);
        size_t field = fields[i / COUNT_OF(values)];
        rewrite(&log, 0, field, values[i % COUNT_OF(values)], 4);
        size_t requests = heap.requests;
        assert_status(open_prefix(patcher, &log, log.size).status,
                      field < VERTEX_COUNT ? DYNMESH_TRUNCATED : DYNMESH_DAMAGED);
        assert_int_equal(heap.requests, requests);
        free(log.bytes);
    }
    dynmesh_patcher_destroy(patcher);
}

TEST(a_difference_that_declares_more_than_it_holds_allocates_no_more_than_a_repeat) {
    static const struct {
        size_t field;
        uint32_t value;
        dynmesh_status status;
    } cases[] = {
        {VERTEX_COUNT, 91, DYNMESH_DAMAGED},
        {VERTEX_COUNT, 50000000, DYNMESH_DAMAGED},
        {VERTEX_COUNT, UINT32_MAX, DYNMESH_TOO_LARGE},
        {INDEX_COUNT, 60000000, DYNMESH_DAMAGED},
        {INDEX_COUNT, DYNMESH_MAX_COUNT, DYNMESH_TOO_LARGE},
        {SUBMESH_COUNT, UINT32_MAX, DYNMESH_DAMAGED},
        {FLAGS, 4, DYNMESH_DAMAGED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        patch_log log = sample_journal(0);
        dynmesh_patcher *patcher = new_patcher();
        dynmesh_mesh *mesh = load_whole(patcher, log.bytes, log.starts[1]);
        rewrite(&log, 1, cases[i].field, cases[i].value, 4);
        assert_ok(log_apply(&log, 0, patcher, mesh, NULL));
        size_t before = heap.requests;
        assert_ok(log_apply(&log, 0, patcher, mesh, NULL));
        size_t between = heap.requests;
        assert_status(log_apply(&log, 1, patcher, mesh, NULL), cases[i].status);
        assert_in_range(heap.requests - between, 0, between - before);
        dynmesh_destroy(mesh);
        dynmesh_patcher_destroy(patcher);
        free(log.bytes);
    }
}

TEST(the_callers_limit_holds_to_the_byte) {
    enum { FIRST_SIZE = 90 * 12 + 48 * 4 + 2 * 12 };
    patch_log log = sample_journal(0);
    for (size_t limit = FIRST_SIZE - 1; limit <= FIRST_SIZE; limit++) {
        dynmesh_patcher *patcher;
        dynmesh_patcher_desc desc = {.max_mesh_size = limit, .allocator = heap_allocator(&heap)};
        assert_ok(dynmesh_patcher_create(&desc, &patcher, NULL));
        size_t requests = heap.requests;
        opened o = open_prefix(patcher, &log, log.size);
        assert_status(o.status, DYNMESH_TOO_LARGE);
        assert_says(o.error, "max_mesh_size");
        assert_int_equal(o.error.item, limit == FIRST_SIZE ? 2 : 0); // patch 2 grows the mesh
        require(limit == FIRST_SIZE || heap.requests == requests);
        dynmesh_patcher_destroy(patcher);
    }
    free(log.bytes);
}

TEST(a_wrong_body_behind_a_right_checksum_is_never_committed) {
    patch_log log = sample_journal(0);
    dynmesh_patcher *patcher = new_patcher();
    dynmesh_mesh *mesh = load_whole(patcher, log.bytes, log.starts[1]);
    uint32_t seen = 0;
    for (uint32_t number = 1; number <= 4; number++) {
        for (size_t at = VERTEX_COUNT; at < log_patch_size(&log, number); at++) {
            unsigned char original = log.bytes[log.starts[number] + at];
            for (unsigned bit = 0; bit < 8; bit++) {
                rewrite(&log, number, at, original ^ 1U << bit, 1);
                dynmesh_status status = log_apply(&log, number, patcher, mesh, NULL);
                require(status != DYNMESH_OK);
                seen |= ONLY(status);
            }
            rewrite(&log, number, at, original, 1);
        }
        assert_ok(log_apply(&log, number, patcher, mesh, NULL));
    }
    require((seen & ONLY(DYNMESH_BAD_INDEX)) && (seen & ONLY(DYNMESH_BAD_SUBMESH)));
    dynmesh_destroy(mesh);
    dynmesh_patcher_destroy(patcher);
    free(log.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_journal_cut_at_any_byte_opens_to_its_last_whole_patch),
        MESH_TEST(a_flipped_bit_is_damage_in_any_patch_but_the_last),
        MESH_TEST(a_replica_refuses_every_cut_and_flip_and_then_takes_the_patch),
        MESH_TEST(a_journal_that_ends_in_zeros_opens_to_its_last_whole_patch),
        MESH_TEST(a_last_patch_with_a_hole_anywhere_is_left_out),
        MESH_TEST(several_torn_patches_at_the_end_are_left_out),
        MESH_TEST(a_hole_that_shows_an_old_copy_of_a_patch_is_still_a_hole),
        MESH_TEST(a_good_patch_after_a_tear_or_after_zeros_makes_it_damage),
        MESH_TEST(the_search_after_damage_gives_up_on_patches_that_overlap_many_times),
        MESH_TEST(a_newer_format_is_refused_by_name),
        MESH_TEST(a_full_patch_that_declares_more_than_it_holds_allocates_nothing),
        MESH_TEST(a_difference_that_declares_more_than_it_holds_allocates_no_more_than_a_repeat),
        MESH_TEST(the_callers_limit_holds_to_the_byte),
        MESH_TEST(a_wrong_body_behind_a_right_checksum_is_never_committed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
