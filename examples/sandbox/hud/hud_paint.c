#include "hud_paint.h"

#include "hud_font.h"
#include "shader.h"
#include "support.h"

#include <stdlib.h>

enum { MAX_MARKS = 512 };
enum { MARK_BOX, MARK_LINE, MARK_GLYPH, MARK_PICTURE }; // the shader knows these numbers

#define TEXT_HEIGHT 13.5F

// One quad, in pixels.
typedef struct mark {
    vec4s corners;
    vec4s detail; // a box's corners, a line's ends or a texture's corners
    vec4s color;
    vec4s style; // the kind, and a radius
} mark;

struct painter {
    GLuint program;
    GLuint vertex_array;
    GLuint buffer;
    hud_font font;
    float scale;
    mark marks[MAX_MARKS];
    GLsizei count;
};

// clang-format off
static const char vertex[] = GLSL(
    layout(location = 0) in vec4 in_corners;
    layout(location = 1) in vec4 in_detail;
    layout(location = 2) in vec4 in_color;
    layout(location = 3) in vec4 in_style;
    uniform vec2 window;
    out vec2 place;
    out vec2 uv;
    flat out vec4 detail;
    flat out vec4 color;
    flat out vec2 style;
    void main() {
        vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
        place = mix(in_corners.xy, in_corners.zw, corner);
        uv = mix(in_detail.xy, in_detail.zw, corner);
        detail = in_detail;
        color = vec4(in_color.rgb, 1.0) * in_color.a;
        style = in_style.xy;
        gl_Position = vec4((place / window * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    }
);

static const char fragment[] = GLSL(
    uniform sampler2D image;
    in vec2 place;
    in vec2 uv;
    flat in vec4 detail;
    flat in vec4 color;
    flat in vec2 style;
    out vec4 pixel;
    void main() {
        vec4 texel = texture(image, uv);
        vec2 low = detail.xy;
        vec2 high = detail.zw;
        if (style.x > 1.5) {
            pixel = style.x > 2.5 ? texel : color * pow(texel.r, 0.8);
            return;
        }
        // Each shape is all within a radius of something thinner.
        vec2 along = high - low;
        float share = clamp(dot(place - low, along) / max(dot(along, along), 1e-6), 0.0, 1.0);
        vec2 nearest = style.x > 0.5 ? low + share * along
                                     : min(max(place, low + style.y), high - style.y);
        pixel = color * clamp(style.y + 0.5 - distance(place, nearest), 0.0, 1.0);
    }
);
// clang-format on

painter *painter_create(void) {
    GLuint program = shader_create("HUD", vertex, fragment);
    if (program == 0) {
        return NULL;
    }
    painter *self = allocate(1, sizeof *self);
    self->program = program;
    glGenVertexArrays(1, &self->vertex_array);
    glGenBuffers(1, &self->buffer);
    glBindVertexArray(self->vertex_array);
    glBindBuffer(GL_ARRAY_BUFFER, self->buffer);
    for (GLuint i = 0; i < sizeof(mark) / sizeof(vec4s); i++) {
        glEnableVertexAttribArray(i);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer
        glVertexAttribPointer(i, 4, GL_FLOAT, GL_FALSE, sizeof(mark), (void *)(i * sizeof(vec4s)));
        glVertexAttribDivisor(i, 1);
    }
    return self;
}

void painter_destroy(painter *self) {
    if (self != NULL) {
        hud_font_destroy(&self->font);
        glDeleteBuffers(1, &self->buffer);
        glDeleteVertexArrays(1, &self->vertex_array);
        glDeleteProgram(self->program);
        free(self);
    }
}

static void flush(painter *self, GLuint texture) {
    glBindTexture(GL_TEXTURE_2D, texture);
    glBufferData(GL_ARRAY_BUFFER, self->count * (GLsizeiptr)sizeof(mark), self->marks,
                 GL_STREAM_DRAW);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, self->count);
    self->count = 0;
}

static void add(painter *self, mark item) {
    if (self->count == MAX_MARKS) {
        flush(self, self->font.atlas);
    }
    self->marks[self->count++] = item;
}

void paint_begin(painter *self, const hud_layout *layout) {
    self->scale = layout->scale;
    glActiveTexture(GL_TEXTURE0);
    hud_font_resize(&self->font, TEXT_HEIGHT * self->scale);
    glUseProgram(self->program);
    glUniform2f(glGetUniformLocation(self->program, "window"), layout->window.width * self->scale,
                layout->window.height * self->scale);
    glBindVertexArray(self->vertex_array);
    glBindBuffer(GL_ARRAY_BUFFER, self->buffer);
    glDisable(GL_DEPTH_TEST);
    glDisable(GL_CULL_FACE);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

void paint_end(painter *self) {
    flush(self, self->font.atlas);
    glDisable(GL_BLEND);
    glEnable(GL_DEPTH_TEST);
}

// Whole pixels keep the edges sharp.
static vec4s in_pixels(const painter *self, hud_box box) {
    float scale = self->scale;
    return (vec4s){{roundf(box.x * scale), roundf(box.y * scale),
                    roundf((box.x + box.width) * scale), roundf((box.y + box.height) * scale)}};
}

void paint_box(painter *self, hud_box box, float rounding, vec4s color) {
    vec4s corners = in_pixels(self, box);
    add(self, (mark){corners, corners, color, {{MARK_BOX, rounding * self->scale}}});
}

void paint_line(painter *self, vec2s from, vec2s to, float width, vec4s color) {
    vec4s ends = glms_vec4_scale((vec4s){{from.x, from.y, to.x, to.y}}, self->scale);
    float radius = width * self->scale / 2;
    float rim = radius + 1;
    vec4s corners = {{fminf(ends.x, ends.z) - rim, fminf(ends.y, ends.w) - rim,
                      fmaxf(ends.x, ends.z) + rim, fmaxf(ends.y, ends.w) + rim}};
    add(self, (mark){corners, ends, color, {{MARK_LINE, radius}}});
}

void paint_picture(painter *self, hud_box box, GLuint texture) {
    flush(self, self->font.atlas);
    add(self, (mark){in_pixels(self, box), {{0, 1, 1, 0}}, .style = {{MARK_PICTURE}}});
    flush(self, texture);
}

// How many letters fit in `room` pixels, and their width.
static size_t measure(const painter *self, const char *text, float room, float *width) {
    size_t count = 0;
    for (*width = 0; text[count] != '\0'; count++) {
        float advance = hud_font_glyph(&self->font, text[count])->xadvance;
        if (*width + advance > room) {
            break;
        }
        *width += advance;
    }
    return count;
}

float paint_text_width(const painter *self, const char *text) {
    float width = 0;
    measure(self, text, INFINITY, &width);
    return width / self->scale;
}

void paint_text(painter *self, hud_box box, float align, vec4s color, const char *text) {
    float room = box.width * self->scale;
    float width = 0;
    size_t count = measure(self, text, room, &width);
    float x = box.x * self->scale + (room - width) * align;
    float baseline = roundf((box.y + box.height / 2) * self->scale + 0.31F * self->font.pixels);
    for (size_t i = 0; i < count; i++) {
        const stbtt_bakedchar *glyph = hud_font_glyph(&self->font, text[i]);
        vec4s source = {{glyph->x0, glyph->y0, glyph->x1, glyph->y1}};
        float left = roundf(x + glyph->xoff);
        float top = baseline + glyph->yoff;
        vec4s corners = {{left, top, left + source.z - source.x, top + source.w - source.y}};
        add(self, (mark){corners, glms_vec4_divs(source, FONT_ATLAS_SIDE), color, {{MARK_GLYPH}}});
        x += glyph->xadvance;
    }
}
