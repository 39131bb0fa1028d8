// dynmesh remeshes each mesh by itself, so two parts would cut an edge that they share in different
// places, and crack apart once it moved. So such edges are first halved here, alike in both parts,
// until a remesh finds nothing to split in them. A part that meets another near the brush is then
// only refined, which neither moves nor removes a vertex.
#include "detail.h"

#include <stdlib.h>

// Bounds the time of one dab. The next goes on where this one stopped.
enum { MOST_OPERATIONS = 20000 };

typedef struct job {
    const scene *target;
    const dynmesh_sphere *sphere;
    const dynmesh_snapshot **before;
    dynmesh_edit **edits; // one for each part, NULL unless it is open
    bool *meets_another;  // for each part
    buffer triangles;     // of one part, that touch the sphere
    buffer around;
    dynmesh_error *error;
} job;

static dynmesh_status list_triangles(job *self, uint32_t index) {
    const dynmesh_picker *picker = self->target->parts[index].picker;
    buffer *room = &self->triangles;
    dynmesh_list_result found = {0};
    dynmesh_status status = DYNMESH_OK;
    if (picker != NULL) {
        do {
            status =
                dynmesh_picker_triangles_in_sphere(picker, self->sphere, list_capacity(room),
                                                   (uint32_t *)room->bytes, &found, self->error);
        } while (status == DYNMESH_OK && !list_fitted(room, found.total));
    }
    room->size = found.count * sizeof(uint32_t);
    return status;
}

// ---- Edges that parts share --------------------------------------------------------------------

typedef struct side {
    uint32_t triangle; // DYNMESH_NONE if there is no such edge
    uint32_t number;
} side;

// The edge between two vertices, or between their copies, if it is long enough to be split. A
// remesh splits from 4/3 of the detail size, and this limit is lower to allow for rounding.
static side find_long_side(job *self, uint32_t index, uint32_t from, uint32_t to) {
    dynmesh_edit *edit = self->edits[index];
    const vec3s *at =
        dynmesh_edit_read_vertices(edit, POSITION_STREAM, 0, dynmesh_edit_vertex_count(edit));
    const uint32_t *indices = dynmesh_edit_read_indices(edit, 0, dynmesh_edit_index_count(edit));
    if (at == NULL || indices == NULL ||
        glms_vec3_distance(at[from], at[to]) <= 1.3F * detail_size(self->sphere->radius)) {
        return (side){DYNMESH_NONE, 0};
    }
    list around = part_ask(&self->target->parts[index], ALL_TRIANGLES, from, &self->around);
    for (uint32_t i = 0; i < 3 * around.count; i++) {
        const uint32_t *corners = &indices[(size_t)3 * around.items[i / 3]];
        vec3s a = at[corners[i % 3]];
        vec3s b = at[corners[(i + 1) % 3]];
        if ((glms_vec3_eqv(a, at[from]) && glms_vec3_eqv(b, at[to])) ||
            (glms_vec3_eqv(b, at[from]) && glms_vec3_eqv(a, at[to]))) {
            return (side){around.items[i / 3], i % 3};
        }
    }
    return (side){DYNMESH_NONE, 0};
}

// Splitting renumbers no vertex, so the numbers from before the edit hold throughout.
static dynmesh_status halve(job *self, uint32_t index, uint32_t from, uint32_t to) {
    dynmesh_status status = scene_begin_edit(self->target, self->edits, index, self->error);
    side found = {DYNMESH_NONE, 0};
    if (status == DYNMESH_OK) {
        found = find_long_side(self, index, from, to);
    }
    if (found.triangle == DYNMESH_NONE) {
        return status;
    }
    uint32_t middle;
    status = dynmesh_topology_split_edge(self->target->parts[index].topology, self->edits[index],
                                         found.triangle, found.number, 0.5F, &middle, self->error);
    status = status == DYNMESH_OK ? halve(self, index, from, middle) : status;
    return status == DYNMESH_OK ? halve(self, index, middle, to) : status;
}

