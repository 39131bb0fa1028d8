#include "gl/device.h"

#include <stdio.h>

// Meson's code for a skipped test.
enum { SKIPPED = 77 };

bool sharing;

int run_on_context(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
    bool es = argc > 1 && strcmp(argv[1], "gles") == 0;
    sharing = argc > 2 && strcmp(argv[2], "shared") == 0;
    if (!context_open(es, 8)) {
        puts("no surfaceless EGL context: is Mesa's driver installed?");
        return CONTEXT_REQUIRED ? EXIT_FAILURE : SKIPPED;
    }
    const char *version = (const char *)glGetString(GL_VERSION);
    int failed = _cmocka_run_group_tests(version, tests, count, NULL, NULL);
    if (epoxy_gl_version() != (es ? 30 : 33) || epoxy_is_desktop_gl() == es) {
        printf("the context is %s, which is not the version asked for\n", version);
        failed++;
    }
    context_close();
    return failed;
}

void device_open(device *d, dynmesh_gl_function (*load)(const char *name)) {
    memset(d, 0, sizeof *d);
    dynmesh_gl_desc desc = {
        .load = load, .allocator = heap_allocator(&d->heap), .share_buffers = sharing};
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

static void read_buffer_at(GLuint buffer, size_t offset, size_t size, void *bytes) {
    glBindBuffer(GL_COPY_READ_BUFFER, buffer);
    const void *mapped =
        glMapBufferRange(GL_COPY_READ_BUFFER, (GLintptr)offset, (GLsizeiptr)size, GL_MAP_READ_BIT);
    require(mapped);
    memcpy(bytes, mapped, size);
    glUnmapBuffer(GL_COPY_READ_BUFFER);
    glBindBuffer(GL_COPY_READ_BUFFER, 0);
}

void read_buffer(GLuint buffer, size_t size, void *bytes) {
    read_buffer_at(buffer, 0, size, bytes);
}

static size_t buffer_size(GLuint buffer) {
    GLint size;
    glBindBuffer(GL_COPY_READ_BUFFER, buffer);
    glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
    return (size_t)size;
}

// Every stream of a page has as many vertices as the position's, whose stride GL knows.
static size_t stride_of(const dynmesh_gl_copy *copy, uint32_t stream) {
    GLint bound;
    GLint stride;
    GLint positions;
    glGetIntegerv(GL_VERTEX_ARRAY_BINDING, &bound);
    glBindVertexArray(copy->vertex_array);
    glGetVertexAttribiv(0, GL_VERTEX_ATTRIB_ARRAY_STRIDE, &stride);
    glGetVertexAttribiv(0, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, &positions);
    glBindVertexArray((GLuint)bound);
    return buffer_size(copy->buffers[stream]) / (buffer_size((GLuint)positions) / (size_t)stride);
}

void read_copy(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    (void)user;
    const dynmesh_gl_copy *copy = handle;
    if (array != DYNMESH_INDICES) {
        read_buffer_at(copy->buffers[array], copy->first_vertex * stride_of(copy, array), size,
                       bytes);
        return;
    }
    size_t width = copy->index_type == GL_UNSIGNED_SHORT ? 2 : 4;
    assert_int_equal((uintptr_t)copy->index_offset, copy->first_index * width);
    read_buffer_at(copy->buffers[array], copy->first_index * width, size, bytes);
    for (size_t i = 0; i < size / width; i++) {
        if (width == 2) {
            ((uint16_t *)bytes)[i] -= (uint16_t)copy->first_vertex;
        } else {
            ((uint32_t *)bytes)[i] -= copy->first_vertex;
        }
    }
}

void sync_mirror(dynmesh_mirror *mirror, dynmesh_mesh *mesh) {
    assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_shows(mirror, now, read_copy, NULL);
    dynmesh_release(now);
}

void attach_shader(GLuint program, GLenum stage, const char *body) {
    const char *version = epoxy_is_desktop_gl() ? "#version 330 core\n" : "#version 300 es\n";
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, (const char *[]){version, body}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}
