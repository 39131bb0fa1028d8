#include "player.h"

#include "land.h"
#include "support.h"

enum { REACH = 96, SPEED = 28 }; // in blocks, and blocks a second

vec3s player_forward(const player *self) {
    float level = cosf(self->pitch);
    return (vec3s){{level * sinf(self->yaw), sinf(self->pitch), -level * cosf(self->yaw)}};
}

camera player_camera(const player *self, float aspect) {
    mat4s projection = glms_perspective(glm_rad(60), aspect, 0.2F, 1000);
    mat4s view = glms_look(glms_vec3_zero(), player_forward(self), (vec3s){{0, 1, 0}});
    camera result = {.view_projection = glms_mat4_mul(projection, view)};
    result.frustum =
        dynmesh_frustum_from_matrix(result.view_projection.raw[0], DYNMESH_DEPTH_MINUS_ONE_TO_ONE);
    return result;
}

void player_steer(player *self, const display_input *input, float seconds) {
    self->yaw = fmodf(self->yaw + 2 * input->motion[0], 2 * GLM_PIf);
    self->pitch = glm_clamp(self->pitch - 2 * input->motion[1], -1.55F, 1.55F);
    const bool *down = input->down;
    vec3s right = {{cosf(self->yaw), 0, sinf(self->yaw)}};
    vec3s move = {{0, (float)(down[' '] - down[DISPLAY_SHIFT]), 0}};
    move = glms_vec3_muladds(player_forward(self), (float)(down['W'] - down['S']), move);
    move = glms_vec3_muladds(right, (float)(down['D'] - down['A']), move);
    move = glms_vec3_scale_as(move, SPEED * seconds);
    for (int axis = 0; axis < 3; axis++) {
        self->eye[axis] += move.raw[axis];
    }
}

// Water is in the meshes too, so the ray starts again beyond each face of it.
static dynmesh_status find_solid(const player *self, dynmesh_world *world, vec3s direction,
                                 dynmesh_world_hit *hit, dynmesh_error *error) {
    dynmesh_ray ray = {
        .direction = {direction.x, direction.y, direction.z},
        .max_distance = REACH,
        .cull_back_faces = true,
    };
    while (ray.min_distance < REACH) {
        dynmesh_status status = dynmesh_world_cast_ray(world, self->eye, &ray, hit, error);
        if (status != DYNMESH_OK || !hit->local.found ||
            hit->local.submesh == DYNMESH_OPAQUE_BLOCKS) {
            return status;
        }
        ray.min_distance = (float)hit->distance + 0.01F;
    }
    hit->local.found = false;
    return DYNMESH_OK;
}

bool player_use(player *self, dynmesh_world *world, vec3s direction, uint8_t block) {
    dynmesh_world_hit hit;
    dynmesh_error error;
    dynmesh_status status = find_solid(self, world, direction, &hit, &error);
    if (status != DYNMESH_OK && status != DYNMESH_PENDING) {
        complain("cannot cast a ray: %s", error.message);
        return false;
    }
    if (status == DYNMESH_PENDING || !hit.local.found) {
        return true;
    }
    bool digs = block == BLOCK_AIR;
    int64_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] =
            (int64_t)floor(hit.position[axis] + (digs ? -0.5 : 0.5) * hit.local.normal[axis]);
    }
    // The mesh may be behind the blocks.
    if (land_block(world, at) != block && land_set_block(world, at, block)) {
        *(digs ? &self->dug : &self->placed) += 1;
    }
    return true;
}
