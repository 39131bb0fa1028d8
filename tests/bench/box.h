// Bounds as a careful programmer measures them by hand.
#ifndef TESTS_BENCH_BOX_H
#define TESTS_BENCH_BOX_H

#include <dynmesh/dynmesh.h>
#include <math.h>

#define BOX_EMPTY                                                                                  \
    ((dynmesh_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

// Comparisons compile to one instruction each, where fminf and fmaxf would be calls.
static inline void box_widen(dynmesh_bounds *box, int axis, float value) {
    box->min[axis] = box->min[axis] < value ? box->min[axis] : value;
    box->max[axis] = box->max[axis] > value ? box->max[axis] : value;
}

// Returns false if the point is not finite. Unrolled, so that the box stays in registers at -O2.
static inline bool box_add(dynmesh_bounds *box, const float *point) {
    box_widen(box, 0, point[0]);
    box_widen(box, 1, point[1]);
    box_widen(box, 2, point[2]);
    return isfinite(point[0]) && isfinite(point[1]) && isfinite(point[2]);
}

static inline bool box_equal(const dynmesh_bounds *a, const dynmesh_bounds *b) {
    for (int axis = 0; axis < 3; axis++) {
        if (a->min[axis] != b->min[axis] || a->max[axis] != b->max[axis]) {
            return false;
        }
    }
    return true;
}

#endif
