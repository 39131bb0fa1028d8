#include "thumbnails.h"

#include "support.h"
#include "target.h"

#include <stdlib.h>

// Each is drawn this many mipmap levels too large, and shrunk. Averaging with the clear background
// both smooths its edges and premultiplies its alpha.
enum { EXTRA_LEVELS = 2 };

static GLuint create_texture(GLsizei side) {
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return texture;
}

// A parallel view from a little above, which just holds the box. The model stands high above the
// sea, and the range is so long that there is no haze.
static frame_uniforms frame_box(const dynmesh_bounds *box, vec3s stand) {
    vec3s low = {{box->min[0], box->min[1], box->min[2]}};
    vec3s high = {{box->max[0], box->max[1], box->max[2]}};
    vec3s half = glms_vec3_scale(glms_vec3_sub(high, low), 0.5F);
    float radius = fmaxf(glms_vec3_norm(half), 0.001F);
    vec3s back = glms_vec3_normalize((vec3s){{-0.3F, 0.3F, 1}});
    vec3s right = glms_vec3_crossn(GLMS_YUP, back);
    vec3s up = glms_vec3_cross(back, right);
    float reach = 1.04F * fmaxf(glms_vec3_dot(half, glms_vec3_abs(right)),
                                glms_vec3_dot(half, glms_vec3_abs(up)));
    mat4s projection = glms_ortho(-reach, reach, -reach, reach, 2 * radius, 6 * radius);
    vec3s middle = glms_vec3_add(stand, glms_vec3_center(low, high));
    return (frame_uniforms){
        .to_clip = glms_mat4_mul(projection, glms_look(GLMS_VEC3_ZERO, glms_vec3_negate(back), up)),
        .eye = glms_vec3_muladds(back, 4 * radius, middle),
        .range = 1e6F,
        .sun = glms_vec3_normalize((vec3s){{-0.7F, 0.6F, 0.5F}}),
    };
}

static void draw_model(const catalog *models, uint32_t model, scenery *stage,
                       const lighting *light) {
    vec3s stand = {{0, HEIGHT_REACH, 0}};
    frame_uniforms frame = frame_box(&models->models[model].bounds, stand);
    lighting_use(light, &frame);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    scenery_begin(stage, frame.eye, INFINITY);
    scenery_add_prop(stage, &(standing_prop){.record = {.scale = 1, .on_surface = 1},
                                             .model = model,
                                             .transform = glms_translate_make(stand)});
    scenery_draw(stage);
}

static GLuint shrink(GLuint large, GLsizei side) {
    uint8_t *texels = allocate((size_t)side * (size_t)side, 4);
    glBindTexture(GL_TEXTURE_2D, large);
    glGenerateMipmap(GL_TEXTURE_2D);
    glGetTexImage(GL_TEXTURE_2D, EXTRA_LEVELS, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    GLuint texture = create_texture(side);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, side, side, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    free(texels);
    return texture;
}

bool thumbnails_render(const catalog *models, scenery *stage, const looks *programs,
                       const lighting *light, GLsizei side, GLuint *textures) {
    GLsizei large_side = side << EXTRA_LEVELS;
    GLuint large = create_texture(large_side);
    GLuint depth = 0;
    GLuint framebuffer = 0;
    glGenRenderbuffers(1, &depth);
    glBindRenderbuffer(GL_RENDERBUFFER, depth);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT24, large_side, large_side);
    glGenFramebuffers(1, &framebuffer);
    draw_target before = target_enter(framebuffer, large_side);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, large, 0);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    bool complete = glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
    if (!complete) {
        complain("this OpenGL cannot draw thumbnails");
    }
    glEnable(GL_DEPTH_TEST);
    glClearColor(0, 0, 0, 0);
    scenery_use_program(programs, GLMS_VEC4_ZERO, 1);
    for (uint32_t i = 0; complete && i < models->count; i++) {
        draw_model(models, i, stage, light);
        textures[i] = shrink(large, side);
    }
    target_restore(&before);
    glDeleteFramebuffers(1, &framebuffer);
    glDeleteRenderbuffers(1, &depth);
    glDeleteTextures(1, &large);
    return complete;
}
