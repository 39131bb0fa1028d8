// The undo history's contract.
#include "kit.h"

#include <pthread.h>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

typedef struct desk {
    dynmesh_history *history;
    dynmesh_mesh *meshes[3];
} desk;

static desk open_desk(size_t max_memory) {
    desk d = {.history = new_history(max_memory)};
    for (size_t i = 0; i < COUNT_OF(d.meshes); i++) {
        d.meshes[i] = row(300);
        assert_ok(dynmesh_history_add_mesh(d.history, d.meshes[i], NULL));
    }
    return d;
}

static void close_desk(desk *d) {
    for (size_t i = 0; i < COUNT_OF(d->meshes); i++) {
        dynmesh_destroy(d->meshes[i]);
    }
    dynmesh_history_destroy(d->history);
}

// One step that gives vertex 0 of each mesh this x.
static void step_to(desk *d, float a, float b, float c) {
    const float xs[] = {a, b, c};
    for (size_t i = 0; i < COUNT_OF(xs); i++) {
        move_x(d->meshes[i], 0, xs[i]);
    }
    assert_ok(dynmesh_history_record(d->history, NULL));
}

#define assert_xs(d, a, b, c)                                                                      \
    require(x_of((d).meshes[0], 0) == (a) && x_of((d).meshes[1], 0) == (b) &&                      \
            x_of((d).meshes[2], 0) == (c))
#define assert_steps(d, undo, redo)                                                                \
    require(dynmesh_history_get_counters((d).history).undo_steps == (undo) &&                      \
            dynmesh_history_get_counters((d).history).redo_steps == (redo))

static void undo(desk *d) {
    assert_ok(dynmesh_history_undo(d->history, NULL));
}

static void redo(desk *d) {
    assert_ok(dynmesh_history_redo(d->history, NULL));
}

TEST(several_commits_to_several_meshes_undo_as_one_step) {
    desk d = open_desk(0);
    move_x(d.meshes[0], 100, -5);
    move_x(d.meshes[0], 0, 9);
    step_to(&d, 1, 2, 0);
    assert_steps(d, 1, 0);
    undo(&d);
    assert_xs(d, 0, 0, 0);
    assert_true(x_of(d.meshes[0], 100) == 100);
    assert_int_equal(dynmesh_current_version(d.meshes[0]), 4);
    assert_int_equal(dynmesh_current_version(d.meshes[2]), 1);
    assert_status(dynmesh_history_undo(d.history, NULL), DYNMESH_NO_STEP);
    redo(&d);
    assert_xs(d, 1, 2, 0);
    assert_true(x_of(d.meshes[0], 100) == -5);
    assert_status(dynmesh_history_redo(d.history, NULL), DYNMESH_NO_STEP);
    close_desk(&d);
}

TEST(undo_records_first_and_only_a_real_change_ends_redo) {
    desk d = open_desk(0);
    move_x(d.meshes[1], 0, 1);
    undo(&d);
    assert_xs(d, 0, 0, 0);
    move_x(d.meshes[1], 0, 7);
    step_to(&d, 0, 0, 0);
    assert_steps(d, 0, 1);
    move_x(d.meshes[2], 0, 3);
    assert_status(dynmesh_history_redo(d.history, NULL), DYNMESH_NO_STEP);
    assert_steps(d, 1, 0);
    assert_xs(d, 0, 0, 3);
    close_desk(&d);
}

TEST(steps_that_go_from_a_to_b_and_back_redo_in_turn) {
    desk d = open_desk(0);
    for (int i = 1; i <= 4; i++) {
        step_to(&d, (float)(i % 2), 0, 0);
    }
    for (int i = 1; i <= 24; i++) {
        ((i - 1) / 4 % 2 ? redo : undo)(&d);
        assert_xs(d, (float)(i % 2), 0, 0);
    }
    close_desk(&d);
}

