// What devices, groups and mirrors hold.
//
// 1. A mirror's front copy holds the drawable's version. It is written only by a single write that
//    is shown in the same call, so it never holds part of a version.
// 2. Uploads go in rounds. A round pins a version for each mirror of a group that is behind, writes
//    them, and switches them all. A mirror that is in no group is a group of one. The
//    simplest rounds take a short cut, in direct.c.
// 3. A round that has written something keeps its versions until it ends, so a stream finishes
//    however often the mesh changes. One that has not is dropped, and pins nothing.
// 4. All that can fail comes before the switch.
// 5. DYNMESH_DEVICE_LOST is returned, with no further callback, up to the public call that met it.
//    That call then destroys every copy.
// 6. Every public call that can make a callback ends in dynmesh__finish_call.
//
// Calls run one way: flush.c, device.c, mirror.c, failure.c, then queue.c, direct.c and
// upload.c, state.c, copy.c and ranges.c, layouts.c.
#ifndef DYNMESH_GPU_DEVICE_H
#define DYNMESH_GPU_DEVICE_H

#include "../../include/dynmesh/gpu.h"
#include "../base/bits.h"
#include "../base/error.h"
#include "../base/memory.h"
#include "../base/shape.h"

#include <string.h>

// A layout as the host gets it. Copies share these, since one is larger than a small mesh's mirror.
typedef struct dm_shared_layout {
    dynmesh_layout layout;
    size_t references;
} dm_shared_layout;

// The fields that an upload uses come first, here and in a mirror, so that it reads few cache
// lines.
typedef struct dm_copy {
    void *handle; // any value, NULL too
    dm_shared_layout *shared;
    uint64_t size; // of all its arrays
    uint64_t mesh_id;
    uint64_t version;    // DYNMESH_NO_VERSION until it has been written
    uint64_t used_until; // the last frame that created or wrote it
    uint64_t written_in; // the last frame that wrote it, or 0
    uint64_t touched_in; // the last call that created or wrote it
    uint32_t vertex_capacity, index_capacity;
    uint32_t vertex_count, index_count; // that it was created for
    uint64_t drawn_until;   // the last frame that may draw it, unless it is the front copy
    uint64_t shelved_at;    // the flush when it became a spare
    struct dm_copy *next;   // among a mirror's spares, or the retired
    dynmesh_mirror *mirror; // that holds it, or NULL once it is retired
    struct dm_copy *next_in_bucket, **bucket_link;
    void *mirror_user;
} dm_copy;

// Where the next write of an upload starts.
typedef struct dm_cursor {
    uint32_t array;
    uint32_t element;
} dm_cursor;

// A mirror's part in a round.
typedef struct dm_upload {
    const dynmesh_snapshot *target; // NULL if it has none
    dm_copy *copy;                  // the front copy, or a hidden one that the upload owns; or NULL
    uint64_t size;                  // of all of the target, as the host gets it
    dm_cursor cursor;
    bool started; // has written something
    bool written; // has nothing left to write
    bool hides;   // cannot use the front copy as a rule, so that is worth keeping as a spare
} dm_upload;

struct dynmesh_group {
    dynmesh_gpu *gpu;
    dynmesh_mirror *members;
    uint64_t known_cost; // of its next round when a flush last passed it over, or 0
    uint64_t wasted_in;  // the last flush in which a round failed after it had written
    uint32_t member_count;
    bool refused; // its last round ended in a retry or a failure
    // As the flush that queued it has found:
    bool large; // too large for one flush
    bool may_overshoot;
};

// A group that the host has created, as against the one inside each mirror.
typedef struct dm_listed_group {
    dynmesh_group group;
    struct dm_listed_group *next;
    struct dm_listed_group **link; // what points at it
    uint64_t queued_in;            // the last flush that queued it
    size_t turn;                   // where, before the queue was sorted
} dm_listed_group;

