// An undo history, on the public patch API.
//
// 1. Each followed mesh's `last` is its content at the boundary between the steps to undo and those
//    to redo. So the nearest step's patches apply to it, once anything newer has been recorded.
// 2. A step holds its patches both ways from the start, so nothing can fail after an undo commits.
// 3. The steps fit in max_memory, or there is only one.
// 4. A mesh whose version is not that of its `last` is in `changed`, or waits in the watchlist.
//    So only growing and destroying the history visit the other meshes.
// 5. `alive` is to a mesh's life what `last` is to its content. A destroyed mesh is followed only
//    while a step has a part for it, and the part that makes or destroys it counts its memory.
#ifndef DM_HISTORY_H
#define DM_HISTORY_H

#include "../../include/dynmesh/patch.h"
#include "../base/error.h"
#include "../base/memory.h"

#include <string.h>

enum { DM_UNDO, DM_REDO };

// A part is in two lists: that of its step and direction, and that of its mesh.
enum { DM_IN_STEP, DM_IN_MESH };

// One mesh's patch in one direction.
typedef struct dm_part {
    struct dm_part *next[2];
    struct dm_part **link[2]; // what points to this part
    struct dm_step *step;
    struct dm_followed *followed;
    // Not 0 if the step made or destroyed the mesh. Each direction counts half of its memory.
    size_t mesh_share;
    size_t size; // 0 if the content stays as it is
    unsigned char bytes[];
} dm_part;

typedef struct dm_step {
    struct dm_step *older, *newer;
    dm_part *parts[2]; // each direction lists the same meshes
    int side;          // whether it is to undo or to redo
} dm_step;

typedef struct dm_followed {
    dynmesh_mesh *mesh;
    dynmesh_patcher *patcher;
    const dynmesh_snapshot *last;
    dm_part *parts;
    struct dm_followed *next_in_slot;
    uint64_t seen_in_round;
    size_t place; // in `changed`, or SIZE_MAX
    bool alive;
    bool alive_now; // when it was last acquired
} dm_followed;

struct dynmesh_history {
    dynmesh_allocator allocator;
    size_t max_memory;
    void (*on_mesh)(void *user, dynmesh_mesh *mesh, dynmesh_history_event event);
    void *user;
    uint64_t size;
    dm_step *oldest, *newest;
    dm_step *to_undo; // NULL if there is none. The steps after it are to redo.
    uint64_t step_counts[2];
    dynmesh_watchlist *watchlist;
    uint64_t round; // of asking the watchlist
    uint32_t count;
    uint32_t changed_count;
    // These share one allocation, with room in each for every followed mesh.
    size_t capacity;
    dm_followed **slots; // a hash table of the meshes
    dynmesh_mesh **changed;
    const dynmesh_snapshot **snapshots; // for use within a call
    dynmesh_edit **edits;               // likewise
};

#define DM_HISTORY_BYTES_PER_MESH (4 * sizeof(void *))

// The link that holds a mesh, or NULL where it would go. There are slots.
static inline dm_followed **dm_link_of_mesh(const dynmesh_history *history,
                                            const dynmesh_mesh *mesh) {
    uint64_t hash = (uintptr_t)mesh * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    dm_followed **link = &history->slots[hash * history->capacity >> 32];
    while (*link && (*link)->mesh != mesh) {
        link = &(*link)->next_in_slot;
    }
    return link;
}

static inline dm_followed *dm_changed_mesh(const dynmesh_history *history, size_t place) {
    return *dm_link_of_mesh(history, history->changed[place]);
}

static inline void dm_release_changed(const dynmesh_history *history, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        dynmesh_release(history->snapshots[i]);
    }
}

static inline void dm_tell_host(const dynmesh_history *history, dynmesh_mesh *mesh,
                                dynmesh_history_event event) {
    if (history->on_mesh) {
        history->on_mesh(history->user, mesh, event);
    }
}

// ---- followed.c ----

void dynmesh__unlist_changed(dynmesh_history *history, dm_followed *followed);

// Acquires every changed mesh at one instant, into `snapshots`.
void dynmesh__acquire_changed(dynmesh_history *history);

// For a mesh that is in no step.
void dynmesh__stop_following(dynmesh_history *history, dm_followed *followed);

// Leaves it in the table.
void dynmesh__free_followed(const dynmesh_history *history, dm_followed *followed);

#endif
