#include "brush.h"

#include "harness.h"

#include <math.h>
#include <stdlib.h>

#define DRAG_STEP 4.0F
#define STROKE_RISE 0.001F
#define DAB_RISE 0.00001F
#define DAB_ROUGHNESS 0.0001F
#define DAB_RADIUS 0.05F // of the model's width

stroke_path stroke_path_start(uint32_t side, stroke_gait gait) {
    float middle = (float)side / 2;
    return (stroke_path){side, gait, {1}, {middle, middle}, {1, 0}, 0};
}

static void drag(stroke_path *path, float limit) {
    float turn = random_between(&path->random, -0.2F, 0.2F);
    float x = path->heading[0] - turn * path->heading[1];
    float z = path->heading[1] + turn * path->heading[0];
    float length = sqrtf(x * x + z * z);
    path->heading[0] = x / length;
    path->heading[1] = z / length;
    for (int axis = 0; axis < 2; axis++) {
        float next = path->place[axis] + DRAG_STEP * path->heading[axis];
        if (next < 0 || next > limit) {
            path->heading[axis] = -path->heading[axis];
        }
        path->place[axis] += DRAG_STEP * path->heading[axis];
    }
}

// Returns the square's first vertex.
static uint32_t next_square(stroke_path *path) {
    float limit = (float)(path->side - STROKE_SIDE);
    if (path->gait == STROKE_DRAG) {
        drag(path, limit);
    } else {
        path->place[0] = random_between(&path->random, 0, limit);
        path->place[1] = random_between(&path->random, 0, limit);
    }
    path->strokes++;
    return (uint32_t)path->place[1] * path->side + (uint32_t)path->place[0];
}

static void raise_row(float *xyz) {
    for (size_t i = 0; i < STROKE_SIDE; i++) {
        xyz[3 * i + 1] += STROKE_RISE;
    }
}

void stroke_mesh(stroke_path *path, dynmesh_mesh *mesh) {
    uint32_t first = next_square(path);
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    for (uint32_t row = 0; row < STROKE_SIDE; row++) {
        float *xyz = dynmesh_edit_write_vertices(edit, 0, first + row * path->side, STROKE_SIDE);
        bench_require(xyz);
        raise_row(xyz);
    }
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

void stroke_geometry(stroke_path *path, geometry *terrain) {
    uint32_t first = next_square(path);
    for (uint32_t row = 0; row < STROKE_SIDE; row++) {
        raise_row(geometry_vertex(terrain, first + row * path->side));
    }
}

// 1 in the middle of a stroke, and nearly 0 at its rim.
static float falloff(uint32_t i) {
    float t = (float)(2 * i + 1) / STROKE_SIDE - 1;
    return (1 - t * t) * (1 - t * t);
}

void stroke_hill(stroke_path *path, dynmesh_edit *edit, float height) {
    uint32_t first = next_square(path);
    for (uint32_t row = 0; row < STROKE_SIDE; row++) {
        float *xyz = dynmesh_edit_write_vertices(edit, 0, first + row * path->side, STROKE_SIDE);
        bench_require(xyz);
        raise_row(xyz);
        for (uint32_t column = 0; column < STROKE_SIDE; column++) {
            xyz[3 * column + 1] += height * falloff(row) * falloff(column);
        }
    }
}

void stroke_replay(const stroke_path *path, geometry *terrain) {
    stroke_path again = stroke_path_start(path->side, path->gait);
    while (again.strokes < path->strokes) {
        stroke_geometry(&again, terrain);
    }
}

// Returns how many vertices are in the ball, and lists them in `ids` unless it is NULL.
static uint32_t find_in_ball(const geometry *model, const float *centre, float radius,
                             uint32_t *ids) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->vertex_count; i++) {
        const float *p = geometry_vertex(model, i);
        float x = p[0] - centre[0];
        float y = p[1] - centre[1];
        float z = p[2] - centre[2];
        if (x * x + y * y + z * z <= radius * radius) {
            if (ids) {
                ids[count] = i;
            }
            count++;
        }
    }
    return count;
}

void brush_start(const geometry *model, round_brush *brush) {
    dynmesh_bounds box;
    bench_require(geometry_scan(model, &box));
    float radius = DAB_RADIUS * (box.max[0] - box.min[0]);
    rng random = {1};
    brush->dabs = 0;
    for (size_t turn = 0; turn < BRUSH_DABS; turn++) {
        uint32_t corner = random_below(&random, model->index_count);
        const float *centre = geometry_vertex(model, model->indices[corner]);
        brush->id_counts[turn] = find_in_ball(model, centre, radius, NULL);
        brush->ids[turn] = bench_allocate(brush->id_counts[turn] * sizeof(uint32_t));
        find_in_ball(model, centre, radius, brush->ids[turn]);
    }
}

void brush_free(round_brush *brush) {
    for (size_t turn = 0; turn < BRUSH_DABS; turn++) {
        free(brush->ids[turn]);
    }
}

static void raise_dab(const round_brush *brush, size_t turn, float *xyz) {
    for (size_t i = 0; i < brush->id_counts[turn]; i++) {
        xyz[3 * (size_t)brush->ids[turn][i] + 1] += DAB_RISE;
    }
}

uint32_t brush_mesh(round_brush *brush, dynmesh_mesh *mesh) {
    size_t turn = brush->dabs++ % BRUSH_DABS;
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    float *xyz = dynmesh_edit_write_vertex_list(edit, 0, brush->ids[turn], brush->id_counts[turn]);
    bench_require(xyz);
    raise_dab(brush, turn, xyz);
    bench_ok(dynmesh_edit_commit(edit, NULL));
    return brush->id_counts[turn];
}

void brush_geometry(round_brush *brush, geometry *model) {
    raise_dab(brush, brush->dabs++ % BRUSH_DABS, model->vertices);
}

void brush_replay(const round_brush *brush, geometry *model) {
    for (size_t i = 0; i < brush->dabs; i++) {
        raise_dab(brush, i % BRUSH_DABS, model->vertices);
    }
}

void stroke_list(stroke_path *path, float height, dab *next) {
    uint32_t first = next_square(path);
    next->count = 0;
    for (uint32_t row = 0; row < STROKE_SIDE; row++) {
        for (uint32_t column = 0; column < STROKE_SIDE; column++) {
            next->ids[next->count] = first + row * path->side + column;
            next->rises[next->count++] = STROKE_RISE + height * falloff(row) * falloff(column);
        }
    }
}

void brush_list(round_brush *brush, dab *next) {
    size_t turn = brush->dabs++ % BRUSH_DABS;
    next->count = brush->id_counts[turn];
    bench_require(next->count <= COUNT_OF(next->ids));
    rng random = {brush->dabs};
    for (size_t i = 0; i < next->count; i++) {
        next->ids[i] = brush->ids[turn][i];
        next->rises[i] = random_between(&random, -DAB_ROUGHNESS, DAB_ROUGHNESS);
    }
}

void dab_edit(const dab *d, dynmesh_edit *edit) {
    float *xyz = dynmesh_edit_write_vertex_list(edit, 0, d->ids, d->count);
    bench_require(xyz);
    dab_raise(d, xyz);
}

void dab_raise(const dab *d, float *xyz) {
    for (size_t i = 0; i < d->count; i++) {
        xyz[3 * (size_t)d->ids[i] + 1] += d->rises[i];
    }
}
