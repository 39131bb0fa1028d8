// A Bullet world with gravity, and the meshes and balls that the tests put in it.
#ifndef TESTS_BULLET_SCENE_HPP
#define TESTS_BULLET_SCENE_HPP

#include <btBulletDynamicsCommon.h>
#include <cmath>
#include <dynmesh/bullet.hpp>
#include <dynmesh/dynmesh.hpp>
#include <vector>

extern "C" {
#include "support/random.h"
#include "support/test.h"
}

using collider = dynmesh::owner<dynmesh_bullet_collider, dynmesh_bullet_collider_destroy>;
using body = dynmesh::owner<dynmesh_bullet_body, dynmesh_bullet_body_destroy>;
using ground = dynmesh::owner<dynmesh_bullet_ground, dynmesh_bullet_ground_destroy>;
using cutter = dynmesh::owner<dynmesh_cutter, dynmesh_cutter_destroy>;

#define assert_near(actual, expected, within)                                                      \
    (std::fabs(double(actual) - double(expected)) <= (within)                                      \
         ? (void)0                                                                                 \
         : FAIL("%s is %g, not %g", #actual, double(actual), double(expected)))

struct scene {
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};

    scene() {
        // Otherwise Bullet would hide a static body's stale box, by measuring it at each step.
        world.setForceUpdateAllAabbs(false);
    }

    void play(int seconds) {
        for (int step = 0; step < 120 * seconds; step++) {
            world.stepSimulation(btScalar(1) / 120, 0);
        }
    }

    collider follow(dynmesh_mesh *mesh, const btTransform *place = nullptr,
                    dynmesh_picker *picker = nullptr) {
        const dynmesh_bullet_collider_desc desc = {&world, mesh, place, picker, {}, {}};
        collider made;
        assert_ok(dynmesh_bullet_collider_create(&desc, made.out(), nullptr));
        return made;
    }

    // With a density of 2.
    body throw_in(dynmesh_mesh *mesh, const btTransform *place = nullptr,
                  const btRigidBody *parent = nullptr) {
        const dynmesh_bullet_body_desc desc = {&world, mesh, place, parent, nullptr,
                                               2,      0,    0,     {},     {}};
        body made;
        assert_ok(dynmesh_bullet_body_create(&desc, made.out(), nullptr));
        return made;
    }
};

// Of radius 0.25.
struct ball {
    scene &home;
    btSphereShape shape{0.25};
    btRigidBody body{1, nullptr, &shape, btVector3(1, 1, 1) / 40};

    ball(scene &in, const btVector3 &center) : home(in) {
        body.setCenterOfMassTransform(btTransform(btMatrix3x3::getIdentity(), center));
        home.world.addRigidBody(&body);
    }
    ~ball() {
        home.world.removeRigidBody(&body);
    }
    btScalar height() const {
        return body.getCenterOfMassPosition().y();
    }
};

struct triangles {
    std::vector<float> xyz;
    std::vector<uint32_t> indices;

    dynmesh::mesh mesh() const {
        dynmesh_desc desc = {};
        desc.layout.index_format = DYNMESH_INDEX_32;
        desc.vertices[0] = xyz.data();
        desc.indices = indices.data();
        desc.vertex_count = uint32_t(xyz.size() / 3);
        desc.index_count = uint32_t(indices.size());
        dynmesh::mesh made;
        assert_ok(dynmesh_create(&desc, made.out(), nullptr));
        return made;
    }
};

// Squares of side 1 from the origin along x and z, in waves of the given height.
inline triangles sheet(uint32_t cells, float waves = 0) {
    triangles made;
    for (uint32_t z = 0; z <= cells; z++) {
        for (uint32_t x = 0; x <= cells; x++) {
            made.xyz.insert(
                made.xyz.end(),
                {float(x), waves * std::sin(float(x)) * std::cos(float(z) / 2), float(z)});
            const uint32_t v = z * (cells + 1) + x;
            if (x < cells && z < cells) {
                made.indices.insert(made.indices.end(),
                                    {v, v + cells + 1, v + 1, v + 1, v + cells + 1, v + cells + 2});
            }
        }
    }
    return made;
}

// A closed box about the origin of `place`.
inline triangles block(const btVector3 &half,
                       const btTransform &place = btTransform::getIdentity()) {
    triangles made;
    for (int i = 0; i < 8; i++) {
        const btVector3 p = place(half * btVector3(i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1));
        made.xyz.insert(made.xyz.end(), {float(p.x()), float(p.y()), float(p.z())});
    }
    made.indices = {0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
                    2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5};
    return made;
}

inline void set_height(dynmesh_mesh *mesh, uint32_t first, uint32_t count, float y) {
    dynmesh::edit edit;
    assert_ok(dynmesh_edit_begin(mesh, edit.out(), nullptr));
    auto *xyz = static_cast<float *>(dynmesh_edit_write_vertices(edit.get(), 0, first, count));
    require(xyz);
    for (size_t i = 0; i < count; i++) {
        xyz[3 * i + 1] = y;
    }
    assert_ok(edit.commit(nullptr));
}

inline void assert_lies_on_the_floor(const body &piece, dynmesh_mesh *mesh) {
    require(!dynmesh_bullet_body_rigid_body(piece.get())->isActive());
    btTransform drawn;
    dynmesh_bullet_body_get_transform(piece.get(), &drawn);
    const dynmesh::snapshot now(dynmesh_acquire(mesh));
    const auto *xyz = static_cast<const float *>(now->vertices[0]);
    btScalar lowest = FLT_MAX;
    for (size_t i = 0; i < now->vertex_count; i++, xyz += 3) {
        lowest = btMin(lowest, drawn(btVector3(xyz[0], xyz[1], xyz[2])).y());
    }
    assert_near(lowest, 0.02, 0.03);
}

// An allocator that fails once it has made `allowed` blocks.
struct rationed_heap {
    size_t allowed = SIZE_MAX;
    size_t live_bytes = 0;

    dynmesh_allocator allocator() {
        return {[](void *user, size_t size, size_t /*alignment*/) -> void * {
                    auto *heap = static_cast<rationed_heap *>(user);
                    if (heap->allowed == 0) {
                        return nullptr;
                    }
                    heap->allowed--;
                    heap->live_bytes += size;
                    return aligned_alloc(64, (size + 63) / 64 * 64);
                },
                [](void *user, void *memory, size_t size) {
                    static_cast<rationed_heap *>(user)->live_bytes -= size;
                    free(memory);
                },
                this};
    }
};

#endif
