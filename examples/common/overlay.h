// Text over the picture, for an example's controls and figures.
#ifndef EXAMPLES_OVERLAY_H
#define EXAMPLES_OVERLAY_H

#include "shader.h"
#include "support.h"

typedef struct overlay {
    GLuint program;
    GLuint vertex_array;
    GLuint buffer;
} overlay;

typedef enum overlay_corner { OVERLAY_TOP_LEFT, OVERLAY_BOTTOM_LEFT } overlay_corner;

// Destroy it whether or not this succeeds.
bool overlay_create(overlay *self);
void overlay_destroy(overlay *self);

// Draws up to 1,023 characters of ASCII, in lines that end at '\n', over the current viewport.
PRINTF_LIKE(3)
void overlay_print(const overlay *self, overlay_corner corner, const char *format, ...);

#endif
