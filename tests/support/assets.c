#include "assets.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *resized(void *memory, size_t count, size_t size) {
    void *moved = realloc(memory, (count + 1) * size);
    if (!moved) {
        (void)fprintf(stderr, "out of memory while loading a model\n");
        abort();
    }
    return moved;
}

static void add_vertices(asset *model, const struct aiMesh *mesh, const struct aiMatrix4x4 *world) {
    struct aiMatrix3x3 for_normals;
    aiMatrix3FromMatrix4(&for_normals, world);
    aiMatrix3Inverse(&for_normals);
    aiTransposeMatrix3(&for_normals);
    // An untransformed mesh keeps the file's normals to the bit.
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    bool moved = !aiMatrix4AreEqual(world, &identity);
    for (unsigned v = 0; v < mesh->mNumVertices; v++) {
        struct aiVector3D position = mesh->mVertices[v];
        struct aiVector3D none = {0, 0, 0};
        struct aiVector3D normal = mesh->mNormals ? mesh->mNormals[v] : none;
        struct aiVector3D uv = mesh->mTextureCoords[0] ? mesh->mTextureCoords[0][v] : none;
        if (moved) {
            aiTransformVecByMatrix4(&position, world);
            aiTransformVecByMatrix3(&normal, &for_normals);
            aiVector3NormalizeSafe(&normal);
        }
        model->vertices[model->desc.vertex_count++] = (asset_vertex){
            {position.x, position.y, position.z}, {normal.x, normal.y, normal.z}, {uv.x, uv.y}};
    }
    model->has_normals |= mesh->mNormals != NULL;
    model->has_uvs |= mesh->mTextureCoords[0] != NULL;
}

static void add_mesh(asset *model, const struct aiMesh *mesh, const struct aiMatrix4x4 *world) {
    dynmesh_desc *desc = &model->desc;
    model->vertices = resized(model->vertices, (size_t)desc->vertex_count + mesh->mNumVertices,
                              sizeof *model->vertices);
    model->indices = resized(model->indices, desc->index_count + (size_t)3 * mesh->mNumFaces,
                             sizeof *model->indices);
    model->submeshes = resized(model->submeshes, desc->submesh_count + 1, sizeof *model->submeshes);
    uint32_t first = desc->index_count;
    bool mirrored = aiMatrix4Determinant(world) < 0;
    for (unsigned f = 0; f < mesh->mNumFaces; f++) {
        const struct aiFace *face = &mesh->mFaces[f];
        for (unsigned k = 0; k < 3 && face->mNumIndices == 3; k++) {
            model->indices[desc->index_count++] =
                desc->vertex_count + face->mIndices[mirrored ? 2 - k : k];
        }
    }
    model->submeshes[desc->submesh_count++] = (dynmesh_submesh){
        .first = first, .count = desc->index_count - first, .tag = mesh->mMaterialIndex};
    add_vertices(model, mesh, world);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the file's nodes
static void add_node(asset *model, const struct aiScene *scene, const struct aiNode *node,
                     struct aiMatrix4x4 world) {
    aiMultiplyMatrix4(&world, &node->mTransformation);
    for (unsigned m = 0; m < node->mNumMeshes; m++) {
        add_mesh(model, scene->mMeshes[node->mMeshes[m]], &world);
    }
    for (unsigned child = 0; child < node->mNumChildren; child++) {
        add_node(model, scene, node->mChildren[child], world);
    }
}

asset asset_load(const char *path) {
    const struct aiScene *scene =
        aiImportFile(path, aiProcess_JoinIdenticalVertices | aiProcess_Triangulate);
    if (!scene) {
        (void)fprintf(stderr, "cannot load %s: %s\n", path, aiGetErrorString());
        abort();
    }
    asset model = {
        .desc.layout = {
            .strides = {sizeof(asset_vertex)},
            .index_format = DYNMESH_INDEX_32,
            .attributes = {{DYNMESH_NORMAL, DYNMESH_FLOAT32, 3, 0, offsetof(asset_vertex, normal)},
                           {DYNMESH_TEXCOORD, DYNMESH_FLOAT32, 2, 0, offsetof(asset_vertex, uv)}},
        }};
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    add_node(&model, scene, scene->mRootNode, identity);
    aiReleaseImport(scene);
    model.desc.vertices[0] = model.vertices;
    model.desc.indices = model.indices;
    model.desc.submeshes = model.submeshes;
    return model;
}

void asset_free(asset *model) {
    free(model->vertices);
    free(model->indices);
    free(model->submeshes);
    memset(model, 0, sizeof *model);
}
