extern "C" {
#include "import.h"
#include "support.h"
}

#include "import_gltf.hpp"
#include "import_text.hpp"

#include <algorithm>
#include <assimp/DefaultIOSystem.h>
#include <assimp/Importer.hpp>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>

namespace {

using open_file = std::unique_ptr<FILE, int (*)(FILE *)>;

// assimp does not say why it cannot open a file.
void require_readable(const char *path) {
    open_file file(fopen(path, "rb"), fclose);
    if (!file || fgetc(file.get()) == EOF) {
        throw std::runtime_error(file && feof(file.get()) ? "the file is empty" : strerror(errno));
    }
}

// Hands assimp the model, and the files that the model names, in a form that it reads correctly.
class prepared_files : public Assimp::DefaultIOSystem {
  public:
    // The bytes to read in place of the file's, or NULL for a format that needs no preparing.
    // Throws the cause if the file would be misread.
    const std::string *prepare(const std::string &path) {
        if (auto known = contents.find(path); known != contents.end()) {
            return &known->second;
        }
        std::string format = path.substr(path.rfind('.') + 1);
        std::transform(format.begin(), format.end(), format.begin(),
                       [](unsigned char letter) { return (char)tolower(letter); });
        bool is_gltf = format == "gltf" || format == "glb";
        if (!is_gltf && !has_text_form(format)) {
            return nullptr;
        }
        std::unique_ptr<Assimp::IOStream> file(DefaultIOSystem::Open(path.c_str(), "rb"));
        if (!file) {
            return nullptr;
        }
        std::string bytes(file->FileSize(), '\0');
        if (!bytes.empty() && file->Read(bytes.data(), bytes.size(), 1) != 1) {
            throw std::runtime_error("reading '" + path + "' stopped early");
        }
        tidy_text(format, bytes);
        if (is_gltf) {
            prepare_gltf(path, format == "glb", bytes);
        }
        return &(contents[path] = std::move(bytes));
    }

    Assimp::IOStream *Open(const char *path, const char *mode) override {
        const std::string *bytes = prepare(path);
        if (bytes == nullptr) {
            return DefaultIOSystem::Open(path, mode);
        }
        return new Assimp::MemoryIOStream((const uint8_t *)bytes->data(), bytes->size());
    }

  private:
    std::map<std::string, std::string> contents; // assimp opens a file several times
};

const aiScene &require_scene(const Assimp::Importer &importer) {
    if (importer.GetScene() == nullptr) {
        throw std::runtime_error(importer.GetErrorString());
    }
    return *importer.GetScene();
}

void require_geometry(const aiScene &scene) {
    bool has_vertices = false;
    for (unsigned m = 0; m < scene.mNumMeshes; m++) {
        const aiMesh &mesh = *scene.mMeshes[m];
        has_vertices = has_vertices || mesh.mNumVertices > 0;
        for (unsigned v = 0; v < mesh.mNumVertices; v++) {
            aiVector3D p = mesh.mVertices[v];
            if (!std::isfinite(p.x) || !std::isfinite(p.y) || !std::isfinite(p.z)) {
                char cause[256];
                snprintf(cause, sizeof cause,
                         "mesh %u '%.63s' has a position that is not finite: (%g, %g, %g)", m,
                         mesh.mName.data, p.x, p.y, p.z);
                throw std::runtime_error(cause);
            }
        }
    }
    if (!has_vertices) {
        throw std::runtime_error("it has no geometry");
    }
}

bool is_point_cloud(const aiScene &scene) {
    return std::none_of(scene.mMeshes, scene.mMeshes + scene.mNumMeshes,
                        [](const aiMesh *mesh) { return mesh->mNumFaces > 0; });
}

const aiScene *read_scene(const char *path) {
    require_readable(path);
    Assimp::Importer importer;
    auto *files = new prepared_files;
    importer.SetIOHandler(files); // which now owns it
    files->prepare(path);
    importer.SetPropertyInteger(AI_CONFIG_PP_RVC_FLAGS, aiComponent_BONEWEIGHTS);
    importer.SetPropertyFloat(AI_CONFIG_PP_GSN_MAX_SMOOTHING_ANGLE, 80);

    // The clean-up comes second because it sorts by position, which a NaN upsets, and because it
    // refuses a point cloud.
    importer.ReadFile(path, 0);
    require_geometry(require_scene(importer));
    if (!is_point_cloud(*importer.GetScene())) {
        importer.ApplyPostProcessing(aiProcess_ValidateDataStructure | aiProcess_RemoveComponent |
                                     aiProcess_Triangulate | aiProcess_SortByPType |
                                     aiProcess_GenSmoothNormals | aiProcess_JoinIdenticalVertices);
        require_scene(importer);
    }
    return importer.GetOrphanedScene();
}

} // namespace

const aiScene *import_scene(const char *path) {
    try {
        return read_scene(path);
    } catch (const std::exception &failure) {
        complain("cannot read '%s': %s", path, failure.what());
        return nullptr;
    }
}

void import_release(const aiScene *scene) {
    aiReleaseImport(scene);
}
