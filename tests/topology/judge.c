#include "judge.h"

#include <math.h>

answer make_call(dynmesh_topology *topology, dynmesh_edit *edit, const call *c) {
    answer a = {0};
    dynmesh_error *error = &a.error;
    if (c->verb == ADD) {
        a.status =
            dynmesh_topology_add_triangles(topology, edit, c->submesh, c->list, c->count, error);
    } else if (c->verb == REMOVE) {
        a.status = dynmesh_topology_remove_triangles(topology, edit, c->list, c->count, error);
    } else if (c->verb == SPLIT || c->verb == COLLAPSE) {
        a.status =
            (c->verb == SPLIT ? dynmesh_topology_split_edge : dynmesh_topology_collapse_edge)(
                topology, edit, c->triangle, c->side, c->fraction, &a.vertex, error);
    } else if (c->verb == FLIP) {
        a.status = dynmesh_topology_flip_edge(topology, edit, c->triangle, c->side, error);
    } else if (c->verb == REMESH) {
        a.status = dynmesh_topology_remesh(topology, edit, &c->remesh, &a.remeshed, error);
    } else {
        a.status = dynmesh_topology_compact(topology, edit, &a.remap, error);
    }
    assert_status(error->status, a.status);
    a.events = dynmesh_topology_events(topology, &a.event_count);
    return a;
}

// ---- Side arrays, kept by replaying the events -------------------------------------------------

typedef struct tracked {
    bool live, added;
    uint32_t origin; // its number before the call, or that of what it was made from
} tracked;

typedef struct trial {
    const call *call;
    const answer *answer;
    flat before, after;
    size_t room; // in each side array
    tracked *vertices, *triangles;
    bool *was_split; // by the old numbers
    bool *was_removed;
} trial;

static bool draws_nothing(const trial *t, const tracked *triangle) {
    return !triangle->live ||
           (!triangle->added && repeats_a_vertex(t->before.triangles[triangle->origin]));
}

static void replay_event(trial *t, dynmesh_topology_event e) {
    bool of_vertex = e.kind <= DYNMESH_VERTEX_REMOVED;
    tracked *array = of_vertex ? t->vertices : t->triangles;
    if (e.from == DYNMESH_NONE) {
        require(e.kind == DYNMESH_TRIANGLE_ADDED && t->call->verb == ADD);
    } else {
        require(e.from < t->room && array[e.from].live);
    }
    const tracked from = e.from == DYNMESH_NONE ? (tracked){.origin = e.from} : array[e.from];
    if (e.kind == DYNMESH_VERTEX_REMOVED || e.kind == DYNMESH_TRIANGLE_REMOVED) {
        assert_int_equal(e.to, DYNMESH_NONE);
        array[e.from].live = false;
        if (!of_vertex) {
            t->was_removed[from.origin] = true;
        }
        return;
    }
    require(e.to < t->room && (of_vertex ? !array[e.to].live : draws_nothing(t, &array[e.to])));
    if (e.kind == DYNMESH_VERTEX_MOVED || e.kind == DYNMESH_TRIANGLE_MOVED) {
        array[e.to] = from;
        array[e.from].live = false;
        return;
    }
    array[e.to] = (tracked){true, true, from.origin};
    if (!of_vertex && from.live) {
        t->was_split[from.origin] = true;
    }
}

static void apply_remap(tracked *array, const uint32_t *remap, uint32_t count, uint32_t kept) {
    uint32_t next = 0;
    for (uint32_t old = 0; old < count; old++) {
        array[old].live = false;
        if (remap[old] != DYNMESH_NONE) {
            assert_int_equal(remap[old], next);
            array[next++] = (tracked){true, false, old};
        }
    }
    assert_int_equal(next, kept);
}

