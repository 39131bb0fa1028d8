// Random edits in every format, held against brute force and against a whole recompute.
#include "rig.h"

#include <pthread.h>

enum { BORDER_ROOM = 6 };

typedef struct player {
    rng random;
    bool weld;
    dynmesh_mesh *meshes[2];
    dynmesh_normals *normals;
    float corners[BORDER_ROOM * 9];
    dynmesh_border border;
} player;

static const dynmesh_type normal_types[] = {DYNMESH_FLOAT32, DYNMESH_FLOAT16, DYNMESH_SNORM8,
                                            DYNMESH_UNORM8,  DYNMESH_SNORM10, DYNMESH_UNORM10,
                                            DYNMESH_SNORM16, DYNMESH_UNORM16};

static dynmesh_layout random_layout(rng *r, uint32_t seed) {
    bool apart = random_one_in(r, 2);
    dynmesh_layout layout = {
        .strides = {28, apart ? 20 : 0},
        .index_format = (dynmesh_index_format)(random_below(r, 3) * 2),
        .position = {.type = (dynmesh_type)(seed % 16),
                     .components = random_one_in(r, 8) ? 2 : 3,
                     .first_bit = {1, 9, 20},
                     .bit_count = {7, 9, 11}},
        .attributes = {{.semantic = DYNMESH_NORMAL,
                        .type = normal_types[seed / 16 % COUNT_OF(normal_types)],
                        .components = (uint8_t)(3 + random_below(r, 2)),
                        .stream = apart,
                        .offset = apart ? 4 : 12}}};
    if (random_one_in(r, 3)) {
        layout.position.scale[0] = -0.3F;
        layout.position.bias[1] = 0.5F;
    }
    return layout;
}

// Random bytes with bit 6 clear are finite in every format. A float also gets a modest exponent.
static void move_vertex(rng *r, dynmesh_edit *edit, uint32_t vertex) {
    unsigned char bytes[12];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)(random_bits(r) & 0xBF);
        if (i % 4 == 3 && dynmesh_edit_layout(edit)->position.type == DYNMESH_FLOAT32) {
            bytes[i] |= 0x3E;
        }
    }
    if (random_one_in(r, 3)) {
        uint32_t twin = random_below(r, dynmesh_edit_vertex_count(edit));
        memcpy(bytes, dynmesh_edit_read_vertices(edit, 0, twin, 1), sizeof bytes);
    }
    memcpy(dynmesh_edit_write_vertices(edit, 0, vertex, 1), bytes, sizeof bytes);
}

static void rewire(rng *r, dynmesh_edit *edit, uint32_t at) {
    uint32_t index = random_below(r, dynmesh_edit_vertex_count(edit));
    assert_ok(dynmesh_edit_copy_indices(edit, at, 1, &index));
}

static void resize(rng *r, dynmesh_edit *edit, uint32_t vertices, uint32_t triangles) {
    dynmesh_index_format format = dynmesh_edit_layout(edit)->index_format;
    uint32_t old_vertices = dynmesh_edit_vertex_count(edit);
    uint32_t old_indices = dynmesh_edit_index_count(edit);
    vertices -= format ? 0 : vertices % 3;
    uint32_t indices = format && vertices ? triangles * 3 : 0;
    assert_ok(dynmesh_edit_resize(edit, vertices, indices));
    bool left_blank = random_one_in(r, 5);
    for (uint32_t vertex = old_vertices; vertex < vertices && !left_blank; vertex++) {
        move_vertex(r, edit, vertex);
    }
    for (uint32_t at = 0; at < indices; at++) {
        uint32_t index = 0;
        memcpy(&index, dynmesh_edit_read_indices(edit, at, 1), format);
        if (index >= vertices || (at >= old_indices && !left_blank)) {
            rewire(r, edit, at);
        }
    }
}

static void change_border(player *p, dynmesh_edit *edit) {
    uint32_t vertex = random_below(&p->random, dynmesh_edit_vertex_count(edit));
    float *corner = p->corners + (size_t)random_below(&p->random, BORDER_ROOM * 3) * 3;
    dynmesh_decode_positions(dynmesh_edit_layout(edit),
                             dynmesh_edit_read_vertices(edit, 0, vertex, 1), 0, 1, corner);
    if (random_one_in(&p->random, 2)) {
        p->border = (dynmesh_border){.corners = p->corners,
                                     .triangle_count = random_below(&p->random, BORDER_ROOM + 1)};
    }
}

