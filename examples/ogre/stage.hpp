// What the demo and the tests share: Ogre on OpenGL, and a mesh that is mirrored into it.
#ifndef EXAMPLES_OGRE_STAGE_HPP
#define EXAMPLES_OGRE_STAGE_HPP

#include <OgreCamera.h>
#include <OgreImage.h>
#include <OgreLogManager.h>
#include <OgreMaterialManager.h>
#include <OgreRenderWindow.h>
#include <OgreRoot.h>
#include <OgreSceneManager.h>
#include <OgreViewport.h>

#include <dynmesh/ogre.hpp>

#include <memory>
#include <stdexcept>
#include <vector>

inline void check(dynmesh_status status, const dynmesh_error &error) {
    if (status != DYNMESH_OK) {
        throw std::runtime_error(error.message);
    }
}

// An Ogre exception points into the plugin that threw it, so it must end before its Stage does.
template <typename Work> void with_plain_errors(Work work) {
    try {
        work();
    } catch (const Ogre::Exception &problem) {
        throw std::runtime_error(problem.getDescription());
    }
}

// A mesh, and the object that draws it, on a device of its own.
class Model {
  public:
    Model(const dynmesh_desc &desc, const std::vector<Ogre::MaterialPtr> &materials) {
        dynmesh_error error;
        dynmesh_mesh *mesh = nullptr;
        check(dynmesh_create(&desc, &mesh, &error), error);
        mesh_.reset(mesh);

        const dynmesh_ogre_desc ogre_desc{};
        dynmesh_ogre *ogre = nullptr;
        check(dynmesh_ogre_create(&ogre_desc, &ogre, &error), error);
        ogre_.reset(ogre);

        dynmesh_gpu_desc gpu_desc{};
        gpu_desc.host = dynmesh_ogre_host(ogre);
        dynmesh_gpu *gpu = nullptr;
        check(dynmesh_gpu_create(&gpu_desc, &gpu, &error), error);
        gpu_.reset(gpu);

        dynmesh_ogre_object_desc object_desc{};
        object_desc.materials = materials.data();
        object_desc.material_count = static_cast<uint32_t>(materials.size());
        check(dynmesh_ogre_object_create(ogre, &object_desc, &object_, &error), error);

        dynmesh_mirror_desc mirror_desc{};
        mirror_desc.mesh = mesh;
        mirror_desc.user = object_;
        dynmesh_mirror *mirror = nullptr; // it ends with the device
        check(dynmesh_mirror_create(gpu, &mirror_desc, &mirror, &error), error);
    }

    Ogre::MovableObject &object() const {
        return *dynmesh_ogre_object_movable(object_);
    }

    dynmesh_ogre *back_end() const {
        return ogre_.get();
    }

    dynmesh_gpu *gpu() const {
        return gpu_.get();
    }

    dynmesh_mesh *mesh() const {
        return mesh_.get();
    }

    void flush() const {
        dynmesh_error error;
        check(dynmesh_gpu_flush(gpu_.get(), 0, &error), error);
    }

  private:
    std::unique_ptr<dynmesh_mesh, void (*)(dynmesh_mesh *)> mesh_{nullptr, dynmesh_destroy};
    std::unique_ptr<dynmesh_ogre, void (*)(dynmesh_ogre *)> ogre_{nullptr, dynmesh_ogre_destroy};
    std::unique_ptr<dynmesh_gpu, void (*)(dynmesh_gpu *)> gpu_{nullptr, dynmesh_gpu_destroy};
    dynmesh_ogre_object *object_ = nullptr; // it ends with the back end
};

// A window, and a camera that looks along -z at the origin.
class Stage {
  public:
    Stage(unsigned width, unsigned height, const Ogre::ColourValue &background) {
        logs_.createLog("ogre", true, false, true); // to neither the terminal nor a file
        root_ = std::make_unique<Ogre::Root>("", "", "");
        with_plain_errors([&] { open_window(width, height); });
        scene_ = root_->createSceneManager();

        Ogre::Camera *camera = scene_->createCamera("camera");
        camera->setNearClipDistance(0.1F);
        camera->setAutoAspectRatio(true);
        add(*camera).setPosition(0, 0, 3);
        window_->addViewport(camera)->setBackgroundColour(background);
    }

    Ogre::SceneManager &scene() const {
        return *scene_;
    }

    Ogre::SceneNode &add(Ogre::MovableObject &object) const {
        Ogre::SceneNode *node = scene_->getRootSceneNode()->createChildSceneNode();
        node->attachObject(&object);
        return *node;
    }

    static Ogre::MaterialPtr material(const Ogre::String &name) {
        return Ogre::MaterialManager::getSingleton().create(name, Ogre::RGN_DEFAULT);
    }

    void draw() const {
        root_->renderOneFrame();
    }

    // Draws once more without swapping, because a swap leaves the back buffer undefined.
    Ogre::Image picture() const {
        Ogre::Image image(Ogre::PF_BYTE_RGB, window_->getWidth(), window_->getHeight());
        const Ogre::PixelBox pixels = image.getPixelBox();
        window_->update(false);
        window_->copyContentsToMemory(pixels, pixels);
        return image;
    }

  private:
    void open_window(unsigned width, unsigned height) {
        root_->loadPlugin(OGRE_PLUGIN_FOLDER "/RenderSystem_GL");
        root_->setRenderSystem(root_->getAvailableRenderers().at(0));
        root_->initialise(false);
        const Ogre::NameValuePairList settings{{"vsync", "true"}};
        window_ = root_->createRenderWindow("dynmesh in Ogre", width, height, false, &settings);
    }

    Ogre::LogManager logs_;
    std::unique_ptr<Ogre::Root> root_;
    Ogre::RenderWindow *window_ = nullptr;
    Ogre::SceneManager *scene_;
};

#endif
