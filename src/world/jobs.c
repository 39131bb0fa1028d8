// Meshing jobs: capturing, handing over, running, cancelling and ending them.
#include "state.h"

static void release_job(dynmesh_job *job) {
    if (dm_atomic_add(&job->references, -1) == 0) {
        dm_free(&job->allocator, job, sizeof *job);
    }
}

void dynmesh_job_run(dynmesh_job *job) {
    if (!job) {
        return;
    }
    if (!dm_atomic_swap(&job->claimed, 1)) {
        (void)dm_succeed(&job->error);
        dynmesh_status answer = job->build(job->user, &job->args, &job->error);
        job->error.status =
            answer ? dm_host_status(answer) : dynmesh_edit_prepare(job->args.edit, &job->error);
        dm_atomic_store(&job->done, 1);
    }
    release_job(job);
}

static void run_job_task(dm_task *task) {
    dynmesh_job_run((dynmesh_job *)task);
}

// No worker is in it, or will be.
void dynmesh__end_job(dynmesh_world *world, dynmesh_job *job) {
    dm_chunk *chunk = job->chunk;
    dynmesh_edit_abort(job->args.edit);
    if (world->desc.host.free_input && !job->amends) {
        world->desc.host.free_input(world->desc.host.user, job->args.input);
    }
    if (!job->published && !job->cancelled) {
        dm_enclose(&chunk->marked, &job->marked);
    }
    dm_unlink(&job->listed);
    dm_unlink(&job->ring);
    chunk->job = chunk->job == job ? NULL : chunk->job;
    chunk->job_count--;
    world->counters.jobs--;
    release_job(job);
    dynmesh__requeue_chunk(world, chunk);
}

void dynmesh__cancel_job(dynmesh_world *world, dynmesh_job *job) {
    world->counters.cancelled++;
    job->chunk->job = NULL;
    job->cancelled = true;
    dm_unlink(&job->ring);
    if (!dm_atomic_swap(&job->claimed, 1) || dm_atomic_load(&job->done)) {
        dynmesh__end_job(world, job);
    }
}

void dynmesh__submit_job(dynmesh_world *world, dynmesh_job *job) {
    job->submitted = true;
    (void)dm_atomic_add(&job->references, 1);
    if (world->desc.host.submit) {
        world->desc.host.submit(world->desc.host.user, job, job->urgent);
    } else if (world->pool) {
        dynmesh__pool_add(world->pool, &job->task, job->urgent);
    } else {
        job->task.run(&job->task);
    }
}

// ---- Capturing ---------------------------------------------------------------------------------

// The neighbours are loaded. `after` is as for dm_agreed_level.
static dynmesh_capture_args gather_neighbors(const dynmesh_world *world, const dm_chunk *chunk,
                                             const dm_switch *after) {
    dynmesh_capture_args args = {.coord = chunk->coord};
    for (int32_t side = 0; side < DM_NEIGHBORS; side++) {
        dynmesh_coord coord = dm_neighbor(chunk->coord, side);
        const dm_chunk *neighbor =
            dm_has_layer(world, coord.y) ? dynmesh__find_chunk(world, coord) : NULL;
        args.data[side] = neighbor ? neighbor->data : NULL;
        args.levels[side] = dm_is_stitched(world)
                                ? dm_agreed_level(neighbor ? neighbor : chunk, after)
                                : chunk->wanted_level;
    }
    return args;
}

// An amendment keeps the old levels, so steady editing would never let them change. One that was
// committed during a rebuild would make that rebuild stale.
bool dynmesh__can_amend(const dynmesh_world *world, const dm_chunk *chunk) {
    return world->desc.host.amend && chunk->meshed && !chunk->job &&
           !(dm_is_stitched(world) ? dm_switch_is(chunk, DM_SWITCH_CLOSING)
                                   : dm_has_wrong_level(chunk));
}

