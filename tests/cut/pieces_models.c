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

TEST(the_shards_of_a_closed_model_are_closed_and_add_up_to_it) {
    const char *const closed[] = {ASSET_BOX, ASSET_DUCK};
    rng r = {5};
    for (size_t i = 0; i < COUNT_OF(closed); i++) {
        asset loaded = asset_load(closed[i]);
        dynmesh_solid whole = solid_of(hold(&loaded.desc));
        assert_true(whole.closed);
        float points[24 * 3];
        for (size_t k = 0; k < COUNT_OF(points); k++) {
            points[k] = random_between(&r, held->bounds.min[k % 3], held->bounds.max[k % 3]);
        }
        dynmesh_pieces pieces;
        assert_ok(dynmesh_shatter(cutter, held, points, 24, NULL, &pieces, NULL));
        take_parts(&pieces);
        assert_true(part_count > 12);
        double volume = 0;
        for (uint32_t k = 0; k < part_count; k++) {
            assert_true(solid_of(parts[k]).closed);
            volume += solid_of(parts[k]).volume;
        }
        assert_near(volume / whole.volume, 1, 1e-5);
        drop_parts();
        asset_free(&loaded);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CUTTER_TEST(the_islands_of_a_model_add_up_to_it),
        CUTTER_TEST(the_shards_of_a_closed_model_are_closed_and_add_up_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
