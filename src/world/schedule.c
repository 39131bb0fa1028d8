// Sharing an update's room for jobs: edits first, then the nearest chunks and retries in turn.
#include "state.h"

// Returns how many more jobs may be in flight. The finished ones of edits and switches do not
// count, since they may be waiting for a sibling that needs the room.
static uint32_t submit_edits(dynmesh_world *world) {
    uint32_t used = 0;
    DM_THROUGH(link, &world->jobs) {
        const dynmesh_job *job = DM_OWNER(link, dynmesh_job, listed);
        used += job->submitted && !dm_atomic_load(&job->done);
    }
    uint32_t held = 0;
    DM_THROUGH(link, &world->jobs) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, listed);
        held += !job->urgent && !job->switches && dm_atomic_load(&job->done);
        if (!job->submitted && used < world->desc.max_jobs) {
            dynmesh__submit_job(world, job);
            used++;
        }
    }
    return world->desc.max_jobs - dm_min(world->desc.max_jobs, used + held);
}

typedef enum dm_attempt {
    DM_JOB_STARTED,
    DM_JOB_NOT_NEEDED,
    DM_JOB_PUT_OFF,  // the chunk has left the head of its queue
    DM_JOB_NO_MEANS, // nothing more from this queue can start in this update
} dm_attempt;

static dm_attempt defer_job(const dynmesh_world *world, dm_chunk *chunk) {
    dm_defer(world, chunk);
    return DM_JOB_PUT_OFF;
}

// For a chunk that is in no ring.
static dm_attempt attempt_job(dynmesh_world *world, dm_chunk *chunk) {
    bool edited = dm_has_marks(chunk);
    bool switches = chunk->level_switch && chunk->meshed && !edited;
    if (!edited && !switches && dm_is_over_memory(world) && chunk->distance > 0) {
        return chunk->retry_at ? defer_job(world, chunk) : DM_JOB_NO_MEANS;
    }
    if (!chunk->meshed && !dynmesh__load_neighbors(world, chunk)) {
        return chunk->missing || chunk->retry_at > world->updates ? DM_JOB_PUT_OFF
                                                                  : DM_JOB_NO_MEANS;
    }
    if (!chunk->meshed && !dynmesh__settle_levels(world, chunk)) {
        return DM_JOB_PUT_OFF;
    }
    if (chunk->meshed && !edited && !dm_wants_levels(chunk)) {
        chunk->stale = false;
        dm_forget_refusals(chunk);
        return DM_JOB_NOT_NEEDED;
    }
    if (chunk->meshed && !edited && !switches && dm_is_stitched(world)) {
        dm_forget_refusals(chunk);
        switches = dynmesh__begin_switch(world, chunk);
        if (!switches) {
            return dm_awaits_switch(chunk) ? DM_JOB_PUT_OFF : defer_job(world, chunk);
        }
    }
    if (edited && dynmesh__can_amend(world, chunk) && dynmesh__amend_job(world, chunk)) {
        return DM_JOB_STARTED;
    }
    if (!dynmesh__capture_job(world, chunk, switches)) {
        chunk->stale = true; // an amendment that came to nothing has cleared it
        return DM_JOB_PUT_OFF;
    }
    dynmesh__submit_job(world, chunk->job);
    return DM_JOB_STARTED;
}

static void start_queued(dynmesh_world *world, uint32_t room) {
    // How many more chunks may be put off, of the new ones and of the retries.
    const uint64_t most = (uint64_t)world->desc.max_jobs + world->desc.max_loads_per_update;
    uint64_t allowances[2] = {most, most};
    while (room && (allowances[0] || allowances[1])) {
        bool retry = allowances[1] && (world->retry_is_next || !allowances[0]);
        dm_chunk *chunk =
            retry ? dynmesh__take_retry(world, DM_RETRY_MESH) : dynmesh__nearest_queued(world);
        dm_attempt attempt = DM_JOB_NO_MEANS;
        if (chunk) {
            world->counters.chunks_visited++;
            attempt = attempt_job(world, chunk);
        }
        // A new chunk that only lacks the means stays at the head of its queue.
        if (chunk && (retry || attempt != DM_JOB_NO_MEANS)) {
            dynmesh__requeue_chunk(world, chunk);
        }
        if (attempt == DM_JOB_STARTED) {
            room--;
            world->retry_is_next = !retry;
        } else if (attempt == DM_JOB_PUT_OFF) {
            allowances[retry]--;
        } else if (attempt == DM_JOB_NO_MEANS) {
            allowances[retry] = 0;
        }
    }
}

void dynmesh__start_jobs(dynmesh_world *world) {
    dynmesh__retry_loads(world); // before the rings, since a load may mark chunks
    dynmesh__switch_dirty_chunks(world);
    dynmesh__advance_switches(world);
    dynmesh__start_rings(world);
    start_queued(world, submit_edits(world));
}
