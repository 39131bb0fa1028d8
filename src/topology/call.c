// Making a topology, and what every call does first and last.
#include "topology.h"

dynmesh_status dynmesh_topology_create(const dynmesh_topology_desc *desc,
                                       dynmesh_topology **topology, dynmesh_error *error) {
    if (!topology) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "topology is NULL");
    }
    *topology = NULL;
    const dynmesh_topology_desc given = desc ? *desc : (dynmesh_topology_desc){0};
    dynmesh_allocator allocator;
    dynmesh_status status = DM_CHECK_RESERVED(&given, "dynmesh_topology_desc", error);
    status = status ? status : dynmesh__choose_allocator(&given.allocator, &allocator, error);
    if (status) {
        return status;
    }
    dynmesh_topology *made = dm_allocate(&allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a topology");
    }
    *made = (dynmesh_topology){.allocator = allocator,
                               .surface = given.surface,
                               .owns_surface = !given.surface,
                               .widens = given.widen};
    if (made->owns_surface) {
        status = dynmesh_surface_create(&(dynmesh_surface_desc){.allocator = allocator},
                                        &made->surface, error);
    }
    if (status) {
        dynmesh_topology_destroy(made);
        return status;
    }
    *topology = made;
    return dm_succeed(error);
}

void dynmesh_topology_destroy(dynmesh_topology *topology) {
    if (!topology) {
        return;
    }
    const dynmesh_allocator *allocator = &topology->allocator;
    dm_list *lists[] = {&topology->written,    &topology->freed,   &topology->events,
                        &topology->spokes[0],  &topology->numbers, &topology->spokes[1],
                        &topology->long_edges, &topology->blended};
    for (size_t i = 0; i < sizeof lists / sizeof(dm_list *); i++) {
        dm_list_free(allocator, lists[i]);
    }
    dm_table_free(allocator, &topology->vertex_table);
    dm_table_free(allocator, &topology->triangle_table);
    dm_free(allocator, topology->submeshes.spans, dm_submesh_map_size(&topology->submeshes));
    dynmesh_surface_destroy(topology->owns_surface ? topology->surface : NULL);
    dm_free(allocator, topology, sizeof *topology);
}

const dynmesh_topology_event *dynmesh_topology_events(const dynmesh_topology *topology,
                                                      size_t *count) {
    size_t listed = topology ? topology->events.count : 0;
    if (count) {
        *count = listed;
    }
    return listed ? topology->events.items : NULL;
}

// ---- Beginning ---------------------------------------------------------------------------------

static bool look_at_whole_edit(dynmesh_topology *topology, dynmesh_edit *edit) {
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    dynmesh_error cause;
    dynmesh_status status = dynmesh__need_triangles(layout, "topology needs", &cause);
    if (!status && !layout->index_format) {
        status = DM_FAIL_AT(&cause, DYNMESH_BAD_LAYOUT, DYNMESH_INDICES, DYNMESH_NONE,
                            "topology needs indices, and the layout has no index format");
    }
    status = status ? status : dynmesh__view_of_edit(edit, &topology->view, &cause);
    status = status
                 ? status
                 : dynmesh__surface_follow(topology->surface, &topology->view, DM_KEEP_ALL, &cause);
    if (status) {
        return dynmesh__topology_fail(topology, &cause);
    }
    uint32_t texcoord = dynmesh_find_attribute(layout, DYNMESH_TEXCOORD, 0);
    topology->texcoord = texcoord == DYNMESH_NONE ? NULL : &layout->attributes[texcoord];
    size_t size = 0;
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        size += layout->strides[stream];
    }
    topology->blended.count = 0;
    return dm_topology_extend(topology, &topology->blended, 1, size) &&
           dynmesh__topology_room(topology, topology->view.vertex_count,
                                  topology->view.triangle_count) &&
           dynmesh__map_submeshes(topology);
}

// Takes in the vertices that the caller has moved or added since the last call.
static bool look_at_vertices(dynmesh_topology *topology, dynmesh_range written) {
    dm_view *view = &topology->view;
    dynmesh_error cause;
    if (dynmesh__view_of_edit(view->edit, view, &cause)) {
        return dynmesh__topology_fail(topology, &cause);
    }
    if (!dynmesh__topology_room(topology, view->vertex_count, view->triangle_count)) {
        return false;
    }
    uint32_t end = dm_range_end(written);
    for (dynmesh_range run = {written.first, 0};
         written.count &&
         dynmesh_edit_next_change(view->edit, view->layout->position.stream, &run) &&
         run.first < end;) {
        const dynmesh_range recent = {run.first, dm_min(dm_range_end(run), end) - run.first};
        for (dynmesh_range part = {0, 0}; dm_next_piece(recent, &part);) {
            float buffer[64 * 3];
            const float *xyz = dynmesh__view_positions(view, part, buffer);
            if (dynmesh__check_positions(view, part, xyz, &cause)) {
                return dynmesh__topology_fail(topology, &cause);
            }
            dynmesh__set_points(topology->surface, part, xyz);
        }
    }
    return true;
}

