// world.h: NULL and bad arguments, and defaults.
#include "floor.h"

static void make_infinite(double *value) {
    const uint64_t bits = 0x7FF0000000000000U;
    memcpy(value, &bits, sizeof bits);
}

// Then makes the description a good one again.
static void assert_desc_refused(dynmesh_world_desc *desc, dynmesh_status status, const char *text) {
    dynmesh_world *world = (void *)desc;
    assert_refused(status, text, dynmesh_world_create, desc, &world);
    assert_null(world);
    *desc = floors_desc(NULL);
}

TEST(a_bad_host_makes_no_world) {
    dynmesh_world *world;
    dynmesh_world_desc desc = floors_desc(NULL);
    assert_needs("world", dynmesh_world_create, &desc, NULL);
    assert_makes_nothing(world, "desc is NULL", dynmesh_world_create, NULL, &world);
    desc.host.load = NULL;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "host.load is NULL");
    desc.host.capture = NULL;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "host.capture is NULL");
    desc.host.build = NULL;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "host.build is NULL");
    desc.host.reserved[2] = 1;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "dynmesh_world_host.reserved");
    desc.reserved[2] = 1;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "dynmesh_world_desc.reserved");
    desc.allocator = half_an_allocator();
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, HALF_AN_ALLOCATOR);
    desc.thread_count = 65;
    assert_desc_refused(&desc, DYNMESH_TOO_LARGE, "thread_count is 65");
}

TEST(a_bad_shape_makes_no_world) {
    dynmesh_world_desc desc = floors_desc(NULL);
    desc.unload_radius = 2 * DYNMESH_MAX_RADIUS + 1;
    assert_desc_refused(&desc, DYNMESH_TOO_LARGE, "unload_radius 257");
    desc.level_radii[0] = 2 * DYNMESH_MAX_RADIUS + 1;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "level_radii[0] is 257");
    desc.level_radii[1] = 2;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "level_radii[1] is 2");
    make_infinite(&desc.chunk_size[2]);
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "chunk_size is not finite");
    make_infinite(&desc.margin);
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "margin is not finite");
    desc.chunk_size[1] = -1;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "chunk_size[1] is -1");
    desc.margin = -1;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "margin -1");
    desc.margin = CHUNK + 1;
    assert_desc_refused(&desc, DYNMESH_BAD_ARGUMENT, "margin 33");
}

static const double zero[3] = {0, 0, 0};
static const dynmesh_ray down = {.direction = {0, -1, 0}};
static const dynmesh_capsule ball = {.radius = 1};
static const dynmesh_frustum everything = {{{0}}};

TEST(a_null_world_is_refused_or_gives_nothing) {
    dynmesh_list_result found = {.total = 1};
    dynmesh_world_hit hit;
    assert_needs("world", dynmesh_world_update, NULL, zero, 1);
    assert_needs("world", dynmesh_world_mark_dirty, NULL, zero, zero);
    assert_needs("world", dynmesh_world_save, NULL);
    assert_needs("world", dynmesh_world_cast_ray, NULL, zero, &down, &hit);
    assert_needs("world", dynmesh_world_visible, NULL, &everything, zero, 0, NULL, &found);
    assert_needs("world", dynmesh_world_capsule_contacts, NULL, zero, &ball, 0, NULL, &found);
    assert_int_equal(found.total, 0);
    const dynmesh_chunk chunk = dynmesh_world_find(NULL, (dynmesh_coord){1, 2, 3});
    assert_true(chunk.state == DYNMESH_CHUNK_ABSENT && !chunk.mesh && !chunk.data);
    assert_int_equal(dynmesh_world_get_counters(NULL).chunks, 0);
    dynmesh_job_run(NULL);
    dynmesh_world_destroy(NULL);
}

