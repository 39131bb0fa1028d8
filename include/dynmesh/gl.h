// The OpenGL 3.3 and OpenGL ES 3.0 back end (library dynmesh-gl). It needs no GL header or library.
//
// Every call here, and every call on a dynmesh_gpu that uses it, needs the context to be current.
// Uploads leave the context's bindings as they found them, and never read its error flags. A buffer
// that GL cannot allocate gives DYNMESH_HOST_FAILED, and GL's own flag is left for you to read.
#ifndef DYNMESH_GL_H
#define DYNMESH_GL_H

#include "gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_gl dynmesh_gl;

typedef void (*dynmesh_gl_function)(void);

typedef struct dynmesh_gl_desc {
    dynmesh_gl_function (*load)(const char *name); // eglGetProcAddress, glfwGetProcAddress, ...
    dynmesh_allocator allocator;
    uint64_t reserved[4];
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
} dynmesh_gl_copy;

// Loads the functions that it needs, and names the first that is missing.
DYNMESH_API dynmesh_status dynmesh_gl_create(const dynmesh_gl_desc *desc, dynmesh_gl **gl,
                                             dynmesh_error *error);

// Destroy the dynmesh_gpu that uses it first.
DYNMESH_API void dynmesh_gl_destroy(dynmesh_gl *gl);

// The callbacks and limits for dynmesh_gpu_desc.host.
DYNMESH_API dynmesh_gpu_host dynmesh_gl_host(dynmesh_gl *gl);

#ifdef __cplusplus
}
#endif

#endif
