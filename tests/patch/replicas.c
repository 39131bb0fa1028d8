// A source, a replica, and what can go wrong between them.
#include "kit.h"

typedef struct pair {
    dynmesh_mesh *source, *replica;
    dynmesh_patcher *writer, *reader;
    const dynmesh_snapshot *sent;
    patch_log log; // patch 0 is the full one that made the replica
} pair;

static uint32_t send_changes(pair *p) {
    return log_send(&p->log, p->writer, p->source, &p->sent);
}

static uint32_t send_full(pair *p) {
    dynmesh_release(p->sent);
    p->sent = NULL;
    return send_changes(p);
}

static uint32_t send_move(pair *p, uint32_t vertex, float x) {
    move_x(p->source, vertex, x);
    return send_changes(p);
}

static pair open_pair_with(dynmesh_patcher *reader) {
    pair p = {.source = row(300), .writer = new_patcher(), .reader = reader};
    send_full(&p);
    p.replica = load_whole(p.reader, p.log.bytes, p.log.size);
    return p;
}

static pair open_pair(void) {
    return open_pair_with(new_patcher());
}

static void close_pair(pair *p) {
    assert_same_content(p->replica, p->sent);
    dynmesh_release(p->sent);
    dynmesh_destroy(p->source);
    dynmesh_destroy(p->replica);
    dynmesh_patcher_destroy(p->writer);
    dynmesh_patcher_destroy(p->reader);
    free(p->log.bytes);
}

static void deliver(pair *p, uint32_t number) {
    assert_ok(log_apply(&p->log, number, p->reader, p->replica, NULL));
}

static void assert_is_repeat(pair *p, uint32_t number) {
    uint64_t version = dynmesh_current_version(p->replica);
    deliver(p, number);
    assert_int_equal(dynmesh_current_version(p->replica), version);
}

static void assert_needs_full_and_repair(pair *p, uint32_t number) {
    dynmesh_error error;
    assert_status(log_apply(&p->log, number, p->reader, p->replica, &error), DYNMESH_NEEDS_FULL);
    assert_says(error, "full patch");
    deliver(p, send_full(p));
    assert_same_content(p->replica, p->sent);
    deliver(p, send_move(p, 200, -1));
}

TEST(a_repeat_is_harmless_and_a_gap_is_repaired_by_a_full_patch) {
    pair p = open_pair();
    uint32_t first = send_move(&p, 1, 50);
    deliver(&p, first);
    assert_is_repeat(&p, first);
    uint32_t missing = send_move(&p, 2, 60);
    assert_needs_full_and_repair(&p, send_move(&p, 3, 70));
    assert_is_repeat(&p, missing);
    close_pair(&p);
}

TEST(a_patch_of_another_mesh_needs_a_full_one) {
    pair p = open_pair();
    dynmesh_destroy(p.source);
    p.source = row(303);
    send_full(&p);
    assert_needs_full_and_repair(&p, send_move(&p, 1, 50));
    close_pair(&p);
}

TEST(a_replica_edited_locally_needs_a_full_patch) {
    pair p = open_pair();
    move_x(p.replica, 299, 8);
    assert_needs_full_and_repair(&p, send_move(&p, 1, 50));
    close_pair(&p);
}

TEST(a_full_patch_that_was_applied_before_repairs_a_local_edit) {
    pair p = open_pair();
    move_x(p.replica, 299, 8);
    deliver(&p, 0);
    close_pair(&p);
}

TEST(a_source_that_reloaded_an_older_save_needs_a_full_patch) {
    pair p = open_pair();
    for (uint32_t i = 0; i < 5; i++) {
        deliver(&p, send_move(&p, i, 50));
    }
    // With nothing of the old source alive, the new one may even have its address.
    dynmesh_release(p.sent);
    dynmesh_destroy(p.source);
    p.source = load_whole(p.writer, p.log.bytes, p.log.starts[2]);
    p.sent = dynmesh_acquire(p.source);
    assert_needs_full_and_repair(&p, send_move(&p, 9, 60));
    close_pair(&p);
}

TEST(a_skipping_patcher_ignores_every_late_repeat_even_after_a_to_b_to_a) {
    pair p = open_pair_with(new_skipping_patcher());
    const float xs[] = {50, 7, 50, 60, 7};
    for (size_t i = 0; i < COUNT_OF(xs); i++) {
        deliver(&p, send_move(&p, 7, xs[i]));
        for (uint32_t number = 0; number < p.log.count; number++) {
            assert_is_repeat(&p, number);
        }
    }
    close_pair(&p);
}

