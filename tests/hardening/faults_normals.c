// Every allocation of a dynmesh_normals fails, and every one that it causes in an edit.
#include "normals/model.h"
#include "sweep.h"

enum { SIDE = 5, STEPS = 5 };

static bool weld;

static const float corners[9 * STEPS] = {0, 0, 0, -1, 0, 1, 0, -1, 0};

// The border grows at each step, and the mesh at the last two.
static dynmesh_border change(dynmesh_edit *edit, uint32_t step) {
    const float vertex[6] = {1, 1, (float)step};
    if (step >= STEPS - 2) {
        dynmesh_edit_resize(edit, 6 * step * step, 15 * step * step);
    }
    dynmesh_edit_copy_vertices(edit, 0, SIDE + 1, 1, vertex, 0);
    return (dynmesh_border){.corners = corners, .triangle_count = step};
}

static void call_again_in_the_same_edit(void) {
    dynmesh_mesh *mesh = grid_mesh(SIDE, 0, NULL);
    dynmesh_normals *normals;
    const dynmesh_normals_desc desc = {.weld = weld, .allocator = heap_allocator(&scarce)};
    ATTEMPT(dynmesh_normals_create(&desc, &normals, &scarce_error), assert_null(normals));
    for (uint32_t step = 0; step < STEPS; step++) {
        dynmesh_edit *edit = begin_edit(mesh);
        const dynmesh_border border = change(edit, step);
        ATTEMPT(
            dynmesh_normals_update(normals, edit, &border, &scarce_error),
            assert_int_equal(dynmesh_normals_get_counters(normals).bytes_held, scarce.live_bytes));
        assert_normals_right(edit, weld, &border);
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

// With `moves` false only the border changes, so the normals are the edit's first write.
static dynmesh_status try_edit(dynmesh_mesh *mesh, dynmesh_normals *normals, uint32_t step,
                               bool moves) {
    dynmesh_edit *edit;
    if (dynmesh_edit_begin(mesh, &edit, &scarce_error)) {
        return scarce_error.status;
    }
    const dynmesh_border border = moves ? change(edit, step) : (dynmesh_border){corners, 1, {0}};
    if (dynmesh_normals_update(normals, edit, &border, &scarce_error)) {
        dynmesh_edit_abort(edit);
        return scarce_error.status;
    }
    assert_normals_right_despite(&scarce, edit, weld, &border);
    return dynmesh_edit_commit(edit, &scarce_error);
}

static void begin_again_in_a_new_edit(void) {
    size_t turn = scarce.fail_at;
    end_shortage();
    dynmesh_mesh *mesh = grid_mesh(SIDE, 0, &scarce);
    scarce.requests = 0;
    scarce.fail_at = turn;
    dynmesh_normals *normals = make_normals(weld, NULL);
    for (uint32_t step = 0; step < STEPS; step++) {
        uint64_t version = dynmesh_current_version(mesh);
        dynmesh_trim(mesh);
        ATTEMPT(try_edit(mesh, normals, step, step != 1),
                assert_int_equal(dynmesh_current_version(mesh), version));
    }
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(normals_that_were_short_of_memory_are_right_at_the_next_call) {
    for (int i = 0; i < 2; i++) {
        weld = i;
        sweep(call_again_in_the_same_edit, 3);
    }
}

TEST(an_edit_that_was_short_of_memory_does_not_mislead_the_next) {
    for (int i = 0; i < 2; i++) {
        weld = i;
        sweep(begin_again_in_a_new_edit, 10);
    }
}

static dynmesh_normals_desc options;

// A stroke on a mirrored sheet, steep enough to be split by a crease angle.
static dynmesh_status try_stroke(dynmesh_mesh *mesh, dynmesh_normals *normals, uint32_t step) {
    dynmesh_edit *edit;
    if (dynmesh_edit_begin(mesh, &edit, &scarce_error)) {
        return scarce_error.status;
    }
    textured *vertex = dynmesh_edit_write_vertices(edit, 0, step * (SIDE + 1), 1);
    if (vertex) {
        vertex->position[2] += 3;
    }
    const dynmesh_border border = {.corners = corners, .triangle_count = 1};
    if ((step == 2 ? dynmesh_normals_recompute : dynmesh_normals_update)(normals, edit, &border,
                                                                         &scarce_error)) {
        // The call can be made again, unless it was the edit that ran short.
        if (dynmesh_edit_status(edit, NULL) || scarce.keep_failing) {
            dynmesh_edit_abort(edit);
            return scarce_error.status;
        }
        assert_status(scarce_error.status, DYNMESH_OUT_OF_MEMORY);
        assert_ok((step == 2 ? dynmesh_normals_recompute : dynmesh_normals_update)(normals, edit,
                                                                                   &border, NULL));
    }
    return dynmesh_edit_commit(edit, &scarce_error);
}

static dynmesh_mesh *copy_into_shortage(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const dynmesh_desc desc = {.layout = now->layout,
                               .vertices = {now->vertices[0]},
                               .indices = now->indices,
                               .vertex_count = now->vertex_count,
                               .index_count = now->index_count,
                               .allocator = heap_allocator(&scarce)};
    dynmesh_mesh *copy;
    ATTEMPT(dynmesh_create(&desc, &copy, &scarce_error), assert_null(copy));
    dynmesh_release(now);
    return copy;
}

static void strokes_end_as_they_do_with_plenty(void) {
    dynmesh_mesh *meshes[2] = {sheet_mesh(SIDE, true)};
    meshes[1] = copy_into_shortage(meshes[0]);
    dynmesh_normals *normals[2] = {normals_with(options)};
    dynmesh_normals_desc desc = options;
    desc.allocator = heap_allocator(&scarce);
    ATTEMPT(dynmesh_normals_create(&desc, &normals[1], &scarce_error), assert_null(normals[1]));
    for (uint32_t step = 0; step < STEPS; step++) {
        assert_ok(try_stroke(meshes[0], normals[0], step));
        uint64_t version = dynmesh_current_version(meshes[1]);
        ATTEMPT(try_stroke(meshes[1], normals[1], step),
                assert_int_equal(dynmesh_current_version(meshes[1]), version));
        const dynmesh_snapshot *now[2];
        dynmesh_acquire_all(meshes, 2, now);
        assert_int_equal(now[0]->vertex_count, now[1]->vertex_count);
        assert_memory_equal(now[0]->vertices[0], now[1]->vertices[0],
                            now[0]->vertex_count * sizeof(textured));
        assert_memory_equal(now[0]->indices, now[1]->indices,
                            now[0]->index_count * sizeof(uint32_t));
        dynmesh_release(now[0]);
        dynmesh_release(now[1]);
    }
    for (int i = 0; i < 2; i++) {
        dynmesh_normals_destroy(normals[i]);
        dynmesh_destroy(meshes[i]);
    }
}

TEST(with_every_option_a_shortage_makes_no_difference_to_the_result) {
    for (int i = 0; i < 32; i++) {
        options = (dynmesh_normals_desc){.weld = i & 1,
                                         .weld_distance = i & 2 ? 0.01F : 0,
                                         .crease = i & 4,
                                         .crease_angle = i & 4 ? 0.6F : 0,
                                         .by_angle = i & 8,
                                         .tangents = i & 16};
        sweep(strokes_end_as_they_do_with_plenty, 10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normals_that_were_short_of_memory_are_right_at_the_next_call),
        cmocka_unit_test(an_edit_that_was_short_of_memory_does_not_mislead_the_next),
        cmocka_unit_test(with_every_option_a_shortage_makes_no_difference_to_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
