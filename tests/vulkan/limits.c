// Memory types, the device's limits, and usage that needs more than Vulkan 1.0.
#include "vulkan/engine.h"

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    BLOCK = 4096,
    PLENTY = 1 << 20,
    BLOCK_VERTICES = 200, // a mesh that takes over half of a block
};

static void add_type(VkMemoryPropertyFlags flags, VkDeviceSize room) {
    spy.types[spy.type_count++] = (spy_type){.flags = flags, .room = room};
}

// Uploads the mesh to one more mirror, and reads it back if that succeeds.
static dynmesh_status add_mirror(engine *e, dynmesh_mesh *mesh, dynmesh_error *error) {
    dynmesh_mirror *mirror = make_mirror(e->gpu, mesh);
    dynmesh_status status = engine_run_frame(e, 0, mirror, error);
    if (status == DYNMESH_OK) {
        engine_assert_current(e, mirror, mesh);
    } else {
        dynmesh_mirror_destroy(mirror);
    }
    return status;
}

static dynmesh_mesh *make_marked_mesh(uint32_t vertex_count) {
    dynmesh_mesh *mesh = make_drawn_mesh(vertex_count);
    move_vertex(mesh, vertex_count - 1, 7);
    return mesh;
}

TEST(copies_fill_device_local_heaps_in_turn_and_then_system_memory) {
    add_type(VISIBLE, 2 * (VkDeviceSize)BLOCK); // one of which is the ring
    add_type(LOCAL | VISIBLE, BLOCK);
    add_type(LOCAL, BLOCK);
    add_type(LOCAL, BLOCK);
    engine e = {.staging_size = BLOCK, .block_size = BLOCK};
    engine_open(&e);
    dynmesh_mesh *mesh = make_marked_mesh(BLOCK_VERTICES);
    const size_t order[] = {2, 3, 1, 0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_int_equal(spy.types[order[i]].room, BLOCK);
        assert_ok(add_mirror(&e, mesh, NULL));
        assert_int_equal(spy.types[order[i]].room, 0);
    }
    dynmesh_error error;
    assert_status(add_mirror(&e, mesh, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "out of device memory");
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(a_smaller_device_local_block_comes_before_system_memory) {
    add_type(VISIBLE, PLENTY);
    add_type(LOCAL, 65536); // one small page
    engine e = {.staging_size = BLOCK, .block_size = PLENTY / 2};
    engine_open(&e);
    dynmesh_mesh *mesh = make_marked_mesh(BLOCK_VERTICES);
    assert_ok(add_mirror(&e, mesh, NULL));
    assert_int_equal(spy.types[1].allocations, 1);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(the_device_can_be_lost_while_system_memory_is_tried) {
    add_type(VISIBLE, PLENTY);
    engine e = {.staging_size = BLOCK, .block_size = 256};
    engine_open(&e);
    spy.fail_at = spy.fallible_calls + 2; // after the buffer that finds no device-local type
    spy.failure = VK_ERROR_DEVICE_LOST;
    dynmesh_mesh *mesh = make_marked_mesh(BLOCK_VERTICES);
    dynmesh_error error;
    assert_status(add_mirror(&e, mesh, &error), DYNMESH_DEVICE_LOST);
    assert_says(error, "says that the device is lost");
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(staging_moves_on_from_a_full_heap) {
    add_type(VISIBLE, 0);
    add_type(LOCAL, PLENTY);
    add_type(LOCAL | VISIBLE, PLENTY);
    engine e = {.staging_size = 256, .block_size = BLOCK};
    engine_open(&e);
    dynmesh_mesh *mesh = make_marked_mesh(BLOCK_VERTICES);
    assert_ok(add_mirror(&e, mesh, NULL));
    assert_int_equal(spy.types[2].allocations, 2); // the ring and the spill buffer
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(memory_that_needs_a_feature_is_not_used_even_when_the_rest_is_full) {
    add_type(LOCAL | VK_MEMORY_PROPERTY_PROTECTED_BIT, PLENTY);
    add_type(LOCAL | VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT, PLENTY);
    add_type(LOCAL | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD, PLENTY);
    add_type(VISIBLE | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD |
                 VK_MEMORY_PROPERTY_DEVICE_UNCACHED_BIT_AMD,
             PLENTY);
    add_type(LOCAL, PLENTY);
    spy.types[4].unsuitable = true;
    add_type(LOCAL | VISIBLE, 2 * (VkDeviceSize)BLOCK);
    engine e = {.staging_size = BLOCK, .block_size = BLOCK};
    engine_open(&e);
    dynmesh_mesh *mesh = make_marked_mesh(BLOCK_VERTICES);
    assert_ok(add_mirror(&e, mesh, NULL));
    assert_status(add_mirror(&e, mesh, NULL), DYNMESH_HOST_FAILED);
    assert_int_equal(spy.types[5].allocations, spy.allocations);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(a_quarter_of_the_allocations_is_left_to_the_host_and_writes_still_go_through) {
    spy.max_allocation_count = 12;
    engine e = {.staging_size = 256, .block_size = BLOCK};
    engine_open(&e);
    dynmesh_mesh *mesh = make_marked_mesh(BLOCK_VERTICES);
    dynmesh_mirror *first = make_mirror(e.gpu, mesh);
    assert_ok(engine_run_frame(&e, 0, first, NULL));
    engine_wait(&e);
    for (int i = 1; i < 7; i++) {
        assert_ok(add_mirror(&e, mesh, NULL));
    }
    assert_int_equal(spy.live_allocations, 9); // with the ring and the spill buffer
    dynmesh_error error;
    assert_status(add_mirror(&e, mesh, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "maxMemoryAllocationCount");

    // A block that has been freed no longer counts.
    dynmesh_mirror_destroy(first);
    for (int frame = 0; frame < 5; frame++) {
        assert_ok(engine_run_frame(&e, 0, NULL, NULL));
    }
    assert_ok(add_mirror(&e, mesh, NULL));
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(no_buffer_or_allocation_is_larger_than_the_device_allows) {
    VkDeviceSize *limits[] = {&spy.max_buffer_size, &spy.max_allocation_size};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        *limits[i] = 65536 + 100;
        engine e = {0}; // whose ring and blocks would be larger
        engine_open(&e);
        dynmesh_mesh *meshes[] = {make_marked_mesh(4000), make_marked_mesh(5000),
                                  make_marked_mesh(6000)};
        dynmesh_error error;
        assert_ok(add_mirror(&e, meshes[0], NULL));
        assert_status(add_mirror(&e, meshes[1], &error), DYNMESH_HOST_FAILED); // no array alone is
        assert_says(error, "one buffer, which can hold 65536");
        assert_status(add_mirror(&e, meshes[2], NULL), DYNMESH_TOO_LARGE);
        for (size_t m = 0; m < COUNT_OF(meshes); m++) {
            dynmesh_destroy(meshes[m]);
        }
        engine_close(&e);
    }
}

TEST(where_the_limit_cannot_be_asked_for_it_is_the_one_that_every_device_has) {
    const struct {
        uint32_t instance, device;
        size_t limit;
    } cases[] = {{0, VK_API_VERSION_1_3, 1 << 30},
                 {VK_API_VERSION_1_2, VK_API_VERSION_1_3, 1 << 30},
                 {VK_API_VERSION_1_3, VK_API_VERSION_1_2, 1 << 30},
                 {VK_API_VERSION_1_3, VK_API_VERSION_1_3, 3 << 29}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        spy.max_buffer_size = spy.max_allocation_size = 3 << 29;
        spy.device_version = cases[i].device;
        engine e = {.staging_size = 256};
        dynmesh_vulkan_desc desc = engine_desc(&e);
        desc.api_version = cases[i].instance;
        assert_ok(dynmesh_vulkan_create(&desc, &e.vulkan, NULL));
        assert_int_equal(dynmesh_vulkan_host(e.vulkan).limits.max_buffer_size, cases[i].limit);
        engine_close(&e);
    }
}

// The layer objects if the memory was not allocated for addresses. Lavapipe may lack ray tracing.
TEST(copies_can_have_device_addresses_and_be_ray_tracing_input) {
    spy.pretended_usage = VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;
    engine e = {.extra_usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | spy.pretended_usage};
    engine_open(&e);
    assert_int_equal(spy.usage, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    dynmesh_mesh *mesh = make_marked_mesh(BLOCK_VERTICES);
    const dynmesh_mirror *mirror = make_mirror(e.gpu, mesh);
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    engine_assert_current(&e, mirror, mesh);
    assert_int_equal(spy.usage & e.extra_usage, e.extra_usage);
    const dynmesh_vulkan_copy *copy = dynmesh_mirror_drawable(mirror)->handle;
    const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                            .buffer = copy->buffer};
    VkDeviceAddress address = vkGetBufferDeviceAddress(test_lab.device, &info);
    require(address && (address + copy->offsets[DYNMESH_INDICES]) % 16 == 0);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_fill_device_local_heaps_in_turn_and_then_system_memory),
        cmocka_unit_test(a_smaller_device_local_block_comes_before_system_memory),
        cmocka_unit_test(the_device_can_be_lost_while_system_memory_is_tried),
        cmocka_unit_test(staging_moves_on_from_a_full_heap),
        cmocka_unit_test(memory_that_needs_a_feature_is_not_used_even_when_the_rest_is_full),
        cmocka_unit_test(
            a_quarter_of_the_allocations_is_left_to_the_host_and_writes_still_go_through),
        cmocka_unit_test(no_buffer_or_allocation_is_larger_than_the_device_allows),
        cmocka_unit_test(where_the_limit_cannot_be_asked_for_it_is_the_one_that_every_device_has),
        cmocka_unit_test(copies_can_have_device_addresses_and_be_ray_tracing_input),
    };
    return run_in_lab(VK_API_VERSION_1_3, tests, COUNT_OF(tests));
}