TEST(an_earlier_save_replaces_the_mesh_and_its_patches_then_apply_again) {
    pair p = open_pair();
    deliver(&p, send_move(&p, 1, 50));
    deliver(&p, send_move(&p, 2, 60));
    deliver(&p, 0);
    require(x_of(p.replica, 1) == 1 && x_of(p.replica, 2) == 2);
    deliver(&p, 1);
    require(x_of(p.replica, 1) == 50 && x_of(p.replica, 2) == 2);
    deliver(&p, 2);
    close_pair(&p);
}

TEST(stored_patches_open_and_shut_a_door_any_number_of_times) {
    pair p = open_pair();
    uint32_t open = send_move(&p, 7, 50);
    uint32_t shut = send_move(&p, 7, 7);
    for (int i = 0; i < 6; i++) {
        deliver(&p, i % 2 ? shut : open);
        assert_true(x_of(p.replica, 7) == (i % 2 ? 7 : 50));
    }
    close_pair(&p);
}

TEST(a_full_patch_replaces_earlier_edits_but_not_one_made_after_it_was_begun) {
    pair p = open_pair();
    move_x(p.replica, 1, 50);
    dynmesh_edit *edit;
    assert_ok(dynmesh_patch_begin(p.reader, p.replica, p.log.bytes, p.log.size, NULL, &edit, NULL));
    move_x(p.replica, 2, 60);
    assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_STALE);
    require(x_of(p.replica, 1) == 50 && x_of(p.replica, 2) == 60);
    deliver(&p, 0);
    close_pair(&p);
}

TEST(an_open_rebuild_is_stale_after_a_patch_but_not_after_a_repeat) {
    pair p = open_pair();
    uint32_t partial = send_move(&p, 1, 50);
    const uint32_t numbers[] = {partial, 0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        dynmesh_edit *rebuild = begin_rebuild_to(p.replica, 2);
        deliver(&p, numbers[i]);
        assert_status(dynmesh_edit_commit(rebuild, NULL), DYNMESH_STALE);
    }
    dynmesh_edit *rebuild = begin_rebuild_to(p.replica, 2);
    assert_is_repeat(&p, 0);
    commit(rebuild);
    deliver(&p, send_full(&p));
    close_pair(&p);
}

TEST(a_begun_patch_that_is_aborted_counts_for_nothing) {
    pair p = open_pair_with(new_skipping_patcher());
    uint32_t there = send_move(&p, 7, 50);
    deliver(&p, there);
    deliver(&p, send_move(&p, 7, 7));
    uint32_t next = send_move(&p, 8, 60);
    dynmesh_edit *edit;
    assert_ok(dynmesh_patch_begin(p.reader, p.replica, p.log.bytes + p.log.starts[next],
                                  log_patch_size(&p.log, next), NULL, &edit, NULL));
    dynmesh_edit_abort(edit);
    assert_true(x_of(p.replica, 8) == 8);
    assert_is_repeat(&p, there);
    deliver(&p, next);
    close_pair(&p);
}

TEST(a_journal_loads_past_repeats_but_not_past_a_gap) {
    pair p = open_pair();
    const dynmesh_snapshot *start = dynmesh_retain(p.sent);
    send_move(&p, 1, 50);
    log_write(&p.log, p.writer, start, p.sent);
    log_write(&p.log, p.writer, NULL, start);
    send_move(&p, 4, 80);
    dynmesh_release(start);
    dynmesh_destroy(p.replica);
    p.replica = load_whole(p.reader, p.log.bytes, p.log.size);
    assert_same_content(p.replica, p.sent);

    move_x(p.source, 2, 60);
    dynmesh_release(p.sent);
    p.sent = dynmesh_acquire(p.source);
    uint32_t after_gap = send_move(&p, 3, 70);
    dynmesh_mesh *mesh;
    dynmesh_journal_info journal;
    dynmesh_error error;
    assert_status(
        dynmesh_patch_load(p.reader, p.log.bytes, p.log.size, NULL, &mesh, &journal, &error),
        DYNMESH_NEEDS_FULL);
    require(!mesh && error.item == after_gap && journal.size == p.log.starts[after_gap]);
    assert_status(dynmesh_patch_load(p.reader, p.log.bytes + p.log.starts[1],
                                     log_patch_size(&p.log, 1), NULL, &mesh, NULL, NULL),
                  DYNMESH_NEEDS_FULL);
    deliver(&p, send_full(&p));
    close_pair(&p);
}

