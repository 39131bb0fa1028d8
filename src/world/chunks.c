// The table of chunks, and one chunk's life: loading, counting, saving and unloading.
#include "state.h"

static dm_chunk **slot_of_coord(const dynmesh_world *world, dynmesh_coord coord) {
    uint64_t hash = (uint32_t)coord.x * UINT64_C(0x9E3779B97F4A7C15) +
                    (uint32_t)coord.y * UINT64_C(0xC2B2AE3D27D4EB4F) +
                    (uint32_t)coord.z * UINT64_C(0x165667B19E3779F9);
    return &world->slots[(size_t)(hash >> 32) & (world->capacity - 1)];
}

dm_chunk *dynmesh__find_chunk(const dynmesh_world *world, dynmesh_coord coord) {
    dm_chunk *chunk = world->capacity ? *slot_of_coord(world, coord) : NULL;
    while (chunk &&
           (chunk->coord.x != coord.x || chunk->coord.y != coord.y || chunk->coord.z != coord.z)) {
        chunk = chunk->next_in_slot;
    }
    return chunk;
}

static void enter_chunk(dynmesh_world *world, dm_chunk *chunk, size_t place) {
    dm_chunk **slot = slot_of_coord(world, chunk->coord);
    chunk->next_in_slot = *slot;
    chunk->place = place;
    *slot = world->chunks[place] = chunk;
}

static bool grow_chunk_table(dynmesh_world *world) {
    size_t capacity = world->capacity ? world->capacity * 2 : 64;
    dm_chunk **block = dm_allocate(&world->desc.allocator, 2 * capacity * sizeof(void *));
    if (!block) {
        return false;
    }
    dm_chunk **old = world->chunks;
    size_t old_size = 2 * world->capacity * sizeof(void *);
    memset(block, 0, 2 * capacity * sizeof(void *));
    world->chunks = block;
    world->slots = block + capacity;
    world->capacity = capacity;
    for (size_t i = 0; i < world->chunk_count; i++) {
        enter_chunk(world, old[i], i);
    }
    dm_free(&world->desc.allocator, old, old_size);
    return true;
}

dm_chunk *dynmesh__obtain_chunk(dynmesh_world *world, dynmesh_coord coord) {
    dm_chunk *chunk = dynmesh__find_chunk(world, coord);
    if (chunk) {
        return chunk;
    }
    bool has_room = world->chunk_count < world->capacity || grow_chunk_table(world);
    chunk = has_room ? dm_allocate(&world->desc.allocator, sizeof *chunk) : NULL;
    if (!chunk) {
        dynmesh__note_no_memory(world, NULL);
        return NULL;
    }
    *chunk = (dm_chunk){.coord = coord, .distance = dynmesh__distance_to(world, coord)};
    chunk->level = dynmesh__level_at(world, chunk->distance);
    chunk->marked = DM_NO_BOX;
    dm_link_init(&chunk->queued);
    dm_link_init(&chunk->leaving);
    dm_link_init(&chunk->dirty);
    dm_link_init(&chunk->ring);
    dm_link_init(&chunk->uploading);
    dm_link_init(&chunk->dropped);
    enter_chunk(world, chunk, world->chunk_count++);
    return chunk;
}

void dynmesh__settle_chunk(dynmesh_world *world, dm_chunk *chunk) {
    bool busy = chunk->job || dm_is_linked(&chunk->dirty);
    dm_unlink(&chunk->queued);
    if (chunk->live && chunk->stale && !busy && chunk->retry_at > world->updates) {
        dm_splice(&world->waiting, &chunk->queued);
    } else if (chunk->live && chunk->stale && !busy) {
        // During a pass over the range, the distance may still be one that is out of it.
        uint32_t bucket = dm_min(chunk->distance, world->bucket_count - 1);
        dm_splice(&world->buckets[bucket], &chunk->queued);
        world->nearest_bucket = dm_min(world->nearest_bucket, bucket);
    }
    bool pending = chunk->live && (chunk->stale || busy || dm_is_linked(&chunk->uploading));
    world->counters.pending += (uint64_t)pending - chunk->pending;
    chunk->pending = pending;
}

