// A static body that follows a mesh.
#include "shape.hpp"

#include <utility>

struct dynmesh_bullet_collider {
    dynmesh_allocator allocator;
    btDynamicsWorld *world;
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    dynmesh::picker own_picker;
    dm_mesh_shape shape;
    btRigidBody body;

    dynmesh_bullet_collider(const dynmesh_allocator &memory,
                            const dynmesh_bullet_collider_desc &desc)
        : allocator(memory), world(desc.world), mesh(desc.mesh), picker(desc.picker), shape(memory),
          body(0, nullptr, &shape) {
        dynmesh_follow(mesh);
    }
    ~dynmesh_bullet_collider() {
        dynmesh__remove_body(*world, body);
        dynmesh_unfollow(mesh);
    }
};

namespace {

// A box that grows to hold the triangles that it is shown.
struct region : btTriangleCallback {
    btVector3 min, max;

    explicit region(const dynmesh_bounds &box) : min(dm_vector(box.min)), max(dm_vector(box.max)) {
    }
    void processTriangle(btVector3 *corners, int /*part*/, int /*triangle*/) override {
        for (int i = 0; i < 3; i++) {
            min.setMin(corners[i]);
            max.setMax(corners[i]);
        }
    }
};

void disturb(dynmesh_bullet_collider &collider, const region &changed) {
    btVector3 min;
    btVector3 max;
    btTransformAabb(changed.min, changed.max, collider.shape.getMargin(),
                    collider.body.getWorldTransform(), min, max);
    dynmesh__disturb(*collider.world, collider.body, min, max);
}

// For when a cutter has moved the picker on, so that its sync saw only part of the change. The
// triangles that a moved vertex tilts reach outside the changed bounds, but each touches them.
void disturb_since(dynmesh_bullet_collider &collider, const dynmesh_snapshot *before) {
    dynmesh_bounds box;
    if (dynmesh_changed_bounds(before, collider.shape.snapshot.get(), &box)) {
        region changed(box);
        collider.shape.visit_box(changed, dm_vector(box.min), dm_vector(box.max));
        disturb(collider, changed);
    }
}

dynmesh_status start(dynmesh_bullet_collider &collider, const btTransform &transform,
                     dynmesh_error *error) {
    if (!collider.picker) {
        const dynmesh_picker_desc desc = {collider.allocator, {}};
        const dynmesh_status status =
            dynmesh_picker_create(&desc, collider.own_picker.out(), error);
        if (status != DYNMESH_OK) {
            return status;
        }
        collider.picker = collider.own_picker.get();
    }
    collider.shape.picker = collider.picker;
    collider.shape.snapshot.reset(dynmesh_acquire(collider.mesh));
    const dynmesh_snapshot *now = collider.shape.snapshot.get();
    const dynmesh_status status = dynmesh_picker_sync(collider.picker, now, nullptr, error);
    if (status == DYNMESH_OK) {
        collider.body.setCenterOfMassTransform(transform);
        collider.world->addRigidBody(&collider.body);
        disturb(collider, region(now->bounds));
    }
    return status;
}

} // namespace

dynmesh_status dynmesh_bullet_collider_create(const dynmesh_bullet_collider_desc *desc,
                                              dynmesh_bullet_collider **collider,
                                              dynmesh_error *error) noexcept {
    dynmesh_allocator allocator;
    btTransform transform;
    dynmesh_status status =
        dm_begin_create(desc, "dynmesh_bullet_collider_desc", collider, &allocator, error);
    if (status == DYNMESH_OK) {
        status = dynmesh__check_placement(desc->mesh, desc->transform, &transform, error);
    }
    if (status != DYNMESH_OK) {
        return status;
    }
    auto *made = dm_new<dynmesh_bullet_collider>(allocator, *desc);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "no memory for a collider");
    }
    status = start(*made, transform, error);
    if (status != DYNMESH_OK) {
        dm_delete(made);
        return status;
    }
    *collider = made;
    return dm_succeed(error);
}

void dynmesh_bullet_collider_destroy(dynmesh_bullet_collider *collider) noexcept {
    dm_delete(collider);
}

dynmesh_status dynmesh_bullet_collider_update(dynmesh_bullet_collider *collider,
                                              dynmesh_error *error) noexcept {
    if (!collider) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the collider is NULL");
    }
    const bool sync_sees_all = collider->shape.picker_is_current();
    if (sync_sees_all &&
        dynmesh_current_version(collider->mesh) == collider->shape.snapshot.get()->version) {
        return dm_succeed(error);
    }
    dynmesh::snapshot now(dynmesh_acquire(collider->mesh));
    dynmesh_sync_result sync;
    const dynmesh_status status = dynmesh_picker_sync(collider->picker, now.get(), &sync, error);
    if (status != DYNMESH_OK) {
        return status;
    }
    const dynmesh::snapshot before = std::exchange(collider->shape.snapshot, std::move(now));
    if (!collider->body.isInWorld()) {
        return DYNMESH_OK;
    }
    collider->world->updateSingleAabb(&collider->body);
    if (!sync_sees_all) {
        disturb_since(*collider, before.get());
    } else if (sync.changed) {
        disturb(*collider, region(sync.region));
    }
    return DYNMESH_OK;
}

btRigidBody *dynmesh_bullet_collider_rigid_body(dynmesh_bullet_collider *collider) noexcept {
    return collider ? &collider->body : nullptr;
}
