// Uploading meshes through callbacks that the host implements.
//
// A dynmesh_gpu stands for a device, and a mirror for one mesh on it. The host keeps "copies": all
// the buffers of one mesh, named by one handle. A mirror's drawable says which copy to draw, with
// the counts and bounds of the version that is in it.
//
// Calls on one dynmesh_gpu and its mirrors are made one at a time, and callbacks run inside those
// calls, on that thread. A callback must not call into its own dynmesh_gpu or that one's mirrors.
// The meshes may be edited on any thread meanwhile.
#ifndef DYNMESH_GPU_H
#define DYNMESH_GPU_H

#include "dynmesh.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_gpu dynmesh_gpu;
typedef struct dynmesh_mirror dynmesh_mirror;
typedef struct dynmesh_group dynmesh_group;

// One whole version as it is on the GPU: all that culling and drawing need.
typedef struct dynmesh_drawable {
    void *handle; // the copy, as the create callback named it
    uint64_t mesh_id;
    uint64_t version;
    uint32_t vertex_count;
    uint32_t index_count;
    const dynmesh_layout *layout;
    const dynmesh_submesh *submeshes;
    uint32_t submesh_count;
    dynmesh_bounds bounds;
} dynmesh_drawable;

// ---- What the host implements ------------------------------------------------------------------

typedef struct dynmesh_gpu_create_args {
    const dynmesh_layout *layout;
    uint32_t vertex_capacity; // never 0
    uint32_t index_capacity;  // 0 only if the layout has no indices
    // Bytes for each array: multiples of 4, and 0 only for arrays that the layout does not have.
    size_t sizes[DYNMESH_MAX_ARRAYS];
    const char *name; // the mirror's, for debug labels; never NULL
    void *mirror_user;
} dynmesh_gpu_create_args;

// Whole elements that are also a multiple of 4 bytes. Never empty.
typedef struct dynmesh_gpu_range {
    uint32_t array; // a stream, or DYNMESH_INDICES
    uint32_t first; // in elements
    uint32_t count;
    size_t offset; // the same, in bytes
    size_t size;
    const void *data; // the `size` bytes that go to `offset`
} dynmesh_gpu_range;

typedef struct dynmesh_gpu_write_args {
    void *handle;
    const dynmesh_layout *layout;
    const dynmesh_gpu_range *ranges; // disjoint, and sorted by array, then by offset
    uint32_t range_count;            // never 0
    size_t size;                     // of all the ranges
    // What the copy holds after this write if that is a whole version, otherwise NULL.
    const dynmesh_drawable *drawable;
    void *mirror_user;
} dynmesh_gpu_write_args;

typedef struct dynmesh_gpu_destroy_args {
    void *handle;
    bool device_lost;  // the copy's device is gone: free only what the API still wants freed
    void *mirror_user; // the mirror itself may be gone by now
} dynmesh_gpu_destroy_args;

typedef struct dynmesh_gpu_show_args {
    const dynmesh_drawable *drawable; // as dynmesh_mirror_drawable now gives it, so perhaps NULL
    void *mirror_user;
} dynmesh_gpu_show_args;

// All zero suits an API that orders writes with draws and takes any range. A mesh that cannot fit
// is refused with DYNMESH_TOO_LARGE, and its mirror keeps what it has.
typedef struct dynmesh_gpu_limits {
    size_t max_buffer_size;    // of one array, in bytes. Default: no limit.
    uint32_t max_vertex_count; // in one copy. Default: no limit.
    uint32_t max_index_16;     // the highest 16-bit index that can be drawn. Default: 0xFFFF.
    uint32_t range_cost;       // what one more range costs, in bytes: closer ranges are merged
    // Bit n is set if array n can be written only once, whole. It then gets no headroom, and any
    // change to it takes a new copy.
    uint32_t frozen_arrays;
    // A copy cannot be written while a frame that may draw it is in flight, so versions take turns
    // in several. Needs dynmesh_gpu_begin_frame.
    bool idle_writes_only;
    // Each range is all of its array up to the count, and an upload is a single write.
    bool whole_arrays;
    uint64_t reserved[5];
    // For a host that infers the width of indices from the number of vertices: they have 16 bits in
    // a copy of up to this many vertices (at most 65536), and 32 in a larger one. The uploader
    // converts them, and the layouts in callbacks and drawables give the width that the copy has.
    // Needs exact_counts. Default: the mesh's own width.
    uint32_t index_16_up_to;
    // For a host that draws all of a copy. The capacities are exactly the counts, and a change of
    // either count takes a new copy. Sizes and ranges still pad an odd number of 16-bit indices.
    bool exact_counts;
    // A copy can be written only once in a frame, so a second upload in that frame goes to another
    // copy. Needs whole_arrays and dynmesh_gpu_begin_frame.
    bool one_write_per_frame;
} dynmesh_gpu_limits;

