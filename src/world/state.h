// What a world holds.
//
// 1. A chunk is "live" while it is in range. One that has ever been captured has all of its
//    neighbours loaded, because data is kept two chunks further out than meshes.
// 2. Chunks dirtied together form a ring. A ring's jobs are all captured in one update, committed
//    together and uploaded as a group. Edits meanwhile form the next ring, so each one finishes.
//    An amendment is a job too, with a partial edit, that is done as soon as it is made.
// 3. A ring waits DM_RING_PATIENCE updates for a member that the host refuses. Then that member is
//    "overdue": it joins no ring, and is retried by itself until it is published. Likewise a
//    chunk that the GPU keeps refusing leaves its group, and no ring waits for its uploads.
// 4. Every chunk with something to do is on a list, so an idle update looks at none. Work that the
//    host has refused has queues and allowances of its own, so it cannot starve new work.
// 5. A chunk is on the list of its nearest viewer, or is "leaving". A leaving chunk does not follow
//    the viewers, so it is measured again before it is used or unloaded.
// 6. Edited data is unloaded only after a save that began after the edit, or by destroying.
// 7. A worker touches only its job. It hands that back by setting `done`.
// 8. Unless levels are independent, every mesh is made for the `level` of all its 27 chunks, so no
//    seam is ever open. A level that a mesh depends on changes only by a "switch". Its members are
//    a few chunks that change level and all their meshed neighbours. Each gets a job for the new
//    levels, and when all are done they are committed as one ring. A chunk is in one switch at a
//    time, and no first mesh is begun beside a change until that has been uploaded.
// 9. An edit in an open switch is meshed at the old levels. It closes the switch instead if nothing
//    else is left to mesh, or if edits keep setting the switch back. A closed switch that an edit
//    is waiting for is as urgent as the edit.
//
// The files are declared below from the lowest up, and each calls only those before it.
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

// In updates:
#define DM_MAX_DOUBLINGS 6U
#define DM_LONGEST_WAIT (1U << DM_MAX_DOUBLINGS) // after a failure
#define DM_RING_PATIENCE 8U
#define DM_UPLOAD_PATIENCE 64U // for a GPU that asks for retries, as a busy one does
#define DM_SAVE_PATIENCE                                                                           \
    64U // until an unsaved chunk's memory no longer counts as about to be freed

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
typedef struct dm_chunk_group {
    dynmesh_group *gpu_group;
    uint32_t members;
    bool impatient; // it has waited in vain for one member, and waits for no other that is refused
} dm_chunk_group;

typedef enum dm_switch_phase {
    DM_SWITCH_OPEN,    // its members get their jobs one by one, and those are held when done
    DM_SWITCH_CLOSING, // as that, but the members that are not ready are all in one dirty ring
    DM_SWITCH_CLOSED,  // its jobs are a ring
    DM_SWITCH_LANDED,  // they have been committed, and are on their way to the GPU
} dm_switch_phase;

typedef struct dm_switch {
    dm_link listed;
    dm_link members; // those that have been withdrawn since too
    dm_link waiters; // other chunks, whose first mesh or change of level it is in the way of
    dm_switch_phase phase;
    uint64_t edited_at; // the update in which an edit first set it back, or 0
} dm_switch;

// What a chunk is waiting for. The first three index the world's `retries`.
typedef enum dm_queue {
    DM_RETRY_LOAD,
    DM_RETRY_MESH,
    DM_RETRY_SAVE,
    DM_QUEUE_MESH,
    DM_QUEUE_UNLOAD,
    DM_QUEUE_NONE,
} dm_queue;

#define DM_RETRY_KINDS 3
#define DM_RETRY_LINES 18U

// Chunks for which the host has refused one kind of work. Those that are due stand in lines, by the
// number of bits in their squared distance, and the lines take turns. So every chunk gets its turn,
// and near ones, whose lines are short, get theirs most often.
typedef struct dm_retries {
    dm_link later[DM_LONGEST_WAIT]; // by the number of the update in which they are due
    dm_link due[DM_RETRY_LINES];
    uint32_t turn;
    bool any_due; // false only if every line is empty
} dm_retries;

typedef struct dm_viewer {
    dynmesh_coord coord;
    dynmesh_coord reviewed_at; // what `coord` was when its chunks were last measured
    dm_link chunks;            // to which it is the nearest
} dm_viewer;

