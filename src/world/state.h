// What a world holds.
//
// 1. A chunk is "live" while it is in range. One that has ever been captured has all of its
//    neighbours loaded, because data is kept two chunks further out than meshes.
// 2. Chunks dirtied together form a ring. A ring's jobs are all captured in one update, committed
//    together and uploaded as a group. Edits meanwhile form the next ring, so each one finishes.
//    An amendment is a job too, with a partial edit, that is done as soon as it is made.
// 3. Every chunk with something to do is on a list, so an idle update looks at none.
// 4. A worker touches only its job. It hands that back by setting `done`.
#ifndef DYNMESH_WORLD_STATE_H
#define DYNMESH_WORLD_STATE_H

#include "../../include/dynmesh/world.h"
#include "../base/bits.h"
#include "../base/error.h"
#include "../base/pool.h"
#include "../base/shape.h"
#include "../base/system.h"

#include <float.h>

#define DM_NEIGHBORS 27
#define DM_SELF DYNMESH_NEIGHBOR(0, 0, 0)

// A circular list's head, or an item in one. Alone, it points at itself.
typedef struct dm_link {
    struct dm_link *previous, *next;
} dm_link;

static inline void dm_link_init(dm_link *link) {
    link->previous = link->next = link;
}

static inline bool dm_is_linked(const dm_link *link) {
    return link->next != link;
}

static inline void dm_unlink(dm_link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    dm_link_init(link);
}

// Joins two different circles, with the second just before `head`.
static inline void dm_splice(dm_link *head, dm_link *other) {
    dm_link *last = other->previous;
    head->previous->next = other;
    other->previous = head->previous;
    last->next = head;
    head->previous = last;
}

#define DM_OWNER(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

// Visits a circle once, starting with `first`.
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is a name to declare
#define DM_AROUND(link, first)                                                                     \
    for (dm_link *link = (first); link; link = link->next == (first) ? NULL : link->next)