TEST(the_limit_drops_the_oldest_steps_and_no_more) {
    enum { LIMIT = 2000, STEPS = 40 };
    desk d = open_desk(LIMIT);
    step_to(&d, 1, 0, 0);
    uint64_t step_size = dynmesh_history_get_counters(d.history).bytes_held;
    assert_in_range(step_size, 2 * 80, 400);
    for (int i = 2; i <= STEPS; i++) {
        step_to(&d, (float)i, 0, 0);
        assert_in_range(dynmesh_history_get_counters(d.history).bytes_held, 1, LIMIT);
    }
    uint64_t kept = LIMIT / step_size;
    assert_steps(d, kept, 0);
    for (uint64_t i = 1; i <= kept; i++) {
        undo(&d);
        assert_xs(d, (float)(STEPS - i), 0, 0);
    }
    assert_status(dynmesh_history_undo(d.history, NULL), DYNMESH_NO_STEP);
    close_desk(&d);
}

TEST(the_newest_step_is_undone_and_redone_whatever_its_size) {
    enum { LIMIT = 2000 };
    desk d = open_desk(LIMIT);
    step_to(&d, 1, 0, 0);
    commit(begin_rebuild_to(d.meshes[0], 2));
    for (int round = 0; round < 2; round++) {
        undo(&d);
        assert_xs(d, 1, 0, 0);
        assert_true(x_of(d.meshes[0], 299) == 299);
        assert_steps(d, 0, 1);
        assert_true(dynmesh_history_get_counters(d.history).bytes_held > LIMIT);
        redo(&d);
        assert_xs(d, 2, 0, 0);
    }
    step_to(&d, 3, 0, 0);
    assert_in_range(dynmesh_history_get_counters(d.history).bytes_held, 1, LIMIT);
    undo(&d);
    assert_xs(d, 2, 0, 0);
    close_desk(&d);
}

TEST(an_open_rebuild_cannot_replace_an_undo_or_a_redo) {
    for (int full = 0; full < 2; full++) {
        desk d = open_desk(0);
        dynmesh_edit *edit = begin_rebuild(d.meshes[0]);
        if (full) { // another index format makes both of the step's patches full ones
            assert_ok(dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_16));
        }
        assert_ok(dynmesh_edit_resize(edit, 3, 0));
        commit(edit);
        step_to(&d, 1, 0, 0);
        for (int i = 0; i < 4; i++) {
            edit = begin_rebuild_to(d.meshes[0], 9);
            (i % 2 ? redo : undo)(&d);
            assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_STALE);
            assert_xs(d, (float)(i % 2), 0, 0);
        }
        close_desk(&d);
    }
}

TEST(one_busy_mesh_stops_the_whole_step) {
    desk d = open_desk(0);
    step_to(&d, 1, 2, 3);
    for (size_t i = 0; i < COUNT_OF(d.meshes); i++) {
        dynmesh_edit *edit = begin_edit(d.meshes[i]);
        assert_status(dynmesh_history_undo(d.history, NULL), DYNMESH_BUSY);
        assert_xs(d, 1, 2, 3);
        dynmesh_edit_abort(edit);
        undo(&d);
        edit = begin_edit(d.meshes[i]);
        assert_status(dynmesh_history_redo(d.history, NULL), DYNMESH_BUSY);
        assert_xs(d, 0, 0, 0);
        dynmesh_edit_abort(edit);
        redo(&d);
        assert_xs(d, 1, 2, 3);
    }
    close_desk(&d);
}

TEST(a_removed_mesh_leaves_every_step) {
    desk d = open_desk(0);
    step_to(&d, 1, 0, 1);
    step_to(&d, 2, 0, 1);
    step_to(&d, 3, 3, 3);
    step_to(&d, 4, 3, 3);
    undo(&d);
    dynmesh_history_remove_mesh(d.history, d.meshes[0]);
    dynmesh_history_remove_mesh(d.history, d.meshes[0]);
    assert_steps(d, 2, 0);
    undo(&d);
    assert_xs(d, 3, 0, 1);
    undo(&d);
    assert_xs(d, 3, 0, 0);
    redo(&d);
    assert_xs(d, 3, 0, 1);
    dynmesh_history_remove_mesh(d.history, d.meshes[2]);
    assert_steps(d, 0, 1);
    dynmesh_history_remove_mesh(d.history, d.meshes[1]);
    assert_int_equal(dynmesh_history_get_counters(d.history).bytes_held, 0);
    assert_status(dynmesh_history_redo(d.history, NULL), DYNMESH_NO_STEP);
    close_desk(&d);
}

