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
                  "precision highp float;\n"
                  "in vec4 shade; out vec4 pixel; void main() { pixel = shade; }\n");
    glLinkProgram(program);
    return program;
}

static bool same_page(const void *a, const void *b) {
    return ((const dynmesh_gl_copy *)a)->vertex_array == ((const dynmesh_gl_copy *)b)->vertex_array;
}

static void draw_batch(const dynmesh_drawable *const *drawables, uint32_t count) {
    GLsizei counts[FILM_MAX_MESHES];
    const void *offsets[FILM_MAX_MESHES];
    for (uint32_t i = 0; i < count; i++) {
        counts[i] = (GLsizei)drawables[i]->index_count;
        offsets[i] = sharing ? ((const dynmesh_gl_copy *)drawables[i]->handle)->index_offset : NULL;
    }
    const dynmesh_gl_copy *copy = drawables[0]->handle;
    glBindVertexArray(copy->vertex_array);
    if (sharing && epoxy_is_desktop_gl()) {
        glMultiDrawElements(copy->mode, counts, copy->index_type, offsets, (GLsizei)count);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        glDrawElements(copy->mode, counts[i], copy->index_type, offsets[i]);
    }
}

static bool paint_on_context(film *reel, bool es) {
    if (!context_open(es, PICTURE_SIDE)) {
        return false;
    }
    device d;
    sharing = reel->together;
    device_open(&d, eglGetProcAddress);
    dynmesh_mirror *mirrors[FILM_MAX_MESHES] = {0};
    for (uint32_t i = 0; i < reel->mesh_count; i++) {
        mirrors[i] = make_mirror(d.gpu, reel->meshes[i]);
    }
    glUseProgram(make_program());
    glClearColor(0, 0, 0, 1);
    for (uint32_t frame = 0; frame < reel->frame_count; frame++) {
        reel->advance(reel->meshes, frame);
        assert_ok(dynmesh_gpu_flush(d.gpu, reel->budget, NULL));
        glClear(GL_COLOR_BUFFER_BIT);
        batches all;
        gather_batches(reel, mirrors, same_page, &all);
        for (uint32_t i = 0; i < all.count; i++) {
            draw_batch(all.drawables + all.starts[i], all.starts[i + 1] - all.starts[i]);
        }
        glReadPixels(0, 0, PICTURE_SIDE, PICTURE_SIDE, GL_RGBA, GL_UNSIGNED_BYTE,
                     reel->pictures + frame * PICTURE_BYTES);
        reel->versions[frame] = dynmesh_mirror_version(mirrors[0]);
    }
    device_close(&d);
    context_close();
    return true;
}

bool paint_gl(film *reel) {
    return paint_on_context(reel, false);
}

bool paint_gles(film *reel) {
    return paint_on_context(reel, true);
}
