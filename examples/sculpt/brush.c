#include "brush.h"

#include "detail.h"
#include "patch.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

// The furthest that one dab moves a vertex, in radii.
static const float strength = 0.03F;

// The same for a grab. Such short steps let remeshing keep up with the stretching.
static const float grab_step = 0.1F;

// A grab that is further than this from the hand catches up over the next gestures.
enum { MOST_GRAB_STEPS = 16 };

// One touch of the brush.
typedef struct dab {
    brush_kind kind;
    vec3s center;
    vec3s outwards;
    float radius;
} dab;

struct brush {
    const scene *target;
    bool vertical;
    patch reached;
    dynmesh_edit **edits; // one for each part, NULL unless it is open
    uint64_t stroke;      // the last that touched the surface
    dab first;            // of that stroke
    vec3s held;           // where a grab has dragged that dab's centre to
};

brush *brush_create(const scene *target, bool vertical) {
    brush *self = allocate(1, sizeof *self);
    *self = (brush){
        .target = target,
        .vertical = vertical,
        .reached = {.target = target},
        .edits = allocate(target->part_count, sizeof(dynmesh_edit *)),
    };
    return self;
}

void brush_destroy(brush *self) {
    patch_destroy(&self->reached);
    free(self->edits);
    free(self);
}

// ---- Shaping -----------------------------------------------------------------------------------

// 1 at the centre, easing to 0 at the radius.
static float falloff(const dab *touch, vec3s position) {
    float distance2 = glms_vec3_distance2(position, touch->center);
    float closeness = fmaxf(1 - distance2 / (touch->radius * touch->radius), 0);
    return closeness * closeness;
}

// The mean normal of the side that the eye sees. Files disagree about winding, so the triangle that
// was hit says which side that is.
static vec3s find_outwards(const brush *self, const dab *touch, vec3s front, vec3s ray) {
    float side = glms_vec3_dot(front, ray) < 0 ? 1 : -1;
    vec3s sum = {{0, 0, 0}};
    for (size_t i = 0; i < patch_point_count(&self->reached); i++) {
        const point *here = &patch_points(&self->reached)[i];
        if (side * glms_vec3_dot(here->normal, ray) < 0) {
            sum = glms_vec3_muladds(here->normal, falloff(touch, here->position), sum);
        }
    }
    return glms_vec3_scale_as(glms_vec3_norm2(sum) > 0 ? sum : front, side);
}

// Towards the mean of the point's neighbours, in which near ones count for more. Keeping to the
// normal stops the surface from sliding, and its open edges from shrinking.
static vec3s smoothing(const brush *self, const dab *touch, const point *here) {
    vec3s along = self->vertical ? touch->outwards : glms_vec3_scale_as(here->normal, 1);
    float height = here->tension > 0 ? glms_vec3_dot(here->pull, along) / here->tension : 0;
    return glms_vec3_scale(along, height);
}

static vec3s flattening(const dab *plane, const point *here) {
    float depth = glms_vec3_dot(glms_vec3_sub(plane->center, here->position), plane->outwards);
    return glms_vec3_scale(plane->outwards, depth / 2);
}

static vec3s movement(const brush *self, const dab *touch, const point *here) {
    float limit = strength * touch->radius;
    vec3s wanted;
    if (touch->kind == BRUSH_SMOOTH) {
        wanted = smoothing(self, touch, here);
    } else if (touch->kind == BRUSH_FLATTEN) {
        wanted = flattening(&self->first, here);
    } else {
        wanted = glms_vec3_scale(touch->outwards, touch->kind == BRUSH_RAISE ? limit : -limit);
    }
    float length = fminf(glms_vec3_norm(wanted), limit);
    return glms_vec3_scale_as(wanted, length * falloff(touch, here->position));
}

// ---- Editing -----------------------------------------------------------------------------------

static dynmesh_status begin_edits(brush *self, dynmesh_error *error) {
    const member *members = (const member *)self->reached.members.bytes;
    dynmesh_status status = DYNMESH_OK;
    for (size_t i = 0; i < self->reached.members.size / sizeof *members && status == DYNMESH_OK;
         i++) {
        status = scene_begin_edit(self->target, self->edits, members[i].part, error);
    }
    return status;
}

static dynmesh_status move_points(brush *self, dynmesh_error *error) {
    for (size_t i = 0; i < patch_point_count(&self->reached); i++) {
        const point *here = &patch_points(&self->reached)[i];
        const member *members = patch_members(&self->reached, here);
        for (uint32_t m = 0; m < here->member_count; m++) {
            // A failure here spoils the edit, and the next call on it says why.
            vec3s *positions = dynmesh_edit_write_vertex_list(
                self->edits[members[m].part], POSITION_STREAM, &members[m].vertex, 1);
            if (positions != NULL) {
                positions[members[m].vertex] = glms_vec3_add(here->position, here->movement);
            }
        }
    }
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; i < self->target->part_count && status == DYNMESH_OK; i++) {
        if (self->edits[i] != NULL) {
            status =
                dynmesh_normals_update(self->target->parts[i].normals, self->edits[i], NULL, error);
        }
    }
    return status == DYNMESH_OK ? patch_smooth_joints(&self->reached, self->edits, error) : status;
}

