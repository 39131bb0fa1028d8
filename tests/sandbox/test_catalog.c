// The generated models, and those from glTF files that the tests write.
#include "support/test.h"

#include "catalog.h"
#include "complaints.h"
#include "land.h"
#include "nature.h"

#include <dirent.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "props"

static catalog models;

static int clean_up(void **state) {
    (void)state;
    catalog_destroy(&models);
    DIR *folder = opendir(FOLDER);
    for (struct dirent *file; folder != NULL && (file = readdir(folder)) != NULL;) {
        unlinkat(dirfd(folder), file->d_name, 0);
    }
    return folder != NULL ? closedir(folder) : -1;
}

static void write_file(const char *name, const void *bytes, size_t size) {
    char path[128];
    snprintf(path, sizeof path, FOLDER "/%s", name);
    FILE *file = fopen(path, "wb");
    require(file != NULL);
    require(fwrite(bytes, 1, size, file) == size);
    require(fclose(file) == 0);
}

// Boxes are made by scaling one octahedron that reaches 1 each way. Its top vertex is half as
// green as the rest, and alone has the lower right texel of the texture.
static void write_octahedron(void) {
    const struct {
        float positions[18], colors[18], uvs[12];
        uint16_t indices[24];
    } data = {
        {1, 0, 0, 0, 0, -1, -1, 0, 0, 0, 0, 1, 0, -1, 0, 0, 1, 0},
        {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0.5F, 1},
        {0.2F, 0.2F, 0.2F, 0.2F, 0.2F, 0.2F, 0.2F, 0.2F, 1.2F, -0.8F, 0.8F, 0.8F},
        {0, 1, 5, 1, 2, 5, 2, 3, 5, 3, 0, 5, 1, 0, 4, 2, 1, 4, 3, 2, 4, 0, 3, 4},
    };
    write_file("shape.bin", &data, sizeof data);
}

// `nodes` has two nodes, and `image` is a link or NULL.
static void write_gltf(const char *name, const char *nodes, const char *image, int mode) {
    char text[2048];
    int size = snprintf(
        text, sizeof text,
        "{'asset':{'version':'2.0'},'scene':0,'scenes':[{'nodes':[0,1]}],'nodes':[%s],"
        "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'COLOR_0':1,'TEXCOORD_0':2},"
        "'indices':3,'material':0,'mode':%d}]}],"
        "'materials':[{'pbrMetallicRoughness':{'baseColorFactor':[0.5,1,1,1]%s}}],"
        "'textures':[{'source':0}],'images':[{'uri':'%s'}],"
        "'buffers':[{'uri':'shape.bin','byteLength':240}],"
        "'bufferViews':[{'buffer':0,'byteLength':240}],'accessors':["
        "{'bufferView':0,'componentType':5126,'count':6,'type':'VEC3'},"
        "{'bufferView':0,'byteOffset':72,'componentType':5126,'count':6,'type':'VEC3'},"
        "{'bufferView':0,'byteOffset':144,'componentType':5126,'count':6,'type':'VEC2'},"
        "{'bufferView':0,'byteOffset':192,'componentType':5123,'count':24,'type':'SCALAR'}]}",
        nodes, mode, image != NULL ? ",'baseColorTexture':{'index':0}" : "",
        image != NULL ? image : "unused.png");
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;) {
        *quote = '"';
    }
    write_octahedron();
    write_file(name, text, (size_t)size);
}

enum { LINES = 1, TRIANGLES = 4 }; // glTF's modes

static void write_sized(const char *name, float x, float y, float z) {
    char nodes[128];
    snprintf(nodes, sizeof nodes, "{'mesh':0,'scale':[%g,%g,%g],'translation':[3,5,-7]},{}", x / 2,
             y / 2, z / 2);
    write_gltf(name, nodes, NULL, TRIANGLES);
}

static const prop_model *named(const char *name) {
    const prop_model *found = &models.models[catalog_find(&models, prop_kind(name))];
    assert_string_equal(found->name, name);
    return found;
}

static void require_box(dynmesh_bounds actual, dynmesh_bounds expected) {
    for (int axis = 0; axis < 3; axis++) {
        assert_float_equal(actual.min[axis], expected.min[axis], 0.001F);
        assert_float_equal(actual.max[axis], expected.max[axis], 0.001F);
    }
}

