// The calls on an open edit: checking their arguments, and handing them to the drafts.
#include "edit.h"
#include "shaded.h"

#define DM_MAX_16_BIT_VERTICES 65536U

static dynmesh_status edit_status(const dynmesh_edit *edit) {
    return edit ? edit->error.status : DYNMESH_BAD_ARGUMENT;
}

static inline dynmesh_status check_changeable(dynmesh_edit *edit) {
    dynmesh_status status = edit_status(edit);
    if (!status && edit->prepared) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, DYNMESH_NONE,
                        "the edit was changed after it had been prepared");
    }
    return status;
}

static inline dynmesh_status check_stream(dynmesh_edit *edit, uint32_t stream) {
    dynmesh_status status = edit_status(edit);
    if (!status && stream >= edit->next->snapshot.stream_count) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, DYNMESH_NONE,
                        "stream %u outside %u: the layout has no stride for it", stream,
                        edit->next->snapshot.stream_count);
    }
    return status;
}

static inline dynmesh_status check_range(dynmesh_edit *edit, uint32_t slot, uint32_t first,
                                         uint32_t count) {
    uint32_t limit = dm_draft_in(edit, slot)->count;
    if (first > limit || count > limit - first) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, slot, dm_max(first, limit),
                        "%u %s from %u reach outside %u: resize or append first", count,
                        slot == DYNMESH_INDICES ? "indices" : "vertices", first, limit);
    }
    return DYNMESH_OK;
}

static dynmesh_status check_limit(dynmesh_edit *edit, uint32_t slot, uint64_t count) {
    uint32_t limit = dynmesh__array_limit(dm_stride(dm_edit_layout(edit), slot));
    if (count > limit) {
        return DM_SPOIL(edit, DYNMESH_TOO_LARGE, slot, DYNMESH_NONE,
                        "%llu %s are more than the limit of %u", (unsigned long long)count,
                        slot == DYNMESH_INDICES ? "indices" : "vertices", limit);
    }
    return DYNMESH_OK;
}

static dynmesh_status check_limits(dynmesh_edit *edit, uint64_t vertices, uint64_t indices) {
    dynmesh_status status = DYNMESH_OK;
    DM_EACH_SLOT(slot, &edit->next->snapshot) {
        status =
            status ? status : check_limit(edit, slot, slot == DYNMESH_INDICES ? indices : vertices);
    }
    return status;
}

static dynmesh_status check_format(dynmesh_edit *edit, dynmesh_index_format format,
                                   uint32_t vertices, uint32_t indices) {
    if (format == DYNMESH_INDEX_16 && vertices > DM_MAX_16_BIT_VERTICES) {
        return DM_SPOIL(edit, DYNMESH_TOO_LARGE, DYNMESH_INDICES, DYNMESH_NONE,
                        "16-bit indices reach %u vertices, not %u: set the index format to "
                        "DYNMESH_INDEX_32, or split the mesh",
                        DM_MAX_16_BIT_VERTICES, vertices);
    }
    if (format == DYNMESH_INDEX_NONE && indices) {
        return DM_SPOIL(edit, DYNMESH_BAD_LAYOUT, DYNMESH_INDICES, DYNMESH_NONE,
                        "%u indices, but no index format: create or rebuild the mesh with "
                        "DYNMESH_INDEX_16 or DYNMESH_INDEX_32",
                        indices);
    }
    return DYNMESH_OK;
}

