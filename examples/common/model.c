#include "model.h"

#include "support.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A file may use one mesh in many places.
typedef struct placement {
    const struct aiMesh *mesh;
    struct aiMatrix4x4 transform;
} placement;

// ---- Importing ---------------------------------------------------------------------------------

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
    // Without these, vertices that differ only in them can be joined.
    aiSetImportPropertyInteger(settings, AI_CONFIG_PP_RVC_FLAGS,
                               aiComponent_TEXCOORDS | aiComponent_COLORS |
                                   aiComponent_TANGENTS_AND_BITANGENTS | aiComponent_BONEWEIGHTS);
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
static const struct aiScene *import_clean(const char *path) {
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

// ---- Placing -----------------------------------------------------------------------------------

// Returns `count` plus the placements at and under `node`. With no `list` it only counts.
static uint32_t place(const struct aiScene *scene, const struct aiNode *node,
                      struct aiMatrix4x4 transform, placement *list, uint32_t count) {
    aiMultiplyMatrix4(&transform, &node->mTransformation);
    for (unsigned i = 0; i < node->mNumMeshes; i++, count++) {
        if (list != NULL) {
            list[count] = (placement){scene->mMeshes[node->mMeshes[i]], transform};
        }
    }
    for (unsigned i = 0; i < node->mNumChildren; i++) {
        count = place(scene, node->mChildren[i], transform, list, count);
    }
    return count;
}

static void placed_position(const placement *placed, unsigned vertex, double xyz[3]) {
    const struct aiMatrix4x4 *m = &placed->transform;
    double x = placed->mesh->mVertices[vertex].x;
    double y = placed->mesh->mVertices[vertex].y;
    double z = placed->mesh->mVertices[vertex].z;
    xyz[0] = m->a1 * x + m->a2 * y + m->a3 * z + m->a4;
    xyz[1] = m->b1 * x + m->b2 * y + m->b3 * z + m->b4;
    xyz[2] = m->c1 * x + m->c2 * y + m->c3 * z + m->c4;
}

static model_fit fit_unit_sphere(const placement *list, uint32_t count) {
    double low[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    double high[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (uint32_t i = 0; i < count; i++) {
        for (unsigned v = 0; v < list[i].mesh->mNumVertices; v++) {
            double xyz[3];
            placed_position(&list[i], v, xyz);
            for (int axis = 0; axis < 3; axis++) {
                low[axis] = fmin(low[axis], xyz[axis]);
                high[axis] = fmax(high[axis], xyz[axis]);
            }
        }
    }
    model_fit result;
    double diagonal = 0;
    for (int axis = 0; axis < 3; axis++) {
        result.center[axis] = (low[axis] + high[axis]) / 2;
        diagonal = hypot(diagonal, high[axis] - low[axis]);
    }
    result.scale = diagonal > 0 ? 2 / diagonal : 1;
    return result;
}

// ---- Converting --------------------------------------------------------------------------------

static vec3s material_color(const struct aiScene *scene, unsigned material) {
    struct aiColor4D color = {0.6F, 0.6F, 0.6F, 1};
    if (material < scene->mNumMaterials) {
        aiGetMaterialColor(scene->mMaterials[material], AI_MATKEY_COLOR_DIFFUSE, &color);
    }
    return (vec3s){{color.r, color.g, color.b}};
}

static void convert_positions(const placement *placed, const model_fit *fitted, model_mesh *out) {
    out->vertex_count = placed->mesh->mNumVertices;
    out->positions = allocate(out->vertex_count, sizeof *out->positions);
    for (unsigned v = 0; v < out->vertex_count; v++) {
        double xyz[3];
        placed_position(placed, v, xyz);
        for (int axis = 0; axis < 3; axis++) {
            out->positions[v].raw[axis] =
                (float)((xyz[axis] - fitted->center[axis]) * fitted->scale);
        }
    }
}

static void convert_cloud(model_mesh *out) {
    out->primitive = DYNMESH_POINTS;
    out->indices = allocate(out->vertex_count, sizeof *out->indices);
    for (; out->index_count < out->vertex_count; out->index_count++) {
        out->indices[out->index_count] = out->index_count;
    }
}

// assimp has left each mesh with one kind of face.
static void convert_faces(const struct aiMesh *mesh, model_mesh *out) {
    unsigned corners = mesh->mFaces[0].mNumIndices;
    out->primitive = corners == 1   ? DYNMESH_POINTS
                     : corners == 2 ? DYNMESH_LINES
                                    : DYNMESH_TRIANGLES;
    out->indices = allocate(mesh->mNumFaces, corners * sizeof *out->indices);
    for (unsigned f = 0; f < mesh->mNumFaces; f++) {
        const struct aiFace *face = &mesh->mFaces[f];
        for (unsigned c = 0; c < corners && face->mNumIndices == corners; c++) {
            out->indices[out->index_count++] = face->mIndices[c];
        }
    }
}

static model convert(const struct aiScene *scene) {
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    uint32_t count = place(scene, scene->mRootNode, identity, NULL, 0);
    placement *list = allocate(count, sizeof *list);
    place(scene, scene->mRootNode, identity, list, 0);
    model_fit fitted = fit_unit_sphere(list, count);

    model_mesh *meshes = allocate(count, sizeof *meshes);
    for (uint32_t i = 0; i < count; i++) {
        const struct aiMesh *mesh = list[i].mesh;
        snprintf(meshes[i].name, sizeof meshes[i].name, "%.63s", mesh->mName.data);
        meshes[i].color = material_color(scene, mesh->mMaterialIndex);
        convert_positions(&list[i], &fitted, &meshes[i]);
        if (mesh->mNumFaces > 0) {
            convert_faces(mesh, &meshes[i]);
        } else {
            convert_cloud(&meshes[i]);
        }
    }
    free(list);
    return (model){meshes, count, fitted};
}

bool model_load(model *self, const char *path) {
    *self = (model){0};
    const struct aiScene *scene = import_clean(path);
    if (scene == NULL) {
        return false;
    }
    *self = convert(scene);
    aiReleaseImport(scene);
    if (self->mesh_count == 0) {
        complain("'%s' has no geometry in its scene", path);
        model_free(self);
        return false;
    }
    return true;
}

void model_free(model *self) {
    for (uint32_t i = 0; i < self->mesh_count; i++) {
        free(self->meshes[i].positions);
        free(self->meshes[i].indices);
    }
    free(self->meshes);
    *self = (model){0};
}
