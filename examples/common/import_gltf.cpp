#include "import_gltf.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <tiny_gltf.h>

namespace {

using namespace tinygltf;

constexpr const char *QUANTIZATION = "KHR_mesh_quantization";
constexpr const char *TEXTURE_TRANSFORM = "KHR_texture_transform";

bool lists(const std::vector<std::string> &names, const char *name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

void require_known_extensions(const Model &model) {
    static const std::set<std::string> known = {
        QUANTIZATION,
        TEXTURE_TRANSFORM,
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_clearcoat",
        "KHR_materials_ior",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_sheen",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_materials_volume",
        // glTF 1.0
        "KHR_binary_glTF",
        "KHR_materials_common",
    };
    for (const std::string &name : model.extensionsRequired) {
        if (known.count(name) == 0) {
            throw std::runtime_error("it requires the glTF extension " + name +
                                     ", which is not supported: export it without that extension");
        }
    }
}

// ---- Accessors ---------------------------------------------------------------------------------

template <typename T> const T &item(const std::vector<T> &list, int index, const char *what) {
    if (index < 0 || (size_t)index >= list.size()) {
        throw std::runtime_error(std::string("there is no ") + what + " " + std::to_string(index));
    }
    return list[(size_t)index];
}

template <typename T> double number_at(const unsigned char *bytes, bool normalized) {
    T value;
    memcpy(&value, bytes, sizeof value);
    return normalized ? std::max((double)value / std::numeric_limits<T>::max(), -1.0) : value;
}

double component_at(const unsigned char *bytes, int type, bool normalized) {
    switch (type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
        return number_at<int8_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
        return number_at<uint8_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_SHORT:
        return number_at<int16_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
        return number_at<uint16_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
        return number_at<uint32_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_FLOAT:
        return number_at<float>(bytes, false);
    default:
        throw std::runtime_error("glTF has no component type " + std::to_string(type));
    }
}

size_t width_of(const Accessor &accessor) {
    return (size_t)GetNumComponentsInType((uint32_t)accessor.type);
}

std::vector<double> read_dense(const Model &model, const Accessor &accessor) {
    const BufferView &view = item(model.bufferViews, accessor.bufferView, "buffer view");
    const auto &data = item(model.buffers, view.buffer, "buffer").data;
    size_t width = width_of(accessor);
    size_t size = (size_t)GetComponentSizeInBytes((uint32_t)accessor.componentType);
    size_t stride = view.byteStride > 0 ? view.byteStride : width * size;
    // In doubles, which do not wrap around.
    double end = (double)accessor.byteOffset + ((double)accessor.count - 1) * (double)stride +
                 (double)width * (double)size;
    if (end > (double)view.byteLength ||
        (double)view.byteOffset + (double)view.byteLength > (double)data.size()) {
        throw std::runtime_error("an accessor runs past the end of buffer view " +
                                 std::to_string(accessor.bufferView));
    }
    std::vector<double> values(accessor.count * width);
    for (size_t i = 0; i < values.size(); i++) {
        size_t at = view.byteOffset + accessor.byteOffset + i / width * stride + i % width * size;
        values[i] = component_at(&data[at], accessor.componentType, accessor.normalized);
    }
    return values;
}

std::vector<double> read_values(const Model &model, const Accessor &accessor) {
    const auto &sparse = accessor.sparse;
    if (!sparse.isSparse) {
        return read_dense(model, accessor);
    }
    size_t width = width_of(accessor);
    auto values = accessor.bufferView >= 0 ? read_dense(model, accessor)
                                           : std::vector<double>(accessor.count * width);
    Accessor part = accessor;
    part.count = (size_t)sparse.count;
    part.bufferView = sparse.values.bufferView;
    part.byteOffset = (size_t)sparse.values.byteOffset;
    std::vector<double> changes = read_dense(model, part);
    part.bufferView = sparse.indices.bufferView;
    part.byteOffset = (size_t)sparse.indices.byteOffset;
    part.componentType = sparse.indices.componentType;
    part.type = TINYGLTF_TYPE_SCALAR;
    part.normalized = false;
    std::vector<double> places = read_dense(model, part);
    for (size_t i = 0; i < places.size(); i++) {
        if (!(places[i] >= 0 && places[i] < (double)accessor.count)) {
            throw std::runtime_error("a sparse accessor has an index out of range");
        }
        std::copy_n(&changes[i * width], width, &values[(size_t)places[i] * width]);
    }
    return values;
}

// Returns the index of the new buffer view.
int add_view(Model &model, const void *bytes, size_t size) {
    const auto *first = (const unsigned char *)bytes;
    BufferView view;
    view.buffer = (int)model.buffers.size();
    view.byteLength = size;
    model.buffers.emplace_back().data.assign(first, first + size);
    model.bufferViews.push_back(view);
    return (int)model.bufferViews.size() - 1;
}

// Returns the index of the new accessor.
int add_floats(Model &model, int type, const std::vector<double> &values) {
    std::vector<float> floats(values.begin(), values.end());
    Accessor accessor;
    accessor.bufferView = add_view(model, floats.data(), floats.size() * sizeof(float));
    accessor.componentType = TINYGLTF_COMPONENT_TYPE_FLOAT;
    accessor.type = type;
    accessor.count = floats.size() / width_of(accessor);
    model.accessors.push_back(accessor);
    return (int)model.accessors.size() - 1;
}

// ---- Texture transforms ------------------------------------------------------------------------

// Quantized texture coordinates get their range back from a transform on each of the material's
// textures. If these all have the same transform, this takes it off them and returns it.
std::optional<Value> take_transform(Material &material) {
    std::vector<ExtensionMap *> textures;
    auto add = [&](auto &texture) {
        if (texture.index >= 0 && texture.texCoord == 0) {
            textures.push_back(&texture.extensions);
        }
    };
    add(material.pbrMetallicRoughness.baseColorTexture);
    add(material.pbrMetallicRoughness.metallicRoughnessTexture);
    add(material.normalTexture);
    add(material.occlusionTexture);
    add(material.emissiveTexture);
    if (textures.empty() || textures[0]->count(TEXTURE_TRANSFORM) == 0) {
        return std::nullopt;
    }
    Value shared = textures[0]->at(TEXTURE_TRANSFORM);
    bool agree = shared.IsObject() &&
                 (!shared.Has("texCoord") || shared.Get("texCoord").GetNumberAsInt() == 0);
    for (ExtensionMap *texture : textures) {
        auto own = texture->find(TEXTURE_TRANSFORM);
        agree = agree && own != texture->end() && own->second == shared;
    }
    for (const auto &[name, extension] : material.extensions) {
        for (const std::string &key : extension.Keys()) {
            agree = agree && key.find("Texture") == std::string::npos;
        }
    }
    if (!agree) {
        return std::nullopt;
    }
    for (ExtensionMap *texture : textures) {
        texture->erase(TEXTURE_TRANSFORM);
    }
    return shared;
}

void apply_transform(const Value &transform, std::vector<double> &uvs) {
    auto part = [&](const char *name, int axis, double otherwise) {
        const Value &pair = transform.Get(name);
        return pair.ArrayLen() == 2 ? pair.Get(axis).GetNumberAsDouble() : otherwise;
    };
    double angle = transform.Has("rotation") ? transform.Get("rotation").GetNumberAsDouble() : 0;
    const double scale[] = {part("scale", 0, 1), part("scale", 1, 1)};
    const double offset[] = {part("offset", 0, 0), part("offset", 1, 0)};
    for (size_t i = 0; i + 1 < uvs.size(); i += 2) {
        double u = uvs[i] * scale[0];
        double v = uvs[i + 1] * scale[1];
        uvs[i] = offset[0] + cos(angle) * u + sin(angle) * v;
        uvs[i + 1] = offset[1] - sin(angle) * u + cos(angle) * v;
    }
}

// ---- The model ---------------------------------------------------------------------------------

// Returns whether anything changed.
bool convert_attributes(Model &model, Primitive &primitive, const std::optional<Value> &transform) {
    bool changed = false;
    for (auto &[name, index] : primitive.attributes) {
        const Accessor &accessor = item(model.accessors, index, "accessor");
        bool is_color = name.rfind("COLOR_", 0) == 0;
        bool is_kept = name == "POSITION" || name == "NORMAL" || name == "TANGENT" || is_color ||
                       name.rfind("TEXCOORD_", 0) == 0;
        bool is_transformed = transform && name == "TEXCOORD_0";
        if (is_transformed ||
            (is_kept && accessor.componentType != TINYGLTF_COMPONENT_TYPE_FLOAT)) {
            std::vector<double> values = read_values(model, accessor);
            if (is_transformed) {
                apply_transform(*transform, values);
            }
            index = add_floats(model, accessor.type, values);
            changed = true;
        }
    }
    return changed;
}

bool convert_meshes(Model &model) {
    std::map<int, std::optional<Value>> transforms;
    for (size_t m = 0; m < model.materials.size(); m++) {
        transforms[(int)m] = take_transform(model.materials[m]);
    }
    bool changed = false;
    for (Mesh &mesh : model.meshes) {
        for (Primitive &primitive : mesh.primitives) {
            changed |= convert_attributes(model, primitive, transforms[primitive.material]);
        }
    }
    return changed;
}

// Images stay encoded. TinyGLTF forgets a data URI, so those bytes are kept for a buffer view.
bool keep_image(Image *image, int, std::string *, std::string *, int, int,
                const unsigned char *bytes, int size, void *) {
    if (image->uri.empty() && image->bufferView < 0) {
        image->image.assign(bytes, bytes + size);
    }
    return true;
}

} // namespace

void prepare_gltf(const std::string &path, bool binary, std::string &bytes) {
    if (bytes.size() > std::numeric_limits<unsigned>::max()) {
        throw std::runtime_error("a glTF file can have at most 4 GiB");
    }
    TinyGLTF library;
    library.SetImageLoader(keep_image, nullptr);
    library.SetImageWriter(nullptr, nullptr);
    Model model;
    model.asset.version.clear();
    std::string error;
    std::string warning;
    std::string folder = path.substr(0, path.rfind('/') + 1);
    auto size = (unsigned)bytes.size();
    bool loaded = binary ? library.LoadBinaryFromMemory(&model, &error, &warning,
                                                        (const unsigned char *)bytes.data(), size,
                                                        folder, NO_REQUIRE)
                         : library.LoadASCIIFromString(&model, &error, &warning, bytes.data(), size,
                                                       folder, NO_REQUIRE);
    // The lists of extensions are filled in even if what follows them cannot be read.
    require_known_extensions(model);
    // assimp alone reads glTF 1.0 and Draco.
    bool is_old = model.asset.version.empty() ? loaded : model.asset.version[0] == '1';
    bool is_for_assimp = is_old || (lists(model.extensionsUsed, "KHR_draco_mesh_compression") &&
                                    !lists(model.extensionsUsed, QUANTIZATION));
    if (is_for_assimp) {
        return;
    }
    if (!loaded) {
        throw std::runtime_error(error.substr(0, error.find('\n')));
    }
    if (!convert_meshes(model)) {
        return;
    }
    for (Image &image : model.images) {
        if (!image.image.empty()) {
            image.bufferView = add_view(model, image.image.data(), image.image.size());
        }
    }
    model.buffers[0].uri.clear(); // so that a .glb gets its binary chunk
    std::ostringstream converted;
    if (!library.WriteGltfSceneToStream(&model, converted, false, binary)) {
        throw std::runtime_error("its vertices cannot be converted to floats");
    }
    bytes = converted.str();
}
