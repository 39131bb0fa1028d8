#include "flat.h"

#include <math.h>

void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    require(memory);
    return memory;
}

static void *copy_of(const void *bytes, size_t size) {
    void *copy = zeroed(size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

static void find_owners(flat *f) {
    f->owners = zeroed(f->triangle_count, sizeof *f->owners);
    memset(f->owners, 0xFF, f->triangle_count * sizeof *f->owners);
    for (uint32_t s = 0; s < f->submesh_count; s++) {
        for (uint32_t i = 0; i < f->submeshes[s].count; i += 3) {
            uint32_t t = (f->submeshes[s].first + i) / 3;
            require(t < f->triangle_count && f->owners[t] == DYNMESH_NONE);
            f->owners[t] = s;
        }
    }
}

flat flat_of_edit(dynmesh_edit *edit) {
    assert_ok(dynmesh_edit_status(edit, NULL));
    flat f = {.layout = *dynmesh_edit_layout(edit),
              .vertex_count = dynmesh_edit_vertex_count(edit),
              .triangle_count = dynmesh_edit_index_count(edit) / 3};
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS && f.layout.strides[s]; s++) {
        f.streams[s] = copy_of(dynmesh_edit_read_vertices(edit, s, 0, f.vertex_count),
                               (size_t)f.vertex_count * f.layout.strides[s]);
    }
    f.points = zeroed(f.vertex_count, sizeof *f.points);
    f.uvs = zeroed(f.vertex_count, sizeof *f.uvs);
    assert_ok(dynmesh_edit_read_attribute(edit, DYNMESH_POSITION, 0, f.vertex_count, *f.points));
    uint32_t uv = dynmesh_find_attribute(&f.layout, DYNMESH_TEXCOORD, 0);
    if (uv != DYNMESH_NONE) {
        assert_ok(dynmesh_edit_read_attribute(edit, uv, 0, f.vertex_count, *f.uvs));
    }
    f.triangles = zeroed(f.triangle_count, sizeof *f.triangles);
    const void *indices = dynmesh_edit_read_indices(edit, 0, 3 * f.triangle_count);
    for (uint32_t i = 0; i < 3 * f.triangle_count; i++) {
        uint32_t index = f.layout.index_format == DYNMESH_INDEX_16 ? ((const uint16_t *)indices)[i]
                                                                   : ((const uint32_t *)indices)[i];
        require(index < f.vertex_count);
        f.triangles[i / 3][i % 3] = index;
    }
    const dynmesh_submesh *submeshes = dynmesh_edit_read_submeshes(edit, &f.submesh_count);
    f.submeshes = copy_of(submeshes, f.submesh_count * sizeof *submeshes);
    find_owners(&f);
    return f;
}

flat flat_of_mesh(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    const flat f = flat_of_edit(edit);
    dynmesh_edit_abort(edit);
    return f;
}

void flat_free(flat *f) {
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS; s++) {
        free(f->streams[s]);
    }
    free(f->points);
    free(f->uvs);
    free(f->triangles);
    free(f->owners);
    free(f->submeshes);
    *f = (flat){0};
}

bool same_vertex(const flat *a, uint32_t in_a, const flat *b, uint32_t in_b) {
    bool same = true;
    for (uint32_t s = 0; s < DYNMESH_MAX_STREAMS && a->layout.strides[s]; s++) {
        size_t size = a->layout.strides[s];
        same = same && memcmp(a->streams[s] + in_a * size, b->streams[s] + in_b * size, size) == 0;
    }
    return same;
}

