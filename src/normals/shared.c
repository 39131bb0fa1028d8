// The normals that vertices share: across seams, through welds, and with the border.
#include "../base/sort.h"
#include "normals.h"

// Exporters round the two sides of a seam separately.
#define DM_SEAM_TOLERANCE 1e-4

static bool vertex_is_lower(const void *a, const void *b) {
    return *(const uint32_t *)a < *(const uint32_t *)b;
}

static dm_bitset *stale_normals(const dm_shading *pass) {
    return &pass->normals->watches[DM_POSITIONS_AND_NORMALS].stale;
}

static dynmesh_status write_shared(const dm_shading *pass, uint32_t vertex, dm_d3 sum) {
    float normal[4];
    dynmesh__normal_of_sum(sum, normal);
    dm_bitset_add_one(stale_normals(pass), vertex);
    dm_bitset_add_one(&pass->normals->handled, vertex);
    return dynmesh__write_direction(pass, pass->normal, vertex, normal);
}

static dm_d3 border_at(const dm_shading *pass, uint32_t vertex) {
    return dynmesh__sum_border(pass, dm_surface_point(pass->surface, vertex), (dm_d3){{0}}, -2);
}

// ---- Welds -------------------------------------------------------------------------------------

static dynmesh_status shade_welded(const dm_shading *pass, uint32_t vertex) {
    const dm_welds *welds = &pass->surface->welds;
    dm_list *members = &pass->normals->members;
    members->count = 0;
    for (dm_near_walk nearby = {.point = welds->points[vertex]};
         dynmesh__next_near(welds, &nearby);) {
        if (!dm_list_add(pass->allocator, members, nearby.vertex)) {
            return DM_SHADING_OUT_OF_MEMORY(pass);
        }
    }
    dynmesh__sort(members->items, members->count, sizeof(uint32_t), vertex_is_lower);
    if (pass->normals->desc.crease) {
        return dynmesh__shade_creased(pass, vertex);
    }
    if (members->count == 1 && !(dm_d3_square(border_at(pass, vertex)) > 0)) {
        return DYNMESH_OK;
    }
    dm_d3 sum = border_at(pass, vertex);
    for (size_t i = 0; i < members->count; i++) {
        sum = dm_d3_add(sum, dynmesh__sum_vertex(pass, ((const uint32_t *)members->items)[i]));
    }
    DM_EACH_COPY(copy, welds, vertex) {
        if (write_shared(pass, copy, sum)) {
            return dynmesh_edit_status(pass->view.edit, NULL);
        }
    }
    return DYNMESH_OK;
}

// ---- Seams -------------------------------------------------------------------------------------

typedef struct dm_seam_side {
    uint32_t vertex;
    uint32_t submesh;
    double order; // equal normals are next to each other in this
    dm_d3 normal;
} dm_seam_side;

static bool side_comes_before(const void *left, const void *right) {
    const dm_seam_side *a = left;
    const dm_seam_side *b = right;
    return a->order != b->order ? a->order < b->order : a->vertex < b->vertex;
}

static bool side_has_lower_submesh(const void *left, const void *right) {
    const dm_seam_side *a = left;
    const dm_seam_side *b = right;
    return a->submesh != b->submesh ? a->submesh < b->submesh : a->vertex < b->vertex;
}

static bool has_base_triangles(const dm_shading *pass) {
    return !dynmesh_edit_next_change(pass->view.edit, DYNMESH_INDICES, &(dynmesh_range){0, 0});
}

