#include "draft.h"

#include "noise.h"
#include "support.h"

#include <dynmesh/normals.h>
#include <stdlib.h>

static const uint32_t *indices_of(const draft *self) {
    return (const uint32_t *)self->indices.bytes;
}

static uint32_t index_count_of(const draft *self) {
    return (uint32_t)(self->indices.size / sizeof(uint32_t));
}

uint32_t draft_add_point(draft *self, draft_point point) {
    buffer_append(&self->points, &point, sizeof point);
    return draft_point_count(self) - 1;
}

void draft_add_triangle(draft *self, uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t corners[3] = {a, b, c};
    buffer_append(&self->indices, corners, sizeof corners);
}

void draft_free(draft *self) {
    free(self->points.bytes);
    free(self->indices.bytes);
    *self = (draft){0};
}

// ---- Shading -----------------------------------------------------------------------------------

void draft_facet(draft *self, float mottle) {
    draft faceted = {0};
    uint32_t dice = 0;
    for (uint32_t i = 0; i < index_count_of(self); i += 3) {
        float tone = 1 + noise_draw(&dice, -mottle, mottle);
        for (uint32_t corner = i; corner < i + 3; corner++) {
            draft_point point = draft_points(self)[indices_of(self)[corner]];
            point.color = glms_vec3_scale(point.color, tone);
            draft_add_point(&faceted, point);
        }
        draft_add_triangle(&faceted, i, i + 1, i + 2);
    }
    draft_free(self);
    *self = faceted;
}

// The solid angle of the triangle's front from `eye`, roughly, with what is overhead counting most.
static float hidden_by(const draft *self, const uint32_t corners[3], vec3s eye) {
    vec3s a = draft_points(self)[corners[0]].position;
    vec3s b = draft_points(self)[corners[1]].position;
    vec3s c = draft_points(self)[corners[2]].position;
    vec3s twice_area = glms_vec3_cross(glms_vec3_sub(b, a), glms_vec3_sub(c, a));
    vec3s middle = glms_vec3_divs(glms_vec3_add(a, glms_vec3_add(b, c)), 3);
    vec3s away = glms_vec3_sub(eye, middle);
    float facing = glms_vec3_dot(twice_area, away) / 2;
    if (facing <= 0) {
        return 0;
    }
    float distance = glms_vec3_norm(away);
    float softened = distance * distance + glms_vec3_norm(twice_area) / (4 * GLM_PIf);
    return facing / distance / softened * (1 - 0.8F * away.y / distance);
}

void draft_occlude(draft *self) {
    float top = draft_bounds(self, INFINITY).max[1];
    for (uint32_t p = 0; p < draft_point_count(self); p++) {
        draft_point *point = &draft_points(self)[p];
        float hidden = 0;
        for (uint32_t i = 0; i < index_count_of(self); i += 3) {
            hidden += hidden_by(self, &indices_of(self)[i], point->position);
        }
        float grounded = blend(0.55F, 1, ease(-0.1F, fminf(0.6F * top, 1), point->position.y));
        point->color = glms_vec3_scale(point->color, grounded / (1 + 0.12F * hidden));
    }
}

// ---- Measuring ---------------------------------------------------------------------------------

dynmesh_bounds draft_bounds(const draft *self, float ceiling) {
    dynmesh_bounds result = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (uint32_t p = 0; p < draft_point_count(self); p++) {
        vec3s position = draft_points(self)[p].position;
        for (int axis = 0; axis < 3 && position.y <= ceiling; axis++) {
            result.min[axis] = fminf(result.min[axis], position.raw[axis]);
            result.max[axis] = fmaxf(result.max[axis], position.raw[axis]);
        }
    }
    return result;
}

dynmesh_bounds draft_trunk(const draft *self) {
    dynmesh_bounds whole = draft_bounds(self, INFINITY);
    dynmesh_bounds trunk = draft_bounds(self, blend(whole.min[1], whole.max[1], 0.1F));
    trunk.max[1] = whole.max[1];
    return trunk;
}

// ---- Committing --------------------------------------------------------------------------------

static uint8_t to_srgb(float linear) {
    float value = fminf(fmaxf(linear, 0), 1);
    value = value <= 0.0031308F ? 12.92F * value : 1.055F * powf(value, 1 / 2.4F) - 0.055F;
    return (uint8_t)lroundf(255 * value);
}

static dynmesh_status create_unlit(const draft *self, dynmesh_mesh **mesh, dynmesh_error *error) {
    prop_vertex *vertices = allocate(draft_point_count(self), sizeof *vertices);
    for (uint32_t p = 0; p < draft_point_count(self); p++) {
        vec3s color = draft_points(self)[p].color;
        vertices[p] = (prop_vertex){
            .position = draft_points(self)[p].position,
            .color = {to_srgb(color.r), to_srgb(color.g), to_srgb(color.b), 255},
        };
    }
    const dynmesh_desc desc = {
        .layout.strides = {sizeof(prop_vertex)},
        .layout.index_format = DYNMESH_INDEX_32,
        .layout.attributes =
            {
                {DYNMESH_NORMAL, DYNMESH_FLOAT32, .offset = offsetof(prop_vertex, normal)},
                {DYNMESH_COLOR, DYNMESH_UNORM8, .offset = offsetof(prop_vertex, color)},
            },
        .vertices = {vertices},
        .indices = indices_of(self),
        .vertex_count = draft_point_count(self),
        .index_count = index_count_of(self),
        .no_spares = true,
    };
    dynmesh_status status = dynmesh_create(&desc, mesh, error);
    free(vertices);
    return status;
}

static bool add_normals(dynmesh_mesh *mesh, dynmesh_error *error) {
    dynmesh_normals *normals = NULL;
    dynmesh_edit *edit = NULL;
    bool computed = dynmesh_normals_create(NULL, &normals, error) == DYNMESH_OK &&
                    dynmesh_edit_begin(mesh, &edit, error) == DYNMESH_OK &&
                    dynmesh_normals_recompute(normals, edit, NULL, error) == DYNMESH_OK;
    dynmesh_normals_destroy(normals);
    if (!computed) {
        dynmesh_edit_abort(edit);
        return false;
    }
    return dynmesh_edit_commit(edit, error) == DYNMESH_OK;
}

dynmesh_mesh *draft_mesh(const draft *self, const char *name) {
    dynmesh_mesh *mesh = NULL;
    dynmesh_error error;
    if (create_unlit(self, &mesh, &error) != DYNMESH_OK || !add_normals(mesh, &error)) {
        complain("cannot make the model '%s': %s", name, error.message);
        dynmesh_destroy(mesh);
        return NULL;
    }
    return mesh;
}