static dynmesh_job *make_job(dynmesh_world *world, dm_chunk *chunk, const uint8_t *levels) {
    const dynmesh_world_desc *desc = &world->desc;
    dynmesh_job *job = dm_allocate(&desc->allocator, sizeof *job);
    if (!job) {
        dynmesh__note_no_memory(world, chunk);
        return NULL;
    }
    *job = (dynmesh_job){.task = {.run = run_job_task},
                         .references = {1},
                         .allocator = desc->allocator,
                         .build = desc->host.build,
                         .user = desc->host.user,
                         .args = {.coord = chunk->coord},
                         .chunk = chunk,
                         .marked = chunk->marked,
                         .urgent = dm_has_marks(chunk)};
    memcpy(job->args.levels, levels, sizeof job->args.levels);
    dm_link_init(&job->listed);
    dm_link_init(&job->ring);
    return job;
}

static void enlist_job(dynmesh_world *world, dynmesh_job *job) {
    dm_splice(&world->jobs, &job->listed);
    job->chunk->job = job;
    job->chunk->job_count++;
    job->chunk->marked = DM_NO_BOX;
    world->counters.jobs++;
}

// The rebuild begins here, with its inputs, so that an older job can never replace a newer one.
dynmesh_job *dynmesh__capture_job(dynmesh_world *world, dm_chunk *chunk, bool switches) {
    const dynmesh_world_desc *desc = &world->desc;
    const dynmesh_capture_args args =
        gather_neighbors(world, chunk, switches ? chunk->level_switch : NULL);
    dynmesh_job *job = make_job(world, chunk, args.levels);
    if (!job) {
        dynmesh__put_off(world, chunk, DYNMESH_OUT_OF_MEMORY);
        return NULL;
    }
    dynmesh_status status = DYNMESH_OK;
    if (!chunk->mesh) {
        const dynmesh_desc empty = {.layout = desc->layout, .allocator = desc->allocator};
        status = dynmesh_create(&empty, &chunk->mesh, &job->error);
    }
    status = status ? status : dynmesh_rebuild_begin(chunk->mesh, &job->args.edit, &job->error);
    if (!status) {
        status = desc->host.capture(desc->host.user, &args, &job->args.input, &job->error);
        status = status ? dm_host_status(status) : DYNMESH_OK;
    }
    if (status) {
        dynmesh__note_failure(world, chunk, "capturing", status, &job->error);
        dynmesh__put_off(world, chunk, status);
        dynmesh_edit_abort(job->args.edit);
        release_job(job);
        return NULL;
    }
    job->switches = switches;
    enlist_job(world, job);
    chunk->stale = false;
    return job;
}

dynmesh_job *dynmesh__amend_job(dynmesh_world *world, dm_chunk *chunk) {
    dynmesh_job *job = make_job(world, chunk, chunk->levels);
    if (!job) {
        return NULL;
    }
    job->amends = job->submitted = true;
    dm_atomic_store(&job->claimed, 1);
    dm_atomic_store(&job->done, 1);
    enlist_job(world, job);

    const dynmesh_world_host *host = &world->desc.host;
    dynmesh_amend_args args = {.coord = chunk->coord, .region = job->marked};
    const dynmesh_capture_args now = gather_neighbors(world, chunk, NULL);
    chunk->stale = false;
    memcpy(args.data, now.data, sizeof args.data);
    memcpy(args.levels, chunk->levels, sizeof args.levels);
    dynmesh_status status = dynmesh_edit_begin(chunk->mesh, &args.edit, &job->error);
    job->args.edit = args.edit;
    dynmesh_status answer = status ? DYNMESH_OK : host->amend(host->user, &args, &job->error);
    if (!status) {
        status = answer ? dm_host_status(answer) : dynmesh_edit_prepare(args.edit, &job->error);
    }
    if (!status) {
        return job;
    }
    if (answer != DYNMESH_NEEDS_REBUILD) {
        dynmesh__note_failure(world, chunk, "amending", status, &job->error);
    }
    dynmesh__end_job(world, job);
    return NULL;
}
