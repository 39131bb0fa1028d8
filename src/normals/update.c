// One call from top to bottom: check, find what is stale, then relight it.
#include "normals.h"

// ---- Making and destroying ---------------------------------------------------------------------

static dynmesh_status check_option(const float *value, const char *name, dynmesh_error *error) {
    if (!dm_is_finite(value) || *value < 0) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is %g: it must be finite, and not negative",
                       name, (double)*value);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_normals_create(const dynmesh_normals_desc *desc, dynmesh_normals **normals,
                                      dynmesh_error *error) {
    if (!normals) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "normals is NULL");
    }
    *normals = NULL;
    const dynmesh_normals_desc given = desc ? *desc : (dynmesh_normals_desc){0};
    dynmesh_allocator allocator;
    dynmesh_status status = DM_CHECK_RESERVED(&given, "dynmesh_normals_desc", error);
    status = status ? status : check_option(&given.weld_distance, "weld_distance", error);
    status = status ? status : check_option(&given.crease_angle, "crease_angle", error);
    status = status ? status : dynmesh__choose_allocator(&given.allocator, &allocator, error);
    if (status) {
        return status;
    }
    if (!given.crease && given.crease_angle > 0) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "crease_angle is set, but crease is not");
    }
    if (given.crease_angle > 3.1416F) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "crease_angle is %g, which is over pi: give it in radians",
                       (double)given.crease_angle);
    }
    dynmesh_normals *made = dm_allocate(&allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_normals");
    }
    *made = (dynmesh_normals){.surface.allocator = allocator, .desc = given};
    made->surface.welds.distance = given.weld_distance >= FLT_MIN ? given.weld_distance : 0;
    made->surface.notes_partings = given.weld || given.crease || given.weld_distance > 0;
    *normals = made;
    return dm_succeed(error);
}

void dynmesh_normals_destroy(dynmesh_normals *normals) {
    if (!normals) {
        return;
    }
    const dynmesh_allocator *allocator = &normals->surface.allocator;
    dm_list *lists[] = {&normals->sums,    &normals->members, &normals->wedges,  &normals->hashed,
                        &normals->splits,  &normals->moves,   &normals->origins, &normals->spokes,
                        &normals->rewired, &normals->places};
    for (size_t i = 0; i < sizeof lists / sizeof(dm_list *); i++) {
        dm_list_free(allocator, lists[i]);
    }
    dm_table_free(allocator, &normals->table);
    dm_free(allocator, normals->submeshes.spans, dm_submesh_map_size(&normals->submeshes));
    dynmesh__surface_free(&normals->surface);
    dm_free(allocator, normals, sizeof *normals);
}

dynmesh_surface *dynmesh_normals_surface(dynmesh_normals *normals) {
    return normals ? &normals->surface : NULL;
}

dynmesh_normals_counters dynmesh_normals_get_counters(const dynmesh_normals *normals) {
    if (!normals) {
        return (dynmesh_normals_counters){0};
    }
    dynmesh_normals_counters counters = normals->counters;
    counters.bytes_held =
        sizeof *normals - sizeof normals->surface +
        dynmesh_surface_get_counters(&normals->surface).bytes_held + normals->table.size +
        normals->sums.size + normals->members.size + normals->wedges.size + normals->hashed.size +
        normals->splits.size + normals->moves.size + normals->origins.size + normals->spokes.size +
        normals->rewired.size + normals->places.size + dm_submesh_map_size(&normals->submeshes);
    return counters;
}

// ---- Checking ----------------------------------------------------------------------------------

static bool can_hold_direction(dynmesh_type type) {
    return type <= DYNMESH_FLOAT16 || (type >= DYNMESH_SNORM8 && type <= DYNMESH_UNORM10);
}

