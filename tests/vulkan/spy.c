#include "vulkan/spy.h"

spy_state spy;

// Memory that is not coherent: the back end is given `cache`, and a flush copies it to `real`.
typedef struct mapping {
    VkDeviceMemory memory;
    size_t size;
    unsigned char *real;
    unsigned char *cache;
} mapping;

static mapping mappings[256];

static mapping *find_mapping(VkDeviceMemory memory) {
    for (size_t i = 0; i < COUNT_OF(mappings); i++) {
        if (mappings[i].memory == memory) {
            return &mappings[i];
        }
    }
    FAIL("unknown memory, or too many allocations");
}

static bool fails(void) {
    spy.fallible_calls++;
    return spy.fail_at && (spy.keep_failing ? spy.fallible_calls >= spy.fail_at
                                            : spy.fallible_calls == spy.fail_at);
}

static VKAPI_ATTR VkResult VKAPI_CALL on_CreateBuffer(VkDevice device,
                                                      const VkBufferCreateInfo *info,
                                                      const VkAllocationCallbacks *callbacks,
                                                      VkBuffer *buffer) {
    if (fails()) {
        return spy.failure;
    }
    spy.live_buffers++;
    require(!spy.max_buffer_size || info->size <= spy.max_buffer_size);
    spy.usage |= info->usage;
    VkBufferCreateInfo real = *info;
    real.usage &= ~spy.pretended_usage;
    return vkCreateBuffer(device, &real, callbacks, buffer);
}

static VKAPI_ATTR void VKAPI_CALL on_GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                                                 VkMemoryRequirements *needs) {
    vkGetBufferMemoryRequirements(device, buffer, needs);
    for (uint32_t i = 0; i < spy.type_count; i++) {
        needs->memoryTypeBits &= ~(1U << i);
        needs->memoryTypeBits |= (uint32_t)!spy.types[i].unsuitable << i;
    }
}

static VKAPI_ATTR void VKAPI_CALL on_DestroyBuffer(VkDevice device, VkBuffer buffer,
                                                   const VkAllocationCallbacks *callbacks) {
    spy.live_buffers -= buffer != VK_NULL_HANDLE;
    vkDestroyBuffer(device, buffer, callbacks);
}

