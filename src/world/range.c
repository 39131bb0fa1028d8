// Which chunks are in range, and at what level. A viewer that changes chunk costs the chunks around
// it, and one that does not costs nothing. A set of viewers has a bit for each.
#include "state.h"

#include <math.h>

#define DM_DATA_MARGIN 2U // how many chunks further out than meshes data is kept
// How many chunks beyond its radius a level is kept. It is more than a chunk's diagonal, so a
// viewer that sways at a corner changes no level back.
#define DM_LEVEL_SLACK 2U
#define DM_PREFETCH_AHEAD 12U

static uint64_t squared_distance(dynmesh_coord a, dynmesh_coord b) {
    int64_t x = (int64_t)a.x - b.x;
    int64_t y = (int64_t)a.y - b.y;
    int64_t z = (int64_t)a.z - b.z;
    return (uint64_t)(x * x) + (uint64_t)(y * y) + (uint64_t)(z * z);
}

// The member of a set that is nearest to a chunk. The distance is UINT32_MAX if none is nearer.
static uint32_t nearest_viewer(const dynmesh_world *world, uint64_t set, dynmesh_coord coord,
                               uint32_t *distance) {
    uint32_t nearest = 0;
    *distance = UINT32_MAX;
    for (; set; set &= set - 1) {
        uint32_t i = dm_lowest_bit(set);
        uint64_t to_this = squared_distance(coord, world->viewers[i].coord);
        if (to_this < *distance) {
            *distance = (uint32_t)to_this;
            nearest = i;
        }
    }
    return nearest;
}

// The members of a set that could keep a chunk that a viewer at `coord` keeps.
static uint64_t viewers_near(const dynmesh_world *world, uint64_t set, dynmesh_coord coord) {
    uint64_t apart = 2 * ((uint64_t)world->desc.unload_radius + DM_DATA_MARGIN);
    uint64_t found = 0;
    for (; set; set &= set - 1) {
        uint32_t i = dm_lowest_bit(set);
        found |= (uint64_t)(squared_distance(coord, world->viewers[i].coord) <= apart * apart) << i;
    }
    return found;
}

static uint8_t level_at_distance(const dynmesh_world *world, uint32_t distance, uint32_t slack) {
    const uint32_t *radii = world->desc.level_radii;
    uint8_t level = 0;
    while (level < DYNMESH_MAX_LEVEL && radii[level] &&
           distance > (radii[level] + slack) * (radii[level] + slack)) {
        level++;
    }
    return level;
}

static void choose_level(dynmesh_world *world, dm_chunk *chunk) {
    uint8_t level = level_at_distance(world, chunk->distance, 0);
    if (level > chunk->wanted_level) {
        level = (uint8_t)dm_max(level_at_distance(world, chunk->distance, DM_LEVEL_SLACK),
                                chunk->wanted_level);
    }
    if (level != chunk->wanted_level) {
        chunk->wanted_level = level;
        dynmesh__requeue_chunk(world, chunk);
    }
}

// A whole rim of chunks goes at once, so the freeing of their meshes is spread out.
void dynmesh__withdraw_chunk(dynmesh_world *world, dm_chunk *chunk) {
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
    chunk->missing = 0;
    chunk->marked = DM_NO_BOX;
    if (chunk->loaded) {
        dm_forget_refusals(chunk);
    }
    world->counters.chunks--;
    dynmesh__requeue_chunk(world, chunk);
    if (was_ready && world->desc.host.withdrawn) {
        world->desc.host.withdrawn(world->desc.host.user, chunk->coord, chunk->data);
    }
}

// Measures a chunk from the nearest of some viewers, and puts it on that one's list. Says whether
// it is near enough to keep its data, and otherwise leaves it on no list.
static bool assign_to_viewer(dynmesh_world *world, dm_chunk *chunk, uint64_t set) {
    uint32_t radius = dm_min(world->desc.unload_radius, world->reach) + DM_DATA_MARGIN;
    uint32_t nearest = nearest_viewer(world, set, chunk->coord, &chunk->distance);
    dm_unlink(&chunk->of_viewer);
    if (chunk->distance > radius * radius) {
        return false;
    }
    dm_splice(&world->viewers[nearest].chunks, &chunk->of_viewer);
    return true;
}

static void set_leaving(dynmesh_world *world, dm_chunk *chunk, bool leaving) {
    chunk->leaving = leaving;
    if (chunk->loaded) {
        dm_forget_refusals(chunk);
    }
    dynmesh__requeue_chunk(world, chunk);
}

