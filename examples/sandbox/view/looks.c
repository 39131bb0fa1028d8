#include "looks.h"

#include "turf.h"

// clang-format off
// The world position is exact, and the same for each tile that shares the vertex. All else follows
// from it, so tiles neither part nor differ in colour where they meet.
static const char ground_vertex[] = GLSL_PART(
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec4 normal_and_depth;
    uniform vec3 origin;
    invariant gl_Position;
    centroid out vec3 offset;
    centroid out vec4 surface;
    out vec3 world;
    void main() {
        world = position + origin;
        offset = world - eye;
        surface = normal_and_depth * vec4(1.0, 1.0, 1.0, 16.0);
        gl_Position = to_clip * vec4(offset, 1.0);
    }
);

static const char ground_fragment[] = GLSL_PART(
    centroid in vec3 offset;
    centroid in vec4 surface;
    in vec3 world;
    out vec4 pixel;

    // One random vector for each tetrahedron of a tilted lattice, which chisels rock into facets.
    vec3 facet(vec3 point) {
        point = mat3(0.83, 0.31, -0.46, 0.22, 0.74, 0.38, 0.51, -0.42, 0.77) * point;
        vec3 order = step(fract(point).yzx, fract(point));
        return random(ivec3(floor(point)) * 2 + ivec3(order)) - 0.5;
    }

    vec3 rock(vec4 broad, inout vec3 normal) {
        vec3 large = facet(world / 11.0);
        vec3 small = facet(world / 2.4 + large) * (1.0 - smoothstep(40.0, 190.0, length(offset)));
        normal = normalize(normal + 0.36 * large + 0.36 * small);
        float level = world.y + 5.0 * broad.r + 0.7 * large.x + 0.15 * small.y;
        vec2 bed = vec2(level * 0.022, (world.x + world.z) * 0.002);
        vec4 strata = textureLod(noise, bed, 0.0) - 0.5;
        vec3 color = mix(vec3(0.185, 0.185, 0.18), vec3(0.31, 0.26, 0.185),
                         smoothstep(-0.1, 0.1, strata.r));
        return color * (0.85 + 0.22 * smoothstep(-0.02, 0.02, strata.b) + 0.14 * small.z);
    }

    vec3 ground(vec4 broad, vec4 fine, inout vec3 normal) {
        float ragged = raggedness(broad, fine);
        vec3 sand = vec3(0.56, 0.44, 0.25) * (1.0 + 0.2 * fine.a);
        sand *= 0.7 + 0.3 * smoothstep(0.05, 0.35, abs(world.y));
        vec3 color = mix(grass(broad, fine), sand, sandiness(world.y, ragged));
        color = mix(color, vec3(0.17, 0.17, 0.05), 0.5 * (1.0 - smoothstep(0.72, 0.86, normal.y)));
        float stony = stoniness(world.y, normal, surface.w, ragged);
        if (stony > 0.0) {
            vec3 chiselled = normal;
            color = mix(color, rock(broad, chiselled), stony);
            normal = normalize(mix(normal, chiselled, stony));
        }
        float snow = snowiness(world.y, normal, ragged) * (1.0 - smoothstep(0.2, 0.6, surface.w));
        return mix(color, vec3(0.85, 0.9, 1.0), snow);
    }

    // At least a pixel or two wide, with a dark rim so that it shows on snow too.
    vec3 with_ring(vec3 color) {
        float apart = length(world.xz - cursor.xz);
        float blur = clamp(fwidth(apart), 0.001, 0.3 * ring_radius);
        float width = max(0.015 * ring_radius + 0.02, blur);
        float off = abs(apart - ring_radius);
        float line = 1.0 - smoothstep(width - blur, width + blur, min(off, apart * 0.6));
        float fill = apart < ring_radius ? 0.06 + 0.2 * pow(apart / ring_radius, 4.0) : 0.0;
        color *= 0.7 + 0.3 * smoothstep(width, 2.5 * width + blur, off);
        return mix(color, cursor_color, max(line, fill));
    }

    void main() {
        vec3 normal = normalize(surface.xyz);
        vec4 broad = texture(noise, broad_place(world)) - 0.5;
        vec4 fine = texture(noise, fine_place(world)) - 0.5;
        vec3 color = ground(broad, fine, normal);
        color *= light(offset, normal, smoothstep(0.5, 6.0, surface.w));
        if (world.y < 0.0) {
            color = through_water(color, -world.y);
            float lapping = 0.11 + 0.04 * sin(seconds * 1.3 + 25.0 * broad.b) + 0.2 * fine.b;
            float foam = 1.0 - smoothstep(0.4, 1.0, -world.y / max(lapping, 0.02));
            color *= 1.0 + vec3(1.0, 1.3, 2.2) * foam;
        }
        color = develop(from_afar(color, offset));
        if (ring_radius > 0.0) {
            color = mix(color, with_ring(color), step(-0.1, surface.y)); // not on ceilings
        }
        pixel = vec4(color, 1.0);
    }
);

_Static_assert(INSTANCES_PER_DRAW == 256, "the size of the array below");

