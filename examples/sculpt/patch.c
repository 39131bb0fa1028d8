#include "patch.h"

#include "support.h"

#include <stdlib.h>

// Sculpting adds nothing to a mesh, so room for all of it is always enough.
patch patch_create(const scene *target) {
    patch self = {.target = target};
    for (uint32_t i = 0; i < target->part_count; i++) {
        const dynmesh_snapshot *now = dynmesh_acquire(target->parts[i].mesh);
        uint32_t triangles = now->index_count / 3;
        self.vertex_room += now->vertex_count;
        self.triangle_room = triangles > self.triangle_room ? triangles : self.triangle_room;
        dynmesh_release(now);
    }
    self.points = allocate(self.vertex_room, sizeof *self.points);
    self.vertices = allocate(self.vertex_room, sizeof *self.vertices);
    self.starts = allocate((size_t)target->part_count + 1, sizeof *self.starts);
    self.triangles = allocate(self.triangle_room, sizeof *self.triangles);
    return self;
}

void patch_destroy(patch *self) {
    free(self->points);
    free(self->vertices);
    free(self->starts);
    free(self->triangles);
}

// A point starts with its position, so either argument may be a point or a bare position.
static int compare_positions(const void *first, const void *second) {
    const vec3s *a = first;
    const vec3s *b = second;
    for (int axis = 0; axis < 3; axis++) {
        if (a->raw[axis] != b->raw[axis]) {
            return a->raw[axis] < b->raw[axis] ? -1 : 1;
        }
    }
    return 0;
}

point *patch_find(const patch *self, vec3s position) {
    return bsearch(&position, self->points, self->point_count, sizeof(point), compare_positions);
}

static dynmesh_status add_vertices(patch *self, uint32_t index, const dynmesh_sphere *sphere,
                                   dynmesh_error *error) {
    const part *piece = &self->target->parts[index];
    uint32_t start = self->starts[index];
    dynmesh_list_result found = {0};
    dynmesh_status status = DYNMESH_OK;
    if (piece->picker != NULL) {
        status = dynmesh_picker_vertices_in_sphere(piece->picker, sphere, self->vertex_room - start,
                                                   &self->vertices[start], &found, error);
    }
    self->starts[index + 1] = start + found.count;
    const dynmesh_snapshot *now = dynmesh_acquire(piece->mesh);
    const vec3s *positions = now->vertices[POSITION_STREAM];
    for (uint32_t i = start; i < start + found.count; i++) {
        self->points[i] = (point){.position = positions[self->vertices[i]]};
    }
    dynmesh_release(now);
    return status;
}

static void weld_points(patch *self, uint32_t count) {
    point *points = self->points;
    qsort(points, count, sizeof(point), compare_positions);
    self->point_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || compare_positions(&points[i], &points[self->point_count - 1]) != 0) {
            points[self->point_count++] = points[i];
        }
    }
}

static void add_corner(const patch *self, vec3s corner, vec3s next, vec3s previous) {
    point *here = patch_find(self, corner);
    if (here == NULL) {
        return;
    }
    const vec3s edges[2] = {glms_vec3_sub(next, corner), glms_vec3_sub(previous, corner)};
    here->normal = glms_vec3_add(here->normal, glms_vec3_cross(edges[0], edges[1]));
    for (int i = 0; i < 2; i++) {
        float length = glms_vec3_norm(edges[i]);
        if (length > 0) {
            here->pull = glms_vec3_muladds(edges[i], 1 / length, here->pull);
            here->tension += 1 / length;
        }
    }
}

static dynmesh_status add_triangles(patch *self, const part *piece, const dynmesh_sphere *sphere,
                                    dynmesh_error *error) {
    dynmesh_list_result found;
    dynmesh_status status = dynmesh_picker_triangles_in_sphere(
        piece->picker, sphere, self->triangle_room, self->triangles, &found, error);
    const dynmesh_snapshot *now = dynmesh_acquire(piece->mesh);
    const vec3s *positions = now->vertices[POSITION_STREAM];
    for (uint32_t t = 0; t < found.count; t++) {
        const uint32_t *corners = (const uint32_t *)now->indices + (size_t)3 * self->triangles[t];
        for (int i = 0; i < 3; i++) {
            add_corner(self, positions[corners[i]], positions[corners[(i + 1) % 3]],
                       positions[corners[(i + 2) % 3]]);
        }
    }
    dynmesh_release(now);
    return status;
}

dynmesh_status patch_gather(patch *self, const dynmesh_sphere *sphere, dynmesh_error *error) {
    const scene *target = self->target;
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; i < target->part_count && status == DYNMESH_OK; i++) {
        status = add_vertices(self, i, sphere, error);
    }
    weld_points(self, status == DYNMESH_OK ? self->starts[target->part_count] : 0);
    for (uint32_t i = 0; i < target->part_count && status == DYNMESH_OK; i++) {
        if (self->starts[i + 1] > self->starts[i]) {
            status = add_triangles(self, &target->parts[i], sphere, error);
        }
    }
    return status;
}
