// Committing what jobs have made, a ring at a time, and seeing it onto the GPU.
#include "state.h"

static bool job_has_primitives(const dynmesh_job *job) {
    const dynmesh_edit *edit = job->args.edit;
    return dm_has_primitives(dynmesh_edit_layout(edit), dynmesh_edit_vertex_count(edit),
                             dynmesh_edit_index_count(edit));
}

static uint64_t job_size(const dynmesh_job *job) {
    const dynmesh_layout *layout = dynmesh_edit_layout(job->args.edit);
    uint64_t size = (uint64_t)layout->index_format * dynmesh_edit_index_count(job->args.edit);
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        size += (uint64_t)layout->strides[stream] * dynmesh_edit_vertex_count(job->args.edit);
    }
    return size;
}

// An edit cannot start until its chunk's closed switch has landed.
static bool job_serves_edit(const dynmesh_job *job) {
    return job->urgent || (job->switches && dm_is_linked(&job->chunk->dirty));
}

// Notes why jobs failed. Says whether the rest of the ring should wait for any of their chunks. A
// switch always does.
static bool put_off_failed_jobs(dynmesh_world *world, dynmesh_job *first) {
    bool wait = false;
    DM_AROUND(link, &first->ring) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, ring);
        if (job->error.status) {
            dynmesh__note_failure(world, job->chunk, "meshing", job->error.status, &job->error);
            dynmesh__put_off(world, job->chunk, job->error.status);
            wait = wait || !job->chunk->overdue || job->switches;
        }
    }
    return wait;
}

// Ends the jobs that failed, or the whole ring. Their old meshes stay, and they are tried again.
// Any other jobs are committed by the next pass.
static void retry_ring(dynmesh_world *world, dynmesh_job *first, bool whole) {
    dm_chunk *again = NULL;
    DM_AROUND(link, &first->ring) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, ring);
        job->over = whole || job->error.status;
        if (job->over && job->urgent) {
            dynmesh__join_ring(world, &again, job->chunk);
        } else if (job->over) {
            job->chunk->stale = true;
        }
    }
}

static bool upload_is_overdue(const dm_chunk *chunk) {
    return chunk->upload_wait >= DM_UPLOAD_PATIENCE;
}

static bool join_chunk_group(dynmesh_world *world, dm_chunk_group **group, dm_chunk *chunk) {
    if (!*group) {
        dynmesh_group *gpu_group;
        if (dynmesh_group_create(world->desc.gpu, &gpu_group, NULL)) {
            return false;
        }
        *group = dm_allocate(&world->desc.allocator, sizeof **group);
        if (!*group) {
            dynmesh_group_destroy(gpu_group);
            return false;
        }
        **group = (dm_chunk_group){.gpu_group = gpu_group};
    }
    chunk->group = *group;
    chunk->group->members++;
    return !dynmesh_mirror_set_group(chunk->mirror, chunk->group->gpu_group, NULL);
}

// Gives each chunk that has something to draw a mirror, and a ring's mirrors a group.
static bool prepare_mirrors(dynmesh_world *world, dynmesh_job *first) {
    dm_chunk_group *group = NULL;
    DM_AROUND(link, &first->ring) {
        const dynmesh_job *job = DM_OWNER(link, dynmesh_job, ring);
        dm_chunk *chunk = job->chunk;
        const dynmesh_mirror_desc desc = {
            .mesh = chunk->mesh, .name = "chunk", .user = chunk->data};
        if (world->desc.gpu && !chunk->mirror && job_has_primitives(job) &&
            dynmesh_mirror_create(world->desc.gpu, &desc, &chunk->mirror, NULL)) {
            return false;
        }
        if (chunk->mirror && dm_is_linked(&first->ring) && !upload_is_overdue(chunk) &&
            !join_chunk_group(world, &group, chunk)) {
            return false;
        }
    }
    return true;
}

static void commit_ring(dynmesh_world *world, dynmesh_job *first, uint32_t count) {
    dynmesh_edit **edits = dynmesh__grow(&world->desc.allocator, world->edits, sizeof(void *),
                                         count, &world->edit_capacity);
    world->edits = edits ? edits : world->edits;
    if (!edits || !prepare_mirrors(world, first)) {
        DM_AROUND(link, &first->ring) {
            dynmesh__leave_group(world, DM_OWNER(link, dynmesh_job, ring)->chunk);
        }
        dynmesh__note_no_memory(world, NULL);
        return;
    }
    DM_AROUND(link, &first->ring) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, ring);
        job->empty = !job_has_primitives(job);
        *edits++ = job->args.edit;
        job->args.edit = NULL;
    }
    bool landed = !dynmesh_edit_commit_all(world->edits, count, &first->error);
    DM_AROUND(link, &first->ring) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, ring);
        dm_chunk *chunk = job->chunk;
        if (!landed) {
            dynmesh__leave_group(world, chunk);
            continue;
        }
        chunk->changed = dynmesh__region_of_job(world, job);
        job->over = job->published = chunk->meshed = true;
        chunk->empty = job->empty;
        if (job->switches) {
            chunk->level_switch->phase = DM_SWITCH_LANDED;
        }
        dm_forget_refusals(chunk);
        if (dm_has_marks(chunk)) { // those made while it was overdue have put it in no ring
            dynmesh__join_ring(world, &(dm_chunk *){NULL}, chunk);
        }
        memcpy(chunk->levels, job->args.levels, sizeof chunk->levels);
        dynmesh__count_mesh(world, chunk);
        if (chunk->mirror) {
            dm_unlink(&chunk->uploading); // an overdue one is there already
            dm_splice(&world->uploading, &chunk->uploading);
            (void)dynmesh_mirror_set_priority(
                chunk->mirror,
                job_serves_edit(job) ? DYNMESH_PRIORITY_HIGH : DYNMESH_PRIORITY_NORMAL, NULL);
        }
        world->counters.published++;
        world->counters.amended += job->amends;
    }
    if (!landed) {
        (void)put_off_failed_jobs(world, first);
        retry_ring(world, first, true);
    }
}

