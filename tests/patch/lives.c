// Undoing the making and destroying of meshes.
#include "kit.h"

enum { MOST_MESHES = 400, MOST_STEPS = 400 };

// The x of each mesh's first vertex, or 0 if the host does not own it.
typedef struct scene {
    float xs[MOST_MESHES];
} scene;

typedef struct host {
    dynmesh_history *history;
    dynmesh_mesh *meshes[MOST_MESHES]; // NULL once forgotten
    bool owned[MOST_MESHES];
    uint32_t count;
} host;

static void on_mesh(void *user, dynmesh_mesh *mesh, dynmesh_history_event event) {
    host *h = user;
    uint32_t i = 0;
    while (i < h->count && h->meshes[i] != mesh) {
        i++;
    }
    require(i < h->count && h->owned[i] == (event == DYNMESH_MESH_TAKEN_AWAY));
    require(dynmesh_is_destroyed(mesh) == (event == DYNMESH_MESH_FORGOTTEN));
    h->owned[i] = event == DYNMESH_MESH_GIVEN_BACK;
    h->meshes[i] = event == DYNMESH_MESH_FORGOTTEN ? NULL : mesh;
}

static void open_host(host *h, size_t max_memory) {
    *h = (host){0};
    const dynmesh_history_desc desc = {.max_memory = max_memory,
                                       .allocator = heap_allocator(&heap),
                                       .on_mesh = on_mesh,
                                       .user = h};
    assert_ok(dynmesh_history_create(&desc, &h->history, NULL));
}

static void make_mesh(host *h, uint32_t vertex_count, bool is_new) {
    require(h->count < MOST_MESHES);
    dynmesh_mesh *mesh = row(vertex_count);
    move_x(mesh, 0, 1);
    assert_ok(
        (is_new ? dynmesh_history_add_new_mesh : dynmesh_history_add_mesh)(h->history, mesh, NULL));
    h->owned[h->count] = true;
    h->meshes[h->count++] = mesh;
}

static void destroy_mesh(host *h, uint32_t i) {
    if (h->owned[i]) {
        h->owned[i] = false;
        dynmesh_destroy(h->meshes[i]);
    }
}

static void close_host(host *h) {
    dynmesh_history_destroy(h->history);
    for (uint32_t i = 0; i < h->count; i++) {
        require(h->owned[i] == (h->meshes[i] != NULL));
        destroy_mesh(h, i);
    }
}

static scene scene_of(const host *h) {
    scene s = {0};
    for (uint32_t i = 0; i < h->count; i++) {
        require(!h->meshes[i] || dynmesh_is_destroyed(h->meshes[i]) != h->owned[i]);
        s.xs[i] = h->owned[i] ? x_of(h->meshes[i], 0) : 0;
    }
    return s;
}

static bool shows(const host *h, const scene *expected) {
    const scene now = scene_of(h);
    bool same = true;
    for (uint32_t i = 0; i < MOST_MESHES; i++) {
        same &= now.xs[i] == expected->xs[i];
    }
    return same;
}

// Fails each allocation of the call in turn. No failure may change the scene.
static void despite_failures(host *h, dynmesh_status (*call)(dynmesh_history *, dynmesh_error *)) {
    const scene before = scene_of(h);
    for (size_t nth = 1;; nth++) {
        heap.fail_at = heap.requests + nth;
        dynmesh_status status = call(h->history, NULL);
        heap.fail_at = 0;
        if (status == DYNMESH_OK) {
            return;
        }
        assert_status(status, DYNMESH_OUT_OF_MEMORY);
        require(shows(h, &before));
    }
}

TEST(one_undo_restores_a_shattered_object_or_changes_nothing) {
    host h;
    open_host(&h, 0);
    assert_status(dynmesh_history_add_new_mesh(h.history, NULL, NULL), DYNMESH_BAD_ARGUMENT);
    make_mesh(&h, 300, false);
    move_x(h.meshes[0], 0, 5);
    make_mesh(&h, 30, true);
    make_mesh(&h, 30, true);
    destroy_mesh(&h, 0);
    dynmesh_edit *edit = begin_edit(h.meshes[2]);
    assert_status(dynmesh_history_undo(h.history, NULL), DYNMESH_BUSY);
    require(shows(&h, &(scene){{0, 1, 1}}));
    dynmesh_edit_abort(edit);
    for (int round = 0; round < 2; round++) {
        despite_failures(&h, dynmesh_history_undo);
        require(shows(&h, &(scene){{1, 0, 0}}));
        despite_failures(&h, dynmesh_history_redo);
        require(shows(&h, &(scene){{0, 1, 1}}));
    }
    dynmesh_history_clear(h.history);
    assert_null(h.meshes[0]);
    close_host(&h);
}

TEST(destroyed_meshes_count_towards_the_limit_and_go_with_their_steps) {
    enum { LIMIT = 200000 };
    host h;
    open_host(&h, LIMIT);
    for (uint32_t i = 0; i < 40; i++) {
        make_mesh(&h, 3000, false);
        destroy_mesh(&h, i);
        assert_ok(dynmesh_history_record(h.history, NULL));
        assert_in_range(heap.live_bytes, 3000 * 16, LIMIT + 20000);
    }
    require(!h.meshes[0] && h.meshes[39]);
    close_host(&h);
}

static void change_scene(host *h, rng *r) {
    for (uint32_t n = 1 + random_below(r, 3); n > 0; n--) {
        uint32_t i = random_below(r, h->count);
        uint32_t roll = random_below(r, 4);
        if (roll == 0) {
            make_mesh(h, 3, true);
        } else if (roll == 1) {
            destroy_mesh(h, i);
        } else if (h->owned[i]) {
            move_x(h->meshes[i], 0, (float)(1 + random_below(r, 3)));
        }
    }
}

TEST(random_lives_undo_and_redo_as_a_list_of_scenes_does) {
    static scene scenes[MOST_STEPS];
    for (uint32_t seed = 1; seed <= 200; seed++) {
        rng r = {seed};
        host h;
        open_host(&h, seed % 2 ? 0 : 12000);
        make_mesh(&h, 3, false);
        uint32_t at = 0;
        uint32_t last = 0;
        scenes[0] = scene_of(&h);
        for (int turn = 0; turn < 80; turn++) {
            const dynmesh_history_counters counters = dynmesh_history_get_counters(h.history);
            require(counters.redo_steps == last - at &&
                    (seed % 2 == 0 || counters.undo_steps == at));
            uint32_t roll = random_below(&r, 4);
            if (roll == 0 && counters.undo_steps) {
                despite_failures(&h, dynmesh_history_undo);
                at--;
            } else if (roll == 1 && at < last) {
                despite_failures(&h, dynmesh_history_redo);
                at++;
            } else {
                change_scene(&h, &r);
                despite_failures(&h, dynmesh_history_record);
                if (!shows(&h, &scenes[at])) {
                    last = ++at;
                    scenes[at] = scene_of(&h);
                }
            }
            require(shows(&h, &scenes[at]));
        }
        close_host(&h);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(one_undo_restores_a_shattered_object_or_changes_nothing),
        MESH_TEST(destroyed_meshes_count_towards_the_limit_and_go_with_their_steps),
        MESH_TEST(random_lives_undo_and_redo_as_a_list_of_scenes_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
