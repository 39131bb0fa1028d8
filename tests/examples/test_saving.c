// sculpt's saved and exported files. Runs in a folder of its own.
// Usage: test-saving FORMAT_1_FILE
#include "support/test.h"

#include "asset.h"
#include "brush.h"
#include "export.h"
#include "file.h"
#include "gltf.h"
#include "save.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_plainly(const char *path, const void *bytes, size_t size) {
    unlink(path);
    FILE *file = fopen(path, "wb");
    require(file != NULL);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

// Faces, a line and a point, far from the origin and from unit size.
static const float corners[][3] = {{500, 20, 0},  {500, 20, 40}, {540, 20, 40}, {540, 20, 0},
                                   {520, 25, 20}, {510, 60, 0},  {530, 60, 0},  {520, 70, 5}};

static scene create_tent(void) {
    const char colors[] = "newmtl a\nKd 1 0.5 0.25\nnewmtl b\nKd 0 0.75 1\n";
    write_plainly("tent.mtl", colors, strlen(colors));
    FILE *file = fopen("tent.obj", "w");
    require(file != NULL);
    fputs("mtllib tent.mtl\n", file);
    for (size_t v = 0; v < COUNT_OF(corners); v++) {
        fprintf(file, "v %g %g %g\n", corners[v][0], corners[v][1], corners[v][2]);
    }
    fputs("o a\nusemtl a\nf 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\no b\nusemtl b\nl 6 7\np 8\n", file);
    fclose(file);
    scene tent;
    require(asset_load(&tent, "tent.obj"));
    require(tent.part_count == 3);
    return tent;
}

static void sculpt(const scene *target) {
    uint64_t commits = scene_count_commits(target).commits;
    brush *tool = brush_create(target, false);
    gesture hand = {{{0.1F, 2, 0}}, {{0, -1, 0}}, BRUSH_RAISE, 0.6F, 1, false};
    dynmesh_sphere cursor;
    assert_ok(brush_apply(tool, &hand, &cursor, NULL));
    brush_destroy(tool);
    assert_true(scene_count_commits(target).commits > commits);
}

static void check_same(const scene *a, const scene *b) {
    require(a->part_count == b->part_count);
    assert_int_equal(a->is_terrain, b->is_terrain);
    assert_true(json_equal(a->gltf, b->gltf));
    for (uint32_t i = 0; i < a->part_count; i++) {
        assert_memory_equal(&a->parts[i].place, &b->parts[i].place, sizeof(placement));
        assert_int_equal(a->parts[i].material, b->parts[i].material);
        assert_int_equal(a->parts[i].gltf_mesh, b->parts[i].gltf_mesh);
        const dynmesh_snapshot *x = dynmesh_acquire(a->parts[i].mesh);
        const dynmesh_snapshot *y = dynmesh_acquire(b->parts[i].mesh);
        require(x->vertex_count == y->vertex_count && x->index_count == y->index_count);
        assert_int_equal(x->layout.primitive, y->layout.primitive);
        assert_memory_equal(x->vertices[0], y->vertices[0], x->vertex_count * sizeof(vec3s));
        assert_memory_equal(x->vertices[1], y->vertices[1], x->vertex_count * sizeof(vec3s));
        assert_memory_equal(x->indices, y->indices, x->index_count * sizeof(uint32_t));
        dynmesh_release(x);
        dynmesh_release(y);
    }
}

static void check_file_holds(const char *path, const scene *expected) {
    scene loaded;
    require(save_read(&loaded, path));
    check_same(&loaded, expected);
    scene_destroy(&loaded);
}

TEST(a_loaded_scene_equals_the_saved_one_and_sculpts_alike) {
    scene tent = create_tent();
    scene loaded;
    sculpt(&tent);
    require(save_write(&tent, "tent") && save_read(&loaded, "tent"));
    check_same(&tent, &loaded);
    sculpt(&tent);
    sculpt(&loaded);
    check_same(&tent, &loaded);
    scene_destroy(&loaded);
    scene_destroy(&tent);
}

