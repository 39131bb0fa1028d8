// The back end on a context, for tests.
#ifndef TESTS_GL_DEVICE_H
#define TESTS_GL_DEVICE_H

#include "gl/context.h"
#include "gpu/scene.h"
#include "support/heap.h"

#include <dynmesh/gl.h>

extern bool sharing; // whether device_open sets `share_buffers`

// Runs the tests on the API that the first argument names: "gl" (3.3 core) or "gles" (3.0). A
// second argument, "shared", sets `sharing`.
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

// A read_back. It takes the first vertex off each index again.
void read_copy(void *user, void *handle, uint32_t array, size_t size, void *bytes);

// `body` has no #version line.
void attach_shader(GLuint program, GLenum stage, const char *body);

#endif