TEST(without_a_callback_a_destroyed_mesh_leaves_every_step) {
    desk d = open_desk(0);
    step_to(&d, 1, 2, 3);
    step_to(&d, 1, 5, 3);
    move_x(d.meshes[1], 0, 6);
    dynmesh_destroy(d.meshes[1]);
    d.meshes[1] = row(3);
    assert_status(dynmesh_history_add_new_mesh(d.history, d.meshes[1], NULL), DYNMESH_BAD_ARGUMENT);
    undo(&d);
    assert_xs(d, 0, 0, 0);
    assert_steps(d, 0, 1);
    close_desk(&d);
}

TEST(clearing_forgets_the_steps_and_what_was_not_yet_recorded) {
    desk d = open_desk(0);
    step_to(&d, 1, 1, 1);
    step_to(&d, 2, 2, 2);
    undo(&d);
    move_x(d.meshes[1], 0, 5);
    dynmesh_history_clear(d.history);
    assert_steps(d, 0, 0);
    assert_status(dynmesh_history_undo(d.history, NULL), DYNMESH_NO_STEP);
    step_to(&d, 3, 3, 3);
    undo(&d);
    assert_xs(d, 1, 5, 1);
    close_desk(&d);
}

TEST(a_history_knows_its_meshes_however_they_come_and_go) {
    dynmesh_history *history = new_history(0);
    dynmesh_mesh *meshes[100];
    bool followed[COUNT_OF(meshes)] = {0};
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        meshes[i] = row(3);
    }
    rng r = {3};
    for (int turn = 0; turn < 3000; turn++) {
        uint32_t i = random_below(&r, COUNT_OF(meshes));
        bool removes = random_one_in(&r, 3);
        if (removes) {
            dynmesh_history_remove_mesh(history, meshes[i]);
        } else {
            assert_status(dynmesh_history_add_mesh(history, meshes[i], NULL),
                          followed[i] ? DYNMESH_BAD_ARGUMENT : DYNMESH_OK);
        }
        followed[i] = !removes;
    }
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        move_x(meshes[i], 0, 7);
    }
    assert_ok(dynmesh_history_undo(history, NULL));
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        require(x_of(meshes[i], 0) == (followed[i] ? 0 : 7));
        dynmesh_destroy(meshes[i]);
    }
    dynmesh_history_destroy(history);
}

TEST(a_mesh_cannot_be_added_twice) {
    desk d = open_desk(0);
    assert_status(dynmesh_history_add_mesh(d.history, d.meshes[1], NULL), DYNMESH_BAD_ARGUMENT);
    close_desk(&d);
}

TEST(changes_not_yet_recorded_outlast_a_failure_and_other_meshes_coming_and_going) {
    desk d = open_desk(0);
    for (size_t i = 0; i < COUNT_OF(d.meshes); i++) {
        move_x(d.meshes[i], 0, 5);
    }
    heap.fail_at = heap.requests + 1;
    assert_status(dynmesh_history_record(d.history, NULL), DYNMESH_OUT_OF_MEMORY);
    dynmesh_history_remove_mesh(d.history, d.meshes[0]);
    for (int i = 0; i < 20; i++) {
        dynmesh_mesh *mesh = row(3);
        assert_ok(dynmesh_history_add_mesh(d.history, mesh, NULL));
        dynmesh_destroy(mesh);
    }
    undo(&d);
    assert_xs(d, 5, 0, 0);
    close_desk(&d);
}

enum { PAIRS = 1000 };

typedef struct pairs {
    dynmesh_mesh *meshes[PAIRS][2];
    atomic_bool done;
} pairs;

// One of a pair changes alone first, so that the history often knows of only that one.
static void *commit_pairs(void *context) {
    pairs *p = context;
    for (size_t i = 0; i < PAIRS; i++) {
        dynmesh_mesh **pair = p->meshes[i];
        move_x(pair[0], 1, 5);
        dynmesh_edit *edits[] = {begin_edit(pair[0]), begin_edit(pair[1])};
        set_x(edits[0], 0, 7);
        set_x(edits[1], 0, 7);
        assert_ok(dynmesh_edit_commit_all(edits, 2, NULL));
    }
    p->done = true;
    return NULL;
}