static void change_something(player *p, dynmesh_edit *edit) {
    rng *r = &p->random;
    uint32_t vertices = dynmesh_edit_vertex_count(edit);
    uint32_t indices = dynmesh_edit_index_count(edit);
    const dynmesh_attribute *normal = &dynmesh_edit_layout(edit)->attributes[0];
    uint32_t choice = random_below(r, 12);
    if (vertices < 6 || (choice == 0 && random_one_in(r, 3))) {
        resize(r, edit, random_below(r, 140), random_below(r, 90));
    } else if (choice < 3) {
        resize(r, edit, vertices - 4 + random_below(r, 9),
               indices / 3 * 15 / 16 + random_below(r, 6));
    } else if (choice < 5 && indices) {
        rewire(r, edit, random_below(r, indices));
    } else if (choice == 5) {
        char *bytes =
            dynmesh_edit_write_vertices(edit, normal->stream, random_below(r, vertices), 1);
        memset(bytes + normal->offset, 0x55, 4);
    } else if (choice < 8) {
        change_border(p, edit);
    } else {
        move_vertex(r, edit, random_below(r, vertices));
    }
}

static void play_one_edit(player *p) {
    rng *r = &p->random;
    dynmesh_mesh *mesh = p->meshes[random_one_in(r, 30)];
    dynmesh_edit *edit;
    if (random_one_in(r, 25)) {
        assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
        assert_ok(
            dynmesh_edit_set_index_format(edit, (dynmesh_index_format)(random_below(r, 3) * 2)));
    } else {
        edit = begin_edit(mesh);
    }
    // The last changes may come after the last call, or there may be no call at all.
    do {
        for (uint32_t i = random_below(r, 4); i > 0; i--) {
            change_something(p, edit);
        }
        if (!random_one_in(r, 4)) {
            assert_ok((random_one_in(r, 20) ? dynmesh_normals_recompute : dynmesh_normals_update)(
                p->normals, edit, &p->border, NULL));
            assert_normals_right(edit, p->weld, &p->border);
        }
    } while (random_one_in(r, 3));
    if (random_one_in(r, 6)) {
        dynmesh_edit_abort(edit);
    } else if (random_one_in(r, 10)) {
        assert_ok(dynmesh_edit_require_version(edit, dynmesh_current_version(mesh) + 1));
        assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_STALE);
    } else {
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
}

static void play(uint32_t seed) {
    test_heap heap = {0};
    player p = {.random = {seed}, .weld = seed / 128 % 2};
    p.meshes[0] = empty_mesh(random_layout(&p.random, seed), NULL);
    p.meshes[1] = empty_mesh(random_layout(&p.random, seed * 37 + 1), NULL);
    p.normals = make_normals(p.weld, &heap);
    for (int i = 0; i < 50; i++) {
        play_one_edit(&p);
    }
    assert_int_equal(dynmesh_normals_get_counters(p.normals).bytes_held, heap.live_bytes);
    dynmesh_normals_destroy(p.normals);
    dynmesh_destroy(p.meshes[0]);
    dynmesh_destroy(p.meshes[1]);
    assert_heap_empty(&heap);
}

// The seeds cover every position type with every normal type, welded and not.
TEST(random_edits_leave_the_normals_of_a_whole_recompute) {
    for (uint32_t seed = 0; seed < 256; seed++) {
        play(seed);
    }
}

static void *play_on_thread(void *seed) {
    play(*(const uint32_t *)seed);
    return NULL;
}

TEST(separate_objects_work_on_threads_at_once) {
    uint32_t seeds[] = {256, 384, 417, 1000};
    pthread_t threads[COUNT_OF(seeds)];
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        require(pthread_create(&threads[i], NULL, play_on_thread, &seeds[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        require(pthread_join(threads[i], NULL) == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_leave_the_normals_of_a_whole_recompute),
        cmocka_unit_test(separate_objects_work_on_threads_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
