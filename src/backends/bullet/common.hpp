// What the colliders and bodies share: making objects, checking descs and waking bodies.
#ifndef DYNMESH_BULLET_COMMON_HPP
#define DYNMESH_BULLET_COMMON_HPP

#include "../../../include/dynmesh/bullet.hpp"
#include "../../../include/dynmesh/dynmesh.hpp"

extern "C" {
#include "../../base/error.h"
#include "../../base/memory.h"
}

#include <btBulletDynamicsCommon.h>
#include <new>

inline btVector3 dm_vector(const float *xyz) {
    return {btScalar(xyz[0]), btScalar(xyz[1]), btScalar(xyz[2])};
}

inline bool dm_is_finite(const btVector3 &v) {
    return btFabs(v.x()) <= FLT_MAX && btFabs(v.y()) <= FLT_MAX && btFabs(v.z()) <= FLT_MAX;
}

// For objects that have an `allocator`, which is also their constructor's first argument.
template <typename T, typename... Arguments>
T *dm_new(const dynmesh_allocator &allocator, const Arguments &...arguments) {
    static_assert(alignof(T) <= DM_ALIGN, "the allocator would not align it");
    void *memory = dm_allocate(&allocator, sizeof(T));
    return memory ? new (memory) T(allocator, arguments...) : nullptr;
}

template <typename T> void dm_delete(T *object) {
    if (object) {
        const dynmesh_allocator allocator = object->allocator;
        object->~T();
        dm_free(&allocator, object, sizeof(T));
    }
}

// Begins a create call: clears its result, and checks the fields that every desc has.
template <typename Desc, typename T>
dynmesh_status dm_begin_create(const Desc *desc, const char *name, T **result,
                               dynmesh_allocator *allocator, dynmesh_error *error) {
    if (result) {
        *result = nullptr;
    }
    if (!desc || !result || !desc->world) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the %s, its world or the result is NULL",
                       name);
    }
    const dynmesh_status status = DM_CHECK_RESERVED(desc, name, error);
    return status != DYNMESH_OK ? status
                                : dynmesh__choose_allocator(&desc->allocator, allocator, error);
}

// Refuses a NULL mesh, and a transform that does more than turn and move. `given` may be NULL.
dynmesh_status dynmesh__check_placement(const dynmesh_mesh *mesh, const btTransform *given,
                                        btTransform *chosen, dynmesh_error *error);

// Wakes the bodies in a box of the world, and drops their contacts with `changed`.
void dynmesh__disturb(btDynamicsWorld &world, btRigidBody &changed, const btVector3 &min,
                      const btVector3 &max);

// Takes a body out of the world, if it is there, and wakes what rested on it.
void dynmesh__remove_body(btDynamicsWorld &world, btRigidBody &body);

#endif
