// Hundreds of submeshes in any order, against brute force.
#include "fixture.h"
#include "support/random.h"

enum { VERTICES = 3000, MOST = 700 };

static void assert_measured(const dynmesh_snapshot *now) {
    const uint32_t *indices = now->indices;
    const float *xyz = now->vertices[0];
    for (uint32_t s = 0; s < now->submesh_count; s++) {
        const dynmesh_submesh *submesh = &now->submeshes[s];
        uint32_t lowest = UINT32_MAX;
        uint32_t end = 0;
        for (uint32_t i = submesh->first; i < submesh->first + submesh->count; i++) {
            uint32_t vertex = indices ? indices[i] : i;
            lowest = vertex < lowest ? vertex : lowest;
            end = vertex >= end ? vertex + 1 : end;
        }
        float low = end ? xyz[(size_t)3 * lowest] : 0;
        float high = low;
        for (size_t vertex = lowest; vertex < end; vertex++) {
            low = xyz[3 * vertex] < low ? xyz[3 * vertex] : low;
            high = xyz[3 * vertex] > high ? xyz[3 * vertex] : high;
        }
        assert_int_equal(submesh->span.first, end ? lowest : 0);
        assert_int_equal(submesh->span.count, end ? end - lowest : 0);
        require(submesh->bounds.min[0] == low && submesh->bounds.max[0] == high);
    }
}

// A follower's copy, kept by asking what has changed, equals the snapshot's.
static void follow(dynmesh_submesh *copy, const dynmesh_snapshot *now, uint64_t since) {
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(now, DYNMESH_SUBMESHES, since, &r);) {
        memcpy(copy + r.first, now->submeshes + r.first, r.count * sizeof *copy);
    }
    assert_memory_equal(copy, now->submeshes, now->submesh_count * sizeof *copy);
}

static dynmesh_submesh random_submesh(rng *r, uint32_t corners) {
    uint32_t first = random_below(r, corners / 3 + 1);
    uint32_t room = corners / 3 - first;
    return (dynmesh_submesh){.first = 3 * first,
                             .count = 3 * random_below(r, (room < 6 ? room : 6) + 1),
                             .tag = random_below(r, 3)};
}

typedef struct table {
    dynmesh_submesh items[MOST];
    uint32_t count;
    uint32_t corners;
} table;

static void change_something(rng *r, dynmesh_edit *edit, table *t, bool indexed) {
    uint32_t choice = random_below(r, 20);
    if (choice < 8) {
        set_x(edit, random_below(r, dynmesh_edit_vertex_count(edit)),
              random_between(r, -9e3F, 9e3F));
    } else if (choice < 12 && indexed) {
        uint32_t place = random_below(r, t->corners);
        set_index(edit, place, (place + random_below(r, 40)) % VERTICES);
    } else if (choice < 17) {
        uint32_t number =
            random_one_in(r, 4) && t->count < MOST ? t->count++ : random_below(r, t->count);
        t->items[number] = random_submesh(r, t->corners);
        assert_ok(dynmesh_edit_set_submesh(edit, number, &t->items[number]));
    } else if (choice < 19) {
        t->corners = VERTICES - 3 * random_below(r, 8);
        assert_ok(
            dynmesh_edit_resize(edit, indexed ? VERTICES : t->corners, indexed ? t->corners : 0));
    } else if (random_one_in(r, 4)) {
        t->count -= t->count > 100 ? random_below(r, 9) : 0;
        assert_ok(dynmesh_edit_set_submeshes(edit, t->items, t->count));
    }
}

static uint32_t first_outside(const table *t) {
    for (uint32_t s = 0; s < t->count; s++) {
        if (t->items[s].first + t->items[s].count > t->corners) {
            return s;
        }
    }
    return DYNMESH_NONE;
}

static bool has_ranges(const table *t, const dynmesh_snapshot *now) {
    bool same = t->count == now->submesh_count;
    for (uint32_t s = 0; same && s < t->count; s++) {
        same = memcmp((const void *)&t->items[s], (const void *)&now->submeshes[s],
                      offsetof(dynmesh_submesh, span)) == 0;
    }
    return same;
}

