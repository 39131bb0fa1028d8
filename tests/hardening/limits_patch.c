// Patches whose counts are near a limit or would wrap, behind checksums that are right.
#include "../../src/patch/xxh64.h"
#include "capped.h"

#include <dynmesh/patch.h>

// Places in a patch, from docs/patch-format.md.
enum { SIZE = 8, PREAMBLE_SUM = 16, BODY_SUM = 24, BODY = 32, HEADER = 80, LAYOUT = 143 };
enum { VERTEX_COUNT = 64, INDEX_COUNT = 68, SUBMESH_COUNT = 72 };
enum { STRIDE = 12, SUBMESH = 12 };

typedef struct forgery {
    dynmesh_mesh *mesh; // one point, with one index
    dynmesh_patcher *reader;
    unsigned char *bytes;
    size_t size;
    size_t checked; // where the bytes end that the body's checksum covers
} forgery;

static dynmesh_mesh *make_point(float x, uint32_t submesh_count) {
    dynmesh_submesh *submeshes = calloc(submesh_count + 1, sizeof *submeshes);
    const dynmesh_desc desc = {
        .layout = {.index_format = DYNMESH_INDEX_32, .primitive = DYNMESH_POINTS},
        .vertices = {(float[3]){x}},
        .vertex_count = 1,
        .indices = (uint32_t[]){0},
        .index_count = 1,
        .submeshes = submeshes,
        .submesh_count = submesh_count,
        .allocator = capped_allocator()};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    free(submeshes);
    return mesh;
}

// A sound patch that moves the point: a full one, or a difference.
static forgery begin_forgery(bool full, uint32_t submesh_count, size_t max_mesh_size) {
    forgery f = {.mesh = make_point(0, submesh_count)};
    dynmesh_mesh *moved = make_point(1, submesh_count);
    const dynmesh_snapshot *from = full ? NULL : dynmesh_acquire(f.mesh);
    const dynmesh_snapshot *to = dynmesh_acquire(moved);
    dynmesh_patcher *writer;
    dynmesh_patch patch;
    assert_ok(dynmesh_patcher_create(NULL, &writer, NULL));
    assert_ok(dynmesh_patch_write(writer, from, to, &patch, NULL));
    f.size = patch.size;
    f.checked = full ? HEADER + LAYOUT + (size_t)submesh_count * SUBMESH : patch.size;
    f.bytes = malloc(patch.size);
    require(f.bytes);
    memcpy(f.bytes, patch.bytes, patch.size);
    dynmesh_patcher_destroy(writer);
    dynmesh_release(from);
    dynmesh_release(to);
    dynmesh_destroy(moved);
    const dynmesh_patcher_desc desc = {max_mesh_size, .allocator = capped_allocator()};
    assert_ok(dynmesh_patcher_create(&desc, &f.reader, NULL));
    return f;
}

static void put(unsigned char *at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (unsigned char)(value >> 8 * i);
    }
}

static void forge(forgery *f, size_t field, uint64_t value) {
    put(f->bytes + field, value, field == SIZE ? 8 : 4);
    put(f->bytes + PREAMBLE_SUM, dynmesh__xxh64(f->bytes, PREAMBLE_SUM, 0), 8);
    put(f->bytes + BODY_SUM, dynmesh__xxh64(f->bytes + BODY, f->checked - BODY, 0), 8);
}

static void end_forgery(forgery *f, dynmesh_status expected, const char *text) {
    dynmesh_error error;
    restart_figures();
    assert_status(dynmesh_patch_apply(f->reader, f->mesh, f->bytes, f->size, NULL, &error),
                  expected);
    assert_says(error, text);
    assert_int_equal(dynmesh_current_version(f->mesh), expected == DYNMESH_OK);
    if (expected) {
        assert_refused_at_once();
    }
    dynmesh_patcher_destroy(f->reader);
    dynmesh_destroy(f->mesh);
    free(f->bytes);
}

TEST(a_full_patch_whose_counts_wrap_to_its_size_is_damaged) {
    // In 32 bits, this many more elements of 4 or 12 bytes would take no more room.
    const uint32_t wraps = 1 + (1U << 30);
    for (size_t field = VERTEX_COUNT; field <= SUBMESH_COUNT; field += 4) {
        forgery f = begin_forgery(true, 1, SIZE_MAX);
        forge(&f, field, wraps);
        end_forgery(&f, DYNMESH_DAMAGED, "");
    }
}