static dynmesh_status resize_drafts(dynmesh_edit *edit, uint64_t vertices, uint64_t indices) {
    if (check_limits(edit, vertices, indices) ||
        check_format(edit, dm_edit_layout(edit)->index_format, (uint32_t)vertices,
                     (uint32_t)indices)) {
        return edit->error.status;
    }
    DM_EACH_SLOT(slot, &edit->next->snapshot) {
        dm_draft *draft = dm_draft_of(edit, slot);
        uint32_t count = (uint32_t)(slot == DYNMESH_INDICES ? indices : vertices);
        if (count != draft->count) {
            edit->shrank = edit->shrank || count < draft->count;
            dm_note_recent(edit, slot, draft->count, count);
            dynmesh__draft_resize(draft, count);
        }
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_edit_resize(dynmesh_edit *edit, uint32_t vertex_count,
                                   uint32_t index_count) {
    dynmesh_status status = check_changeable(edit);
    if (status) {
        return status;
    }
    edit->shaded = false;
    return resize_drafts(edit, vertex_count, index_count);
}

dynmesh_status dynmesh_edit_reserve(dynmesh_edit *edit, uint32_t vertex_count,
                                    uint32_t index_count) {
    if (check_changeable(edit) || check_limits(edit, vertex_count, index_count)) {
        return edit_status(edit);
    }
    edit->room = (dm_room){vertex_count, index_count};
    edit->reserved = true;
    edit->recent_arrays |= (1U << edit->mesh->stream_count) - 1;
    // New room is allocated now, so that the mesh never remembers room that it cannot have.
    DM_EACH_SLOT(slot, &edit->next->snapshot) {
        const dm_array *own = dm_draft_in(edit, slot)->array;
        const dm_array *array = own ? own : dm_base_array(edit, slot);
        if (dm_stride(dm_edit_layout(edit), slot) &&
            dm_room_in(edit->room, slot) > (array ? array->capacity : 0) &&
            !dynmesh__draft_ready(edit, slot, (dynmesh_range){0, 0})) {
            break;
        }
    }
    return edit->error.status;
}

void dynmesh_edit_get_reserve(const dynmesh_edit *edit, uint32_t *vertex_count,
                              uint32_t *index_count) {
    if (vertex_count) {
        *vertex_count = edit ? edit->room.vertices : 0;
    }
    if (index_count) {
        *index_count = edit ? edit->room.indices : 0;
    }
}

// An empty range gets a pointer that is not NULL, and that nothing may be read or written through.
static inline void *write_range(dynmesh_edit *edit, uint32_t slot, uint32_t first, uint32_t count,
                                bool keep_values) {
    if (check_changeable(edit) || check_range(edit, slot, first, count)) {
        return NULL;
    }
    return count ? (void *)dm_draft_write(edit, slot, (dynmesh_range){first, count}, keep_values)
                 : (void *)(edit + 1);
}

void *dynmesh_edit_write_vertices(dynmesh_edit *edit, uint32_t stream, uint32_t first,
                                  uint32_t count) {
    return check_stream(edit, stream) ? NULL : write_range(edit, stream, first, count, true);
}

void *dynmesh_edit_write_indices(dynmesh_edit *edit, uint32_t first, uint32_t count) {
    return write_range(edit, DYNMESH_INDICES, first, count, true);
}

void *dynmesh_edit_overwrite_vertices(dynmesh_edit *edit, uint32_t stream, uint32_t first,
                                      uint32_t count) {
    return check_stream(edit, stream) ? NULL : write_range(edit, stream, first, count, false);
}

void *dynmesh_edit_overwrite_indices(dynmesh_edit *edit, uint32_t first, uint32_t count) {
    return write_range(edit, DYNMESH_INDICES, first, count, false);
}

static void *append_range(dynmesh_edit *edit, uint32_t slot, uint32_t count, uint32_t *first) {
    if (first) {
        *first = 0;
    }
    if (check_changeable(edit)) {
        return NULL;
    }
    uint32_t end = dm_draft_in(edit, slot)->count;
    uint64_t vertices = (uint64_t)dm_draft_in(edit, 0)->count + (slot == 0 ? count : 0);
    uint64_t indices =
        (uint64_t)dm_draft_in(edit, DYNMESH_INDICES)->count + (slot == 0 ? 0 : count);
    if (first) {
        *first = end;
    }
    return resize_drafts(edit, vertices, indices) ? NULL
                                                  : write_range(edit, slot, end, count, true);
}

void *dynmesh_edit_append_vertices(dynmesh_edit *edit, uint32_t count, uint32_t *first) {
    return append_range(edit, 0, count, first);
}

void *dynmesh_edit_append_indices(dynmesh_edit *edit, uint32_t count, uint32_t *first) {
    return append_range(edit, DYNMESH_INDICES, count, first);
}

void *dynmesh_edit_write_vertex_list(dynmesh_edit *edit, uint32_t stream, const uint32_t *ids,
                                     uint32_t id_count) {
    if (check_stream(edit, stream) || check_changeable(edit)) {
        return NULL;
    }
    if (id_count == 0) {
        return edit + 1;
    }
    if (!ids) {
        (void)DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, stream, DYNMESH_NONE, "ids is NULL");
        return NULL;
    }
    dm_draft *draft = dm_draft_of(edit, stream);
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (uint32_t i = 0; i < id_count; i++) {
        if (ids[i] >= draft->count) {
            (void)DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, stream, ids[i],
                           "vertex %u outside %u, at ids[%u]", ids[i], draft->count, i);
            return NULL;
        }
        lowest = dm_min(lowest, ids[i]);
        highest = dm_max(highest, ids[i]);
    }
    // The two ends fill and expose all that lies between them.
    if (!dm_draft_write(edit, stream, (dynmesh_range){lowest, 1}, true) ||
        !dm_draft_write(edit, stream, (dynmesh_range){highest, 1}, true)) {
        return NULL;
    }
    if (dm_keeps_marks(edit, draft)) {
        for (uint32_t i = 0; i < id_count; i++) {
            dm_bitset_add(&draft->array->changes->marks, ids[i], 1);
        }
    }
    return dm_element(draft->array, 0);
}

