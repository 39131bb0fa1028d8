#include "geometry.h"

#include "harness.h"

#ifdef BENCH_HAS_ASSIMP

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static geometry copy_model(const struct aiMesh *model) {
    geometry g = {.stride = 12, .vertex_count = model->mNumVertices};
    g.vertices = bench_allocate(geometry_vertex_bytes(&g));
    memcpy(g.vertices, model->mVertices, geometry_vertex_bytes(&g));
    g.indices = bench_allocate(sizeof(uint32_t) * 3 * model->mNumFaces);
    for (unsigned face = 0; face < model->mNumFaces; face++) {
        bench_require(model->mFaces[face].mNumIndices == 3);
        for (int corner = 0; corner < 3; corner++) {
            g.indices[g.index_count++] = model->mFaces[face].mIndices[corner];
        }
    }
    return g;
}

const char *geometry_bunny(geometry *bunny) {
    const char *path = getenv("DYNMESH_BUNNY");
    path = path ? path : "/usr/share/glmark2/models/bunny.obj";
    FILE *file = fopen(path, "r");
    if (!file) {
        return "no bunny.obj: install glmark2-data, or set DYNMESH_BUNNY to its path";
    }
    fclose(file);
    const struct aiScene *scene = aiImportFile(path, aiProcess_JoinIdenticalVertices);
    if (!scene || scene->mNumMeshes != 1) {
        bench_fail("%s is not a model of one mesh. %s", path, aiGetErrorString());
    }
    *bunny = copy_model(scene->mMeshes[0]);
    aiReleaseImport(scene);
    return NULL;
}

#else

const char *geometry_bunny(geometry *bunny) {
    (void)bunny;
    return "built without assimp, which loads bunny.obj";
}

#endif
