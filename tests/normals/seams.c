// What stays smooth and what stays hard, by default and with each option, on shapes whose right
// normals are known.
#include "model.h"

#include <dynmesh/patch.h>
#include <math.h>

#define DEGREE 0.017453292F

typedef struct shape {
    textured vertices[400];
    uint32_t indices[800];
    uint32_t vertex_count;
    uint32_t index_count;
} shape;

static void add_triangle(shape *s, uint32_t a, uint32_t b, uint32_t c) {
    memcpy(s->indices + s->index_count, (uint32_t[]){a, b, c}, sizeof(uint32_t[3]));
    s->index_count += 3;
}

static dynmesh_edit *open_shape(const shape *s, dynmesh_mesh **mesh) {
    *mesh = textured_mesh(s->vertices, s->vertex_count, s->indices, s->index_count);
    return begin_edit(*mesh);
}

static void close_shape(dynmesh_edit *edit, dynmesh_mesh *mesh) {
    assert_ok(dynmesh_edit_commit(edit, NULL));
    dynmesh_destroy(mesh);
}

static double degrees_apart(dynmesh_edit *edit, uint32_t a, uint32_t b) {
    const textured pair[2] = {read_textured(edit, a), read_textured(edit, b)};
    return degrees_between(pair[0].normal, pair[1].normal);
}

static void assert_facing(dynmesh_edit *edit, uint32_t vertex, const float *way, double degrees) {
    textured v = read_textured(edit, vertex);
    double off = degrees_between(v.normal, way);
    if (!(fabs(off - degrees) < (degrees > 0 ? 0.05 : 1e-4))) {
        FAIL("vertex %u is %g degrees out, not %g", vertex, off, degrees);
    }
}

static void assert_flat_shaded(dynmesh_edit *edit) {
    for (uint32_t at = 0; at < corner_count(edit); at += 3) {
        float sides[2][3];
        for (int c = 0; c < 3; c++) {
            for (uint32_t k = 0; k < 2; k++) {
                sides[k][c] = read_textured(edit, vertex_at(edit, at + k + 1)).position[c] -
                              read_textured(edit, vertex_at(edit, at)).position[c];
            }
        }
        float face[3];
        for (int c = 0; c < 3; c++) {
            face[c] = sides[0][(c + 1) % 3] * sides[1][(c + 2) % 3] -
                      sides[0][(c + 2) % 3] * sides[1][(c + 1) % 3];
        }
        for (uint32_t k = 0; k < 3; k++) {
            assert_facing(edit, vertex_at(edit, at + k), face, 0);
        }
    }
}

// ---- Tubes -------------------------------------------------------------------------------------

enum { SIDES = 12, RING = SIDES + 1, RINGS = 4, CAPS = RING * RINGS };

// Each ring ends with a copy of its first vertex, `gap` away, where the texture wraps.
static shape tube(float gap) {
    shape s = {0};
    for (uint32_t v = 0; v < RING * RINGS; v++) {
        uint32_t ring = v / RING;
        float turn = (float)(v % RING % SIDES) * 30 * DEGREE;
        float y = v % RING == SIDES ? gap : sinf(turn);
        s.vertices[s.vertex_count++] = (textured){.position = {cosf(turn), y, (float)ring},
                                                  .normal = {cosf(turn), y, 0},
                                                  .uv = {(float)(v % RING), (float)ring}};
        if (ring && v % RING) {
            add_triangle(&s, v - RING - 1, v - RING, v);
            add_triangle(&s, v - RING - 1, v, v - 1);
        }
    }
    return s;
}

static shape capped_cylinder(void) {
    shape s = tube(0);
    for (uint32_t top = 0; top < 2; top++) {
        uint32_t first = s.vertex_count;
        for (uint32_t i = 0; i < SIDES; i++) {
            const float *p = s.vertices[top * (CAPS - RING) + i].position;
            s.vertices[s.vertex_count++] = (textured){.position = {p[0], p[1], p[2]},
                                                      .normal = {0, 0, top ? 1 : -1},
                                                      .uv = {p[0] + 20, p[1]}};
            if (i > 1) {
                add_triangle(&s, first, first + i - top, first + i - !top);
            }
        }
    }
    return s;
}

