#include "model.h"

#include "file.h"
#include "support.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stb_image.h>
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

static const struct aiScene *import(const char *path, unsigned steps, bool painted) {
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    // Without these, vertices that differ only in them can be joined.
    int unused = aiComponent_TANGENTS_AND_BITANGENTS | aiComponent_BONEWEIGHTS |
                 (painted ? 0 : aiComponent_TEXCOORDS | aiComponent_COLORS);
    aiSetImportPropertyInteger(settings, AI_CONFIG_PP_RVC_FLAGS, unused);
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
static const struct aiScene *import_clean(const char *path, bool painted) {
    const struct aiScene *raw = can_read(path) ? import(path, 0, painted) : NULL;
    bool usable = raw != NULL && has_usable_geometry(raw, path);
    if (usable && is_point_cloud(raw)) {
        return raw;
    }
    aiReleaseImport(raw);
    const unsigned clean_up = aiProcess_ValidateDataStructure | aiProcess_RemoveComponent |
                              aiProcess_Triangulate | aiProcess_SortByPType |
                              aiProcess_GenSmoothNormals | aiProcess_JoinIdenticalVertices;
    return usable ? import(path, clean_up, painted) : NULL;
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

// A transform that mirrors also turns the triangles inside out.
static void keep_fronts(const placement *placed, model_mesh *out) {
    struct aiMatrix3x3 linear;
    aiMatrix3FromMatrix4(&linear, &placed->transform);
    if (out->primitive == DYNMESH_TRIANGLES && aiMatrix3Determinant(&linear) < 0) {
        for (uint32_t i = 0; i < out->index_count; i += 3) {
            uint32_t first = out->indices[i];
            out->indices[i] = out->indices[i + 1];
            out->indices[i + 1] = first;
        }
    }
}

// ---- Painting ----------------------------------------------------------------------------------

typedef struct texture {
    stbi_uc *pixels; // sRGB, three bytes each, from the top row. NULL if the material has none.
    int width;
    int height;
    unsigned channel; // of texture coordinates
    enum aiTextureMapMode wrap[3];
} texture;

// `link` is relative to the model's folder, with escapes such as %20.
static bool read_linked(const char *path, const char *link, buffer *contents) {
    const char *slash = strrchr(path, '/');
    size_t length = slash != NULL ? (size_t)(slash + 1 - path) : 0;
    char *joined = allocate(length + strlen(link) + 1, 1);
    memcpy(joined, path, length);
    while (*link != '\0') {
        if (link[0] == '%' && isxdigit((unsigned char)link[1]) &&
            isxdigit((unsigned char)link[2])) {
            joined[length++] = (char)strtol((char[]){link[1], link[2], '\0'}, NULL, 16);
            link += 3;
        } else {
            joined[length++] = *link++;
        }
    }
    bool found = file_read(joined, contents);
    free(joined);
    return found;
}

static bool load_texture(const struct aiScene *scene, unsigned material, const char *path,
                         texture *out) {
    struct aiString link;
    if (material >= scene->mNumMaterials ||
        aiGetMaterialTexture(scene->mMaterials[material], aiTextureType_DIFFUSE, 0, &link, NULL,
                             &out->channel, NULL, NULL, out->wrap, NULL) != aiReturn_SUCCESS) {
        return true;
    }
    buffer contents = {0};
    // assimp names an embedded image by a star and its number, and gives its size as the width.
    unsigned long embedded = link.data[0] == '*' ? strtoul(link.data + 1, NULL, 10) : ULONG_MAX;
    if (embedded < scene->mNumTextures) {
        const struct aiTexture *image = scene->mTextures[embedded];
        buffer_append(&contents, image->pcData, image->mWidth);
    } else if (!read_linked(path, link.data, &contents)) {
        return false;
    }
    if (contents.size > 0 && contents.size <= INT_MAX) {
        out->pixels = stbi_load_from_memory(contents.bytes, (int)contents.size, &out->width,
                                            &out->height, NULL, 3);
    }
    free(contents.bytes);
    if (out->pixels == NULL) {
        complain("'%s': its texture '%s' is not a readable PNG or JPEG", path, link.data);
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
    const stbi_uc *texel = &image->pixels[3 * (row * (size_t)image->width + column)];
    vec3s color;
    for (int i = 0; i < 3; i++) {
        float value = (float)texel[i] / 255;
        color.raw[i] = value <= 0.04045F ? value / 12.92F : powf((value + 0.055F) / 1.055F, 2.4F);
    }
    return color;
}

static void paint_mesh(const struct aiMesh *mesh, const texture *image, model_mesh *out) {
    bool textured = image->pixels != NULL && image->channel < AI_MAX_NUMBER_OF_TEXTURECOORDS &&
                    mesh->mTextureCoords[image->channel] != NULL;
    out->colors = allocate(out->vertex_count, sizeof *out->colors);
    for (uint32_t v = 0; v < out->vertex_count; v++) {
        vec3s color = out->color;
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
                paint_mesh(list[i].mesh, &image, &out->meshes[i]);
            }
        }
        stbi_image_free(image.pixels);
    }
    return true;
}

// ---- Loading -----------------------------------------------------------------------------------

static bool convert(const struct aiScene *scene, const char *path, bool painted, model *out) {
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    uint32_t count = place(scene, scene->mRootNode, identity, NULL, 0);
    placement *list = allocate(count, sizeof *list);
    place(scene, scene->mRootNode, identity, list, 0);
    model_fit fitted = painted ? (model_fit){.scale = 1} : fit_unit_sphere(list, count);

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
        if (painted) {
            keep_fronts(&list[i], &meshes[i]);
        }
    }
    *out = (model){meshes, count, fitted};
    if (count == 0) {
        complain("'%s' has no geometry in its scene", path);
    }
    bool converted = count > 0 && (!painted || paint(scene, list, path, out));
    free(list);
    return converted;
}

static bool load(model *self, const char *path, bool painted) {
    *self = (model){0};
    const struct aiScene *scene = import_clean(path, painted);
    if (scene == NULL) {
        return false;
    }
    bool converted = convert(scene, path, painted, self);
    aiReleaseImport(scene);
    if (!converted) {
        model_free(self);
    }
    return converted;
}

bool model_load(model *self, const char *path) {
    return load(self, path, false);
}

bool model_load_painted(model *self, const char *path) {
    return load(self, path, true);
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
