// The Ogre back end on a real render system, judged by the pixels that Ogre draws.
#include "stage.hpp"

#include <OgreHardwareBuffer.h>
#include <dynmesh/testing.h>

#include <array>
#include <string>

extern "C" {
#include "support/test.h"
}

namespace {

const Stage *stage;
std::vector<Ogre::MaterialPtr> materials; // red, then green

// Two squares side by side around `x`, as four triangles with no shared vertices.
std::vector<float> squares_at(float x) {
    std::vector<float> xyz;
    for (const float left : {x - 0.8F, x + 0.1F}) {
        const float right = left + 0.7F;
        xyz.insert(xyz.end(), {left, -0.4F, 0, right, -0.4F, 0, left, 0.4F, 0});
        xyz.insert(xyz.end(), {right, -0.4F, 0, right, 0.4F, 0, left, 0.4F, 0});
    }
    return xyz;
}

class Squares {
  public:
    Squares(float x, dynmesh_index_format format,
            const std::vector<Ogre::MaterialPtr> &looks = materials) {
        const std::vector<float> xyz = squares_at(x);
        // The indices put the right-hand square first, so a draw that ignored them would differ.
        const std::array<uint16_t, 12> narrow{6, 7, 8, 9, 10, 11, 0, 1, 2, 3, 4, 5};
        const std::vector<uint32_t> wide(narrow.begin(), narrow.end());
        dynmesh_desc desc{};
        desc.layout.index_format = format;
        desc.vertices[0] = xyz.data();
        desc.vertex_count = 12;
        desc.indices = narrow.data();
        if (format != DYNMESH_INDEX_16) {
            desc.indices = format == DYNMESH_INDEX_32 ? wide.data() : nullptr;
        }
        desc.index_count = desc.indices ? 12 : 0;
        model_ = std::make_unique<Model>(desc, looks);
        stage->add(model_->object());
    }

    const Model &model() const {
        return *model_;
    }

    void move_to(float x) const {
        assert_ok(dynmesh_update_vertices(model_->mesh(), 0, squares_at(x).data(), 12, nullptr));
    }

    template <typename Change> void edit(Change change) const {
        dynmesh_edit *open = nullptr;
        assert_ok(dynmesh_edit_begin(model_->mesh(), &open, nullptr));
        assert_ok(change(open));
        assert_ok(dynmesh_edit_commit(open, nullptr));
    }

    // The colours across the middle row, a letter for each run: r, g, or . for the background.
    std::string look() const {
        model_->flush();
        stage->draw();
        const Ogre::Image image = stage->picture();
        std::string runs;
        for (size_t x = 0; x < image.getWidth(); x++) {
            const Ogre::ColourValue colour = image.getColourAt(x, image.getHeight() / 2, 0);
            const char letter = colour == Ogre::ColourValue::Red     ? 'r'
                                : colour == Ogre::ColourValue::Green ? 'g'
                                : colour == Ogre::ColourValue::Blue  ? '.'
                                                                     : '?';
            if (runs.empty() || runs.back() != letter) {
                runs += letter;
            }
        }
        return runs;
    }

