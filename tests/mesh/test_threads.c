// Readers, editors and rebuilders racing. Workers count what is wrong, and the main thread asserts.
#include "fixture.h"

#include <pthread.h>
#include <sched.h>

enum { ROUNDS = 1500, MOST = 600, MAX_WORKERS = 8 };

typedef struct race {
    dynmesh_mesh *meshes[2];
    atomic_int writers; // still at work
    atomic_uint wrong;
    atomic_uint landed;
    atomic_uint turns;
} race;

typedef void *(*worker)(void *);

static void run_all(const worker *workers, size_t count, void *shared) {
    pthread_t threads[MAX_WORKERS];
    for (size_t i = 0; i < count; i++) {
        require(pthread_create(&threads[i], NULL, workers[i], shared) == 0);
    }
    for (size_t i = 0; i < count; i++) {
        require(pthread_join(threads[i], NULL) == 0);
    }
}

// Every version that the writers commit keeps these rules, and a torn one would not: the x values
// sum to 0, each y is the vertex count, and the last index is the last vertex.
static bool is_whole(const dynmesh_snapshot *s) {
    const float(*xyz)[3] = (const float(*)[3])s->vertices[0];
    float sum = 0;
    float highest = 0;
    bool whole = true;
    for (uint32_t v = 0; v < s->vertex_count; v++) {
        sum += xyz[v][0];
        highest = xyz[v][0] > highest ? xyz[v][0] : highest;
        whole &= xyz[v][1] == (float)s->vertex_count;
    }
    return whole && sum == 0 && s->bounds.max[0] == highest &&
           (!s->index_count || ((const uint32_t *)s->indices)[2] == s->vertex_count - 1);
}

static void tally(race *r, dynmesh_status status, status_set refusals) {
    r->landed += status == DYNMESH_OK;
    r->wrong += status != DYNMESH_OK && !(refusals & ONLY(status));
}

static void fill_whole(dynmesh_edit *edit, uint32_t count) {
    dynmesh_edit_resize(edit, count, 3);
    float(*xyz)[3] = dynmesh_edit_write_vertices(edit, 0, 0, count);
    for (uint32_t v = 0; xyz && v < count; v++) {
        xyz[v][1] = (float)count;
    }
    dynmesh_edit_copy_indices(edit, 2, 1, &(uint32_t){count - 1});
}

static void shift_weight(dynmesh_edit *edit, uint32_t turn) {
    uint32_t count = dynmesh_edit_vertex_count(edit);
    uint32_t ids[2] = {turn * 31 % count, turn * 97 % count};
    float(*xyz)[3] = dynmesh_edit_write_vertex_list(edit, 0, ids, 2);
    if (xyz) {
        xyz[ids[0]][0] += 1;
        xyz[ids[1]][0] -= 1;
    }
}

static void *edit_repeatedly(void *shared) {
    race *r = shared;
    for (uint32_t i = 0; i < ROUNDS; i++) {
        dynmesh_edit *edit = NULL;
        dynmesh_status status = dynmesh_edit_begin(r->meshes[0], &edit, NULL);
        if (status == DYNMESH_OK) {
            shift_weight(edit, r->turns++);
            status = dynmesh_edit_commit(edit, NULL);
        }
        tally(r, status, ONLY(DYNMESH_BUSY) | ONLY(DYNMESH_STALE) | ONLY(DYNMESH_CLOSED));
        sched_yield();
    }
    r->writers--;
    return NULL;
}

static void *rebuild_repeatedly(void *shared) {
    race *r = shared;
    for (uint32_t i = 0; i < ROUNDS / 4; i++) {
        dynmesh_edit *edit = NULL;
        dynmesh_status status = dynmesh_rebuild_begin(r->meshes[0], &edit, NULL);
        if (status == DYNMESH_OK) {
            fill_whole(edit, 1 + r->turns++ * 53 % MOST);
            sched_yield();
            status = dynmesh_edit_commit(edit, NULL);
        }
        tally(r, status, ONLY(DYNMESH_STALE) | ONLY(DYNMESH_CLOSED));
    }
    r->writers--;
    return NULL;
}

