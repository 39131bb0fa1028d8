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

// The loader has joined the vertices along UV seams and left hard edges split, so the normals are
// not asked to weld, which would round those edges off.
static dynmesh_status make_editable(part *self, dynmesh_error *error) {
    dynmesh_edit *edit = NULL;
    if (dynmesh_picker_create(NULL, &self->picker, error) != DYNMESH_OK ||
        dynmesh_normals_create(NULL, &self->normals, error) != DYNMESH_OK ||
        dynmesh_edit_begin(self->mesh, &edit, error) != DYNMESH_OK ||
        dynmesh_normals_update(self->normals, edit, NULL, error) != DYNMESH_OK) {
        dynmesh_edit_abort(edit);
        return error->status;
    }
    return dynmesh_edit_commit(edit, error);
}

static bool create_part(part *self, const model_mesh *source) {
    self->color = source->color;
    dynmesh_error error;
    // In spatial order, the vertices under a brush are neighbours in memory too.
    if (create_mesh(self, source, &error) != DYNMESH_OK ||
        dynmesh_reorder(self->mesh, 0, NULL, &error) != DYNMESH_OK ||
        (source->primitive == DYNMESH_TRIANGLES && make_editable(self, &error) != DYNMESH_OK)) {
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
        dynmesh_picker_destroy(self->parts[i].picker);
        dynmesh_normals_destroy(self->parts[i].normals);
        dynmesh_destroy(self->parts[i].mesh);
    }
    free(self->parts);
}

dynmesh_status scene_sync(const scene *self, dynmesh_error *error) {
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; i < self->part_count && status == DYNMESH_OK; i++) {
        if (self->parts[i].picker != NULL) {
            const dynmesh_snapshot *now = dynmesh_acquire(self->parts[i].mesh);
            status = dynmesh_picker_sync(self->parts[i].picker, now, NULL, error);
            dynmesh_release(now);
        }
    }
    return status;
}

dynmesh_status scene_cast_ray(const scene *self, const dynmesh_ray *ray, dynmesh_hit *nearest,
                              dynmesh_error *error) {
    *nearest = (dynmesh_hit){.found = false};
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; i < self->part_count && status == DYNMESH_OK; i++) {
        if (self->parts[i].picker != NULL) {
            dynmesh_hit hit;
            status = dynmesh_cast_ray(self->parts[i].picker, ray, &hit, error);
            if (hit.found && (!nearest->found || hit.distance < nearest->distance)) {
                *nearest = hit;
            }
        }
    }
    return status;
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
