// A mesh, its versions and its spares.
//
// 1. `current` is replaced only by a commit, under the lock, and readers count their reference
//    under the same lock. Nothing slower than moving pointers happens under it.
// 2. An array that no version refers to is a spare, or belongs to one edit.
// 3. The mesh's memory outlives its handle: each published version and open edit refers to it.
#ifndef DYNMESH_MESH_MESH_H
#define DYNMESH_MESH_MESH_H

#include "../base/system.h"
#include "array.h"
#include "layout.h"

typedef struct dm_version {
    dynmesh_snapshot snapshot; // first, so that each pointer converts to the other
    dynmesh_mesh *mesh;
    struct dm_version *next;              // among the idle ones
    dm_array *arrays[DYNMESH_MAX_ARRAYS]; // NULL if empty
    dynmesh_submesh *submeshes;
    uint32_t submesh_capacity;
    dm_atomic references;
    uint32_t highest_index; // so that cutting the vertex count needs no scan
} dm_version;

// The counts that a reserve asked to keep room for.
typedef struct dm_room {
    uint32_t vertices;
    uint32_t indices;
} dm_room;

struct dynmesh_mesh {
    dm_atomic64 version; // of `current`, for polling without the lock
    dm_atomic references;
    dm_atomic followers; // the owner is one, until it destroys the mesh

    // Fixed.
    dynmesh_allocator allocator; // the host's; allocate through dynmesh__counted_allocator
    uint32_t max_spares;
    uint8_t isa;
    uint8_t index_format; // as created, which is how every rebuild starts
    bool checking;

    // Under the lock.
    bool closed;
    bool editing; // a partial edit is open
    dm_lock lock;
    uint32_t holds;  // how often the dynmesh_acquire_all that has the lock lists this mesh
    uint16_t edited; // a bit per array that a partial edit has drafted: these keep spares
    bool keeps_idle; // a partial edit has begun, so edits and versions are kept for reuse
    dm_version *current;
    uint64_t edits_begun;
    uint64_t rebuild_landed;  // its number among those begun
    uint64_t rebuilds_passed; // how many had begun when a partial edit last made a version
    dm_room room;
    dm_array *spares[DYNMESH_MAX_ARRAYS]; // newest first
    dm_version *idle_versions;
    dynmesh_edit *idle_edit;
    uint64_t bytes_held;
    uint64_t allocations;
    uint64_t refusals;
    dm_work work;
};

// Visits the arrays that a snapshot's layout can have: its streams, then the indices.
// NOLINTBEGIN(bugprone-macro-parentheses): `slot` is a name to declare
#define DM_EACH_SLOT(slot, snapshot)                                                               \
    for (uint32_t slot = 0; (slot) < DYNMESH_MAX_ARRAYS;                                           \
         (slot) = (slot) + 1 == (snapshot)->stream_count ? DYNMESH_INDICES : (slot) + 1)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t dm_room_in(dm_room room, uint32_t slot) {
    return slot == DYNMESH_INDICES ? room.indices : room.vertices;
}

// A snapshot is const to its holders, but its count of references is not.
static inline dm_version *dm_version_of(const dynmesh_snapshot *snapshot) {
    union {
        const dynmesh_snapshot *held;
        dm_version *own;
    } pointer = {snapshot};
    return pointer.own;
}

// ---- mesh.c ----

// Gives back a reference to the mesh's memory.
void dynmesh__mesh_release(dynmesh_mesh *mesh);

// ---- counted.c ----

// Allocates through the host's allocator, and keeps the mesh's counters.
dynmesh_allocator dynmesh__counted_allocator(dynmesh_mesh *mesh);

// Makes room in an unpublished version for `count` submeshes, losing those that it has.
bool dynmesh__reserve_submeshes(dm_version *version, uint32_t count);

// ---- spares.c ----

// What was found to be unwanted under the lock, to be freed outside it.
typedef struct dm_garbage {
    dm_array *arrays;
    dm_version *versions;
    dynmesh_edit *edit;
} dm_garbage;

// Under the lock: offers an array or a version for reuse, and drops whatever is not worth keeping.
void dynmesh__shelve_array(dynmesh_mesh *mesh, dm_array *array, dm_garbage *garbage);
void dynmesh__shelve_version(dynmesh_mesh *mesh, dm_version *version, dm_garbage *garbage);
void dynmesh__prune_spares(dynmesh_mesh *mesh, uint32_t slot, dm_garbage *garbage);

void dynmesh__free_garbage(dynmesh_mesh *mesh, const dm_garbage *garbage);

// The newest spare with room for `needed` elements, or NULL. A rebuild takes none that is far too
// large, since a rebuilt mesh may keep its arrays for good.
dm_array *dynmesh__take_spare(dynmesh_mesh *mesh, uint32_t slot, uint32_t stride, uint32_t needed,
                              bool partial);

// An idle version or a new one, or NULL. It refers to no array.
dm_version *dynmesh__take_version(dynmesh_mesh *mesh);

// Whether an array is far larger than `count` elements need.
static inline bool dm_is_oversized(const dm_array *array, uint32_t count) {
    return (uint64_t)array->capacity * array->stride > (uint64_t)count * array->stride * 4 + 16384;
}

#endif
