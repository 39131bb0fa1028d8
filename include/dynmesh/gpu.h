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

// One whole version as it is on the GPU: all that culling and drawing need.
typedef struct dynmesh_drawable {
    void *handle; // the copy, as the create callback named it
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
    bool device_lost; // the copy's device is gone: free only what the API still wants freed
    void *mirror_user;
} dynmesh_gpu_destroy_args;

typedef struct dynmesh_gpu_limits {
    size_t max_buffer_size; // of one array, in bytes. Default: no limit.
    uint32_t max_index_16;  // the highest 16-bit index that can be drawn. Default: 0xFFFF.
    uint32_t range_cost;    // what one more range costs, in bytes: closer ranges are merged
    uint64_t reserved[6];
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
    void (*destroy)(void *user, const dynmesh_gpu_destroy_args *args);
    void *user;
    dynmesh_gpu_limits limits;
    uint64_t reserved[4];
} dynmesh_gpu_host;

// ---- Devices -----------------------------------------------------------------------------------

typedef struct dynmesh_gpu_desc {
    dynmesh_gpu_host host; // yours, or a back end's
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_gpu_desc;

DYNMESH_API dynmesh_status dynmesh_gpu_create(const dynmesh_gpu_desc *desc, dynmesh_gpu **gpu,
                                              dynmesh_error *error);

// Destroys the mirrors that remain, and every copy. The device must have finished with them.
DYNMESH_API void dynmesh_gpu_destroy(dynmesh_gpu *gpu);

// Totals since the dynmesh_gpu was created.
typedef struct dynmesh_gpu_counters {
    uint64_t bytes_held;     // in copies that exist now
    uint64_t copies_created; // replacements too
    uint64_t uploads;        // times that a mirror moved to another version
    uint64_t writes;         // write callbacks that succeeded
    uint64_t ranges;         // in those
    uint64_t bytes_written;  // in those
    uint64_t bytes_if_whole; // what sending all of the mesh at each upload would have taken
    uint64_t retries;
    uint64_t failures;
    uint64_t reserved[11];
} dynmesh_gpu_counters;

DYNMESH_API dynmesh_gpu_counters dynmesh_gpu_get_counters(const dynmesh_gpu *gpu);

// ---- Mirrors -----------------------------------------------------------------------------------

typedef struct dynmesh_mirror_desc {
    dynmesh_mesh *mesh; // followed, so either of the two may be destroyed first
    const char *name;
    void *user; // given to the callbacks as `mirror_user`
    uint64_t reserved[4];
} dynmesh_mirror_desc;

// Makes no callback: the mirror has nothing to draw until its first upload.
DYNMESH_API dynmesh_status dynmesh_mirror_create(dynmesh_gpu *gpu, const dynmesh_mirror_desc *desc,
                                                 dynmesh_mirror **mirror, dynmesh_error *error);
DYNMESH_API void dynmesh_mirror_destroy(dynmesh_mirror *mirror);

// What to draw, or NULL if there is nothing: no upload yet, no primitives, or a copy that failed.
// Valid until the next call that uploads to this mirror, destroys it, or finds the device lost.
DYNMESH_API const dynmesh_drawable *dynmesh_mirror_drawable(const dynmesh_mirror *mirror);

// The version on the GPU, even if it is empty, or DYNMESH_NO_VERSION.
DYNMESH_API uint64_t dynmesh_mirror_version(const dynmesh_mirror *mirror);

typedef struct dynmesh_upload {
    bool uploaded;    // this call moved the mirror to another version
    uint64_t version; // as dynmesh_mirror_version
} dynmesh_upload;

// Brings one mirror to its mesh's current version, sending only the ranges that changed. A clean
// mirror costs one atomic load. After a failure the next call tries again, with no new edit.
// `upload` may be NULL, and is filled on failure too.
//
// A first copy fits exactly. It is replaced, with half as much again to spare, when the mesh
// outgrows it, changes index format, or leaves three quarters of it and over 64 KiB unused.
// Otherwise a change of counts or submeshes alone makes no callback: read those from the drawable.
// A version past the host's limits is DYNMESH_TOO_LARGE, and the one before it stays drawn.
DYNMESH_API dynmesh_status dynmesh_upload_if_dirty(dynmesh_mirror *mirror, dynmesh_upload *upload,
                                                   dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
