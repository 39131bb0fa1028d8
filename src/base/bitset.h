// A set of elements: one bit each, under a 64-way tree of bits. It sorts and merges ranges as they
// are added, never allocates, and is walked and cleared at the cost of what it holds.
#ifndef DYNMESH_BASE_BITSET_H
#define DYNMESH_BASE_BITSET_H

#include "../../include/dynmesh/dynmesh.h"
#include "bits.h"
#include "spans.h"

typedef struct dm_bitset {
    uint64_t *words;
    uint32_t levels;   // at least 2
    uint32_t start[6]; // each level's first word, then the total: 5 levels hold DYNMESH_MAX_COUNT
} dm_bitset;

// Lays out a set for `capacity` elements, and returns how many zeroed words it needs.
uint32_t dynmesh__bitset_shape(dm_bitset *set, uint32_t capacity);

// `count` is at least 1.
void dynmesh__bitset_add(dm_bitset *set, uint32_t first, uint32_t count);

// The first marked element at or after `at`, or DYNMESH_NONE.
uint32_t dynmesh__bitset_first(const dm_bitset *set, uint32_t at);

// Moves `range` to the first run that starts at or after its end, cut off at `limit`.
bool dynmesh__bitset_next(const dm_bitset *set, uint32_t limit, dynmesh_range *range);

// The next batch of runs from `*cursor`, which starts at 0, up to `limit`.
bool dynmesh__bitset_gather(const dm_bitset *set, uint32_t limit, uint32_t *cursor,
                            dm_spans *spans);

void dynmesh__bitset_clear(dm_bitset *set);

// As dynmesh__bitset_add, but quick for up to 64 elements in a group of 4,096 that has members
// already.
static inline void dm_bitset_add(dm_bitset *set, uint32_t first, uint32_t count) {
    uint32_t last = first + count - 1;
    uint64_t *group = &set->words[set->start[1] + (first >> 12)];
    if (count > 64 || (first ^ last) >> 12 || !*group) {
        dynmesh__bitset_add(set, first, count);
        return;
    }
    uint64_t bits = UINT64_MAX >> (64 - count);
    set->words[first >> 6] |= bits << (first & 63);
    set->words[last >> 6] |= bits >> 1 >> (63 - (first & 63));
    *group |= (uint64_t)1 << (first >> 6 & 63) | (uint64_t)1 << (last >> 6 & 63);
}

static inline bool dm_bitset_has(const dm_bitset *set, uint32_t element) {
    return set->words[element >> 6] >> (element & 63) & 1;
}

static inline void dm_bitset_add_one(dm_bitset *set, uint32_t element) {
    uint64_t *word = &set->words[element >> 6];
    if (*word) {
        *word |= (uint64_t)1 << (element & 63);
    } else {
        dynmesh__bitset_add(set, element, 1);
    }
}

// Adds the elements from 64 * `word` whose bits are set.
static inline void dm_bitset_add_word(dm_bitset *set, uint32_t word, uint64_t bits) {
    if (bits && !set->words[word]) {
        dynmesh__bitset_add(set, word * 64 + dm_lowest_bit(bits), 1);
    }
    set->words[word] |= bits;
}

// Visits the members below `limit` in rising order. Of those added meanwhile, some may be missed.
typedef struct dm_bitset_walk {
    uint64_t rest; // of the word that holds `at`
    uint32_t at;
    uint32_t next_word;
} dm_bitset_walk;

static inline bool dm_bitset_step(const dm_bitset *set, uint32_t limit, dm_bitset_walk *walk) {
    if (!walk->rest) {
        uint32_t first = dynmesh__bitset_first(set, walk->next_word * 64);
        if (first >= limit) {
            return false;
        }
        walk->rest = set->words[first >> 6];
        walk->next_word = (first >> 6) + 1;
    }
    walk->at = (walk->next_word - 1) * 64 + dm_lowest_bit(walk->rest);
    walk->rest &= walk->rest - 1;
    return walk->at < limit;
}

#define DM_EACH_MEMBER(walk, set, limit)                                                           \
    for (dm_bitset_walk walk = {0, 0, 0}; dm_bitset_step(set, limit, &(walk));)

// Visits the numbers of the words that have members, as far as the word of `limit` - 1.
// NOLINTBEGIN(bugprone-macro-parentheses): `word` is a name to declare
#define DM_EACH_WORD(word, set, limit)                                                             \
    for (uint32_t word = dynmesh__bitset_first(set, 0) >> 6; (word) < ((limit) + 63) >> 6;         \
         (word) = dynmesh__bitset_first(set, ((word) + 1) * 64) >> 6)
// NOLINTEND(bugprone-macro-parentheses)

// The members from 64 * `word` that are below `limit`, which is above the first of those.
static inline uint64_t dm_bitset_word(const dm_bitset *set, uint32_t word, uint32_t limit) {
    uint32_t rest = limit - word * 64;
    return set->words[word] & (rest < 64 ? ((uint64_t)1 << rest) - 1 : UINT64_MAX);
}

static inline void dm_bitset_add_between(dm_bitset *set, uint32_t first, uint32_t end) {
    if (first < end) {
        dynmesh__bitset_add(set, first, end - first);
    }
}

static inline void dm_bitset_add_all(dm_bitset *set, const dm_bitset *other, uint32_t limit) {
    DM_EACH_WORD(word, other, limit) {
        dm_bitset_add_word(set, word, dm_bitset_word(other, word, limit));
    }
}

static inline uint32_t dm_bitset_count(const dm_bitset *set, uint32_t limit) {
    uint32_t count = 0;
    DM_EACH_WORD(word, set, limit) {
        count += dm_bit_count(dm_bitset_word(set, word, limit));
    }
    return count;
}

// Where a range ends. A caller's range may be junk, so this saturates.
static inline uint32_t dm_range_end(dynmesh_range range) {
    return range.first + dm_min(range.count, UINT32_MAX - range.first);
}

// Moves `range` to all that lies between its end and `limit`, starting no earlier than `first`.
static inline bool dm_next_rest(uint32_t first, uint32_t limit, dynmesh_range *range) {
    first = dm_max(first, dm_range_end(*range));
    if (first >= limit) {
        return false;
    }
    *range = (dynmesh_range){first, limit - first};
    return true;
}

#endif
