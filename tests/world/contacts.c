// Capsules across chunks, against one picker that holds the same quads as a single mesh.
#include "world/land.h"

#include <math.h>

enum { ROOM = 32 };

typedef struct touch {
    dynmesh_status status;
    dynmesh_list_result found;
    dynmesh_world_contact contacts[ROOM];
} touch;

static touch touching(land *t, dynmesh_coord at, dynmesh_capsule capsule, uint32_t capacity) {
    const double origin[3] = {(double)at.x * SIDE, (double)at.y * SIDE, (double)at.z * SIDE};
    touch result;
    result.status = dynmesh_world_capsule_contacts(t->world, origin, &capsule, capacity,
                                                   result.contacts, &result.found, &t->error);
    return result;
}

// The quads of the 3 by 3 chunks around the origin, in rows.
static dynmesh_picker *unsplit_ground(void) {
    static const int corners[6] = {0, 2, 1, 1, 2, 3};
    float xyz[9 * 6][3];
    for (int i = 0; i < 9 * 6; i++) {
        int x = i / 6 % 3 - 1 + corners[i % 6] % 2;
        int z = i / 18 - 1 + corners[i % 6] / 2;
        memcpy(xyz[i], (const float[]){(float)x * SIDE, 1, (float)z * SIDE}, sizeof xyz[i]);
    }
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    assert_ok(dynmesh_create(&(dynmesh_desc){.vertices = {xyz}, .vertex_count = 54}, &mesh, NULL));
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_picker_sync(picker, now, NULL, NULL));
    dynmesh_release(now);
    dynmesh_destroy(mesh);
    return picker;
}

// Odd multiples of 1/64, so that moving between chunks' spaces rounds nothing.
static float between(rng *r, int low, int high) {
    return (float)low + (float)(2 * random_below(r, (uint32_t)(high - low) * 32) + 1) / 64;
}

static void compare(land *t, dynmesh_coord center, const dynmesh_picker *peer, rng *r) {
    dynmesh_capsule capsule = {.radius = between(r, 0, 3) + 0.001F};
    for (int axis = 0; axis < 3; axis++) {
        capsule.a[axis] = axis == 1 ? between(r, 1, 4) : between(r, -4, 12);
        capsule.b[axis] = axis == 1 ? between(r, 1, 4) : between(r, -4, 12);
    }
    dynmesh_contact expected[ROOM];
    dynmesh_list_result all;
    assert_ok(dynmesh_picker_capsule_contacts(peer, &capsule, ROOM, expected, &all, NULL));
    uint32_t capacity = random_one_in(r, 2) ? ROOM : random_below(r, 4);
    touch got = touching(t, center, capsule, capacity);
    assert_ok(got.status);
    assert_int_equal(got.found.total, all.total);
    assert_int_equal(got.found.count, capacity < all.total ? capacity : all.total);
    for (uint32_t i = 0; i < got.found.count; i++) {
        const dynmesh_world_contact *c = &got.contacts[i];
        require(fabsf(c->contact.depth - expected[i].depth) < 1e-4F);
        int32_t quad = c->coord.x - center.x + 1 + 3 * (c->coord.z - center.z + 1);
        const dynmesh_contact *same = expected;
        while (same->triangle != 2 * (uint32_t)quad + c->contact.triangle) {
            require(++same < expected + all.count);
        }
        for (int axis = 0; axis < 3 && capsule.a[1] != capsule.b[1]; axis++) {
            require(fabsf(c->contact.position[axis] - same->position[axis]) < 1e-2F);
        }
    }
}

TEST(contacts_are_those_of_the_unsplit_ground_wherever_it_is) {
    dynmesh_picker *peer = unsplit_ground();
    rng r = {7};
    for (int32_t far = 0; far <= 10000000; far += 10000000) {
        land *t = land_new();
        land_move(t, 0, AT(far, 0, -far));
        land_settle(land_start(t));
        for (int i = 0; i < 1000; i++) {
            compare(t, AT(far, 0, -far), peer, &r);
        }
        land_close(t);
    }
    dynmesh_picker_destroy(peer);
}

