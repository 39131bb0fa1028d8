// Many small meshes: what a flush of them asks of GL, and the pages that they share.
#include "gl/device.h"

enum { MESHES = 300 };

static const dynmesh_layout indexed = {.strides = {12, 8}, .index_format = DYNMESH_INDEX_16};

static struct {
    unsigned queries;
    unsigned writes;
    size_t bytes;
    bool no_memory;
} calls;

static void APIENTRY counted_get_integer(GLenum name, GLint *value) {
    calls.queries++;
    glGetIntegerv(name, value);
}

static void APIENTRY counted_sub_data(GLenum target, GLintptr offset, GLsizeiptr size,
                                      const void *data) {
    calls.writes++;
    calls.bytes += (size_t)size;
    glBufferSubData(target, offset, size, data);
}

static void APIENTRY failing_buffer_data(GLenum target, GLsizeiptr size, const void *data,
                                         GLenum usage) {
    if (!calls.no_memory) {
        glBufferData(target, size, data, usage);
    }
}

static dynmesh_gl_function load_counted(const char *name) {
    return strcmp(name, "glGetIntegerv") == 0     ? (dynmesh_gl_function)counted_get_integer
           : strcmp(name, "glBufferSubData") == 0 ? (dynmesh_gl_function)counted_sub_data
           : strcmp(name, "glBufferData") == 0    ? (dynmesh_gl_function)failing_buffer_data
                                                  : eglGetProcAddress(name);
}

typedef struct crowd {
    device d;
    dynmesh_mesh *meshes[MESHES];
    dynmesh_mirror *mirrors[MESHES];
} crowd;

static void crowd_open(crowd *c, bool shared, uint32_t vertex_count) {
    sharing = shared;
    device_open(&c->d, load_counted);
    for (size_t i = 0; i < MESHES; i++) {
        c->meshes[i] = make_mesh(indexed, vertex_count, 30);
        c->mirrors[i] = make_mirror(c->d.gpu, c->meshes[i]);
    }
    assert_ok(dynmesh_gpu_flush(c->d.gpu, 0, NULL));
    memset(&calls, 0, sizeof calls);
}

static void crowd_check(crowd *c) {
    for (size_t i = 0; i < MESHES; i++) {
        sync_mirror(c->mirrors[i], c->meshes[i]);
    }
}

static void crowd_close(crowd *c) {
    crowd_check(c);
    for (size_t i = 0; i < MESHES; i++) {
        dynmesh_destroy(c->meshes[i]);
    }
    device_close(&c->d);
}

static const dynmesh_gl_copy *copy_of(const dynmesh_mirror *mirror) {
    return dynmesh_mirror_drawable(mirror)->handle;
}

TEST(a_flush_queries_gl_twice_and_sends_each_page_in_one_piece) {
    for (int shared = 0; shared < 2; shared++) {
        crowd c;
        crowd_open(&c, shared, 32);
        for (size_t i = 0; i < MESHES; i++) {
            move_vertex(c.meshes[i], 3, (float)i + 1);
        }
        assert_ok(dynmesh_gpu_flush(c.d.gpu, 0, NULL));
        assert_int_equal(calls.queries, 2); // the vertex array and the copy target
        assert_int_equal(calls.writes, shared ? 2 : MESHES);
        crowd_close(&c);
    }
}

TEST(writes_that_lie_far_apart_in_a_page_are_sent_alone) {
    crowd c;
    crowd_open(&c, true, 700);
    for (size_t i = 0; i < MESHES; i++) {
        move_vertex(c.meshes[i], 3, (float)i + 1);
    }
    assert_ok(dynmesh_gpu_flush(c.d.gpu, 0, NULL));
    assert_int_equal(calls.writes, MESHES);
    assert_in_range(calls.bytes, MESHES * 12, MESHES * 2048);
    crowd_close(&c);
}

