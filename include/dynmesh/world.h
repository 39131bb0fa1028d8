// A world of chunks around viewers: loaded, meshed on workers, published and drawn.
//
// The host owns what a chunk contains: its "data". The world owns when each thing happens, and the
// hand-over between threads. Calls on a world, and on its dynmesh_gpu, are made one at a time.
// Every callback but `build` runs inside those calls, and may call dynmesh_world_find; `load` and
// `published` may also call dynmesh_world_mark_dirty. A chunk is "dirty" from when it is marked
// until its mesh shows the change.
//
// A position in the world (a viewer, min, max, eye or origin) is three doubles. A chunk's origin is
// its coordinate times chunk_size. Its vertices are relative to that, and stay inside the chunk.
// Radii are in chunks, between a chunk's coordinate and that of a viewer's chunk.
#ifndef DYNMESH_WORLD_H
#define DYNMESH_WORLD_H

#include "gpu.h"
#include "query.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DYNMESH_MAX_VIEWERS 64U
#define DYNMESH_MAX_LEVEL 8U         // of detail
#define DYNMESH_MAX_RADIUS 128U      // for load_radius, and twice this for the other radii
#define DYNMESH_MAX_COORD 0x3F000000 // either way, for a viewer's chunk

// The place of the neighbour at (dx, dy, dz), each -1, 0 or 1, in an array of 27.
#define DYNMESH_NEIGHBOR(dx, dy, dz) (13 + (dx) + 3 * (dy) + 9 * (dz))

typedef struct dynmesh_world dynmesh_world;
typedef struct dynmesh_job dynmesh_job;

typedef struct dynmesh_coord {
    int32_t x, y, z;
} dynmesh_coord;

typedef enum dynmesh_chunk_state {
    DYNMESH_CHUNK_ABSENT = 0,  // out of reach. It may have data, for its neighbours' sake.
    DYNMESH_CHUNK_PENDING = 1, // in reach, with no mesh yet
    DYNMESH_CHUNK_EMPTY = 2,   // meshed, to no primitives
    DYNMESH_CHUNK_READY = 3,   // meshed; perhaps being meshed again
    DYNMESH_CHUNK_STATE_FORCE_32 = 0x7FFFFFFF,
} dynmesh_chunk_state;

// Its pointers last until the next update or flush.
typedef struct dynmesh_chunk {
    dynmesh_coord coord;
    dynmesh_chunk_state state;
    double origin[3];
    void *data;                       // as load gave it, or NULL if it is not loaded
    dynmesh_mesh *mesh;               // NULL unless empty or ready. Read or follow it only.
    const dynmesh_drawable *drawable; // NULL if there is nothing to draw
    uint32_t level;                   // the mesh's level of detail
    // In its own space, holds all that its last commit changed: after a data edit, the boxes that
    // were marked, with their margin. After a first mesh or a change of level, and at any level but
    // 0, the whole chunk.
    dynmesh_bounds changed;
    uint32_t reserved[5];
} dynmesh_chunk;

// ---- What the host implements ------------------------------------------------------------------

typedef struct dynmesh_capture_args {
    dynmesh_coord coord;
    // By DYNMESH_NEIGHBOR, with the chunk itself in the middle. All are loaded. A place outside the
    // world's layers has NULL data, and the middle chunk's level.
    void *data[27];
    uint8_t levels[27];
} dynmesh_capture_args;

typedef struct dynmesh_build_args {
    dynmesh_coord coord;
    uint8_t levels[27];
    void *input;        // as capture gave it
    dynmesh_edit *edit; // a rebuild to fill, and to leave open
} dynmesh_build_args;

typedef struct dynmesh_amend_args {
    dynmesh_coord coord;
    void *data[27];     // as for capture
    uint8_t levels[27]; // that the mesh was made for
    // In the chunk's space, holds what was marked within `margin` of it. No margin is added.
    dynmesh_bounds region;
    dynmesh_edit *edit; // a partial edit to write in, and to leave open
} dynmesh_amend_args;

