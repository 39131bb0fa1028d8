#include "strokes.h"

#include <float.h>

enum { DABS_PER_STROKE = 24, STROKES_PER_ROUND = 10, CANDIDATES = 6 };

// The nearest to a point of the vertices seen so far.
typedef struct search {
    vec3s point;
    float distance2;
    vec3s position;
    vec3s normal;
} search;

static uint32_t random_below(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

static void consider(search *best, const dynmesh_snapshot *mesh, uint32_t v) {
    const vec3s *positions = mesh->vertices[POSITION_STREAM];
    float distance2 = glms_vec3_distance2(positions[v], best->point);
    if (distance2 < best->distance2) {
        best->distance2 = distance2;
        best->position = positions[v];
        best->normal = ((const vec3s *)mesh->vertices[NORMAL_STREAM])[v];
    }
}

static vec3s nearest_vertex(const scene *target, vec3s point) {
    search best = {.point = point, .distance2 = FLT_MAX};
    for (uint32_t i = 0; i < target->part_count; i++) {
        const dynmesh_snapshot *now = dynmesh_acquire(target->parts[i].mesh);
        for (uint32_t v = 0; v < now->vertex_count; v++) {
            consider(&best, now, v);
        }
        dynmesh_release(now);
    }
    return best.position;
}

static void start_stroke(strokes *self, const scene *target, uint64_t seed) {
    search best = {.point = self->style.focus, .distance2 = FLT_MAX};
    for (int i = 0; i < CANDIDATES; i++) {
        const part *piece = &target->parts[random_below(&seed, target->part_count)];
        const dynmesh_snapshot *now = dynmesh_acquire(piece->mesh);
        if (now->vertex_count > 0) {
            consider(&best, now, random_below(&seed, now->vertex_count));
        }
        dynmesh_release(now);
    }
    bool has_normal = glms_vec3_norm2(best.normal) > 0;
    self->direction = has_normal && !self->style.upwards ? best.normal : (vec3s){{0, 1, 0}};
    self->hand = best.position;
    vec3s slant = {{0.6F, 0.48F, 0.64F}};
    vec3s sideways = glms_vec3_normalize(glms_vec3_cross(self->direction, slant));
    float angle = glm_rad((float)random_below(&seed, 360));
    self->heading = glms_vec3_rotate(sideways, angle, self->direction);
}

// Each round repeats the strokes of the last the other way, which keeps a long run in shape.
dab strokes_next(strokes *self, const scene *target) {
    uint64_t stroke = self->dab_count / DABS_PER_STROKE;
    if (self->dab_count++ % DABS_PER_STROKE == 0) {
        start_stroke(self, target, stroke % STROKES_PER_ROUND);
    }
    float sign = stroke / STROKES_PER_ROUND % 2 == 0 ? 1 : -1;
    dab touch = {
        .center = nearest_vertex(target, self->hand),
        .radius = self->style.radius,
        .push = glms_vec3_scale(self->direction, sign * self->style.strength),
    };
    // The hand rides up and down with the surface as it moves on.
    float rise = glms_vec3_dot(glms_vec3_sub(touch.center, self->hand), self->direction);
    self->hand = glms_vec3_muladds(self->direction, rise, self->hand);
    self->hand = glms_vec3_muladds(self->heading, self->style.radius / 14, self->hand);
    self->heading = glms_vec3_rotate(self->heading, 0.05F, self->direction);
    return touch;
}
