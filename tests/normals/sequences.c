// Random edits in every format, held against the naive model, and against other objects and meshes
// that are given the same edits.
#include "model.h"

#include <dynmesh/patch.h>
#include <pthread.h>

enum { BORDER_ROOM = 6, UV = 28, MOST_CALLS = 4 };

static const dynmesh_type normal_types[] = {DYNMESH_FLOAT32, DYNMESH_FLOAT16, DYNMESH_SNORM8,
                                            DYNMESH_UNORM8,  DYNMESH_SNORM10, DYNMESH_UNORM10,
                                            DYNMESH_SNORM16, DYNMESH_UNORM16};

static dynmesh_layout random_layout(rng *r, uint32_t seed, bool tangents) {
    bool apart = random_one_in(r, 2);
    dynmesh_layout layout = {
        .strides = {56, apart ? 20 : 0},
        .index_format = (dynmesh_index_format)(random_below(r, 3) * 2),
        .position = {.type = (dynmesh_type)(seed % 16),
                     .components = random_one_in(r, 8) ? 2 : 3,
                     .first_bit = {1, 9, 20},
                     .bit_count = {7, 9, 11}},
        .attributes = {{.semantic = DYNMESH_NORMAL,
                        .type = normal_types[seed / 16 % COUNT_OF(normal_types)],
                        .components = (uint8_t)(3 + random_below(r, 2)),
                        .stream = apart,
                        .offset = apart ? 4 : 12},
                       {.semantic = DYNMESH_TEXCOORD, .offset = UV},
                       {.semantic = tangents ? DYNMESH_TANGENT : DYNMESH_COLOR, .offset = UV + 8}}};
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

static void set_uv(rng *r, dynmesh_edit *edit, uint32_t vertex) {
    const float uv[2] = {(float)random_below(r, 3), (float)random_below(r, 3)};
    memcpy((char *)dynmesh_edit_write_vertices(edit, 0, vertex, 1) + UV, uv, sizeof uv);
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
        set_uv(r, edit, vertex);
    }
    for (uint32_t at = 0; at < indices; at++) {
        if (vertex_at(edit, at) >= vertices || (at >= old_indices && !left_blank)) {
            rewire(r, edit, at);
        }
    }
}

// Gives one corner a copy of its vertex, which makes a seam.
static void cut_seam(rng *r, dynmesh_edit *edit, uint32_t corner) {
    uint32_t vertex = vertex_at(edit, corner);
    uint32_t copy;
    require(dynmesh_edit_append_vertices(edit, 1, &copy));
    const uint32_t *strides = dynmesh_edit_layout(edit)->strides;
    for (uint32_t s = 0; strides[s]; s++) {
        char bytes[56];
        memcpy(bytes, dynmesh_edit_read_vertices(edit, s, vertex, 1), strides[s]);
        assert_ok(dynmesh_edit_copy_vertices(edit, s, copy, 1, bytes, 0));
    }
    set_uv(r, edit, copy);
    assert_ok(dynmesh_edit_copy_indices(edit, corner, 1, &copy));
}

static void move_with_copies(rng *r, dynmesh_edit *edit, uint32_t vertex) {
    char old[12];
    char new[12];
    memcpy(old, dynmesh_edit_read_vertices(edit, 0, vertex, 1), sizeof old);
    move_vertex(r, edit, vertex);
    memcpy(new, dynmesh_edit_read_vertices(edit, 0, vertex, 1), sizeof new);
    for (uint32_t v = 0; v < dynmesh_edit_vertex_count(edit); v++) {
        if (memcmp(dynmesh_edit_read_vertices(edit, 0, v, 1), old, sizeof old) == 0) {
            memcpy(dynmesh_edit_write_vertices(edit, 0, v, 1), new, sizeof new);
        }
    }
}

static void swap_triangles(dynmesh_edit *edit, uint32_t a, uint32_t b) {
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t pair[2] = {vertex_at(edit, a * 3 + k), vertex_at(edit, b * 3 + k)};
        assert_ok(dynmesh_edit_copy_indices(edit, a * 3 + k, 1, &pair[1]));
        assert_ok(dynmesh_edit_copy_indices(edit, b * 3 + k, 1, &pair[0]));
    }
}