// `error` is never NULL, and a callback that fails may put its reason in `error->message`. It is
// tried again: at the next update after DYNMESH_RETRY, otherwise after 2, 4 and up to 64 updates.
// When more retries are due than an update allows, they take turns. They have allowances of their
// own, so callbacks that never succeed for some chunks do not stop the work on others.
typedef struct dynmesh_world_host {
    // `size` is what the data counts for in max_memory. Answer DYNMESH_RETRY while reading it.
    dynmesh_status (*load)(void *user, dynmesh_coord coord, void **data, size_t *size,
                           dynmesh_error *error);
    // Copies all that the mesher needs, since the data may be edited while that runs.
    dynmesh_status (*capture)(void *user, const dynmesh_capture_args *args, void **input,
                              dynmesh_error *error);
    // On a worker. If it fails, the old mesh stays.
    dynmesh_status (*build)(void *user, const dynmesh_build_args *args, dynmesh_error *error);
    // The rest are optional.
    // Edits a dirty chunk's mesh in place, inside the update, instead of capture and build. Chunks
    // that were marked together are all amended or all rebuilt. They are rebuilt if this fails or
    // answers DYNMESH_NEEDS_REBUILD for any, or if any has no mesh, is being built, or needs other
    // levels. So change nothing but the edit, which may yet be aborted.
    dynmesh_status (*amend)(void *user, const dynmesh_amend_args *args, dynmesh_error *error);
    // Once for each capture that succeeded, whether or not `build` ran.
    void (*free_input)(void *user, void *input);
    // A new or amended mesh has been committed. It is drawable after a later flush.
    void (*published)(void *user, const dynmesh_chunk *chunk);
    // A chunk that has been published is absent again, or the world is being destroyed.
    void (*withdrawn)(void *user, dynmesh_coord coord, void *data);
    // For a chunk that has been edited, before it is unloaded. The chunk stays loaded until this
    // succeeds, and so for good if this is NULL: see discard_edits. Answer DYNMESH_RETRY while
    // writing it. If the chunk is marked meanwhile, this is called again after it succeeds.
    dynmesh_status (*save)(void *user, dynmesh_coord coord, void *data, dynmesh_error *error);
    // Once its jobs have ended, and the frames that could draw it have completed.
    void (*unload)(void *user, dynmesh_coord coord, void *data);
    // Your job system. Have dynmesh_job_run called exactly once, on any thread, now or later, even
    // if the world has been destroyed by then. Dirty chunks are `urgent`.
    void (*submit)(void *user, dynmesh_job *job, bool urgent);
    void *user;
    union {
        // From dynmesh_world_destroy, for each edited chunk that could not be saved, before any
        // chunk is unloaded. This is the last chance to keep its data.
        void (*unsaved)(void *user, dynmesh_coord coord, void *data);
        uint64_t unsaved_padding; // so that it takes the same room whatever a pointer's size
    };
    uint64_t reserved[3];
} dynmesh_world_host;

// Meshes and prepares, or returns at once if the job has been cancelled. Ends the handle.
DYNMESH_API void dynmesh_job_run(dynmesh_job *job);

// ---- Worlds ------------------------------------------------------------------------------------

typedef enum dynmesh_grid {
    DYNMESH_GRID_3D = 0,
    DYNMESH_GRID_2D = 1, // columns of any height on x and z: a chunk's y and its origin's are 0
    DYNMESH_GRID_FORCE_32 = 0x7FFFFFFF,
} dynmesh_grid;