// Visits a list. The body may unlink the item that it is at.
#define DM_THROUGH(link, head)                                                                     \
    for (dm_link *link = (head)->next, *link##_after = link->next; link != (head);                 \
         link = link##_after, link##_after = link->next)
// NOLINTEND(bugprone-macro-parentheses)

// The box that holds nothing.
#define DM_NO_BOX ((dynmesh_bounds){{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}})

static inline void dm_enclose(dynmesh_bounds *box, const dynmesh_bounds *other) {
    for (int axis = 0; axis < 3; axis++) {
        box->min[axis] = other->min[axis] < box->min[axis] ? other->min[axis] : box->min[axis];
        box->max[axis] = other->max[axis] > box->max[axis] ? other->max[axis] : box->max[axis];
    }
}

// The group of the mirrors that one ring published.
typedef struct dm_crew {
    dynmesh_group *group;
    uint32_t members;
} dm_crew;

typedef struct dm_chunk {
    dynmesh_coord coord;
    uint32_t distance; // squared, to the nearest viewer
    uint8_t level;     // that it should have
    bool live;
    bool stale; // wants a first mesh, or perhaps one with other levels
    bool meshed, empty;
    bool loaded, edited;
    bool pending;   // as counted
    bool started;   // its ring has been captured, and it has yet to leave the dirty list
    dm_link queued; // in the bucket of its distance, or among those that wait to retry
    dm_link leaving;
    struct dm_chunk *next_in_slot;
    size_t place; // among all the chunks
    dm_link dirty;
    dm_link ring;
    dm_link uploading;
    dm_link dropped; // out of range, and its mesh has yet to be freed
    uint64_t stamp;
    uint64_t retry_at;  // an update's number
    uint32_t failures;  // in a row
    uint32_t job_count; // cancelled ones too
    dynmesh_job *job;   // the one that counts
    void *data;
    size_t data_size, mesh_size;
    uint64_t last_frame; // that could draw it
    dynmesh_mesh *mesh;
    dynmesh_mirror *mirror;
    dynmesh_picker *picker;
    dm_crew *crew;
    uint8_t levels[DM_NEIGHBORS]; // that its mesh was made for
    dynmesh_bounds marked;        // since its newest job began, in its own space
    dynmesh_bounds changed;       // by its last commit
} dm_chunk;

struct dynmesh_job {
    dm_task task;      // first, so that each pointer converts to the other
    dm_atomic claimed; // by the worker, or by cancelling before one comes
    dm_atomic done;
    dm_atomic references; // the world's, and the job system's
    dynmesh_allocator allocator;
    dynmesh_status (*build)(void *user, const dynmesh_build_args *args, dynmesh_error *error);
    void *user;
    dynmesh_build_args args;
    dynmesh_error error;
    // Only for the world:
    dm_chunk *chunk;
    dm_link listed;
    dm_link ring;
    uint64_t stamp;
    dynmesh_bounds marked; // taken from the chunk, and given back unless it is published
    bool urgent, amends, submitted, cancelled, empty;
    bool over, published; // it will be ended by the sweep
};

struct dynmesh_world {
    dynmesh_world_desc desc; // with its defaults filled in
    dm_thread_pool *pool;
    dynmesh_picker *nothing; // never synced: it checks rays
    dynmesh_world_counters counters;
    bool updating;
    uint64_t updates;
    uint64_t stamps;
    dynmesh_error failure; // the first of this update
    // Range.
    dynmesh_coord viewers[DYNMESH_MAX_VIEWERS];
    uint32_t viewer_count;
    uint32_t reach;        // a cap on both radii, which max_memory lowers
    bool covered;          // every chunk within the load radius is live
    bool may_widen;        // a viewer has moved since the reach was lowered
    uint64_t leaving_size; // of the data and meshes that are on their way out
    // Chunks, in an array and in a hash table of the same capacity.
    dm_chunk **chunks;
    dm_chunk **slots;
    size_t chunk_count, capacity;
    // Work.
    dm_link *buckets; // by squared distance
    uint32_t bucket_count, nearest_bucket;
    dm_link waiting, dirty, uploading, dropped, leaving, jobs;
    uint32_t loads_left;
    dynmesh_edit **edits;
    size_t edit_capacity;
    dynmesh_contact *contacts; // one chunk's, during a query
    size_t contact_capacity;
};

static inline dynmesh_coord dm_neighbor(dynmesh_coord coord, int32_t place) {
    return (dynmesh_coord){coord.x + place % 3 - 1, coord.y + place / 3 % 3 - 1,
                           coord.z + place / 9 - 1};
}

// A 2D world has the one layer 0.
static inline bool dm_has_layer(const dynmesh_world *world, int64_t y) {
    int64_t above = y - world->desc.first_layer;
    return !world->desc.layer_count || (above >= 0 && above < world->desc.layer_count);
}

static inline bool dm_is_column_axis(const dynmesh_world *world, uint32_t axis) {
    return axis == 1 && world->desc.grid == DYNMESH_GRID_2D;
}

static inline bool dm_is_over_memory(const dynmesh_world *world) {
    return world->counters.bytes_held > world->desc.max_memory;
}

// What a callback's answer other than DYNMESH_OK counts as.
static inline dynmesh_status dm_host_status(dynmesh_status answer) {
    return answer == DYNMESH_RETRY ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
}

// ---- chunks.c ----

dm_chunk *dynmesh__find_chunk(const dynmesh_world *world, dynmesh_coord coord);

// Finds or adds a chunk. Notes a lack of memory, and gives NULL.
dm_chunk *dynmesh__obtain_chunk(dynmesh_world *world, dynmesh_coord coord);

// To be called after any change to a chunk: queues it if it wants a job, and counts it.
void dynmesh__settle_chunk(dynmesh_world *world, dm_chunk *chunk);

// Keeps the update's first failure, and puts off the chunk's next try. `chunk` may be NULL.
void dynmesh__note_failure(dynmesh_world *world, dm_chunk *chunk, const char *what,
                           dynmesh_status status, dynmesh_error *cause);
void dynmesh__note_no_memory(dynmesh_world *world, dm_chunk *chunk);

bool dynmesh__load_chunk(dynmesh_world *world, dm_chunk *chunk, dm_chunk *for_chunk);
bool dynmesh__save_chunk(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__count_mesh(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__end_upload(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__drop_mesh(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__free_mesh(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__set_leaving(dynmesh_world *world, dm_chunk *chunk, bool leaving);
void dynmesh__remove_chunk(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__unload_leavers(dynmesh_world *world);

// ---- range.c ----

uint32_t dynmesh__distance_to(const dynmesh_world *world, dynmesh_coord coord);
uint8_t dynmesh__level_at(const dynmesh_world *world, uint32_t distance);
void dynmesh__follow_viewers(dynmesh_world *world, const dynmesh_coord *viewers, uint32_t count);

// ---- jobs.c ----

// Adds a chunk, with its ring, to the ring that `*first` is in, and makes it dirty. Members of that
// ring have the world's newest stamp.
void dynmesh__join_ring(dynmesh_world *world, dm_chunk **first, dm_chunk *chunk);
void dynmesh__cancel_job(dynmesh_world *world, dynmesh_job *job);
void dynmesh__end_job(dynmesh_world *world, dynmesh_job *job);
void dynmesh__start_jobs(dynmesh_world *world);

// ---- regions.c ----

// Adds a box of the world to what has been marked in a chunk.
void dynmesh__mark_region(const dynmesh_world *world, dm_chunk *chunk, const double *min,
                          const double *max);

// What a job is about to change in its chunk.
dynmesh_bounds dynmesh__region_of_job(const dynmesh_world *world, const dynmesh_job *job);

// ---- publish.c ----

// `budget` is the bytes that this update may still publish.
void dynmesh__publish_jobs(dynmesh_world *world, uint64_t *budget);
void dynmesh__watch_uploads(dynmesh_world *world);

// ---- lookup.c ----

dynmesh_chunk dynmesh__describe_chunk(const dynmesh_world *world, dynmesh_coord coord,
                                      const dm_chunk *chunk);

// The chunk's number along an axis, for a finite position, kept within twice DYNMESH_MAX_COORD.
int64_t dynmesh__cell_of(const dynmesh_world *world, uint32_t axis, double position);

// Empties a list query's result, and checks what every such query is given.
dynmesh_status dynmesh__begin_world_list(const dynmesh_world *world, uint32_t capacity,
                                         const void *items, const char *name,
                                         dynmesh_list_result *found, dynmesh_error *error);

// Syncs a meshed chunk's picker, which it creates if need be.
dynmesh_status dynmesh__sync_chunk_picker(dynmesh_world *world, dm_chunk *chunk,
                                          const dynmesh_snapshot *mesh, dynmesh_error *error);

dynmesh_status dynmesh__check_point(const double *point, const char *name, dynmesh_error *error);

#endif