static buffer saved_tent(void) {
    scene tent = create_tent();
    buffer image = {0};
    buffer_append(&image, "an image", 8);
    scene_add_image(&tent, image);
    gltf_append(tent.gltf, "images", json_object());
    buffer file;
    require(save_write(&tent, "tent") && file_read("tent", &file));
    scene_destroy(&tent);
    return file;
}

static void check_refused(const void *bytes, size_t size, const char *reason) {
    write_plainly("bad", bytes, size);
    int ends[2];
    int terminal = dup(STDERR_FILENO);
    require(terminal >= 0 && pipe(ends) == 0);
    dup2(ends[1], STDERR_FILENO);
    scene loaded;
    bool accepted = save_read(&loaded, "bad");
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    close(ends[1]);
    scene_destroy(&loaded);
    char said[512] = {0};
    ssize_t length = read(ends[0], said, sizeof said - 1);
    close(ends[0]);
    if (accepted || length <= 0 || strstr(said, reason) == NULL) {
        FAIL("\"%s\" does not say \"%s\"", said, reason);
    }
}

TEST(a_file_cut_at_any_length_is_called_cut) {
    buffer file = saved_tent();
    for (size_t size = 0; size < file.size; size++) {
        check_refused(file.bytes, size, size == 0 ? "is empty" : "cut short");
    }
    free(file.bytes);
}

TEST(a_flipped_bit_in_any_byte_is_called_damage) {
    buffer file = saved_tent();
    for (size_t i = 0; i < file.size; i++) {
        file.bytes[i] ^= (unsigned char)(1U << i % 7);
        check_refused(file.bytes, file.size, i < 8 ? "did not save it" : "is damaged");
        file.bytes[i] ^= (unsigned char)(1U << i % 7);
    }
    buffer_append(&file, "", 1);
    check_refused(file.bytes, file.size, "is damaged");
    free(file.bytes);
}

TEST(a_mesh_of_another_layout_is_refused) {
    scene odd = scene_create();
    const placement as_it_is = placement_identity();
    part *only = scene_add_plain_part(&odd, glms_vec3_one(), &as_it_is);
    assert_ok(dynmesh_create(&(dynmesh_desc){.vertex_count = 0}, &only->mesh, NULL));
    buffer file;
    require(save_write(&odd, "odd") && file_read("odd", &file));
    check_refused(file.bytes, file.size, "layout");
    free(file.bytes);
    scene_destroy(&odd);
}

// The kernel kills the child at the write that would pass `limit` bytes.
static void die_saving(const scene *source, const char *path, size_t limit) {
    pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        signal(SIGXFSZ, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        _exit(save_write(source, path));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
}

TEST(a_process_killed_while_saving_leaves_the_earlier_file) {
    scene earlier = create_tent();
    scene later = create_tent();
    sculpt(&later);
    struct stat facts;
    require(save_write(&earlier, "work") && stat("work", &facts) == 0);
    size_t size = (size_t)facts.st_size;
    const size_t limits[] = {0, 1, 24, 100, size / 3, size / 2, size - 8, size - 1};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        die_saving(&later, "work", limits[i]);
        check_file_holds("work", &earlier);
    }
    assert_true(save_write(&later, "work"));
    check_file_holds("work", &later);
    scene_destroy(&later);
    scene_destroy(&earlier);
}

TEST(a_write_that_fails_leaves_the_earlier_file_and_nothing_else) {
    write_plainly("note", "old", 3);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max});
    bool replaced = file_replace("note", "newer", 5);
    setrlimit(RLIMIT_FSIZE, &usual);
    clearerr(stderr);
    assert_false(replaced);
    assert_int_equal(access("note.0.tmp", F_OK), -1);
    buffer file;
    require(file_read("note", &file) && file.size == 3);
    assert_memory_equal(file.bytes, "old", 3);
    free(file.bytes);
}

