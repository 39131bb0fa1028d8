// The images that a model's materials name.
#ifndef EXAMPLES_IMAGE_H
#define EXAMPLES_IMAGE_H

#include "file.h"

struct aiScene;

// Reads the image that `link` names, from inside the scene or from beside the model at `path`. It
// arrives as a PNG or JPEG file: unchanged if it was one, and otherwise converted to PNG. On
// failure this complains, and there is nothing to free.
bool image_read(const struct aiScene *scene, const char *path, const char *link, buffer *image);

bool image_is_jpeg(const buffer *image);

// Four bytes for each pixel, from the top row, for stbi_image_free. NULL if it cannot be decoded.
unsigned char *image_decode(const buffer *image, int *width, int *height);

#endif