static VKAPI_ATTR VkResult VKAPI_CALL on_AllocateMemory(VkDevice device,
                                                        const VkMemoryAllocateInfo *info,
                                                        const VkAllocationCallbacks *callbacks,
                                                        VkDeviceMemory *memory) {
    if (fails()) {
        return spy.failure;
    }
    if (spy.largest_allocation && info->allocationSize > spy.largest_allocation) {
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    require(!spy.max_allocation_count || spy.live_allocations < spy.max_allocation_count);
    require(!spy.max_allocation_size || info->allocationSize <= spy.max_allocation_size);
    VkMemoryAllocateInfo real = *info;
    if (spy.type_count) {
        spy_type *type = &spy.types[info->memoryTypeIndex];
        if (info->allocationSize > type->room) {
            return type->flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                                                     : VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        type->room -= info->allocationSize;
        type->allocations++;
        real.memoryTypeIndex = 0;
    }
    assert_vk(vkAllocateMemory(device, &real, callbacks, memory));
    *find_mapping(VK_NULL_HANDLE) = (mapping){.memory = *memory, .size = info->allocationSize};
    spy.allocations++;
    spy.live_allocations++;
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL on_FreeMemory(VkDevice device, VkDeviceMemory memory,
                                                const VkAllocationCallbacks *callbacks) {
    mapping *freed = find_mapping(memory);
    free(freed->cache);
    *freed = (mapping){0};
    spy.live_allocations -= memory != VK_NULL_HANDLE;
    vkFreeMemory(device, memory, callbacks);
}

static VKAPI_ATTR VkResult VKAPI_CALL on_BindBufferMemory(VkDevice device, VkBuffer buffer,
                                                          VkDeviceMemory memory,
                                                          VkDeviceSize offset) {
    return fails() ? spy.failure : vkBindBufferMemory(device, buffer, memory, offset);
}

static VKAPI_ATTR VkResult VKAPI_CALL on_MapMemory(VkDevice device, VkDeviceMemory memory,
                                                   VkDeviceSize offset, VkDeviceSize size,
                                                   VkMemoryMapFlags flags, void **data) {
    if (fails()) {
        return spy.failure;
    }
    assert_vk(vkMapMemory(device, memory, offset, size, flags, data));
    if (spy.atom) {
        mapping *mapped = find_mapping(memory);
        require(offset == 0);
        mapped->real = *data;
        *data = mapped->cache = calloc(1, mapped->size);
    }
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL
on_FlushMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges) {
    if (fails()) {
        return spy.failure;
    }
    spy.flushes++;
    for (const VkMappedMemoryRange *range = ranges; spy.atom && range < ranges + count; range++) {
        const mapping *mapped = find_mapping(range->memory);
        require(range->offset % spy.atom == 0 && range->size % spy.atom == 0);
        require(range->offset + range->size <= mapped->size);
        memcpy(mapped->real + range->offset, mapped->cache + range->offset, range->size);
    }
    return vkFlushMappedMemoryRanges(device, count, ranges);
}

static VKAPI_ATTR void VKAPI_CALL on_CmdCopyBuffer(VkCommandBuffer commands, VkBuffer from,
                                                   VkBuffer to, uint32_t count,
                                                   const VkBufferCopy *regions) {
    spy.copies++;
    spy.regions += count;
    vkCmdCopyBuffer(commands, from, to, count, regions);
}

static VKAPI_ATTR void VKAPI_CALL
on_CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to,
                      VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier *barriers,
                      uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                      uint32_t image_count, const VkImageMemoryBarrier *images) {
    if (++spy.barriers != spy.dropped_barrier) {
        vkCmdPipelineBarrier(commands, from, to, flags, count, barriers, buffer_count, buffers,
                             image_count, images);
    }
}

static VKAPI_ATTR void VKAPI_CALL
on_GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
    vkGetPhysicalDeviceProperties(device, properties);
    if (spy.atom) {
        properties->limits.nonCoherentAtomSize = spy.atom;
    }
    if (spy.device_version) {
        properties->apiVersion = spy.device_version;
    }
    if (spy.max_allocation_count) {
        properties->limits.maxMemoryAllocationCount = spy.max_allocation_count;
    }
}

static VKAPI_ATTR void VKAPI_CALL
on_GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties) {
    vkGetPhysicalDeviceProperties2(device, properties);
    for (VkBaseOutStructure *next = properties->pNext; next; next = next->pNext) {
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES &&
            spy.max_buffer_size) {
            ((VkPhysicalDeviceMaintenance4Properties *)next)->maxBufferSize = spy.max_buffer_size;
        }
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES &&
            spy.max_allocation_size) {
            ((VkPhysicalDeviceMaintenance3Properties *)next)->maxMemoryAllocationSize =
                spy.max_allocation_size;
        }
    }
}

static VKAPI_ATTR void VKAPI_CALL on_GetPhysicalDeviceMemoryProperties(
    VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *properties) {
    vkGetPhysicalDeviceMemoryProperties(device, properties);
    for (uint32_t i = 0; i < spy.type_count; i++) {
        properties->memoryTypes[i] = (VkMemoryType){spy.types[i].flags, i};
        properties->memoryHeaps[i] = properties->memoryHeaps[0];
        properties->memoryTypeCount = properties->memoryHeapCount = i + 1;
    }
    for (uint32_t i = 0; spy.atom && i < properties->memoryTypeCount; i++) {
        properties->memoryTypes[i].propertyFlags &=
            ~(VkMemoryPropertyFlags)VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    }
}

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real);

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL on_GetDeviceProcAddr(VkDevice device,
                                                                     const char *name) {
    return intercept(name, vkGetDeviceProcAddr(device, name));
}

#define WRAP(name)                                                                                 \
    { "vk" #name, (PFN_vkVoidFunction)on_##name }

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real) {
    const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } wrappers[] = {
        WRAP(CreateBuffer),
        WRAP(DestroyBuffer),
        WRAP(GetBufferMemoryRequirements),
        WRAP(AllocateMemory),
        WRAP(FreeMemory),
        WRAP(BindBufferMemory),
        WRAP(MapMemory),
        WRAP(FlushMappedMemoryRanges),
        WRAP(CmdCopyBuffer),
        WRAP(CmdPipelineBarrier),
        WRAP(GetPhysicalDeviceProperties),
        WRAP(GetPhysicalDeviceProperties2),
        WRAP(GetPhysicalDeviceMemoryProperties),
        WRAP(GetDeviceProcAddr),
    };
    if (spy.hidden && strcmp(name, spy.hidden) == 0) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (strcmp(name, wrappers[i].name) == 0) {
            return wrappers[i].function;
        }
    }
    return real;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL spy_load(VkInstance instance, const char *name) {
    return intercept(name, vkGetInstanceProcAddr(instance, name));
}