TEST(replacing_follows_a_link_and_keeps_the_permissions) {
    write_plainly("real", "old", 3);
    require(chmod("real", 0660) == 0 && symlink("real", "link") == 0);
    struct stat facts;
    require(file_replace("link", "newer", 5) && stat("real", &facts) == 0);
    assert_int_equal(facts.st_size, 5);
    assert_int_equal(facts.st_mode & 0777, 0660);
}

TEST(replacing_through_dangling_links_creates_their_target) {
    require(symlink("second", "first") == 0 && symlink("./new", "second") == 0);
    struct stat facts;
    require(file_can_replace("first") && access("new", F_OK) != 0);
    require(file_replace("first", "newer", 5) && lstat("new", &facts) == 0);
    assert_int_equal(facts.st_size, 5);
    assert_true(lstat("first", &facts) == 0 && S_ISLNK(facts.st_mode));
    require(symlink("loop", "loop") == 0 && symlink("absent/file", "nowhere") == 0);
    assert_false(file_can_replace("loop"));
    assert_false(file_can_replace("nowhere"));
}

static vec3s color_of(const scene *source, uint32_t index) {
    const json_t *material = gltf_item(source->gltf, "materials", source->parts[index].material);
    vec3s color = {{-1, -1, -1}};
    gltf_read_floats(json_object_get(material, "pbrMetallicRoughness"), "baseColorFactor",
                     color.raw, 3);
    return color;
}

// assimp renumbers vertices, so they are compared corner by corner.
static void check_exported(const struct aiMesh *mesh, const dynmesh_snapshot *now,
                           const placement *place) {
    const uint32_t *index = now->indices;
    const vec3s *positions = now->vertices[POSITION_STREAM];
    const vec3s *normals = now->vertices[NORMAL_STREAM];
    require(mesh->mNumFaces * mesh->mFaces[0].mNumIndices == now->index_count);
    for (unsigned f = 0; f < mesh->mNumFaces; f++) {
        for (unsigned c = 0; c < mesh->mFaces[f].mNumIndices; c++, index++) {
            unsigned v = mesh->mFaces[f].mIndices[c];
            vec3s found = {{mesh->mVertices[v].x, mesh->mVertices[v].y, mesh->mVertices[v].z}};
            for (int axis = 0; axis < 3; axis++) {
                const double *row = place->rows[axis]; // it only scales and moves
                float expected = (float)((positions[*index].raw[axis] - row[3]) / row[axis]);
                assert_float_equal(found.raw[axis], expected, 1e-5F); // the fit rounds
            }
            if (now->layout.primitive == DYNMESH_TRIANGLES) {
                vec3s normal = {{mesh->mNormals[v].x, mesh->mNormals[v].y, mesh->mNormals[v].z}};
                assert_true(glms_vec3_distance(normal, normals[*index]) < 1e-6F);
            }
        }
    }
}

TEST(assimp_reads_back_the_exported_positions_normals_and_colours) {
    scene tent = create_tent();
    sculpt(&tent);
    const char *const paths[] = {"out.gltf", "out.glb"};
    for (size_t p = 0; p < COUNT_OF(paths); p++) {
        assert_true(export_write(&tent, paths[p]));
        const struct aiScene *read = aiImportFile(paths[p], 0);
        require(read != NULL && read->mNumMeshes == tent.part_count);
        for (uint32_t i = 0; i < tent.part_count; i++) {
            const dynmesh_snapshot *now = dynmesh_acquire(tent.parts[i].mesh);
            check_exported(read->mMeshes[i], now, &tent.parts[i].place);
            dynmesh_release(now);
            struct aiColor4D color = {0};
            aiGetMaterialColor(read->mMaterials[read->mMeshes[i]->mMaterialIndex],
                               AI_MATKEY_COLOR_DIFFUSE, &color);
            vec3s expected = color_of(&tent, i);
            assert_memory_equal(&color, &expected, sizeof expected);
        }
        aiReleaseImport(read);
    }
    scene_destroy(&tent);
}

