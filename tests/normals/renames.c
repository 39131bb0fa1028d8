// Topology calls renumber vertices far from the edit. On real models, that changes no lighting.
#include "imported.h"
#include "model.h"

#include <dynmesh/topology.h>

// A corner is known by its triangle's positions, whatever the numbers are.
typedef struct corner {
    float points[3][3]; // its own first
    textured vertex;
} corner;

typedef struct corners {
    corner *at; // sorted, so those at one position are together
    size_t count;
} corners;

static int by_points(const void *a, const void *b) {
    const float *p = a;
    const float *q = b;
    for (int i = 0; i < 9; i++) {
        if (p[i] != q[i]) {
            return p[i] < q[i] ? -1 : 1;
        }
    }
    return 0;
}

static corners list_corners(dynmesh_edit *edit) {
    corners list = {calloc(corner_count(edit), sizeof(corner)), 0};
    require(list.at);
    const textured *all = dynmesh_edit_read_vertices(edit, 0, 0, dynmesh_edit_vertex_count(edit));
    for (uint32_t at = 0; at < corner_count(edit); at += 3) {
        const uint32_t v[3] = {vertex_at(edit, at), vertex_at(edit, at + 1),
                               vertex_at(edit, at + 2)};
        for (uint32_t c = 0; c < 3 && v[0] != v[1] && v[1] != v[2] && v[2] != v[0]; c++) {
            for (uint32_t k = 0; k < 3; k++) {
                memcpy(list.at[list.count].points[k], all[v[(c + k) % 3]].position,
                       sizeof(float[3]));
            }
            list.at[list.count++].vertex = all[v[c]];
        }
    }
    qsort(list.at, list.count, sizeof(corner), by_points);
    return list;
}

static size_t count_at_position(const corners *list, const corner *first) {
    size_t count = 0;
    while (first + count < list->at + list->count &&
           same_point(first[count].points[0], first->points[0])) {
        count++;
    }
    return count;
}

typedef struct findings {
    uint32_t kept, replaced, tangents_replaced, seams, creased, hard, rounded, moves;
} findings;

// Where a position has the triangles that it had, each corner must have the lighting that it had.
static void count_replaced(findings *f, const corners *old, const corners *now, bool tangents) {
    for (size_t i = 0, count = 0; i < now->count; i += count) {
        const corner *b = &now->at[i];
        const corner *a = bsearch(b, old->at, old->count, sizeof *b, by_points);
        count = count_at_position(now, b);
        bool same = a && (a == old->at || !same_point(a[-1].points[0], a->points[0])) &&
                    count_at_position(old, a) == count;
        for (size_t k = 0; k < count && same; k++) {
            same = by_points(&a[k], &b[k]) == 0 && (k == 0 || by_points(&a[k - 1], &a[k]) != 0);
        }
        for (size_t k = 0; k < count && same; k++) {
            f->kept++;
            f->replaced += !same_point(a[k].vertex.normal, b[k].vertex.normal);
            f->tangents_replaced +=
                tangents && !same_point(a[k].vertex.tangent, b[k].vertex.tangent);
        }
    }
}

// Both lists have the same triangles, before and after they are lit.
static void count_edges(findings *f, const corners *unlit, const corners *lit) {
    for (size_t i = 1; i < lit->count; i++) {
        const textured *a = &unlit->at[i - 1].vertex;
        const textured *b = &unlit->at[i].vertex;
        bool equal = same_point(lit->at[i - 1].vertex.normal, lit->at[i].vertex.normal);
        if (!same_point(a->position, b->position)) {
            continue;
        }
        if (same_point(a->normal, b->normal) && (a->uv[0] != b->uv[0] || a->uv[1] != b->uv[1])) {
            f->seams++;
            f->creased += !equal;
        } else if (degrees_between(a->normal, b->normal) > 30) {
            f->hard++;
            f->rounded += equal;
        }
    }
}

static void change_topology(findings *f, dynmesh_topology *topology, dynmesh_edit *edit, rng r,
                            int step) {
    for (int i = 0; i < (step == 1 ? 1 : 40); i++) {
        uint32_t t = random_below(&r, corner_count(edit) / 3);
        dynmesh_status status;
        if (step == 1) {
            const dynmesh_bounds *box = &dynmesh_edit_base(edit)->bounds;
            float size = box->max[0] - box->min[0];
            dynmesh_remesh_desc remesh = {
                .radius = size / 8, .edge_length = size / 30, .max_operations = 500};
            memcpy(remesh.center, read_textured(edit, vertex_at(edit, 3 * t)).position,
                   sizeof remesh.center);
            status = dynmesh_topology_remesh(topology, edit, &remesh, NULL, NULL);
        } else if (i % 8 == 7) {
            status = dynmesh_topology_remove_triangles(topology, edit, &t, 1, NULL);
        } else {
            status = (i < 8 ? dynmesh_topology_split_edge : dynmesh_topology_collapse_edge)(
                topology, edit, t, random_below(&r, 3), 0.4F, NULL, NULL);
        }
        require(status == DYNMESH_OK || status == DYNMESH_DECLINED);
        size_t count;
        const dynmesh_topology_event *events = dynmesh_topology_events(topology, &count);
        for (size_t k = 0; k < count; k++) {
            f->moves += events[k].kind == DYNMESH_VERTEX_MOVED;
        }
    }
}

