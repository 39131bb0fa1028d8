#include "by_hand.h"

#include "box.h"

#include <stdlib.h>
#include <string.h>

#define VERTEX_BYTES (3 * sizeof(float))

// Collects ids without repeats. It is emptied through its list, so nothing costs the whole mesh.
typedef struct id_set {
    bool *has;
    uint32_t *ids; // with one to spare
    size_t count;
} id_set;

struct one_ring {
    uint32_t *first;  // where each vertex's triangles start in `around`, and one for the end
    uint32_t *around; // triangles, by vertex
    float *faces;     // each triangle's normal, kept so that only moved ones are recomputed
    id_set triangles; // that this dab has moved
    uint64_t *unlit;  // a bit for each of their vertices, which sorts those for the upload
    size_t low, high; // the words of `unlit` that may have bits, `high` included
};

static void link_triangles(one_ring *ring, const geometry *model) {
    ring->first = bench_allocate((model->vertex_count + (size_t)1) * sizeof *ring->first);
    ring->around = bench_allocate(model->index_count * sizeof *ring->around);
    for (size_t i = 0; i < model->index_count; i++) {
        ring->first[model->indices[i]]++;
    }
    for (size_t v = 0; v < model->vertex_count; v++) {
        ring->first[v + 1] += ring->first[v];
    }
    for (uint32_t i = model->index_count; i-- > 0;) {
        ring->around[--ring->first[model->indices[i]]] = i / 3;
    }
}

static one_ring *ring_create(const geometry *model) {
    size_t triangles = model->index_count / 3;
    one_ring *ring = bench_allocate(sizeof *ring);
    link_triangles(ring, model);
    ring->faces = bench_allocate(triangles * VERTEX_BYTES);
    for (size_t t = 0; t < triangles; t++) {
        geometry_face(model, t, ring->faces + 3 * t);
    }
    ring->triangles.has = bench_allocate(triangles * sizeof(bool));
    ring->triangles.ids = bench_allocate((triangles + 1) * sizeof(uint32_t));
    ring->unlit = bench_allocate((model->vertex_count / 64 + (size_t)1) * sizeof *ring->unlit);
    return ring;
}

static void ring_destroy(one_ring *ring) {
    free(ring->first);
    free(ring->around);
    free(ring->faces);
    free(ring->triangles.has);
    free(ring->triangles.ids);
    free(ring->unlit);
    free(ring);
}

static void upload(float *to, const float *from, size_t first, size_t end) {
    memcpy(to + 3 * first, from + 3 * first, (end - first) * VERTEX_BYTES);
}

static void redo_everything(hand_mesh *m) {
    bench_require(geometry_scan(&m->model, &m->bounds));
    geometry_normals(&m->model, m->normals);
    upload(m->gpu.streams[0], m->model.vertices, 0, m->model.vertex_count);
    upload(m->gpu.streams[1], m->normals, 0, m->model.vertex_count);
}

hand_mesh hand_create(const geometry *model, float tile_size) {
    size_t bytes = geometry_vertex_bytes(model);
    hand_mesh m = {.model = *model,
                   .normals = bench_allocate(bytes),
                   .gpu = {{bench_allocate(bytes), bench_allocate(bytes)}},
                   .embree = peer_create(model, (peer_desc){.tile_size = tile_size}),
                   .ring = ring_create(model)};
    m.model.vertices = peer_geometry(m.embree)->vertices;
    peer_build(m.embree);
    redo_everything(&m);
    return m;
}

void hand_destroy(hand_mesh *m) {
    ring_destroy(m->ring);
    peer_destroy(m->embree);
    free(m->normals);
    free(m->gpu.streams[0]);
    free(m->gpu.streams[1]);
}

void hand_dab_naively(hand_mesh *m, const dab *d, bool picks) {
    dab_raise(d, m->model.vertices);
    redo_everything(m);
    if (picks) {
        peer_touch_all(m->embree);
        peer_refit(m->embree);
    }
}

