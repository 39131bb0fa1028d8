// Vectors of doubles, in which products of up to six floats neither overflow nor underflow.
#ifndef DYNMESH_BASE_VECTOR_H
#define DYNMESH_BASE_VECTOR_H

#include <float.h>
#include <math.h>

static inline double dm_lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double dm_greater(double a, double b) {
    return a > b ? a : b;
}

static inline float dm_saturated(double value) {
    return (float)dm_lesser(dm_greater(value, -FLT_MAX), FLT_MAX);
}

typedef struct dm_d3 {
    double at[3];
} dm_d3;

static inline dm_d3 dm_d3_load(const float *xyz) {
    return (dm_d3){{xyz[0], xyz[1], xyz[2]}};
}

static inline dm_d3 dm_d3_sub(dm_d3 a, dm_d3 b) {
    return (dm_d3){{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]}};
}

static inline dm_d3 dm_d3_scale(dm_d3 a, double by) {
    return (dm_d3){{a.at[0] * by, a.at[1] * by, a.at[2] * by}};
}

// a + b * t
static inline dm_d3 dm_d3_along(dm_d3 a, dm_d3 b, double t) {
    return dm_d3_sub(a, dm_d3_scale(b, -t));
}

static inline double dm_d3_dot(dm_d3 a, dm_d3 b) {
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline double dm_d3_square(dm_d3 a) {
    return dm_d3_dot(a, a);
}

static inline dm_d3 dm_d3_cross(dm_d3 a, dm_d3 b) {
    return (dm_d3){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                    a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline dm_d3 dm_d3_add(dm_d3 a, dm_d3 b) {
    return (dm_d3){{a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2]}};
}

// Of length 1, or zero if `a` is.
static inline dm_d3 dm_d3_unit(dm_d3 a) {
    double squared = dm_d3_square(a);
    return dm_d3_scale(a, squared > 0 ? 1 / sqrt(squared) : 0);
}

// A triangle's normal times twice its area.
static inline dm_d3 dm_d3_face(dm_d3 a, dm_d3 b, dm_d3 c) {
    return dm_d3_cross(dm_d3_sub(b, a), dm_d3_sub(c, a));
}

// In radians. 0 if either is zero.
static inline double dm_d3_angle(dm_d3 a, dm_d3 b) {
    double sine = sqrt(dm_d3_square(dm_d3_cross(a, b)));
    double cosine = dm_d3_dot(a, b);
    return sine > 0 || cosine < 0 ? atan2(sine, cosine) : 0;
}

#endif
