#include "common.hpp"

namespace {

bool is_rigid(const btTransform &transform) {
    const btMatrix3x3 &basis = transform.getBasis();
    const btMatrix3x3 excess = basis.transposeTimes(basis) - btMatrix3x3::getIdentity();
    return excess[0].length() + excess[1].length() + excess[2].length() < btScalar(0.01) &&
           basis.determinant() > 0 && dm_is_finite(transform.getOrigin());
}

class disturber : public btBroadphaseAabbCallback {
  public:
    disturber(btDynamicsWorld &world, btRigidBody &changed)
        : world_(world), changed_(changed.getBroadphaseHandle()) {
    }

    bool process(const btBroadphaseProxy *proxy) override {
        auto *other = static_cast<btCollisionObject *>(proxy->m_clientObject);
        if (proxy == changed_) {
            return true;
        }
        btOverlappingPairCache *pairs = world_.getPairCache();
        if (btBroadphasePair *pair = pairs->findPair(changed_, other->getBroadphaseHandle())) {
            pairs->cleanOverlappingPair(*pair, world_.getDispatcher());
        }
        other->activate();
        return true;
    }

  private:
    btDynamicsWorld &world_;
    btBroadphaseProxy *changed_;
};

} // namespace

dynmesh_status dynmesh__check_placement(const dynmesh_mesh *mesh, const btTransform *given,
                                        btTransform *chosen, dynmesh_error *error) {
    if (!mesh) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the mesh is NULL");
    }
    if (given && !is_rigid(*given)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "the transform scales, mirrors or is not finite");
    }
    *chosen = given ? *given : btTransform::getIdentity();
    return DYNMESH_OK;
}

void dynmesh__disturb(btDynamicsWorld &world, btRigidBody &changed, const btVector3 &min,
                      const btVector3 &max) {
    // Bullet keeps a contact across a small gap.
    const btVector3 gap = btVector3(1, 1, 1) * gContactBreakingThreshold;
    disturber visitor(world, changed);
    world.getBroadphase()->aabbTest(min - gap, max + gap, visitor);
}

void dynmesh__remove_body(btDynamicsWorld &world, btRigidBody &body) {
    if (body.isInWorld()) {
        btVector3 min;
        btVector3 max;
        body.getAabb(min, max);
        dynmesh__disturb(world, body, min, max);
        world.removeRigidBody(&body);
    }
}
