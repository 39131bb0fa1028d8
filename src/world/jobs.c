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
    if (!job->published) {
        dm_enclose(&chunk->marked, &job->marked);
    }
    dm_unlink(&job->listed);
    dm_unlink(&job->ring);
    chunk->job = chunk->job == job ? NULL : chunk->job;
    chunk->job_count--;
    world->counters.jobs--;
    release_job(job);
    dynmesh__settle_chunk(world, chunk);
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

static void submit_job(dynmesh_world *world, dynmesh_job *job) {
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

// The neighbours are loaded.
static dynmesh_capture_args gather_neighbors(const dynmesh_world *world, const dm_chunk *chunk) {
    dynmesh_capture_args args = {.coord = chunk->coord};
    for (int32_t place = 0; place < DM_NEIGHBORS; place++) {
        dynmesh_coord coord = dm_neighbor(chunk->coord, place);
        const dm_chunk *neighbor =
            dm_has_layer(world, coord.y) ? dynmesh__find_chunk(world, coord) : NULL;
        args.data[place] = neighbor ? neighbor->data : NULL;
        args.levels[place] =
            neighbor && !world->desc.independent_levels ? neighbor->level : chunk->level;
    }
    return args;
}

static dynmesh_job *make_job(dynmesh_world *world, dm_chunk *chunk, const uint8_t *levels,
                             bool urgent) {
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
                         .urgent = urgent};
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
static dynmesh_job *capture_job(dynmesh_world *world, dm_chunk *chunk,
                                const dynmesh_capture_args *args, bool urgent) {
    const dynmesh_world_desc *desc = &world->desc;
    dynmesh_job *job = make_job(world, chunk, args->levels, urgent);
    if (!job) {
        return NULL;
    }
    dynmesh_status status = DYNMESH_OK;
    if (!chunk->mesh) {
        const dynmesh_desc empty = {.layout = desc->layout, .allocator = desc->allocator};
        status = dynmesh_create(&empty, &chunk->mesh, &job->error);
    }
    status = status ? status : dynmesh_rebuild_begin(chunk->mesh, &job->args.edit, &job->error);
    if (!status) {
        status = desc->host.capture(desc->host.user, args, &job->args.input, &job->error);
        status = status ? dm_host_status(status) : DYNMESH_OK;
    }
    if (status) {
        dynmesh__note_failure(world, chunk, "capturing", status, &job->error);
        dynmesh_edit_abort(job->args.edit);
        release_job(job);
        return NULL;
    }
    enlist_job(world, job);
    chunk->stale = false;
    return job;
}

// Makes a job that is done already. NULL if the chunk has to be rebuilt instead.
static dynmesh_job *amend_job(dynmesh_world *world, dm_chunk *chunk) {
    dynmesh_job *job = make_job(world, chunk, chunk->levels, true);
    if (!job) {
        return NULL;
    }
    job->amends = job->submitted = true;
    dm_atomic_store(&job->claimed, 1);
    dm_atomic_store(&job->done, 1);
    enlist_job(world, job);

    const dynmesh_world_host *host = &world->desc.host;
    dynmesh_amend_args args = {.coord = chunk->coord, .region = job->marked};
    const dynmesh_capture_args now = gather_neighbors(world, chunk);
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

// ---- Edits -------------------------------------------------------------------------------------

void dynmesh__join_ring(dynmesh_world *world, dm_chunk **first, dm_chunk *chunk) {
    if (!*first) {
        world->stamps++;
    }
    if (chunk->stamp == world->stamps) {
        return;
    }
    DM_AROUND(link, &chunk->ring) {
        DM_OWNER(link, dm_chunk, ring)->stamp = world->stamps;
    }
    if (*first) {
        dm_splice(&(*first)->ring, &chunk->ring);
    } else {
        *first = chunk;
    }
    if (!dm_is_linked(&chunk->dirty)) {
        dm_splice(&world->dirty, &chunk->dirty);
    }
    // An earlier version that is still on its way to the GPU now holds an edit up.
    (void)dynmesh_mirror_set_priority(chunk->mirror, DYNMESH_PRIORITY_HIGH, NULL);
    dynmesh__settle_chunk(world, chunk);
}

static bool ring_can_start(dynmesh_world *world, dm_chunk *first) {
    bool can = true;
    DM_AROUND(link, &first->ring) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, ring);
        chunk->stamp = world->stamps;
        can = can && !(chunk->job && chunk->job->urgent) && chunk->retry_at <= world->updates;
        world->counters.chunks_visited++;
    }
    return can;
}

// Not the same as `stale`, which a job clears even if it then fails or is cancelled.
static bool has_wanted_levels(const dynmesh_world *world, const dm_chunk *chunk) {
    const dynmesh_capture_args now = gather_neighbors(world, chunk);
    return memcmp(now.levels, chunk->levels, sizeof now.levels) == 0;
}

// An amendment keeps the old levels, so steady editing would never let them change.
static bool ring_can_be_amended(const dynmesh_world *world, dm_chunk *first) {
    bool can = world->desc.host.amend != NULL;
    DM_AROUND(link, &first->ring) {
        const dm_chunk *chunk = DM_OWNER(link, dm_chunk, ring);
        can = can && chunk->meshed && !chunk->job && has_wanted_levels(world, chunk);
    }
    return can;
}