// As an artist would, so that a needless recompute shows. Some become zero.
static void paint_normals(rng *r, dynmesh_edit *edit) {
    const dynmesh_attribute *normal = &dynmesh_edit_layout(edit)->attributes[0];
    for (uint32_t i = random_below(r, 30); i > 0; i--) {
        uint32_t vertex = random_below(r, dynmesh_edit_vertex_count(edit));
        char *bytes = dynmesh_edit_write_vertices(edit, normal->stream, vertex, 1);
        memset(bytes + normal->offset, i == 9 ? 0 : 0x3B + (int)random_below(r, 4), 16);
    }
}

static void change_something(rng *r, dynmesh_edit *edit) {
    uint32_t vertices = dynmesh_edit_vertex_count(edit);
    uint32_t indices = dynmesh_edit_index_count(edit);
    uint32_t choice = random_below(r, 18);
    uint32_t vertex = random_below(r, vertices);
    uint32_t corner = random_below(r, indices);
    if (vertices < 6 || (choice == 0 && random_one_in(r, 3))) {
        uint32_t count = random_below(r, 100);
        resize(r, edit, count, random_below(r, 70));
    } else if (choice < 3) {
        uint32_t count = vertices - 4 + random_below(r, 9);
        resize(r, edit, count, indices / 3 * 15 / 16 + random_below(r, 6));
    } else if (choice < 5 && indices) {
        rewire(r, edit, corner);
    } else if (choice < 8 && indices) {
        cut_seam(r, edit, corner);
    } else if (choice < 10 && indices) {
        swap_triangles(edit, corner / 3, random_below(r, indices / 3));
    } else if (choice < 12) {
        paint_normals(r, edit);
    } else if (choice == 12) {
        set_uv(r, edit, vertex);
    } else if (choice == 13) {
        require(dynmesh_edit_write_vertices(edit, 0, vertex, 1)); // and leaves it as it is
    } else if (choice < 16) {
        move_with_copies(r, edit, vertex);
    } else {
        move_vertex(r, edit, vertex);
    }
}

// A few triangles between the edit's own vertices, or none.
static dynmesh_border random_border(rng *r, const picture *p, float corners[BORDER_ROOM * 9]) {
    uint32_t count = p->vertex_count ? random_below(r, BORDER_ROOM + 1) : 0;
    for (size_t at = 0; at < (size_t)count * 3; at++) {
        memcpy(corners + at * 3, p->xyz[random_below(r, p->vertex_count)], sizeof *p->xyz);
    }
    return (dynmesh_border){.corners = corners, .triangle_count = count};
}

// ---- One edit ----------------------------------------------------------------------------------

typedef struct game {
    rng random;
    dynmesh_normals_desc desc;
    dynmesh_mesh *mesh;
    dynmesh_mesh *replica;
    dynmesh_normals *normals;
    dynmesh_normals *replica_normals;
    dynmesh_patcher *patcher;
    dynmesh_history *history;
    // The last version that was relit, and the commits without a call that have followed it.
    picture versions[4];
    uint32_t version_count;
    bool bordered;
} game;

// The model knows no splitting and no distances. With those, the meshes only have to agree.
static bool is_modelled(const game *g) {
    return !g->desc.crease && !g->desc.tangents && g->desc.weld_distance == 0;
}

// After commits without a call, all that the mesh reports as changed may be relit.
static void allow_reported(picture *now, const picture *base, const dynmesh_snapshot *snapshot,
                           bool weld) {
    picture blurred = *base;
    float(*xyz)[3] = malloc((base->vertex_count + 1) * sizeof *xyz);
    require(xyz);
    blurred.xyz = memcpy(xyz, base->xyz, base->vertex_count * sizeof *xyz);
    uint64_t since = snapshot->shaded_version;
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(snapshot, 0, since, &r);) {
        for (uint32_t v = r.first; v < r.first + r.count; v++) {
            xyz[v][0] = 1e30F;
        }
    }
    // A new object cannot tell which vertices have lost a triangle, or left a weld.
    bool unknown = weld || snapshot->rewired_since_shaded;
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(snapshot, DYNMESH_INDICES, since, &r);) {
        for (uint32_t i = r.first / 3 * 3; i < (r.first + r.count + 2) / 3 * 3; i++) {
            uint32_t v = snapshot->layout.index_format == DYNMESH_INDEX_16
                             ? ((const uint16_t *)snapshot->indices)[i]
                             : ((const uint32_t *)snapshot->indices)[i];
            xyz[v][0] = 1e30F;
        }
    }
    for (uint32_t v = 0; v < now->vertex_count && unknown; v++) {
        raise_duty(now, v, EITHER);
    }
    mark_changes(now, &blurred, weld, EITHER);
    free(xyz);
}

