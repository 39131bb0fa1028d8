// What devices and mirrors hold.
//
// 1. A copy holds one whole version, or nothing yet. One that a write left undefined is destroyed.
// 2. A mirror has a drawable only while its front copy holds the drawable's version.
// 3. Whatever else can fail is done before the write, so a write that succeeds is always shown.
// 4. No snapshot is held between calls.
#ifndef DYNMESH_GPU_DEVICE_H
#define DYNMESH_GPU_DEVICE_H

#include "../../include/dynmesh/gpu.h"

typedef struct dm_gpu_copy {
    void *handle;     // any value, NULL too
    uint64_t size;    // of all its arrays; 0 if there is no copy
    uint64_t version; // what it holds, or DYNMESH_NO_VERSION
    uint32_t vertex_capacity;
    uint32_t index_capacity;
    dynmesh_index_format index_format;
} dm_gpu_copy;

struct dynmesh_gpu {
    dynmesh_gpu_host host; // with the defaults of its limits filled in
    dynmesh_allocator allocator;
    dynmesh_gpu_counters counters;
    dynmesh_mirror *mirrors;
    dynmesh_gpu_range *ranges; // room for the write being planned, shared by all the mirrors
    size_t range_capacity;
};

struct dynmesh_mirror {
    dynmesh_mesh *mesh;
    // Its version is the mirror's, even when it has no handle. It is ahead of the front copy's
    // while the mesh has no primitives, since such versions are not sent.
    dynmesh_drawable drawable;
    dm_gpu_copy front; // the one that is drawn
    dm_gpu_copy back;  // its replacement, until that has been written
    dynmesh_gpu *gpu;
    dynmesh_mirror *previous;
    dynmesh_mirror *next;
    void *user;
    dynmesh_layout layout;
    dynmesh_submesh *submeshes;
    size_t submesh_capacity;
    char name[];
};

static inline bool dm_gpu_has_primitives(const dynmesh_drawable *drawable) {
    return (drawable->layout->index_format ? drawable->index_count : drawable->vertex_count) > 0;
}

// Destroys one of the mirror's copies, if it exists.
void dynmesh__gpu_drop_copy(dynmesh_mirror *mirror, dm_gpu_copy *copy, bool device_lost);

// Destroys both copies, and leaves the mirror as it was before its first upload.
void dynmesh__gpu_reset_mirror(dynmesh_mirror *mirror, bool device_lost);

#endif
