// dynmesh inside Ogre 1.12: copies are hardware buffers, and a mirror feeds an object in the scene.
#ifndef EXAMPLES_OGRE_HOST_HPP
#define EXAMPLES_OGRE_HOST_HPP

#include <OgreHardwareIndexBuffer.h>
#include <OgreMovableObject.h>
#include <OgreVertexIndexData.h>
#include <dynmesh/gpu.h>

#include <memory>
#include <vector>

// The callbacks for dynmesh_gpu_desc.host. Use them on Ogre's render thread, and destroy the
// dynmesh_gpu before Ogre's Root. Positions must be plain floats.
dynmesh_gpu_host ogre_host();

// What a handle of that host points at.
struct OgreCopy {
    Ogre::VertexData vertices;
    Ogre::HardwareIndexBufferSharedPtr indices; // null if the layout has none
};

Ogre::HardwareBuffer &buffer_of(const OgreCopy &copy, uint32_t array);

// Draws one mirror: give its address as dynmesh_mirror_desc.user, and attach it to a scene node.
// It must outlive the mirror.
class DynamicMesh final : public Ogre::MovableObject {
  public:
    // A submesh's tag picks from `materials`, which is not empty, and wraps around.
    explicit DynamicMesh(std::vector<Ogre::MaterialPtr> materials);
    ~DynamicMesh() override;

    // Takes the counts, submeshes and bounds of a version. Null draws nothing.
    void show(const dynmesh_drawable *drawable);

    const Ogre::String &getMovableType() const override;
    const Ogre::AxisAlignedBox &getBoundingBox() const override;
    Ogre::Real getBoundingRadius() const override;
    void _updateRenderQueue(Ogre::RenderQueue *queue) override;
    void visitRenderables(Ogre::Renderable::Visitor *visitor, bool debug) override;

  private:
    class Part;

    std::vector<Ogre::MaterialPtr> materials_;
    std::vector<std::unique_ptr<Part>> parts_;
    Ogre::AxisAlignedBox bounds_;
};

#endif