static void play(uint32_t seed) {
    static table committed, drafted;
    static dynmesh_submesh copy[MOST];
    rng r = {seed};
    bool indexed = seed % 2;
    committed = (table){.count = 10 + random_below(&r, 600), .corners = VERTICES};
    for (uint32_t s = 0; s < committed.count; s++) {
        committed.items[s] = random_submesh(&r, VERTICES - 12);
    }
    dynmesh_mesh *mesh =
        row_with((dynmesh_desc){.layout.index_format = indexed ? DYNMESH_INDEX_32 : 0,
                                .submeshes = committed.items,
                                .submesh_count = committed.count},
                 VERTICES);
    const dynmesh_snapshot *held = NULL;
    uint64_t seen = DYNMESH_NO_VERSION;
    for (int turn = 0; turn < 150; turn++) {
        drafted = committed;
        const dynmesh_snapshot *before = dynmesh_acquire(mesh);
        dynmesh_edit *edit = begin_edit(mesh);
        for (uint32_t i = 1 + random_below(&r, 4); i > 0; i--) {
            change_something(&r, edit, &drafted, indexed);
        }
        if (first_outside(&drafted) != DYNMESH_NONE) {
            assert_int_equal(refused(mesh, edit, DYNMESH_BAD_SUBMESH).element,
                             first_outside(&drafted));
        } else if (random_one_in(&r, 6)) {
            assert_ok(dynmesh_edit_prepare(edit, NULL));
            dynmesh_edit_abort(edit);
        } else {
            commit(edit);
            committed = drafted;
        }
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        require(has_ranges(&committed, now));
        assert_measured(now);
        assert_int_equal(now->submeshes_version,
                         has_ranges(&committed, before) ? before->submeshes_version : now->version);
        if (random_one_in(&r, 3)) {
            follow(copy, now, seen);
            seen = now->version;
            dynmesh_release(held);
            held = dynmesh_retain(now);
        }
        dynmesh_release(before);
        dynmesh_release(now);
    }
    dynmesh_release(held);
    dynmesh_destroy(mesh);
}

TEST(random_edits_keep_every_span_and_box_exact_and_name_the_first_bad_submesh) {
    for (uint32_t seed = 0; seed < 30; seed++) {
        play(seed);
    }
}

TEST(an_edit_among_the_most_submeshes_copies_and_reports_only_those_that_it_reaches) {
    enum { ALL = DYNMESH_MAX_SUBMESHES };
    dynmesh_submesh *submeshes = calloc(ALL, sizeof *submeshes);
    require(submeshes);
    for (uint32_t s = 0; s < ALL; s++) {
        submeshes[s] = (dynmesh_submesh){.first = s * 7919 % ALL * 3, .count = 3};
    }
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.layout.index_format = DYNMESH_INDEX_32,
                                                 .submeshes = submeshes,
                                                 .submesh_count = ALL},
                                  3 * ALL);
    assert_ok(dynmesh_warm(mesh, 1, NULL));
    const dynmesh_counters before = dynmesh_get_counters(mesh);
    for (uint32_t s = 0; s < 20; s++) {
        move_x(mesh, submeshes[(size_t)s * 1000].first, -1);
        assert_changes(mesh, DYNMESH_SUBMESHES, s, &(dynmesh_range){s * 1000, 1}, 1);
    }
    const dynmesh_counters after = dynmesh_get_counters(mesh);
    assert_int_equal(after.allocations, before.allocations);
    assert_in_range(after.bytes_copied - before.bytes_copied, 1, 20 * 100);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_status(dynmesh_edit_set_submesh(edit, ALL, submeshes), DYNMESH_TOO_LARGE);
    dynmesh_edit_abort(edit);
    free(submeshes);
    dynmesh_destroy(mesh);
}

TEST(submeshes_added_one_at_a_time_are_found_as_their_tree_gains_levels) {
    dynmesh_mesh *mesh =
        row_with((dynmesh_desc){.layout.index_format = DYNMESH_INDEX_32}, VERTICES);
    rng r = {1};
    for (uint32_t count = 0; count < MOST; count++) {
        const dynmesh_submesh added = random_submesh(&r, VERTICES);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_set_submesh(edit, count, &added));
        commit(edit);
        move_x(mesh, added.first % VERTICES, -1 - (float)count);
        set_index(edit = begin_edit(mesh), added.first % VERTICES, random_below(&r, VERTICES));
        commit(edit);
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        assert_measured(now);
        dynmesh_release(now);
    }
    dynmesh_destroy(mesh);
}

TEST(a_submesh_that_is_null_or_would_leave_a_gap_spoils_the_edit) {
    dynmesh_mesh *mesh = row(3);
    const dynmesh_submesh all = {.count = 3};
    assert_status(dynmesh_edit_set_submesh(NULL, 0, &all), DYNMESH_BAD_ARGUMENT);
    for (uint32_t number = 0; number < 2; number++) {
        dynmesh_edit *edit = begin_edit(mesh);
        (void)dynmesh_edit_set_submesh(edit, number, number ? &all : NULL);
        const dynmesh_error error = refused(mesh, edit, DYNMESH_BAD_ARGUMENT);
        assert_says(error, number ? "submesh 1 outside 0" : "submesh is NULL");
    }
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(random_edits_keep_every_span_and_box_exact_and_name_the_first_bad_submesh),
        MESH_TEST(an_edit_among_the_most_submeshes_copies_and_reports_only_those_that_it_reaches),
        MESH_TEST(submeshes_added_one_at_a_time_are_found_as_their_tree_gains_levels),
        MESH_TEST(a_submesh_that_is_null_or_would_leave_a_gap_spoils_the_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