// `last` is the edit as the call before left it, if there was one, with what that call could
// relight.
static void set_duties(const game *g, dynmesh_edit *edit, picture *now, const picture *last,
                       bool everything) {
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    for (uint32_t v = 0; v < now->vertex_count && (everything || !base); v++) {
        raise_duty(now, v, RELIGHT);
    }
    if (!base) {
        return;
    }
    // An object also relights what its earlier borders touched.
    for (uint32_t v = 0; v < now->vertex_count && g->bordered; v++) {
        raise_duty(now, v, EITHER);
    }
    inherit_for_zeros(now, &g->versions[g->version_count - 1]);
    mark_changes(now, last ? last : &g->versions[0], g->desc.weld, RELIGHT);
    for (uint32_t v = 0; last && v < last->vertex_count; v++) {
        raise_duty(now, v, last->duties[v] == KEEP ? KEEP : EITHER);
    }
    for (uint32_t i = 0; i < g->version_count; i++) {
        mark_changes(now, &g->versions[i], g->desc.weld, EITHER);
    }
    if (g->version_count > 1) {
        allow_reported(now, &g->versions[g->version_count - 1], base, g->desc.weld);
    }
}

// The model goes by the normals that a call is given. It does not know the rule for unmerged
// meshes, or that a later call looks behind an earlier one's normals. seams.c tests both.
static bool has_modelled_seams(const game *g, dynmesh_edit *edit, const picture *now, int call) {
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    if (g->desc.weld || !layout->index_format) {
        return true;
    }
    if (layout->attributes[1].semantic == DYNMESH_TEXCOORD && dynmesh_edit_base(edit) &&
        may_have_renumbered_zeros(now, &g->versions[g->version_count - 1])) {
        return false;
    }
    return dynmesh_edit_vertex_count(edit) / 5 * 2 < dynmesh_edit_index_count(edit) / 3 &&
           (call == 0 || layout->attributes[1].semantic != DYNMESH_TEXCOORD ||
            dynmesh_edit_next_change(edit, DYNMESH_INDICES, &(dynmesh_range){0, 0}));
}

// Makes the edit that `script` describes, with some calls along the way and one at its end.
static dynmesh_edit *play_edit(const game *g, dynmesh_mesh *mesh, dynmesh_normals *normals,
                               rng script, bool judged) {
    rng *r = &script;
    dynmesh_edit *edit;
    if (random_one_in(r, 25)) {
        assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
        assert_ok(
            dynmesh_edit_set_index_format(edit, (dynmesh_index_format)(random_below(r, 3) * 2)));
    } else {
        edit = begin_edit(mesh);
    }
    picture last = {0};
    for (int call = 0; call == 0 || (call < MOST_CALLS && random_one_in(r, 3)); call++) {
        for (uint32_t i = random_below(r, 4); i > 0; i--) {
            change_something(r, edit);
        }
        picture before = take_picture(edit);
        float corners[BORDER_ROOM * 9];
        const dynmesh_border border =
            g->bordered ? random_border(r, &before, corners) : (dynmesh_border){0};
        bool everything = random_one_in(r, 30) && !all_normals_equal(&before);
        assert_ok((everything ? dynmesh_normals_recompute : dynmesh_normals_update)(normals, edit,
                                                                                    &border, NULL));
        if (judged && is_modelled(g) && has_modelled_seams(g, edit, &before, call)) {
            set_duties(g, edit, &before, call ? &last : NULL, everything);
            assert_relit(&before, edit, g->desc, &border);
        }
        free_picture(&last);
        last = take_picture(edit);
        for (uint32_t v = 0; v < before.vertex_count; v++) {
            raise_duty(&last, v, before.duties[v]);
        }
        free_picture(&before);
    }
    free_picture(&last);
    return edit;
}

