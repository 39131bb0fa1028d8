#include "looks.h"

// More of a shader that GLSL has begun.
#define MORE_GLSL(...) #__VA_ARGS__

// clang-format off
// Fog takes the sky's colour, so that chunks come and go unseen.
#define SHARED_GLSL GLSL(                                                                       \
    const vec3 sun = normalize(vec3(-0.62, 0.62, 0.35));                                        \
    vec3 sky(vec3 ray) {                                                                        \
        float up = smoothstep(-0.02, 0.5, ray.y);                                               \
        float glow = pow(max(dot(ray, sun), 0.0), 8.0);                                         \
        return mix(vec3(0.76, 0.86, 0.95), vec3(0.24, 0.48, 0.88), sqrt(up)) + 0.25 * glow;     \
    }                                                                                           \
    float hash(ivec3 cell) {                                                                    \
        uvec3 parts = uvec3(cell) * uvec3(73856093u, 19349663u, 83492791u);                     \
        uint bits = parts.x ^ parts.y ^ parts.z;                                                \
        return float((bits ^ bits >> 13) * 1274126177u >> 16) / 65535.0;                        \
    }                                                                                           \
)

static const char sky_vertex[] = GLSL(
    uniform mat4 unproject;
    out vec3 towards;
    void main() {
        gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 1.0, 1.0);
        towards = (unproject * gl_Position).xyz;
    }
);

static const char sky_fragment[] = SHARED_GLSL MORE_GLSL(
    in vec3 towards;
    out vec4 pixel;
    void main() {
        vec3 ray = normalize(towards);
        pixel = vec4(sky(ray) + smoothstep(0.9988, 0.9994, dot(ray, sun)), 1.0);
    }
);

static const char block_vertex[] = GLSL(
    layout(location = 0) in vec3 position;
    layout(location = 1) in uvec4 traits;
    uniform mat4 view_projection;
    uniform vec3 offset;
    out vec3 local;
    out float openness;
    flat out uint block;
    flat out vec3 normal;
    void main() {
        local = position;
        block = traits.x;
        normal = vec3(0.0);
        normal[traits.y >> 1] = float(traits.y & 1u) * 2.0 - 1.0;
        openness = 1.0 - float(traits.z) / 3.0;
        gl_Position = view_projection * vec4(position + offset, 1.0);
    }
);

// A quad covers many blocks, so their grain comes from the position: eight texels to a block.
static const char block_fragment[] = SHARED_GLSL MORE_GLSL(
    uniform vec3 offset;
    uniform ivec3 corner;
    uniform float fog_end;
    in vec3 local;
    in float openness;
    flat in uint block;
    flat in vec3 normal;
    out vec4 pixel;

    // In the order of land.h.
    const uint water = 1u, grass = 2u, dirt = 3u, leaves = 8u, brick = 9u;
    const vec3 colors[10] = vec3[](
        vec3(0.0), vec3(0.10, 0.40, 0.62), vec3(0.40, 0.64, 0.24), vec3(0.52, 0.37, 0.24),
        vec3(0.54, 0.54, 0.56), vec3(0.88, 0.81, 0.58), vec3(0.95, 0.96, 0.98),
        vec3(0.40, 0.28, 0.16), vec3(0.20, 0.48, 0.19), vec3(0.76, 0.32, 0.24));

    vec3 paint(float nearness) {
        ivec3 texel = ivec3(floor((local - 0.06 * normal) * 8.0)) + corner * 8;
        float grain = hash(texel) - 0.5;
        vec3 color = colors[block];
        if (block == grass && normal.y < 0.5 && float(texel.y & 7) + 2.0 * grain < 4.5) {
            color = colors[dirt];
        }
        int along = (normal.x == 0.0 ? texel.x : texel.z) + (texel.y & 4);
        if (block == brick && ((texel.y & 3) == 0 || (along & 7) == 0)) {
            color = mix(color, vec3(0.82, 0.76, 0.68), 0.6 * nearness);
        }
        float roughness = block == leaves ? 0.45 : block == water ? 0.0 : 0.18;
        return color * (0.95 + 0.1 * hash(texel >> 3) + roughness * nearness * grain);
    }

    void main() {
        vec3 from_eye = local + offset;
        float away = length(from_eye);
        vec3 ray = from_eye / away;
        vec3 light = vec3(0.56, 0.60, 0.70) + 0.1 * normal.y +
                     vec3(0.62, 0.54, 0.36) * max(dot(normal, sun), 0.0);
        pixel = vec4(paint(1.0 - smoothstep(20.0, 90.0, away)) * light, 1.0);
        if (block == water) {
            float mirror = pow(1.0 - abs(dot(ray, normal)), 5.0);
            pixel = mix(vec4(pixel.rgb, 0.68), vec4(sky(reflect(ray, normal)), 1.0), mirror);
        } else {
            pixel.rgb *= mix(0.5, 1.0, clamp(openness, 0.0, 1.0));
        }
        float fog = min(away / fog_end, 1.0);
        pixel.rgb = mix(pixel.rgb, sky(ray), smoothstep(0.0, 1.0, fog * fog * fog));
    }
);
// clang-format on

GLuint looks_create_blocks(void) {
    return shader_create("blocks", block_vertex, block_fragment);
}

GLuint looks_create_sky(void) {
    return shader_create("sky", sky_vertex, sky_fragment);
}