TEST(a_load_can_require_a_layout) {
    pair p = open_pair();
    dynmesh_layout layout = {0}; // the source's, but for its defaults and its index format
    dynmesh_load_desc desc = {.layout = &layout, .no_spares = true};
    dynmesh_mesh *mesh;
    dynmesh_error error;
    assert_ok(dynmesh_patch_load(p.reader, p.log.bytes, p.log.size, &desc, &mesh, NULL, NULL));
    assert_same_content(mesh, p.sent);
    move_x(mesh, 0, 5);
    assert_int_equal(dynmesh_get_counters(mesh).bytes_spare, 0);
    dynmesh_destroy(mesh);

    static const char *const reasons[] = {"not the one that was asked for", "stride", "reserved"};
    for (uint32_t i = 0; i < COUNT_OF(reasons); i++) {
        layout.strides[0] = 16 + i;
        desc.reserved[3] = i == 2;
        assert_status(
            dynmesh_patch_load(p.reader, p.log.bytes, p.log.size, &desc, &mesh, NULL, &error),
            i == 2 ? DYNMESH_BAD_ARGUMENT : DYNMESH_BAD_LAYOUT);
        assert_says(error, reasons[i]);
        assert_null(mesh);
    }
    close_pair(&p);
}

TEST(a_patch_is_empty_only_if_nothing_differs) {
    pair p = open_pair();
    const float xs[] = {0, -0.0F, 50, 0};
    for (size_t i = 0; i < COUNT_OF(xs); i++) {
        move_x(p.source, 0, xs[i]);
        const dynmesh_snapshot *now = dynmesh_acquire(p.source);
        dynmesh_patch patch;
        assert_ok(dynmesh_patch_write(p.writer, p.sent, now, &patch, NULL));
        assert_int_equal(patch.empty, i == 0 || i == 3);
        dynmesh_release(now);
    }
    assert_is_repeat(&p, send_changes(&p));
    close_pair(&p);
}

TEST(a_full_patch_of_another_layout_is_refused) {
    pair p = open_pair();
    dynmesh_mesh *other = row_with((dynmesh_desc){.layout.strides = {12, 4}}, 300);
    assert_status(log_apply(&p.log, 0, p.reader, other, NULL), DYNMESH_BAD_LAYOUT);
    dynmesh_destroy(other);
    close_pair(&p);
}

TEST(a_patch_waits_for_an_open_edit) {
    pair p = open_pair();
    uint32_t number = send_move(&p, 1, 50);
    dynmesh_edit *edit = begin_edit(p.replica);
    assert_status(log_apply(&p.log, number, p.reader, p.replica, NULL), DYNMESH_BUSY);
    dynmesh_edit_abort(edit);
    deliver(&p, number);
    close_pair(&p);
}

TEST(what_a_layout_does_not_use_is_not_in_the_digest) {
    const dynmesh_layout layouts[2] = {
        {.strides = {12}},
        {.position = {.first_bit = {1, 2, 3}, .bit_count = {4, 5, 6}}},
    };
    dynmesh_patcher *patcher = new_patcher();
    uint64_t digests[2];
    for (size_t i = 0; i < 2; i++) {
        dynmesh_mesh *mesh = row_with((dynmesh_desc){.layout = layouts[i]}, 3);
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        assert_ok(dynmesh_patch_digest(patcher, now, &digests[i], NULL));
        dynmesh_release(now);
        dynmesh_destroy(mesh);
    }
    assert_int_equal(digests[0], digests[1]);
    dynmesh_patcher_destroy(patcher);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_repeat_is_harmless_and_a_gap_is_repaired_by_a_full_patch),
        MESH_TEST(a_patch_of_another_mesh_needs_a_full_one),
        MESH_TEST(a_replica_edited_locally_needs_a_full_patch),
        MESH_TEST(a_full_patch_that_was_applied_before_repairs_a_local_edit),
        MESH_TEST(a_source_that_reloaded_an_older_save_needs_a_full_patch),
        MESH_TEST(a_skipping_patcher_ignores_every_late_repeat_even_after_a_to_b_to_a),
        MESH_TEST(an_earlier_save_replaces_the_mesh_and_its_patches_then_apply_again),
        MESH_TEST(stored_patches_open_and_shut_a_door_any_number_of_times),
        MESH_TEST(a_full_patch_replaces_earlier_edits_but_not_one_made_after_it_was_begun),
        MESH_TEST(an_open_rebuild_is_stale_after_a_patch_but_not_after_a_repeat),
        MESH_TEST(a_begun_patch_that_is_aborted_counts_for_nothing),
        MESH_TEST(a_journal_loads_past_repeats_but_not_past_a_gap),
        MESH_TEST(a_load_can_require_a_layout),
        MESH_TEST(a_patch_is_empty_only_if_nothing_differs),
        MESH_TEST(a_full_patch_of_another_layout_is_refused),
        MESH_TEST(a_patch_waits_for_an_open_edit),
        MESH_TEST(what_a_layout_does_not_use_is_not_in_the_digest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
