// A set of vertices or triangles, walked in rising order: a bit each, and a bit for every 64.
#ifndef DYNMESH_NORMALS_PICKS_H
#define DYNMESH_NORMALS_PICKS_H

#include "../../include/dynmesh/dynmesh.h"
#include "../base/bits.h"

typedef struct dm_picks {
    uint64_t *words;
    uint64_t *used; // which words are not zero
    uint32_t used_count;
} dm_picks;

static inline size_t dm_picks_size(uint32_t capacity) {
    return (capacity / 64 + 1 + capacity / 4096 + 1) * sizeof(uint64_t);
}

static inline dm_picks dm_picks_in(void *memory, uint32_t capacity) {
    uint64_t *words = memset(memory, 0, dm_picks_size(capacity));
    return (dm_picks){words, words + capacity / 64 + 1, capacity / 4096 + 1};
}

static inline bool dm_picked(const dm_picks *picks, uint32_t element) {
    return picks->words[element / 64] >> (element % 64) & 1;
}

static inline void dm_pick_bits(dm_picks *picks, uint32_t word, uint64_t bits) {
    if (!picks->words[word]) {
        picks->used[word / 64] |= (uint64_t)1 << (word % 64);
    }
    picks->words[word] |= bits;
}

static inline void dm_pick(dm_picks *picks, uint32_t element) {
    dm_pick_bits(picks, element / 64, (uint64_t)1 << (element % 64));
}

static inline void dm_pick_between(dm_picks *picks, uint32_t first, uint32_t end) {
    while (first < end) {
        uint32_t count = dm_min(end - first, 64 - first % 64);
        dm_pick_bits(picks, first / 64, UINT64_MAX >> (64 - count) << (first % 64));
        first += count;
    }
}

// The first picked element from `at` on, or `limit` or more if there is none below that.
static inline uint32_t dm_first_pick(const dm_picks *picks, uint32_t at, uint32_t limit) {
    uint32_t word = at / 64;
    uint64_t bits = picks->words[word] & UINT64_MAX << (at % 64);
    if (!bits) {
        uint32_t group = word / 64;
        uint64_t used = picks->used[group] & (UINT64_MAX - 1) << (word % 64);
        while (!used && ++group <= limit / 4096) {
            used = picks->used[group];
        }
        if (!used) {
            return limit;
        }
        word = group * 64 + dm_lowest_bit(used);
        bits = picks->words[word];
    }
    return word * 64 + dm_lowest_bit(bits);
}

// Moves `run` to the next picked elements below `limit`: at most 64, so that buffers can be small.
static inline bool dm_next_picks(const dm_picks *picks, uint32_t limit, dynmesh_range *run) {
    uint32_t first = dm_first_pick(picks, run->first + run->count, limit);
    if (first >= limit) {
        return false;
    }
    uint64_t gaps = ~(picks->words[first / 64] >> (first % 64));
    *run = (dynmesh_range){first, dm_min(gaps ? dm_lowest_bit(gaps) : 64, limit - first)};
    return true;
}

#define DM_EACH_RUN(run, picks, limit)                                                             \
    for (dynmesh_range run = {0, 0}; dm_next_picks(picks, limit, &(run));)

#define DM_EACH_OF(element, run)                                                                   \
    for (uint32_t element = (run).first; (element) < (run).first + (run).count; (element)++)

static inline void dm_picks_clear(dm_picks *picks) {
    for (uint32_t group = 0; group < picks->used_count; group++) {
        for (; picks->used[group]; picks->used[group] &= picks->used[group] - 1) {
            picks->words[group * 64 + dm_lowest_bit(picks->used[group])] = 0;
        }
    }
}

#endif
