#include "props.h"

#include "shape.h"

// Triangles meet by position, so the faces need not share vertices to make a closed mesh.
static dynmesh_mesh *make_box(dynmesh_bounds box, uint32_t material) {
    shape made = {0};
    for (uint32_t face = 0; face < 6; face++) {
        uint32_t axis = face / 2, high = face % 2;
        uint32_t u = (axis + 2 - high) % 3, v = (axis + 1 + high) % 3;
        for (int corner = 0; corner < 4; corner++) {
            shape_vertex at = {0};
            at.position.raw[axis] = (high ? box.max : box.min)[axis];
            at.position.raw[u] = (corner & 1 ? box.max : box.min)[u];
            at.position.raw[v] = (corner & 2 ? box.max : box.min)[v];
            at.normal.raw[axis] = high ? 1 : -1;
            at.uv[0] = at.position.raw[axis == 0 ? 2 : 0];
            at.uv[1] = at.position.raw[axis == 1 ? 2 : 1];
            shape_add_vertex(&made, at);
        }
        shape_add_triangle(&made, 4 * face, 4 * face + 1, 4 * face + 3);
        shape_add_triangle(&made, 4 * face, 4 * face + 3, 4 * face + 2);
    }
    shape_paint(&made, material);
    return shape_finish(&made);
}

// Spins a circle that is `offset` from the axis into a ring, or a half circle on it into a ball.
static dynmesh_mesh *make_round(float x, float offset, float radius, uint32_t material) {
    enum { STEPS = 24, ROW = STEPS + 1 };
    shape made = {0};
    for (uint32_t i = 0; i < ROW * ROW; i++) {
        uint32_t column = i % ROW, row = i / ROW;
        // Both sides of a seam, and all of a pole, must get exactly the same position.
        float around = 2 * GLM_PIf * (float)(column % STEPS) / STEPS;
        float up = GLM_PIf * (float)(offset > 0 ? 2 * (row % STEPS) : row) / STEPS;
        float out = row % STEPS == 0 ? 0 : sinf(up);
        vec3s normal = {{out * sinf(around), -cosf(up), out * cosf(around)}};
        vec3s center = {{x + offset * sinf(around), radius, 0.5F + offset * cosf(around)}};
        shape_add_vertex(&made, (shape_vertex){glms_vec3_muladds(normal, radius, center),
                                               normal,
                                               {(float)column / STEPS, (float)row / STEPS}});
        if (column > 0 && row > 0 && (offset > 0 || row > 1)) {
            shape_add_triangle(&made, i - ROW - 1, i - ROW, i);
        }
        if (column > 0 && row > 0 && (offset > 0 || row < STEPS)) {
            shape_add_triangle(&made, i - ROW - 1, i, i - 1);
        }
    }
    shape_paint(&made, material);
    return shape_finish(&made);
}

bool props_add(scene *things, const view *looks, const char *path) {
    shape_place place = {
        {{0.7F, 0, 0.5F}}, OWN_MATERIALS, MAX_MATERIALS - OWN_MATERIALS, looks->textures};
    dynmesh_mesh *model = path != NULL ? shape_load(path, &place) : make_round(0.7F, 0, 0.4F, RIND);
    if (model == NULL) {
        return false;
    }
    scene_add(things, make_box((dynmesh_bounds){{-6, -1, -6}, {6, 0, 6}}, TILES), GROUND, TILES);
    scene_add(things, make_box((dynmesh_bounds){{-1.6F, 0, -1}, {1.6F, 1.6F, -0.8F}}, BRICKS),
              ROOTED, RUBBLE);
    scene_add(things, make_round(-1.1F, 0.34F, 0.15F, STRIPES), LOOSE, RUBBLE);
    scene_add(things, model, LOOSE, path != NULL ? RUBBLE : FLESH);
    return true;
}