// Keeps a copy up to date by changes alone, and rechecks each snapshot after holding it a while.
static void *follow_repeatedly(void *shared) {
    race *r = shared;
    float copy[MOST][3];
    uint64_t seen = DYNMESH_NO_VERSION;
    const dynmesh_snapshot *held = NULL;
    for (uint32_t i = 0; i < 20 * ROUNDS && (i == 0 || r->writers > 0); i++) {
        uint64_t polled = dynmesh_current_version(r->meshes[0]);
        const dynmesh_snapshot *now = dynmesh_acquire(r->meshes[0]);
        const float(*xyz)[3] = (const float(*)[3])now->vertices[0];
        for (dynmesh_range c = {0, 0}; dynmesh_next_change(now, 0, seen, &c);) {
            memcpy(copy[c.first], xyz[c.first], c.count * sizeof copy[0]);
        }
        r->wrong +=
            memcmp((void *)copy, (const void *)xyz, now->vertex_count * sizeof copy[0]) != 0;
        r->wrong += now->version < polled || !is_whole(now);
        r->wrong += held && (now->version < seen || !is_whole(held));
        seen = now->version;
        dynmesh_release(held);
        held = now;
        sched_yield();
    }
    dynmesh_release(held);
    return NULL;
}

static void *manage_memory_repeatedly(void *shared) {
    race *r = shared;
    for (uint32_t i = 0; i < ROUNDS / 4 && r->writers > 0; i++) {
        dynmesh_trim(r->meshes[0]);
        dynmesh_status status = dynmesh_warm(r->meshes[0], 2, NULL);
        r->wrong += status != DYNMESH_OK && status != DYNMESH_BUSY && status != DYNMESH_CLOSED;
        r->wrong += dynmesh_get_counters(r->meshes[0]).bytes_held == 0;
        sched_yield();
    }
    return NULL;
}

static void *destroy_midway(void *shared) {
    race *r = shared;
    while (r->turns < 100 && r->writers > 0) {
        sched_yield();
    }
    dynmesh_destroy(r->meshes[0]);
    return NULL;
}

static dynmesh_mesh *whole_mesh(void) {
    dynmesh_mesh *mesh = row(0);
    dynmesh_edit *edit = begin_rebuild(mesh);
    fill_whole(edit, MOST);
    commit(edit);
    return mesh;
}

static void run_race(worker last, race *r) {
    const worker workers[] = {follow_repeatedly,
                              follow_repeatedly,
                              edit_repeatedly,
                              edit_repeatedly,
                              rebuild_repeatedly,
                              rebuild_repeatedly,
                              last};
    r->meshes[0] = whole_mesh();
    r->writers = 4;
    dynmesh_follow(r->meshes[0]);
    run_all(workers, COUNT_OF(workers), r);
    assert_int_equal(r->wrong, 0);
    require(r->landed > 0);
    assert_int_equal(dynmesh_current_version(r->meshes[0]), r->landed + 1);
    assert_int_equal(dynmesh_get_counters(r->meshes[0]).bytes_held, heap.live_bytes);
    dynmesh_unfollow(r->meshes[0]);
}

TEST(racing_readers_see_only_whole_versions_and_every_commit_counts_once) {
    race r = {0};
    run_race(manage_memory_repeatedly, &r);
    dynmesh_destroy(r.meshes[0]);
}

TEST(a_mesh_can_be_destroyed_in_the_middle_of_a_race) {
    for (int i = 0; i < 3; i++) {
        run_race(destroy_midway, &(race){0});
    }
}

// Names the meshes in either order, which would deadlock a commit that locked them as given.
static void *commit_pairs(void *shared) {
    race *r = shared;
    for (uint32_t i = 0; i < ROUNDS; i++) {
        uint32_t first = r->turns++ % 2;
        dynmesh_edit *edits[2] = {NULL, NULL};
        r->wrong += dynmesh_rebuild_begin(r->meshes[first], &edits[0], NULL) != DYNMESH_OK;
        r->wrong += dynmesh_rebuild_begin(r->meshes[1 - first], &edits[1], NULL) != DYNMESH_OK;
        tally(r, dynmesh_edit_commit_all(edits, 2, NULL), ONLY(DYNMESH_STALE));
    }
    r->writers--;
    return NULL;
}

static void *read_pairs(void *shared) {
    race *r = shared;
    for (uint32_t i = 0; i < 100 * ROUNDS && r->writers > 0; i++) {
        const dynmesh_snapshot *earlier = dynmesh_acquire(r->meshes[i % 2]);
        const dynmesh_snapshot *later = dynmesh_acquire(r->meshes[1 - i % 2]);
        r->wrong += later->version < earlier->version;
        dynmesh_release(earlier);
        dynmesh_release(later);
    }
    return NULL;
}