static void replay(trial *t) {
    const answer *a = t->answer;
    t->room = (size_t)t->before.vertex_count + t->before.triangle_count + t->after.vertex_count +
              t->after.triangle_count + a->event_count;
    t->vertices = zeroed(t->room, sizeof(tracked));
    t->triangles = zeroed(t->room, sizeof(tracked));
    t->was_split = zeroed(t->room, sizeof(bool));
    t->was_removed = zeroed(t->room, sizeof(bool));
    for (uint32_t i = 0; i < t->room; i++) {
        t->vertices[i] = (tracked){i < t->before.vertex_count, false, i};
        t->triangles[i] = (tracked){i < t->before.triangle_count, false, i};
    }
    for (size_t i = 0; i < a->event_count; i++) {
        replay_event(t, a->events[i]);
    }
    if (t->call->verb == COMPACT) {
        require(a->event_count == 0 && a->remap.vertex_count == t->before.vertex_count &&
                a->remap.triangle_count == t->before.triangle_count);
        apply_remap(t->vertices, a->remap.vertices, a->remap.vertex_count, t->after.vertex_count);
        apply_remap(t->triangles, a->remap.triangles, a->remap.triangle_count,
                    t->after.triangle_count);
    }
}

// ---- What must stay ----------------------------------------------------------------------------

static bool only_splits(const call *c) {
    return c->verb == SPLIT || (c->verb == REMESH && c->remesh.mode == DYNMESH_REFINE);
}

static bool is_inside(const call *c, const float *point, double margin) {
    return distance_between(point, c->remesh.center) <= c->remesh.radius * margin;
}

// Whether the call may move this old vertex, or give its triangles other corners.
static bool is_involved(const trial *t, uint32_t vertex) {
    const call *c = t->call;
    const float *point = t->before.points[vertex];
    if (c->verb == COLLAPSE || c->verb == FLIP) {
        const uint32_t *corners = t->before.triangles[c->triangle];
        return same_point(point, t->before.points[corners[c->side]]) ||
               same_point(point, t->before.points[corners[(c->side + 1) % 3]]);
    }
    return c->verb == REMESH && !only_splits(c) && is_inside(c, point, 1.000001);
}

static bool *find_used(const flat *f) {
    bool *used = zeroed(f->vertex_count, sizeof *used);
    for (uint32_t i = 0; i < 3 * f->triangle_count; i++) {
        used[f->triangles[i / 3][i % 3]] |= !repeats_a_vertex(f->triangles[i / 3]);
    }
    return used;
}

static void judge_vertices(const trial *t) {
    bool *was_used = find_used(&t->before);
    bool *is_used = find_used(&t->after);
    for (uint32_t v = 0; v < t->room; v++) {
        const tracked *vertex = &t->vertices[v];
        require(vertex->live == (v < t->after.vertex_count));
        if (vertex->live) {
            require(is_used[v] ||
                    (t->call->verb != COMPACT && !vertex->added && !was_used[vertex->origin]));
            require(vertex->added || same_vertex(&t->before, vertex->origin, &t->after, v) ||
                    (t->call->verb != FLIP && is_involved(t, vertex->origin)));
        }
    }
    free(was_used);
    free(is_used);
}

static void judge_triangle(const trial *t, uint32_t number, uint32_t *added) {
    const tracked *triangle = &t->triangles[number];
    const uint32_t *now = t->after.triangles[number];
    if (triangle->origin == DYNMESH_NONE) {
        require(memcmp(now, t->call->list + (size_t)3 * (*added)++, 3 * sizeof *now) == 0);
        assert_int_equal(t->after.owners[number],
                         t->after.submesh_count ? t->call->submesh : DYNMESH_NONE);
        return;
    }
    require(!repeats_a_vertex(now));
    assert_int_equal(t->after.owners[number], t->before.owners[triangle->origin]);
    const uint32_t *old = t->before.triangles[triangle->origin];
    if (!t->was_split[triangle->origin] && !is_involved(t, old[0]) && !is_involved(t, old[1]) &&
        !is_involved(t, old[2])) {
        for (uint32_t c = 0; c < 3; c++) {
            require(!t->vertices[now[c]].added && t->vertices[now[c]].origin == old[c]);
        }
    }
}

static void judge_triangles(const trial *t) {
    uint32_t added = 0;
    for (uint32_t i = 0; i < t->room; i++) {
        if (!draws_nothing(t, &t->triangles[i])) {
            require(i < t->after.triangle_count);
            judge_triangle(t, i, &added);
        } else if (i < t->after.triangle_count) {
            require(repeats_a_vertex(t->after.triangles[i]) && t->call->verb != COMPACT);
        }
    }
    assert_int_equal(added, t->call->verb == ADD ? t->call->count : 0);
    assert_int_equal(t->after.submesh_count, t->before.submesh_count);
    for (uint32_t s = 0; s < t->after.submesh_count; s++) {
        assert_int_equal(t->after.submeshes[s].tag, t->before.submeshes[s].tag);
    }
}

