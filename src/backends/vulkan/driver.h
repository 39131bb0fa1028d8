// The part of Vulkan that the back end uses, and buffers that have memory of their own.
#ifndef DYNMESH_BACKENDS_VULKAN_DRIVER_H
#define DYNMESH_BACKENDS_VULKAN_DRIVER_H

#include "../../../include/dynmesh/vulkan.h"
#include "../../base/error.h"
#include "../../base/memory.h"

#define DM_VK_FUNCTIONS(X)                                                                         \
    X(CreateBuffer)                                                                                \
    X(DestroyBuffer)                                                                               \
    X(GetBufferMemoryRequirements)                                                                 \
    X(AllocateMemory)                                                                              \
    X(FreeMemory)                                                                                  \
    X(BindBufferMemory)                                                                            \
    X(MapMemory)                                                                                   \
    X(FlushMappedMemoryRanges)                                                                     \
    X(CmdCopyBuffer)                                                                               \
    X(CmdPipelineBarrier)

#define DM_VK_MEMBER(name) PFN_vk##name name;

typedef struct dm_vk_driver {
    DM_VK_FUNCTIONS(DM_VK_MEMBER)
    VkDevice device;
    VkPhysicalDeviceMemoryProperties memory;
    VkDeviceSize atom;     // nonCoherentAtomSize
    VkDeviceSize max_size; // of a buffer and of an allocation: a multiple of any atom or alignment
    uint32_t max_allocations; // maxMemoryAllocationCount, which counts the host's too
    dynmesh_allocator allocator;
} dm_vk_driver;

// Where a buffer's memory may be.
typedef enum dm_vk_place {
    DM_VK_MAPPED,   // host-visible, and then mapped
    DM_VK_LOCAL,    // device-local
    DM_VK_OVERFLOW, // not device-local, so slower to draw from
} dm_vk_place;

typedef struct dm_vk_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDeviceSize size;
    unsigned char *mapped; // staging buffers only
    bool coherent;
} dm_vk_buffer;

static inline VkDeviceSize dm_vk_min(VkDeviceSize a, VkDeviceSize b) {
    return a < b ? a : b;
}

// `alignment` is a power of two.
static inline VkDeviceSize dm_vk_align(VkDeviceSize size, VkDeviceSize alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

dynmesh_status dynmesh__vk_load(const dynmesh_vulkan_desc *desc, dm_vk_driver *driver,
                                dynmesh_error *error);

// What a call's result means: DYNMESH_OK, DYNMESH_DEVICE_LOST or DYNMESH_HOST_FAILED.
dynmesh_status dynmesh__vk_check(VkResult result, const char *call, VkDeviceSize size,
                                 dynmesh_error *error);

// `size` is at most `max_size`. Tries each memory type of that place until one has room. On failure
// `buffer` is all zero.
dynmesh_status dynmesh__vk_buffer_create(const dm_vk_driver *driver, VkDeviceSize size,
                                         VkBufferUsageFlags usage, dm_vk_place place,
                                         dm_vk_buffer *buffer, dynmesh_error *error);

// Leaves it all zero, and accepts that.
void dynmesh__vk_buffer_destroy(const dm_vk_driver *driver, dm_vk_buffer *buffer);

#endif
