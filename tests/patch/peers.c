// The hash against libxxhash, and the format against a second reader. The golden files' folder is
// the program's argument.
#include "reader.h"
#include "samples.h"

#include "../../src/patch/xxh64.h"

#include <xxhash.h>

static const char *folder;

TEST(the_hash_is_xxh64_at_every_length_and_alignment) {
    enum { LONGEST = 2100 };
    rng r = {1};
    unsigned char bytes[LONGEST + 8];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)random_bits(&r);
    }
    for (size_t size = 0; size <= LONGEST; size++) {
        const uint64_t seeds[] = {0, 1, UINT64_MAX, random_bits(&r)};
        for (size_t i = 0; i < 8 * COUNT_OF(seeds); i++) {
            assert_int_equal(dynmesh__xxh64(bytes + i % 8, size, seeds[i / 8]),
                             XXH64(bytes + i % 8, size, seeds[i / 8]));
        }
    }
}

static void assert_reads(reader *second, dynmesh_patcher *patcher, const dynmesh_snapshot *from,
                         const dynmesh_snapshot *to) {
    dynmesh_patch patch;
    assert_ok(dynmesh_patch_write(patcher, from, to, &patch, NULL));
    assert_int_equal(read_patch(second, patch.bytes, patch.size), patch.size);
    second->content->version = to->version;
    assert_matches_model(to, second->content);
    assert_same_layout(&second->content->layout, &to->layout);
    assert_int_equal(second->source, to->mesh_id);
    assert_int_equal(second->sequence,
                     from && from->version > to->version ? UINT64_MAX : to->version);
    uint64_t digest;
    assert_ok(dynmesh_patch_digest(patcher, to, &digest, NULL));
    assert_int_equal(digest, second->digest);
}

TEST(the_second_reader_agrees_on_random_histories) {
    for (uint64_t seed = 0; seed < 150; seed++) {
        rng r = {seed};
        reader second = {0};
        model *m = random_model(&r, 1000);
        dynmesh_mesh *mesh = mesh_of(m);
        dynmesh_patcher *patcher = new_patcher();
        const dynmesh_snapshot *sent = NULL;
        for (int step = 0; step < 16; step++) {
            do {
                change_at_random(mesh, m, &r, 1000);
            } while (random_one_in(&r, 3));
            const dynmesh_snapshot *now = dynmesh_acquire(mesh);
            assert_reads(&second, patcher, sent, now);
            if (sent && random_one_in(&r, 3)) {
                assert_reads(&second, patcher, now, sent);
                assert_reads(&second, patcher, sent, now);
            }
            dynmesh_release(sent);
            sent = now;
        }
        dynmesh_release(sent);
        dynmesh_patcher_destroy(patcher);
        dynmesh_destroy(mesh);
        model_free(m);
        model_free(second.content);
    }
}

TEST(the_second_reader_opens_the_golden_journals) {
    for (uint32_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        patch_log file = read_golden(folder, sample, "journal");
        reader second = {0};
        size_t at = 0;
        for (uint32_t step = 0; step < SAMPLE_STEPS; step++) {
            at += read_patch(&second, file.bytes + at, file.size - at);
            model *m = sample_model(sample, step);
            dynmesh_mesh *mesh = mesh_of(m);
            assert_holds(mesh, second.content);
            dynmesh_destroy(mesh);
            model_free(m);
        }
        assert_int_equal(at, file.size);
        model_free(second.content);
        free(file.bytes);
    }
}

int main(int argc, char **argv) {
    folder = argc > 1 ? argv[1] : "tests/patch/golden";
    const struct CMUnitTest tests[] = {
        MESH_TEST(the_hash_is_xxh64_at_every_length_and_alignment),
        MESH_TEST(the_second_reader_agrees_on_random_histories),
        MESH_TEST(the_second_reader_opens_the_golden_journals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
