#include "naive.h"

size_t edges_compared[DYNMESH_EDGE_NON_MANIFOLD + 1];

typedef struct model {
    uint32_t vertex_count;
    uint32_t triangle_count;
    uint32_t (*corners)[3];
    uint32_t *lowest; // copy of each vertex
    bool *marks;      // scratch, and so is the next
    uint32_t *list;
} model;

typedef struct point {
    float xyz[3];
    uint32_t vertex;
} point;

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    require(memory);
    return memory;
}

static int compare_places(const point *a, const point *b) {
    for (int c = 0; c < 3; c++) {
        if (a->xyz[c] != b->xyz[c]) {
            return a->xyz[c] < b->xyz[c] ? -1 : 1;
        }
    }
    return 0;
}

static int compare_points(const void *left, const void *right) {
    const point *a = left;
    const point *b = right;
    int order = compare_places(a, b);
    return order ? order : (a->vertex > b->vertex) - (a->vertex < b->vertex);
}

static void find_copies(const model *m, const dynmesh_layout *layout, const void *vertices) {
    point *points = zeroed(m->vertex_count, sizeof *points);
    for (uint32_t v = 0; v < m->vertex_count; v++) {
        dynmesh_decode_positions(layout, vertices, v, 1, points[v].xyz);
        points[v].vertex = v;
    }
    qsort(points, m->vertex_count, sizeof *points, compare_points);
    for (uint32_t i = 0, first = 0; i < m->vertex_count; i++) {
        first = compare_places(&points[first], &points[i]) ? i : first;
        m->lowest[points[i].vertex] = points[first].vertex;
    }
    free(points);
}

static bool same(const model *m, uint32_t a, uint32_t b, bool by_position) {
    return by_position ? m->lowest[a] == m->lowest[b] : a == b;
}

static bool repeats(const model *m, const uint32_t *c, bool by_position) {
    return same(m, c[0], c[1], by_position) || same(m, c[1], c[2], by_position) ||
           same(m, c[2], c[0], by_position);
}

static bool uses(const model *m, uint32_t triangle, uint32_t vertex, bool across) {
    const uint32_t *c = m->corners[triangle];
    return (same(m, c[0], vertex, across) || same(m, c[1], vertex, across) ||
            same(m, c[2], vertex, across)) &&
           !repeats(m, c, false);
}

typedef uint32_t lister(const dynmesh_surface *, uint32_t, bool, uint32_t, uint32_t *);

static uint32_t list_copies(const dynmesh_surface *surface, uint32_t vertex, bool across,
                            uint32_t capacity, uint32_t *copies) {
    (void)across;
    return dynmesh_surface_twins(surface, vertex, capacity, copies);
}

// The list must hold the marked numbers, which are unmarked on the way.
static void compare_list(const model *m, const dynmesh_surface *surface, const char *name,
                         lister *ask, uint32_t vertex, bool across) {
    uint32_t limit = m->vertex_count > m->triangle_count ? m->vertex_count : m->triangle_count;
    uint32_t count = 0;
    for (uint32_t n = 0; n < limit; n++) {
        count += m->marks[n];
    }
    const uint32_t fence = 0xFE9CE;
    if (count) {
        m->list[count - 1] = fence;
        require(ask(surface, vertex, across, count - 1, m->list) >= count);
        require(m->list[count - 1] == fence);
        require(ask(surface, vertex, across, 0, NULL) >= count);
    }
    m->list[count] = fence;
    uint32_t got = ask(surface, vertex, across, count, m->list);
    if (got != count || m->list[count] != fence) {
        FAIL("vertex %u has %u %s (across seams: %d), and with just that much room got %u", vertex,
             count, name, across, got);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t n = m->list[i];
        if (n >= limit || !m->marks[n] || (i > 0 && n <= m->list[i - 1])) {
            FAIL("%u is out of place in the %s of vertex %u (across seams: %d)", n, name, vertex,
                 across);
        }
        m->marks[n] = false;
    }
}

static void compare_vertex(const model *m, const dynmesh_surface *surface, uint32_t vertex) {
    for (uint32_t v = 0; v < m->vertex_count; v++) {
        m->marks[v] = same(m, v, vertex, true);
    }
    compare_list(m, surface, "copies", list_copies, vertex, true);
    for (int across = 0; across < 2; across++) {
        for (uint32_t t = 0; t < m->triangle_count; t++) {
            m->marks[t] = uses(m, t, vertex, across);
        }
        compare_list(m, surface, "triangles", dynmesh_surface_triangles, vertex, across);
        for (uint32_t t = 0; t < m->triangle_count; t++) {
            for (int k = 0; k < 3 && uses(m, t, vertex, across); k++) {
                uint32_t other = m->corners[t][k];
                m->marks[across ? m->lowest[other] : other] |= !same(m, other, vertex, across);
            }
        }
        compare_list(m, surface, "neighbors", dynmesh_surface_neighbors, vertex, across);
    }
}

