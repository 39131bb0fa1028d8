// A carve from top to bottom: plan all of its triangles, and then put them in the edit.
#include "carve.h"

#include "../mesh/shaded.h"

// ---- Planning ----------------------------------------------------------------------------------

// Sorts the arcs that are left by region, in place of DM_ARCS, and leaves where each region's end.
static void group_arcs(dm_cutting *cut) {
    dm_region *regions = DM_ITEMS(cut, dm_region, DM_CARVE_REGIONS);
    uint32_t count = dm_cut_count(cut, DM_ARCS);
    dm_arc *unsorted = DM_ADD(cut, dm_arc, DM_ARCS, count);
    if (!unsorted) {
        return;
    }
    dm_arc *arcs = DM_ITEMS(cut, dm_arc, DM_ARCS);
    for (uint32_t i = 0; i < count; i++) {
        unsorted[i] = arcs[i];
        regions[arcs[i].region].end += arcs[i].from != arcs[i].to;
    }
    for (uint32_t i = 0, first = 0; i < dm_cut_count(cut, DM_CARVE_REGIONS); i++) {
        uint32_t size = regions[i].end;
        regions[i].end = first;
        first += size;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (unsorted[i].from != unsorted[i].to) {
            arcs[regions[unsorted[i].region].end++] = unsorted[i];
        }
    }
}

static void fill_regions(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    dm_cut_truncate(cut, DM_ARCS, 0);
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_ARC_MAP); i++) {
        const dm_entry *arc = &DM_ITEMS(cut, dm_entry, DM_ARC_MAP)[i];
        dynmesh__list_arcs(
            cut, arc, arc->key[0] < job->face_count && cut->caps.none ? 0 : (int32_t)arc->value);
    }
    dynmesh__straighten_arcs(job);
    group_arcs(cut);
    for (uint32_t i = 0, first = 0; i < dm_cut_count(cut, DM_CARVE_REGIONS) && !cut->failed; i++) {
        dm_region *region = &DM_ITEMS(cut, dm_region, DM_CARVE_REGIONS)[i];
        // The loop around such a hole did not close, and a wall in the hole would face backwards.
        cut->skips_stray_holes = job->open && i < job->face_count;
        dynmesh__fill_outline(cut, DM_ITEMS(cut, dm_arc, DM_ARCS) + first, region->end - first,
                              region->normal);
        first = region->end;
        region->end = dm_cut_count(cut, DM_FILLED);
    }
}

static dynmesh_status check_cut_reach(const dm_cutting *cut, dynmesh_error *cause) {
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_FILLED); i++) {
        const dm_site *site =
            &DM_ITEMS(cut, dm_site, DM_SITES)[DM_ITEMS(cut, uint32_t, DM_FILLED)[i]];
        if (site->clamped) {
            return DM_FAIL(cause, DYNMESH_BAD_POSITION,
                           "a wall would have a corner at (%g, %g, %g), which the layout's "
                           "positions cannot reach",
                           (double)site->raw[0], (double)site->raw[1], (double)site->raw[2]);
        }
    }
    return DYNMESH_OK;
}

// Leaves the triangles that go in DM_CARVE_CLIPPED, and the new ones in DM_FILLED.
static dynmesh_status plan_carve(dm_carving *job, dynmesh_error *cause) {
    dm_cutting *cut = &job->cut;
    dynmesh__find_edited(job);
    if (job->topology->surface->vertex_count == 0 || !dynmesh__build_polytope(job)) {
        return DYNMESH_OK;
    }
    dynmesh__clip_nearby(job);
    dm_walling walling = cut->failed ? DM_NOTHING_INSIDE : dynmesh__outline_walls(job);
    dm_region *walls = DM_ADD(cut, dm_region, DM_CARVE_REGIONS, job->face_count);
    if (!walls || walling != DM_WALLED) {
        dm_cut_truncate(cut, DM_CARVE_CLIPPED, 0);
        return !walls || walling == DM_NOTHING_INSIDE
                   ? DYNMESH_OK
                   : DM_FAIL(
                         cause, DYNMESH_BAD_ARGUMENT,
                         "the shape's planes are too nearly alike to make a solid: leave some out");
    }
    for (uint32_t i = 0; i < job->face_count; i++) {
        walls[i] = (dm_region){
            dm_d3_scale(DM_ITEMS(cut, dm_face, DM_CARVE_FACES)[i].plane.normal, -1), 0, 0};
    }
    dynmesh__outline_remains(job);
    fill_regions(job);
    return cut->failed ? DYNMESH_OK : check_cut_reach(cut, cause);
}