bool same_point(const float *a, const float *b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

bool repeats_a_vertex(const uint32_t vertices[3]) {
    return vertices[0] == vertices[1] || vertices[1] == vertices[2] || vertices[2] == vertices[0];
}

double distance_between(const float *a, const float *b) {
    const double d[3] = {(double)a[0] - b[0], (double)a[1] - b[1], (double)a[2] - b[2]};
    return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

double face_of(const flat *f, uint32_t triangle, double face[3]) {
    double sides[2][3];
    for (uint32_t i = 0; i < 6; i++) {
        sides[i / 3][i % 3] = (double)f->points[f->triangles[triangle][1 + i / 3]][i % 3] -
                              f->points[f->triangles[triangle][0]][i % 3];
    }
    for (uint32_t i = 0; i < 3; i++) {
        face[i] = sides[0][(i + 1) % 3] * sides[1][(i + 2) % 3] -
                  sides[0][(i + 2) % 3] * sides[1][(i + 1) % 3];
    }
    return sqrt(face[0] * face[0] + face[1] * face[1] + face[2] * face[2]) / 2;
}

void assert_same_flat(const flat *a, const flat *b) {
    assert_int_equal(a->layout.index_format, b->layout.index_format);
    assert_int_equal(a->vertex_count, b->vertex_count);
    assert_int_equal(a->triangle_count, b->triangle_count);
    assert_int_equal(a->submesh_count, b->submesh_count);
    for (uint32_t v = 0; v < a->vertex_count; v++) {
        require(same_vertex(a, v, b, v));
    }
    require(memcmp(a->triangles, b->triangles, a->triangle_count * sizeof *a->triangles) == 0);
    require(memcmp(a->owners, b->owners, a->triangle_count * sizeof *a->owners) == 0);
}

// ---- The census --------------------------------------------------------------------------------

typedef struct placed {
    const float *point;
    uint32_t vertex;
} placed;

static int by_position(const void *a, const void *b) {
    const float *p = ((const placed *)a)->point;
    const float *q = ((const placed *)b)->point;
    int axis = p[0] != q[0] ? 0 : p[1] != q[1] ? 1 : 2;
    return (p[axis] > q[axis]) - (p[axis] < q[axis]);
}

// A number for each vertex's position.
static uint32_t *number_positions(const flat *f) {
    placed *sorted = zeroed(f->vertex_count, sizeof *sorted);
    for (uint32_t v = 0; v < f->vertex_count; v++) {
        sorted[v] = (placed){f->points[v], v};
    }
    qsort(sorted, f->vertex_count, sizeof *sorted, by_position);
    uint32_t *sites = zeroed(f->vertex_count, sizeof *sites);
    for (uint32_t i = 1; i < f->vertex_count; i++) {
        sites[sorted[i].vertex] =
            same_point(sorted[i].point, sorted[i - 1].point) ? sites[sorted[i - 1].vertex] : i;
    }
    free(sorted);
    return sites;
}

typedef struct half_edge {
    uint64_t ends; // the lower position first
    uint32_t tip;
    bool rises;
} half_edge;

static int by_ends(const void *a, const void *b) {
    uint64_t p = ((const half_edge *)a)->ends;
    uint64_t q = ((const half_edge *)b)->ends;
    return (p > q) - (p < q);
}

static void count_edges(census *c, half_edge *halves, size_t count) {
    qsort(halves, count, sizeof *halves, by_ends);
    for (size_t first = 0, end = 0; first < count; first = end) {
        int balance = 0;
        for (; end < count && halves[end].ends == halves[first].ends; end++) {
            balance += halves[end].rises ? 1 : -1;
        }
        c->euler--;
        c->open_edges += balance != 0;
        c->manifold &= end - first == 1 || (end - first == 2 && balance == 0 &&
                                            halves[first].tip != halves[first + 1].tip);
    }
}

census take_census(const flat *f) {
    census c = {.manifold = true};
    uint32_t *sites = number_positions(f);
    bool *used = zeroed(f->vertex_count, sizeof *used);
    half_edge *halves = zeroed((size_t)3 * f->triangle_count, sizeof *halves);
    for (uint32_t t = 0; t < f->triangle_count; t++) {
        const uint32_t *vertices = f->triangles[t];
        const uint32_t at[3] = {sites[vertices[0]], sites[vertices[1]], sites[vertices[2]]};
        if (repeats_a_vertex(at)) {
            c.manifold &= repeats_a_vertex(vertices);
            continue;
        }
        for (uint32_t i = 0; i < 3; i++) {
            uint64_t from = at[i];
            uint64_t to = at[(i + 1) % 3];
            halves[3 * c.faces + i] = (half_edge){from < to ? from << 32 | to : to << 32 | from,
                                                  at[(i + 2) % 3], from < to};
            c.euler += !used[from];
            used[from] = true;
        }
        c.faces++;
    }
    c.euler += c.faces;
    count_edges(&c, halves, (size_t)3 * c.faces);
    free(halves);
    free(used);
    free(sites);
    return c;
}
