#include "view.h"

#include "detail.h"
#include "support.h"
#include "surface.h"

#include <stdio.h>
#include <stdlib.h>

static bool create_mirrors(view *self, const scene *shown) {
    self->parts = allocate(shown->part_count, sizeof *self->parts);
    self->part_count = shown->part_count;
    // One dab can span several meshes. As a group they switch together, so no crack shows.
    dynmesh_group *group;
    dynmesh_error error;
    dynmesh_status status = dynmesh_group_create(self->graphics.gpu, &group, &error);
    for (uint32_t i = 0; i < self->part_count && status == DYNMESH_OK; i++) {
        dynmesh_mirror_desc desc = {.mesh = shown->parts[i].mesh, .group = group};
        status = dynmesh_mirror_create(self->graphics.gpu, &desc, &self->parts[i].mirror, &error);
    }
    if (status != DYNMESH_OK) {
        complain("cannot mirror a mesh: %s", error.message);
    }
    return status == DYNMESH_OK;
}

bool view_create(view *self, const display *screen, const scene *shown) {
    *self = (view){.program = surface_create_program()};
    if (self->program == 0 || !renderer_create(&self->graphics, screen) ||
        !overlay_create(&self->text)) {
        return false;
    }
    glUseProgram(self->program);
    glUniform1i(glGetUniformLocation(self->program, "is_terrain"), shown->is_terrain);
    glPointSize(4);
    self->materials = looks_create(shown);
    return create_mirrors(self, shown);
}

void view_destroy(view *self) {
    renderer_destroy(&self->graphics);
    overlay_destroy(&self->text);
    looks_destroy(&self->materials);
    glDeleteProgram(self->program);
    free(self->parts);
}

bool view_upload(view *self) {
    for (uint32_t i = 0; i < self->part_count; i++) {
        self->parts[i].version_before = dynmesh_mirror_version(self->parts[i].mirror);
    }
    dynmesh_error error;
    if (dynmesh_gpu_flush(self->graphics.gpu, 0, &error) != DYNMESH_OK) {
        complain("cannot upload a mesh: %s", error.message);
        return false;
    }
    return true;
}

// A drawable's bounds are those of the version on the GPU, however far the mesh has moved on.
static const dynmesh_drawable *visible(const view_part *piece, const camera *lens) {
    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(piece->mirror);
    return drawable != NULL && dynmesh_frustum_sees(&lens->frustum, &drawable->bounds) ? drawable
                                                                                       : NULL;
}

static void draw_parts(view *self, const camera *lens, bool blended) {
    for (uint32_t i = 0; i < self->part_count; i++) {
        const look *material = &self->materials.of_parts[i];
        if (material->blends != blended) {
            continue;
        }
        const dynmesh_drawable *drawable = visible(&self->parts[i], lens);
        if (drawable == NULL) {
            self->culled++;
            continue;
        }
        look_use(material, self->program);
        renderer_draw_mesh(drawable);
        self->drawn++;
    }
}

static void draw_meshes(view *self, const camera *lens, const dynmesh_sphere *cursor) {
    GLuint program = self->program;
    glUseProgram(program);
    glUniformMatrix4fv(glGetUniformLocation(program, "view_projection"), 1, GL_FALSE,
                       lens->view_projection.raw[0]);
    glUniform3fv(glGetUniformLocation(program, "eye"), 1, lens->eye.raw);
    glUniform4f(glGetUniformLocation(program, "brush"), cursor->center[0], cursor->center[1],
                cursor->center[2], cursor->radius);
    draw_parts(self, lens, false);
    // What can be seen through goes over the rest, unsorted.
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    draw_parts(self, lens, true);
    glDisable(GL_BLEND);
}

// Over the surface, and a little nearer, so that the surface hides only the edges behind it.
static void draw_edges(const view *self, const camera *lens) {
    GLint is_edge = glGetUniformLocation(self->program, "is_edge");
    glUniform1i(is_edge, true);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glEnable(GL_POLYGON_OFFSET_LINE);
    glPolygonOffset(-1, -1);
    glEnable(GL_BLEND);
    for (uint32_t i = 0; i < self->part_count; i++) {
        const dynmesh_drawable *drawable = visible(&self->parts[i], lens);
        if (drawable != NULL) {
            look_use(&self->materials.of_parts[i], self->program);
            renderer_draw_mesh(drawable);
        }
    }
    glDisable(GL_BLEND);
    glDisable(GL_POLYGON_OFFSET_LINE);
    glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    glUniform1i(is_edge, false);
}

static void draw_bounds(const view *self, const camera *lens) {
    const vec4s amber = {{1, 0.75F, 0.35F, 0.8F}};
    const vec4s faint = {{1, 1, 1, 0.18F}};
    for (uint32_t i = 0; i < self->part_count; i++) {
        const dynmesh_drawable *drawable = visible(&self->parts[i], lens);
        if (drawable != NULL) {
            renderer_draw_box(&self->graphics, lens, &drawable->bounds,
                              drawable->version != self->parts[i].version_before ? amber : faint);
        }
    }
}

void view_draw(view *self, const camera *lens, const display_input *input,
               const dynmesh_sphere *cursor, bool wireframe) {
    renderer_begin(&self->graphics, input->width, input->height);
    draw_meshes(self, lens, cursor);
    if (wireframe) {
        draw_edges(self, lens);
    }
    draw_bounds(self, lens);
}

void view_draw_controls(const view *self, const gesture *hand, const gesture *scripted,
                        const char *notice) {
    static const char *const names[BRUSH_KIND_COUNT] = {"raise", "lower", "smooth", "flatten",
                                                        "grab"};
    char detail[32] = "fixed topology";
    if (hand->dynamic || hand->kind == BRUSH_GRAB) {
        snprintf(detail, sizeof detail, "dynamic, detail %.3f", detail_size(hand->radius));
    }
    overlay_print(&self->text, OVERLAY_TOP_LEFT, "Brush: %s, radius %.2f, %s\n%s%s\n%s",
                  names[hand->kind], hand->radius, detail,
                  scripted != NULL ? "Automatic until you sculpt: " : "",
                  scripted != NULL ? names[scripted->kind] : "", notice);
    overlay_print(&self->text, OVERLAY_BOTTOM_LEFT,
                  "1 raise   2 lower   3 smooth   4 flatten   5 grab   [ ] size\n"
                  "D dynamic   W wireframe   Ctrl+Z undo   Ctrl+Y redo   Ctrl+S save\n"
                  "Left button sculpts, right orbits, wheel zooms");
}
