// A sync, from top to bottom: find the suspects, validate them, allocate, then relink and move.
// A build is the same, starting from an empty surface.
#include "surface.h"

// ---- Suspects ----------------------------------------------------------------------------------

static void suspect_changes(dynmesh_surface *surface, const dm_view *view, bool committed) {
    const struct {
        dm_bitset *set;
        uint32_t array, limit;
    } kinds[] = {
        {&surface->suspect_triangles, DYNMESH_INDICES, view->triangle_count},
        {&surface->suspect_vertices, view->layout->position.stream, view->vertex_count},
    };
    for (uint32_t i = 0; i < (dm_surface_keeps(surface, DM_KEEP_POINTS) ? 2U : 1U); i++) {
        for (dm_change_cursor change = {{0, 0}, {0, 0}};
             dynmesh__next_changed_rows(committed ? view->snapshot : NULL, surface->version,
                                        view->edit, kinds[i].array, kinds[i].limit, &change);) {
            dynmesh__bitset_add(kinds[i].set, change.rows.first, change.rows.count);
        }
    }
}

static void forget_mesh(dynmesh_surface *surface) {
    surface->mesh_id = surface->edit_id = 0;
    surface->vertex_count = surface->triangle_count = surface->collapsed_end = 0;
}

// After a rebuild, relinking every triangle would cost several builds.
static bool was_rebuilt(const dynmesh_surface *surface, const dynmesh_snapshot *mesh) {
    dynmesh_range all = {0, 0};
    return mesh->shaded_version == mesh->version &&
           dynmesh_next_change(mesh, DYNMESH_INDICES, surface->version, &all) &&
           all.count == mesh->index_count && all.count > 3 * 64;
}

static bool can_follow(const dynmesh_surface *surface, const dm_view *view) {
    const dynmesh_snapshot *mesh = view->snapshot;
    return mesh && mesh->mesh_id == surface->mesh_id && mesh->version >= surface->version &&
           view->layout->index_format == surface->index_format && !was_rebuilt(surface, mesh);
}

// ---- Validating --------------------------------------------------------------------------------

static dynmesh_status check_suspect_points(const dynmesh_surface *surface, const dm_view *view,
                                           dynmesh_error *error) {
    dynmesh_status status = DYNMESH_OK;
    for (dynmesh_range run = {0, 0};
         !status && dynmesh__bitset_next(&surface->suspect_vertices, view->vertex_count, &run);) {
        for (dynmesh_range part = {0, 0}; !status && dm_next_piece(run, &part);) {
            float buffer[64 * 3];
            dm_prefetch(&surface->welds.points[part.first], part.count * sizeof(dm_point));
            const float *xyz = dynmesh__view_positions(view, part, buffer);
            status = dynmesh__check_positions(view, part, xyz, error);
        }
    }
    return status;
}

// Whether a triangle that is not suspect may use a vertex that the view has cut off.
static bool may_use_cut_vertex(const dynmesh_surface *surface, const dm_view *view) {
    if (view->vertex_count >= surface->vertex_count) {
        return false;
    }
    if (!dm_surface_keeps(surface, DM_KEEP_LISTS) || surface->collapsed_end > view->vertex_count) {
        return true;
    }
    for (uint32_t vertex = view->vertex_count; vertex < surface->vertex_count; vertex++) {
        DM_EACH_CORNER(corner, &surface->lists, vertex) {
            if (!dm_bitset_has(&surface->suspect_triangles, corner / 3)) {
                return true;
            }
        }
    }
    return false;
}

static dynmesh_status check_suspects(dynmesh_surface *surface, const dm_view *view,
                                     dynmesh_error *error) {
    if (may_use_cut_vertex(surface, view)) {
        dm_bitset_add_between(&surface->suspect_triangles, 0, view->triangle_count);
        surface->collapsed_end = 0;
    }
    dynmesh_status status = check_suspect_points(surface, view, error);
    for (dynmesh_range run = {0, 0}; !status && dynmesh__bitset_next(&surface->suspect_triangles,
                                                                     view->triangle_count, &run);) {
        status = dynmesh__check_triangles(view, run, error);
    }
    return status;
}

// ---- Triangles ---------------------------------------------------------------------------------

typedef struct dm_relinking {
    const dynmesh_surface *surface;
    const dm_view *view;
} dm_relinking;

static inline bool corner_is_outdated(const void *context, uint32_t vertex, uint32_t corner) {
    const dm_relinking *relinking = context;
    uint32_t triangle = corner / 3;
    if (!dm_bitset_has(&relinking->surface->suspect_triangles, triangle)) {
        return false;
    }
    if (triangle >= relinking->view->triangle_count) {
        return true;
    }
    uint32_t now[3];
    dm_view_triangle(relinking->view, triangle, now);
    return now[corner % 3] != vertex || dm_is_collapsed(now);
}