// The normal that the mesh gave a vertex. An edit that overwrites whole vertices may have left it
// zero, and an earlier call may have lit it while its copies were elsewhere.
static bool read_side(const dm_shading *pass, uint32_t vertex, dm_seam_side *side) {
    const dynmesh_snapshot *base = pass->view.snapshot;
    float value[4];
    bool known = dynmesh__read_direction(&pass->view, pass->normal, vertex, value);
    uint32_t old = dynmesh__number_in_base(pass, vertex);
    if (old != DYNMESH_NONE &&
        (!known || (dm_bitset_has(&pass->normals->relit, vertex) && has_base_triangles(pass)))) {
        const dm_view before = dynmesh__view_of_snapshot(base);
        known = dynmesh__read_direction(&before, pass->normal, old, value);
    }
    if (!known || !dm_is_finite(value) || !dm_is_finite(value + 1) || !dm_is_finite(value + 2)) {
        return false;
    }
    const dm_d3 normal = dm_d3_load(value);
    *side = (dm_seam_side){vertex, 0, dm_d3_dot(normal, (dm_d3){{0.53, 0.67, 0.52}}), normal};
    return true;
}

// A zero tangent is yet to be computed.
static bool tangents_differ(const float *a, const float *b) {
    const dm_d3 both[] = {dm_d3_load(a), dm_d3_load(b)};
    return dm_d3_square(both[0]) > 0 && dm_d3_square(both[1]) > 0 &&
           (a[3] * b[3] < 0 ||
            dm_d3_square(dm_d3_sub(both[0], both[1])) > DM_SEAM_TOLERANCE * DM_SEAM_TOLERANCE);
}

static bool differ_in_mapping(const dm_view *view, uint32_t a, uint32_t b) {
    const dynmesh_attribute *attribute = view->layout->attributes;
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES && attribute->semantic; i++, attribute++) {
        if (attribute->semantic != DYNMESH_TEXCOORD && attribute->semantic != DYNMESH_TANGENT) {
            continue;
        }
        float x[4];
        float y[4];
        dynmesh__decode_attribute(attribute, dm_view_vertex(view, attribute->stream, a), x);
        dynmesh__decode_attribute(attribute, dm_view_vertex(view, attribute->stream, b), y);
        if (attribute->semantic == DYNMESH_TANGENT
                ? tangents_differ(x, y)
                : x[0] != y[0] || x[1] != y[1] || x[2] != y[2] || x[3] != y[3]) {
            return true;
        }
    }
    return false;
}

// The direction of a vertex's own triangles: as they were in the base, if its normal is the base's.
// A rewired triangle is taken as it is, since its vertices may be new ones in old places.
static dm_d3 own_direction(const dm_shading *pass, const dm_seam_side *side) {
    uint32_t old = dynmesh__number_in_base(pass, side->vertex);
    bool as_it_was = old != DYNMESH_NONE;
    const dm_view base = as_it_was ? dynmesh__view_of_snapshot(pass->view.snapshot) : pass->view;
    if (as_it_was) {
        float value[4];
        (void)dynmesh__read_direction(&base, pass->normal, old, value);
        as_it_was = dm_d3_square(dm_d3_sub(dm_d3_load(value), side->normal)) == 0;
    }
    dm_d3 sum = {{0, 0, 0}};
    DM_EACH_CORNER(corner, &pass->surface->lists, side->vertex) {
        uint32_t vertices[3];
        dm_d3 points[3];
        dm_wedge_at(pass, corner, vertices, points);
        bool kept = as_it_was && !dm_is_rewired(&pass->view, &base, corner / 3);
        for (uint32_t c = 0; c < 3 && kept; c++) {
            const dynmesh_range row = {dynmesh__number_in_base(pass, vertices[c]), 1};
            float buffer[64 * 3];
            if (row.first != DYNMESH_NONE) {
                points[c] = dm_d3_load(dynmesh__view_positions(&base, row, buffer));
            }
        }
        sum = dm_d3_add(sum, dm_weighted_normal(pass, points));
    }
    return dm_d3_unit(sum);
}

