// The public calls on triangles and edges: checking their arguments, and saying why one declined.
#include "topology.h"

static dynmesh_status refuse_call(dynmesh_topology *topology, const dynmesh_error *cause,
                                  dynmesh_error *error) {
    (void)dynmesh__topology_fail(topology, cause);
    return dynmesh__end_topology(topology, NULL, error);
}

static dynmesh_status check_triangle(const dynmesh_topology *topology, uint32_t triangle,
                                     dynmesh_error *cause) {
    uint32_t count = topology->surface->triangle_count;
    return triangle < count ? DYNMESH_OK
                            : DM_FAIL_AT(cause, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, triangle,
                                         "triangle %u is not in a mesh of %u", triangle, count);
}

static dynmesh_status check_list(const uint32_t *list, uint32_t count, dynmesh_error *cause) {
    if (count > DYNMESH_MAX_COUNT / 3) {
        return DM_FAIL(cause, DYNMESH_TOO_LARGE, "%u triangles are more than the limit of %u",
                       count, DYNMESH_MAX_COUNT / 3);
    }
    return list || !count
               ? DYNMESH_OK
               : DM_FAIL(cause, DYNMESH_BAD_ARGUMENT, "the pointer to %u triangles is NULL", count);
}

static dynmesh_status check_new_triangles(const dynmesh_topology *topology, uint32_t submesh,
                                          const uint32_t *indices, uint32_t count,
                                          dynmesh_error *cause) {
    uint32_t submeshes;
    (void)dynmesh_edit_read_submeshes(topology->view.edit, &submeshes);
    if (submesh >= dm_max(submeshes, 1)) {
        return DM_FAIL_AT(cause, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, submesh,
                          "submesh %u outside %u: add it with dynmesh_edit_set_submesh", submesh,
                          submeshes);
    }
    dynmesh_status status = check_list(indices, count, cause);
    uint32_t vertices = topology->surface->vertex_count;
    for (uint32_t at = 0; !status && at < 3 * count; at++) {
        if (indices[at] >= vertices) {
            return DM_FAIL_AT(cause, DYNMESH_BAD_INDEX, DYNMESH_NONE, at,
                              "index %u outside %u vertices, at indices[%u] of the new triangles",
                              indices[at], vertices, at);
        }
    }
    return status;
}

dynmesh_status dynmesh_topology_add_triangles(dynmesh_topology *topology, dynmesh_edit *edit,
                                              uint32_t submesh, const uint32_t *indices,
                                              uint32_t triangle_count, dynmesh_error *error) {
    dynmesh_status status = dynmesh__begin_topology(topology, edit, error);
    if (status) {
        return status;
    }
    dynmesh_error cause;
    if (check_new_triangles(topology, submesh, indices, triangle_count, &cause)) {
        return refuse_call(topology, &cause, error);
    }
    submesh = topology->has_submeshes ? submesh : DYNMESH_NONE;
    uint32_t first = triangle_count ? dynmesh__add_places(topology, submesh, triangle_count) : 0;
    for (uint32_t i = 0; i < triangle_count && !topology->failed; i++) {
        dynmesh__write_triangle(topology, first + i, indices + (size_t)3 * i, true);
        dm_note_event(topology, DYNMESH_TRIANGLE_ADDED, DYNMESH_NONE, first + i);
    }
    return dynmesh__end_topology(topology, NULL, error);
}

dynmesh_status dynmesh_topology_remove_triangles(dynmesh_topology *topology, dynmesh_edit *edit,
                                                 const uint32_t *triangles, uint32_t triangle_count,
                                                 dynmesh_error *error) {
    dynmesh_status status = dynmesh__begin_topology(topology, edit, error);
    if (status) {
        return status;
    }
    dynmesh_error cause;
    status = check_list(triangles, triangle_count, &cause);
    topology->numbers.count = 0;
    for (uint32_t i = 0; !status && !topology->failed && i < triangle_count; i++) {
        status = check_triangle(topology, triangles[i], &cause);
        dm_topology_note(topology, &topology->numbers, triangles[i]);
    }
    if (status) {
        return refuse_call(topology, &cause, error);
    }
    dynmesh__remove_listed(topology);
    return dynmesh__end_topology(topology, NULL, error);
}

// ---- Edges -------------------------------------------------------------------------------------

typedef struct dm_edge_call {
    const char *verb;
    uint32_t triangle, side;
    float fraction;
    uint32_t ends[2];
    uint32_t vertex;
    const char *declined;
} dm_edge_call;

