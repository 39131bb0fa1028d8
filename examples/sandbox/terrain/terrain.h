// The ground around the player: a dynmesh_world that follows the document.
#ifndef EXAMPLES_SANDBOX_TERRAIN_H
#define EXAMPLES_SANDBOX_TERRAIN_H

#include "document.h"

#include <dynmesh/world.h>

typedef struct terrain terrain;

typedef struct terrain_desc {
    document *source; // must outlive it, as must the gpu
    dynmesh_gpu *gpu; // or NULL. The caller flushes it.
    uint32_t radius;  // in tiles
    uint32_t thread_count;
} terrain_desc;

// NULL on failure.
terrain *terrain_create(const terrain_desc *desc);
void terrain_destroy(terrain *self);

// Once a frame. Edits of heightfield tiles are committed inside it, and others when a worker
// has rebuilt them.
bool terrain_update(terrain *self, vec3s eye);

// For dynmesh_world_visible and the counters. Its chunk (x, 0, z) is tile (x, z).
dynmesh_world *terrain_world(const terrain *self);

typedef struct terrain_change {
    tile at;
    bool gone;             // the tile has left the range
    dynmesh_bounds region; // otherwise, where its mesh has changed, in the world
} terrain_change;

// What the last update committed or dropped, in order. Valid until the next.
const terrain_change *terrain_changes(const terrain *self, uint32_t *count);

// ---- Asking the committed meshes ---------------------------------------------------------------

typedef enum terrain_answer { TERRAIN_MISS, TERRAIN_HIT, TERRAIN_NOT_READY } terrain_answer;

typedef struct terrain_hit {
    vec3s position;
    vec3s normal; // interpolated from the vertices, so that it turns smoothly
    float distance;
    bool on_surface; // on the heightfield, rather than in a cave or on built rock
} terrain_hit;

// `reach` is above 0.
terrain_answer terrain_cast(terrain *self, vec3s origin, vec3s direction, float reach,
                            terrain_hit *hit);

// The floor for something at `point`: the one above if that is inside rock, otherwise the one
// below. With `on_surface` it starts from the heightfield, whatever point.y is.
terrain_answer terrain_floor(terrain *self, vec3s point, bool on_surface, terrain_hit *hit);

// Up to `capacity` contacts, deepest first. The capsule and the contacts are in the world.
terrain_answer terrain_contacts(terrain *self, const dynmesh_capsule *capsule, uint32_t capacity,
                                dynmesh_contact *contacts, uint32_t *count);

#endif
