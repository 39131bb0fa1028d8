#include "patch.h"

#include "support.h"

#include <stdlib.h>

void patch_destroy(patch *self) {
    free(self->points.bytes);
    free(self->joints.bytes);
    free(self->members.bytes);
    free(self->in_sphere.bytes);
    free(self->copies.bytes);
    free(self->around.bytes);
    free(self->rim.bytes);
}

static list ask(const patch *self, uint32_t index, question what, uint32_t vertex, buffer *room) {
    return part_ask(&self->target->parts[index], what, vertex, room);
}

static vec3s add_normals(vec3s sum, list triangles, const vec3s *positions,
                         const uint32_t *indices) {
    for (uint32_t t = 0; t < triangles.count; t++) {
        const uint32_t *corners = &indices[(size_t)3 * triangles.items[t]];
        vec3s first = glms_vec3_sub(positions[corners[1]], positions[corners[0]]);
        vec3s second = glms_vec3_sub(positions[corners[2]], positions[corners[0]]);
        sum = glms_vec3_add(sum, glms_vec3_cross(first, second));
    }
    return sum;
}

// ---- Gathering ---------------------------------------------------------------------------------

// The point at a vertex, with its members added to the patch's.
static point find_point(patch *self, uint32_t own_part, uint32_t own_vertex) {
    const vec3s *positions = self->now[own_part]->vertices[POSITION_STREAM];
    point here = {.position = positions[own_vertex],
                  .first_member = (uint32_t)(self->members.size / sizeof(member))};
    for (uint32_t i = 0; i < self->target->part_count; i++) {
        uint32_t vertex =
            i == own_part ? own_vertex
                          : part_find_vertex(&self->target->parts[i], self->now[i], here.position);
        if (vertex != DYNMESH_NONE) {
            const vec3s *normals = self->now[i]->vertices[NORMAL_STREAM];
            list copies = ask(self, i, COPIES, vertex, &self->copies);
            for (uint32_t c = 0; c < copies.count; c++, here.member_count++) {
                member next = {i, copies.items[c], normals[copies.items[c]]};
                buffer_append(&self->members, &next, sizeof next);
            }
        }
    }
    return here;
}

static bool is_joint(const patch *self, const point *here) {
    const member *members = patch_members(self, here);
    return members[0].part != members[here->member_count - 1].part;
}

static void forget_members(patch *self, const point *last) {
    self->members.size = last->first_member * sizeof(member);
}

// The sphere's query lists every member that a triangle uses, and the first stands for the point.
static bool stands_for(patch *self, const point *here, uint32_t index, uint32_t vertex) {
    const member *first = patch_members(self, here);
    while (first->part == index && first->vertex != vertex &&
           ask(self, index, OWN_TRIANGLES, first->vertex, &self->around).count == 0) {
        first++;
    }
    return first->part == index && first->vertex == vertex;
}

// Also lists, in the rim, the neighbours that lie beyond the sphere or at its very edge.
static void add_sums(patch *self, point *here, member from, const dynmesh_sphere *sphere) {
    const dynmesh_snapshot *now = self->now[from.part];
    const vec3s *positions = now->vertices[POSITION_STREAM];
    list triangles = ask(self, from.part, ALL_TRIANGLES, from.vertex, &self->around);
    here->normal = add_normals(here->normal, triangles, positions, now->indices);
    const vec3s center = {{sphere->center[0], sphere->center[1], sphere->center[2]}};
    list neighbors = ask(self, from.part, NEIGHBORS, from.vertex, &self->around);
    for (uint32_t n = 0; n < neighbors.count; n++) {
        vec3s there = positions[neighbors.items[n]];
        vec3s edge = glms_vec3_sub(there, here->position);
        float length = glms_vec3_norm(edge);
        if (length > 0) {
            here->pull = glms_vec3_muladds(edge, 1 / length, here->pull);
            here->tension += 1 / length;
        }
        if (self->target->part_count > 1 &&
            glms_vec3_distance(there, center) > 0.999F * sphere->radius) {
            member outside = {.part = from.part, .vertex = neighbors.items[n]};
            buffer_append(&self->rim, &outside, sizeof outside);
        }
    }
}

static void add_point(patch *self, uint32_t index, uint32_t vertex, const dynmesh_sphere *sphere) {
    point here = find_point(self, index, vertex);
    if (!stands_for(self, &here, index, vertex)) {
        forget_members(self, &here);
        return;
    }
    const member *members = patch_members(self, &here);
    for (uint32_t m = 0; m < here.member_count; m++) {
        if (m == 0 || members[m].part != members[m - 1].part) {
            add_sums(self, &here, members[m], sphere);
        }
    }
    buffer_append(&self->points, &here, sizeof here);
    if (is_joint(self, &here)) {
        buffer_append(&self->joints, &here, sizeof here);
    }
}

