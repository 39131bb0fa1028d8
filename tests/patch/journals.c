// Journals that go back to older content or repeat themselves, against a host that knows which
// of the two it meant. The naive model is an array of numbers.
#include "kit.h"

enum { VERTICES = 6, SEEDS = OR_FEWER(300), PATCHES = 40 };

typedef struct state {
    float xs[VERTICES];
} state;

typedef struct host {
    rng r;
    dynmesh_mesh *mesh;
    dynmesh_patcher *writer;
    patch_log log;
    state now;
    const dynmesh_snapshot *saved; // the version that holds `now`
    // For each patch in the log:
    const dynmesh_snapshot *results[MOST_PATCHES]; // NULL for a copy of an earlier patch
    state before[MOST_PATCHES], after[MOST_PATCHES];
} host;

static bool same_state(const state *a, const state *b) {
    bool same = true;
    for (uint32_t i = 0; i < VERTICES; i++) {
        same = same && a->xs[i] == b->xs[i];
    }
    return same;
}

static void become(host *h, state next) {
    for (uint32_t i = 0; i < VERTICES; i++) {
        if (next.xs[i] != h->now.xs[i]) {
            move_x(h->mesh, i, next.xs[i]);
        }
    }
    h->now = next;
    dynmesh_release(h->saved);
    h->saved = dynmesh_acquire(h->mesh);
}

// Logs the patch to `to`, or to the mesh's new version if that is NULL.
static void go_to(host *h, state next, const dynmesh_snapshot *to, bool full) {
    const dynmesh_snapshot *from = dynmesh_retain(h->saved);
    h->before[h->log.count] = h->now;
    h->after[h->log.count] = next;
    become(h, next);
    to = to ? to : h->saved;
    h->results[h->log.count] = dynmesh_retain(to);
    log_write(&h->log, h->writer, full ? NULL : from, to);
    dynmesh_release(from);
}

static void edit(host *h, bool full) {
    state next = h->now;
    next.xs[random_below(&h->r, VERTICES)] = 100 + (float)h->log.count;
    go_to(h, next, NULL, full);
}

static uint32_t any_original(host *h) {
    uint32_t number = random_below(&h->r, h->log.count);
    return h->results[number] ? number : any_original(h);
}

// Goes back by a full patch of an old version, a reverse patch, or an ordinary patch to a new
// version with the old content. Where an old patch fits, it may use that again instead.
static void revert(host *h) {
    uint32_t number = any_original(h);
    uint32_t way = random_below(&h->r, 3);
    if (same_state(&h->before[number], &h->now)) {
        become(h, h->after[number]);
        log_repeat(&h->log, number);
    } else {
        go_to(h, h->after[number], way < 2 ? h->results[number] : NULL, way == 0);
    }
}

static void open_host(host *h, uint64_t seed) {
    *h = (host){.r = {seed}, .mesh = row(VERTICES), .writer = new_patcher()};
    for (uint32_t i = 0; i < VERTICES; i++) {
        h->now.xs[i] = (float)i;
    }
    h->saved = dynmesh_acquire(h->mesh);
    edit(h, true);
}

static void close_host(host *h) {
    for (uint32_t number = 0; number < h->log.count; number++) {
        dynmesh_release(h->results[number]);
    }
    dynmesh_release(h->saved);
    dynmesh_destroy(h->mesh);
    dynmesh_patcher_destroy(h->writer);
    free(h->log.bytes);
}

static void assert_in_state(dynmesh_mesh *mesh, const state *expected) {
    for (uint32_t i = 0; i < VERTICES; i++) {
        assert_true(x_of(mesh, i) == expected->xs[i]);
    }
}

// Destroys the patcher. Any content will do if `expected` is NULL.
static void assert_loads(const host *h, dynmesh_patcher *patcher, const state *expected) {
    dynmesh_mesh *mesh = load_whole(patcher, h->log.bytes, h->log.size);
    if (expected) {
        assert_in_state(mesh, expected);
    }
    dynmesh_destroy(mesh);
    dynmesh_patcher_destroy(patcher);
}

TEST(a_journal_with_reverts_loads_and_applies_as_the_host_meant_after_every_patch) {
    static host h;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        open_host(&h, seed);
        dynmesh_patcher *reader = new_patcher();
        dynmesh_mesh *replica = load_whole(reader, h.log.bytes, h.log.size);
        while (h.log.count < PATCHES) {
            if (random_one_in(&h.r, 2)) {
                revert(&h);
            } else {
                edit(&h, random_one_in(&h.r, 6));
            }
            assert_loads(&h, new_patcher(), &h.now);
            assert_ok(log_apply(&h.log, h.log.count - 1, reader, replica, NULL));
            assert_in_state(replica, &h.now);
        }
        dynmesh_destroy(replica);
        dynmesh_patcher_destroy(reader);
        close_host(&h);
    }
}

TEST(late_repeats_are_left_out_once_a_patch_follows_and_always_by_a_skipping_patcher) {
    static host h;
    for (uint64_t seed = 1000; seed < 1000 + SEEDS; seed++) {
        open_host(&h, seed);
        while (h.log.count < PATCHES) {
            bool repeats = random_one_in(&h.r, 2);
            if (repeats) {
                log_repeat(&h.log, any_original(&h));
            } else {
                edit(&h, random_one_in(&h.r, 4));
            }
            assert_loads(&h, new_patcher(), repeats ? NULL : &h.now);
            assert_loads(&h, new_skipping_patcher(), &h.now);
        }
        close_host(&h);
    }
}

TEST(the_next_edit_settles_any_mixture_of_reverts_and_late_repeats) {
    static host h;
    for (uint64_t seed = 2000; seed < 2000 + 4 * SEEDS; seed++) {
        open_host(&h, seed);
        while (h.log.count < PATCHES) {
            for (uint32_t count = random_below(&h.r, 6); count; count--) {
                if (random_one_in(&h.r, 2)) {
                    revert(&h);
                } else {
                    log_repeat(&h.log, any_original(&h));
                }
            }
            edit(&h, random_one_in(&h.r, 6));
            assert_loads(&h, new_patcher(), &h.now);
        }
        assert_loads(&h, new_skipping_patcher(), &h.now);
        close_host(&h);
    }
}

TEST(a_patch_for_content_that_the_journal_has_left_for_good_is_refused) {
    static host h;
    open_host(&h, 0);
    edit(&h, false);
    edit(&h, false);
    become(&h, h.after[0]); // and the journal is not told
    edit(&h, false);
    dynmesh_mesh *mesh;
    dynmesh_error error;
    assert_status(dynmesh_patch_load(h.writer, h.log.bytes, h.log.size, NULL, &mesh, NULL, &error),
                  DYNMESH_NEEDS_FULL);
    assert_int_equal(error.item, 3);
    close_host(&h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_journal_with_reverts_loads_and_applies_as_the_host_meant_after_every_patch),
        MESH_TEST(late_repeats_are_left_out_once_a_patch_follows_and_always_by_a_skipping_patcher),
        MESH_TEST(the_next_edit_settles_any_mixture_of_reverts_and_late_repeats),
        MESH_TEST(a_patch_for_content_that_the_journal_has_left_for_good_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