TEST(a_smooth_mesh_that_was_never_merged_stays_smooth) {
    const shape merged = tube(0);
    shape s = {0};
    for (uint32_t i = 0; i < merged.index_count; i++) {
        s.vertices[s.vertex_count++] = merged.vertices[merged.indices[i]];
        s.indices[s.index_count++] = i;
    }
    const float *spot = merged.vertices[RING + 3].position;
    dynmesh_mesh *mesh;
    dynmesh_edit *edit = open_shape(&s, &mesh);
    for (uint32_t v = 0; v < s.vertex_count; v++) {
        write_textured(edit, v)->position[1] += same_point(s.vertices[v].position, spot) ? 0.1F : 0;
    }
    relight(edit, (dynmesh_normals_desc){0}, false);
    uint32_t relit = 0;
    for (uint32_t a = 0; a < s.vertex_count; a++) {
        relit += !same_point(read_textured(edit, a).normal, s.vertices[a].normal);
        for (uint32_t b = 0; b < a; b++) {
            require(!same_point(s.vertices[a].position, s.vertices[b].position) ||
                    degrees_apart(edit, a, b) < 1e-4);
        }
    }
    require(relit > 6);
    close_shape(edit, mesh);
}

TEST(a_seam_stays_smooth_when_its_sides_move_between_calls) {
    const shape s = tube(0);
    dynmesh_mesh *mesh;
    dynmesh_edit *edit = open_shape(&s, &mesh);
    dynmesh_normals *normals = normals_with((dynmesh_normals_desc){0});
    for (uint32_t side = 0; side < 2; side++) {
        write_textured(edit, RING + side * SIDES)->position[0] += 0.25F;
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    }
    require(degrees_apart(edit, RING, RING + SIDES) < 1e-4);
    dynmesh_normals_destroy(normals);
    close_shape(edit, mesh);
}

TEST(triangles_appended_without_a_call_relight_only_their_own_vertices) {
    const shape s = tube(0);
    dynmesh_mesh *mesh;
    dynmesh_edit *edit = open_shape(&s, &mesh);
    memcpy(dynmesh_edit_append_indices(edit, 3, NULL), (uint32_t[]){1, 3, 2}, sizeof(uint32_t[3]));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    edit = begin_edit(mesh);
    relight(edit, (dynmesh_normals_desc){0}, false);
    for (uint32_t v = 0; v < s.vertex_count; v++) {
        bool kept = same_point(read_textured(edit, v).normal, s.vertices[v].normal);
        assert_int_equal(kept, v < 1 || v > 3);
    }
    close_shape(edit, mesh);
}

TEST(a_weld_distance_closes_a_seam_that_rounding_has_opened) {
    const struct {
        dynmesh_normals_desc desc;
        double degrees;
    } cases[] = {{{0}, 30},
                 {{.weld = true}, 30},
                 {{.weld_distance = 1e-7F}, 30},
                 {{.weld_distance = 3e-7F}, 0},
                 {{.weld_distance = 1e-3F}, 0},
                 {{.weld = true, .weld_distance = 0.1F}, 0}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const shape s = tube(i % 2 ? 2e-7F : -2e-7F); // either side of any cell's wall at 0
        dynmesh_mesh *mesh;
        dynmesh_edit *edit = open_shape(&s, &mesh);
        relight(edit, cases[i / 2].desc, true);
        for (uint32_t first = 0; first < CAPS; first += RING) {
            double apart = degrees_apart(edit, first, first + SIDES);
            require(cases[i / 2].degrees > 0 ? fabs(apart - 30) < 0.01 : apart == 0);
            require(degrees_apart(edit, first + 3, first + 4) > 29);
        }
        close_shape(edit, mesh);
    }
}

