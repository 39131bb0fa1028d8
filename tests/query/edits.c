// Random edits.
#include "fixture.h"

typedef struct editor {
    rng *r;
    dynmesh_edit *edit;
    surface base;
    double cell;
    uint32_t amount;
} editor;

static bool is_indexed(const editor *e) {
    return dynmesh_edit_layout(e->edit)->index_format != DYNMESH_INDEX_NONE;
}

static void set_index(editor *e, uint32_t corner, uint32_t vertex) {
    void *index = dynmesh_edit_write_indices(e->edit, corner, 1);
    require(index);
    if (dynmesh_edit_layout(e->edit)->index_format == DYNMESH_INDEX_16) {
        *(uint16_t *)index = (uint16_t)vertex;
    } else {
        *(uint32_t *)index = vertex;
    }
}

static void resize(editor *e, uint32_t vertex_count, uint32_t triangle_count) {
    assert_ok(is_indexed(e) ? dynmesh_edit_resize(e->edit, vertex_count, 3 * triangle_count)
                            : dynmesh_edit_resize(e->edit, 3 * triangle_count, 0));
}

static void copy_triangle(editor *e, uint32_t number, const triangle *from) {
    for (uint32_t c = 0; c < 3; c++) {
        if (is_indexed(e)) {
            set_index(e, 3 * number + c, from->vertices[c]);
        } else {
            move_vertex(e->edit, 3 * number + c, from->at[c]);
        }
    }
}

static void move_run(editor *e, double distance) {
    uint32_t count = e->base.snapshot->vertex_count;
    vec shift = random_vec(e->r, distance);
    for (uint32_t v = random_below(e->r, count), i = 0; v < count && i < e->amount; v++, i++) {
        vec to = plus(vec_of(e->base.positions[v]), shift);
        // Some are written but stay, which is no change.
        move_vertex(e->edit, v,
                    random_one_in(e->r, 9) ? vec_of(e->base.positions[v])
                                           : plus(to, random_vec(e->r, e->cell / 4)));
    }
}

// New vertices too: a strip that wanders off from some triangle.
static void append(editor *e) {
    uint32_t first = e->base.snapshot->vertex_count;
    vec at = e->base.triangles[random_below(e->r, e->base.count)].center;
    resize(e, first + e->amount + 2, e->base.count + e->amount);
    for (uint32_t v = first; v < dynmesh_edit_vertex_count(e->edit); v++) {
        at = plus(at, random_vec(e->r, e->cell));
        move_vertex(e->edit, v, at);
    }
    for (uint32_t i = 0; is_indexed(e) && i < 3 * e->amount; i++) {
        set_index(e, 3 * e->base.count + i, first + i / 3 + i % 3);
    }
}

// Drops the last triangles, and the vertices after the last that is still used.
static void cut(editor *e) {
    uint32_t kept = e->base.count > e->amount ? e->base.count - e->amount : 0;
    uint32_t vertices = 0;
    for (uint32_t i = 0; i < 3 * kept; i++) {
        uint32_t v = e->base.triangles[i / 3].vertices[i % 3];
        vertices = v < vertices ? vertices : v + 1;
    }
    resize(e, vertices, kept);
}

static void swap_remove(editor *e) {
    uint32_t count = e->base.count;
    for (uint32_t i = 0; i < e->amount && count; i++) {
        count--;
        copy_triangle(e, random_below(e->r, count), &e->base.triangles[count]);
    }
    resize(e, e->base.snapshot->vertex_count, count);
}

// To a neighbour's vertex, mostly, which often leaves the triangle with no area.
static void rewire(editor *e) {
    uint32_t vertices = e->base.snapshot->vertex_count;
    for (uint32_t i = 0; i < e->amount && e->base.count && is_indexed(e); i++) {
        uint32_t corner = random_below(e->r, 3 * e->base.count);
        uint32_t step = random_below(e->r, random_one_in(e->r, 30) ? vertices : 3);
        set_index(e, corner,
                  (e->base.triangles[corner / 3].vertices[corner % 3] + step) % vertices);
    }
}

// The same triangles in any index format, but for some at the end.
static void rebuild(editor *e) {
    uint32_t vertices = e->base.snapshot->vertex_count;
    uint32_t count = e->base.count - random_below(e->r, e->base.count / 4 + 1);
    uint32_t format = 2 * random_below(e->r, 3);
    assert_ok(dynmesh_edit_set_index_format(e->edit, (dynmesh_index_format)format));
    resize(e, vertices, count);
    for (uint32_t v = 0; is_indexed(e) && v < vertices; v++) {
        move_vertex(e->edit, v, vec_of(e->base.positions[v]));
    }
    for (uint32_t i = 0; i < count; i++) {
        copy_triangle(e, i, &e->base.triangles[i]);
    }
}

// In order with gaps, or overlapping. Some are empty.
static void set_submeshes(editor *e) {
    uint32_t corners =
        is_indexed(e) ? dynmesh_edit_index_count(e->edit) : dynmesh_edit_vertex_count(e->edit);
    dynmesh_submesh parts[7];
    uint32_t count = random_below(e->r, COUNT_OF(parts) + 1);
    bool ordered = random_one_in(e->r, 2);
    for (uint32_t i = 0, start = 0; i < count; i++) {
        uint32_t first = start + random_below(e->r, (corners / 3 - start) / (ordered ? 8 : 1));
        uint32_t size = random_one_in(e->r, 4) ? 0 : random_below(e->r, corners / 3 - first + 1);
        parts[i] = (dynmesh_submesh){.first = 3 * first, .count = 3 * size};
        start = ordered ? first + size : 0;
    }
    assert_ok(dynmesh_edit_set_submeshes(e->edit, parts, count));
}

void edit_randomly(dynmesh_mesh *mesh, rng *r, double cell, uint32_t most) {
    editor e = {.r = r, .base = surface_of(mesh), .cell = cell};
    e.amount = 1 + random_below(r, random_one_in(r, 5) ? most : 1 + most / 40);
    uint32_t kind = random_below(r, 16);
    assert_ok((kind ? dynmesh_edit_begin : dynmesh_rebuild_begin)(mesh, &e.edit, NULL));
    if (kind == 0) {
        rebuild(&e);
    } else if (kind < 7) {
        move_run(&e, kind < 5 ? cell : 60 * cell);
    } else if (kind < 11) {
        append(&e);
    } else if (kind < 14) {
        (kind == 11 ? cut : swap_remove)(&e);
    } else {
        rewire(&e);
    }
    set_submeshes(&e);
    assert_ok(dynmesh_edit_commit(e.edit, NULL));
    surface_free(&e.base);
}
