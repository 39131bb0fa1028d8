#include "lighting.h"

#include "support.h"
#include "tile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NOISE_SIDE = 256 };

_Static_assert(SEA_LEVEL == 0, "the shaders take a negative height to be under water");

// clang-format off
static const char frame_glsl[] = GLSL(
    layout(std140) uniform Frame {
        mat4 to_clip;
        mat4 to_shadow;
        vec3 eye;
        float range;
        vec3 sun;
        float seconds;
        vec3 cursor;
        float ring_radius;
        vec3 cursor_color;
        float shadow_texel;
    };
);

// Colours are linear until `develop`.
static const char air_glsl[] = GLSL_PART(
    uniform sampler2D noise;
    const vec3 murk = vec3(0.012, 0.15, 0.21);

    vec3 clear_sky(vec3 ray) {
        float low = 1.0 - max(ray.y, 0.0);
        low *= low;
        float glow = dot(ray, sun) * 0.5 + 0.5;
        glow *= glow;
        glow *= glow;
        vec3 horizon = mix(vec3(0.62, 0.9, 1.2), vec3(1.4, 1.25, 0.85), glow);
        vec3 color = mix(vec3(0.05, 0.20, 0.70), vec3(0.17, 0.48, 1.0), low);
        glow *= glow;
        return mix(color, horizon, low * low * low) + vec3(0.42, 0.46, 0.16) * glow * glow * glow;
    }

    vec3 cloudy_sky(vec3 ray) {
        vec2 at = ray.xz / (abs(ray.y) + 0.22) * 0.21 + vec2(0.37 + seconds * 0.0008, 0.12);
        float puffs = textureLod(noise, at * 3.7, 0.0).g * 0.2;
        float here = textureLod(noise, at, 0.0).r;
        float sunward = textureLod(noise, at * 0.975 + sun.xz * 0.012 + vec2(0.009, 0.003), 0.0).r;
        float to_sun = dot(ray, sun);
        puffs -= 0.3 * smoothstep(0.93, 1.0, to_sun); // the sun always has a gap
        float cover = smoothstep(0.67, 0.77, here + puffs) * smoothstep(0.02, 0.2, ray.y);
        float shade = smoothstep(0.62, 0.92, sunward + puffs);
        vec3 cloud = mix(vec3(2.6, 2.3, 1.9), vec3(0.72, 0.80, 1.02), shade);
        vec3 disc = vec3(9.0, 7.5, 5.0) * smoothstep(0.9991, 0.9996, to_sun) +
                    vec3(1.6, 1.2, 0.4) * pow(max(to_sun, 0.0), 260.0);
        return mix(clear_sky(ray) + disc, cloud, cover * 0.94);
    }

    vec3 through_water(vec3 color, float metres) {
        return mix(murk, color, exp2(-metres * vec3(0.50, 0.15, 0.125)));
    }

    // From 0 well inside the range to 1 at its end.
    float vanishing(vec3 offset) {
        return smoothstep(0.8 * range, range, length(offset.xz));
    }

    // What reaches the eye from a surface at this offset from it.
    vec3 from_afar(vec3 color, vec3 offset) {
        float metres = length(offset);
        vec3 ray = offset / metres;
        float height = eye.y + offset.y;
        float wet = metres * clamp(-min(height, eye.y) / max(abs(offset.y), 0.001), 0.0, 1.0);
        if (eye.y >= 0.0 && height < 0.0) {
            color = through_water(color, wet);
        }
        float far = metres / range;
        vec3 air = clear_sky(vec3(ray.x, max(ray.y, 0.0) + 0.1, ray.z));
        color = mix(color, air, 1.0 - exp2(-far * (0.025 + 0.5 * far)));
        float gone = vanishing(offset);
        if (gone > 0.0) {
            color = mix(color, cloudy_sky(ray), gone);
        }
        return eye.y < 0.0 ? through_water(color, wet) : color;
    }

    // A shoulder for the highlights, a slight toe, and the display's gamma.
    vec3 develop(vec3 color) {
        color = 1.0 - exp2(-1.9 * color);
        return pow(color * (0.74 + 0.26 * color), vec3(1.0 / 2.2));
    }
);

static const char light_glsl[] = GLSL_PART(
    uniform sampler2DShadow shadow_map;

    // `otherwise` is the answer beyond the shadow map.
    float sunshine(vec3 offset, vec3 normal, float otherwise) {
        vec3 at = (to_shadow * vec4(offset + normal * (2.0 * shadow_texel), 1.0)).xyz;
        float outside = smoothstep(0.8, 0.99, max(abs(at.x), abs(at.y)));
        if (shadow_texel == 0.0 || outside == 1.0) {
            return otherwise;
        }
        at = at * 0.5 + vec3(0.5, 0.5, 0.4999);
        vec3 arm = vec3(vec2(0.9, 0.35) / vec2(textureSize(shadow_map, 0)), 0.0);
        vec3 other = vec3(-arm.y, arm.x, 0.0);
        float sum = textureLod(shadow_map, at + arm, 0.0) + textureLod(shadow_map, at - arm, 0.0);
        sum += textureLod(shadow_map, at + other, 0.0) + textureLod(shadow_map, at - other, 0.0);
        return mix(sum * 0.25, otherwise, outside);
    }

    // `cover` is 0 under the open sky and 1 deep in a cave, where the eye carries a lantern.
    vec3 light(vec3 offset, vec3 normal, float cover) {
        float facing = clamp(dot(normal, sun) * 1.1, 0.0, 1.0);
        if (facing > 0.0) {
            facing *= sunshine(offset, normal, 1.0 - cover);
        }
        vec3 ambient = mix(vec3(0.24, 0.21, 0.14), vec3(0.27, 0.41, 0.64), normal.y * 0.5 + 0.5);
        float squared = dot(offset, offset);
        float towards = max(-dot(normal, offset) * inversesqrt(squared), 0.0);
        vec3 lantern = vec3(2.0, 1.3, 0.65) * (0.25 + 0.75 * towards) / (1.0 + squared * 0.025);
        return vec3(2.6, 2.0, 1.25) * facing + ambient * (1.0 - 0.8 * cover) + lantern * cover;
    }
);
// clang-format on

