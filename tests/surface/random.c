// One surface follows two meshes through random lives, and must always answer as the naive model.
#include "support/random.h"
#include "formats.h"
#include "naive.h"
#include "support/heap.h"

#include <dynmesh/patch.h>

typedef struct life {
    rng r;
    uint32_t size; // about how many vertices a rebuild makes
    dynmesh_mesh *meshes[2];
    dynmesh_mesh *mesh; // the one being edited
    dynmesh_history *history;
    const dynmesh_snapshot *older;
    dynmesh_surface *surface;
    dynmesh_edit *edit;
} life;

static uint32_t below(life *l, uint32_t bound) {
    return random_below(&l->r, bound);
}

// Positions come from a small lattice or from another vertex, so that many are shared.
static void move_vertex(life *l, uint32_t vertex) {
    const dynmesh_position *format = &dynmesh_edit_layout(l->edit)->position;
    const uint32_t lattice[] = {0xBF800000U, 0x80000000U, 0, 0x3F800000U, 0x3F000000U, 0xBE800000U};
    float position[4] = {0};
    for (int c = 0; c < 3; c++) {
        memcpy(&position[c], &lattice[below(l, l->size > 50 ? 6 : 4)], sizeof *position);
    }
    if (below(l, 4) == 0) {
        uint32_t other = below(l, dynmesh_edit_vertex_count(l->edit));
        assert_ok(dynmesh_edit_read_attribute(l->edit, DYNMESH_POSITION, other, 1, position));
    }
    assert_ok(dynmesh_edit_write_attribute(l->edit, DYNMESH_POSITION, vertex, 1, position));
    if (format->type > DYNMESH_FLOAT16 && below(l, 8) == 0) {
        // In SNORM8 these two are one position.
        memset(dynmesh_edit_write_vertices(l->edit, format->stream, vertex, 1),
               below(l, 2) ? 0x80 : 0x81, 16);
    }
}

static uint32_t get_index(const life *l, uint32_t at) {
    uint32_t index = 0;
    memcpy(&index, dynmesh_edit_read_indices(l->edit, at, 1),
           dynmesh_edit_layout(l->edit)->index_format);
    return index;
}

static void set_index(const life *l, uint32_t at, uint32_t index) {
    assert_ok(dynmesh_edit_copy_indices(l->edit, at, 1, &index));
}

// Often on the side of an earlier triangle, so that edges meet.
static void make_triangle(life *l, uint32_t triangle) {
    for (uint32_t k = 0; k < 3; k++) {
        set_index(l, triangle * 3 + k, below(l, dynmesh_edit_vertex_count(l->edit)));
    }
    if (triangle > 0 && below(l, 2)) {
        uint32_t other = below(l, triangle);
        uint32_t side = below(l, 3);
        set_index(l, triangle * 3, get_index(l, other * 3 + (side + 1) % 3));
        set_index(l, triangle * 3 + 1, get_index(l, other * 3 + side));
    }
}

static void resize(life *l, uint32_t vertex_count, uint32_t triangle_count) {
    bool indexed = dynmesh_edit_layout(l->edit)->index_format != DYNMESH_INDEX_NONE;
    uint32_t old_vertices = dynmesh_edit_vertex_count(l->edit);
    uint32_t old_triangles = dynmesh_edit_index_count(l->edit) / 3;
    vertex_count = indexed ? vertex_count : (vertex_count + 1) / 3 * 3;
    triangle_count = indexed && vertex_count ? triangle_count : 0;
    assert_ok(dynmesh_edit_resize(l->edit, vertex_count, triangle_count * 3));
    // Some of what is added is left as zeros, unwritten.
    for (uint32_t v = old_vertices; v < vertex_count; v += 1 + (below(l, 16) == 0)) {
        move_vertex(l, v);
    }
    for (uint32_t at = 0; at < triangle_count * 3; at++) {
        if (get_index(l, at) >= vertex_count) {
            set_index(l, at, below(l, vertex_count));
        }
    }
    for (uint32_t t = old_triangles; t < triangle_count; t += 1 + (below(l, 16) == 0)) {
        make_triangle(l, t);
    }
}

static uint32_t near(life *l, uint32_t count) {
    uint32_t raised = count + below(l, 10);
    return raised > 4 ? raised - 4 : 0;
}

static void sync_to_edit(const life *l) {
    assert_ok(dynmesh_surface_sync_edit(l->surface, l->edit, NULL));
    assert_surface_of_edit(l->surface, l->edit);
}

static void break_an_index_and_mend_it(life *l) {
    uint32_t at = below(l, dynmesh_edit_index_count(l->edit));
    uint32_t index = get_index(l, at);
    set_index(l, at, dynmesh_edit_vertex_count(l->edit));
    assert_status(dynmesh_surface_sync_edit(l->surface, l->edit, NULL), DYNMESH_BAD_INDEX);
    assert_surface_empty(l->surface);
    set_index(l, at, index);
}