  private:
    std::unique_ptr<Model> model_;
};

#define assert_looks(squares, runs) assert_string_equal((squares).look().c_str(), runs)

dynmesh_status read_buffer(void *, void *handle, uint32_t array, size_t size, void *bytes,
                           dynmesh_error *) {
    static_cast<const dynmesh_ogre_copy *>(handle)->buffers[array]->readData(0, size, bytes);
    return DYNMESH_OK;
}

TEST(the_back_end_passes_the_conformance_kit) {
    const Model model({}, materials);
    dynmesh_conformance_desc desc{};
    desc.host = dynmesh_ogre_host(model.back_end());
    desc.read = read_buffer;
    dynmesh_error error;
    if (dynmesh_conformance_check(&desc, &error) != DYNMESH_OK) {
        FAIL("%s", error.message);
    }
}

TEST(a_mesh_deformed_from_outside_the_view_into_it_is_drawn) {
    const Squares squares(50, DYNMESH_INDEX_16);
    assert_looks(squares, ".");
    squares.move_to(0);
    assert_looks(squares, ".r.r.");
    squares.move_to(-50);
    assert_looks(squares, ".");
}

// Passes on everything but the bounds, which stay those of squares_at(50).
void show_with_stale_bounds(void *user, const dynmesh_gpu_show_args *args) {
    dynmesh_gpu_show_args stale = *args;
    dynmesh_drawable drawable{};
    if (args->drawable != nullptr) {
        drawable = *args->drawable;
        drawable.bounds = {{49.2F, -0.4F, 0}, {50.8F, 0.4F, 0}};
        stale.drawable = &drawable;
    }
    dynmesh_ogre_host(static_cast<dynmesh_ogre *>(user)).show(user, &stale);
}

TEST(the_same_mesh_is_culled_if_its_bounds_are_not_fed) {
    const Squares squares(50, DYNMESH_INDEX_16);
    dynmesh_gpu_host host = dynmesh_ogre_host(squares.model().back_end());
    host.show = show_with_stale_bounds;
    assert_ok(dynmesh_gpu_set_host(squares.model().gpu(), &host, nullptr));
    assert_looks(squares, ".");
    squares.move_to(0);
    assert_looks(squares, ".");
}

TEST(counts_are_followed_and_an_emptied_mesh_disappears) {
    const Squares squares(0, DYNMESH_INDEX_NONE);
    assert_looks(squares, ".r.r.");
    squares.edit([](dynmesh_edit *edit) { return dynmesh_edit_resize(edit, 6, 0); });
    assert_looks(squares, ".r.");
    squares.edit([](dynmesh_edit *edit) { return dynmesh_edit_resize(edit, 0, 0); });
    assert_looks(squares, ".");
    squares.edit([](dynmesh_edit *edit) { return dynmesh_edit_resize(edit, 12, 0); });
    squares.move_to(0);
    assert_looks(squares, ".r.r.");
}

TEST(submeshes_take_their_materials_with_every_index_format) {
    for (const auto format : {DYNMESH_INDEX_NONE, DYNMESH_INDEX_16, DYNMESH_INDEX_32}) {
        const Squares squares(0, format);
        assert_looks(squares, ".r.r.");
        squares.edit([](dynmesh_edit *edit) {
            const dynmesh_submesh halves[] = {{0, 6, 0, {}, {}}, {6, 6, 1, {}, {}}};
            return dynmesh_edit_set_submeshes(edit, halves, 2);
        });
        assert_looks(squares, format == DYNMESH_INDEX_NONE ? ".r.g." : ".g.r.");
    }
}

TEST(with_no_materials_the_default_one_is_drawn) {
    const Squares squares(0, DYNMESH_INDEX_16, {});
    assert_looks(squares, ".?.?.");
}

// Mirrors the model's mesh once more, and returns the mirror once it has been uploaded.
dynmesh_mirror *mirror_again(const Model &model, void *user) {
    dynmesh_mirror_desc desc{};
    desc.mesh = model.mesh();
    desc.user = user;
    dynmesh_mirror *mirror = nullptr;
    assert_ok(dynmesh_mirror_create(model.gpu(), &desc, &mirror, nullptr));
    assert_ok(dynmesh_upload_if_dirty(mirror, nullptr, nullptr));
    return mirror;
}

TEST(a_mirror_whose_user_is_no_object_is_uploaded_and_left_alone) {
    const Squares squares(0, DYNMESH_INDEX_16);
    char something_else = 0;
    require(dynmesh_mirror_drawable(mirror_again(squares.model(), &something_else)));
    assert_looks(squares, ".r.r.");
}

TEST(an_object_is_drawn_until_its_mirror_ends_and_then_leaves_its_node) {
    const Squares squares(0, DYNMESH_INDEX_16);
    squares.model().object().setVisible(false);
    dynmesh_ogre_object_desc desc{};
    desc.materials = &materials[1];
    desc.material_count = 1;
    dynmesh_ogre_object *object = nullptr;
    assert_ok(dynmesh_ogre_object_create(squares.model().back_end(), &desc, &object, nullptr));
    const Ogre::SceneNode &node = stage->add(*dynmesh_ogre_object_movable(object));
    dynmesh_mirror *mirror = mirror_again(squares.model(), object);
    assert_looks(squares, ".g.g.");
    dynmesh_mirror_destroy(mirror);
    assert_looks(squares, ".");
    dynmesh_ogre_object_destroy(object);
    assert_int_equal(node.numAttachedObjects(), 0);
}

void assert_refused(const dynmesh_layout &layout, const char *text) {
    const float vertices[12] = {};
    dynmesh_desc desc{};
    desc.layout = layout;
    desc.vertices[0] = vertices;
    desc.vertex_count = 3;
    dynmesh_error error;
    assert_status(dynmesh_gpu_flush(Model(desc, materials).gpu(), 0, &error), DYNMESH_HOST_FAILED);
    assert_says(error, text);
}

TEST(a_layout_that_cannot_be_declared_is_refused_with_a_reason) {
    dynmesh_layout layout{};
    layout.strides[0] = 16;
    layout.attributes[0] = {DYNMESH_TEXCOORD, DYNMESH_FLOAT16, 2, 0, 12};
    assert_refused(layout, "attribute 0 must be floats");
    layout.position.scale[0] = 2;
    assert_refused(layout, "positions must be floats, with no scale or bias");
}

dynmesh_error too_early; // from creating a back end before Ogre had started

TEST(mistakes_in_creating_are_named) {
    assert_status(too_early.status, DYNMESH_HOST_FAILED);
    assert_says(too_early, "render window");
    const Model model({}, materials);
    const Ogre::MaterialPtr with_a_gap[] = {materials[0], {}};
    dynmesh_ogre_object_desc desc{};
    desc.materials = with_a_gap;
    desc.material_count = 2;
    dynmesh_ogre_object *object = nullptr;
    dynmesh_error error;
    assert_status(dynmesh_ogre_object_create(model.back_end(), &desc, &object, &error),
                  DYNMESH_BAD_ARGUMENT);
    assert_says(error, "material 1 is null");
    assert_status(dynmesh_ogre_object_create(nullptr, &desc, &object, &error),
                  DYNMESH_BAD_ARGUMENT);
    assert_says(error, "ogre is NULL");
}

void add_material(const Ogre::String &name, const Ogre::ColourValue &colour) {
    materials.push_back(Stage::material(name));
    materials.back()->setSelfIllumination(colour); // the scene has no light
}

} // namespace