TEST(calls_on_a_world_name_the_bad_argument_and_change_nothing) {
    floors host = {0};
    const dynmesh_world_desc desc = floors_desc(&host);
    assert_ok(dynmesh_world_create(&desc, &host.world, NULL));
    settle_at(&host, 16);
    dynmesh_world *world = host.world;
    const dynmesh_world_counters before = dynmesh_world_get_counters(world);
    dynmesh_list_result found;
    dynmesh_world_hit hit;
    assert_needs("a viewer", dynmesh_world_update, world, NULL, 1);
    const double lost[6] = {0, 0, 0, 0, -1e300, 0};
    assert_refused(DYNMESH_TOO_LARGE, "viewer 1", dynmesh_world_update, world, lost, 2);
    assert_needs("min", dynmesh_world_mark_dirty, world, NULL, zero);
    assert_needs("max", dynmesh_world_mark_dirty, world, zero, NULL);
    assert_needs("origin", dynmesh_world_cast_ray, world, NULL, &down, &hit);
    assert_needs("ray", dynmesh_world_cast_ray, world, zero, NULL, &hit);
    assert_needs("hit", dynmesh_world_cast_ray, world, zero, &down, NULL);
    assert_needs("frustum", dynmesh_world_visible, world, NULL, zero, 0, NULL, &found);
    assert_needs("eye", dynmesh_world_visible, world, &everything, NULL, 0, NULL, &found);
    assert_needs("chunks", dynmesh_world_visible, world, &everything, zero, 1, NULL, &found);
    assert_needs("found", dynmesh_world_visible, world, &everything, zero, 0, NULL, NULL);
    assert_needs("origin", dynmesh_world_capsule_contacts, world, NULL, &ball, 0, NULL, &found);
    assert_needs("capsule", dynmesh_world_capsule_contacts, world, zero, NULL, 0, NULL, &found);
    assert_needs("contacts", dynmesh_world_capsule_contacts, world, zero, &ball, 1, NULL, &found);
    const dynmesh_world_counters after = dynmesh_world_get_counters(world);
    assert_memory_equal(&after, &before, sizeof before);
    dynmesh_world_destroy(world);
}

TEST(the_default_world_reaches_eight_chunks_of_32_and_may_have_eight_levels) {
    floors host = {0};
    dynmesh_world_desc desc = {.host = floors_desc(&host).host,
                               .grid = DYNMESH_GRID_2D,
                               .level_radii = {1, 2, 3, 4, 5, 6, 7, 8}};
    assert_ok(dynmesh_world_create(&desc, &host.world, NULL));
    settle_at(&host, 16);
    for (int32_t z = -9; z <= 9; z++) {
        for (int32_t x = -9; x <= 9; x++) {
            const dynmesh_chunk chunk = dynmesh_world_find(host.world, (dynmesh_coord){x, 0, z});
            assert_int_equal(chunk.state == DYNMESH_CHUNK_READY, x * x + z * z <= 64);
            assert_true(chunk.origin[0] == x * CHUNK && chunk.origin[2] == z * CHUNK);
        }
    }
    const dynmesh_coord rim = {-8, 0, 0};
    assert_int_equal(dynmesh_world_find(host.world, rim).level, 7);
    settle_at(&host, 16 + 2 * CHUNK);
    assert_int_equal(dynmesh_world_find(host.world, rim).level, 7);
    settle_at(&host, 16 + 3 * CHUNK);
    assert_int_equal(dynmesh_world_find(host.world, rim).state, DYNMESH_CHUNK_ABSENT);
    dynmesh_world_destroy(host.world);

    desc.load_radius = 9;
    assert_ok(dynmesh_world_create(&desc, &host.world, NULL));
    settle_at(&host, 16 + CHUNK);
    assert_int_equal(dynmesh_world_find(host.world, rim).level, DYNMESH_MAX_LEVEL);
    dynmesh_world_destroy(host.world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_host_makes_no_world),
        cmocka_unit_test(a_bad_shape_makes_no_world),
        cmocka_unit_test(a_null_world_is_refused_or_gives_nothing),
        cmocka_unit_test(calls_on_a_world_name_the_bad_argument_and_change_nothing),
        cmocka_unit_test(the_default_world_reaches_eight_chunks_of_32_and_may_have_eight_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
