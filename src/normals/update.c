// One call from top to bottom: check the edit, choose a whole or a local pass, follow and shade.
#include "cache.h"

static dynmesh_status normals_find_attribute(dm_normals_pass *pass) {
    const dynmesh_layout *layout = pass->layout;
    if (layout->primitive != DYNMESH_TRIANGLES) {
        return DM_FAIL(pass->error, DYNMESH_BAD_LAYOUT, "normals need triangles, not %s",
                       layout->primitive == DYNMESH_LINES ? "lines" : "points");
    }
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES && layout->attributes[i].semantic; i++) {
        if (layout->attributes[i].semantic != DYNMESH_NORMAL) {
            continue;
        }
        pass->attribute = &layout->attributes[i];
        if (!dynmesh__normals_can_store(pass->attribute)) {
            return DM_FAIL(pass->error, DYNMESH_BAD_LAYOUT,
                           "attribute %u cannot hold a normal: it needs 3 or 4 components of a "
                           "FLOAT, SNORM or UNORM type",
                           i);
        }
        if (dynmesh__normals_overlap_positions(pass)) {
            return DM_FAIL(
                pass->error, DYNMESH_BAD_LAYOUT,
                "attribute %u, the normal, overlaps the position: set its offset or stream", i);
        }
        return DYNMESH_OK;
    }
    return DM_FAIL(pass->error, DYNMESH_BAD_LAYOUT, "the layout has no DYNMESH_NORMAL attribute");
}

// Preparing a spoiled edit does nothing but report its first error.
static dynmesh_status normals_report_spoiled(const dm_normals_pass *pass) {
    return dynmesh_edit_prepare(pass->edit, pass->error);
}

static dynmesh_status normals_read_edit(dm_normals_pass *pass) {
    dynmesh_edit *edit = pass->edit;
    uint32_t count = dynmesh_edit_vertex_count(edit);
    uint32_t index_count = dynmesh_edit_index_count(edit);
    pass->positions = dynmesh_edit_read_vertices(edit, pass->layout->position.stream, 0, count);
    pass->normals = dynmesh_edit_read_vertices(edit, pass->attribute->stream, 0, count);
    pass->indices = dynmesh_edit_read_indices(edit, 0, index_count);
    if (!pass->positions || !pass->normals || !pass->indices) {
        return normals_report_spoiled(pass);
    }
    bool indexed = pass->layout->index_format != DYNMESH_INDEX_NONE;
    uint32_t corners = indexed ? index_count : count;
    pass->normals += count ? pass->attribute->offset : 0;
    pass->vertex_count = count;
    pass->triangle_count = corners / 3;
    if (corners % 3) {
        return DM_FAIL_AT(pass->error, DYNMESH_BAD_COUNT, indexed ? DYNMESH_INDICES : 0,
                          corners - corners % 3,
                          "%u %s do not make whole triangles: the count must be a multiple of 3",
                          corners, indexed ? "indices" : "vertices");
    }
    return DYNMESH_OK;
}

