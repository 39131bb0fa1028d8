#include "scene.hpp"

#include <BulletCollision/NarrowPhaseCollision/btRaycastCallback.h>

TEST(a_sleeping_ball_follows_its_floor_down_and_a_distant_one_sleeps_on) {
    scene s;
    const dynmesh::mesh floor = sheet(16).mesh();
    const btTransform place(btQuaternion(btVector3(0, 1, 0), 1), btVector3(50, 3, -20));
    const collider follower = s.follow(floor.get(), &place);
    const ball over(s, place(btVector3(2.3F, 1, 2.3F)));
    const ball aside(s, place(btVector3(12.3F, 1, 12.3F)));
    s.play(4);
    require(!over.body.isActive() && !aside.body.isActive());
    assert_near(over.height(), 3.25, 0.02);

    set_height(floor.get(), 0, 6 * 17, -2);
    assert_ok(dynmesh_bullet_collider_update(follower.get(), nullptr));
    require(over.body.isActive() && !aside.body.isActive());
    s.play(4);
    assert_near(over.height(), 1.25, 0.02);
    assert_near(aside.height(), 3.25, 0.02);
}

TEST(a_ball_falls_when_its_collider_is_destroyed_but_not_when_the_mesh_is) {
    scene s;
    collider follower = s.follow(sheet(4).mesh().get());
    const ball resting(s, btVector3(2.3F, 1, 2.3F));
    assert_ok(dynmesh_bullet_collider_update(follower.get(), nullptr));
    s.play(4);
    require(!resting.body.isActive());
    assert_near(resting.height(), 0.25, 0.02);
    follower.reset();
    s.play(1);
    require(resting.height() < -3);
}

// The second edit is far from the ball, and is all that the collider's own sync sees.
TEST(a_shared_picker_that_was_moved_on_hides_no_change) {
    scene s;
    const dynmesh::mesh floor = sheet(16).mesh();
    dynmesh::picker picker;
    assert_ok(dynmesh_picker_create(nullptr, picker.out(), nullptr));
    const collider follower = s.follow(floor.get(), nullptr, picker.get());
    const ball resting(s, btVector3(0.8F, 0.3F, 0.5F));
    s.play(4);
    require(!resting.body.isActive());

    set_height(floor.get(), 0, 17, -1);
    assert_ok(dynmesh_picker_sync(
        picker.get(), dynmesh::snapshot(dynmesh_acquire(floor.get())).get(), nullptr, nullptr));
    set_height(floor.get(), 16, 1, -2);
    btCollisionWorld::ClosestRayResultCallback before({5, 1, 0.2F}, {5, -3, 0.2F});
    s.world.rayTest(before.m_rayFromWorld, before.m_rayToWorld, before);
    assert_near(before.m_closestHitFraction, 0.25, 1e-5);
    assert_ok(dynmesh_bullet_collider_update(follower.get(), nullptr));
    s.play(1);
    require(resting.height() < -0.5);
}

struct paired {
    triangles hills = sheet(48, 1.5F);
    btTransform place{btQuaternion(btVector3(1, 2, 3).normalized(), 0.7F), btVector3(4, 5, 6)};
    scene ours, theirs;
    collider follower = ours.follow(hills.mesh().get(), &place);
    btTriangleIndexVertexArray arrays{int(hills.indices.size() / 3),
                                      reinterpret_cast<int *>(hills.indices.data()),
                                      12,
                                      int(hills.xyz.size() / 3),
                                      hills.xyz.data(),
                                      12};
    btBvhTriangleMeshShape shape{&arrays, true};
    btRigidBody fixed{0, nullptr, &shape};
    rng random{7};

    paired() {
        fixed.setWorldTransform(place);
        theirs.world.addRigidBody(&fixed);
    }
    ~paired() {
        theirs.world.removeRigidBody(&fixed);
    }
    btVector3 point(float low, float high) {
        const float x = random_between(&random, -5, 53);
        const float y = random_between(&random, low, high);
        return place(btVector3(x, y, random_between(&random, -5, 53)));
    }
};

