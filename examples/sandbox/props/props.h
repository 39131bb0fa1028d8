// The props near the player, as they stand on the terrain's committed meshes.
#ifndef EXAMPLES_SANDBOX_PROPS_H
#define EXAMPLES_SANDBOX_PROPS_H

#include "catalog.h"
#include "terrain.h"

enum { PROP_CELL_SIDE = 8 }; // of the spatial hash. No collider reaches beyond the next cell.

// A prop on the ground. A preview is one too.
typedef struct standing_prop {
    prop record;
    uint32_t model;        // in the catalog
    mat4s transform;       // from the model to the world
    dynmesh_bounds bounds; // in the world
    dynmesh_capsule
        collider;  // in the world: a sphere if its ends coincide, and none if its radius is 0
    bool walkable; // the collider can be stood on
} standing_prop;

typedef struct props props;

// All three must outlive it. Create it before the first terrain_update. NULL on failure.
props *props_create(document *source, terrain *ground, const catalog *models);
void props_destroy(props *self);

// After each terrain_update. Takes in the props that were edited, and grounds again those in the
// regions that the terrain changed, and no others.
void props_update(props *self);

// How a prop would stand. Every placed prop goes through this too. False if the ground is not
// ready.
bool props_stand(props *self, const prop *record, standing_prop *result);

// These lend pointers that last until the next update.

// The nearest prop that a ray meets within `reach`, or NULL. `direction` has length 1.
const standing_prop *props_pick(props *self, vec3s origin, vec3s direction, float reach);

// The prop with this id in the tile of `position`, or NULL.
const standing_prop *props_find(const props *self, vec3s position, uint32_t id);

typedef void props_visitor(void *user, const standing_prop *item);

// Those in the 3 by 3 cells around a point.
void props_visit_near(const props *self, vec3s point, props_visitor *visitor, void *user);

// Those whose bounds a frustum sees, in the world.
void props_visit_visible(const props *self, const dynmesh_frustum *frustum, props_visitor *visitor,
                         void *user);

typedef struct props_counters {
    uint64_t standing;
    uint64_t groundings; // in all, previews aside
} props_counters;

props_counters props_get_counters(const props *self);

#endif