// The vertices whose lists may hold outdated corners, in `scratch`.
static void find_outdated_lists(dynmesh_surface *surface, const dm_view *view) {
    if (!dm_surface_keeps(surface, DM_KEEP_INDICES)) {
        dynmesh__find_listing_vertices(&surface->lists, &surface->suspect_triangles,
                                       surface->triangle_count, &surface->scratch,
                                       surface->vertex_count);
        return;
    }
    dynmesh__bitset_clear(&surface->scratch);
    DM_EACH_MEMBER(triangle, &surface->suspect_triangles, surface->triangle_count) {
        const uint32_t *old = &surface->indices[(size_t)3 * triangle.at];
        uint32_t now[3] = {DYNMESH_NONE, DYNMESH_NONE, DYNMESH_NONE};
        if (triangle.at < view->triangle_count) {
            dm_view_triangle(view, triangle.at, now);
        }
        for (uint32_t c = 0; c < 3 && memcmp(old, now, sizeof now) != 0; c++) {
            dm_bitset_add_one(&surface->scratch, old[c]);
        }
    }
}

// Links those of a triangle's corners that are in no list. Lists that this leaves out of order go
// in `scratch`.
static inline void link_triangle(dynmesh_surface *surface, uint32_t triangle,
                                 const uint32_t vertices[3], bool building) {
    dm_corner_lists *lists = &surface->lists;
    bool collapsed = dm_is_collapsed(vertices);
    bool linked = false;
    for (uint32_t c = 0, corner = 3 * triangle; c < 3; c++, corner++) {
        if (collapsed) {
            lists->next[corner] = DM_UNLINKED;
            surface->collapsed_end = dm_max(surface->collapsed_end, vertices[c] + 1);
        } else if (triangle >= surface->triangle_count || lists->next[corner] == DM_UNLINKED) {
            dm_link_corner(lists, vertices[c], corner);
            linked = true;
            if (!building && lists->next[corner] > corner && lists->next[corner] < DM_LIST_END) {
                dm_bitset_add_one(&surface->scratch, vertices[c]);
            }
        }
    }
    for (uint32_t c = 0; c < 3 && linked && !building; c++) {
        dm_bitset_add_one(&surface->disturbed, vertices[c]);
    }
}

static void relink_triangles(dynmesh_surface *surface, const dm_view *view, bool building) {
    dm_empty_lists(&surface->lists, surface->vertex_count, view->vertex_count);
    find_outdated_lists(surface, view);
    const dm_relinking relinking = {surface, view};
    DM_EACH_MEMBER(vertex, &surface->scratch, surface->vertex_count) {
        if (dm_unlink_corners(&surface->lists, vertex.at, corner_is_outdated, &relinking)) {
            dm_bitset_add_one(&surface->disturbed, vertex.at);
        }
    }
    dynmesh__bitset_clear(&surface->scratch);
    bool copies = dm_surface_keeps(surface, DM_KEEP_INDICES);
    DM_EACH_MEMBER(triangle, &surface->suspect_triangles, view->triangle_count) {
        uint32_t vertices[3];
        dm_view_triangle(view, triangle.at, vertices);
        link_triangle(surface, triangle.at, vertices, building);
        if (copies) {
            memcpy(&surface->indices[(size_t)3 * triangle.at], vertices, sizeof vertices);
        }
    }
    DM_EACH_MEMBER(vertex, &surface->scratch, view->vertex_count) {
        dynmesh__sort_corners(&surface->lists, vertex.at);
    }
}

// ---- Points ------------------------------------------------------------------------------------

// A -0 counts as a difference, which only costs time.
static bool has_points_of(const dynmesh_surface *surface, const dm_view *view, dynmesh_range part) {
    float buffer[64 * 3];
    return dm_range_end(part) <= view->vertex_count &&
           memcmp((const void *)&surface->welds.points[part.first],
                  (const void *)dynmesh__view_positions(view, part, buffer),
                  part.count * sizeof(dm_point)) == 0;
}

static void move_points(dynmesh_surface *surface, const dm_view *view) {
    bool welded = dm_surface_keeps(surface, DM_KEEP_WELDS);
    uint32_t known = surface->vertex_count;
    dm_weld_queue queue = {.welds = &surface->welds,
                           .parted = surface->notes_partings ? &surface->disturbed : NULL};
    const dm_view base = view->snapshot ? dynmesh__view_of_snapshot(view->snapshot) : *view;
    bool from_base = welded && queue.parted && view->snapshot && known == base.vertex_count &&
                     known == view->vertex_count;
    if (welded && view->vertex_count < known) {
        const dynmesh_range gone = {view->vertex_count, known - view->vertex_count};
        dynmesh__welds_move(&queue, gone, NULL, known);
    }
    for (dynmesh_range run = {0, 0};
         dynmesh__bitset_next(&surface->suspect_vertices, view->vertex_count, &run);) {
        for (dynmesh_range part = {0, 0}; dm_next_piece(run, &part);) {
            float buffer[64 * 3];
            const float *xyz = dynmesh__view_positions(view, part, buffer);
            from_base = from_base && has_points_of(surface, &base, part);
            if (welded) {
                dynmesh__welds_move(&queue, part, xyz, known);
            }
            for (uint32_t i = 0; i < part.count && !welded; i++) {
                surface->welds.points[part.first + i] = dm_point_at(xyz + (size_t)3 * i);
            }
        }
    }
    dynmesh__welds_finish(&queue);
    surface->none_parted = from_base && !queue.any_parted;
}

