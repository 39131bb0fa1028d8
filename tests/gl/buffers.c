// What the back end puts in GL's buffers, and what it leaves of the host's state.
#include "gl/device.h"
#include "hardening/sweep.h"

#include <dynmesh/testing.h>

static const dynmesh_layout indexed = {.strides = {12, 8}, .index_format = DYNMESH_INDEX_16};

TEST(random_edits_read_back_as_the_snapshot) {
    device d;
    device_open(&d, eglGetProcAddress);
    for (uint64_t seed = 0; seed < 20; seed++) {
        rng r = {seed};
        dynmesh_mesh *mesh = make_mesh(random_layout(&r), 0, 0);
        dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
        for (int frame = 0; frame < 100; frame++) {
            edit_at_random(mesh, &r);
            sync_mirror(mirror, mesh);
        }
        dynmesh_destroy(mesh);
    }
    device_close(&d);
}

static dynmesh_status read_for_kit(void *user, void *handle, uint32_t array, size_t size,
                                   void *bytes, dynmesh_error *error) {
    (void)error;
    read_copy(user, handle, array, size, bytes);
    return DYNMESH_OK;
}

TEST(the_back_end_passes_the_conformance_kit) {
    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_conformance_desc desc = {.host = dynmesh_gl_host(d.gl), .read = read_for_kit};
    dynmesh_error error;
    if (dynmesh_conformance_check(&desc, &error)) {
        FAIL("%s", error.message);
    }
    device_close(&d);
}

TEST(under_a_budget_the_drawable_reads_back_as_one_version) {
    enum { FRAMES = 150 };
    device d;
    device_open(&d, eglGetProcAddress);
    uint64_t frames_behind = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        rng r = {seed};
        dynmesh_mesh *mesh = make_mesh(random_layout(&r), 0, 0);
        dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
        const dynmesh_snapshot *versions[FRAMES + 1] = {dynmesh_acquire(mesh)};
        for (int frame = 1; frame <= FRAMES; frame++) {
            edit_at_random(mesh, &r);
            versions[frame] = dynmesh_acquire(mesh);
            assert_ok(dynmesh_gpu_flush(d.gpu, 600, NULL));
            frames_behind += dynmesh_mirror_status(mirror) == DYNMESH_PENDING;
            for (int i = 0; i <= frame; i++) {
                if (versions[i]->version == dynmesh_mirror_version(mirror)) {
                    assert_shows(mirror, versions[i], read_copy, NULL);
                }
            }
        }
        require(dynmesh_mirror_version(mirror) != DYNMESH_NO_VERSION);
        for (int i = 0; i <= FRAMES; i++) {
            dynmesh_release(versions[i]);
        }
        dynmesh_mirror_destroy(mirror);
        dynmesh_destroy(mesh);
    }
    require(frames_behind > 100);
    device_close(&d);
}

static GLint binding(GLenum name) {
    GLint object;
    glGetIntegerv(name, &object);
    return object;
}

TEST(the_hosts_bindings_and_pending_error_survive) {
    const GLenum targets[] = {GL_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER, GL_COPY_READ_BUFFER,
                              GL_COPY_WRITE_BUFFER};
    const GLenum names[] = {GL_ARRAY_BUFFER_BINDING, GL_ELEMENT_ARRAY_BUFFER_BINDING,
                            GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER};
    GLuint array;
    GLuint buffers[4];
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(4, buffers);
    for (size_t i = 0; i < 4; i++) {
        glBindBuffer(targets[i], buffers[i]);
    }
    glEnable(GL_TRIANGLES); // not a capability

    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_mesh *mesh = make_mesh(indexed, 0, 0);
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    const uint32_t counts[] = {30, 300, 330}; // a first copy, a replacement, a write in place
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        resize_mesh(mesh, counts[i], counts[i]);
        assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    }
    dynmesh_mirror_destroy(mirror);

    assert_int_equal(glGetError(), GL_INVALID_ENUM);
    assert_int_equal(binding(GL_VERTEX_ARRAY_BINDING), array);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(binding(names[i]), buffers[i]);
    }
    GLint enabled;
    glGetVertexAttribiv(0, GL_VERTEX_ATTRIB_ARRAY_ENABLED, &enabled);
    assert_false(enabled);
    glDeleteVertexArrays(1, &array);
    glDeleteBuffers(4, buffers);
    dynmesh_destroy(mesh);
    device_close(&d);
}

TEST(a_destroyed_mirror_leaves_no_object_in_gl) {
    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_mesh *mesh = make_mesh(indexed, 3, 3);
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    sync_mirror(mirror, mesh);
    dynmesh_gl_copy copy = *(const dynmesh_gl_copy *)dynmesh_mirror_drawable(mirror)->handle;
    assert_true(glIsVertexArray(copy.vertex_array));
    dynmesh_mirror_destroy(mirror);
    assert_false(glIsVertexArray(copy.vertex_array));
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        assert_false(glIsBuffer(copy.buffers[array]));
    }
    dynmesh_destroy(mesh);
    device_close(&d);
}

