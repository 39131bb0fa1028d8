// A world's life, one update from top to bottom, and marking edits.
#include "state.h"

static dynmesh_status complete_world_range(dynmesh_world_desc *desc, dynmesh_error *error) {
    desc->load_radius = desc->load_radius ? desc->load_radius : 8;
    desc->unload_radius = desc->unload_radius ? desc->unload_radius : desc->load_radius + 2;
    if (desc->load_radius > DYNMESH_MAX_RADIUS || desc->unload_radius > 2 * DYNMESH_MAX_RADIUS) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE,
                       "load_radius is %u and unload_radius %u, and the limits are %u and %u",
                       desc->load_radius, desc->unload_radius, DYNMESH_MAX_RADIUS,
                       2 * DYNMESH_MAX_RADIUS);
    }
    if (desc->unload_radius < desc->load_radius) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "unload_radius %u is below load_radius %u",
                       desc->unload_radius, desc->load_radius);
    }
    for (uint32_t i = 0; i < DYNMESH_MAX_LEVEL; i++) {
        uint32_t radius = desc->level_radii[i];
        if (radius > 2 * DYNMESH_MAX_RADIUS ||
            (radius && i && (!desc->level_radii[i - 1] || radius <= desc->level_radii[i - 1]))) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                           "level_radii[%u] is %u: the radii rise, up to %u", i, radius,
                           2 * DYNMESH_MAX_RADIUS);
        }
    }
    return DYNMESH_OK;
}

static dynmesh_status complete_world_grid(dynmesh_world_desc *desc, dynmesh_error *error) {
    if ((uint32_t)desc->grid > DYNMESH_GRID_2D) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "unknown grid %d", (int)desc->grid);
    }
    const double margin[3] = {desc->margin};
    if (dynmesh__check_point(desc->chunk_size, "chunk_size", error) ||
        dynmesh__check_point(margin, "margin", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (desc->grid == DYNMESH_GRID_2D) {
        desc->first_layer = 0;
        desc->layer_count = 1;
    }
    for (int axis = 0; axis < 3; axis++) {
        double size = desc->chunk_size[axis] =
            desc->chunk_size[axis] != 0 ? desc->chunk_size[axis] : 32;
        bool limits_margin = axis != 1 || desc->grid == DYNMESH_GRID_3D;
        if (size < 0 || desc->margin < 0 || (limits_margin && desc->margin > size)) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                           "chunk_size[%d] is %g and margin %g: the margin runs from 0 to the size",
                           axis, size, desc->margin);
        }
    }
    return DYNMESH_OK;
}

static dynmesh_status complete_world_desc(dynmesh_world_desc *desc, dynmesh_error *error) {
    const dynmesh_world_host *host = &desc->host;
    if (!host->load || !host->capture || !host->build) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "host.%s is NULL",
                       !host->load ? "load" : (!host->capture ? "capture" : "build"));
    }
    if (desc->thread_count > DM_MAX_THREADS) {
        return DM_FAIL(error, DYNMESH_TOO_LARGE, "thread_count is %u, and the limit is %u",
                       desc->thread_count, DM_MAX_THREADS);
    }
    if (desc->discard_edits && host->save) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "discard_edits is set, and so is host.save");
    }
    desc->save_timeout_ms = desc->save_timeout_ms ? desc->save_timeout_ms : 1000;
    desc->max_jobs = desc->max_jobs ? desc->max_jobs : 8;
    desc->max_loads_per_update = desc->max_loads_per_update ? desc->max_loads_per_update : 32;
    desc->publish_budget = desc->publish_budget ? desc->publish_budget : SIZE_MAX;
    desc->max_memory = desc->max_memory ? desc->max_memory : SIZE_MAX;
    dynmesh_status status = DM_CHECK_RESERVED(desc, "dynmesh_world_desc", error);
    status = status ? status : DM_CHECK_RESERVED(host, "dynmesh_world_host", error);
    status = status ? status : dynmesh__choose_allocator(&desc->allocator, &desc->allocator, error);
    status = status ? status : complete_world_range(desc, error);
    status = status ? status : complete_world_grid(desc, error);
    if (status) {
        return status;
    }
    dynmesh_mesh *trial; // so that a bad layout is refused now, and not chunk by chunk
    const dynmesh_desc empty = {.layout = desc->layout, .allocator = desc->allocator};
    status = dynmesh_create(&empty, &trial, error);
    dynmesh_destroy(trial);
    return status;
}

