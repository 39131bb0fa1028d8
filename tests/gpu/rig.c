#include "gpu/rig.h"

static dynmesh_status on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                dynmesh_error *error) {
    rig *t = user;
    t->callbacks++;
    t->unfinished = true;
    assert_string_equal(args->name, "rock");
    if (t->most_vertices && args->vertex_capacity > t->most_vertices) {
        return DYNMESH_OUT_OF_MEMORY;
    }
    if (t->create_answer) {
        memcpy(error->message, "no room", sizeof "no room");
        return t->create_answer;
    }
    dynmesh_status status = t->inner.create(t->inner.user, args, handle, error);
    t->live_copies += status == DYNMESH_OK;
    return status;
}

static dynmesh_status on_write(void *user, const dynmesh_gpu_write_args *args,
                               dynmesh_error *error) {
    rig *t = user;
    t->callbacks++;
    t->unfinished = true;
    if (t->picky_about && args->mirror_user == t->picky_about && args->drawable) {
        assert_ok(
            dynmesh_recorder_inject(t->recorder, DYNMESH_EVENT_WRITE, 1, t->picky_answer, NULL));
    }
    if (t->write_answer) {
        bool known = t->write_answer == DYNMESH_RETRY || t->write_answer == DYNMESH_DEVICE_LOST;
        assert_ok(dynmesh_recorder_inject(t->recorder, DYNMESH_EVENT_WRITE, 1,
                                          known ? t->write_answer : DYNMESH_HOST_FAILED, NULL));
    }
    dynmesh_status status = t->inner.write(t->inner.user, args, error);
    return t->write_answer ? t->write_answer : status;
}

static void on_show(void *user, const dynmesh_gpu_show_args *args) {
    rig *t = user;
    t->callbacks++;
    t->inner.show(t->inner.user, args);
}

static void on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    rig *t = user;
    t->callbacks++;
    t->inner.destroy(t->inner.user, args);
    t->live_copies--;
    t->unfinished = true;
}

static dynmesh_status on_finish(void *user, dynmesh_error *error) {
    rig *t = user;
    assert_true(t->unfinished);
    t->unfinished = false;
    t->finishes++;
    memcpy(error->message, "no queue", sizeof "no queue");
    return t->finish_answer;
}

void rig_open(rig *t, dynmesh_mesh *mesh, dynmesh_gpu_limits limits) {
    memset(t, 0, sizeof *t);
    t->mesh = mesh;
    dynmesh_recorder_desc recorder = {.limits = limits};
    assert_ok(dynmesh_recorder_create(&recorder, &t->recorder, NULL));
    t->inner = dynmesh_recorder_host(t->recorder);
    dynmesh_gpu_desc desc = {
        .host = {on_create, on_write, on_destroy, on_show, .user = t, .limits = t->inner.limits,
                 .finish = on_finish},
        .allocator = heap_allocator(&t->heap),
    };
    assert_ok(dynmesh_gpu_create(&desc, &t->gpu, NULL));
    t->mirror = make_mirror(t->gpu, mesh);
}

void rig_close(rig *t) {
    assert_false(t->unfinished);
    dynmesh_destroy(t->mesh);
    for (size_t i = 0; i < t->added_count; i++) {
        dynmesh_destroy(t->added[i]);
    }
    dynmesh_recorder_set_frame(t->recorder, t->frame, t->frame);
    dynmesh_gpu_destroy(t->gpu);
    assert_no_violation(t->recorder);
    dynmesh_recorder_destroy(t->recorder);
    assert_false(t->unfinished);
    assert_int_equal(t->live_copies, 0);
    assert_heap_empty(&t->heap);
}

dynmesh_status rig_upload(rig *t) {
    assert_false(t->unfinished);
    dynmesh_recorder_clear(t->recorder);
    uint64_t before = dynmesh_mirror_version(t->mirror);
    dynmesh_upload_result upload;
    dynmesh_status status = dynmesh_upload_if_dirty(t->mirror, &upload, &t->error);
    assert_status(t->error.status, status);
    assert_false(t->unfinished);
    assert_int_equal(upload.version, dynmesh_mirror_version(t->mirror));
    assert_int_equal(upload.uploaded, status == DYNMESH_OK && upload.version != before);
    return status;
}

