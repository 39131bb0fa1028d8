// The real models.
#include "shapes.h"
#include "support/assets.h"
#include "support/random.h"
#include "twins.h"

#include <float.h>

static dynmesh_mesh *mesh_of(const asset *model) {
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&model->desc, &mesh, NULL));
    return mesh;
}

TEST(random_calls_keep_the_rules_on_every_model) {
    const char *paths[] = {ASSET_ALL};
    tally seen = {0};
    rng r = {1};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        asset model = asset_load(paths[i]);
        drive_twins(&(choices){seeded_choice, &r}, mesh_of(&model), mesh_of(&model),
                    model.desc.index_count > 60000 ? 8 : 100, &seen);
        asset_free(&model);
    }
    require(seen.done[SPLIT] && seen.done[COLLAPSE] && seen.done[FLIP] && seen.done[REMESH]);
}

TEST(a_whole_textured_model_is_refined_remeshed_and_decimated) {
    const char *paths[] = {ASSET_BOX, ASSET_DUCK, ASSET_SPIDER};
    const dynmesh_remesh_mode modes[] = {DYNMESH_REFINE, DYNMESH_REFINE_AND_DECIMATE,
                                         DYNMESH_DECIMATE};
    dynmesh_topology *topology;
    assert_ok(dynmesh_topology_create(NULL, &topology, NULL));
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        asset model = asset_load(paths[i]);
        dynmesh_mesh *mesh = mesh_of(&model);
        for (size_t m = 0; m < COUNT_OF(modes); m++) {
            dynmesh_edit *edit = open_edit(mesh);
            const dynmesh_bounds *bounds = &dynmesh_edit_base(edit)->bounds;
            float size = (float)distance_between(bounds->min, bounds->max);
            const call all = {.verb = REMESH,
                              .remesh = {.radius = FLT_MAX,
                                         .edge_length = size * 0.02F * (float)(1 + m),
                                         .mode = modes[m],
                                         .max_operations = UINT32_MAX}};
            const dynmesh_remesh_result done = judge_call(topology, edit, &all).remeshed;
            require(done.finished && (m ? done.collapses : done.splits) > 50);
            assert_ok(dynmesh_edit_commit(edit, NULL));
        }
        dynmesh_destroy(mesh);
        asset_free(&model);
    }
    dynmesh_topology_destroy(topology);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_keep_the_rules_on_every_model),
        cmocka_unit_test(a_whole_textured_model_is_refined_remeshed_and_decimated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
