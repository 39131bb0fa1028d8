// For the tests of sculpt's brushes: a sheet made of two meshes that meet along x = 0.
#ifndef TESTS_EXAMPLES_SHEET_H
#define TESTS_EXAMPLES_SHEET_H

#include "support/test.h"

#include "strokes.h"
#include "worker.h"

enum { SIDE = 25, VERTICES = SIDE * SIDE, INDICES = (SIDE - 1) * (SIDE - 1) * 6 };

// The brushes that can leave the triangles as they are.
enum { FIXED_KINDS = BRUSH_GRAB };

typedef float height_function(int column, int row);

static inline float level(int column, int row) {
    (void)column;
    (void)row;
    return 0;
}

static inline float slope(int column, int row) {
    return level(column, row) + (float)column / 256;
}

// Ridges a few vertices apart, on a slope.
static inline float rough(int column, int row) {
    return slope(column, row) + 0.006F * sinf(1.9F * (float)column) * cosf(1.3F * (float)row);
}

static inline model_mesh half_sheet(int first_column, height_function *height) {
    model_mesh mesh = {
        .positions = calloc(VERTICES, sizeof(vec3s)),
        .indices = calloc(INDICES, sizeof(uint32_t)),
        .vertex_count = VERTICES,
    };
    require(mesh.positions != NULL && mesh.indices != NULL);
    for (uint32_t v = 0; v < VERTICES; v++) {
        int column = first_column + (int)v % SIDE;
        int row = (int)v / SIDE - SIDE / 2;
        mesh.positions[v] = (vec3s){{(float)column / 64, height(column, row), (float)row / 64}};
        if (v % SIDE < SIDE - 1 && v / SIDE < SIDE - 1) {
            const uint32_t quad[] = {v, v + SIDE, v + 1, v + 1, v + SIDE, v + SIDE + 1};
            memcpy(&mesh.indices[mesh.index_count], quad, sizeof quad);
            mesh.index_count += 6;
        }
    }
    return mesh;
}

// Every vertex of both halves.
typedef struct shape {
    vec3s at[2 * VERTICES];
} shape;

typedef struct sheet {
    scene meshes;
    brush *tool;
    shape before;
} sheet;

static inline shape shape_now(const sheet *self) {
    shape result;
    for (size_t i = 0; i < 2; i++) {
        const dynmesh_snapshot *now = dynmesh_acquire(self->meshes.parts[i].mesh);
        memcpy(&result.at[i * VERTICES], now->vertices[POSITION_STREAM], sizeof result / 2);
        dynmesh_release(now);
    }
    return result;
}

// With `normal`, every vertex is authored with that one. Otherwise each half is lit by itself.
static inline void create_authored_sheet(sheet *self, height_function *height, bool vertical,
                                         const vec3s *normal) {
    self->meshes = scene_create();
    const placement as_it_is = placement_identity();
    for (int i = 0; i < 2; i++) {
        part_source source = {.shape = half_sheet(i == 0 ? 1 - SIDE : 0, height)};
        source.normals = allocate(VERTICES, sizeof(vec3s));
        for (int v = 0; v < VERTICES && normal != NULL; v++) {
            source.normals[v] = *normal;
        }
        dynmesh_error error;
        part *half = scene_add_plain_part(&self->meshes, glms_vec3_one(), &as_it_is);
        assert_ok(part_create(half, &source, &error));
        part_source_free(&source);
    }
    self->tool = brush_create(&self->meshes, vertical);
    self->before = shape_now(self);
}

static inline void create_sheet(sheet *self, height_function *height, bool vertical) {
    create_authored_sheet(self, height, vertical, NULL);
}

static inline void destroy_sheet(sheet *self) {
    brush_destroy(self->tool);
    scene_destroy(&self->meshes);
}

static inline dynmesh_sphere hold(const sheet *self, gesture hand, int dabs) {
    dynmesh_sphere cursor = {0};
    for (int i = 0; i < dabs; i++) {
        assert_ok(brush_apply(self->tool, &hand, &cursor, NULL));
    }
    return cursor;
}

#endif
