#include "twins.h"

#include "audience.h"
#include "shapes.h"
#include "support/heap.h"

#include <dynmesh/normals.h>
#include <math.h>

enum { KEPT, JUDGED, MOST_LISTED = 40 };

typedef struct twins {
    const choices *c;
    tally *seen;
    dynmesh_mesh *meshes[2];
    dynmesh_edit *edits[2];
    dynmesh_normals *normals[2];
    dynmesh_topology *topology; // the kept one
    audience *audience;
    flat now; // the edits, before this step
} twins;

static float choose_fraction(const choices *c) {
    return (float)choose(c, 17) / 16;
}

// ---- Calls of topology.h -----------------------------------------------------------------------

static void assert_same_answer(const answer *a, const answer *b) {
    if (a->status != b->status) {
        FAIL("a used topology says \"%s\", and a new one \"%s\"", a->error.message,
             b->error.message);
    }
    assert_int_equal(a->vertex, b->vertex);
    assert_int_equal(a->event_count, b->event_count);
    require(!a->event_count ||
            memcmp(a->events, b->events, a->event_count * sizeof *a->events) == 0);
    uint32_t listed = a->remeshed.vertex_count;
    assert_int_equal(listed, b->remeshed.vertex_count);
    require(!listed || memcmp(a->remeshed.vertices, b->remeshed.vertices, (size_t)4 * listed) == 0);
}

static void call_both(twins *t, const call *c) {
    dynmesh_topology *fresh;
    assert_ok(dynmesh_topology_create(&(dynmesh_topology_desc){.widen = true}, &fresh, NULL));
    const answer judged = judge_call(fresh, t->edits[JUDGED], c);
    const answer kept = make_call(t->topology, t->edits[KEPT], c);
    assert_same_answer(&kept, &judged);
    (judged.status ? t->seen->declined : t->seen->done)[c->verb]++;
    dynmesh_topology_destroy(fresh);
}

static void add_triangles(twins *t) {
    const choices *c = t->c;
    uint32_t list[3 * MOST_LISTED];
    const call add = {.verb = ADD,
                      .submesh = choose(c, t->now.submesh_count),
                      .list = list,
                      .count = choose(c, one_in(c, 6) ? MOST_LISTED : 3)};
    bool loose = t->now.vertex_count == 0 || !one_in(c, 4);
    for (uint32_t i = 0; i < 3 * add.count; i++) {
        const float at[3] = {choose_fraction(c), choose_fraction(c), 1 + choose_fraction(c)};
        list[i] = choose(c, t->now.vertex_count);
        for (int k = 0; k < 2 && loose; k++) {
            list[i] = add_vertex(t->edits[k], at[0], at[1], at[2], at[0], at[1]);
        }
    }
    call_both(t, &add);
}

static void remove_triangles(twins *t) {
    const choices *c = t->c;
    uint32_t total = t->now.triangle_count;
    bool all = one_in(c, 30);
    uint32_t count = all ? total : total ? choose(c, one_in(c, 6) ? MOST_LISTED : 3) : 0;
    uint32_t *list = zeroed(count, sizeof *list);
    for (uint32_t i = 0; i < count; i++) {
        list[i] = all ? i : choose(c, total);
    }
    call_both(t, &(call){.verb = REMOVE, .list = list, .count = count});
    free(list);
}

static void change_edge(twins *t) {
    static const verb verbs[] = {SPLIT, COLLAPSE, FLIP, SPLIT, COLLAPSE};
    if (t->now.triangle_count) {
        call edge = {.verb = verbs[choose(t->c, COUNT_OF(verbs))]};
        edge.triangle = choose(t->c, t->now.triangle_count);
        edge.side = choose(t->c, 3);
        edge.fraction = choose_fraction(t->c);
        call_both(t, &edge);
    }
}

static void remesh(twins *t) {
    static const float creases[] = {0, 0.2F, 3.14159265F};
    const choices *c = t->c;
    const uint32_t seeds[2] = {choose(c, t->now.triangle_count), 0};
    const uint32_t *corners = t->now.triangles[seeds[0]];
    const float *a = t->now.points[corners[0]];
    const float *b = t->now.points[corners[1]];
    const float *tip = t->now.points[corners[2]];
    float size = (float)distance_between(a, b);
    size = size > 0 ? size : 0.25F;
    call dab = {.verb = REMESH};
    dynmesh_remesh_desc *r = &dab.remesh;
    float inwards = choose_fraction(c);
    for (uint32_t i = 0; i < 3; i++) {
        r->center[i] = a[i] + inwards * (b[i] + tip[i] - 2 * a[i]) / 2;
    }
    r->radius = one_in(c, 8) ? 3e38F : size * (one_in(c, 3) ? 0.2F : 4) * choose_fraction(c);
    r->edge_length = size * (0.3F + 2 * choose_fraction(c));
    r->mode = (dynmesh_remesh_mode)choose(c, 3);
    r->max_operations = one_in(c, 3) ? choose(c, 12) : 120;
    r->crease_angle = creases[choose(c, COUNT_OF(creases))];
    if (t->now.triangle_count && one_in(c, 2)) {
        r->seed_triangles = seeds;
        r->seed_count = 1 + choose(c, 2);
    }
    call_both(t, &dab);
}

