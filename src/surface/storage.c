// Making and destroying a surface, and its memory.
#include "surface.h"

dynmesh_status dynmesh_surface_create(const dynmesh_surface_desc *desc, dynmesh_surface **surface,
                                      dynmesh_error *error) {
    if (!surface) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "surface is NULL");
    }
    *surface = NULL;
    const dynmesh_surface_desc given = desc ? *desc : (dynmesh_surface_desc){0};
    dynmesh_allocator allocator;
    dynmesh_status status = DM_CHECK_RESERVED(&given, "dynmesh_surface_desc", error);
    status = status ? status : dynmesh__choose_allocator(&given.allocator, &allocator, error);
    if (status) {
        return status;
    }
    *surface = dm_allocate(&allocator, sizeof **surface);
    if (!*surface) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_surface");
    }
    **surface = (dynmesh_surface){.allocator = allocator};
    return dm_succeed(error);
}

void dynmesh__surface_free(dynmesh_surface *surface) {
    dm_welds *welds = &surface->welds;
    dm_table_free(&surface->allocator, &surface->vertex_table);
    dm_table_free(&surface->allocator, &surface->triangle_table);
    dm_free(&surface->allocator, welds->buckets, welds->bucket_capacity * sizeof *welds->buckets);
    *welds = (dm_welds){.distance = welds->distance};
}

void dynmesh_surface_destroy(dynmesh_surface *surface) {
    if (surface) {
        dynmesh__surface_free(surface);
        dm_free(&surface->allocator, surface, sizeof *surface);
    }
}

dynmesh_surface_counters dynmesh_surface_get_counters(const dynmesh_surface *surface) {
    if (!surface) {
        return (dynmesh_surface_counters){0};
    }
    dynmesh_surface_counters counters = surface->counters;
    counters.bytes_held = sizeof *surface + surface->vertex_table.size +
                          surface->triangle_table.size +
                          surface->welds.bucket_capacity * sizeof(dm_weld_bucket);
    return counters;
}

bool dynmesh__surface_make_room(dynmesh_surface *surface, const dynmesh_edit *edit,
                                uint32_t vertex_count, uint32_t triangle_count) {
    uint32_t vertex_room = 0;
    uint32_t corner_room = 0;
    if (edit) {
        dynmesh_edit_get_reserve(edit, &vertex_room, &corner_room);
        corner_room = dynmesh_edit_layout(edit)->index_format ? corner_room : vertex_room;
    }
    bool lists = dm_surface_keeps(surface, DM_KEEP_LISTS);
    bool welds = dm_surface_keeps(surface, DM_KEEP_WELDS);
    const dm_column per_vertex[] = {
        DM_ARRAY_COLUMN(surface->lists.first, lists),
        DM_ARRAY_COLUMN(surface->welds.points, dm_surface_keeps(surface, DM_KEEP_POINTS)),
        DM_ARRAY_COLUMN(surface->welds.rings, welds),
        DM_SET_COLUMN(surface->suspect_vertices),
        DM_SET_COLUMN(surface->scratch),
        DM_SET_COLUMN(surface->disturbed),
    };
    const dm_column per_triangle[] = {
        {&surface->lists.next, lists ? sizeof(uint32_t[3]) : 0, NULL},
        {&surface->indices, dm_surface_keeps(surface, DM_KEEP_INDICES) ? sizeof(uint32_t[3]) : 0,
         NULL},
        DM_SET_COLUMN(surface->suspect_triangles),
    };
    const dynmesh_allocator *allocator = &surface->allocator;
    if (!dynmesh__table_grow(allocator, &surface->vertex_table, per_vertex,
                             sizeof per_vertex / sizeof *per_vertex, surface->vertex_count,
                             vertex_count, vertex_room) ||
        !dynmesh__table_grow(allocator, &surface->triangle_table, per_triangle,
                             sizeof per_triangle / sizeof *per_triangle, surface->triangle_count,
                             triangle_count, corner_room / 3)) {
        return false;
    }
    uint32_t room = dm_max(vertex_count, vertex_room);
    return !welds || (surface->vertex_count && dm_welds_hold(&surface->welds, room)) ||
           dynmesh__welds_build(allocator, &surface->welds, surface->vertex_count, room);
}
