// Fails every allocation of every kind of change in turn, once and for good.
#include "fixture.h"

static const dynmesh_submesh parts[40] = {{.count = 3}, {.first = 3, .count = 3}};
static const float zeros[300][3];

typedef dynmesh_status (*change)(dynmesh_mesh *mesh, dynmesh_error *error);

// Checks nothing on the way, as a caller may: a spoiled edit reports at the commit.
static void fill(dynmesh_edit *edit) {
    dynmesh_edit_reserve(edit, 400, 400);
    dynmesh_edit_resize(edit, 600, 900);
    dynmesh_edit_copy_vertices(edit, 0, 5, 100, zeros, 0);
    dynmesh_edit_write_vertex_list(edit, 1, (uint32_t[]){599, 2}, 2);
    dynmesh_edit_append_vertices(edit, 3000, NULL);
    dynmesh_edit_append_indices(edit, 3000, NULL);
    dynmesh_edit_set_submeshes(edit, parts, COUNT_OF(parts));
}

static dynmesh_status grow(dynmesh_mesh *mesh, dynmesh_error *error) {
    dynmesh_edit *edit = NULL;
    if (dynmesh_edit_begin(mesh, &edit, error)) {
        return error->status;
    }
    fill(edit);
    return dynmesh_edit_commit(edit, error);
}

static dynmesh_status shrink(dynmesh_mesh *mesh, dynmesh_error *error) {
    dynmesh_edit *edit = NULL;
    if (dynmesh_edit_begin(mesh, &edit, error)) {
        return error->status;
    }
    dynmesh_edit_resize(edit, 99, 99);
    return dynmesh_edit_commit(edit, error);
}

static dynmesh_status rebuild(dynmesh_mesh *mesh, dynmesh_error *error) {
    dynmesh_edit *edit = NULL;
    if (dynmesh_rebuild_begin(mesh, &edit, error)) {
        return error->status;
    }
    fill(edit);
    dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_32);
    dynmesh_edit_prepare(edit, NULL);
    return dynmesh_edit_commit(edit, error);
}

static dynmesh_status update(dynmesh_mesh *mesh, dynmesh_error *error) {
    return dynmesh_update_vertices(mesh, 0, zeros, 300, error);
}

static dynmesh_status reorder(dynmesh_mesh *mesh, dynmesh_error *error) {
    return dynmesh_reorder(mesh, 0, NULL, error);
}

static dynmesh_status warm(dynmesh_mesh *mesh, dynmesh_error *error) {
    return dynmesh_warm(mesh, 3, error);
}

// Creates other meshes, and commits to them and to `mesh` together.
static dynmesh_status commit_jointly(dynmesh_mesh *mesh, dynmesh_error *error) {
    dynmesh_desc desc = {.layout = {.strides = {12, 4}, .index_format = DYNMESH_INDEX_32},
                         .vertices = {zeros, zeros},
                         .vertex_count = 30,
                         .indices = zeros,
                         .index_count = 30,
                         .submeshes = parts,
                         .submesh_count = 2,
                         .allocator = heap_allocator(&heap)};
    dynmesh_mesh *others[4] = {0};
    dynmesh_edit *edits[1 + COUNT_OF(others)] = {0};
    dynmesh_status status = dynmesh_edit_begin(mesh, &edits[0], error);
    for (size_t i = 0; i < COUNT_OF(others) && !status; i++) {
        status = dynmesh_create(&desc, &others[i], error);
        status = status ? status : dynmesh_rebuild_begin(others[i], &edits[i + 1], error);
    }
    if (status) {
        for (size_t i = 0; i < COUNT_OF(edits); i++) {
            dynmesh_edit_abort(edits[i]);
        }
    } else {
        fill(edits[0]);
        status = dynmesh_edit_commit_all(edits, COUNT_OF(edits), error);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        require(!others[i] || dynmesh_current_version(others[i]) == !status);
        dynmesh_destroy(others[i]);
    }
    return status;
}

