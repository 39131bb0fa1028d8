// Making the models of rig.h.
#include "rig.h"

typedef struct sketch {
    double (*points)[3];
    uint32_t *indices;
    uint32_t vertex_count, index_count;
    uint32_t second_vertex, second_index; // where the tag 1 starts, or 0
} sketch;

static const double turn[3][3] = {{0.36, 0.48, -0.8}, {-0.8, 0.6, 0}, {0.48, 0.64, 0.6}};

static void place(setting s, const double *point, float *placed) {
    for (int k = 0; k < 3; k++) {
        double turned = turn[k][0] * point[0] + turn[k][1] * point[1] + turn[k][2] * point[2];
        placed[k] =
            (float)((s.turned ? turned : point[k]) * (s.scale > 0 ? s.scale : 1) + s.offset);
    }
}

dynmesh_plane placed_plane(setting s, dynmesh_plane p) {
    place(s, (double[3]){p.point[0], p.point[1], p.point[2]}, p.point);
    place((setting){.turned = s.turned}, (double[3]){p.normal[0], p.normal[1], p.normal[2]},
          p.normal);
    return p;
}

void place_shape(setting s, dynmesh_convex *shape) {
    for (uint32_t i = 0; i < shape->plane_count; i++) {
        shape->planes[i] = placed_plane(s, shape->planes[i]);
    }
}

void random_shape(rng *r, const float *center, float size, dynmesh_convex *shape) {
    dynmesh_bounds box;
    for (int k = 0; k < 3; k++) {
        box.min[k] = center[k] - size * random_between(r, 0.2F, 1);
        box.max[k] = center[k] + size * random_between(r, 0.2F, 1);
    }
    uint32_t kind = random_below(r, 3);
    if (kind == 0) {
        dynmesh_convex_box(&box, shape);
    } else if (kind == 1) {
        dynmesh_convex_ball(center, 0.7F * size, 8 + random_below(r, 16), shape);
    } else {
        dynmesh_convex_drill(box.min, box.max, 0.4F * size, 3 + random_below(r, 8), shape);
    }
}

static uint16_t half_of(float value) {
    int exponent;
    float fraction = frexpf(fabsf(value), &exponent);
    long bits = fabsf(value) < 1e-4F ? 0 : (exponent + 13) * 1024L + lroundf(fraction * 2048);
    return (uint16_t)(bits + (value < 0 ? 0x8000 : 0));
}

static dynmesh_layout layout_for(storage kind) {
    dynmesh_layout layout = {.strides = {32},
                             .index_format =
                                 kind == UNINDEXED ? DYNMESH_INDEX_NONE : DYNMESH_INDEX_32,
                             .attributes = {{DYNMESH_NORMAL, DYNMESH_FLOAT32, 3, 0, 12},
                                            {DYNMESH_TEXCOORD, DYNMESH_FLOAT32, 2, 0, 24}}};
    if (kind == STREAMS) {
        layout = (dynmesh_layout){.strides = {32, 32},
                                  .index_format = DYNMESH_INDEX_16,
                                  .position.stream = 1,
                                  .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM8, 3, 0, 12},
                                                 {DYNMESH_TEXCOORD, DYNMESH_FLOAT32, 2, 0, 24},
                                                 {DYNMESH_TANGENT, DYNMESH_SNORM10, 4, 1, 12},
                                                 {DYNMESH_JOINTS, DYNMESH_UINT8, 4, 1, 16},
                                                 {DYNMESH_COLOR, DYNMESH_FLOAT16, 4, 1, 20}}};
    } else if (kind == SCALED) {
        layout.position = (dynmesh_position){.scale = {3, 3, 3}, .bias = {0.1F, 0.1F, 0.1F}};
    } else if (kind == QUANTISED) {
        layout.position = (dynmesh_position){.type = DYNMESH_SNORM16, .scale = {16, 16, 16}};
    } else if (kind == HALVES) {
        layout.position.type = DYNMESH_FLOAT16;
    }
    return layout;
}

