#include "scenery.h"

#include "renderer.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

// Model n has batch 2n, and its far mesh the next.
enum { BALL_BATCH = 2 * MAX_MODELS, BATCH_COUNT };
enum { BALL_RINGS = 16, BALL_SEGMENTS = 32, BALL_VERTICES = BALL_RINGS * BALL_SEGMENTS * 6 };

typedef struct batch {
    dynmesh_mirror *mirror; // or NULL
    instance *queue;
    uint32_t count;
    uint32_t capacity;
} batch;

struct scenery {
    batch batches[BATCH_COUNT];
    dynmesh_mesh *ball;
    GLuint block;
    vec3s eye;
    float detail_range;
};

static prop_vertex ball_vertex(uint32_t index) {
    static const uint32_t corners[6][2] = {{0, 0}, {0, 1}, {1, 1}, {0, 0}, {1, 1}, {1, 0}};
    uint32_t ring = index / 6 / BALL_SEGMENTS + corners[index % 6][0];
    uint32_t segment = (index / 6 + corners[index % 6][1]) % BALL_SEGMENTS;
    float down = (float)ring * GLM_PIf / BALL_RINGS;
    float around = (float)segment * 2 * GLM_PIf / BALL_SEGMENTS;
    vec3s point = {{sinf(down) * cosf(around), cosf(down), sinf(down) * sinf(around)}};
    return (prop_vertex){point, point, {255, 255, 255, 255}};
}

static dynmesh_status create_ball(dynmesh_mesh **ball, dynmesh_error *error) {
    prop_vertex *vertices = allocate(BALL_VERTICES, sizeof *vertices);
    for (uint32_t i = 0; i < BALL_VERTICES; i++) {
        vertices[i] = ball_vertex(i);
    }
    dynmesh_desc desc = {.vertices = {vertices}, .vertex_count = BALL_VERTICES};
    desc.layout.strides[0] = sizeof(prop_vertex);
    desc.layout.attributes[0] =
        (dynmesh_attribute){.semantic = DYNMESH_NORMAL, .offset = offsetof(prop_vertex, normal)};
    desc.layout.attributes[1] = (dynmesh_attribute){
        .semantic = DYNMESH_COLOR, .type = DYNMESH_UNORM8, .offset = offsetof(prop_vertex, color)};
    dynmesh_status status = dynmesh_create(&desc, ball, error);
    free(vertices);
    return status;
}

static dynmesh_status mirror_mesh(batch *into, dynmesh_gpu *gpu, dynmesh_mesh *mesh,
                                  dynmesh_error *error) {
    if (mesh == NULL) {
        return DYNMESH_OK;
    }
    dynmesh_status status =
        dynmesh_mirror_create(gpu, &(dynmesh_mirror_desc){.mesh = mesh}, &into->mirror, error);
    return status == DYNMESH_OK ? dynmesh_upload_if_dirty(into->mirror, NULL, error) : status;
}

scenery *scenery_create(dynmesh_gpu *gpu, const catalog *models) {
    scenery *self = allocate(1, sizeof *self);
    glGenBuffers(1, &self->block);
    dynmesh_error error;
    dynmesh_status status = create_ball(&self->ball, &error);
    if (status == DYNMESH_OK) {
        status = mirror_mesh(&self->batches[BALL_BATCH], gpu, self->ball, &error);
    }
    for (uint32_t i = 0; i < 2 * models->count && status == DYNMESH_OK; i++) {
        const prop_model *model = &models->models[i / 2];
        dynmesh_mesh *mesh = i % 2 == 0 ? model->mesh : model->far_mesh;
        status = mirror_mesh(&self->batches[i], gpu, mesh, &error);
    }
    if (status != DYNMESH_OK) {
        complain("cannot upload the props: %s", error.message);
        scenery_destroy(self);
        return NULL;
    }
    return self;
}

void scenery_destroy(scenery *self) {
    if (self == NULL) {
        return;
    }
    for (uint32_t i = 0; i < BATCH_COUNT; i++) {
        dynmesh_mirror_destroy(self->batches[i].mirror);
        free(self->batches[i].queue);
    }
    dynmesh_destroy(self->ball);
    glDeleteBuffers(1, &self->block);
    free(self);
}

void scenery_begin(scenery *self, vec3s eye, float detail_range) {
    self->eye = eye;
    self->detail_range = detail_range;
    for (uint32_t i = 0; i < BATCH_COUNT; i++) {
        self->batches[i].count = 0;
    }
}

// The capacity stays a whole number of draws, so that each can upload a full block.
static void grow(batch *self) {
    self->capacity = self->capacity > 0 ? 2 * self->capacity : INSTANCES_PER_DRAW;
    instance *queue = allocate(self->capacity, sizeof *queue);
    if (self->count > 0) {
        memcpy(queue, self->queue, self->count * sizeof *queue);
    }
    free(self->queue);
    self->queue = queue;
}

// `transform` is relative to the eye.
static void enqueue(batch *self, mat4s transform, vec3s tint, float cover) {
    if (self->count == self->capacity) {
        grow(self);
    }
    mat4s rows = glms_mat4_transpose(transform);
    self->queue[self->count++] = (instance){{rows.col[0], rows.col[1], rows.col[2]}, tint, cover};
}

