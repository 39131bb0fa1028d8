// Letters in a texture: the system's sans serif if it has one, and otherwise a built-in font.
#ifndef EXAMPLES_SANDBOX_HUD_FONT_H
#define EXAMPLES_SANDBOX_HUD_FONT_H

#include "file.h"

#include <epoxy/gl.h>
#include <stb_truetype.h>

enum { FONT_ATLAS_SIDE = 512, FONT_GLYPHS = '~' - ' ' + 1 };

// It starts as {0}.
typedef struct hud_font {
    buffer file;
    GLuint atlas; // coverage, in red
    float pixels;
    stbtt_bakedchar glyphs[FONT_GLYPHS];
} hud_font;

// Draws the atlas for letters of this height, unless it has them already.
void hud_font_resize(hud_font *self, float pixels);
void hud_font_destroy(hud_font *self);

// What is not printable ASCII gets a question mark.
const stbtt_bakedchar *hud_font_glyph(const hud_font *self, char letter);

#endif
