#include "materials.h"

#include "gltf.h"
#include "image.h"
#include "support.h"

#include <assimp/GltfMaterial.h>
#include <assimp/material.h>
#include <assimp/scene.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

typedef struct converter {
    scene *target;
    const struct aiScene *source;
    const char *path;
    json_t *image_numbers; // by link. Null for one that cannot be read.
    // The material in hand:
    const struct aiMaterial *from;
    json_t *to;
    json_t *links_used;
} converter;

// Where a value goes: in the material itself, in its pbrMetallicRoughness, or in an extension.
static const char core[] = "";
static const char pbr[] = "pbrMetallicRoughness";
static const char clearcoat[] = "KHR_materials_clearcoat";
static const char sheen[] = "KHR_materials_sheen";
static const char transmission[] = "KHR_materials_transmission";
static const char volume[] = "KHR_materials_volume";

static json_t *extension_of(converter *self, json_t *owner, const char *name) {
    gltf_intern(self->target->gltf, "extensionsUsed", json_string(name));
    return gltf_object(gltf_object(owner, "extensions"), name);
}

static void put(converter *self, const char *group, const char *name, json_t *value) {
    json_t *owner = group == core  ? self->to
                    : group == pbr ? gltf_object(self->to, pbr)
                                   : extension_of(self, self->to, group);
    json_object_set_new(owner, name, value);
}

// Each of these gives `otherwise` if the material lacks the property.

static float get_float(const converter *self, const char *key, unsigned type, unsigned index,
                       float otherwise) {
    float value = otherwise;
    aiGetMaterialFloatArray(self->from, key, type, index, &value, NULL);
    return isfinite(value) ? value : otherwise;
}

static int get_int(const converter *self, const char *key, unsigned type, unsigned index,
                   int otherwise) {
    int value = otherwise;
    aiGetMaterialIntegerArray(self->from, key, type, index, &value, NULL);
    return value;
}

static vec4s get_color(const converter *self, const char *key, unsigned type, unsigned index,
                       vec4s otherwise) {
    unsigned count = 4;
    vec4s color = otherwise;
    aiGetMaterialFloatArray(self->from, key, type, index, color.raw, &count);
    return gltf_clamp_color(color);
}

// ---- Textures ----------------------------------------------------------------------------------

// The image's own name, or that of its file without the folder and the ending.
static json_t *name_image(const converter *self, const char *link) {
    unsigned long embedded = link[0] == '*' ? strtoul(link + 1, NULL, 10) : UINT32_MAX;
    if (embedded < self->source->mNumTextures) {
        return gltf_named(self->source->mTextures[embedded]->mFilename.data);
    }
    struct aiString name = {0};
    for (const char *next = link; *next != '\0'; next++) {
        link = *next == '/' || *next == '\\' ? next + 1 : link;
    }
    const char *ending = strrchr(link, '.');
    memcpy(name.data, link, ending != NULL ? (size_t)(ending - link) : strlen(link));
    return gltf_named(name.data);
}

static json_t *find_image(converter *self, const char *link) {
    if (json_object_get(self->image_numbers, link) == NULL) {
        json_t *number = json_null();
        buffer image;
        if (image_read(self->source, self->path, link, &image)) {
            number =
                json_integer(gltf_append(self->target->gltf, "images", name_image(self, link)));
            scene_add_image(self->target, image);
        } else {
            scene_note_loss(self->target, "the texture '%s', which could not be read", link);
        }
        json_object_set_new_nocheck(self->image_numbers, link, number);
    }
    return json_object_get(self->image_numbers, link);
}

static json_t *convert_wrap(int mode) {
    return json_integer(mode == aiTextureMapMode_Wrap     ? GLTF_REPEAT
                        : mode == aiTextureMapMode_Mirror ? GLTF_MIRRORED_REPEAT
                                                          : GLTF_CLAMP_TO_EDGE);
}

