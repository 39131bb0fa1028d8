// The player's point of view: flying with a free pointer, or walking in the first person.
#ifndef EXAMPLES_SANDBOX_PILOT_H
#define EXAMPLES_SANDBOX_PILOT_H

#include "camera.h"
#include "walker.h"

typedef struct pilot {
    vec3s eye;
    float yaw; // as view_camera takes it, and the pitch likewise
    float pitch;
    bool walking;
    walker body;  // while walking
    float walked; // in metres, in all
} pilot;

void pilot_update(pilot *self, const display_input *input, terrain *ground, const props *things,
                  float seconds);

void pilot_look_at(pilot *self, vec3s target);

// A level direction, given relative to the view.
vec3s pilot_heading(const pilot *self, float ahead, float right);

// The direction through a point of the window, given as display_input's `mouse` is.
vec3s pilot_direction(const pilot *self, const float point[2], float aspect);

camera pilot_camera(const pilot *self, float aspect);

#endif
