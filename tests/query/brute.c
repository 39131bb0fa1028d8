#include "brute.h"

#include <float.h>

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    require(memory);
    return memory;
}

static uint32_t vertex_at(const dynmesh_snapshot *s, uint32_t corner) {
    if (s->layout.index_format == DYNMESH_INDEX_16) {
        return ((const uint16_t *)s->indices)[corner];
    }
    return s->layout.index_format ? ((const uint32_t *)s->indices)[corner] : corner;
}

surface surface_of(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    surface s = {.snapshot = now};
    s.count = (now->layout.index_format ? now->index_count : now->vertex_count) / 3;
    s.positions = zeroed(now->vertex_count, sizeof *s.positions);
    s.triangles = zeroed(s.count, sizeof *s.triangles);
    if (now->vertex_count) {
        dynmesh_decode_positions(&now->layout, now->vertices[now->layout.position.stream], 0,
                                 now->vertex_count, (float *)s.positions);
    }
    for (uint32_t i = 0; i < s.count; i++) {
        triangle *t = &s.triangles[i];
        for (uint32_t c = 0; c < 3; c++) {
            t->vertices[c] = vertex_at(now, 3 * i + c);
            t->at[c] = vec_of(s.positions[t->vertices[c]]);
        }
        t->center = times(plus(t->at[0], plus(t->at[1], t->at[2])), 1.0 / 3);
        for (uint32_t c = 0; c < 3; c++) {
            double reach = length(minus(t->at[c], t->center));
            t->radius = reach > t->radius ? reach : t->radius;
        }
        t->size = length(t->center) + t->radius;
    }
    return s;
}

void surface_free(surface *s) {
    dynmesh_release(s->snapshot);
    free(s->positions);
    free(s->triangles);
    *s = (surface){0};
}

static double slack(const triangle *t, vec query) {
    return 1e-6 * (t->size + length(query)) + 1e-37;
}

// Saves the exact test for a triangle that is plainly further than `reach` from a point.
static bool is_remote(const triangle *t, vec point, double reach) {
    return length(minus(t->center, point)) > t->radius + reach + 2 * slack(t, point);
}

static uint32_t submesh_of(const surface *s, uint32_t number) {
    for (uint32_t i = 0; i < s->snapshot->submesh_count; i++) {
        const dynmesh_submesh *part = &s->snapshot->submeshes[i];
        if (3 * number >= part->first && 3 * number < part->first + part->count) {
            return i;
        }
    }
    return DYNMESH_NONE;
}

// ---- One point ---------------------------------------------------------------------------------

// Returns the triangle, or NULL for a miss.
static const triangle *check_fields(const surface *s, const dynmesh_hit *hit) {
    assert_int_equal(hit->version, s->snapshot->version);
    if (!hit->found) {
        require(hit->triangle == DYNMESH_NONE && hit->submesh == DYNMESH_NONE);
        require(hit->distance == 0 && length(vec_of(hit->normal)) == 0);
        return NULL;
    }
    require(hit->triangle < s->count);
    const triangle *t = &s->triangles[hit->triangle];
    require(!is_spare(t));
    assert_int_equal(hit->submesh, submesh_of(s, hit->triangle));
    assert_memory_equal(hit->vertices, t->vertices, sizeof t->vertices);
    vec blend = {0, 0, 0};
    for (int c = 0; c < 3; c++) {
        require(hit->weights[c] >= 0);
        blend = plus(blend, times(t->at[c], hit->weights[c]));
    }
    assert_near(hit->weights[0] + hit->weights[1] + hit->weights[2], 1, 1e-6);
    assert_near(length(minus(blend, vec_of(hit->position))), 0, slack(t, blend));
    assert_near(length(vec_of(hit->normal)), 1, 1e-6);
    assert_near(dot(vec_of(hit->normal), front_of(t)), length(front_of(t)), 1e-5);
    return t;
}

static void check_on_ray(const surface *s, const dynmesh_ray *ray, const dynmesh_hit *hit) {
    const triangle *t = check_fields(s, hit);
    if (t) {
        vec origin = vec_of(ray->origin);
        vec direction = unit(vec_of(ray->direction));
        vec reached = plus(origin, times(direction, hit->distance));
        assert_near(length(minus(reached, vec_of(hit->position))), 0, slack(t, origin));
        require(hit->distance >= ray->min_distance);
        require(ray->max_distance == 0 || hit->distance <= ray->max_distance);
        require(!ray->cull_back_faces || pierced_side(t, origin, direction, slack(t, origin)) >= 0);
    }
}

