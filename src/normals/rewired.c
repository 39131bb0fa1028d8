// Finding the triangles that an edit has added or removed.
#include "watch.h"

// How many more times the base has a triangle than the edit has, among those that were written.
// Vertices go by their numbers in the edit. Those that it has lost come after all of its own.
typedef struct dm_tally {
    uint32_t vertices[3]; // from the lowest. All 0 for an empty entry.
    int32_t count;
} dm_tally;

// A copy that an earlier call split off stands for its source, until it moves.
static uint32_t unsplit(const dm_watching *watching, uint32_t vertex) {
    uint32_t source = dynmesh__origin_of(watching->pass->normals, vertex);
    uint32_t old =
        source == vertex ? DYNMESH_NONE : dynmesh__number_in_base(watching->pass, source);
    if (old == DYNMESH_NONE) {
        return vertex;
    }
    float buffer[64 * 3];
    const dm_point before =
        dm_point_at(dynmesh__view_positions(&watching->base, (dynmesh_range){old, 1}, buffer));
    return dm_same_bits(before.at, dm_surface_point(watching->pass->surface, vertex)) ? source
                                                                                      : vertex;
}

// `count` is 1 for a triangle of the base, and -1 for one of the edit.
static void tally_triangle(const dm_watching *watching, dm_tally *table, size_t mask,
                           uint32_t triangle, int32_t count) {
    const dm_view *view = count > 0 ? &watching->base : &watching->pass->view;
    uint32_t at[3];
    if (triangle >= view->triangle_count) {
        return;
    }
    dm_view_triangle(view, triangle, at);
    for (uint32_t c = 0; c < 3 && count < 0 && watching->pass->normals->origins.count; c++) {
        at[c] = unsplit(watching, at[c]);
    }
    for (uint32_t c = 0; c < 3 && count > 0; c++) {
        uint32_t now = dynmesh__number_in_edit(watching->pass, at[c]);
        at[c] = now == DYNMESH_NONE ? watching->pass->view.vertex_count + at[c] : now;
    }
    if (dm_is_collapsed(at)) {
        return;
    }
    uint32_t c = at[0] < at[1] && at[0] < at[2] ? 0 : at[1] < at[2] ? 1 : 2;
    const uint32_t key[3] = {at[c], at[(c + 1) % 3], at[(c + 2) % 3]};
    size_t slot = (size_t)(dm_hash_of_three(key) >> 32) & mask;
    while (table[slot].vertices[1] && memcmp(table[slot].vertices, key, sizeof key) != 0) {
        slot = (slot + 1) & mask;
    }
    memcpy(table[slot].vertices, key, sizeof key);
    table[slot].count += count;
}

static void add_rewired_vertex(const dm_watching *watching, uint32_t vertex) {
    const dm_shading *pass = watching->pass;
    if (vertex < pass->view.vertex_count) {
        dm_bitset_add_one(&watching->watch->stale, vertex);
        dm_bitset_add_one(&pass->surface->disturbed, vertex);
    } else if (pass->welds) {
        float buffer[64 * 3];
        const dynmesh_range lost = {vertex - pass->view.vertex_count, 1};
        dynmesh__add_welded_to(pass, dynmesh__view_positions(&watching->base, lost, buffer),
                               &watching->watch->stale);
    }
}

// A triangle that has the base's indices is another triangle if one of its vertices is another.
static bool list_renamed_triangles(const dm_shading *pass, const dm_view *base) {
    const dm_bitset *renamed = &pass->normals->renamed;
    DM_EACH_MEMBER(vertex, renamed, pass->view.vertex_count) {
        DM_EACH_CORNER(corner, &pass->surface->lists, vertex.at) {
            uint32_t at[3];
            dm_view_triangle(&pass->view, corner / 3, at);
            uint32_t first = dm_bitset_has(renamed, at[0])   ? 0
                             : dm_bitset_has(renamed, at[1]) ? 1
                                                             : 2;
            if (first == corner % 3 && !dm_is_rewired(&pass->view, base, corner / 3) &&
                !dm_list_add(pass->allocator, &pass->normals->rewired, corner / 3)) {
                return false;
            }
        }
    }
    return true;
}

bool dynmesh__compare_numbers(const dm_watching *watching) {
    const dm_shading *pass = watching->pass;
    const dm_view *view = &pass->view;
    const dm_view *base = &watching->base;
    dynmesh_normals *normals = pass->normals;
    normals->rewired.count = normals->places.count = 0;
    dynmesh__bitset_clear(&normals->renamed);
    if (!view->snapshot || !view->layout->index_format || (pass->all && !pass->seams)) {
        return true;
    }
    uint32_t common = dm_min(view->triangle_count, base->triangle_count);
    DM_EACH_EDITED(change, view->edit, DYNMESH_INDICES, common) {
        for (uint32_t at = change.rows.first; at < dm_range_end(change.rows); at++) {
            if (dm_is_rewired(view, base, at) &&
                !dm_list_add(pass->allocator, &normals->rewired, at)) {
                return false;
            }
        }
    }
    // What unshaded commits owe is known by number. A renumbered vertex must then count as moved,
    // or its debt would be lost.
    if ((normals->rewired.count == 0 && view->triangle_count == base->triangle_count) ||
        view->snapshot->shaded_version != view->snapshot->version) {
        return true;
    }
    return dynmesh__find_renames(pass, base) && list_renamed_triangles(pass, base);
}

// A triangle that has only changed its place in the array is no change, so the old ones and the new
// ones are set against each other.
bool dynmesh__find_rewired(const dm_watching *watching) {
    const dm_shading *pass = watching->pass;
    const dm_view *view = &pass->view;
    const dm_view *base = &watching->base;
    uint32_t common = dm_min(view->triangle_count, base->triangle_count);
    uint32_t end = dm_max(view->triangle_count, base->triangle_count);
    const dm_list *rewired = &pass->normals->rewired;
    size_t entries = end - common + 2 * rewired->count;
    if (entries == 0) {
        return true;
    }
    size_t size = dm_table_size_for(entries);
    dm_tally *table = dm_list_renew(pass->allocator, &pass->normals->hashed, sizeof *table, size);
    if (!table) {
        return false;
    }
    memset(table, 0, size * sizeof *table);
    for (size_t i = 0; i < rewired->count; i++) {
        uint32_t at = ((const uint32_t *)rewired->items)[i];
        tally_triangle(watching, table, size - 1, at, 1);
        tally_triangle(watching, table, size - 1, at, -1);
    }
    for (uint32_t at = common; at < end; at++) {
        tally_triangle(watching, table, size - 1, at, 1);
        tally_triangle(watching, table, size - 1, at, -1);
    }
    for (const dm_tally *tally = table; tally < table + size; tally++) {
        for (uint32_t c = 0; c < 3 && tally->count; c++) {
            add_rewired_vertex(watching, tally->vertices[c]);
        }
    }
    const dm_origin *origins = pass->normals->origins.items;
    for (size_t i = 0; i < pass->normals->origins.count; i++) {
        if (origins[i].copy < view->vertex_count &&
            dm_bitset_has(&watching->watch->stale, origins[i].source)) {
            dm_bitset_add_one(&watching->watch->stale, origins[i].copy);
        }
    }
    return true;
}
