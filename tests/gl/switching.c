// The back end when its context is replaced, reset or not current. Every context here is new, so
// the host's objects in one get the same names as the back end's in another.
#include "gl/device.h"

static const dynmesh_layout indexed = {.strides = {12, 8}, .index_format = DYNMESH_INDEX_16};

static EGLDisplay display;
static bool es;

static void use(EGLContext context) {
    require(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
}

static EGLContext use_new(EGLContext shared) {
    EGLContext context = context_create(display, es, shared);
    require(context);
    use(context);
    return context;
}

// ---- The host's objects ------------------------------------------------------------------------

enum { OBJECTS = 16, BYTES = 1024, FILL = 0x5A };

typedef struct host_objects {
    GLuint arrays[OBJECTS];
    GLuint buffers[OBJECTS];
} host_objects;

static host_objects make_host_objects(void) {
    host_objects host;
    unsigned char bytes[BYTES];
    memset(bytes, FILL, sizeof bytes);
    glGenVertexArrays(OBJECTS, host.arrays);
    glGenBuffers(OBJECTS, host.buffers);
    for (size_t i = 0; i < OBJECTS; i++) {
        glBindVertexArray(host.arrays[i]);
        glBindBuffer(GL_ARRAY_BUFFER, host.buffers[i]);
        glBufferData(GL_ARRAY_BUFFER, BYTES, bytes, GL_STATIC_DRAW);
        glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    }
    return host;
}

static void assert_untouched(const host_objects *host) {
    GLint value;
    glGetIntegerv(GL_VERTEX_ARRAY_BINDING, &value);
    assert_int_equal(value, host->arrays[OBJECTS - 1]);
    for (size_t i = 0; i < OBJECTS; i++) {
        require(glIsVertexArray(host->arrays[i]) && glIsBuffer(host->buffers[i]));
        glBindVertexArray(host->arrays[i]);
        glGetVertexAttribiv(0, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, &value);
        assert_int_equal(value, host->buffers[i]);
        unsigned char bytes[BYTES];
        read_buffer(host->buffers[i], BYTES, bytes);
        require(bytes[0] == FILL && memcmp(bytes, bytes + 1, BYTES - 1) == 0);
    }
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static unsigned count_objects(void) {
    unsigned count = 0;
    for (GLuint name = 1; name < 100; name++) {
        count += (unsigned)glIsVertexArray(name) + glIsBuffer(name);
    }
    return count;
}

// ---- A back end with something to write, to create and to delete -------------------------------

enum { WRITTEN, GROWN, DROPPED, MIRRORS };

typedef struct stage {
    EGLContext home;
    device d;
    dynmesh_mesh *meshes[MIRRORS];
    dynmesh_mirror *mirrors[MIRRORS];
} stage;

static void stage_open(stage *s, dynmesh_gl_function (*load)(const char *name)) {
    s->home = use_new(EGL_NO_CONTEXT);
    device_open(&s->d, load);
    for (size_t i = 0; i < MIRRORS; i++) {
        s->meshes[i] = make_mesh(indexed, 9, 9);
        s->mirrors[i] = make_mirror(s->d.gpu, s->meshes[i]);
        sync_mirror(s->mirrors[i], s->meshes[i]);
    }
    move_vertex(s->meshes[WRITTEN], 1, 7);
    resize_mesh(s->meshes[GROWN], 30, 30);
}

static void assert_refuses(stage *s, const char *cause) {
    dynmesh_error error;
    assert_status(dynmesh_gl_check_context(s->d.gl, &error), DYNMESH_HOST_FAILED);
    assert_says(error, cause);
    for (size_t i = WRITTEN; i <= GROWN; i++) {
        assert_status(dynmesh_upload_if_dirty(s->mirrors[i], NULL, &error), DYNMESH_HOST_FAILED);
        assert_says(error, cause);
    }
    assert_status(dynmesh_gpu_flush(s->d.gpu, 0, NULL), DYNMESH_HOST_FAILED);
    dynmesh_mirror_destroy(s->mirrors[DROPPED]);
}

static void assert_catches_up(stage *s) {
    sync_mirror(s->mirrors[WRITTEN], s->meshes[WRITTEN]);
    sync_mirror(s->mirrors[GROWN], s->meshes[GROWN]);
    assert_ok(dynmesh_gl_check_context(s->d.gl, NULL));
}

static void stage_close(stage *s) {
    device_close(&s->d);
    for (size_t i = 0; i < MIRRORS; i++) {
        dynmesh_destroy(s->meshes[i]);
    }
}

static void recover_as_documented(stage *s) {
    dynmesh_gl *old = s->d.gl;
    const dynmesh_gl_desc desc = {.load = eglGetProcAddress,
                                  .allocator = heap_allocator(&s->d.heap),
                                  .share_buffers = sharing};
    assert_ok(dynmesh_gl_create(&desc, &s->d.gl, NULL));
    const dynmesh_gpu_host host = dynmesh_gl_host(s->d.gl);
    assert_ok(dynmesh_gpu_set_host(s->d.gpu, &host, NULL));
    dynmesh_gl_destroy(old);
    assert_catches_up(s);
}

// ---- Other contexts ----------------------------------------------------------------------------

static host_objects replace_context(const stage *s) {
    use(EGL_NO_CONTEXT);
    eglDestroyContext(display, s->home);
    use_new(EGL_NO_CONTEXT);
    return make_host_objects();
}

TEST(a_replaced_context_is_refused_and_a_new_back_end_takes_over) {
    stage s;
    stage_open(&s, eglGetProcAddress);
    const host_objects host = replace_context(&s);
    assert_refuses(&s, "another GL context");
    assert_untouched(&host);
    recover_as_documented(&s);
    stage_close(&s);
    assert_untouched(&host);
    assert_int_equal(count_objects(), 2 * OBJECTS);
}

TEST(destroying_everything_in_a_replaced_context_deletes_nothing) {
    stage s;
    stage_open(&s, eglGetProcAddress);
    const host_objects host = replace_context(&s);
    stage_close(&s);
    assert_untouched(&host);
}

TEST(after_a_reported_loss_the_same_back_end_moves_to_the_new_context) {
    stage s;
    stage_open(&s, eglGetProcAddress);
    const host_objects host = replace_context(&s);
    dynmesh_gpu_report_lost(s.d.gpu);
    assert_catches_up(&s);
    stage_close(&s);
    assert_untouched(&host);
    assert_int_equal(count_objects(), 2 * OBJECTS);
}

TEST(a_back_end_stays_with_its_context_while_any_copy_is_there) {
    stage s;
    stage_open(&s, eglGetProcAddress);
    dynmesh_gpu *other;
    assert_ok(
        dynmesh_gpu_create(&(dynmesh_gpu_desc){.host = dynmesh_gl_host(s.d.gl)}, &other, NULL));
    dynmesh_mirror *mirror = make_mirror(other, s.meshes[WRITTEN]);
    sync_mirror(mirror, s.meshes[WRITTEN]);
    const host_objects host = replace_context(&s);
    dynmesh_gpu_report_lost(s.d.gpu);
    assert_refuses(&s, "another GL context");
    dynmesh_gpu_destroy(other);
    stage_close(&s);
    assert_untouched(&host);
}

TEST(a_loss_reported_for_a_context_that_still_works_leaks_no_object) {
    stage s;
    stage_open(&s, eglGetProcAddress);
    dynmesh_gpu_report_lost(s.d.gpu);
    assert_catches_up(&s);
    use_new(EGL_NO_CONTEXT);
    assert_status(dynmesh_gl_check_context(s.d.gl, NULL), DYNMESH_HOST_FAILED);
    use(s.home);
    stage_close(&s);
    assert_int_equal(count_objects(), 0);
}

static void visit_and_return(bool shared) {
    stage s;
    stage_open(&s, eglGetProcAddress);
    dynmesh_mirror_detach(s.mirrors[WRITTEN]); // so that only the mirror can bring its version back
    EGLContext other = use_new(shared ? s.home : EGL_NO_CONTEXT);
    const host_objects host = make_host_objects();
    glEnable(GL_TRIANGLES); // not a capability
    assert_refuses(&s, "another GL context");
    assert_int_equal(glGetError(), GL_INVALID_ENUM);
    assert_int_equal(dynmesh_mirror_drawable(s.mirrors[GROWN])->vertex_count, 9);
    use(s.home);
    assert_catches_up(&s);
    stage_close(&s);
    assert_int_equal(count_objects(), shared ? OBJECTS : 0);
    use(other);
    assert_untouched(&host);
}

TEST(a_foreign_context_is_refused_and_all_is_made_good_back_home) {
    visit_and_return(false);
}

TEST(a_shared_context_is_refused_and_all_is_made_good_back_home) {
    visit_and_return(true);
}

TEST(even_a_first_upload_is_refused_in_a_shared_context) {
    EGLContext home = use_new(EGL_NO_CONTEXT);
    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_mesh *mesh = make_mesh(indexed, 3, 3);
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    use_new(home);
    assert_status(dynmesh_upload_if_dirty(mirror, NULL, NULL), DYNMESH_HOST_FAILED);
    use(home);
    sync_mirror(mirror, mesh);
    dynmesh_destroy(mesh);
    device_close(&d);
}

TEST(two_back_ends_with_the_same_names_tell_their_contexts_apart) {
    stage first;
    stage second;
    stage_open(&first, eglGetProcAddress);
    stage_open(&second, eglGetProcAddress);
    assert_refuses(&first, "another GL context");
    stage_close(&first);
    assert_catches_up(&second);
    sync_mirror(second.mirrors[DROPPED], second.meshes[DROPPED]);
    stage_close(&second);
}

TEST(with_no_context_current_creating_and_uploading_fail) {
    stage s;
    stage_open(&s, eglGetProcAddress);
    use(EGL_NO_CONTEXT);
    dynmesh_gl *gl;
    dynmesh_error error;
    const dynmesh_gl_desc desc = {.load = eglGetProcAddress,
                                  .allocator = heap_allocator(&s.d.heap)};
    assert_status(dynmesh_gl_create(&desc, &gl, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "context is current");
    assert_null(gl);
    assert_status(dynmesh_gl_check_context(NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_refuses(&s, "no GL context is current");
    use(s.home);
    assert_catches_up(&s);
    stage_close(&s);
    assert_int_equal(count_objects(), 0);
}

// ---- Resets ------------------------------------------------------------------------------------

// Mesa's software driver cannot be reset. With no context current, calls do nothing, as they do
// after a reset, and these two add the error flag that a reset context raises.
static GLenum reset_code; // 0 while the context works
static GLenum error_flag;

static void APIENTRY resettable_get_integer(GLenum name, GLint *value) {
    error_flag = error_flag ? error_flag : reset_code;
    glGetIntegerv(name, value);
}

static GLenum APIENTRY resettable_get_error(void) {
    GLenum flag = error_flag;
    error_flag = GL_NO_ERROR;
    return flag;
}

static dynmesh_gl_function load_resettable(const char *name) {
    return strcmp(name, "glGetIntegerv") == 0 ? (dynmesh_gl_function)resettable_get_integer
           : strcmp(name, "glGetError") == 0  ? (dynmesh_gl_function)resettable_get_error
                                              : eglGetProcAddress(name);
}

TEST(a_reset_loses_the_device_and_the_host_still_sees_its_flag) {
    const GLenum codes[] = {GL_CONTEXT_LOST, 0x9242}; // the second is WebGL's
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        stage s;
        stage_open(&s, load_resettable);
        use(EGL_NO_CONTEXT);
        reset_code = codes[i];
        error_flag = GL_OUT_OF_MEMORY; // left from before the reset
        for (int frame = 0; frame < 2; frame++) {
            dynmesh_error error;
            assert_status(dynmesh_gpu_flush(s.d.gpu, 0, &error), DYNMESH_DEVICE_LOST);
            assert_says(error, "reset");
            assert_null(dynmesh_mirror_drawable(s.mirrors[DROPPED]));
        }
        assert_int_equal(resettable_get_error(), codes[i]);
        reset_code = 0;
        const host_objects host = replace_context(&s);
        recover_as_documented(&s);
        stage_close(&s);
        assert_untouched(&host);
    }
}

// The contexts that the tests make end with the display.
static int enter(void **state) {
    display = eglGetCurrentDisplay();
    es = !epoxy_is_desktop_gl();
    *state = eglGetCurrentContext();
    return 0;
}

static int leave(void **state) {
    use(*state);
    return 0;
}

#define SWITCHING(test) cmocka_unit_test_setup_teardown(test, enter, leave)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        SWITCHING(a_replaced_context_is_refused_and_a_new_back_end_takes_over),
        SWITCHING(destroying_everything_in_a_replaced_context_deletes_nothing),
        SWITCHING(after_a_reported_loss_the_same_back_end_moves_to_the_new_context),
        SWITCHING(a_back_end_stays_with_its_context_while_any_copy_is_there),
        SWITCHING(a_loss_reported_for_a_context_that_still_works_leaks_no_object),
        SWITCHING(a_foreign_context_is_refused_and_all_is_made_good_back_home),
        SWITCHING(a_shared_context_is_refused_and_all_is_made_good_back_home),
        SWITCHING(even_a_first_upload_is_refused_in_a_shared_context),
        SWITCHING(two_back_ends_with_the_same_names_tell_their_contexts_apart),
        SWITCHING(with_no_context_current_creating_and_uploading_fail),
        SWITCHING(a_reset_loses_the_device_and_the_host_still_sees_its_flag),
    };
    return run_on_context(argc, argv, tests, COUNT_OF(tests));
}