// Given as either limit, a hit's own distance finds it again.
static void check_as_limit(const dynmesh_picker *picker, dynmesh_ray ray, const dynmesh_hit *hit) {
    for (int limit = 0; limit < 2 && hit->found; limit++) {
        *(limit ? &ray.min_distance : &ray.max_distance) = hit->distance;
        dynmesh_hit again;
        assert_ok(dynmesh_picker_cast_ray(picker, &ray, &again, NULL));
        require(again.triangle == hit->triangle && again.distance == hit->distance);
        assert_ok(dynmesh_picker_cast_ray_any(picker, &ray, &again, NULL));
        require(again.found && again.distance <= hit->distance && ray.max_distance > 0);
    }
}

dynmesh_hit check_ray(const dynmesh_picker *picker, const surface *s, const dynmesh_ray *ray) {
    dynmesh_hit hit;
    dynmesh_hit any;
    assert_ok(dynmesh_picker_cast_ray(picker, ray, &hit, NULL));
    assert_ok(dynmesh_picker_cast_ray_any(picker, ray, &any, NULL));
    check_on_ray(s, ray, &hit);
    check_on_ray(s, ray, &any);
    check_as_limit(picker, *ray, &hit);
    require(any.found == hit.found);
    vec origin = vec_of(ray->origin);
    vec direction = unit(vec_of(ray->direction));
    if (any.distance < hit.distance) { // a back face that lost a tie
        require(pierced_side(&s->triangles[any.triangle], origin, direction, 0) <= 0);
        assert_near(any.distance, hit.distance, slack(&s->triangles[any.triangle], origin));
    }
    double clear = hit.found ? hit.distance : ray->max_distance > 0 ? ray->max_distance : INFINITY;
    for (const triangle *t = s->triangles; t < s->triangles + s->count; t++) {
        if (length(cross(direction, minus(t->center, origin))) > t->radius) {
            continue;
        }
        int side = pierced_side(t, origin, direction, slack(t, origin));
        if (side > 0 || (side < 0 && !ray->cull_back_faces)) {
            double cosine = dot(front_of(t), direction);
            double distance = dot(front_of(t), minus(t->at[0], origin)) / cosine;
            double doubt = slack(t, origin) / fabs(cosine);
            require(distance < ray->min_distance + doubt || distance > clear - doubt);
        }
    }
    return hit;
}

dynmesh_hit check_closest(const dynmesh_picker *picker, const surface *s, const float *point,
                          float max_distance) {
    dynmesh_hit hit;
    assert_ok(dynmesh_picker_closest_point(picker, point, max_distance, &hit, NULL));
    const triangle *t = check_fields(s, &hit);
    vec from = vec_of(point);
    double clear = max_distance;
    if (t) {
        assert_near(length(minus(from, vec_of(hit.position))), hit.distance, slack(t, from));
        require(hit.distance <= clear);
        clear = hit.distance;
        dynmesh_hit again;
        assert_ok(dynmesh_picker_closest_point(picker, point, hit.distance, &again, NULL));
        require(again.triangle == hit.triangle && again.distance == hit.distance);
    }
    for (t = s->triangles; t < s->triangles + s->count; t++) {
        require(is_spare(t) || is_remote(t, from, clear) ||
                distance_to_point(t, from) > clear - slack(t, from));
    }
    return hit;
}

// ---- Lists -------------------------------------------------------------------------------------

// Checks that a whole list has no repeats, and turns it into a flag for each number. Frees it.
static bool *flags_of(const surface *s, uint32_t *list, dynmesh_list_result found, uint32_t limit) {
    require(found.version == s->snapshot->version);
    require(found.count == found.total && found.count <= limit);
    bool *flags = zeroed(limit, sizeof *flags);
    for (uint32_t i = 0; i < found.count; i++) {
        require(list[i] < limit && !flags[list[i]]);
        flags[list[i]] = true;
    }
    free(list);
    return flags;
}

static void check_listed(bool listed, double distance, double radius, double tolerance) {
    require(listed ? distance <= radius + tolerance : distance > radius - tolerance);
}