typedef struct dynmesh_world_desc {
    dynmesh_world_host host;
    dynmesh_layout layout; // of every chunk's mesh
    dynmesh_gpu *gpu;      // must outlive the world; you flush it. NULL to draw nothing.
    double chunk_size[3];  // default 32
    double margin;         // how far outside its chunk a mesher reads, in the same units
    dynmesh_grid grid;
    // A 3D world may have only chunks with y from `first_layer`. Default: no end either way.
    int32_t first_layer;
    uint32_t layer_count;
    // Chunks within load_radius (default 8) are meshed, and stay so within unload_radius (default
    // 2 more). Their neighbours are loaded too, and stay so 2 further out.
    uint32_t load_radius;
    uint32_t unload_radius;
    // Rising radii, ended by 0. A chunk's level is how many of them it lies outside, but it keeps
    // a finer level until it is 2 further out. A chunk and its neighbours change in the same frame,
    // so the levels that a mesh was made for are always those of the meshes around it.
    uint32_t level_radii[DYNMESH_MAX_LEVEL];
    // Meshes fit their neighbours at any level. A mesher is then told its own level for all 27, and
    // a chunk is not meshed again when a neighbour's changes.
    bool independent_levels;
    // Without host.submit: the threads of a built-in pool, up to 64. With 0, or in a build without
    // threads, jobs run inside dynmesh_world_update.
    uint32_t thread_count;
    // Jobs begun and not yet published. A finished one does not count while it waits for others of
    // its data edit or change of level. Default 8.
    uint32_t max_jobs;
    // Default 32. As many refused loads may be asked for again, and twice as many chunks unloaded.
    uint32_t max_loads_per_update;
    // Bytes of meshes published per update. One mesh, or one change of level, is always allowed,
    // and dirty chunks are exempt. Default: no limit.
    size_t publish_budget;
    // Of chunks' data, meshes and pickers. Over it only dirty chunks and the viewers' own are
    // started, and the radii close in. Unsaved data is never dropped for it. Default: no limit.
    size_t max_memory;
    dynmesh_allocator allocator; // must work until the last job has been run
    // How long dynmesh_world_destroy waits for the next save to succeed. Default 1000.
    uint32_t save_timeout_ms;
    // Edited chunks are unloaded like any other, and never count as unsaved. For a host that keeps
    // its data edits elsewhere, or wants them forgotten. It must have no host.save.
    bool discard_edits;
    uint64_t reserved[3];
} dynmesh_world_desc;

DYNMESH_API dynmesh_status dynmesh_world_create(const dynmesh_world_desc *desc,
                                                dynmesh_world **world, dynmesh_error *error);

// Waits for the jobs that are running, cancels the rest, saves what is edited, and unloads
// everything. Every edited chunk is offered to host.save. One that fails gets three tries. Those
// that answer DYNMESH_RETRY are asked again until no save has succeeded for save_timeout_ms. Then
// host.unsaved is given each chunk that is still unsaved.
DYNMESH_API void dynmesh_world_destroy(dynmesh_world *world);

// Once a frame, after dynmesh_gpu_begin_frame and before the flush. `viewers` is three doubles for
// each. It publishes, unloads, and starts jobs: dirty chunks first, then the nearest. With nothing
// to do it allocates nothing and visits no chunk. A viewer that enters another chunk costs the
// chunks around it, and the order of the viewers does not matter. It returns the first failure,
// having gone on with the rest; a callback's is DYNMESH_HOST_FAILED. What failed is tried again.
DYNMESH_API dynmesh_status dynmesh_world_update(dynmesh_world *world, const double *viewers,
                                                uint32_t viewer_count, dynmesh_error *error);

// Says that the data in a box, faces included, has been edited. The chunks that it touches will be
// saved if they are loaded, or once a load that is under way gives their data. Those within
// `margin` of it are meshed again, and all change in the same frame, except that they wait only 8
// updates for one whose capture or build is refused or whose upload fails, and 64 for an upload
// that gets DYNMESH_RETRY. It costs the chunks in the box, and allocates nothing.
DYNMESH_API dynmesh_status dynmesh_world_mark_dirty(dynmesh_world *world, const double *min,
                                                    const double *max, dynmesh_error *error);

// Offers each unsaved chunk to host.save now, and visits no other. DYNMESH_OK means that none is
// left unsaved. Otherwise it gives the first failure, DYNMESH_RETRY if the host is only busy, or
// DYNMESH_BAD_ARGUMENT if there is no host.save.
DYNMESH_API dynmesh_status dynmesh_world_save(dynmesh_world *world, dynmesh_error *error);

