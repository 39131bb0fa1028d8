#include "hud_font.h"

#include "support.h"

#include <math.h>
#include <stb_easy_font.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_PIXELS 48.0F // that the atlas has room for

static const char *const system_fonts[] = {
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf",
    "/usr/share/fonts/TTF/DejaVuSans.ttf",
    "/System/Library/Fonts/Supplemental/Verdana.ttf",
};

static void read_system_font(buffer *file) {
    for (size_t i = 0; i < sizeof system_fonts / sizeof system_fonts[0]; i++) {
        if (access(system_fonts[i], R_OK) == 0 && file_read(system_fonts[i], file)) {
            return;
        }
    }
    *file = (buffer){0};
}

// stb_easy_font makes a letter of rectangles, with the baseline 7 below its top.
static stbtt_bakedchar bake_plain_glyph(unsigned char *atlas, int glyph, int zoom) {
    enum { CELL = 12, COLUMNS = 10, BASELINE = 7 };
    float quads[32][4][4];
    char text[] = {(char)(' ' + glyph), '\0'};
    int left = glyph % COLUMNS * CELL * zoom;
    int top = glyph / COLUMNS * CELL * zoom;
    int count = stb_easy_font_print(0, 0, text, NULL, quads, sizeof quads);
    for (int i = 0; i < count; i++) {
        for (int y = (int)quads[i][0][1] * zoom; y < (int)quads[i][2][1] * zoom; y++) {
            for (int x = (int)quads[i][0][0] * zoom; x < (int)quads[i][2][0] * zoom; x++) {
                atlas[(top + y) * FONT_ATLAS_SIDE + left + x] = 255;
            }
        }
    }
    return (stbtt_bakedchar){
        .x0 = (unsigned short)left,
        .y0 = (unsigned short)top,
        .x1 = (unsigned short)(left + CELL * zoom),
        .y1 = (unsigned short)(top + CELL * zoom),
        .yoff = (float)(-BASELINE * zoom),
        .xadvance = (float)(stb_easy_font_width(text) * zoom),
    };
}

void hud_font_resize(hud_font *self, float pixels) {
    pixels = fminf(fmaxf(pixels, 1), MOST_PIXELS);
    if (self->atlas == 0) {
        glGenTextures(1, &self->atlas);
        read_system_font(&self->file);
    } else if (pixels == self->pixels) {
        return;
    }
    self->pixels = pixels;
    unsigned char *atlas = allocate(FONT_ATLAS_SIDE, FONT_ATLAS_SIDE);
    if (self->file.size == 0 ||
        stbtt_BakeFontBitmap(self->file.bytes, 0, pixels, atlas, FONT_ATLAS_SIDE, FONT_ATLAS_SIDE,
                             ' ', FONT_GLYPHS, self->glyphs) <= 0) {
        memset(atlas, 0, (size_t)FONT_ATLAS_SIDE * FONT_ATLAS_SIDE);
        for (int i = 0; i < FONT_GLYPHS; i++) {
            self->glyphs[i] = bake_plain_glyph(atlas, i, (int)fmaxf(pixels / 12, 1));
        }
    }
    glBindTexture(GL_TEXTURE_2D, self->atlas);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, FONT_ATLAS_SIDE, FONT_ATLAS_SIDE, 0, GL_RED,
                 GL_UNSIGNED_BYTE, atlas);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    free(atlas);
}

void hud_font_destroy(hud_font *self) {
    glDeleteTextures(1, &self->atlas);
    free(self->file.bytes);
}

const stbtt_bakedchar *hud_font_glyph(const hud_font *self, char letter) {
    return &self->glyphs[(letter >= ' ' && letter <= '~' ? letter : '?') - ' '];
}