static uint32_t convert_sampler(const converter *self, unsigned type, unsigned index) {
    struct aiString name = {0};
    aiGetMaterialString(self->from, AI_MATKEY_GLTF_MAPPINGNAME(type, index), &name);
    json_t *sampler = gltf_named(name.data);
    int wrap_u = get_int(self, AI_MATKEY_MAPPINGMODE_U(type, index), aiTextureMapMode_Wrap);
    int wrap_v = get_int(self, AI_MATKEY_MAPPINGMODE_V(type, index), aiTextureMapMode_Wrap);
    json_object_set_new(sampler, "wrapS", convert_wrap(wrap_u));
    json_object_set_new(sampler, "wrapT", convert_wrap(wrap_v));
    int magnify = get_int(self, AI_MATKEY_GLTF_MAPPINGFILTER_MAG(type, index), 0);
    int minify = get_int(self, AI_MATKEY_GLTF_MAPPINGFILTER_MIN(type, index), 0);
    if (magnify != 0) {
        json_object_set_new(sampler, "magFilter", json_integer(magnify));
    }
    if (minify != 0) {
        json_object_set_new(sampler, "minFilter", json_integer(minify));
    }
    return gltf_intern(self->target->gltf, "samplers", sampler);
}

// assimp turns a texture about its centre, with v running up. glTF turns it about its top left.
static void convert_transform(converter *self, unsigned type, unsigned index, json_t *use) {
    const float none[] = {0, 0, 1, 1, 0}; // the fields of an aiUVTransform
    float given[5];
    unsigned count = 5;
    memcpy(given, none, sizeof given);
    aiGetMaterialFloatArray(self->from, AI_MATKEY_UVTRANSFORM(type, index), given, &count);
    bool moves = false;
    for (int i = 0; i < 5; i++) {
        given[i] = isfinite(given[i]) ? given[i] : none[i];
        moves = moves || given[i] != none[i];
    }
    if (moves) {
        const float *scale = &given[2];
        float angle = -given[4];
        const float offset[] = {
            given[0] - scale[0] / 2 * (sinf(angle) - cosf(angle) + 1),
            scale[1] / 2 * (sinf(angle) + cosf(angle) - 1) + 1 - scale[1] - given[1],
        };
        json_t *transform = extension_of(self, use, "KHR_texture_transform");
        json_object_set_new(transform, "offset", gltf_floats(offset, 2));
        json_object_set_new(transform, "rotation", json_real(angle));
        json_object_set_new(transform, "scale", gltf_floats(scale, 2));
    }
}

// Returns the material's use of the texture, or NULL if it has none.
static json_t *convert_texture(converter *self, const char *group, const char *name, unsigned type,
                               unsigned index) {
    struct aiString link;
    if (aiGetMaterialString(self->from, AI_MATKEY_TEXTURE(type, index), &link) != AI_SUCCESS ||
        link.length == 0) {
        return NULL;
    }
    json_object_set_new_nocheck(self->links_used, link.data, json_true());
    json_t *image = find_image(self, link.data);
    if (json_is_null(image)) {
        return NULL;
    }
    json_t *texture =
        json_pack("{sOsi}", "source", image, "sampler", (int)convert_sampler(self, type, index));
    json_t *use =
        json_pack("{si}", "index", (int)gltf_intern(self->target->gltf, "textures", texture));
    int set = get_int(self, AI_MATKEY_UVWSRC(type, index), 0);
    if (set > 0 && set < MOST_UV_SETS) {
        json_object_set_new(use, "texCoord", json_integer(set));
    }
    convert_transform(self, type, index, use);
    put(self, group, name, use);
    return use;
}

// assimp files some textures of physically based materials under types of their own.
static unsigned either(const converter *self, enum aiTextureType usual, enum aiTextureType other) {
    return aiGetMaterialTextureCount(self->from, usual) > 0 ? usual : other;
}

static void convert_normal_map(converter *self, const char *group, const char *name, unsigned type,
                               unsigned index) {
    json_t *use = convert_texture(self, group, name, type, index);
    float scale = get_float(self, AI_MATKEY_GLTF_TEXTURE_SCALE(type, index), 1);
    if (use != NULL && scale != 1) {
        json_object_set_new(use, "scale", json_real(scale));
    }
}

static void convert_occlusion(converter *self) {
    const unsigned type = aiTextureType_LIGHTMAP;
    json_t *use = convert_texture(self, core, "occlusionTexture", type, 0);
    // assimp's glTF reader does not use the key that its header gives.
    float strength = get_float(self, _AI_MATKEY_TEXTURE_BASE ".strength", type, 0,
                               get_float(self, AI_MATKEY_GLTF_TEXTURE_STRENGTH(type, 0), 1));
    if (use != NULL && strength != 1) {
        json_object_set_new(use, "strength", json_real(glm_clamp_zo(strength)));
    }
}

