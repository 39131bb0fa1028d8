#include "turf.h"

// clang-format off
// `broad` and `fine` are the noise, less one half, at the two places given here.
const char turf_glsl[] = GLSL_PART(
    vec2 broad_place(vec3 point) {
        return point.xz / 256.0;
    }

    vec2 fine_place(vec3 point) {
        return mat2(0.8, 0.6, -0.6, 0.8) * point.xz / 19.0;
    }

    uint scramble(ivec3 cell) {
        uvec3 parts = uvec3(cell) * uvec3(7919u, 1299709u, 15485863u);
        uint bits = (parts.x + parts.y + parts.z) * 2654435761u;
        return (bits ^ bits >> 15) * 2654435761u;
    }

    vec3 random(ivec3 cell) {
        return vec3(uvec3(scramble(cell)) >> uvec3(8u, 16u, 24u) & 255u) / 255.0;
    }

    float raggedness(vec4 broad, vec4 fine) {
        return broad.b + 0.4 * fine.g;
    }

    float sandiness(float height, float ragged) {
        return 1.0 - smoothstep(1.0, 1.12, height + 1.4 * ragged);
    }

    float stoniness(float height, vec3 normal, float depth, float ragged) {
        float steep = 1.0 - normal.y + 0.14 * ragged + 0.16 * smoothstep(35.0, 70.0, height);
        float cut = abs(depth) + 0.3 * ragged;
        return max(smoothstep(0.275, 0.287, steep), smoothstep(0.3, 0.36, cut));
    }

    float snowiness(float height, vec3 normal, float ragged) {
        return smoothstep(60.0, 61.0, height + 16.0 * ragged + 30.0 * (normal.y - 0.85));
    }

    vec3 grass(vec4 broad, vec4 fine) {
        float lush = broad.g + 0.2 * fine.r;
        lush = 0.7 * smoothstep(-0.3, 0.12, lush) + 0.3 * smoothstep(-0.05, -0.02, lush);
        float dry = broad.r + 0.22 * fine.b;
        dry = 0.55 * smoothstep(0.0, 0.35, dry) + 0.2 * smoothstep(0.1, 0.125, dry);
        vec3 color = mix(vec3(0.055, 0.150, 0.030), vec3(0.135, 0.245, 0.035), lush);
        return mix(color, vec3(0.29, 0.30, 0.06), dry) * (1.0 + 0.2 * fine.a);
    }
);

static const char turf_vertex[] = GLSL_PART(
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec4 normal_and_depth;
    uniform vec3 origin;
    out vec3 corner;
    out vec4 surface;
    void main() {
        corner = position + origin;
        surface = normal_and_depth * vec4(1.0, 1.0, 1.0, 16.0);
    }
);

_Static_assert(TURF_REACH == 40, "`reach` below");

// One tuft for a triangle, lit once and as the ground is. Its seed ignores height, so that it stays
// put under a brush.
static const char turf_geometry[] = GLSL_PART(
    layout(triangles) in;
    layout(triangle_strip, max_vertices = 28) out;
    in vec3 corner[];
    in vec4 surface[];
    centroid out vec3 paint;
    const float reach = 40.0;

    void emit(vec3 offset, vec3 color) {
        gl_Position = to_clip * vec4(offset, 1.0);
        paint = color;
        EmitVertex();
    }

    vec3 root_at(vec2 share) {
        share = share.x + share.y > 1.0 ? 1.0 - share : share;
        return corner[0] - eye + mat2x3(corner[1] - corner[0], corner[2] - corner[0]) * share;
    }

    void flower(vec3 center, vec3 side, vec3 color) {
        vec3 up = vec3(0.0, 0.8 * length(side), 0.0);
        emit(center - side, color);
        emit(center - up, color * 0.8);
        emit(center + up, color);
        emit(center + side, color);
        EndPrimitive();
    }

    void main() {
        vec3 middle = (corner[0] + corner[1] + corner[2]) / 3.0;
        ivec2 seed = ivec2(floor(middle.xz * 3.0 + 0.5));
        vec3 luck = random(ivec3(seed, 0));
        vec3 root = root_at(luck.xy);
        vec4 clip = to_clip * vec4(root, 1.0);
        float size = 1.0 - smoothstep(0.6, 1.0, length(root) / (reach * (0.55 + 0.45 * luck.z)));
        if (size == 0.0 || max(abs(clip.x), abs(clip.y)) > clip.w + 2.0) {
            return;
        }
        vec3 point = root + eye;
        vec4 mean = (surface[0] + surface[1] + surface[2]) / 3.0;
        vec3 normal = normalize(mean.xyz);
        vec4 broad = textureLod(noise, broad_place(point), 0.0) - 0.5;
        vec4 fine = textureLod(noise, fine_place(point), 0.0) - 0.5;
        float ragged = raggedness(broad, fine);
        if (sandiness(point.y - 0.3, ragged) + snowiness(point.y + 2.0, normal, ragged) +
            stoniness(point.y, normal * 0.95, 3.0 * mean.w, ragged) > 0.0) {
            return;
        }
        // Short around the brush, so that its ring shows.
        float mown = ring_radius > 0.0 ? length(point.xz - cursor.xz) - ring_radius : 2.0;
        size *= (0.25 + 0.75 * smoothstep(0.0, 2.0, mown)) * (1.0 + 1.6 * fine.r);
        vec3 lit = light(root + vec3(0.0, 0.1, 0.0), normal, 0.0);
        vec3 green = grass(broad, fine) * lit;
        vec3 foot = develop(green * 0.62);
        vec3 head = develop(green * vec3(2.0, 1.7, 1.5));
        vec3 side = normalize(vec3(-root.z, 0.0, root.x + 0.001)) * size;
        float wind = 0.05 * sin(seconds * 1.7 + 0.5 * (point.x + point.z));
        vec3 tip;
        for (int i = 0; i < 8; i++) {
            vec3 own = random(ivec3(seed, i + 1));
            vec3 base = mix(root, root_at(own.xy), i < 5 ? 0.2 : 1.0) - vec3(0.0, 0.02, 0.0);
            vec2 lean = 0.3 * own.yx - 0.15;
            tip = base + vec3(lean.x + wind, 0.2 + 0.26 * own.z, lean.y) * size;
            emit(base - side * 0.036, foot);
            emit(base + side * 0.036, foot);
            emit(tip, head);
            EndPrimitive();
        }
        vec3 bloom = random(ivec3(seed, 9));
        if (bloom.x < 0.1 + 1.5 * broad.a) {
            vec3 petals = bloom.y < 0.5   ? vec3(0.9, 0.9, 0.95)
                          : bloom.y < 0.8 ? vec3(0.9, 0.58, 0.03)
                                          : vec3(0.32, 0.17, 0.85);
            flower(tip, side * 0.055, develop(petals * lit));
        }
    }
);

static const char turf_fragment[] = GLSL_PART(
    centroid in vec3 paint;
    out vec4 pixel;
    void main() {
        pixel = vec4(paint, 1.0);
    }
);
// clang-format on

GLuint turf_create_program(void) {
    return lighting_create_program("turf", &(program_source){.vertex = turf_vertex,
                                                             .geometry = turf_geometry,
                                                             .fragment = turf_fragment,
                                                             .library = turf_glsl});
}
