#include "brush.h"

#include "support.h"

#include <stdlib.h>

struct brush {
    const scene *target;
    dynmesh_edit **edits; // room for one per part
    uint32_t *reached;    // room for the vertices of the largest part
};

brush *brush_create(const scene *target) {
    uint32_t largest = 0;
    for (uint32_t i = 0; i < target->part_count; i++) {
        const dynmesh_snapshot *now = dynmesh_acquire(target->parts[i].mesh);
        largest = now->vertex_count > largest ? now->vertex_count : largest;
        dynmesh_release(now);
    }
    brush *self = allocate(1, sizeof *self);
    self->target = target;
    self->edits = allocate(target->part_count, sizeof(dynmesh_edit *));
    self->reached = allocate(largest, sizeof *self->reached);
    return self;
}

void brush_destroy(brush *self) {
    free(self->edits);
    free(self->reached);
    free(self);
}

// 1 at the centre, falling to 0 at the radius, and negative beyond.
static float closeness(const dab *touch, vec3s position) {
    return 1 - glms_vec3_distance2(position, touch->center) / (touch->radius * touch->radius);
}

static bool reaches(const dab *touch, const dynmesh_bounds *bounds) {
    vec3s nearest;
    for (int axis = 0; axis < 3; axis++) {
        nearest.raw[axis] =
            glm_clamp(touch->center.raw[axis], bounds->min[axis], bounds->max[axis]);
    }
    return closeness(touch, nearest) > 0;
}

static uint32_t find_reached(const dab *touch, const dynmesh_snapshot *mesh, uint32_t *reached) {
    if (!reaches(touch, &mesh->bounds)) {
        return 0;
    }
    const vec3s *positions = mesh->vertices[POSITION_STREAM];
    uint32_t count = 0;
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        if (closeness(touch, positions[v]) > 0) {
            reached[count++] = v;
        }
    }
    return count;
}

// A call that fails spoils the edit, so the commit is the one place to check. An edit that the
// brush does not reach commits without a new version.
static void push_part(brush *self, const dab *touch, const part *piece, dynmesh_edit *edit) {
    uint32_t count = find_reached(touch, dynmesh_edit_base(edit), self->reached);
    if (count == 0) {
        return;
    }
    vec3s *positions = dynmesh_edit_write_vertex_list(edit, POSITION_STREAM, self->reached, count);
    if (positions == NULL) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        vec3s *position = &positions[self->reached[i]];
        float weight = closeness(touch, *position);
        *position = glms_vec3_muladds(touch->push, weight * weight * weight, *position);
    }
    normals_update(piece->normals, edit);
}

dynmesh_status brush_apply(brush *self, const dab *touch, dynmesh_error *error) {
    const scene *target = self->target;
    for (uint32_t i = 0; i < target->part_count; i++) {
        dynmesh_status status = dynmesh_edit_begin(target->parts[i].mesh, &self->edits[i], error);
        if (status != DYNMESH_OK) {
            while (i > 0) {
                dynmesh_edit_abort(self->edits[--i]);
            }
            return status;
        }
        push_part(self, touch, &target->parts[i], self->edits[i]);
    }
    return dynmesh_edit_commit_all(self->edits, target->part_count, error);
}