int main() try {
    const dynmesh_ogre_desc desc{};
    dynmesh_ogre *none = nullptr;
    dynmesh_ogre_create(&desc, &none, &too_early);
    const Stage only_stage(128, 128, Ogre::ColourValue::Blue);
    stage = &only_stage;
    add_material("red", Ogre::ColourValue::Red);
    add_material("green", Ogre::ColourValue::Green);
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_back_end_passes_the_conformance_kit),
        cmocka_unit_test(a_mesh_deformed_from_outside_the_view_into_it_is_drawn),
        cmocka_unit_test(the_same_mesh_is_culled_if_its_bounds_are_not_fed),
        cmocka_unit_test(counts_are_followed_and_an_emptied_mesh_disappears),
        cmocka_unit_test(submeshes_take_their_materials_with_every_index_format),
        cmocka_unit_test(with_no_materials_the_default_one_is_drawn),
        cmocka_unit_test(a_mirror_whose_user_is_no_object_is_uploaded_and_left_alone),
        cmocka_unit_test(an_object_is_drawn_until_its_mirror_ends_and_then_leaves_its_node),
        cmocka_unit_test(a_layout_that_cannot_be_declared_is_refused_with_a_reason),
        cmocka_unit_test(mistakes_in_creating_are_named),
    };
    const int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    materials.clear();
    stage = nullptr;
    return failures;
} catch (const std::exception &problem) {
    print_error("%s\n", problem.what());
    return EXIT_FAILURE;
}
