// Cameras, and culling against what they see. Y is up.
#ifndef EXAMPLES_CAMERA_H
#define EXAMPLES_CAMERA_H

#include "display.h"

#include <cglm/struct.h>

// One frame's point of view.
typedef struct camera {
    mat4s view_projection;
    dynmesh_frustum frustum;
    vec3s eye;
} camera;

// The direction from the eye through a point of the window, given as display_input's `mouse` is.
vec3s camera_direction(const camera *self, const float point[2]);

// Circles a scene that lies within a unit or two of the target.
typedef struct orbit {
    vec3s target;
    float yaw; // in radians, as is the pitch
    float pitch;
    float distance;
} orbit;

// Turns with a drag of the right button, and zooms with the wheel.
void orbit_steer(orbit *self, const display_input *input);
vec3s orbit_eye(const orbit *self);
camera orbit_camera(const orbit *self, float aspect);

#endif