static dynmesh_job *rebuild_job(dynmesh_world *world, dm_chunk *chunk) {
    if (chunk->job) {
        dynmesh__cancel_job(world, chunk->job);
    }
    const dynmesh_capture_args args = gather_neighbors(world, chunk);
    return capture_job(world, chunk, &args, true);
}

// Gives a job to every member or none. They stay on the dirty list, for the caller to take off.
static bool start_ring(dynmesh_world *world, dm_chunk *first,
                       dynmesh_job *(*start)(dynmesh_world *, dm_chunk *)) {
    dynmesh_job *lead = NULL;
    DM_AROUND(link, &first->ring) {
        dynmesh_job *job = start(world, DM_OWNER(link, dm_chunk, ring));
        if (!job) {
            for (dm_link *made = &first->ring; made != link; made = made->next) {
                dynmesh__end_job(world, DM_OWNER(made, dm_chunk, ring)->job);
            }
            return false;
        }
        if (lead) {
            dm_splice(&lead->ring, &job->ring);
        }
        lead = lead ? lead : job;
    }
    DM_AROUND(link, &first->ring) {
        DM_OWNER(link, dm_chunk, ring)->started = true;
    }
    return true;
}

static void start_edits(dynmesh_world *world) {
    world->stamps++;
    DM_THROUGH(link, &world->dirty) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, dirty);
        if (chunk->stamp != world->stamps && ring_can_start(world, chunk) &&
            !(ring_can_be_amended(world, chunk) && start_ring(world, chunk, amend_job))) {
            (void)start_ring(world, chunk, rebuild_job);
        }
        if (chunk->started) {
            chunk->started = false;
            dm_unlink(&chunk->dirty);
            dm_unlink(&chunk->ring);
            dynmesh__settle_chunk(world, chunk);
        }
    }
}

// Returns how many more jobs may be in flight. A dirty chunk's finished one does not count, since
// it may be waiting for a sibling that needs the room.
static uint32_t submit_edits(dynmesh_world *world) {
    uint32_t used = 0;
    DM_THROUGH(link, &world->jobs) {
        const dynmesh_job *job = DM_OWNER(link, dynmesh_job, listed);
        used += job->submitted && !dm_atomic_load(&job->done);
    }
    uint32_t held = 0;
    DM_THROUGH(link, &world->jobs) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, listed);
        held += !job->urgent && dm_atomic_load(&job->done);
        if (!job->submitted && used < world->desc.max_jobs) {
            submit_job(world, job);
            used++;
        }
    }
    return world->desc.max_jobs - dm_min(world->desc.max_jobs, used + held);
}

// ---- First meshes, and other levels ------------------------------------------------------------

// If this fails, the chunk waits to retry or the update has no loads left.
static bool load_neighbors(dynmesh_world *world, dm_chunk *chunk) {
    bool all = true;
    for (int32_t i = 0; i < DM_NEIGHBORS; i++) {
        dynmesh_coord coord = dm_neighbor(chunk->coord, (DM_SELF + i) % DM_NEIGHBORS);
        if (!dm_has_layer(world, coord.y)) {
            continue;
        }
        dm_chunk *neighbor = dynmesh__obtain_chunk(world, coord);
        if (!neighbor) {
            dynmesh__note_no_memory(world, chunk);
        }
        if (!neighbor || (!neighbor->loaded && !world->loads_left)) {
            return false;
        }
        all = dynmesh__load_chunk(world, neighbor, chunk) && all;
    }
    return all;
}

static dm_chunk *nearest_queued(dynmesh_world *world) {
    for (; world->nearest_bucket < world->bucket_count; world->nearest_bucket++) {
        dm_link *bucket = &world->buckets[world->nearest_bucket];
        if (dm_is_linked(bucket)) {
            return DM_OWNER(bucket->next, dm_chunk, queued);
        }
    }
    return NULL;
}

static void start_nearest(dynmesh_world *world, uint32_t room) {
    for (dm_chunk *chunk = nearest_queued(world); room && chunk; chunk = nearest_queued(world)) {
        world->counters.chunks_visited++;
        if (dm_is_over_memory(world) && chunk->distance > 0) {
            return;
        }
        if (!chunk->meshed && !load_neighbors(world, chunk)) {
            if (chunk->retry_at <= world->updates) {
                return;
            }
        } else {
            const dynmesh_capture_args args = gather_neighbors(world, chunk);
            if (chunk->meshed && memcmp(args.levels, chunk->levels, sizeof args.levels) == 0) {
                chunk->stale = false;
            } else if (capture_job(world, chunk, &args, false)) {
                submit_job(world, chunk->job);
                room--;
            }
        }
        dynmesh__settle_chunk(world, chunk);
    }
}

void dynmesh__start_jobs(dynmesh_world *world) {
    DM_THROUGH(link, &world->waiting) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, queued);
        if (chunk->retry_at <= world->updates) {
            dynmesh__settle_chunk(world, chunk);
        }
    }
    world->loads_left = world->desc.max_loads_per_update;
    start_edits(world);
    start_nearest(world, submit_edits(world));
}
