// Finds a triangle's submesh quickly, even if the submeshes overlap or are out of order.
#ifndef DYNMESH_SURFACE_SUBMESHES_H
#define DYNMESH_SURFACE_SUBMESHES_H

#include "../base/memory.h"

// Triangles for which one submesh is the first that holds them. Never empty.
typedef struct dm_submesh_span {
    uint32_t first, end;
    uint32_t submesh;
} dm_submesh_span;

// All zero is a map of no submeshes.
typedef struct dm_submesh_map {
    dm_submesh_span *spans; // in order, and disjoint
    uint32_t count;
    size_t capacity;
    // The committed submeshes that it was filled from. `mesh_id` is 0 for any others.
    uint64_t mesh_id;
    uint64_t submeshes_version;
} dm_submesh_map;

static inline bool dm_maps_submeshes_of(const dm_submesh_map *map, const dynmesh_snapshot *mesh) {
    return map->mesh_id == mesh->mesh_id && map->submeshes_version == mesh->submeshes_version;
}

static inline size_t dm_submesh_map_size(const dm_submesh_map *map) {
    return map->capacity * sizeof *map->spans;
}

// Makes room to fill the map from these submeshes. Its answers stay as they were.
bool dynmesh__reserve_submesh_map(const dynmesh_allocator *allocator, dm_submesh_map *map,
                                  const dynmesh_submesh *submeshes, uint32_t count);

// `owner` is the snapshot that has these submeshes, or NULL if an edit has set them.
void dynmesh__fill_submesh_map(dm_submesh_map *map, const dynmesh_submesh *submeshes,
                               uint32_t count, const dynmesh_snapshot *owner);

// The first submesh that holds a triangle, or DYNMESH_NONE.
uint32_t dynmesh__find_submesh(const dm_submesh_map *map, uint32_t triangle);

// The first of the map's submeshes that overlaps an earlier one, or DYNMESH_NONE.
uint32_t dynmesh__find_overlap(const dm_submesh_map *map, const dynmesh_submesh *submeshes,
                               uint32_t count);

#endif
