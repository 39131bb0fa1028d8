// What the `query` and `dab` groups share.
#ifndef TESTS_BENCH_SUBJECT_H
#define TESTS_BENCH_SUBJECT_H

#include "picking.h"

#include <stdio.h>

// The terrain under dragged square strokes, or the bunny under the round brush.
typedef struct subject {
    const char *suffix;  // of its figures' names
    const char *missing; // why it is not available, or NULL
    uint32_t side;       // 0 for the bunny
    geometry model;
    dynmesh_ray *rays; // RACE_RAYS of them
} subject;

#define TERRAIN_SIDE 1024U

// Calls `measure` with the terrain, and then with the bunny.
void subject_each(void (*measure)(const subject *s));

typedef struct figure {
    char name[64];
} figure;

static inline figure figure_of(const subject *s, const char *stem) {
    figure f;
    snprintf(f.name, sizeof f.name, "%s%s", stem, s->suffix);
    return f;
}

// Whether to measure it. Prints a skipped line if something is `missing`.
static inline bool figure_due(const figure *f, const char *missing) {
    if (missing) {
        bench_skip(f->name, missing);
    }
    return !missing && bench_wanted(f->name);
}

void bench_versus_embree(const subject *s);
void bench_normals(const subject *s);
void bench_tangents(const subject *terrain);
void bench_changing_normals(void);

#endif