static dynmesh_mesh *finish(setting s, sketch *k) {
    bool flat = s.storage == UNINDEXED;
    uint32_t count = flat ? k->index_count : k->vertex_count;
    float(*rows)[8] = calloc(count + 1, sizeof *rows);
    uint16_t *narrow = calloc(k->index_count + 1, sizeof *narrow);
    require(rows && narrow);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t vertex = flat ? k->indices[i] : i;
        const double *p = k->points[vertex];
        double tag = k->second_index && vertex >= k->second_vertex;
        float at[3];
        place(s, p, at);
        for (int c = 0; c < 3; c++) {
            if (s.storage == HALVES || s.storage == QUANTISED) {
                uint16_t bits =
                    s.storage == HALVES ? half_of(at[c]) : (uint16_t)lroundf(at[c] / 16 * 32767);
                memcpy((char *)rows[i] + sizeof bits * (size_t)c, &bits, sizeof bits);
            } else {
                rows[i][c] = s.storage == SCALED ? (at[c] - 0.1F) / 3 : at[c];
            }
        }
        rows[i][6] = (float)(p[0] + 2 * p[1] + tag);
        rows[i][7] = (float)(p[2] - p[1] + tag);
    }
    // With two streams, each has its own half of a row, and the rest is zero.
    float(*second)[8] = calloc(count + 1, sizeof *rows);
    require(second);
    for (uint32_t i = 0; i < count && s.storage == STREAMS; i++) {
        memcpy(second[i], rows[i], 12);
        memset(rows[i], 0, 12);
    }
    for (uint32_t i = 0; i < k->index_count; i++) {
        narrow[i] = (uint16_t)k->indices[i];
    }
    const dynmesh_submesh parts[2] = {
        {.count = k->second_index},
        {.first = k->second_index, .count = k->index_count - k->second_index, .tag = 1}};
    const dynmesh_desc desc = {.layout = layout_for(s.storage),
                               .vertices = {rows, s.storage == STREAMS ? second : NULL},
                               .indices = flat                   ? NULL
                                          : s.storage == STREAMS ? (void *)narrow
                                                                 : (void *)k->indices,
                               .submeshes = parts,
                               .vertex_count = count,
                               .index_count = flat ? 0 : k->index_count,
                               .submesh_count = k->second_index ? 2 : 0,
                               .allocator = s.allocator};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    free(rows);
    free(second);
    free(narrow);
    free(k->points);
    free(k->indices);
    return mesh;
}

static sketch start(size_t vertices) {
    sketch k = {.points = calloc(vertices, sizeof *k.points), .indices = calloc(vertices, 24)};
    require(k.points && k.indices);
    return k;
}

static void add_quad(sketch *k, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    memcpy(k->indices + k->index_count, (uint32_t[6]){a, b, c, a, c, d}, 24);
    k->index_count += 6;
}

static void add_side(sketch *k, const int *low, const double *size, int side) {
    int axis = side / 2;
    int u = (axis + 2 - side % 2) % 3;
    int v = (axis + 1 + side % 2) % 3;
    uint32_t first = k->vertex_count;
    for (int c = 0; c < 4; c++) {
        double *p = k->points[k->vertex_count++];
        p[axis] = low[axis] + side % 2 * size[axis];
        p[u] = low[u] + (c == 1 || c == 2) * size[u];
        p[v] = low[v] + (c > 1) * size[v];
    }
    add_quad(k, first, first + 1, first + 2, first + 3);
}

dynmesh_mesh *model_of_box(setting s, float x, float y, float z) {
    sketch k = start(24);
    for (int side = 0; side < 6; side++) {
        add_side(&k, (int[3]){0}, (double[3]){x, y, z}, side);
    }
    return finish(s, &k);
}

enum { CELLS = GRID * GRID * GRID };

