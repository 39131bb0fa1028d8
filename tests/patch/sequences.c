// Seeded random histories over random layouts, against the naive model.
#include "kit.h"

enum { SEEDS = 120, STEPS = 16 };

typedef struct life {
    rng r;
    uint32_t most;
    dynmesh_mesh *mesh;
    uint32_t count;
    model *models[STEPS + 1];
    const dynmesh_snapshot *snapshots[STEPS + 1];
} life;

static life begin_life(uint64_t seed) {
    life l = {.r = {seed}, .most = seed % 3 ? 200 : 2000, .count = 1};
    l.models[0] = random_model(&l.r, l.most);
    l.mesh = mesh_of(l.models[0]);
    l.snapshots[0] = dynmesh_acquire(l.mesh);
    return l;
}

// One commit or several, so that followers skip versions.
static void live_a_step(life *l) {
    model *m = model_copy(l->models[l->count - 1]);
    do {
        change_at_random(l->mesh, m, &l->r, l->most);
    } while (random_one_in(&l->r, 3));
    l->models[l->count] = m;
    l->snapshots[l->count++] = dynmesh_acquire(l->mesh);
}

static life whole_life(uint64_t seed) {
    life l = begin_life(seed);
    while (l.count <= STEPS) {
        live_a_step(&l);
    }
    return l;
}

static void end_life(life *l) {
    for (uint32_t i = 0; i < l->count; i++) {
        model_free(l->models[i]);
        dynmesh_release(l->snapshots[i]);
    }
    dynmesh_destroy(l->mesh);
}

static size_t varint_size(uint32_t value) {
    return value < 128 ? 1 : 1 + varint_size(value / 128);
}

static bool element_differs(const model *from, const model *to, uint32_t array, uint32_t i) {
    return i >= model_count(from, array) ||
           memcmp(model_element(from, array, i), model_element(to, array, i),
                  element_size(&to->layout, array)) != 0;
}

static size_t size_of_runs(const model *from, const model *to, uint32_t array) {
    size_t size = 1;
    for (uint32_t i = 0, end = 0; i < model_count(to, array); i++) {
        uint32_t first = i;
        while (i < model_count(to, array) && element_differs(from, to, array, i)) {
            i++;
        }
        if (i > first) {
            size += varint_size(i - first) + varint_size(first - end) +
                    (i - first) * element_size(&to->layout, array);
            end = i;
        }
    }
    return size;
}

static bool same_submeshes(const model *a, const model *b) {
    bool same = a->submesh_count == b->submesh_count;
    for (uint32_t i = 0; same && i < a->submesh_count; i++) {
        same = memcmp(&a->submeshes[i], &b->submeshes[i], offsetof(dynmesh_submesh, span)) == 0;
    }
    return same;
}

// Of a patch that holds exactly what differs.
static size_t least_size(const model *from, const model *to) {
    bool full = from->layout.index_format != to->layout.index_format;
    size_t size = 80 + (full ? 143 : 0);
    size += full || !same_submeshes(from, to) ? 12 * to->submesh_count : 0;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size_t stride = element_size(&to->layout, array);
        size += full || !stride ? model_count(to, array) * stride : size_of_runs(from, to, array);
    }
    return size;
}

static bool same_content(const model *a, const model *b) {
    size_t nothing = least_size(a, a);
    return least_size(a, b) == nothing && least_size(b, a) == nothing;
}

