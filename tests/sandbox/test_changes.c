// Change sets: those that feeds write, and those that are damaged or hold what no sheet may.
#include "document.h"
#include "land.h"
#include "support/test.h"

#include <dynmesh/patch.h>

static void append_number(buffer *set, uint64_t value, int size) {
    for (int i = 0; i < size; i++) {
        buffer_append(set, &(unsigned char){(unsigned char)(value >> 8 * i)}, 1);
    }
}

static void seal(buffer *set) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < set->size; i++) {
        hash = (hash ^ set->bytes[i]) * 0x100000001B3U;
    }
    append_number(set, hash, 8);
}

static dynmesh_desc records(const void *items, uint32_t count, uint32_t size) {
    return (dynmesh_desc){.layout = {.strides = {size}, .primitive = DYNMESH_POINTS},
                          .vertices = {items},
                          .vertex_count = count};
}

// Adds a full patch, and then `padding` bytes.
static void add_entry(buffer *set, tile at, uint32_t which, dynmesh_desc desc, int padding) {
    dynmesh_mesh *mesh;
    dynmesh_patcher *patcher;
    dynmesh_patch patch;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    assert_ok(dynmesh_patcher_create(NULL, &patcher, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_patch_write(patcher, NULL, now, &patch, NULL));
    append_number(set, (uint32_t)at.x, 4);
    append_number(set, (uint32_t)at.z, 4);
    append_number(set, which, 4);
    append_number(set, patch.size + (size_t)padding, 4);
    buffer_append(set, patch.bytes, patch.size);
    append_number(set, 0, padding);
    dynmesh_release(now);
    dynmesh_patcher_destroy(patcher);
    dynmesh_destroy(mesh);
}

static const shape good_shape = {{{-150, 0, -150}}, 3};
static const tile good_tile = {-5, -5};

// It begins with a good entry, which a refusal must not leave behind.
static buffer start_set(void) {
    buffer set = {0};
    buffer_append(&set, "SBC\1", 4);
    add_entry(&set, good_tile, SHEET_SHAPES, records(&good_shape, 1, sizeof(shape)), 0);
    return set;
}

static void run(document *world, command order) {
    require(document_run(world, &order) == NULL);
}

static void raise_at(document *world, float x, float z) {
    run(world, (command){.kind = COMMAND_RAISE, .position = {{x, 0, z}}, .radius = 2, .amount = 1});
}

static buffer next_set(document_feed *feed) {
    buffer set = {0};
    require(document_feed_next(feed, &set));
    return set;
}

static void merge(document *world, const buffer *set) {
    dynmesh_error error;
    if (!document_merge(world, set->bytes, set->size, &error)) {
        FAIL("%s", error.message);
    }
    assert_ok(error.status);
}

// The copy is exact in size, so that a sanitizer sees any read past its end.
static dynmesh_error refusal_of(document *world, const void *bytes, size_t size) {
    uint64_t revision = document_revision(world);
    void *copy = malloc(size > 0 ? size : 1);
    require(copy != NULL);
    memcpy(copy, bytes, size);
    dynmesh_error error;
    bool merged = document_merge(world, copy, size, &error);
    free(copy);
    require(!merged && error.status != DYNMESH_OK && document_revision(world) == revision);
    return error;
}

static void assert_set_refused(buffer set, const char *words) {
    seal(&set);
    document *world = document_create();
    dynmesh_error error = refusal_of(world, set.bytes, set.size);
    assert_says(error, words);
    document_feed *feed = document_feed_create(world);
    require(!document_feed_next(feed, &set));
    document_feed_destroy(feed);
    document_destroy(world);
    free(set.bytes);
}

static void assert_refused(uint32_t which, dynmesh_desc desc, const char *words) {
    buffer set = start_set();
    add_entry(&set, (tile){0, 0}, which, desc, 0);
    assert_set_refused(set, words);
}

TEST(heights_must_be_a_whole_grid_within_reach) {
    enum { COUNT = TILE_SIDE * TILE_SIDE };
    vec3s heights[COUNT + 1] = {0};
    land_heights((tile){0, 0}, heights);
    assert_refused(SHEET_HEIGHTS, records(heights, COUNT - 1, 12), "missing");
    assert_refused(SHEET_HEIGHTS, records(heights, COUNT + 1, 12), "max_mesh_size");
    assert_refused(SHEET_HEIGHTS, records(heights, COUNT / 2, 24), "layout");
    heights[COUNT - 1].y = HEIGHT_REACH + 1;
    assert_refused(SHEET_HEIGHTS, records(heights, COUNT, 12), "out of range");
    heights[40].z += 1;
    assert_refused(SHEET_HEIGHTS, records(heights, COUNT, 12), "heights of tile (0, 0)");
    assert_refused(SHEET_HEIGHTS, records(heights, COUNT, 12), "off the grid");
}

TEST(shapes_must_be_small_and_near_their_tile) {
    const shape bad[] = {{.radius = NAN},   {.radius = 0},      {.radius = -9},
                         {{{60, 0, 0}}, 1}, {{{0, 0, -20}}, 1}, {{{0, 1e9F, 0}}, 1}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_refused(SHEET_SHAPES, records(&bad[i], 1, 16), i < 3 ? "radius" : "reach");
    }
}

TEST(props_must_be_sound_distinct_and_in_their_tile) {
    const struct {
        prop item;
        const char *words;
    } cases[] = {
        {{.scale = NAN}, "scale"},
        {{.scale = 0.1F}, "scale"},
        {{.scale = 1, .yaw = INFINITY}, "yaw"},
        {{.scale = 1, .on_surface = 2}, "on_surface"},
        {{.scale = 1, .position = {{TILE_SIDE, 0, 0}}}, "outside its tile"},
        {{.scale = 1, .position = {{1e30F, 0, 0}}}, "outside the world"},
        {{.scale = 1, .id = 7}, "one id"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const prop pair[2] = {{.scale = 1, .id = 7}, cases[i].item};
        assert_refused(SHEET_PROPS, records(pair, 2, sizeof(prop)), cases[i].words);
    }
}

TEST(a_sheet_has_no_indices_or_submeshes) {
    dynmesh_desc desc = records(&(prop){.scale = 1}, 1, sizeof(prop));
    desc.layout.index_format = DYNMESH_INDEX_16;
    assert_refused(SHEET_PROPS, desc, "indices");
    desc.layout.index_format = DYNMESH_INDEX_NONE;
    desc.submeshes = &(dynmesh_submesh){.count = 1};
    desc.submesh_count = 1;
    assert_refused(SHEET_PROPS, desc, "submeshes");
}

TEST(an_entry_names_a_real_sheet_once_and_holds_one_patch) {
    const dynmesh_desc none = records(NULL, 0, sizeof(shape));
    assert_refused(SHEET_COUNT, none, "no sheet 3");
    const struct {
        tile at;
        int padding;
        const char *words;
    } cases[] = {
        {good_tile, 0, "twice"},
        {{WORLD_REACH / TILE_SIDE, 0}, 0, "outside the world"},
        {{0, INT32_MIN}, 0, "outside the world"},
        {{0, 0}, 1, "follow the patch"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        buffer set = start_set();
        add_entry(&set, (tile){1, 1}, SHEET_SHAPES, none, 0);
        add_entry(&set, cases[i].at, SHEET_SHAPES, none, cases[i].padding);
        assert_set_refused(set, cases[i].words);
    }
    buffer set = start_set();
    set.bytes[3]++;
    assert_set_refused(set, "newer release");
}

TEST(every_cut_and_every_flipped_bit_is_refused_and_the_history_is_kept) {
    document *world = document_create();
    raise_at(world, 0, 0);
    buffer set = start_set();
    seal(&set);
    for (size_t size = 0; size < set.size; size++) {
        refusal_of(world, set.bytes, size);
    }
    for (size_t bit = 0; bit < 8 * set.size; bit++) {
        set.bytes[bit / 8] ^= 1U << bit % 8;
        refusal_of(world, set.bytes, set.size);
        set.bytes[bit / 8] ^= 1U << bit % 8;
    }
    run(world, (command){.kind = COMMAND_UNDO});
    merge(world, &set);
    require(document_run(world, &(command){.kind = COMMAND_REDO}) != NULL);
    free(set.bytes);
    document_destroy(world);
}

TEST(cuts_and_flips_are_refused_under_a_new_checksum_too) {
    document *world = document_create();
    buffer good = start_set();
    buffer set = {0};
    for (size_t i = 0; i < good.size; i++) {
        set.size = 0;
        buffer_append(&set, good.bytes, i);
        seal(&set);
        refusal_of(world, set.bytes, set.size);
        set.size = 0;
        buffer_append(&set, good.bytes, good.size);
        set.bytes[i] ^= 0x10;
        seal(&set);
        refusal_of(world, set.bytes, set.size);
    }
    free(good.bytes);
    free(set.bytes);
    document_destroy(world);
}

TEST(a_later_change_set_is_small_and_needs_the_earlier) {
    document *host = document_create();
    document *guest = document_create();
    document_feed *feed = document_feed_create(host);
    for (int i = 0; i < 100; i++) {
        raise_at(host, (float)i * TILE_SIDE + 16, 16);
    }
    buffer first = next_set(feed);
    raise_at(host, 16, 16);
    buffer second = next_set(feed);
    require(second.size < 256);
    assert_status(refusal_of(guest, second.bytes, second.size).status, DYNMESH_NEEDS_FULL);
    merge(guest, &first);
    merge(guest, &second);
    require(document_digest(guest) == document_digest(host));
    free(first.bytes);
    free(second.bytes);
    document_feed_destroy(feed);
    document_destroy(host);
    document_destroy(guest);
}

TEST(a_journal_replays_exactly_when_content_and_versions_recur) {
    document *writer = document_create();
    document *reader = document_create();
    document_feed *feed = document_feed_create(writer);
    buffer sets[3];
    uint64_t digests[3];
    for (int i = 0; i < 3; i++) {
        if (i < 2) {
            raise_at(writer, 0, 0);
        }
        run(writer, (command){.kind = i < 2 ? COMMAND_END_STEP : COMMAND_UNDO});
        sets[i] = next_set(feed);
        digests[i] = document_digest(writer);
    }
    const int order[] = {0, 1, 2, 1, 2, 1, 0, 1};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        merge(reader, &sets[order[i]]);
        require(document_digest(reader) == digests[order[i]]);
    }
    for (int i = 0; i < 3; i++) {
        free(sets[i].bytes);
    }
    document_feed_destroy(feed);
    document_destroy(writer);
    document_destroy(reader);
}

TEST(each_run_can_add_to_the_journal_that_it_loaded) {
    enum { RUNS = 4 };
    buffer journal[3 * RUNS];
    size_t count = 0;
    uint64_t digest = 0;
    for (int i = 0; i <= RUNS; i++) {
        document *world = document_create();
        for (size_t k = 0; k < count; k++) {
            merge(world, &journal[k]);
        }
        require(i == 0 || document_digest(world) == digest);
        document_feed *feed = document_feed_create(world);
        if (i > 0) {
            free(next_set(feed).bytes);
        }
        if (i < RUNS) {
            raise_at(world, 0, 0);
            journal[count++] = next_set(feed);
            run(world, (command){.kind = COMMAND_UNDO});
            journal[count++] = next_set(feed);
            raise_at(world, 16, (float)i * 16);
            journal[count++] = next_set(feed);
        }
        digest = document_digest(world);
        document_feed_destroy(feed);
        document_destroy(world);
    }
    while (count > 0) {
        free(journal[--count].bytes);
    }
}

// Otherwise a save would stop loading once it held an edit of such a sheet.
TEST(all_that_the_land_makes_is_within_the_rules) {
    document *world = document_create();
    const int last = WORLD_REACH / TILE_SIDE - 1;
    const tile corners[] = {{-12, -12}, {-last - 1, -last - 1}, {last - 23, last - 23}};
    for (int i = 0; i < 3 * 24 * 24; i++) {
        const tile at = {corners[i % 3].x + i / 3 % 24, corners[i % 3].z + i / 3 / 24};
        buffer set = {0};
        buffer_append(&set, "SBC\1", 4);
        for (uint32_t which = 0; which < SHEET_COUNT; which++) {
            const dynmesh_snapshot *now = document_read(world, at, (sheet)which);
            add_entry(&set, at, which,
                      records(now->vertices[0], now->vertex_count, now->layout.strides[0]), 0);
            dynmesh_release(now);
        }
        seal(&set);
        merge(world, &set);
        free(set.bytes);
    }
    require(document_revision(world) == 0);
    document_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heights_must_be_a_whole_grid_within_reach),
        cmocka_unit_test(shapes_must_be_small_and_near_their_tile),
        cmocka_unit_test(props_must_be_sound_distinct_and_in_their_tile),
        cmocka_unit_test(a_sheet_has_no_indices_or_submeshes),
        cmocka_unit_test(an_entry_names_a_real_sheet_once_and_holds_one_patch),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_refused_and_the_history_is_kept),
        cmocka_unit_test(cuts_and_flips_are_refused_under_a_new_checksum_too),
        cmocka_unit_test(a_later_change_set_is_small_and_needs_the_earlier),
        cmocka_unit_test(a_journal_replays_exactly_when_content_and_versions_recur),
        cmocka_unit_test(each_run_can_add_to_the_journal_that_it_loaded),
        cmocka_unit_test(all_that_the_land_makes_is_within_the_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
