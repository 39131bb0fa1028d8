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

static dynmesh_layout layout_of(const part *self) {
    const dynmesh_snapshot *now = dynmesh_acquire(self->mesh);
    dynmesh_layout layout = now->layout;
    dynmesh_release(now);
    return layout;
}

bool part_has_usual_layout(const part *self) {
    dynmesh_layout layout = layout_of(self);
    const dynmesh_position *position = &layout.position;
    const dynmesh_attribute *normal = &layout.attributes[0];
    return layout.index_format == DYNMESH_INDEX_32 &&
           layout.strides[POSITION_STREAM] == sizeof(vec3s) &&
           layout.strides[NORMAL_STREAM] == sizeof(vec3s) && position->stream == POSITION_STREAM &&
           position->type == DYNMESH_FLOAT32 && position->components == 3 &&
           normal->semantic == DYNMESH_NORMAL && normal->stream == NORMAL_STREAM &&
           normal->type == DYNMESH_FLOAT32 && normal->components == 3;
}

// The loader has joined the vertices along UV seams and left hard edges split, so the normals are
// not asked to weld, which would round those edges off.
dynmesh_status part_make_editable(part *self, dynmesh_error *error) {
    if (layout_of(self).primitive != DYNMESH_TRIANGLES) {
        return DYNMESH_OK;
    }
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
        part_make_editable(self, &error) != DYNMESH_OK) {
        complain("cannot use mesh '%s': %s", source->name, error.message);
        return false;
    }
    return true;
}

bool scene_create(scene *self, const model *source) {
    *self = (scene){allocate(source->mesh_count, sizeof *self->parts), source->mesh_count,
                    .fit = source->fit};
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

const dynmesh_snapshot **scene_acquire(const scene *self) {
    dynmesh_mesh **meshes = allocate(self->part_count, sizeof(dynmesh_mesh *));
    for (uint32_t i = 0; i < self->part_count; i++) {
        meshes[i] = self->parts[i].mesh;
    }
    const dynmesh_snapshot **snapshots = allocate(self->part_count, sizeof(dynmesh_snapshot *));
    dynmesh_acquire_all(meshes, self->part_count, snapshots);
    free(meshes);
    return snapshots;
}

void scene_release(const scene *self, const dynmesh_snapshot **snapshots) {
    for (uint32_t i = 0; i < self->part_count; i++) {
        dynmesh_release(snapshots[i]);
    }
    free(snapshots);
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
            status = dynmesh_picker_cast_ray(self->parts[i].picker, ray, &hit, error);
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
