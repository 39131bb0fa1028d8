// Saving what was drawn.
#ifndef EXAMPLES_PICTURE_H
#define EXAMPLES_PICTURE_H

#include <stdbool.h>

// Finds out before a long run whether its picture can be saved. Leaves the file as it was.
bool picture_can_save(const char *path);

// Writes the bound framebuffer, which may be multisampled, as a PNG.
bool picture_save(const char *path, int width, int height);

#endif
