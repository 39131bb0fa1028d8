// Islands, measures and hulls of real models.
#include "pieces.h"
#include "support/assets.h"

static const char *const paths[] = {ASSET_ALL};

TEST(the_islands_of_a_model_add_up_to_it) {
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        asset loaded = asset_load(paths[i]);
        dynmesh_solid whole = solid_of(hold(&loaded.desc));
        double area = 0;
        bool closed = true;
        separate(held);
        for (uint32_t k = 0; k < part_count; k++) {
            uint32_t count;
            assert_ok(dynmesh_count_islands(cutter, parts[k], &count, NULL));
            assert_int_equal(count, 1);
            assert_int_equal(parts[k]->submesh_count, held->submesh_count);
            area += solid_of(parts[k]).area;
            closed &= solid_of(parts[k]).closed;
        }
        assert_near(area, whole.area, whole.area * 1e-9);
        assert_int_equal(closed, whole.closed);
        uint32_t count;
        assert_ok(dynmesh_convex_hull(cutter, held, COUNT_OF(model), model[0], &count, NULL));
        assert_hull_holds(model[0], count, held->vertices[0], held->vertex_count,
                          sizeof(asset_vertex) / sizeof(float), sqrt(whole.area) * 1e-5);
        drop_parts();
        asset_free(&loaded);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CUTTER_TEST(the_islands_of_a_model_add_up_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
