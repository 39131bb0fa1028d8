// Rounded boxes, lines, text and pictures over the frame, in a layout's units.
#ifndef EXAMPLES_SANDBOX_HUD_PAINT_H
#define EXAMPLES_SANDBOX_HUD_PAINT_H

#include "hud_layout.h"

#include <cglm/struct.h>
#include <epoxy/gl.h>

typedef struct painter painter;

// NULL on failure.
painter *painter_create(void);
void painter_destroy(painter *self);

// Everything is painted between these two, each thing over those before.
void paint_begin(painter *self, const hud_layout *layout);
void paint_end(painter *self);

void paint_box(painter *self, hud_box box, float rounding, vec4s color);
void paint_line(painter *self, vec2s from, vec2s to, float width, vec4s color);

// The texture has premultiplied alpha, and its first row at the bottom.
void paint_picture(painter *self, hud_box box, GLuint texture);

// One line, halfway up the box and cut to its width. `align` is 0 for left, to 1 for right.
void paint_text(painter *self, hud_box box, float align, vec4s color, const char *text);
float paint_text_width(const painter *self, const char *text);

#endif