TEST(a_capsule_that_touches_a_chunk_with_no_mesh_is_not_ready) {
    land *t = land_start(land_new());
    land_play(t, 10, &HOME);
    const dynmesh_capsule beside = {{-1, 1.25F, 4}, {-1, 3, 4}, 0.5F};
    const dynmesh_capsule over = {{-0.25F, 1.25F, 4}, {-0.25F, 3, 4}, 0.5F};
    assert_int_equal(touching(t, HOME, beside, ROOM).found.count, 1);
    touch got = touching(t, HOME, over, ROOM);
    assert_status(got.status, DYNMESH_PENDING);
    assert_says(t->error, "(0, 0, 0)");
    assert_int_equal(got.found.total + got.found.count, 0);
    land_settle(t);
    assert_int_equal(touching(t, HOME, over, ROOM).found.count, 1); // the border is an inner edge
    assert_status(touching(t, HOME, (dynmesh_capsule){.radius = 1e30F}, 1).status, DYNMESH_PENDING);
    land_close(t);
}

TEST(there_is_only_air_outside_the_layers) {
    land *t = land_new();
    t->desc.grid = DYNMESH_GRID_3D;
    t->desc.first_layer = -1;
    t->desc.layer_count = 2;
    land_settle(land_start(t));
    touch got = touching(t, HOME, (dynmesh_capsule){{1, -99, 1}, {1, 99, 1}, 0.5F}, ROOM);
    assert_ok(got.status);
    assert_int_equal(got.found.count, 2);
    assert_int_equal(got.contacts[0].coord.y + got.contacts[1].coord.y, -1);
    got = touching(t, AT(50, 9, 0), (dynmesh_capsule){.radius = 1}, ROOM);
    assert_ok(got.status);
    assert_int_equal(got.found.total, 0);
    land_close(t);
}

TEST(bad_arguments_are_named) {
    land *t = land_start(land_new());
    const double origin[3] = {0};
    const dynmesh_capsule ball = {.radius = 1};
    dynmesh_list_result found;
    dynmesh_world_capsule_contacts(NULL, origin, &ball, 0, NULL, &found, &t->error);
    assert_says(t->error, "world is NULL");
    dynmesh_world_capsule_contacts(t->world, NULL, &ball, 0, NULL, &found, &t->error);
    assert_says(t->error, "origin is NULL");
    dynmesh_world_capsule_contacts(t->world, origin, NULL, 0, NULL, &found, &t->error);
    assert_says(t->error, "capsule is NULL");
    dynmesh_world_capsule_contacts(t->world, origin, &ball, 1, NULL, &found, &t->error);
    assert_says(t->error, "contacts is NULL");
    dynmesh_world_capsule_contacts(t->world, origin, &ball, 0, NULL, NULL, &t->error);
    assert_says(t->error, "found is NULL");
    assert_status(touching(t, HOME, (dynmesh_capsule){.radius = -1}, 1).status,
                  DYNMESH_BAD_ARGUMENT);
    land_close(t);
}

TEST(a_capsule_that_just_reaches_a_face_touches_the_chunk_beyond_it) {
    for (int high = 0; high < 2; high++) {
        land *t = land_new();
        land_cell(t, HOME)->truth = land_cell(t, HOME)->disk = HOLLOW;
        land_settle(land_start(t));
        float x = high ? SIDE - 0.5F : 0.5F;
        touch got = touching(t, HOME, (dynmesh_capsule){{x, 1, 4}, {x, 1, 4}, 0.5F}, ROOM);
        assert_int_equal(got.found.version, DYNMESH_NO_VERSION);
        require(got.found.total == 1 && got.contacts[0].coord.x == 2 * high - 1);
        require(got.contacts[0].contact.normal[0] == (float)(1 - 2 * high));
        land_close(t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contacts_are_those_of_the_unsplit_ground_wherever_it_is),
        cmocka_unit_test(a_capsule_that_touches_a_chunk_with_no_mesh_is_not_ready),
        cmocka_unit_test(there_is_only_air_outside_the_layers),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(a_capsule_that_just_reaches_a_face_touches_the_chunk_beyond_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
