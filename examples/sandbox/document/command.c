#include "command.h"

#include "records.h"

static bool is_finite(vec3s point) {
    return isfinite(point.x) && isfinite(point.y) && isfinite(point.z);
}

static const char *brush_fault(const command *self) {
    if (self->radius < 1 || self->radius > MAX_BRUSH_RADIUS) {
        return "the brush's radius is out of range";
    }
    return self->amount < 0 || self->amount > 1 ? "the brush's amount is out of range" : NULL;
}

const char *command_fault(const command *self) {
    const prop *subject = &self->subject;
    if (!is_finite(self->position) || !isfinite(self->radius) || !isfinite(self->amount) ||
        !is_finite(subject->position) || !isfinite(subject->yaw) || !isfinite(subject->scale)) {
        return "a number is not finite";
    }
    if (!point_is_in_world(self->position)) {
        return "that is outside the world";
    }
    switch (self->kind) {
    case COMMAND_RAISE:
    case COMMAND_LOWER:
    case COMMAND_SMOOTH:
    case COMMAND_FLATTEN:
        return brush_fault(self);
    case COMMAND_DIG:
    case COMMAND_BUILD:
        return self->radius < 1 || self->radius > MAX_SHAPE_RADIUS
                   ? "the shape's radius is out of range"
                   : NULL;
    case COMMAND_PLACE:
    case COMMAND_MOVE:
        return prop_fault(subject);
    case COMMAND_REMOVE:
    case COMMAND_END_STEP:
    case COMMAND_UNDO:
    case COMMAND_REDO:
        return NULL;
    default:
        return "the command is unknown";
    }
}
