// patch.h: NULL and bad arguments, and histories at the edges of their contract.
#include "contract.h"
#include "support/heap.h"

#include <dynmesh/patch.h>

TEST(a_bad_description_makes_no_patcher) {
    dynmesh_patcher *patcher;
    assert_needs("patcher", dynmesh_patcher_create, NULL, NULL);
    dynmesh_patcher_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(patcher, "dynmesh_patcher_desc.reserved", dynmesh_patcher_create, &desc,
                         &patcher);
    desc = (dynmesh_patcher_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(patcher, HALF_AN_ALLOCATOR, dynmesh_patcher_create, &desc, &patcher);
    dynmesh_patcher_destroy(NULL);
}

// A mesh, and its full patch.
typedef struct save {
    dynmesh_mesh *mesh;
    const dynmesh_snapshot *now;
    dynmesh_patcher *patcher;
    dynmesh_patch full;
} save;

static save make_save(void) {
    save s = {.mesh = make_strip(PLAIN_LAYOUT, 3)};
    s.now = dynmesh_acquire(s.mesh);
    assert_ok(dynmesh_patcher_create(NULL, &s.patcher, NULL));
    assert_ok(dynmesh_patch_write(s.patcher, NULL, s.now, &s.full, NULL));
    return s;
}

static void end_save(const save *s) {
    assert_int_equal(dynmesh_current_version(s->mesh), 0);
    dynmesh_patcher_destroy(s->patcher);
    dynmesh_release(s->now);
    dynmesh_destroy(s->mesh);
}

TEST(writing_names_the_null_argument_and_gives_no_bytes) {
    save s = make_save();
    uint64_t digest;
    assert_needs("patcher", dynmesh_patch_digest, NULL, s.now, &digest);
    assert_needs("snapshot", dynmesh_patch_digest, s.patcher, NULL, &digest);
    assert_needs("digest", dynmesh_patch_digest, s.patcher, s.now, NULL);
    assert_needs("patcher", dynmesh_patch_write, NULL, NULL, s.now, &s.full);
    assert_true(!s.full.bytes && s.full.size == 0);
    assert_needs("to", dynmesh_patch_write, s.patcher, s.now, NULL, &s.full);
    assert_needs("patch", dynmesh_patch_write, s.patcher, NULL, s.now, NULL);
    end_save(&s);
}

TEST(applying_names_the_null_argument_and_uses_no_bytes) {
    save s = make_save();
    const void *bytes = s.full.bytes;
    size_t size = s.full.size;
    size_t used = 1;
    assert_needs("patcher", dynmesh_patch_apply, NULL, s.mesh, bytes, size, &used);
    assert_int_equal(used, 0);
    assert_needs("mesh", dynmesh_patch_apply, s.patcher, NULL, bytes, size, &used);
    assert_needs("bytes", dynmesh_patch_apply, s.patcher, s.mesh, NULL, size, &used);
    assert_refused(DYNMESH_TRUNCATED, "after 0 bytes", dynmesh_patch_apply, s.patcher, s.mesh, NULL,
                   0, &used);
    dynmesh_edit *edit;
    assert_makes_nothing(edit, "patcher is NULL", dynmesh_patch_begin, NULL, s.mesh, bytes, size,
                         NULL, &edit);
    assert_needs("edit", dynmesh_patch_begin, s.patcher, s.mesh, bytes, size, NULL, NULL);
    end_save(&s);
}

TEST(bad_arguments_load_no_mesh) {
    save s = make_save();
    const void *bytes = s.full.bytes;
    size_t size = s.full.size;
    dynmesh_mesh *mesh;
    dynmesh_journal_info journal = {.patch_count = 1};
    assert_needs("mesh", dynmesh_patch_load, s.patcher, bytes, size, NULL, NULL, &journal);
    assert_int_equal(journal.patch_count, 0);
    assert_makes_nothing(mesh, "patcher is NULL", dynmesh_patch_load, NULL, bytes, size, NULL,
                         &mesh, NULL);
    assert_makes_nothing(mesh, "bytes is NULL", dynmesh_patch_load, s.patcher, NULL, size, NULL,
                         &mesh, NULL);
    assert_refused(DYNMESH_TRUNCATED, "after 0 bytes", dynmesh_patch_load, s.patcher, NULL, 0, NULL,
                   &mesh, NULL);
    dynmesh_load_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(mesh, "dynmesh_load_desc.reserved", dynmesh_patch_load, s.patcher, bytes,
                         size, &desc, &mesh, NULL);
    desc = (dynmesh_load_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(mesh, HALF_AN_ALLOCATOR, dynmesh_patch_load, s.patcher, bytes, size, &desc,
                         &mesh, NULL);
    end_save(&s);
}

TEST(a_bad_description_makes_no_history) {
    dynmesh_history *history;
    assert_needs("history", dynmesh_history_create, NULL, NULL);
    dynmesh_history_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(history, "dynmesh_history_desc.reserved", dynmesh_history_create, &desc,
                         &history);
    desc = (dynmesh_history_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(history, HALF_AN_ALLOCATOR, dynmesh_history_create, &desc, &history);
}

TEST(a_null_history_or_mesh_is_refused_or_changes_nothing) {
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 3);
    assert_needs("history", dynmesh_history_add_mesh, NULL, mesh);
    assert_needs("history", dynmesh_history_add_new_mesh, NULL, mesh);
    assert_needs("history", dynmesh_history_record, NULL);
    assert_needs("history", dynmesh_history_undo, NULL);
    assert_needs("history", dynmesh_history_redo, NULL);
    assert_int_equal(dynmesh_history_get_counters(NULL).undo_steps, 0);
    dynmesh_history_remove_mesh(NULL, mesh);
    dynmesh_history_clear(NULL);
    dynmesh_history_destroy(NULL);

    dynmesh_history *history;
    assert_ok(dynmesh_history_create(NULL, &history, NULL));
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    set_height(mesh, 0, 1);
    assert_needs("mesh", dynmesh_history_add_mesh, history, NULL);
    assert_needs("mesh", dynmesh_history_add_new_mesh, history, NULL);
    dynmesh_history_remove_mesh(history, NULL);
    assert_ok(dynmesh_history_undo(history, NULL));
    assert_true(height_of(mesh, 0) == 0);
    dynmesh_history_destroy(history);
    dynmesh_destroy(mesh);
}

static dynmesh_mesh *make_triangle(dynmesh_allocator allocator) {
    const float xyz[9] = {0};
    const dynmesh_desc desc = {
        .vertices = {xyz}, .vertex_count = 3, .allocator = allocator, .no_spares = true};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

TEST(clearing_a_history_lets_go_of_the_versions_that_it_held) {
    test_heap heap = {0};
    dynmesh_mesh *mesh = make_triangle(heap_allocator(&heap));
    dynmesh_history *history;
    assert_ok(dynmesh_history_create(NULL, &history, NULL));
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    set_height(mesh, 0, 1);
    dynmesh_history_clear(history);
    dynmesh_history_destroy(history);
    dynmesh_destroy(mesh);
    assert_heap_empty(&heap);
}

// Stands in for another thread: it commits to `victim` when its own mesh next frees memory after
// the victim has reached `version`.
typedef struct intruder {
    dynmesh_allocator heap;
    dynmesh_mesh *victim;
    uint64_t version;
    // Ends an edit while the victim's is open. The mesh keeps only one for reuse, so it then frees
    // the victim's edit inside its commit, just after publishing.
    bool inside_commit;
} intruder;

static void *allocate_for_intruder(void *user, size_t size, size_t alignment) {
    intruder *self = user;
    if (self->inside_commit) {
        self->inside_commit = false;
        dynmesh_edit *edit;
        assert_ok(dynmesh_rebuild_begin(self->victim, &edit, NULL));
        dynmesh_edit_abort(edit);
    }
    return self->heap.allocate(self->heap.user, size, alignment);
}

static void intrude(void *user, void *memory, size_t size) {
    intruder *self = user;
    self->heap.deallocate(self->heap.user, memory, size);
    dynmesh_mesh *victim = self->victim;
    if (victim && dynmesh_current_version(victim) == self->version) {
        self->victim = NULL;
        set_height(victim, 1, 9);
    }
}

TEST(a_commit_during_an_undo_is_kept_and_so_is_every_step) {
    test_heap heap = {0};
    intruder other = {.heap = heap_allocator(&heap)};
    dynmesh_mesh *mesh = make_triangle((dynmesh_allocator){allocate_for_intruder, intrude, &other});
    dynmesh_history *history;
    assert_ok(dynmesh_history_create(NULL, &history, NULL));
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    for (int step = 1; step <= 2; step++) {
        set_height(mesh, 0, (float)step);
        assert_ok(dynmesh_history_record(history, NULL));
    }
    other.victim = mesh;
    other.version = 3;
    other.inside_commit = true;
    assert_ok(dynmesh_history_undo(history, NULL));
    assert_true(height_of(mesh, 0) == 1 && height_of(mesh, 1) == 9);
    for (int step = 2; step >= 0; step--) {
        assert_ok(dynmesh_history_undo(history, NULL));
        assert_true(height_of(mesh, 0) == (float)step && height_of(mesh, 1) == 0);
    }
    for (int step = 0; step < 3; step++) {
        assert_ok(dynmesh_history_redo(history, NULL));
    }
    assert_true(height_of(mesh, 0) == 1 && height_of(mesh, 1) == 9);
    dynmesh_history_destroy(history);
    dynmesh_destroy(mesh);
    assert_heap_empty(&heap);
}

TEST(a_commit_just_before_an_undo_makes_it_stale_and_loses_nothing) {
    test_heap heap = {0};
    intruder other = {.heap = heap_allocator(&heap)};
    dynmesh_mesh *mesh = make_triangle((dynmesh_allocator){allocate_for_intruder, intrude, &other});
    dynmesh_history *history;
    assert_ok(dynmesh_history_create(NULL, &history, NULL));
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    set_height(mesh, 0, 1);
    other.victim = mesh; // the undo's own record frees version 0
    other.version = 1;
    assert_status(dynmesh_history_undo(history, NULL), DYNMESH_STALE);
    assert_true(height_of(mesh, 0) == 1 && height_of(mesh, 1) == 9);
    for (int step = 1; step >= 0; step--) {
        assert_ok(dynmesh_history_undo(history, NULL));
        assert_true(height_of(mesh, 0) == (float)step && height_of(mesh, 1) == 0);
    }
    dynmesh_history_destroy(history);
    dynmesh_destroy(mesh);
    assert_heap_empty(&heap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_makes_no_patcher),
        cmocka_unit_test(writing_names_the_null_argument_and_gives_no_bytes),
        cmocka_unit_test(applying_names_the_null_argument_and_uses_no_bytes),
        cmocka_unit_test(bad_arguments_load_no_mesh),
        cmocka_unit_test(a_bad_description_makes_no_history),
        cmocka_unit_test(a_null_history_or_mesh_is_refused_or_changes_nothing),
        cmocka_unit_test(clearing_a_history_lets_go_of_the_versions_that_it_held),
        cmocka_unit_test(a_commit_during_an_undo_is_kept_and_so_is_every_step),
        cmocka_unit_test(a_commit_just_before_an_undo_makes_it_stale_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