// ---- Failures ----------------------------------------------------------------------------------

void dynmesh__note_failure(dynmesh_world *world, dm_chunk *chunk, const char *what,
                           dynmesh_status status, dynmesh_error *cause) {
    bool failed = status != DYNMESH_RETRY;
    if (chunk) {
        chunk->failures = dm_min(chunk->failures + failed, 6);
        chunk->retry_at = world->updates + (failed ? 1U << chunk->failures : 1);
    }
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

void dynmesh__note_no_memory(dynmesh_world *world, dm_chunk *chunk) {
    dynmesh_error cause;
    (void)DM_FAIL(&cause, DYNMESH_OUT_OF_MEMORY, "out of memory for the world's records");
    dynmesh__note_failure(world, chunk, "scheduling", DYNMESH_OUT_OF_MEMORY, &cause);
}

// ---- Data --------------------------------------------------------------------------------------

bool dynmesh__load_chunk(dynmesh_world *world, dm_chunk *chunk, dm_chunk *for_chunk) {
    if (chunk->loaded) {
        return true;
    }
    if (chunk->retry_at <= world->updates) {
        const dynmesh_world_host *host = &world->desc.host;
        dynmesh_error cause;
        (void)dm_succeed(&cause);
        void *data = NULL;
        size_t size = 0;
        dynmesh_status answer = host->load(host->user, chunk->coord, &data, &size, &cause);
        world->loads_left--;
        if (answer == DYNMESH_OK) {
            chunk->data = data;
            chunk->data_size = size;
            chunk->loaded = true;
            chunk->failures = 0;
            world->counters.bytes_held += size;
            world->counters.loaded++;
            return true;
        }
        dynmesh__note_failure(world, chunk, "loading", dm_host_status(answer), &cause);
    }
    for_chunk->retry_at =
        chunk->retry_at > for_chunk->retry_at ? chunk->retry_at : for_chunk->retry_at;
    return false;
}

bool dynmesh__save_chunk(dynmesh_world *world, dm_chunk *chunk) {
    const dynmesh_world_host *host = &world->desc.host;
    if (!chunk->edited) {
        return true;
    }
    dynmesh_error cause;
    (void)dm_succeed(&cause);
    dynmesh_status answer =
        host->save ? host->save(host->user, chunk->coord, chunk->data, &cause) : DYNMESH_OK;
    if (answer != DYNMESH_OK) {
        dynmesh__note_failure(world, chunk, "saving", dm_host_status(answer), &cause);
        return false;
    }
    chunk->edited = false;
    world->counters.unsaved--;
    return true;
}

// ---- Meshes ------------------------------------------------------------------------------------

void dynmesh__count_mesh(dynmesh_world *world, dm_chunk *chunk) {
    world->counters.bytes_held -= chunk->mesh_size;
    chunk->mesh_size = (size_t)(dynmesh_get_counters(chunk->mesh).bytes_held +
                                dynmesh_picker_get_counters(chunk->picker).bytes_held);
    world->counters.bytes_held += chunk->mesh_size;
}

void dynmesh__end_upload(dynmesh_world *world, dm_chunk *chunk) {
    dm_unlink(&chunk->uploading);
    dm_crew *crew = chunk->crew;
    chunk->crew = NULL;
    if (crew) {
        (void)dynmesh_mirror_set_group(chunk->mirror, NULL, NULL);
        if (--crew->members == 0) {
            dynmesh_group_destroy(crew->group);
            dm_free(&world->desc.allocator, crew, sizeof *crew);
        }
    }
}

// Takes a live chunk out of range. A whole rim of them goes at once, so the freeing is spread out.
void dynmesh__drop_mesh(dynmesh_world *world, dm_chunk *chunk) {
    if (chunk->job) {
        dynmesh__cancel_job(world, chunk->job);
    }
    dm_unlink(&chunk->dirty);
    dm_unlink(&chunk->ring);
    dynmesh__end_upload(world, chunk);
    if (chunk->mesh) {
        dm_splice(&world->dropped, &chunk->dropped);
        world->leaving_size += chunk->mesh_size;
    }
    bool was_ready = chunk->meshed;
    chunk->live = chunk->stale = chunk->meshed = false;
    world->counters.chunks--;
    dynmesh__settle_chunk(world, chunk);
    if (was_ready && world->desc.host.withdrawn) {
        world->desc.host.withdrawn(world->desc.host.user, chunk->coord, chunk->data);
    }
}

// Does nothing unless the chunk has been dropped.
void dynmesh__free_mesh(dynmesh_world *world, dm_chunk *chunk) {
    if (!dm_is_linked(&chunk->dropped)) {
        return;
    }
    dm_unlink(&chunk->dropped);
    world->leaving_size -= chunk->mesh_size;
    if (chunk->mirror) {
        chunk->last_frame = dynmesh_gpu_get_counters(world->desc.gpu).frame;
    }
    dynmesh_mirror_destroy(chunk->mirror);
    dynmesh_picker_destroy(chunk->picker);
    dynmesh_destroy(chunk->mesh);
    chunk->mirror = NULL;
    chunk->picker = NULL;
    chunk->mesh = NULL;
    dynmesh__count_mesh(world, chunk);
}

// ---- Unloading ---------------------------------------------------------------------------------

void dynmesh__set_leaving(dynmesh_world *world, dm_chunk *chunk, bool leaving) {
    if (leaving && !dm_is_linked(&chunk->leaving)) {
        dm_splice(&world->leaving, &chunk->leaving);
        world->leaving_size += chunk->data_size;
    } else if (!leaving && dm_is_linked(&chunk->leaving)) {
        dm_unlink(&chunk->leaving);
        world->leaving_size -= chunk->data_size;
    }
}

void dynmesh__remove_chunk(dynmesh_world *world, dm_chunk *chunk) {
    dynmesh__set_leaving(world, chunk, false);
    dm_chunk **link = slot_of_coord(world, chunk->coord);
    while (*link != chunk) {
        link = &(*link)->next_in_slot;
    }
    *link = chunk->next_in_slot;
    dm_chunk *last = world->chunks[--world->chunk_count];
    world->chunks[chunk->place] = last;
    last->place = chunk->place;
    world->counters.bytes_held -= chunk->data_size;
    world->counters.loaded -= chunk->loaded;
    if (chunk->loaded && world->desc.host.unload) {
        world->desc.host.unload(world->desc.host.user, chunk->coord, chunk->data);
    }
    dm_free(&world->desc.allocator, chunk, sizeof *chunk);
}

void dynmesh__unload_leavers(dynmesh_world *world) {
    // Twice as many as an update can make, so that they never pile up.
    for (uint64_t i = 0; i < 2 * (uint64_t)world->desc.max_jobs && dm_is_linked(&world->dropped);
         i++) {
        dynmesh__free_mesh(world, DM_OWNER(world->dropped.next, dm_chunk, dropped));
    }
    if (!dm_is_linked(&world->leaving)) {
        return;
    }
    const dynmesh_gpu_counters gpu = dynmesh_gpu_get_counters(world->desc.gpu);
    uint64_t left = 2 * (uint64_t)world->desc.max_loads_per_update;
    DM_THROUGH(link, &world->leaving) {
        dm_chunk *chunk = DM_OWNER(link, dm_chunk, leaving);
        world->counters.chunks_visited++;
        if (chunk->mesh) {
            continue;
        }
        // A last frame that is still to come was a lost device's.
        bool drawn = chunk->last_frame > gpu.completed_frame && chunk->last_frame <= gpu.frame;
        if (chunk->job_count || drawn || (chunk->edited && chunk->retry_at > world->updates)) {
            continue;
        }
        left -= chunk->loaded;
        if (dynmesh__save_chunk(world, chunk)) {
            dynmesh__remove_chunk(world, chunk);
        }
        if (left == 0) {
            return;
        }
    }
}
