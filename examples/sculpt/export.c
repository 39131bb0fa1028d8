#include "export.h"

#include "file.h"
#include "support.h"

#include <assimp/cexport.h>
#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// assimp's name for the format, or NULL.
static const char *choose_format(const char *path) {
    const char *ending = strrchr(path, '.');
    if (ending != NULL && strcmp(ending, ".gltf") == 0) {
        return "gltf2";
    }
    return ending != NULL && strcmp(ending, ".glb") == 0 ? "glb2" : NULL;
}

bool export_knows_ending(const char *path) {
    return choose_format(path) != NULL;
}

// ---- Files -------------------------------------------------------------------------------------
//
// assimp does not notice a full disk, and writes over the earlier file as it goes. So it is given
// files in memory, which are put in place once it has finished.

enum { MOST_FILES = 2 };

typedef struct memory_file {
    struct aiFile base;
    char *path;
    buffer contents;
    size_t place;
} memory_file;

typedef struct memory_folder {
    struct aiFileIO base;
    memory_file files[MOST_FILES];
    int count;
} memory_folder;

static size_t write_file(struct aiFile *base, const char *bytes, size_t size, size_t count) {
    memory_file *file = (memory_file *)base;
    if (size * count > 0) {
        buffer_write(&file->contents, file->place, bytes, size * count);
        file->place += size * count;
    }
    return count;
}

static size_t tell_place(struct aiFile *base) {
    return ((memory_file *)base)->place;
}

static size_t tell_size(struct aiFile *base) {
    return ((memory_file *)base)->contents.size;
}

static enum aiReturn seek_file(struct aiFile *base, size_t offset, enum aiOrigin origin) {
    size_t start = origin == aiOrigin_END ? tell_size(base) : tell_place(base);
    ((memory_file *)base)->place = (origin == aiOrigin_SET ? 0 : start) + offset;
    return aiReturn_SUCCESS;
}

static void flush_file(struct aiFile *base) {
    (void)base;
}

static struct aiFile *open_file(struct aiFileIO *base, const char *path, const char *mode) {
    memory_folder *folder = (memory_folder *)base;
    if (mode[0] != 'w' || folder->count == MOST_FILES) {
        return NULL;
    }
    memory_file *file = &folder->files[folder->count++];
    file->base = (struct aiFile){
        .WriteProc = write_file,
        .TellProc = tell_place,
        .FileSizeProc = tell_size,
        .SeekProc = seek_file,
        .FlushProc = flush_file,
    };
    size_t size = strlen(path) + 1;
    file->path = memcpy(allocate(size, 1), path, size);
    return &file->base;
}

static void close_file(struct aiFileIO *base, struct aiFile *file) {
    (void)base;
    (void)file;
}

static bool write_files(const struct aiScene *converted, const char *path) {
    memory_folder folder = {.base = {.OpenProc = open_file, .CloseProc = close_file}};
    bool written =
        aiExportSceneEx(converted, choose_format(path), path, &folder.base, 0) == aiReturn_SUCCESS;
    if (!written) {
        complain("assimp cannot export '%s'", path);
    }
    // Backwards, so that the .bin is there before the .gltf that names it.
    while (folder.count > 0) {
        memory_file *file = &folder.files[--folder.count];
        written = written && file_replace(file->path, file->contents.bytes, file->contents.size);
        free(file->path);
        free(file->contents.bytes);
    }
    return written;
}

// ---- Converting --------------------------------------------------------------------------------

// One part, and all that assimp's structs point to.
typedef struct exported_part {
    struct aiMesh mesh;
    unsigned *indices;
    struct aiMaterial material;
    struct aiMaterialProperty color;
    struct aiMaterialProperty *properties[1];
    float rgba[4];
} exported_part;

static void set_text(struct aiString *text, const char *value) {
    text->length = (ai_uint32)snprintf(text->data, sizeof text->data, "%s", value);
}

static void convert_color(exported_part *out, vec3s color) {
    memcpy(out->rgba, color.raw, sizeof color.raw);
    out->rgba[3] = 1;
    out->color = (struct aiMaterialProperty){
        .mDataLength = sizeof out->rgba, .mType = aiPTI_Float, .mData = (char *)out->rgba};
    set_text(&out->color.mKey, "$clr.diffuse");
    out->properties[0] = &out->color;
    out->material = (struct aiMaterial){out->properties, 1, 1};
}

