// What each chunk is waiting for, and when work that the host refused is tried again.
#include "state.h"

void dynmesh__init_retries(dynmesh_world *world) {
    for (int kind = 0; kind < DM_RETRY_KINDS; kind++) {
        for (uint32_t i = 0; i < DM_LONGEST_WAIT; i++) {
            dm_link_init(&world->retries[kind].later[i]);
        }
        for (uint32_t i = 0; i < DM_RETRY_LINES; i++) {
            dm_link_init(&world->retries[kind].due[i]);
        }
    }
}

// For a chunk that is about to stand in it.
static dm_link *retry_line_of(dm_retries *retries, const dm_chunk *chunk) {
    retries->any_due = true;
    uint32_t bits = 0;
    while (bits < DM_RETRY_LINES - 1 && chunk->distance >> bits) {
        bits++;
    }
    return &retries->due[bits];
}

static dm_queue queue_wanted_by(const dynmesh_world *world, const dm_chunk *chunk) {
    // A load that an edit has touched is finished even if the viewers leave, so that it is saved.
    bool wants_data = !chunk->leaving || (chunk->loading && chunk->edited_meanwhile);
    if (!chunk->loaded && chunk->retry_at && wants_data) {
        return DM_RETRY_LOAD;
    }
    if (chunk->leaving) {
        bool unsaved = dm_is_linked(&chunk->unsaved);
        if (chunk->mesh || chunk->job_count || (unsaved && !world->desc.host.save)) {
            return DM_QUEUE_NONE;
        }
        return unsaved && chunk->retry_at ? DM_RETRY_SAVE : DM_QUEUE_UNLOAD;
    }
    if (!(chunk->stale || dm_wants_levels(chunk)) || chunk->missing || chunk->job ||
        dm_is_linked(&chunk->dirty) || dm_awaits_switch(chunk)) {
        return DM_QUEUE_NONE;
    }
    return chunk->retry_at ? DM_RETRY_MESH : DM_QUEUE_MESH;
}

static void enqueue_chunk(dynmesh_world *world, dm_chunk *chunk) {
    if (chunk->queue == DM_QUEUE_MESH) {
        // During a pass over the range, the distance may still be one that is out of it.
        // A switch that has begun is finished first, however fast the viewers move.
        uint32_t bucket =
            chunk->level_switch ? 0 : dm_min(chunk->distance, world->bucket_count - 1);
        dm_splice(&world->buckets[bucket], &chunk->queued);
        world->nearest_bucket = dm_min(world->nearest_bucket, bucket);
    } else if (chunk->queue == DM_QUEUE_UNLOAD) {
        dm_splice(&world->unloadable, &chunk->queued);
    } else if (chunk->queue != DM_QUEUE_NONE) {
        dm_retries *retries = &world->retries[chunk->queue];
        dm_splice(chunk->retry_at > world->updates
                      ? &retries->later[chunk->retry_at % DM_LONGEST_WAIT]
                      : retry_line_of(retries, chunk),
                  &chunk->queued);
    }
}

static void recount_chunk(dynmesh_world *world, dm_chunk *chunk) {
    bool pending = chunk->live && (chunk->stale || chunk->job || dm_is_linked(&chunk->dirty) ||
                                   dm_is_linked(&chunk->uploading) || dm_has_wrong_level(chunk) ||
                                   dm_wants_levels(chunk));
    world->counters.pending += (uint64_t)pending - chunk->pending;
    chunk->pending = pending;

    bool stalled = pending && (chunk->retry_at || chunk->missing);
    world->stalled += (uint64_t)stalled - chunk->stalled;
    chunk->stalled = stalled;

    // Data that cannot be saved stays, so max_memory has to find the room elsewhere.
    bool kept = dm_is_linked(&chunk->unsaved) && (!world->desc.host.save || chunk->overdue);
    world->leaving_size -= chunk->leaving_size;
    chunk->leaving_size = chunk->leaving && !kept ? chunk->data_size : 0;
    world->leaving_size += chunk->leaving_size;
}

