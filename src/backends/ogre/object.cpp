// An object in the scene: a draw for each submesh of the version that its mirror shows.
#include "parts.hpp"

#include <OgreCamera.h>
#include <OgreMaterial.h>
#include <OgreRenderOperation.h>
#include <OgreRenderQueue.h>
#include <OgreSceneNode.h>

#include <algorithm>

namespace {

Ogre::AxisAlignedBox box_of(const dynmesh_bounds &bounds) {
    return {Ogre::Vector3(bounds.min), Ogre::Vector3(bounds.max)};
}

Ogre::RenderOperation::OperationType operation_of(dynmesh_primitive primitive) {
    return primitive == DYNMESH_TRIANGLES ? Ogre::RenderOperation::OT_TRIANGLE_LIST
           : primitive == DYNMESH_LINES   ? Ogre::RenderOperation::OT_LINE_LIST
                                          : Ogre::RenderOperation::OT_POINT_LIST;
}

} // namespace

// One draw. It borrows from its copy, which dynmesh destroys only after showing something else.
class dynmesh_ogre_object::Part final : public Ogre::Renderable {
  public:
    Part(const dynmesh_ogre_object &owner, const dynmesh_drawable &drawable,
         const dynmesh__ogre_buffers &copy, const dynmesh_submesh &submesh)
        : owner_(owner), material_(owner.materials_[submesh.tag % owner.materials_.size()]),
          type_(operation_of(drawable.layout->primitive)),
          centre_(box_of(submesh.bounds).getCenter()),
          vertices_(copy.vertices.vertexDeclaration, copy.vertices.vertexBufferBinding) {
        vertices_.vertexStart = copy.indices ? 0 : submesh.first;
        vertices_.vertexCount = copy.indices ? drawable.vertex_count : submesh.count;
        indices_.indexBuffer = copy.indices;
        indices_.indexStart = submesh.first;
        indices_.indexCount = submesh.count;
    }

    void getRenderOperation(Ogre::RenderOperation &operation) override {
        operation.operationType = type_;
        operation.vertexData = &vertices_;
        operation.useIndexes = indices_.indexBuffer != nullptr;
        operation.indexData = operation.useIndexes ? &indices_ : nullptr;
        operation.srcRenderable = this;
    }

    const Ogre::MaterialPtr &getMaterial() const override {
        return material_;
    }

    void getWorldTransforms(Ogre::Matrix4 *transform) const override {
        *transform = owner_._getParentNodeFullTransform();
    }

    Ogre::Real getSquaredViewDepth(const Ogre::Camera *camera) const override {
        return camera->getDerivedPosition().squaredDistance(owner_._getParentNodeFullTransform() *
                                                            centre_);
    }

    const Ogre::LightList &getLights() const override {
        return owner_.queryLights();
    }

  private:
    const dynmesh_ogre_object &owner_;
    const Ogre::MaterialPtr &material_;
    Ogre::RenderOperation::OperationType type_;
    Ogre::Vector3 centre_;
    Ogre::VertexData vertices_;
    Ogre::IndexData indices_;
};

dynmesh_ogre_object::dynmesh_ogre_object(dynmesh_ogre *owner,
                                         std::vector<Ogre::MaterialPtr> materials)
    : back_end_(owner), materials_(std::move(materials)) {
    for (const Ogre::MaterialPtr &material : materials_) {
        material->load();
    }
}

dynmesh_ogre_object::~dynmesh_ogre_object() = default;

void dynmesh_ogre_object::show(const dynmesh_drawable *drawable) {
    parts_.clear();
    bounds_.setNull();
    if (drawable != nullptr) {
        const auto &copy = *dm_buffers_of(drawable->handle);
        dynmesh_submesh whole{};
        whole.count = copy.indices ? drawable->index_count : drawable->vertex_count;
        whole.bounds = drawable->bounds;
        for (uint32_t i = 0; i < std::max(drawable->submesh_count, 1U); i++) {
            const dynmesh_submesh &submesh =
                drawable->submesh_count ? drawable->submeshes[i] : whole;
            if (submesh.count > 0) {
                parts_.push_back(std::make_unique<Part>(*this, *drawable, copy, submesh));
            }
        }
        bounds_ = box_of(drawable->bounds);
    }
    // Ogre culls by a box that the node caches.
    if (mParentNode != nullptr) {
        mParentNode->needUpdate();
    }
}

const Ogre::String &dynmesh_ogre_object::getMovableType() const {
    return type_;
}

const Ogre::AxisAlignedBox &dynmesh_ogre_object::getBoundingBox() const {
    return bounds_;
}

Ogre::Real dynmesh_ogre_object::getBoundingRadius() const {
    return bounds_.isNull() ? 0 : Ogre::Math::boundingRadiusFromAABB(bounds_);
}

void dynmesh_ogre_object::_updateRenderQueue(Ogre::RenderQueue *queue) {
    for (const auto &part : parts_) {
        queue->addRenderable(part.get(), mRenderQueueID, mRenderQueuePriority);
    }
}

void dynmesh_ogre_object::visitRenderables(Ogre::Renderable::Visitor *visitor, bool) {
    for (const auto &part : parts_) {
        visitor->visit(part.get(), 0, false);
    }
}