static dynmesh_edge naive_edge(const model *m, uint32_t triangle, uint32_t side) {
    if (repeats(m, m->corners[triangle], true)) {
        return (dynmesh_edge){.kind = DYNMESH_EDGE_NONE};
    }
    dynmesh_edge edge = {DYNMESH_EDGE_BORDER, 1, DYNMESH_NONE, DYNMESH_NONE, {0}};
    uint32_t from = m->corners[triangle][side];
    uint32_t to = m->corners[triangle][(side + 1) % 3];
    for (uint32_t step = 1; step < m->triangle_count; step++) {
        uint32_t t =
            triangle + step - (triangle + step < m->triangle_count ? 0 : m->triangle_count);
        if (!uses(m, t, from, true) || repeats(m, m->corners[t], true)) {
            continue;
        }
        for (uint32_t s = 0; s < 3; s++) {
            uint32_t a = m->corners[t][s];
            uint32_t b = m->corners[t][(s + 1) % 3];
            bool against = same(m, a, to, true) && same(m, b, from, true);
            if (!against && !(same(m, a, from, true) && same(m, b, to, true))) {
                continue;
            }
            if (++edge.triangle_count == 2) {
                edge.triangle = t;
                edge.side = s;
            }
            edge.kind = edge.triangle_count > 2 || !against ? DYNMESH_EDGE_NON_MANIFOLD
                        : a == to && b == from              ? DYNMESH_EDGE_INNER
                                                            : DYNMESH_EDGE_SEAM;
        }
    }
    return edge;
}

static void compare_triangle(const model *m, const dynmesh_surface *surface, uint32_t triangle) {
    for (uint32_t side = 0; side < 3; side++) {
        dynmesh_edge want = naive_edge(m, triangle, side);
        dynmesh_edge got = dynmesh_surface_edge(surface, triangle, side);
        edges_compared[want.kind]++;
        if (got.kind != want.kind || (want.kind && memcmp(&got, &want, sizeof got) != 0)) {
            FAIL("side %u of triangle %u: got kind %d of %u, across %u:%u; not kind %d of %u, "
                 "across %u:%u",
                 side, triangle, (int)got.kind, got.triangle_count, got.triangle, got.side,
                 (int)want.kind, want.triangle_count, want.triangle, want.side);
        }
    }
}

static void assert_lacks(const dynmesh_surface *surface, uint32_t vertex, uint32_t triangle) {
    assert_int_equal(dynmesh_surface_twins(surface, vertex, 0, NULL), 0);
    for (int across = 0; across < 2; across++) {
        assert_int_equal(dynmesh_surface_triangles(surface, vertex, across, 0, NULL), 0);
        assert_int_equal(dynmesh_surface_neighbors(surface, vertex, across, 0, NULL), 0);
    }
    assert_int_equal(dynmesh_surface_edge(surface, triangle, 0).kind, DYNMESH_EDGE_NONE);
}

static void compare(const dynmesh_surface *surface, const dynmesh_layout *layout,
                    const void *vertices, uint32_t vertex_count, const void *indices,
                    uint32_t index_count) {
    dynmesh_index_format format = layout->index_format;
    model m = {.vertex_count = vertex_count,
               .triangle_count = (format ? index_count : vertex_count) / 3};
    size_t size = (size_t)vertex_count + m.triangle_count;
    m.corners = zeroed(m.triangle_count, sizeof *m.corners);
    m.lowest = zeroed(vertex_count, sizeof *m.lowest);
    m.marks = zeroed(size, sizeof *m.marks);
    m.list = zeroed(size, sizeof *m.list);
    for (uint32_t i = 0; i < m.triangle_count * 3; i++) {
        m.corners[i / 3][i % 3] = format == DYNMESH_INDEX_32   ? ((const uint32_t *)indices)[i]
                                  : format == DYNMESH_INDEX_16 ? ((const uint16_t *)indices)[i]
                                                               : i;
    }
    find_copies(&m, layout, vertices);
    uint32_t step = 1 + (uint32_t)((uint64_t)size * size / OR_FEWER(2000000));
    for (uint32_t v = 0; v < vertex_count; v += step) {
        compare_vertex(&m, surface, v);
    }
    for (uint32_t t = 0; t < m.triangle_count; t += step) {
        compare_triangle(&m, surface, t);
    }
    assert_lacks(surface, vertex_count, m.triangle_count);
    free((void *)m.corners);
    free(m.lowest);
    free(m.marks);
    free(m.list);
}

void assert_surface_of_snapshot(const dynmesh_surface *surface, const dynmesh_snapshot *snapshot) {
    compare(surface, &snapshot->layout, snapshot->vertices[snapshot->layout.position.stream],
            snapshot->vertex_count, snapshot->indices, snapshot->index_count);
}

void assert_surface_of_edit(const dynmesh_surface *surface, dynmesh_edit *edit) {
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    uint32_t vertex_count = dynmesh_edit_vertex_count(edit);
    uint32_t index_count = dynmesh_edit_index_count(edit);
    const void *vertices =
        dynmesh_edit_read_vertices(edit, layout->position.stream, 0, vertex_count);
    const void *indices = index_count ? dynmesh_edit_read_indices(edit, 0, index_count) : NULL;
    assert_ok(dynmesh_edit_status(edit, NULL));
    compare(surface, layout, vertices, vertex_count, indices, index_count);
}

void assert_surface_empty(const dynmesh_surface *surface) {
    assert_lacks(surface, 0, 0);
    assert_lacks(surface, 1, 1);
}

void sync_and_compare(dynmesh_surface *surface, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_surface_sync(surface, now, NULL));
    assert_surface_of_snapshot(surface, now);
    dynmesh_release(now);
}