// ---- A run of edits ----------------------------------------------------------------------------

static void note_version(game *g, bool shaded) {
    while (shaded && g->version_count) {
        free_picture(&g->versions[--g->version_count]);
    }
    dynmesh_edit *edit = begin_edit(g->mesh);
    g->versions[g->version_count++] = take_picture(edit);
    dynmesh_edit_abort(edit);
    if (shaded) {
        assert_ok(dynmesh_history_record(g->history, NULL));
    }
}

static dynmesh_patch patch_from(game *g, const dynmesh_snapshot *from) {
    const dynmesh_snapshot *to = dynmesh_acquire(g->mesh);
    dynmesh_patch patch;
    assert_ok(dynmesh_patch_write(g->patcher, from, to, &patch, NULL));
    dynmesh_release(to);
    return patch;
}

static dynmesh_mesh *save_and_load(game *g) {
    dynmesh_patch save = patch_from(g, NULL);
    dynmesh_mesh *loaded;
    assert_ok(dynmesh_patch_load(g->patcher, save.bytes, save.size, NULL, &loaded, NULL, NULL));
    return loaded;
}

static void catch_up_replica(game *g) {
    const dynmesh_snapshot *from = dynmesh_acquire(g->replica);
    dynmesh_patch patch = patch_from(g, from);
    dynmesh_release(from);
    assert_ok(dynmesh_patch_apply(g->patcher, g->replica, patch.bytes, patch.size, NULL, NULL));
}

static void assert_same_edits(dynmesh_edit *a, dynmesh_edit *b, const char *what) {
    picture pictures[2] = {take_picture(a), take_picture(b)};
    assert_same_pictures(&pictures[0], &pictures[1], what);
    free_picture(&pictures[0]);
    free_picture(&pictures[1]);
}

// The same edit by a new object on a loaded save, and by an old one on the replica.
static void assert_others_agree(game *g, dynmesh_edit *edit, rng script) {
    dynmesh_mesh *loaded = save_and_load(g);
    dynmesh_normals *fresh = normals_with(g->desc);
    dynmesh_edit *other = play_edit(g, loaded, fresh, script, false);
    assert_same_edits(edit, other, "a loaded save");
    dynmesh_edit_abort(other);
    dynmesh_normals_destroy(fresh);
    dynmesh_destroy(loaded);
    catch_up_replica(g);
    other = play_edit(g, g->replica, g->replica_normals, script, false);
    assert_same_edits(edit, other, "the replica");
    if (random_one_in(&g->random, 2)) {
        assert_ok(dynmesh_edit_commit(other, NULL));
    } else {
        dynmesh_edit_abort(other);
    }
}

static void play_relit_edit(game *g) {
    rng *r = &g->random;
    const rng script = {random_bits(r)};
    if (g->version_count > 1) {
        dynmesh_normals *fresh = normals_with(g->desc);
        dynmesh_edit_abort(play_edit(g, g->mesh, fresh, script, true));
        dynmesh_normals_destroy(fresh);
    }
    dynmesh_edit *edit = play_edit(g, g->mesh, g->normals, script, true);
    if (g->version_count == 1 && !g->bordered) {
        assert_others_agree(g, edit, script);
    }
    if (random_one_in(r, 6)) {
        dynmesh_edit_abort(edit);
    } else if (random_one_in(r, 10)) {
        assert_ok(dynmesh_edit_require_version(edit, dynmesh_current_version(g->mesh) + 1));
        assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_STALE);
    } else {
        uint64_t version = dynmesh_current_version(g->mesh);
        assert_ok(dynmesh_edit_commit(edit, NULL));
        if (dynmesh_current_version(g->mesh) != version) {
            note_version(g, true);
        }
    }
}

