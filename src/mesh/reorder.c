// Putting vertices in Morton order. What moves is a "unit": a vertex, or without indices a whole
// primitive. Units move only between the ends of submesh spans, so that no span grows.
#include "edit.h"
#include "shaded.h"

#define DM_MORTON_BITS 15U // per axis, leaving 19 bits of a key for the segment

typedef struct dm_unit {
    uint64_t key;
    uint32_t number;
} dm_unit;

static uint64_t spread_bits(uint64_t bits) {
    bits = (bits | bits << 16) & 0x0000FF0000FFU;
    bits = (bits | bits << 8) & 0x00F00F00F00FU;
    bits = (bits | bits << 4) & 0x0C30C30C30C3U;
    return (bits | bits << 2) & 0x249249249249U;
}

// Cells are cubes, so that a flat mesh is not cut finely along its thin axis.
static double cells_per_length(const dynmesh_bounds *bounds) {
    double longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        double extent = (double)bounds->max[axis] - (double)bounds->min[axis];
        longest = extent > longest ? extent : longest;
    }
    return longest > 0 ? ((1U << DM_MORTON_BITS) - 1) / longest : 0;
}

static void make_keys(const dynmesh_snapshot *mesh, uint32_t unit_size, dm_unit *units,
                      uint32_t count) {
    memset(units, 0, count * sizeof *units);
    for (uint32_t i = 0; i < mesh->submesh_count; i++) {
        const dynmesh_range span = mesh->submeshes[i].span;
        units[span.first / unit_size].key = 1;
        if (dm_range_end(span) < mesh->vertex_count) {
            units[dm_range_end(span) / unit_size].key = 1;
        }
    }
    double scale = cells_per_length(&mesh->bounds);
    uint64_t segment = 0;
    for (uint32_t i = 0; i < count; i++) {
        float xyz[3];
        dynmesh_decode_positions(&mesh->layout, mesh->vertices[mesh->layout.position.stream],
                                 i * unit_size, 1, xyz);
        segment += units[i].key;
        uint64_t key = segment << (3 * DM_MORTON_BITS);
        for (uint32_t axis = 0; axis < 3; axis++) {
            double cell = ((double)xyz[axis] - (double)mesh->bounds.min[axis]) * scale;
            key |= spread_bits(cell > 0 ? (uint64_t)cell : 0) << axis;
        }
        units[i] = (dm_unit){key, i};
    }
}

// A stable radix sort. Returns whichever of the two arrays holds the result.
static dm_unit *sort_units(dm_unit *units, dm_unit *other, uint32_t count) {
    for (uint32_t shift = 0; shift < 64; shift += 8) {
        uint32_t next[256] = {0};
        for (uint32_t i = 0; i < count; i++) {
            next[units[i].key >> shift & 255]++;
        }
        if (next[units[0].key >> shift & 255] == count) {
            continue;
        }
        for (uint32_t digit = 0, total = 0; digit < 256; digit++) {
            total += next[digit];
            next[digit] = total - next[digit];
        }
        for (uint32_t i = 0; i < count; i++) {
            other[next[units[i].key >> shift & 255]++] = units[i];
        }
        dm_unit *sorted = other;
        other = units;
        units = sorted;
    }
    return units;
}

static void write_remapped(dynmesh_edit *edit, const dynmesh_snapshot *old, const uint32_t *remap) {
    for (uint32_t stream = 0; stream < old->stream_count; stream++) {
        size_t stride = old->layout.strides[stream];
        const unsigned char *from = old->vertices[stream];
        unsigned char *to = dynmesh_edit_overwrite_vertices(edit, stream, 0, old->vertex_count);
        for (uint32_t i = 0; to && i < old->vertex_count; i++) {
            memcpy(to + remap[i] * stride, from + i * stride, stride);
        }
    }
    uint32_t stride = dm_stride(&old->layout, DYNMESH_INDICES);
    void *indices = dynmesh_edit_overwrite_indices(edit, 0, old->index_count);
    for (uint32_t i = 0; indices && i < old->index_count; i++) {
        dm_store_index(indices, stride, i, remap[dm_load_index(old->indices, stride, i)]);
    }
}

// Fills `remap`, which has room for every vertex.
static bool find_order(const dynmesh_allocator *allocator, const dynmesh_snapshot *mesh,
                       uint32_t *remap) {
    uint32_t unit_size = mesh->layout.index_format ? 1 : dm_corners(&mesh->layout);
    uint32_t count = mesh->vertex_count / unit_size;
    uint64_t size = (uint64_t)count * 2 * sizeof(dm_unit);
    dm_unit *units = size <= SIZE_MAX / 2 ? dm_allocate(allocator, (size_t)size) : NULL;
    if (!units) {
        return false;
    }
    make_keys(mesh, unit_size, units, count);
    const dm_unit *sorted = sort_units(units, units + count, count);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        remap[sorted[i / unit_size].number * unit_size + i % unit_size] = i;
    }
    dm_free(allocator, units, (size_t)size);
    return true;
}

dynmesh_status dynmesh_reorder(dynmesh_mesh *mesh, uint32_t remap_count, uint32_t *remap,
                               dynmesh_error *error) {
    // A partial edit: as a rebuild it would make open rebuilds, with newer content, stale.
    dynmesh_edit *edit;
    dynmesh_status status = dynmesh_edit_begin(mesh, &edit, error);
    if (status) {
        return status;
    }
    const dynmesh_snapshot *old = &edit->base->snapshot;
    const dynmesh_allocator allocator = edit->allocator;
    size_t size = old->vertex_count * sizeof *remap;
    uint32_t *order = NULL;
    if (remap && remap_count != old->vertex_count) {
        (void)DM_FAIL(&edit->error, DYNMESH_BAD_COUNT,
                      "remap has room for %u vertices, but the mesh has %u", remap_count,
                      old->vertex_count);
    } else if (size) {
        order = dm_allocate(&allocator, size);
        if (order && find_order(&allocator, old, order)) {
            write_remapped(edit, old, order);
            dm_keep_shaded(edit);
        } else {
            (void)DM_FAIL(&edit->error, DYNMESH_OUT_OF_MEMORY, "out of memory to sort %u vertices",
                          old->vertex_count);
        }
    }
    dynmesh_follow(mesh); // `order` is freed through the mesh, after the edit has ended
    status = dynmesh_edit_commit(edit, error);
    if (!status && remap && order) {
        memcpy(remap, order, size);
    }
    dm_free(&allocator, order, size);
    dynmesh_unfollow(mesh);
    return status;
}
