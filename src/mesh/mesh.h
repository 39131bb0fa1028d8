// A mesh, its versions and its spares.
//
// 1. `current` is replaced only by a commit, under the lock, and readers count their reference
//    under the same lock. Nothing slower than moving pointers happens under it.
// 2. An array that no version refers to is a spare, or belongs to one edit.
// 3. The mesh's memory outlives its handle: each published version and open edit refers to it.
// 4. A version record that only the mesh refers to may be changed under the lock, since nobody can
//    be reading it.
#ifndef DYNMESH_MESH_MESH_H
#define DYNMESH_MESH_MESH_H

#include "../base/system.h"
#include "array.h"
#include "layout.h"
#include "watch.h"

// A version's arrays: the streams, the indices, and the submeshes.
#define DM_SLOTS (DYNMESH_SUBMESHES + 1U)

// What is kept for each array has no place for the streams that a mesh lacks.
static inline uint32_t dm_place_of(uint32_t slot) {
    return slot < DYNMESH_INDICES ? slot + 2 : slot - DYNMESH_INDICES;
}

static inline size_t dm_place_count(uint32_t stream_count) {
    return (size_t)stream_count + 2;
}

static inline bool dm_has_slot(const dynmesh_snapshot *snapshot, uint32_t slot) {
    return slot < snapshot->stream_count || slot == DYNMESH_INDICES || slot == DYNMESH_SUBMESHES;
}

#define DM_USUAL_SPARES 3U
#define DM_MOST_SPARES 64U

typedef struct dm_version {
    dynmesh_snapshot snapshot; // first, so that each pointer converts to the other
    dm_atomic references;
    uint32_t highest_index; // so that cutting the vertex count needs no scan
    union {
        dynmesh_mesh *mesh;
        struct dm_version *next; // among the idle ones
    };
    dm_array *arrays[]; // by dm_place_of; NULL if empty
} dm_version;

// The counts that a reserve asked to keep room for.
typedef struct dm_room {
    uint32_t vertices;
    uint32_t indices;
} dm_room;

struct dynmesh_mesh {
    dynmesh_allocator allocator; // the host's; allocate through dynmesh__counted_allocator

    // Under the lock, and seldom used.
    uint64_t rebuild_landed; // its number among those begun
    uint64_t bytes_held;
    uint64_t allocations;
    uint64_t refusals;

    dm_atomic64 version; // of `current`, for polling without the lock
    dm_atomic followers; // the owner is one, until it destroys the mesh

    // Fixed.
    uint8_t isa;
    uint8_t index_format; // as created, which is how every rebuild starts
    uint8_t stream_count;
    bool checking;

    // Under the lock.
    dm_lock lock;
    uint32_t references;
    dm_version *current;
    dm_watcher *watchers;
    uint32_t max_spares;
    uint16_t edited;     // a bit per array that a partial edit has drafted: these keep spares
    uint8_t turned_away; // spares that were freed only for want of a place
    bool spares_adapt;   // max_spares is the default, and may rise
    bool closed;
    bool editing;    // a partial edit is open
    bool keeps_idle; // a partial edit has begun, so edits and versions are kept for reuse
    uint32_t holds;  // how often the dynmesh_acquire_all that has the lock lists this mesh
    dm_room room;
    uint64_t edits_begun;
    uint64_t rebuilds_passed; // how many had begun when a partial edit last made a version
    dm_work work;
    dm_version *idle_versions;
    dynmesh_edit *idle_edit;
    dm_array *spares[]; // by dm_place_of; newest first
};

static inline size_t dm_mesh_size(uint32_t stream_count) {
    return sizeof(dynmesh_mesh) + dm_place_count(stream_count) * sizeof(dm_array *);
}

static inline size_t dm_version_size(const dynmesh_mesh *mesh) {
    return sizeof(dm_version) + dm_place_count(mesh->stream_count) * sizeof(dm_array *);
}

// These visit a mesh's or a snapshot's streams and indices, and the second its submeshes too.
// NOLINTBEGIN(bugprone-macro-parentheses): `slot` is a name to declare
#define DM_EACH_SLOT_BELOW(slot, owner, end)                                                       \
    for (uint32_t slot = 0; (slot) < (end);                                                        \
         (slot) = (slot) + 1 == (owner)->stream_count ? DYNMESH_INDICES : (slot) + 1)
