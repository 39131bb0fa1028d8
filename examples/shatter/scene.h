// Objects that break and fall. Points and directions are in the world's space.
#ifndef SHATTER_SCENE_H
#define SHATTER_SCENE_H

#include <dynmesh/gpu.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct scene scene;

// GROUND cannot be cut. What is ROOTED stands still, as do its pieces that reach the ground.
typedef enum footing { GROUND, ROOTED, LOOSE } footing;

typedef struct scene_totals {
    uint32_t objects; // without the ground
    uint32_t loose;
    uint32_t open;
    double volume;
    double height; // of the loose objects' common centre of mass
} scene_totals;

// Exits with the library's message unless `status` is DYNMESH_OK.
void require(dynmesh_status status, const dynmesh_error *error);

scene *scene_create(dynmesh_gpu *gpu);
void scene_destroy(scene *self);

// Takes the mesh over. `inside` is the tag of its caps.
void scene_add(scene *self, dynmesh_mesh *mesh, footing stands, uint32_t inside);

// Each acts on the first object along the ray, as one undo step. A slice's plane holds the ray.
void scene_shoot(scene *self, const float *from, const float *direction);
void scene_slice(scene *self, const float *from, const float *direction, const float *normal);
void scene_smash(scene *self, const float *from, const float *direction);
void scene_undo(scene *self, bool redo);

void scene_step(scene *self, float seconds);
void scene_draw(scene *self, void (*draw)(void *, const dynmesh_drawable *, const float *matrix),
                void *user);
scene_totals scene_measure(scene *self);

#ifdef __cplusplus
}
#endif

#endif
