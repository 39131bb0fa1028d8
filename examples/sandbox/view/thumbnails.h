// Pictures of the models, for a palette.
#ifndef EXAMPLES_SANDBOX_THUMBNAILS_H
#define EXAMPLES_SANDBOX_THUMBNAILS_H

#include "scenery.h"

// Makes a texture `side` texels square for each model, which the caller deletes. False on failure.
bool thumbnails_render(const catalog *models, scenery *stage, const looks *programs,
                       const lighting *light, GLsizei side, GLuint *textures);

#endif