static void check_exports_corners(const scene *tent, float tolerance) {
    assert_true(export_write(tent, "out.glb"));
    const struct aiScene *read = aiImportFile("out.glb", 0);
    require(read != NULL);
    for (size_t c = 0; c < COUNT_OF(corners); c++) {
        float nearest = INFINITY;
        for (unsigned m = 0; m < read->mNumMeshes; m++) {
            for (unsigned v = 0; v < read->mMeshes[m]->mNumVertices; v++) {
                struct aiVector3D p = read->mMeshes[m]->mVertices[v];
                nearest = fminf(nearest, fabsf(p.x - corners[c][0]) + fabsf(p.y - corners[c][1]) +
                                             fabsf(p.z - corners[c][2]));
            }
        }
        assert_true(nearest <= tolerance);
    }
    aiReleaseImport(read);
}

TEST(an_export_has_the_very_positions_of_the_model) {
    scene tent = create_tent();
    check_exports_corners(&tent, 0);
    scene_destroy(&tent);
}

// The tent, untouched, as dynmesh 1.0's sculpt saved it.
static const char *format_1_path;

TEST(a_file_in_format_1_opens_whole_and_can_be_sculpted_and_saved) {
    scene old;
    scene tent = create_tent();
    require(save_read(&old, format_1_path) && old.part_count == tent.part_count);
    assert_false(old.is_terrain);
    const dynmesh_snapshot **found = scene_acquire(&old);
    const dynmesh_snapshot **expected = scene_acquire(&tent);
    for (uint32_t i = 0; i < old.part_count; i++) {
        assert_true(glms_vec3_eqv(color_of(&old, i), color_of(&tent, i)));
        assert_int_equal(found[i]->layout.primitive, expected[i]->layout.primitive);
        require(found[i]->index_count == expected[i]->index_count);
        for (uint32_t c = 0; c < found[i]->index_count; c++) {
            const vec3s *a = found[i]->vertices[POSITION_STREAM];
            const vec3s *b = expected[i]->vertices[POSITION_STREAM];
            assert_true(glms_vec3_distance(a[((const uint32_t *)found[i]->indices)[c]],
                                           b[((const uint32_t *)expected[i]->indices)[c]]) < 1e-6F);
        }
    }
    scene_release(&old, found);
    scene_release(&tent, expected);
    check_exports_corners(&old, 1e-4F);
    sculpt(&old);
    require(save_write(&old, "renewed"));
    check_file_holds("renewed", &old);
    scene_destroy(&old);
    scene_destroy(&tent);
}

static void remove_folder(const char *path) {
    DIR *folder = opendir(path);
    if (folder != NULL) {
        for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
            unlinkat(dirfd(folder), entry->d_name, 0);
        }
        closedir(folder);
    }
    rmdir(path);
}

int main(int argc, char **argv) {
    format_1_path = argc > 1 ? argv[1] : "";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_scene_equals_the_saved_one_and_sculpts_alike),
        cmocka_unit_test(a_file_cut_at_any_length_is_called_cut),
        cmocka_unit_test(a_flipped_bit_in_any_byte_is_called_damage),
        cmocka_unit_test(a_mesh_of_another_layout_is_refused),
        cmocka_unit_test(a_process_killed_while_saving_leaves_the_earlier_file),
        cmocka_unit_test(a_write_that_fails_leaves_the_earlier_file_and_nothing_else),
        cmocka_unit_test(replacing_follows_a_link_and_keeps_the_permissions),
        cmocka_unit_test(assimp_reads_back_the_exported_positions_normals_and_colours),
        cmocka_unit_test(an_export_has_the_very_positions_of_the_model),
        cmocka_unit_test(replacing_through_dangling_links_creates_their_target),
        cmocka_unit_test(a_file_in_format_1_opens_whole_and_can_be_sculpted_and_saved),
    };
    char folder[] = "/tmp/sculpt-saving-XXXXXX";
    if (mkdtemp(folder) == NULL || chdir(folder) != 0) {
        perror(folder);
        return EXIT_FAILURE;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    remove_folder(folder);
    return failures;
}
