// Compacting a mesh: dropping what draws nothing, and closing the gaps.
#include "topology.h"

#include "../mesh/shaded.h"

typedef struct dm_compaction {
    uint32_t *vertices;                    // the remaps
    uint32_t *triangles;                   // at first, how many of those before each are kept
    uint32_t vertex_count, triangle_count; // that are kept
} dm_compaction;

static void number_kept(const dynmesh_surface *surface, dm_compaction *kept) {
    for (uint32_t vertex = 0; vertex < surface->vertex_count; vertex++) {
        kept->vertices[vertex] =
            dm_has_corners(&surface->lists, vertex) ? kept->vertex_count++ : DYNMESH_NONE;
    }
    for (uint32_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        kept->triangles[triangle] = kept->triangle_count;
        kept->triangle_count += !dm_is_collapsed(dm_surface_triangle(surface, triangle));
    }
    kept->triangles[surface->triangle_count] = kept->triangle_count;
}

static void compact_submeshes(dynmesh_edit *edit, const dm_compaction *kept) {
    uint32_t count;
    (void)dynmesh_edit_read_submeshes(edit, &count);
    for (uint32_t i = 0; i < count && !dynmesh_edit_status(edit, NULL); i++) {
        const dynmesh_submesh *old = &dynmesh_edit_read_submeshes(edit, NULL)[i];
        uint32_t first = 3 * kept->triangles[old->first / 3];
        uint32_t end = 3 * kept->triangles[(old->first + old->count) / 3];
        if (first != old->first || end - first != old->count) {
            (void)dynmesh_edit_set_submesh(
                edit, i, &(dynmesh_submesh){.first = first, .count = end - first, .tag = old->tag});
        }
    }
}

static void compact_vertices(const dm_view *view, const dm_compaction *kept) {
    uint32_t first = 0;
    while (first < kept->vertex_count && kept->vertices[first] == first) {
        first++;
    }
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS && view->layout->strides[stream] &&
                              first < kept->vertex_count;
         stream++) {
        size_t stride = view->layout->strides[stream];
        unsigned char *bytes =
            dynmesh_edit_write_vertices(view->edit, stream, first, view->vertex_count - first);
        for (uint32_t vertex = first; bytes && vertex < view->vertex_count; vertex++) {
            if (kept->vertices[vertex] != DYNMESH_NONE) {
                memcpy(bytes + (kept->vertices[vertex] - first) * stride,
                       bytes + (vertex - first) * stride, stride);
            }
        }
    }
}

// The surface has the old triangles, and is left to catch up at the next call.
static void compact_triangles(const dynmesh_topology *topology, dm_compaction *kept) {
    const dynmesh_surface *surface = topology->surface;
    bool wide = topology->view.layout->index_format == DYNMESH_INDEX_32;
    for (uint32_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        const uint32_t *old = dm_surface_triangle(surface, triangle);
        uint32_t to = kept->triangles[triangle] =
            dm_is_collapsed(old) ? DYNMESH_NONE : kept->triangles[triangle];
        const uint32_t now[3] = {kept->vertices[old[0]], kept->vertices[old[1]],
                                 kept->vertices[old[2]]};
        if (to == DYNMESH_NONE || (to == triangle && memcmp(now, old, sizeof now) == 0)) {
            continue;
        }
        void *indices = dynmesh_edit_overwrite_indices(topology->view.edit, 3 * to, 3);
        for (uint32_t c = 0; c < 3 && indices; c++) {
            if (wide) {
                ((uint32_t *)indices)[c] = now[c];
            } else {
                ((uint16_t *)indices)[c] = (uint16_t)now[c];
            }
        }
    }
}

dynmesh_status dynmesh_topology_compact(dynmesh_topology *topology, dynmesh_edit *edit,
                                        dynmesh_remap *remap, dynmesh_error *error) {
    if (remap) {
        *remap = (dynmesh_remap){0};
    }
    dynmesh_status status = dynmesh__begin_topology(topology, edit, error);
    if (status) {
        return status;
    }
    const dm_view view = topology->view;
    topology->numbers.count = 0;
    uint32_t *numbers = dm_topology_extend(topology, &topology->numbers, sizeof *numbers,
                                           (size_t)view.vertex_count + view.triangle_count + 1);
    if (!numbers) {
        return dynmesh__end_topology(topology, NULL, error);
    }
    bool untouched = dm_has_base_shape(edit);
    dm_compaction kept = {numbers, numbers + view.vertex_count, 0, 0};
    number_kept(topology->surface, &kept);
    compact_submeshes(edit, &kept);
    compact_vertices(&view, &kept);
    compact_triangles(topology, &kept);
    (void)dynmesh_edit_resize(edit, kept.vertex_count, 3 * kept.triangle_count);
    topology->edit_id = 0;
    status = dynmesh__begin_topology(topology, edit, error);
    status = status ? status : dynmesh__end_topology(topology, NULL, error);
    if (!status && untouched) { // nothing has changed that shows
        dm_keep_shaded(edit);
    }
    if (!status && remap) {
        *remap = (dynmesh_remap){.vertices = kept.vertices,
                                 .triangles = kept.triangles,
                                 .vertex_count = view.vertex_count,
                                 .triangle_count = view.triangle_count};
    }
    return status;
}
