// Model files as people save them. Each holds the same tetrahedron, or is refused with its cause.
#include "support/test.h"

#include "../sandbox/complaints.h"
#include "import.h"

#include <assimp/material.h>
#include <assimp/scene.h>
#include <dirent.h>
#include <math.h>

static const float corners[4][3] = {{0, 0, 0}, {0.5F, 0, 0}, {0, 0.25F, 0}, {0, 0, -0.75F}};
static const uint16_t faces[4][3] = {{0, 1, 2}, {0, 3, 1}, {0, 2, 3}, {1, 3, 2}};

#define OBJ_VERTICES "v 0 0 0\nv 0.5 0 0\nv 0 0.25 0\nv 0 0 -0.75\n"
#define OBJ_FACES "f 1 2 3\nf 1 4 2\nf 1 3 4\nf 2 4 3\n"
#define PLY_ELEMENTS                                                                               \
    "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"                     \
    "element face 4\nproperty list uchar ushort vertex_indices\nend_header\n"
#define PLY_HEADER "ply\nformat ascii 1.0\n" PLY_ELEMENTS
#define PLY_VERTICES "0 0 0\n0.5 0 0\n0 0.25 0\n0 0 -0.75\n"
#define PLY_FACES "3 0 1 2\n3 0 3 1\n3 0 2 3\n3 1 3 2\n"
#define BOM "\xEF\xBB\xBF"

static const struct aiScene *scene;

static int clean_up(void **state) {
    (void)state;
    import_release(scene);
    scene = NULL;
    DIR *folder = opendir(".");
    for (struct dirent *file; folder != NULL && (file = readdir(folder)) != NULL;) {
        unlinkat(dirfd(folder), file->d_name, 0);
    }
    return folder != NULL ? closedir(folder) : -1;
}

static const char *put(const char *path, const char *mode, const void *bytes, size_t size) {
    FILE *file = fopen(path, mode);
    require(file != NULL);
    require(fwrite(bytes, 1, size, file) == size);
    require(fclose(file) == 0);
    return path;
}

static const char *text_file(const char *path, const char *text) {
    return put(path, "wb", text, strlen(text));
}

static const struct aiMesh *load(const char *path) {
    import_release(scene);
    scene = import_scene(path);
    require(scene != NULL && scene->mNumMeshes == 1);
    return scene->mMeshes[0];
}

static const struct aiMesh *require_tetrahedron(const char *path) {
    const struct aiMesh *mesh = load(path);
    assert_int_equal(mesh->mNumFaces, 4);
    require(mesh->mNormals != NULL);
    for (int f = 0; f < 4; f++) {
        assert_int_equal(mesh->mFaces[f].mNumIndices, 3);
        for (int c = 0; c < 3; c++) {
            struct aiVector3D p = mesh->mVertices[mesh->mFaces[f].mIndices[c]];
            const float *right = corners[faces[f][c]];
            require(fabsf(p.x - right[0]) + fabsf(p.y - right[1]) + fabsf(p.z - right[2]) < 1e-4F);
        }
    }
    return mesh;
}

static void require_refusal(const char *path, const char *cause) {
    complaints heard;
    complaints_begin(&heard);
    const struct aiScene *loaded = import_scene(path);
    complaints_end(&heard);
    require(loaded == NULL);
    assert_complained(heard, path);
    assert_complained(heard, cause);
}

// ---- OBJ ---------------------------------------------------------------------------------------

TEST(an_obj_loads_however_it_is_laid_out) {
    static const char *const forms[] = {
        BOM OBJ_VERTICES "v 9 9 9\n" OBJ_FACES,
        "v 0 0 0\n\tv 0.5 0 0\nv\t0  0.25 0 \nv 0 0 -0.75\n  f 1 2 3\nf 1 4 2\n f 1 3 4\nf 2 4 3",
        "v 0 0 0\nv .5 .0 .0\nv 0. +.25 0\nv 0 0 -.075e1\n" OBJ_FACES,
        "v 0 0 0 # 1 2 3\nv 0.5 0 0#x\nv 0 0.25 0\nv 0 0 -0.75\n"
        "f 1 2 3 # 4\nf 1 4 2 #3\nf 1 3 4\nf 2 4 3\n",
        "v 0 0 0\rv 0.5 0 0\r\nv 0 0.25 0\rv 0 0 -0.75\r" OBJ_FACES,
        "# from C:\\models\\\n" OBJ_VERTICES "f 1 2 \\\r\n  3\nf 1 4 2\nf 1 3 4\nf -3 -1 -2\n",
        "v 0 0 0\nv 0,5 0 0\nv 0 0,25 0\nv 0 0 -0,75\n" OBJ_FACES,
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        require_tetrahedron(text_file("shape.OBJ", forms[i]));
    }
}

