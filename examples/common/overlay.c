#include "overlay.h"

#include <stb_easy_font.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// stb_easy_font makes each character of a few rectangles, each four vertices of 16 bytes.
enum { VERTEX_BYTES = 16, QUAD_BYTES = 4 * VERTEX_BYTES, MOST_QUADS_PER_CHARACTER = 16 };
enum { MOST_CHARACTERS = 1023, MARGIN = 8 };

// clang-format off
// One instance for each rectangle, from two of its opposite corners.
static const char vertex[] = GLSL(
    layout(location = 0) in vec2 low;
    layout(location = 1) in vec2 high;
    uniform vec2 origin;
    uniform vec2 scale;
    void main() {
        vec2 corner = origin + mix(low, high, vec2(gl_VertexID & 1, gl_VertexID >> 1));
        gl_Position = vec4(corner * scale + vec2(-1.0, 1.0), 0.0, 1.0);
    }
);

static const char fragment[] = GLSL(
    uniform float brightness;
    out vec4 pixel;
    void main() {
        pixel = vec4(vec3(brightness), 1.0);
    }
);
// clang-format on

bool overlay_create(overlay *self) {
    *self = (overlay){.program = shader_create("overlay", vertex, fragment)};
    glGenVertexArrays(1, &self->vertex_array);
    glGenBuffers(1, &self->buffer);
    glBindVertexArray(self->vertex_array);
    glBindBuffer(GL_ARRAY_BUFFER, self->buffer);
    for (GLuint corner = 0; corner < 2; corner++) {
        size_t offset = (size_t)corner * 2 * VERTEX_BYTES;
        glEnableVertexAttribArray(corner);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer
        glVertexAttribPointer(corner, 2, GL_FLOAT, GL_FALSE, QUAD_BYTES, (const void *)offset);
        glVertexAttribDivisor(corner, 1);
    }
    return self->program != 0;
}

void overlay_destroy(overlay *self) {
    glDeleteBuffers(1, &self->buffer);
    glDeleteVertexArrays(1, &self->vertex_array);
    glDeleteProgram(self->program);
}

// Returns the number of rectangles.
static int upload_text(const overlay *self, char *text) {
    // The font would read outside its tables for any other character.
    for (char *c = text; *c != '\0'; c++) {
        if (*c != '\n' && (*c < ' ' || *c > '~')) {
            *c = '?';
        }
    }
    size_t room = strlen(text) * MOST_QUADS_PER_CHARACTER;
    void *quads = allocate(room, QUAD_BYTES);
    int count = stb_easy_font_print(0, 0, text, NULL, quads, (int)room * QUAD_BYTES);
    glBindBuffer(GL_ARRAY_BUFFER, self->buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)count * QUAD_BYTES, quads, GL_STREAM_DRAW);
    free(quads);
    return count;
}

static void draw_text(const overlay *self, int count, int x, int y, float brightness) {
    glUniform2f(glGetUniformLocation(self->program, "origin"), (float)x, (float)y);
    glUniform1f(glGetUniformLocation(self->program, "brightness"), brightness);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, count);
}

void overlay_print(const overlay *self, overlay_corner corner, const char *format, ...) {
    char text[MOST_CHARACTERS + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    int count = upload_text(self, text);

    GLint viewport[4];
    glGetIntegerv(GL_VIEWPORT, viewport);
    int zoom = 1 + viewport[3] / 600; // whole pixels keep the letters sharp
    int y = corner == OVERLAY_TOP_LEFT
                ? MARGIN
                : viewport[3] / zoom - stb_easy_font_height(text) - MARGIN / 2;
    glUseProgram(self->program);
    glUniform2f(glGetUniformLocation(self->program, "scale"), 2 * (float)zoom / (float)viewport[2],
                -2 * (float)zoom / (float)viewport[3]);
    glBindVertexArray(self->vertex_array);
    glDisable(GL_DEPTH_TEST);
    draw_text(self, count, MARGIN + 1, y + 1, 0.1F); // a shadow, to read against anything
    draw_text(self, count, MARGIN, y, 0.95F);
    glEnable(GL_DEPTH_TEST);
}
