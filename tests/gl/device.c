#include "gl/device.h"

#include <stdio.h>

// Meson's code for a skipped test.
enum { SKIPPED = 77 };

int run_on_context(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
    bool es = argc > 1 && strcmp(argv[1], "gles") == 0;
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

void read_copy(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    (void)user;
    read_buffer(((const dynmesh_gl_copy *)handle)->buffers[array], size, bytes);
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
