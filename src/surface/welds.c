// A bucket's tags are compared all at once, since slot-by-slot probing spends most of a stroke on
// mispredicted branches.
#include "welds.h"

#define DM_EACH_TAG 0x010101010101U
#define DM_ONE_PASSER ((uint64_t)1 << 48)

// Cells are four distances wide, so the distance reaches at most two on an axis. They are shifted
// so that round numbers do not lie on their walls. Far from zero, floats merge cells, which is
// harmless.
static float welds_cell(const dm_welds *welds, double coordinate) {
    return dm_saturated(floor(coordinate / (4.0 * welds->distance) + 0.37));
}

static inline dm_point welds_key(const dm_welds *welds, const dm_point *point) {
    if (!dm_float_bits(welds->distance)) {
        return *point;
    }
    const float cell[3] = {welds_cell(welds, point->at[0]), welds_cell(welds, point->at[1]),
                           welds_cell(welds, point->at[2])};
    return dm_point_at(cell);
}

static inline dm_weld_bucket *welds_bucket(const dm_welds *welds, uint64_t hash, uint32_t steps) {
    return &welds->buckets[((uint32_t)(hash >> 35) + steps) & welds->bucket_mask];
}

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

// The table's entry for this key, or NULL. `*steps` is how many buckets were passed.
DM_SPECIALISED uint32_t *welds_entry(const dm_welds *welds, const dm_point *key, uint64_t hash,
                                     uint32_t *steps) {
    for (*steps = 0; *steps <= welds->bucket_mask; ++*steps) {
        dm_weld_bucket *bucket = welds_bucket(welds, hash, *steps);
        for (uint64_t found = welds_match(bucket, welds_tag(hash)); found; found &= found - 1) {
            uint32_t *entry = &bucket->vertices[dm_lowest_bit(found) / 8];
            const dm_point other = welds_key(welds, &welds->points[*entry]);
            if (dm_same_bits(other.at, key->at)) {
                return entry;
            }
        }
        if (bucket->tags < DM_ONE_PASSER) {
            break;
        }
    }
    return NULL;
}

static uint32_t welds_ring_of(const dm_welds *welds, const dm_point *key) {
    uint32_t steps;
    const uint32_t *entry = welds_entry(welds, key, dm_hash_of_three(key), &steps);
    return entry ? *entry : DYNMESH_NONE;
}

uint32_t dynmesh__welds_find(const dm_welds *welds, const dm_point *point) {
    const dm_point key = welds_key(welds, point);
    uint32_t first = welds_ring_of(welds, &key);
    uint32_t vertex = first;
    while (vertex != DYNMESH_NONE && !dm_same_bits(welds->points[vertex].at, point->at)) {
        vertex = welds->rings[vertex].next == first ? DYNMESH_NONE : welds->rings[vertex].next;
    }
    return vertex;
}

// The ring in one of the eight cells around a point, or DYNMESH_NONE if that repeats another cell.
static uint32_t welds_ring_near(const dm_welds *welds, const dm_point *point, uint32_t which) {
    if (!dm_float_bits(welds->distance)) {
        return which ? DYNMESH_NONE : welds_ring_of(welds, point);
    }
    float cell[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        float low = welds_cell(welds, point->at[axis] - 1.01 * welds->distance);
        float high = welds_cell(welds, point->at[axis] + 1.01 * welds->distance);
        if (which >> axis & 1 && low == high) {
            return DYNMESH_NONE;
        }
        cell[axis] = which >> axis & 1 ? high : low;
    }
    const dm_point key = dm_point_at(cell);
    return welds_ring_of(welds, &key);
}

bool dynmesh__next_near(const dm_welds *welds, dm_near_walk *walk) {
    const dm_d3 center = dm_d3_load(walk->point.at);
    for (;;) {
        if (walk->ring && welds->rings[walk->vertex].next != walk->ring - 1) {
            walk->vertex = welds->rings[walk->vertex].next;
        } else if (walk->cell < 8) {
            walk->vertex = welds_ring_near(welds, &walk->point, walk->cell++);
            walk->ring = walk->vertex + 1; // DYNMESH_NONE wraps to 0
        } else {
            return false;
        }
        if (walk->ring &&
            dm_d3_square(dm_d3_sub(dm_d3_load(welds->points[walk->vertex].at), center)) <=
                (double)welds->distance * welds->distance) {
            return true;
        }
    }
}

static inline uint64_t welds_prefetch(const dm_welds *welds, const dm_point *point) {
    const dm_point key = welds_key(welds, point);
    uint64_t hash = dm_hash_of_three(&key);
    dm_prefetch(welds_bucket(welds, hash, 0), sizeof(dm_weld_bucket));
    return hash;
}

