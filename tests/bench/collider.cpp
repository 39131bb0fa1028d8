#include <btBulletDynamicsCommon.h>
#include <cmath>
#include <dynmesh/bullet.hpp>
#include <dynmesh/dynmesh.hpp>
#include <memory>

extern "C" {
#include "collider.h"
#include "geometry.h"
#include "harness.h"
#include "support/random.h"
}

namespace {

constexpr uint32_t side = 225; // 100,352 triangles

// NOLINTBEGIN(misc-non-private-member-variables-in-classes)

// What a program does without dynmesh-bullet. The arrays are read in place.
struct cooked {
    dynmesh::snapshot held;
    btTriangleIndexVertexArray arrays;
    std::unique_ptr<btBvhTriangleMeshShape> shape;

    cooked(dynmesh_mesh *mesh, bool quantized) : held(dynmesh_acquire(mesh)) {
        btIndexedMesh part;
        part.m_numTriangles = int(held->index_count / 3);
        part.m_triangleIndexBase = static_cast<const unsigned char *>(held->indices);
        part.m_triangleIndexStride = 12;
        part.m_numVertices = int(held->vertex_count);
        part.m_vertexBase = static_cast<const unsigned char *>(held->vertices[0]);
        part.m_vertexStride = 12;
        part.m_vertexType = PHY_FLOAT;
        arrays.addIndexedMesh(part);
        const dynmesh_bounds &box = held->bounds;
        arrays.setPremadeAabb(btVector3(box.min[0], box.min[1], box.min[2]),
                              btVector3(box.max[0], box.max[1], box.max[2]));
        shape = std::make_unique<btBvhTriangleMeshShape>(&arrays, quantized);
    }
};

struct field {
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
    geometry hills = geometry_terrain(side, 12);
    dynmesh::mesh mesh;
    dynmesh::owner<dynmesh_cutter, dynmesh_cutter_destroy> cutter;
    dynmesh::owner<dynmesh_bullet_collider, dynmesh_bullet_collider_destroy> collider;
    rng random{1};
    uint32_t carves = 0;
    uint32_t triangles_changed = 0;

    field() {
        geometry_add_triangles(&hills, side);
        mesh.reset(geometry_mesh(&hills));
        bench_ok(dynmesh_cutter_create(nullptr, cutter.out(), nullptr));
        const dynmesh_bullet_collider_desc desc = {&world, mesh.get(), nullptr, nullptr, {}, {}};
        bench_ok(dynmesh_bullet_collider_create(&desc, collider.out(), nullptr));
    }
    ~field() {
        geometry_free(&hills);
    }

    const float *some_vertex() {
        const uint32_t row = 8 + random_below(&random, side - 16);
        return geometry_vertex(&hills, row * side + 8 + random_below(&random, side - 16));
    }
};

// NOLINTEND(misc-non-private-member-variables-in-classes)

// A crater four cells across.
void carve(void *context) {
    field &f = *static_cast<field *>(context);
    const float cell = geometry_vertex(&f.hills, 1)[0] - geometry_vertex(&f.hills, 0)[0];
    dynmesh_carve_result carved = {};
    while (!carved.changed) {
        dynmesh_convex ball;
        dynmesh_convex_ball(f.some_vertex(), 2 * cell, 20, &ball);
        dynmesh::edit edit;
        bench_ok(dynmesh_edit_begin(f.mesh.get(), edit.out(), nullptr));
        bench_ok(dynmesh_carve(f.cutter.get(), edit.get(), &ball, nullptr, &carved, nullptr));
        bench_ok(edit.commit(nullptr));
    }
    f.carves++;
    f.triangles_changed += carved.triangles_added + carved.triangles_removed;
}

void update(void *context) {
    bench_ok(
        dynmesh_bullet_collider_update(static_cast<field *>(context)->collider.get(), nullptr));
}

template <bool quantized> void rebuild(void *context) {
    const cooked tree(static_cast<field *>(context)->mesh.get(), quantized);
    bench_keep(tree.shape.get());
}

// Bullet's own ray test can miss a sliver, so a few rays may differ.
void verify(field &f) {
    const cooked tree(f.mesh.get(), true);
    btCollisionObject object;
    object.setCollisionShape(tree.shape.get());
    const btMatrix3x3 &level = btMatrix3x3::getIdentity();
    int differences = 0;
    for (int i = 0; i < 2000; i++) {
        const float *at = f.some_vertex();
        const btVector3 from(at[0] + 0.31F, at[1] + 20, at[2] + 0.17F);
        const btVector3 to = from - btVector3(0, 40, 0);
        btCollisionWorld::ClosestRayResultCallback ours(from, to);
        btCollisionWorld::ClosestRayResultCallback theirs(from, to);
        f.world.rayTest(from, to, ours);
        btCollisionWorld::rayTestSingle(btTransform(level, from), btTransform(level, to), &object,
                                        tree.shape.get(), btTransform(level), theirs);
        differences += btFabs(ours.m_closestHitFraction - theirs.m_closestHitFraction) > 1e-3F;
    }
    bench_require(differences <= 2);
}

} // namespace

void bench_collider(void) {
    const char *name = "collider_speedup_vs_rebuild";
    if (!bench_wanted(name)) {
        return;
    }
    field f;
    bench_step steps[] = {{carve, update, &f, 20, 0, 0},
                          {nullptr, rebuild<true>, &f, 1, 0, 0},
                          {nullptr, rebuild<false>, &f, 1, 0, 0}};
    bench_race_steps(steps, COUNT_OF(steps), 9);
    verify(f);
    const double rebuild_us = btMin(steps[1].us, steps[2].us);
    bench_report(name, rebuild_us / steps[0].us,
                 "%.1f us, at worst %.0f, against %.0f us; %u triangles added or removed",
                 steps[0].us, steps[0].worst_us, rebuild_us, f.triangles_changed / f.carves);
}
