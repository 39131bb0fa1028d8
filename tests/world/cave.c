// A flight inside a closed cave, at four levels of detail, drawn with OpenGL. Any crack would show
// the background, or let a ray or a sphere out.
#include "gl/device.h"
#include "support/random.h"

#include <dynmesh/meshers.h>
#include <dynmesh/world.h>
#include <math.h>

enum { SIDE = 8, PADDED = SIDE + 3, LENGTH = 40, PIXELS = 96, MAX_JOBS = 256, MAX_VISIBLE = 512 };

typedef struct flight {
    dynmesh_world *world;
    device device;
    dynmesh_job *jobs[MAX_JOBS];
    uint32_t job_count;
    rng random;
    GLint origin, eye, ahead;
    uint32_t leaks, escapes, levels_seen;
} flight;

// A lumpy tube along x, which runs along the chunks' edges.
static float rock_at(float x, float y, float z) {
    float beyond = fmaxf(fabsf(x) - LENGTH / 2.0F, 0);
    return 11 - sqrtf(beyond * beyond + y * y + z * z) +
           1.5F * sinf(0.9F * x + z) * cosf(1.1F * y - 0.3F * x);
}

static dynmesh_status load(void *user, dynmesh_coord at, void **data, size_t *size,
                           dynmesh_error *error) {
    (void)user;
    (void)error;
    float *field = *data = malloc(*size = sizeof(float[SIDE][SIDE][SIDE]));
    require(field);
    for (int z = 0; z < SIDE; z++) {
        for (int y = 0; y < SIDE; y++) {
            for (int x = 0; x < SIDE; x++) {
                *field++ = rock_at((float)(at.x * SIDE + x), (float)(at.y * SIDE + y),
                                   (float)(at.z * SIDE + z));
            }
        }
    }
    return DYNMESH_OK;
}

static void unload(void *user, dynmesh_coord at, void *data) {
    (void)user;
    (void)at;
    free(data);
}

static dynmesh_status capture(void *user, const dynmesh_capture_args *args, void **input,
                              dynmesh_error *error) {
    (void)user;
    const size_t size = sizeof(float[PADDED][PADDED][PADDED]);
    const dynmesh_gather_desc desc = {.chunks = args->data,
                                      .cells = {SIDE, SIDE, SIDE},
                                      .sample_size = sizeof(float),
                                      .at_corners = true,
                                      .fill = &(float){-1}};
    *input = malloc(size);
    assert_ok(dynmesh_gather_samples(&desc, size, *input, error));
    return DYNMESH_OK;
}

static void free_input(void *user, void *input) {
    (void)user;
    free(input);
}

static dynmesh_status build(void *user, const dynmesh_build_args *args, dynmesh_error *error) {
    (void)user;
    const dynmesh_volume_desc desc = {.cells = {{SIDE, SIDE, SIDE}, .levels = args->levels},
                                      .field = {args->input, .margin = 1}};
    return dynmesh_mesh_volume(args->edit, &desc, error);
}

static void submit(void *user, dynmesh_job *job, bool urgent) {
    flight *f = user;
    (void)urgent;
    require(f->job_count < MAX_JOBS);
    f->jobs[f->job_count++] = job;
}

static void run_jobs(flight *f, uint32_t count) {
    for (; count && f->job_count; count--) {
        uint32_t chosen = random_below(&f->random, f->job_count);
        dynmesh_job_run(f->jobs[chosen]);
        f->jobs[chosen] = f->jobs[--f->job_count];
    }
}

static GLuint use_program(flight *f) {
    GLuint program = glCreateProgram();
    attach_shader(
        program, GL_VERTEX_SHADER,
        "layout(location = 0) in vec3 at; uniform vec3 origin, eye; uniform float ahead;\n"
        "void main() { vec3 p = (at + origin) - eye;\n"
        "  gl_Position = vec4(0.5 * ahead * p.z, 0.5 * p.y, ahead * p.x - 0.2, ahead * p.x); }\n");
    attach_shader(program, GL_FRAGMENT_SHADER,
                  "precision highp float; out vec4 pixel; void main() { pixel = vec4(1); }\n");
    glLinkProgram(program);
    glUseProgram(program);
    f->origin = glGetUniformLocation(program, "origin");
    f->eye = glGetUniformLocation(program, "eye");
    f->ahead = glGetUniformLocation(program, "ahead");
    glEnable(GL_CULL_FACE);
    glClearColor(0, 0, 0, 0);
    return program;
}