// ---- Changing the edit -------------------------------------------------------------------------

// A vertex of the mesh that is at a site, or DYNMESH_NONE. Which of its copies must not depend on
// the surface's history.
static uint32_t vertex_at_site(const dm_carving *job, const dm_site *site) {
    uint32_t vertex = dynmesh__welds_find(&job->topology->surface->welds, &site->point);
    return vertex == DYNMESH_NONE ? vertex : dm_site_of(job->topology->surface, vertex);
}

// Blends a vertex aside, with exactly the site's position.
static void blend_at_site(dm_carving *job, const dm_site *site, const dm_recipe *recipe) {
    dynmesh_topology *topology = job->topology;
    dm_point point;
    (void)dynmesh__blend_aside(topology, recipe->vertices, recipe->weights, recipe->count,
                               site->raw, &point);
    // With a scale or a bias, a position that the mesh has may not survive being encoded again.
    uint32_t twin =
        dm_same_bits(point.at, site->point.at) ? DYNMESH_NONE : vertex_at_site(job, site);
    if (twin != DYNMESH_NONE) {
        (void)dynmesh__blend_aside(topology, &twin, (const float[1]){1}, 1, NULL, &point);
    }
}

static uint32_t remains_vertex(dm_carving *job, uint32_t region, uint32_t number) {
    dm_cutting *cut = &job->cut;
    const dm_recipe *recipe = &DM_ITEMS(
        cut, dm_recipe,
        DM_CARVE_RECIPES)[dynmesh__find_entry(cut, DM_VERTEX_MAP, region, number, DYNMESH_NONE)
                              ->value];
    if (recipe->count == 1) {
        return recipe->vertices[0];
    }
    // Regions on either side of an edge share a vertex there, unless it is a seam.
    dm_entry *made = recipe->count == 2 ? dynmesh__enter(cut, DM_VERTEX_MAP, recipe->vertices[0],
                                                         number, recipe->vertices[1], DYNMESH_NONE)
                                        : dynmesh__enter(cut, DM_VERTEX_MAP, region, number,
                                                         DYNMESH_NONE - 1, DYNMESH_NONE);
    if (made && made->value == DYNMESH_NONE) {
        const dm_site *site = &DM_ITEMS(cut, dm_site, DM_SITES)[number];
        blend_at_site(job, site, recipe);
        made->value = dynmesh__add_blended(job->topology, recipe->vertices[0], &site->point);
    }
    return made ? made->value : 0;
}

// Away from the rim, a wall takes after the first triangle that goes.
static uint32_t wall_vertex(dm_carving *job, uint32_t face, uint32_t number) {
    dm_cutting *cut = &job->cut;
    dm_entry *made =
        dynmesh__enter(cut, DM_VERTEX_MAP, face, number, DYNMESH_NONE - 1, DYNMESH_NONE);
    if (made && made->value == DYNMESH_NONE) {
        const dm_site *site = &DM_ITEMS(cut, dm_site, DM_SITES)[number];
        uint32_t like = vertex_at_site(job, site);
        like = like != DYNMESH_NONE ? like
               : dm_cut_count(cut, DM_CARVE_CLIPPED)
                   ? DM_ITEMS(cut, dm_clipped, DM_CARVE_CLIPPED)->vertices[0]
                   : 0;
        const dm_recipe recipe = site->source == DYNMESH_NONE
                                     ? (dm_recipe){{like}, {1}, 1}
                                     : DM_ITEMS(cut, dm_recipe, DM_CARVE_RECIPES)[site->source];
        blend_at_site(job, site, &recipe);
        dynmesh__dress_cap(cut, job->topology->blended.items, dm_d3_load(site->point.at),
                           DM_ITEMS(cut, dm_region, DM_CARVE_REGIONS)[face].normal);
        made->value = dynmesh__add_blended(job->topology, recipe.vertices[0], &site->point);
    }
    return made ? made->value : 0;
}