static void record_while_pairs_commit(void) {
    dynmesh_history *history = new_history(0);
    pairs p = {0};
    for (size_t i = 0; i < 2 * (size_t)PAIRS; i++) {
        p.meshes[i / 2][i % 2] = row(3);
        assert_ok(dynmesh_history_add_mesh(history, p.meshes[i / 2][i % 2], NULL));
    }
    pthread_t thread;
    require(pthread_create(&thread, NULL, commit_pairs, &p) == 0);
    while (!p.done) {
        assert_ok(dynmesh_history_record(history, NULL));
    }
    require(pthread_join(thread, NULL) == 0);
    dynmesh_status status;
    while (!(status = dynmesh_history_undo(history, NULL))) {
        for (size_t i = 0; i < PAIRS; i++) {
            require(x_of(p.meshes[i][0], 0) == x_of(p.meshes[i][1], 0));
        }
    }
    assert_status(status, DYNMESH_NO_STEP);
    for (size_t i = 0; i < PAIRS; i++) {
        require(x_of(p.meshes[i][0], 0) == 0 && x_of(p.meshes[i][0], 1) == 1);
        dynmesh_destroy(p.meshes[i][0]);
        dynmesh_destroy(p.meshes[i][1]);
    }
    dynmesh_history_destroy(history);
}

TEST(no_step_splits_or_misses_what_another_thread_commits_together) {
    for (int round = 0; round < 8; round++) {
        record_while_pairs_commit();
    }
}

#ifdef __linux__
// Memory that can be locked, so that any look at it is a crash. It serves while `open` is set, and
// the heap serves otherwise.
typedef struct vault {
    unsigned char *memory;
    size_t used;
    bool open;
} vault;

#define VAULT_SIZE ((size_t)16 << 20)

static void *vault_allocate(void *user, size_t size, size_t alignment) {
    vault *v = user;
    if (!v->open) {
        return heap_allocator(&heap).allocate(&heap, size, alignment);
    }
    v->used = (v->used + alignment - 1) / alignment * alignment + size;
    require(v->used <= VAULT_SIZE);
    return v->memory + v->used - size;
}

static void vault_deallocate(void *user, void *memory, size_t size) {
    const vault *v = user;
    if ((uintptr_t)memory - (uintptr_t)v->memory >= VAULT_SIZE) {
        heap_allocator(&heap).deallocate(&heap, memory, size);
    }
}

// Returns how many allocations one mesh's life in the history takes. The idle meshes, and a step
// for each, are locked away meanwhile.
static size_t work_beside_idle_meshes(uint32_t idle_count) {
    vault v = {.memory = aligned_alloc((size_t)sysconf(_SC_PAGESIZE), VAULT_SIZE)};
    require(v.memory);
    const dynmesh_allocator allocator = {vault_allocate, vault_deallocate, &v};
    dynmesh_history *history;
    assert_ok(
        dynmesh_history_create(&(dynmesh_history_desc){.allocator = allocator}, &history, NULL));
    dynmesh_mesh *idlers[1001];
    for (uint32_t i = 0; i <= idle_count; i++) {
        bool locked = i < idle_count; // the last step is not, since the next one links to it
        v.open = locked;
        dynmesh_mesh *idle = row_with((dynmesh_desc){.allocator = allocator}, 3);
        v.open = false;
        assert_ok(dynmesh_history_add_mesh(history, idle, NULL));
        v.open = locked;
        move_x(idle, 0, 1);
        idlers[i] = idle;
        assert_ok(dynmesh_history_record(history, NULL));
    }
    require(mprotect(v.memory, VAULT_SIZE, PROT_NONE) == 0);
    size_t before = heap.requests;
    dynmesh_mesh *mesh = row(3);
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    move_x(mesh, 0, 7);
    assert_ok(dynmesh_history_record(history, NULL));
    assert_ok(dynmesh_history_undo(history, NULL));
    require(x_of(mesh, 0) == 0);
    assert_ok(dynmesh_history_redo(history, NULL));
    require(x_of(mesh, 0) == 7);
    dynmesh_history_remove_mesh(history, mesh);
    dynmesh_destroy(mesh);
    size_t work = heap.requests - before;
    require(mprotect(v.memory, VAULT_SIZE, PROT_READ | PROT_WRITE) == 0);
    assert_int_equal(dynmesh_history_get_counters(history).undo_steps, idle_count + 1);
    dynmesh_history_destroy(history);
    for (uint32_t i = 0; i <= idle_count; i++) {
        dynmesh_destroy(idlers[i]);
    }
    free(v.memory);
    return work;
}

