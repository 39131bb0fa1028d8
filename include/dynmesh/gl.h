// The OpenGL 3.3 and OpenGL ES 3.0 back end (library dynmesh-gl). It needs no GL header or library.
//
// A back end belongs to the context that was current when it was created. Calls here, and on any
// dynmesh_gpu that uses it, are made one at a time, with that context current. Uploads leave a
// working context's bindings and error flags as they found them. A buffer that GL cannot allocate
// gives DYNMESH_HOST_FAILED, and GL's own flag is left for you to read.
//
// The back end checks the context before it creates, writes or deletes anything, so it never
// changes an object of yours that has the same name in another context.
// - With another context current, even a shared one, or with none, an upload gives
//   DYNMESH_HOST_FAILED. The mirror may have no drawable until its next upload in the right
//   context, which brings it up to date. A destroyed copy's objects wait to be deleted in that
//   context.
// - With a context that has been reset, an upload gives DYNMESH_DEVICE_LOST. GL reveals a reset
//   only in WebGL and in a context created with GL_LOSE_CONTEXT_ON_RESET.
//
// After a reset, or when you replace the context: make the new context current, create a back end
// for it, give that one's host to dynmesh_gpu_set_host, and destroy the old back end. A back end
// that you keep after a loss has destroyed all its copies moves to the context of its next upload.
#ifndef DYNMESH_GL_H
#define DYNMESH_GL_H

#include "gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_gl dynmesh_gl;

typedef void (*dynmesh_gl_function)(void);

typedef struct dynmesh_gl_desc {
    // glfwGetProcAddress, eglGetProcAddress, or any C function that finds GL's entry points, those
    // of OpenGL 1.1 included. On 32-bit Windows the entry points are called as __stdcall, but
    // `load` is not: eglGetProcAddress and wglGetProcAddress are __stdcall there, so wrap them.
    dynmesh_gl_function (*load)(const char *name);
    dynmesh_allocator allocator;
    // Copies of up to 16 KiB that have one layout then share a vertex array and its buffers. Their
    // writes are sent together, from a second copy of those buffers in the allocator's memory.
    // Draw with the copy's `index_offset` or `first_vertex`.
    bool share_buffers;
    uint32_t reserved[7];
} dynmesh_gl_desc;

// What a drawable's handle points at.
typedef struct dynmesh_gl_copy {
    // A vertex array object with the buffers attached. The position is at location 0, as stored
    // (the shader applies scale and bias), and layout.attributes[i] is at location i + 1.
    // - Float and normalised types arrive as floats. So do integer positions, not normalised.
    // - Other integer attributes arrive as integers: declare them ivec or uvec.
    // - A bit-field position arrives as the words that its fields reach, from its offset: declare
    //   it uvec, and unpack it. Fields past the fourth word are refused.
    // - 10:10:10:2 types always arrive with four components: ignore those that the layout lacks.
    // Before OpenGL 4.2, a desktop driver may read a SNORM value up to one step off.
    uint32_t vertex_array;
    uint32_t buffers[DYNMESH_MAX_ARRAYS]; // 0 for arrays that the layout does not have
    uint32_t mode;                        // GL_TRIANGLES, GL_LINES or GL_POINTS
    uint32_t index_type;                  // GL_UNSIGNED_SHORT, GL_UNSIGNED_INT, or 0
    // Where the copy starts in the buffers. All three are 0 unless it shares them. The indices in
    // the buffer have `first_vertex` added already, so give an indexed draw no base vertex.
    uint32_t first_vertex; // for glDrawArrays
    uint32_t first_index;
    const void *index_offset; // `first_index` in bytes, for glDrawElements
} dynmesh_gl_copy;

// Loads the functions that it needs, and marks the current context with one vertex array and one
// empty buffer. Gives DYNMESH_HOST_FAILED if no context is current or a function is missing.
DYNMESH_API dynmesh_status dynmesh_gl_create(const dynmesh_gl_desc *desc, dynmesh_gl **gl,
                                             dynmesh_error *error);

// First destroy the dynmesh_gpu that uses it, or move that to another host. This calls GL, so do it
// before unloading GL. If its context is not current, it leaves its remaining objects there.
DYNMESH_API void dynmesh_gl_destroy(dynmesh_gl *gl);

// The callbacks and limits for dynmesh_gpu_desc.host.
DYNMESH_API dynmesh_gpu_host dynmesh_gl_host(dynmesh_gl *gl);

// The check that each flush or upload makes: DYNMESH_OK if the back end's context is current and
// working, and otherwise a status as above. A flush with nothing to upload makes no check, so call
// this before drawing if a toolkit may replace your context unannounced. It costs six GL calls,
// none of which waits for the GPU.
DYNMESH_API dynmesh_status dynmesh_gl_check_context(dynmesh_gl *gl, dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