TEST(a_weld_by_distance_parts_and_forms_again_as_its_vertices_move) {
    const shape s = tube(2e-7F);
    dynmesh_mesh *mesh;
    dynmesh_edit *edit = open_shape(&s, &mesh);
    dynmesh_normals *normals = normals_with((dynmesh_normals_desc){.weld_distance = 0.01F});
    const float gaps[] = {-0.005F, -0.02F, 0.009F, -0.011F, 0};
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        write_textured(edit, RING + SIDES)->position[1] = gaps[i];
        update_and_commit(normals, edit, NULL);
        edit = begin_edit(mesh);
        if (i % 2) {
            const float own_side[3] = {cosf(15 * DEGREE), sinf(15 * DEGREE), 0};
            assert_facing(edit, RING, own_side, 0);
        } else {
            require(degrees_apart(edit, RING, RING + SIDES) == 0);
        }
    }
    dynmesh_normals_destroy(normals);
    close_shape(edit, mesh);
}

static void pull_rim(dynmesh_mesh *mesh, dynmesh_normals *normals) {
    dynmesh_edit *edit = begin_edit(mesh);
    const uint32_t copies[] = {0, SIDES, CAPS};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        write_textured(edit, copies[i])->position[0] += 0.125F;
        write_textured(edit, copies[i])->position[2] -= 0.0625F;
    }
    update_and_commit(normals, edit, NULL);
}

TEST(on_a_cylinder_the_uv_seam_stays_smooth_and_the_rim_stays_hard) {
    const shape s = capped_cylinder();
    dynmesh_mesh *mesh = textured_mesh(s.vertices, s.vertex_count, s.indices, s.index_count);
    dynmesh_normals *normals = make_normals(false, NULL);
    for (int stroke = 0; stroke < 3; stroke++) {
        pull_rim(mesh, normals);
        dynmesh_edit *edit = begin_edit(mesh);
        require(degrees_apart(edit, 0, SIDES) == 0);
        require(degrees_apart(edit, RING, RING + SIDES) == 0);
        require(degrees_apart(edit, 0, CAPS) > 80);
        require(read_textured(edit, 0).normal[2] > 0.05F); // the side now slopes
        for (uint32_t v = 0; v < s.vertex_count; v++) {
            if (s.vertices[v].position[2] > 1 || (v < CAPS && s.vertices[v].position[0] < 0.7F)) {
                assert_memory_equal(dynmesh_edit_read_vertices(edit, 0, v, 1), &s.vertices[v],
                                    sizeof(textured));
            }
        }
        dynmesh_edit_abort(edit);
    }
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

static void assert_same_vertices(dynmesh_mesh *mesh, const void *expected, uint32_t count) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_int_equal(now->vertex_count, count);
    assert_memory_equal(now->vertices[0], expected, count * sizeof(textured));
    dynmesh_release(now);
}

TEST(an_edit_after_its_undo_and_on_a_replica_gives_equal_bytes) {
    const shape s = capped_cylinder();
    dynmesh_mesh *mesh = textured_mesh(s.vertices, s.vertex_count, s.indices, s.index_count);
    dynmesh_mesh *replica = textured_mesh(s.vertices, s.vertex_count, s.indices, s.index_count);
    dynmesh_normals *normals = make_normals(false, NULL);
    dynmesh_history *history;
    assert_ok(dynmesh_history_create(NULL, &history, NULL));
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    pull_rim(mesh, normals);
    const dynmesh_snapshot *pulled = dynmesh_acquire(mesh);
    assert_ok(dynmesh_history_undo(history, NULL));
    update_and_commit(normals, begin_edit(mesh), NULL); // the authored normals are back, and stay
    assert_same_vertices(mesh, s.vertices, s.vertex_count);
    pull_rim(mesh, normals);
    assert_same_vertices(mesh, pulled->vertices[0], s.vertex_count);
    pull_rim(replica, normals);
    assert_same_vertices(replica, pulled->vertices[0], s.vertex_count);
    dynmesh_release(pulled);
    dynmesh_history_destroy(history);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(replica);
    dynmesh_destroy(mesh);
}

