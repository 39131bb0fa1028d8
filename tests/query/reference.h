// Geometry by other methods than the library's, one triangle at a time.
#ifndef TESTS_QUERY_REFERENCE_H
#define TESTS_QUERY_REFERENCE_H

#include <dynmesh/query.h>
#include <math.h>

typedef struct vec {
    double x, y, z;
} vec;

static inline vec vec_of(const float *xyz) {
    return (vec){xyz[0], xyz[1], xyz[2]};
}

static inline void store(vec v, float *xyz) {
    xyz[0] = (float)v.x;
    xyz[1] = (float)v.y;
    xyz[2] = (float)v.z;
}

static inline vec plus(vec a, vec b) {
    return (vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec times(vec a, double by) {
    return (vec){a.x * by, a.y * by, a.z * by};
}

static inline vec minus(vec a, vec b) {
    return plus(a, times(b, -1));
}

static inline vec between(vec a, vec b, double t) {
    return plus(times(a, 1 - t), times(b, t));
}

static inline double dot(vec a, vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec cross(vec a, vec b) {
    return (vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double length(vec a) {
    return sqrt(dot(a, a));
}

static inline vec unit(vec a) {
    return length(a) > 0 ? times(a, 1 / length(a)) : a;
}

typedef struct triangle {
    uint32_t vertices[3];
    vec at[3];
    vec center;    // of a ball that holds it
    double radius; // likewise
    double size;   // the furthest that it is from the origin, which rounding goes by
} triangle;

// Of length 1, or 0 with no area.
vec front_of(const triangle *t);

double distance_to_line(vec a, vec b, vec point); // between a and b
double distance_to_point(const triangle *t, vec point);
double distance_to_segment(const triangle *t, vec a, vec b);

// Whether any of it is left after clipping to the box, grown by `margin`.
bool survives_clipping(const triangle *t, const dynmesh_bounds *box, double margin);

// 1 or -1 if the line passes through the front or the back, more than `margin` from every edge.
int pierced_side(const triangle *t, vec origin, vec direction, double margin);

#endif