// No neighbour of a leaving chunk has a mesh, so none is concerned by its level.
static bool reclaim_for(dynmesh_world *world, dm_chunk *chunk, uint64_t set) {
    if (!assign_to_viewer(world, chunk, set)) {
        return false;
    }
    chunk->level = chunk->wanted_level = level_at_distance(world, chunk->distance, 0);
    set_leaving(world, chunk, false);
    return true;
}

bool dynmesh__reclaim_chunk(dynmesh_world *world, dm_chunk *chunk) {
    return reclaim_for(world, chunk, world->viewer_set);
}

static dm_chunk *obtain_for(dynmesh_world *world, dynmesh_coord coord, uint64_t set) {
    dm_chunk *chunk = dynmesh__find_chunk(world, coord);
    chunk = chunk ? chunk : dynmesh__add_chunk(world, coord);
    if (chunk && chunk->leaving) {
        (void)reclaim_for(world, chunk, set);
    }
    return chunk;
}

dm_chunk *dynmesh__obtain_chunk(dynmesh_world *world, dynmesh_coord coord) {
    return obtain_for(world, coord, world->viewer_set);
}

static void review_chunk(dynmesh_world *world, dm_chunk *chunk, uint64_t set) {
    uint32_t load = dm_min(world->desc.load_radius, world->reach);
    uint32_t keep = dm_min(world->desc.unload_radius, world->reach);
    uint32_t before = chunk->distance;
    bool stays = assign_to_viewer(world, chunk, set);
    if (stays) {
        choose_level(world, chunk);
    }
    if (chunk->live && chunk->distance > load * load &&
        (chunk->distance > keep * keep ||
         !(chunk->meshed || chunk->job || dm_is_linked(&chunk->dirty)))) {
        dynmesh__withdraw_chunk(world, chunk);
    } else if (chunk->queue == DM_QUEUE_MESH && chunk->distance != before) {
        dynmesh__requeue_chunk(world, chunk);
    }
    if (!stays) {
        set_leaving(world, chunk, true);
    }
}

// Empties the list. Each chunk is its own allocation, so each is told which one to prefetch in the
// next review, when the order will be much the same.
static void review_chunks(dynmesh_world *world, dm_link *list, uint64_t set) {
    dm_chunk *recent[DM_PREFETCH_AHEAD] = {0};
    for (uint32_t i = 0; dm_is_linked(list); i = (i + 1) % DM_PREFETCH_AHEAD) {
        dm_chunk *chunk = DM_OWNER(list->next, dm_chunk, of_viewer);
        dm_prefetch(chunk->ahead, 2 * (size_t)DM_CACHE_LINE);
        if (recent[i]) {
            recent[i]->ahead = chunk;
        }
        recent[i] = chunk;
        world->counters.chunks_visited++;
        review_chunk(world, chunk, set);
    }
}

// Half the width of a ball's row, or -1 if the row misses it.
static int32_t half_row(int32_t radius, int64_t y, int64_t z) {
    int64_t rest = (int64_t)radius * radius - y * y - z * z;
    return rest < 0 ? -1 : (int32_t)sqrt((double)rest + 0.5);
}

static void want_chunk(dynmesh_world *world, dynmesh_coord coord, uint64_t set) {
    dm_chunk *chunk = obtain_for(world, coord, set);
    world->counters.chunks_visited++;
    if (!chunk) {
        world->covered = false;
    } else if (!chunk->live) {
        dynmesh__free_mesh(world, chunk);
        chunk->live = chunk->stale = true;
        world->counters.chunks++;
        dynmesh__requeue_chunk(world, chunk);
    }
}