TEST(work_on_one_mesh_touches_no_other_mesh_and_none_of_their_steps) {
    assert_int_equal(work_beside_idle_meshes(1000), work_beside_idle_meshes(10));
}

// Sets the access to the whole pages within the current version's submeshes.
static void protect_submeshes(dynmesh_mesh *mesh, int access) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t skipped = page - (uintptr_t)now->submeshes % page;
    size_t size = (now->submesh_count * sizeof *now->submeshes - skipped) / page * page;
    unsigned char *bytes;
    memcpy((void *)&bytes, (const void *)&now->submeshes, sizeof bytes);
    assert_int_equal(mprotect(bytes + skipped, size, access), 0);
    dynmesh_release(now);
}

TEST(recording_and_undoing_read_no_submeshes_unless_they_were_set) {
    static const dynmesh_submesh submeshes[8192];
    static const float zeros[9];
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout.strides = {12, 4},
                                             .vertices = {zeros, zeros},
                                             .vertex_count = 3,
                                             .submeshes = submeshes,
                                             .submesh_count = COUNT_OF(submeshes)},
                             &mesh, NULL));
    dynmesh_history *history = new_history(0);
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    assert_ok(dynmesh_update_vertices(mesh, 1, (float[]){1, 2, 3}, 3, NULL));
    assert_ok(dynmesh_history_record(history, NULL));
    protect_submeshes(mesh, PROT_NONE);
    assert_ok(dynmesh_update_vertices(mesh, 1, (float[]){4, 5, 6}, 3, NULL));
    assert_ok(dynmesh_history_undo(history, NULL));
    assert_ok(dynmesh_history_redo(history, NULL));
    protect_submeshes(mesh, PROT_READ | PROT_WRITE);

    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_set_submesh(edit, 5000, &(dynmesh_submesh){.tag = 7}));
    commit(edit);
    assert_ok(dynmesh_history_undo(history, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    require(now->submeshes[5000].tag == 0 && *(const float *)now->vertices[1] == 4);
    dynmesh_release(now);
    dynmesh_history_destroy(history);
    dynmesh_destroy(mesh);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(several_commits_to_several_meshes_undo_as_one_step),
        MESH_TEST(undo_records_first_and_only_a_real_change_ends_redo),
        MESH_TEST(steps_that_go_from_a_to_b_and_back_redo_in_turn),
        MESH_TEST(the_limit_drops_the_oldest_steps_and_no_more),
        MESH_TEST(the_newest_step_is_undone_and_redone_whatever_its_size),
        MESH_TEST(an_open_rebuild_cannot_replace_an_undo_or_a_redo),
        MESH_TEST(one_busy_mesh_stops_the_whole_step),
        MESH_TEST(a_removed_mesh_leaves_every_step),
        MESH_TEST(without_a_callback_a_destroyed_mesh_leaves_every_step),
        MESH_TEST(clearing_forgets_the_steps_and_what_was_not_yet_recorded),
        MESH_TEST(a_history_knows_its_meshes_however_they_come_and_go),
        MESH_TEST(a_mesh_cannot_be_added_twice),
        MESH_TEST(changes_not_yet_recorded_outlast_a_failure_and_other_meshes_coming_and_going),
        MESH_TEST(no_step_splits_or_misses_what_another_thread_commits_together),
#ifdef __linux__
        MESH_TEST(work_on_one_mesh_touches_no_other_mesh_and_none_of_their_steps),
        MESH_TEST(recording_and_undoing_read_no_submeshes_unless_they_were_set),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