TEST(an_obj_keeps_colours_that_have_four_parts) {
    const struct aiMesh *mesh = require_tetrahedron(
        text_file("shape.obj", "v 0 0 0 0 0.5 1 1\nv 0.5 0 0 0 0.5 1 1\nv 0 0.25 0 0 0.5 1 1\n"
                               "v 0 0 -0.75 0 0.5 1 1\n" OBJ_FACES));
    require(mesh->mColors[0] != NULL);
    struct aiColor4D color = mesh->mColors[0][0];
    require(color.r == 0 && color.g == 0.5F && color.b == 1);
}

TEST(a_material_library_loads_however_it_is_laid_out) {
    text_file("shape.obj", "mtllib my paints.mtl\n" OBJ_VERTICES "usemtl Paint #1 # a\n" OBJ_FACES);
    text_file("my paints.mtl",
              BOM "newmtl Paint #1\r\n  Kd .25 .5 1 # blue\r\n  newmtl Paint #2\r\nKd 1 0 0");
    const struct aiMesh *mesh = require_tetrahedron("shape.obj");
    struct aiColor4D color = {0};
    aiGetMaterialColor(scene->mMaterials[mesh->mMaterialIndex], AI_MATKEY_COLOR_DIFFUSE, &color);
    require(color.r == 0.25F && color.g == 0.5F && color.b == 1);
    text_file("my paints.mtl", "# no materials\n");
    require_tetrahedron("shape.obj");
}

TEST(an_obj_line_that_would_be_skipped_is_quoted) {
    require_refusal(text_file("a.obj", "v 1 2\n" OBJ_VERTICES OBJ_FACES), "\"v 1 2\" should have");
    require_refusal(text_file("a.obj", "v 1 x 3\n" OBJ_VERTICES OBJ_FACES), "\"v 1 x 3\"");
    require_refusal(text_file("a.obj", OBJ_VERTICES "f 1 2 c\n"), "\"f 1 2 c\"");
    require_refusal(put("a.obj", "wb", "\xFF\xFEv\0 \0", 6), "save it as UTF-8");
}

TEST(a_point_cloud_loads) {
    const struct aiMesh *mesh = load(text_file("cloud.obj", BOM OBJ_VERTICES));
    assert_int_equal(mesh->mNumVertices, 4);
    assert_memory_equal(mesh->mVertices, corners, sizeof corners);
}

// ---- PLY and STL -------------------------------------------------------------------------------

TEST(a_text_ply_loads_if_all_of_it_is_there) {
    require_tetrahedron(text_file("a.ply", BOM PLY_HEADER "\n \n\n" PLY_VERTICES "\n\n" PLY_FACES));
    require_refusal(text_file("a.ply", PLY_HEADER PLY_VERTICES "3 0 1 2\n"), "1 of its 4 face");
    require_refusal(text_file("a.ply", PLY_HEADER "0 0 0\n0.5 0\n0 1 0\n0 0 1\n" PLY_FACES),
                    "\"0.5 0\" should have the 3 values");
}

TEST(a_binary_ply_may_start_with_the_byte_of_a_line_ending) {
    text_file("a.ply", "ply\nformat binary_little_endian 1.0\n" PLY_ELEMENTS "\n");
    put("a.ply", "ab", (const char *)corners + 1, sizeof corners - 1);
    for (int f = 0; f < 4; f++) {
        put("a.ply", "ab", "\3", 1);
        put("a.ply", "ab", faces[f], sizeof faces[f]);
    }
    require_tetrahedron("a.ply");
}