// Marks the lighting, so that a needless recompute shows. Ten lost triangles give compaction work.
static dynmesh_mesh *marked_mesh(const char *path) {
    dynmesh_mesh *mesh = imported_mesh(path, true);
    dynmesh_edit *edit = begin_edit(mesh);
    relight(edit, (dynmesh_normals_desc){.tangents = true}, false);
    for (uint32_t v = 0; v < dynmesh_edit_vertex_count(edit); v++) {
        write_textured(edit, v)->normal[0] += 1e-3F;
        write_textured(edit, v)->tangent[0] += 1e-3F;
    }
    for (uint32_t at = 0; at < 30; at++) {
        assert_ok(dynmesh_edit_copy_indices(edit, at, 1, &(uint32_t){0}));
    }
    assert_ok(dynmesh_edit_mark_shaded(edit));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

static void play_model(findings *f, const char *path, dynmesh_normals_desc desc) {
    dynmesh_mesh *mesh = marked_mesh(path);
    dynmesh_normals *normals = normals_with(desc);
    dynmesh_topology *topologies[2];
    assert_ok(dynmesh_topology_create(NULL, &topologies[0], NULL));
    assert_ok(dynmesh_topology_create(
        &(dynmesh_topology_desc){.surface = dynmesh_normals_surface(normals)}, &topologies[1],
        NULL));
    for (int step = 0; step < 3; step++) {
        picture pictures[2];
        for (int shared = 0; shared < 2; shared++) {
            dynmesh_edit *edit = begin_edit(mesh);
            corners old = list_corners(edit);
            change_topology(f, topologies[shared], edit, (rng){(uint64_t)step + 1}, step);
            if (step == 2) {
                assert_ok(dynmesh_topology_compact(topologies[shared], edit, NULL, NULL));
            }
            corners unlit = list_corners(edit);
            if (shared) {
                assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
            } else {
                relight(edit, desc, false);
            }
            corners lit = list_corners(edit);
            count_replaced(f, &old, &lit, desc.tangents);
            count_edges(f, &unlit, &lit);
            pictures[shared] = take_picture(edit);
            if (shared) {
                assert_ok(dynmesh_edit_commit(edit, NULL));
            } else {
                dynmesh_edit_abort(edit);
            }
            free(old.at);
            free(unlit.at);
            free(lit.at);
        }
        assert_same_pictures(&pictures[0], &pictures[1], "a shared surface");
        free_picture(&pictures[0]);
        free_picture(&pictures[1]);
    }
    dynmesh_topology_destroy(topologies[0]);
    dynmesh_topology_destroy(topologies[1]);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

static findings play_models(dynmesh_normals_desc desc) {
    findings f = {0};
    play_model(&f, ASSET_SPIDER, desc);
    play_model(&f, ASSET_DUCK, desc);
    if (desc.tangents == desc.crease && !desc.weld) {
        play_model(&f, ASSET_CLEAR_COAT, desc);
    }
    print_message("replaced %u and %u of %u, creased %u of %u, rounded %u of %u, moves %u\n",
                  f.replaced, f.tangents_replaced, f.kept, f.creased, f.seams, f.rounded, f.hard,
                  f.moves);
    require(f.kept > 10000 && f.moves > 100 && f.seams > 100 && f.hard > 100);
    assert_int_equal(f.replaced, 0);
    return f;
}

TEST(topology_keeps_other_normals_and_every_seam_and_hard_edge) {
    for (int tangents = 0; tangents < 2; tangents++) {
        const findings f = play_models((dynmesh_normals_desc){.tangents = tangents});
        assert_int_equal(f.creased, 0);
        assert_int_equal(f.rounded, 0);
        assert_int_equal(f.tangents_replaced, 0);
    }
}

TEST(topology_keeps_other_normals_with_welds_and_creases) {
    assert_int_equal(play_models((dynmesh_normals_desc){.weld = true}).creased, 0);
    (void)play_models((dynmesh_normals_desc){.crease = true, .crease_angle = 0.7F});
}

// Compaction leaves such a mesh's indices as they were, and many of its vertices are equal.
TEST(compacting_an_unmerged_mesh_relights_nothing) {
    dynmesh_mesh *sheet = sheet_mesh(6, false);
    dynmesh_edit *edit = begin_edit(sheet);
    textured vertices[150];
    uint32_t indices[150];
    for (uint32_t at = 0; at < 150; at++) {
        vertices[at] = read_textured(edit, vertex_at(edit, at));
        indices[at] = at < 3 ? 0 : at;
    }
    dynmesh_edit_abort(edit);
    dynmesh_destroy(sheet);
    dynmesh_mesh *mesh = textured_mesh(vertices, 150, indices, 150);
    dynmesh_normals *normals = normals_with((dynmesh_normals_desc){0});
    dynmesh_topology *topology;
    assert_ok(dynmesh_topology_create(NULL, &topology, NULL));
    for (int step = 0; step < 3; step++) {
        edit = begin_edit(mesh);
        assert_ok(step == 0 ? dynmesh_topology_compact(topology, edit, NULL, NULL)
                            : dynmesh_edit_set_index_format(edit, step == 1 ? DYNMESH_INDEX_16
                                                                            : DYNMESH_INDEX_32));
        assert_int_equal(dynmesh_edit_vertex_count(edit), 147);
        update_and_commit(normals, edit, NULL);
        assert_int_equal(dynmesh_normals_get_counters(normals).vertices_recomputed, 0);
    }
    dynmesh_topology_destroy(topology);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

// Not to the bit: a normal that is kept had its triangles added in their old order.
static void assert_as_if_recomputed(dynmesh_edit *edit, bool weld) {
    picture now = take_picture(edit);
    const dynmesh_desc desc = {.layout = now.layout,
                               .vertices = {now.streams[0]},
                               .vertex_count = now.vertex_count,
                               .indices = now.corners,
                               .index_count = now.corner_count};
    dynmesh_mesh *copy;
    assert_ok(dynmesh_create(&desc, &copy, NULL));
    dynmesh_edit *whole = begin_edit(copy);
    relight(whole, (dynmesh_normals_desc){.weld = weld}, true);
    for (uint32_t v = 0; v < now.vertex_count; v++) {
        const float *got = dynmesh_edit_read_vertices(edit, 0, v, 1);
        const float *wanted = dynmesh_edit_read_vertices(whole, 0, v, 1);
        require(degrees_between(got + 3, wanted + 3) < 0.001);
    }
    dynmesh_edit_abort(whole);
    dynmesh_destroy(copy);
    free_picture(&now);
}

// The other tests would pass if nothing were ever relit.
TEST(topology_leaves_no_normal_stale) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        bool weld = seed % 2;
        dynmesh_mesh *mesh = grid_mesh(14, 0, NULL);
        dynmesh_normals *normals = make_normals(weld, NULL);
        dynmesh_topology *topology;
        assert_ok(dynmesh_topology_create(NULL, &topology, NULL));
        update_and_commit(normals, begin_edit(mesh), NULL);
        rng r = {seed};
        for (int step = 0; step < 20; step++) {
            dynmesh_edit *edit = begin_edit(mesh);
            for (int i = 0; i < 6; i++) {
                dynmesh_status status = (random_one_in(&r, 3) ? dynmesh_topology_split_edge
                                                              : dynmesh_topology_collapse_edge)(
                    topology, edit, random_below(&r, corner_count(edit) / 3), random_below(&r, 3),
                    0.4F, NULL, NULL);
                require(status == DYNMESH_OK || status == DYNMESH_DECLINED);
                if (random_one_in(&r, 6)) {
                    set_height(edit, random_below(&r, dynmesh_edit_vertex_count(edit)), 0.3F);
                } else if (random_one_in(&r, 6)) {
                    assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
                }
            }
            if (step % 5 != 3) {
                assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
                assert_as_if_recomputed(edit, weld);
            }
            assert_ok(dynmesh_edit_commit(edit, NULL));
        }
        dynmesh_topology_destroy(topology);
        dynmesh_normals_destroy(normals);
        dynmesh_destroy(mesh);
    }
}

TEST(a_call_that_runs_out_of_memory_can_be_made_again) {
    dynmesh_status status = DYNMESH_OUT_OF_MEMORY;
    size_t fail_at = 1;
    for (; status; fail_at++) {
        dynmesh_mesh *mesh = grid_mesh(8, 0, NULL);
        dynmesh_edit *edit = begin_edit(mesh);
        relight(edit, (dynmesh_normals_desc){0}, true);
        assert_ok(dynmesh_edit_commit(edit, NULL));
        dynmesh_topology *topology;
        assert_ok(dynmesh_topology_create(NULL, &topology, NULL));
        edit = begin_edit(mesh);
        assert_ok(dynmesh_topology_remove_triangles(topology, edit, (uint32_t[]){0, 1}, 2, NULL));
        test_heap heap = {0};
        dynmesh_normals *normals = make_normals(false, &heap);
        heap.fail_at = heap.requests + fail_at;
        status = dynmesh_normals_update(normals, edit, NULL, NULL);
        require(status == DYNMESH_OK || status == DYNMESH_OUT_OF_MEMORY);
        heap.fail_at = 0;
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        assert_as_if_recomputed(edit, false);
        dynmesh_edit_abort(edit);
        dynmesh_normals_destroy(normals);
        assert_heap_empty(&heap);
        dynmesh_topology_destroy(topology);
        dynmesh_destroy(mesh);
    }
    require(fail_at > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(topology_keeps_other_normals_and_every_seam_and_hard_edge),
        cmocka_unit_test(topology_keeps_other_normals_with_welds_and_creases),
        cmocka_unit_test(compacting_an_unmerged_mesh_relights_nothing),
        cmocka_unit_test(topology_leaves_no_normal_stale),
        cmocka_unit_test(a_call_that_runs_out_of_memory_can_be_made_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
