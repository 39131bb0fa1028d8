#include "model.h"

#include "image.h"
#include "import.h"
#include "support.h"

#include <assimp/cimport.h>
#include <assimp/material.h>
#include <assimp/scene.h>
#include <stb_image.h>
#include <stdlib.h>

// A file may use one mesh in many places.
typedef struct placement {
    const struct aiMesh *mesh;
    struct aiMatrix4x4 transform;
} placement;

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

// ---- Converting --------------------------------------------------------------------------------

static vec3s material_color(const struct aiScene *scene, unsigned material) {
    struct aiColor4D color = {0.6F, 0.6F, 0.6F, 1};
    if (material < scene->mNumMaterials) {
        aiGetMaterialColor(scene->mMaterials[material], AI_MATKEY_COLOR_DIFFUSE, &color);
    }
    return (vec3s){{color.r, color.g, color.b}};
}

static void convert_positions(const placement *placed, model_mesh *out) {
    out->vertex_count = placed->mesh->mNumVertices;
    out->positions = allocate(out->vertex_count, sizeof *out->positions);
    for (unsigned v = 0; v < out->vertex_count; v++) {
        double xyz[3];
        placed_position(placed, v, xyz);
        for (int axis = 0; axis < 3; axis++) {
            out->positions[v].raw[axis] = (float)xyz[axis];
        }
    }
}

static void convert_cloud(uint32_t count, model_mesh *out) {
    out->primitive = DYNMESH_POINTS;
    out->indices = allocate(count, sizeof *out->indices);
    for (; out->index_count < count; out->index_count++) {
        out->indices[out->index_count] = out->index_count;
    }
}

// assimp has left each mesh with one kind of face.
void model_convert_faces(const struct aiMesh *mesh, model_mesh *out) {
    out->index_count = 0;
    if (mesh->mNumFaces == 0) {
        convert_cloud(mesh->mNumVertices, out);
        return;
    }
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

void model_turn_triangles(uint32_t *indices, uint32_t index_count) {
    for (uint32_t i = 0; i < index_count; i += 3) {
        uint32_t first = indices[i];
        indices[i] = indices[i + 1];
        indices[i + 1] = first;
    }
}

static void keep_fronts(const placement *placed, model_mesh *out) {
    struct aiMatrix3x3 linear;
    aiMatrix3FromMatrix4(&linear, &placed->transform);
    if (out->primitive == DYNMESH_TRIANGLES && aiMatrix3Determinant(&linear) < 0) {
        model_turn_triangles(out->indices, out->index_count);
    }
}

// ---- Painting ----------------------------------------------------------------------------------

typedef struct texture {
    stbi_uc *pixels; // sRGB, four bytes each, from the top row. NULL if the material has none.
    int width;
    int height;
    unsigned channel; // of texture coordinates
    enum aiTextureMapMode wrap[3];
} texture;

static bool load_texture(const struct aiScene *scene, unsigned material, const char *path,
                         texture *out) {
    struct aiString link;
    if (material >= scene->mNumMaterials ||
        aiGetMaterialTexture(scene->mMaterials[material], aiTextureType_DIFFUSE, 0, &link, NULL,
                             &out->channel, NULL, NULL, out->wrap, NULL) != aiReturn_SUCCESS) {
        return true;
    }
    buffer contents;
    if (image_read(scene, path, link.data, &contents)) {
        out->pixels = image_decode(&contents, &out->width, &out->height);
        free(contents.bytes);
    }
    return out->pixels != NULL;
}

// A coordinate of exactly 1 is the far edge, since the face that ends there lies before it.
static size_t texel_at(float coordinate, enum aiTextureMapMode wrap, int count) {
    if (wrap == aiTextureMapMode_Mirror) {
        coordinate = fabsf(remainderf(coordinate, 2));
    } else if (wrap == aiTextureMapMode_Wrap && coordinate != 1) {
        coordinate -= floorf(coordinate);
    }
    return (size_t)fminf(fmaxf(coordinate * (float)count, 0), (float)(count - 1));
}

static vec3s sample(const texture *image, struct aiVector3D uv) {
    size_t column = texel_at(uv.x, image->wrap[0], image->width);
    size_t row = texel_at(1 - uv.y, image->wrap[1], image->height);
    const stbi_uc *texel = &image->pixels[4 * (row * (size_t)image->width + column)];
    vec3s color;
    for (int i = 0; i < 3; i++) {
        float value = (float)texel[i] / 255;
        color.raw[i] = value <= 0.04045F ? value / 12.92F : powf((value + 0.055F) / 1.055F, 2.4F);
    }
    return color;
}

static void paint_mesh(const struct aiMesh *mesh, vec3s base, const texture *image,
                       model_mesh *out) {
    bool textured = image->pixels != NULL && image->channel < AI_MAX_NUMBER_OF_TEXTURECOORDS &&
                    mesh->mTextureCoords[image->channel] != NULL;
    out->colors = allocate(out->vertex_count, sizeof *out->colors);
    for (uint32_t v = 0; v < out->vertex_count; v++) {
        vec3s color = base;
        if (mesh->mColors[0] != NULL) {
            struct aiColor4D own = mesh->mColors[0][v];
            color = glms_vec3_mul(color, (vec3s){{own.r, own.g, own.b}});
        }
        if (textured) {
            color = glms_vec3_mul(color, sample(image, mesh->mTextureCoords[image->channel][v]));
        }
        out->colors[v] = color;
    }
}

// Goes by material, so that each texture is decoded once however many meshes use it.
static bool paint(const struct aiScene *scene, const placement *list, const char *path,
                  model *out) {
    for (uint32_t first = 0; first < out->mesh_count; first++) {
        if (out->meshes[first].colors != NULL) {
            continue;
        }
        unsigned material = list[first].mesh->mMaterialIndex;
        texture image = {0};
        if (!load_texture(scene, material, path, &image)) {
            return false;
        }
        for (uint32_t i = first; i < out->mesh_count; i++) {
            if (list[i].mesh->mMaterialIndex == material) {
                paint_mesh(list[i].mesh, material_color(scene, material), &image, &out->meshes[i]);
            }
        }
        stbi_image_free(image.pixels);
    }
    return true;
}

// ---- Loading -----------------------------------------------------------------------------------

static bool convert(const struct aiScene *scene, const char *path, model *out) {
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    uint32_t count = place(scene, scene->mRootNode, identity, NULL, 0);
    placement *list = allocate(count, sizeof *list);
    place(scene, scene->mRootNode, identity, list, 0);

    model_mesh *meshes = allocate(count, sizeof *meshes);
    for (uint32_t i = 0; i < count; i++) {
        convert_positions(&list[i], &meshes[i]);
        model_convert_faces(list[i].mesh, &meshes[i]);
        keep_fronts(&list[i], &meshes[i]);
    }
    *out = (model){meshes, count};
    if (count == 0) {
        complain("'%s' has no geometry in its scene", path);
    }
    bool converted = count > 0 && paint(scene, list, path, out);
    free(list);
    return converted;
}

bool model_load_painted(model *self, const char *path) {
    *self = (model){0};
    const struct aiScene *scene = import_scene(path);
    if (scene == NULL) {
        return false;
    }
    bool converted = convert(scene, path, self);
    import_release(scene);
    if (!converted) {
        model_free(self);
    }
    return converted;
}

void model_free(model *self) {
    for (uint32_t i = 0; i < self->mesh_count; i++) {
        free(self->meshes[i].positions);
        free(self->meshes[i].indices);
        free(self->meshes[i].colors);
    }
    free(self->meshes);
    *self = (model){0};
}
