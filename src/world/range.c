// Which chunks are in range, and at what level. Nothing here runs until a viewer changes chunk.
#include "state.h"

#include <math.h>

uint32_t dynmesh__distance_to(const dynmesh_world *world, dynmesh_coord coord) {
    uint64_t nearest = UINT32_MAX;
    for (uint32_t i = 0; i < world->viewer_count; i++) {
        int64_t x = (int64_t)coord.x - world->viewers[i].x;
        int64_t y = (int64_t)coord.y - world->viewers[i].y;
        int64_t z = (int64_t)coord.z - world->viewers[i].z;
        uint64_t distance = (uint64_t)(x * x) + (uint64_t)(y * y) + (uint64_t)(z * z);
        nearest = distance < nearest ? distance : nearest;
    }
    return (uint32_t)nearest;
}

uint8_t dynmesh__level_at(const dynmesh_world *world, uint32_t distance) {
    const uint32_t *radii = world->desc.level_radii;
    uint8_t level = 0;
    while (level < DYNMESH_MAX_LEVEL && radii[level] && distance > radii[level] * radii[level]) {
        level++;
    }
    return level;
}

static void doubt_levels_around(dynmesh_world *world, dynmesh_coord coord) {
    for (int32_t place = 0; place < DM_NEIGHBORS; place++) {
        if (world->desc.independent_levels && place != DM_SELF) {
            continue;
        }
        dm_chunk *neighbor = dynmesh__find_chunk(world, dm_neighbor(coord, place));
        if (neighbor && neighbor->live && !neighbor->stale) {
            neighbor->stale = true;
            dynmesh__settle_chunk(world, neighbor);
        }
    }
}

static void review_chunk(dynmesh_world *world, dm_chunk *chunk) {
    uint32_t load = dm_min(world->desc.load_radius, world->reach);
    uint32_t keep = dm_min(world->desc.unload_radius, world->reach);
    chunk->distance = dynmesh__distance_to(world, chunk->coord);
    uint8_t level = dynmesh__level_at(world, chunk->distance);
    if (level != chunk->level) {
        chunk->level = level;
        doubt_levels_around(world, chunk->coord);
    }
    if (chunk->live && chunk->distance > load * load &&
        (chunk->distance > keep * keep ||
         !(chunk->meshed || chunk->job || dm_is_linked(&chunk->dirty)))) {
        dynmesh__drop_mesh(world, chunk);
    } else if (dm_is_linked(&chunk->queued)) {
        dynmesh__settle_chunk(world, chunk);
    }
    dynmesh__set_leaving(world, chunk, chunk->distance > (keep + 2) * (keep + 2));
}

// Half the width of a ball's row, or -1 if the row misses it.
static int32_t half_row(int32_t radius, int64_t y, int64_t z) {
    int64_t rest = (int64_t)radius * radius - y * y - z * z;
    return rest < 0 ? -1 : (int32_t)sqrt((double)rest + 0.5);
}

static void want_chunk(dynmesh_world *world, dynmesh_coord coord) {
    dm_chunk *chunk = dynmesh__obtain_chunk(world, coord);
    world->counters.chunks_visited++;
    if (!chunk) {
        world->covered = false;
    } else if (!chunk->live) {
        dynmesh__free_mesh(world, chunk);
        chunk->retry_at = chunk->loaded ? 0 : chunk->retry_at; // that wait was for a save
        chunk->live = chunk->stale = true;
        world->counters.chunks++;
        dynmesh__settle_chunk(world, chunk);
    }
}

// Wants the chunks around `now`, but for those around `before`, which are live already.
static void want_around(dynmesh_world *world, dynmesh_coord now, const dynmesh_coord *before) {
    int32_t radius = (int32_t)dm_min(world->desc.load_radius, world->reach);
    for (int32_t y = now.y - radius; y <= now.y + radius; y++) {
        for (int32_t z = now.z - radius; dm_has_layer(world, y) && z <= now.z + radius; z++) {
            int32_t half = half_row(radius, y - now.y, z - now.z);
            int32_t old =
                before ? half_row(radius, (int64_t)y - before->y, (int64_t)z - before->z) : -1;
            for (int32_t x = now.x - half; x <= now.x + half && world->covered; x++) {
                if (old >= 0 && x >= before->x - old && x <= before->x + old) {
                    x = before->x + old;
                } else {
                    want_chunk(world, (dynmesh_coord){x, y, z});
                }
            }
        }
    }
}

// Closes in by a chunk per update while there is too much memory. It opens out only after a viewer
// has moved, or a rim that does not fit would be loaded and dropped for ever.
static bool adjust_reach(dynmesh_world *world) {
    uint64_t staying = world->counters.bytes_held - world->leaving_size;
    if (staying > world->desc.max_memory && world->reach > 0) {
        world->reach--;
        world->may_widen = false;
        return true;
    }
    if (world->reach < world->desc.unload_radius && world->may_widen && !world->counters.pending &&
        world->counters.bytes_held < world->desc.max_memory - world->desc.max_memory / 4) {
        world->reach++;
        return true;
    }
    return false;
}

void dynmesh__follow_viewers(dynmesh_world *world, const dynmesh_coord *viewers, uint32_t count) {
    bool moved = count != world->viewer_count ||
                 memcmp(viewers, world->viewers, count * sizeof *viewers) != 0;
    world->may_widen = world->may_widen || moved;
    bool afresh = adjust_reach(world) || !world->covered;
    if (!moved && !afresh) {
        return;
    }
    dynmesh_coord before[DYNMESH_MAX_VIEWERS];
    uint32_t known = afresh ? 0 : world->viewer_count;
    memcpy(before, world->viewers, sizeof before);
    memcpy(world->viewers, viewers, count * sizeof *viewers);
    world->viewer_count = count;
    world->counters.chunks_visited += world->chunk_count;
    for (size_t i = 0; i < world->chunk_count; i++) {
        // Each is its own allocation, and a review reads only its start.
        dm_prefetch(world->chunks[i + 12 < world->chunk_count ? i + 12 : i],
                    2 * (size_t)DM_CACHE_LINE);
        review_chunk(world, world->chunks[i]);
    }
    world->covered = true;
    for (uint32_t i = 0; i < count; i++) {
        want_around(world, viewers[i], i < known ? &before[i] : NULL);
    }
}
