// A Bullet shape that answers from a picker, so that it has no tree of its own to rebuild.
#ifndef DYNMESH_BULLET_SHAPE_HPP
#define DYNMESH_BULLET_SHAPE_HPP

#include "common.hpp"

class btTriangleRaycastCallback;
class btTriangleConvexcastCallback;

// It collides as `snapshot`. The picker only finds triangles sooner: while a cutter has it at
// another version, or a list of triangles cannot be allocated, every triangle is tried.
class dm_mesh_shape : public btConcaveShape {
  public:
    const dynmesh_picker *picker = nullptr;
    dynmesh::snapshot snapshot;

    explicit dm_mesh_shape(const dynmesh_allocator &allocator);

    bool picker_is_current() const;
    // Calls back with the triangles that overlap the box, and perhaps with others.
    void visit_box(btTriangleCallback &callback, const btVector3 &min, const btVector3 &max) const;

    void processAllTriangles(btTriangleCallback *callback, const btVector3 &min,
                             const btVector3 &max) const override;
    void getAabb(const btTransform &transform, btVector3 &min, btVector3 &max) const override;
    void setLocalScaling(const btVector3 & /*scaling*/) override {
    }
    const btVector3 &getLocalScaling() const override {
        return scaling_;
    }
    void calculateLocalInertia(btScalar /*mass*/, btVector3 &inertia) const override {
        inertia.setZero();
    }
    const char *getName() const override {
        return "dynmesh";
    }

  private:
    bool cast_ray(btTriangleRaycastCallback &callback) const;
    bool sweep(btTriangleConvexcastCallback &callback, const btVector3 &min,
               const btVector3 &max) const;

    dynmesh_allocator allocator_;
    btVector3 scaling_{1, 1, 1};
};

#endif