static dynmesh_status add_points(patch *self, uint32_t index, const dynmesh_sphere *sphere,
                                 dynmesh_error *error) {
    buffer *room = &self->in_sphere;
    dynmesh_list_result found = {0};
    dynmesh_status status;
    do {
        status = dynmesh_picker_vertices_in_sphere(self->target->parts[index].picker, sphere,
                                                   list_capacity(room), (uint32_t *)room->bytes,
                                                   &found, error);
    } while (status == DYNMESH_OK && !list_fitted(room, found.total));
    for (uint32_t i = 0; status == DYNMESH_OK && i < found.count; i++) {
        add_point(self, index, ((const uint32_t *)room->bytes)[i], sphere);
    }
    return status;
}

// A vertex just beyond the sphere stays where it is, but its normal changes.
static void add_rim_joints(patch *self) {
    const member *rim = (const member *)self->rim.bytes;
    for (size_t i = 0; i < self->rim.size / sizeof *rim; i++) {
        point here = find_point(self, rim[i].part, rim[i].vertex);
        if (is_joint(self, &here)) {
            buffer_append(&self->joints, &here, sizeof here);
        } else {
            forget_members(self, &here);
        }
    }
}

dynmesh_status patch_gather(patch *self, const dynmesh_sphere *sphere, dynmesh_error *error) {
    self->points.size = self->joints.size = self->members.size = self->rim.size = 0;
    self->now = scene_acquire(self->target);
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; i < self->target->part_count && status == DYNMESH_OK; i++) {
        if (self->target->parts[i].picker != NULL) {
            status = add_points(self, i, sphere, error);
        }
    }
    add_rim_joints(self);
    scene_release(self->target, self->now);
    return status;
}

// ---- Smoothing joints --------------------------------------------------------------------------

// Parts are placed by different transforms, so their normals may differ by rounding.
static bool lit_alike(const member *a, const member *b) {
    return glms_vec3_distance(a->normal, b->normal) < 1e-4F;
}

// The normal of the triangles of all the members that were lit like this one, or zero if they are
// all in its own part.
static vec3s shared_normal(patch *self, const point *joint, const member *one,
                           dynmesh_edit *const *edits) {
    vec3s sum = {{0, 0, 0}};
    bool is_shared = false;
    for (uint32_t m = 0; m < joint->member_count; m++) {
        const member *other = &patch_members(self, joint)[m];
        if (lit_alike(one, other)) {
            dynmesh_edit *edit = edits[other->part];
            const vec3s *positions = dynmesh_edit_read_vertices(edit, POSITION_STREAM, 0,
                                                                dynmesh_edit_vertex_count(edit));
            const uint32_t *indices =
                dynmesh_edit_read_indices(edit, 0, dynmesh_edit_index_count(edit));
            if (positions != NULL && indices != NULL) {
                list own = ask(self, other->part, OWN_TRIANGLES, other->vertex, &self->around);
                sum = add_normals(sum, own, positions, indices);
            }
            is_shared = is_shared || other->part != one->part;
        }
    }
    return is_shared ? sum : glms_vec3_zero();
}

// A failure here spoils the edit, and the next call on it says why.
static void set_normal(const part *piece, dynmesh_edit *edit, uint32_t vertex, vec3s normal) {
    vec3s *normals = dynmesh_edit_write_vertex_list(edit, NORMAL_STREAM, &vertex, 1);
    if (normals != NULL) {
        normals[vertex] = normal;
    }
    const dynmesh_snapshot *now = dynmesh_acquire(piece->mesh);
    uint32_t attribute = dynmesh_find_attribute(&now->layout, DYNMESH_TANGENT, 0);
    dynmesh_release(now);
    vec4s tangent;
    if (attribute != DYNMESH_NONE &&
        dynmesh_edit_read_attribute(edit, attribute, vertex, 1, tangent.raw) == DYNMESH_OK) {
        vec3s along = glms_vec3(tangent);
        along = glms_vec3_muladds(normal, -glms_vec3_dot(normal, along), along);
        if (glms_vec3_norm(along) > 1e-3F) {
            tangent = glms_vec4(glms_vec3_normalize(along), tangent.w);
            (void)dynmesh_edit_write_attribute(edit, attribute, vertex, 1, tangent.raw);
        }
    }
}

dynmesh_status patch_smooth_joints(patch *self, dynmesh_edit *const *edits, dynmesh_error *error) {
    const point *joints = (const point *)self->joints.bytes;
    for (size_t j = 0; j < self->joints.size / sizeof *joints; j++) {
        for (uint32_t m = 0; m < joints[j].member_count; m++) {
            const member *one = &patch_members(self, &joints[j])[m];
            vec3s sum = shared_normal(self, &joints[j], one, edits);
            float length = glms_vec3_norm(sum);
            if (isnormal(length)) {
                set_normal(&self->target->parts[one->part], edits[one->part], one->vertex,
                           glms_vec3_divs(sum, length));
            }
        }
    }
    // Otherwise the next update would take these writes for changes that it has not lit.
    for (uint32_t i = 0; i < self->target->part_count; i++) {
        if (edits[i] != NULL && dynmesh_edit_mark_shaded(edits[i]) != DYNMESH_OK) {
            return dynmesh_edit_status(edits[i], error);
        }
    }
    return DYNMESH_OK;
}
