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

TEST(a_flipped_bit_in_any_byte_of_a_journal_is_damage) {
    dynmesh_patcher *patcher = new_patcher();
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log log = sample_journal(sample);
        for (size_t bit = 0; bit < 8 * log.size; bit += sample == 1 ? 1 : 7) {
            uint32_t number = patch_at(&log, bit / 8);
            log.bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
            opened o = open_prefix(patcher, &log, log.size);
            log.bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
            assert_status(o.status, DYNMESH_DAMAGED);
            assert_false(o.journal.cut);
            assert_int_equal(o.error.item, number);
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
        MESH_TEST(a_flipped_bit_in_any_byte_of_a_journal_is_damage),
        MESH_TEST(a_replica_refuses_every_cut_and_flip_and_then_takes_the_patch),
        MESH_TEST(a_newer_format_is_refused_by_name),
        MESH_TEST(a_full_patch_that_declares_more_than_it_holds_allocates_nothing),
        MESH_TEST(a_difference_that_declares_more_than_it_holds_allocates_no_more_than_a_repeat),
        MESH_TEST(the_callers_limit_holds_to_the_byte),
        MESH_TEST(a_wrong_body_behind_a_right_checksum_is_never_committed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