dynmesh_status rig_frame(rig *t, size_t budget) {
    uint64_t completed = t->frame > t->in_flight ? t->frame - t->in_flight : 0;
    assert_false(t->unfinished);
    dynmesh_recorder_clear(t->recorder);
    dynmesh_recorder_set_frame(t->recorder, ++t->frame, completed);
    assert_ok(dynmesh_gpu_begin_frame(t->gpu, t->frame, completed, NULL));
    dynmesh_status status = dynmesh_gpu_flush(t->gpu, budget, &t->error);
    assert_status(t->error.status, status);
    assert_false(t->unfinished);
    dynmesh_recorder_draw(t->recorder);
    assert_no_violation(t->recorder);
    return status;
}

dynmesh_mirror *rig_add(rig *t, uint32_t vertex_count, dynmesh_mesh **mesh) {
    require(t->added_count < COUNT_OF(t->added));
    *mesh = make_mesh((dynmesh_layout){.primitive = DYNMESH_POINTS}, vertex_count, 0);
    t->added[t->added_count++] = *mesh;
    return make_mirror(t->gpu, *mesh);
}

uint64_t rig_bytes(const rig *t) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < dynmesh_recorder_event_count(t->recorder); i++) {
        const dynmesh_event *event = dynmesh_recorder_event(t->recorder, i);
        bytes += event->type == DYNMESH_EVENT_WRITE ? event->size : 0;
    }
    return bytes;
}

void assert_no_violation(const dynmesh_recorder *recorder) {
    dynmesh_error error;
    if (dynmesh_recorder_violation(recorder, &error)) {
        FAIL("%s", error.message);
    }
}

dynmesh_edit *paint(dynmesh_mesh *mesh, uint32_t count, float x) {
    dynmesh_edit *edit = begin_edit(mesh);
    float *positions = dynmesh_edit_write_vertices(edit, 0, 0, count);
    require(positions);
    for (size_t i = 0; i < count; i++) {
        positions[3 * i] = x;
    }
    return edit;
}

void repaint(dynmesh_mesh *mesh, uint32_t count, float x) {
    assert_ok(dynmesh_edit_commit(paint(mesh, count, x), NULL));
}

void read_recorder(void *recorder, void *handle, uint32_t array, size_t size, void *bytes) {
    assert_ok(dynmesh_recorder_read(recorder, handle, array, 0, size, bytes, NULL));
}

void rig_assert_shows(const rig *t, const dynmesh_mirror *mirror, const dynmesh_snapshot *version) {
    assert_shows(mirror, version, read_recorder, t->recorder);
}

void rig_assert_current(const rig *t, const dynmesh_mirror *mirror, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    rig_assert_shows(t, mirror, now);
    dynmesh_release(now);
    assert_ok(dynmesh_mirror_status(mirror));
}

void rig_sync(rig *t) {
    assert_ok(rig_upload(t));
    rig_assert_current(t, t->mirror, t->mesh);
}

void assert_log(const rig *t, const char *expected) {
    char log[64] = "";
    for (size_t i = 0; i < sizeof log - 1 && dynmesh_recorder_event(t->recorder, i); i++) {
        log[i] = "cwd"[dynmesh_recorder_event(t->recorder, i)->type];
    }
    assert_string_equal(log, expected);
}

void assert_wrote(const rig *t, size_t event, uint32_t array, uint32_t first, uint32_t count) {
    const dynmesh_event *write = dynmesh_recorder_event(t->recorder, event);
    require(write && write->type == DYNMESH_EVENT_WRITE);
    assert_ptr_equal(write->mirror_user, t->mesh);
    assert_int_equal(write->array, array);
    assert_int_equal(write->first, first);
    assert_int_equal(write->count, count);
}
