// The picker's hits against Embree's on real models, as they are loaded and as they are sculpted.
#include "support/test.h"

#include "bench/peer.h"
#include "support/random.h"

#define MODELS "/usr/share/assimp/models/"
#define RAYS 20000U
#define DABS 60

typedef struct studio {
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    peer *embree;
    dynmesh_ray *rays;
    ray_answer ours[RAYS];
    ray_answer theirs[RAYS];
    ray_answer before[RAYS];
} studio;

static void expect_same_hits(studio *s) {
    picker_cast(s->picker, s->rays, RAYS, s->ours);
    peer_cast(s->embree, s->rays, RAYS, s->theirs);
    uint32_t hits = 0;
    uint32_t ties = 0; // faces that coincide, or an edge
    for (uint32_t i = 0; i < RAYS; i++) {
        ray_answer ours = s->ours[i];
        ray_answer theirs = s->theirs[i];
        if (!answers_agree(ours, theirs)) {
            FAIL("ray %u hit triangle %u at %.9g, and in Embree %u at %.9g", i, ours.triangle,
                 (double)ours.distance, theirs.triangle, (double)theirs.distance);
        }
        dynmesh_hit any;
        assert_ok(dynmesh_picker_cast_ray_any(s->picker, &s->rays[i], &any, NULL));
        assert_int_equal(any.found, theirs.triangle != DYNMESH_NONE);
        hits += any.found;
        ties += ours.triangle != theirs.triangle;
    }
    assert_in_range(hits, RAYS / 2, RAYS - 1);
    assert_in_range(ties, 0, RAYS / 100);
}

// Drags a ball of the surface, in the mesh and in Embree's copy.
static void dab(studio *s, rng *random, float radius) {
    geometry *model = peer_geometry(s->embree);
    float centre[3];
    float pull[3];
    memcpy(centre, geometry_vertex(model, random_below(random, model->vertex_count)),
           sizeof centre);
    for (int axis = 0; axis < 3; axis++) {
        pull[axis] = random_between(random, -radius, radius);
    }
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(s->mesh, &edit, NULL));
    for (uint32_t vertex = 0; vertex < model->vertex_count; vertex++) {
        float *p = geometry_vertex(model, vertex);
        float away[] = {p[0] - centre[0], p[1] - centre[1], p[2] - centre[2]};
        float weight =
            1 - (away[0] * away[0] + away[1] * away[1] + away[2] * away[2]) / (radius * radius);
        if (weight > 0) {
            float *xyz = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
            require(xyz);
            for (int axis = 0; axis < 3; axis++) {
                xyz[axis] = p[axis] += weight * weight * pull[axis];
            }
        }
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

static void sculpt(studio *s, rng *random, float radius, int dabs_a_sync) {
    memcpy(s->before, s->theirs, sizeof s->before);
    for (int done = 1; done <= DABS; done++) {
        dab(s, random, radius);
        if (done % dabs_a_sync == 0) {
            picker_follow(s->picker, s->mesh);
        }
    }
    peer_touch_all(s->embree);
    peer_refit(s->embree);
    expect_same_hits(s);
    uint32_t moved = 0; // which a picker that ignored the edits would get wrong
    for (uint32_t i = 0; i < RAYS; i++) {
        moved += !answers_agree(s->before[i], s->theirs[i]);
    }
    assert_in_range(moved, RAYS / 20, RAYS);
}

static void check_model(geometry *model) {
    dynmesh_bounds box;
    require(geometry_scan(model, &box));
    float radius = 0.04F * (box.max[0] - box.min[0]);
    studio *s = bench_allocate(sizeof *s);
    s->mesh = geometry_mesh(model);
    s->picker = picker_build(s->mesh);
    s->embree = peer_create(model, (peer_desc){.robust = true});
    s->rays = rays_around_model(model, RAYS);
    peer_build(s->embree);
    expect_same_hits(s);

    rng random = {1};
    sculpt(s, &random, radius, 1);
    sculpt(s, &random, radius, 3);
    assert_int_equal(dynmesh_picker_get_counters(s->picker).builds, 1);

    free(s->rays);
    peer_destroy(s->embree);
    dynmesh_picker_destroy(s->picker);
    dynmesh_destroy(s->mesh);
    free(s);
    geometry_free(model);
}

static void check_file(const char *path) {
    geometry model;
    if (!geometry_load(path, &model)) {
        FAIL("no %s: install assimp-testmodels", path);
    }
    check_model(&model);
}

TEST(hits_on_a_scanned_bunny_are_embrees) {
    geometry bunny;
    const char *missing = geometry_bunny(&bunny);
    if (missing) {
        FAIL("%s", missing);
    }
    check_model(&bunny);
}

TEST(hits_on_an_engine_of_many_parts_and_slivers_are_embrees) {
    check_file(MODELS "glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb");
}

TEST(hits_on_a_head_from_blender_are_embrees) {
    check_file(MODELS "BLEND/SuzanneSubdiv_252.blend");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_on_a_scanned_bunny_are_embrees),
        cmocka_unit_test(hits_on_an_engine_of_many_parts_and_slivers_are_embrees),
        cmocka_unit_test(hits_on_a_head_from_blender_are_embrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
