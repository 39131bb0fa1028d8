// Ways to change a model's triangles, edit after edit. The benchmark times a picker that follows
// each history, and tests/query/quality.c measures the tree that the picker ends with.
#ifndef TESTS_BENCH_HISTORIES_H
#define TESTS_BENCH_HISTORIES_H

#include "../../src/query/picker.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

typedef struct corners {
    uint32_t of[3];
} corners;

typedef struct history {
    // The caller sets these. The model has three floats a vertex, and three indices a triangle.
    const float *xyz;
    const uint32_t *indices;
    uint32_t vertex_count, total;
    void (*follow)(void *context, dynmesh_mesh *mesh); // after each commit
    void *context;

    rng random;
    dynmesh_mesh *mesh;
    dynmesh_edit *edit; // always open
    // What the edit holds, with room for twice the model's triangles and a vertex for each.
    float (*positions)[3];
    corners *triangles;
    uint32_t vertices, count;
} history;

static inline void history_need(bool condition) {
    if (!condition) {
        abort();
    }
}

static inline void history_commit(history *h) {
    history_need(dynmesh_edit_commit(h->edit, NULL) == DYNMESH_OK);
    h->follow(h->context, h->mesh);
    history_need(dynmesh_edit_begin(h->mesh, &h->edit, NULL) == DYNMESH_OK);
}

// Commits after every `batch` steps, and after the last.
static inline void history_step(history *h, uint32_t step, uint32_t steps, uint32_t batch) {
    if ((step + 1) % batch == 0 || step + 1 == steps) {
        history_commit(h);
    }
}

// A `number` that equals the count appends.
static inline void history_put(history *h, uint32_t number, corners triangle) {
    void *to = number == h->count ? dynmesh_edit_append_indices(h->edit, 3, NULL)
                                  : dynmesh_edit_write_indices(h->edit, 3 * number, 3);
    history_need(to != NULL);
    memcpy(to, &triangle, sizeof triangle);
    h->triangles[number] = triangle;
    h->count += number == h->count;
}

static inline void history_cut(history *h, uint32_t count) {
    history_need(dynmesh_edit_resize(h->edit, h->vertices, 3 * count) == DYNMESH_OK);
    h->count = count;
}

// Fills the hole with the last triangle, which stays in the array as the one that was removed.
static inline void history_swap_remove(history *h, uint32_t number) {
    const corners removed = h->triangles[number];
    history_put(h, number, h->triangles[h->count - 1]);
    history_cut(h, h->count - 1);
    h->triangles[h->count] = removed;
}

// Appends the triangles that lie beyond the count, up to `end`.
static inline void history_grow(history *h, uint32_t end, uint32_t batch) {
    for (uint32_t i = 0, steps = end - h->count; i < steps; i++) {
        history_put(h, h->count, h->triangles[h->count]);
        history_step(h, i, steps, batch);
    }
}

static inline void history_start(history *h, uint32_t count) {
    history_cut(h, count);
    history_commit(h);
}

// Puts the triangles in a random order, before the start.
static inline void history_shuffle(history *h) {
    for (uint32_t i = h->total; i > 1; i--) {
        uint32_t other = random_below(&h->random, i);
        const corners held = h->triangles[other];
        history_put(h, other, h->triangles[i - 1]);
        history_put(h, i - 1, held);
    }
}

// The most triangles that one sync can rewire without a build.
static inline uint32_t history_most_rewired(const history *h) {
    return h->total / (DM_INSERT_COST + DM_REMOVE_COST);
}

// ---- The histories -----------------------------------------------------------------------------

// As many as can be appended without a build.
static inline void bulk_append(history *h) {
    history_start(h, h->total - h->total / DM_INSERT_COST);
    history_grow(h, h->total, h->total);
}

static inline void bulk_append_scattered(history *h) {
    history_shuffle(h);
    bulk_append(h);
}

static inline void huge_append(history *h) {
    history_start(h, h->total / 5 * 3);
    history_grow(h, h->total, h->total);
}

static inline void growth_in_order(history *h) {
    history_start(h, 0);
    history_grow(h, h->total, 50);
}

static inline void growth_at_random(history *h) {
    history_shuffle(h);
    growth_in_order(h);
}

// Nine tenths go, from all over, each time as many as can without a build.
static inline void mass_removal(history *h) {
    history_shuffle(h);
    history_start(h, h->total);
    while (h->count > h->total / 10) {
        history_start(h, h->count - h->count / (DM_REMOVE_COST + 1));
    }
}

static inline void swap_removal(history *h) {
    history_start(h, h->total);
    for (uint32_t i = 0, steps = h->total / 4 * 3; i < steps; i++) {
        history_swap_remove(h, random_below(&h->random, h->count));
        history_step(h, i, steps, 50);
    }
}

