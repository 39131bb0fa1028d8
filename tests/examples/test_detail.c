// sculpt's dynamic topology, and its grab brush.
#include "sheet.h"

#include "detail.h"

typedef struct edge {
    vec3s ends[2];
} edge;

static int compare_edges(const void *a, const void *b) {
    return memcmp(a, b, sizeof(edge));
}

// Every side of every triangle of both halves, sorted, for free().
static edge *list_edges(const sheet *self, size_t *count) {
    edge *edges = allocate(3 * scene_count_triangles(&self->meshes), sizeof *edges);
    const dynmesh_snapshot **now = scene_acquire(&self->meshes);
    *count = 0;
    for (int half = 0; half < 2; half++) {
        const vec3s *at = now[half]->vertices[POSITION_STREAM];
        const uint32_t *indices = now[half]->indices;
        for (uint32_t i = 0; i < now[half]->index_count; i++) {
            edges[(*count)++] = (edge){{at[indices[i]], at[indices[i - i % 3 + (i + 1) % 3]]}};
        }
    }
    scene_release(&self->meshes, now);
    qsort(edges, *count, sizeof *edges, compare_edges);
    return edges;
}

// An edge that no triangle runs back along is open, and only the sheet's rim may be.
static void check_no_cracks(const sheet *self) {
    size_t count;
    edge *edges = list_edges(self, &count);
    for (size_t i = 0; i < count; i++) {
        const edge back = {{edges[i].ends[1], edges[i].ends[0]}};
        assert_false(glms_vec3_eqv(back.ends[0], back.ends[1]));
        if (bsearch(&back, edges, count, sizeof *edges, compare_edges) == NULL) {
            vec3s middle = glms_vec3_center(back.ends[0], back.ends[1]);
            assert_true(fabsf(middle.x) > 0.37F || fabsf(middle.z) > 0.185F);
        }
    }
    free(edges);
}

// The mean and the longest, of the edges that start in a sphere.
static vec2s measure_edges(const sheet *self, const dynmesh_sphere *sphere, float share) {
    const vec3s center = {{sphere->center[0], sphere->center[1], sphere->center[2]}};
    size_t count;
    edge *edges = list_edges(self, &count);
    vec2s result = {{0, 0}};
    int inside = 0;
    for (size_t i = 0; i < count; i++) {
        if (glms_vec3_distance(edges[i].ends[0], center) < share * sphere->radius) {
            float length = glms_vec3_distance(edges[i].ends[0], edges[i].ends[1]);
            result = (vec2s){{result.x + length, fmaxf(result.y, length)}};
            inside++;
        }
    }
    free(edges);
    assert_true(inside > 0);
    return (vec2s){{result.x / (float)inside, result.y}};
}

static gesture dynamic(brush_kind kind, float x, float size, uint64_t stroke) {
    return (gesture){{{x, 2, 0}}, {{0, -1, 0}}, kind, size, stroke, true};
}

// A hand that is far to one side, and points at a height above the sheet.
static gesture grabbing(float x, float height, uint64_t stroke) {
    return (gesture){{{x, 20, 60}}, {{0, height - 20, -60}}, BRUSH_GRAB, 0.06F, stroke, false};
}

TEST(the_detail_follows_the_size_of_the_brush_up_and_down) {
    sheet flat;
    create_sheet(&flat, level, true);
    const float sizes[] = {0.03F, 0.16F};
    for (uint64_t i = 0; i < 2; i++) {
        dynmesh_sphere cursor = hold(&flat, dynamic(BRUSH_SMOOTH, 0.2F, sizes[i], 1 + i), 2);
        vec2s lengths = glms_vec2_divs(measure_edges(&flat, &cursor, 0.6F), detail_size(sizes[i]));
        assert_true(lengths.x > 0.75F && lengths.y < 1.5F);
    }
    check_no_cracks(&flat);
    destroy_sheet(&flat);
}

