// Uploads: the bytes and time of a stroke, and the cost of mirrors that have nothing to do.
#include "brush.h"
#include "counting_gpu.h"
#include "groups.h"
#include "harness.h"

#include <dynmesh/gpu.h>
#include <stdlib.h>
#include <string.h>

#ifdef BENCH_HAS_GL
#include "gl/context.h"

#include <dynmesh/gl.h>
#endif

#define GRID_SIDE 1024U
#define CLEAN_MIRRORS 20000U

// ---- Bytes -------------------------------------------------------------------------------------

static size_t count_changed_bytes(const dynmesh_snapshot *before, const dynmesh_snapshot *after) {
    size_t bytes = 0;
    for (size_t at = 0; at < (size_t)after->vertex_count * 12; at += 12) {
        const char *old = before->vertices[0];
        bytes += memcmp(old + at, (const char *)after->vertices[0] + at, 12) ? 12 : 0;
    }
    return bytes;
}

static double bytes_per_changed_byte(uint32_t strokes_per_frame) {
    size_t callbacks = 0;
    dynmesh_gpu *gpu = counting_gpu(&callbacks, (dynmesh_allocator){0});
    geometry terrain = geometry_terrain(GRID_SIDE, 12);
    dynmesh_mesh *mesh = geometry_mesh(&terrain);
    dynmesh_mirror *mirror;
    bench_ok(dynmesh_mirror_create(gpu, &(dynmesh_mirror_desc){.mesh = mesh}, &mirror, NULL));
    bench_ok(dynmesh_gpu_flush(gpu, 0, NULL));
    uint64_t first_upload = dynmesh_gpu_get_counters(gpu).bytes_written;
    stroke_path path = stroke_path_start(GRID_SIDE, STROKE_DRAG);
    size_t changed = 0;
    for (int frame = 0; frame < 64; frame++) {
        const dynmesh_snapshot *before = dynmesh_acquire(mesh);
        for (uint32_t i = 0; i < strokes_per_frame; i++) {
            stroke_mesh(&path, mesh);
        }
        bench_ok(dynmesh_gpu_flush(gpu, 0, NULL));
        const dynmesh_snapshot *after = dynmesh_acquire(mesh);
        bench_require(dynmesh_mirror_version(mirror) == after->version);
        changed += count_changed_bytes(before, after);
        dynmesh_release(before);
        dynmesh_release(after);
    }
    uint64_t written = dynmesh_gpu_get_counters(gpu).bytes_written - first_upload;
    dynmesh_gpu_destroy(gpu);
    dynmesh_destroy(mesh);
    geometry_free(&terrain);
    return (double)written / (double)changed;
}

static void stroke_bytes(const char *name) {
    if (bench_wanted(name)) {
        bench_report(name, bytes_per_changed_byte(1), "%.2f with two strokes a frame",
                     bytes_per_changed_byte(2));
    }
}

// ---- OpenGL ------------------------------------------------------------------------------------

#ifdef BENCH_HAS_GL
typedef struct gl_work {
    geometry terrain;
    stroke_path path;
    dynmesh_mesh *mesh;
    dynmesh_gpu *gpu;
    GLuint buffer;
    dynmesh_bounds bounds;
} gl_work;

static void stroke_and_flush(void *context) {
    gl_work *w = context;
    stroke_mesh(&w->path, w->mesh);
    bench_ok(dynmesh_gpu_flush(w->gpu, 0, NULL));
    glFinish();
}

static void stroke_rescan_and_send(void *context) {
    gl_work *w = context;
    stroke_geometry(&w->path, &w->terrain);
    bench_require(geometry_scan(&w->terrain, &w->bounds));
    glBindBuffer(GL_ARRAY_BUFFER, w->buffer);
    glBufferSubData(GL_ARRAY_BUFFER, 0, (GLsizeiptr)geometry_vertex_bytes(&w->terrain),
                    w->terrain.vertices);
    glFinish();
}

static void verify_buffer(GLuint buffer, const geometry *terrain) {
    size_t size = geometry_vertex_bytes(terrain);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    const void *held = glMapBufferRange(GL_ARRAY_BUFFER, 0, (GLsizeiptr)size, GL_MAP_READ_BIT);
    bench_require(held && memcmp(held, terrain->vertices, size) == 0);
    glUnmapBuffer(GL_ARRAY_BUFFER);
}