// ---- The careful way ---------------------------------------------------------------------------

static void grow_bounds(hand_mesh *m, const dab *d) {
    dynmesh_bounds box = m->bounds;
    for (size_t i = 0; i < d->count; i++) {
        const float *p = m->model.vertices + 3 * (size_t)d->ids[i];
        box_widen(&box, 0, p[0]);
        box_widen(&box, 1, p[1]);
        box_widen(&box, 2, p[2]);
    }
    m->bounds = box;
}

static void upload_moved_runs(hand_mesh *m, const dab *d) {
    for (size_t i = 0, start = 0; i < d->count; i++) {
        if (i + 1 == d->count || d->ids[i + 1] != d->ids[i] + 1) {
            upload(m->gpu.streams[0], m->model.vertices, d->ids[start], d->ids[i] + (size_t)1);
            start = i + 1;
        }
    }
}

static void collect_triangles(one_ring *ring, const dab *d) {
    id_set set = {ring->triangles.has, ring->triangles.ids, 0};
    for (size_t i = 0; i < d->count; i++) {
        const uint32_t *end = ring->around + ring->first[d->ids[i] + 1];
        for (const uint32_t *t = ring->around + ring->first[d->ids[i]]; t < end; t++) {
            uint32_t triangle = *t;
            set.ids[set.count] = triangle;
            set.count += !set.has[triangle]; // a branch here would be mispredicted
            set.has[triangle] = true;
        }
    }
    ring->triangles = set;
}

static void refresh_faces(one_ring *ring, const geometry *model) {
    const id_set set = ring->triangles;
    uint64_t *unlit = ring->unlit;
    size_t low = SIZE_MAX;
    size_t high = 0;
    for (size_t i = 0; i < set.count; i++) {
        size_t triangle = set.ids[i];
        set.has[triangle] = false;
        geometry_face(model, triangle, ring->faces + 3 * triangle);
#pragma GCC unroll 3
        for (size_t corner = 0; corner < 3; corner++) {
            uint32_t vertex = model->indices[3 * triangle + corner];
            size_t word = vertex / 64;
            unlit[word] |= (uint64_t)1 << vertex % 64;
            low = word < low ? word : low;
            high = word > high ? word : high;
        }
    }
    ring->low = low;
    ring->high = high;
}

static void relight_vertex(const one_ring *ring, size_t vertex, float *normals) {
    float sum[3] = {0};
    for (size_t i = ring->first[vertex]; i < ring->first[vertex + 1]; i++) {
        vector_add(sum, ring->faces + 3 * (size_t)ring->around[i]);
    }
    vector_unit(sum, normals + 3 * vertex);
}

static void relight_and_upload_runs(hand_mesh *m) {
    one_ring *ring = m->ring;
    size_t start = 0;
    size_t end = 0;
    for (size_t word = ring->low; word <= ring->high; word++) {
        for (uint64_t bits = ring->unlit[word]; bits; bits &= bits - 1) {
            size_t vertex = 64 * word + (size_t)__builtin_ctzll(bits);
            relight_vertex(ring, vertex, m->normals);
            if (vertex != end) {
                upload(m->gpu.streams[1], m->normals, start, end);
                start = vertex;
            }
            end = vertex + 1;
        }
        ring->unlit[word] = 0;
    }
    upload(m->gpu.streams[1], m->normals, start, end);
}

void hand_dab_carefully(hand_mesh *m, const dab *d, bool picks) {
    dab_raise(d, m->model.vertices);
    grow_bounds(m, d);
    upload_moved_runs(m, d);
    collect_triangles(m->ring, d);
    refresh_faces(m->ring, &m->model);
    relight_and_upload_runs(m);
    if (picks) {
        peer_touch_triangles(m->embree, m->ring->triangles.ids, m->ring->triangles.count);
        peer_refit(m->embree);
    }
}
