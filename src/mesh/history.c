// What has changed in an array since a version, and catching a spare up by asking that.
#include "array.h"

void dynmesh__history_begin(dm_array *array) {
    dynmesh__marks_clear(&array->history->marks);
    dynmesh__history_stamp(array, (dynmesh_range){0, array->count}, 0, array->version);
    array->history->before = array->version;
    array->tracked = true;
}

void dynmesh__history_stamp(dm_array *array, dynmesh_range range, uint32_t previous_end,
                            uint64_t version) {
    const dm_history *history = array->history;
    dm_path path = dm_path_begin(&history->tree, range, array->count, previous_end);
    do {
        uint64_t *stamps = history->stamps + history->tree.start[path.level];
        for (uint32_t node = path.first; node <= path.last; node++) {
            stamps[node] = version;
        }
    } while (dm_path_climb(&path));
}

// The first block from `node` to `final` that was stamped after `since`. A parent can be newer than
// all of its children, when the child that changed has since been cut off.
static uint32_t first_newer_block(const dm_history *history, uint64_t since, uint32_t node,
                                  uint32_t final) {
    uint32_t level = 0;
    while (node <= final >> (level * DM_FAN_SHIFT)) {
        if (history->stamps[history->tree.start[level] + node] > since) {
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

static bool next_stamped(const dm_history *history, uint64_t since, uint32_t limit,
                         dynmesh_range *range) {
    uint32_t from = dm_range_end(*range);
    if (from >= limit) {
        return false;
    }
    uint32_t shift = history->tree.shift;
    uint32_t final = (limit - 1) >> shift;
    uint32_t block = first_newer_block(history, since, from >> shift, final);
    if (block == DYNMESH_NONE) {
        return false;
    }
    uint32_t end = block + 1;
    while (end <= final && history->stamps[end] > since) {
        end++;
    }
    return dm_next_rest(block << shift, dm_min(end << shift, limit), range);
}

bool dynmesh__history_next(const dm_array *array, uint64_t since, uint32_t limit,
                           dynmesh_range *range) {
    if (since < array->rewritten_at) {
        return dm_next_rest(0, limit, range);
    }
    if (since >= array->version) {
        return false;
    }
    if (since >= array->history->before) {
        return dynmesh__marks_next(&array->history->marks, limit, range);
    }
    return next_stamped(array->history, since, limit, range);
}

typedef struct dm_transfer {
    dm_array *to;
    dm_array *from;
    dynmesh_range skip;
    dm_work *work;
} dm_transfer;

static void transfer_elements(const dm_transfer *transfer, uint32_t first, uint32_t end) {
    if (first < end) {
        size_t size = (size_t)(end - first) * transfer->to->stride;
        memcpy(dm_element(transfer->to, first), dm_element(transfer->from, first), size);
        transfer->work->bytes_copied += size;
    }
}

static void transfer_stamps(dm_array *to, const dm_history *from, dynmesh_range range,
                            uint32_t previous_end) {
    dm_path path = dm_path_begin(&from->tree, range, to->count, previous_end);
    do {
        uint64_t *target = to->history->stamps + to->history->tree.start[path.level];
        const uint64_t *source = from->stamps + from->tree.start[path.level];
        for (uint32_t node = path.first; node <= path.last; node++) {
            target[node] = source[node];
        }
    } while (dm_path_climb(&path));
}

static void transfer_summaries(dm_array *to, const dm_summaries *from, dynmesh_range range,
                               uint32_t previous_end) {
    dm_path path = dm_path_begin(&from->tree, range, to->count, previous_end);
    do {
        dm_summary *target = to->summaries->nodes + to->summaries->tree.start[path.level];
        const dm_summary *source = from->nodes + from->tree.start[path.level];
        for (uint32_t node = path.first; node <= path.last; node++) {
            target[node] = source[node];
        }
    } while (dm_path_climb(&path));
}

static void transfer_range(const dm_transfer *transfer, dynmesh_range range,
                           uint32_t previous_end) {
    uint32_t end = range.first + range.count;
    dynmesh_range skip = transfer->skip;
    transfer_elements(transfer, range.first, dm_min(end, skip.first));
    transfer_elements(transfer, dm_max(range.first, skip.first + skip.count), end);
    transfer_stamps(transfer->to, transfer->from->history, range, previous_end);
    if (transfer->from->summarised) {
        transfer_summaries(transfer->to, transfer->from->summaries, range, previous_end);
    }
}

void dynmesh__catch_up(dm_array *spare, dm_array *source, uint32_t count, dynmesh_range skip,
                       dm_work *work) {
    const dm_transfer transfer = {spare, source, skip.count ? skip : (dynmesh_range){0, 0}, work};
    // A spare of another history is of no use, even a newer one that a rebuild has left.
    bool related = spare->tracked && spare->rewritten_at == source->rewritten_at;
    uint32_t common = related ? dm_min(spare->count, count) : 0;
    bool ends_differ = !related || spare->spoiled || spare->count != count;
    spare->count = count;
    if (related) {
        // No stamp shows what a failed edit wrote, but its marks do.
        dynmesh_range range = {0, 0};
        while (spare->spoiled && dynmesh__marks_next(&spare->history->marks, common, &range)) {
            transfer_range(&transfer, range, 0);
        }
        range = (dynmesh_range){0, 0};
        for (uint32_t end = 0; dynmesh__history_next(source, spare->version, common, &range);
             end = range.first + range.count) {
            transfer_range(&transfer, range, end);
        }
    } else {
        work->whole_copies++;
    }
    if (ends_differ) {
        // From the last common element: shrinking writes nothing, yet changes its summaries.
        uint32_t first = common ? common - 1 : 0;
        transfer_range(&transfer, (dynmesh_range){first, count - first}, 0);
    }
    dynmesh__marks_clear(&spare->history->marks);
    spare->history->before = source->version;
    spare->version = source->version;
    spare->rewritten_at = source->rewritten_at;
    spare->summarised = source->summarised;
    spare->tracked = true;
    spare->spoiled = false;
}
