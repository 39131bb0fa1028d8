// Loading and unloading chunks' data, within an update's allowances.
#include "state.h"

// Squared: no neighbour of a viewer's own chunk is further from it.
#define DM_BESIDE_VIEWER 3U

// Tells the chunks that were waiting for this one.
static void wake_neighbors(dynmesh_world *world, const dm_chunk *chunk) {
    for (int32_t side = 0; side < DM_NEIGHBORS; side++) {
        dm_chunk *neighbor = dynmesh__find_chunk(world, dm_neighbor(chunk->coord, side));
        if (neighbor && neighbor->missing && --neighbor->missing == 0) {
            dynmesh__requeue_chunk(world, neighbor);
        }
    }
}

static void load_chunk(dynmesh_world *world, dm_chunk *chunk) {
    const dynmesh_world_host *host = &world->desc.host;
    dynmesh_error cause;
    (void)dm_succeed(&cause);
    void *data = NULL;
    size_t size = 0;
    bool awaited = chunk->retry_at != 0;
    chunk->loading = true;
    dynmesh_status answer = host->load(host->user, chunk->coord, &data, &size, &cause);
    chunk->loading = answer == DYNMESH_RETRY;
    if (answer != DYNMESH_OK) {
        dynmesh__note_failure(world, chunk, "loading", dm_host_status(answer), &cause);
        dynmesh__put_off(world, chunk, answer);
    } else {
        chunk->data = data;
        chunk->data_size = size;
        chunk->loaded = true;
        dm_forget_refusals(chunk);
        world->counters.bytes_held += size;
        world->counters.loaded++;
        if (chunk->edited_meanwhile) {
            dynmesh__note_edit(world, chunk);
        }
        if (awaited) {
            wake_neighbors(world, chunk);
        }
    }
    dynmesh__requeue_chunk(world, chunk);
}

void dynmesh__retry_loads(dynmesh_world *world) {
    world->loads_left = world->desc.max_loads_per_update;
    for (uint32_t asks = world->desc.max_loads_per_update; asks; asks--) {
        dm_chunk *chunk = dynmesh__take_retry(world, DM_RETRY_LOAD);
        if (!chunk) {
            return;
        }
        world->counters.chunks_visited++;
        if (dm_is_over_memory(world) && chunk->distance > DM_BESIDE_VIEWER) {
            dynmesh__put_off(world, chunk, DYNMESH_RETRY);
            dynmesh__requeue_chunk(world, chunk);
        } else {
            load_chunk(world, chunk);
            world->loads_left -= chunk->loaded;
        }
    }
}

// A chunk is asked for here only once. After a refusal it is asked for by dynmesh__retry_loads.
bool dynmesh__load_neighbors(dynmesh_world *world, dm_chunk *chunk) {
    uint8_t missing = 0;
    for (int32_t i = 0; i < DM_NEIGHBORS; i++) {
        dynmesh_coord coord = dm_neighbor(chunk->coord, (DM_SELF + i) % DM_NEIGHBORS);
        if (!dm_has_layer(world, coord.y)) {
            continue;
        }
        dm_chunk *neighbor = dynmesh__obtain_chunk(world, coord);
        if (!neighbor) {
            dynmesh__put_off(world, chunk, DYNMESH_OUT_OF_MEMORY);
            return false;
        }
        if (!neighbor->loaded && !neighbor->retry_at) {
            if (!world->loads_left) {
                return false;
            }
            world->loads_left--;
            load_chunk(world, neighbor);
        }
        missing = (uint8_t)(missing + !neighbor->loaded);
    }
    chunk->missing = missing;
    return missing == 0;
}

// ---- Unloading ---------------------------------------------------------------------------------

// Says whether a leaving chunk can go: no viewer has come back for it, and it is saved.
static bool prepare_to_unload(dynmesh_world *world, dm_chunk *chunk) {
    if (dynmesh__reclaim_chunk(world, chunk)) {
        return false;
    }
    dynmesh_status status =
        dm_is_linked(&chunk->unsaved) ? dynmesh__save_chunk(world, chunk) : DYNMESH_OK;
    if (status) {
        dynmesh__put_off(world, chunk, status);
        dynmesh__requeue_chunk(world, chunk);
    }
    return !status;
}

static void retry_saves(dynmesh_world *world, uint64_t allowance) {
    for (; allowance; allowance--) {
        dm_chunk *chunk = dynmesh__take_retry(world, DM_RETRY_SAVE);
        if (!chunk) {
            return;
        }
        world->counters.chunks_visited++;
        (void)prepare_to_unload(world, chunk); // once saved, it is in the queue for unloading
    }
}

void dynmesh__unload_leavers(dynmesh_world *world) {
    // Twice as many as an update can make, so that they never pile up.
    for (uint64_t i = 0; i < 2 * (uint64_t)world->desc.max_jobs && dm_is_linked(&world->dropped);
         i++) {
        dynmesh__free_mesh(world, DM_OWNER(world->dropped.next, dm_chunk, dropped));
    }
    uint64_t left = 2 * (uint64_t)world->desc.max_loads_per_update;
    retry_saves(world, left);
    if (!dm_is_linked(&world->unloadable)) {
        return;
    }
    const dynmesh_gpu_counters gpu = dynmesh_gpu_get_counters(world->desc.gpu);
    DM_THROUGH(link, &world->unloadable) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, queued);
        world->counters.chunks_visited++;
        // A last frame that is still to come was a lost device's.
        if (chunk->last_frame > gpu.completed_frame && chunk->last_frame <= gpu.frame) {
            continue;
        }
        left -= chunk->loaded;
        if (prepare_to_unload(world, chunk)) {
            dynmesh__remove_chunk(world, chunk);
        }
        if (left == 0) {
            return;
        }
    }
}
