// Many small meshes on OpenGL, against one hand-written buffer. In every frame a third of them are
// rewritten, a third have two vertices changed, and a third are rewritten at another size.
#include "groups.h"
#include "harness.h"

#define FIGURE "small_meshes_gl_vs_one_buffer"

#ifdef BENCH_HAS_GL
#include "gl/context.h"
#include "ribbons.h"

#include <dynmesh/gl.h>
#include <stdlib.h>
#include <string.h>

#define FRAMES_PER_ROUND 8
#define ROUNDS 15

typedef enum change { REWRITE, MOVE_TWO, RESIZE } change;

static change change_of(uint32_t ribbon) {
    return (change)(ribbon % 3);
}

// From 8 to 64. A ribbon that is resized has 4 more in odd frames.
static uint32_t vertex_count_of(uint32_t ribbon, uint32_t frame) {
    return change_of(ribbon) == RESIZE ? 8 + ribbon * 7 % 53 + 4 * (frame & 1)
                                       : 8 + ribbon * 7 % 57;
}

static uint32_t first_moved(uint32_t count, uint32_t frame) {
    return frame % (count - 1);
}

// ---- By hand -----------------------------------------------------------------------------------

typedef struct slot {
    uint32_t first_vertex, first_index;
    uint32_t vertex_count;
    dynmesh_bounds bounds;
} slot;

typedef struct by_hand {
    slot slots[RIBBON_COUNT];
    ribbon_vertex *vertices;
    uint16_t *indices;
    size_t sizes[2];
    GLuint buffers[2];
    uint32_t frame;
} by_hand;

static void change_slot(by_hand *w, uint32_t ribbon, change what) {
    slot *s = &w->slots[ribbon];
    ribbon_vertex *vertices = w->vertices + s->first_vertex;
    const ribbon_vertex *source = ribbon_vertices(ribbon, w->frame);
    if (what == RESIZE) {
        s->vertex_count = vertex_count_of(ribbon, w->frame);
        memcpy(w->indices + s->first_index, ribbon_indices(),
               ribbon_index_count(s->vertex_count) * sizeof *w->indices);
    }
    if (what == MOVE_TWO) {
        memcpy(vertices + first_moved(s->vertex_count, w->frame), source, 2 * sizeof *source);
    } else {
        memcpy(vertices, source, s->vertex_count * sizeof *source);
    }
    bench_require(ribbon_measure(vertices, s->vertex_count, &s->bounds));
}

static void edit_by_hand(void *context) {
    by_hand *w = context;
    w->frame++;
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        change_slot(w, i, change_of(i));
    }
}

static void upload_by_hand(void *context) {
    const by_hand *w = context;
    for (size_t i = 0; i < COUNT_OF(w->buffers); i++) {
        glBindBuffer(GL_COPY_WRITE_BUFFER, w->buffers[i]);
        glBufferSubData(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)w->sizes[i],
                        i ? (const void *)w->indices : (const void *)w->vertices);
    }
    glFinish();
}

static by_hand *open_by_hand(void) {
    by_hand *w = bench_allocate(sizeof *w);
    slot next = {0};
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        w->slots[i] = next;
        next.first_vertex += vertex_count_of(i, 1);
        next.first_index += ribbon_index_count(vertex_count_of(i, 1));
    }
    w->sizes[0] = next.first_vertex * sizeof *w->vertices;
    w->sizes[1] = next.first_index * sizeof *w->indices;
    w->vertices = bench_allocate(w->sizes[0]);
    w->indices = bench_allocate(w->sizes[1]);
    glGenBuffers(COUNT_OF(w->buffers), w->buffers);
    for (size_t i = 0; i < COUNT_OF(w->buffers); i++) {
        glBindBuffer(GL_COPY_WRITE_BUFFER, w->buffers[i]);
        glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)w->sizes[i], NULL, GL_DYNAMIC_DRAW);
    }
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        change_slot(w, i, RESIZE);
    }
    return w;
}

static void close_by_hand(by_hand *w) {
    glDeleteBuffers(COUNT_OF(w->buffers), w->buffers);
    free(w->vertices);
    free(w->indices);
    free(w);
}

// ---- A mesh each -------------------------------------------------------------------------------

typedef struct mesh_each {
    bench_heap heap; // of the meshes, the mirrors and the back end
    dynmesh_gl *gl;
    dynmesh_gpu *gpu;
    dynmesh_mesh *meshes[RIBBON_COUNT];
    dynmesh_mirror *mirrors[RIBBON_COUNT];
    uint32_t frame;
} mesh_each;

