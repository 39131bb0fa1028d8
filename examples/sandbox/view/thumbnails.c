#include "thumbnails.h"

#include "support.h"
#include "target.h"

#include <stdlib.h>

// Each is drawn this many times too large, and shrunk. Averaging with the clear background both
// smooths its edges and premultiplies its alpha.
enum { OVERSIZE = 4 };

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

// `large` points at one channel of the block's first pixel.
static uint8_t average_block(const uint8_t *large, size_t row_size) {
    unsigned sum = 0;
    for (size_t i = 0; i < (size_t)OVERSIZE * OVERSIZE; i++) {
        sum += large[i / OVERSIZE * row_size + i % OVERSIZE * 4];
    }
    return (uint8_t)(sum / (OVERSIZE * OVERSIZE));
}

// A texture of what has been drawn.
static GLuint shrink(GLsizei side) {
    size_t width = (size_t)side;
    size_t row_size = width * OVERSIZE * 4;
    uint8_t *large = allocate(width * OVERSIZE, row_size);
    uint8_t *texels = allocate(width * width, 4);
    glReadPixels(0, 0, side * OVERSIZE, side * OVERSIZE, GL_RGBA, GL_UNSIGNED_BYTE, large);
    for (size_t i = 0; i < width * width * 4; i++) {
        size_t block = OVERSIZE * (i / 4 / width * row_size + i / 4 % width * 4);
        texels[i] = average_block(&large[block + i % 4], row_size);
    }
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    free(large);
    free(texels);
    return texture;
}

static GLuint attach(GLenum attachment, GLenum format, GLsizei side) {
    GLuint buffer = 0;
    glGenRenderbuffers(1, &buffer);
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorage(GL_RENDERBUFFER, format, side, side);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
    return buffer;
}

bool thumbnails_render(const catalog *models, scenery *stage, const looks *programs,
                       const lighting *light, GLsizei side, GLuint *textures) {
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    draw_target before = target_enter(framebuffer, side * OVERSIZE);
    const GLuint buffers[2] = {attach(GL_COLOR_ATTACHMENT0, GL_RGBA8, side * OVERSIZE),
                               attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24, side * OVERSIZE)};
    bool complete = glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
    if (!complete) {
        complain("this OpenGL cannot draw thumbnails");
    }
    glEnable(GL_DEPTH_TEST);
    glClearColor(0, 0, 0, 0);
    scenery_use_program(programs, glms_vec4_zero(), 1);
    for (uint32_t i = 0; complete && i < models->count; i++) {
        draw_model(models, i, stage, light);
        textures[i] = shrink(side);
    }
    target_restore(&before);
    glDeleteFramebuffers(1, &framebuffer);
    glDeleteRenderbuffers(2, buffers);
    return complete;
}