TEST(rays_hit_what_they_hit_in_bullets_own_tree) {
    paired both;
    int hits = 0;
    for (unsigned i = 0; i < 400; i++) {
        const btVector3 from = both.point(-3, 3);
        const btVector3 to = both.point(-3, 3);
        btCollisionWorld::ClosestRayResultCallback ours(from, to);
        btCollisionWorld::ClosestRayResultCallback theirs(from, to);
        ours.m_flags = theirs.m_flags = i % 4; // back faces, and whether normals are flipped
        both.ours.world.rayTest(from, to, ours);
        both.theirs.world.rayTest(from, to, theirs);
        assert_near(ours.m_closestHitFraction, theirs.m_closestHitFraction, 1e-4);
        if (theirs.hasHit()) {
            assert_near(ours.m_hitNormalWorld.dot(theirs.m_hitNormalWorld), 1, 1e-3);
        }
        btCollisionWorld::AllHitsRayResultCallback all_ours(from, to);
        btCollisionWorld::AllHitsRayResultCallback all_theirs(from, to);
        both.ours.world.rayTest(from, to, all_ours);
        both.theirs.world.rayTest(from, to, all_theirs);
        // Bullet's tolerance reports both triangles beside an edge.
        require(all_ours.m_hitFractions.size() <= all_theirs.m_hitFractions.size());
        for (int k = 0; k < all_theirs.m_hitFractions.size(); k++) {
            btScalar gap = 1;
            for (int j = 0; j < all_ours.m_hitFractions.size(); j++) {
                gap = btMin(gap, btFabs(all_ours.m_hitFractions[j] - all_theirs.m_hitFractions[k]));
            }
            assert_near(gap, 0, 1e-3);
            hits++;
        }
    }
    require(hits > 1000);
}

TEST(sweeps_stop_where_they_do_in_bullets_own_tree) {
    paired both;
    const btBoxShape box(btVector3(0.3F, 0.5F, 0.2F));
    const btSphereShape sphere(0.4F);
    const btConvexShape *shapes[] = {&box, &sphere};
    int hits = 0;
    for (int i = 0; i < 200; i++) {
        const btQuaternion turn(btVector3(0, 0, 1), btScalar(i));
        const btTransform from(turn, both.point(3, 6));
        const btTransform to(turn, both.point(-4, 2));
        btCollisionWorld::ClosestConvexResultCallback ours(from.getOrigin(), to.getOrigin());
        btCollisionWorld::ClosestConvexResultCallback theirs(from.getOrigin(), to.getOrigin());
        both.ours.world.convexSweepTest(shapes[i % 2], from, to, ours);
        both.theirs.world.convexSweepTest(shapes[i % 2], from, to, theirs);
        assert_near(ours.m_closestHitFraction, theirs.m_closestHitFraction, 1e-4);
        hits += theirs.hasHit();
    }
    require(hits > 100);
}

struct counter : btTriangleConvexcastCallback {
    int tried = 0;

    using btTriangleConvexcastCallback::btTriangleConvexcastCallback;
    void processTriangle(btVector3 * /*corners*/, int /*part*/, int /*triangle*/) override {
        tried++;
    }
    btScalar reportHit(const btVector3 & /*normal*/, const btVector3 & /*point*/, btScalar fraction,
                       int /*part*/, int /*triangle*/) override {
        return fraction;
    }
};

TEST(a_slanting_sweep_tries_the_triangles_on_its_path_or_all_if_memory_is_short) {
    scene s;
    rationed_heap heap;
    const dynmesh::mesh floor = sheet(100).mesh();
    const dynmesh_bullet_collider_desc desc = {&s.world, floor.get(),      nullptr,
                                               nullptr,  heap.allocator(), {}};
    collider follower;
    assert_ok(dynmesh_bullet_collider_create(&desc, follower.out(), nullptr));
    const auto *shape = static_cast<const btConcaveShape *>(
        dynmesh_bullet_collider_rigid_body(follower.get())->getCollisionShape());
    const btSphereShape sphere(0.5F);
    const btTransform &from = btTransform::getIdentity();
    counter count(&sphere, from, btTransform(from.getBasis(), btVector3(100, 0, 100)), from, 0);
    shape->processAllTriangles(&count, btVector3(-0.5F, -0.5F, -0.5F),
                               btVector3(100.5F, 0.5F, 100.5F));
    assert_in_range(count.tried, 400, 1200);
    heap.allowed = 0;
    count.tried = 0;
    shape->processAllTriangles(&count, btVector3(-0.5F, -0.5F, -0.5F),
                               btVector3(100.5F, 0.5F, 100.5F));
    assert_int_equal(count.tried, 20000);
}

