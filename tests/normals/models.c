// Real textured models keep their look when they are edited.
#include "imported.h"
#include "model.h"

static const char *const paths[] = {ASSET_BOX, ASSET_SPIDER, ASSET_DUCK, ASSET_CLEAR_COAT};

static void stretch_one_half(dynmesh_edit *edit) {
    const dynmesh_bounds *bounds = &dynmesh_edit_base(edit)->bounds;
    float middle = (bounds->min[0] + bounds->max[0]) / 2;
    for (uint32_t v = 0; v < dynmesh_edit_vertex_count(edit); v++) {
        float x = read_textured(edit, v).position[0];
        if (x > middle) {
            write_textured(edit, v)->position[0] = middle + (x - middle) * 1.01F;
        }
    }
}

typedef struct record {
    textured old;
    textured now;
    bool touched; // a triangle of its own has moved
} record;

static int by_position(const void *a, const void *b) {
    const float *p = ((const record *)a)->old.position;
    const float *q = ((const record *)b)->old.position;
    for (int c = 0; c < 3; c++) {
        if (p[c] != q[c]) {
            return p[c] < q[c] ? -1 : 1;
        }
    }
    return 0;
}

typedef struct tally {
    uint32_t untouched, replaced;
    uint32_t seams, creased;
    uint32_t hard, rounded;
    uint32_t relit;
} tally;

// Some files have zero normals, which are filled in.
static bool is_blank(const record *r) {
    return same_point(r->old.normal, (float[3]){0});
}

static void count_copies(tally *t, const record *copies, uint32_t count) {
    bool touched = false;
    for (uint32_t i = 0; i < count; i++) {
        touched |= copies[i].touched;
    }
    for (const record *a = copies; a < copies + count; a++) {
        if (is_blank(a)) {
            continue;
        }
        bool changed = !same_point(a->old.normal, a->now.normal);
        t->untouched += !touched;
        t->replaced += !touched && changed;
        t->relit += changed;
        for (const record *b = copies; b < a; b++) {
            bool equal = same_point(a->now.normal, b->now.normal);
            if (same_point(a->old.normal, b->old.normal)) {
                bool seam = a->old.uv[0] != b->old.uv[0] || a->old.uv[1] != b->old.uv[1];
                t->seams += seam;
                t->creased += seam && !equal;
            } else if (!is_blank(b) && degrees_between(a->old.normal, b->old.normal) > 30) {
                t->hard++;
                t->rounded += equal;
            }
        }
    }
}

static void count_model(tally *t, dynmesh_edit *edit) {
    uint32_t count = dynmesh_edit_vertex_count(edit);
    const textured *old = dynmesh_edit_base(edit)->vertices[0];
    record *records = calloc(count, sizeof *records);
    require(records);
    for (uint32_t v = 0; v < count; v++) {
        records[v] = (record){.old = old[v], .now = read_textured(edit, v)};
    }
    for (uint32_t at = 0; at < corner_count(edit); at++) {
        const record *corner = &records[vertex_at(edit, at)];
        for (uint32_t k = 0; k < 3; k++) {
            records[vertex_at(edit, at / 3 * 3 + k)].touched |=
                !same_point(corner->old.position, corner->now.position);
        }
    }
    qsort(records, count, sizeof *records, by_position);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_position(&records[first], &records[end]) == 0) {
            end++;
        }
        count_copies(t, records + first, end - first);
    }
    free(records);
}

TEST(stretching_one_half_keeps_the_other_and_every_seam_and_hard_edge) {
    tally t = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        dynmesh_mesh *mesh = imported_mesh(paths[i], true);
        dynmesh_edit *edit = begin_edit(mesh);
        stretch_one_half(edit);
        relight(edit, (dynmesh_normals_desc){0}, false);
        count_model(&t, edit);
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
    print_message("replaced %u of %u, creased %u of %u, rounded %u of %u, relit %u\n", t.replaced,
                  t.untouched, t.creased, t.seams, t.rounded, t.hard, t.relit);
    require(t.untouched > 2000 && t.seams > 500 && t.hard > 50 && t.relit > 5000);
    assert_int_equal(t.replaced, 0);
    assert_int_equal(t.creased, 0);
    assert_int_equal(t.rounded, 0);
}

// The last model is too large for it.
TEST(the_stretched_half_gets_the_normals_of_the_naive_model) {
    for (size_t i = 0; i + 1 < COUNT_OF(paths); i++) {
        dynmesh_mesh *mesh = imported_mesh(paths[i], false);
        dynmesh_edit *edit = begin_edit(mesh);
        picture base = take_picture(edit);
        stretch_one_half(edit);
        picture before = take_picture(edit);
        mark_changes(&before, &base, false, RELIGHT);
        relight(edit, (dynmesh_normals_desc){0}, false);
        assert_relit(&before, edit, (dynmesh_normals_desc){0}, NULL);
        free_picture(&base);
        free_picture(&before);
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
}

TEST(tangents_after_strokes_equal_a_whole_pass) {
    for (uint32_t i = 0; i < COUNT_OF(paths); i++) {
        dynmesh_mesh *mesh = imported_mesh(paths[i], false);
        const dynmesh_snapshot *loaded = dynmesh_acquire(mesh);
        float reach = (loaded->bounds.max[0] - loaded->bounds.min[0]) / 100;
        dynmesh_release(loaded);
        assert_strokes_equal_whole_passes(mesh, (dynmesh_normals_desc){.tangents = true}, i, reach,
                                          6);
        dynmesh_destroy(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stretching_one_half_keeps_the_other_and_every_seam_and_hard_edge),
        cmocka_unit_test(the_stretched_half_gets_the_normals_of_the_naive_model),
        cmocka_unit_test(tangents_after_strokes_equal_a_whole_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
