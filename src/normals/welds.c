// Finding the vertices at a place: a ring of them, and a hash table of rings. A bucket's tags are
// compared all at once, since slot-by-slot probing spends most of a stroke on mispredicted
// branches.
#include "cache.h"

#define DM_EACH_TAG 0x010101010101U
#define DM_ONE_PASSER ((uint64_t)1 << 48)

static inline uint64_t welds_tag(uint64_t hash) {
    return dm_max((uint32_t)hash >> 24, 1);
}

// The top bit of each of the six tags that equals `tag`.
static inline uint64_t welds_match(const dm_weld_bucket *bucket, uint64_t tag) {
    const uint64_t low_bits = DM_EACH_TAG * 0x7FU;
    uint64_t different = bucket->tags ^ tag * DM_EACH_TAG;
    return ~(((different & low_bits) + low_bits) | different) & DM_EACH_TAG * 0x80U;
}

// A count that has reached its limit stays there, which only lengthens searches.
static inline bool welds_can_count(const dm_weld_bucket *bucket) {
    return bucket->tags / DM_ONE_PASSER < UINT16_MAX;
}

// The table's entry for this place, or NULL. `*steps` is how many buckets were passed.
DM_SPECIALISED uint32_t *welds_entry(const dynmesh_normals *cache, const dm_place *place,
                                     uint64_t hash, uint32_t *steps) {
    for (*steps = 0; *steps <= cache->bucket_mask; ++*steps) {
        dm_weld_bucket *bucket = dm_weld_bucket_at(cache, hash, *steps);
        for (uint64_t found = welds_match(bucket, welds_tag(hash)); found; found &= found - 1) {
            uint32_t *entry = &bucket->vertices[dm_lowest_bit(found) / 8];
            if (dm_same_place(&cache->vertices[*entry].place, place)) {
                return entry;
            }
        }
        if (bucket->tags < DM_ONE_PASSER) {
            break;
        }
    }
    return NULL;
}

uint32_t dynmesh__welds_find(const dynmesh_normals *cache, const dm_place *place) {
    uint32_t steps;
    const uint32_t *entry = welds_entry(cache, place, dm_place_hash(place), &steps);
    return entry ? *entry : DYNMESH_NONE;
}

static inline void welds_insert(dynmesh_normals *cache, uint32_t vertex, uint64_t hash) {
    for (uint32_t steps = 0;; steps++) {
        dm_weld_bucket *bucket = dm_weld_bucket_at(cache, hash, steps);
        uint64_t vacant = welds_match(bucket, 0);
        if (vacant) {
            uint32_t slot = dm_lowest_bit(vacant) / 8;
            bucket->tags |= welds_tag(hash) << (slot * 8);
            bucket->vertices[slot] = vertex;
            return;
        }
        bucket->tags += welds_can_count(bucket) ? DM_ONE_PASSER : 0;
    }
}

DM_SPECIALISED void welds_join(dynmesh_normals *cache, uint32_t vertex, uint64_t hash) {
    uint32_t steps;
    const uint32_t *entry = welds_entry(cache, &cache->vertices[vertex].place, hash, &steps);
    if (!entry) {
        welds_insert(cache, vertex, hash);
        cache->rings[vertex] = (dm_weld_ring){vertex, vertex};
        return;
    }
    dm_weld_ring ring = {cache->rings[*entry].next, *entry};
    cache->rings[vertex] = ring;
    cache->rings[ring.next].previous = cache->rings[ring.previous].next = vertex;
    cache->vertices[vertex].lead = cache->weld ? *entry : vertex;
}

DM_SPECIALISED void welds_leave(dynmesh_normals *cache, uint32_t vertex, uint64_t hash) {
    uint32_t steps;
    uint32_t *entry = welds_entry(cache, &cache->vertices[vertex].place, hash, &steps);
    dm_weld_ring ring = cache->rings[vertex];
    if (entry && ring.next == vertex) {
        dm_weld_bucket *bucket = dm_weld_bucket_at(cache, hash, steps);
        bucket->tags &= ~((uint64_t)0xFF << ((entry - bucket->vertices) * 8));
        while (steps--) {
            bucket = dm_weld_bucket_at(cache, hash, steps);
            bucket->tags -= welds_can_count(bucket) ? DM_ONE_PASSER : 0;
        }
    } else if (entry) {
        cache->rings[ring.next].previous = ring.previous;
        cache->rings[ring.previous].next = ring.next;
        *entry = ring.next;
        if (cache->weld) {
            dm_pick(&cache->stale_vertices, ring.next);
        }
    }
}

void dynmesh__welds_remove(dynmesh_normals *cache, uint32_t vertex) {
    welds_leave(cache, vertex, dm_place_hash(&cache->vertices[vertex].place));
}

DM_SPECIALISED uint64_t welds_fetch(const dynmesh_normals *cache, const dm_place *place) {
    uint64_t hash = dm_place_hash(place);
    dm_prefetch(dm_weld_bucket_at(cache, hash, 0), sizeof(dm_weld_bucket));
    return hash;
}

void dynmesh__welds_plan(const dynmesh_normals *cache, dm_vertex_moves *moves) {
    for (uint64_t rest = moves->moved; rest; rest &= rest - 1) {
        uint32_t i = dm_lowest_bit(rest);
        if (moves->first + i < cache->vertex_count) {
            moves->old_hashes[i] = welds_fetch(cache, &cache->vertices[moves->first + i].place);
        }
        moves->hashes[i] = welds_fetch(cache, &moves->places[i]);
    }
}

void dynmesh__welds_move(dynmesh_normals *cache, const dm_vertex_moves *moves) {
    for (uint64_t rest = moves->moved; rest; rest &= rest - 1) {
        uint32_t i = dm_lowest_bit(rest);
        uint32_t vertex = moves->first + i;
        if (vertex < cache->vertex_count) {
            welds_leave(cache, vertex, moves->old_hashes[i]);
        }
        cache->vertices[vertex] = (dm_shaded_vertex){moves->places[i], vertex};
        welds_join(cache, vertex, moves->hashes[i]);
    }
}

void dynmesh__welds_build(dynmesh_normals *cache, uint32_t vertex_count) {
    enum { AHEAD = 32 }; // buckets are fetched this many vertices before they are needed
    uint64_t hashes[AHEAD] = {0};
    memset(cache->buckets, 0, ((size_t)cache->bucket_mask + 1) * sizeof *cache->buckets);
    for (uint32_t vertex = 0; vertex < vertex_count + AHEAD; vertex++) {
        if (vertex >= AHEAD) {
            welds_join(cache, vertex - AHEAD, hashes[vertex % AHEAD]);
        }
        if (vertex < vertex_count) {
            cache->vertices[vertex].lead = vertex;
            hashes[vertex % AHEAD] = welds_fetch(cache, &cache->vertices[vertex].place);
        }
    }
    cache->placed = true;
}
