#include "looks.h"

#include "gltf.h"
#include "image.h"
#include "support.h"

#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

// glTF's samplers hold OpenGL's own numbers.
static void set_sampling(const json_t *sampler, const char *key, GLenum name, float otherwise) {
    glTexParameteri(GL_TEXTURE_2D, name, (GLint)gltf_number(sampler, key, otherwise));
}

static GLuint upload(const scene *shown, const json_t *texture, bool is_color) {
    size_t source = gltf_index(texture, "source");
    int width = 0;
    int height = 0;
    unsigned char *pixels =
        source < shown->image_count ? image_decode(&shown->images[source], &width, &height) : NULL;
    GLint most = 0;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &most);
    GLuint name = 0;
    if (pixels == NULL || width > most || height > most) {
        complain("cannot draw image %zu: it is unreadable, or above %d pixels across", source,
                 most);
    } else {
        glGenTextures(1, &name);
        glBindTexture(GL_TEXTURE_2D, name);
        glTexImage2D(GL_TEXTURE_2D, 0, is_color ? GL_SRGB8_ALPHA8 : GL_RGBA8, width, height, 0,
                     GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        glGenerateMipmap(GL_TEXTURE_2D);
        const json_t *sampler = gltf_item(shown->gltf, "samplers", gltf_index(texture, "sampler"));
        set_sampling(sampler, "wrapS", GL_TEXTURE_WRAP_S, GL_REPEAT);
        set_sampling(sampler, "wrapT", GL_TEXTURE_WRAP_T, GL_REPEAT);
        set_sampling(sampler, "magFilter", GL_TEXTURE_MAG_FILTER, GL_LINEAR);
        set_sampling(sampler, "minFilter", GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    }
    stbi_image_free(pixels);
    return name;
}

static mat3s read_transform(const json_t *use) {
    const json_t *given =
        json_object_get(json_object_get(use, "extensions"), "KHR_texture_transform");
    float offset[] = {0, 0};
    float scale[] = {1, 1};
    gltf_read_floats(given, "offset", offset, 2);
    gltf_read_floats(given, "scale", scale, 2);
    float angle = gltf_number(given, "rotation", 0);
    return (mat3s){{{scale[0] * cosf(angle), -scale[0] * sinf(angle), 0},
                    {scale[1] * sinf(angle), scale[1] * cosf(angle), 0},
                    {offset[0], offset[1], 1}}};
}

static GLint shader_index(uint32_t attribute) {
    return attribute == DYNMESH_NONE ? -1 : (GLint)attribute;
}

static look_map read_map(looks *self, const scene *shown, const dynmesh_layout *layout,
                         const json_t *use, bool is_color) {
    look_map map = {.uvs = -1, .transform = read_transform(use)};
    size_t index = gltf_index(use, "index");
    if (index < self->texture_count / 2) {
        GLuint *texture = &self->textures[2 * index + is_color];
        if (*texture == 0) {
            *texture = upload(shown, gltf_item(shown->gltf, "textures", index), is_color);
        }
        map.texture = *texture;
    }
    if (map.texture != 0) {
        map.uvs = shader_index(part_find_uvs(layout, (uint32_t)gltf_number(use, "texCoord", 0)));
    }
    return map;
}

static look read_look(looks *self, const scene *shown, const json_t *material,
                      const dynmesh_layout *layout) {
    const json_t *pbr = json_object_get(material, "pbrMetallicRoughness");
    const json_t *normal_map = json_object_get(material, "normalTexture");
    const char *mode = json_string_value(json_object_get(material, "alphaMode"));
    bool masks = mode != NULL && strcmp(mode, "MASK") == 0;
    look result = {
        .color = {{1, 1, 1, 1}},
        .color_map = read_map(self, shown, layout, json_object_get(pbr, "baseColorTexture"), true),
        .normal_map = read_map(self, shown, layout, normal_map, false),
        .normal_scale = gltf_number(normal_map, "scale", 1),
        .alpha_cutoff = masks ? gltf_number(material, "alphaCutoff", 0.5F) : 0,
        .blends = mode != NULL && strcmp(mode, "BLEND") == 0,
        .is_lit = layout->primitive == DYNMESH_TRIANGLES,
        .tangents = shader_index(dynmesh_find_attribute(layout, DYNMESH_TANGENT, 0)),
        .colors = shader_index(dynmesh_find_attribute(layout, DYNMESH_COLOR, 0)),
    };
    gltf_read_floats(pbr, "baseColorFactor", result.color.raw, 4);
    return result;
}

looks looks_create(const scene *shown) {
    size_t count = 2 * json_array_size(json_object_get(shown->gltf, "textures"));
    looks self = {allocate(shown->part_count, sizeof(look)), allocate(count, sizeof(GLuint)),
                  count};
    for (uint32_t i = 0; i < shown->part_count; i++) {
        const json_t *material = gltf_item(shown->gltf, "materials", shown->parts[i].material);
        const dynmesh_snapshot *now = dynmesh_acquire(shown->parts[i].mesh);
        self.of_parts[i] = read_look(&self, shown, material, &now->layout);
        dynmesh_release(now);
    }
    return self;
}

void looks_destroy(looks *self) {
    glDeleteTextures((GLsizei)self->texture_count, self->textures);
    free(self->textures);
    free(self->of_parts);
}

void look_use(const look *self, GLuint program) {
    glUniform4fv(glGetUniformLocation(program, "color"), 1, self->color.raw);
    glUniform1f(glGetUniformLocation(program, "normal_scale"), self->normal_scale);
    glUniform1f(glGetUniformLocation(program, "alpha_cutoff"), self->alpha_cutoff);
    glUniform1i(glGetUniformLocation(program, "blends"), self->blends);
    glUniform1i(glGetUniformLocation(program, "is_lit"), self->is_lit);
    glUniform4i(glGetUniformLocation(program, "sources"), self->color_map.uvs, self->normal_map.uvs,
                self->tangents, self->colors);
    glUniformMatrix3fv(glGetUniformLocation(program, "color_transform"), 1, GL_FALSE,
                       self->color_map.transform.raw[0]);
    glUniformMatrix3fv(glGetUniformLocation(program, "normal_transform"), 1, GL_FALSE,
                       self->normal_map.transform.raw[0]);
    glUniform1i(glGetUniformLocation(program, "normal_map"), 1);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, self->normal_map.texture);
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, self->color_map.texture);
}