// Pointers in a callback's arguments last for that call. Create and write answer one of:
//   DYNMESH_OK           done
//   DYNMESH_RETRY        not now; nothing was touched
//   DYNMESH_HOST_FAILED  a write has left its copy undefined; a create has made nothing
//   DYNMESH_DEVICE_LOST  every copy is gone
// Any other status counts as DYNMESH_HOST_FAILED. `error` is never NULL, and a callback that does
// not succeed may put its reason in `error->message`.
typedef struct dynmesh_gpu_host {
    dynmesh_status (*create)(void *user, const dynmesh_gpu_create_args *args, void **handle,
                             dynmesh_error *error);
    dynmesh_status (*write)(void *user, const dynmesh_gpu_write_args *args, dynmesh_error *error);
    // Called once the last frame that could use the copy has completed, or the device is lost.
    void (*destroy)(void *user, const dynmesh_gpu_destroy_args *args);
    // Optional, for an engine that keeps its own scene: a mirror's drawable has changed or ended.
    // That can happen with no write, and a write that completes a version need not show it yet.
    void (*show)(void *user, const dynmesh_gpu_show_args *args);
    void *user;
    dynmesh_gpu_limits limits;
    // Optional, to restore state once, or to send saved-up writes together. A call that has made
    // any create, write or destroy callback makes this one before it returns.
    //
    // After any answer but DYNMESH_OK, every copy that the call created or wrote is no longer
    // drawn, and is replaced. After DYNMESH_DEVICE_LOST, all copies are. If that destroys copies at
    // once, one more finish follows. A flush, upload or dynmesh_gpu_begin_frame returns the
    // failure.
    union {
        dynmesh_status (*finish)(void *user, dynmesh_error *error);
        uint64_t finish_padding; // so that it takes the same room whatever a pointer's size
    };
    uint64_t reserved[3];
} dynmesh_gpu_host;

// ---- Devices -----------------------------------------------------------------------------------

