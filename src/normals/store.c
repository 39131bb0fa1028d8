// Reading and writing normals and tangents, and splitting vertices.
#include "normals.h"

dynmesh_status dynmesh__look_at_edit(dm_shading *pass, uint32_t parts) {
    dynmesh_status status = dynmesh__view_of_edit(pass->view.edit, &pass->view, pass->error);
    status =
        status ? status : dynmesh__surface_follow(pass->surface, &pass->view, parts, pass->error);
    if (status || pass->view.vertex_count == 0) {
        return status;
    }
    const dynmesh_layout *layout = pass->view.layout;
    if (dm_surface_keeps(pass->surface, DM_KEEP_POINTS)) {
        pass->positions = (const unsigned char *)pass->surface->welds.points;
        pass->position_stride = sizeof(dm_point);
    } else {
        pass->positions =
            dm_view_vertex(&pass->view, layout->position.stream, 0) + layout->position.offset;
        pass->position_stride = layout->strides[layout->position.stream];
    }
    return DYNMESH_OK;
}

bool dynmesh__read_direction(const dm_view *view, const dynmesh_attribute *attribute,
                             uint32_t vertex, float value[4]) {
    dynmesh__decode_attribute(attribute, dm_view_vertex(view, attribute->stream, vertex), value);
    if (attribute->type == DYNMESH_UNORM8 || attribute->type == DYNMESH_UNORM10 ||
        attribute->type == DYNMESH_UNORM16) {
        // These cannot hold 0 exactly, and read bytes of zero as -1.
        return dm_d3_square(dm_d3_load(value)) > 1e-3 && value[0] + value[1] + value[2] > -3;
    }
    return (dm_float_bits(value[0]) | dm_float_bits(value[1]) | dm_float_bits(value[2])) << 1;
}

dynmesh_status dynmesh__write_direction(const dm_shading *pass, const dynmesh_attribute *attribute,
                                        uint32_t vertex, const float *value) {
    const unsigned char *old =
        dm_view_vertex(&pass->view, attribute->stream, vertex) + attribute->offset;
    uint32_t size = dynmesh__attribute_size(attribute);
    dynmesh_attribute alone = *attribute;
    alone.offset = 0;
    uint32_t encoded[4];
    memcpy(encoded, old, size);
    dynmesh__encode_attribute(&alone, value, attribute == pass->normal ? 3 : 4, encoded);
    if (memcmp(encoded, old, size) == 0) {
        return DYNMESH_OK;
    }
    unsigned char *to = dynmesh_edit_write_vertices(pass->view.edit, attribute->stream, vertex, 1);
    if (!to) {
        return dynmesh_edit_status(pass->view.edit, pass->error);
    }
    memcpy(to + attribute->offset, encoded, size);
    return DYNMESH_OK;
}

void dynmesh__normal_of_sum(dm_d3 sum, float normal[4]) {
    const dm_d3 unit = dm_d3_square(sum) > 0 ? dm_d3_unit(sum) : (dm_d3){{0, 0, 1}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        normal[axis] = (float)unit.at[axis];
    }
    normal[3] = 0;
}

bool dynmesh__plan_split(const dm_shading *pass, uint32_t source, const float value[4]) {
    dm_split *split = dm_list_extend(pass->allocator, &pass->normals->splits, sizeof *split, 1);
    if (split) {
        *split = (dm_split){source, {value[0], value[1], value[2], value[3]}};
    }
    return split != NULL;
}

bool dynmesh__plan_move(const dm_shading *pass, uint32_t corner) {
    dm_corner_move *move = dm_list_extend(pass->allocator, &pass->normals->moves, sizeof *move, 1);
    if (move) {
        *move = (dm_corner_move){corner, (uint32_t)pass->normals->splits.count - 1};
    }
    return move != NULL;
}

