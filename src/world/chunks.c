// The table of chunks, and counting and freeing what a chunk holds.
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

static void enter_chunk(dynmesh_world *world, dm_chunk *chunk, size_t index) {
    dm_chunk **slot = slot_of_coord(world, chunk->coord);
    chunk->next_in_slot = *slot;
    chunk->index = index;
    *slot = world->chunks[index] = chunk;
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

dm_chunk *dynmesh__add_chunk(dynmesh_world *world, dynmesh_coord coord) {
    bool has_room = world->chunk_count < world->capacity || grow_chunk_table(world);
    dm_chunk *chunk = has_room ? dm_allocate(&world->desc.allocator, sizeof *chunk) : NULL;
    if (!chunk) {
        dynmesh__note_no_memory(world, NULL);
        return NULL;
    }
    *chunk = (dm_chunk){.coord = coord, .ahead = chunk, .queue = DM_QUEUE_NONE, .leaving = true};
    chunk->marked = DM_NO_BOX;
    dm_link_init(&chunk->queued);
    dm_link_init(&chunk->of_viewer);
    dm_link_init(&chunk->unsaved);
    dm_link_init(&chunk->dirty);
    dm_link_init(&chunk->ring);
    dm_link_init(&chunk->uploading);
    dm_link_init(&chunk->dropped);
    dm_link_init(&chunk->in_switch);
    enter_chunk(world, chunk, world->chunk_count++);
    return chunk;
}

void dynmesh__remove_chunk(dynmesh_world *world, dm_chunk *chunk) {
    dm_unlink(&chunk->queued);
    dm_unlink(&chunk->of_viewer);
    dm_unlink(&chunk->in_switch);
    world->leaving_size -= chunk->leaving_size;
    dm_chunk **link = slot_of_coord(world, chunk->coord);
    while (*link != chunk) {
        link = &(*link)->next_in_slot;
    }
    *link = chunk->next_in_slot;
    dm_chunk *last = world->chunks[--world->chunk_count];
    world->chunks[chunk->index] = last;
    last->index = chunk->index;
    world->counters.bytes_held -= chunk->data_size;
    world->counters.loaded -= chunk->loaded;
    if (chunk->loaded && world->desc.host.unload) {
        world->desc.host.unload(world->desc.host.user, chunk->coord, chunk->data);
    }
    dm_free(&world->desc.allocator, chunk, sizeof *chunk);
}

// ---- Meshes ------------------------------------------------------------------------------------

void dynmesh__count_mesh(dynmesh_world *world, dm_chunk *chunk) {
    world->counters.bytes_held -= chunk->mesh_size;
    chunk->mesh_size = (size_t)(dynmesh_get_counters(chunk->mesh).bytes_held +
                                dynmesh_picker_get_counters(chunk->picker).bytes_held);
    world->counters.bytes_held += chunk->mesh_size;
}

void dynmesh__leave_group(dynmesh_world *world, dm_chunk *chunk) {
    dm_chunk_group *group = chunk->group;
    chunk->group = NULL;
    if (group) {
        (void)dynmesh_mirror_set_group(chunk->mirror, NULL, NULL);
        if (--group->members == 0) {
            dynmesh_group_destroy(group->gpu_group);
            dm_free(&world->desc.allocator, group, sizeof *group);
        }
    }
}

void dynmesh__end_upload(dynmesh_world *world, dm_chunk *chunk) {
    dm_unlink(&chunk->uploading);
    chunk->upload_wait = 0;
    dynmesh__leave_group(world, chunk);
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
    dynmesh__requeue_chunk(world, chunk);
}