static void play_turn(game *g) {
    rng *r = &g->random;
    uint32_t choice = random_below(r, 24);
    if (choice < 3 && g->version_count < COUNT_OF(g->versions)) {
        dynmesh_edit *edit = begin_edit(g->mesh);
        bool loads = dynmesh_edit_vertex_count(edit) == 0; // which keeps the normals that it gives
        uint64_t version = dynmesh_current_version(g->mesh);
        change_something(r, edit);
        assert_ok(dynmesh_edit_commit(edit, NULL));
        note_version(g, loads && dynmesh_current_version(g->mesh) != version);
    } else if (choice < 6 && g->version_count == 1) {
        dynmesh_status status =
            (choice == 5 ? dynmesh_history_redo : dynmesh_history_undo)(g->history, NULL);
        require(status == DYNMESH_OK || status == DYNMESH_NO_STEP);
        note_version(g, true);
    } else if (choice == 6) { // each object goes over to the other mesh
        dynmesh_normals *normals = g->normals;
        g->normals = g->replica_normals;
        g->replica_normals = normals;
    } else {
        play_relit_edit(g);
    }
}

static void play(uint32_t seed, dynmesh_normals_desc desc) {
    test_heap heap = {0};
    game g = {.random = {seed}, .desc = desc, .bordered = seed % 7 == 3};
    g.desc.allocator = heap_allocator(&heap);
    g.mesh = empty_mesh(random_layout(&g.random, seed, desc.tangents), NULL);
    g.normals = normals_with(g.desc);
    g.replica_normals = normals_with(g.desc);
    assert_ok(dynmesh_patcher_create(NULL, &g.patcher, NULL));
    assert_ok(dynmesh_history_create(NULL, &g.history, NULL));
    assert_ok(dynmesh_history_add_mesh(g.history, g.mesh, NULL));
    g.replica = save_and_load(&g);
    note_version(&g, true);
    for (int i = 0; i < 40; i++) {
        play_turn(&g);
    }
    assert_int_equal(dynmesh_normals_get_counters(g.normals).bytes_held +
                         dynmesh_normals_get_counters(g.replica_normals).bytes_held,
                     heap.live_bytes);
    while (g.version_count) {
        free_picture(&g.versions[--g.version_count]);
    }
    dynmesh_history_destroy(g.history);
    dynmesh_patcher_destroy(g.patcher);
    dynmesh_normals_destroy(g.normals);
    dynmesh_normals_destroy(g.replica_normals);
    dynmesh_destroy(g.mesh);
    dynmesh_destroy(g.replica);
    assert_heap_empty(&heap);
}

// 128 seeds in a row cover every position type with every normal type.
static void play_seeds(uint32_t first, uint32_t step, dynmesh_normals_desc desc) {
    for (uint32_t seed = first; seed < first + OR_FEWER(128); seed += step) {
        play(seed, desc);
    }
}

TEST(random_edits_relight_what_they_changed_and_keep_every_other_byte) {
    play_seeds(0, 1, (dynmesh_normals_desc){0});
}

TEST(so_do_they_with_welding) {
    play_seeds(128, 1, (dynmesh_normals_desc){.weld = true});
}

TEST(so_do_they_weighted_by_angle) {
    play_seeds(256, 5, (dynmesh_normals_desc){.by_angle = true});
    play_seeds(257, 5, (dynmesh_normals_desc){.by_angle = true, .weld = true});
}

TEST(objects_and_replicas_agree_with_a_weld_distance) {
    play_seeds(384, 5, (dynmesh_normals_desc){.weld_distance = 0.4F});
}

TEST(objects_and_replicas_agree_with_a_crease_angle) {
    play_seeds(512, 5, (dynmesh_normals_desc){.crease = true, .crease_angle = 1});
}

TEST(objects_and_replicas_agree_on_tangents) {
    play_seeds(640, 5, (dynmesh_normals_desc){.tangents = true});
    play_seeds(641, 9, (dynmesh_normals_desc){.tangents = true, .crease = true, .crease_angle = 1});
}

static void *play_on_thread(void *seed) {
    uint32_t number = *(const uint32_t *)seed;
    play(number, (dynmesh_normals_desc){.weld = number % 2});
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
        cmocka_unit_test(random_edits_relight_what_they_changed_and_keep_every_other_byte),
        cmocka_unit_test(so_do_they_with_welding),
        cmocka_unit_test(so_do_they_weighted_by_angle),
        cmocka_unit_test(objects_and_replicas_agree_with_a_weld_distance),
        cmocka_unit_test(objects_and_replicas_agree_with_a_crease_angle),
        cmocka_unit_test(objects_and_replicas_agree_on_tangents),
        cmocka_unit_test(separate_objects_work_on_threads_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
