// A surfaceless EGL context: OpenGL 3.3 core, or OpenGL ES 3.0.
#ifndef TESTS_GL_CONTEXT_H
#define TESTS_GL_CONTEXT_H

#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <stdbool.h>

// Makes it current, with a square RGBA8 framebuffer. Returns false if there is no driver.
bool context_open(bool es, GLsizei side);
void context_close(void);

// One more context, which is not made current. `shared` may be EGL_NO_CONTEXT.
EGLContext context_create(EGLDisplay display, bool es, EGLContext shared);

#endif