// Tries it on a blank vertex, which answers for every position format, bit fields too.
static bool overlaps_position(const dynmesh_layout *layout, const dynmesh_attribute *attribute,
                              uint32_t components) {
    if (attribute->stream != layout->position.stream) {
        return false;
    }
    // A large bias or a small scale would round the difference away.
    dynmesh_layout unscaled = *layout;
    for (int c = 0; c < 3; c++) {
        unscaled.position.scale[c] = 1;
        unscaled.position.bias[c] = 0;
    }
    uint32_t vertex[DYNMESH_MAX_STRIDE / 4];
    float before[3];
    float after[3];
    memset(vertex, 0, layout->strides[attribute->stream]);
    dynmesh_decode_positions(&unscaled, vertex, 0, 1, before);
    uint32_t size = dynmesh__attribute_size(attribute);
    if (attribute->type == DYNMESH_SNORM10 || attribute->type == DYNMESH_UNORM10) {
        vertex[attribute->offset / 4] = UINT32_MAX >> (components == 3 ? 2 : 0);
    } else {
        memset((unsigned char *)vertex + attribute->offset, 0xFF,
               (size_t)size / attribute->components * components);
    }
    dynmesh_decode_positions(&unscaled, vertex, 0, 1, after);
    return !dm_same_bits(before, after);
}

static dynmesh_status find_direction(const dynmesh_layout *layout, dynmesh_semantic semantic,
                                     const dynmesh_attribute **found, dynmesh_error *error) {
    bool normal = semantic == DYNMESH_NORMAL;
    const char *name = normal ? "normal" : "tangent";
    uint32_t number = dynmesh_find_attribute(layout, semantic, 0);
    if (number == DYNMESH_NONE) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "the layout has no %s attribute",
                       normal ? "DYNMESH_NORMAL" : "DYNMESH_TANGENT");
    }
    const dynmesh_attribute *attribute = *found = &layout->attributes[number];
    if (attribute->components < (normal ? 3 : 4) || !can_hold_direction(attribute->type)) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT,
                       "attribute %u cannot hold a %s: it needs %s components of a FLOAT, SNORM or "
                       "UNORM type",
                       number, name, normal ? "3 or 4" : "4");
    }
    if (overlaps_position(layout, attribute, normal ? 3 : 4)) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT,
                       "attribute %u, the %s, overlaps the position: set its offset or stream",
                       number, name);
    }
    return DYNMESH_OK;
}

static bool attributes_overlap(const dynmesh_attribute *a, const dynmesh_attribute *b) {
    return a->stream == b->stream && a->offset < b->offset + dynmesh__attribute_size(b) &&
           b->offset < a->offset + dynmesh__attribute_size(a);
}

static dynmesh_status find_attributes(dm_shading *pass, const dynmesh_layout *layout) {
    dynmesh_error *error = pass->error;
    if (dynmesh__need_triangles(layout, "normals need", error) ||
        find_direction(layout, DYNMESH_NORMAL, &pass->normal, error)) {
        return DYNMESH_BAD_LAYOUT;
    }
    if (!pass->normals->desc.tangents) {
        return DYNMESH_OK;
    }
    uint32_t texcoord = dynmesh_find_attribute(layout, DYNMESH_TEXCOORD, 0);
    if (texcoord == DYNMESH_NONE || layout->attributes[texcoord].components < 2) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT,
                       "tangents need texture coordinates, and the layout has no DYNMESH_TEXCOORD "
                       "attribute of 2 or more components");
    }
    pass->texcoord = &layout->attributes[texcoord];
    if (find_direction(layout, DYNMESH_TANGENT, &pass->tangent, error)) {
        return DYNMESH_BAD_LAYOUT;
    }
    if (attributes_overlap(pass->tangent, pass->normal) ||
        attributes_overlap(pass->tangent, pass->texcoord)) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT,
                       "the tangent overlaps the normal or the texture coordinates: set its offset "
                       "or stream");
    }
    return DYNMESH_OK;
}