static dynmesh_mesh *subject(bool checking, bool edited) {
    dynmesh_desc desc = {.layout = {.strides = {12, 4}, .index_format = DYNMESH_INDEX_16},
                         .submeshes = parts,
                         .submesh_count = 2,
                         .check_writes = checking};
    dynmesh_mesh *mesh = row_with(desc, 300);
    if (edited) {
        move_x(mesh, 200, -1);
    }
    return mesh;
}

static model *model_of(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    model *m = model_new(&now->layout);
    model_resize(m, now->vertex_count, now->index_count);
    for (uint32_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        if (model_count(m, a)) {
            memcpy(m->bytes[a], a == DYNMESH_INDICES ? now->indices : now->vertices[a],
                   model_count(m, a) * element_size(&m->layout, a));
        }
    }
    m->version = now->version;
    model_measure(m);
    dynmesh_release(now);
    return m;
}

static void assert_same_meshes(dynmesh_mesh *actual, dynmesh_mesh *expected) {
    model *m = model_of(expected);
    const dynmesh_snapshot *wanted = dynmesh_acquire(expected);
    const dynmesh_snapshot *now = dynmesh_acquire(actual);
    assert_int_equal(now->submesh_count, wanted->submesh_count);
    assert_memory_equal(now->submeshes, wanted->submeshes, now->submesh_count * sizeof parts[0]);
    dynmesh_snapshot arrays_only = *now;
    arrays_only.submesh_count = 0;
    assert_matches_model(&arrays_only, m);
    dynmesh_release(now);
    dynmesh_release(wanted);
    model_free(m);
}

// Compares with a twin on which nothing fails. Returns whether the failure was reached.
static bool fail_one(change apply, size_t request, int variant) {
    reset_heap(NULL);
    dynmesh_mesh *mesh = subject(variant & 1, variant & 2);
    dynmesh_mesh *twin = subject(variant & 1, variant & 2);
    dynmesh_error error;
    heap.fail_at = heap.requests + request;
    heap.keep_failing = variant & 4;
    dynmesh_status status = apply(mesh, &error);
    heap.fail_at = 0;
    if (status) {
        assert_status(status, DYNMESH_OUT_OF_MEMORY);
        require(heap.failures > 0 && error.status == status && error.message[0] != '\0');
        assert_same_meshes(mesh, twin);
        assert_ok(apply(mesh, &error));
    }
    assert_ok(apply(twin, &error));
    assert_same_meshes(mesh, twin);
    dynmesh_destroy(twin);
    assert_int_equal(dynmesh_get_counters(mesh).bytes_held, heap.live_bytes);
    dynmesh_destroy(mesh);
    assert_heap_empty(&heap);
    return heap.failures > 0;
}

static void fail_each_allocation(change apply) {
    for (int variant = 0; variant < 8; variant++) {
        size_t request = 1;
        while (fail_one(apply, request, variant)) {
            request++;
        }
        require(request > 1 || variant & 2); // an edited mesh may have all that it needs
    }
}

TEST(a_growing_edit_survives_every_failure) {
    fail_each_allocation(grow);
}

TEST(a_shrinking_edit_survives_every_failure) {
    fail_each_allocation(shrink);
}

TEST(a_rebuild_survives_every_failure) {
    fail_each_allocation(rebuild);
}

TEST(a_whole_update_survives_every_failure) {
    fail_each_allocation(update);
}

TEST(reordering_survives_every_failure) {
    fail_each_allocation(reorder);
}

TEST(warming_survives_every_failure) {
    fail_each_allocation(warm);
}

TEST(creating_and_committing_jointly_survive_every_failure) {
    fail_each_allocation(commit_jointly);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_growing_edit_survives_every_failure),
        MESH_TEST(a_shrinking_edit_survives_every_failure),
        MESH_TEST(a_rebuild_survives_every_failure),
        MESH_TEST(a_whole_update_survives_every_failure),
        MESH_TEST(reordering_survives_every_failure),
        MESH_TEST(warming_survives_every_failure),
        MESH_TEST(creating_and_committing_jointly_survive_every_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
