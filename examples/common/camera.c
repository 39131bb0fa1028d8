#include "camera.h"

vec3s camera_direction(const camera *self, const float point[2]) {
    vec4s on_far_plane = {{2 * point[0] - 1, 1 - 2 * point[1], 1, 1}};
    vec4s world = glms_mat4_mulv(glms_mat4_inv(self->view_projection), on_far_plane);
    return glms_vec3_normalize(glms_vec3_sub(glms_vec3_divs(glms_vec3(world), world.w), self->eye));
}

void orbit_steer(orbit *self, const display_input *input) {
    self->yaw -= input->drag[0] * GLM_PIf;
    self->pitch = glm_clamp(self->pitch + input->drag[1] * GLM_PIf, -1.5F, 1.5F);
    self->distance = glm_clamp(self->distance * powf(0.9F, input->scroll), 0.2F, 20);
}

vec3s orbit_eye(const orbit *self) {
    float level = cosf(self->pitch);
    vec3s outwards = {{level * sinf(self->yaw), sinf(self->pitch), level * cosf(self->yaw)}};
    return glms_vec3_muladds(outwards, self->distance, self->target);
}

camera orbit_camera(const orbit *self, float aspect) {
    // The angle holds for the window's shorter side, so that the scene fits a tall one too.
    float angle = 2 * atanf(tanf(glm_rad(16)) / fminf(aspect, 1));
    mat4s projection = glms_perspective(angle, aspect, self->distance / 50, self->distance + 10);
    camera result = {.eye = orbit_eye(self)};
    mat4s view = glms_lookat(result.eye, self->target, (vec3s){{0, 1, 0}});
    result.view_projection = glms_mat4_mul(projection, view);
    result.frustum =
        dynmesh_frustum_from_matrix(result.view_projection.raw[0], DYNMESH_DEPTH_MINUS_ONE_TO_ONE);
    return result;
}
