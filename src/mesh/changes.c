// What has changed in an array since a version, and catching a spare up by asking that.
#include "array.h"

static void clear_marks(dm_changes *changes) {
    dm_spans *listed = changes->listed;
    dynmesh__bitset_clear(&changes->marks);
    if (listed) {
        listed->count = 0;
    }
}

void dynmesh__changes_begin(dm_array *array) {
    clear_marks(array->changes);
    dm_spans all;
    dynmesh__changes_stamp(array, dm_spans_one(&all, 0, array->count), array->version);
    array->changes->before = array->version;
    array->tracked = true;
}

void dynmesh__changes_stamp(dm_array *array, const dm_spans *elements, uint64_t version) {
    const dm_changes *changes = array->changes;
    dm_path path;
    dm_path_begin(&path, &changes->tree, elements, array->count);
    do {
        uint64_t *stamps = changes->stamps + changes->tree.start[path.level];
        for (uint32_t i = 0; i < path.nodes.count; i++) {
            const dm_span span = path.nodes.items[i];
            for (uint32_t node = span.first; node <= span.last; node++) {
                stamps[node] = version;
            }
        }
    } while (dm_path_climb(&path));
}

// The first block from `node` to `final` that was stamped after `since`. A parent can be newer than
// all of its children, when the child that changed has since been cut off.
static uint32_t first_newer_block(const dm_changes *changes, uint64_t since, uint32_t node,
                                  uint32_t final) {
    uint32_t level = 0;
    while (node <= final >> (level * DM_FAN_SHIFT)) {
        if (changes->stamps[changes->tree.start[level] + node] > since) {
            if (level == 0) {
                return node;
            }
            level--;
            node <<= DM_FAN_SHIFT;
        } else {
            for (node++; node % DM_FAN == 0; node >>= DM_FAN_SHIFT) {
                level++;
            }
        }
    }
    return DYNMESH_NONE;
}

static bool next_stamped(const dm_changes *changes, uint64_t since, uint32_t limit,
                         dynmesh_range *range) {
    uint32_t from = dm_range_end(*range);
    if (from >= limit) {
        return false;
    }
    uint32_t shift = changes->tree.shift;
    uint32_t final = (limit - 1) >> shift;
    uint32_t block = first_newer_block(changes, since, from >> shift, final);
    if (block == DYNMESH_NONE) {
        return false;
    }
    uint32_t end = block + 1;
    while (end <= final && changes->stamps[end] > since) {
        end++;
    }
    return dm_next_rest(block << shift, dm_min(end << shift, limit), range);
}

bool dynmesh__changes_next(const dm_array *array, uint64_t since, uint32_t limit,
                           dynmesh_range *range) {
    if (since < array->rewritten_at) {
        return dm_next_rest(0, limit, range);
    }
    if (since >= array->version) {
        return false;
    }
    DM_ASSERT(array->tracked);
    if (since >= array->changes->before) {
        return dynmesh__bitset_next(&array->changes->marks, limit, range);
    }
    return next_stamped(array->changes, since, limit, range);
}

// The same a batch at a time, for a `since` no older than `rewritten_at`.
static bool gather_changes(const dm_array *array, uint64_t since, uint32_t limit, uint32_t *cursor,
                           dm_spans *spans) {
    if (since >= array->version) {
        return false;
    }
    if (since >= array->changes->before) {
        return dynmesh__bitset_gather(&array->changes->marks, limit, cursor, spans);
    }
    dynmesh_range range = {*cursor, 0};
    spans->count = 0;
    while (spans->count < DM_BATCH && next_stamped(array->changes, since, limit, &range)) {
        *cursor = range.first + range.count;
        spans->items[spans->count++] = (dm_span){range.first, *cursor - 1};
    }
    return spans->count > 0;
}

typedef struct dm_transfer {
    dm_array *to;
    dm_array *from;
    dynmesh_range skip;
    bool summaries;
    dm_work *work;
} dm_transfer;

