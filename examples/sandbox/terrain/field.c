#include "field.h"

// The field is kept within this, so that a shape's blend has faded out where its fringe ends.
#define LIMIT (SHAPE_FRINGE - FIELD_BLEND)

static float limited(float value, vec3s *gradient) {
    if (fabsf(value) <= LIMIT) {
        return value;
    }
    if (gradient != NULL) {
        *gradient = glms_vec3_zero();
    }
    return copysignf(LIMIT, value);
}

// A smooth minimum with the ball, or for a dig the same with rock and air exchanged. `offset` is
// from the ball's centre.
static float blend(float value, vec3s offset, float radius, vec3s *gradient) {
    const float sign = copysignf(1, radius);
    const float length = glms_vec3_norm(offset);
    const float old = sign * value;
    const float ball = length - fabsf(radius);
    if (ball - old >= FIELD_BLEND) {
        return value;
    }
    const float overlap = glm_max(1 - (fabsf(ball - old) / FIELD_BLEND), 0);
    if (gradient != NULL) {
        const float share = ball < old ? 1 - (overlap / 2) : overlap / 2;
        const vec3s outward = glms_vec3_scale(offset, sign / glm_max(length, 1e-6F));
        *gradient = glms_vec3_lerp(*gradient, outward, share);
    }
    return limited(sign * (glm_min(old, ball) - (overlap * overlap * FIELD_BLEND / 4)), gradient);
}

float field_at(const field *self, vec3s point, float altitude, vec3s *gradient) {
    float value = limited(altitude, gradient);
    for (uint32_t i = 0; i < self->count; i++) {
        const shape *ball = &self->shapes[self->chosen[i]];
        const vec3s offset = glms_vec3_sub(point, ball->center);
        const float reach = fabsf(ball->radius) + SHAPE_FRINGE;
        if (glms_vec3_norm2(offset) < reach * reach) {
            value = blend(value, offset, ball->radius, gradient);
        }
    }
    return value;
}
