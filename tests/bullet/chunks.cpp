#include "scene.hpp"

// Level chunks of side 8, a long way from the world's origin. A chunk below -100 is empty.
struct plains {
    static constexpr double home = 8e8;
    scene s;
    ground floor;
    float height = 0;
    dynmesh::world world;

    static dynmesh_status build(void * /*user*/, const dynmesh_build_args *args,
                                dynmesh_error * /*error*/) {
        triangles land = sheet(8);
        const float y = *static_cast<const float *>(args->input);
        for (size_t i = 1; i < land.xyz.size(); i += 3) {
            land.xyz[i] = y;
        }
        if (y > -100) {
            dynmesh_edit_resize(args->edit, 81, 384);
            dynmesh_edit_copy_vertices(args->edit, 0, 0, 81, land.xyz.data(), 0);
            dynmesh_edit_copy_indices(args->edit, 0, 384, land.indices.data());
        }
        return dynmesh_edit_status(args->edit, nullptr);
    }

    plains() {
        const dynmesh_bullet_ground_desc ground_desc = {&s.world, {home, 0, 0}, {}, {}};
        assert_ok(dynmesh_bullet_ground_create(&ground_desc, floor.out(), nullptr));
        dynmesh_world_desc desc = {};
        desc.layout.index_format = DYNMESH_INDEX_32;
        desc.grid = DYNMESH_GRID_2D;
        desc.chunk_size[0] = desc.chunk_size[1] = desc.chunk_size[2] = 8;
        desc.load_radius = 2;
        desc.discard_edits = true;
        desc.host.user = this;
        desc.host.load = [](void *user, dynmesh_coord, void **data, size_t *size, dynmesh_error *) {
            *data = &static_cast<plains *>(user)->height;
            *size = sizeof(float);
            return DYNMESH_OK;
        };
        desc.host.capture = [](void *, const dynmesh_capture_args *args, void **input,
                               dynmesh_error *) {
            *input = args->data[13];
            return DYNMESH_OK;
        };
        desc.host.build = build;
        desc.host.published = [](void *user, const dynmesh_chunk *chunk) {
            assert_ok(dynmesh_bullet_ground_publish(static_cast<plains *>(user)->floor.get(), chunk,
                                                    nullptr));
        };
        desc.host.withdrawn = [](void *user, dynmesh_coord coord, void *) {
            dynmesh_bullet_ground_withdraw(static_cast<plains *>(user)->floor.get(), coord);
        };
        assert_ok(dynmesh_world_create(&desc, world.out(), nullptr));
    }

    void view_from(double x) {
        const double viewer[] = {home + x, 0, 0};
        for (int i = 0; i < 20; i++) {
            assert_ok(dynmesh_world_update(world.get(), viewer, 1, nullptr));
        }
    }

    // Changes the chunk from (8, 8) to (16, 16).
    void dig_to(float y) {
        height = y;
        const double spot[] = {home + 12, 0, 12};
        assert_ok(dynmesh_world_mark_dirty(world.get(), spot, spot, nullptr));
        view_from(0);
    }
};

TEST(balls_follow_chunks_that_are_dug_emptied_and_withdrawn) {
    plains land;
    land.view_from(0);
    const auto chunks = int(dynmesh_world_get_counters(land.world.get()).chunks);
    assert_int_equal(land.s.world.getNumCollisionObjects(), chunks);
    const dynmesh_coord dug = {100000001, 0, 1};
    assert_non_null(dynmesh_bullet_ground_rigid_body(land.floor.get(), dug));
    const ball over(land.s, btVector3(12.3F, 1, 12.3F));
    const ball aside(land.s, btVector3(-3.3F, 1, 2.3F));
    land.s.play(4);
    require(!over.body.isActive() && !aside.body.isActive());

    land.dig_to(-2);
    require(!aside.body.isActive());
    land.s.play(4);
    assert_near(over.height(), -1.75, 0.02);

    land.dig_to(-200);
    assert_null(dynmesh_bullet_ground_rigid_body(land.floor.get(), dug));
    land.s.play(1);
    require(over.height() < -5);
    assert_near(aside.height(), 0.25, 0.02);

    land.height = 0;
    land.view_from(800);
    assert_int_equal(land.s.world.getNumCollisionObjects(), chunks + 2);
    land.s.play(1);
    require(aside.height() < -3);
}

TEST(each_allocation_of_a_ground_may_fail) {
    scene s;
    const dynmesh::mesh mesh = sheet(2).mesh();
    dynmesh_chunk chunk = {};
    chunk.state = DYNMESH_CHUNK_READY;
    chunk.mesh = mesh.get();
    dynmesh_status status = DYNMESH_OUT_OF_MEMORY;
    for (size_t allowed = 0; status == DYNMESH_OUT_OF_MEMORY; allowed++) {
        rationed_heap heap = {allowed, 0};
        const dynmesh_bullet_ground_desc desc = {&s.world, {}, heap.allocator(), {}};
        ground floor;
        status = dynmesh_bullet_ground_create(&desc, floor.out(), nullptr);
        if (status == DYNMESH_OK) {
            status = dynmesh_bullet_ground_publish(floor.get(), &chunk, nullptr);
        }
        assert_int_equal(s.world.getNumCollisionObjects(), status == DYNMESH_OK);
        floor.reset();
        require(heap.live_bytes == 0 && s.world.getNumCollisionObjects() == 0);
    }
    assert_ok(status);
    assert_status(dynmesh_bullet_ground_publish(nullptr, &chunk, nullptr), DYNMESH_BAD_ARGUMENT);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(balls_follow_chunks_that_are_dug_emptied_and_withdrawn),
        cmocka_unit_test(each_allocation_of_a_ground_may_fail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
