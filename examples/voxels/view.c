#include "view.h"

#include "land.h"
#include "looks.h"

#include <inttypes.h>
#include <stdlib.h>

bool view_create(view *self, const display *screen) {
    *self = (view){.block_program = looks_create_blocks(), .sky_program = looks_create_sky()};
    return self->block_program != 0 && self->sky_program != 0 &&
           renderer_create(&self->graphics, screen) && overlay_create(&self->text);
}

void view_destroy(view *self) {
    renderer_destroy(&self->graphics);
    overlay_destroy(&self->text);
    glDeleteProgram(self->block_program);
    glDeleteProgram(self->sky_program);
    free(self->chunks);
}

static void find_chunks(view *self, const dynmesh_world *world, const camera *lens,
                        const double *eye) {
    for (;;) {
        dynmesh_list_result found;
        dynmesh_world_visible(world, &lens->frustum, eye, self->chunk_capacity, self->chunks,
                              &found, NULL);
        self->chunk_count = found.count;
        if (found.count == found.total) {
            return;
        }
        free(self->chunks);
        self->chunk_capacity = 2 * found.total;
        self->chunks = allocate(self->chunk_capacity, sizeof *self->chunks);
    }
}

static void draw_sky(const view *self, const camera *lens) {
    mat4s unproject = glms_mat4_inv(lens->view_projection);
    glUseProgram(self->sky_program);
    glUniformMatrix4fv(glGetUniformLocation(self->sky_program, "unproject"), 1, GL_FALSE,
                       unproject.raw[0]);
    glBindVertexArray(self->graphics.no_vertices);
    glDisable(GL_DEPTH_TEST);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glEnable(GL_DEPTH_TEST);
}

static void draw_submeshes(const view *self, const double *eye, uint32_t submesh) {
    GLint offset = glGetUniformLocation(self->block_program, "offset");
    GLint corner = glGetUniformLocation(self->block_program, "corner");
    for (uint32_t i = 0; i < self->chunk_count; i++) {
        const dynmesh_chunk *chunk = &self->chunks[i];
        const dynmesh_submesh *part = &chunk->drawable->submeshes[submesh];
        if (part->count == 0) {
            continue;
        }
        // Subtracted as doubles, and only then made floats.
        glUniform3f(offset, (float)(chunk->origin[0] - eye[0]), (float)(chunk->origin[1] - eye[1]),
                    (float)(chunk->origin[2] - eye[2]));
        glUniform3i(corner, chunk->coord.x % 256 * CHUNK_SIDE, chunk->coord.y * CHUNK_SIDE,
                    chunk->coord.z % 256 * CHUNK_SIDE);
        const dynmesh_gl_copy *copy = chunk->drawable->handle;
        size_t start = (size_t)part->first * (copy->index_type == GL_UNSIGNED_SHORT ? 2 : 4);
        glBindVertexArray(copy->vertex_array);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer
        glDrawElements(copy->mode, (GLsizei)part->count, copy->index_type, (const void *)start);
    }
}

void view_draw(view *self, const dynmesh_world *world, const player *who,
               const display_input *input) {
    camera lens = player_camera(who, (float)input->width / (float)input->height);
    find_chunks(self, world, &lens, who->eye);
    glViewport(0, 0, input->width, input->height);
    glClear(GL_DEPTH_BUFFER_BIT);
    draw_sky(self, &lens);

    GLuint program = self->block_program;
    glUseProgram(program);
    glUniformMatrix4fv(glGetUniformLocation(program, "view_projection"), 1, GL_FALSE,
                       lens.view_projection.raw[0]);
    glUniform1f(glGetUniformLocation(program, "fog_end"), (VIEW_RADIUS - 1) * CHUNK_SIDE);
    glEnable(GL_CULL_FACE);
    draw_submeshes(self, who->eye, DYNMESH_OPAQUE_BLOCKS);
    glDisable(GL_CULL_FACE); // water is seen from below too

    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    glDepthMask(GL_FALSE);
    draw_submeshes(self, who->eye, DYNMESH_TRANSPARENT_BLOCKS);
    glDepthMask(GL_TRUE);
    glDisable(GL_BLEND);
}

static void draw_cross(const display_input *input, int arm, int half_width, float brightness) {
    int x = input->width / 2;
    int y = input->height / 2;
    glClearColor(brightness, brightness, brightness, 1);
    glEnable(GL_SCISSOR_TEST);
    glScissor(x - arm, y - half_width, 2 * arm, 2 * half_width);
    glClear(GL_COLOR_BUFFER_BIT);
    glScissor(x - half_width, y - arm, 2 * half_width, 2 * arm);
    glClear(GL_COLOR_BUFFER_BIT);
    glDisable(GL_SCISSOR_TEST);
}

void view_draw_controls(const view *self, const dynmesh_world *world, const display_input *input,
                        const char *held) {
    draw_cross(input, 9, 2, 0.1F);
    draw_cross(input, 8, 1, 0.95F);
    dynmesh_world_counters counters = dynmesh_world_get_counters(world);
    overlay_print(&self->text, OVERLAY_TOP_LEFT,
                  "%s %" PRIu64 " of %" PRIu64 " chunks, %" PRIu32 " in sight\nHolding %s",
                  counters.pending > 0 ? "Loading" : "Loaded", counters.chunks - counters.pending,
                  counters.chunks, self->chunk_count, held);
    overlay_print(&self->text, OVERLAY_BOTTOM_LEFT,
                  "W A S D fly   Space up   Shift down   Esc quits\n"
                  "Left button digs, right places   1 to 4 choose a block");
}
