// The triangles of a snapshot or of an edit, read in one way whatever the layout.
#ifndef DYNMESH_SURFACE_VIEW_H
#define DYNMESH_SURFACE_VIEW_H

#include "../base/bits.h"
#include "../base/error.h"

// A view of an edit lasts until the edit's pointers end, and may not show later writes.
typedef struct dm_view {
    dynmesh_edit *edit;               // NULL for a snapshot
    const dynmesh_snapshot *snapshot; // or the edit's base, which a rebuild lacks
    const dynmesh_layout *layout;
    const void *streams[DYNMESH_MAX_STREAMS];
    const void *indices;
    uint32_t vertex_count;
    uint32_t triangle_count;
} dm_view;

static inline uint32_t dm_triangle_count(const dynmesh_snapshot *mesh) {
    return (mesh->layout.index_format ? mesh->index_count : mesh->vertex_count) / 3;
}

// The vertex at a corner (3t + c).
DM_SPECIALISED uint32_t dm_index_at(const void *indices, dynmesh_index_format format,
                                    uint32_t corner) {
    return format == DYNMESH_INDEX_32   ? ((const uint32_t *)indices)[corner]
           : format == DYNMESH_INDEX_16 ? ((const uint16_t *)indices)[corner]
                                        : corner;
}

// Turns 32-bit indices into 16-bit ones, in place.
static inline void dm_narrow_indices(uint32_t *indices, uint32_t count) {
    for (size_t i = 0; i < count; i++) {
        uint16_t index = (uint16_t)indices[i];
        memcpy((unsigned char *)indices + i * sizeof index, &index, sizeof index);
    }
}

DM_SPECIALISED void dm_triangle_at(const void *indices, dynmesh_index_format format,
                                   uint32_t triangle, uint32_t vertices[3]) {
    vertices[0] = dm_index_at(indices, format, 3 * triangle);
    vertices[1] = dm_index_at(indices, format, 3 * triangle + 1);
    vertices[2] = dm_index_at(indices, format, 3 * triangle + 2);
}

static inline void dm_view_triangle(const dm_view *view, uint32_t triangle, uint32_t vertices[3]) {
    dm_triangle_at(view->indices, view->layout->index_format, triangle, vertices);
}

static inline const unsigned char *dm_view_vertex(const dm_view *view, uint32_t stream,
                                                  uint32_t vertex) {
    return (const unsigned char *)view->streams[stream] +
           (size_t)vertex * view->layout->strides[stream];
}

// A collapsed triangle uses one vertex twice.
static inline bool dm_is_collapsed(const uint32_t vertices[3]) {
    return vertices[0] == vertices[1] || vertices[1] == vertices[2] || vertices[2] == vertices[0];
}

static inline uint32_t dm_next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline uint32_t dm_previous_corner(uint32_t corner) {
    return corner % 3 == 0 ? corner + 2 : corner - 1;
}

// Refuses lines and points. `what` is the subject of the message.
dynmesh_status dynmesh__need_triangles(const dynmesh_layout *layout, const char *what,
                                       dynmesh_error *error);

// Both take triangles. An edit is refused if it is spoiled, or its last triangle is incomplete.
dm_view dynmesh__view_of_snapshot(const dynmesh_snapshot *snapshot);
dynmesh_status dynmesh__view_of_edit(dynmesh_edit *edit, dm_view *view, dynmesh_error *error);

// Up to 64 positions, three floats each: in the mesh itself, or in `buffer`.
const float *dynmesh__view_positions(const dm_view *view, dynmesh_range range,
                                     float buffer[64 * 3]);

// These refuse what a commit would, in its words.
dynmesh_status dynmesh__check_positions(const dm_view *view, dynmesh_range range, const float *xyz,
                                        dynmesh_error *error);
dynmesh_status dynmesh__check_triangles(const dm_view *view, dynmesh_range range,
                                        dynmesh_error *error);

// Steps through the vertices of a stream, or with DYNMESH_INDICES the triangles, that a snapshot
// has changed since a version or, if it is NULL, that an edit has touched. Start `cursor` at zero.
typedef struct dm_change_cursor {
    dynmesh_range elements;
    dynmesh_range rows; // the answer: not empty, and below `limit`
} dm_change_cursor;

bool dynmesh__next_changed_rows(const dynmesh_snapshot *snapshot, uint64_t since,
                                const dynmesh_edit *edit, uint32_t array, uint32_t limit,
                                dm_change_cursor *cursor);

// NOLINTBEGIN(bugprone-macro-parentheses): `cursor` is a name to declare
#define DM_EACH_COMMITTED(cursor, snapshot, since, array, limit)                                   \
    for (dm_change_cursor cursor = {{0, 0}, {0, 0}};                                               \
         dynmesh__next_changed_rows(snapshot, since, NULL, array, limit, &(cursor));)
#define DM_EACH_EDITED(cursor, edit, array, limit)                                                 \
    for (dm_change_cursor cursor = {{0, 0}, {0, 0}};                                               \
         dynmesh__next_changed_rows(NULL, 0, edit, array, limit, &(cursor));)
// NOLINTEND(bugprone-macro-parentheses)

// Steps `part`, which starts at zero, through a range in pieces that each lie in one word of a bit
// set.
static inline bool dm_next_piece(dynmesh_range range, dynmesh_range *part) {
    uint32_t first = dm_max(range.first, part->first + part->count);
    *part = (dynmesh_range){first, dm_min(range.first + range.count - first, 64 - first % 64)};
    return part->count > 0;
}

#endif
