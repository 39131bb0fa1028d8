#include "pool.h"

#include "../holes.h"

struct dm_vk_block {
    dm_vk_block *next;
    dm_vk_buffer buffer;
    dm_holes holes;
    uint64_t used_until; // the frame in which a span was last given back
};

static void vk_block_destroy(const dm_vk_driver *driver, dm_vk_block *block) {
    dynmesh__vk_buffer_destroy(driver, &block->buffer);
    dynmesh__holes_destroy(&driver->allocator, &block->holes);
    dm_free(&driver->allocator, block, sizeof *block);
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
    if (!status && !dynmesh__holes_create(&driver->allocator, block->buffer.size, &block->holes)) {
        status = DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a block's free list");
    }
    if (status) {
        vk_block_destroy(driver, block);
        return status;
    }
    pool->block_count++;
    *created = block;
    return DYNMESH_OK;
}

// The first hole that can take the span, or SIZE_MAX.
static size_t vk_find_hole(const dm_vk_pool *pool, dm_vk_block *block, VkDeviceSize size) {
    // A small span would keep a huge block alive long after the copy that it was made for.
    if (block->buffer.size > pool->block_size && size <= block->buffer.size / 2) {
        return SIZE_MAX;
    }
    return dynmesh__holes_find(&block->holes, size);
}

dynmesh_status dynmesh__vk_pool_take(dm_vk_pool *pool, VkDeviceSize size, dm_vk_span *span,
                                     dynmesh_error *error) {
    dm_vk_block **link = &pool->blocks;
    size_t at = 0;
    while (*link && (at = vk_find_hole(pool, *link, size)) == SIZE_MAX) {
        link = &(*link)->next;
        at = 0;
    }
    dynmesh_status status = *link ? DYNMESH_OK : vk_block_create(pool, size, link, error);
    if (status) {
        return status;
    }
    dm_vk_block *block = *link;
    if (!dynmesh__holes_reserve(&pool->driver->allocator, &block->holes)) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a block's free list");
    }
    VkDeviceSize offset = dynmesh__holes_take(&block->holes, at, size);
    *span = (dm_vk_span){block, block->buffer.buffer, offset, size};
    return DYNMESH_OK;
}

void dynmesh__vk_pool_give(const dm_vk_span *span, uint64_t frame) {
    dynmesh__holes_give(&span->block->holes, span->offset, span->size);
    span->block->used_until = frame;
}

void dynmesh__vk_pool_trim(dm_vk_pool *pool, uint64_t completed) {
    for (dm_vk_block **link = &pool->blocks; *link;) {
        dm_vk_block *block = *link;
        if (block->holes.taken == 0 && block->used_until <= completed) {
            *link = block->next;
            pool->block_count--;
            vk_block_destroy(pool->driver, block);
        } else {
            link = &block->next;
        }
    }
}
