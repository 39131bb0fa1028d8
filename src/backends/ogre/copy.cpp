// A copy: a hardware buffer for each array, and the vertex declaration for its layout.
#include "parts.hpp"

#include <OgreHardwareBufferManager.h>

#include <stdexcept>
#include <string>

namespace {

Ogre::VertexElementType element_type(dynmesh_type type, uint8_t components, uint32_t attribute) {
    if (type == DYNMESH_FLOAT32) {
        return Ogre::VertexElement::multiplyTypeCount(Ogre::VET_FLOAT1, components);
    }
    if (type == DYNMESH_UNORM8 && components == 4) {
        return Ogre::VET_UBYTE4_NORM;
    }
    if (type == DYNMESH_UINT8 && components == 4) {
        return Ogre::VET_UBYTE4;
    }
    throw std::invalid_argument("attribute " + std::to_string(attribute) +
                                " must be floats, or four unsigned bytes");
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
    declaration.addElement(
        position.stream, position.offset,
        Ogre::VertexElement::multiplyTypeCount(Ogre::VET_FLOAT1, position.components),
        Ogre::VES_POSITION);
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        const dynmesh_attribute &attribute = layout.attributes[i];
        if (attribute.semantic == DYNMESH_NO_ATTRIBUTE) {
            break;
        }
        const Ogre::VertexElementSemantic semantic = element_semantic(attribute.semantic);
        unsigned short repeat = 0;
        while (declaration.findElementBySemantic(semantic, repeat) != nullptr) {
            repeat++;
        }
        declaration.addElement(attribute.stream, attribute.offset,
                               element_type(attribute.type, attribute.components, i), semantic,
                               repeat);
    }
}

} // namespace

// No shadow buffers: the mesh is already the copy in main memory.
std::unique_ptr<dynmesh__ogre_buffers>
dynmesh__ogre_make_buffers(const dynmesh_gpu_create_args &args) {
    auto copy = std::make_unique<dynmesh__ogre_buffers>();
    auto &manager = Ogre::HardwareBufferManager::getSingleton();
    const auto usage = Ogre::HardwareBuffer::HBU_DYNAMIC_WRITE_ONLY;
    const dynmesh_layout &layout = *args.layout;
    declare(layout, *copy->vertices.vertexDeclaration);
    for (uint16_t stream = 0; stream < DYNMESH_MAX_STREAMS && layout.strides[stream]; stream++) {
        const auto buffer =
            manager.createVertexBuffer(layout.strides[stream], args.vertex_capacity, usage);
        copy->vertices.vertexBufferBinding->setBinding(stream, buffer);
        copy->buffers[stream] = buffer.get();
    }
    if (layout.index_format != DYNMESH_INDEX_NONE) {
        const auto type = layout.index_format == DYNMESH_INDEX_16
                              ? Ogre::HardwareIndexBuffer::IT_16BIT
                              : Ogre::HardwareIndexBuffer::IT_32BIT;
        // The size includes the padding of an odd number of 16-bit indices.
        copy->indices = manager.createIndexBuffer(
            type, args.sizes[DYNMESH_INDICES] / layout.index_format, usage);
        copy->buffers[DYNMESH_INDICES] = copy->indices.get();
    }
    return copy;
}