struct dynmesh_mirror {
    dynmesh_gpu *gpu;
    // Its source: at most one of these two.
    dynmesh_mesh *mesh;
    const dynmesh_snapshot *aim;
    uint64_t source_id;
    uint64_t behind_since; // the first flush that found it behind, or 0
    dynmesh_group *group;  // never NULL: perhaps `alone`
    dynmesh_priority priority;
    dynmesh_status obstacle; // what stopped its last upload
    bool lets_go;            // detached: it gives up `aim` once that is shown
    bool needs_data;
    uint8_t switches; // wraps
    uint32_t submesh_capacity;
    dynmesh_group alone;
    dm_upload upload;
    // Its version is the mirror's, even when there is nothing to draw and so no layout. It is ahead
    // of the front copy's while the mesh has no primitives, since such versions are not sent.
    dynmesh_drawable drawable;
    dm_copy *front;
    dm_copy *spares;
    size_t watch; // its place in gpu->watches
    void *user;
    dynmesh_submesh *submeshes;
    dynmesh_mirror *next_member;
    dynmesh_mirror **member_link;
    char name[];
};

// All that a flush reads of a clean mirror: it has nothing to do while the mesh is at `settled`.
typedef struct dm_mirror_watch {
    dynmesh_mesh *mesh;
    uint64_t settled;
    dynmesh_mirror *mirror;
} dm_mirror_watch;

// No mesh reaches this version, so a flush always looks at a mirror that is "settled" at it.
#define DM_UNSETTLED (DYNMESH_NO_VERSION - 1)

// A group's place in the queue of one flush.
typedef struct dm_turn {
    dynmesh_group *group;
    uint64_t rank; // the lowest goes first
} dm_turn;

#define DM_NOT_URGENT ((uint64_t)1 << 63) // in a rank

// Bytes that were written beyond a flush's budget, and that later flushes have yet to go without.
typedef struct dm_debt {
    const dynmesh_mirror *mirror; // that ran it up, or NULL if that has been destroyed
    uint64_t bytes;               // 0 if this place is free
} dm_debt;

// With this many debts unpaid no flush overshoots, so many large meshes cannot defeat the budget.
#define DM_MAX_DEBTS 4U

#define DM_RECENT_LAYOUTS 16U

struct dynmesh_gpu {
    dynmesh_gpu_host host; // with the defaults of its limits filled in
    dynmesh_allocator allocator;
    dynmesh_gpu_counters counters;
    uint64_t frame, completed; // both 0 with no frames in flight
    bool losing;               // the call under way is destroying the copies of a lost device
    bool may_restart_frames;
    bool writes_any_range; // the host takes any range of any copy, at any time
    bool flushed;          // in this frame
    bool before_draws;     // the call under way is this frame's first flush
    bool unfinished;       // the call under way has made a create, write or destroy callback
    uint64_t call;         // numbers the public call under way
    uint64_t flushes;
    dm_debt debts[DM_MAX_DEBTS];
    // The copies that mirrors hold, chained by a hash of their handles.
    dm_copy **buckets;
    size_t bucket_count, held_count;
    dm_copy *retired; // waiting for their last frame
    // The layouts that a new copy may share, or NULL. The oldest gives its place to a new one.
    dm_shared_layout *recent_layouts[DM_RECENT_LAYOUTS];
    uint32_t next_recent_layout;
    dm_listed_group *groups;
    // Room is made when a mirror is created or joins a group, so that a flush needs none.
    dm_mirror_watch *watches;
    size_t mirror_count, watch_capacity;
    dm_turn *turns; // two for each mirror, since sorting needs a second row
    size_t turn_capacity;
    dynmesh_mesh **group_meshes;
    const dynmesh_snapshot **group_snapshots;
    size_t group_mesh_capacity, group_snapshot_capacity;
    dynmesh_gpu_range *ranges; // of the write being planned
    size_t range_capacity;
    unsigned char *converted; // that write's indices, if the host takes another width
    size_t converted_capacity;
};

// The bytes that a round may still write.
typedef struct dm_allowance {
    uint64_t bytes;
    bool may_overshoot; // by one piece that cannot be split, if nothing has been spent
    uint64_t spent;
    const dynmesh_mirror *overshot_by;
} dm_allowance;

#define DM_NO_LIMIT ((dm_allowance){.bytes = UINT64_MAX})

// Rounds a number of elements up to a multiple of 4 bytes.
static inline uint32_t dm_padded(uint32_t count, uint32_t element_size) {
    return element_size == 2 ? count + (count & 1) : count;
}

// The size of an element as the host gets it.
static inline uint32_t dm_sent_stride(const dynmesh_gpu *gpu, const dynmesh_snapshot *version,
                                      uint32_t array) {
    uint32_t size = dm_stride(&version->layout, array);
    uint32_t up_to = gpu->host.limits.index_16_up_to;
    if (array != DYNMESH_INDICES || !size || !up_to) {
        return size;
    }
    return version->vertex_count <= up_to ? 2 : 4;
}

