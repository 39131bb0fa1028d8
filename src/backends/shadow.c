// A page's shadow collects the writes of many small copies, to send them in a few large ranges.
#include "pages.h"

#include <string.h>

// Sending this many clean chunks costs about as much as starting another range.
#define DM_SHADOW_GAP 4U
#define DM_SHADOW_BATCH 32U // ranges for each call of the back end

// Copies indices, adding `base` to each. A compiler turns the block of 16 bytes into one addition.
#define DM_SHADOW_REBASE(name, type)                                                               \
    static void name(unsigned char *to, const unsigned char *from, size_t size, type base) {       \
        type block[16 / sizeof(type)];                                                             \
        size_t at = 0;                                                                             \
        for (; at + sizeof block <= size; at += sizeof block) {                                    \
            memcpy(block, from + at, sizeof block);                                                \
            for (size_t i = 0; i < 16 / sizeof(type); i++) {                                       \
                block[i] = (type)(block[i] + base);                                                \
            }                                                                                      \
            memcpy(to + at, block, sizeof block);                                                  \
        }                                                                                          \
        for (type index; at < size; at += sizeof index) {                                          \
            memcpy(&index, from + at, sizeof index);                                               \
            index = (type)(index + base);                                                          \
            memcpy(to + at, &index, sizeof index);                                                 \
        }                                                                                          \
    }

DM_SHADOW_REBASE(shadow_rebase_16, uint16_t)
DM_SHADOW_REBASE(shadow_rebase_32, uint32_t)

void dynmesh__shadow_write(dm_pages *pages, const dm_slot *slot,
                           const dynmesh_gpu_write_args *args) {
    dm_page *page = slot->page;
    if (!page->listed) {
        page->listed = true;
        page->next_dirty = pages->first_dirty;
        pages->first_dirty = page;
    }
    for (uint32_t i = 0; i < args->range_count; i++) {
        const dynmesh_gpu_range *range = &args->ranges[i];
        size_t at = page->starts[range->array] + dm_slot_offset(slot, range->array) + range->offset;
        size_t last = (at + range->size - 1) / DM_SHADOW_CHUNK;
        memset(page->dirty + at / DM_SHADOW_CHUNK, 1, last + 1 - at / DM_SHADOW_CHUNK);
        unsigned char *to = page->shadow + at;
        if (range->array != DYNMESH_INDICES || !pages->absolute_indices) {
            memcpy(to, range->data, range->size);
        } else if (page->layout.index_format == DYNMESH_INDEX_16) {
            shadow_rebase_16(to, range->data, range->size, (uint16_t)slot->first_vertex);
        } else {
            shadow_rebase_32(to, range->data, range->size, slot->first_vertex);
        }
    }
}

// Moves `range` on to the next run of dirty chunks in its array, and cleans them.
static bool shadow_next_run(const dm_page *page, dynmesh_gpu_range *range) {
    size_t start = page->starts[range->array];
    size_t size = page->sizes[range->array];
    size_t chunks = (page->starts[range->array + 1] - start) / DM_SHADOW_CHUNK;
    unsigned char *dirty = page->dirty + start / DM_SHADOW_CHUNK;
    size_t first = (range->offset + range->size) / DM_SHADOW_CHUNK;
    const unsigned char *found = memchr(dirty + first, 1, chunks - first);
    if (!found) {
        return false;
    }
    first = (size_t)(found - dirty);
    size_t end = first + 1;
    for (size_t at = end; at < chunks && at <= end + DM_SHADOW_GAP; at++) {
        end = dirty[at] ? at + 1 : end;
    }
    memset(dirty + first, 0, end - first);
    range->offset = first * DM_SHADOW_CHUNK;
    range->size = (end == chunks ? size : end * DM_SHADOW_CHUNK) - range->offset;
    range->data = page->shadow + start + range->offset;
    return true;
}

static void shadow_send(const dm_pages *pages, const dm_page *page) {
    dynmesh_gpu_range ranges[DM_SHADOW_BATCH];
    uint32_t count = 0;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        dynmesh_gpu_range range = {.array = array};
        while (page->sizes[array] && shadow_next_run(page, &range)) {
            if (count == DM_SHADOW_BATCH) {
                pages->write(pages->user, page->handle, ranges, count);
                count = 0;
            }
            ranges[count++] = range;
        }
    }
    pages->write(pages->user, page->handle, ranges, count);
}

void dynmesh__shadows_send(dm_pages *pages) {
    for (dm_page *page = pages->first_dirty; page; page = page->next_dirty) {
        shadow_send(pages, page);
        page->listed = false;
    }
    pages->first_dirty = NULL;
}
