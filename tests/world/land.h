// A small host. A chunk's data is a counter, and its mesh a level quad whose vertices carry that
// counter and a digest of all 27 counters and levels. Jobs wait in a queue until a test runs them.
// Every frame checks that no seam between levels is open.
#ifndef TESTS_WORLD_LAND_H
#define TESTS_WORLD_LAND_H

#include "support/heap.h"
#include "support/random.h"
#include "support/test.h"

#include <dynmesh/testing.h>
#include <dynmesh/world.h>

enum { SIDE = 8, DATA_SIZE = 10000, MAX_CELLS = 16384, MAX_QUEUED = 1024, IN_FLIGHT = 2 };
enum { HOLLOW = 15 }; // a counter that meshes to nothing
enum { LOAD, CAPTURE, MESH, AMEND, SAVE, CALLBACKS };

#define AT(x, y, z) ((dynmesh_coord){x, y, z})
#define HOME AT(0, 0, 0)

typedef struct cell {
    dynmesh_coord coord;
    uint32_t truth, live, disk; // as edited, as loaded, and as saved
    uint32_t inputs;            // captured and not released
    uint64_t drawn;             // the last frame that drew it
    dynmesh_bounds region;      // that amend was last given
    uint32_t level_users;       // meshes that were made for `level`
    uint8_t level;
    bool loaded;
    bool ready;        // as the callbacks have it
    bool amends_badly; // with a NaN
} cell;

typedef struct queued {
    dynmesh_job *job;
    dynmesh_coord coord; // unless it is urgent: edits are captured before any is submitted
    bool urgent;
} queued;

typedef struct land {
    dynmesh_world_desc desc;
    dynmesh_world *world;
    dynmesh_recorder *recorder;
    dynmesh_gpu_host recording; // the recorder's callbacks
    dynmesh_error error;
    test_heap heap;
    double viewers[DYNMESH_MAX_VIEWERS][3];
    uint32_t viewer_count;
    uint64_t frame, completed;
    size_t budget; // of a flush
    // Every nth call of a callback fails; 0 for none.
    atomic_uint fail_every[CALLBACKS], calls[CALLBACKS];
    // What each callback answers, if not DYNMESH_OK, for the chunks that `refuses` picks.
    dynmesh_status refusal[CALLBACKS];
    dynmesh_status write_refusal; // the GPU's
    bool write_refused;           // so its chunks may be drawn behind the others
    bool (*refuses)(dynmesh_coord coord);
    void (*meddle)(struct land *t, dynmesh_coord coord); // called from load and published
    atomic_uint meshing;
    atomic_bool gate_shut; // keeps meshers inside their callback
    dynmesh_status load_failure;
    uint32_t readies, unloads, rescues;
    bool closing;
    dynmesh_coord captured;
    uint32_t queue_count, cell_count;
    queued queue[MAX_QUEUED];
    cell cells[MAX_CELLS];
    cell *table[2 * MAX_CELLS];
} land;

// A 2D land of radius 2 with a viewer at home. Change `desc`, then start it.
land *land_new(void);
// For host.amend. It asks for a rebuild if the chunk is hollow, or was.
dynmesh_status land_amend(void *user, const dynmesh_amend_args *args, dynmesh_error *error);
land *land_start(land *t);
// Checks that nothing leaked and no edit was lost.
void land_close(land *t);
// Destroys the world alone, and then runs the jobs that are still queued.
void land_stop(land *t);

// For `refuses`.
bool land_is_home(dynmesh_coord coord);
bool land_is_west(dynmesh_coord coord); // of x = 50

cell *land_cell(land *t, dynmesh_coord coord);
void land_move(land *t, uint32_t viewer, dynmesh_coord coord);
// The squared distance to the nearest viewer, in chunks.
double land_distance(const land *t, dynmesh_coord coord);
// Adds one to a loaded chunk's counter, which all its neighbours read.
void land_dig(land *t, dynmesh_coord coord);

// Begins a frame, updates, flushes and draws. Returns what the update did.
dynmesh_status land_frame(land *t);
void land_run(land *t, uint32_t index);
// Runs the queued jobs, but for the first build of `held`, which may be NULL.
void land_run_all(land *t, const dynmesh_coord *held);
// Runs that many frames, each followed by its jobs.
void land_play(land *t, uint32_t frames, const dynmesh_coord *held);
// Plays until nothing is pending, and compares every chunk with one meshed from scratch.
void land_settle(land *t);

dynmesh_world_counters land_counters(const land *t);
dynmesh_chunk_state land_state(const land *t, dynmesh_coord coord);
// The counter that the GPU draws for a chunk.
uint32_t land_shown(land *t, dynmesh_coord coord);
bool land_shows_newest(land *t, dynmesh_coord coord);

#endif