uint32_t dynmesh__origin_of(const dynmesh_normals *normals, uint32_t vertex) {
    const dm_origin *origins = normals->origins.items;
    size_t low = 0;
    for (size_t high = normals->origins.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        low = origins[middle].copy < vertex ? middle + 1 : low;
        high = origins[middle].copy < vertex ? high : middle;
    }
    return low < normals->origins.count && origins[low].copy == vertex ? origins[low].source
                                                                       : vertex;
}

static bool record_origins(const dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    const dm_split *splits = normals->splits.items;
    uint32_t first = pass->view.vertex_count;
    while (normals->origins.count &&
           ((const dm_origin *)normals->origins.items)[normals->origins.count - 1].copy >= first) {
        normals->origins.count--; // the edit has cut it off since
    }
    for (uint32_t i = 0; i < normals->splits.count; i++) {
        const dm_origin origin = {first + i, dynmesh__origin_of(normals, splits[i].source)};
        dm_origin *added = dm_list_extend(pass->allocator, &normals->origins, sizeof origin, 1);
        if (!added) {
            normals->origins.count -= i;
            return false;
        }
        *added = origin;
    }
    return true;
}

static void append_splits(const dm_shading *pass, const dynmesh_attribute *attribute) {
    dynmesh_edit *edit = pass->view.edit;
    const dynmesh_layout *layout = pass->view.layout;
    const dm_split *splits = pass->normals->splits.items;
    uint32_t count = (uint32_t)pass->normals->splits.count;
    uint32_t first = pass->view.vertex_count;
    (void)dynmesh_edit_append_vertices(edit, count, NULL);
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS && layout->strides[stream]; stream++) {
        size_t stride = layout->strides[stream];
        unsigned char *to = dynmesh_edit_write_vertices(edit, stream, first, count);
        const unsigned char *from = dynmesh_edit_read_vertices(edit, stream, 0, first);
        for (uint32_t i = 0; to && from && i < count; i++, to += stride) {
            memcpy(to, from + splits[i].source * stride, stride);
            if (stream == attribute->stream) {
                dynmesh__encode_attribute(attribute, splits[i].value,
                                          attribute == pass->normal ? 3 : 4, to);
            }
        }
    }
    const dm_corner_move *moves = pass->normals->moves.items;
    for (size_t i = 0; i < pass->normals->moves.count; i++) {
        void *index = dynmesh_edit_write_indices(edit, moves[i].corner, 1);
        if (index && layout->index_format == DYNMESH_INDEX_16) {
            *(uint16_t *)index = (uint16_t)(first + moves[i].split);
        } else if (index) {
            *(uint32_t *)index = first + moves[i].split;
        }
    }
}

dynmesh_status dynmesh__apply_splits(dm_shading *pass, const dynmesh_attribute *attribute) {
    if (pass->normals->splits.count == 0) {
        return dynmesh__view_of_edit(pass->view.edit, &pass->view, pass->error);
    }
    uint64_t count = (uint64_t)pass->view.vertex_count + pass->normals->splits.count;
    if (pass->view.layout->index_format == DYNMESH_INDEX_16 && count > 0x10000U) {
        // Each vertex has one fan's value by now, so a second call would not see what to split.
        dynmesh_error cause;
        (void)DM_FAIL_AT(&cause, DYNMESH_TOO_LARGE, DYNMESH_INDICES, DYNMESH_NONE,
                         "splitting for %s needs %llu vertices, too many for 16-bit indices: "
                         "first call dynmesh_edit_set_index_format",
                         attribute == pass->normal ? "creases" : "tangents",
                         (unsigned long long)count);
        (void)dynmesh_edit_fail(pass->view.edit, &cause);
        return dynmesh_edit_status(pass->view.edit, pass->error);
    }
    if (!record_origins(pass)) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    append_splits(pass, attribute);
    pass->normals->splits.count = pass->normals->moves.count = 0;
    return dynmesh__look_at_edit(pass, 0);
}