static dynmesh_status normals_check_border(const dynmesh_border *border, dynmesh_error *error) {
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

// ---- Suspects ----------------------------------------------------------------------------------

static void normals_suspect(dynmesh_normals *cache, const dm_normals_pass *pass, uint32_t array,
                            dynmesh_range range) {
    uint32_t end = range.first + range.count;
    if (array == DYNMESH_INDICES) {
        dm_pick_between(&cache->suspect_triangles, range.first / 3,
                        dm_min((end + 2) / 3, pass->triangle_count));
    } else {
        dm_pick_between(&cache->suspect_vertices, range.first, dm_min(end, pass->vertex_count));
    }
}

// Suspects what the edit has changed and, given its base, what commits have since the last call.
static void normals_suspect_changes(dynmesh_normals *cache, const dm_normals_pass *pass,
                                    const dynmesh_snapshot *base) {
    const uint32_t arrays[] = {DYNMESH_INDICES, pass->layout->position.stream,
                               pass->attribute->stream};
    for (int i = 0; i < (arrays[1] == arrays[2] ? 2 : 3); i++) {
        for (dynmesh_range r = {0, 0}; dynmesh_edit_next_change(pass->edit, arrays[i], &r);) {
            normals_suspect(cache, pass, arrays[i], r);
        }
        for (dynmesh_range r = {0, 0};
             base && dynmesh_next_change(base, arrays[i], cache->version, &r);) {
            normals_suspect(cache, pass, arrays[i], r);
        }
    }
}

// Past half of a large array, finding what is affected costs more than recomputing everything.
static bool normals_mostly_changed(const dynmesh_edit *edit, uint32_t array, uint32_t count) {
    uint32_t changed = 0;
    for (dynmesh_range r = {0, 0}; dynmesh_edit_next_change(edit, array, &r);) {
        changed += r.count;
    }
    return changed > 4096 && changed > count / 2;
}

static bool normals_can_follow(const dynmesh_normals *cache, const dm_normals_pass *pass) {
    const dynmesh_snapshot *base = dynmesh_edit_base(pass->edit);
    return base && base->mesh_id == cache->mesh_id &&
           pass->layout->index_format == cache->index_format && dynmesh__normals_fit(cache, pass) &&
           !normals_mostly_changed(pass->edit, pass->layout->position.stream, pass->vertex_count) &&
           !normals_mostly_changed(pass->edit, DYNMESH_INDICES, pass->triangle_count * 3);
}

// ---- The call ----------------------------------------------------------------------------------

static bool normals_make_border_room(dynmesh_normals *cache, const dynmesh_border *border) {
    if (border->triangle_count) {
        dm_place *grown =
            dynmesh__grow(&cache->allocator, cache->border, sizeof(dm_place),
                          (size_t)border->triangle_count * 3, &cache->border_capacity);
        if (!grown) {
            return false;
        }
        cache->border = grown;
    }
    return true;
}

static dynmesh_status normals_run(dynmesh_normals *cache, const dm_normals_pass *pass, bool whole) {
    if (!normals_make_border_room(cache, &pass->border) ||
        (whole && !dynmesh__normals_make_room(cache, pass))) {
        return DM_FAIL(pass->error, DYNMESH_OUT_OF_MEMORY,
                       "out of memory for the normals of %u vertices and %u triangles",
                       pass->vertex_count, pass->triangle_count);
    }
    dm_picks_clear(&cache->moved_vertices);
    dm_picks_clear(&cache->led_vertices);
    dm_picks_clear(&cache->stale_vertices);
    dm_picks_clear(&cache->stale_triangles);
    if (!whole) {
        normals_suspect_changes(cache, pass, dynmesh_edit_base(pass->edit));
        dm_pick_between(&cache->suspect_vertices, cache->vertex_count, pass->vertex_count);
        dm_pick_between(&cache->suspect_triangles, cache->triangle_count, pass->triangle_count);
    }
    dynmesh_status status =
        whole ? dynmesh__normals_follow_all(cache, pass) : dynmesh__normals_follow(cache, pass);
    if (status) {
        return status;
    }
    cache->counters.whole_passes += whole;
    return dynmesh__normals_shade(cache, pass) ? DYNMESH_OK : normals_report_spoiled(pass);
}

static void normals_remember(dynmesh_normals *cache, const dm_normals_pass *pass) {
    const dynmesh_snapshot *base = dynmesh_edit_base(pass->edit);
    cache->mesh_id = base ? base->mesh_id : 0;
    cache->version = base ? base->version : DYNMESH_NO_VERSION;
    cache->index_format = pass->layout->index_format;
    cache->vertex_count = pass->vertex_count;
    cache->triangle_count = pass->triangle_count;
    dm_picks_clear(&cache->suspect_vertices);
    dm_picks_clear(&cache->suspect_triangles);
    normals_suspect_changes(cache, pass, NULL);
}

static dynmesh_status normals_update(dynmesh_normals *cache, dynmesh_edit *edit,
                                     const dynmesh_border *border, bool whole,
                                     dynmesh_error *error) {
    if (!cache || !edit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", cache ? "edit" : "normals");
    }
    dm_normals_pass pass = {.edit = edit,
                            .layout = dynmesh_edit_layout(edit),
                            .border = border ? *border : (dynmesh_border){0},
                            .error = error};
    dynmesh_status status = normals_find_attribute(&pass);
    status = status ? status : normals_check_border(&pass.border, error);
    status = status ? status : normals_read_edit(&pass);
    if (status) {
        return status;
    }
    status = normals_run(cache, &pass, whole || !normals_can_follow(cache, &pass));
    if (status) {
        // The copy may be half updated, so nothing of it is trusted again.
        cache->mesh_id = 0;
        cache->linked = cache->placed = false;
        return status;
    }
    normals_remember(cache, &pass);
    return dm_succeed(error);
}

dynmesh_status dynmesh_normals_update(dynmesh_normals *normals, dynmesh_edit *edit,
                                      const dynmesh_border *border, dynmesh_error *error) {
    return normals_update(normals, edit, border, false, error);
}

dynmesh_status dynmesh_normals_recompute(dynmesh_normals *normals, dynmesh_edit *edit,
                                         const dynmesh_border *border, dynmesh_error *error) {
    return normals_update(normals, edit, border, true, error);
}