TEST(each_allocation_may_fail_and_a_failed_update_keeps_the_old_floor) {
    scene s;
    rationed_heap heap;
    const dynmesh::mesh floor = sheet(4).mesh();
    const dynmesh_bullet_collider_desc desc = {&s.world, floor.get(),      nullptr,
                                               nullptr,  heap.allocator(), {}};
    collider follower;
    for (size_t allowed = 0; !follower; allowed++) {
        require(heap.live_bytes == 0 && s.world.getNumCollisionObjects() == 0);
        heap.allowed = allowed;
        const dynmesh_status status =
            dynmesh_bullet_collider_create(&desc, follower.out(), nullptr);
        assert_status(status, follower ? DYNMESH_OK : DYNMESH_OUT_OF_MEMORY);
    }
    dynmesh::edit edit;
    assert_ok(dynmesh_rebuild_begin(floor.get(), edit.out(), nullptr));
    assert_ok(dynmesh_edit_resize(edit.get(), 5000, 9000));
    assert_ok(edit.commit(nullptr));
    assert_status(dynmesh_bullet_collider_update(follower.get(), nullptr), DYNMESH_OUT_OF_MEMORY);
    const ball resting(s, btVector3(2.3F, 1, 2.3F));
    s.play(4);
    assert_near(resting.height(), 0.25, 0.02);
    heap.allowed = SIZE_MAX;
    assert_ok(dynmesh_bullet_collider_update(follower.get(), nullptr));
    s.play(1);
    require(resting.height() < -3);
    follower.reset();
    assert_int_equal(heap.live_bytes, 0);
}

TEST(misuse_is_refused_with_its_cause) {
    scene s;
    const dynmesh::mesh floor = sheet(1).mesh();
    const btTransform scaled(btMatrix3x3::getIdentity().scaled(btVector3(1, 2, 1)));
    const struct {
        dynmesh_bullet_collider_desc desc;
        const char *says;
    } cases[] = {
        {{nullptr, floor.get(), nullptr, nullptr, {}, {}}, "world"},
        {{&s.world, nullptr, nullptr, nullptr, {}, {}}, "mesh"},
        {{&s.world, floor.get(), &scaled, nullptr, {}, {}}, "scales"},
        {{&s.world, floor.get(), nullptr, nullptr, {}, {1}}, "reserved"},
    };
    collider follower;
    for (const auto &bad : cases) {
        dynmesh_error error;
        assert_status(dynmesh_bullet_collider_create(&bad.desc, follower.out(), &error),
                      DYNMESH_BAD_ARGUMENT);
        assert_says(error, bad.says);
    }
    assert_status(dynmesh_bullet_collider_create(nullptr, follower.out(), nullptr),
                  DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_bullet_collider_update(nullptr, nullptr), DYNMESH_BAD_ARGUMENT);
    assert_null(dynmesh_bullet_collider_rigid_body(nullptr));
    dynmesh_bullet_collider_destroy(nullptr);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleeping_ball_follows_its_floor_down_and_a_distant_one_sleeps_on),
        cmocka_unit_test(a_ball_falls_when_its_collider_is_destroyed_but_not_when_the_mesh_is),
        cmocka_unit_test(a_shared_picker_that_was_moved_on_hides_no_change),
        cmocka_unit_test(rays_hit_what_they_hit_in_bullets_own_tree),
        cmocka_unit_test(sweeps_stop_where_they_do_in_bullets_own_tree),
        cmocka_unit_test(
            a_slanting_sweep_tries_the_triangles_on_its_path_or_all_if_memory_is_short),
        cmocka_unit_test(each_allocation_may_fail_and_a_failed_update_keeps_the_old_floor),
        cmocka_unit_test(misuse_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