static dynmesh_status halve_if_shared(job *self, uint32_t index, uint32_t from, uint32_t to) {
    const vec3s *at = self->before[index]->vertices[POSITION_STREAM];
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; i < self->target->part_count && status == DYNMESH_OK; i++) {
        const part *other = &self->target->parts[i];
        uint32_t start =
            i == index ? DYNMESH_NONE : part_find_vertex(other, self->before[i], at[from]);
        if (start == DYNMESH_NONE) {
            continue;
        }
        self->meets_another[index] = self->meets_another[i] = true;
        uint32_t end = part_find_vertex(other, self->before[i], at[to]);
        if (end != DYNMESH_NONE) {
            status = halve(self, index, from, to);
            status = status == DYNMESH_OK ? halve(self, i, start, end) : status;
        }
    }
    return status;
}

static dynmesh_status halve_shared_edges(job *self, uint32_t index) {
    dynmesh_status status = list_triangles(self, index);
    const uint32_t *triangles = (const uint32_t *)self->triangles.bytes;
    const uint32_t *indices = self->before[index]->indices;
    for (size_t i = 0; i < 3 * (self->triangles.size / sizeof *triangles) && status == DYNMESH_OK;
         i++) {
        const uint32_t *corners = &indices[(size_t)3 * triangles[i / 3]];
        status = halve_if_shared(self, index, corners[i % 3], corners[(i + 1) % 3]);
    }
    return status;
}

// ---- Remeshing ---------------------------------------------------------------------------------

// A part with no submeshes has no spare places, so the triangles that halving added are its last.
static dynmesh_status remesh_part(job *self, uint32_t index) {
    dynmesh_status status = list_triangles(self, index);
    if (status != DYNMESH_OK || self->triangles.size == 0 ||
        (status = scene_begin_edit(self->target, self->edits, index, self->error)) != DYNMESH_OK) {
        return status;
    }
    dynmesh_edit *edit = self->edits[index];
    uint32_t count = dynmesh_edit_index_count(edit) / 3;
    for (uint32_t added = self->before[index]->index_count / 3; added < count; added++) {
        buffer_append(&self->triangles, &added, sizeof added);
    }
    const float *center = self->sphere->center;
    const dynmesh_remesh_desc remesh = {
        .center = {center[0], center[1], center[2]},
        .radius = self->sphere->radius,
        .edge_length = detail_size(self->sphere->radius),
        .mode = self->meets_another[index] ? DYNMESH_REFINE : DYNMESH_REFINE_AND_DECIMATE,
        .max_operations = MOST_OPERATIONS,
        .seed_triangles = (const uint32_t *)self->triangles.bytes,
        .seed_count = (uint32_t)(self->triangles.size / sizeof(uint32_t)),
    };
    return dynmesh_topology_remesh(self->target->parts[index].topology, edit, &remesh, NULL,
                                   self->error);
}

// New vertices have normals blended from their neighbours', so the surface is lit as it was, across
// joints too. Relighting is left to the dab that moves them.
static dynmesh_status keep_normals(job *self, uint32_t index) {
    dynmesh_edit *edit = self->edits[index];
    return edit == NULL || dynmesh_edit_mark_shaded(edit) == DYNMESH_OK
               ? DYNMESH_OK
               : dynmesh_edit_status(edit, self->error);
}

static dynmesh_status for_each_part(job *self, dynmesh_status status,
                                    dynmesh_status (*step)(job *, uint32_t)) {
    for (uint32_t i = 0; i < self->target->part_count && status == DYNMESH_OK; i++) {
        status = step(self, i);
    }
    return status;
}

dynmesh_status detail_apply(const scene *target, const dynmesh_sphere *sphere,
                            dynmesh_error *error) {
    job self = {
        .target = target,
        .sphere = sphere,
        .before = scene_acquire(target),
        .edits = allocate(target->part_count, sizeof(dynmesh_edit *)),
        .meets_another = allocate(target->part_count, sizeof(bool)),
        .error = error,
    };
    dynmesh_status status = for_each_part(&self, DYNMESH_OK, halve_shared_edges);
    status = for_each_part(&self, status, remesh_part);
    status = for_each_part(&self, status, keep_normals);
    scene_release(target, self.before);
    status = scene_end_edits(target, self.edits, status, error);
    free(self.edits);
    free(self.meets_another);
    free(self.triangles.bytes);
    free(self.around.bytes);
    // If one part declined to split a shared edge then none has, and the dab can still move them.
    return status == DYNMESH_OK || status == DYNMESH_DECLINED ? scene_sync(target, error) : status;
}
