// Patches: the difference between two versions as bytes, to save, send and undo with.
//
// A "full" patch holds a whole mesh, and is a save file. Any other applies only to the content that
// it was made from, which it names by a digest. Patches laid end to end are a journal. The reverse
// patch is undo. dynmesh reads and writes buffers, which need no alignment, and does no I/O.
//
// A patch carries its own normals. So a loaded mesh counts as shaded, and applying a patch or
// undoing a step keeps a shaded mesh so: see dynmesh_snapshot.shaded_version.
//
// The checksums and digests find accidents. They do not authenticate, but whatever the bytes are,
// reading them is safe, and what they make is validated like any other version.
#ifndef DYNMESH_PATCH_H
#define DYNMESH_PATCH_H

#include "dynmesh.h"

#ifdef __cplusplus
extern "C" {
#endif

// The format that this release writes. It reads every one up to this.
#define DYNMESH_PATCH_FORMAT 1U

// Writes and applies patches. It keeps the digest of the mesh that it saw last, part by part, so
// keep one per mesh: then a call costs what changed. A call for another mesh is as right, but
// costs all of that one. It holds no snapshot. Calls on one are made one at a time.
typedef struct dynmesh_patcher dynmesh_patcher;

typedef struct dynmesh_patcher_desc {
    // A patch that would make a mesh's vertices, indices and submeshes (12 bytes each) larger than
    // this is DYNMESH_TOO_LARGE, before anything is allocated for it. Default: 1 GiB.
    size_t max_mesh_size;
    dynmesh_allocator allocator;
    // For a transport that can reorder patches or deliver them twice: a patch that is older than
    // the last one applied from the same source is skipped, even a full one. So this patcher cannot
    // take a mesh back to an earlier save. Default: every patch that fits the mesh is applied.
    bool skip_older;
    uint32_t reserved[7];
} dynmesh_patcher_desc;

// `desc` may be NULL.
DYNMESH_API dynmesh_status dynmesh_patcher_create(const dynmesh_patcher_desc *desc,
                                                  dynmesh_patcher **patcher, dynmesh_error *error);
DYNMESH_API void dynmesh_patcher_destroy(dynmesh_patcher *patcher);

// Equal for equal layouts, vertices, indices and submeshes, on any machine, whatever the version.
DYNMESH_API dynmesh_status dynmesh_patch_digest(dynmesh_patcher *patcher,
                                                const dynmesh_snapshot *snapshot, uint64_t *digest,
                                                dynmesh_error *error);

// ---- Writing -----------------------------------------------------------------------------------

typedef struct dynmesh_patch {
    const void *bytes; // the patcher's, until it next writes or is destroyed
    size_t size;
    bool empty; // nothing differs. It is a valid patch, but there is no need to keep it.
    uint32_t reserved[3];
} dynmesh_patch;

// Writes the elements in which `to` differs from `from`, which may be older, newer or of another
// mesh. The patch is full if `from` is NULL, or has another layout or index format.
DYNMESH_API dynmesh_status dynmesh_patch_write(dynmesh_patcher *patcher,
                                               const dynmesh_snapshot *from,
                                               const dynmesh_snapshot *to, dynmesh_patch *patch,
                                               dynmesh_error *error);

// ---- Reading -----------------------------------------------------------------------------------
//
// Beside a commit's statuses, these give:
//   DYNMESH_TRUNCATED     the bytes end inside a patch
//   DYNMESH_DAMAGED       they are not a patch, or not the one that was written
//   DYNMESH_NEWER_FORMAT  a later release wrote them
//   DYNMESH_NEEDS_FULL    the mesh is not what the patch was made from: ask for a full one
//   DYNMESH_BAD_LAYOUT    a full patch has another layout than the mesh: load it instead

// Commits the first patch in `bytes`, as one transaction. `used`, which may be NULL, receives its
// size if it is whole and no damage was found, whether or not it applies, and otherwise 0.
//
// A full patch replaces the mesh, however old it is. A partial patch is applied if the mesh holds
// the content that it was made from. If another thread commits first, the result is DYNMESH_STALE.
//
// A repeat succeeds and commits nothing. A patch is a repeat if the mesh already equals its result.
// So is a patch that does not fit (with `skip_older`, any patch), if it is older than the last that
// this patcher applied from the same source and the mesh has not changed since.
DYNMESH_API dynmesh_status dynmesh_patch_apply(dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                                               const void *bytes, size_t size, size_t *used,
                                               dynmesh_error *error);

// As apply, but gives you the prepared edit to commit or abort, for dynmesh_edit_commit_all say. It
// is untouched for a repeat. The edit does not refer to `bytes` or to the patcher. A full patch
// gives a rebuild, which is DYNMESH_STALE if anything else commits to the mesh before it does.
DYNMESH_API dynmesh_status dynmesh_patch_begin(dynmesh_patcher *patcher, dynmesh_mesh *mesh,
                                               const void *bytes, size_t size, size_t *used,
                                               dynmesh_edit **edit, dynmesh_error *error);

typedef struct dynmesh_journal_info {
    size_t size; // of its whole, good patches: append after this many bytes
    uint32_t patch_count;
    bool cut; // it ended in part of a patch or in bytes that are none, which were left out
    uint32_t reserved[4];
} dynmesh_journal_info;

typedef struct dynmesh_load_desc {
    // Give the layout that your code reads vertices by: a full patch with another gets
    // DYNMESH_BAD_LAYOUT. Only the index format may differ. NULL takes any.
    const dynmesh_layout *layout;
    // For the mesh, as in dynmesh_desc:
    dynmesh_allocator allocator;
    uint32_t max_spares;
    bool no_spares;
    bool check_writes;
    uint64_t reserved[4];
} dynmesh_load_desc;

// Makes a mesh from a full patch and all the patches that follow it. `desc` may be NULL.
//
// The mesh is what applying each patch in turn would make, so a later full patch replaces it. An
// older or repeated patch is left out where the patches after it show that it was a late repeat.
//
// A crash can leave a journal cut short, or ending in zeros or in a half-written patch. If its
// first patch is whole and no good patch follows the bad bytes, it loads to the last whole patch,
// and `journal->cut` says so. Any other fault gives no mesh. `error->item` is then the patch's
// number, and `journal` describes patches before it, which can be loaded on their own. `journal`
// may be NULL. The time is linear in the bytes, and each patch needs about 150 bytes meanwhile.
DYNMESH_API dynmesh_status dynmesh_patch_load(dynmesh_patcher *patcher, const void *bytes,
                                              size_t size, const dynmesh_load_desc *desc,
                                              dynmesh_mesh **mesh, dynmesh_journal_info *journal,
                                              dynmesh_error *error);

// ---- Undo --------------------------------------------------------------------------------------
//
// A history follows some meshes and keeps steps: for each mesh that changed, a patch each way. It
// holds one snapshot of each, from the end of the last step. Calls on one are made one at a time.
// A call costs what has changed, or what it undoes or forgets, however many meshes are followed.

typedef struct dynmesh_history dynmesh_history;

typedef enum dynmesh_history_event {
    // Undo or redo has brought a destroyed mesh back, under the same handle. You own it again.
    DYNMESH_MESH_GIVEN_BACK = 0,
    // Undo or redo destroys this mesh of yours when the callback returns. Do not destroy it too.
    DYNMESH_MESH_TAKEN_AWAY = 1,
    // The history lets go of a destroyed mesh, which cannot come back. Free what you kept for it.
    DYNMESH_MESH_FORGOTTEN = 2,
    DYNMESH_HISTORY_EVENT_FORCE_32 = 0x7FFFFFFF,
} dynmesh_history_event;

typedef struct dynmesh_history_desc {
    // Of its steps, in bytes. A step that made or destroyed a mesh counts that mesh's memory too.
    // The oldest go first, but the newest is kept whatever its size. Default: 64 MiB.
    size_t max_memory;
    dynmesh_allocator allocator;
    // Give this to make dynmesh_destroy of a followed mesh part of the step, so that it can be
    // undone. Without it, the next record removes a destroyed mesh from the history. It is called
    // inside the history's calls, and must not call the history. Undo and redo call it once they
    // can no longer fail, first for the meshes that go and then for those that come back.
    void (*on_mesh)(void *user, dynmesh_mesh *mesh, dynmesh_history_event event);
    void *user;
    uint32_t reserved[8 - sizeof(void *) / 2];
} dynmesh_history_desc;

// `desc` may be NULL.
DYNMESH_API dynmesh_status dynmesh_history_create(const dynmesh_history_desc *desc,
                                                  dynmesh_history **history, dynmesh_error *error);
DYNMESH_API void dynmesh_history_destroy(dynmesh_history *history);

// Follows a mesh from its current version. Adding it twice is refused.
DYNMESH_API dynmesh_status dynmesh_history_add_mesh(dynmesh_history *history, dynmesh_mesh *mesh,
                                                    dynmesh_error *error);

// Follows a mesh that was made in the current step, such as a piece of a shattered object. You
// still own it, until undoing that step takes it away. Refused if the history has no `on_mesh`.
DYNMESH_API dynmesh_status dynmesh_history_add_new_mesh(dynmesh_history *history,
                                                        dynmesh_mesh *mesh, dynmesh_error *error);

// Stops following a mesh, and takes it out of every step, without calling `on_mesh`. Call it before
// you destroy a mesh that undo should not bring back.
DYNMESH_API void dynmesh_history_remove_mesh(dynmesh_history *history, dynmesh_mesh *mesh);

// Ends a step: all that has been committed since the last one, in any number of commits. If that
// changed anything, there is then nothing to redo. The new step can always be undone, even if it is
// over max_memory by itself. A failure loses nothing: the next call records the same commits.
DYNMESH_API dynmesh_status dynmesh_history_record(dynmesh_history *history, dynmesh_error *error);

// Each first records, then commits one step's patches as new versions, all or none. With no such
// step it gives DYNMESH_NO_STEP. It is an edit of each mesh, so one that is open gives
// DYNMESH_BUSY. If another thread commits to one of the step's meshes just before, the call gives
// DYNMESH_STALE. If it does so just after, the two commits together become the next new step.
// No other thread may destroy a mesh while the call may be taking that mesh away.
DYNMESH_API dynmesh_status dynmesh_history_undo(dynmesh_history *history, dynmesh_error *error);
DYNMESH_API dynmesh_status dynmesh_history_redo(dynmesh_history *history, dynmesh_error *error);

// Forgets every step, and what has been committed since the last: after a load, say.
DYNMESH_API void dynmesh_history_clear(dynmesh_history *history);

typedef struct dynmesh_history_counters {
    uint64_t undo_steps;
    uint64_t redo_steps;
    uint64_t bytes_held; // by those, as max_memory counts it
    uint64_t reserved[5];
} dynmesh_history_counters;

DYNMESH_API dynmesh_history_counters dynmesh_history_get_counters(const dynmesh_history *history);

#ifdef __cplusplus
}
#endif

#endif