// Stands for a driver with no memory for a large index buffer.
static void APIENTRY meagre_buffer_data(GLenum target, GLsizeiptr size, const void *data,
                                        GLenum usage) {
    if (target != GL_ELEMENT_ARRAY_BUFFER || size < 50000) {
        glBufferData(target, size, data, usage);
    }
}

static dynmesh_gl_function load_meagre(const char *name) {
    bool replaced = strcmp(name, "glBufferData") == 0;
    return replaced ? (dynmesh_gl_function)meagre_buffer_data : eglGetProcAddress(name);
}

TEST(a_copy_that_cannot_be_allocated_fails_and_the_old_one_stays) {
    device d;
    device_open(&d, load_meagre);
    dynmesh_mesh *mesh = make_mesh(indexed, 3, 3);
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    dynmesh_error error;
    d.heap.fail_at = d.heap.requests + 1;
    assert_status(dynmesh_upload_if_dirty(mirror, NULL, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "out of memory");
    sync_mirror(mirror, mesh);
    resize_mesh(mesh, 3, 30000);
    assert_status(dynmesh_upload_if_dirty(mirror, NULL, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "GL made no buffer of 90000 bytes");
    assert_int_equal(dynmesh_mirror_drawable(mirror)->index_count, 3);
    assert_int_equal(binding(GL_VERTEX_ARRAY_BINDING), 0);
    resize_mesh(mesh, 3, 30);
    sync_mirror(mirror, mesh);
    dynmesh_destroy(mesh);
    device_close(&d);
}

static dynmesh_gl_function load_without_vertex_arrays(const char *name) {
    return strstr(name, "VertexArray") ? NULL : eglGetProcAddress(name);
}

static void grow_on_a_scarce_heap(void) {
    dynmesh_gl *gl;
    const dynmesh_gl_desc desc = {
        .load = eglGetProcAddress, .allocator = heap_allocator(&scarce), .share_buffers = sharing};
    ATTEMPT(dynmesh_gl_create(&desc, &gl, &scarce_error), assert_null(gl));
    dynmesh_gpu *gpu;
    assert_ok(dynmesh_gpu_create(&(dynmesh_gpu_desc){.host = dynmesh_gl_host(gl)}, &gpu, NULL));
    dynmesh_mesh *mesh = make_mesh(indexed, 3, 3);
    dynmesh_mirror *mirror = make_mirror(gpu, mesh);
    for (uint32_t vertices = 10; vertices <= 1000; vertices *= 10) {
        uint64_t shown = dynmesh_mirror_version(mirror);
        resize_mesh(mesh, vertices, 3);
        move_vertex(mesh, vertices - 1, 1);
        ATTEMPT_WITH(1U << DYNMESH_HOST_FAILED,
                     dynmesh_upload_if_dirty(mirror, NULL, &scarce_error),
                     assert_int_equal(dynmesh_mirror_version(mirror), shown));
        sync_mirror(mirror, mesh);
    }
    dynmesh_destroy(mesh);
    dynmesh_gpu_destroy(gpu);
    dynmesh_gl_destroy(gl);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

TEST(every_allocation_can_fail_in_turn) {
    sweep(grow_on_a_scarce_heap, 3); // the back end and three copies
}

TEST(a_back_end_that_cannot_be_created_says_why) {
    dynmesh_gl *gl;
    dynmesh_error error;
    test_heap heap = {.fail_at = 1};
    dynmesh_gl_desc desc = {.allocator = heap_allocator(&heap)};
    assert_status(dynmesh_gl_create(&desc, &gl, &error), DYNMESH_BAD_ARGUMENT);
    assert_says(error, "desc.load is NULL");
    desc.load = load_without_vertex_arrays;
    assert_status(dynmesh_gl_create(&desc, &gl, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "no glGenVertexArrays");
    desc.load = eglGetProcAddress;
    assert_status(dynmesh_gl_create(&desc, &gl, &error), DYNMESH_OUT_OF_MEMORY);
    assert_null(gl);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_read_back_as_the_snapshot),
        cmocka_unit_test(the_back_end_passes_the_conformance_kit),
        cmocka_unit_test(under_a_budget_the_drawable_reads_back_as_one_version),
        cmocka_unit_test(the_hosts_bindings_and_pending_error_survive),
        cmocka_unit_test(a_destroyed_mirror_leaves_no_object_in_gl),
        cmocka_unit_test(a_copy_that_cannot_be_allocated_fails_and_the_old_one_stays),
        cmocka_unit_test(every_allocation_can_fail_in_turn),
        cmocka_unit_test(a_back_end_that_cannot_be_created_says_why),
    };
    return run_on_context(argc, argv, tests, COUNT_OF(tests));
}
