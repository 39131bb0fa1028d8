#include "stance.h"

#define MIN_RADIUS 0.05F
#define MAX_RADIUS 5.0F

static mat4s place(const prop *record, bool leans, const terrain_hit *floor) {
    mat4s result =
        glms_translate_make((vec3s){{record->position.x, floor->position.y, record->position.z}});
    vec3s normal = floor->normal;
    float tilt = hypotf(normal.x, normal.z);
    if (leans && tilt > 1e-4F) {
        vec3s hinge = {{normal.z / tilt, 0, -normal.x / tilt}};
        result = glms_rotate(result, fminf(atan2f(tilt, normal.y), MAX_LEAN), hinge);
    }
    return glms_scale_uni(glms_rotate_y(result, record->yaw), record->scale);
}

static dynmesh_bounds bounds_in_world(const dynmesh_bounds *box, mat4s transform) {
    dynmesh_bounds result;
    for (int row = 0; row < 3; row++) {
        result.min[row] = result.max[row] = transform.raw[3][row];
        for (int axis = 0; axis < 3; axis++) {
            float low = transform.raw[axis][row] * box->min[axis];
            float high = transform.raw[axis][row] * box->max[axis];
            result.min[row] += fminf(low, high);
            result.max[row] += fmaxf(low, high);
        }
    }
    return result;
}

// ---- Colliders ---------------------------------------------------------------------------------

// A model's solid part, in its own space.
typedef struct block {
    vec3s foot; // the middle of it, at the ground
    float half_x;
    float half_z;
    float top;
    float scale; // from there to the world
} block;

static float limit_radius(const block *solid, float radius) {
    return glm_clamp(radius, MIN_RADIUS / solid->scale, MAX_RADIUS / solid->scale);
}

static dynmesh_capsule capsule_between(vec3s a, vec3s b, float radius) {
    return (dynmesh_capsule){{a.x, a.y, a.z}, {b.x, b.y, b.z}, radius};
}

static dynmesh_capsule trunk(const block *solid, mat4s transform) {
    float radius = limit_radius(solid, (solid->half_x + solid->half_z) / 2) * solid->scale;
    vec3s foot = glms_mat4_mulv3(transform, solid->foot, 1);
    vec3s crown = foot;
    crown.y += fmaxf(solid->top * solid->scale - radius, 0);
    return capsule_between(foot, crown, radius);
}

// A capsule whose top is the model's, however far that sinks it. `half` is from its middle to one
// end of its axis.
static dynmesh_capsule sunk(const block *solid, vec3s half, float radius, mat4s transform) {
    vec3s middle = solid->foot;
    middle.y = solid->top - radius;
    return capsule_between(glms_mat4_mulv3(transform, glms_vec3_sub(middle, half), 1),
                           glms_mat4_mulv3(transform, glms_vec3_add(middle, half), 1),
                           radius * solid->scale);
}

static dynmesh_capsule boulder(const block *solid, mat4s transform) {
    float width = (solid->half_x + solid->half_z) / 2;
    float top = solid->top;
    float radius = fmaxf(width, top / 2);
    if (top > 0 && top < width) {
        // Only a cap shows, so a larger sphere is needed to cover the same ground.
        radius = fminf((width * width + top * top) / (2 * top), 1.5F * width);
    }
    return sunk(solid, glms_vec3_zero(), limit_radius(solid, radius), transform);
}

static dynmesh_capsule lying(const block *solid, mat4s transform) {
    float radius = limit_radius(solid, fmaxf(fminf(solid->half_x, solid->half_z), solid->top / 2));
    float length = fmaxf(solid->half_x, solid->half_z) - radius;
    vec3s half = {{0, 0, 0}};
    half.raw[solid->half_x >= solid->half_z ? 0 : 2] =
        glm_clamp(length, 0, COLLIDER_REACH / solid->scale - radius);
    return sunk(solid, half, radius, transform);
}

static void pull_in(float end[3], vec3s anchor, float reach) {
    float distance = hypotf(end[0] - anchor.x, end[2] - anchor.z);
    if (distance > reach) {
        end[0] = anchor.x + (end[0] - anchor.x) * reach / distance;
        end[2] = anchor.z + (end[2] - anchor.z) * reach / distance;
    }
}

static dynmesh_capsule collider_of(const prop_model *model, const prop *record, mat4s transform) {
    const float *min = model->solid.min;
    const float *max = model->solid.max;
    block solid = {
        .foot = {{(min[0] + max[0]) / 2, 0, (min[2] + max[2]) / 2}},
        .half_x = (max[0] - min[0]) / 2,
        .half_z = (max[2] - min[2]) / 2,
        .top = max[1],
        .scale = record->scale,
    };
    dynmesh_capsule result = {.radius = 0};
    switch (model->category) {
    case CLASS_TREE:
        result = trunk(&solid, transform);
        break;
    case CLASS_ROCK:
        result = boulder(&solid, transform);
        break;
    case CLASS_LOG:
        result = lying(&solid, transform);
        break;
    case CLASS_BUSH:
        return result;
    }
    pull_in(result.a, record->position, COLLIDER_REACH - result.radius);
    pull_in(result.b, record->position, COLLIDER_REACH - result.radius);
    return result;
}

standing_prop stance_on(const catalog *models, const prop *record, const terrain_hit *floor) {
    standing_prop result = {.record = *record, .model = catalog_find(models, record->kind)};
    const prop_model *model = &models->models[result.model];
    result.transform = place(record, model->leans, floor);
    result.bounds = bounds_in_world(&model->bounds, result.transform);
    result.collider = collider_of(model, record, result.transform);
    result.walkable = model->category == CLASS_ROCK || model->category == CLASS_LOG;
    return result;
}
