#include "pool.h"

#include <string.h>

typedef struct dm_vk_hole {
    VkDeviceSize start;
    VkDeviceSize end;
} dm_vk_hole;

struct dm_vk_block {
    dm_vk_block *next;
    dm_vk_buffer buffer;
    // Sorted, and never empty or adjacent. So there is at most one more than there are spans, and
    // taking a span reserves the room that giving it back may need.
    dm_vk_hole *holes;
    size_t hole_count;
    size_t hole_capacity;
    size_t span_count;
    uint64_t used_until; // the frame in which a span was last given back
};

static void vk_block_destroy(const dm_vk_driver *driver, dm_vk_block *block) {
    dynmesh__vk_buffer_destroy(driver, &block->buffer);
    dm_free(&driver->allocator, block->holes, block->hole_capacity * sizeof *block->holes);
    dm_free(&driver->allocator, block, sizeof *block);
}

static dynmesh_status vk_reserve_holes(const dm_vk_driver *driver, dm_vk_block *block,
                                       dynmesh_error *error) {
    dm_vk_hole *holes = dynmesh__grow(&driver->allocator, block->holes, sizeof *holes,
                                      block->span_count + 2, &block->hole_capacity);
    if (!holes) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a block's free list");
    }
    block->holes = holes;
    return DYNMESH_OK;
}

// A heap that is nearly full may still have room for less than a whole block.
static dynmesh_status vk_block_buffer(const dm_vk_pool *pool, VkDeviceSize needed,
                                      dm_vk_place place, dm_vk_buffer *buffer,
                                      dynmesh_error *error) {
    for (VkDeviceSize size = pool->block_size;; size /= 4) {
        dynmesh_status status = dynmesh__vk_buffer_create(
            pool->driver, size > needed ? size : needed, pool->usage, place, buffer, error);
        if (status != DYNMESH_HOST_FAILED || size <= needed) {
            return status;
        }
    }
}

static dynmesh_status vk_block_create(dm_vk_pool *pool, VkDeviceSize needed, dm_vk_block **created,
                                      dynmesh_error *error) {
    const dm_vk_driver *driver = pool->driver;
    // Staging needs two allocations. The host's cannot be counted, so a quarter is left for them.
    if (pool->block_count + 2 >= driver->max_allocations - driver->max_allocations / 4) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED,
                       "%u blocks use up the back end's share of maxMemoryAllocationCount (%u): "
                       "raise desc.block_size",
                       pool->block_count, driver->max_allocations);
    }
    dm_vk_block *block = dm_allocate(&driver->allocator, sizeof *block);
    if (!block) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a block");
    }
    *block = (dm_vk_block){0};
    dynmesh_status status = vk_block_buffer(pool, needed, DM_VK_LOCAL, &block->buffer, error);
    if (status == DYNMESH_HOST_FAILED) {
        // If this has no room either, the message about device-local memory is the one to keep.
        dynmesh_error reason;
        status = vk_block_buffer(pool, needed, DM_VK_OVERFLOW, &block->buffer, &reason);
        if (status == DYNMESH_DEVICE_LOST) {
            *error = reason;
        }
    }
    status = status ? status : vk_reserve_holes(driver, block, error);
    if (status) {
        vk_block_destroy(driver, block);
        return status;
    }
    block->holes[block->hole_count++] = (dm_vk_hole){0, block->buffer.size};
    pool->block_count++;
    *created = block;
    return DYNMESH_OK;
}

// The first hole that can take the span, or `hole_count`.
static size_t vk_find_hole(const dm_vk_pool *pool, const dm_vk_block *block, VkDeviceSize size) {
    // A small span would keep a huge block alive long after the copy that it was made for.
    if (block->buffer.size > pool->block_size && size <= block->buffer.size / 2) {
        return block->hole_count;
    }
    size_t at = 0;
    while (at < block->hole_count && block->holes[at].end - block->holes[at].start < size) {
        at++;
    }
    return at;
}

static void vk_remove_hole(dm_vk_block *block, dm_vk_hole *hole) {
    block->hole_count--;
    memmove(hole, hole + 1, (size_t)(block->holes + block->hole_count - hole) * sizeof *hole);
}

dynmesh_status dynmesh__vk_pool_take(dm_vk_pool *pool, VkDeviceSize size, dm_vk_span *span,
                                     dynmesh_error *error) {
    dm_vk_block **link = &pool->blocks;
    size_t at = 0;
    while (*link && (at = vk_find_hole(pool, *link, size)) == (*link)->hole_count) {
        link = &(*link)->next;
        at = 0;
    }
    dm_vk_block *block = *link;
    dynmesh_status status = block ? vk_reserve_holes(pool->driver, block, error)
                                  : vk_block_create(pool, size, &block, error);
    if (status) {
        return status;
    }
    *link = block;
    dm_vk_hole *hole = &block->holes[at];
    *span = (dm_vk_span){block, block->buffer.buffer, hole->start, size};
    block->span_count++;
    hole->start += size;
    if (hole->start == hole->end) {
        vk_remove_hole(block, hole);
    }
    return DYNMESH_OK;
}

void dynmesh__vk_pool_give(const dm_vk_span *span, uint64_t frame) {
    dm_vk_block *block = span->block;
    dm_vk_hole freed = {span->offset, span->offset + span->size};
    size_t at = 0;
    while (at < block->hole_count && block->holes[at].end < freed.start) {
        at++;
    }
    dm_vk_hole *hole = &block->holes[at];
    while (at < block->hole_count && hole->start <= freed.end) {
        freed.start = hole->start < freed.start ? hole->start : freed.start;
        freed.end = hole->end > freed.end ? hole->end : freed.end;
        vk_remove_hole(block, hole);
    }
    memmove(hole + 1, hole, (block->hole_count - at) * sizeof *hole);
    *hole = freed;
    block->hole_count++;
    block->span_count--;
    block->used_until = frame;
}

void dynmesh__vk_pool_trim(dm_vk_pool *pool, uint64_t completed) {
    for (dm_vk_block **link = &pool->blocks; *link;) {
        dm_vk_block *block = *link;
        if (block->span_count == 0 && block->used_until <= completed) {
            *link = block->next;
            pool->block_count--;
            vk_block_destroy(pool->driver, block);
        } else {
            link = &block->next;
        }
    }
}