typedef struct dynmesh_gpu_desc {
    dynmesh_gpu_host host; // yours, or a back end's
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_gpu_desc;

DYNMESH_API dynmesh_status dynmesh_gpu_create(const dynmesh_gpu_desc *desc, dynmesh_gpu **gpu,
                                              dynmesh_error *error);

// Destroys every copy, and any mirrors and groups that remain: do not use those afterwards. The
// device must be idle.
DYNMESH_API void dynmesh_gpu_destroy(dynmesh_gpu *gpu);

// For a host with frames in flight. Call it each frame, before any upload: `frame` is about to be
// recorded, and all up to `completed` have finished. Frames rise from 1, by any step, and
// `completed` is lower and never falls. Destroys the copies that those frames were the last to use.
// A host that never calls this has no frames in flight, so a copy is destroyed as soon as replaced.
DYNMESH_API dynmesh_status dynmesh_gpu_begin_frame(dynmesh_gpu *gpu, uint64_t frame,
                                                   uint64_t completed, dynmesh_error *error);

// Uploads for every mirror that is behind. Call it once a frame, before the frame's draws.
//
// It writes up to `budget` bytes (0: no limit), for those that have waited longest. An update that
// fits the budget is written in one go. A larger one is written to a hidden copy, a part in each
// flush, while the old version stays drawn. Meanwhile smaller updates may use up to half of the
// budget.
//
// Where an update cannot be split, or a hidden copy would take over 4 times the bytes, the flush
// overshoots, and the excess is a debt of that mirror. Until the debt is paid, the mirror and its
// group count as DYNMESH_PRIORITY_LOW (unless urgent) and send no other update that exceeds the
// budget. Debts are paid from their own share and from what other mirrors leave. A flush overshoots
// at most once, and not while four debts are unpaid.
//
// Waiting, for the budget or after DYNMESH_RETRY, is not an error. Otherwise it returns the first
// mirror's failure, having gone on to the others, or DYNMESH_DEVICE_LOST. Either way the next flush
// tries again. A clean mirror costs one atomic load.
DYNMESH_API dynmesh_status dynmesh_gpu_flush(dynmesh_gpu *gpu, size_t budget, dynmesh_error *error);

// Says that a create or write for this copy, which had answered DYNMESH_OK, has failed after all.
// The copy is no longer drawn, and is replaced. A handle that is no longer in use is ignored.
// The cost does not depend on the number of mirrors.
DYNMESH_API void dynmesh_gpu_report_failure(dynmesh_gpu *gpu, void *handle);

// Says that the device is lost, as a callback's DYNMESH_DEVICE_LOST does. Every copy is destroyed,
// no mirror has a drawable, and later uploads bring everything back. Frames may start again from 1.
DYNMESH_API void dynmesh_gpu_report_lost(dynmesh_gpu *gpu);

// Moves to another device's callbacks and limits. First reports the old device as lost.
DYNMESH_API dynmesh_status dynmesh_gpu_set_host(dynmesh_gpu *gpu, const dynmesh_gpu_host *host,
                                                dynmesh_error *error);

typedef struct dynmesh_gpu_counters {
    // Totals since the dynmesh_gpu was created:
    uint64_t copies_created;
    uint64_t uploads;        // times that a mirror moved to another version
    uint64_t writes;         // write callbacks that succeeded
    uint64_t ranges;         // in those
    uint64_t bytes_written;  // in those
    uint64_t bytes_if_whole; // what sending all of the mesh at each upload would have taken
    uint64_t retries;
    uint64_t failures;
    // Now:
    uint64_t bytes_held; // in copies: drawn, hidden, or waiting for their last frame
    uint64_t mirrors_needing_data;
    uint64_t frame, completed_frame; // as dynmesh_gpu_begin_frame was last told, or 0
    // As the last flush left things:
    uint64_t mirrors_behind;
    uint64_t longest_lag; // the most flushes that one of those has been behind for
    uint64_t debt;        // bytes of overshoot that mirrors have yet to pay
    uint64_t reserved[5];
} dynmesh_gpu_counters;

DYNMESH_API dynmesh_gpu_counters dynmesh_gpu_get_counters(const dynmesh_gpu *gpu);

// ---- Mirrors -----------------------------------------------------------------------------------

// A flush serves whoever has waited longest, but gives HIGH a start of 8 flushes over NORMAL, and
// NORMAL 24 over LOW. So nothing starves.
typedef enum dynmesh_priority {
    DYNMESH_PRIORITY_NORMAL = 0,
    DYNMESH_PRIORITY_LOW = 1,
    DYNMESH_PRIORITY_HIGH = 2,
    DYNMESH_PRIORITY_URGENT = 3, // goes first, and neither heeds the budget nor spends it
    DYNMESH_PRIORITY_FORCE_32 = 0x7FFFFFFF,
} dynmesh_priority;

typedef struct dynmesh_mirror_desc {
    dynmesh_mesh *mesh; // as for dynmesh_mirror_set_mesh; NULL to aim the mirror later
    const char *name;
    void *user;           // given to the callbacks as `mirror_user`
    dynmesh_group *group; // or NULL
    dynmesh_priority priority;
    uint64_t reserved[4];
} dynmesh_mirror_desc;

// Makes no callback: the mirror has nothing to draw until its first upload. A mesh can have any
// number of mirrors, on any number of devices.
DYNMESH_API dynmesh_status dynmesh_mirror_create(dynmesh_gpu *gpu, const dynmesh_mirror_desc *desc,
                                                 dynmesh_mirror **mirror, dynmesh_error *error);

// Safe with frames in flight: its copies wait for them.
DYNMESH_API void dynmesh_mirror_destroy(dynmesh_mirror *mirror);

// These three choose what later uploads bring the mirror to. Its drawable stays until then, even if
// that is of another mesh.

// Follows the mesh's current version. Either of the two may be destroyed first. NULL detaches.
DYNMESH_API void dynmesh_mirror_set_mesh(dynmesh_mirror *mirror, dynmesh_mesh *mesh);

// Aims at one version, for a render thread that runs behind. The mirror retains the snapshot until
// it is given another. NULL detaches.
DYNMESH_API void dynmesh_mirror_set_snapshot(dynmesh_mirror *mirror,
                                             const dynmesh_snapshot *snapshot);

// Keeps drawing the version that it would upload now, and once that is on the GPU holds no mesh or
// snapshot. If its copy is then lost, it is DYNMESH_NEEDS_DATA until it is given one again.
DYNMESH_API void dynmesh_mirror_detach(dynmesh_mirror *mirror);

DYNMESH_API dynmesh_status dynmesh_mirror_set_priority(dynmesh_mirror *mirror,
                                                       dynmesh_priority priority,
                                                       dynmesh_error *error);

// What to draw, or NULL if there is nothing: no upload yet, no primitives, or a copy that failed.
// Valid until the next upload, flush or report on the dynmesh_gpu, or the mirror's destruction.
DYNMESH_API const dynmesh_drawable *dynmesh_mirror_drawable(const dynmesh_mirror *mirror);

// The version on the GPU, even if it is empty, or DYNMESH_NO_VERSION.
DYNMESH_API uint64_t dynmesh_mirror_version(const dynmesh_mirror *mirror);

// DYNMESH_OK if it is up to date, or DYNMESH_NEEDS_DATA. If it is behind: DYNMESH_PENDING, or the
// status that stopped its last upload.
DYNMESH_API dynmesh_status dynmesh_mirror_status(const dynmesh_mirror *mirror);

typedef struct dynmesh_upload_result {
    bool uploaded;    // this call moved the mirror to another version
    uint64_t version; // as dynmesh_mirror_version
    uint64_t reserved[2];
} dynmesh_upload_result;

// If the mirror is behind, brings it and the rest of its group up to date now, whatever the budget.
// It sends only the ranges that changed, and a clean mirror costs one atomic load. After a failure
// the next call tries again, with no new edit. `upload` may be NULL, and is filled on failure too.
DYNMESH_API dynmesh_status dynmesh_upload_if_dirty(dynmesh_mirror *mirror,
                                                   dynmesh_upload_result *upload,
                                                   dynmesh_error *error);

// ---- Groups ------------------------------------------------------------------------------------
//
// The mirrors of a group take their meshes' versions at one instant, and switch to them in one call
// or not at all, so a dynmesh_edit_commit_all is never drawn in part. When several change together,
// each is written to a hidden copy first. A group has the highest priority among those of its
// mirrors that are behind.

DYNMESH_API dynmesh_status dynmesh_group_create(dynmesh_gpu *gpu, dynmesh_group **group,
                                                dynmesh_error *error);

// Its mirrors go on alone.
DYNMESH_API void dynmesh_group_destroy(dynmesh_group *group);

// Moves the mirror to a group of the same dynmesh_gpu. NULL leaves, which cannot fail. An upload
// that is under way, the mirror's or the group's, finishes before they take versions together.
DYNMESH_API dynmesh_status dynmesh_mirror_set_group(dynmesh_mirror *mirror, dynmesh_group *group,
                                                    dynmesh_error *error);

// ---- Culling -----------------------------------------------------------------------------------

// A point is inside if a x + b y + c z + d >= 0 for each plane {a, b, c, d}.
typedef struct dynmesh_frustum {
    float planes[6][4];
} dynmesh_frustum;

typedef enum dynmesh_depth_range {
    DYNMESH_DEPTH_MINUS_ONE_TO_ONE = 0, // OpenGL
    DYNMESH_DEPTH_ZERO_TO_ONE = 1,      // Vulkan, WebGPU, Direct3D, Metal; reversed or not
    DYNMESH_DEPTH_RANGE_FORCE_32 = 0x7FFFFFFF,
} dynmesh_depth_range;

// `matrix` is 16 floats, column-major, with the translation in 12 to 14, and takes positions to
// clip space.
DYNMESH_API dynmesh_frustum dynmesh_frustum_from_matrix(const float *matrix,
                                                        dynmesh_depth_range depth);

// False if the box, a drawable's or a submesh's, lies wholly outside one of the planes.
DYNMESH_API bool dynmesh_frustum_sees(const dynmesh_frustum *frustum, const dynmesh_bounds *bounds);

#ifdef __cplusplus
}
#endif

#endif