// Turns DM_FILLED from sites into vertices.
static void make_vertices(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    uint32_t *corners = DM_ITEMS(cut, uint32_t, DM_FILLED);
    for (uint32_t at = 0, region = 0;
         at < dm_cut_count(cut, DM_FILLED) && !cut->failed && !job->topology->failed; at++) {
        while (at >= DM_ITEMS(cut, dm_region, DM_CARVE_REGIONS)[region].end) {
            region++;
        }
        corners[at] = region < job->face_count ? wall_vertex(job, region, corners[at])
                                               : remains_vertex(job, region, corners[at]);
    }
}

// Gives the walls their submesh, and a mesh that had none one for the rest.
static void place_walls(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    dm_region *regions = DM_ITEMS(cut, dm_region, DM_CARVE_REGIONS);
    uint32_t count;
    const dynmesh_submesh *submeshes = dynmesh_edit_read_submeshes(job->edit, &count);
    uint32_t walls = count           ? dynmesh__cap_submesh(cut, submeshes, count)
                     : cut->caps.tag ? 1
                                     : DYNMESH_NONE;
    bool adds = regions[job->face_count - 1].end && walls != DYNMESH_NONE && walls >= count;
    if (adds && !count) {
        (void)dynmesh_edit_set_submesh(
            job->edit, 0, &(dynmesh_submesh){.count = 3 * job->topology->surface->triangle_count});
    }
    if (adds) {
        job->topology->failed =
            dynmesh_edit_set_submesh(job->edit, walls, &(dynmesh_submesh){.tag = cut->caps.tag}) ||
            !dynmesh__map_submeshes(job->topology);
    }
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_REGIONS); i++) {
        regions[i].submesh = i < job->face_count ? walls : adds && !count ? 0 : regions[i].submesh;
    }
}

static void swap_triangles(dm_carving *job) {
    dm_cutting *cut = &job->cut;
    dynmesh_topology *topology = job->topology;
    topology->numbers.count = 0;
    for (uint32_t i = 0; i < dm_cut_count(cut, DM_CARVE_CLIPPED); i++) {
        dm_topology_note(topology, &topology->numbers,
                         DM_ITEMS(cut, dm_clipped, DM_CARVE_CLIPPED)[i].triangle);
    }
    dynmesh__remove_listed(topology);
    for (uint32_t i = 0, at = 0; i < dm_cut_count(cut, DM_CARVE_REGIONS); i++) {
        const dm_region *region = &DM_ITEMS(cut, dm_region, DM_CARVE_REGIONS)[i];
        uint32_t place = at < region->end ? dynmesh__add_places(topology, region->submesh,
                                                                (region->end - at) / 3)
                                          : 0;
        for (; at < region->end && !topology->failed; at += 3) {
            dynmesh__write_triangle(topology, place++, DM_ITEMS(cut, uint32_t, DM_FILLED) + at,
                                    true);
        }
    }
    // The new triangles use some of the vertices that the old ones left.
    uint32_t *freed = topology->freed.items;
    size_t kept = 0;
    for (size_t i = 0; i < topology->freed.count; i++) {
        freed[kept] = freed[i];
        kept += !dm_has_corners(&topology->surface->lists, freed[i]);
    }
    topology->freed.count = kept;
}

// ---- The call ----------------------------------------------------------------------------------

static dynmesh_status read_shape(dm_carving *job, const dynmesh_convex *shape,
                                 dynmesh_error *cause) {
    if (shape->plane_count == 0 || shape->plane_count > DYNMESH_MAX_PLANES) {
        return DM_FAIL(cause, shape->plane_count ? DYNMESH_TOO_LARGE : DYNMESH_BAD_ARGUMENT,
                       "the shape has %u planes, and needs from 1 to %u", shape->plane_count,
                       DYNMESH_MAX_PLANES);
    }
    dm_face *faces = DM_ADD(&job->cut, dm_face, DM_CARVE_FACES, shape->plane_count);
    for (uint32_t i = 0; faces && i < shape->plane_count; i++) {
        faces[i] = (dm_face){.exists = false};
        if (dynmesh__read_plane(&shape->planes[i], i, &faces[i].plane, cause)) {
            return cause->status;
        }
    }
    job->face_count = shape->plane_count;
    return DYNMESH_OK;
}