static dynmesh_status copy_range(dynmesh_edit *edit, uint32_t slot, dynmesh_range range,
                                 const void *source, size_t source_stride) {
    if (check_changeable(edit) || check_range(edit, slot, range.first, range.count) ||
        range.count == 0) {
        return edit_status(edit);
    }
    uint32_t stride = dm_stride(dm_edit_layout(edit), slot);
    source_stride = source_stride ? source_stride : stride;
    if (!source) {
        return slot == DYNMESH_INDICES
                   ? DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, slot, DYNMESH_NONE,
                              "the pointer to %u indices is NULL", range.count)
                   : DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, slot, DYNMESH_NONE,
                              "the pointer to %u vertices of stream %u is NULL", range.count, slot);
    }
    if (source_stride < stride || source_stride > PTRDIFF_MAX / range.count) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, slot, DYNMESH_NONE,
                        "source stride %llu is %s for stream %u, whose stride is %u",
                        (unsigned long long)source_stride,
                        source_stride < stride ? "too small" : "too large", slot, stride);
    }
    (void)dynmesh__draft_copy(edit, slot, range, source, source_stride);
    return edit->error.status;
}

dynmesh_status dynmesh_edit_copy_vertices(dynmesh_edit *edit, uint32_t stream, uint32_t first,
                                          uint32_t count, const void *source,
                                          size_t source_stride) {
    dynmesh_status status = check_stream(edit, stream);
    return status ? status
                  : copy_range(edit, stream, (dynmesh_range){first, count}, source, source_stride);
}

dynmesh_status dynmesh_edit_copy_indices(dynmesh_edit *edit, uint32_t first, uint32_t count,
                                         const void *source) {
    return copy_range(edit, DYNMESH_INDICES, (dynmesh_range){first, count}, source, 0);
}

static const void *read_range(dynmesh_edit *edit, uint32_t slot, uint32_t first, uint32_t count) {
    if (edit_status(edit) || check_range(edit, slot, first, count)) {
        return NULL;
    }
    if (count == 0) {
        return edit + 1;
    }
    dm_draft *draft = dm_draft_of(edit, slot);
    if (edit->prepared) {
        return dm_element(dm_candidate_array(edit, slot), first);
    }
    // Never the base's array: a later write would go to another, and the pointer would not see it.
    if (!dynmesh__draft_ready(edit, slot, (dynmesh_range){0, 0})) {
        return NULL;
    }
    dynmesh__draft_fill(draft, first + count);
    return dm_element(draft->array, first);
}

const void *dynmesh_edit_read_vertices(dynmesh_edit *edit, uint32_t stream, uint32_t first,
                                       uint32_t count) {
    return check_stream(edit, stream) ? NULL : read_range(edit, stream, first, count);
}

const void *dynmesh_edit_read_indices(dynmesh_edit *edit, uint32_t first, uint32_t count) {
    return read_range(edit, DYNMESH_INDICES, first, count);
}

dynmesh_status dynmesh_edit_set_submeshes(dynmesh_edit *edit, const dynmesh_submesh *submeshes,
                                          uint32_t count) {
    if (check_changeable(edit)) {
        return edit_status(edit);
    }
    if (count > DYNMESH_MAX_SUBMESHES) {
        return DM_SPOIL(edit, DYNMESH_TOO_LARGE, DYNMESH_NONE, DYNMESH_NONE,
                        "%u submeshes are more than the limit of %u", count, DYNMESH_MAX_SUBMESHES);
    }
    if (count && !submeshes) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, DYNMESH_NONE,
                        "the pointer to %u submeshes is NULL", count);
    }
    edit->shaded = false;
    return dynmesh__store_submeshes(edit, submeshes, count);
}

dynmesh_status dynmesh_edit_set_submesh(dynmesh_edit *edit, uint32_t number,
                                        const dynmesh_submesh *submesh) {
    if (check_changeable(edit)) {
        return edit_status(edit);
    }
    uint32_t count = dm_draft_in(edit, DYNMESH_SUBMESHES)->count;
    if (!submesh) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, number, "submesh is NULL");
    }
    if (number > count) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, number,
                        "submesh %u outside %u: add them in order", number, count);
    }
    if (number == DYNMESH_MAX_SUBMESHES) {
        return DM_SPOIL(edit, DYNMESH_TOO_LARGE, DYNMESH_NONE, number,
                        "the mesh has the limit of %u submeshes", DYNMESH_MAX_SUBMESHES);
    }
    edit->shaded = false;
    return dynmesh__store_submesh(edit, number, submesh);
}