static void note_other_textures(const converter *self) {
    for (unsigned i = 0; i < self->from->mNumProperties; i++) {
        const struct aiMaterialProperty *property = self->from->mProperties[i];
        struct aiString link;
        if (strcmp(property->mKey.data, _AI_MATKEY_TEXTURE_BASE) == 0 &&
            aiGetMaterialString(self->from,
                                AI_MATKEY_TEXTURE(property->mSemantic, property->mIndex),
                                &link) == AI_SUCCESS &&
            link.length > 0 && json_object_get(self->links_used, link.data) == NULL) {
            scene_note_loss(self->target, "the texture '%s' (%s)", link.data,
                            aiTextureTypeToString((enum aiTextureType)property->mSemantic));
        }
    }
}

// ---- Factors -----------------------------------------------------------------------------------

// Puts the factor, within glTF's limits, and returns true, if the material has it.
static bool convert_factor(converter *self, const char *group, const char *name, const char *key,
                           unsigned type, unsigned index, float least, float most) {
    float value = get_float(self, key, type, index, NAN);
    if (!isnan(value)) {
        put(self, group, name, json_real(glm_clamp(value, least, most)));
    }
    return !isnan(value);
}

static void convert_extensions(converter *self) {
    if (convert_factor(self, clearcoat, "clearcoatFactor", AI_MATKEY_CLEARCOAT_FACTOR, 0, 1)) {
        convert_factor(self, clearcoat, "clearcoatRoughnessFactor",
                       AI_MATKEY_CLEARCOAT_ROUGHNESS_FACTOR, 0, 1);
        convert_texture(self, clearcoat, "clearcoatTexture", AI_MATKEY_CLEARCOAT_TEXTURE);
        convert_texture(self, clearcoat, "clearcoatRoughnessTexture",
                        AI_MATKEY_CLEARCOAT_ROUGHNESS_TEXTURE);
        convert_normal_map(self, clearcoat, "clearcoatNormalTexture",
                           AI_MATKEY_CLEARCOAT_NORMAL_TEXTURE);
    }
    if (convert_factor(self, sheen, "sheenRoughnessFactor", AI_MATKEY_SHEEN_ROUGHNESS_FACTOR, 0,
                       1)) {
        vec4s color = get_color(self, AI_MATKEY_SHEEN_COLOR_FACTOR, glms_vec4_zero());
        put(self, sheen, "sheenColorFactor", gltf_floats(color.raw, 3));
        convert_texture(self, sheen, "sheenColorTexture", AI_MATKEY_SHEEN_COLOR_TEXTURE);
        convert_texture(self, sheen, "sheenRoughnessTexture", AI_MATKEY_SHEEN_ROUGHNESS_TEXTURE);
    }
    if (convert_factor(self, transmission, "transmissionFactor", AI_MATKEY_TRANSMISSION_FACTOR, 0,
                       1)) {
        convert_texture(self, transmission, "transmissionTexture", AI_MATKEY_TRANSMISSION_TEXTURE);
    }
    if (convert_factor(self, volume, "thicknessFactor", AI_MATKEY_VOLUME_THICKNESS_FACTOR, 0,
                       FLT_MAX)) {
        convert_factor(self, volume, "attenuationDistance", AI_MATKEY_VOLUME_ATTENUATION_DISTANCE,
                       FLT_MIN, FLT_MAX);
        vec4s color = get_color(self, AI_MATKEY_VOLUME_ATTENUATION_COLOR, glms_vec4_one());
        put(self, volume, "attenuationColor", gltf_floats(color.raw, 3));
        convert_texture(self, volume, "thicknessTexture", AI_MATKEY_VOLUME_THICKNESS_TEXTURE);
    }
    convert_factor(self, "KHR_materials_ior", "ior", AI_MATKEY_REFRACTI, 1, FLT_MAX);
    convert_factor(self, "KHR_materials_emissive_strength", "emissiveStrength",
                   AI_MATKEY_EMISSIVE_INTENSITY, 0, FLT_MAX);
    if (get_int(self, AI_MATKEY_SHADING_MODEL, 0) == aiShadingMode_Unlit) {
        extension_of(self, self->to, "KHR_materials_unlit");
    }
}