// A chunk that has always been empty has no upload of its own to wait for, but what it draws next
// must not come before the rest of its switch.
static bool job_is_held(const dynmesh_job *job) {
    return dm_is_uploading(job->chunk) ||
           (!job->chunk->mirror && dm_switch_is(job->chunk, DM_SWITCH_LANDED)) ||
           (job->switches && !dm_switch_is(job->chunk, DM_SWITCH_CLOSED));
}

// A ring waits until its chunks' last versions are on the GPU, so that a mirror is in one group at
// a time, and steady digging cannot keep a version from ever being shown.
static void consider_ring(dynmesh_world *world, dynmesh_job *first, uint64_t pass,
                          uint64_t *budget) {
    bool done = true;
    bool failed = false;
    bool held = false;
    bool urgent = false;
    uint32_t count = 0;
    uint64_t size = 0;
    DM_AROUND(link, &first->ring) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, ring);
        job->stamp = pass;
        done = done && dm_atomic_load(&job->done);
        failed = failed || (done && job->error.status);
        size += done ? job_size(job) : 0;
        urgent = urgent || job_serves_edit(job);
        held = held || job_is_held(job);
        count++;
    }
    size = urgent ? 0 : size; // edits neither heed nor spend budget
    bool fits = size <= *budget || *budget == world->desc.publish_budget;
    if (done && failed) {
        retry_ring(world, first, put_off_failed_jobs(world, first));
    } else if (done && !held && fits) {
        *budget -= size < *budget ? size : *budget;
        commit_ring(world, first, count);
    } else if (urgent && held) { // by the last version of a chunk that may have no edit of its own
        DM_AROUND(link, &first->ring) {
            (void)dynmesh_mirror_set_priority(DM_OWNER(link, dynmesh_job, ring)->chunk->mirror,
                                              DYNMESH_PRIORITY_HIGH, NULL);
        }
    }
}

void dynmesh__publish_jobs(dynmesh_world *world, uint64_t *budget) {
    dynmesh__advance_switches(world);
    uint64_t pass = ++world->stamps;
    for (int edits = 1; edits >= 0; edits--) {
        DM_THROUGH(link, &world->jobs) {
            dynmesh_job *job = DM_OWNER(link, dynmesh_job, listed);
            if (job->cancelled) {
                job->over = dm_atomic_load(&job->done);
            } else if (job->urgent == edits && job->stamp != pass) {
                consider_ring(world, job, pass, budget);
            }
        }
    }
    const dynmesh_world_host *host = &world->desc.host;
    DM_THROUGH(link, &world->jobs) {
        dynmesh_job *job = DM_OWNER(link, dynmesh_job, listed);
        if (job->published && host->published) {
            const dynmesh_chunk chunk = dynmesh__describe_chunk(world, job->args.coord, job->chunk);
            host->published(host->user, &chunk);
        }
        if (job->over) {
            dynmesh__end_job(world, job);
        }
    }
}

// A chunk whose patience runs out leaves its group, so that the others can be shown. Its mirror
// goes on trying by itself. Failures use up the patience in DM_RING_PATIENCE updates.
static void wait_for_upload(dynmesh_world *world, dm_chunk *chunk, dynmesh_status status) {
    uint64_t shown = dynmesh_mirror_version(chunk->mirror);
    if (shown != chunk->shown_version && shown != DYNMESH_NO_VERSION) {
        chunk->shown_version = shown;
        chunk->upload_wait = 0;
    }
    if (status == DYNMESH_PENDING || upload_is_overdue(chunk)) {
        return;
    }
    chunk->upload_wait += status == DYNMESH_RETRY ? 1 : DM_UPLOAD_PATIENCE / DM_RING_PATIENCE;
    if (chunk->group && (chunk->group->impatient || upload_is_overdue(chunk))) {
        chunk->group->impatient = true;
        chunk->upload_wait = DM_UPLOAD_PATIENCE;
        dynmesh__leave_group(world, chunk);
    }
}

void dynmesh__watch_uploads(dynmesh_world *world) {
    DM_THROUGH(link, &world->uploading) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, uploading);
        dynmesh_status status = dynmesh_mirror_status(chunk->mirror);
        world->counters.chunks_visited++;
        // A mesh that the host cannot take must not hold up the one that would replace it.
        if (status == DYNMESH_OK || status == DYNMESH_TOO_LARGE) {
            dynmesh__end_upload(world, chunk);
            dynmesh__requeue_chunk(world, chunk);
        } else {
            wait_for_upload(world, chunk, status);
        }
    }
}