static void compact(twins *t) {
    call_both(t, &(call){.verb = COMPACT});
}

// ---- The caller's own changes ------------------------------------------------------------------

// Moves a vertex, mostly with its copies, and now and then onto another.
static void move_vertex(twins *t) {
    const flat *f = &t->now;
    uint32_t vertex = choose(t->c, f->vertex_count);
    const float *toward = f->points[choose(t->c, f->vertex_count)];
    bool lands = one_in(t->c, 8);
    bool tears = one_in(t->c, 8);
    float to[4] = {0};
    for (uint32_t i = 0; i < 3; i++) {
        to[i] = lands ? toward[i] : 0.96F * f->points[vertex][i] + 0.04F * toward[i];
    }
    for (uint32_t v = 0; v < f->vertex_count; v++) {
        bool moves = tears ? v == vertex : same_point(f->points[v], f->points[vertex]);
        for (int k = 0; k < 2 && moves; k++) {
            assert_ok(dynmesh_edit_write_attribute(t->edits[k], DYNMESH_POSITION, v, 1, to));
        }
    }
}

static void change_arrays(twins *t) {
    const flat *f = &t->now;
    uint32_t what = choose(t->c, 6);
    uint32_t triangle = choose(t->c, f->triangle_count);
    uint32_t reach = 0; // of the submeshes, empty ones too
    for (uint32_t s = 0; s < f->submesh_count; s++) {
        uint32_t end = f->submeshes[s].first + f->submeshes[s].count;
        reach = end > reach ? end : reach;
    }
    for (int k = 0; k < 2; k++) {
        dynmesh_edit *edit = t->edits[k];
        if (what == 0) {
            (void)add_vertex(edit, 0, 0, 0, 0, 0);
        } else if (what == 1) {
            assert_ok(
                dynmesh_edit_reserve(edit, 2 * f->vertex_count % 60000, 4 * f->triangle_count));
        } else if (what == 2 && f->vertex_count < 30000) {
            assert_ok(dynmesh_edit_set_index_format(
                edit, (dynmesh_index_format)(6 - f->layout.index_format)));
        } else if (what == 3 && f->triangle_count) { // turns one over
            unsigned char *bytes = dynmesh_edit_write_indices(edit, 3 * triangle, 2);
            unsigned char first[4];
            size_t size = f->layout.index_format;
            memcpy(first, bytes, size);
            memcpy(bytes, bytes + size, size);
            memcpy(bytes + size, first, size);
        } else if (what == 4) {
            (void)dynmesh_edit_checkpoint(edit);
        } else if (reach < 3 * f->triangle_count) {
            assert_ok(dynmesh_edit_resize(edit, f->vertex_count, 3 * f->triangle_count - 3));
        }
    }
}

// Cuts a submesh short. The rest becomes a new one, or is left in none.
static void change_submeshes(twins *t) {
    const flat *f = &t->now;
    uint32_t number = choose(t->c, f->submesh_count);
    dynmesh_submesh head =
        f->submesh_count ? f->submeshes[number] : (dynmesh_submesh){.count = 3 * f->triangle_count};
    dynmesh_submesh tail = {.count = 3 * choose(t->c, head.count / 3 + 1), .tag = choose(t->c, 9)};
    head.count -= tail.count;
    tail.first = head.first + head.count;
    bool adds = f->submesh_count && !one_in(t->c, 3);
    bool drops_all = one_in(t->c, 10);
    for (int k = 0; k < 2; k++) {
        assert_ok(dynmesh_edit_set_submesh(t->edits[k], number, &head));
        assert_ok(adds ? dynmesh_edit_set_submesh(t->edits[k], f->submesh_count, &tail) : 0);
        assert_ok(drops_all ? dynmesh_edit_set_submeshes(t->edits[k], NULL, 0) : 0);
    }
}

static void shade(twins *t) {
    for (int k = 0; k < 2; k++) {
        if (dynmesh_find_attribute(&t->now.layout, DYNMESH_NORMAL, 0) != DYNMESH_NONE) {
            assert_ok(dynmesh_normals_recompute(t->normals[k], t->edits[k], NULL, NULL));
        }
    }
}

// Leads the shared surface away, to the version before the edit.
static void borrow_surface(twins *t) {
    const dynmesh_snapshot *old = dynmesh_acquire(t->meshes[KEPT]);
    assert_ok(dynmesh_surface_sync(dynmesh_normals_surface(t->normals[KEPT]), old, NULL));
    dynmesh_release(old);
}

// ---- Beginning and ending edits ----------------------------------------------------------------