// Its faces enclose a volume, fronts outwards, and its normals follow them. Returns their count.
static uint32_t require_outward(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const prop_vertex *vertices = now->vertices[0];
    const uint32_t *indices = now->indices;
    uint32_t count = now->index_count / 3;
    float volume = 0;
    float agreement = 0;
    for (uint32_t i = 0; i < now->index_count; i += 3) {
        vec3s a = vertices[indices[i]].position;
        vec3s face = glms_vec3_cross(glms_vec3_sub(vertices[indices[i + 1]].position, a),
                                     glms_vec3_sub(vertices[indices[i + 2]].position, a));
        volume += glms_vec3_dot(a, face) / 6;
        agreement += glms_vec3_dot(glms_vec3_normalize(face), vertices[indices[i]].normal);
    }
    dynmesh_release(now);
    require(volume > 0.1F && agreement > 0.5F * (float)count);
    return count;
}

static void require_refusal(const char *folder, const char *cause) {
    complaints heard;
    complaints_begin(&heard);
    bool created = catalog_create(&models, folder);
    complaints_end(&heard);
    require(!created);
    assert_complained(heard, cause);
    assert_complained(heard, folder);
    clean_up(NULL);
}

// Adds a good file, which must still load. Returns how many models there then were.
static uint32_t require_skipped(const char *cause, const char *culprit) {
    write_sized("rock.gltf", 3, 2, 1);
    complaints heard;
    complaints_begin(&heard);
    bool created = catalog_create(&models, FOLDER);
    complaints_end(&heard);
    require(created);
    assert_complained(heard, cause);
    char skipped[128];
    snprintf(skipped, sizeof skipped, "Skipped the prop '" FOLDER "/%s'", culprit);
    assert_complained(heard, skipped);
    require_box(named("rock")->bounds, (dynmesh_bounds){{-1.5F, 0, -0.5F}, {1.5F, 2, 0.5F}});
    uint32_t count = models.count;
    clean_up(NULL);
    return count;
}

TEST(generated_models_are_light_face_outwards_and_reach_below_the_ground) {
    require(catalog_create(&models, NULL));
    for (uint32_t i = 0; i < models.count; i++) {
        const prop_model *item = &models.models[i];
        assert_in_range(require_outward(item->mesh), 100, 600);
        assert_in_range(require_outward(item->far_mesh), 12, 72);
        const dynmesh_snapshot *near = dynmesh_acquire(item->mesh);
        const dynmesh_snapshot *far = dynmesh_acquire(item->far_mesh);
        require_box(item->bounds, near->bounds);
        require(fabsf(far->bounds.max[1] / near->bounds.max[1] - 1) < 0.2F);
        dynmesh_release(near);
        dynmesh_release(far);
        require(item->bounds.min[1] < 0);
        require(item->leans == (item->category != CLASS_TREE));
        if (item->category == CLASS_TREE) {
            require(item->solid.max[0] - item->solid.min[0] < 1.2F);
            require(item->solid.max[1] == item->bounds.max[1]);
        } else {
            require_box(item->solid, item->bounds);
        }
    }
    require(named("pine")->category == CLASS_TREE && named("oak")->category == CLASS_TREE);
    require(named("rock")->category == CLASS_ROCK && named("bush")->category == CLASS_BUSH);
    require(named("log")->category == CLASS_LOG);
    require(named("log")->bounds.max[0] > 3 * named("log")->bounds.max[2]);
}

TEST(the_land_uses_every_generated_model_and_an_unknown_kind_is_a_rock) {
    static prop props[MAX_PROPS];
    require(catalog_create(&models, NULL));
    uint64_t used = 0;
    for (int i = 0; i < 400; i++) {
        for (uint32_t p = land_props((tile){i % 20 - 10, i / 20 - 10}, props); p-- > 0;) {
            uint32_t place = catalog_find(&models, props[p].kind);
            require(models.models[place].kind == props[p].kind);
            used |= 1ULL << place;
        }
    }
    assert_int_equal(used, (1ULL << models.count) - 1);
    assert_string_equal(models.models[catalog_find(&models, prop_kind("teapot"))].name, "rock");
}

TEST(files_follow_the_generated_models_by_name_or_replace_their_namesake) {
    require(catalog_create(&models, NULL));
    uint32_t generated = models.count;
    uint32_t oak = catalog_find(&models, prop_kind("oak"));
    catalog_destroy(&models);
    write_sized("b.gltf", 1, 1, 1);
    write_sized("c.GLTF", 1, 1, 1);
    write_sized("oak.gltf", 2, 6, 2);
    write_sized("a.gltf", 1, 1, 1);
    write_file("._a.gltf", "junk", 4);
    require(catalog_create(&models, FOLDER));
    assert_int_equal(models.count, generated + 3);
    assert_string_equal(models.models[generated].name, "a");
    assert_string_equal(models.models[generated + 2].name, "c");
    require(named("oak") == &models.models[oak] && named("oak")->far_mesh == NULL);
    require_box(named("oak")->bounds, (dynmesh_bounds){{-1, 0, -1}, {1, 6, 1}});
}