// Flat shading gives each vertex its own triangles' normal. If most have another, yet one that
// suits them, they are a smooth vertex that an importer did not merge. Stale normals show nothing.
static bool is_unmerged(const dm_shading *pass, const dm_seam_side *sides, size_t count) {
    const dynmesh_snapshot *base = pass->view.snapshot;
    bool coarse = pass->normal->type == DYNMESH_SNORM8 || pass->normal->type == DYNMESH_UNORM8;
    double flat = coarse ? 0.9998 : 0.99999; // 1.1 and 0.25 degrees
    size_t smooth = 0;
    for (size_t i = 0; i < count; i++) {
        if (base && base->shaded_version != base->version &&
            dm_bitset_has(&pass->normals->watches[DM_POSITIONS_AND_NORMALS].owed,
                          sides[i].vertex)) {
            return false;
        }
        double cosine = dm_d3_dot(own_direction(pass, &sides[i]), dm_d3_unit(sides[i].normal));
        smooth += cosine > 0.2 && cosine < flat;
    }
    return 2 * smooth > count;
}

static bool map_edit_submeshes(const dm_shading *pass) {
    dm_submesh_map *map = &pass->normals->submeshes;
    const dynmesh_snapshot *base = pass->view.snapshot;
    uint32_t count;
    const dynmesh_submesh *submeshes = dynmesh_edit_read_submeshes(pass->view.edit, &count);
    const dynmesh_snapshot *owner =
        base && base->submeshes == submeshes && base->submesh_count == count ? base : NULL;
    if (owner && dm_maps_submeshes_of(map, owner)) {
        return true;
    }
    if (!dynmesh__reserve_submesh_map(pass->allocator, map, submeshes, count)) {
        return false;
    }
    dynmesh__fill_submesh_map(map, submeshes, count, owner);
    return true;
}

// Whether vertices with one normal were split for some other reason than to shade them flat.
static bool is_seam(const dm_shading *pass, dm_seam_side *sides, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (differ_in_mapping(&pass->view, sides[0].vertex, sides[i].vertex)) {
            return true;
        }
    }
    if (count > 1 && dm_looks_unmerged(&pass->view) && is_unmerged(pass, sides, count)) {
        return true;
    }
    uint32_t submesh_count;
    (void)dynmesh_edit_read_submeshes(pass->view.edit, &submesh_count);
    if (count < 2 || count > submesh_count) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t triangle = pass->surface->lists.first[sides[i].vertex] / 3;
        sides[i].submesh = dynmesh__find_submesh(&pass->normals->submeshes, triangle);
    }
    dynmesh__sort(sides, count, sizeof *sides, side_has_lower_submesh);
    for (size_t i = 1; i < count; i++) {
        if (sides[i].submesh == sides[i - 1].submesh) {
            return false;
        }
    }
    return true;
}

// Moves the sides that have the first one's normal up to it, keeping all in order, and counts them.
static size_t take_equal_sides(dm_seam_side *sides, size_t count) {
    size_t equal = 1;
    for (size_t i = 1; i < count && sides[i].order <= sides[0].order + DM_SEAM_TOLERANCE; i++) {
        const dm_seam_side side = sides[i];
        if (dm_d3_square(dm_d3_sub(side.normal, sides[0].normal)) <=
            DM_SEAM_TOLERANCE * DM_SEAM_TOLERANCE) {
            memmove(sides + equal + 1, sides + equal, (i - equal) * sizeof side);
            sides[equal++] = side;
        }
    }
    return equal;
}

static dynmesh_status shade_seam(const dm_shading *pass, dm_seam_side *sides, size_t count) {
    bool stale = false;
    for (size_t i = 0; i < count; i++) {
        stale = stale || dm_bitset_has(stale_normals(pass), sides[i].vertex);
    }
    if (!stale || !is_seam(pass, sides, count)) {
        return DYNMESH_OK;
    }
    // The order of their old normals must not decide how the new one rounds.
    for (size_t i = 0; i < count; i++) {
        sides[i].order = 0;
    }
    dynmesh__sort(sides, count, sizeof *sides, side_comes_before);
    dm_d3 sum = border_at(pass, sides[0].vertex);
    for (size_t i = 0; i < count; i++) {
        sum = dm_d3_add(sum, dynmesh__sum_vertex(pass, sides[i].vertex));
    }
    dynmesh_status status = DYNMESH_OK;
    for (size_t i = 0; i < count && !status; i++) {
        status = write_shared(pass, sides[i].vertex, sum);
    }
    return status;
}