static bool equip_world(dynmesh_world *world) {
    const dynmesh_world_desc *desc = &world->desc;
    for (uint32_t i = 0; i < DYNMESH_MAX_VIEWERS; i++) {
        dm_link_init(&world->viewers[i].chunks);
    }
    dynmesh__init_retries(world);
    dm_link_init(&world->unsaved);
    dm_link_init(&world->dirty);
    dm_link_init(&world->uploading);
    dm_link_init(&world->dropped);
    dm_link_init(&world->unloadable);
    dm_link_init(&world->jobs);
    dm_link_init(&world->switches);
    world->bucket_count = desc->unload_radius * desc->unload_radius + 1;
    world->buckets = dm_allocate(&desc->allocator, world->bucket_count * sizeof(dm_link));
    for (uint32_t i = 0; world->buckets && i < world->bucket_count; i++) {
        dm_link_init(&world->buckets[i]);
    }
    if (!world->buckets) {
        return false;
    }
    if (desc->host.submit || !desc->thread_count || !DM_HAS_THREADS) {
        return true;
    }
    world->pool = dynmesh__pool_create(&desc->allocator, desc->thread_count);
    return world->pool != NULL;
}

dynmesh_status dynmesh_world_create(const dynmesh_world_desc *desc, dynmesh_world **world,
                                    dynmesh_error *error) {
    if (world) {
        *world = NULL;
    }
    if (!desc || !world) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "world" : "desc");
    }
    dynmesh_world_desc complete = *desc;
    dynmesh_status status = complete_world_desc(&complete, error);
    if (status) {
        return status;
    }
    dynmesh_world *made = dm_allocate(&complete.allocator, sizeof *made);
    if (made) {
        *made = (dynmesh_world){.desc = complete, .reach = complete.unload_radius, .covered = true};
    }
    if (!made || !equip_world(made)) {
        dynmesh_world_destroy(made);
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory or threads for a world");
    }
    *world = made;
    return dm_succeed(error);
}

void dynmesh_world_destroy(dynmesh_world *world) {
    if (!world) {
        return;
    }
    world->updating = true;
    for (size_t i = 0; i < world->chunk_count; i++) {
        if (world->chunks[i]->live) {
            dynmesh__withdraw_chunk(world, world->chunks[i]);
        }
        dynmesh__free_mesh(world, world->chunks[i]);
    }
    DM_THROUGH(link, &world->jobs) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, listed);
        dynmesh__wait_for_flag(&job->done);
        dynmesh__end_job(world, job);
    }
    dynmesh__end_switches(world);
    const dynmesh_allocator *allocator = &world->desc.allocator;
    dynmesh__pool_destroy(allocator, world->pool);
    dynmesh__save_before_destroying(world);
    while (world->chunk_count) {
        dynmesh__remove_chunk(world, world->chunks[world->chunk_count - 1]);
    }
    dm_free(allocator, world->chunks, 2 * world->capacity * sizeof(void *));
    dm_free(allocator, world->buckets, world->bucket_count * sizeof(dm_link));
    dm_free(allocator, world->edits, world->edit_capacity * sizeof(void *));
    dm_free(allocator, world, sizeof *world);
}

dynmesh_world_counters dynmesh_world_get_counters(const dynmesh_world *world) {
    return world ? world->counters : (dynmesh_world_counters){0};
}

// ---- Updating ----------------------------------------------------------------------------------

static dynmesh_status check_world_idle(const dynmesh_world *world, dynmesh_error *error) {
    if (!world || world->updating) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s",
                       world ? "a callback cannot update or save its world" : "world is NULL");
    }
    return DYNMESH_OK;
}

static void begin_world_call(dynmesh_world *world) {
    world->updating = true;
    (void)dm_succeed(&world->failure);
}

static dynmesh_status end_world_call(dynmesh_world *world, dynmesh_error *error) {
    world->updating = false;
    if (error) {
        *error = world->failure;
    }
    return world->failure.status;
}

static dynmesh_status locate_viewer(const dynmesh_world *world, const double *viewers,
                                    uint32_t number, dynmesh_coord *coord, dynmesh_error *error) {
    const double *position = viewers ? viewers + (size_t)3 * number : NULL;
    dynmesh_status status = dynmesh__check_point(position, "a viewer", error);
    int64_t cell[3] = {0};
    for (uint32_t axis = 0; axis < 3 && position && !status; axis++) {
        cell[axis] = dynmesh__cell_of(world, axis, position[axis]);
        if (cell[axis] < -DYNMESH_MAX_COORD || cell[axis] > DYNMESH_MAX_COORD) {
            status = DM_FAIL(error, DYNMESH_TOO_LARGE, "viewer %u, at %g, is over %d chunks away",
                             number, position[axis], DYNMESH_MAX_COORD);
        }
    }
    if (status && error) {
        error->item = number;
    }
    *coord = (dynmesh_coord){(int32_t)cell[0], (int32_t)cell[1], (int32_t)cell[2]};
    return status;
}