static dynmesh_status check_border(const dynmesh_border *border, dynmesh_error *error) {
    if (border->triangle_count > DYNMESH_MAX_COUNT / 9) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE,
                       "%u border triangles are more than the limit of %u", border->triangle_count,
                       DYNMESH_MAX_COUNT / 9);
    }
    if (border->triangle_count && !border->corners) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the pointer to %u border triangles is NULL",
                       border->triangle_count);
    }
    for (uint32_t at = 0; at < border->triangle_count * 9; at++) {
        if (!dm_is_finite(&border->corners[at])) {
            return DM_FAIL_AT(error, DYNMESH_BAD_POSITION, DYNMESH_NONE, at / 9,
                              "border triangle %u has a corner that is not finite", at / 9);
        }
    }
    return DM_CHECK_RESERVED(border, "dynmesh_border", error);
}

// ---- What the surface must keep ----------------------------------------------------------------

// Whether every triangle that can be read faces this way, to about a degree.
static bool is_flat_towards(const dm_view *view, dm_d3 normal) {
    const dynmesh_layout *layout = view->layout;
    for (uint32_t triangle = 0; triangle < view->triangle_count; triangle++) {
        uint32_t vertices[3];
        dm_d3 points[3];
        dm_view_triangle(view, triangle, vertices);
        for (uint32_t c = 0; c < 3; c++) {
            float xyz[3];
            dynmesh_decode_positions(layout, view->streams[layout->position.stream],
                                     dm_min(vertices[c], view->vertex_count - 1), 1, xyz);
            points[c] = dm_d3_load(xyz);
        }
        const dm_d3 face = dm_d3_unit(dm_d3_face(points[0], points[1], points[2]));
        if (dm_d3_square(face) > 0 && dm_d3_dot(face, normal) < 0.9998) {
            return false;
        }
    }
    return true;
}

static bool has_placeholders(const dm_shading *pass) {
    const dm_view base =
        pass->view.snapshot ? dynmesh__view_of_snapshot(pass->view.snapshot) : pass->view;
    float first[4];
    float value[4];
    // Zeros are looked up in the base, so it is the base's normals that then count.
    const dm_view *view = &pass->view;
    if (base.vertex_count && !dynmesh__read_direction(view, pass->normal, 0, first)) {
        view = &base;
    }
    bool zero = !dynmesh__read_direction(view, pass->normal, 0, first);
    for (uint32_t vertex = 1; vertex < view->vertex_count; vertex++) {
        (void)dynmesh__read_direction(view, pass->normal, vertex, value);
        if (!dm_same_bits(value, first)) {
            return false;
        }
    }
    return zero ||
           !is_flat_towards(base.vertex_count ? &base : view, dm_d3_unit(dm_d3_load(first)));
}

// Looking for copies costs every edit, so it needs a sign of them.
static bool may_have_seams(const dm_shading *pass) {
    const dynmesh_layout *layout = pass->view.layout;
    uint32_t submeshes;
    (void)dynmesh_edit_read_submeshes(pass->view.edit, &submeshes);
    return layout->index_format && pass->view.vertex_count &&
           (submeshes > 1 || dm_looks_unmerged(&pass->view) ||
            dynmesh_find_attribute(layout, DYNMESH_TEXCOORD, 0) != DYNMESH_NONE) &&
           !(pass->all && has_placeholders(pass));
}

static uint32_t parts_needed(const dm_shading *pass) {
    if (pass->welds || pass->seams || pass->tangent || pass->border.triangle_count) {
        return DM_KEEP_LISTS | DM_KEEP_WELDS;
    }
    return (pass->view.snapshot || pass->normals->desc.by_angle ? DM_KEEP_LISTS : 0U) |
           (dm_has_plain_positions(pass->view.layout) ? 0U : DM_KEEP_POINTS);
}

// ---- The call ----------------------------------------------------------------------------------

// Appends the planned copies, which count as recomputed.
static dynmesh_status finish_attribute(dm_shading *pass, const dynmesh_attribute *attribute,
                                       dm_watch *watch) {
    uint32_t before = pass->view.vertex_count;
    dynmesh_status status = dynmesh__apply_splits(pass, attribute);
    status = status ? status : dynmesh__make_room_to_shade(pass);
    if (!status) {
        dm_bitset_add_between(&watch->stale, before, pass->view.vertex_count);
    }
    return status;
}