TEST(random_edits_leave_the_neighbours_in_a_page_alone) {
    crowd c;
    crowd_open(&c, true, 32);
    rng r = {1};
    for (int frame = 0; frame < 30; frame++) {
        for (size_t i = 0; i < MESHES / 3; i++) {
            edit_at_random(c.meshes[random_below(&r, MESHES)], &r);
        }
        assert_ok(dynmesh_gpu_flush(c.d.gpu, 0, NULL));
        crowd_check(&c);
    }
    crowd_close(&c);
}

TEST(a_page_is_freed_with_its_last_copy) {
    crowd c;
    crowd_open(&c, true, 32);
    GLuint kept = copy_of(c.mirrors[0])->vertex_array;
    GLuint emptied = copy_of(c.mirrors[MESHES - 1])->vertex_array;
    require(kept != emptied);
    size_t bytes = c.d.heap.live_bytes;
    for (size_t i = 1; i < MESHES; i++) {
        dynmesh_mirror_destroy(c.mirrors[i]);
    }
    require(glIsVertexArray(kept) && !glIsVertexArray(emptied));
    require(c.d.heap.live_bytes < bytes / 4);
    for (size_t i = 1; i < MESHES; i++) {
        c.mirrors[i] = make_mirror(c.d.gpu, c.meshes[i]);
    }
    sync_mirror(c.mirrors[1], c.meshes[1]);
    assert_int_equal(copy_of(c.mirrors[1])->vertex_array, kept);
    crowd_close(&c);
}

TEST(meshes_share_a_page_whatever_their_scale_but_not_across_layouts) {
    crowd c;
    crowd_open(&c, true, 3);
    dynmesh_layout layouts[] = {indexed, indexed, indexed};
    layouts[0].position.type = layouts[1].position.type = DYNMESH_INT16;
    layouts[1].position.bias[0] = 5;
    GLuint arrays[COUNT_OF(layouts)];
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        dynmesh_mesh *mesh = make_mesh(layouts[i], 3, 3);
        dynmesh_mirror *mirror = make_mirror(c.d.gpu, mesh);
        sync_mirror(mirror, mesh);
        arrays[i] = copy_of(mirror)->vertex_array;
        dynmesh_destroy(mesh);
    }
    require(arrays[0] == arrays[1] && arrays[1] != arrays[2]);
    crowd_close(&c);
}

TEST(a_page_that_cannot_be_allocated_fails_and_the_old_copies_stay) {
    crowd c;
    crowd_open(&c, true, 3);
    for (size_t i = 0; i < MESHES; i++) {
        resize_mesh(c.meshes[i], 300, 30);
    }
    calls.no_memory = true;
    dynmesh_error error;
    assert_status(dynmesh_gpu_flush(c.d.gpu, 0, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "GL made no buffer");
    for (size_t i = 0; i < MESHES; i++) {
        assert_non_null(dynmesh_mirror_drawable(c.mirrors[i]));
    }
    calls.no_memory = false;
    crowd_close(&c);
}

TEST(a_buffer_that_the_host_had_bound_may_be_deleted_in_the_flush) {
    crowd c;
    crowd_open(&c, false, 3);
    glBindBuffer(GL_COPY_WRITE_BUFFER, copy_of(c.mirrors[0])->buffers[0]);
    resize_mesh(c.meshes[0], 300, 30);
    assert_ok(dynmesh_gpu_flush(c.d.gpu, 0, NULL));
    GLint bound;
    glGetIntegerv(GL_COPY_WRITE_BUFFER, &bound);
    assert_int_equal(bound, 0);
    crowd_close(&c);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flush_queries_gl_twice_and_sends_each_page_in_one_piece),
        cmocka_unit_test(writes_that_lie_far_apart_in_a_page_are_sent_alone),
        cmocka_unit_test(random_edits_leave_the_neighbours_in_a_page_alone),
        cmocka_unit_test(a_page_is_freed_with_its_last_copy),
        cmocka_unit_test(meshes_share_a_page_whatever_their_scale_but_not_across_layouts),
        cmocka_unit_test(a_page_that_cannot_be_allocated_fails_and_the_old_copies_stay),
        cmocka_unit_test(a_buffer_that_the_host_had_bound_may_be_deleted_in_the_flush),
    };
    return run_on_context(argc, argv, tests, COUNT_OF(tests));
}