static void convert_indices(dynmesh_edit *edit, dm_array *old, uint32_t count) {
    void *indices = dynmesh_edit_overwrite_indices(edit, 0, count);
    uint32_t stride = dm_stride(dm_edit_layout(edit), DYNMESH_INDICES);
    for (uint32_t i = 0; indices && i < count; i++) {
        uint32_t index = dm_load_index(dm_element(old, 0), old->stride, i);
        if (stride == 2 && index > UINT16_MAX) {
            (void)DM_SPOIL(edit, DYNMESH_BAD_INDEX, DYNMESH_INDICES, i,
                           "index %u, at indices[%u], does not fit in 16 bits", index, i);
            return;
        }
        dm_store_index(indices, stride, i, index);
    }
}

dynmesh_status dynmesh_edit_set_index_format(dynmesh_edit *edit, dynmesh_index_format format) {
    if (check_changeable(edit) || format == dm_edit_layout(edit)->index_format) {
        return edit_status(edit);
    }
    if (!dm_is_index_format(format)) {
        return DM_SPOIL(edit, DYNMESH_BAD_LAYOUT, DYNMESH_INDICES, DYNMESH_NONE,
                        "unknown index format %d", (int)format);
    }
    if (edit->base && (!format || !dm_edit_layout(edit)->index_format)) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_INDICES, DYNMESH_NONE,
                        "only a rebuild can add or remove the index format");
    }
    dm_draft *draft = dm_draft_of(edit, DYNMESH_INDICES);
    edit->next->snapshot.layout.index_format = format;
    if (check_format(edit, format, dm_draft_in(edit, 0)->count, draft->count) ||
        check_limit(edit, DYNMESH_INDICES, dm_max(draft->count, edit->room.indices))) {
        return edit->error.status;
    }
    bool looks_the_same = edit->base && !dm_draft_changed(edit, DYNMESH_INDICES) &&
                          !dm_draft_changed(edit, dm_edit_layout(edit)->position.stream);
    const dm_draft old = *draft;
    *draft = (dm_draft){.count = old.count, .exposed_first = UINT32_MAX};
    dm_note_recent(edit, DYNMESH_INDICES, 0, 0);
    if (old.array) {
        convert_indices(edit, old.array, old.filled);
        dynmesh__array_destroy(&edit->allocator, old.array);
    } else if (old.kept) {
        convert_indices(edit, dm_base_array(edit, DYNMESH_INDICES), old.kept);
    }
    if (looks_the_same) {
        dm_keep_shaded(edit);
    }
    return edit->error.status;
}

dynmesh_status dynmesh_edit_require_version(dynmesh_edit *edit, uint64_t version) {
    dynmesh_status status = edit_status(edit);
    if (!status) {
        edit->required_version = version;
        edit->requires_version = true;
    }
    return status;
}

dynmesh_status dynmesh_rebuild_replace_edits(dynmesh_edit *edit) {
    dynmesh_status status = edit_status(edit);
    if (status) {
        return status;
    }
    if (edit->base) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, DYNMESH_NONE,
                        "only a rebuild can replace other edits");
    }
    edit->replaces_edits = true;
    return DYNMESH_OK;
}

dynmesh_status dynmesh_edit_status(const dynmesh_edit *edit, dynmesh_error *error) {
    if (!edit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "edit is NULL");
    }
    return dm_report_edit(edit, error);
}

dynmesh_status dynmesh_edit_fail(dynmesh_edit *edit, const dynmesh_error *cause) {
    dynmesh_status status = edit_status(edit);
    if (status) {
        return status;
    }
    if (!cause || !cause->status) {
        return DM_SPOIL(edit, DYNMESH_BAD_ARGUMENT, DYNMESH_NONE, DYNMESH_NONE,
                        "dynmesh_edit_fail was called, and its cause is %s",
                        cause ? "DYNMESH_OK" : "NULL");
    }
    edit->error = *cause;
    edit->error.message[sizeof edit->error.message - 1] = '\0';
    return cause->status;
}

dynmesh_status dynmesh_edit_mark_shaded(dynmesh_edit *edit) {
    dynmesh_status status = edit_status(edit);
    if (!status) {
        edit->shaded = true;
        DM_EACH_SLOT(slot, &edit->next->snapshot) {
            dm_draft_of(edit, slot)->plain = false; // the next write goes the long way, and unmarks
        }
    }
    return status;
}
