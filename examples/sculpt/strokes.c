#include "strokes.h"

#include <float.h>

enum { CANDIDATES = 4 };

static uint32_t random_below(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

// The most central of a few vertices, so that strokes seldom run off the model.
static vec3s choose_aim(const scene *target, uint64_t *seed) {
    vec3s best = {{0, 0, 0}};
    float best_distance = FLT_MAX;
    for (int i = 0; i < CANDIDATES; i++) {
        const part *piece = &target->parts[random_below(seed, target->part_count)];
        const dynmesh_snapshot *now = dynmesh_acquire(piece->mesh);
        const vec3s *positions = now->vertices[POSITION_STREAM];
        // By corner, since seams change how vertices are numbered.
        uint32_t corner = random_below(seed, now->index_count);
        uint32_t v = now->index_count > 0 ? ((const uint32_t *)now->indices)[corner] : 0;
        if (now->index_count > 0 && glms_vec3_norm(positions[v]) < best_distance) {
            best = positions[v];
            best_distance = glms_vec3_norm(best);
        }
        dynmesh_release(now);
    }
    return best;
}

// The vertex that lies furthest upwards and towards the eye, or a terrain's highest.
static vec3s choose_crown(const scene *target, vec3s eye) {
    vec3s way =
        glms_vec3_add(glms_vec3_scale_as(eye, target->is_terrain ? 0 : 1), (vec3s){{0, 1.5F, 0}});
    vec3s best = glms_vec3_negate(way);
    const dynmesh_snapshot **now = scene_acquire(target);
    for (uint32_t i = 0; i < target->part_count; i++) {
        const vec3s *positions = now[i]->vertices[POSITION_STREAM];
        for (uint32_t v = 0; v < now[i]->vertex_count; v++) {
            best =
                glms_vec3_dot(positions[v], way) > glms_vec3_dot(best, way) ? positions[v] : best;
        }
    }
    scene_release(target, now);
    return best;
}

strokes strokes_plan(const scene *target, vec3s eye, float radius) {
    strokes self = {.eye = eye, .radius = radius, .crown = choose_crown(target, eye)};
    uint64_t seed = 1;
    for (int i = 0; i < STROKES_PER_ROUND; i++) {
        self.aims[i] = choose_aim(target, &seed);
    }
    return self;
}

// Every other round swaps raising with lowering, which keeps a long run in shape.
static brush_kind choose_kind(uint64_t stroke) {
    static const brush_kind kinds[STROKES_PER_ROUND] = {
        BRUSH_RAISE, BRUSH_LOWER, BRUSH_FLATTEN, BRUSH_SMOOTH, BRUSH_RAISE,
        BRUSH_RAISE, BRUSH_LOWER, BRUSH_SMOOTH,  BRUSH_RAISE,  BRUSH_FLATTEN,
    };
    brush_kind kind = kinds[stroke % STROKES_PER_ROUND];
    if (stroke / STROKES_PER_ROUND % 2 == 1 && (kind == BRUSH_RAISE || kind == BRUSH_LOWER)) {
        return kind == BRUSH_RAISE ? BRUSH_LOWER : BRUSH_RAISE;
    }
    return kind;
}

// Pulls a horn up from the crown, curving to one side. `along` runs from 0 to 1. It starts a little
// below, since a ray at a model's very corner may miss.
static gesture pull_horn(const strokes *self, float along) {
    vec3s sight = glms_vec3_sub(self->crown, self->eye);
    vec3s level = glms_vec3_scale_as(glms_vec3_cross(sight, (vec3s){{0, 1, 0}}), self->radius);
    sight.y += (3.2F * along - 0.1F) * self->radius;
    return (gesture){self->eye,   glms_vec3_muladds(level, -1.5F * along * along, sight),
                     BRUSH_GRAB,  self->radius,
                     .stroke = 1, .dynamic = true};
}

// Any other stroke is a straight drag across the view, each at its own slant.
gesture strokes_next(strokes *self, bool dynamic) {
    uint64_t stroke = self->dab_count / DABS_PER_STROKE;
    float along = (float)(self->dab_count++ % DABS_PER_STROKE) / DABS_PER_STROKE - 0.5F;
    if (dynamic && stroke == 0) {
        return pull_horn(self, along + 0.5F);
    }
    vec3s sight = glms_vec3_sub(self->aims[stroke % STROKES_PER_ROUND], self->eye);
    vec3s level = glms_vec3_scale_as(glms_vec3_cross(sight, (vec3s){{0, 1, 0}}), self->radius);
    float slant = 0.5F * sinf(2.4F * (float)(stroke % STROKES_PER_ROUND));
    vec3s sideways = glms_vec3_rotate(level, slant, sight);
    return (gesture){
        .eye = self->eye,
        .direction = glms_vec3_muladds(sideways, 1.7F * along, sight),
        .kind = choose_kind(stroke),
        .radius = self->radius,
        .stroke = stroke + 1,
        .dynamic = dynamic,
    };
}