static void race_gl_strokes(const char *name, dynmesh_gl *gl) {
    stroke_path path = stroke_path_start(GRID_SIDE, STROKE_DRAG);
    gl_work ours = {.terrain = geometry_terrain(GRID_SIDE, 12), .path = path};
    gl_work plain = {.terrain = geometry_terrain(GRID_SIDE, 12), .path = path};
    ours.mesh = geometry_mesh(&ours.terrain);
    dynmesh_mirror *mirror;
    bench_ok(dynmesh_gpu_create(&(dynmesh_gpu_desc){.host = dynmesh_gl_host(gl)}, &ours.gpu, NULL));
    bench_ok(
        dynmesh_mirror_create(ours.gpu, &(dynmesh_mirror_desc){.mesh = ours.mesh}, &mirror, NULL));
    glGenBuffers(1, &plain.buffer);
    glBindBuffer(GL_ARRAY_BUFFER, plain.buffer);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)geometry_vertex_bytes(&plain.terrain), NULL,
                 GL_DYNAMIC_DRAW);

    bench_task t[] = {{stroke_and_flush, &ours, 0}, {stroke_rescan_and_send, &plain, 0}};
    bench_race(t, COUNT_OF(t));
    stroke_replay(&ours.path, &ours.terrain);
    const dynmesh_gl_copy *copy = dynmesh_mirror_drawable(mirror)->handle;
    verify_buffer(copy->buffers[0], &ours.terrain);
    verify_buffer(plain.buffer, &plain.terrain);
    bench_report(name, t[1].us / t[0].us, "%.1f us, rescan and whole upload %.0f us, on %s",
                 t[0].us, t[1].us, (const char *)glGetString(GL_RENDERER));
    dynmesh_gpu_destroy(ours.gpu);
    dynmesh_destroy(ours.mesh);
    geometry_free(&ours.terrain);
    geometry_free(&plain.terrain);
}

static void gl_stroke(const char *name) {
    if (!bench_wanted(name) || !context_open(false, 8)) {
        bench_skip(name, "no surfaceless EGL context");
        return;
    }
    dynmesh_gl *gl;
    bench_ok(dynmesh_gl_create(&(dynmesh_gl_desc){.load = eglGetProcAddress}, &gl, NULL));
    race_gl_strokes(name, gl);
    dynmesh_gl_destroy(gl);
    context_close();
}
#else
static void gl_stroke(const char *name) {
    bench_skip(name, "built without OpenGL, EGL or libepoxy");
}
#endif

// ---- Clean mirrors -----------------------------------------------------------------------------

typedef struct clean_work {
    dynmesh_gpu *gpu;
    dynmesh_mesh *meshes[CLEAN_MIRRORS];
    uint64_t versions[CLEAN_MIRRORS];
    uint64_t uploaded[CLEAN_MIRRORS];
} clean_work;

static void flush_clean(void *context) {
    bench_ok(dynmesh_gpu_flush(((clean_work *)context)->gpu, 1 << 20, NULL));
}

static void compare_counters(void *context) {
    const clean_work *w = context;
    bench_keep(w);
    for (size_t i = 0; i < CLEAN_MIRRORS; i++) {
        bench_require(w->versions[i] == w->uploaded[i]);
    }
}

static void clean_flush(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    size_t callbacks = 0;
    clean_work *w = bench_allocate(sizeof *w);
    geometry quad = geometry_quads(1, 12);
    for (size_t i = 0; i < CLEAN_MIRRORS; i++) {
        w->meshes[i] = geometry_mesh(&quad);
    }
    bench_heap heap = {0};
    w->gpu = counting_gpu(&callbacks, bench_allocator(&heap));
    for (size_t i = 0; i < CLEAN_MIRRORS; i++) {
        dynmesh_mirror *mirror;
        dynmesh_mirror_desc desc = {.mesh = w->meshes[i]};
        bench_ok(dynmesh_mirror_create(w->gpu, &desc, &mirror, NULL));
    }
    bench_ok(dynmesh_gpu_flush(w->gpu, 0, NULL));
    callbacks = heap.allocations = 0;
    bench_task t[] = {{flush_clean, w, 0}, {compare_counters, w, 0}};
    bench_race(t, COUNT_OF(t));
    bench_report(name, t[0].us / t[1].us,
                 "%.1f us, bare loop %.1f us; %zu callbacks, %zu allocations", t[0].us, t[1].us,
                 callbacks, heap.allocations);
    dynmesh_gpu_destroy(w->gpu);
    for (size_t i = 0; i < CLEAN_MIRRORS; i++) {
        dynmesh_destroy(w->meshes[i]);
    }
    geometry_free(&quad);
    free(w);
}

void bench_gpu(void) {
    stroke_bytes("stroke_bytes_per_changed_byte");
    gl_stroke("gl_stroke_speedup");
    clean_flush("clean_flush_20000_vs_bare_loop");
    bench_small_meshes();
    bench_small_meshes_gl();
}
