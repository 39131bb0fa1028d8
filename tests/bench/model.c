#include "geometry.h"

#include "harness.h"

#ifdef BENCH_HAS_ASSIMP

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void append_part(geometry *g, const struct aiMesh *part) {
    memcpy(geometry_vertex(g, g->vertex_count), part->mVertices,
           (size_t)part->mNumVertices * g->stride);
    for (unsigned face = 0; face < part->mNumFaces; face++) {
        if (part->mFaces[face].mNumIndices != 3) {
            continue;
        }
        for (int corner = 0; corner < 3; corner++) {
            g->indices[g->index_count++] = g->vertex_count + part->mFaces[face].mIndices[corner];
        }
    }
    g->vertex_count += part->mNumVertices;
}

static geometry join_parts(const struct aiScene *scene) {
    size_t vertices = 0;
    size_t faces = 0;
    for (unsigned part = 0; part < scene->mNumMeshes; part++) {
        vertices += scene->mMeshes[part]->mNumVertices;
        faces += scene->mMeshes[part]->mNumFaces;
    }
    geometry g = {.stride = 12};
    g.vertices = bench_allocate(vertices * g.stride);
    g.indices = bench_allocate(sizeof(uint32_t) * 3 * faces);
    for (unsigned part = 0; part < scene->mNumMeshes; part++) {
        append_part(&g, scene->mMeshes[part]);
    }
    return g;
}

bool geometry_load(const char *path, geometry *model) {
    FILE *file = fopen(path, "r");
    if (!file) {
        return false;
    }
    fclose(file);
    const struct aiScene *scene =
        aiImportFile(path, aiProcess_JoinIdenticalVertices | aiProcess_Triangulate |
                               aiProcess_PreTransformVertices);
    if (!scene) {
        bench_fail("%s is not a model. %s", path, aiGetErrorString());
    }
    *model = join_parts(scene);
    aiReleaseImport(scene);
    return true;
}

const char *geometry_bunny(geometry *bunny) {
    const char *path = getenv("DYNMESH_BUNNY");
    if (!geometry_load(path ? path : "/usr/share/glmark2/models/bunny.obj", bunny)) {
        return "no bunny.obj: install glmark2-data, or set DYNMESH_BUNNY to its path";
    }
    return NULL;
}

#else

const char *geometry_bunny(geometry *bunny) {
    (void)bunny;
    return "built without assimp, which loads bunny.obj";
}

#endif