TEST(the_class_comes_from_the_name_or_else_the_proportions) {
    static const struct {
        const char *name;
        float size[3];
        prop_class category;
        bool leans;
    } cases[] = {
        {"TallTree02", {1, 1, 1}, CLASS_TREE, false},
        {"stone_pine", {1, 1, 1}, CLASS_TREE, false},
        {"pine-logs", {1, 1, 1}, CLASS_LOG, true},
        {"BUSHES", {1, 5, 1}, CLASS_BUSH, true},
        {"upright stone", {1, 5, 1}, CLASS_ROCK, false},
        {"leaning_palm", {1, 1, 1}, CLASS_TREE, true},
        {"street_logo", {1, 1, 1}, CLASS_ROCK, true},
        {"rocket", {1, 5, 1}, CLASS_TREE, false},
        {"beam", {1, 1, 4}, CLASS_LOG, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char file[64];
        snprintf(file, sizeof file, "%s.gltf", cases[i].name);
        write_sized(file, cases[i].size[0], cases[i].size[1], cases[i].size[2]);
    }
    require(catalog_create(&models, FOLDER));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const prop_model *item = named(cases[i].name);
        if (item->category != cases[i].category || item->leans != cases[i].leans) {
            FAIL("%s has class %d and leans %d", item->name, item->category, item->leans);
        }
    }
}

TEST(a_model_keeps_its_metres_unless_its_size_is_absurd) {
    write_sized("plain_rock.gltf", 3, 2, 1);
    write_sized("huge_rock.gltf", 300, 200, 100);
    write_sized("tiny_tree.gltf", 0.02F, 0.08F, 0.02F);
    require(catalog_create(&models, FOLDER));
    require_box(named("plain_rock")->solid, (dynmesh_bounds){{-1.5F, 0, -0.5F}, {1.5F, 2, 0.5F}});
    require_box(named("huge_rock")->bounds,
                (dynmesh_bounds){{-0.75F, 0, -0.25F}, {0.75F, 1, 0.25F}});
    require_box(named("tiny_tree")->bounds, (dynmesh_bounds){{-1, 0, -1}, {1, 8, 1}});
}

TEST(a_lopsided_tree_is_centred_on_its_trunk_which_alone_is_solid) {
    write_gltf("tree.gltf",
               "{'mesh':0,'scale':[0.3,0.2,0.3],'translation':[10,1.2,4]},"
               "{'mesh':0,'scale':[2,3,2],'translation':[11,6,4]}",
               NULL, TRIANGLES);
    require(catalog_create(&models, FOLDER));
    require_box(named("tree")->bounds, (dynmesh_bounds){{-1, 0, -2}, {3, 8, 2}});
    require_box(named("tree")->solid, (dynmesh_bounds){{-0.3F, 0, -0.3F}, {0.3F, 8, 0.3F}});
}

TEST(a_mirrored_model_still_faces_outwards) {
    write_sized("plain.gltf", 2, 2, 2);
    write_sized("mirrored.gltf", -2, 2, 2);
    require(catalog_create(&models, FOLDER));
    assert_int_equal(require_outward(named("plain")->mesh), 8);
    assert_int_equal(require_outward(named("mirrored")->mesh), 8);
}

TEST(a_vertex_has_the_product_of_the_material_its_own_colour_and_the_texture) {
    const uint8_t texels[] = {255, 100, 0, 9, 9, 9, 9, 9, 9, 0, 255, 50};
    require(stbi_write_png(FOLDER "/my bark.png", 2, 2, 3, texels, 0));
    write_gltf("painted.gltf", "{'mesh':0},{}", "my%20bark.png", TRIANGLES);
    require(catalog_create(&models, FOLDER));
    const dynmesh_snapshot *now = dynmesh_acquire(named("painted")->mesh);
    const prop_vertex *vertices = now->vertices[0];
    const uint8_t top[4] = {0, 188, 50, 255}; // 188 is the sRGB for a half
    const uint8_t rest[4] = {188, 100, 0, 255};
    for (uint32_t v = 0; v < now->vertex_count; v++) {
        assert_memory_equal(vertices[v].color, vertices[v].position.y > 1.5F ? top : rest, 4);
    }
    dynmesh_release(now);
}

