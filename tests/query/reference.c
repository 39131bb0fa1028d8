#include "reference.h"

#include <string.h>

vec front_of(const triangle *t) {
    return unit(cross(minus(t->at[1], t->at[0]), minus(t->at[2], t->at[0])));
}

static double clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

double distance_to_line(vec a, vec b, vec point) {
    vec along = unit(minus(b, a));
    vec offset = minus(point, a);
    return length(minus(offset, times(along, clamp(dot(offset, along), 0, length(minus(b, a))))));
}

// Solves for the foot of the perpendicular in the triangle's own orthogonal frame.
double distance_to_point(const triangle *t, vec point) {
    vec u = minus(t->at[1], t->at[0]);
    vec v = minus(t->at[2], t->at[0]);
    vec offset = minus(point, t->at[0]);
    double lean = dot(u, u) > 0 ? dot(u, v) / dot(u, u) : 0;
    vec rise = minus(v, times(u, lean));
    double least = INFINITY;
    if (dot(u, u) > 0 && dot(rise, rise) > 0) {
        double b = dot(offset, rise) / dot(rise, rise);
        double a = dot(offset, u) / dot(u, u) - b * lean;
        if (a >= 0 && b >= 0 && a + b <= 1) {
            least = length(minus(offset, plus(times(u, a), times(v, b))));
        }
    }
    for (int c = 0; c < 3; c++) {
        least = fmin(least, distance_to_line(t->at[c], t->at[(c + 1) % 3], point));
    }
    return least;
}

// Distance from a convex set is convex along a line, so a golden-section search finds its least.
double distance_to_segment(const triangle *t, vec a, vec b) {
    const double golden = 0.3819660112501051;
    double near = 0; // the bracket's end on the side of `best`
    double far = 1;
    double best = golden;
    double least = distance_to_point(t, between(a, b, best));
    for (int i = 0; i < 36; i++) {
        double probe = best + (far - best) * golden;
        double distance = distance_to_point(t, between(a, b, probe));
        if (distance < least) {
            near = best;
            best = probe;
            least = distance;
        } else {
            far = near;
            near = probe;
        }
    }
    return least;
}

enum { MOST_CORNERS = 40 };

static int clip(vec *polygon, int count, vec outward, double limit) {
    vec kept[MOST_CORNERS];
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        vec next = polygon[(i + 1) % count];
        double here = dot(polygon[i], outward) - limit;
        double there = dot(next, outward) - limit;
        if (here <= 0) {
            kept[kept_count++] = polygon[i];
        }
        if ((here <= 0) != (there <= 0)) {
            kept[kept_count++] = between(polygon[i], next, here / (here - there));
        }
    }
    memcpy(polygon, kept, (size_t)kept_count * sizeof *kept);
    return kept_count;
}

bool survives_clipping(const triangle *t, const dynmesh_bounds *box, double margin) {
    vec polygon[MOST_CORNERS];
    memcpy(polygon, t->at, sizeof t->at);
    int count = 3;
    for (int axis = 0; axis < 3 && count; axis++) {
        const vec outward = {axis == 0, axis == 1, axis == 2};
        count = clip(polygon, count, outward, box->max[axis] + margin);
        count = clip(polygon, count, times(outward, -1), margin - box->min[axis]);
    }
    return count > 0;
}

int pierced_side(const triangle *t, vec origin, vec direction, double margin) {
    int sum = 0;
    for (int c = 0; c < 3; c++) {
        vec across = unit(cross(direction, minus(t->at[(c + 1) % 3], t->at[c])));
        double clearance = dot(across, minus(t->at[c], origin));
        sum += (clearance > margin) - (clearance < -margin);
    }
    return sum / 3;
}