static void change_mesh(dynmesh_mesh *mesh, uint32_t ribbon, uint32_t frame) {
    const ribbon_vertex *source = ribbon_vertices(ribbon, frame);
    uint32_t count = vertex_count_of(ribbon, frame);
    if (change_of(ribbon) == REWRITE) {
        bench_ok(dynmesh_update_vertices(mesh, 0, source, count, NULL));
        return;
    }
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    if (change_of(ribbon) == MOVE_TWO) {
        bench_ok(dynmesh_edit_copy_vertices(edit, 0, first_moved(count, frame), 2, source, 0));
    } else {
        bench_ok(dynmesh_edit_resize(edit, count, ribbon_index_count(count)));
        bench_ok(dynmesh_edit_copy_vertices(edit, 0, 0, count, source, 0));
        bench_ok(dynmesh_edit_copy_indices(edit, 0, ribbon_index_count(count), ribbon_indices()));
    }
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

static void edit_meshes(void *context) {
    mesh_each *w = context;
    w->frame++;
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        change_mesh(w->meshes[i], i, w->frame);
    }
}

static void upload_meshes(void *context) {
    bench_ok(dynmesh_gpu_flush(((mesh_each *)context)->gpu, 0, NULL));
    glFinish();
}

static mesh_each *open_meshes(void) {
    mesh_each *w = bench_allocate(sizeof *w);
    dynmesh_allocator allocator = bench_allocator(&w->heap);
    const dynmesh_gl_desc gl_desc = {
        .load = eglGetProcAddress, .allocator = allocator, .share_buffers = true};
    bench_ok(dynmesh_gl_create(&gl_desc, &w->gl, NULL));
    const dynmesh_gpu_desc desc = {.host = dynmesh_gl_host(w->gl), .allocator = allocator};
    bench_ok(dynmesh_gpu_create(&desc, &w->gpu, NULL));
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        w->meshes[i] = ribbon_create(i, vertex_count_of(i, 0), allocator, w->gpu, &w->mirrors[i]);
    }
    return w;
}

static void close_meshes(mesh_each *w) {
    dynmesh_gpu_destroy(w->gpu);
    dynmesh_gl_destroy(w->gl);
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        dynmesh_destroy(w->meshes[i]);
    }
    free(w);
}

// ---- The comparison ----------------------------------------------------------------------------

// Both sides have had the same frames, so they must hold the same vertices.
static void verify_meshes(const mesh_each *ours, const by_hand *hand) {
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        const ribbon_vertex *expected = hand->vertices + hand->slots[i].first_vertex;
        size_t size = hand->slots[i].vertex_count * sizeof *expected;
        ribbon_verify(ours->mirrors[i], expected, hand->slots[i].vertex_count);
        const dynmesh_gl_copy *copy = dynmesh_mirror_drawable(ours->mirrors[i])->handle;
        char held[RIBBON_MAX_VERTICES * sizeof *expected];
        glBindBuffer(GL_COPY_READ_BUFFER, copy->buffers[0]);
        glGetBufferSubData(GL_COPY_READ_BUFFER, (GLintptr)(copy->first_vertex * sizeof *expected),
                           (GLsizeiptr)size, held);
        bench_require(!memcmp(held, (const char *)expected, size));
    }
}

typedef struct side {
    void (*edit)(void *context);
    void (*upload)(void *context);
    void *context;
    double edit_us[ROUNDS], upload_us[ROUNDS];
} side;

static void time_round(side *s, size_t round) {
    for (int frame = -2; frame < FRAMES_PER_ROUND; frame++) { // two to warm the caches
        double start = bench_now_us();
        s->edit(s->context);
        double edited = bench_now_us();
        s->upload(s->context);
        if (frame >= 0) {
            s->upload_us[round] += (bench_now_us() - edited) / FRAMES_PER_ROUND;
            s->edit_us[round] += (edited - start) / FRAMES_PER_ROUND;
        }
    }
}

static void race_small_meshes(void) {
    ribbons_prepare();
    mesh_each *ours = open_meshes();
    by_hand *hand = open_by_hand();
    side sides[] = {{.edit = edit_meshes, .upload = upload_meshes, .context = ours},
                    {.edit = edit_by_hand, .upload = upload_by_hand, .context = hand}};
    for (size_t round = 0; round < ROUNDS; round++) {
        time_round(&sides[0], round);
        time_round(&sides[1], round);
    }
    verify_meshes(ours, hand);
    double edit[2];
    double upload[2];
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        edit[i] = bench_percentile(sides[i].edit_us, ROUNDS, 50);
        upload[i] = bench_percentile(sides[i].upload_us, ROUNDS, 50);
    }
    bench_report(FIGURE, (edit[0] + upload[0]) / (edit[1] + upload[1]),
                 "edit %.0f us, upload %.0f us, %.1f MB; by hand %.0f us, %.0f us, %.1f MB; on %s",
                 edit[0], upload[0], (double)ours->heap.live_bytes / 1e6, edit[1], upload[1],
                 (double)(sizeof *hand + hand->sizes[0] + hand->sizes[1]) / 1e6,
                 (const char *)glGetString(GL_RENDERER));
    close_meshes(ours);
    close_by_hand(hand);
}

void bench_small_meshes_gl(void) {
    if (!bench_wanted(FIGURE) || !context_open(false, 8)) {
        bench_skip(FIGURE, "no surfaceless EGL context");
        return;
    }
    race_small_meshes();
    context_close();
}
#else
void bench_small_meshes_gl(void) {
    bench_skip(FIGURE, "built without OpenGL, EGL or libepoxy");
}
#endif