static inline uint32_t dm_padded_count(const dynmesh_gpu *gpu, const dynmesh_snapshot *version,
                                       uint32_t array) {
    return dm_padded(array == DYNMESH_INDICES ? version->index_count : version->vertex_count,
                     dm_sent_stride(gpu, version, array));
}

static inline uint32_t dm_index_to_send(const dynmesh_snapshot *version, uint32_t place) {
    return version->layout.index_format == DYNMESH_INDEX_16
               ? ((const uint16_t *)version->indices)[place]
               : ((const uint32_t *)version->indices)[place];
}

// The version that a copy can be caught up from.
static inline uint64_t dm_copy_since(const dm_copy *copy, const dynmesh_snapshot *target) {
    return copy && copy->mesh_id == target->mesh_id ? copy->version : DYNMESH_NO_VERSION;
}

// Whether the host's finish could still fail the copy.
static inline bool dm_touched_in_call(const dynmesh_gpu *gpu, const dm_copy *copy) {
    return copy && copy->touched_in == gpu->call;
}

static inline uint64_t dm_sent_size(const dynmesh_gpu *gpu, const dynmesh_snapshot *version) {
    uint32_t vertex_size = 0;
    for (uint32_t stream = 0; stream < version->stream_count; stream++) {
        vertex_size += version->layout.strides[stream];
    }
    uint32_t index_size = dm_sent_stride(gpu, version, DYNMESH_INDICES);
    return (uint64_t)version->vertex_count * vertex_size +
           (uint64_t)dm_padded(version->index_count, index_size) * index_size;
}

// A copy is given up once it is this many times the mesh, and wastes this many bytes.
#define DM_COPY_SHRINK_RATIO 4U
#define DM_COPY_SHRINK_WASTE 65536U

static inline bool dm_copy_is_wasteful(const dm_copy *copy, const dynmesh_snapshot *target,
                                       uint64_t needed) {
    if (!copy || copy->size <= needed * DM_COPY_SHRINK_RATIO) {
        return false;
    }
    // Room that the mesh has reserved is no waste.
    uint64_t vertices = dm_max(target->vertex_room, target->vertex_count) - target->vertex_count;
    uint64_t indices = dm_max(target->index_room, target->index_count) - target->index_count;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        needed +=
            (array == DYNMESH_INDICES ? indices : vertices) * dm_stride(&target->layout, array);
    }
    return copy->size > needed * DM_COPY_SHRINK_RATIO && copy->size - needed > DM_COPY_SHRINK_WASTE;
}

static inline bool dm_shows_version(const dynmesh_mirror *mirror, uint64_t version) {
    return mirror->drawable.mesh_id == mirror->source_id && mirror->drawable.version == version;
}

static inline bool dm_is_behind(const dynmesh_mirror *mirror) {
    return mirror->upload.target ||
           (mirror->mesh && !dm_shows_version(mirror, dynmesh_current_version(mirror->mesh))) ||
           (mirror->aim && !dm_shows_version(mirror, mirror->aim->version));
}

// ---- queue.c ----

// Puts the groups that are behind in gpu->turns, in the order to serve them. Returns how many.
size_t dynmesh__queue_groups(dynmesh_gpu *gpu);

// A debt that one of the group's mirrors has run up, or NULL.
dm_debt *dynmesh__debt_of_group(const dynmesh_group *group);

// ---- mirror.c ----

void dynmesh__free_mirror(dynmesh_mirror *mirror);

// ---- failure.c ----

// Ends a public call whose outcome so far is `status`: deals with a lost device, calls the host's
// finish, and returns the outcome of the whole call. `error` changes only if the outcome does.
dynmesh_status dynmesh__finish_call(dynmesh_gpu *gpu, dynmesh_status status, dynmesh_error *error);

// ---- copy.c ----

// Counts a callback's answer other than DYNMESH_OK, and reports it with the host's reason.
dynmesh_status dynmesh__host_refused(dynmesh_mirror *mirror, const char *callback,
                                     dynmesh_status answer, dynmesh_error *reason,
                                     dynmesh_error *error);

dynmesh_status dynmesh__check_host_limits(const dynmesh_mirror *mirror,
                                          const dynmesh_snapshot *target, dynmesh_error *error);

// Whether the copy can be brought to the version.
bool dynmesh__copy_can_hold(const dynmesh_gpu *gpu, const dm_copy *copy,
                            const dynmesh_snapshot *target);