static inline void transfer_elements(const dm_transfer *transfer, uint32_t first, uint32_t end) {
    if (first < end) {
        size_t size = (size_t)(end - first) * transfer->to->stride;
        memcpy(dm_element(transfer->to, first), dm_element(transfer->from, first), size);
        transfer->work->bytes_copied += size;
    }
}

DM_SPECIALISED void transfer_nodes(void *to, const dm_tree *to_tree, const void *from,
                                   const dm_tree *from_tree, size_t size, const dm_spans *elements,
                                   uint32_t count) {
    dm_path path;
    dm_path_begin(&path, from_tree, elements, count);
    do {
        unsigned char *target = (unsigned char *)to + to_tree->start[path.level] * size;
        const unsigned char *source =
            (const unsigned char *)from + from_tree->start[path.level] * size;
        for (uint32_t i = 0; i < path.nodes.count; i++) {
            const dm_span span = path.nodes.items[i];
            for (size_t node = span.first; node <= span.last; node++) {
                memcpy(target + node * size, source + node * size, size);
            }
        }
    } while (dm_path_climb(&path));
}

static void transfer_spans(const dm_transfer *transfer, const dm_spans *spans) {
    const dm_array *to = transfer->to;
    const dm_array *from = transfer->from;
    dynmesh_range skip = transfer->skip;
    for (uint32_t i = 0; i < spans->count; i++) {
        const dm_span span = spans->items[i];
        transfer_elements(transfer, span.first, dm_min(span.last + 1, skip.first));
        transfer_elements(transfer, dm_max(span.first, skip.first + skip.count), span.last + 1);
    }
    transfer_nodes(to->changes->stamps, &to->changes->tree, from->changes->stamps,
                   &from->changes->tree, sizeof(uint64_t), spans, to->count);
    if (transfer->summaries) {
        transfer_nodes(to->summaries->nodes, &to->summaries->tree, from->summaries->nodes,
                       &from->summaries->tree, sizeof(dm_summary), spans, to->count);
    }
}

void dynmesh__catch_up(dm_array *spare, dm_array *source, uint32_t count, dynmesh_range skip,
                       bool summaries, dm_work *work) {
    DM_ASSERT(source->tracked && spare->references == 0 && spare->stride == source->stride);
    DM_ASSERT(count > 0 && count <= source->count && count <= spare->capacity);
    const dm_transfer transfer = {spare, source, skip.count ? skip : (dynmesh_range){0, 0},
                                  summaries, work};
    // A spare of another line of edits is of no use, even a newer one that a rebuild has left.
    bool related = spare->tracked && spare->rewritten_at == source->rewritten_at &&
                   (spare->summarised || !summaries);
    uint32_t common = related ? dm_min(spare->count, count) : 0;
    bool ends_differ = !related || spare->spoiled || spare->count != count;
    spare->count = count;
    dm_spans spans;
    if (related) {
        // No stamp shows what a failed edit wrote, but its marks do.
        for (uint32_t at = 0; spare->spoiled && dynmesh__bitset_gather(&spare->changes->marks,
                                                                       common, &at, &spans);) {
            transfer_spans(&transfer, &spans);
        }
        const dm_spans *listed = source->changes->listed;
        if (listed && listed->count && spare->version == source->changes->before &&
            common == source->count) {
            transfer_spans(&transfer, listed);
        } else {
            for (uint32_t at = 0; gather_changes(source, spare->version, common, &at, &spans);) {
                transfer_spans(&transfer, &spans);
            }
        }
    } else {
        work->whole_copies++;
    }
    if (ends_differ) {
        // From the last common element: shrinking writes nothing, yet changes its summaries.
        transfer_spans(&transfer, dm_spans_one(&spans, common ? common - 1 : 0, count));
    }
    clear_marks(spare->changes);
    spare->changes->before = source->version;
    spare->version = source->version;
    spare->rewritten_at = source->rewritten_at;
    spare->summarised = summaries;
    spare->tracked = true;
    spare->spoiled = false;
}
