// Adding, writing and freeing single vertices and triangles, in the edit and the surface together.
#include "topology.h"

#include "../base/sort.h"

bool dynmesh__topology_fail(dynmesh_topology *topology, const dynmesh_error *cause) {
    (void)dynmesh_edit_fail(topology->view.edit, cause);
    topology->failed = true;
    return false;
}

bool dynmesh__topology_out_of_memory(dynmesh_topology *topology) {
    dynmesh_error cause;
    (void)DM_FAIL(&cause, DYNMESH_OUT_OF_MEMORY,
                  "out of memory for the topology of %u vertices and %u triangles",
                  topology->surface->vertex_count, topology->surface->triangle_count);
    return dynmesh__topology_fail(topology, &cause);
}

bool dynmesh__topology_room(dynmesh_topology *topology, uint32_t vertices, uint64_t triangles) {
    dynmesh_surface *surface = topology->surface;
    if (vertices <= dm_min(surface->vertex_table.capacity, topology->vertex_table.capacity) &&
        triangles <= dm_min(surface->triangle_table.capacity, topology->triangle_table.capacity) &&
        dm_welds_hold(&surface->welds, vertices) && topology->triangle_table.memory) {
        return true;
    }
    if (triangles > DYNMESH_MAX_COUNT / 3) {
        dynmesh_error cause;
        (void)DM_FAIL_AT(&cause, DYNMESH_TOO_LARGE, DYNMESH_INDICES, DYNMESH_NONE,
                         "%llu triangles are more than the limit of %u",
                         (unsigned long long)triangles, DYNMESH_MAX_COUNT / 3);
        return dynmesh__topology_fail(topology, &cause);
    }
    const dm_column per_vertex[] = {DM_SET_COLUMN(topology->reached),
                                    DM_SET_COLUMN(topology->active),
                                    DM_SET_COLUMN(topology->touched)};
    const dm_column per_triangle[] = {DM_SET_COLUMN(topology->is_written)};
    return (dynmesh__surface_make_room(surface, topology->view.edit, vertices,
                                       (uint32_t)triangles) &&
            dynmesh__table_grow(&topology->allocator, &topology->vertex_table, per_vertex, 3, 0,
                                vertices, surface->vertex_table.capacity) &&
            dynmesh__table_grow(&topology->allocator, &topology->triangle_table, per_triangle, 1, 0,
                                (uint32_t)triangles, surface->triangle_table.capacity)) ||
           dynmesh__topology_out_of_memory(topology);
}

void dynmesh__write_triangle(dynmesh_topology *topology, uint32_t triangle,
                             const uint32_t vertices[3], bool disturbs) {
    dynmesh__set_triangle(topology->surface, triangle, vertices, disturbs);
    if (dm_bitset_has(&topology->is_written, triangle)) {
        return;
    }
    uint32_t *item = dm_topology_extend(topology, &topology->written, sizeof *item, 1);
    if (item) {
        *item = triangle;
        dm_bitset_add_one(&topology->is_written, triangle);
    }
}

// ---- Vertices ----------------------------------------------------------------------------------

bool dynmesh__blend_aside(dynmesh_topology *topology, const uint32_t *vertices,
                          const float *weights, uint32_t count, const float *xyz, dm_point *point) {
    const dynmesh_layout *layout = topology->view.layout;
    void *targets[DYNMESH_MAX_STREAMS];
    unsigned char *at = topology->blended.items;
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        targets[stream] = at;
        at += layout->strides[stream];
    }
    void *position = targets[layout->position.stream];
    bool reached =
        dynmesh__blend_vertices(layout, topology->view.streams, vertices, weights, count, targets);
    reached = xyz ? dynmesh__encode_position(layout, xyz, position) : reached;
    float rounded[3];
    dynmesh_decode_positions(layout, position, 0, 1, rounded);
    *point = dm_point_at(rounded);
    return reached;
}

// The view then shows the edit's own array. NULL on failure.
static unsigned char *overwrite_vertex(dynmesh_topology *topology, uint32_t stream,
                                       uint32_t vertex) {
    dm_view *view = &topology->view;
    unsigned char *bytes = dynmesh_edit_write_vertices(view->edit, stream, vertex, 1);
    if (bytes) {
        view->streams[stream] = bytes - (size_t)vertex * view->layout->strides[stream];
    }
    topology->failed = topology->failed || !bytes;
    return bytes;
}

void dynmesh__store_blended(dynmesh_topology *topology, uint32_t vertex, const dm_point *point) {
    const uint32_t *strides = topology->view.layout->strides;
    const unsigned char *source = topology->blended.items;
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS && strides[stream]; stream++) {
        unsigned char *target = overwrite_vertex(topology, stream, vertex);
        if (!target) {
            return;
        }
        memcpy(target, source, strides[stream]);
        source += strides[stream];
    }
    dynmesh__set_points(topology->surface, (dynmesh_range){vertex, 1}, point->at);
}

// Some APIs cannot draw the last 16-bit index, so widening comes one vertex early.
static bool widen_if_full(dynmesh_topology *topology) {
    uint32_t count = topology->surface->vertex_count;
    if (topology->view.layout->index_format == DYNMESH_INDEX_32 ||
        count < (topology->widens ? 0xFFFFU : 0x10000U)) {
        return true;
    }
    if (!topology->widens) {
        dynmesh_error cause;
        (void)DM_FAIL_AT(&cause, DYNMESH_TOO_LARGE, DYNMESH_INDICES, DYNMESH_NONE,
                         "16-bit indices reach only 65536 vertices: create the topology with "
                         "`widen`, or first call dynmesh_edit_set_index_format");
        return dynmesh__topology_fail(topology, &cause);
    }
    topology->failed = dynmesh_edit_set_index_format(topology->view.edit, DYNMESH_INDEX_32);
    topology->surface->index_format = DYNMESH_INDEX_32;
    return !topology->failed;
}

