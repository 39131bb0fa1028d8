// Seeded rays, and the picker's side of a comparison.
#ifndef TESTS_BENCH_PICKING_H
#define TESTS_BENCH_PICKING_H

#include "geometry.h"
#include "harness.h"

#include <dynmesh/query.h>

// Directions have length 1. Give each array back with free.
// From above at a slant, 20 to 70 degrees down, at points all over a terrain.
dynmesh_ray *rays_over_terrain(uint32_t side, size_t count);
// From all round a model, at points near its triangles.
dynmesh_ray *rays_around_model(const geometry *model, size_t count);

typedef struct ray_answer {
    uint32_t triangle; // DYNMESH_NONE for a miss
    float distance;
} ray_answer;

// Casts rays one at a time, at a picker or at a peer.
typedef void ray_caster(const void *index, const dynmesh_ray *rays, size_t count,
                        ray_answer *answers);
ray_caster picker_cast;

// Whether both missed, or both hit at one distance but for rounding.
bool answers_agree(ray_answer a, ray_answer b);

dynmesh_picker *picker_build(dynmesh_mesh *mesh);
void picker_follow(dynmesh_picker *picker, dynmesh_mesh *mesh);

#define RACE_RAYS ((size_t)1 << 17)

typedef struct ray_race {
    double ns[2];     // a ray
    double hit_share; // in percent
} ray_race;

// Times RACE_RAYS rays on a picker and on another index. Ends the program if their answers differ
// more often than grazing explains.
ray_race race_rays(const dynmesh_ray *rays, const dynmesh_picker *picker, ray_caster *cast,
                   const void *other);

#endif