static dynmesh_edit *begin_rebuild(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    const dynmesh_snapshot *s = dynmesh_acquire(mesh);
    assert_ok(dynmesh_edit_set_index_format(edit, s->layout.index_format));
    assert_ok(dynmesh_edit_resize(edit, s->vertex_count, s->index_count));
    for (uint32_t i = 0; i < s->stream_count; i++) {
        assert_ok(dynmesh_edit_copy_vertices(edit, i, 0, s->vertex_count, s->vertices[i], 0));
    }
    assert_ok(dynmesh_edit_copy_indices(edit, 0, s->index_count, s->indices));
    assert_ok(dynmesh_edit_set_submeshes(edit, s->submeshes, s->submesh_count));
    dynmesh_release(s);
    return edit;
}

static void begin_both(twins *t) {
    bool rebuilds = one_in(t->c, 6);
    t->seen->rebuilds += rebuilds;
    for (int k = 0; k < 2; k++) {
        t->edits[k] = rebuilds ? begin_rebuild(t->meshes[k]) : open_edit(t->meshes[k]);
    }
}

static void assert_tight_bounds(dynmesh_mesh *mesh, const flat *f) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    for (uint32_t axis = 0; axis < 3; axis++) {
        float low = f->points[0][axis];
        float high = low;
        for (uint32_t v = 0; v < f->vertex_count; v++) {
            low = fminf(low, f->points[v][axis]);
            high = fmaxf(high, f->points[v][axis]);
        }
        require(now->bounds.min[axis] == low && now->bounds.max[axis] == high);
    }
    dynmesh_release(now);
}

static void end_both(twins *t) {
    enum { ABORTED = 6, REFUSED = 7 };
    uint32_t fate = choose(t->c, 8);
    uint64_t digest = digest_of_mesh(t->meshes[KEPT]);
    for (int k = 0; k < 2; k++) {
        if (fate == ABORTED) {
            dynmesh_edit_abort(t->edits[k]);
        } else if (fate == REFUSED) {
            (void)dynmesh_edit_append_indices(t->edits[k], 1, NULL);
            assert_int_not_equal(dynmesh_edit_commit(t->edits[k], NULL), DYNMESH_OK);
        } else {
            assert_ok(dynmesh_edit_commit(t->edits[k], NULL));
        }
        t->edits[k] = NULL;
    }
    if (fate < ABORTED) {
        t->seen->commits++;
        assert_tight_bounds(t->meshes[KEPT], &t->now);
        digest = digest_of_mesh(t->meshes[JUDGED]);
    }
    t->seen->refusals += fate == REFUSED;
    require(digest_of_mesh(t->meshes[KEPT]) == digest);
    audience_check(t->audience);
}

static void take_step(twins *t, bool is_last) {
    static void (*const steps[])(twins *) = {
        change_edge, change_edge,   change_edge,      change_edge,      change_edge,
        change_edge, change_edge,   remesh,           remesh,           remesh,
        end_both,    end_both,      end_both,         move_vertex,      move_vertex,
        shade,       add_triangles, remove_triangles, change_submeshes, change_arrays,
        compact,     borrow_surface};
    if (!t->edits[KEPT]) {
        begin_both(t);
    }
    t->now = flat_of_edit(t->edits[JUDGED]);
    (is_last ? end_both : steps[choose(t->c, COUNT_OF(steps))])(t);
    flat_free(&t->now);
}

void drive_twins(const choices *c, dynmesh_mesh *kept, dynmesh_mesh *judged, uint32_t steps,
                 tally *seen) {
    twins t = {.c = c, .seen = seen, .meshes = {kept, judged}, .audience = audience_create(kept)};
    test_heap heap = {0};
    for (int k = 0; k < 2; k++) {
        assert_ok(dynmesh_normals_create(NULL, &t.normals[k], NULL));
    }
    const dynmesh_topology_desc desc = {
        .surface = one_in(c, 3) ? NULL : dynmesh_normals_surface(t.normals[KEPT]),
        .allocator = heap_allocator(&heap),
        .widen = true};
    assert_ok(dynmesh_topology_create(&desc, &t.topology, NULL));
    for (uint32_t i = 0; i <= steps; i++) {
        take_step(&t, i == steps);
    }
    audience_undo_and_destroy(t.audience);
    dynmesh_topology_destroy(t.topology);
    for (int k = 0; k < 2; k++) {
        dynmesh_normals_destroy(t.normals[k]);
        dynmesh_destroy(t.meshes[k]);
    }
    assert_heap_empty(&heap);
}

void drive_shape(const choices *c, uint32_t steps, tally *seen) {
    recipe r = {.shape = (shape)choose(c, SHAPE_COUNT)};
    r.packing = (packing)choose(c, PACKING_COUNT);
    r.cells = (r.shape == CUBE ? 1 : 3) + choose(c, 4);
    r.submeshes = choose(c, 7);
    r.narrow = one_in(c, 2);
    drive_twins(c, make_shape(r), make_shape(r), steps, seen);
}