static bool is_exposed(const voxels *v, int cell, int side, int *at) {
    memcpy(at, (int[3]){cell / GRID / GRID, cell / GRID % GRID, cell % GRID}, 3 * sizeof *at);
    int n[3] = {at[0], at[1], at[2]};
    n[side / 2] += side % 2 ? 1 : -1;
    return v->full[at[0]][at[1]][at[2]] &&
           (n[side / 2] < 0 || n[side / 2] >= GRID || !v->full[n[0]][n[1]][n[2]]);
}

dynmesh_mesh *model_of_voxels(setting s, const voxels *v) {
    sketch k = start((size_t)24 * CELLS);
    for (int i = 0, at[3]; i < 6 * CELLS; i++) {
        if (i == 3 * CELLS) {
            k.second_vertex = k.vertex_count;
            k.second_index = k.index_count;
        }
        if (is_exposed(v, i / 6, i % 6, at)) {
            add_side(&k, at, (double[3]){1, 1, 1}, i % 6);
        }
    }
    return finish(s, &k);
}

voxels random_voxels(rng *r, uint32_t eighths) {
    voxels v;
    for (int i = 0; i < CELLS; i++) {
        v.full[i / GRID / GRID][i / GRID % GRID][i % GRID] = random_below(r, 8) < eighths;
    }
    return v;
}

uint32_t clear_voxels(voxels *v, const dynmesh_bounds *box) {
    uint32_t count = 0;
    for (int i = 0; i < CELLS; i++) {
        const int at[3] = {i / GRID / GRID, i / GRID % GRID, i % GRID};
        bool within = v->full[at[0]][at[1]][at[2]];
        for (int k = 0; k < 3; k++) {
            within = within && (float)at[k] >= box->min[k] && (float)at[k] < box->max[k];
        }
        v->full[at[0]][at[1]][at[2]] ^= within;
        count += within;
    }
    return count;
}

uint32_t voxel_volume(const voxels *v) {
    voxels copy = *v;
    return clear_voxels(&copy, &(dynmesh_bounds){.max = {GRID, GRID, GRID}});
}

uint32_t voxel_area(const voxels *v) {
    uint32_t area = 0;
    for (int i = 0, at[3]; i < 6 * CELLS; i++) {
        area += is_exposed(v, i / 6, i % 6, at);
    }
    return area;
}

static void add_grid(sketch *k, uint32_t cells, bool inwards) {
    for (uint32_t i = 0; i < cells * cells; i++) {
        uint32_t a = k->vertex_count - (cells + 1) * (cells + 1) + i + i / cells;
        add_quad(k, a, inwards ? a + cells + 1 : a + 1, a + cells + 2,
                 inwards ? a + 1 : a + cells + 1);
    }
}

dynmesh_mesh *model_of_round(setting s, uint32_t cells, double ring, double radius, double hollow) {
    const double pi = acos(-1);
    sketch k = start((size_t)2 * (cells + 1) * (cells + 1));
    for (int shell = 0; shell < 1 + (hollow > 0); shell++) {
        double size = shell ? hollow : radius;
        for (uint32_t row = 0; row <= cells; row++) {
            double down = ring > 0 ? 2 * pi * (row % cells) / cells : pi * row / cells;
            double out = ring + (row % cells ? size * sin(down) : 0);
            for (uint32_t column = 0; column <= cells; column++) {
                double round = 2 * pi * (column % cells) / cells;
                memcpy(k.points[k.vertex_count++],
                       (double[3]){out * cos(round), size * cos(down), out * sin(round)}, 24);
            }
        }
        add_grid(&k, cells, shell);
    }
    return finish(s, &k);
}

dynmesh_mesh *model_of_terrain(setting s, double height) {
    sketch k = start((size_t)(GRID + 1) * (GRID + 1));
    for (int x = 0; x <= GRID; x++) {
        for (int z = 0; z <= GRID; z++) {
            memcpy(k.points[k.vertex_count++], (double[3]){x, height * sin(x) * cos(z), z}, 24);
        }
    }
    add_grid(&k, GRID, false);
    return finish(s, &k);
}
