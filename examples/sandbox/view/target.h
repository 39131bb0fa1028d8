// Where OpenGL is drawing, so that a pass off screen can put that back.
#ifndef EXAMPLES_SANDBOX_TARGET_H
#define EXAMPLES_SANDBOX_TARGET_H

#include <epoxy/gl.h>

typedef struct draw_target {
    GLint draw;
    GLint read;
    GLint viewport[4];
} draw_target;

// Binds a square framebuffer, and returns what was bound before.
static inline draw_target target_enter(GLuint framebuffer, GLsizei side) {
    draw_target before;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &before.draw);
    glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &before.read);
    glGetIntegerv(GL_VIEWPORT, before.viewport);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, side, side);
    return before;
}

static inline void target_restore(const draw_target *before) {
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, (GLuint)before->draw);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)before->read);
    glViewport(before->viewport[0], before->viewport[1], before->viewport[2], before->viewport[3]);
}

#endif
