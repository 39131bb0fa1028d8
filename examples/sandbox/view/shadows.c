#include "shadows.h"

#include "support.h"

enum {
    MAP_SIDE = 2048,
    HALF_WIDTH = 120, // in metres across the sun's rays
    HALF_DEPTH = 256, // and along them
    LEAD = 80,        // from the eye to the middle
};

static void bind_map(GLuint map) {
    glActiveTexture(GL_TEXTURE0 + SHADOW_UNIT);
    glBindTexture(GL_TEXTURE_2D, map);
    glActiveTexture(GL_TEXTURE0);
}

bool shadows_create(shadows *self) {
    glGenTextures(1, &self->map);
    glBindTexture(GL_TEXTURE_2D, self->map);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT16, MAP_SIDE, MAP_SIDE, 0, GL_DEPTH_COMPONENT,
                 GL_UNSIGNED_SHORT, NULL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glBindTexture(GL_TEXTURE_2D, 0);

    glGenFramebuffers(1, &self->framebuffer);
    draw_target before = target_enter(self->framebuffer, MAP_SIDE);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, self->map, 0);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
    bool complete = glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
    target_restore(&before);
    if (!complete) {
        complain("this OpenGL cannot draw a shadow map");
    }
    return complete;
}

void shadows_destroy(shadows *self) {
    glDeleteFramebuffers(1, &self->framebuffer);
    glDeleteTextures(1, &self->map);
}

// In doubles, since the part of a texel that this leaves must be right 8 km out.
static double along(vec3s axis, vec3s point) {
    return (double)axis.x * point.x + (double)axis.y * point.y + (double)axis.z * point.z;
}

void shadows_aim(frame_uniforms *frame, vec3s ahead) {
    const double texel = 2.0 * HALF_WIDTH / MAP_SIDE;
    vec3s right = glms_vec3_crossn((vec3s){{0, 1, 0}}, frame->sun);
    const vec3s axes[3] = {right, glms_vec3_cross(frame->sun, right), glms_vec3_negate(frame->sun)};
    mat4s rows = GLMS_MAT4_IDENTITY_INIT;
    for (int i = 0; i < 3; i++) {
        // The map moves by whole texels, so that the edges of shadows do not crawl.
        double eye = along(axes[i], frame->eye);
        double middle = texel * round((eye + LEAD * along(axes[i], ahead)) / texel);
        float half = i < 2 ? HALF_WIDTH : HALF_DEPTH;
        rows.col[i] = glms_vec4_divs(glms_vec4(axes[i], (float)(eye - middle)), half);
    }
    frame->to_shadow = glms_mat4_transpose(rows);
    frame->shadow_texel = (float)texel;
}

draw_target shadows_begin(const shadows *self) {
    bind_map(0);
    draw_target before = target_enter(self->framebuffer, MAP_SIDE);
    glClear(GL_DEPTH_BUFFER_BIT);
    glEnable(GL_POLYGON_OFFSET_FILL);
    glPolygonOffset(1.5F, 2);
    return before;
}

void shadows_end(const shadows *self, const draw_target *before) {
    glDisable(GL_POLYGON_OFFSET_FILL);
    target_restore(before);
    shadows_bind(self);
}

void shadows_bind(const shadows *self) {
    bind_map(self->map);
}