TEST(a_text_stl_may_be_in_capitals_after_a_blank_line) {
    FILE *file = fopen(text_file("a.stl", "\r\nSOLID A\r\n"), "ab");
    require(file != NULL);
    for (int f = 0; f < 4; f++) {
        fputs("FACET NORMAL 0 0 1\nOUTER LOOP\n", file);
        for (int c = 0; c < 3; c++) {
            const float *p = corners[faces[f][c]];
            fprintf(file, "VERTEX %E %E %E\n", p[0], p[1], p[2]);
        }
        fputs("ENDLOOP\nENDFACET\n", file);
    }
    fputs("ENDSOLID A\n", file);
    require(fclose(file) == 0);
    require_tetrahedron("a.stl");
}

TEST(a_binary_stl_may_be_padded_but_not_cut_short) {
    unsigned char bytes[84 + 4 * 50 + 2] = "solid, though binary";
    bytes[80] = 4;
    for (size_t f = 0; f < 4; f++) {
        for (size_t c = 0; c < 3; c++) {
            memcpy(&bytes[84 + 50 * f + 12 * (c + 1)], corners[faces[f][c]], 12);
        }
    }
    require_tetrahedron(put("a.stl", "wb", bytes, sizeof bytes));
    require_refusal(put("a.stl", "wb", bytes, sizeof bytes - 9), "promises 4 triangles and has 3");
}

// ---- glTF --------------------------------------------------------------------------------------

// Positions are normalized shorts. Texture coordinates are normalized bytes, (1, 0.2) everywhere.
// The arguments are members of the document, its texture and that accessor, with ' for ".
static const char *gltf_file(const char *path, const char *top, const char *texture,
                             const char *uv) {
    int16_t positions[4][4] = {{0}};
    uint8_t uvs[4][4] = {{255, 51}, {255, 51}, {255, 51}, {255, 51}};
    for (int i = 0; i < 12; i++) {
        positions[i / 3][i % 3] = (int16_t)lroundf(corners[i / 3][i % 3] * 32767);
    }
    put("my shape.bin", "wb", positions, sizeof positions);
    put("my shape.bin", "ab", uvs, sizeof uvs);
    put("my shape.bin", "ab", faces, sizeof faces);
    char text[2048] = "";
    snprintf(text, sizeof text,
             "{%s'asset':{'version':'2.0'},'scene':0,'scenes':[{'nodes':[0]}],"
             "'nodes':[{'name':'top','children':[1]},{'name':'part','mesh':0,'scale':[2,2,2]}],"
             "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'TEXCOORD_0':1},"
             "'indices':2,'material':0}]}],'textures':[{'source':0}],"
             "'materials':[{'pbrMetallicRoughness':{'baseColorTexture':{%s'index':0}}}],"
             "'images':[{'uri':'data:image/png;base64,aW1hZ2Uh'}],"
             "'buffers':[{'uri':'my shape.bin','byteLength':72}],'bufferViews':["
             "{'buffer':0,'byteLength':32,'byteStride':8},"
             "{'buffer':0,'byteOffset':32,'byteLength':16,'byteStride':4},"
             "{'buffer':0,'byteOffset':48,'byteLength':24}],'accessors':["
             "{'bufferView':0,'componentType':5122,'normalized':true,'count':4,'type':'VEC3'},"
             "{'bufferView':1,'componentType':5121,'normalized':true,%s,'type':'VEC2'},"
             "{'bufferView':2,'componentType':5123,'count':12,'type':'SCALAR'}]}",
             top, texture, uv);
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;) {
        *quote = '"';
    }
    if (strstr(path, ".glb") == NULL) {
        return text_file(path, text);
    }
    uint32_t size = (uint32_t)strlen(text);
    for (; size % 4 != 0; size++) {
        text[size] = ' ';
    }
    const uint32_t header[] = {0x46546C67, 2, 20 + size, size, 0x4E4F534A};
    put(path, "wb", header, sizeof header);
    return put(path, "ab", text, size);
}

#define REQUIRES(name) "'extensionsUsed':[" name "],'extensionsRequired':[" name "],"

// assimp's v runs up from the bottom, and glTF's down from the top.
static void require_uv(const struct aiMesh *mesh, float u, float v) {
    require(mesh->mTextureCoords[0] != NULL);
    assert_float_equal(mesh->mTextureCoords[0][0].x, u, 1e-5F);
    assert_float_equal(mesh->mTextureCoords[0][0].y, 1 - v, 1e-5F);
}

