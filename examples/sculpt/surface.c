#include "surface.h"

// clang-format off
static const char vertex[] = GLSL(
    layout(location = 0) in vec3 vertex_position;
    // The mesh's attributes, as far as the last that is drawn. The first is the normal.
    layout(location = 1) in vec4 attributes[11];
    // Which of them are the colour map's UVs, the normal map's, the tangent and the colour, or -1.
    uniform ivec4 sources;
    uniform mat3 color_transform;
    uniform mat3 normal_transform;
    uniform mat4 view_projection;
    uniform bool is_terrain;
    centroid out vec3 position;
    centroid out vec3 normal;
    centroid out vec4 tangent;
    centroid out vec4 tint;
    out vec2 color_uv;
    out vec2 normal_uv;

    vec4 fetch(int source) {
        vec4 value = vec4(1.0);
        for (int i = 1; i < 11; i++) {
            value = i == source ? attributes[i] : value;
        }
        return value;
    }

    void main() {
        position = vertex_position;
        normal = attributes[0].xyz;
        color_uv = (color_transform * vec3(fetch(sources.x).xy, 1.0)).xy;
        normal_uv = (normal_transform * vec3(fetch(sources.y).xy, 1.0)).xy;
        tangent = fetch(sources.z);
        tint = fetch(sources.w);
        vec3 shown = position;
        // The sea floor, and the top of each wall, are drawn at the water's surface.
        if (is_terrain && (normal.y > 0.01 || position.y > -0.15)) {
            shown.y = max(shown.y, 0.0);
        }
        gl_Position = view_projection * vec4(shown, 1.0);
    }
);

static const char fragment[] = GLSL(
    uniform vec3 eye;
    uniform vec4 color;
    uniform ivec4 sources;
    uniform sampler2D color_map;
    uniform sampler2D normal_map;
    uniform float normal_scale;
    uniform float alpha_cutoff;
    uniform bool blends;
    uniform bool is_lit;
    uniform bool is_edge;
    uniform bool is_terrain;
    uniform vec4 brush;
    centroid in vec3 position;
    centroid in vec3 normal;
    centroid in vec4 tangent;
    centroid in vec4 tint;
    in vec2 color_uv;
    in vec2 normal_uv;
    out vec4 pixel;

    const vec3 sun = normalize(vec3(-0.55, 0.58, 0.60));

    vec3 light(vec3 albedo, vec3 n, float gloss) {
        vec3 to_eye = normalize(eye - position);
        vec3 ambient = mix(vec3(0.10, 0.09, 0.09), vec3(0.20, 0.27, 0.40), n.y * 0.5 + 0.5);
        vec3 direct = vec3(1.25, 1.08, 0.84) * max(dot(n, sun), 0.0);
        float fill = 0.12 * max(dot(n, to_eye), 0.0);
        float glint = gloss * pow(max(dot(n, normalize(sun + to_eye)), 0.0), 40.0);
        return albedo * (ambient + direct + fill) + glint;
    }

    vec3 land(float height, float flatness) {
        vec3 grass = mix(vec3(0.20, 0.36, 0.06), vec3(0.04, 0.16, 0.05),
                         smoothstep(0.02, 0.13, height));
        vec3 ground = mix(vec3(0.72, 0.60, 0.36), grass, smoothstep(0.006, 0.016, height));
        float bare = smoothstep(0.0, 0.16, 0.52 + 1.3 * height - flatness);
        ground = mix(ground, vec3(0.23, 0.21, 0.19), bare);
        return mix(ground, vec3(0.85), smoothstep(0.33, 0.36, height + 0.16 * flatness));
    }

    vec3 sea(float depth) {
        vec3 water = mix(vec3(0.01, 0.08, 0.22), vec3(0.10, 0.55, 0.55), exp(-depth * 32.0));
        return mix(vec3(0.8), water, smoothstep(0.0, 0.003, depth));
    }

    vec3 terrain(vec3 n) {
        // A wall, and not a cliff that a grab has made.
        if (abs(n.y) < 0.01 && max(abs(position.x), abs(position.z)) > 0.98) {
            return light(sea(0.1) * mix(0.5, 1.2, smoothstep(-0.2, -0.07, position.y)), n, 0.0);
        }
        if (position.y < 0.0) {
            return light(sea(-position.y), normalize(n + vec3(0.0, 5.0, 0.0)), 0.15);
        }
        return light(land(position.y, n.y), n, 0.0);
    }

    vec3 mapped_normal() {
        if (sources.y < 0 || sources.z < 0) {
            return normalize(normal);
        }
        vec3 bump = texture(normal_map, normal_uv).xyz * 2.0 - 1.0;
        vec3 bitangent = tangent.w * cross(normal, tangent.xyz);
        return normalize(normal_scale * (bump.x * tangent.xyz + bump.y * bitangent) +
                         bump.z * normal);
    }

    void main() {
        vec4 base = color * tint * (sources.x < 0 ? vec4(1.0) : texture(color_map, color_uv));
        // Files disagree about winding, so both sides are lit. Lines and points are not.
        vec3 lit = mix(base.rgb, vec3(1.0), 0.2);
        if (is_lit) {
            vec3 n = mapped_normal();
            lit = is_terrain ? terrain(n) : light(base.rgb * 0.75, gl_FrontFacing ? n : -n, 0.12);
        }
        if (base.a < alpha_cutoff || (blends && base.a == 0.0)) {
            discard;
        }
        float beyond = distance(position, brush.xyz) - brush.w;
        float ring = 1.0 - smoothstep(0.002, 0.005, abs(beyond));
        lit = mix(lit, vec3(1.0, 0.45, 0.08), brush.w > 0.0 ? ring : 0.0);
        pixel = vec4(pow(max(lit, 0.0), vec3(1.0 / 2.2)), blends ? base.a : 1.0);
        if (is_edge && is_lit) {
            pixel = vec4(0.02, 0.03, 0.06, 0.6);
        }
    }
);
// clang-format on

GLuint surface_create_program(void) {
    return shader_create("surface", vertex, fragment);
}
