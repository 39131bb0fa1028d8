// A user's program that links the back ends: OpenGL, and with WITH_SDKS the other two. It has no
// driver, so it checks that each is reached and names what it lacks.
#include <dynmesh/dynmesh.h>

// The amalgamated dynmesh.h already holds this.
#ifndef DYNMESH_GL_H
#include <dynmesh/gl.h>
#endif
#ifdef WITH_SDKS
#include <dynmesh/vulkan.h>
#include <dynmesh/webgpu.h>
#endif

#include <stdio.h>
#include <string.h>

static dynmesh_gl_function load_nothing(const char *name) {
    (void)name;
    return NULL;
}

static bool is_refusal(dynmesh_status status, const dynmesh_error *error, const char *cause) {
    if (status != DYNMESH_OK && strstr(error->message, cause)) {
        return true;
    }
    fprintf(stderr, "Expected a refusal that names %s, but got %s: %s\n", cause,
            dynmesh_status_name(status), error->message);
    return false;
}

int main(void) {
    dynmesh_error error;
    dynmesh_gl *gl;
    const dynmesh_gl_desc desc = {.load = load_nothing};
    bool right = is_refusal(dynmesh_gl_create(&desc, &gl, &error), &error, "glGetIntegerv");
#ifdef WITH_SDKS
    dynmesh_vulkan *vulkan;
    dynmesh_webgpu *webgpu;
    right = is_refusal(dynmesh_vulkan_create(NULL, &vulkan, &error), &error, "desc") && right;
    right = is_refusal(dynmesh_webgpu_create(NULL, &webgpu, &error), &error, "desc") && right;
#endif
    return right ? 0 : 1;
}
