// Every allocation of a dynmesh_surface fails, and every one that attributes cause in an edit.
#include "surface/naive.h"
#include "sweep.h"

enum { STEPS = 5 };

static dynmesh_index_format format;

static dynmesh_mesh *make_empty(dynmesh_allocator allocator) {
    const dynmesh_desc desc = {
        .layout = {.strides = {12, 8},
                   .index_format = format,
                   .attributes = {{.semantic = DYNMESH_TEXCOORD, .stream = 1}}},
        .allocator = allocator};
    dynmesh_mesh *mesh;
    ATTEMPT(dynmesh_create(&desc, &mesh, &scarce_error), assert_null(mesh));
    return mesh;
}

// Triples the mesh, with positions that repeat. A failure is left in the edit.
static void grow(dynmesh_edit *edit) {
    uint32_t first = dynmesh_edit_vertex_count(edit);
    uint32_t count = first ? 3 * first : 6;
    dynmesh_edit_resize(edit, count, format ? count : 0);
    for (uint32_t v = first; v < count; v++) {
        const float position[4] = {(float)(v % 7), (float)(v % 11), 0};
        const uint32_t index = v * 5 % count;
        dynmesh_edit_write_attribute(edit, DYNMESH_POSITION, v, 1, position);
        if (format) {
            dynmesh_edit_copy_indices(edit, v, 1, &index);
        }
    }
}

static void assert_failed_cleanly(const dynmesh_surface *surface) {
    assert_surface_empty(surface);
    assert_int_equal(dynmesh_surface_get_counters(surface).bytes_held, scarce.live_bytes);
}

static void sync_again(void) {
    dynmesh_mesh *mesh = make_empty((dynmesh_allocator){0});
    dynmesh_surface *surface;
    const dynmesh_surface_desc desc = {.allocator = heap_allocator(&scarce)};
    ATTEMPT(dynmesh_surface_create(&desc, &surface, &scarce_error), assert_null(surface));
    for (uint32_t step = 0; step < STEPS; step++) {
        dynmesh_edit *edit;
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
        grow(edit);
        if (step % 2) {
            ATTEMPT(dynmesh_surface_sync_edit(surface, edit, &scarce_error),
                    assert_failed_cleanly(surface));
            assert_surface_of_edit(surface, edit);
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        ATTEMPT(dynmesh_surface_sync(surface, now, &scarce_error), assert_failed_cleanly(surface));
        assert_surface_of_snapshot(surface, now);
        dynmesh_release(now);
    }
    dynmesh_surface_destroy(surface);
    dynmesh_destroy(mesh);
}

// Each call in turn is the first to need memory of the edit.
static dynmesh_status try_edit(dynmesh_mesh *mesh, dynmesh_surface *surface, uint32_t step) {
    dynmesh_edit *edit;
    if (dynmesh_edit_begin(mesh, &edit, &scarce_error)) {
        return scarce_error.status;
    }
    float value[4] = {1, 2};
    dynmesh_status status = DYNMESH_OK;
    if (step == 0) {
        grow(edit);
    } else if (step == 1) {
        status = dynmesh_edit_write_attribute(edit, 0, 1, 1, value);
    } else if (step == 2) {
        status =
            dynmesh_edit_interpolate_vertex(edit, 4, (uint32_t[]){0, 1}, (float[]){0.5F, 0.5F}, 2);
    } else {
        dynmesh_edit_resize(edit, 9 * step, format ? 9 * step : 0);
        status = step == 3 ? dynmesh_edit_read_attribute(edit, 0, 20, 1, value) : DYNMESH_OK;
    }
    require(step == 0 || step == 4 || status == dynmesh_edit_status(edit, NULL));
    if (dynmesh_surface_sync_edit(surface, edit, &scarce_error)) {
        assert_surface_empty(surface);
        dynmesh_edit_abort(edit);
        return scarce_error.status;
    }
    return dynmesh_edit_commit(edit, &scarce_error);
}

static void begin_again_in_a_new_edit(void) {
    dynmesh_mesh *mesh = make_empty(heap_allocator(&scarce));
    dynmesh_surface *surface;
    assert_ok(dynmesh_surface_create(NULL, &surface, NULL));
    for (uint32_t step = 0; step < STEPS; step++) {
        uint64_t version = dynmesh_current_version(mesh);
        dynmesh_trim(mesh);
        ATTEMPT(try_edit(mesh, surface, step),
                assert_int_equal(dynmesh_current_version(mesh), version));
        sync_and_compare(surface, mesh);
    }
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    float uv[4];
    assert_ok(dynmesh_read_attribute(now, 0, 4, 1, uv, NULL));
    require(uv[0] == 0.5F && uv[1] == 1);
    dynmesh_release(now);
    dynmesh_surface_destroy(surface);
    dynmesh_destroy(mesh);
}

TEST(a_surface_that_was_short_of_memory_is_empty_and_then_right) {
    for (int i = 0; i < 2; i++) {
        format = i ? DYNMESH_INDEX_32 : DYNMESH_INDEX_NONE;
        sweep(sync_again, 3);
    }
}

TEST(an_edit_that_was_short_of_memory_does_not_mislead_the_surface) {
    for (int i = 0; i < 2; i++) {
        format = i ? DYNMESH_INDEX_32 : DYNMESH_INDEX_NONE;
        sweep(begin_again_in_a_new_edit, 10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_surface_that_was_short_of_memory_is_empty_and_then_right),
        cmocka_unit_test(an_edit_that_was_short_of_memory_does_not_mislead_the_surface),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
