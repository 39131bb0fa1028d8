// The WebGPU back end (library dynmesh-webgpu). It uses only the standard webgpu.h, of November
// 2024 or later. Your program links the implementation. Build the back end with that one's header,
// since headers differ in their structs and constants.
//
// Each frame: flush, poll, then record the draws. A write goes to the queue, so it overtakes draws
// that were recorded but not yet submitted. WebGPU keeps a buffer alive for the commands that use
// it, so dynmesh_gpu_begin_frame is not needed.
//
// Error scopes enclose the back end's own calls and nothing else, so your scopes and your handler
// of uncaptured errors get all your errors and none of its. Where all threads share one stack of
// scopes, as in wgpu-native, that holds only if no other thread uses the device during an upload.
//
// The device's lost callback is yours. It may come on any thread or inside an upload, so have it
// set a flag. Before the next flush, call dynmesh_gpu_report_lost. When you have a new device,
// create a back end for it, give its host to dynmesh_gpu_set_host, and destroy the old back end.
#ifndef DYNMESH_WEBGPU_H
#define DYNMESH_WEBGPU_H

#include "gpu.h"

// Implementations differ in where they put the header.
#if defined(__has_include)
#if __has_include(<webgpu/webgpu.h>)
#include <webgpu/webgpu.h>
#endif
#endif
#ifndef WEBGPU_H_
#include <webgpu.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Serves one dynmesh_gpu. Calls on the two are made one at a time.
typedef struct dynmesh_webgpu dynmesh_webgpu;

typedef struct dynmesh_webgpu_desc {
    WGPUDevice device; // these two stay yours, and must outlive the back end
    WGPUQueue queue;
    // For every buffer, besides CopyDst and Vertex or Index: Storage or CopySrc, say. Not mapping.
    WGPUBufferUsage extra_usage;
    // WebGPU's answer to an error scope may free memory, on any thread. So this must last until all
    // have come, which may be after dynmesh_webgpu_destroy, and is by the end of the WGPUInstance.
    dynmesh_allocator allocator;
    // Copies of up to 16 KiB that have one layout then share buffers. Their writes are sent
    // together, from a second copy of those buffers in the allocator's memory. Draw with the copy's
    // `first_vertex` and `first_index`. A destroyed copy's place may be reused by the next upload,
    // so submit recorded draws before that.
    bool share_buffers;
    uint32_t reserved[7];
} dynmesh_webgpu_desc;

// What a drawable's handle points at. Buffers of its own are labelled with the mirror's name.
typedef struct dynmesh_webgpu_copy {
    WGPUBuffer buffers[DYNMESH_MAX_ARRAYS]; // NULL for arrays that the layout does not have
    WGPUIndexFormat index_format;           // Undefined if it has no indices
    WGPUPrimitiveTopology topology;
    // Where the copy starts in the buffers: a draw's baseVertex (or firstVertex) and firstIndex.
    // Both are 0 unless it shares them.
    uint32_t first_vertex;
    uint32_t first_index;
} dynmesh_webgpu_copy;

DYNMESH_API dynmesh_status dynmesh_webgpu_create(const dynmesh_webgpu_desc *desc,
                                                 dynmesh_webgpu **webgpu, dynmesh_error *error);

// First destroy the dynmesh_gpu that uses it, or move that to another host. Does not wait.
DYNMESH_API void dynmesh_webgpu_destroy(dynmesh_webgpu *webgpu);

// The callbacks and limits for dynmesh_gpu_desc.host, with the device's maxBufferSize.
DYNMESH_API dynmesh_gpu_host dynmesh_webgpu_host(dynmesh_webgpu *webgpu);

// WebGPU reports a failed create or write only afterwards. This passes those that have arrived to
// dynmesh_gpu_report_failure, so their copies are no longer drawn and the next flush replaces them.
// A failure in shared buffers counts for every copy in them.
// If there were any, it returns DYNMESH_HOST_FAILED with WebGPU's message for the first.
//
// It neither waits nor processes the instance's events. wgpu-native answers at once, so a poll
// between the flush and the draws keeps every failed copy from being drawn. Where answers take
// longer, one may be drawn until its answer comes.
DYNMESH_API dynmesh_status dynmesh_webgpu_poll(dynmesh_webgpu *webgpu, dynmesh_gpu *gpu,
                                               dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