// The whole text of a stage, for free().
static char *stage_text(bool lit, const char *library, const char *own) {
    const char *air = lit ? air_glsl : "";
    const char *light = lit ? light_glsl : "";
    library = library != NULL ? library : "";
    size_t size = sizeof frame_glsl + strlen(air) + strlen(light) + strlen(library) + strlen(own);
    char *text = allocate(size, 1);
    snprintf(text, size, "%s%s%s%s%s", frame_glsl, air, light, library, own);
    return text;
}

static GLuint compile(const char *name, const program_source *source) {
    bool lit = source->fragment != NULL;
    char *vertex = stage_text(false, NULL, source->vertex);
    char *geometry =
        source->geometry != NULL ? stage_text(true, source->library, source->geometry) : NULL;
    char *fragment =
        stage_text(lit, lit ? source->library : NULL, lit ? source->fragment : "void main() {}");
    GLuint program = shader_create_with_geometry(name, vertex, geometry, fragment);
    free(vertex);
    free(geometry);
    free(fragment);
    return program;
}

static void bind_block(GLuint program, const char *name, GLuint binding) {
    GLuint index = glGetUniformBlockIndex(program, name);
    if (index != GL_INVALID_INDEX) {
        glUniformBlockBinding(program, index, binding);
    }
}

GLuint lighting_create_program(const char *name, const program_source *source) {
    GLuint program = compile(name, source);
    if (program != 0) {
        bind_block(program, "Frame", FRAME_BINDING);
        bind_block(program, "Instances", INSTANCE_BINDING);
        glUseProgram(program);
        glUniform1i(glGetUniformLocation(program, "noise"), NOISE_UNIT);
        glUniform1i(glGetUniformLocation(program, "shadow_map"), SHADOW_UNIT);
    }
    return program;
}

// The slope that a lattice point gives, at (dx, dy) from it.
static float lattice_slope(uint32_t x, uint32_t y, uint32_t seed, float dx, float dy) {
    uint32_t bits = (x * 7919U + y * 104729U + seed * 1299709U + 1) * 2654435761U;
    bits = (bits ^ bits >> 15) * 2654435761U;
    float angle = (float)(bits >> 16) * (2 * GLM_PIf / 65536);
    return cosf(angle) * dx + sinf(angle) * dy;
}

// Gradient noise that repeats across the texture, which is `cells` wide.
static float octave(uint32_t x, uint32_t y, uint32_t cells, uint32_t seed) {
    uint32_t span = NOISE_SIDE / cells;
    float sum = 0;
    for (uint32_t corner = 0; corner < 4; corner++) {
        uint32_t cx = x / span + corner % 2;
        uint32_t cy = y / span + corner / 2;
        float dx = (float)x / (float)span - (float)cx;
        float dy = (float)y / (float)span - (float)cy;
        sum += glm_smooth(1 - fabsf(dx)) * glm_smooth(1 - fabsf(dy)) *
               lattice_slope(cx % cells, cy % cells, seed, dx, dy);
    }
    return sum;
}

// Four unrelated channels around one half. The last two are finer than the first two.
static GLuint create_noise(void) {
    uint8_t *texels = allocate((size_t)NOISE_SIDE * NOISE_SIDE, 4);
    for (uint32_t i = 0; i < NOISE_SIDE * NOISE_SIDE * 4; i++) {
        uint32_t channel = i % 4;
        float value = 0.5F;
        float weight = 0.6F;
        for (uint32_t cells = channel < 2 ? 8 : 16; cells <= 64; cells *= 2) {
            value +=
                weight * octave(i / 4 % NOISE_SIDE, i / 4 / NOISE_SIDE, cells, cells + channel);
            weight *= 0.5F;
        }
        texels[i] = (uint8_t)(glm_clamp_zo(value) * 255);
    }
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, NOISE_SIDE, NOISE_SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 texels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    free(texels);
    return texture;
}

void lighting_create(lighting *self) {
    *self = (lighting){.noise = create_noise()};
    glGenBuffers(1, &self->block);
}

void lighting_destroy(lighting *self) {
    glDeleteBuffers(1, &self->block);
    glDeleteTextures(1, &self->noise);
}

vec3s lighting_sun(void) {
    return glms_vec3_normalize((vec3s){{-0.82F, 0.47F, 0.27F}});
}

void lighting_use(const lighting *self, const frame_uniforms *frame) {
    glBindBufferBase(GL_UNIFORM_BUFFER, FRAME_BINDING, self->block);
    glBufferData(GL_UNIFORM_BUFFER, sizeof *frame, frame, GL_STREAM_DRAW);
    glActiveTexture(GL_TEXTURE0 + NOISE_UNIT);
    glBindTexture(GL_TEXTURE_2D, self->noise);
}