TEST(once_one_version_of_a_joint_commit_is_acquired_so_can_the_other_be) {
    const worker workers[] = {read_pairs, commit_pairs, commit_pairs, read_pairs};
    race r = {.meshes = {row(0), row(0)}, .writers = 2};
    run_all(workers, COUNT_OF(workers), &r);
    assert_int_equal(r.wrong, 0);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(dynmesh_current_version(r.meshes[i]), r.landed);
        dynmesh_destroy(r.meshes[i]);
    }
}

static void *commit_as_closed(void *edit) {
    fill_whole(edit, MOST);
    dynmesh_status status = dynmesh_edit_commit(edit, NULL);
    return status == DYNMESH_OK || status == DYNMESH_CLOSED || status == DYNMESH_STALE ? NULL
                                                                                       : edit;
}

TEST(the_last_edit_to_end_frees_a_destroyed_mesh_on_its_own_thread) {
    for (int round = 0; round < 100; round++) {
        dynmesh_mesh *mesh = row(30);
        dynmesh_edit *edits[2] = {begin_edit(mesh), begin_rebuild(mesh)};
        pthread_t threads[2];
        for (int i = 0; i < 2; i++) {
            require(pthread_create(&threads[i], NULL, commit_as_closed, edits[i]) == 0);
        }
        dynmesh_destroy(mesh);
        for (int i = 0; i < 2; i++) {
            void *failed = NULL;
            require(pthread_join(threads[i], &failed) == 0 && !failed);
        }
        assert_heap_empty(&heap);
    }
}

// An allocator that stops its caller until a reader on another thread has finished. If the caller
// held a lock that readers need, the test would never end.
typedef struct turnstile {
    dynmesh_mesh *mesh; // NULL lets callers through
    dynmesh_allocator inner;
    uint32_t reads;
    uint32_t wrong;
} turnstile;

static void *read_once(void *shared) {
    turnstile *t = shared;
    const dynmesh_snapshot *now = dynmesh_acquire(t->mesh);
    t->wrong += !is_whole(now) || dynmesh_get_counters(t->mesh).bytes_held == 0;
    t->reads++;
    dynmesh_release(now);
    return NULL;
}

static void wait_for_a_reader(turnstile *t) {
    if (t->mesh) {
        run_all((worker[]){read_once}, 1, t);
    }
}

static void *allocate_after_a_read(void *user, size_t size, size_t alignment) {
    turnstile *t = user;
    wait_for_a_reader(t);
    return t->inner.allocate(t->inner.user, size, alignment);
}

static void deallocate_after_a_read(void *user, void *memory, size_t size) {
    turnstile *t = user;
    wait_for_a_reader(t);
    t->inner.deallocate(t->inner.user, memory, size);
}

TEST(a_reader_finishes_while_a_writer_is_stopped_inside_the_allocator) {
    turnstile t = {.inner = heap_allocator(&heap)};
    dynmesh_desc desc = {.layout.index_format = DYNMESH_INDEX_32,
                         .allocator = {allocate_after_a_read, deallocate_after_a_read, &t}};
    dynmesh_mesh *mesh = row_with(desc, 0);
    t.mesh = mesh;
    for (uint32_t count = 6000; count > 0; count /= 20) {
        dynmesh_edit *edit = begin_rebuild(mesh);
        fill_whole(edit, count);
        commit(edit);
        const dynmesh_snapshot *held = dynmesh_acquire(mesh);
        edit = begin_edit(mesh);
        shift_weight(edit, 1);
        commit(edit);
        dynmesh_trim(mesh);
        dynmesh_release(held);
        assert_ok(dynmesh_warm(mesh, 2, NULL));
    }
    t.mesh = NULL;
    dynmesh_destroy(mesh);
    require(t.reads > 10 && t.wrong == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(racing_readers_see_only_whole_versions_and_every_commit_counts_once),
        MESH_TEST(a_mesh_can_be_destroyed_in_the_middle_of_a_race),
        MESH_TEST(once_one_version_of_a_joint_commit_is_acquired_so_can_the_other_be),
        MESH_TEST(the_last_edit_to_end_frees_a_destroyed_mesh_on_its_own_thread),
        MESH_TEST(a_reader_finishes_while_a_writer_is_stopped_inside_the_allocator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
