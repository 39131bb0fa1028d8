#include "scene.hpp"

#include <algorithm>

TEST(a_turned_box_weighs_and_spins_as_bullets_own_box) {
    scene s;
    const btVector3 half(0.5F, 1, 2);
    const btTransform inside(btQuaternion(btVector3(3, 1, 2).normalized(), 0.9F),
                             btVector3(7, 8, 9));
    const btTransform place(btQuaternion(btVector3(0, 0, 1), 2), btVector3(-1, 4, 0));
    const btBoxShape box(half);
    btVector3 inertia;
    box.calculateLocalInertia(16, inertia);
    btRigidBody expected(16, nullptr, nullptr, inertia);
    expected.setCenterOfMassTransform(place * inside);

    triangles shape = block(half, inside);
    for (int inwards = 0; inwards < 2; inwards++) {
        const body piece = s.throw_in(shape.mesh().get(), &place);
        const btRigidBody *actual = dynmesh_bullet_body_rigid_body(piece.get());
        assert_near(actual->getMass(), 16, 1e-3);
        assert_near(actual->getCenterOfMassPosition().distance(expected.getCenterOfMassPosition()),
                    0, 1e-4);
        btTransform drawn;
        dynmesh_bullet_body_get_transform(piece.get(), &drawn);
        for (int row = 0; row < 3; row++) {
            assert_near(actual->getInvInertiaTensorWorld()[row].distance(
                            expected.getInvInertiaTensorWorld()[row]),
                        0, 1e-4);
            assert_near(drawn(inside.getBasis()[row]).distance(place(inside.getBasis()[row])), 0,
                        1e-4);
        }
        std::reverse(shape.indices.begin(), shape.indices.end());
    }
}

TEST(a_piece_keeps_the_motion_of_its_parent) {
    scene s;
    btRigidBody parent(1, nullptr, nullptr);
    parent.setLinearVelocity(btVector3(1, 0, 0));
    parent.setAngularVelocity(btVector3(0, 0, 2));
    const btTransform place(btMatrix3x3::getIdentity(), btVector3(3, 0, 0));
    const body piece = s.throw_in(block(btVector3(1, 1, 1)).mesh().get(), &place, &parent);
    const btRigidBody *moving = dynmesh_bullet_body_rigid_body(piece.get());
    assert_near(moving->getLinearVelocity().distance(btVector3(1, 6, 0)), 0, 1e-5);
    assert_near(moving->getAngularVelocity().z(), 2, 0);
}

TEST(open_sheets_and_thin_slabs_come_to_rest_and_do_not_fall_through) {
    for (int i = 0; i < 24; i++) {
        scene s;
        const collider floor = s.follow(sheet(16).mesh().get());
        const dynmesh::mesh thin = (i % 2 ? sheet(1) : block(btVector3(0.5F, 0.01F, 0.3F))).mesh();
        // From higher up, Bullet sometimes lets a sheet through, as the manual says.
        const btScalar drop = 1.2F + btScalar(i) / (i % 2 ? 60.0F : 6.0F);
        const btTransform place(btQuaternion(btVector3(1, 0, 0.2F).normalized(), btScalar(i) / 16),
                                btVector3(8, drop, 8));
        const body piece = s.throw_in(thin.get(), &place);
        s.play(8);
        assert_lies_on_the_floor(piece, thin.get());
    }
}

TEST(a_body_that_cannot_be_made_is_refused_and_leaks_nothing) {
    scene s;
    rationed_heap heap;
    const dynmesh::mesh box = block(btVector3(1, 1, 1)).mesh();
    const dynmesh::mesh empty = triangles().mesh();
    dynmesh_bullet_body_desc desc = {&s.world, empty.get(), nullptr, nullptr,          nullptr,
                                     0,        0,           0,       heap.allocator(), {}};
    body piece;
    assert_status(dynmesh_bullet_body_create(&desc, piece.out(), nullptr), DYNMESH_BAD_COUNT);
    desc.mesh = box.get();
    for (const float density : {-1.0F, NAN, FLT_MAX}) {
        desc.density = density;
        assert_status(dynmesh_bullet_body_create(&desc, piece.out(), nullptr),
                      DYNMESH_BAD_ARGUMENT);
    }
    desc.density = 0;
    desc.max_points = DYNMESH_MAX_HULL_POINTS + 1;
    assert_status(dynmesh_bullet_body_create(&desc, piece.out(), nullptr), DYNMESH_BAD_ARGUMENT);
    desc.max_points = 0;
    for (size_t allowed = 0; !piece; allowed++) {
        require(heap.live_bytes == 0 && s.world.getNumCollisionObjects() == 0);
        heap.allowed = allowed;
        const dynmesh_status status = dynmesh_bullet_body_create(&desc, piece.out(), nullptr);
        assert_status(status, piece ? DYNMESH_OK : DYNMESH_OUT_OF_MEMORY);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_turned_box_weighs_and_spins_as_bullets_own_box),
        cmocka_unit_test(a_piece_keeps_the_motion_of_its_parent),
        cmocka_unit_test(open_sheets_and_thin_slabs_come_to_rest_and_do_not_fall_through),
        cmocka_unit_test(a_body_that_cannot_be_made_is_refused_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