static void convert_vertices(struct aiMesh *out, const dynmesh_snapshot *now,
                             const model_fit *fit) {
    const vec3s *positions = now->vertices[POSITION_STREAM];
    out->mNumVertices = now->vertex_count;
    out->mVertices = allocate(now->vertex_count, sizeof *out->mVertices);
    for (uint32_t v = 0; v < now->vertex_count; v++) {
        out->mVertices[v] = (struct aiVector3D){
            (float)(positions[v].x / fit->scale + fit->center[0]),
            (float)(positions[v].y / fit->scale + fit->center[1]),
            (float)(positions[v].z / fit->scale + fit->center[2]),
        };
    }
    if (now->layout.primitive == DYNMESH_TRIANGLES) {
        const vec3s *normals = now->vertices[NORMAL_STREAM];
        out->mNormals = allocate(now->vertex_count, sizeof *out->mNormals);
        for (uint32_t v = 0; v < now->vertex_count; v++) {
            out->mNormals[v] = (struct aiVector3D){normals[v].x, normals[v].y, normals[v].z};
        }
    }
}

static void convert_faces(exported_part *out, const dynmesh_snapshot *now) {
    dynmesh_primitive primitive = now->layout.primitive;
    unsigned corners = primitive == DYNMESH_POINTS ? 1 : primitive == DYNMESH_LINES ? 2 : 3;
    out->indices = allocate(now->index_count, sizeof *out->indices);
    memcpy(out->indices, now->indices, now->index_count * sizeof *out->indices);
    out->mesh.mPrimitiveTypes = 1U << (corners - 1); // assimp has a bit for each corner count
    out->mesh.mNumFaces = now->index_count / corners;
    out->mesh.mFaces = allocate(out->mesh.mNumFaces, sizeof *out->mesh.mFaces);
    for (size_t f = 0; f < out->mesh.mNumFaces; f++) {
        out->mesh.mFaces[f] = (struct aiFace){corners, &out->indices[f * corners]};
    }
}

// Returns how many it made. glTF has no empty meshes.
static unsigned convert_parts(const scene *source, exported_part *out) {
    const dynmesh_snapshot **now = scene_acquire(source);
    unsigned count = 0;
    for (uint32_t i = 0; i < source->part_count; i++) {
        if (now[i]->index_count > 0) {
            convert_color(&out[count], source->parts[i].color);
            convert_vertices(&out[count].mesh, now[i], &source->fit);
            convert_faces(&out[count], now[i]);
            out[count].mesh.mMaterialIndex = count;
            count++;
        }
    }
    scene_release(source, now);
    return count;
}

static bool write_parts(exported_part *parts, unsigned count, const char *path) {
    struct aiNode root = {.mNumMeshes = count, .mMeshes = allocate(count, sizeof(unsigned))};
    set_text(&root.mName, "sculpture");
    aiIdentityMatrix4(&root.mTransformation);
    struct aiScene converted = {
        .mFlags = AI_SCENE_FLAGS_NON_VERBOSE_FORMAT, // faces share vertices
        .mRootNode = &root,
        .mNumMeshes = count,
        .mMeshes = allocate(count, sizeof(struct aiMesh *)),
        .mNumMaterials = count,
        .mMaterials = allocate(count, sizeof(struct aiMaterial *)),
    };
    for (unsigned i = 0; i < count; i++) {
        root.mMeshes[i] = i;
        converted.mMeshes[i] = &parts[i].mesh;
        converted.mMaterials[i] = &parts[i].material;
    }
    bool written = write_files(&converted, path);
    free(converted.mMaterials);
    free(converted.mMeshes);
    free(root.mMeshes);
    return written;
}

bool export_write(const scene *source, const char *path) {
    exported_part *parts = allocate(source->part_count, sizeof *parts);
    unsigned count = convert_parts(source, parts);
    bool written = write_parts(parts, count, path);
    for (unsigned i = 0; i < count; i++) {
        free(parts[i].mesh.mVertices);
        free(parts[i].mesh.mNormals);
        free(parts[i].mesh.mFaces);
        free(parts[i].indices);
    }
    free(parts);
    return written;
}
