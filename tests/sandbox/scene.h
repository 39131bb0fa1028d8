// A sandbox with no GPU and no threads, so that every run is the same.
#ifndef TESTS_SANDBOX_SCENE_H
#define TESTS_SANDBOX_SCENE_H

#include "land.h"
#include "props.h"
#include "support/test.h"

// Unlike cmocka's, it is absolute, and fails on NaN.
#define assert_near(actual, expected, tolerance)                                                   \
    (fabsf((actual) - (expected)) <= (tolerance)                                                   \
         ? (void)0                                                                                 \
         : FAIL("%s is %g, not %g", #actual, (double)(actual), (double)(expected)))

typedef struct scene {
    document *source;
    terrain *ground;
    props *things;
    vec3s eye;
    uint32_t placed; // for ids, which start above the land's
} scene;

// The generated models, which last from the group's setup to its teardown.
int scene_setup(void **state);
int scene_teardown(void **state);
const catalog *scene_models(void);

// Settled, with `radius` tiles around the eye.
scene scene_open(vec3s eye, uint32_t radius);
void scene_close(scene *self);

void scene_update(scene *self);

// Updates until every mesh is up to date.
void scene_settle(scene *self);

// These run commands, which must succeed, and settle.
void scene_run(scene *self, command order);
void scene_brush(scene *self, command_kind kind, vec3s at, float radius, int dabs);
void scene_shape(scene *self, command_kind kind, vec3s at, float radius);
prop scene_place(scene *self, prop record); // gives it with its id

// One that rides on the heightfield.
prop prop_named(const char *name, vec3s at, float scale);

// It must be standing.
standing_prop scene_find(const scene *self, prop record);

// The top of the terrain, by a ray from the sky.
vec3s scene_top(scene *self, vec3s at);

static inline vec3s moved(vec3s point, float x, float y, float z) {
    return glms_vec3_add(point, (vec3s){{x, y, z}});
}

static inline float level_distance(vec3s a, vec3s b) {
    return hypotf(a.x - b.x, a.z - b.z);
}

#endif