static void look(flight *f, const double eye[3], float ahead) {
    static dynmesh_chunk chunks[MAX_VISIBLE];
    static unsigned char pixels[PIXELS * PIXELS][4];
    const dynmesh_frustum half = {{{ahead, 0, 0, 0}}};
    dynmesh_list_result found;
    assert_ok(dynmesh_world_visible(f->world, &half, eye, MAX_VISIBLE, chunks, &found, NULL));
    glClear(GL_COLOR_BUFFER_BIT);
    glUniform3f(f->eye, (float)eye[0], (float)eye[1], (float)eye[2]);
    glUniform1f(f->ahead, ahead);
    for (const dynmesh_chunk *c = chunks; c < chunks + found.count; c++) {
        const dynmesh_gl_copy *copy = c->drawable->handle;
        glUniform3f(f->origin, (float)c->origin[0], (float)c->origin[1], (float)c->origin[2]);
        glBindVertexArray(copy->vertex_array);
        glDrawElements(copy->mode, (GLsizei)c->drawable->index_count, copy->index_type, NULL);
        f->levels_seen |= 1U << c->level;
    }
    glReadPixels(0, 0, PIXELS, PIXELS, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (size_t i = 0; i < COUNT_OF(pixels); i++) {
        f->leaks += !pixels[i][0];
    }
}

// Each is aimed at a point on a border between chunks.
static void probe(flight *f, const double eye[3]) {
    for (int i = 0; i < 40; i++) {
        float way[3] = {(float)((int)random_below(&f->random, 7) * SIDE - 3 * SIDE - eye[0])};
        for (int axis = 1; axis < 3; axis++) {
            way[axis] = (float)(random_below(&f->random, 2400) / 100.0 - 12 - eye[axis]);
        }
        dynmesh_world_hit hit;
        const dynmesh_ray ray = {.direction = {way[0], way[1], way[2]}};
        f->escapes += dynmesh_world_cast_ray(f->world, eye, &ray, &hit, NULL) || !hit.local.found;
        const float scale = 70 / sqrtf(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);
        const dynmesh_capsule thin = {.b = {0, 0.01F, 0}, .radius = 0.001F};
        const float move[3] = {way[0] * scale, way[1] * scale, way[2] * scale};
        f->escapes +=
            i % 8 == 0 && (dynmesh_world_cast_capsule(f->world, eye, &thin, move, &hit, NULL) ||
                           !hit.local.found);
    }
}

static flight fly(bool stitched, size_t budget, double speed) {
    flight f = {.random = {budget}};
    device_open(&f.device, eglGetProcAddress);
    const dynmesh_world_desc desc = {.host = {load, capture, build, .free_input = free_input,
                                              .unload = unload, .submit = submit, .user = &f},
                                     .layout = {.index_format = DYNMESH_INDEX_16},
                                     .gpu = f.device.gpu,
                                     .chunk_size = {SIDE, SIDE, SIDE},
                                     .margin = 1,
                                     .first_layer = -2,
                                     .layer_count = 4,
                                     .load_radius = 8,
                                     .level_radii = {1, 2, 4},
                                     .independent_levels = !stitched,
                                     .max_jobs = 64,
                                     .publish_budget = budget};
    assert_ok(dynmesh_world_create(&desc, &f.world, NULL));
    GLuint program = use_program(&f);
    double eye[3] = {-LENGTH / 2.0, 0.3, 0.7};
    do {
        assert_ok(dynmesh_world_update(f.world, eye, 1, NULL));
        assert_ok(dynmesh_gpu_flush(f.device.gpu, 0, NULL));
        run_jobs(&f, MAX_JOBS);
    } while (dynmesh_world_get_counters(f.world).pending);
    const uint64_t published = dynmesh_world_get_counters(f.world).published;
    for (int frame = 0; frame < 60; frame++) {
        eye[0] = -LENGTH / 2.0 * cos(frame * speed);
        eye[1] = 3 * sin(frame * 0.7);
        assert_ok(dynmesh_world_update(f.world, eye, 1, NULL));
        assert_ok(dynmesh_gpu_flush(f.device.gpu, budget, NULL));
        run_jobs(&f, random_below(&f.random, 64));
        look(&f, eye, 1);
        look(&f, eye, -1);
        probe(&f, eye);
    }
    require(dynmesh_world_get_counters(f.world).published > published + 100);
    dynmesh_world_destroy(f.world);
    run_jobs(&f, MAX_JOBS);
    glUseProgram(0);
    glDeleteProgram(program);
    device_close(&f.device);
    return f;
}

TEST(a_flight_inside_a_closed_cave_never_shows_the_background) {
    for (int i = 0; i < 4; i++) {
        const flight f = fly(true, i % 2 ? 3000 : 0, i / 2 ? 0.9 : 0.06);
        assert_int_equal(f.leaks, 0);
        assert_int_equal(f.escapes, 0);
        assert_int_equal(f.levels_seen, 15);
    }
}

TEST(the_same_flight_without_stitching_does) {
    const flight f = fly(false, 0, 0.06);
    require(f.leaks > 0 && f.escapes > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flight_inside_a_closed_cave_never_shows_the_background),
        cmocka_unit_test(the_same_flight_without_stitching_does),
    };
    if (!context_open(false, PIXELS)) {
        return CONTEXT_REQUIRED ? 1 : 77;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    context_close();
    return failures;
}