DM_SPECIALISED void welds_join(dm_welds *welds, uint32_t vertex, uint64_t hash) {
    const dm_point key = welds_key(welds, &welds->points[vertex]);
    uint32_t steps;
    const uint32_t *entry = welds_entry(welds, &key, hash, &steps);
    if (entry) {
        const dm_weld_ring ring = {welds->rings[*entry].next, *entry};
        welds->rings[vertex] = ring;
        welds->rings[ring.next].previous = welds->rings[ring.previous].next = vertex;
        return;
    }
    welds->rings[vertex] = (dm_weld_ring){vertex, vertex};
    for (steps = 0;; steps++) {
        dm_weld_bucket *bucket = welds_bucket(welds, hash, steps);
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

static inline void welds_leave(dm_welds *welds, uint32_t vertex, uint64_t hash) {
    const dm_point key = welds_key(welds, &welds->points[vertex]);
    uint32_t steps;
    uint32_t *entry = welds_entry(welds, &key, hash, &steps);
    const dm_weld_ring ring = welds->rings[vertex];
    if (entry && ring.next == vertex) {
        dm_weld_bucket *bucket = welds_bucket(welds, hash, steps);
        bucket->tags &= ~((uint64_t)0xFF << ((entry - bucket->vertices) * 8));
        while (steps--) {
            bucket = welds_bucket(welds, hash, steps);
            bucket->tags -= welds_can_count(bucket) ? DM_ONE_PASSER : 0;
        }
    } else if (entry) {
        welds->rings[ring.next].previous = ring.previous;
        welds->rings[ring.previous].next = ring.next;
        *entry = ring.next;
    }
}

// For a vertex that has just left its point.
static void note_partings(dm_weld_queue *queue, uint32_t vertex) {
    const dm_welds *welds = queue->welds;
    if (dm_float_bits(welds->distance)) {
        for (dm_near_walk nearby = {.point = welds->points[vertex]};
             dynmesh__next_near(welds, &nearby);) {
            dm_bitset_add_one(queue->parted, nearby.vertex);
            queue->any_parted = true;
        }
    } else if (welds->rings[vertex].next != vertex) {
        // Without a distance they are all copies, and one stands for the rest.
        dm_bitset_add_one(queue->parted, welds->rings[vertex].next);
        queue->any_parted = true;
    }
}

static void make_weld_move(dm_weld_queue *queue, const dm_weld_move *move) {
    dm_welds *welds = queue->welds;
    if (move->leaves) {
        welds_leave(welds, move->vertex, move->from);
        if (queue->parted) {
            note_partings(queue, move->vertex);
        }
    }
    if (move->joins) {
        welds->points[move->vertex] = move->point;
        welds_join(welds, move->vertex, move->to);
    }
}

#ifdef __wasm__
// WebAssembly cannot prefetch. Loads in a tight loop overlap their cache misses just as well.
static void welds_touch(const dm_welds *welds, const float *xyz, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const dm_point point = dm_point_at(xyz + (size_t)3 * i);
        const dm_point key = welds_key(welds, &point);
        (void)*(const volatile uint64_t *)&welds_bucket(welds, dm_hash_of_three(&key), 0)->tags;
    }
}
#endif

void dynmesh__welds_move(dm_weld_queue *queue, dynmesh_range range, const float *xyz,
                         uint32_t known) {
    const dm_welds *welds = queue->welds;
#ifdef __wasm__
    if (xyz && range.count <= 64 && range.first + range.count <= known) {
        welds_touch(welds, welds->points[range.first].at, range.count);
        welds_touch(welds, xyz, range.count);
    }
#endif
    for (uint32_t i = 0, vertex = range.first; i < range.count; i++, vertex++) {
        const float *at = xyz ? xyz + (size_t)3 * i : NULL;
        const dm_point *old = &welds->points[vertex];
        bool leaves = vertex < known;
        if (at && leaves && dm_same_bits(at, old->at)) {
            continue;
        }
        const dm_point point = at ? dm_point_at(at) : (dm_point){{0, 0, 0}};
        if (at && leaves && dm_same_bits(point.at, old->at)) { // it has a -0
            continue;
        }
        dm_weld_move *move = &queue->moves[queue->count % DM_MOVES_AHEAD];
        if (queue->count++ >= DM_MOVES_AHEAD) {
            make_weld_move(queue, move);
        }
        dm_prefetch(&welds->rings[vertex], sizeof *welds->rings);
        move->from = leaves ? welds_prefetch(welds, old) : 0;
        move->to = at ? welds_prefetch(welds, &point) : 0;
        move->point = point;
        move->vertex = vertex;
        move->leaves = leaves;
        move->joins = at != NULL;
    }
}

void dynmesh__welds_finish(dm_weld_queue *queue) {
    for (uint32_t i = queue->count - dm_min(queue->count, DM_MOVES_AHEAD); i < queue->count; i++) {
        make_weld_move(queue, &queue->moves[i % DM_MOVES_AHEAD]);
    }
}

bool dynmesh__welds_build(const dynmesh_allocator *allocator, dm_welds *welds, uint32_t count,
                          uint32_t room) {
    uint32_t buckets = 1; // of six entries, which hold at most three on average
    while (buckets * 3 < room) {
        buckets *= 2;
    }
    if (buckets > welds->bucket_capacity) {
        uint64_t size = (uint64_t)buckets * sizeof(dm_weld_bucket);
        dm_weld_bucket *memory =
            size <= SIZE_MAX / 2 ? allocator->allocate(allocator->user, (size_t)size, DM_CACHE_LINE)
                                 : NULL;
        if (!memory) {
            return false;
        }
        dm_free(allocator, welds->buckets, welds->bucket_capacity * sizeof *memory);
        welds->buckets = memory;
        welds->bucket_capacity = buckets;
    }
    welds->bucket_mask = buckets - 1;
    memset(welds->buckets, 0, buckets * sizeof *welds->buckets);
    dm_weld_queue queue = {.welds = welds};
    dynmesh__welds_move(&queue, (dynmesh_range){0, count},
                        (const float *)(const void *)welds->points, 0);
    dynmesh__welds_finish(&queue);
    return true;
}
