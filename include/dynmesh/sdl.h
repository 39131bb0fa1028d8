// The back end for SDL3's GPU API (library dynmesh-sdl), for SDL 3.2 and later.
//
// Each frame: flush, then record the draws. A flush records one copy pass in a command buffer of
// its own, and submits it before it returns. So its writes come after every draw that you have
// submitted, and before draws that you have recorded but not yet submitted. SDL keeps a buffer
// alive for the commands that use it, so dynmesh_gpu_begin_frame is not needed.
//
// Nothing is cycled, because cycling would lose the bytes that did not change. Changed ranges are
// written in place, on the GPU's timeline, and SDL's driver orders them after earlier draws. To
// never write a copy that a frame in flight may draw, set `idle_writes_only` in the host's limits,
// leave `share_buffers` off, and call dynmesh_gpu_begin_frame.
//
// SDL does not tell a lost device from other failures, so every failure is DYNMESH_HOST_FAILED,
// with SDL's message. The copies that it affects are not drawn until a later flush replaces them.
#ifndef DYNMESH_SDL_H
#define DYNMESH_SDL_H

#include "gpu.h"

#include <SDL3/SDL_gpu.h>

#ifdef __cplusplus
extern "C" {
#endif

// Serves one dynmesh_gpu. Calls on the two are made one at a time.
typedef struct dynmesh_sdl dynmesh_sdl;

typedef struct dynmesh_sdl_desc {
    SDL_GPUDevice *device; // stays yours, and must outlive the back end
    // Bytes in the one transfer buffer that all uploads pass through: ideally the flush's budget
    // times the frames in flight, and one budget more. Default: 16 MiB. At most 1 GiB. A flush that
    // finds it full waits for the oldest upload, and one that is larger takes several copy passes.
    size_t staging_size;
    // For every buffer, beside VERTEX or INDEX: INDIRECT, or either kind of STORAGE_READ.
    SDL_GPUBufferUsageFlags extra_usage;
    // Copies of up to 16 KiB that have one layout then share buffers. Their writes are sent
    // together, from a second copy of those buffers in the allocator's memory. Draw with the copy's
    // `first_vertex` and `first_index`. A destroyed copy's place may be reused by the next upload,
    // so submit recorded draws before that.
    bool share_buffers;
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_sdl_desc;

// What a drawable's handle points at.
typedef struct dynmesh_sdl_copy {
    // Ready to bind: the streams, then the indices at DYNMESH_INDICES. Every offset is 0, and the
    // buffer is NULL for an array that the layout does not have.
    SDL_GPUBufferBinding bindings[DYNMESH_MAX_ARRAYS];
    uint32_t stream_count;
    SDL_GPUIndexElementSize index_size; // has no meaning if there are no indices
    // Where the copy starts in the buffers: a draw's vertex_offset (or first_vertex) and
    // first_index. Both are 0 unless it shares them.
    uint32_t first_vertex;
    uint32_t first_index;
} dynmesh_sdl_copy;

// Creates the transfer buffer, and gives DYNMESH_HOST_FAILED if SDL cannot.
DYNMESH_API dynmesh_status dynmesh_sdl_create(const dynmesh_sdl_desc *desc, dynmesh_sdl **sdl,
                                              dynmesh_error *error);

// First destroy the dynmesh_gpu that uses it, or move that to another host. Waits for the back
// end's own uploads to complete.
DYNMESH_API void dynmesh_sdl_destroy(dynmesh_sdl *sdl);

// The callbacks and limits for dynmesh_gpu_desc.host. The limits are the same on every driver: an
// array has at most 1 GiB, and a 16-bit index is at most 0xFFFE, since Metal reserves 0xFFFF.
DYNMESH_API dynmesh_gpu_host dynmesh_sdl_host(dynmesh_sdl *sdl);

// The arrays that a pipeline's vertex_input_state points at.
typedef struct dynmesh_sdl_vertex_input {
    SDL_GPUVertexBufferDescription buffers[DYNMESH_MAX_STREAMS];
    SDL_GPUVertexAttribute attributes[DYNMESH_MAX_ATTRIBUTES + 1];
} dynmesh_sdl_vertex_input;

// Sets the pipeline's vertex_input_state and primitive_type for a layout that dynmesh handed out,
// such as a snapshot's or a drawable's. Keep `input` until you have created the pipeline.
//
// Stream n is in slot n. The position is at location 0, and attribute i is at location i + 1. Your
// shader applies the position's scale and bias. SDL has no 10-bit formats or bit fields, so those
// arrive as 32-bit unsigned integers for the shader to unpack.
//
// SDL's 8- and 16-bit formats have 2 or 4 components. A position with 3 is read as 4, so ignore its
// w. Any other count gives DYNMESH_BAD_LAYOUT and leaves the pipeline as it was. So does an offset
// that is not a multiple of 4, which Metal cannot read.
DYNMESH_API dynmesh_status dynmesh_sdl_describe_layout(const dynmesh_layout *layout,
                                                       dynmesh_sdl_vertex_input *input,
                                                       SDL_GPUGraphicsPipelineCreateInfo *pipeline,
                                                       dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