// A material with no roughness of its own gets the one whose highlight is as wide as its own.
static void convert_finish(converter *self) {
    float shininess = fmaxf(get_float(self, AI_MATKEY_SHININESS, 0), 0);
    put(self, pbr, "metallicFactor", json_real(0));
    put(self, pbr, "roughnessFactor", json_real(powf(2 / (shininess + 2), 0.25F)));
    float glossiness = get_float(self, AI_MATKEY_GLOSSINESS_FACTOR, NAN);
    if (!isnan(glossiness)) {
        put(self, pbr, "roughnessFactor", json_real(glm_clamp_zo(1 - glossiness)));
    } else if (convert_factor(self, pbr, "metallicFactor", AI_MATKEY_METALLIC_FACTOR, 0, 1)) {
        convert_factor(self, pbr, "roughnessFactor", AI_MATKEY_ROUGHNESS_FACTOR, 0, 1);
    }
}

static void convert_material(converter *self) {
    // assimp gives every glTF material an alpha mode, and no other.
    struct aiString mode;
    bool is_gltf = aiGetMaterialString(self->from, AI_MATKEY_GLTF_ALPHAMODE, &mode) == AI_SUCCESS;
    vec4s color = get_color(self, AI_MATKEY_COLOR_DIFFUSE, (vec4s){{0.6F, 0.6F, 0.6F, 1}});
    if (!is_gltf) {
        color.w = glm_clamp_zo(get_float(self, AI_MATKEY_OPACITY, 1));
    }
    put(self, pbr, "baseColorFactor", gltf_floats(color.raw, 4));
    convert_texture(self, pbr, "baseColorTexture",
                    either(self, aiTextureType_DIFFUSE, aiTextureType_BASE_COLOR), 0);
    if (is_gltf ? strcmp(mode.data, "BLEND") == 0 : color.w < 1) {
        put(self, core, "alphaMode", json_string("BLEND"));
    } else if (is_gltf && strcmp(mode.data, "MASK") == 0) {
        put(self, core, "alphaMode", json_string("MASK"));
        convert_factor(self, core, "alphaCutoff", AI_MATKEY_GLTF_ALPHACUTOFF, 0, FLT_MAX);
    }
    if (get_int(self, AI_MATKEY_TWOSIDED, 0) != 0) {
        put(self, core, "doubleSided", json_true());
    }
    vec4s glow = get_color(self, AI_MATKEY_COLOR_EMISSIVE, glms_vec4_zero());
    if (glms_vec3_max(glms_vec3(glow)) > 0) {
        put(self, core, "emissiveFactor", gltf_floats(glow.raw, 3));
    }
    convert_texture(self, core, "emissiveTexture", aiTextureType_EMISSIVE, 0);
    convert_normal_map(self, core, "normalTexture",
                       either(self, aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA), 0);
    convert_finish(self);
    if (is_gltf) {
        convert_texture(self, pbr, "metallicRoughnessTexture", AI_MATKEY_METALLIC_TEXTURE);
        convert_occlusion(self);
        convert_extensions(self);
    } else if (glms_vec3_max(
                   glms_vec3(get_color(self, AI_MATKEY_COLOR_SPECULAR, glms_vec4_zero()))) > 0) {
        scene_note_loss(self->target, "specular colours");
    }
    note_other_textures(self);
}

uint32_t *materials_convert(scene *target, const struct aiScene *source, const char *path) {
    converter self = {target, source, path, .image_numbers = json_object()};
    uint32_t *numbers = allocate(source->mNumMaterials, sizeof *numbers);
    for (unsigned m = 0; m < source->mNumMeshes && source->mNumMaterials > 0; m++) {
        numbers[source->mMeshes[m]->mMaterialIndex] = true;
    }
    for (unsigned i = 0; i < source->mNumMaterials; i++) {
        if (numbers[i]) {
            struct aiString name = {0};
            self.from = source->mMaterials[i];
            aiGetMaterialString(self.from, AI_MATKEY_NAME, &name);
            self.to = gltf_named(name.data);
            self.links_used = json_object();
            convert_material(&self);
            json_decref(self.links_used);
            numbers[i] = gltf_append(target->gltf, "materials", self.to);
        }
    }
    json_decref(self.image_numbers);
    return numbers;
}

// Each use of a texture is an object with an index, at any depth.
uint32_t materials_count_uv_sets(const json_t *material) {
    uint32_t count = 0;
    if (json_object_get(material, "index") != NULL) {
        count = (uint32_t)gltf_number(material, "texCoord", 0) + 1;
    }
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)material, key, member) {
        uint32_t inner = materials_count_uv_sets(member);
        count = inner > count ? inner : count;
    }
    return count;
}