TEST(a_crease_angle_overrides_what_the_mesh_had) {
    const shape s = capped_cylinder();
    const float angles[] = {20, 45, 100};
    for (size_t i = 0; i < COUNT_OF(angles); i++) {
        dynmesh_mesh *mesh;
        dynmesh_edit *edit = open_shape(&s, &mesh);
        relight(edit, (dynmesh_normals_desc){.crease = true, .crease_angle = angles[i] * DEGREE},
                true);
        if (i == 0) {
            assert_flat_shaded(edit);
            assert_int_equal(dynmesh_edit_vertex_count(edit), 2 * SIDES * RINGS + 2 * SIDES);
        } else {
            assert_int_equal(dynmesh_edit_vertex_count(edit), s.vertex_count);
            require(degrees_apart(edit, 0, SIDES) == 0);
            require(fabs(degrees_apart(edit, 0, CAPS) - (i == 1 ? 90 : 0)) < 1e-4);
        }
        close_shape(edit, mesh);
    }
}

// ---- Level sheets that are then bent -----------------------------------------------------------

TEST(a_flat_shaded_grid_that_starts_level_stays_flat_shaded) {
    static const uint32_t cell[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    shape s = {0};
    for (uint32_t v = 0; v < 4 * 4 * 6; v++) {
        uint32_t row = v / 24 + cell[v % 6][1];
        float x = (float)(v / 6 % 4 + cell[v % 6][0]);
        s.vertices[s.vertex_count++] =
            (textured){.position = {x, (float)row}, .normal = {0, 0, 1}, .uv = {x, (float)row}};
        s.indices[s.index_count++] = v;
    }
    for (int indexed = 0; indexed < 2; indexed++) {
        // Without indices it is flat even if each triangle has its own piece of the texture.
        shape own = s;
        for (uint32_t v = 0; v < s.vertex_count && !indexed; v++) {
            own.vertices[v].uv[0] = (float)v;
        }
        dynmesh_mesh *mesh = textured_mesh(own.vertices, s.vertex_count, indexed ? s.indices : NULL,
                                           indexed ? s.index_count : 0);
        dynmesh_edit *edit = begin_edit(mesh);
        for (uint32_t v = 0; v < s.vertex_count; v++) {
            if (same_point(s.vertices[v].position, (float[]){2, 2, 0})) {
                write_textured(edit, v)->position[2] = 1;
            }
        }
        relight(edit, (dynmesh_normals_desc){0}, false);
        assert_flat_shaded(edit);
        close_shape(edit, mesh);
    }
}

// Two level triangles, each with its own copy of the hinge, which is vertices 0 and 1, and 3 and 4.
static shape hinge(void) {
    shape s = {.vertices = {{.position = {0, 0}},
                            {.position = {0, 1}},
                            {.position = {-1, 0}},
                            {.position = {0, 0}},
                            {.position = {0, 1}},
                            {.position = {1, 0}}},
               .indices = {0, 1, 2, 4, 3, 5},
               .vertex_count = 6,
               .index_count = 6};
    for (uint32_t v = 0; v < 6; v++) {
        s.vertices[v].normal[2] = 1;
        s.vertices[v].tangent[0] = 1;
        s.vertices[v].tangent[3] = 1;
    }
    return s;
}

TEST(copies_are_lit_as_one_if_a_texture_a_mirror_or_a_submesh_is_why_they_exist) {
    enum { UV, SIGN, SUBMESH, NO_REASON, ONE_SUBMESH, OTHER_NORMAL, REASONS };
    for (int reason = 0; reason < REASONS; reason++) {
        shape s = hinge();
        s.vertices[3].uv[1] = reason == UV || reason == OTHER_NORMAL ? 0.5F : 0;
        s.vertices[3].tangent[3] = reason == SIGN ? -1 : 1;
        s.vertices[3].normal[0] = reason == OTHER_NORMAL ? 0.01F : 0;
        const dynmesh_submesh parts[] = {{.count = 3}, {.first = 3, .count = 3}, {.count = 6}};
        dynmesh_mesh *mesh;
        dynmesh_edit *edit = open_shape(&s, &mesh);
        if (reason == SUBMESH || reason == ONE_SUBMESH) {
            assert_ok(dynmesh_edit_set_submeshes(edit, reason == SUBMESH ? parts : parts + 2,
                                                 reason == SUBMESH ? 2 : 1));
        }
        write_textured(edit, 5)->position[2] = 1;
        relight(edit, (dynmesh_normals_desc){0}, false);
        bool smooth = reason < NO_REASON;
        assert_facing(edit, 0, smooth ? (float[]){-1, 0, 2} : (float[]){0, 0, 1}, 0);
        require(smooth == (degrees_apart(edit, 0, 3) == 0));
        close_shape(edit, mesh);
    }
}

TEST(placeholders_are_kept_by_update_and_say_nothing_to_recompute_about_seams) {
    shape s = capped_cylinder();
    for (uint32_t v = 0; v < s.vertex_count; v++) {
        memcpy(s.vertices[v].normal, (float[]){0, 1, 0}, sizeof(float[3]));
    }
    dynmesh_mesh *mesh;
    dynmesh_edit *edit = open_shape(&s, &mesh);
    relight(edit, (dynmesh_normals_desc){0}, false);
    assert_false(dynmesh_edit_next_change(edit, 0, &(dynmesh_range){0, 0}));
    relight(edit, (dynmesh_normals_desc){0}, true);
    assert_facing(edit, CAPS, (float[]){0, 0, -1}, 0);
    require(fabs(degrees_apart(edit, 0, CAPS) - 90) < 1e-4);
    close_shape(edit, mesh);
}

// ---- Authored normals --------------------------------------------------------------------------

static uint32_t count_relit(dynmesh_edit *edit) {
    uint32_t count = 0;
    for (uint32_t v = 0; v < dynmesh_edit_vertex_count(edit); v++) {
        count += read_textured(edit, v).normal[0] != (float)0.6F;
    }
    return count;
}

TEST(triangles_that_only_change_place_relight_nothing) {
    for (uint32_t removed = 0; removed < 2; removed++) {
        dynmesh_mesh *mesh = sheet_mesh(8, false);
        dynmesh_edit *edit = begin_edit(mesh);
        const uint32_t *old = dynmesh_edit_base(edit)->indices;
        uint32_t last = dynmesh_edit_index_count(edit) - 3;
        uint32_t count = last + 3 - 3 * removed;
        for (uint32_t at = 0; at < count; at += 3) {
            assert_ok(dynmesh_edit_copy_indices(edit, at, 3, old + last - at));
        }
        assert_ok(dynmesh_edit_resize(edit, 64, count));
        relight(edit, (dynmesh_normals_desc){0}, false);
        assert_int_equal(count_relit(edit), 3 * removed);
        close_shape(edit, mesh);
    }
}

TEST(commits_made_without_the_call_are_relit_by_the_next) {
    enum { SIDE = 40 };
    for (int following = 0; following < 2; following++) {
        dynmesh_mesh *mesh = sheet_mesh(SIDE, false);
        dynmesh_normals *normals = make_normals(false, NULL);
        if (following) {
            update_and_commit(normals, begin_edit(mesh), NULL);
        }
        for (uint32_t i = 1; i <= 3; i++) {
            dynmesh_edit *edit = begin_edit(mesh);
            write_textured(edit, i * 10 * SIDE + 20)->position[2] = 2;
            assert_ok(dynmesh_edit_commit(edit, NULL));
        }
        update_and_commit(normals, begin_edit(mesh), NULL);
        dynmesh_edit *edit = begin_edit(mesh);
        // A new object knows only the blocks: 16 vertices each, and the 36 around them.
        assert_int_equal(count_relit(edit), following ? 3 * 7 : 3 * (16 + 36));
        assert_int_equal(dynmesh_edit_base(edit)->shaded_version, dynmesh_current_version(mesh));
        dynmesh_normals_destroy(normals);
        close_shape(edit, mesh);
    }
}

// ---- Boxes -------------------------------------------------------------------------------------

// Eight vertices, with no normals. Each bit of `cuts` chooses one face's diagonal.
static shape box(float length, uint32_t cuts) {
    static const uint32_t faces[6][4] = {{0, 2, 3, 1}, {0, 1, 5, 4}, {0, 4, 6, 2},
                                         {4, 5, 7, 6}, {2, 6, 7, 3}, {1, 3, 7, 5}};
    shape s = {.vertex_count = 8};
    for (uint32_t v = 0; v < 8; v++) {
        s.vertices[v] =
            (textured){.position = {v & 1 ? length : -length, v & 2 ? 1 : -1, v & 4 ? 1 : -1},
                       .uv = {(float)v, 1}};
    }
    for (uint32_t f = 0; f < 6; f++) {
        uint32_t k = cuts >> f & 1;
        add_triangle(&s, faces[f][k], faces[f][k + 1], faces[f][k + 2]);
        add_triangle(&s, faces[f][k], faces[f][k + 2], faces[f][(k + 3) % 4]);
    }
    return s;
}

TEST(by_angle_a_corner_faces_along_the_diagonal_however_the_faces_are_cut) {
    for (uint32_t i = 0; i < 128; i++) {
        const shape s = box(i % 2 ? 10 : 1, i / 2);
        dynmesh_mesh *mesh;
        dynmesh_edit *edit = open_shape(&s, &mesh);
        relight(edit, (dynmesh_normals_desc){.by_angle = true}, false);
        for (uint32_t v = 0; v < 8; v++) {
            assert_facing(edit, v, (float[]){v & 1 ? 1 : -1, v & 2 ? 1 : -1, v & 4 ? 1 : -1}, 0);
        }
        close_shape(edit, mesh);
    }
}

TEST(by_area_a_corner_leans_towards_the_larger_triangles) {
    for (int plank = 0; plank < 2; plank++) {
        const shape s =
            box(plank ? 10 : 1, 6); // two triangles of the lowest face, one of the others
        dynmesh_mesh *mesh;
        dynmesh_edit *edit = open_shape(&s, &mesh);
        relight(edit, (dynmesh_normals_desc){0}, false);
        assert_facing(edit, 0, (float[]){-1, -1, -1}, plank ? 36.9 : 19.5);
        close_shape(edit, mesh);
    }
}

TEST(a_crease_angle_splits_a_cube_into_its_faces_once) {
    const shape s = box(1, 21);
    const dynmesh_normals_desc desc = {.crease = true, .crease_angle = 60 * DEGREE};
    dynmesh_mesh *mesh;
    dynmesh_edit *edit = open_shape(&s, &mesh);
    for (int repeat = 0; repeat < 4; repeat++) {
        relight(edit, desc, repeat % 2);
        assert_int_equal(dynmesh_edit_vertex_count(edit), 24);
        assert_flat_shaded(edit);
        for (uint32_t at = 0; at < s.index_count; at++) {
            const textured copy = read_textured(edit, vertex_at(edit, at));
            require(same_point(copy.position, s.vertices[s.indices[at]].position));
            require(copy.uv[0] == (float)s.indices[at] && copy.uv[1] == 1);
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        assert_int_equal(dynmesh_current_version(mesh), 1);
        edit = begin_edit(mesh);
    }
    close_shape(edit, mesh);
}

TEST(a_crease_that_comes_and_goes_does_not_keep_adding_vertices) {
    dynmesh_mesh *mesh = sheet_mesh(7, false);
    dynmesh_normals *normals =
        normals_with((dynmesh_normals_desc){.crease = true, .crease_angle = 60 * DEGREE});
    uint32_t settled = 0;
    for (int stroke = 0; stroke < 12; stroke++) {
        dynmesh_edit *edit = begin_edit(mesh);
        for (uint32_t v = 0; v < dynmesh_edit_vertex_count(edit); v++) {
            const textured old = read_textured(edit, v);
            if (old.position[0] == 3 && old.position[1] == 3) {
                write_textured(edit, v)->position[2] = stroke % 2 ? 0.25F : 9;
            }
        }
        assert_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        settled = settled ? settled : dynmesh_edit_vertex_count(edit);
        require(settled > 49);
        assert_int_equal(dynmesh_edit_vertex_count(edit), settled);
        for (uint32_t v = 49; v < settled && stroke % 2; v++) { // smooth again
            for (uint32_t w = 0; w < v; w++) {
                const textured pair[2] = {read_textured(edit, v), read_textured(edit, w)};
                require(!same_point(pair[0].position, pair[1].position) ||
                        same_point(pair[0].normal, pair[1].normal));
            }
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

TEST(a_split_that_16_bit_indices_cannot_hold_is_refused) {
    const shape s = box(1, 0);
    for (uint32_t over = 0; over < 2; over++) {
        dynmesh_mesh *mesh = empty_mesh(textured_layout(DYNMESH_INDEX_16), NULL);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_resize(edit, 65536 - 16 + over, s.index_count));
        assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, 8, s.vertices, 0));
        for (uint32_t at = 0; at < s.index_count; at++) {
            assert_ok(dynmesh_edit_copy_indices(edit, at, 1, &s.indices[at]));
        }
        dynmesh_normals *normals =
            normals_with((dynmesh_normals_desc){.crease = true, .crease_angle = 1});
        dynmesh_error error;
        assert_status(dynmesh_normals_update(normals, edit, NULL, &error),
                      over ? DYNMESH_TOO_LARGE : DYNMESH_OK);
        if (over) {
            assert_says(error, "16-bit");
            assert_says(error, "dynmesh_edit_set_index_format");
        } else {
            assert_int_equal(dynmesh_edit_vertex_count(edit), 65536);
            assert_flat_shaded(edit);
        }
        // If the edit can still be committed, no triangle may have been harmed.
        for (uint32_t at = 0; at < s.index_count && !dynmesh_edit_status(edit, NULL); at++) {
            const textured corner = read_textured(edit, vertex_at(edit, at));
            require(same_point(corner.position, s.vertices[s.indices[at]].position));
        }
        dynmesh_edit_abort(edit);
        dynmesh_normals_destroy(normals);
        dynmesh_destroy(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_smooth_mesh_that_was_never_merged_stays_smooth),
        cmocka_unit_test(a_seam_stays_smooth_when_its_sides_move_between_calls),
        cmocka_unit_test(triangles_appended_without_a_call_relight_only_their_own_vertices),
        cmocka_unit_test(a_weld_distance_closes_a_seam_that_rounding_has_opened),
        cmocka_unit_test(a_weld_by_distance_parts_and_forms_again_as_its_vertices_move),
        cmocka_unit_test(on_a_cylinder_the_uv_seam_stays_smooth_and_the_rim_stays_hard),
        cmocka_unit_test(an_edit_after_its_undo_and_on_a_replica_gives_equal_bytes),
        cmocka_unit_test(a_crease_angle_overrides_what_the_mesh_had),
        cmocka_unit_test(a_flat_shaded_grid_that_starts_level_stays_flat_shaded),
        cmocka_unit_test(
            copies_are_lit_as_one_if_a_texture_a_mirror_or_a_submesh_is_why_they_exist),
        cmocka_unit_test(placeholders_are_kept_by_update_and_say_nothing_to_recompute_about_seams),
        cmocka_unit_test(triangles_that_only_change_place_relight_nothing),
        cmocka_unit_test(commits_made_without_the_call_are_relit_by_the_next),
        cmocka_unit_test(by_angle_a_corner_faces_along_the_diagonal_however_the_faces_are_cut),
        cmocka_unit_test(by_area_a_corner_leans_towards_the_larger_triangles),
        cmocka_unit_test(a_crease_angle_splits_a_cube_into_its_faces_once),
        cmocka_unit_test(a_crease_that_comes_and_goes_does_not_keep_adding_vertices),
        cmocka_unit_test(a_split_that_16_bit_indices_cannot_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
