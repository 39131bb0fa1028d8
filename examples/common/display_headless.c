// A display with no window system: a surfaceless EGL context and a framebuffer object.
#include "display.h"

#include "support.h"

#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <stdlib.h>

typedef struct headless_display {
    display base;
    EGLDisplay egl;
    EGLContext context;
} headless_display;

static display_input poll_headless(display *base) {
    (void)base;
    return (display_input){.width = DISPLAY_WIDTH, .height = DISPLAY_HEIGHT};
}

static void capture_nothing(display *base, bool captured) {
    (void)base;
    (void)captured;
}

static void present_headless(display *base) {
    (void)base;
    glFlush();
}

// The framebuffer goes with its context.
static void close_headless(display *base) {
    headless_display *self = (headless_display *)base;
    if (self->context != EGL_NO_CONTEXT) {
        eglMakeCurrent(self->egl, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglDestroyContext(self->egl, self->context);
    }
    if (self->egl != EGL_NO_DISPLAY) {
        eglTerminate(self->egl);
        eglReleaseThread();
    }
    free(self);
}

static bool create_context(headless_display *self) {
    if (!epoxy_has_egl() ||
        !epoxy_has_egl_extension(EGL_NO_DISPLAY, "EGL_MESA_platform_surfaceless")) {
        return false;
    }
    self->egl = eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(self->egl, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API)) {
        return false;
    }
    // The profile is core by default.
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    self->context = eglCreateContext(self->egl, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    return self->context != EGL_NO_CONTEXT &&
           eglMakeCurrent(self->egl, EGL_NO_SURFACE, EGL_NO_SURFACE, self->context);
}

static void attach(GLenum attachment, GLenum format) {
    GLuint buffer = 0;
    glGenRenderbuffers(1, &buffer);
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, DISPLAY_SAMPLES, format, DISPLAY_WIDTH,
                                     DISPLAY_HEIGHT);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
}

static bool create_framebuffer(void) {
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    attach(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

static dynmesh_gl_function load_headless(const char *name) {
    return eglGetProcAddress(name);
}

display *display_open_headless(void) {
    headless_display *self = allocate(1, sizeof *self);
    self->base = (display){
        .headless = true,
        .load = load_headless,
        .poll = poll_headless,
        .capture_mouse = capture_nothing,
        .present = present_headless,
        .close = close_headless,
    };
    if (!create_context(self) || !create_framebuffer()) {
        complain("cannot draw headless: that needs OpenGL 3.3 on surfaceless EGL "
                 "(on Debian and Ubuntu, install libegl-mesa0 and libgl1-mesa-dri)");
        close_headless(&self->base);
        return NULL;
    }
    return &self->base;
}
