// The Ogre back end's callbacks and public functions. No exception leaves this file.
#include "parts.hpp"

extern "C" {
#include "../../base/error.h"
}

#include <OgreHardwareBufferManager.h>
#include <OgreMaterialManager.h>

#include <unordered_map>

struct dynmesh_ogre {
    // By address, so that a mirror's `user` is followed only if it is one of these. A world's
    // mirrors, for one, have their chunks' data there.
    std::unordered_map<const void *, std::unique_ptr<dynmesh_ogre_object>> objects;
};

namespace {

template <typename Work> dynmesh_status guarded(dynmesh_error *error, Work work) noexcept {
    try {
        work();
        return dm_succeed(error);
    } catch (const std::bad_alloc &) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory in Ogre");
    } catch (const std::exception &problem) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "%s", problem.what());
    }
}

dynmesh_status on_create(void *, const dynmesh_gpu_create_args *args, void **handle,
                         dynmesh_error *error) noexcept {
    return guarded(error, [&] {
        *handle = static_cast<dynmesh_ogre_copy *>(dynmesh__ogre_make_buffers(*args).release());
    });
}

dynmesh_status on_write(void *, const dynmesh_gpu_write_args *args, dynmesh_error *error) noexcept {
    return guarded(error, [&] {
        const auto &copy = *static_cast<const dynmesh_ogre_copy *>(args->handle);
        for (uint32_t i = 0; i < args->range_count; i++) {
            const dynmesh_gpu_range &range = args->ranges[i];
            copy.buffers[range.array]->writeData(range.offset, range.size, range.data);
        }
    });
}

void on_destroy(void *, const dynmesh_gpu_destroy_args *args) noexcept {
    delete dm_buffers_of(args->handle);
}

// `show` has no way to fail, so with no memory the object draws nothing until the next version.
void on_show(void *user, const dynmesh_gpu_show_args *args) noexcept {
    const auto &objects = static_cast<dynmesh_ogre *>(user)->objects;
    const auto found = objects.find(args->mirror_user);
    if (found != objects.end() && guarded(nullptr, [&] { found->second->show(args->drawable); })) {
        found->second->show(nullptr);
    }
}

dynmesh_status check_materials(const dynmesh_ogre_object_desc &desc, dynmesh_error *error) {
    for (uint32_t i = 0; i < desc.material_count; i++) {
        if (!desc.materials || !desc.materials[i]) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "material %u is null", i);
        }
    }
    return DYNMESH_OK;
}

} // namespace

dynmesh_status dynmesh_ogre_create(const dynmesh_ogre_desc *desc, dynmesh_ogre **ogre,
                                   dynmesh_error *error) noexcept {
    if (ogre) {
        *ogre = nullptr;
    }
    if (!desc || !ogre) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "ogre" : "desc");
    }
    if (DM_CHECK_RESERVED(desc, "dynmesh_ogre_desc", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (!Ogre::HardwareBufferManager::getSingletonPtr()) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED,
                       "Ogre cannot make buffers yet: create a render window first");
    }
    return guarded(error, [&] { *ogre = std::make_unique<dynmesh_ogre>().release(); });
}

void dynmesh_ogre_destroy(dynmesh_ogre *ogre) noexcept {
    delete ogre;
}

dynmesh_gpu_host dynmesh_ogre_host(dynmesh_ogre *ogre) noexcept {
    dynmesh_gpu_host host{};
    if (ogre) {
        host.create = on_create;
        host.write = on_write;
        host.destroy = on_destroy;
        host.show = on_show;
        host.user = ogre;
        host.limits.range_cost = 1024; // each range is a call into the driver
    }
    return host;
}

dynmesh_status dynmesh_ogre_object_create(dynmesh_ogre *ogre, const dynmesh_ogre_object_desc *desc,
                                          dynmesh_ogre_object **object,
                                          dynmesh_error *error) noexcept {
    if (object) {
        *object = nullptr;
    }
    if (!ogre || !desc || !object) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !ogre   ? "ogre"
                       : !desc ? "desc"
                               : "object");
    }
    if (DM_CHECK_RESERVED(desc, "dynmesh_ogre_object_desc", error) ||
        check_materials(*desc, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return guarded(error, [&] {
        std::vector<Ogre::MaterialPtr> materials(desc->materials,
                                                 desc->materials + desc->material_count);
        if (materials.empty()) {
            materials.push_back(Ogre::MaterialManager::getSingleton().getDefaultMaterial());
        }
        auto made = std::make_unique<dynmesh_ogre_object>(ogre, std::move(materials));
        const void *address = made.get();
        *object = ogre->objects.emplace(address, std::move(made)).first->second.get();
    });
}

void dynmesh_ogre_object_destroy(dynmesh_ogre_object *object) noexcept {
    if (object) {
        object->back_end()->objects.erase(object);
    }
}

Ogre::MovableObject *dynmesh_ogre_object_movable(dynmesh_ogre_object *object) noexcept {
    return object;
}