#define DM_EACH_SLOT(slot, owner) DM_EACH_SLOT_BELOW(slot, owner, DYNMESH_MAX_ARRAYS)
#define DM_EACH_ARRAY(slot, owner) DM_EACH_SLOT_BELOW(slot, owner, DM_SLOTS)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t dm_slot_stride(const dynmesh_layout *layout, uint32_t slot) {
    return slot == DYNMESH_SUBMESHES ? (uint32_t)sizeof(dynmesh_submesh) : dm_stride(layout, slot);
}

// Among thousands of small meshes each is cold, and a commit mostly waits for memory. These start
// loading all that it is about to need, so that it waits once for each level of pointers.
static inline void dm_prefetch_mesh(const dynmesh_mesh *mesh) {
    dm_prefetch(&mesh->version, (size_t)3 * DM_CACHE_LINE);
}

// All but its layout's attributes.
static inline void dm_prefetch_version(const dm_version *version) {
    if (version) {
        dm_prefetch(version, offsetof(dynmesh_snapshot, layout.attributes) + DM_CACHE_LINE - 1);
        dm_prefetch(&version->snapshot.shaded_version, (size_t)2 * DM_CACHE_LINE);
    }
}

// Its header, and its `size` bytes of elements if they are few.
static inline void dm_prefetch_array(const dm_array *array, size_t size) {
    if (array) {
        dm_prefetch(array, DM_CACHE_LINE + (size <= 2048 ? size : 0));
    }
}

// Under the lock, once `current` is the new version.
static inline void dm_announce_version(dynmesh_mesh *mesh) {
    dm_atomic64_store(&mesh->version, mesh->current->snapshot.version);
    if (mesh->watchers) {
        dynmesh__tell_watchers(mesh->watchers);
    }
}

static inline uint32_t dm_room_in(dm_room room, uint32_t slot) {
    return slot < DYNMESH_INDICES ? room.vertices : slot == DYNMESH_INDICES ? room.indices : 0;
}

// A snapshot is const to its holders, but its count of references is not.
static inline dm_version *dm_version_of(const dynmesh_snapshot *snapshot) {
    union {
        const dynmesh_snapshot *held;
        dm_version *own;
    } pointer = {snapshot};
    return pointer.own;
}

// ---- counted.c ----

// Allocates through the host's allocator, and keeps the mesh's counters.
dynmesh_allocator dynmesh__counted_allocator(dynmesh_mesh *mesh);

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

// Under the lock: shelves a version that has lost its last reference, and its arrays.
void dynmesh__retire_version(dynmesh_mesh *mesh, dm_version *version, dm_garbage *garbage);

void dynmesh__free_garbage(dynmesh_mesh *mesh, const dm_garbage *garbage);

// Under the lock: the newest spare with room for `needed` elements, or NULL. A rebuild takes none
// that is far too large, since a rebuilt mesh may keep its arrays for good.
dm_array *dynmesh__take_spare(dynmesh_mesh *mesh, uint32_t slot, uint32_t stride, uint32_t needed,
                              bool partial);

// With the id and layout of `like`, or NULL.
dm_version *dynmesh__create_version(dynmesh_mesh *mesh, const dynmesh_snapshot *like);

// Under the lock. NULL if there is none.
static inline dm_version *dm_take_idle_version(dynmesh_mesh *mesh) {
    dm_version *version = mesh->idle_versions;
    if (version) {
        mesh->idle_versions = version->next;
        version->mesh = mesh;
    }
    return version;
}

// Whether an array is far larger than `count` elements need.
static inline bool dm_is_oversized(const dm_array *array, uint32_t count) {
    return (uint64_t)array->capacity * array->stride > (uint64_t)count * array->stride * 4 + 16384;
}

// For the array that takes over from `previous`, which may be NULL. Exact at first, since most
// meshes never grow, and geometric once one does.
static inline uint32_t dm_choose_capacity(const dm_array *previous, uint32_t needed) {
    if (!previous || dm_is_oversized(previous, needed)) {
        return needed;
    }
    if (needed <= previous->capacity) {
        return previous->capacity;
    }
    uint32_t grown = previous->capacity + previous->capacity / 2 + 8;
    return dm_max(needed, dm_min(grown, dynmesh__array_limit(previous->stride)));
}

// ---- mesh.c ----

// Gives the lock back, frees the garbage, and gives back some references to the mesh's memory.
void dynmesh__leave_mesh(dynmesh_mesh *mesh, uint32_t references, const dm_garbage *garbage);

#endif