static void judge_removals(const trial *t) {
    bool *listed = zeroed(t->before.triangle_count, sizeof *listed);
    for (uint32_t i = 0; t->call->verb == REMOVE && i < t->call->count; i++) {
        listed[t->call->list[i]] = true;
    }
    require(memcmp(listed, t->was_removed, t->before.triangle_count * sizeof *listed) == 0);
    free(listed);
}

static void judge_shape(const trial *t) {
    const census before = take_census(&t->before);
    const census after = take_census(&t->after);
    require((before.open_edges == 0) == (after.open_edges == 0));
    if (before.manifold) {
        require(after.manifold);
        assert_int_equal(after.euler, before.euler);
    }
    verb v = t->call->verb;
    require(v == SPLIT      ? after.faces > before.faces
            : v == COLLAPSE ? after.faces < before.faces
                            : v == REMESH || after.faces == before.faces);
    require((v != FLIP && v != COMPACT) || after.open_edges == before.open_edges);
}

// ---- The picture -------------------------------------------------------------------------------

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// The middle of a piece must lie on the old triangle, and show the texel that that showed there.
static void judge_piece(const trial *t, uint32_t piece, uint32_t whole, double blur) {
    const uint32_t *old = t->before.triangles[whole];
    const uint32_t *now = t->after.triangles[piece];
    double to[3][3]; // from the first old corner to the middle, and to the other two
    for (uint32_t axis = 0; axis < 3; axis++) {
        for (uint32_t c = 0; c < 3; c++) {
            to[c][axis] = (double)t->before.points[old[c]][axis] - t->before.points[old[0]][axis];
        }
        for (uint32_t c = 0; c < 3; c++) {
            to[0][axis] +=
                ((double)t->after.points[now[c]][axis] - t->before.points[old[0]][axis]) / 3;
        }
    }
    double across = dot(to[1], to[2]);
    double scale = dot(to[1], to[1]) * dot(to[2], to[2]) - across * across;
    double b = (dot(to[2], to[2]) * dot(to[0], to[1]) - across * dot(to[0], to[2])) / scale;
    double c = (dot(to[1], to[1]) * dot(to[0], to[2]) - across * dot(to[0], to[1])) / scale;
    require(b > -blur && c > -blur && b + c < 1 + blur);
    for (uint32_t i = 0; i < 2; i++) {
        double first = t->before.uvs[old[0]][i];
        double to_b = t->before.uvs[old[1]][i] - first;
        double to_c = t->before.uvs[old[2]][i] - first;
        double shown =
            ((double)t->after.uvs[now[0]][i] + t->after.uvs[now[1]][i] + t->after.uvs[now[2]][i]) /
            3;
        require(fabs(first + b * to_b + c * to_c - shown) <=
                blur * (fabs(to_b) + fabs(to_c)) + 1e-5 * (1 + fabs(first)));
    }
}

// How far rounding can move a point on a triangle, as a part of its least height.
static double blur_of(const flat *f, uint32_t triangle) {
    double reach = 0;
    double longest = 0;
    for (uint32_t c = 0; c < 3; c++) {
        const float *point = f->points[f->triangles[triangle][c]];
        reach = fmax(reach, distance_between(point, (float[3]){0}));
        longest =
            fmax(longest, distance_between(point, f->points[f->triangles[triangle][(c + 1) % 3]]));
    }
    double face[3];
    return 1e-6 * reach * longest / fmax(face_of(f, triangle, face), 1e-30);
}

static void judge_picture(const trial *t) {
    double *areas = zeroed(t->before.triangle_count, sizeof *areas);
    double face[3];
    for (uint32_t i = 0; i < t->after.triangle_count; i++) {
        uint32_t whole = t->triangles[i].origin;
        if (t->triangles[i].live && t->was_split[whole] && blur_of(&t->before, whole) < 0.01) {
            judge_piece(t, i, whole, blur_of(&t->before, whole));
            areas[whole] += face_of(&t->after, i, face);
        }
    }
    for (uint32_t i = 0; i < t->before.triangle_count; i++) {
        require(areas[i] == 0 ||
                fabs(areas[i] / face_of(&t->before, i, face) - 1) < 10 * blur_of(&t->before, i));
    }
    free(areas);
}