static void change(life *l) {
    uint32_t vertices = dynmesh_edit_vertex_count(l->edit);
    uint32_t triangles = dynmesh_edit_index_count(l->edit) / 3;
    uint32_t choice = below(l, 40);
    if (choice < 8 || !vertices) {
        uint32_t vertex_count = near(l, vertices);
        resize(l, vertex_count, near(l, triangles));
    } else if (choice == 8) {
        resize(l, below(l, vertices), triangles / 2);
    } else if (choice == 9) {
        resize(l, l->size, l->size);
    } else if (choice == 10) {
        for (uint32_t v = 0; v < vertices; v++) {
            move_vertex(l, v);
        }
    } else if (choice == 11) {
        assert_ok(dynmesh_edit_reserve(l->edit, vertices * 2, triangles * 6));
    } else if (choice == 12 && triangles) {
        break_an_index_and_mend_it(l);
    } else if (choice < 15) {
        require(dynmesh_edit_write_vertices(l->edit, below(l, 2), 0, 1 + below(l, vertices)));
    } else if (choice < 26 && triangles) {
        make_triangle(l, below(l, triangles));
    } else {
        move_vertex(l, below(l, vertices));
    }
}

static void change_and_end(life *l) {
    for (uint32_t left = below(l, 6); left > 0; left--) {
        change(l);
        if (below(l, 3) == 0) {
            sync_to_edit(l);
        }
    }
    if (below(l, 8) == 0) {
        assert_ok(dynmesh_edit_prepare(l->edit, NULL));
        sync_to_edit(l);
    }
    if (below(l, 3) == 0) {
        dynmesh_edit_abort(l->edit);
    } else {
        assert_ok(dynmesh_edit_commit(l->edit, NULL));
    }
}

static void rebuild(life *l) {
    assert_ok(dynmesh_rebuild_begin(l->mesh, &l->edit, NULL));
    assert_ok(dynmesh_edit_set_index_format(l->edit, (dynmesh_index_format)(2 * below(l, 3))));
    resize(l, l->size, l->size);
    change_and_end(l);
}

static void take_a_step(life *l) {
    uint32_t choice = below(l, 24);
    if (choice == 0) {
        rebuild(l);
    } else if (choice == 1) {
        l->mesh = l->meshes[below(l, 2)];
    } else if (choice == 2) {
        dynmesh_release(l->older);
        l->older = dynmesh_acquire(l->mesh);
    } else if (choice == 3) {
        assert_ok(dynmesh_surface_sync(l->surface, l->older, NULL));
        assert_surface_of_snapshot(l->surface, l->older);
    } else if (choice < 7) {
        dynmesh_status status =
            (choice < 6 ? dynmesh_history_undo : dynmesh_history_redo)(l->history, NULL);
        require(status == DYNMESH_OK || status == DYNMESH_NO_STEP);
    } else {
        assert_ok(dynmesh_history_record(l->history, NULL));
        assert_ok(dynmesh_edit_begin(l->mesh, &l->edit, NULL));
        change_and_end(l);
    }
    if (below(l, 3) == 0) {
        sync_and_compare(l->surface, l->mesh);
    }
}

static void live(uint32_t seed, uint32_t size, uint32_t steps) {
    life l = {.r = {seed}, .size = size};
    test_heap heap = {0};
    const dynmesh_surface_desc desc = {.allocator = heap_allocator(&heap)};
    assert_ok(dynmesh_surface_create(&desc, &l.surface, NULL));
    assert_ok(dynmesh_history_create(NULL, &l.history, NULL));
    for (uint32_t i = 0; i < 2; i++) {
        dynmesh_desc empty = {.layout = {.strides = {16, 16}, .index_format = DYNMESH_INDEX_32}};
        empty.layout.position = position_formats[i ? seed % COUNT_OF(position_formats) : 0];
        empty.layout.position.stream = (uint8_t)below(&l, 2);
        assert_ok(dynmesh_create(&empty, &l.meshes[i], NULL));
        l.mesh = l.meshes[i];
        rebuild(&l);
        assert_ok(dynmesh_history_add_mesh(l.history, l.mesh, NULL));
    }
    l.older = dynmesh_acquire(l.mesh);
    for (uint32_t step = 0; step < steps; step++) {
        take_a_step(&l);
        assert_int_equal(dynmesh_surface_get_counters(l.surface).bytes_held, heap.live_bytes);
    }
    dynmesh_release(l.older);
    dynmesh_history_destroy(l.history);
    dynmesh_destroy(l.meshes[0]);
    dynmesh_destroy(l.meshes[1]);
    dynmesh_surface_destroy(l.surface);
    assert_heap_empty(&heap);
}

static void live_many(uint32_t size, uint32_t lives, uint32_t steps) {
    memset(edges_compared, 0, sizeof edges_compared);
    for (uint32_t seed = 0; seed < lives; seed++) {
        live(seed, size, OR_FEWER(steps));
    }
    for (size_t kind = 0; kind < COUNT_OF(edges_compared); kind++) {
        require(edges_compared[kind] > OR_FEWER(100));
    }
}

TEST(tiny_meshes_of_every_position_format_match_the_naive_model) {
    live_many(6, 4 * COUNT_OF(position_formats), 150);
}

TEST(small_meshes_of_every_position_format_match_the_naive_model) {
    live_many(45, COUNT_OF(position_formats), 150);
}

TEST(meshes_of_many_blocks_match_the_naive_model) {
    live_many(300, 4, 80);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_meshes_of_every_position_format_match_the_naive_model),
        cmocka_unit_test(small_meshes_of_every_position_format_match_the_naive_model),
        cmocka_unit_test(meshes_of_many_blocks_match_the_naive_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