static void check_vertices(const dynmesh_picker *picker, const surface *s,
                           const dynmesh_sphere *sphere) {
    uint32_t count = s->snapshot->vertex_count;
    uint32_t *list = zeroed(count, sizeof *list);
    dynmesh_list_result found;
    assert_ok(dynmesh_picker_vertices_in_sphere(picker, sphere, count, list, &found, NULL));
    bool *listed = flags_of(s, list, found, count);
    bool *used = zeroed(count, sizeof *used);
    for (uint32_t corner = 0; corner < 3 * s->count; corner++) {
        used[s->triangles[corner / 3].vertices[corner % 3]] |= !is_spare(&s->triangles[corner / 3]);
    }
    for (uint32_t v = 0; v < count; v++) {
        double distance = length(minus(vec_of(s->positions[v]), vec_of(sphere->center)));
        check_listed(listed[v], used[v] ? distance : INFINITY, sphere->radius,
                     1e-12 * sphere->radius + 1e-60);
    }
    free(listed);
    free(used);
}

uint32_t check_sphere(const dynmesh_picker *picker, const surface *s,
                      const dynmesh_sphere *sphere) {
    uint32_t *list = zeroed(s->count, sizeof *list);
    dynmesh_list_result found;
    assert_ok(dynmesh_picker_triangles_in_sphere(picker, sphere, s->count, list, &found, NULL));
    bool *listed = flags_of(s, list, found, s->count);
    vec center = vec_of(sphere->center);
    for (uint32_t i = 0; i < s->count; i++) {
        const triangle *t = &s->triangles[i];
        if (is_spare(t)) {
            require(!listed[i]);
        } else if (listed[i] || !is_remote(t, center, sphere->radius)) {
            check_listed(listed[i], distance_to_point(t, center), sphere->radius, slack(t, center));
        }
    }
    free(listed);
    check_vertices(picker, s, sphere);
    return found.total;
}

uint32_t check_box(const dynmesh_picker *picker, const surface *s, const dynmesh_bounds *box) {
    uint32_t *list = zeroed(s->count, sizeof *list);
    dynmesh_list_result found;
    assert_ok(dynmesh_picker_triangles_in_box(picker, box, s->count, list, &found, NULL));
    bool *listed = flags_of(s, list, found, s->count);
    for (uint32_t i = 0; i < s->count; i++) {
        const triangle *t = &s->triangles[i];
        double margin = 1e-12 * t->size + 1e-60;
        require((!is_spare(t) && survives_clipping(t, box, listed[i] ? margin : -margin)) ==
                listed[i]);
    }
    free(listed);
    return found.total;
}

static void check_contact(const surface *s, const dynmesh_capsule *capsule,
                          const dynmesh_contact *contact) {
    require(contact->triangle < s->count);
    const triangle *t = &s->triangles[contact->triangle];
    vec a = vec_of(capsule->a);
    vec b = vec_of(capsule->b);
    double tolerance = slack(t, a) + slack(t, b) + 1e-6 * capsule->radius;
    double distance = distance_to_segment(t, a, b);
    assert_int_equal(contact->submesh, submesh_of(s, contact->triangle));
    require(distance <= capsule->radius + tolerance && contact->depth >= 0);
    assert_near(length(vec_of(contact->normal)), 1, 1e-6);
    assert_near(distance_to_point(t, vec_of(contact->position)), 0, tolerance);
    assert_near(distance_to_line(a, b, vec_of(contact->position)), distance, tolerance);
    if (distance > tolerance) {
        assert_near(contact->depth, capsule->radius - distance, tolerance);
    }
    vec push = times(vec_of(contact->normal), contact->depth);
    require(distance_to_segment(t, plus(a, push), plus(b, push)) >= capsule->radius - tolerance);
}

// Whether a triangle's nearest point is on an edge that another triangle, as near or nearer, meets.
static bool is_behind_inner_edge(const surface *s, const triangle *t, vec a, vec b) {
    double tolerance = slack(t, a) + slack(t, b);
    double distance = distance_to_segment(t, a, b);
    for (int c = 0; c < 3; c++) {
        const triangle edge = {.at = {t->at[c], t->at[(c + 1) % 3], t->at[c]}};
        if (distance_to_segment(&edge, a, b) > distance + tolerance) {
            continue;
        }
        for (const triangle *other = s->triangles; other < s->triangles + s->count; other++) {
            if (other != t && !is_remote(other, t->center, t->radius) &&
                distance_to_segment(other, a, b) <= distance + tolerance &&
                distance_to_segment(other, edge.at[0], edge.at[1]) <= 4 * tolerance) {
                return true;
            }
        }
    }
    return false;
}

