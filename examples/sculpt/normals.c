#include "normals.h"

#include "support.h"

#include <cglm/struct.h>
#include <stdlib.h>

struct normals {
    uint32_t *starts;    // vertex v's triangles are at [starts[v], starts[v + 1]) in `triangles`
    uint32_t *triangles; // each as the place of its first index
    uint32_t *stale;     // the vertices to recompute in one update
    bool *is_stale;      // all false between updates
};

normals *normals_create(const dynmesh_snapshot *snapshot) {
    const uint32_t *indices = snapshot->indices;
    uint32_t corners = snapshot->layout.primitive == DYNMESH_TRIANGLES ? snapshot->index_count : 0;
    normals *self = allocate(1, sizeof *self);
    self->starts = allocate((size_t)snapshot->vertex_count + 1, sizeof *self->starts);
    self->triangles = allocate(corners, sizeof *self->triangles);
    self->stale = allocate(snapshot->vertex_count, sizeof *self->stale);
    self->is_stale = allocate(snapshot->vertex_count, sizeof *self->is_stale);

    // A counting sort: find where each vertex's run ends, then fill it backwards.
    for (uint32_t i = 0; i < corners; i++) {
        self->starts[indices[i]]++;
    }
    for (uint32_t v = 0; v < snapshot->vertex_count; v++) {
        self->starts[v + 1] += self->starts[v];
    }
    for (uint32_t i = 0; i < corners; i++) {
        self->triangles[--self->starts[indices[i]]] = i - i % 3;
    }
    return self;
}

void normals_destroy(normals *self) {
    if (self != NULL) {
        free(self->starts);
        free(self->triangles);
        free(self->stale);
        free(self->is_stale);
        free(self);
    }
}

// Lists every corner of every triangle that has a moved corner.
static uint32_t find_stale(normals *self, const dynmesh_edit *edit, const uint32_t *indices) {
    uint32_t count = 0;
    for (dynmesh_range r = {0, 0}; dynmesh_edit_next_change(edit, POSITION_STREAM, &r);) {
        for (uint32_t t = self->starts[r.first]; t < self->starts[r.first + r.count]; t++) {
            for (uint32_t corner = 0; corner < 3; corner++) {
                uint32_t v = indices[self->triangles[t] + corner];
                if (!self->is_stale[v]) {
                    self->is_stale[v] = true;
                    self->stale[count++] = v;
                }
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        self->is_stale[self->stale[i]] = false;
    }
    return count;
}

static vec3s normal_at(const normals *self, uint32_t v, const vec3s *positions,
                       const uint32_t *indices) {
    vec3s sum = {{0, 0, 0}};
    for (uint32_t t = self->starts[v]; t < self->starts[v + 1]; t++) {
        const uint32_t *corners = &indices[self->triangles[t]];
        vec3s ab = glms_vec3_sub(positions[corners[1]], positions[corners[0]]);
        vec3s ac = glms_vec3_sub(positions[corners[2]], positions[corners[0]]);
        sum = glms_vec3_add(sum, glms_vec3_cross(ab, ac));
    }
    float length = glms_vec3_norm(sum);
    return length > 0 ? glms_vec3_divs(sum, length) : sum;
}

void normals_update(normals *self, dynmesh_edit *edit) {
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    uint32_t count = find_stale(self, edit, base->indices);
    vec3s *written = dynmesh_edit_write_vertex_list(edit, NORMAL_STREAM, self->stale, count);
    const vec3s *positions =
        dynmesh_edit_read_vertices(edit, POSITION_STREAM, 0, base->vertex_count);
    if (written == NULL || positions == NULL) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        written[self->stale[i]] = normal_at(self, self->stale[i], positions, base->indices);
    }
}