uint32_t dynmesh__add_blended(dynmesh_topology *topology, uint32_t like, const dm_point *point) {
    uint32_t vertex = topology->surface->vertex_count;
    if (topology->freed.count) {
        vertex = ((const uint32_t *)topology->freed.items)[--topology->freed.count];
    } else if (widen_if_full(topology) &&
               dynmesh__topology_room(topology, vertex + 1, topology->surface->triangle_count)) {
        (void)dynmesh_edit_append_vertices(topology->view.edit, 1, NULL);
    }
    if (!topology->failed) {
        dynmesh__store_blended(topology, vertex, point);
    }
    dm_note_event(topology, DYNMESH_VERTEX_ADDED, like, vertex);
    return topology->failed ? DYNMESH_NONE : vertex;
}

void dynmesh__free_if_unused(dynmesh_topology *topology, uint32_t vertex) {
    if (!dm_has_corners(&topology->surface->lists, vertex)) {
        dm_topology_note(topology, &topology->freed, vertex);
        dm_note_event(topology, DYNMESH_VERTEX_REMOVED, vertex, DYNMESH_NONE);
    }
}

bool dynmesh__is_occupied(const dynmesh_topology *topology, const dm_point *point) {
    const dynmesh_surface *surface = topology->surface;
    DM_EACH_COPY(copy, &surface->welds, dynmesh__welds_find(&surface->welds, point)) {
        if (dm_has_corners(&surface->lists, copy)) {
            return true;
        }
    }
    return false;
}

// ---- Filling the places of freed vertices ------------------------------------------------------

static void renumber_vertex(dynmesh_topology *topology, uint32_t from, uint32_t to) {
    dynmesh_surface *surface = topology->surface;
    const uint32_t *strides = topology->view.layout->strides;
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS && strides[stream]; stream++) {
        unsigned char *target = overwrite_vertex(topology, stream, to);
        if (!target) {
            return;
        }
        memcpy(target, dm_view_vertex(&topology->view, stream, from), strides[stream]);
    }
    const dm_point point = surface->welds.points[from];
    dynmesh__set_points(surface, (dynmesh_range){to, 1}, point.at);
    while (dm_has_corners(&surface->lists, from)) {
        uint32_t corner = surface->lists.first[from];
        uint32_t vertices[3];
        memcpy(vertices, dm_surface_triangle(surface, corner / 3), sizeof vertices);
        vertices[corner % 3] = to;
        dynmesh__write_triangle(topology, corner / 3, vertices, false);
    }
    dm_note_event(topology, DYNMESH_VERTEX_MOVED, from, to);
}

// The surface's `collapsed_end` may be too high, by an amount that follows from its history.
static uint32_t measure_collapsed(dynmesh_surface *surface) {
    uint32_t end = 0;
    for (uint32_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        const uint32_t *vertices = dm_surface_triangle(surface, triangle);
        if (dm_is_collapsed(vertices)) {
            end = dm_max(end, 1 + dm_max(vertices[0], dm_max(vertices[1], vertices[2])));
        }
    }
    return surface->collapsed_end = dm_max(end, 1);
}

// No list leads to a triangle that uses a vertex twice, so before a vertex that one may use is cut
// off, they are all found and made (0, 0, 0). They draw nothing either way.
static void clear_collapsed(dynmesh_topology *topology) {
    dynmesh_surface *surface = topology->surface;
    for (uint32_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        const uint32_t *vertices = dm_surface_triangle(surface, triangle);
        if (dm_is_collapsed(vertices) && (vertices[0] | vertices[1] | vertices[2])) {
            dynmesh__write_triangle(topology, triangle, (const uint32_t[3]){0, 0, 0}, false);
        }
    }
    surface->collapsed_end = 1;
}

// With no vertex left, not even (0, 0, 0) is a triangle.
static void drop_all_places(dynmesh_topology *topology) {
    uint32_t count;
    dynmesh_edit *edit = topology->view.edit;
    (void)dynmesh_edit_read_submeshes(edit, &count);
    for (uint32_t i = 0; i < count && !dynmesh_edit_status(edit, NULL); i++) {
        const dynmesh_submesh empty = {.tag = dynmesh_edit_read_submeshes(edit, NULL)[i].tag};
        (void)dynmesh_edit_set_submesh(edit, i, &empty);
    }
    topology->submeshes.count = 0;
    topology->submeshes.mesh_id = 0;
    dynmesh__set_triangle_count(topology->surface, 0);
    topology->surface->collapsed_end = 0;
}

void dynmesh__fill_freed(dynmesh_topology *topology, uint32_t *vertex) {
    dynmesh_surface *surface = topology->surface;
    uint32_t *freed = topology->freed.items;
    uint32_t count = (uint32_t)topology->freed.count;
    uint32_t kept = dm_max(surface->vertex_count - count, 1);
    if (surface->collapsed_end > kept && measure_collapsed(surface) > kept) {
        clear_collapsed(topology);
    }
    // From the highest down, so that the last vertex is never one that is still to be freed.
    dynmesh__sort_numbers(freed, count);
    while (count-- && !topology->failed) {
        uint32_t last = surface->vertex_count - 1;
        if (freed[count] != last) {
            renumber_vertex(topology, last, freed[count]);
        }
        if (vertex && *vertex == last) {
            *vertex = freed[count];
        }
        if (!topology->failed) {
            dynmesh__drop_vertex(surface);
        }
    }
    if (surface->vertex_count == 0) {
        drop_all_places(topology);
    }
}
