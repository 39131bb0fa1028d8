// Where a mesh lies: the transform from its own space, as the model's file has it, to the space in
// which it is sculpted and drawn.
#ifndef SCULPT_PLACEMENT_H
#define SCULPT_PLACEMENT_H

#include <cglm/struct.h>

// Three rows of a matrix, whose last column is the translation. In doubles, which hold any scale
// and offset that a file's floats can multiply up to.
typedef struct placement {
    double rows[3][4];
} placement;

// Subtracts `center`, and then scales.
placement placement_fit(const double center[3], double scale);
placement placement_identity(void);

// The transform that applies `inner` and then `outer`.
placement placement_multiply(const placement *outer, const placement *inner);

// Negative if it mirrors, and 0 if it flattens, in which case it has no inverse.
double placement_determinant(const placement *self);
placement placement_invert(const placement *self);

void placement_apply(const placement *self, vec3s position, double result[3]);
vec3s placement_position(const placement *self, vec3s position);

// These give unit vectors, or zero for a vector that is zero or not finite.
vec3s placement_normal(const placement *self, vec3s normal);
vec4s placement_tangent(const placement *self, vec4s tangent);

#endif
