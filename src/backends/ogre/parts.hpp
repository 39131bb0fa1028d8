// The two things that the Ogre back end makes: copies, and objects in the scene. Both may throw.
#ifndef DYNMESH_OGRE_PARTS_HPP
#define DYNMESH_OGRE_PARTS_HPP

#include "../../../include/dynmesh/ogre.hpp"

#include <OgreHardwareIndexBuffer.h>
#include <OgreMovableObject.h>
#include <OgreVertexIndexData.h>

#include <memory>
#include <vector>

// A handle points at the base.
struct dynmesh__ogre_buffers : dynmesh_ogre_copy {
    Ogre::VertexData vertices;
    Ogre::HardwareIndexBufferSharedPtr indices; // null if the layout has none
};

std::unique_ptr<dynmesh__ogre_buffers>
dynmesh__ogre_make_buffers(const dynmesh_gpu_create_args &args);

inline dynmesh__ogre_buffers *dm_buffers_of(void *handle) {
    return static_cast<dynmesh__ogre_buffers *>(static_cast<dynmesh_ogre_copy *>(handle));
}

struct dynmesh_ogre_object final : Ogre::MovableObject {
    // `materials` is not empty.
    dynmesh_ogre_object(dynmesh_ogre *owner, std::vector<Ogre::MaterialPtr> materials);
    ~dynmesh_ogre_object() override;

    // Takes the counts, submeshes and bounds of a version. Null draws nothing, and cannot throw.
    void show(const dynmesh_drawable *drawable);

    const Ogre::String &getMovableType() const override;
    const Ogre::AxisAlignedBox &getBoundingBox() const override;
    Ogre::Real getBoundingRadius() const override;
    void _updateRenderQueue(Ogre::RenderQueue *queue) override;
    void visitRenderables(Ogre::Renderable::Visitor *visitor, bool debug) override;

    dynmesh_ogre *back_end() const {
        return back_end_;
    }

  private:
    class Part;

    dynmesh_ogre *back_end_;
    const Ogre::String type_ = "dynmesh"; // a member, since the library has no globals
    std::vector<Ogre::MaterialPtr> materials_;
    std::vector<std::unique_ptr<Part>> parts_;
    Ogre::AxisAlignedBox bounds_;
};

#endif
