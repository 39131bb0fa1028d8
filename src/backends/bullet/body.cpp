// A moving body for a piece: its hull, placed at its centre of mass and along its principal axes.
#include "common.hpp"

#include <cmath>

struct dynmesh_bullet_body {
    dynmesh_allocator allocator;
    btDynamicsWorld *world;
    btTransform body_from_mesh;
    btConvexHullShape hull;
    btRigidBody body;

    dynmesh_bullet_body(const dynmesh_allocator &memory, btDynamicsWorld *home)
        : allocator(memory), world(home), body(1, nullptr, &hull) {
    }
    ~dynmesh_bullet_body() {
        dynmesh__remove_body(*world, body);
    }
};

namespace {

constexpr uint32_t default_points = 32;
constexpr btScalar widest_margin = CONVEX_DISTANCE_MARGIN;

struct measures {
    dynmesh_solid solid;
    dynmesh_bounds bounds;
    uint32_t point_count;
    float points[3 * DYNMESH_MAX_HULL_POINTS];
};

struct mass_properties {
    btScalar mass;
    btVector3 inertia; // for a mass of 1
    btTransform mesh_from_body;
};

dynmesh_status check_numbers(const dynmesh_bullet_body_desc &desc, dynmesh_error *error) {
    if (!(desc.density >= 0 && desc.density <= FLT_MAX && desc.margin >= 0 &&
          desc.margin <= FLT_MAX)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "the density or margin is negative or not finite");
    }
    if (desc.max_points != 0 &&
        (desc.max_points < 4 || desc.max_points > DYNMESH_MAX_HULL_POINTS)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "max_points is %u, and not from 4 to %u",
                       desc.max_points, DYNMESH_MAX_HULL_POINTS);
    }
    return DYNMESH_OK;
}

dynmesh_status measure(const dynmesh_bullet_body_desc &desc, measures &piece,
                       dynmesh_error *error) {
    dynmesh::owner<dynmesh_cutter, dynmesh_cutter_destroy> own_cutter;
    dynmesh_status status = DYNMESH_OK;
    if (!desc.cutter) {
        dynmesh_cutter_desc cutter_desc = {};
        cutter_desc.allocator = desc.allocator;
        status = dynmesh_cutter_create(&cutter_desc, own_cutter.out(), error);
    }
    dynmesh_cutter *cutter = desc.cutter ? desc.cutter : own_cutter.get();
    const dynmesh::snapshot now(dynmesh_acquire(desc.mesh));
    piece.bounds = now.get()->bounds;
    if (status == DYNMESH_OK) {
        status = dynmesh_measure_solid(cutter, now.get(), &piece.solid, error);
    }
    if (status == DYNMESH_OK) {
        status = dynmesh_convex_hull(cutter, now.get(),
                                     desc.max_points ? desc.max_points : default_points,
                                     piece.points, &piece.point_count, error);
    }
    if (status == DYNMESH_OK && !(piece.point_count > 0 && piece.solid.area > 0)) {
        return DM_FAIL(error, DYNMESH_BAD_COUNT, "the mesh has no triangles with any area");
    }
    return status;
}

// Dividing by the volume also puts right the signs of a mesh that faces inwards.
mass_properties weigh_solid(const dynmesh_solid &solid, btScalar density) {
    const double *given = solid.inertia;
    const double trace = given[0] + given[4] + given[8];
    btMatrix3x3 tensor;
    for (int i = 0; i < 9; i++) {
        tensor[i / 3][i % 3] = btScalar(given[i] / trace);
    }
    btMatrix3x3 axes;
    tensor.diagonalize(axes, btScalar(1e-6), 32);
    const btVector3 center(btScalar(solid.center[0]), btScalar(solid.center[1]),
                           btScalar(solid.center[2]));
    return {btScalar(std::fabs(solid.volume) * density),
            btVector3(tensor[0][0], tensor[1][1], tensor[2][2]) * btScalar(trace / solid.volume),
            btTransform(axes, center)};
}

mass_properties weigh_box(const measures &piece, btScalar density, btScalar skin) {
    const btVector3 size =
        dm_vector(piece.bounds.max) - dm_vector(piece.bounds.min) + btVector3(2, 2, 2) * skin;
    const btVector3 square = size * size;
    const double *center = piece.solid.center;
    return {size.x() * size.y() * size.z() * density,
            btVector3(square.y() + square.z(), square.x() + square.z(), square.x() + square.y()) /
                12,
            btTransform(btMatrix3x3::getIdentity(),
                        btVector3(btScalar(center[0]), btScalar(center[1]), btScalar(center[2])))};
}

