#include "view.h"

#include "shadows.h"
#include "support.h"
#include "thumbnails.h"
#include "turf.h"

#include <stdlib.h>

static const float near_plane = 0.1F;
static const float far_plane = 2000;
static const float detail_range = 75; // beyond it, a prop of scale 1 has its far mesh

typedef struct visible_tile {
    const dynmesh_drawable *drawable;
    vec3s origin;
    float distance;
} visible_tile;

struct view {
    renderer *graphics;
    looks programs;
    lighting light;
    shadows shade;
    scenery *stage;
    GLuint thumbnails[MAX_MODELS];
    dynmesh_chunk *chunks; // scratch, as are the tiles
    visible_tile *tiles;
    uint32_t tile_capacity;
};

static bool create_parts(view *self, const catalog *models) {
    lighting_create(&self->light);
    if (!looks_create(&self->programs) || !shadows_create(&self->shade)) {
        return false;
    }
    shadows_bind(&self->shade);
    self->stage = scenery_create(self->graphics->gpu, models);
    return self->stage != NULL && thumbnails_render(models, self->stage, &self->programs,
                                                    &self->light, THUMBNAIL_SIDE, self->thumbnails);
}

view *view_create(renderer *graphics, const catalog *models) {
    view *self = allocate(1, sizeof *self);
    self->graphics = graphics;
    if (!create_parts(self, models)) {
        view_destroy(self);
        return NULL;
    }
    return self;
}

void view_destroy(view *self) {
    if (self == NULL) {
        return;
    }
    glDeleteTextures(MAX_MODELS, self->thumbnails);
    scenery_destroy(self->stage);
    shadows_destroy(&self->shade);
    looks_destroy(&self->programs);
    lighting_destroy(&self->light);
    free(self->chunks);
    free(self->tiles);
    free(self);
}

GLuint view_thumbnail(const view *self, uint32_t model) {
    return self->thumbnails[model];
}

// ---- Cameras -----------------------------------------------------------------------------------

static dynmesh_frustum frustum_of(mat4s to_clip) {
    return dynmesh_frustum_from_matrix(to_clip.raw[0], DYNMESH_DEPTH_MINUS_ONE_TO_ONE);
}

static mat4s from_world(mat4s from_eye, vec3s eye) {
    return glms_translate(from_eye, glms_vec3_negate(eye));
}

camera view_camera(vec3s eye, float yaw, float pitch, float aspect) {
    mat4s projection = glms_perspective(glm_rad(58), aspect, near_plane, far_plane);
    mat4s matrix = from_world(glms_rotate_y(glms_rotate_x(projection, -pitch), -yaw), eye);
    return (camera){.view_projection = matrix, .frustum = frustum_of(matrix), .eye = eye};
}

static vec3s direction_of(const camera *lens) {
    const mat4s *matrix = &lens->view_projection;
    return (vec3s){{matrix->m03, matrix->m13, matrix->m23}};
}

// The camera's matrix for offsets from its eye. Its translation has been rounded, by enough to
// shake the picture far from the origin, so this keeps only its turn and its field of view.
static mat4s from_eye(const camera *lens) {
    mat4s depth = glms_perspective(1, 1, near_plane, far_plane);
    mat4s matrix = lens->view_projection;
    for (int i = 0; i < 3; i++) {
        matrix.col[i].z = -depth.m22 * matrix.col[i].w;
    }
    matrix.col[3] = depth.col[3];
    return matrix;
}

static frame_uniforms uniforms_of(const view_frame *frame) {
    return (frame_uniforms){
        .to_clip = from_eye(&frame->lens),
        .eye = frame->lens.eye,
        .range = frame->range,
        .sun = lighting_sun(),
        .seconds = frame->seconds,
        .cursor = frame->cursor,
        .ring_radius = frame->cursor_is_ball ? 0 : frame->cursor_radius,
        .cursor_color = frame->cursor_color,
    };
}

// ---- Terrain -----------------------------------------------------------------------------------

static uint32_t find_chunks(view *self, const terrain *ground, const frame_uniforms *pass) {
    dynmesh_frustum frustum = frustum_of(pass->to_clip);
    const double eye[3] = {pass->eye.x, pass->eye.y, pass->eye.z};
    for (;;) {
        dynmesh_list_result found;
        dynmesh_world_visible(terrain_world(ground), &frustum, eye, self->tile_capacity,
                              self->chunks, &found, NULL);
        if (found.count == found.total) {
            return found.count;
        }
        free(self->chunks);
        free(self->tiles);
        self->tile_capacity = 2 * found.total;
        self->chunks = allocate(self->tile_capacity, sizeof *self->chunks);
        self->tiles = allocate(self->tile_capacity, sizeof *self->tiles);
    }
}

static int nearer_first(const void *first, const void *second) {
    float a = ((const visible_tile *)first)->distance;
    float b = ((const visible_tile *)second)->distance;
    return (a > b) - (a < b);
}

