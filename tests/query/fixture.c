#include "fixture.h"

dynmesh_mesh *make_mesh(const float *xyz, uint32_t vertex_count, const uint32_t *indices,
                        uint32_t index_count) {
    const dynmesh_desc desc = {
        .layout = {.index_format = indices ? DYNMESH_INDEX_32 : DYNMESH_INDEX_NONE},
        .vertices = {xyz},
        .vertex_count = vertex_count,
        .indices = indices,
        .index_count = index_count};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

dynmesh_edit *begin_edit(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    return edit;
}

void move_vertex(dynmesh_edit *edit, uint32_t vertex, vec to) {
    float *xyz = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    require(xyz);
    store(to, xyz);
}

void append_vertex(dynmesh_edit *edit, vec at) {
    float *xyz = dynmesh_edit_append_vertices(edit, 1, NULL);
    require(xyz);
    store(at, xyz);
}

void append_triangle(dynmesh_edit *edit, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t *indices = dynmesh_edit_append_indices(edit, 3, NULL);
    require(indices);
    memcpy(indices, (uint32_t[]){a, b, c}, 3 * sizeof *indices);
}

dynmesh_mesh *make_grid(uint32_t side, double cell, vec corner, double bumps) {
    rng r = {side};
    dynmesh_mesh *mesh = make_mesh(NULL, 0, (uint32_t[]){0}, 0);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t z = 0, v = 0; z <= side; z++) {
        for (uint32_t x = 0; x <= side; x++, v++) {
            const vec at = {x, bumps * random_between(&r, -1, 1), z};
            append_vertex(edit, plus(corner, times(at, cell)));
            if (x < side && z < side) {
                append_triangle(edit, v, v + side + 1, v + 1);
                append_triangle(edit, v + 1, v + side + 1, v + side + 2);
            }
        }
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

void follower_start(follower *f, dynmesh_mesh *mesh) {
    memset(f, 0, sizeof *f);
    const dynmesh_picker_desc desc = {.allocator = heap_allocator(&f->heap)};
    assert_ok(dynmesh_picker_create(&desc, &f->picker, NULL));
    if (mesh) {
        follow(f, mesh);
    }
}

void follower_end(follower *f) {
    dynmesh_picker_destroy(f->picker);
    surface_free(&f->now);
    assert_heap_empty(&f->heap);
}

static bool differs(const surface *a, const surface *b, uint32_t number) {
    bool same = number < a->count && number < b->count;
    for (int c = 0; c < 3 && same; c++) {
        const triangle *before = &a->triangles[number];
        const triangle *after = &b->triangles[number];
        same = before->vertices[c] == after->vertices[c] &&
               length(minus(before->at[c], after->at[c])) == 0;
    }
    return !same;
}

static bool is_rewired(const surface *a, const surface *b, uint32_t number) {
    return number >= a->count || number >= b->count ||
           memcmp(a->triangles[number].vertices, b->triangles[number].vertices,
                  sizeof a->triangles[number].vertices) != 0;
}

static void check_sync(const surface *before, const surface *after, const dynmesh_sync_result *sync,
                       bool built) {
    uint32_t most = before->count > after->count ? before->count : after->count;
    uint32_t differing = 0;
    uint32_t rewired = 0;
    dynmesh_bounds region = no_bounds();
    for (uint32_t i = 0; i < most; i++) {
        bool changed = differs(before, after, i);
        differing += changed;
        rewired += is_rewired(before, after, i);
        if (changed || built) {
            include_triangle(&region, before, i);
            include_triangle(&region, after, i);
        }
    }
    bool many_rewired = rewired > 64 && rewired > most / 28;
    bool many_moved = differing > rewired && differing > 256 && differing > most / 110;
    if (!before->snapshot || before->snapshot->mesh_id != after->snapshot->mesh_id) {
        require(built);
    } else if (built && !many_rewired && !many_moved) {
        FAIL("built afresh when %u of %u triangles differ", differing, most);
    }
    require(sync->changed == (region.min[0] <= region.max[0]));
    for (int i = 0; i < 3; i++) {
        assert_near(sync->region.min[i], sync->changed ? region.min[i] : 0, 0);
        assert_near(sync->region.max[i], sync->changed ? region.max[i] : 0, 0);
    }
}

dynmesh_status follow_surface(follower *f, surface *next) {
    uint64_t builds = counters_of(f).builds;
    dynmesh_sync_result sync;
    dynmesh_error error;
    dynmesh_status status = dynmesh_picker_sync(f->picker, next->snapshot, &sync, &error);
    assert_status(error.status, status);
    if (status == DYNMESH_OK) {
        check_sync(&f->now, next, &sync, counters_of(f).builds > builds);
        surface_free(&f->now);
        f->now = *next;
        *next = (surface){0};
    } else {
        require(!sync.changed);
        assert_says(error, "memory");
    }
    if (f->now.snapshot) {
        check_invariants(f->picker, &f->now);
    }
    assert_int_equal(counters_of(f).bytes_held, f->heap.live_bytes);
    return status;
}

void follow(follower *f, dynmesh_mesh *mesh) {
    surface next = surface_of(mesh);
    assert_ok(follow_surface(f, &next));
}
