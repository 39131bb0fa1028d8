// Asks a picker, and fails the test unless trying every triangle agrees. Answers within a few
// roundings of the boundary may go either way.
#ifndef TESTS_QUERY_BRUTE_H
#define TESTS_QUERY_BRUTE_H

#include "reference.h"
#include "support/random.h"
#include "support/test.h"

#define assert_near(actual, expected, tolerance)                                                   \
    (fabs((double)(actual) - (expected)) <= (tolerance)                                            \
         ? (void)0                                                                                 \
         : FAIL("%s is %.9g, not %.9g", #actual, (double)(actual), (double)(expected)))

// One version, decoded.
typedef struct surface {
    const dynmesh_snapshot *snapshot;
    float (*positions)[3];
    triangle *triangles;
    uint32_t count;
} surface;

surface surface_of(dynmesh_mesh *mesh);
void surface_free(surface *s);

static inline bool is_spare(const triangle *t) {
    return t->vertices[0] == t->vertices[1] && t->vertices[0] == t->vertices[2];
}

vec random_vec(rng *r, double size);

dynmesh_hit check_ray(const dynmesh_picker *picker, const surface *s, const dynmesh_ray *ray);
dynmesh_hit check_closest(const dynmesh_picker *picker, const surface *s, const float *point,
                          float max_distance);
// These return how many triangles were found.
uint32_t check_sphere(const dynmesh_picker *picker, const surface *s, const dynmesh_sphere *sphere);
uint32_t check_box(const dynmesh_picker *picker, const surface *s, const dynmesh_bounds *box);
uint32_t check_capsule(const dynmesh_picker *picker, const surface *s,
                       const dynmesh_capsule *capsule);

// Every kind of query, `rounds` times, around random triangles. Returns how many rays hit.
uint32_t check_queries(const dynmesh_picker *picker, const surface *s, rng *r, uint32_t rounds);

#endif