static void draw_tiles(view *self, const terrain *ground, const frame_uniforms *pass,
                       GLuint program, float reach) {
    uint32_t count = find_chunks(self, ground, pass);
    if (count == 0) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        const double *at = self->chunks[i].origin;
        vec3s origin = {{(float)at[0], (float)at[1], (float)at[2]}};
        float distance =
            hypotf(glm_clamp(pass->eye.x, origin.x, origin.x + TILE_SIDE) - pass->eye.x,
                   glm_clamp(pass->eye.z, origin.z, origin.z + TILE_SIDE) - pass->eye.z);
        self->tiles[i] = (visible_tile){self->chunks[i].drawable, origin, distance};
    }
    qsort(self->tiles, count, sizeof *self->tiles, nearer_first);
    glUseProgram(program);
    GLint origin = glGetUniformLocation(program, "origin");
    for (uint32_t i = 0; i < count && self->tiles[i].distance < reach; i++) {
        glUniform3fv(origin, 1, self->tiles[i].origin.raw);
        renderer_draw_mesh(self->tiles[i].drawable);
    }
}

static void draw_ground(view *self, const terrain *ground, const frame_uniforms *pass) {
    glEnable(GL_CULL_FACE);
    draw_tiles(self, ground, pass, self->programs.ground, INFINITY);
    glDisable(GL_CULL_FACE);
}

// ---- What stands on it -------------------------------------------------------------------------

typedef struct gathering {
    scenery *stage;
    const view_frame *frame;
} gathering;

static void gather_prop(void *user, const standing_prop *item) {
    const gathering *into = user;
    vec3s eye = into->frame->lens.eye;
    vec4s at = item->transform.col[3];
    if (hypotf(at.x - eye.x, at.z - eye.z) < into->frame->range) {
        scenery_add_prop(into->stage, item);
    }
}

// Back faces are drawn too, since a loaded model may have leaves of one sheet.
static void draw_standing(view *self, const view_frame *frame, const frame_uniforms *pass) {
    scenery_begin(self->stage, pass->eye, detail_range);
    if (frame->things != NULL) {
        dynmesh_frustum frustum = frustum_of(from_world(pass->to_clip, pass->eye));
        props_visit_visible(frame->things, &frustum, gather_prop, &(gathering){self->stage, frame});
    }
    for (uint32_t i = 0; i < frame->player_count; i++) {
        scenery_add_player(self->stage, &frame->players[i]);
    }
    scenery_draw(self->stage);
}

// Depth goes first, so that only the nearest layer of what is queued is blended.
static void draw_see_through(view *self, vec4s glow, float opacity) {
    scenery_use_program(&self->programs, glow, opacity);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    scenery_draw(self->stage);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    scenery_draw(self->stage);
}

static void draw_marked(view *self, const view_frame *frame, const standing_prop *item, vec4s glow,
                        float opacity) {
    if (item != NULL) {
        scenery_begin(self->stage, frame->lens.eye, detail_range);
        scenery_add_prop(self->stage, item);
        draw_see_through(self, glow, opacity);
    }
}

static void draw_marks(view *self, const view_frame *frame) {
    draw_marked(self, frame, frame->selected, (vec4s){{1, 0.85F, 0.35F, 0.35F}}, 1);
    draw_marked(self, frame, frame->preview, (vec4s){{0.55F, 0.9F, 1, 0.42F}}, 0.6F);
    if (frame->cursor_is_ball && frame->cursor_radius > 0) {
        scenery_begin(self->stage, frame->lens.eye, detail_range);
        scenery_add_ball(self->stage, frame->cursor, frame->cursor_radius);
        draw_see_through(self, glms_vec4(frame->cursor_color, 0.7F), 0.28F);
    }
}

// ---- Frames ------------------------------------------------------------------------------------

static void cast_shadows(view *self, const view_frame *frame, frame_uniforms pass) {
    pass.to_clip = pass.to_shadow;
    lighting_use(&self->light, &pass);
    draw_target before = shadows_begin(&self->shade);
    draw_tiles(self, frame->ground, &pass, self->programs.ground_depth, INFINITY);
    glUseProgram(self->programs.prop_depth);
    draw_standing(self, frame, &pass);
    shadows_end(&self->shade, &before);
}

static void draw_generated(const view *self, GLuint program, GLsizei vertex_count) {
    glUseProgram(program);
    glBindVertexArray(self->graphics->no_vertices);
    glDepthMask(GL_FALSE);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, vertex_count);
    glDepthMask(GL_TRUE);
}

static void begin_frame(const view_frame *frame) {
    glViewport(0, 0, frame->width, frame->height);
    glEnable(GL_DEPTH_TEST);
    glDisable(GL_BLEND);
}

void view_draw(view *self, const view_frame *frame) {
    begin_frame(frame);
    frame_uniforms pass = uniforms_of(frame);
    shadows_aim(&pass, direction_of(&frame->lens));
    cast_shadows(self, frame, pass);

    lighting_use(&self->light, &pass);
    glClear(GL_DEPTH_BUFFER_BIT);
    draw_ground(self, frame->ground, &pass);
    scenery_use_program(&self->programs, glms_vec4_zero(), 1);
    draw_standing(self, frame, &pass);
    if (pass.eye.y > SEA_LEVEL) { // the blades are too near to need haze, but for water's
        draw_tiles(self, frame->ground, &pass, self->programs.turf, TURF_REACH);
    }
    glDepthFunc(GL_LEQUAL);
    draw_generated(self, self->programs.sky, 3);

    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    draw_generated(self, self->programs.water, 4);
    draw_marks(self, frame);
    glDisable(GL_BLEND);
    glDepthFunc(GL_LESS);
}

void view_draw_terrain(view *self, const view_frame *frame) {
    begin_frame(frame);
    frame_uniforms pass = uniforms_of(frame);
    lighting_use(&self->light, &pass);
    shadows_bind(&self->shade);
    draw_ground(self, frame->ground, &pass);
}