// ---- The whole ---------------------------------------------------------------------------------

static dynmesh_status plan_sync(dynmesh_surface *surface, const dm_view *view, bool building,
                                dynmesh_error *error) {
    if (!dynmesh__surface_make_room(surface, view->edit, view->vertex_count,
                                    view->triangle_count)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY,
                       "out of memory for a surface of %u vertices and %u triangles",
                       view->vertex_count, view->triangle_count);
    }
    if (building) {
        dynmesh__bitset_clear(&surface->disturbed);
    } else {
        suspect_changes(surface, view, true);
        suspect_changes(surface, view, false);
    }
    if (dm_surface_keeps(surface, DM_KEEP_POINTS)) {
        dm_bitset_add_between(&surface->suspect_vertices, surface->vertex_count,
                              view->vertex_count);
    }
    dm_bitset_add_between(&surface->suspect_triangles,
                          dm_min(surface->triangle_count, view->triangle_count),
                          dm_max(surface->triangle_count, view->triangle_count));
    return check_suspects(surface, view, error);
}

static void apply_sync(dynmesh_surface *surface, const dm_view *view, bool building) {
    if (dm_surface_keeps(surface, DM_KEEP_LISTS)) {
        relink_triangles(surface, view, building);
    }
    if (dm_surface_keeps(surface, DM_KEEP_POINTS)) {
        move_points(surface, view);
    }
    if (building) {
        surface->counters.builds++;
    } else {
        surface->counters.elements_compared +=
            dm_bitset_count(&surface->suspect_vertices, view->vertex_count) +
            dm_bitset_count(&surface->suspect_triangles, view->triangle_count);
    }
    surface->mesh_id = view->snapshot ? view->snapshot->mesh_id : 0;
    surface->version = view->snapshot ? view->snapshot->version : DYNMESH_NO_VERSION;
    surface->edit_id = dynmesh_edit_id(view->edit);
    surface->index_format = view->layout->index_format;
    surface->vertex_count = view->vertex_count;
    surface->triangle_count = view->triangle_count;
    dynmesh__bitset_clear(&surface->suspect_vertices);
    dynmesh__bitset_clear(&surface->suspect_triangles);
    if (view->edit && view->snapshot) {
        suspect_changes(surface, view, false);
    }
}

dynmesh_status dynmesh__surface_follow(dynmesh_surface *surface, const dm_view *view,
                                       uint32_t parts, dynmesh_error *error) {
    if (parts & ~surface->parts) {
        surface->parts |= parts;
        dynmesh__surface_free(surface);
        forget_mesh(surface);
    }
    bool building = !can_follow(surface, view);
    if (building) {
        forget_mesh(surface);
    }
    dynmesh_status status = plan_sync(surface, view, building, error);
    if (status) {
        forget_mesh(surface);
        return status;
    }
    apply_sync(surface, view, building);
    dynmesh__surface_validate(surface, view);
    return dm_succeed(error);
}

// Empties the surface after a refusal.
static dynmesh_status sync_view(dynmesh_surface *surface, const dm_view *view,
                                dynmesh_status status, dynmesh_error *error) {
    if (status) {
        forget_mesh(surface);
        return status;
    }
    return dynmesh__surface_follow(surface, view, DM_KEEP_ALL, error);
}

dynmesh_status dynmesh_surface_sync(dynmesh_surface *surface, const dynmesh_snapshot *snapshot,
                                    dynmesh_error *error) {
    if (!surface || !snapshot) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", surface ? "snapshot" : "surface");
    }
    const dm_view view = dynmesh__view_of_snapshot(snapshot);
    return sync_view(surface, &view, dynmesh__need_triangles(view.layout, "a surface needs", error),
                     error);
}

dynmesh_status dynmesh_surface_sync_edit(dynmesh_surface *surface, dynmesh_edit *edit,
                                         dynmesh_error *error) {
    if (!surface || !edit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", surface ? "edit" : "surface");
    }
    dm_view view = {0};
    dynmesh_status status =
        dynmesh__need_triangles(dynmesh_edit_layout(edit), "a surface needs", error);
    status = status ? status : dynmesh__view_of_edit(edit, &view, error);
    return sync_view(surface, &view, status, error);
}
