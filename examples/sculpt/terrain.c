#include "terrain.h"

#include "support.h"

#include <stb_perlin.h>

enum { CELLS = 256, SIDE = CELLS + 1 };

static const float slab_bottom = -0.2F;

static float height_at(float x, float z) {
    float hills = stb_perlin_fbm_noise3(x * 2.1F, 4.3F, z * 2.1F, 2, 0.5F, 6);
    float ridges = stb_perlin_ridge_noise3(x * 2.4F, 7.6F, z * 2.4F, 2, 0.55F, 1, 5);
    float inland = 1 - glm_smoothstep(0.35F, 1.2F, hypotf(x, z) + 0.35F * hills);
    return -0.07F + 0.035F * hills + inland * (0.03F + 0.23F * ridges);
}

static void add_quad(model_mesh *mesh, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    const uint32_t corners[] = {a, b, c, a, c, d};
    for (int i = 0; i < 6; i++) {
        mesh->indices[mesh->index_count++] = corners[i];
    }
}

static void add_ground(model_mesh *mesh) {
    for (uint32_t row = 0; row < SIDE; row++) {
        for (uint32_t column = 0; column < SIDE; column++) {
            float x = 2 * (float)column / CELLS - 1;
            float z = 2 * (float)row / CELLS - 1;
            uint32_t v = mesh->vertex_count++;
            mesh->positions[v] = (vec3s){{x, height_at(x, z), z}};
            if (row < CELLS && column < CELLS) {
                add_quad(mesh, v, v + SIDE, v + SIDE + 1, v + 1);
            }
        }
    }
}

// Hangs a wall from one edge of the ground. It has vertices of its own, to keep that edge hard.
static void add_wall(model_mesh *mesh, int first, int step) {
    for (int i = 0; i < SIDE; i++) {
        vec3s top = mesh->positions[first + i * step];
        uint32_t v = mesh->vertex_count;
        mesh->positions[mesh->vertex_count++] = top;
        mesh->positions[mesh->vertex_count++] = (vec3s){{top.x, slab_bottom, top.z}};
        if (i < CELLS) {
            add_quad(mesh, v, v + 2, v + 3, v + 1);
        }
    }
}

bool terrain_create(scene *created) {
    part_source source = {0};
    model_mesh *mesh = &source.shape;
    mesh->positions = allocate((size_t)SIDE * (SIDE + 4 * 2), sizeof *mesh->positions);
    mesh->indices = allocate((size_t)CELLS * (CELLS + 4) * 6, sizeof *mesh->indices);
    add_ground(mesh);
    add_wall(mesh, 0, 1);
    add_wall(mesh, CELLS, SIDE);
    add_wall(mesh, SIDE * SIDE - 1, -1);
    add_wall(mesh, SIDE * CELLS, -SIDE);

    *created = scene_create();
    created->is_terrain = true;
    const vec3s green = {{0.2F, 0.36F, 0.06F}}; // for export: on screen, height chooses the colour
    const placement as_it_is = placement_identity();
    dynmesh_error error;
    dynmesh_status status =
        part_create(scene_add_plain_part(created, green, &as_it_is), &source, &error);
    part_source_free(&source);
    if (status != DYNMESH_OK) {
        complain("cannot make a terrain: %s", error.message);
    }
    return status == DYNMESH_OK;
}
