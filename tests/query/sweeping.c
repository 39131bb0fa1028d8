#include "sweeping.h"

static vec as_floats(vec v) {
    volatile float xyz[3] = {(float)v.x, (float)v.y, (float)v.z};
    return (vec){xyz[0], xyz[1], xyz[2]};
}

dynmesh_hit sweep(const dynmesh_picker *picker, const dynmesh_capsule *capsule, vec translation) {
    float move[3];
    store(translation, move);
    dynmesh_hit hit;
    if (length(minus(vec_of(capsule->a), vec_of(capsule->b))) == 0) {
        const dynmesh_sphere ball = {{capsule->a[0], capsule->a[1], capsule->a[2]},
                                     capsule->radius};
        assert_ok(dynmesh_picker_cast_sphere(picker, &ball, move, &hit, NULL));
    } else {
        assert_ok(dynmesh_picker_cast_capsule(picker, capsule, move, &hit, NULL));
    }
    return hit;
}

void move_capsule(dynmesh_capsule *capsule, vec translation, float fraction) {
    const vec step = as_floats(times(as_floats(translation), fraction));
    store(plus(vec_of(capsule->a), step), capsule->a);
    store(plus(vec_of(capsule->b), step), capsule->b);
}

uint32_t slide(const dynmesh_picker *picker, dynmesh_capsule *body, vec translation, float gap) {
    uint32_t hits = 0;
    for (; hits < 4; hits++) {
        const dynmesh_hit hit = sweep(picker, body, translation);
        move_capsule(body, translation, hit.found ? hit.fraction : 1);
        if (!hit.found) {
            break;
        }
        const vec normal = vec_of(hit.normal);
        translation = times(translation, 1 - hit.fraction);
        translation = plus(translation, times(normal, gap - dot(translation, normal)));
    }
    return hits;
}

// A moving segment covers a parallelogram. This is its distance from a triangle: either an edge of
// one is nearest to the other, or passes through it.
static double distance_to_path(const triangle *t, vec a, vec b, vec move) {
    const vec path[4] = {a, b, plus(b, move), plus(a, move)};
    const triangle halves[2] = {{.at = {path[0], path[1], path[2]}},
                                {.at = {path[0], path[2], path[3]}}};
    double least = INFINITY;
    for (int i = 0; i < 4; i++) {
        least = fmin(least, distance_to_segment(t, path[i], path[(i + 1) % 4]));
    }
    for (int i = 0; i < 6 && length(minus(a, b)) > 0; i++) {
        least = fmin(least, distance_to_segment(&halves[i / 3], t->at[i % 3], t->at[(i + 1) % 3]));
    }
    return least;
}

static bool is_near_path(const triangle *t, const dynmesh_capsule *capsule, vec move) {
    const vec middle = between(vec_of(capsule->a), vec_of(capsule->b), 0.5);
    double reach = capsule->radius + length(minus(vec_of(capsule->a), middle)) + t->radius;
    return distance_to_line(middle, plus(middle, move), t->center) <= reach * 1.001;
}

dynmesh_hit check_sweep(const dynmesh_picker *picker, const surface *s,
                        const dynmesh_capsule *capsule, vec translation) {
    translation = as_floats(translation);
    const dynmesh_hit hit = sweep(picker, capsule, translation);
    const vec a = vec_of(capsule->a);
    const vec b = vec_of(capsule->b);
    const vec move = times(translation, hit.found ? hit.fraction : 1);
    double slack = 2e-6 * (length(a) + length(b) + length(translation) + capsule->radius);
    // It is never deeper in the surface than it began.
    double level = capsule->radius;
    for (const triangle *t = s->triangles; t < s->triangles + s->count; t++) {
        if (!is_spare(t) && is_near_path(t, capsule, (vec){0, 0, 0})) {
            level = fmin(level, distance_to_segment(t, a, b));
        }
    }
    for (const triangle *t = s->triangles; t < s->triangles + s->count; t++) {
        if (!is_spare(t) && is_near_path(t, capsule, move)) {
            double distance = distance_to_path(t, a, b, move);
            require(distance >= level - slack);
            // With no radius, it may not pass through what it began clear of.
            const vec normal = front_of(t);
            double before = dot(normal, minus(a, t->at[0]));
            double after = dot(normal, minus(plus(a, move), t->at[0]));
            // One that already crosses the surface may come out at its front.
            bool emerges =
                level < slack && before < 0 && dot(normal, minus(plus(b, move), t->at[0])) > 0;
            require(before * after >= 0 || fabs(before) < slack || emerges ||
                    distance_to_segment(t, a, b) < slack || !pierced_side(t, a, unit(move), slack));
        }
    }
    assert_int_equal(hit.version, s->snapshot->version);
    if (!hit.found) {
        require(hit.fraction == 0 && hit.triangle == DYNMESH_NONE);
        return hit;
    }
    require(hit.triangle < s->count && hit.fraction >= 0 && hit.fraction <= 1);
    const triangle *t = &s->triangles[hit.triangle];
    const vec normal = vec_of(hit.normal);
    const vec position = vec_of(hit.position);
    slack += 1e-6 * t->size;
    assert_near(hit.distance, length(move), slack);
    assert_near(length(normal), 1, 1e-6);
    assert_near(distance_to_point(t, position), 0, slack);
    // It stops at the triangle, and for a reason.
    double distance = distance_to_segment(t, plus(a, move), plus(b, move));
    require(distance <= capsule->radius + slack);
    require(dot(normal, translation) < slack);
    if (level == capsule->radius && -dot(normal, unit(translation)) > 0.1) {
        const vec center = plus(position, times(normal, capsule->radius));
        assert_near(distance_to_line(plus(a, move), plus(b, move), center), 0, 20 * slack);
    }
    return hit;
}

uint32_t check_sweeps(const dynmesh_picker *picker, const surface *s, rng *r, uint32_t rounds) {
    uint32_t hits = 0;
    for (uint32_t i = 0; i < rounds; i++) {
        const triangle *t = &s->triangles[random_below(r, s->count)];
        double size = t->radius > 0 ? t->radius : t->size / 10;
        const vec target = between(t->at[0], t->at[1], i % 3 ? random_between(r, 0, 1) : 0);
        const vec start = plus(target, random_vec(r, size * (i % 5 ? 6 : 1)));
        dynmesh_capsule body = {.radius = i % 4 ? (float)size * random_between(r, 0, 1) : 0};
        store(start, body.a);
        store(plus(start, random_vec(r, random_one_in(r, 3) ? 0 : size)), body.b);
        vec translation = times(minus(target, start), random_between(r, 0.5F, 3));
        for (int step = 0; step < 3; step++) {
            const dynmesh_hit hit = check_sweep(picker, s, &body, translation);
            hits += hit.found && step == 0;
            move_capsule(&body, translation, hit.found ? hit.fraction : 1);
            const vec normal = vec_of(hit.normal);
            translation = minus(translation, times(normal, dot(translation, normal)));
        }
    }
    return hits;
}
