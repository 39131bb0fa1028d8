// The suballocator: spans of a few large buffers, found by first fit.
#ifndef DYNMESH_BACKENDS_VULKAN_POOL_H
#define DYNMESH_BACKENDS_VULKAN_POOL_H

#include "driver.h"

typedef struct dm_vk_block dm_vk_block;

typedef struct dm_vk_pool {
    const dm_vk_driver *driver;
    VkDeviceSize block_size;
    VkBufferUsageFlags usage;
    dm_vk_block *blocks; // oldest first, so that the newest tend to empty
    uint32_t block_count;
} dm_vk_pool;

typedef struct dm_vk_span {
    dm_vk_block *block;
    VkBuffer buffer;
    VkDeviceSize offset; // a multiple of any number that all the sizes taken are a multiple of
    VkDeviceSize size;
} dm_vk_span;

// Fails with DYNMESH_HOST_FAILED or DYNMESH_DEVICE_LOST. `error` is not NULL.
dynmesh_status dynmesh__vk_pool_take(dm_vk_pool *pool, VkDeviceSize size, dm_vk_span *span,
                                     dynmesh_error *error);

// Cannot fail. The span can be taken again at once, but its block lasts until `frame` completes.
void dynmesh__vk_pool_give(const dm_vk_span *span, uint64_t frame);

// Frees the empty blocks whose last frame has completed.
void dynmesh__vk_pool_trim(dm_vk_pool *pool, uint64_t completed);

#endif