// Off the middle, the sphere touches other triangles on each side of the joint.
TEST(remeshing_opens_no_crack_between_parts_and_creases_no_joint) {
    sheet halves;
    create_authored_sheet(&halves, rough, false, &(vec3s){{0, 1, 0}});
    for (uint64_t i = 0; i < 36; i++) {
        float size = 0.02F + 0.035F * (float)(i % 5);
        gesture hand = dynamic(i % FIXED_KINDS, size * 1.2F * sinf((float)i), size, 1 + i);
        hand.eye.z = 0.02F * cosf(3 * (float)i);
        hold(&halves, hand, 1);
    }
    check_no_cracks(&halves);
    const dynmesh_snapshot **now = scene_acquire(&halves.meshes);
    const vec3s *at[] = {now[0]->vertices[POSITION_STREAM], now[1]->vertices[POSITION_STREAM]};
    const vec3s *lit[] = {now[0]->vertices[NORMAL_STREAM], now[1]->vertices[NORMAL_STREAM]};
    int shared = 0;
    for (uint32_t a = 0; a < now[0]->vertex_count; a++) {
        for (uint32_t b = 0; b < now[1]->vertex_count; b++) {
            if (glms_vec3_eqv(at[0][a], at[1][b])) {
                assert_true(glms_vec3_distance(lit[0][a], lit[1][b]) < 1e-4F);
                shared++;
            }
        }
    }
    assert_true(shared > SIDE);
    scene_release(&halves.meshes, now);
    destroy_sheet(&halves);
}

TEST(grab_pulls_out_new_surface_inside_a_part_and_across_a_joint) {
    for (int across = 0; across < 2; across++) {
        sheet flat;
        create_sheet(&flat, level, false);
        float x = across ? 0.01F : 0.2F;
        hold(&flat, grabbing(x, 0, 1), 2);
        assert_int_equal(scene_count_triangles(&flat.meshes), 2 * INDICES / 3);
        // The ray now misses the sheet, and the surface takes several gestures to catch up.
        dynmesh_sphere tip = hold(&flat, grabbing(x, 0.2F, 1), 3);
        assert_float_equal(tip.center[1], 0.18F, 0.002F);
        assert_true(measure_edges(&flat, &tip, 0.3F).x < 1.5F * detail_size(tip.radius));
        assert_true(measure_edges(&flat, &tip, 2).y < 2 * detail_size(tip.radius));
        check_no_cracks(&flat);
        destroy_sheet(&flat);
    }
}

static uint64_t hash_sheet(const sheet *self, worker *sculptor) {
    worker_wait(sculptor);
    uint64_t hash = EMPTY_CHECKSUM;
    const dynmesh_snapshot **now = scene_acquire(&self->meshes);
    for (int half = 0; half < 2; half++) {
        hash = checksum(hash, now[half]->indices, now[half]->index_count * sizeof(uint32_t));
        for (int stream = 0; stream < 3; stream++) {
            hash = checksum(hash, now[half]->vertices[stream],
                            (size_t)now[half]->vertex_count * now[half]->layout.strides[stream]);
        }
    }
    scene_release(&self->meshes, now);
    return hash;
}

static uint64_t pull(const sheet *self, worker *sculptor, uint64_t stroke) {
    for (int i = 0; i < 3; i++) {
        gesture hand = grabbing(0.08F, 0.04F * (float)i, stroke);
        worker_send(sculptor, &hand);
    }
    return hash_sheet(self, sculptor);
}

TEST(one_undo_takes_back_a_whole_grab_and_the_same_grab_gives_the_same_bytes) {
    sheet flat;
    create_sheet(&flat, level, false);
    worker *sculptor = worker_start(&flat.meshes, false);
    require(sculptor != NULL);
    uint64_t before = hash_sheet(&flat, sculptor);
    uint64_t after = pull(&flat, sculptor, 1);
    assert_true(scene_count_triangles(&flat.meshes) > 2 * INDICES / 3);
    worker_undo(sculptor);
    assert_int_equal(hash_sheet(&flat, sculptor), before);
    worker_redo(sculptor);
    assert_int_equal(hash_sheet(&flat, sculptor), after);
    worker_undo(sculptor);
    assert_int_equal(pull(&flat, sculptor, 2), after);
    worker_stop(sculptor);
    destroy_sheet(&flat);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_detail_follows_the_size_of_the_brush_up_and_down),
        cmocka_unit_test(remeshing_opens_no_crack_between_parts_and_creases_no_joint),
        cmocka_unit_test(grab_pulls_out_new_surface_inside_a_part_and_across_a_joint),
        cmocka_unit_test(one_undo_takes_back_a_whole_grab_and_the_same_grab_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