// Looking at all that an edit has touched, once for each call, would be quadratic.
static bool look_at_edit(dynmesh_topology *topology, dynmesh_edit *edit) {
    dynmesh_changed changed;
    const dynmesh_surface *surface = topology->surface;
    if (topology->edit_id != dynmesh_edit_id(edit) || surface->edit_id != topology->edit_id ||
        !dynmesh_edit_changed_since(edit, topology->checkpoint, &changed) ||
        changed.arrays >> DYNMESH_INDICES || changed.shrank) {
        return look_at_whole_edit(topology, edit);
    }
    return !changed.arrays || look_at_vertices(topology, changed.positions);
}

dynmesh_status dynmesh__begin_topology(dynmesh_topology *topology, dynmesh_edit *edit,
                                       dynmesh_error *error) {
    if (!topology || !edit) {
        dynmesh_error cause;
        (void)DM_FAIL(&cause, DYNMESH_BAD_ARGUMENT, "topology is NULL");
        (void)dynmesh_edit_fail(edit, &cause);
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", topology ? "edit" : "topology");
    }
    topology->view.edit = edit;
    topology->events.count = 0;
    topology->crease_cosine = -1;
    topology->turn_cosine = 0.1;
    topology->keeps_borders = false;
    topology->failed = dynmesh_edit_status(edit, NULL) != DYNMESH_OK;
    if (!topology->failed && look_at_edit(topology, edit)) {
        return DYNMESH_OK;
    }
    topology->edit_id = 0;
    return dynmesh_edit_status(edit, error);
}

// ---- Ending ------------------------------------------------------------------------------------

static void copy_triangles(dynmesh_topology *topology) {
    dynmesh_edit *edit = topology->view.edit;
    const dynmesh_surface *surface = topology->surface;
    if (!topology->failed && (surface->vertex_count != dynmesh_edit_vertex_count(edit) ||
                              3 * surface->triangle_count != dynmesh_edit_index_count(edit))) {
        (void)dynmesh_edit_resize(edit, surface->vertex_count, 3 * surface->triangle_count);
    }
    bool wide = topology->view.layout->index_format == DYNMESH_INDEX_32;
    const uint32_t *written = topology->written.items;
    if (topology->written.count) {
        dynmesh__bitset_clear(&topology->is_written);
    }
    for (size_t i = 0; i < topology->written.count; i++) {
        uint32_t triangle = written[i];
        void *indices = triangle < surface->triangle_count
                            ? dynmesh_edit_overwrite_indices(edit, 3 * triangle, 3)
                            : NULL;
        const uint32_t *vertices = dm_surface_triangle(surface, triangle);
        if (indices && wide) {
            memcpy(indices, vertices, 3 * sizeof *vertices);
        }
        for (uint32_t c = 0; c < 3 && indices && !wide; c++) {
            ((uint16_t *)indices)[c] = (uint16_t)vertices[c];
        }
    }
    topology->written.count = 0;
}

dynmesh_status dynmesh__end_topology(dynmesh_topology *topology, uint32_t *vertex,
                                     dynmesh_error *error) {
    dynmesh_edit *edit = topology->view.edit;
    if (topology->freed.count && !topology->failed) {
        dynmesh__fill_freed(topology, vertex);
    }
    topology->freed.count = 0;
    copy_triangles(topology);
    dynmesh_status status = dynmesh_edit_status(edit, error);
    topology->edit_id = status ? 0 : dynmesh_edit_id(edit);
    topology->checkpoint = dynmesh_edit_checkpoint(edit);
    topology->events.count = status ? 0 : topology->events.count;
    topology->view.vertex_count = topology->surface->vertex_count;
    topology->view.triangle_count = topology->surface->triangle_count;
#ifdef DYNMESH_DEBUG
    dm_view view;
    if (!status && topology->view.vertex_count < 256 && !dynmesh__view_of_edit(edit, &view, NULL)) {
        dynmesh__surface_validate(topology->surface, &view);
    }
#endif
    return status;
}