static const char prop_vertex[] = GLSL_PART(
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec3 normal;
    layout(location = 2) in vec4 color;
    struct Instance {
        mat3x4 rows;
        vec4 tint_and_cover;
    };
    layout(std140) uniform Instances {
        Instance instances[256];
    };
    invariant gl_Position;
    centroid out vec3 offset;
    centroid out vec3 facing;
    centroid out vec4 paint;
    void main() {
        mat3x4 rows = instances[gl_InstanceID].rows;
        offset = vec4(position, 1.0) * rows;
        // Dividing by the squared scales keeps normals true when those differ.
        mat3 turn = mat3(rows);
        vec3 scales = turn[0] * turn[0] + turn[1] * turn[1] + turn[2] * turn[2];
        facing = (normal / scales) * turn;
        paint = instances[gl_InstanceID].tint_and_cover;
        paint.rgb *= color.rgb * color.rgb * (0.7 + 0.3 * color.rgb);
        gl_Position = to_clip * vec4(offset, 1.0);
    }
);

static const char prop_fragment[] = GLSL_PART(
    uniform vec4 glow;
    uniform float opacity;
    centroid in vec3 offset;
    centroid in vec3 facing;
    centroid in vec4 paint;
    out vec4 pixel;
    void main() {
        vec3 normal = normalize(gl_FrontFacing ? facing : -facing);
        float rim = 1.0 - abs(dot(normal, normalize(offset)));
        rim *= rim;
        vec3 lit = light(offset, normal, paint.a) + vec3(0.30, 0.32, 0.26) * rim * (1.0 - paint.a);
        vec3 color = develop(from_afar(paint.rgb * lit, offset));
        color = mix(color, glow.rgb, min(glow.a * (1.0 + rim), 1.0));
        pixel = vec4(color, min(opacity * (1.0 + rim), 1.0));
    }
);

static const char sky_vertex[] = GLSL_PART(
    out vec3 towards;
    void main() {
        gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 1.0, 1.0);
        towards = inverse(mat3(to_clip[0].xyw, to_clip[1].xyw, to_clip[2].xyw)) * gl_Position.xyw;
    }
);

static const char sky_fragment[] = GLSL_PART(
    in vec3 towards;
    out vec4 pixel;
    void main() {
        vec3 ray = normalize(towards);
        vec3 color = cloudy_sky(ray);
        if (eye.y < 0.0) {
            color = through_water(color, -eye.y / max(ray.y, 0.00001));
        }
        pixel = vec4(develop(color), 1.0);
    }
);

static const char water_vertex[] = GLSL_PART(
    out vec3 offset;
    void main() {
        vec2 corner = (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0) * range;
        offset = vec3(corner.x, -eye.y, corner.y);
        gl_Position = to_clip * vec4(offset, 1.0);
    }
);

// Only the reflection: what lies beneath has tinted itself.
static const char water_fragment[] = GLSL_PART(
    in vec3 offset;
    out vec4 pixel;
    void main() {
        vec2 at = eye.xz + offset.xz;
        vec2 slope = texture(noise, at / vec2(47.0, 29.0) + seconds * vec2(0.006, 0.009)).rg +
                     texture(noise, at / vec2(9.0, 12.0) - seconds * vec2(0.013, 0.004)).ba - 1.0;
        vec3 normal = normalize(vec3(slope.x, 3.0, slope.y));
        vec3 ray = normalize(offset);
        float grazing = 1.0 - abs(dot(ray, normal));
        if (eye.y < 0.0) {
            // Past the critical angle, the surface mirrors the deep.
            vec3 color = through_water(murk * (2.0 + 1.8 * slope.x), length(offset));
            pixel = vec4(develop(color), 0.2 + 0.8 * smoothstep(0.28, 0.5, grazing));
            return;
        }
        vec3 mirrored = reflect(ray, normal);
        mirrored.y = abs(mirrored.y) + 0.06;
        mirrored = normalize(mirrored);
        float sunny = sunshine(offset, normal, 1.0);
        float glint = smoothstep(0.9965, 0.9995, dot(mirrored, sun)) * sunny;
        vec3 color = clear_sky(mirrored) * vec3(0.7, 0.88, 0.9) * (0.6 + 0.4 * sunny);
        color += vec3(5.0, 4.0, 2.6) * glint;
        grazing *= grazing;
        float share = min(0.06 + 0.72 * grazing * grazing + glint, 1.0);
        pixel = vec4(develop(from_afar(color, offset)), share * step(vanishing(offset), 0.999));
    }
);
// clang-format on

static GLuint create(const char *name, const char *vertex, const char *fragment) {
    return lighting_create_program(
        name, &(program_source){.vertex = vertex, .fragment = fragment, .library = turf_glsl});
}

bool looks_create(looks *self) {
    *self = (looks){
        .ground = create("ground", ground_vertex, ground_fragment),
        .ground_depth = create("ground's shadow", ground_vertex, NULL),
        .turf = turf_create_program(),
        .prop = create("prop", prop_vertex, prop_fragment),
        .prop_depth = create("prop's shadow", prop_vertex, NULL),
        .sky = create("sky", sky_vertex, sky_fragment),
        .water = create("water", water_vertex, water_fragment),
    };
    return self->ground != 0 && self->ground_depth != 0 && self->turf != 0 && self->prop != 0 &&
           self->prop_depth != 0 && self->sky != 0 && self->water != 0;
}

void looks_destroy(looks *self) {
    glDeleteProgram(self->ground);
    glDeleteProgram(self->ground_depth);
    glDeleteProgram(self->turf);
    glDeleteProgram(self->prop);
    glDeleteProgram(self->prop_depth);
    glDeleteProgram(self->sky);
    glDeleteProgram(self->water);
}