typedef struct dm_chunk {
    dynmesh_coord coord;
    uint32_t distance; // squared, to the nearest viewer
    dm_link of_viewer;
    const void *ahead; // a chunk that was later on that list: only to prefetch, as it may be freed
    dm_queue queue;
    uint8_t wanted_level;
    uint8_t missing; // neighbours whose refused loads it is waiting for
    bool live, leaving;
    bool stale; // wants a job without being in a ring: a first mesh or a late edit
    bool meshed, empty;
    bool loaded;
    bool loading, saving;  // the host has been asked, and has not given a final answer
    bool edited_meanwhile; // while either of those was set
    bool overdue;          // it has been refused for longer than others wait for it
    bool pending, stalled; // as counted
    bool started;          // its ring has been captured, and it has yet to leave the dirty list
    dm_link queued;
    struct dm_chunk *next_in_slot;
    size_t index; // among all the chunks
    dm_link dirty;
    dm_link ring;
    dm_link unsaved;
    dm_link uploading;
    dm_link dropped;     // out of range, and its mesh has yet to be freed
    uint64_t ring_name;  // the same for all of a ring, while it is dirty
    uint64_t stamp;      // of the last pass that looked at its ring
    uint64_t retry_at;   // an update's number, or 0 if it has not been refused
    uint64_t held_since; // the update of its first refusal or its ring's, or 0
    uint32_t failures;   // in a row
    uint32_t job_count;  // cancelled ones too
    dynmesh_job *job;    // the one that counts
    void *data;
    size_t data_size, mesh_size;
    size_t leaving_size; // of its data, as counted in the world's
    uint64_t last_frame; // that could draw it
    dynmesh_mesh *mesh;
    dynmesh_mirror *mirror;
    dynmesh_picker *picker;
    dm_chunk_group *group;
    uint64_t shown_version;       // its mirror's, when that was last looked at
    uint32_t upload_wait;         // how much of DM_UPLOAD_PATIENCE refusals have used since then
    uint8_t levels[DM_NEIGHBORS]; // that its mesh was made for
    uint8_t level;                // that stitched meshes are made for
    uint8_t next_level;           // if it `changes_level` in its switch
    bool changes_level;
    bool shown; // its switch has landed, and its own upload has ended
    dm_switch *level_switch;
    dm_link in_switch;      // among that one's members, or else among another's waiters
    uint64_t switch_at;     // the first update in which it may join a switch
    dynmesh_bounds marked;  // since its newest job began, in its own space
    dynmesh_bounds changed; // by its last commit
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
    bool switches;        // it is for the levels that its chunk's switch will bring
    bool over, published; // it will be ended by the sweep
};

struct dynmesh_world {
    dynmesh_world_desc desc; // with its defaults filled in
    dm_thread_pool *pool;
    dynmesh_world_counters counters;
    bool updating;
    uint64_t updates;
    uint64_t stamps;
    dynmesh_error failure; // the first of this update
    // Range.
    dynmesh_coord given[DYNMESH_MAX_VIEWERS]; // to the last update
    uint32_t given_count;
    dm_viewer viewers[DYNMESH_MAX_VIEWERS]; // each in a different chunk, in no order
    uint64_t viewer_set;                    // a bit for each of those that is in use
    uint32_t reach;                         // a cap on both radii, which max_memory lowers
    bool covered;                           // every chunk within the load radius is live
    bool may_widen;                         // a viewer has moved since the reach was lowered
    uint64_t leaving_size;                  // of the data and meshes that are on their way out
    // Chunks, in an array and in a hash table of the same capacity.
    dm_chunk **chunks;
    dm_chunk **slots;
    size_t chunk_count, capacity;
    // Work.
    dm_link *buckets; // by squared distance
    uint32_t bucket_count, nearest_bucket;
    dm_link dirty, unsaved, uploading, dropped, unloadable, jobs, switches;
    dm_retries retries[DM_RETRY_KINDS];
    uint64_t stalled;   // pending chunks that are waiting because the host refused something
    bool retry_is_next; // new jobs and retried ones take turns
    uint32_t loads_left;
    dynmesh_edit **edits;
    size_t edit_capacity;
};