TEST(a_size_that_is_right_only_in_its_low_bits_is_truncated) {
    for (int bit = 31; bit < 64; bit++) {
        forgery f = begin_forgery(bit % 2, 1, 0);
        forge(&f, SIZE, f.size + ((uint64_t)1 << bit));
        end_forgery(&f, DYNMESH_TRUNCATED, "");
    }
}

TEST(the_default_limit_on_a_mesh_is_one_gibibyte_to_the_byte) {
    const uint32_t most = ((1U << 30) - STRIDE) / 4;
    for (uint32_t count = most - 1; count <= most + 1; count++) {
        forgery f = begin_forgery(false, 0, 0);
        forge(&f, INDEX_COUNT, count);
        // Within the limit, it is refused for not holding the indices that it adds.
        end_forgery(&f, count > most ? DYNMESH_TOO_LARGE : DYNMESH_DAMAGED,
                    count > most ? "max_mesh_size" : "");
    }
}

TEST(with_no_limit_a_difference_still_allocates_nothing_for_what_it_does_not_hold) {
    const uint32_t counts[] = {UINT32_MAX / STRIDE + 1, DYNMESH_MAX_COUNT, DYNMESH_MAX_COUNT + 1,
                               UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        forgery f = begin_forgery(false, 0, SIZE_MAX);
        forge(&f, VERTEX_COUNT, counts[i]);
        end_forgery(&f, sizeof(size_t) > 4 ? DYNMESH_DAMAGED : DYNMESH_TOO_LARGE, "");
    }
}

TEST(a_patch_carries_the_most_submeshes_and_not_one_more) {
    forgery f = begin_forgery(true, DYNMESH_MAX_SUBMESHES, 0);
    end_forgery(&f, DYNMESH_OK, "");
    f = begin_forgery(true, DYNMESH_MAX_SUBMESHES, 0);
    f.checked += SUBMESH; // the vertex becomes a submesh
    forge(&f, VERTEX_COUNT, 0);
    forge(&f, SUBMESH_COUNT, DYNMESH_MAX_SUBMESHES + 1);
    end_forgery(&f, DYNMESH_TOO_LARGE, "65537 submeshes");
}

static dynmesh_history_counters record_two_steps(size_t max_memory) {
    dynmesh_mesh *mesh = make_point(0, 0);
    dynmesh_history *history;
    const dynmesh_history_desc desc = {max_memory, .allocator = capped_allocator()};
    assert_ok(dynmesh_history_create(&desc, &history, NULL));
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    for (int step = 1; step <= 2; step++) {
        assert_ok(dynmesh_update_vertices(mesh, 0, (float[3]){(float)step, 2, 3}, 1, NULL));
        assert_ok(dynmesh_history_record(history, NULL));
    }
    dynmesh_history_counters counters = dynmesh_history_get_counters(history);
    assert_ok(dynmesh_history_undo(history, NULL));
    assert_status(dynmesh_history_undo(history, NULL),
                  counters.undo_steps == 2 ? DYNMESH_OK : DYNMESH_NO_STEP);
    dynmesh_history_destroy(history);
    dynmesh_destroy(mesh);
    return counters;
}

TEST(a_history_keeps_the_steps_that_fit_to_the_byte_and_always_the_newest) {
    size_t size = (size_t)record_two_steps(SIZE_MAX).bytes_held;
    assert_int_equal(record_two_steps(size).undo_steps, 2);
    assert_int_equal(record_two_steps(size - 1).undo_steps, 1);
    assert_int_equal(record_two_steps(1).bytes_held, size / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CAPPED_TEST(a_full_patch_whose_counts_wrap_to_its_size_is_damaged),
        CAPPED_TEST(a_size_that_is_right_only_in_its_low_bits_is_truncated),
        CAPPED_TEST(the_default_limit_on_a_mesh_is_one_gibibyte_to_the_byte),
        CAPPED_TEST(with_no_limit_a_difference_still_allocates_nothing_for_what_it_does_not_hold),
        CAPPED_TEST(a_patch_carries_the_most_submeshes_and_not_one_more),
        CAPPED_TEST(a_history_keeps_the_steps_that_fit_to_the_byte_and_always_the_newest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