// Some triangles reach for a vertex anywhere in the model, and later they are put right.
static inline void tangle_and_restore(history *h, uint32_t batch) {
    history_start(h, h->total);
    uint32_t steps = history_most_rewired(h);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < steps; i++) {
            uint32_t number = i * (h->total / steps);
            corners triangle = h->triangles[number];
            triangle.of[0] =
                pass ? h->indices[(size_t)3 * number] : random_below(&h->random, h->vertices);
            history_put(h, number, triangle);
            history_step(h, i, steps, batch);
        }
    }
}

static inline void rewiring(history *h) {
    tangle_and_restore(h, 50);
}

static inline void rewiring_at_once(history *h) {
    tangle_and_restore(h, h->total);
}

static inline void exchange_pairs(history *h, uint32_t steps, uint32_t batch) {
    history_start(h, h->total);
    for (uint32_t i = 0; i < steps; i++) {
        uint32_t a = random_below(&h->random, h->count);
        uint32_t b = random_below(&h->random, h->count);
        const corners held = h->triangles[a];
        history_put(h, a, h->triangles[b]);
        history_put(h, b, held);
        history_step(h, i, steps, batch);
    }
}

static inline void shuffling(history *h) {
    exchange_pairs(h, h->total / 2, history_most_rewired(h) / 2);
}

static inline void shuffling_at_once(history *h) {
    exchange_pairs(h, h->total, h->total);
}

// Splits triangles in three at their centres: a run of the model's, and then their pieces.
static inline void local_refinement(history *h) {
    history_start(h, h->total);
    uint32_t run = h->total / 32;
    for (uint32_t i = 0, steps = h->total / 4; i < steps; i++) {
        uint32_t number = i < run ? h->total / 2 + i : h->total + i - run;
        const corners old = h->triangles[number];
        float *centre = h->positions[h->vertices];
        for (int axis = 0; axis < 3; axis++) {
            centre[axis] = (h->positions[old.of[0]][axis] + h->positions[old.of[1]][axis] +
                            h->positions[old.of[2]][axis]) /
                           3;
        }
        void *to = dynmesh_edit_append_vertices(h->edit, 1, NULL);
        history_need(to != NULL);
        memcpy(to, centre, sizeof *h->positions);
        for (int c = 0; c < 3; c++) {
            history_put(h, c ? h->count : number,
                        (corners){{old.of[c], old.of[(c + 1) % 3], h->vertices}});
        }
        h->vertices++;
        history_step(h, i, steps, 25);
    }
}

// Again and again, runs of triangles are dug out and then put back.
static inline void repeated_churn(history *h) {
    history_start(h, h->total);
    for (int round = 0; round < 6; round++) {
        while (h->count > h->total / 4 * 3) {
            uint32_t first = random_below(&h->random, h->count - 100);
            for (uint32_t i = 0; i < 50; i++) {
                history_swap_remove(h, first + i);
            }
            history_commit(h);
        }
        history_grow(h, h->total, round % 2 ? 50 : history_most_rewired(h));
    }
}

typedef struct history_kind {
    const char *name;
    void (*play)(history *h);
    bool builds; // it changes so much at once that a sync builds afresh
} history_kind;

static const history_kind HISTORIES[] = {
    {"bulk_append", bulk_append, false},
    {"bulk_append_scattered", bulk_append_scattered, false},
    {"huge_append", huge_append, true},
    {"growth_in_order", growth_in_order, false},
    {"growth_at_random", growth_at_random, false},
    {"mass_removal", mass_removal, false},
    {"swap_removal", swap_removal, false},
    {"rewiring", rewiring, false},
    {"rewiring_at_once", rewiring_at_once, false},
    {"shuffling", shuffling, false},
    {"shuffling_at_once", shuffling_at_once, true},
    {"local_refinement", local_refinement, false},
    {"repeated_churn", repeated_churn, false},
};

// Returns the mesh as the history leaves it, for the caller to destroy.
static inline dynmesh_mesh *history_play(history h, const history_kind *kind) {
    const dynmesh_desc desc = {.layout = {.index_format = DYNMESH_INDEX_32},
                               .vertices = {h.xyz},
                               .vertex_count = h.vertex_count,
                               .indices = h.indices,
                               .index_count = 3 * h.total};
    h.random = (rng){1};
    h.vertices = h.vertex_count;
    h.count = h.total;
    h.positions = calloc((size_t)h.vertices + h.total, sizeof *h.positions);
    h.triangles = calloc((size_t)2 * h.total, sizeof *h.triangles);
    history_need(h.positions && h.triangles);
    memcpy(h.positions, h.xyz, h.vertices * sizeof *h.positions);
    memcpy(h.triangles, h.indices, h.total * sizeof *h.triangles);
    history_need(dynmesh_create(&desc, &h.mesh, NULL) == DYNMESH_OK);
    history_need(dynmesh_edit_begin(h.mesh, &h.edit, NULL) == DYNMESH_OK);
    kind->play(&h);
    dynmesh_edit_abort(h.edit);
    free(h.positions);
    free(h.triangles);
    return h.mesh;
}

#endif