uint32_t check_capsule(const dynmesh_picker *picker, const surface *s,
                       const dynmesh_capsule *capsule) {
    dynmesh_contact *contacts = zeroed(s->count, sizeof *contacts);
    uint32_t *list = zeroed(s->count, sizeof *list);
    dynmesh_list_result found;
    assert_ok(dynmesh_picker_capsule_contacts(picker, capsule, s->count, contacts, &found, NULL));
    for (uint32_t i = 0; i < found.count; i++) {
        // Of a long list, an even sample.
        if (i % (1 + found.count / 16) == 0) {
            check_contact(s, capsule, &contacts[i]);
        }
        require(i == 0 || contacts[i].depth <= contacts[i - 1].depth);
        list[i] = contacts[i].triangle;
    }
    bool *listed = flags_of(s, list, found, s->count);
    vec a = vec_of(capsule->a);
    vec b = vec_of(capsule->b);
    for (uint32_t i = 0, left_out = 0; i < s->count; i++) {
        const triangle *t = &s->triangles[i];
        if (!listed[i] && !is_spare(t) &&
            distance_to_line(a, b, t->center) <= t->radius + capsule->radius) {
            double depth =
                capsule->radius - distance_to_segment(t, a, b) - slack(t, a) - slack(t, b);
            require(depth < 0 || (found.count && depth <= contacts[0].depth));
            // Of many that are left out, a thinning sample.
            left_out += depth >= 0;
            require(depth < 0 || (left_out & (left_out - 1)) || is_behind_inner_edge(s, t, a, b));
        }
    }
    dynmesh_contact deepest[6];
    dynmesh_list_result some;
    assert_ok(dynmesh_picker_capsule_contacts(picker, capsule, 6, deepest, &some, NULL));
    require(some.total == found.total && some.count == (found.total < 6 ? found.total : 6));
    assert_memory_equal(deepest, contacts, some.count * sizeof *deepest);
    free(listed);
    free(contacts);
    return found.total;
}

// ---- Random queries ----------------------------------------------------------------------------

vec random_vec(rng *r, double size) {
    vec v;
    v.x = random_between(r, -1, 1);
    v.y = random_between(r, -1, 1);
    v.z = random_between(r, -1, 1);
    return times(v, size);
}

static bool check_around(const dynmesh_picker *picker, const surface *s, rng *r, vec target,
                         double size) {
    dynmesh_ray ray = {.cull_back_faces = random_one_in(r, 3)};
    vec back = random_one_in(r, 5) ? (vec){0, size * 3, 0} : random_vec(r, size * 5);
    store(plus(target, back), ray.origin);
    store(times(back, -random_between(r, 0.1F, 2)), ray.direction);
    ray.min_distance = random_one_in(r, 4) ? (float)size * random_between(r, 0, 4) : 0;
    ray.max_distance = random_one_in(r, 4) ? (float)size * random_between(r, 0, 9) : 0;

    dynmesh_capsule capsule = {.radius = (float)size * random_between(r, 0, 1)};
    store(plus(target, random_vec(r, size)), capsule.a);
    store(random_one_in(r, 6) ? vec_of(capsule.a) : plus(target, random_vec(r, size)), capsule.b);
    check_capsule(picker, s, &capsule);
    check_closest(picker, s, random_one_in(r, 3) ? ray.origin : capsule.a,
                  random_one_in(r, 3) ? capsule.radius : FLT_MAX);

    dynmesh_sphere sphere = {.radius = capsule.radius * 2};
    dynmesh_bounds box;
    for (int i = 0; i < 3; i++) {
        sphere.center[i] = capsule.b[i];
        box.min[i] = fminf(capsule.a[i], capsule.b[i]);
        box.max[i] = fmaxf(capsule.a[i], capsule.b[i]);
    }
    check_sphere(picker, s, &sphere);
    check_box(picker, s, &box);
    return check_ray(picker, s, &ray).found;
}

uint32_t check_queries(const dynmesh_picker *picker, const surface *s, rng *r, uint32_t rounds) {
    uint32_t hits = 0;
    for (uint32_t i = 0; i < rounds; i++) {
        const triangle *t = &s->triangles[random_below(r, s->count)];
        vec target = between(t->at[0], t->at[1], random_between(r, 0, 1));
        target = between(target, t->at[2], random_between(r, 0, 1));
        double size = t->radius > 1e-30 ? t->radius : t->size > 1e-30 ? t->size / 10 : 1;
        hits += check_around(picker, s, r, target, size);
    }
    return hits;
}