TEST(a_replica_follows_a_history_and_reverse_patches_take_it_back) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        life l = whole_life(seed);
        dynmesh_patcher *writer = new_patcher();
        dynmesh_patcher *reader = new_skipping_patcher();
        patch_log log = {0};
        log_write(&log, writer, NULL, l.snapshots[0]);
        dynmesh_mesh *replica = load_whole(reader, log.bytes, log.size);
        for (uint32_t i = 1; i <= 2 * STEPS; i++) {
            uint32_t to = i <= STEPS ? i : 2 * STEPS - i;
            uint32_t from = i <= STEPS ? to - 1 : to + 1;
            log_write(&log, writer, l.snapshots[from], l.snapshots[to]);
            assert_ok(log_apply(&log, i, reader, replica, NULL));
            if (i <= STEPS) {
                assert_ok(log_apply(&log, random_below(&l.r, i + 1), reader, replica, NULL));
            }
            assert_holds(replica, l.models[to]);
        }
        dynmesh_destroy(replica);
        uint32_t last = random_below(&l.r, log.count);
        replica = load_whole(reader, log.bytes, log.starts[last + 1]);
        assert_holds(replica, l.models[last <= STEPS ? last : 2 * STEPS - last]);
        dynmesh_destroy(replica);
        free(log.bytes);
        dynmesh_patcher_destroy(reader);
        dynmesh_patcher_destroy(writer);
        end_life(&l);
    }
}

TEST(a_patch_between_any_two_versions_holds_only_what_differs) {
    for (uint64_t seed = 1000; seed < 1000 + SEEDS; seed++) {
        life l = whole_life(seed);
        dynmesh_patcher *writer = new_patcher();
        for (int round = 0; round < 8; round++) {
            uint32_t from = random_below(&l.r, l.count);
            uint32_t to = random_below(&l.r, l.count);
            dynmesh_mesh *other = mesh_of(l.models[from]);
            const dynmesh_snapshot *twin = dynmesh_acquire(other);
            dynmesh_patch patch;
            assert_ok(dynmesh_patch_write(writer, round % 3 ? l.snapshots[from] : twin,
                                          l.snapshots[to], &patch, NULL));
            assert_int_equal(patch.size, least_size(l.models[from], l.models[to]));
            assert_int_equal(patch.empty, same_content(l.models[from], l.models[to]));
            dynmesh_patcher *reader = new_patcher();
            assert_ok(dynmesh_patch_apply(reader, other, patch.bytes, patch.size, NULL, NULL));
            assert_holds(other, l.models[to]);
            dynmesh_patcher_destroy(reader);
            dynmesh_release(twin);
            dynmesh_destroy(other);
        }
        dynmesh_patcher_destroy(writer);
        end_life(&l);
    }
}

static void record_life(life *l, dynmesh_history *history, uint32_t *steps, uint32_t *count) {
    while (l->count <= STEPS) {
        live_a_step(l);
        assert_ok(dynmesh_history_record(history, NULL));
        if (!same_content(l->models[l->count - 2], l->models[l->count - 1])) {
            steps[++*count] = l->count - 1;
        }
        assert_int_equal(dynmesh_history_get_counters(history).undo_steps, *count);
    }
}

TEST(a_history_wanders_back_and_forth_and_undoes_to_the_start) {
    for (uint64_t seed = 2000; seed < 2000 + SEEDS; seed++) {
        life l = begin_life(seed);
        dynmesh_history *history = new_history(0);
        assert_ok(dynmesh_history_add_mesh(history, l.mesh, NULL));
        uint32_t steps[STEPS + 1] = {0};
        uint32_t count = 0;
        record_life(&l, history, steps, &count);
        for (uint32_t at = count; at > 0;) {
            bool redo = at < count && random_one_in(&l.r, 3);
            assert_ok((redo ? dynmesh_history_redo : dynmesh_history_undo)(history, NULL));
            at = redo ? at + 1 : at - 1;
            assert_holds(l.mesh, l.models[steps[at]]);
        }
        assert_status(dynmesh_history_undo(history, NULL), DYNMESH_NO_STEP);
        for (uint32_t at = 1; at <= count; at++) {
            assert_ok(dynmesh_history_redo(history, NULL));
            assert_holds(l.mesh, l.models[steps[at]]);
        }
        dynmesh_history_destroy(history);
        end_life(&l);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_replica_follows_a_history_and_reverse_patches_take_it_back),
        MESH_TEST(a_patch_between_any_two_versions_holds_only_what_differs),
        MESH_TEST(a_history_wanders_back_and_forth_and_undoes_to_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