static dynmesh_status begin_edge_call(dynmesh_topology *topology, dynmesh_edit *edit,
                                      dm_edge_call *call, dynmesh_error *error) {
    dynmesh_status status = dynmesh__begin_topology(topology, edit, error);
    if (status) {
        return status;
    }
    dynmesh_error cause;
    status = check_triangle(topology, call->triangle, &cause);
    if (!status && call->side > 2) {
        status =
            DM_FAIL_AT(&cause, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, call->triangle,
                       "side %u of triangle %u: sides are 0, 1 and 2", call->side, call->triangle);
    }
    if (!status && (!dm_is_finite(&call->fraction) || call->fraction < 0 || call->fraction > 1)) {
        status = DM_FAIL_AT(&cause, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, call->triangle,
                            "fraction is %g: it must be from 0 to 1", (double)call->fraction);
    }
    if (status) {
        (void)refuse_call(topology, &cause, error);
        return status;
    }
    const uint32_t *vertices = dm_surface_triangle(topology->surface, call->triangle);
    call->ends[0] = vertices[call->side];
    call->ends[1] = vertices[(call->side + 1) % 3];
    const uint32_t sites[3] = {dm_site_of(topology->surface, vertices[0]),
                               dm_site_of(topology->surface, vertices[1]),
                               dm_site_of(topology->surface, vertices[2])};
    call->declined = dm_is_collapsed(sites) ? "its triangle has two corners at one position" : NULL;
    return DYNMESH_OK;
}

static dynmesh_status end_edge_call(dynmesh_topology *topology, dm_edge_call *call,
                                    dynmesh_error *error) {
    dynmesh_status status = dynmesh__end_topology(topology, &call->vertex, error);
    if (!status && call->declined) {
        return DM_FAIL_AT(error, DYNMESH_DECLINED, DYNMESH_NONE, call->triangle,
                          "cannot %s side %u of triangle %u: %s", call->verb, call->side,
                          call->triangle, call->declined);
    }
    return status;
}

static dynmesh_status give_vertex(dynmesh_status status, const dm_edge_call *call,
                                  uint32_t *vertex) {
    if (vertex) {
        *vertex = status ? DYNMESH_NONE : call->vertex;
    }
    return status;
}

dynmesh_status dynmesh_topology_split_edge(dynmesh_topology *topology, dynmesh_edit *edit,
                                           uint32_t triangle, uint32_t side, float fraction,
                                           uint32_t *vertex, dynmesh_error *error) {
    dm_edge_call call = {.verb = "split", .triangle = triangle, .side = side, .fraction = fraction};
    dynmesh_status status = begin_edge_call(topology, edit, &call, error);
    if (!status && !call.declined) {
        call.declined = dynmesh__split(topology, call.ends[0], call.ends[1], fraction, NULL);
        call.vertex =
            call.declined || topology->failed ? 0 : *(const uint32_t *)topology->numbers.items;
    }
    return give_vertex(status ? status : end_edge_call(topology, &call, error), &call, vertex);
}

dynmesh_status dynmesh_topology_collapse_edge(dynmesh_topology *topology, dynmesh_edit *edit,
                                              uint32_t triangle, uint32_t side, float fraction,
                                              uint32_t *vertex, dynmesh_error *error) {
    dm_edge_call call = {
        .verb = "collapse", .triangle = triangle, .side = side, .fraction = fraction};
    dynmesh_status status = begin_edge_call(topology, edit, &call, error);
    if (!status && !call.declined) {
        const dm_collapsing collapsing = {
            {call.ends[0], call.ends[1]}, {true, true}, &fraction, 1, DBL_MAX};
        call.declined = dynmesh__collapse(topology, &collapsing, NULL, &call.vertex);
    }
    return give_vertex(status ? status : end_edge_call(topology, &call, error), &call, vertex);
}

dynmesh_status dynmesh_topology_flip_edge(dynmesh_topology *topology, dynmesh_edit *edit,
                                          uint32_t triangle, uint32_t side, dynmesh_error *error) {
    dm_edge_call call = {.verb = "flip", .triangle = triangle, .side = side};
    dynmesh_status status = begin_edge_call(topology, edit, &call, error);
    if (!status && !call.declined) {
        call.declined = dynmesh__flip(topology, call.ends[0], call.ends[1], 0, NULL);
    }
    return status ? status : end_edge_call(topology, &call, error);
}
