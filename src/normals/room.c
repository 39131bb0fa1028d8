// Making and destroying the cache, and its memory.
#include "cache.h"

dynmesh_status dynmesh_normals_create(const dynmesh_normals_desc *desc, dynmesh_normals **normals,
                                      dynmesh_error *error) {
    if (!normals) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "normals is NULL");
    }
    *normals = NULL;
    const dynmesh_normals_desc given = desc ? *desc : (dynmesh_normals_desc){0};
    dynmesh_allocator allocator;
    dynmesh_status status = DM_CHECK_RESERVED(&given, "dynmesh_normals_desc", error);
    status = status ? status : dynmesh__choose_allocator(&given.allocator, &allocator, error);
    if (status) {
        return status;
    }
    *normals = dm_allocate(&allocator, sizeof **normals);
    if (!*normals) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_normals");
    }
    **normals = (dynmesh_normals){.allocator = allocator, .weld = given.weld};
    return dm_succeed(error);
}

static void normals_free_block(dynmesh_normals *cache, dm_normals_block *block) {
    dm_free(&cache->allocator, block->memory, block->size);
    *block = (dm_normals_block){0};
}

void dynmesh_normals_destroy(dynmesh_normals *normals) {
    if (normals) {
        normals_free_block(normals, &normals->vertex_block);
        normals_free_block(normals, &normals->triangle_block);
        normals_free_block(normals, &normals->weld_block);
        dm_free(&normals->allocator, normals->border, normals->border_capacity * sizeof(dm_place));
        dm_free(&normals->allocator, normals, sizeof *normals);
    }
}

dynmesh_normals_counters dynmesh_normals_get_counters(const dynmesh_normals *normals) {
    if (!normals) {
        return (dynmesh_normals_counters){0};
    }
    dynmesh_normals_counters counters = normals->counters;
    counters.bytes_held = sizeof *normals + normals->vertex_block.size +
                          normals->triangle_block.size + normals->weld_block.size +
                          normals->border_capacity * sizeof(dm_place);
    return counters;
}

static uint32_t normals_room_for(uint32_t count) {
    return count + count / 4 + 64;
}

// At most three entries to a bucket of six, on average.
static uint32_t normals_buckets_for(uint32_t vertex_count) {
    uint32_t buckets = 1;
    while (buckets * 3 < vertex_count) {
        buckets *= 2;
    }
    return buckets;
}

static bool normals_block_holds(const dm_normals_block *block, uint32_t count) {
    return block->memory && count <= block->capacity;
}

// Returns the new memory, or NULL with the block empty.
static unsigned char *normals_renew(dynmesh_normals *cache, dm_normals_block *block,
                                    uint32_t capacity, uint64_t size) {
    normals_free_block(cache, block);
    cache->linked = cache->placed = false;
    void *memory = size <= SIZE_MAX / 2 ? dm_allocate(&cache->allocator, (size_t)size) : NULL;
    if (memory) {
        *block = (dm_normals_block){memory, (size_t)size, capacity};
    }
    return memory;
}

static void *normals_carve(unsigned char **rest, size_t size) {
    *rest += size;
    return *rest - size;
}

static dm_picks normals_carve_picks(unsigned char **rest, uint32_t capacity) {
    return dm_picks_in(normals_carve(rest, dm_picks_size(capacity)), capacity);
}

static bool normals_renew_vertices(dynmesh_normals *cache, uint32_t room) {
    uint64_t each = sizeof *cache->sums + sizeof *cache->vertices + sizeof *cache->lists +
                    sizeof *cache->encoded;
    unsigned char *rest =
        normals_renew(cache, &cache->vertex_block, room, each * room + 4 * dm_picks_size(room));
    if (!rest) {
        return false;
    }
    cache->vertices = normals_carve(&rest, room * sizeof *cache->vertices);
    cache->sums = normals_carve(&rest, room * sizeof *cache->sums);
    cache->suspect_vertices = normals_carve_picks(&rest, room);
    cache->moved_vertices = normals_carve_picks(&rest, room);
    cache->led_vertices = normals_carve_picks(&rest, room);
    cache->stale_vertices = normals_carve_picks(&rest, room);
    cache->lists = normals_carve(&rest, room * sizeof *cache->lists);
    cache->encoded = normals_carve(&rest, room * sizeof *cache->encoded);
    return true;
}

static bool normals_renew_triangles(dynmesh_normals *cache, uint32_t room) {
    const size_t each = 3 * sizeof(uint32_t);
    unsigned char *rest = normals_renew(cache, &cache->triangle_block, room,
                                        (uint64_t)room * 2 * each + 2 * dm_picks_size(room));
    if (!rest) {
        return false;
    }
    cache->suspect_triangles = normals_carve_picks(&rest, room);
    cache->stale_triangles = normals_carve_picks(&rest, room);
    cache->corners = normals_carve(&rest, room * each);
    cache->next_corner = normals_carve(&rest, room * each);
    return true;
}

// A small mesh uses only the start of the table, so that it never pays for a larger one before it.
static bool normals_make_weld_room(dynmesh_normals *cache, uint32_t vertex_count) {
    uint32_t room = cache->vertex_block.capacity;
    if (!normals_block_holds(&cache->weld_block, room)) {
        unsigned char *rest =
            normals_renew(cache, &cache->weld_block, room,
                          (uint64_t)room * sizeof(dm_weld_ring) +
                              (uint64_t)(normals_buckets_for(room) + 1) * sizeof(dm_weld_bucket));
        if (!rest) {
            return false;
        }
        cache->rings = normals_carve(&rest, room * sizeof(dm_weld_ring));
        // The spare bucket leaves room to keep each within one cache line.
        cache->buckets = (void *)(rest + (0 - (uintptr_t)rest) % sizeof(dm_weld_bucket));
    }
    uint32_t mask = normals_buckets_for(dm_min(room, normals_room_for(vertex_count))) - 1;
    cache->placed = cache->placed && mask == cache->bucket_mask;
    cache->bucket_mask = mask;
    return true;
}

bool dynmesh__normals_fit(const dynmesh_normals *cache, const dm_normals_pass *pass) {
    bool welds_fit = cache->placed ? pass->vertex_count <= (cache->bucket_mask + 1) * 3
                                   : !cache->weld && !pass->border.triangle_count;
    return welds_fit && normals_block_holds(&cache->vertex_block, pass->vertex_count) &&
           normals_block_holds(&cache->triangle_block, pass->triangle_count);
}

bool dynmesh__normals_make_room(dynmesh_normals *cache, const dm_normals_pass *pass) {
    return (normals_block_holds(&cache->vertex_block, pass->vertex_count) ||
            normals_renew_vertices(cache, normals_room_for(pass->vertex_count))) &&
           (normals_block_holds(&cache->triangle_block, pass->triangle_count) ||
            normals_renew_triangles(cache, normals_room_for(pass->triangle_count))) &&
           (!(cache->weld || pass->border.triangle_count) ||
            normals_make_weld_room(cache, pass->vertex_count));
}