static dynmesh_status shade_seams(const dm_shading *pass, uint32_t vertex) {
    dm_list *members = &pass->normals->members;
    members->count = 0;
    DM_EACH_COPY(copy, &pass->surface->welds, vertex) {
        dm_seam_side side;
        if (dm_has_corners(&pass->surface->lists, copy) && read_side(pass, copy, &side)) {
            dm_seam_side *added = dm_list_extend(pass->allocator, members, sizeof side, 1);
            if (!added) {
                return DM_SHADING_OUT_OF_MEMORY(pass);
            }
            *added = side;
        }
    }
    dm_seam_side *sides = members->items;
    dynmesh__sort(sides, members->count, sizeof *sides, side_comes_before);
    dynmesh_status status = DYNMESH_OK;
    for (size_t first = 0, equal = 0; first < members->count && !status; first += equal) {
        equal = take_equal_sides(sides + first, members->count - first);
        status = shade_seam(pass, sides + first, equal);
    }
    return status;
}

// ---- The whole ---------------------------------------------------------------------------------

// For the copies that share their normal with the border alone.
static dynmesh_status shade_rim(const dm_shading *pass, uint32_t vertex) {
    const dm_d3 border = border_at(pass, vertex);
    DM_EACH_COPY(copy, &pass->surface->welds, dm_d3_square(border) > 0 ? vertex : DYNMESH_NONE) {
        if (!dm_bitset_has(&pass->normals->handled, copy) &&
            write_shared(pass, copy, dm_d3_add(border, dynmesh__sum_vertex(pass, copy)))) {
            return dynmesh_edit_status(pass->view.edit, NULL);
        }
    }
    return DYNMESH_OK;
}

// Which copy stands for a position depends on the surface's past, and must not decide the order of
// the splits.
static void make_copies_stale(const dm_shading *pass) {
    dm_bitset *copies = &pass->normals->chosen;
    dynmesh__bitset_clear(copies);
    DM_EACH_MEMBER(stale, stale_normals(pass), pass->view.vertex_count) {
        if (!dm_bitset_has(copies, stale.at)) {
            DM_EACH_COPY(copy, &pass->surface->welds, stale.at) {
                dm_bitset_add_one(copies, copy);
            }
        }
    }
    dm_bitset_add_all(stale_normals(pass), copies, pass->view.vertex_count);
}

dynmesh_status dynmesh__shade_shared(dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    const dm_welds *welds = &pass->surface->welds;
    bool every_vertex = normals->desc.crease || welds->distance > 0;
    if (pass->seams && !map_edit_submeshes(pass)) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    if (normals->desc.crease) {
        make_copies_stale(pass);
    }
    dm_bitset *visited = &normals->chosen;
    dynmesh__bitset_clear(visited);
    dynmesh_status status = DYNMESH_OK;
    DM_EACH_MEMBER(stale, stale_normals(pass), status ? 0 : pass->view.vertex_count) {
        bool on_rim = dm_bitset_has(&normals->rim, stale.at);
        bool alone = welds->rings[stale.at].next == stale.at;
        if (status || (alone && !on_rim && !every_vertex) || dm_bitset_has(visited, stale.at)) {
            continue;
        }
        DM_EACH_COPY(copy, welds, stale.at) {
            dm_bitset_add_one(visited, copy);
        }
        if (pass->welds) {
            status = shade_welded(pass, stale.at);
        } else {
            status = pass->seams && !alone ? shade_seams(pass, stale.at) : DYNMESH_OK;
            status = status || !on_rim ? status : shade_rim(pass, stale.at);
        }
    }
    return status;
}