bool dynmesh__copy_is_writable(const dynmesh_mirror *mirror, const dm_copy *copy);

// The spare that is nearest to the version and can be written now, or NULL.
dm_copy *dynmesh__best_spare(const dynmesh_mirror *mirror, const dynmesh_snapshot *target);

// Takes the best spare, or creates a copy.
dynmesh_status dynmesh__obtain_copy(dynmesh_mirror *mirror, const dynmesh_snapshot *target,
                                    dm_copy **copy, dynmesh_error *error);

// The copy with this handle that a mirror holds, or NULL.
dm_copy *dynmesh__find_copy(const dynmesh_gpu *gpu, const void *handle);

// Takes the front copy away, noting the last frame that may draw it. May return NULL.
dm_copy *dynmesh__take_front(dynmesh_mirror *mirror);
void dynmesh__shelve_copy(dynmesh_mirror *mirror, dm_copy *copy);

// Destroys a copy that nothing refers to, now or after its last frame. Accepts NULL.
void dynmesh__retire_copy(dynmesh_gpu *gpu, dm_copy *copy);
void dynmesh__reap_copies(dynmesh_gpu *gpu);

// For when frames count from 1 again: no copy waits for one later than the current frame.
void dynmesh__renumber_copies(dynmesh_gpu *gpu);

// Retires the spares that were shelved before this flush, or that do not suit `target` if given.
void dynmesh__prune_copies(dynmesh_mirror *mirror, uint64_t shelved_before,
                           const dynmesh_snapshot *target);

// ---- layouts.c ----

// The version's layout as the host gets it, with one more reference. NULL if out of memory.
dm_shared_layout *dynmesh__share_layout(dynmesh_gpu *gpu, const dynmesh_snapshot *version);
void dynmesh__unshare_layout(dynmesh_gpu *gpu, dm_shared_layout *shared);

bool dynmesh__is_sent_layout(const dynmesh_gpu *gpu, const dynmesh_layout *layout,
                             const dynmesh_snapshot *version);

// ---- ranges.c ----

typedef struct dm_plan {
    uint64_t size;
    uint32_t range_count;
    dm_cursor next;
    bool completes;
} dm_plan;

// The bytes that take a copy, or a new one, from `from` to the end of the version.
uint64_t dynmesh__write_cost(dynmesh_gpu *gpu, const dm_copy *copy, const dynmesh_snapshot *target,
                             dm_cursor from);

// Puts the upload's next write in gpu->ranges. Returns false if out of memory.
bool dynmesh__plan_write(dynmesh_gpu *gpu, const dm_upload *upload, bool may_split,
                         const dm_allowance *allowance, dm_plan *plan);

// ---- state.c ----

// To be called after any change to a mirror: detaches if that is due, and updates its watch.
void dynmesh__settle_mirror(dynmesh_mirror *mirror);

// Ends the drawable, and retires the front copy.
void dynmesh__lose_front(dynmesh_mirror *mirror);

// Ends the mirror's part in a round. A hidden copy that holds one version becomes a spare.
void dynmesh__upload_drop(dynmesh_mirror *mirror);

// ---- direct.c ----

// Uploads for a mirror if that takes one write of up to `*room` bytes to its front copy. Returns
// false, having changed nothing, if a round is needed. Otherwise it sets `*status`, and takes what
// it wrote from `*room`.
bool dynmesh__upload_directly(dynmesh_mirror *mirror, uint64_t *room, dynmesh_status *status,
                              dynmesh_error *error);

// ---- upload.c ----

// Pins the group's versions, unless a round is under way.
dynmesh_status dynmesh__round_begin(dynmesh_group *group, dynmesh_error *error);

// What the rest of the round would write, in place where it may or else to hidden copies.
uint64_t dynmesh__round_cost(const dynmesh_group *group, bool in_place);

// Writes what the allowance lets it, and switches if that is all. DYNMESH_PENDING if it is not.
dynmesh_status dynmesh__round_run(dynmesh_group *group, bool in_place, dm_allowance *allowance,
                                  dynmesh_error *error);

// Brings the group to its current versions, whatever that costs.
dynmesh_status dynmesh__catch_up_group(dynmesh_group *group, dynmesh_error *error);

bool dynmesh__round_started(const dynmesh_group *group);
void dynmesh__round_drop(dynmesh_group *group);

#endif
