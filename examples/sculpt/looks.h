// The scene's materials and textures, as the surface shader takes them.
#ifndef SCULPT_LOOKS_H
#define SCULPT_LOOKS_H

#include "scene.h"
#include "shader.h"

typedef struct look_map {
    GLuint texture;  // 0 if there is none
    GLint uvs;       // the attribute that it follows
    mat3s transform; // of those
} look_map;

// How one part is drawn. An attribute that its mesh lacks is -1.
typedef struct look {
    vec4s color;
    look_map color_map;
    look_map normal_map;
    float normal_scale;
    float alpha_cutoff;
    bool blends;
    bool is_lit;
    GLint tangents;
    GLint colors;
} look;

typedef struct looks {
    look *of_parts;
    GLuint *textures; // two for each of the scene's: as data, and as sRGB colour. 0 until used.
    size_t texture_count;
} looks;

looks looks_create(const scene *shown);
void looks_destroy(looks *self);

// Sets the uniforms of the surface shader, which must be in use, and binds the textures.
void look_use(const look *self, GLuint program);

#endif