// So that a wood of one model is not of one colour. It follows the id, which a nudge keeps.
static vec3s tint_of(const prop *record) {
    uint32_t bits = record->id * 2654435761U;
    float warmth = (float)((bits >> 24) ^ 128) / 255 - 0.5F;
    float brightness = 1 + 0.3F * ((float)((bits >> 16 & 255) ^ 128) / 255 - 0.5F);
    return glms_vec3_scale((vec3s){{1 + 0.3F * warmth, 1, 1 - 0.2F * warmth}}, brightness);
}

void scenery_add_prop(scenery *self, const standing_prop *item) {
    mat4s transform = item->transform;
    vec3s offset = glms_vec3_sub(glms_vec3(transform.col[3]), self->eye);
    transform.col[3] = glms_vec4(offset, 1);
    batch *detailed = &self->batches[(size_t)2 * item->model];
    bool distant = glms_vec3_norm(offset) > self->detail_range * item->record.scale;
    enqueue(distant && detailed[1].mirror != NULL ? &detailed[1] : detailed, transform,
            tint_of(&item->record), item->record.on_surface ? 0 : 0.6F);
}

// A walker in a red coat and a straw hat, made of squashed balls, who faces -z.
void scenery_add_player(scenery *self, const net_player *player) {
    static const struct {
        vec3s center, radii, color;
    } parts[] = {
        {{{-0.11F, 0.38F, 0}}, {{0.10F, 0.42F, 0.11F}}, {{0.03F, 0.05F, 0.12F}}}, // legs
        {{{0.11F, 0.38F, 0}}, {{0.10F, 0.42F, 0.11F}}, {{0.03F, 0.05F, 0.12F}}},
        {{{0, 1, 0}}, {{0.26F, 0.44F, 0.2F}}, {{0.62F, 0.06F, 0.03F}}},       // coat
        {{{-0.28F, 1, 0}}, {{0.08F, 0.31F, 0.09F}}, {{0.52F, 0.05F, 0.03F}}}, // arms
        {{{0.28F, 1, 0}}, {{0.08F, 0.31F, 0.09F}}, {{0.52F, 0.05F, 0.03F}}},
        {{{0, 1.08F, 0.2F}}, {{0.19F, 0.25F, 0.15F}}, {{0.16F, 0.09F, 0.04F}}},        // pack
        {{{0, 1.55F, 0}}, {{0.17F, 0.18F, 0.17F}}, {{0.62F, 0.36F, 0.22F}}},           // head
        {{{-0.06F, 1.57F, -0.15F}}, {{0.02F, 0.03F, 0.02F}}, {{0.01F, 0.01F, 0.01F}}}, // eyes
        {{{0.06F, 1.57F, -0.15F}}, {{0.02F, 0.03F, 0.02F}}, {{0.01F, 0.01F, 0.01F}}},
        {{{0, 1.67F, 0}}, {{0.31F, 0.03F, 0.31F}}, {{0.66F, 0.48F, 0.16F}}}, // hat
        {{{0, 1.7F, 0}}, {{0.16F, 0.11F, 0.16F}}, {{0.66F, 0.48F, 0.16F}}},
    };
    mat4s body = glms_translate_make(glms_vec3_sub(player->feet, self->eye));
    body = glms_rotate_y(body, player->yaw);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        mat4s part = glms_scale(glms_translate(body, parts[i].center), parts[i].radii);
        enqueue(&self->batches[BALL_BATCH], part, parts[i].color, 0);
    }
}

void scenery_add_ball(scenery *self, vec3s center, float radius) {
    mat4s transform = glms_scale_uni(glms_translate_make(glms_vec3_sub(center, self->eye)), radius);
    enqueue(&self->batches[BALL_BATCH], transform, glms_vec3_broadcast(0.4F), 0);
}

// Instances go in a uniform block, which leaves the mirror's vertex array as dynmesh made it.
static void draw_batch(const batch *self, const dynmesh_drawable *drawable) {
    const dynmesh_gl_copy *copy = drawable->handle;
    glBindVertexArray(copy->vertex_array);
    for (uint32_t first = 0; first < self->count; first += INSTANCES_PER_DRAW) {
        uint32_t left = self->count - first;
        GLsizei count = left < INSTANCES_PER_DRAW ? (GLsizei)left : INSTANCES_PER_DRAW;
        glBufferData(GL_UNIFORM_BUFFER, INSTANCES_PER_DRAW * sizeof(instance), &self->queue[first],
                     GL_STREAM_DRAW);
        if (copy->index_type != 0) {
            glDrawElementsInstanced(copy->mode, (GLsizei)drawable->index_count, copy->index_type,
                                    NULL, count);
        } else {
            glDrawArraysInstanced(copy->mode, 0, (GLsizei)drawable->vertex_count, count);
        }
    }
}

void scenery_draw(scenery *self) {
    glBindBufferBase(GL_UNIFORM_BUFFER, INSTANCE_BINDING, self->block);
    // The near meshes go first, and hide much of the rest.
    for (uint32_t first = 0; first < 2; first++) {
        for (uint32_t i = first; i < BATCH_COUNT; i += 2) {
            const batch *queued = &self->batches[i];
            const dynmesh_drawable *drawable =
                queued->count > 0 ? dynmesh_mirror_drawable(queued->mirror) : NULL;
            if (drawable != NULL) {
                draw_batch(queued, drawable);
            }
        }
    }
}

void scenery_use_program(const looks *programs, vec4s glow, float opacity) {
    glUseProgram(programs->prop);
    glUniform4fv(glGetUniformLocation(programs->prop, "glow"), 1, glow.raw);
    glUniform1f(glGetUniformLocation(programs->prop, "opacity"), opacity);
}
