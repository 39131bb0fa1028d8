#define _POSIX_C_SOURCE 200809L
#include "gl/context.h"

#include <dlfcn.h>
#include <stdio.h>

// Meson's code for a skipped test.
enum { SKIPPED = 77 };

// Mesa's globals look like leaks once its driver has been unloaded, so nothing is.
int dlclose(void *handle) {
    (void)handle;
    return 0;
}

static EGLContext open_context(EGLDisplay display, bool es) {
    const EGLint core[] = {EGL_CONTEXT_MAJOR_VERSION,
                           3,
                           EGL_CONTEXT_MINOR_VERSION,
                           3,
                           EGL_CONTEXT_OPENGL_PROFILE_MASK,
                           EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                           EGL_NONE};
    const EGLint embedded[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    if (!eglInitialize(display, NULL, NULL) ||
        !eglBindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API)) {
        return EGL_NO_CONTEXT;
    }
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, es ? embedded : core);
}

// Drawing needs a complete framebuffer, even with rasterising off.
static void bind_framebuffer(void) {
    GLuint framebuffer;
    GLuint color;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(1, &color);
    glBindRenderbuffer(GL_RENDERBUFFER, color);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 8, 8);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, color);
    glViewport(0, 0, 8, 8);
}

int run_on_context(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
    bool es = argc > 1 && strcmp(argv[1], "gles") == 0;
    // Otherwise Mesa gives the newest version that it has.
    setenv("MESA_GL_VERSION_OVERRIDE", "3.3", 1);
    setenv("MESA_GLES_VERSION_OVERRIDE", "3.0", 1);
    EGLDisplay display = epoxy_has_egl_extension(EGL_NO_DISPLAY, "EGL_MESA_platform_surfaceless")
                             ? eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL)
                             : EGL_NO_DISPLAY;
    EGLContext context = open_context(display, es);
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
        puts("no surfaceless EGL context: is Mesa's driver installed?");
        return CONTEXT_REQUIRED ? EXIT_FAILURE : SKIPPED;
    }
    const char *version = (const char *)glGetString(GL_VERSION);
    bind_framebuffer();
    int failed = _cmocka_run_group_tests(version, tests, count, NULL, NULL);
    if (epoxy_gl_version() != (es ? 30 : 33) || epoxy_is_desktop_gl() == es) {
        printf("the context is %s, which is not the version asked for\n", version);
        failed++;
    }
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
    eglTerminate(display);
    eglReleaseThread();
    return failed;
}

void device_open(device *d, dynmesh_gl_function (*load)(const char *name)) {
    memset(d, 0, sizeof *d);
    dynmesh_gl_desc desc = {.load = load, .allocator = heap_allocator(&d->heap)};
    assert_ok(dynmesh_gl_create(&desc, &d->gl, NULL));
    dynmesh_gpu_desc gpu = {.host = dynmesh_gl_host(d->gl)};
    assert_ok(dynmesh_gpu_create(&gpu, &d->gpu, NULL));
}

void device_close(device *d) {
    dynmesh_gpu_destroy(d->gpu);
    dynmesh_gl_destroy(d->gl);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_heap_empty(&d->heap);
}

void read_buffer(GLuint buffer, size_t size, void *bytes) {
    glBindBuffer(GL_COPY_READ_BUFFER, buffer);
    const void *mapped =
        glMapBufferRange(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)size, GL_MAP_READ_BIT);
    require(mapped);
    memcpy(bytes, mapped, size);
    glUnmapBuffer(GL_COPY_READ_BUFFER);
    glBindBuffer(GL_COPY_READ_BUFFER, 0);
}

static void read_copy(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    (void)user;
    read_buffer(((const dynmesh_gl_copy *)handle)->buffers[array], size, bytes);
}

void sync_mirror(dynmesh_mirror *mirror, dynmesh_mesh *mesh) {
    assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_shows(mirror, now, read_copy, NULL);
    dynmesh_release(now);
}
