// A surfaceless context with the back end on it.
#ifndef TESTS_GL_CONTEXT_H
#define TESTS_GL_CONTEXT_H

#include "gpu/scene.h"
#include "support/heap.h"

#include <dynmesh/gl.h>
#include <epoxy/egl.h>
#include <epoxy/gl.h>

// Runs the tests on the API that the one argument names: "gl" (3.3 core) or "gles" (3.0).
int run_on_context(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

typedef struct device {
    test_heap heap; // the back end's
    dynmesh_gl *gl;
    dynmesh_gpu *gpu;
} device;

void device_open(device *d, dynmesh_gl_function (*load)(const char *name));

// Also checks that GL has no error to report, and that nothing leaked.
void device_close(device *d);

// Uploads, and checks that GL's buffers then hold the current version.
void sync_mirror(dynmesh_mirror *mirror, dynmesh_mesh *mesh);

void read_buffer(GLuint buffer, size_t size, void *bytes);

#endif