static dynmesh_status shade_normals(dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    dm_watch *watch = &normals->watches[DM_POSITIONS_AND_NORMALS];
    uint32_t count = pass->view.vertex_count;
    if (pass->border.triangle_count && !dynmesh__index_border(pass)) {
        return DM_SHADING_OUT_OF_MEMORY(pass);
    }
    dm_bitset_add_all(&watch->stale, &normals->rim, count);
    dm_bitset_add_all(&watch->stale, &normals->old_rim, count);
    dynmesh__bitset_clear(&normals->handled);
    dynmesh_status status = DYNMESH_OK;
    if (pass->welds || pass->seams || pass->border.triangle_count) {
        status = dynmesh__shade_shared(pass);
    }
    status = status ? status : dynmesh__shade_lone(pass);
    uint32_t recomputed = dm_bitset_count(&watch->stale, count);
    normals->counters.vertices_recomputed += recomputed;
    normals->counters.whole_passes += recomputed == count;
    return status ? status : finish_attribute(pass, pass->normal, watch);
}

static dynmesh_status shade_edit(dm_shading *pass) {
    dynmesh_normals *normals = pass->normals;
    normals->splits.count = normals->moves.count = 0;
    pass->welds = normals->surface.notes_partings;
    pass->seams = !pass->welds && may_have_seams(pass);
    dynmesh_status status = dynmesh__find_stale(pass, parts_needed(pass));
    status = status ? status : shade_normals(pass);
    if (!status && pass->tangent) {
        dm_watch *watch = &normals->watches[DM_TEXCOORDS_AND_TANGENTS];
        status = dynmesh__shade_tangents(pass);
        status = status ? status : finish_attribute(pass, pass->tangent, watch);
    }
    return status;
}

static dynmesh_status update_normals(dynmesh_normals *normals, dynmesh_edit *edit,
                                     const dynmesh_border *border, bool all, dynmesh_error *error) {
    if (!normals || !edit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", normals ? "edit" : "normals");
    }
    const dynmesh_snapshot *base = dynmesh_edit_base(edit);
    dm_shading pass = {.normals = normals,
                       .surface = &normals->surface,
                       .allocator = &normals->surface.allocator,
                       .border = border ? *border : (dynmesh_border){0},
                       .all = all || !base,
                       .error = error};
    dynmesh_status status = find_attributes(&pass, dynmesh_edit_layout(edit));
    status = status ? status : check_border(&pass.border, error);
    status = status ? status : dynmesh__view_of_edit(edit, &pass.view, error);
    if (status) {
        return status;
    }
    bool first_call = base && normals->counters.vertices_recomputed == 0;
    normals->origins.count = dynmesh_edit_id(edit) == normals->edit_id ? normals->origins.count : 0;
    status = shade_edit(&pass);
    normals->edit_id = dynmesh_edit_id(edit);
    // A mesh that is lit whole once, and then only in part, has no more use for the sums.
    if (first_call) {
        dm_list_free(pass.allocator, &normals->sums);
    }
    normals->mesh_id = base && !status ? base->mesh_id : 0;
    normals->version = base ? base->version : DYNMESH_NO_VERSION;
    normals->surface_builds = normals->surface.counters.builds;
    if (status) {
        return status;
    }
    (void)dynmesh_edit_mark_shaded(edit);
    return dm_succeed(error);
}

dynmesh_status dynmesh_normals_update(dynmesh_normals *normals, dynmesh_edit *edit,
                                      const dynmesh_border *border, dynmesh_error *error) {
    return update_normals(normals, edit, border, false, error);
}

dynmesh_status dynmesh_normals_recompute(dynmesh_normals *normals, dynmesh_edit *edit,
                                         const dynmesh_border *border, dynmesh_error *error) {
    return update_normals(normals, edit, border, true, error);
}
