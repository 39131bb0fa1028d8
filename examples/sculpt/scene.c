#include "scene.h"

#include "gltf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Jansson then runs out of memory as the rest of the program does, and never leaves a value out.
static void *allocate_json(size_t size) {
    return allocate(size, 1);
}

scene scene_create(void) {
    json_set_alloc_funcs(allocate_json, free);
    return (scene){.gltf = json_object()};
}

void scene_destroy(scene *self) {
    for (uint32_t i = 0; i < self->part_count; i++) {
        part_destroy(&self->parts[i]);
    }
    for (uint32_t i = 0; i < self->image_count; i++) {
        free(self->images[i].bytes);
    }
    free(self->parts);
    free(self->images);
    json_decref(self->gltf);
}

// Makes zeroed room for one more item. The room doubles whenever the count is a power of two.
static void *grow(void *items, size_t count, size_t size) {
    if ((count & (count - 1)) != 0) {
        return items;
    }
    void *larger = allocate(count > 0 ? 2 * count : 1, size);
    if (count > 0) {
        memcpy(larger, items, count * size);
    }
    free(items);
    return larger;
}

part *scene_add_part(scene *self) {
    self->parts = grow(self->parts, self->part_count, sizeof *self->parts);
    return &self->parts[self->part_count++];
}

void scene_add_image(scene *self, buffer image) {
    self->images = grow(self->images, self->image_count, sizeof *self->images);
    self->images[self->image_count++] = image;
}

uint32_t scene_add_color(scene *self, vec3s color) {
    vec4s rgba = gltf_clamp_color(glms_vec4(color, 1));
    json_t *material = json_pack("{s{sosi}}", "pbrMetallicRoughness", "baseColorFactor",
                                 gltf_floats(rgba.raw, 4), "metallicFactor", 0);
    return gltf_intern(self->gltf, "materials", material);
}

part *scene_add_plain_part(scene *self, vec3s color, const placement *place) {
    if (self->part_count == 0) {
        gltf_append(self->gltf, "scenes", json_pack("{s[i]}", "nodes", 0));
        gltf_append(self->gltf, "nodes", json_pack("{sssi}", "name", "sculpture", "mesh", 0));
        gltf_append(self->gltf, "meshes", json_object());
    }
    part *added = scene_add_part(self);
    added->place = *place;
    added->material = scene_add_color(self, color);
    return added;
}

void scene_note_loss(scene *self, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    gltf_intern(self->gltf, SCENE_LOSSES, gltf_text(text));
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
            if (status == DYNMESH_OK) {
                dynmesh_surface *surface = dynmesh_normals_surface(self->parts[i].normals);
                status = dynmesh_surface_sync(surface, now, error);
            }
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

dynmesh_status scene_begin_edit(const scene *self, dynmesh_edit **edits, uint32_t index,
                                dynmesh_error *error) {
    return edits[index] != NULL ? DYNMESH_OK
                                : dynmesh_edit_begin(self->parts[index].mesh, &edits[index], error);
}

dynmesh_status scene_end_edits(const scene *self, dynmesh_edit **edits, dynmesh_status status,
                               dynmesh_error *error) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->part_count; i++) {
        if (edits[i] != NULL) {
            edits[count++] = edits[i];
        }
    }
    if (status == DYNMESH_OK) {
        status = dynmesh_edit_commit_all(edits, count, error);
    } else {
        while (count > 0) {
            dynmesh_edit_abort(edits[--count]);
        }
    }
    memset(edits, 0, self->part_count * sizeof(dynmesh_edit *));
    return status;
}

uint64_t scene_count_triangles(const scene *self) {
    const dynmesh_snapshot **now = scene_acquire(self);
    uint64_t count = 0;
    for (uint32_t i = 0; i < self->part_count; i++) {
        count += now[i]->layout.primitive == DYNMESH_TRIANGLES ? now[i]->index_count / 3 : 0;
    }
    scene_release(self, now);
    return count;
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
