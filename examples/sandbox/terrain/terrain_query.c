// Rays, floors and contacts against the terrain's committed meshes.
#include "mesher.h"
#include "support.h"
#include "terrain_tile.h"

#include <dynmesh/surface.h>
#include <stdlib.h>

#define SURFACE_DEPTH 0.1F // ground this near the heightfield counts as part of it

// A question that makes no sense has no answer, and any other failure may pass.
static terrain_answer answer_for(dynmesh_status status, bool found) {
    if (status != DYNMESH_OK && status != DYNMESH_BAD_ARGUMENT) {
        return TERRAIN_NOT_READY;
    }
    return status == DYNMESH_OK && found ? TERRAIN_HIT : TERRAIN_MISS;
}

static terrain_answer cast(terrain *self, const double start[3], vec3s direction, float reach,
                           dynmesh_world_hit *found) {
    const dynmesh_ray ray = {.direction = {direction.x, direction.y, direction.z},
                             .max_distance = reach,
                             .skip_grazes = true}; // so that a back face means a start in rock
    *found = (dynmesh_world_hit){0};
    const dynmesh_status status =
        dynmesh_world_cast_ray(terrain_world(self), start, &ray, found, NULL);
    return answer_for(status, found->local.found);
}

static terrain_hit describe(const terrain *self, const dynmesh_world_hit *found) {
    const dynmesh_snapshot *mesh =
        dynmesh_acquire(dynmesh_world_find(terrain_world(self), found->coord).mesh);
    const dynmesh_hit *local = &found->local;
    vec4s normal = glms_vec4_zero();
    dynmesh_interpolate_attribute(mesh, 0, local->vertices, local->weights, 3, normal.raw, NULL);
    terrain_hit hit = {.normal = glms_vec3(normal), .distance = (float)found->distance};
    const ground_vertex *vertices = mesh->vertices[0];
    float depth = 0;
    for (int i = 0; i < 3; i++) {
        hit.position.raw[i] = (float)found->position[i];
        depth += local->weights[i] * (float)vertices[local->vertices[i]].depth;
    }
    dynmesh_release(mesh);
    hit.on_surface = fabsf(depth) * GROUND_DEPTH_RANGE / INT16_MAX < SURFACE_DEPTH;
    return hit;
}

terrain_answer terrain_cast(terrain *self, vec3s origin, vec3s direction, float reach,
                            terrain_hit *hit) {
    const double start[3] = {origin.x, origin.y, origin.z};
    dynmesh_world_hit found;
    const terrain_answer answer = cast(self, start, direction, reach, &found);
    if (answer == TERRAIN_HIT) {
        *hit = describe(self, &found);
    }
    return answer;
}

// ---- Floors ------------------------------------------------------------------------------------

static bool sample_height(const terrain *self, float x, float z, float *height) {
    const tile at = tile_at(x, z);
    const terrain_tile *loaded = terrain_find_tile(self, at);
    if (loaded == NULL) {
        return false;
    }
    const vec3s *samples = loaded->heights->vertices[0];
    *height = samples[(((int)z - (at.z * TILE_SIDE)) * TILE_SIDE) + (int)x - (at.x * TILE_SIDE)].y;
    return true;
}

// Moves a point onto the heightfield, whose cells are cut from their low corner to their high one.
static bool move_to_heightfield(const terrain *self, vec3s *point) {
    const float x = floorf(point->x);
    const float z = floorf(point->z);
    const float u = point->x - x;
    const float v = point->z - z;
    float low = 0;
    float side = 0;
    float high = 0;
    if (!sample_height(self, x, z, &low) || !sample_height(self, x + 1, z + 1, &high) ||
        !sample_height(self, u > v ? x + 1 : x, u > v ? z : z + 1, &side)) {
        return false;
    }
    point->y = low + ((side - low) * glm_max(u, v)) + ((high - side) * glm_min(u, v));
    return true;
}

terrain_answer terrain_floor(terrain *self, vec3s point, bool on_surface, terrain_hit *hit) {
    if (!(fabsf(point.x) < 2 * WORLD_REACH && fabsf(point.z) < 2 * WORLD_REACH)) {
        return TERRAIN_MISS;
    }
    if (on_surface && !move_to_heightfield(self, &point)) {
        return TERRAIN_NOT_READY;
    }
    double start[3] = {point.x, glm_clamp(point.y, -TERRAIN_CEILING, TERRAIN_CEILING), point.z};
    const float reach = 3 * TERRAIN_CEILING;
    dynmesh_world_hit found;
    terrain_answer answer = cast(self, start, (vec3s){{0, 1, 0}}, reach, &found);
    const bool in_rock = answer == TERRAIN_HIT && found.local.normal[1] > 0;
    if (answer != TERRAIN_NOT_READY && !in_rock) {
        // The rays overlap, in air, so that a floor right at the point cannot slip between them.
        start[1] += answer == TERRAIN_HIT ? fmin(found.distance / 2, 1) : 1;
        answer = cast(self, start, (vec3s){{0, -1, 0}}, reach, &found);
    }
    if (answer == TERRAIN_HIT) {
        *hit = describe(self, &found);
        hit->position.x = point.x;
        hit->position.z = point.z;
        hit->distance = fabsf(hit->position.y - point.y);
    }
    return answer;
}

// ---- Contacts ----------------------------------------------------------------------------------

terrain_answer terrain_contacts(terrain *self, const dynmesh_capsule *capsule, uint32_t capacity,
                                dynmesh_contact *contacts, uint32_t *count) {
    enum { FEW = 64 };
    dynmesh_world_contact few[FEW];
    dynmesh_world_contact *room = capacity <= FEW ? few : allocate(capacity, sizeof(*room));
    const double origin[3] = {0, 0, 0};
    dynmesh_list_result found = {0};
    const dynmesh_status status = dynmesh_world_capsule_contacts(
        terrain_world(self), origin, capsule, capacity, room, &found, NULL);
    *count = found.count;
    for (uint32_t i = 0; i < found.count; i++) {
        contacts[i] = room[i].contact;
    }
    if (room != few) {
        free(room);
    }
    return answer_for(status, found.total > 0);
}
