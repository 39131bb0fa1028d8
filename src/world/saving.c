// Which chunks have edits that are not saved, and saving them.
#include "state.h"

#define DM_LAST_SAVE_TRIES 3U // for a save that fails while the world is being destroyed

void dynmesh__note_edit(dynmesh_world *world, dm_chunk *chunk) {
    if (world->desc.discard_edits) {
        return;
    }
    chunk->edited_meanwhile = chunk->edited_meanwhile || chunk->loading || chunk->saving;
    if (chunk->loaded && !dm_is_linked(&chunk->unsaved)) {
        dm_splice(&world->unsaved, &chunk->unsaved);
        world->counters.unsaved++;
    }
    dynmesh__requeue_chunk(world, chunk);
}

static dynmesh_status ask_host_to_save(dynmesh_world *world, dm_chunk *chunk) {
    const dynmesh_world_host *host = &world->desc.host;
    dynmesh_error cause;
    (void)dm_succeed(&cause);
    chunk->edited_meanwhile = chunk->edited_meanwhile && chunk->saving;
    dynmesh_status answer = host->save(host->user, chunk->coord, chunk->data, &cause);
    chunk->saving = answer == DYNMESH_RETRY;
    if (answer != DYNMESH_OK) {
        dynmesh__note_failure(world, chunk, "saving", dm_host_status(answer), &cause);
        return dm_host_status(answer);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__save_chunk(dynmesh_world *world, dm_chunk *chunk) {
    dynmesh_status status = ask_host_to_save(world, chunk);
    // What the host has just finished writing may be a copy from before the last edit.
    if (!status && chunk->edited_meanwhile) {
        status = ask_host_to_save(world, chunk);
    }
    if (!status) {
        dm_unlink(&chunk->unsaved);
        world->counters.unsaved--;
        dynmesh__requeue_chunk(world, chunk);
    }
    return status;
}

void dynmesh__save_all(dynmesh_world *world) {
    if (world->counters.unsaved && !world->desc.host.save) {
        (void)DM_FAIL(&world->failure, DYNMESH_BAD_ARGUMENT,
                      "host.save is NULL, so %llu edited chunks are unsaved: set it, or "
                      "discard_edits",
                      (unsigned long long)world->counters.unsaved);
        return;
    }
    DM_THROUGH(link, &world->unsaved) {
        world->counters.chunks_visited++;
        (void)dynmesh__save_chunk(world, DM_OWNER(link, dm_chunk, unsaved));
    }
    if (world->counters.unsaved && !world->failure.status) {
        (void)DM_FAIL(&world->failure, DYNMESH_RETRY, "the host cannot save %llu chunks now",
                      (unsigned long long)world->counters.unsaved);
    }
}

// Asks for every chunk once, and goes on asking until the host has saved nothing for the timeout.
static void save_until_timeout(dynmesh_world *world) {
    DM_THROUGH(link, &world->unsaved) {
        DM_OWNER(link, dm_chunk, unsaved)->failures = 0;
    }
    uint64_t waiting_since = 0;
    for (bool first_round = true;; first_round = false) {
        bool waiting = false;
        bool saved_any = false;
        DM_THROUGH(link, &world->unsaved) {
            dm_chunk *chunk = DM_OWNER(link, dm_chunk, unsaved);
            if (chunk->failures == DM_LAST_SAVE_TRIES) {
                continue;
            }
            dynmesh_status status = dynmesh__save_chunk(world, chunk);
            uint64_t now = dynmesh__milliseconds();
            if (!status || first_round) {
                waiting_since = now;
            } else if (now - waiting_since > world->desc.save_timeout_ms) {
                return;
            }
            saved_any = saved_any || !status;
            chunk->failures += status == DYNMESH_HOST_FAILED;
            waiting = waiting || status;
        }
        if (!waiting) {
            return;
        }
        if (!saved_any) {
            dynmesh__sleep_a_millisecond();
        }
    }
}

void dynmesh__save_before_destroying(dynmesh_world *world) {
    const dynmesh_world_host *host = &world->desc.host;
    if (host->save) {
        save_until_timeout(world);
    }
    DM_THROUGH(link, &world->unsaved) {
        const dm_chunk *chunk = DM_OWNER(link, dm_chunk, unsaved);
        dm_unlink(link);
        if (host->unsaved) {
            host->unsaved(host->user, chunk->coord, chunk->data);
        }
    }
}
