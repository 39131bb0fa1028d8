#include "import.h"

#include "support.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// Asked first because assimp does not say why it cannot open a file.
static bool can_read(const char *path) {
    FILE *file = fopen(path, "rb");
    bool has_bytes = file != NULL && fgetc(file) != EOF;
    if (!has_bytes) {
        bool empty = file != NULL && feof(file);
        complain("cannot read '%s': %s", path, empty ? "the file is empty" : strerror(errno));
    }
    if (file != NULL) {
        fclose(file);
    }
    return has_bytes;
}

static const struct aiScene *import(const char *path, unsigned steps) {
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_PP_RVC_FLAGS, aiComponent_BONEWEIGHTS);
    // Where a file has no normals, a sharper edge than this counts as hard.
    aiSetImportPropertyFloat(settings, AI_CONFIG_PP_GSN_MAX_SMOOTHING_ANGLE, 80);
    const struct aiScene *scene = aiImportFileExWithProperties(path, steps, NULL, settings);
    aiReleasePropertyStore(settings);
    if (scene == NULL) {
        complain("cannot read '%s': %s", path, aiGetErrorString());
    }
    return scene;
}

static bool has_usable_geometry(const struct aiScene *scene, const char *path) {
    bool has_vertices = false;
    for (unsigned m = 0; m < scene->mNumMeshes; m++) {
        const struct aiMesh *mesh = scene->mMeshes[m];
        has_vertices = has_vertices || mesh->mNumVertices > 0;
        for (unsigned v = 0; v < mesh->mNumVertices; v++) {
            struct aiVector3D p = mesh->mVertices[v];
            if (!isfinite(p.x) || !isfinite(p.y) || !isfinite(p.z)) {
                complain("'%s': mesh %u '%s' has a position that is not finite: (%g, %g, %g)", path,
                         m, mesh->mName.data, p.x, p.y, p.z);
                return false;
            }
        }
    }
    if (!has_vertices) {
        complain("'%s' has no geometry", path);
    }
    return has_vertices;
}

static bool is_point_cloud(const struct aiScene *scene) {
    for (unsigned m = 0; m < scene->mNumMeshes; m++) {
        if (scene->mMeshes[m]->mNumFaces > 0) {
            return false;
        }
    }
    return true;
}

// The file is first read as it is, because assimp's clean-up sorts by position, which a NaN upsets,
// and refuses a point cloud. It is then read again, since aiApplyPostProcessing crashes on failure.
const struct aiScene *import_scene(const char *path) {
    const struct aiScene *raw = can_read(path) ? import(path, 0) : NULL;
    bool usable = raw != NULL && has_usable_geometry(raw, path);
    if (usable && is_point_cloud(raw)) {
        return raw;
    }
    aiReleaseImport(raw);
    const unsigned clean_up = aiProcess_ValidateDataStructure | aiProcess_RemoveComponent |
                              aiProcess_Triangulate | aiProcess_SortByPType |
                              aiProcess_GenSmoothNormals | aiProcess_JoinIdenticalVertices;
    return usable ? import(path, clean_up) : NULL;
}

void import_release(const struct aiScene *scene) {
    aiReleaseImport(scene);
}
