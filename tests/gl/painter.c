#include "pictures/painter.h"

#include "gl/device.h"

static GLuint make_program(void) {
    GLuint program = glCreateProgram();
    // GL reads pictures bottom row first, so this draws them upside down.
    attach_shader(program, GL_VERTEX_SHADER,
                  "layout(location = 0) in vec3 at; layout(location = 1) in vec4 color;\n"
                  "out vec4 shade;\n"
                  "void main() { shade = color; gl_Position = vec4(at.x, -at.y, 0, 1); }\n");
    attach_shader(program, GL_FRAGMENT_SHADER,
                  "in vec4 shade; out vec4 pixel; void main() { pixel = shade; }\n");
    glLinkProgram(program);
    return program;
}

bool paint_gl(const film *reel) {
    if (!context_open(false, PICTURE_SIDE)) {
        return false;
    }
    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_mirror *mirror = make_mirror(d.gpu, reel->mesh);
    glUseProgram(make_program());
    glClearColor(0, 0, 0, 1);
    for (uint32_t frame = 0; frame < reel->frame_count; frame++) {
        reel->advance(reel->mesh, frame);
        assert_ok(dynmesh_gpu_flush(d.gpu, reel->budget, NULL));
        glClear(GL_COLOR_BUFFER_BIT);
        const dynmesh_drawable *drawable = dynmesh_mirror_drawable(mirror);
        if (drawable) {
            const dynmesh_gl_copy *copy = drawable->handle;
            glBindVertexArray(copy->vertex_array);
            glDrawElements(copy->mode, (GLsizei)drawable->index_count, copy->index_type, NULL);
        }
        glReadPixels(0, 0, PICTURE_SIDE, PICTURE_SIDE, GL_RGBA, GL_UNSIGNED_BYTE,
                     reel->pictures + frame * PICTURE_BYTES);
        reel->versions[frame] = dynmesh_mirror_version(mirror);
    }
    device_close(&d);
    context_close();
    return true;
}
