#include "view.h"

#include "../base/simd.h"
#include "attributes.h"

dynmesh_status dynmesh__need_triangles(const dynmesh_layout *layout, const char *what,
                                       dynmesh_error *error) {
    if (layout->primitive == DYNMESH_TRIANGLES) {
        return DYNMESH_OK;
    }
    return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "%s triangles, not %s", what,
                   layout->primitive == DYNMESH_LINES ? "lines" : "points");
}

dm_view dynmesh__view_of_snapshot(const dynmesh_snapshot *snapshot) {
    dm_view view = {.snapshot = snapshot,
                    .layout = &snapshot->layout,
                    .indices = snapshot->indices,
                    .vertex_count = snapshot->vertex_count,
                    .triangle_count = dm_triangle_count(snapshot)};
    memcpy(view.streams, snapshot->vertices, sizeof view.streams);
    return view;
}

// Reading an array through the edit would take a spare copy of it.
static bool is_as_in_base(const dm_view *view, uint32_t array) {
    return view->snapshot && !dynmesh_edit_next_change(view->edit, array, &(dynmesh_range){0, 0});
}

dynmesh_status dynmesh__view_of_edit(dynmesh_edit *edit, dm_view *view, dynmesh_error *error) {
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    uint32_t vertex_count = dynmesh_edit_vertex_count(edit);
    uint32_t index_count = dynmesh_edit_index_count(edit);
    uint32_t corners = layout->index_format ? index_count : vertex_count;
    *view = (dm_view){.edit = edit,
                      .snapshot = dynmesh_edit_base(edit),
                      .layout = layout,
                      .vertex_count = vertex_count,
                      .triangle_count = corners / 3};
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS && layout->strides[stream]; stream++) {
        view->streams[stream] = is_as_in_base(view, stream)
                                    ? view->snapshot->vertices[stream]
                                    : dynmesh_edit_read_vertices(edit, stream, 0, vertex_count);
    }
    view->indices = is_as_in_base(view, DYNMESH_INDICES)
                        ? view->snapshot->indices
                        : dynmesh_edit_read_indices(edit, 0, index_count);
    dynmesh_status status = dynmesh_edit_status(edit, error);
    if (!status && corners % 3) {
        return DM_FAIL_AT(error, DYNMESH_BAD_COUNT, layout->index_format ? DYNMESH_INDICES : 0,
                          corners - corners % 3,
                          "%u %s do not make whole triangles: the count must be a multiple of 3",
                          corners, layout->index_format ? "indices" : "vertices");
    }
    return status;
}

const float *dynmesh__view_positions(const dm_view *view, dynmesh_range range,
                                     float buffer[64 * 3]) {
    const dynmesh_layout *layout = view->layout;
    uint32_t stream = layout->position.stream;
    if (layout->strides[stream] == 12 && dm_has_plain_positions(layout)) {
        return (const float *)view->streams[stream] + (size_t)range.first * 3;
    }
    dynmesh_decode_positions(layout, view->streams[stream], range.first, range.count, buffer);
    return buffer;
}

dynmesh_status dynmesh__check_positions(const dm_view *view, dynmesh_range range, const float *xyz,
                                        dynmesh_error *error) {
    uint32_t floats = range.count * 3;
    bool finite = dm_fours_are_finite(xyz, floats / 4);
    for (uint32_t i = finite ? floats & ~3U : 0; i < floats; i++) {
        if (!dm_is_finite(xyz + i)) {
            uint32_t vertex = range.first + i / 3;
            return DM_FAIL_AT(error, DYNMESH_BAD_POSITION, view->layout->position.stream, vertex,
                              "vertex %u has a position that is not finite", vertex);
        }
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__check_triangles(const dm_view *view, dynmesh_range range,
                                        dynmesh_error *error) {
    dynmesh_index_format format = view->layout->index_format;
    uint32_t end = view->edit && format ? 3 * (range.first + range.count) : 0;
    for (uint32_t at = 3 * range.first; at < end; at++) {
        uint32_t index = dm_index_at(view->indices, format, at);
        if (index >= view->vertex_count) {
            return DM_FAIL_AT(error, DYNMESH_BAD_INDEX, DYNMESH_INDICES, at,
                              "index %u outside %u vertices, at indices[%u] in triangle %u", index,
                              view->vertex_count, at, at / 3);
        }
    }
    return DYNMESH_OK;
}

bool dynmesh__next_changed_rows(const dynmesh_snapshot *snapshot, uint64_t since,
                                const dynmesh_edit *edit, uint32_t array, uint32_t limit,
                                dm_change_cursor *cursor) {
    dynmesh_range *elements = &cursor->elements;
    uint32_t done = cursor->rows.first + cursor->rows.count;
    while (done < limit && (snapshot ? dynmesh_next_change(snapshot, array, since, elements)
                                     : dynmesh_edit_next_change(edit, array, elements))) {
        uint32_t first = elements->first;
        uint32_t end = first + elements->count;
        first = dm_max(array == DYNMESH_INDICES ? first / 3 : first, done);
        end = dm_min(array == DYNMESH_INDICES ? (end + 2) / 3 : end, limit);
        if (first < end) {
            cursor->rows = (dynmesh_range){first, end - first};
            return true;
        }
        done = first;
    }
    return false;
}