static dynmesh_status commit_movements(brush *self, dynmesh_error *error) {
    dynmesh_status status = begin_edits(self, error);
    status = status == DYNMESH_OK ? move_points(self, error) : status;
    return scene_end_edits(self->target, self->edits, status, error);
}

static vec3s vector(const float xyz[3]) {
    return (vec3s){{xyz[0], xyz[1], xyz[2]}};
}

static void choose_movements(brush *self, const gesture *hand, const dynmesh_hit *hit) {
    dab touch = {hand->kind, vector(hit->position), {{0, 1, 0}}, hand->radius};
    if (!self->vertical) {
        touch.outwards = find_outwards(self, &touch, vector(hit->normal), hand->direction);
    }
    if (hand->stroke != self->stroke || self->first.kind == BRUSH_GRAB) {
        self->stroke = hand->stroke;
        self->first = touch;
    }
    point *points = patch_points(&self->reached);
    for (size_t i = 0; i < patch_point_count(&self->reached); i++) {
        points[i].movement = movement(self, &touch, &points[i]);
    }
}

static dynmesh_status gather(brush *self, const dynmesh_sphere *sphere, bool remeshes,
                             dynmesh_error *error) {
    dynmesh_status status = remeshes ? detail_apply(self->target, sphere, error) : DYNMESH_OK;
    return status == DYNMESH_OK ? patch_gather(&self->reached, sphere, error) : status;
}

// ---- Grabbing ----------------------------------------------------------------------------------

static dynmesh_sphere sphere_at(vec3s center, float radius) {
    return (dynmesh_sphere){{center.x, center.y, center.z}, radius};
}

// The middle of the brush moves as one piece, so that the tip does not thin to a needle.
static dynmesh_status drag(brush *self, float radius, vec3s step, dynmesh_error *error) {
    dynmesh_sphere sphere = sphere_at(self->held, radius);
    dynmesh_status status = scene_sync(self->target, error);
    status = status == DYNMESH_OK ? gather(self, &sphere, true, error) : status;
    if (status != DYNMESH_OK) {
        return status;
    }
    point *points = patch_points(&self->reached);
    for (size_t i = 0; i < patch_point_count(&self->reached); i++) {
        float distance = glms_vec3_distance(points[i].position, self->held) / radius;
        points[i].movement = glms_vec3_scale(step, 1 - glm_smoothstep(0.25F, 1, distance));
    }
    status = commit_movements(self, error);
    self->held = status == DYNMESH_OK ? glms_vec3_add(self->held, step) : self->held;
    return status;
}

// What is held follows the ray, and stays as far from the eye as it was when it was grabbed.
static dynmesh_status follow_ray(brush *self, const gesture *hand, dynmesh_sphere *cursor,
                                 dynmesh_error *error) {
    float depth = glms_vec3_distance(self->first.center, hand->eye);
    vec3s goal = glms_vec3_add(hand->eye, glms_vec3_scale_as(hand->direction, depth));
    if (self->vertical) {
        goal = (vec3s){{self->held.x, goal.y, self->held.z}};
    }
    float longest = grab_step * hand->radius;
    dynmesh_status status = DYNMESH_OK;
    for (int i = 0; i < MOST_GRAB_STEPS && status == DYNMESH_OK; i++) {
        vec3s way = glms_vec3_sub(goal, self->held);
        float length = glms_vec3_norm(way);
        if (length < longest / 100) {
            break;
        }
        status = drag(self, hand->radius, glms_vec3_scale_as(way, fminf(length, longest)), error);
    }
    *cursor = sphere_at(self->held, hand->radius);
    return status;
}

// ---- One gesture -------------------------------------------------------------------------------

static dynmesh_status pick(const scene *target, const gesture *hand, dynmesh_hit *hit,
                           dynmesh_error *error) {
    dynmesh_ray ray = {.cull_back_faces = false};
    memcpy(ray.origin, hand->eye.raw, sizeof ray.origin);
    memcpy(ray.direction, hand->direction.raw, sizeof ray.direction);
    dynmesh_status status = scene_sync(target, error);
    return status == DYNMESH_OK ? scene_cast_ray(target, &ray, hit, error) : status;
}

dynmesh_status brush_apply(brush *self, const gesture *hand, dynmesh_sphere *cursor,
                           dynmesh_error *error) {
    if (hand->kind == BRUSH_GRAB && self->first.kind == BRUSH_GRAB &&
        hand->stroke == self->stroke) {
        return follow_ray(self, hand, cursor, error);
    }
    dynmesh_hit hit = {.found = false};
    dynmesh_status status = pick(self->target, hand, &hit, error);
    memcpy(cursor->center, hit.position, sizeof cursor->center);
    cursor->radius = hit.found ? hand->radius : 0;
    if (status != DYNMESH_OK || !hit.found || hand->stroke == NO_STROKE) {
        return status;
    }
    if (hand->kind == BRUSH_GRAB) {
        self->stroke = hand->stroke;
        self->held = vector(hit.position);
        self->first = (dab){.kind = BRUSH_GRAB, .center = self->held};
        return DYNMESH_OK;
    }
    status = gather(self, cursor, hand->dynamic, error);
    if (status != DYNMESH_OK) {
        return status;
    }
    choose_movements(self, hand, &hit);
    return commit_movements(self, error);
}
