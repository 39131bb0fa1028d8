#include "bitset.h"

uint32_t dynmesh__bitset_shape(dm_bitset *set, uint32_t capacity) {
    uint32_t words = capacity;
    set->levels = 0;
    set->start[0] = 0;
    do {
        words = (words + 63) / 64;
        set->start[set->levels + 1] = set->start[set->levels] + words;
        set->levels++;
    } while (words > 1 || set->levels < 2);
    return set->start[set->levels];
}

void dynmesh__bitset_add(dm_bitset *set, uint32_t first, uint32_t count) {
    uint32_t last = first + count - 1;
    for (uint32_t level = 0; level < set->levels; level++) {
        uint64_t *words = set->words + set->start[level];
        uint64_t head = UINT64_MAX << (first & 63);
        uint64_t tail = UINT64_MAX >> (63 - (last & 63));
        first >>= 6;
        last >>= 6;
        if (first == last) {
            uint64_t before = words[first];
            words[first] = before | (head & tail);
            if (before) {
                return; // the levels above know of this word already
            }
        } else {
            words[first] |= head;
            for (uint32_t i = first + 1; i < last; i++) {
                words[i] = UINT64_MAX;
            }
            words[last] |= tail;
        }
    }
}

uint32_t dynmesh__bitset_first(const dm_bitset *set, uint32_t at) {
    uint32_t level = 0;
    for (;; level++, at = (at >> 6) + 1) {
        if (level == set->levels || set->start[level] + (at >> 6) >= set->start[level + 1]) {
            return DYNMESH_NONE;
        }
        uint64_t word = set->words[set->start[level] + (at >> 6)] >> (at & 63);
        if (word) {
            at += dm_lowest_bit(word);
            break;
        }
    }
    while (level-- > 0) {
        at = at * 64 + dm_lowest_bit(set->words[set->start[level] + at]);
    }
    return at;
}

static uint32_t first_unmarked(const dm_bitset *set, uint32_t at, uint32_t limit) {
    for (; at < limit; at = (at | 63) + 1) {
        uint64_t gaps = ~set->words[at >> 6] >> (at & 63);
        if (gaps) {
            return dm_min(at + dm_lowest_bit(gaps), limit);
        }
    }
    return limit;
}

bool dynmesh__bitset_next(const dm_bitset *set, uint32_t limit, dynmesh_range *range) {
    uint32_t first = dynmesh__bitset_first(set, dm_range_end(*range));
    if (first >= limit) {
        return false;
    }
    *range = (dynmesh_range){first, first_unmarked(set, first, limit) - first};
    return true;
}

// Adds a word's runs to the batch. Returns the element that did not fit, or DYNMESH_NONE.
static inline uint32_t gather_word(uint64_t word, uint32_t base, dm_span *items, uint32_t *count) {
    while (word) {
        uint64_t carried = word + (word & (0 - word)); // clears the lowest run, and sets its end
        uint32_t first = base + dm_lowest_bit(word);
        uint32_t last = base + (carried ? dm_lowest_bit(carried) - 1 : 63);
        if (*count && items[*count - 1].last + 1 == first) {
            items[*count - 1].last = last;
        } else if (*count < DM_BATCH) {
            items[(*count)++] = (dm_span){first, last};
        } else {
            return first;
        }
        word &= carried;
    }
    return DYNMESH_NONE;
}

bool dynmesh__bitset_gather(const dm_bitset *set, uint32_t limit, uint32_t *cursor,
                            dm_spans *spans) {
    const uint64_t *groups = set->words + set->start[1];
    uint32_t count = 0;
    uint32_t rest = DYNMESH_NONE;
    for (uint32_t at = dynmesh__bitset_first(set, *cursor); at < limit && rest == DYNMESH_NONE;
         at = dynmesh__bitset_first(set, (at | 4095) + 1)) {
        uint64_t wanted = UINT64_MAX << (at & 63);
        for (uint64_t bits = groups[at >> 12] & UINT64_MAX << (at >> 6 & 63);
             bits && rest == DYNMESH_NONE; bits &= bits - 1, wanted = UINT64_MAX) {
            uint32_t word = (at >> 12) * 64 + dm_lowest_bit(bits);
            rest = gather_word(set->words[word] & wanted, word * 64, spans->items, &count);
        }
    }
    while (count && spans->items[count - 1].first >= limit) {
        count--;
    }
    if (count) {
        spans->items[count - 1].last = dm_min(spans->items[count - 1].last, limit - 1);
    }
    *cursor = rest;
    spans->count = count;
    return count > 0;
}

static void clear_below(dm_bitset *set, uint32_t level, uint32_t index) {
    uint64_t *word = &set->words[set->start[level] + index];
    for (uint64_t bits = *word; bits; bits &= bits - 1) {
        uint32_t child = index * 64 + dm_lowest_bit(bits);
        if (level == 1) {
            set->words[child] = 0;
        } else {
            clear_below(set, level - 1, child);
        }
    }
    *word = 0;
}

void dynmesh__bitset_clear(dm_bitset *set) {
    clear_below(set, set->levels - 1, 0);
}
