// The back end for Ogre 1.12 (library dynmesh-ogre). A copy is a set of hardware buffers, and an
// object draws one mirror in Ogre's scene, where Ogre culls it by the mesh's current bounds.
//
// The conventions are those of dynmesh.h, and nothing here throws: an exception from Ogre becomes
// DYNMESH_HOST_FAILED with its message. Make every call here, and on the dynmesh_gpu, on Ogre's
// render thread and between its frames. Flush before each frame. There is no need for
// dynmesh_gpu_begin_frame. All memory comes from Ogre and from `new`.
//
// Destroy the dynmesh_gpu, then the back end, then Ogre's Root.
#ifndef DYNMESH_OGRE_HPP
#define DYNMESH_OGRE_HPP

#include "gpu.h"

namespace Ogre {
class HardwareBuffer;
class Material;
class MovableObject;
template <class T> class SharedPtr;
} // namespace Ogre

extern "C" {

// ---- The back end ------------------------------------------------------------------------------

// Serves one dynmesh_gpu.
struct dynmesh_ogre;

struct dynmesh_ogre_desc {
    uint64_t reserved[8];
};

// What a drawable's handle points at.
struct dynmesh_ogre_copy {
    Ogre::HardwareBuffer *buffers[DYNMESH_MAX_ARRAYS]; // NULL for arrays that the layout lacks
};

// Call it once Ogre has a render window. Before that it gives DYNMESH_HOST_FAILED.
DYNMESH_API dynmesh_status dynmesh_ogre_create(const dynmesh_ogre_desc *desc, dynmesh_ogre **ogre,
                                               dynmesh_error *error) noexcept;

// Also destroys the objects that remain: do not use those afterwards.
DYNMESH_API void dynmesh_ogre_destroy(dynmesh_ogre *ogre) noexcept;

// The callbacks and limits for dynmesh_gpu_desc.host. Positions must be floats with no scale or
// bias, and attributes must be floats or four unsigned bytes: an upload of any other layout fails,
// and names the attribute. A custom attribute is declared as one more set of texture coordinates.
DYNMESH_API dynmesh_gpu_host dynmesh_ogre_host(dynmesh_ogre *ogre) noexcept;

// ---- Objects in the scene ----------------------------------------------------------------------

// Draws one mirror: give the object as that mirror's dynmesh_mirror_desc.user. A mirror whose
// `user` is anything else is uploaded, and no object draws it.
struct dynmesh_ogre_object;

struct dynmesh_ogre_object_desc {
    // An array of Ogre::MaterialPtr, which is copied. A submesh is drawn with the material whose
    // number is its tag, modulo the count. Default: Ogre's default material.
    const Ogre::SharedPtr<Ogre::Material> *materials;
    uint32_t material_count;
    uint64_t reserved[4];
};

// Loads the materials. The object draws nothing until its mirror's first upload.
DYNMESH_API dynmesh_status dynmesh_ogre_object_create(dynmesh_ogre *ogre,
                                                      const dynmesh_ogre_object_desc *desc,
                                                      dynmesh_ogre_object **object,
                                                      dynmesh_error *error) noexcept;

// Detaches the object from its node. Destroy its mirror first, since a later object may get the
// same address.
DYNMESH_API void dynmesh_ogre_object_destroy(dynmesh_ogre_object *object) noexcept;

// Lends the object as Ogre sees it. Attach that to a scene node, and set its visibility, shadows or
// render queue as for any other.
DYNMESH_API Ogre::MovableObject *dynmesh_ogre_object_movable(dynmesh_ogre_object *object) noexcept;
}

#endif
