#include "shape.h"

#include "image.h"
#include "import.h"
#include "support.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <stb_image.h>
#include <stdlib.h>

uint32_t shape_add_vertex(shape *self, shape_vertex corner) {
    buffer_append(&self->vertices, &corner, sizeof corner);
    return (uint32_t)(self->vertices.size / sizeof corner) - 1;
}

void shape_add_triangle(shape *self, uint32_t a, uint32_t b, uint32_t c) {
    buffer_append(&self->indices, (uint32_t[]){a, b, c}, 3 * sizeof a);
}

void shape_paint(shape *self, uint32_t tag) {
    dynmesh_submesh part = {.first = self->painted,
                            .count = (uint32_t)(self->indices.size / 4) - self->painted,
                            .tag = tag};
    self->painted += part.count;
    buffer_append(&self->submeshes, &part, sizeof part);
}

dynmesh_mesh *shape_finish(shape *self) {
    dynmesh_desc desc = {
        .layout = {.strides = {sizeof(shape_vertex)},
                   .index_format = DYNMESH_INDEX_32,
                   .attributes = {{DYNMESH_NORMAL, .offset = offsetof(shape_vertex, normal)},
                                  {DYNMESH_TEXCOORD, .offset = offsetof(shape_vertex, uv)}}},
        .vertices = {self->vertices.bytes},
        .vertex_count = (uint32_t)(self->vertices.size / sizeof(shape_vertex)),
        .indices = self->indices.bytes,
        .index_count = (uint32_t)(self->indices.size / 4),
        .submeshes = (const void *)self->submeshes.bytes,
        .submesh_count = (uint32_t)(self->submeshes.size / sizeof(dynmesh_submesh)),
    };
    dynmesh_mesh *mesh;
    dynmesh_error error;
    if (dynmesh_create(&desc, &mesh, &error) != DYNMESH_OK) {
        complain("%s", error.message);
    }
    free(self->vertices.bytes);
    free(self->indices.bytes);
    free(self->submeshes.bytes);
    return mesh;
}

void shape_set_texture(GLuint texture, int width, int height, const void *pixels) {
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
}

// ---- A model file ------------------------------------------------------------------------------

static void add_node(shape *self, const shape_place *place, const struct aiScene *file,
                     const struct aiNode *node, struct aiMatrix4x4 transform) {
    aiMultiplyMatrix4(&transform, &node->mTransformation);
    struct aiMatrix3x3 turn;
    aiMatrix3FromMatrix4(&turn, &transform);
    int mirrored = aiMatrix3Determinant(&turn) < 0;
    aiMatrix3Inverse(&turn);
    aiTransposeMatrix3(&turn);
    for (unsigned m = 0; m < node->mNumMeshes; m++) {
        const struct aiMesh *mesh = file->mMeshes[node->mMeshes[m]];
        if (mesh->mNumFaces == 0 || mesh->mFaces[0].mNumIndices != 3) {
            continue;
        }
        uint32_t base = (uint32_t)(self->vertices.size / sizeof(shape_vertex));
        for (unsigned v = 0; v < mesh->mNumVertices; v++) {
            struct aiVector3D p = mesh->mVertices[v], n = mesh->mNormals[v];
            struct aiVector3D uv = mesh->mTextureCoords[0] ? mesh->mTextureCoords[0][v] : p;
            aiTransformVecByMatrix4(&p, &transform);
            aiTransformVecByMatrix3(&n, &turn);
            vec3s normal = glms_vec3_normalize((vec3s){{n.x, n.y, n.z}});
            shape_add_vertex(self, (shape_vertex){{{p.x, p.y, p.z}}, normal, {uv.x, uv.y}});
        }
        for (unsigned f = 0; f < mesh->mNumFaces; f++) {
            const unsigned *at = mesh->mFaces[f].mIndices;
            shape_add_triangle(self, base + at[0], base + at[1 + mirrored],
                               base + at[2 - mirrored]);
        }
        shape_paint(self, place->first_tag + mesh->mMaterialIndex % place->tag_count);
    }
    for (unsigned i = 0; i < node->mNumChildren; i++) {
        add_node(self, place, file, node->mChildren[i], transform);
    }
}

static void fit(shape *self, vec3s to) {
    shape_vertex *all = (void *)self->vertices.bytes;
    size_t count = self->vertices.size / sizeof *all;
    vec3s low = all[0].position, high = low;
    for (size_t i = 0; i < count; i++) {
        low = glms_vec3_minv(low, all[i].position);
        high = glms_vec3_maxv(high, all[i].position);
    }
    float scale = 1 / fmaxf(glms_vec3_max(glms_vec3_sub(high, low)), FLT_MIN);
    vec3s foot = {{(low.x + high.x) / 2, low.y, (low.z + high.z) / 2}};
    for (size_t i = 0; i < count; i++) {
        all[i].position = glms_vec3_muladds(glms_vec3_sub(all[i].position, foot), scale, to);
    }
}

// Its colour texture, or else its colour.
static void load_material(GLuint texture, const struct aiScene *file, unsigned number,
                          const char *path) {
    const struct aiMaterial *material = file->mMaterials[number];
    struct aiColor4D color = {0.6F, 0.6F, 0.6F, 1};
    aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &color);
    uint8_t plain[4] = {(uint8_t)(255 * glm_clamp_zo(color.r)),
                        (uint8_t)(255 * glm_clamp_zo(color.g)),
                        (uint8_t)(255 * glm_clamp_zo(color.b))};
    shape_set_texture(texture, 1, 1, plain);
    struct aiString link;
    buffer image;
    if (aiGetMaterialString(material, AI_MATKEY_TEXTURE_DIFFUSE(0), &link) == aiReturn_SUCCESS &&
        image_read(file, path, link.data, &image)) {
        int width, height;
        unsigned char *pixels = image_decode(&image, &width, &height);
        if (pixels != NULL) {
            shape_set_texture(texture, width, height, pixels);
        }
        stbi_image_free(pixels);
        free(image.bytes);
    }
}

dynmesh_mesh *shape_load(const char *path, const shape_place *place) {
    const struct aiScene *file = import_scene(path);
    if (file == NULL) {
        return NULL;
    }
    for (unsigned i = 0; i < file->mNumMaterials && i < place->tag_count; i++) {
        load_material(place->textures[place->first_tag + i], file, i, path);
    }
    shape made = {0};
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    add_node(&made, place, file, file->mRootNode, identity);
    import_release(file);
    if (made.vertices.size == 0) {
        complain("'%s' has no triangles", path);
        return NULL;
    }
    fit(&made, place->foot);
    return shape_finish(&made);
}