dynmesh_status dynmesh_world_update(dynmesh_world *world, const double *viewers,
                                    uint32_t viewer_count, dynmesh_error *error) {
    dynmesh_status status = check_world_idle(world, error);
    if (!status && viewer_count > DYNMESH_MAX_VIEWERS) {
        status = DM_FAIL(error, DYNMESH_TOO_LARGE, "%u viewers are more than the limit of %u",
                         viewer_count, DYNMESH_MAX_VIEWERS);
    }
    dynmesh_coord coords[DYNMESH_MAX_VIEWERS];
    for (uint32_t i = 0; i < viewer_count && !status; i++) {
        status = locate_viewer(world, viewers, i, &coords[i], error);
    }
    if (status) {
        return status;
    }
    begin_world_call(world);
    world->updates++;
    uint64_t budget = world->desc.publish_budget;
    dynmesh__wake_retries(world);
    dynmesh__watch_uploads(world);
    dynmesh__follow_viewers(world, coords, viewer_count);
    dynmesh__publish_jobs(world, &budget);
    dynmesh__unload_leavers(world);
    dynmesh__start_jobs(world);
    dynmesh__publish_jobs(world, &budget); // those that ran at once
    return end_world_call(world, error);
}

// ---- Edits -------------------------------------------------------------------------------------

// Inclusive.
typedef struct dm_cells {
    int64_t low[3], high[3];
} dm_cells;

static dm_cells cells_touching(const dynmesh_world *world, const double *min, const double *max,
                               double margin) {
    dm_cells cells;
    for (uint32_t axis = 0; axis < 3; axis++) {
        cells.low[axis] = -dynmesh__cell_of(world, axis, margin - min[axis]) - 1;
        cells.high[axis] = dynmesh__cell_of(world, axis, max[axis] + margin);
    }
    if (world->desc.layer_count) {
        int64_t first = world->desc.first_layer;
        int64_t last = first + world->desc.layer_count - 1;
        cells.low[1] = cells.low[1] > first ? cells.low[1] : first;
        cells.high[1] = cells.high[1] < last ? cells.high[1] : last;
    }
    return cells;
}

static bool cells_hold(const dm_cells *cells, dynmesh_coord at) {
    return at.x >= cells->low[0] && at.x <= cells->high[0] && at.y >= cells->low[1] &&
           at.y <= cells->high[1] && at.z >= cells->low[2] && at.z <= cells->high[2];
}

static void dirty_chunk(dynmesh_world *world, dm_chunk *chunk, const dm_cells *edited,
                        const double *min, const double *max, dm_chunk **first) {
    if (cells_hold(edited, chunk->coord)) {
        dynmesh__note_edit(world, chunk);
    }
    // One that has not been captured yet will see the edit when it is.
    if (chunk->live && (chunk->meshed || chunk->job || dm_has_marks(chunk))) {
        dynmesh__mark_region(world, chunk, min, max);
        dynmesh__join_ring(world, first, chunk);
    }
}

dynmesh_status dynmesh_world_mark_dirty(dynmesh_world *world, const double *min, const double *max,
                                        dynmesh_error *error) {
    if (!world) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "world is NULL");
    }
    if (dynmesh__check_point(min, "min", error) || dynmesh__check_point(max, "max", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    const dm_cells edited = cells_touching(world, min, max, 0);
    const dm_cells affected = cells_touching(world, min, max, world->desc.margin);
    double count = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (min[axis] > max[axis]) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "min[%d] is %g, which is above max, %g",
                           axis, min[axis], max[axis]);
        }
        count *= affected.high[axis] < affected.low[axis] // outside the layers
                     ? 0
                     : (double)(affected.high[axis] - affected.low[axis] + 1);
    }
    // Whichever is fewer: the box's cells, or the chunks that there are.
    bool by_cells = count < (double)world->chunk_count;
    int64_t wide = affected.high[0] - affected.low[0] + 1;
    int64_t tall = affected.high[1] - affected.low[1] + 1;
    dm_chunk *first = NULL;
    for (int64_t i = 0; i < (by_cells ? (int64_t)count : (int64_t)world->chunk_count); i++) {
        dm_chunk *chunk = world->chunks[i];
        world->counters.chunks_visited++;
        if (by_cells) {
            chunk = dynmesh__find_chunk(
                world, (dynmesh_coord){(int32_t)(affected.low[0] + i % wide),
                                       (int32_t)(affected.low[1] + i / wide % tall),
                                       (int32_t)(affected.low[2] + i / wide / tall)});
        }
        if (chunk && cells_hold(&affected, chunk->coord)) {
            dirty_chunk(world, chunk, &edited, min, max, &first);
        }
    }
    return dm_succeed(error);
}

dynmesh_status dynmesh_world_save(dynmesh_world *world, dynmesh_error *error) {
    dynmesh_status status = check_world_idle(world, error);
    if (status) {
        return status;
    }
    begin_world_call(world);
    dynmesh__save_all(world);
    return end_world_call(world, error);
}