static dynmesh_status prepare_cutter(dynmesh_cutter *cutter, const dynmesh_snapshot *base,
                                     dynmesh_error *cause) {
    const dynmesh_topology_desc desc = {.surface = cutter->desc.surface,
                                        .allocator = cutter->allocator,
                                        .widen = cutter->desc.widen};
    if ((!cutter->topology && dynmesh_topology_create(&desc, &cutter->topology, cause)) ||
        (!cutter->picker &&
         dynmesh_picker_create(&(dynmesh_picker_desc){.allocator = cutter->allocator},
                               &cutter->picker, cause))) {
        return cause->status;
    }
    return base ? dynmesh_picker_sync(cutter->picker, base, NULL, cause) : DYNMESH_OK;
}

// Whether nothing but carves has changed the edit's shape.
static bool has_only_carves(const dynmesh_cutter *cutter, dynmesh_edit *edit) {
    dynmesh_changed changed;
    if (cutter->topology->edit_id == dynmesh_edit_id(edit) &&
        dynmesh_edit_changed_since(edit, cutter->topology->checkpoint, &changed) &&
        !changed.arrays) {
        return cutter->left_shaded;
    }
    return dm_has_base_shape(edit);
}

static dynmesh_status carve_edit(dynmesh_cutter *cutter, dynmesh_edit *edit,
                                 const dynmesh_convex *shape, const dynmesh_caps *caps,
                                 dynmesh_carve_result *carved, dynmesh_error *cause) {
    if (!cutter || !edit || !shape) {
        return DM_FAIL(cause, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !cutter ? "cutter"
                       : edit  ? "shape"
                               : "edit");
    }
    dm_carving job = {.edit = edit};
    if (dynmesh_edit_status(edit, cause) ||
        dynmesh__need_triangles(dynmesh_edit_layout(edit), "carving needs", cause) ||
        dynmesh__begin_cutting(cutter, dynmesh_edit_layout(edit), caps, &job.cut, cause) ||
        read_shape(&job, shape, cause) || prepare_cutter(cutter, dynmesh_edit_base(edit), cause)) {
        return cause->status;
    }
    job.topology = cutter->topology;
    cutter->left_shaded = has_only_carves(cutter, edit);
    if (dynmesh__begin_topology(job.topology, edit, cause)) {
        return cause->status;
    }
    if (!job.cut.failed && plan_carve(&job, cause)) {
        (void)dynmesh__topology_fail(job.topology, cause);
    }
    carved->triangles_removed = dm_cut_count(&job.cut, DM_CARVE_CLIPPED);
    carved->triangles_added = dm_cut_count(&job.cut, DM_FILLED) / 3;
    carved->changed = carved->triangles_removed || carved->triangles_added;
    make_vertices(&job);
    if (job.cut.failed) {
        (void)dynmesh__topology_out_of_memory(job.topology);
    }
    if (carved->changed && !job.topology->failed) {
        place_walls(&job);
        swap_triangles(&job);
    }
    if (!dynmesh__end_topology(job.topology, NULL, cause) && cutter->left_shaded) {
        dm_keep_shaded(edit);
    }
    return cause->status;
}

dynmesh_status dynmesh_carve(dynmesh_cutter *cutter, dynmesh_edit *edit,
                             const dynmesh_convex *shape, const dynmesh_caps *caps,
                             dynmesh_carve_result *carved, dynmesh_error *error) {
    dynmesh_error cause;
    dynmesh_carve_result done = {0};
    dynmesh_status status = carve_edit(cutter, edit, shape, caps, &done, &cause);
    if (carved) {
        *carved = status ? (dynmesh_carve_result){0} : done;
    }
    if (!status) {
        return dm_succeed(error);
    }
    (void)dynmesh_edit_fail(edit, &cause);
    if (error) {
        *error = cause;
    }
    return status;
}