// ---- What the call hands back ------------------------------------------------------------------

static void judge_remeshed(const trial *t) {
    const dynmesh_remesh_desc *asked = &t->call->remesh;
    const dynmesh_remesh_result *r = &t->answer->remeshed;
    uint32_t operations = r->splits + r->collapses + r->flips + r->slides;
    require(operations <= asked->max_operations);
    require(r->finished || operations == asked->max_operations);
    require(asked->mode != DYNMESH_REFINE || operations == r->splits);
    require(asked->mode != DYNMESH_DECIMATE || operations == r->collapses + r->flips);
    bool *used = find_used(&t->after);
    for (uint32_t i = 0; i < r->vertex_count; i++) {
        require(r->vertices[i] < t->after.vertex_count);
        require(i == 0 || r->vertices[i] > r->vertices[i - 1]);
        require(is_inside(t->call, t->after.points[r->vertices[i]], 1.000001));
        used[r->vertices[i]] = false;
    }
    for (uint32_t v = 0; v < t->after.vertex_count && !asked->seed_triangles; v++) {
        require(!used[v] || !is_inside(t->call, t->after.points[v], 0.999999));
    }
    free(used);
    if (operations == 0) {
        assert_same_flat(&t->before, &t->after);
    }
}

// It is on the edge: for a split, at the fraction, and with the UVs of this side of a seam.
static void judge_vertex(const trial *t) {
    const call *c = t->call;
    uint32_t vertex = t->answer->vertex;
    uint32_t from = t->before.triangles[c->triangle][c->side];
    uint32_t to = t->before.triangles[c->triangle][(c->side + 1) % 3];
    require(vertex < t->after.vertex_count && t->vertices[vertex].added == (c->verb == SPLIT));
    require(t->vertices[vertex].origin == from || t->vertices[vertex].origin == to);
    const float *point = t->after.points[vertex];
    double slack = t->before.layout.position.type == DYNMESH_FLOAT32
                       ? 1e-6 * (1 + distance_between(point, (float[3]){0}))
                       : t->before.layout.position.scale[0];
    double length = distance_between(t->before.points[from], t->before.points[to]);
    double along = distance_between(t->before.points[from], point);
    require(along + distance_between(point, t->before.points[to]) <= length + 2 * slack);
    require(c->verb != SPLIT || fabs(along - c->fraction * length) <= slack + 1e-6 * length);
}

static void judge_change(trial *t) {
    verb v = t->call->verb;
    replay(t);
    judge_vertices(t);
    judge_triangles(t);
    if (v != COLLAPSE && (v != REMESH || only_splits(t->call))) {
        judge_removals(t);
    }
    if (v != ADD && v != REMOVE) {
        judge_shape(t);
    }
    if (only_splits(t->call) && t->before.layout.position.type == DYNMESH_FLOAT32) {
        judge_picture(t);
    }
    if (v == REMESH) {
        judge_remeshed(t);
    } else if (v == SPLIT || v == COLLAPSE) {
        judge_vertex(t);
    }
    free(t->vertices);
    free(t->triangles);
    free(t->was_split);
    free(t->was_removed);
}

answer judge_call(dynmesh_topology *topology, dynmesh_edit *edit, const call *c) {
    trial t = {.call = c, .before = flat_of_edit(edit)};
    const answer a = make_call(topology, edit, c);
    t.answer = &a;
    if (a.status != DYNMESH_OK && a.status != DYNMESH_DECLINED) {
        FAIL("call %d failed: %s", (int)c->verb, a.error.message);
    }
    t.after = flat_of_edit(edit);
    if (a.status == DYNMESH_DECLINED) {
        require(c->verb == REMESH ? c->remesh.max_operations == 0
                                  : c->verb == FLIP || a.vertex == DYNMESH_NONE);
        assert_int_equal(a.event_count, 0);
        assert_same_flat(&t.before, &t.after);
    } else {
        judge_change(&t);
    }
    flat_free(&t.before);
    flat_free(&t.after);
    return a;
}
