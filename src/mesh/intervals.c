#include "intervals.h"

#include "../base/sort.h"

static const dm_interval no_interval = {UINT32_MAX, 0};

static dm_interval interval_of(const dm_intervals *intervals, dm_array *submeshes,
                               uint32_t number) {
    const dynmesh_submesh *submesh = (const void *)dm_element(submeshes, number);
    if (!intervals->of_spans) {
        return (dm_interval){submesh->first, submesh->first + submesh->count};
    }
    return submesh->count ? (dm_interval){submesh->span.first, dm_range_end(submesh->span)}
                          : no_interval;
}

static dm_interval *interval_level(const dm_intervals *intervals, uint32_t level) {
    return intervals->nodes + intervals->tree.start[level];
}

static uint32_t final_interval(const dm_intervals *intervals, uint32_t level) {
    return (intervals->count - 1) >> (level * DM_FAN_SHIFT);
}

static void fold_intervals(dm_intervals *intervals, uint32_t level, uint32_t node) {
    const dm_interval *children = interval_level(intervals, level - 1) + (size_t)node * DM_FAN;
    dm_interval all = no_interval;
    for (uint32_t i = 0; i < DM_FAN; i++) {
        all = (dm_interval){dm_min(all.first, children[i].first), dm_max(all.end, children[i].end)};
    }
    interval_level(intervals, level)[node] = all;
}

// For sorting, a leaf's `end` holds its submesh's number.
static bool starts_earlier(const void *left, const void *right) {
    const dm_interval *a = left;
    const dm_interval *b = right;
    return a->first != b->first ? a->first < b->first : a->end < b->end;
}

static void sort_intervals(dm_intervals *intervals, dm_array *submeshes) {
    uint32_t count = intervals->count = submeshes->count;
    dm_interval *leaves = intervals->nodes;
    intervals->room = dm_min(count + count / 16, intervals->capacity);
    for (uint32_t i = dm_tree_shape(&intervals->tree, 0, intervals->room); i-- > count;) {
        leaves[i] = no_interval;
    }
    bool sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        leaves[i] = (dm_interval){interval_of(intervals, submeshes, i).first, i};
        sorted = sorted && (i == 0 || leaves[i - 1].first <= leaves[i].first);
    }
    if (!sorted) {
        dynmesh__sort(leaves, count, sizeof *leaves, starts_earlier);
    }
    for (uint32_t leaf = 0; leaf < count; leaf++) {
        uint32_t number = intervals->submesh_at[leaf] = leaves[leaf].end;
        intervals->leaf_of[number] = leaf;
        leaves[leaf] = interval_of(intervals, submeshes, number);
    }
    for (uint32_t level = 1; final_interval(intervals, level - 1) > 0; level++) {
        for (uint32_t node = 0; node <= final_interval(intervals, level); node++) {
            fold_intervals(intervals, level, node);
        }
    }
    intervals->drift = 0;
}

static void fold_above_leaf(dm_intervals *intervals, uint32_t node) {
    for (uint32_t level = 1; final_interval(intervals, level - 1) > 0; level++) {
        node /= DM_FAN;
        fold_intervals(intervals, level, node);
    }
}

static void move_interval(dm_intervals *intervals, dm_array *submeshes, uint32_t number) {
    const dm_interval now = interval_of(intervals, submeshes, number);
    uint32_t node = intervals->leaf_of[number];
    dm_interval *leaf = &intervals->nodes[node];
    if (leaf->first == now.first && leaf->end == now.end) {
        return;
    }
    intervals->drift += leaf->first != now.first;
    *leaf = now;
    fold_above_leaf(intervals, node);
}

// The next submesh takes the next leaf, wherever it starts.
static void add_interval(dm_intervals *intervals, dm_array *submeshes) {
    uint32_t number = intervals->count++;
    intervals->submesh_at[number] = intervals->leaf_of[number] = number;
    intervals->nodes[number] = interval_of(intervals, submeshes, number);
    intervals->drift++;
    fold_above_leaf(intervals, number);
}

static dm_intervals *create_intervals(const dynmesh_allocator *allocator, uint32_t capacity,
                                      bool of_spans) {
    dm_intervals head = {.capacity = capacity, .of_spans = of_spans};
    size_t nodes = dm_tree_shape(&head.tree, 0, capacity);
    size_t start = dm_whole_lines(sizeof head);
    head.size = start + nodes * sizeof(dm_interval) + (size_t)2 * capacity * sizeof(uint32_t);
    unsigned char *block = allocator->allocate(allocator->user, head.size, DM_CACHE_LINE);
    if (!block) {
        return NULL;
    }
    head.nodes = (void *)(block + start);
    head.submesh_at = (void *)(head.nodes + nodes);
    head.leaf_of = head.submesh_at + capacity;
    return memcpy(block, &head, sizeof head);
}

bool dynmesh__follow_intervals(const dynmesh_allocator *allocator, dm_intervals **intervals,
                               dm_array *submeshes, bool of_spans) {
    dm_intervals *kept = *intervals;
    if (!kept || kept->capacity < submeshes->count) {
        dm_free(allocator, kept, kept ? kept->size : 0);
        kept = *intervals = create_intervals(allocator, submeshes->capacity, of_spans);
        if (!kept) {
            return false;
        }
    }
    // Sorting again costs about as much as the changes that call for it.
    if (submeshes->count < kept->count || submeshes->count > kept->room ||
        kept->version < submeshes->rewritten_at || kept->drift > kept->count / 16) {
        sort_intervals(kept, submeshes);
    } else {
        for (dynmesh_range r = {0, 0};
             dynmesh__changes_next(submeshes, kept->version, kept->count, &r);) {
            for (uint32_t number = r.first; number < r.first + r.count; number++) {
                move_interval(kept, submeshes, number);
            }
        }
        while (kept->count < submeshes->count) {
            add_interval(kept, submeshes);
        }
    }
    kept->version = submeshes->version;
    return true;
}

// `clear` is a stretch that is known to hold no mark, and ends at one. Siblings mostly rise, so it
// answers for several.
static bool search_children(const dm_intervals *intervals, const dm_interval_search *search,
                            uint32_t level, uint32_t first, dm_interval *clear) {
    const dm_interval *nodes = interval_level(intervals, level);
    for (uint32_t node = first; node < first + DM_FAN; node++) {
        const dm_interval at = nodes[node];
        if (search->marks && at.first < at.end && at.end <= search->count &&
            (at.first < clear->first || at.first > clear->end)) {
            *clear = (dm_interval){at.first, dynmesh__bitset_first(search->marks, at.first)};
        }
        bool reached =
            at.end > search->count || (search->marks && at.first < at.end && clear->end < at.end);
        if (reached && !(level ? search_children(intervals, search, level - 1, node * DM_FAN, clear)
                               : search->visit(search->context, intervals->submesh_at[node]))) {
            return false;
        }
    }
    return true;
}

bool dynmesh__search_intervals(const dm_intervals *intervals, const dm_interval_search *search) {
    uint32_t level = 0;
    while (final_interval(intervals, level) >= DM_FAN) {
        level++;
    }
    dm_interval clear = no_interval;
    return search_children(intervals, search, level, 0, &clear);
}