void dynmesh__requeue_chunk(dynmesh_world *world, dm_chunk *chunk) {
    dm_queue queue = queue_wanted_by(world, chunk);
    // A chunk keeps its turn, except in the one queue that is sorted by distance.
    if (queue != chunk->queue || queue == DM_QUEUE_MESH) {
        dm_unlink(&chunk->queued);
        chunk->queue = queue;
        enqueue_chunk(world, chunk);
    }
    recount_chunk(world, chunk);
}

void dynmesh__wake_retries(dynmesh_world *world) {
    for (int kind = 0; kind < DM_RETRY_KINDS; kind++) {
        dm_retries *retries = &world->retries[kind];
        DM_THROUGH(link, &retries->later[world->updates % DM_LONGEST_WAIT]) {
            dm_unlink(link);
            dm_splice(retry_line_of(retries, DM_OWNER(link, dm_chunk, queued)), link);
        }
    }
}

dm_chunk *dynmesh__take_retry(dynmesh_world *world, dm_queue kind) {
    dm_retries *retries = &world->retries[kind];
    for (uint32_t i = 0; retries->any_due && i < DM_RETRY_LINES; i++) {
        dm_link *line = &retries->due[retries->turn];
        retries->turn = retries->turn + 1 < DM_RETRY_LINES ? retries->turn + 1 : 0;
        if (dm_is_linked(line)) {
            dm_chunk *chunk = DM_OWNER(line->next, dm_chunk, queued);
            dm_unlink(&chunk->queued);
            chunk->queue = DM_QUEUE_NONE;
            return chunk;
        }
    }
    retries->any_due = false;
    return NULL;
}

dm_chunk *dynmesh__nearest_queued(dynmesh_world *world) {
    for (; world->nearest_bucket < world->bucket_count; world->nearest_bucket++) {
        dm_link *bucket = &world->buckets[world->nearest_bucket];
        if (dm_is_linked(bucket)) {
            return DM_OWNER(bucket->next, dm_chunk, queued);
        }
    }
    return NULL;
}

// ---- Failures ----------------------------------------------------------------------------------

void dynmesh__put_off(const dynmesh_world *world, dm_chunk *chunk, dynmesh_status status) {
    bool failed = status != DYNMESH_RETRY;
    chunk->failures = dm_min(chunk->failures + failed, DM_MAX_DOUBLINGS);
    chunk->retry_at = world->updates + (failed ? 1U << chunk->failures : 1);
    chunk->held_since = chunk->held_since ? chunk->held_since : world->updates;
    uint32_t patience = chunk->leaving ? DM_SAVE_PATIENCE : DM_RING_PATIENCE;
    chunk->overdue = chunk->overdue || chunk->retry_at > chunk->held_since + patience;
}

void dynmesh__note_failure(dynmesh_world *world, const dm_chunk *chunk, const char *what,
                           dynmesh_status status, dynmesh_error *cause) {
    bool failed = status != DYNMESH_RETRY;
    world->counters.failures += failed;
    if (!failed || world->failure.status) {
        return;
    }
    cause->message[sizeof cause->message - 1] = '\0';
    if (chunk) {
        dynmesh__report(&world->failure, status, cause->array, cause->element,
                        "%s chunk (%d, %d, %d) failed%s%s", what, chunk->coord.x, chunk->coord.y,
                        chunk->coord.z, cause->message[0] ? ": " : "", cause->message);
    } else {
        (void)DM_FAIL(&world->failure, status, "%s", cause->message);
    }
}

void dynmesh__note_no_memory(dynmesh_world *world, const dm_chunk *chunk) {
    dynmesh_error cause;
    (void)DM_FAIL(&cause, DYNMESH_OUT_OF_MEMORY, "out of memory for the world's records");
    dynmesh__note_failure(world, chunk, "scheduling", DYNMESH_OUT_OF_MEMORY, &cause);
}