// Bullet lets a thin hull through a triangle, which has no thickness either. So a thin piece gets a
// wider margin, and a ball about its centre is swept whenever it moves fast.
void shape_hull(dynmesh_bullet_body &made, const dynmesh_bullet_body_desc &desc,
                const measures &piece, btScalar size) {
    btVector3 min(0, 0, 0);
    btVector3 max(0, 0, 0);
    for (size_t i = 0; i < piece.point_count; i++) {
        const btVector3 point = made.body_from_mesh(dm_vector(piece.points + 3 * i));
        made.hull.addPoint(point, false);
        min.setMin(point);
        max.setMax(point);
    }
    max.setMin(-min);
    const btScalar depth = max[max.minAxis()]; // of the centre, along the axes
    const btScalar wanted = btMin(btMax(size / 100, size / 30 - depth), widest_margin);
    made.hull.setMargin(desc.margin > 0 ? desc.margin : wanted);
    made.hull.recalcLocalAabb();
    const btScalar radius = depth / 2 + made.hull.getMargin();
    made.body.setCcdMotionThreshold(radius);
    made.body.setCcdSweptSphereRadius(radius +
                                      made.world->getDispatchInfo().m_allowedCcdPenetration);
}

dynmesh_status shape_body(dynmesh_bullet_body &made, const dynmesh_bullet_body_desc &desc,
                          const measures &piece, dynmesh_error *error) {
    const btScalar size = dm_vector(piece.bounds.min).distance(dm_vector(piece.bounds.max));
    const btScalar skin = size / 100;
    const btScalar density = desc.density > 0 ? desc.density : 1;
    // A sheet with two sides is closed, and its volume is only rounding.
    const bool solid =
        piece.solid.closed && std::fabs(piece.solid.volume) > 1e-7 * size * piece.solid.area;
    mass_properties weight =
        solid ? weigh_solid(piece.solid, density) : weigh_box(piece, density, skin);
    // The margin gives a splinter's contacts a lever, which would spin it without limit.
    weight.inertia.setMax(btVector3(1, 1, 1) * (skin * skin));
    const btVector3 inertia = weight.inertia * weight.mass;
    if (!dm_is_finite(inertia) || !(btMin(weight.mass, inertia[inertia.minAxis()]) >= FLT_MIN)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "a mass of %g at a size of %g is beyond floats",
                       double(weight.mass), double(size));
    }
    made.body_from_mesh = weight.mesh_from_body.inverse();
    shape_hull(made, desc, piece, size);
    made.body.setMassProps(weight.mass, inertia);
    return DYNMESH_OK;
}

void launch(dynmesh_bullet_body &made, const btTransform &world_from_mesh,
            const btRigidBody *parent) {
    const btTransform place = world_from_mesh * made.body_from_mesh.inverse();
    if (parent) {
        made.body.setLinearVelocity(
            parent->getVelocityInLocalPoint(place.getOrigin() - parent->getCenterOfMassPosition()));
        made.body.setAngularVelocity(parent->getAngularVelocity());
    }
    made.body.setCenterOfMassTransform(place);
    made.world->addRigidBody(&made.body);
}

} // namespace

dynmesh_status dynmesh_bullet_body_create(const dynmesh_bullet_body_desc *desc,
                                          dynmesh_bullet_body **body,
                                          dynmesh_error *error) noexcept {
    dynmesh_allocator allocator;
    btTransform transform;
    measures piece;
    dynmesh_status status =
        dm_begin_create(desc, "dynmesh_bullet_body_desc", body, &allocator, error);
    if (status == DYNMESH_OK) {
        status = dynmesh__check_placement(desc->mesh, desc->transform, &transform, error);
    }
    if (status == DYNMESH_OK) {
        status = check_numbers(*desc, error);
    }
    if (status == DYNMESH_OK) {
        status = measure(*desc, piece, error);
    }
    if (status != DYNMESH_OK) {
        return status;
    }
    auto *made = dm_new<dynmesh_bullet_body>(allocator, desc->world);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "no memory for a body");
    }
    status = shape_body(*made, *desc, piece, error);
    if (status != DYNMESH_OK) {
        dm_delete(made);
        return status;
    }
    launch(*made, transform, desc->parent);
    *body = made;
    return dm_succeed(error);
}

void dynmesh_bullet_body_destroy(dynmesh_bullet_body *body) noexcept {
    dm_delete(body);
}

btRigidBody *dynmesh_bullet_body_rigid_body(dynmesh_bullet_body *body) noexcept {
    return body ? &body->body : nullptr;
}

void dynmesh_bullet_body_get_transform(const dynmesh_bullet_body *body,
                                       btTransform *transform) noexcept {
    if (body && transform) {
        *transform = body->body.getWorldTransform() * body->body_from_mesh;
    }
}