TEST(a_quantized_gltf_loads_with_its_nodes_and_images) {
    static const char *const paths[] = {"a.gltf", "a.glb"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        gltf_file(paths[i], REQUIRES("'KHR_mesh_quantization'"), "", "'count':4");
        require_uv(require_tetrahedron(paths[i]), 1, 0.2F);
        assert_string_equal(scene->mRootNode->mName.data, "top");
        assert_string_equal(scene->mRootNode->mChildren[0]->mName.data, "part");
        require(scene->mRootNode->mChildren[0]->mTransformation.a1 == 2);
        require(scene->mNumTextures == 1 && scene->mTextures[0]->mWidth == 6);
        assert_memory_equal(scene->mTextures[0]->pcData, "image!", 6);
    }
}

TEST(a_sparse_accessor_of_integers_is_converted_too) {
    // The bytes of the first face serve again, as the index 0 and the value (2, 0).
    gltf_file("a.gltf", "", "",
              "'count':4,'sparse':{'count':1,'indices':{'bufferView':2,'componentType':5123},"
              "'values':{'bufferView':2,'byteOffset':4}}");
    const struct aiMesh *mesh = require_tetrahedron("a.gltf");
    require_uv(mesh, 2.0F / 255, 0);
    require(mesh->mTextureCoords[0][1].x == 1);
}

TEST(a_texture_transform_is_applied_to_the_coordinates_once) {
    const struct aiMesh *mesh = require_tetrahedron(
        gltf_file("a.gltf", REQUIRES("'KHR_mesh_quantization','KHR_texture_transform'"),
                  "'extensions':{'KHR_texture_transform':"
                  "{'scale':[2,5],'rotation':1.5707963,'offset':[0.5,3]}},",
                  "'count':4"));
    require_uv(mesh, 1.5F, 1); // scaled to (2, 1), turned to (1, -2), and then moved
    const struct aiMaterialProperty *left = NULL;
    aiGetMaterialProperty(scene->mMaterials[mesh->mMaterialIndex],
                          AI_MATKEY_UVTRANSFORM(aiTextureType_DIFFUSE, 0), &left);
    require(left == NULL);
}

TEST(a_gltf_is_refused_for_an_unsupported_extension_only_if_it_is_required) {
    require_refusal(gltf_file("a.gltf", REQUIRES("'EXT_meshopt_compression'"), "", "'count':4"),
                    "requires the glTF extension EXT_meshopt_compression");
    gltf_file("a.glb", REQUIRES("'ACME_folding'"), "", "'count':4");
    require(unlink("my shape.bin") == 0); // as when the extension supplies the data
    require_refusal("a.glb", "requires the glTF extension ACME_folding");
    require_tetrahedron(gltf_file("a.gltf", "'extensionsUsed':['ACME_folding'],", "", "'count':4"));
}

TEST(a_damaged_gltf_is_refused_with_the_cause) {
    require_refusal(gltf_file("a.gltf", "", "", "'count':5"), "past the end of buffer view 1");
    require_refusal(gltf_file("a.gltf", ",", "", "'count':4"), "parse error");
    gltf_file("a.gltf", "", "", "'count':4");
    require(unlink("my shape.bin") == 0);
    require_refusal("a.gltf", "my shape.bin");
}

#define CASE(name) cmocka_unit_test_teardown(name, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(an_obj_loads_however_it_is_laid_out),
        CASE(an_obj_keeps_colours_that_have_four_parts),
        CASE(a_material_library_loads_however_it_is_laid_out),
        CASE(an_obj_line_that_would_be_skipped_is_quoted),
        CASE(a_point_cloud_loads),
        CASE(a_text_ply_loads_if_all_of_it_is_there),
        CASE(a_binary_ply_may_start_with_the_byte_of_a_line_ending),
        CASE(a_text_stl_may_be_in_capitals_after_a_blank_line),
        CASE(a_binary_stl_may_be_padded_but_not_cut_short),
        CASE(a_quantized_gltf_loads_with_its_nodes_and_images),
        CASE(a_sparse_accessor_of_integers_is_converted_too),
        CASE(a_texture_transform_is_applied_to_the_coordinates_once),
        CASE(a_gltf_is_refused_for_an_unsupported_extension_only_if_it_is_required),
        CASE(a_damaged_gltf_is_refused_with_the_cause),
    };
    char scratch[] = "/tmp/examples-import-XXXXXX";
    if (mkdtemp(scratch) == NULL || chdir(scratch) != 0) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(scratch);
    return failures;
}