DYNMESH_API dynmesh_chunk dynmesh_world_find(const dynmesh_world *world, dynmesh_coord coord);

// Lists the chunks that have a drawable in the frustum, whose space has `eye` at its origin. Draw
// each at its origin minus the eye. `capacity` and `found` are as for the lists in query.h.
DYNMESH_API dynmesh_status dynmesh_world_visible(const dynmesh_world *world,
                                                 const dynmesh_frustum *frustum, const double *eye,
                                                 uint32_t capacity, dynmesh_chunk *chunks,
                                                 dynmesh_list_result *found, dynmesh_error *error);

typedef struct dynmesh_world_hit {
    dynmesh_coord coord; // of the chunk that was hit, or that was not ready
    double position[3];  // in the world, likewise
    double distance;
    dynmesh_hit local; // in that chunk's space; `local.found` tells a hit from a miss
    uint64_t reserved[2];
} dynmesh_world_hit;

// Queries answer as one picker over all the chunks' triangles would. A vertex at (float)chunk_size
// lies on its chunk's far face. A chunk's picker is built or synced when a query reaches its
// bounds.

// The nearest hit across chunks, for a ray whose own origin is an offset from `origin`. It gives
// DYNMESH_PENDING if it first touches a chunk that is absent or pending.
DYNMESH_API dynmesh_status dynmesh_world_cast_ray(dynmesh_world *world, const double *origin,
                                                  const dynmesh_ray *ray, dynmesh_world_hit *hit,
                                                  dynmesh_error *error);

// As dynmesh_picker_cast_sphere and dynmesh_picker_cast_capsule, across chunks, for a shape that is
// an offset from `origin`. They give DYNMESH_PENDING if the shape reaches a chunk that is absent or
// pending before it hits anything: hold the body still.
DYNMESH_API dynmesh_status dynmesh_world_cast_sphere(dynmesh_world *world, const double *origin,
                                                     const dynmesh_sphere *sphere,
                                                     const float *translation,
                                                     dynmesh_world_hit *hit, dynmesh_error *error);
DYNMESH_API dynmesh_status dynmesh_world_cast_capsule(dynmesh_world *world, const double *origin,
                                                      const dynmesh_capsule *capsule,
                                                      const float *translation,
                                                      dynmesh_world_hit *hit, dynmesh_error *error);

typedef struct dynmesh_world_contact {
    dynmesh_coord coord;
    dynmesh_contact contact; // its position is an offset from `origin`, as the capsule is
} dynmesh_world_contact;

// As dynmesh_picker_capsule_contacts, across chunks, for a capsule that is an offset from `origin`.
// It gives DYNMESH_PENDING, and finds nothing, if the capsule's box touches a chunk that is absent
// or pending: hold the body still.
DYNMESH_API dynmesh_status dynmesh_world_capsule_contacts(
    dynmesh_world *world, const double *origin, const dynmesh_capsule *capsule, uint32_t capacity,
    dynmesh_world_contact *contacts, dynmesh_list_result *found, dynmesh_error *error);

typedef struct dynmesh_world_counters {
    uint64_t chunks;  // in reach: pending, empty or ready
    uint64_t pending; // those whose newest state is not yet meshed and, with a gpu, uploaded
    uint64_t loaded;
    uint64_t unsaved; // edited since they were loaded or saved
    uint64_t jobs;
    uint64_t bytes_held; // as max_memory counts it
    // Totals since the world was created:
    uint64_t published;
    uint64_t amended; // the part of those that were edited in place
    uint64_t cancelled;
    uint64_t failures;
    uint64_t chunks_visited; // by updates, marks and saves
    uint64_t reserved[6];
} dynmesh_world_counters;

DYNMESH_API dynmesh_world_counters dynmesh_world_get_counters(const dynmesh_world *world);

#ifdef __cplusplus
}
#endif

#endif
