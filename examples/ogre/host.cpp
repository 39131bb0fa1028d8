#include "host.hpp"

#include <OgreCamera.h>
#include <OgreHardwareBufferManager.h>
#include <OgreMaterial.h>
#include <OgreRenderOperation.h>
#include <OgreRenderQueue.h>
#include <OgreSceneNode.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace {

// ---- The vertex declaration --------------------------------------------------------------------

Ogre::VertexElementType element_type(dynmesh_type type, uint8_t components) {
    if (type == DYNMESH_FLOAT32) {
        return Ogre::VertexElement::multiplyTypeCount(Ogre::VET_FLOAT1, components);
    }
    if (type == DYNMESH_UNORM8 && components == 4) {
        return Ogre::VET_UBYTE4_NORM;
    }
    if (type == DYNMESH_UINT8 && components == 4) {
        return Ogre::VET_UBYTE4;
    }
    throw std::invalid_argument("an attribute must be floats, or four unsigned bytes");
}

Ogre::VertexElementSemantic element_semantic(dynmesh_semantic semantic) {
    switch (semantic) {
    case DYNMESH_NORMAL:
        return Ogre::VES_NORMAL;
    case DYNMESH_TANGENT:
        return Ogre::VES_TANGENT;
    case DYNMESH_COLOR:
        return Ogre::VES_DIFFUSE;
    case DYNMESH_JOINTS:
        return Ogre::VES_BLEND_INDICES;
    case DYNMESH_WEIGHTS:
        return Ogre::VES_BLEND_WEIGHTS;
    default: // Ogre carries custom data in texture coordinates
        return Ogre::VES_TEXTURE_COORDINATES;
    }
}

void declare(const dynmesh_layout &layout, Ogre::VertexDeclaration &declaration) {
    const dynmesh_position &position = layout.position;
    if (position.type != DYNMESH_FLOAT32 ||
        Ogre::Vector3(position.scale) != Ogre::Vector3::UNIT_SCALE ||
        Ogre::Vector3(position.bias) != Ogre::Vector3::ZERO) {
        throw std::invalid_argument("positions must be floats, with no scale or bias");
    }
    declaration.addElement(position.stream, position.offset,
                           element_type(position.type, position.components), Ogre::VES_POSITION);
    for (const dynmesh_attribute &attribute : layout.attributes) {
        if (attribute.semantic == DYNMESH_NO_ATTRIBUTE) {
            break;
        }
        const Ogre::VertexElementSemantic semantic = element_semantic(attribute.semantic);
        unsigned short repeat = 0;
        while (declaration.findElementBySemantic(semantic, repeat) != nullptr) {
            repeat++;
        }
        declaration.addElement(attribute.stream, attribute.offset,
                               element_type(attribute.type, attribute.components), semantic,
                               repeat);
    }
}

// ---- The callbacks -----------------------------------------------------------------------------

// An exception must not unwind through dynmesh, which is C.
template <typename Work> dynmesh_status guarded(dynmesh_error *error, Work work) noexcept {
    try {
        work();
        return DYNMESH_OK;
    } catch (const std::exception &problem) {
        std::snprintf(error->message, sizeof error->message, "%s", problem.what());
        return DYNMESH_HOST_FAILED;
    }
}

// No shadow buffers: the mesh is already the copy in main memory.
std::unique_ptr<OgreCopy> make_copy(const dynmesh_gpu_create_args &args) {
    auto &manager = Ogre::HardwareBufferManager::getSingleton();
    const auto usage = Ogre::HardwareBuffer::HBU_DYNAMIC_WRITE_ONLY;
    const dynmesh_layout &layout = *args.layout;
    auto copy = std::make_unique<OgreCopy>();
    declare(layout, *copy->vertices.vertexDeclaration);
    for (uint16_t stream = 0; stream < DYNMESH_MAX_STREAMS && layout.strides[stream]; stream++) {
        copy->vertices.vertexBufferBinding->setBinding(
            stream,
            manager.createVertexBuffer(layout.strides[stream], args.vertex_capacity, usage));
    }
    if (layout.index_format != DYNMESH_INDEX_NONE) {
        const auto type = layout.index_format == DYNMESH_INDEX_16
                              ? Ogre::HardwareIndexBuffer::IT_16BIT
                              : Ogre::HardwareIndexBuffer::IT_32BIT;
        copy->indices = manager.createIndexBuffer(type, args.index_capacity, usage);
    }
    return copy;
}

