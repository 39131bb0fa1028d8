#include "view.h"

#include "shape.h"

enum { SIZE = 128 };

// clang-format off
static const char vertex_shader[] = GLSL(
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec3 normal;
    layout(location = 2) in vec2 texcoord;
    uniform mat4 view_projection, pose;
    out vec3 facing;
    out vec2 uv;
    void main() {
        facing = mat3(pose) * normal;
        uv = vec2(texcoord.x, 1.0 - texcoord.y);
        gl_Position = view_projection * pose * vec4(position, 1.0);
    }
);

static const char fragment_shader[] = GLSL(
    uniform sampler2D image;
    in vec3 facing;
    in vec2 uv;
    out vec4 pixel;
    void main() {
        float sun = dot(normalize(facing), vec3(0.36, 0.72, 0.6));
        pixel = vec4(texture(image, uv).rgb * (0.68 + 0.36 * sun), 1.0);
    }
);
// clang-format on

static vec3s texel(uint32_t material, int x, int y) {
    static const vec3s colors[OWN_MATERIALS][2] = {
        [TILES] = {{{118, 124, 128}}, {{102, 108, 114}}},
        [BRICKS] = {{{170, 84, 58}}, {{200, 192, 176}}},
        [RIND] = {{{110, 176, 70}}, {{30, 96, 40}}},
        [STRIPES] = {{{50, 110, 220}}, {{240, 240, 240}}},
        [RUBBLE] = {{{236, 200, 130}}, {{190, 150, 90}}},
        [FLESH] = {{{250, 60, 90}}, {{70, 20, 30}}},
    };
    bool speck =
        ((uint32_t)((x / 2 + 71) * (y / 2 + 37) * (x / 2 + y / 2)) * 2654435761U) >> 28 == 1;
    bool second[OWN_MATERIALS] = {
        [TILES] = x / 64 != y / 64,
        [BRICKS] = y % 16 < 2 || (x + y / 16 * 16) % 32 < 2,
        [RIND] = (x + y / 4 % 2) % 16 < 7,
        [STRIPES] = x % 32 < 16,
        [RUBBLE] = speck,
        [FLESH] = speck,
    };
    return colors[material][second[material]];
}

bool view_create(view *self, const display *screen) {
    glGenTextures(MAX_MATERIALS, self->textures);
    for (uint32_t material = 0; material < OWN_MATERIALS; material++) {
        uint8_t pixels[SIZE * SIZE][4] = {0};
        for (int i = 0; i < SIZE * SIZE; i++) {
            vec3s color = texel(material, i % SIZE, i / SIZE);
            for (int c = 0; c < 3; c++) {
                pixels[i][c] = (uint8_t)color.raw[c];
            }
        }
        shape_set_texture(self->textures[material], SIZE, SIZE, pixels);
    }
    self->program = shader_create("object", vertex_shader, fragment_shader);
    return renderer_create(&self->graphics, screen) && overlay_create(&self->text) &&
           self->program != 0;
}

void view_destroy(view *self) {
    glDeleteTextures(MAX_MATERIALS, self->textures);
    glDeleteProgram(self->program);
    overlay_destroy(&self->text);
    renderer_destroy(&self->graphics);
}

static void draw_object(void *user, const dynmesh_drawable *drawable, const float *matrix) {
    const view *self = user;
    const dynmesh_gl_copy *copy = drawable->handle;
    glUniformMatrix4fv(glGetUniformLocation(self->program, "pose"), 1, GL_FALSE, matrix);
    glBindVertexArray(copy->vertex_array);
    for (uint32_t i = 0; i < drawable->submesh_count; i++) {
        const dynmesh_submesh *part = &drawable->submeshes[i];
        glBindTexture(GL_TEXTURE_2D, self->textures[part->tag]);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer.
        const void *offset = (const void *)(part->first * sizeof(uint32_t));
        glDrawElements(GL_TRIANGLES, (GLsizei)part->count, GL_UNSIGNED_INT, offset);
    }
}

void view_draw(view *self, scene *things, const camera *eye, const display_input *input) {
    renderer_begin(&self->graphics, input->width, input->height);
    glUseProgram(self->program);
    glUniformMatrix4fv(glGetUniformLocation(self->program, "view_projection"), 1, GL_FALSE,
                       eye->view_projection.raw[0]);
    scene_draw(things, draw_object, self);
}
