// Ripples on a lit sheet. Each frame edits the mesh and flushes; Ogre does the rest.
#include "stage.hpp"

#include <OgreLight.h>
#include <stb_image_write.h>

extern "C" {
#include "../common/options.h"
#include "../common/support.h"
}

#include <cmath>

namespace {

const char *const help = "Usage: ogre-demo [--frames N] [--png FILE]\n"
                         "Draws a rippling sheet with Ogre, in an X11 window.\n"
                         "  --frames N  stop after N frames (default: 600)\n"
                         "  --png FILE  save the last frame\n";

constexpr uint32_t cells = 128; // along each edge
constexpr uint32_t side = cells + 1;
constexpr uint32_t stripes = 8;

struct Vertex {
    Ogre::Vector3f position;
    Ogre::Vector3f normal;
};

float height(float x, float y, float time) {
    const float distance = std::hypot(x - 0.3F * std::cos(time), y - 0.3F * std::sin(time));
    return 0.16F * std::cos(14 * distance - 5 * time) / (1 + 5 * distance * distance);
}

void ripple(Vertex *vertices, float time) {
    const float step = 2.0F / cells;
    for (uint32_t row = 0; row < side; row++) {
        for (uint32_t column = 0; column < side; column++) {
            const float x = static_cast<float>(column) * step - 1;
            const float y = static_cast<float>(row) * step - 1;
            const Ogre::Vector3f normal(height(x - step, y, time) - height(x + step, y, time),
                                        height(x, y - step, time) - height(x, y + step, time),
                                        2 * step);
            *vertices++ = {{x, y, height(x, y, time)}, normal.normalisedCopy()};
        }
    }
}

// A grid whose stripes are submeshes, tagged with their numbers.
Model make_sheet(const std::vector<Ogre::MaterialPtr> &materials) {
    std::vector<Vertex> vertices(size_t{side} * side);
    ripple(vertices.data(), 0);
    std::vector<uint32_t> indices;
    for (uint32_t cell = 0; cell < cells * cells; cell++) {
        const uint32_t at = cell / cells * side + cell % cells;
        indices.insert(indices.end(), {at, at + 1, at + side, at + 1, at + side + 1, at + side});
    }
    const auto index_count = static_cast<uint32_t>(indices.size());
    dynmesh_submesh submeshes[stripes]{};
    for (uint32_t i = 0; i < stripes; i++) {
        submeshes[i].count = index_count / stripes;
        submeshes[i].first = i * submeshes[i].count;
        submeshes[i].tag = i;
    }

    dynmesh_desc desc{};
    desc.layout.strides[0] = sizeof(Vertex);
    desc.layout.index_format = DYNMESH_INDEX_32;
    desc.layout.attributes[0].semantic = DYNMESH_NORMAL;
    desc.layout.attributes[0].offset = offsetof(Vertex, normal);
    desc.vertices[0] = vertices.data();
    desc.vertex_count = side * side;
    desc.indices = indices.data();
    desc.index_count = index_count;
    desc.submeshes = submeshes;
    desc.submesh_count = stripes;
    return {desc, materials};
}

void deform(dynmesh_mesh *mesh, float time) {
    dynmesh_error error;
    dynmesh_edit *edit = nullptr;
    check(dynmesh_edit_begin(mesh, &edit, &error), error);
    if (void *vertices = dynmesh_edit_overwrite_vertices(edit, 0, 0, side * side)) {
        ripple(static_cast<Vertex *>(vertices), time);
    }
    check(dynmesh_edit_commit(edit, &error), error);
}

Ogre::MaterialPtr glossy(const Ogre::String &name, const Ogre::ColourValue &colour) {
    Ogre::MaterialPtr material = Stage::material(name);
    material->setAmbient(colour);
    material->setDiffuse(colour);
    material->setSpecular(0.4F, 0.4F, 0.4F, 1);
    material->setShininess(40);
    return material;
}

// Ogre 1.12.10's own PNG codec frees memory from malloc with delete[].
void save(const Ogre::Image &image, const std::string &path) {
    if (!stbi_write_png(path.c_str(), static_cast<int>(image.getWidth()),
                        static_cast<int>(image.getHeight()), 3, image.getData(), 0)) {
        throw std::runtime_error("cannot write '" + path + "'");
    }
}

void run(const Stage &stage, const options &given) {
    stage.scene().setAmbientLight(Ogre::ColourValue(0.2F, 0.2F, 0.24F));
    stage.add(*stage.scene().createLight()).setPosition(-3, 3, 2);

    const Model sheet = make_sheet({glossy("blue", Ogre::ColourValue(0.2F, 0.5F, 0.85F)),
                                    glossy("sand", Ogre::ColourValue(0.9F, 0.8F, 0.6F))});
    Ogre::SceneNode &node = stage.add(sheet.object());
    node.setPosition(0, 0.2F, 0);
    node.pitch(Ogre::Degree(-55));
    node.roll(Ogre::Degree(25));

    const uint32_t frames = given.frames ? given.frames : 600;
    for (uint32_t frame = 1; frame <= frames; frame++) {
        deform(sheet.mesh(), static_cast<float>(frame) / 60);
        sheet.flush();
        stage.draw();
    }
    if (given.png != nullptr) {
        save(stage.picture(), given.png);
    }
}

} // namespace

int main(int argc, char **argv) {
    const options given = options_parse(argc, argv, help);
    if (given.input != nullptr) {
        complain("unexpected argument '%s'", given.input);
        return 2;
    }
    try {
        const Stage stage(960, 600, Ogre::ColourValue(0.09F, 0.1F, 0.13F));
        with_plain_errors([&] { run(stage, given); });
    } catch (const std::exception &problem) {
        complain("%s", problem.what());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