TEST(a_texture_inside_a_glb_is_sampled_as_one_beside_a_gltf_is) {
    const char *binary = "/usr/share/assimp/models/glTF2/BoxTextured-glTF-Binary";
    if (access(binary, R_OK) != 0) {
        FAIL("no %s: install assimp-testmodels", binary);
    }
    require(catalog_create(&models, binary));
    const dynmesh_snapshot *inside = dynmesh_acquire(named("BoxTextured")->mesh);
    catalog_destroy(&models);
    require(catalog_create(&models, "/usr/share/assimp/models/glTF2/BoxTextured-glTF"));
    const dynmesh_snapshot *beside = dynmesh_acquire(named("BoxTextured")->mesh);
    assert_int_equal(inside->vertex_count, beside->vertex_count);
    assert_memory_equal(inside->vertices[0], beside->vertices[0],
                        inside->vertex_count * sizeof(prop_vertex));
    require(((const prop_vertex *)inside->vertices[0])->color[0] < 255);
    dynmesh_release(inside);
    dynmesh_release(beside);
}

TEST(a_bad_folder_is_refused_with_its_name_and_the_cause) {
    require_refusal("absent", "No such file");
    require_refusal(FOLDER, "no .gltf or .glb");
}

TEST(a_bad_file_is_skipped_with_its_name_and_the_cause_and_the_rest_load) {
    write_file("cut.gltf", "{\"asset\":", 9);
    write_sized("good.gltf", 1, 1, 1);
    assert_int_equal(require_skipped("cannot read", "cut.gltf"), NATURE_COUNT + 1);
    write_gltf("lines.gltf", "{'mesh':0},{}", NULL, LINES);
    require_skipped("no triangles", "lines.gltf");
    write_sized("dot.gltf", 0, 0, 0);
    require_skipped("0 across", "dot.gltf");
    write_gltf("bare.gltf", "{'mesh':0},{}", "lost.png", TRIANGLES);
    require_skipped("lost.png': No such file", "bare.gltf");
    write_gltf("odd.gltf", "{'mesh':0},{}", "shape.bin", TRIANGLES);
    require_skipped("PNG or JPEG", "odd.gltf");
}

TEST(names_that_are_too_long_or_cannot_be_told_apart_are_skipped) {
    write_sized("a_name_of_just_thirty_one_bytes.gltf", 1, 1, 1);
    write_sized("a_name_of_just_thirty_two_bytes_.gltf", 1, 1, 1);
    require_skipped("too long", "a_name_of_just_thirty_two_bytes_.gltf");
    require(prop_kind("costarring") == prop_kind("liquid"));
    write_sized("costarring.gltf", 1, 1, 1);
    write_sized("liquid.gltf", 1, 1, 1);
    require_skipped("same hash as 'costarring'", "liquid.gltf");
    write_sized("oak.GLTF", 1, 1, 1);
    write_sized("oak.gltf", 1, 1, 1);
    require_skipped("also named 'oak'", "oak.gltf");
}

TEST(the_catalog_can_be_filled_but_not_overfilled) {
    require(catalog_create(&models, NULL));
    for (uint32_t i = models.count; i < MAX_MODELS; i++) {
        char file[32];
        snprintf(file, sizeof file, "m%u.gltf", i);
        write_sized(file, 1, 1, 1);
    }
    write_sized("rock.gltf", 1, 1, 1);
    catalog_destroy(&models);
    require(catalog_create(&models, FOLDER));
    assert_int_equal(models.count, MAX_MODELS);
    catalog_destroy(&models);
    write_sized("straw.gltf", 1, 1, 1);
    assert_int_equal(require_skipped("too many", "straw.gltf"), MAX_MODELS);
}

#define CASE(name) cmocka_unit_test_teardown(name, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(generated_models_are_light_face_outwards_and_reach_below_the_ground),
        CASE(the_land_uses_every_generated_model_and_an_unknown_kind_is_a_rock),
        CASE(files_follow_the_generated_models_by_name_or_replace_their_namesake),
        CASE(the_class_comes_from_the_name_or_else_the_proportions),
        CASE(a_model_keeps_its_metres_unless_its_size_is_absurd),
        CASE(a_lopsided_tree_is_centred_on_its_trunk_which_alone_is_solid),
        CASE(a_mirrored_model_still_faces_outwards),
        CASE(a_vertex_has_the_product_of_the_material_its_own_colour_and_the_texture),
        CASE(a_texture_inside_a_glb_is_sampled_as_one_beside_a_gltf_is),
        CASE(a_bad_folder_is_refused_with_its_name_and_the_cause),
        CASE(a_bad_file_is_skipped_with_its_name_and_the_cause_and_the_rest_load),
        CASE(names_that_are_too_long_or_cannot_be_told_apart_are_skipped),
        CASE(the_catalog_can_be_filled_but_not_overfilled),
    };
    char scratch[] = "/tmp/sandbox-catalog-XXXXXX";
    if (mkdtemp(scratch) == NULL || chdir(scratch) != 0 || mkdir(FOLDER, 0700) != 0) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(FOLDER);
    rmdir(scratch);
    return failures;
}