static inline dynmesh_coord dm_neighbor(dynmesh_coord coord, int32_t side) {
    return (dynmesh_coord){coord.x + side % 3 - 1, coord.y + side / 3 % 3 - 1,
                           coord.z + side / 9 - 1};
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

// Whether edits have been marked in a chunk that no job has taken.
static inline bool dm_has_marks(const dm_chunk *chunk) {
    return chunk->marked.min[0] <= chunk->marked.max[0];
}

// Whether it has a version on its way to the GPU that others should wait for.
static inline bool dm_is_uploading(const dm_chunk *chunk) {
    return dm_is_linked(&chunk->uploading) && chunk->upload_wait < DM_UPLOAD_PATIENCE;
}

static inline bool dm_is_stitched(const dynmesh_world *world) {
    return world->desc.level_radii[0] && !world->desc.independent_levels;
}

static inline bool dm_has_wrong_level(const dm_chunk *chunk) {
    return chunk->meshed && chunk->levels[DM_SELF] != chunk->wanted_level;
}

static inline bool dm_switch_is(const dm_chunk *chunk, dm_switch_phase phase) {
    return chunk->level_switch && chunk->level_switch->phase == phase;
}

// Whether it should be meshed again for the sake of levels, or begin a switch.
static inline bool dm_wants_levels(const dm_chunk *chunk) {
    return chunk->level_switch ? chunk->meshed && chunk->level_switch->phase < DM_SWITCH_CLOSED
                               : dm_has_wrong_level(chunk);
}

// Whether it has nothing to do until a switch ends. That includes a member that was withdrawn.
static inline bool dm_awaits_switch(const dm_chunk *chunk) {
    return dm_is_linked(&chunk->in_switch) &&
           !(chunk->meshed && (chunk->level_switch || dm_has_marks(chunk)));
}

// The level to stitch to. `after` is a switch to count as landed, or NULL.
static inline uint8_t dm_agreed_level(const dm_chunk *chunk, const dm_switch *after) {
    return chunk->changes_level &&
                   (chunk->level_switch == after || dm_switch_is(chunk, DM_SWITCH_LANDED))
               ? chunk->next_level
               : chunk->level;
}

// Has a chunk tried again in the next update, though nothing was refused.
static inline void dm_defer(const dynmesh_world *world, dm_chunk *chunk) {
    chunk->retry_at = world->updates + 1;
}

// Gives a chunk a fresh start, after a success or when it no longer wants what was refused.
static inline void dm_forget_refusals(dm_chunk *chunk) {
    chunk->retry_at = chunk->held_since = 0;
    chunk->failures = 0;
    chunk->overdue = false;
}

// ---- queues.c ----

void dynmesh__init_retries(dynmesh_world *world);

// To be called after any change to a chunk: puts it in the queue for what it wants, and counts it.
void dynmesh__requeue_chunk(dynmesh_world *world, dm_chunk *chunk);

// Once at the start of each update.
void dynmesh__wake_retries(dynmesh_world *world);

// Takes the next chunk that is due off its queue, or gives NULL. The caller requeues it.
dm_chunk *dynmesh__take_retry(dynmesh_world *world, dm_queue kind);

// The nearest chunk that wants a job and has not been refused one, or NULL. It stays queued.
dm_chunk *dynmesh__nearest_queued(dynmesh_world *world);

// Sets when a chunk is next tried, after DYNMESH_RETRY or a failure.
void dynmesh__put_off(const dynmesh_world *world, dm_chunk *chunk, dynmesh_status status);

// Counts a failure, and keeps the call's first. DYNMESH_RETRY is none. `chunk` may be NULL.
void dynmesh__note_failure(dynmesh_world *world, const dm_chunk *chunk, const char *what,
                           dynmesh_status status, dynmesh_error *cause);
void dynmesh__note_no_memory(dynmesh_world *world, const dm_chunk *chunk);

// ---- chunks.c ----

dm_chunk *dynmesh__find_chunk(const dynmesh_world *world, dynmesh_coord coord);

// Adds a chunk that is not there yet. Notes a lack of memory, and gives NULL.
dm_chunk *dynmesh__add_chunk(dynmesh_world *world, dynmesh_coord coord);
void dynmesh__remove_chunk(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__count_mesh(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__leave_group(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__end_upload(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__free_mesh(dynmesh_world *world, dm_chunk *chunk);

// ---- saving.c ----

// Notes that a chunk's data has been edited.
void dynmesh__note_edit(dynmesh_world *world, dm_chunk *chunk);

// For an unsaved chunk in a world that has host.save. Notes a failure.
dynmesh_status dynmesh__save_chunk(dynmesh_world *world, dm_chunk *chunk);

// Tries each unsaved chunk once, and leaves the outcome in the world's `failure`.
void dynmesh__save_all(dynmesh_world *world);

// Saves what it can within the time allowed, and tells the host of the rest.
void dynmesh__save_before_destroying(dynmesh_world *world);

// ---- jobs.c ----

// The chunk's neighbours are loaded, for these three.
bool dynmesh__can_amend(const dynmesh_world *world, const dm_chunk *chunk);

// Makes a job that has yet to be submitted. If it cannot, it puts the chunk off and gives NULL.
dynmesh_job *dynmesh__capture_job(dynmesh_world *world, dm_chunk *chunk, bool switches);

// Makes a job that is done already. NULL if the chunk has to be rebuilt instead.
dynmesh_job *dynmesh__amend_job(dynmesh_world *world, dm_chunk *chunk);

void dynmesh__submit_job(dynmesh_world *world, dynmesh_job *job);
void dynmesh__cancel_job(dynmesh_world *world, dynmesh_job *job);
void dynmesh__end_job(dynmesh_world *world, dynmesh_job *job);

// ---- range.c ----

// Finds or adds a chunk that is in range or beside one that is, and stops it from leaving. Notes a
// lack of memory, and gives NULL.
dm_chunk *dynmesh__obtain_chunk(dynmesh_world *world, dynmesh_coord coord);

// Stops a chunk from leaving if a viewer has come back for it, and says whether one has.
bool dynmesh__reclaim_chunk(dynmesh_world *world, dm_chunk *chunk);

// Takes a live chunk out of range.
void dynmesh__withdraw_chunk(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__follow_viewers(dynmesh_world *world, const dynmesh_coord *viewers, uint32_t count);

// ---- loading.c ----

// Begins an update's loading, with the loads that were refused.
void dynmesh__retry_loads(dynmesh_world *world);

// Says whether a chunk and its neighbours are all loaded. If they are not, the chunk is waiting for
// some, has been put off, or the update has no loads left.
bool dynmesh__load_neighbors(dynmesh_world *world, dm_chunk *chunk);
void dynmesh__unload_leavers(dynmesh_world *world);

// ---- rings.c ----

// Makes a chunk dirty, and joins its ring to that of `*first`, which it sets if that is NULL. An
// overdue chunk is left to be retried by itself.
void dynmesh__join_ring(dynmesh_world *world, dm_chunk **first, dm_chunk *chunk);

// Gives jobs to the rings that can start.
void dynmesh__start_rings(dynmesh_world *world);

// Makes one ring of the jobs of a switch, given a member that has one.
void dynmesh__close_switch(dm_chunk *member);

// ---- levels.c ----

// Before a first mesh: gives the chunks around it the levels that they want, where no mesh depends
// on those. False if it now awaits a switch.
bool dynmesh__settle_levels(dynmesh_world *world, dm_chunk *chunk);

// For a chunk with the wrong level. False if it now awaits a switch, or must be tried again.
bool dynmesh__begin_switch(dynmesh_world *world, dm_chunk *chunk);

// A chunk that is edited in every update never reaches a queue, so it begins its switch here.
void dynmesh__switch_dirty_chunks(dynmesh_world *world);

// To be called before jobs are published, and before rings are started.
void dynmesh__advance_switches(dynmesh_world *world);
void dynmesh__end_switches(dynmesh_world *world);

// ---- schedule.c ----

void dynmesh__start_jobs(dynmesh_world *world);

// ---- regions.c ----

// Adds a box of the world to what has been marked in a chunk.
void dynmesh__mark_region(const dynmesh_world *world, dm_chunk *chunk, const double *min,
                          const double *max);

// What a job is about to change in its chunk.
dynmesh_bounds dynmesh__region_of_job(const dynmesh_world *world, const dynmesh_job *job);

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

// ---- publish.c ----

// `budget` is the bytes that this update may still publish.
void dynmesh__publish_jobs(dynmesh_world *world, uint64_t *budget);
void dynmesh__watch_uploads(dynmesh_world *world);

#endif
