#include "gpu/rig.h"

static size_t element_size(const dynmesh_layout *layout, uint32_t array) {
    return array == DYNMESH_INDICES ? (size_t)layout->index_format : layout->strides[array];
}

static dynmesh_status on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                dynmesh_error *error) {
    rig *t = user;
    assert_string_equal(args->name, "rock");
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        uint32_t capacity = array == DYNMESH_INDICES ? args->index_capacity : args->vertex_capacity;
        size_t size = args->sizes[array];
        assert_int_equal(size, capacity * element_size(args->layout, array));
        assert_int_equal(size == 0, element_size(args->layout, array) == 0);
        assert_int_equal(size % 4, 0);
        assert_true(size <= t->inner.limits.max_buffer_size || !t->inner.limits.max_buffer_size);
    }
    if (t->create_answer) {
        memcpy(error->message, "no room", sizeof "no room");
        return t->create_answer;
    }
    assert_ok(t->inner.create(t->inner.user, args, handle, error));
    t->live_copies++;
    return DYNMESH_OK;
}

static void check_ranges(const rig *t, const dynmesh_gpu_write_args *args) {
    size_t total = 0;
    for (uint32_t i = 0; i < args->range_count; i++) {
        const dynmesh_gpu_range *range = &args->ranges[i];
        assert_int_equal(range->offset, range->first * element_size(args->layout, range->array));
        assert_int_equal(range->size, range->count * element_size(args->layout, range->array));
        assert_true(range->size > 0 && range->size % 4 == 0 && range->offset % 4 == 0);
        if (i > 0 && range[-1].array >= range->array) {
            assert_int_equal(range[-1].array, range->array);
            size_t end = range[-1].offset + range[-1].size;
            assert_true(end < range->offset && end + t->inner.limits.range_cost <= range->offset);
        }
        total += range->size;
    }
    assert_true(total > 0 && total == args->size);
}

// Leaves the copy as undefined as a failed write may.
static void spoil(const rig *t, dynmesh_gpu_write_args args) {
    const uint32_t junk = 0xDEADBEEF;
    args.ranges = &(dynmesh_gpu_range){.size = sizeof junk, .data = &junk};
    args.range_count = 1;
    assert_ok(t->inner.write(t->inner.user, &args, NULL));
}

static dynmesh_status on_write(void *user, const dynmesh_gpu_write_args *args,
                               dynmesh_error *error) {
    rig *t = user;
    check_ranges(t, args);
    assert_ptr_equal(args->drawable->handle, args->handle);
    if (t->write_answer == DYNMESH_OK) {
        assert_ok(t->inner.write(t->inner.user, args, error));
    } else if (t->write_answer != DYNMESH_RETRY) {
        spoil(t, *args);
    }
    return t->write_answer;
}

static void on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    rig *t = user;
    char byte;
    assert_ok(dynmesh_recorder_read(t->recorder, args->handle, 0, 0, 1, &byte, NULL));
    t->inner.destroy(t->inner.user, args);
    t->live_copies--;
}

void rig_open(rig *t, dynmesh_mesh *mesh, dynmesh_gpu_limits limits) {
    memset(t, 0, sizeof *t);
    t->mesh = mesh;
    dynmesh_recorder_desc recorder = {.limits = limits};
    assert_ok(dynmesh_recorder_create(&recorder, &t->recorder, NULL));
    t->inner = dynmesh_recorder_host(t->recorder);
    dynmesh_gpu_desc desc = {
        .host = {on_create, on_write, on_destroy, .user = t, .limits = t->inner.limits},
        .allocator = heap_allocator(&t->heap),
    };
    assert_ok(dynmesh_gpu_create(&desc, &t->gpu, NULL));
    t->mirror = make_mirror(t->gpu, mesh);
}

void rig_close(rig *t) {
    dynmesh_destroy(t->mesh);
    dynmesh_gpu_destroy(t->gpu);
    dynmesh_recorder_destroy(t->recorder);
    assert_int_equal(t->live_copies, 0);
    assert_heap_empty(&t->heap);
}

dynmesh_status rig_upload(rig *t) {
    dynmesh_recorder_clear(t->recorder);
    uint64_t before = dynmesh_mirror_version(t->mirror);
    dynmesh_upload upload;
    dynmesh_status status = dynmesh_upload_if_dirty(t->mirror, &upload, &t->error);
    assert_status(t->error.status, status);
    assert_int_equal(upload.version, dynmesh_mirror_version(t->mirror));
    assert_int_equal(upload.uploaded, status == DYNMESH_OK && upload.version != before);
    return status;
}

static void read_recorder(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    assert_ok(dynmesh_recorder_read(user, handle, array, 0, size, bytes, NULL));
}

void rig_assert_shows(const rig *t, const dynmesh_mirror *mirror, const dynmesh_snapshot *version) {
    assert_shows(mirror, version, read_recorder, t->recorder);
}

void rig_sync(rig *t) {
    assert_ok(rig_upload(t));
    const dynmesh_snapshot *now = dynmesh_acquire(t->mesh);
    rig_assert_shows(t, t->mirror, now);
    dynmesh_release(now);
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