// Wants the chunks around `now`, but for those around `before`, which are live already.
static void want_around(dynmesh_world *world, dynmesh_coord now, const dynmesh_coord *before) {
    int32_t radius = (int32_t)dm_min(world->desc.load_radius, world->reach);
    uint64_t set = viewers_near(world, world->viewer_set, now);
    for (int32_t y = now.y - radius; y <= now.y + radius; y++) {
        for (int32_t z = now.z - radius; dm_has_layer(world, y) && z <= now.z + radius; z++) {
            int32_t half = half_row(radius, y - now.y, z - now.z);
            int32_t old =
                before ? half_row(radius, (int64_t)y - before->y, (int64_t)z - before->z) : -1;
            for (int32_t x = now.x - half; x <= now.x + half && world->covered; x++) {
                if (old >= 0 && x >= before->x - old && x <= before->x + old) {
                    x = before->x + old;
                } else {
                    want_chunk(world, (dynmesh_coord){x, y, z}, set);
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
    if (world->reach < world->desc.unload_radius && world->may_widen &&
        world->counters.pending == world->stalled &&
        world->counters.bytes_held < world->desc.max_memory - world->desc.max_memory / 4) {
        world->reach++;
        return true;
    }
    return false;
}

// The member of a set that is in a chunk, as a set.
static uint64_t viewer_at(const dynmesh_world *world, uint64_t set, dynmesh_coord coord) {
    uint32_t distance;
    uint32_t nearest = nearest_viewer(world, set, coord, &distance);
    return (uint64_t)(distance == 0) << nearest;
}

// Viewers are known by their chunks alone, so their order does not matter, and one that moves is
// one that goes and one that arrives. Returns the viewers that have stayed.
static uint64_t replace_viewers(dynmesh_world *world, const dynmesh_coord *viewers,
                                uint32_t count) {
    uint64_t stayed = 0;
    uint64_t arrivals = 0; // by their numbers in `viewers`
    for (uint32_t i = 0; i < count; i++) {
        uint64_t known = viewer_at(world, world->viewer_set, viewers[i]);
        stayed |= known;
        arrivals |= (uint64_t)!known << i;
    }
    world->viewer_set = stayed;
    for (; arrivals; arrivals &= arrivals - 1) {
        dynmesh_coord coord = viewers[dm_lowest_bit(arrivals)];
        if (!viewer_at(world, world->viewer_set, coord)) {
            uint32_t unused = dm_lowest_bit(~world->viewer_set);
            world->viewers[unused].coord = coord;
            world->viewer_set |= UINT64_C(1) << unused;
        }
    }
    return stayed;
}

// Where the nearest viewer was in the last update, or NULL if there was none.
static const dynmesh_coord *nearest_given(const dynmesh_world *world, dynmesh_coord coord) {
    const dynmesh_coord *nearest = NULL;
    for (const dynmesh_coord *at = world->given; at < world->given + world->given_count; at++) {
        if (!nearest || squared_distance(*at, coord) < squared_distance(*nearest, coord)) {
            nearest = at;
        }
    }
    return nearest;
}

// Reviews the chunks of the viewers that have gone, and of those near one that has arrived.
static void review_range(dynmesh_world *world, uint64_t stayed) {
    dm_link lists[DYNMESH_MAX_VIEWERS];
    uint64_t rivals[DYNMESH_MAX_VIEWERS];
    // The lists are all taken first, since a review moves chunks from one viewer to another.
    for (uint32_t i = 0; i < DYNMESH_MAX_VIEWERS; i++) {
        dm_link *chunks = &world->viewers[i].chunks;
        uint64_t self = stayed & UINT64_C(1) << i;
        uint64_t others = self ? world->viewer_set & ~stayed : world->viewer_set;
        rivals[i] = self;
        if (dm_is_linked(chunks)) {
            rivals[i] |= viewers_near(world, others, world->viewers[i].reviewed_at);
        }
        world->viewers[i].reviewed_at = world->viewers[i].coord;
        dm_link_init(&lists[i]);
        if (!self || rivals[i] != self) {
            dm_splice(&lists[i], chunks);
            dm_unlink(chunks);
        }
    }
    for (uint32_t i = 0; i < DYNMESH_MAX_VIEWERS; i++) {
        review_chunks(world, &lists[i], rivals[i]);
    }
}

void dynmesh__follow_viewers(dynmesh_world *world, const dynmesh_coord *viewers, uint32_t count) {
    bool same =
        count == world->given_count && memcmp(viewers, world->given, count * sizeof *viewers) == 0;
    uint64_t before = world->viewer_set;
    uint64_t stayed = same ? before : replace_viewers(world, viewers, count);
    bool moved = stayed != before || stayed != world->viewer_set;
    world->may_widen = world->may_widen || moved;
    bool afresh = adjust_reach(world) || !world->covered;
    if (moved || afresh) {
        stayed = afresh ? 0 : stayed;
        review_range(world, stayed);
        world->covered = true;
        for (uint64_t set = world->viewer_set & ~stayed; set; set &= set - 1) {
            dynmesh_coord now = world->viewers[dm_lowest_bit(set)].coord;
            want_around(world, now, afresh ? NULL : nearest_given(world, now));
        }
    }
    memcpy(world->given, viewers, count * sizeof *viewers);
    world->given_count = count;
}
