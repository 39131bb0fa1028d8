#include "scene.h"

#include "support.h"

#include <stdlib.h>

static dynmesh_status create_mesh(part *self, const model_mesh *source, dynmesh_error *error) {
    vec3s *no_normals = allocate(source->vertex_count, sizeof *no_normals);
    dynmesh_desc desc = {
        .layout = {.strides = {sizeof(vec3s), sizeof(vec3s)},
                   .index_format = DYNMESH_INDEX_32,
                   .primitive = source->primitive,
                   .attributes = {{.semantic = DYNMESH_NORMAL, .stream = NORMAL_STREAM}}},
        .vertices = {source->positions, no_normals},
        .vertex_count = source->vertex_count,
        .indices = source->indices,
        .index_count = source->index_count,
    };
    dynmesh_status status = dynmesh_create(&desc, &self->mesh, error);
    free(no_normals);
    return status;
}

static dynmesh_status compute_normals(part *self, dynmesh_error *error) {
    dynmesh_edit *edit = NULL;
    dynmesh_status status = dynmesh_edit_begin(self->mesh, &edit, error);
    if (status != DYNMESH_OK) {
        return status;
    }
    self->normals = normals_create(dynmesh_edit_base(edit));
    // Touching every position makes every normal stale.
    dynmesh_edit_write_vertices(edit, POSITION_STREAM, 0, dynmesh_edit_vertex_count(edit));
    normals_update(self->normals, edit);
    return dynmesh_edit_commit(edit, error);
}

static bool create_part(part *self, const model_mesh *source) {
    self->color = source->color;
    dynmesh_error error;
    // In spatial order, the vertices under a brush are neighbours in memory too.
    if (create_mesh(self, source, &error) != DYNMESH_OK ||
        dynmesh_reorder(self->mesh, 0, NULL, &error) != DYNMESH_OK ||
        compute_normals(self, &error) != DYNMESH_OK) {
        complain("cannot use mesh '%s': %s", source->name, error.message);
        return false;
    }
    return true;
}

bool scene_create(scene *self, const model *source) {
    *self = (scene){allocate(source->mesh_count, sizeof *self->parts), source->mesh_count};
    for (uint32_t i = 0; i < self->part_count; i++) {
        if (!create_part(&self->parts[i], &source->meshes[i])) {
            return false;
        }
    }
    return true;
}

void scene_destroy(scene *self) {
    for (uint32_t i = 0; i < self->part_count; i++) {
        normals_destroy(self->parts[i].normals);
        dynmesh_destroy(self->parts[i].mesh);
    }
    free(self->parts);
}

dynmesh_counters scene_count_commits(const scene *self) {
    dynmesh_counters total = {0};
    for (uint32_t i = 0; i < self->part_count; i++) {
        dynmesh_counters counters = dynmesh_get_counters(self->parts[i].mesh);
        total.commits += counters.commits;
        total.refusals += counters.refusals;
    }
    return total;
}
