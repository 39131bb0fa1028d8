#include "mesher_parts.h"

dynmesh_layout mesher_layout(void) {
    return (dynmesh_layout){
        .strides = {sizeof(ground_vertex)},
        .index_format = DYNMESH_INDEX_16,
        .attributes = {{.semantic = DYNMESH_NORMAL,
                        .type = DYNMESH_SNORM16,
                        .components = 4,
                        .offset = offsetof(ground_vertex, normal)}},
    };
}

bool mesher_is_volume(const dynmesh_snapshot *mesh) {
    return mesh->submesh_count > 0 && mesh->submeshes[0].tag == MESH_VOLUME;
}

void gather_heights(const mesher_input *input, tile_heights *self) {
    for (int z = -1; z <= TILE_SAMPLES; z++) {
        for (int x = -1; x <= TILE_SAMPLES; x++) {
            // From the corner of the nine tiles, so that nothing is negative.
            const int across = x + TILE_SIDE;
            const int down = z + TILE_SIDE;
            const vec3s *samples =
                input->heights[down / TILE_SIDE][across / TILE_SIDE]->vertices[0];
            const float height = samples[(down % TILE_SIDE * TILE_SIDE) + (across % TILE_SIDE)].y;
            // The sum turns -0 into 0, as the volume's sums do.
            self->heights[z + 1][x + 1] = height + 0.0F;
        }
    }
}

vec3s gradient_at(const tile_heights *self, int x, int z) {
    return (vec3s){{(height_at(self, x - 1, z) - height_at(self, x + 1, z)) / 2, 1,
                    (height_at(self, x, z - 1) - height_at(self, x, z + 1)) / 2}};
}

static int16_t snorm(float value) {
    return (int16_t)((glm_clamp(value, -1, 1) * INT16_MAX) + copysignf(0.5F, value));
}

ground_vertex make_ground_vertex(vec3s position, vec3s gradient, float depth) {
    const float length = glms_vec3_norm(gradient);
    const vec3s normal = length > 1e-6F ? glms_vec3_divs(gradient, length) : (vec3s){{0, 1, 0}};
    return (ground_vertex){
        .position = position,
        .normal = {snorm(normal.x), snorm(normal.y), snorm(normal.z)},
        .depth = snorm(depth / GROUND_DEPTH_RANGE),
    };
}

bool finish_mesh(dynmesh_edit *edit, mesh_kind kind) {
    const dynmesh_submesh whole = {.count = dynmesh_edit_index_count(edit), .tag = kind};
    return dynmesh_edit_set_submeshes(edit, &whole, 1) == DYNMESH_OK;
}