dynmesh_status on_create(void *, const dynmesh_gpu_create_args *args, void **handle,
                         dynmesh_error *error) noexcept {
    return guarded(error, [&] { *handle = make_copy(*args).release(); });
}

dynmesh_status on_write(void *, const dynmesh_gpu_write_args *args, dynmesh_error *error) noexcept {
    return guarded(error, [&] {
        const auto &copy = *static_cast<const OgreCopy *>(args->handle);
        for (uint32_t i = 0; i < args->range_count; i++) {
            const dynmesh_gpu_range &range = args->ranges[i];
            buffer_of(copy, range.array).writeData(range.offset, range.size, range.data);
        }
    });
}

void on_destroy(void *, const dynmesh_gpu_destroy_args *args) noexcept {
    delete static_cast<OgreCopy *>(args->handle);
}

void on_show(void *, const dynmesh_gpu_show_args *args) noexcept {
    auto *object = static_cast<DynamicMesh *>(args->mirror_user);
    dynmesh_error ignored; // show has no way to fail, so with no memory it draws nothing
    if (object != nullptr && guarded(&ignored, [&] { object->show(args->drawable); })) {
        object->show(nullptr);
    }
}

Ogre::AxisAlignedBox box_of(const dynmesh_bounds &bounds) {
    return {Ogre::Vector3(bounds.min), Ogre::Vector3(bounds.max)};
}

Ogre::RenderOperation::OperationType operation_of(dynmesh_primitive primitive) {
    return primitive == DYNMESH_TRIANGLES ? Ogre::RenderOperation::OT_TRIANGLE_LIST
           : primitive == DYNMESH_LINES   ? Ogre::RenderOperation::OT_LINE_LIST
                                          : Ogre::RenderOperation::OT_POINT_LIST;
}

} // namespace

dynmesh_gpu_host ogre_host() {
    dynmesh_gpu_host host{};
    host.create = on_create;
    host.write = on_write;
    host.destroy = on_destroy;
    host.show = on_show;
    host.limits.range_cost = 1024; // each range is a call into the driver
    return host;
}

Ogre::HardwareBuffer &buffer_of(const OgreCopy &copy, uint32_t array) {
    if (array == DYNMESH_INDICES) {
        return *copy.indices;
    }
    return *copy.vertices.vertexBufferBinding->getBuffer(static_cast<uint16_t>(array));
}

// ---- The scene object --------------------------------------------------------------------------

// One draw. It borrows from its copy, which dynmesh destroys only after showing something else.
class DynamicMesh::Part final : public Ogre::Renderable {
  public:
    Part(const DynamicMesh &owner, const dynmesh_drawable &drawable, const OgreCopy &copy,
         const dynmesh_submesh &submesh)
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
    const DynamicMesh &owner_;
    const Ogre::MaterialPtr &material_;
    Ogre::RenderOperation::OperationType type_;
    Ogre::Vector3 centre_;
    Ogre::VertexData vertices_;
    Ogre::IndexData indices_;
};

DynamicMesh::DynamicMesh(std::vector<Ogre::MaterialPtr> materials)
    : materials_(std::move(materials)) {
    if (materials_.empty()) {
        throw std::invalid_argument("a DynamicMesh needs a material");
    }
    for (const Ogre::MaterialPtr &material : materials_) {
        material->load();
    }
}

DynamicMesh::~DynamicMesh() = default;

void DynamicMesh::show(const dynmesh_drawable *drawable) {
    parts_.clear();
    bounds_.setNull();
    if (drawable != nullptr) {
        const auto &copy = *static_cast<const OgreCopy *>(drawable->handle);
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

const Ogre::String &DynamicMesh::getMovableType() const {
    static const Ogre::String type = "DynamicMesh";
    return type;
}

const Ogre::AxisAlignedBox &DynamicMesh::getBoundingBox() const {
    return bounds_;
}

Ogre::Real DynamicMesh::getBoundingRadius() const {
    return bounds_.isNull() ? 0 : Ogre::Math::boundingRadiusFromAABB(bounds_);
}

void DynamicMesh::_updateRenderQueue(Ogre::RenderQueue *queue) {
    for (const auto &part : parts_) {
        queue->addRenderable(part.get(), mRenderQueueID, mRenderQueuePriority);
    }
}

void DynamicMesh::visitRenderables(Ogre::Renderable::Visitor *visitor, bool) {
    for (const auto &part : parts_) {
        visitor->visit(part.get(), 0, false);
    }
}
