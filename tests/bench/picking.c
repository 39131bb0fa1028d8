#include "picking.h"

#include "support/random.h"

#include <math.h>
#include <stdlib.h>

#define DEGREE 0.017453293F
#define RACE_ROUNDS 15
#define RAYS_A_ROUND (RACE_RAYS / (RACE_ROUNDS + 1)) // so that each ray is cast once

static dynmesh_ray aim(const float *target, float heading, float rise, float distance) {
    dynmesh_ray ray = {.direction = {cosf(heading) * sqrtf(1 - rise * rise), rise,
                                     sinf(heading) * sqrtf(1 - rise * rise)}};
    for (int axis = 0; axis < 3; axis++) {
        ray.origin[axis] = target[axis] - distance * ray.direction[axis];
    }
    return ray;
}

dynmesh_ray *rays_over_terrain(uint32_t side, size_t count) {
    dynmesh_ray *rays = bench_allocate(count * sizeof *rays);
    rng random = {2};
    for (size_t i = 0; i < count; i++) {
        float target[3] = {0};
        target[0] = random_between(&random, 0, (float)(side - 1));
        target[2] = random_between(&random, 0, (float)(side - 1));
        float heading = random_between(&random, 0, 360 * DEGREE);
        float rise = -sinf(random_between(&random, 20 * DEGREE, 70 * DEGREE));
        rays[i] = aim(target, heading, rise, (float)side / 2);
    }
    return rays;
}

dynmesh_ray *rays_around_model(const geometry *model, size_t count) {
    dynmesh_bounds box;
    bench_require(geometry_scan(model, &box));
    float size =
        hypotf(hypotf(box.max[0] - box.min[0], box.max[1] - box.min[1]), box.max[2] - box.min[2]);
    dynmesh_ray *rays = bench_allocate(count * sizeof *rays);
    rng random = {2};
    for (size_t i = 0; i < count; i++) {
        uint32_t corner = random_below(&random, model->index_count);
        const float *near = geometry_vertex(model, model->indices[corner]);
        float target[3];
        for (int axis = 0; axis < 3; axis++) {
            target[axis] = near[axis] + size * random_between(&random, -0.01F, 0.01F);
        }
        float heading = random_between(&random, 0, 360 * DEGREE);
        rays[i] = aim(target, heading, random_between(&random, -1, 1), size);
    }
    return rays;
}

void picker_cast(const void *index, const dynmesh_ray *rays, size_t count, ray_answer *answers) {
    for (size_t i = 0; i < count; i++) {
        dynmesh_hit hit;
        bench_ok(dynmesh_picker_cast_ray(index, &rays[i], &hit, NULL));
        answers[i] = (ray_answer){hit.triangle, hit.distance};
    }
}

bool answers_agree(ray_answer a, ray_answer b) {
    if (a.triangle == DYNMESH_NONE || b.triangle == DYNMESH_NONE) {
        return a.triangle == b.triangle;
    }
    return fabsf(a.distance - b.distance) <= 2e-5F * a.distance;
}

dynmesh_picker *picker_build(dynmesh_mesh *mesh) {
    dynmesh_picker *picker;
    bench_ok(dynmesh_picker_create(NULL, &picker, NULL));
    picker_follow(picker, mesh);
    return picker;
}

void picker_follow(dynmesh_picker *picker, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    bench_ok(dynmesh_picker_sync(picker, now, NULL, NULL));
    dynmesh_release(now);
}

typedef struct ray_work {
    ray_caster *cast;
    const void *index;
    const dynmesh_ray *rays;
    ray_answer *answers;
    size_t done;
} ray_work;

static void cast_next(void *context) {
    ray_work *w = context;
    bench_require(w->done + RAYS_A_ROUND <= RACE_RAYS);
    w->cast(w->index, w->rays + w->done, RAYS_A_ROUND, w->answers + w->done);
    w->done += RAYS_A_ROUND;
}

ray_race race_rays(const dynmesh_ray *rays, const dynmesh_picker *picker, ray_caster *cast,
                   const void *other) {
    ray_answer *answers = bench_allocate(2 * RACE_RAYS * sizeof *answers);
    ray_work ours = {picker_cast, picker, rays, answers, 0};
    ray_work theirs = {cast, other, rays, answers + RACE_RAYS, 0};
    bench_step t[] = {{.run = cast_next, .context = &ours, .runs = 1},
                      {.run = cast_next, .context = &theirs, .runs = 1}};
    bench_race_steps(t, COUNT_OF(t), RACE_ROUNDS);
    size_t hits = 0;
    size_t disputes = 0;
    for (size_t i = 0; i < RACE_RAYS; i++) {
        hits += ours.answers[i].triangle != DYNMESH_NONE;
        disputes += !answers_agree(ours.answers[i], theirs.answers[i]);
    }
    free(answers);
    if (disputes > RACE_RAYS / 10000) {
        bench_fail("two indexes disagree on %zu of %zu rays", disputes, RACE_RAYS);
    }
    size_t each = RAYS_A_ROUND;
    return (ray_race){{1e3 * t[0].us / (double)each, 1e3 * t[1].us / (double)each},
                      100.0 * (double)hits / (double)RACE_RAYS};
}
