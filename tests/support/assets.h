// Real models for tests and benchmarks, loaded through assimp. Depend on `assets_dep`, which is not
// found where assimp or the models (Debian's assimp-testmodels and glmark2-data) are missing.
#ifndef TESTS_SUPPORT_ASSETS_H
#define TESTS_SUPPORT_ASSETS_H

#include <dynmesh/dynmesh.h>

#ifdef __cplusplus
extern "C" {
#endif

// Smooth, with UV seams.
#define ASSET_DUCK ASSIMP_MODELS "/Collada/duck.dae"
// Several textured parts, with some triangles that have no area.
#define ASSET_SPIDER ASSIMP_MODELS "/OBJ/spider.obj"
// Many textured parts under transformed nodes.
#define ASSET_CLEAR_COAT ASSIMP_MODELS "/glTF2/ClearCoat-glTF/ClearCoatTest.gltf"
// A cube of 24 vertices.
#define ASSET_BOX ASSIMP_MODELS "/glTF2/BoxTextured-glTF-Binary/BoxTextured.glb"
// Machine parts that overlap, with hard edges and no UVs.
#define ASSET_ENGINE ASSIMP_MODELS "/glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb"
// A scan, with neither normals nor UVs.
#define ASSET_BUNNY GLMARK2_MODELS "/bunny.obj"

// To fill an array of paths.
#define ASSET_ALL ASSET_BOX, ASSET_SPIDER, ASSET_DUCK, ASSET_CLEAR_COAT, ASSET_ENGINE, ASSET_BUNNY

// What the file lacks is zero.
typedef struct asset_vertex {
    float position[3];
    float normal[3]; // attribute 0
    float uv[2];     // attribute 1
} asset_vertex;

typedef struct asset {
    dynmesh_desc desc; // ready for dynmesh_create; it holds the counts, and points at these arrays
    asset_vertex *vertices;
    uint32_t *indices;
    dynmesh_submesh *submeshes; // one for each mesh that a node shows, tagged with its material
    bool has_normals;           // in any of its meshes
    bool has_uvs;
} asset;

// Loads the triangles, with node transforms applied and the identical vertices of each mesh joined.
// If it cannot, it says why and ends the program.
asset asset_load(const char *path);
void asset_free(asset *model);

#ifdef __cplusplus
}
#endif

#endif
