// Finding the vertices at a place: a ring of them, and a hash table of rings with linear probing.
#include "cache.h"

// The slot that holds this place, or the free one where it would go.
static inline dm_weld_slot *welds_slot(const dynmesh_normals *cache, const dm_place *place,
                                       uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        dm_weld_slot *slot = &cache->slots[at & cache->slot_mask];
        if (slot->vertex == DYNMESH_NONE ||
            (slot->hash == hash && dm_same_place(&cache->vertices[slot->vertex].place, place))) {
            return slot;
        }
    }
}

uint32_t dynmesh__welds_find(const dynmesh_normals *cache, const dm_place *place) {
    return welds_slot(cache, place, dm_place_hash(place))->vertex;
}

static inline void welds_join(dynmesh_normals *cache, uint32_t vertex, uint32_t hash) {
    dm_weld_slot *slot = welds_slot(cache, &cache->vertices[vertex].place, hash);
    if (slot->vertex == DYNMESH_NONE) {
        *slot = (dm_weld_slot){hash, vertex};
        cache->rings[vertex] = (dm_weld_ring){vertex, vertex};
    } else {
        dm_weld_ring ring = {cache->rings[slot->vertex].next, slot->vertex};
        cache->rings[vertex] = ring;
        cache->rings[ring.next].previous = cache->rings[ring.previous].next = vertex;
    }
    cache->vertices[vertex].lead = cache->weld ? slot->vertex : vertex;
}

void dynmesh__welds_join(dynmesh_normals *cache, uint32_t vertex) {
    welds_join(cache, vertex, dm_place_hash(&cache->vertices[vertex].place));
}

// Moves later entries back into the gap, so that no number of strokes lengthens a search.
static void welds_vacate(dynmesh_normals *cache, uint32_t gap) {
    uint32_t mask = cache->slot_mask;
    dm_weld_slot *slots = cache->slots;
    for (uint32_t at = (gap + 1) & mask; slots[at].vertex != DYNMESH_NONE; at = (at + 1) & mask) {
        if (((at - slots[at].hash) & mask) >= ((at - gap) & mask)) {
            slots[gap] = slots[at];
            gap = at;
        }
    }
    slots[gap].vertex = DYNMESH_NONE;
}

void dynmesh__welds_leave(dynmesh_normals *cache, uint32_t vertex) {
    const dm_place *place = &cache->vertices[vertex].place;
    dm_weld_slot *slot = welds_slot(cache, place, dm_place_hash(place));
    dm_weld_ring ring = cache->rings[vertex];
    if (ring.next == vertex) {
        welds_vacate(cache, (uint32_t)(slot - cache->slots));
        return;
    }
    cache->rings[ring.next].previous = ring.previous;
    cache->rings[ring.previous].next = ring.next;
    slot->vertex = ring.next;
    if (cache->weld) {
        dm_pick(&cache->stale_vertices, ring.next);
    }
}

void dynmesh__welds_build(dynmesh_normals *cache, uint32_t vertex_count) {
    enum { AHEAD = 32 }; // slots are fetched this many vertices before they are needed
    uint32_t hashes[AHEAD] = {0};
    memset(cache->slots, 0xFF, ((size_t)cache->slot_mask + 1) * sizeof *cache->slots);
    for (uint32_t vertex = 0; vertex < vertex_count + AHEAD; vertex++) {
        uint32_t *hash = &hashes[vertex % AHEAD];
        if (vertex >= AHEAD) {
            welds_join(cache, vertex - AHEAD, *hash);
        }
        if (vertex < vertex_count) {
            *hash = dm_place_hash(&cache->vertices[vertex].place);
            dm_prefetch(&cache->slots[*hash & cache->slot_mask], sizeof *cache->slots);
        }
    }
    cache->placed = true;
}
