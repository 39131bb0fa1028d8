#include "driver.h"

static PFN_vkVoidFunction vk_need(PFN_vkVoidFunction function, const char *name,
                                  const char **missing) {
    if (!function && !*missing) {
        *missing = name;
    }
    return function;
}

#define DM_VK_GET(loader, object, name)                                                            \
    (PFN_##name) vk_need((loader)((object), #name), #name, &missing)
#define DM_VK_LOAD(name) driver->name = DM_VK_GET(load, desc->device, vk##name);

dynmesh_status dynmesh__vk_load(const dynmesh_vulkan_desc *desc, dm_vk_driver *driver,
                                dynmesh_error *error) {
    const char *missing = NULL;
    PFN_vkGetDeviceProcAddr load = DM_VK_GET(desc->load, desc->instance, vkGetDeviceProcAddr);
    PFN_vkGetPhysicalDeviceProperties get_properties =
        DM_VK_GET(desc->load, desc->instance, vkGetPhysicalDeviceProperties);
    PFN_vkGetPhysicalDeviceMemoryProperties get_memory =
        DM_VK_GET(desc->load, desc->instance, vkGetPhysicalDeviceMemoryProperties);
    if (load) {
        DM_VK_FUNCTIONS(DM_VK_LOAD)
    }
    if (missing) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "the loader has no %s", missing);
    }
    VkPhysicalDeviceProperties properties;
    get_properties(desc->physical_device, &properties);
    get_memory(desc->physical_device, &driver->memory);
    driver->atom = properties.limits.nonCoherentAtomSize;
    driver->device = desc->device;
    return DYNMESH_OK;
}

dynmesh_status dynmesh__vk_check(VkResult result, const char *call, VkDeviceSize size,
                                 dynmesh_error *error) {
    if (result == VK_SUCCESS) {
        return DYNMESH_OK;
    }
    if (result == VK_ERROR_DEVICE_LOST) {
        return DM_FAIL(error, DYNMESH_DEVICE_LOST, "%s says that the device is lost", call);
    }
    const char *cause = result == VK_ERROR_OUT_OF_DEVICE_MEMORY ? "is out of device memory"
                        : result == VK_ERROR_OUT_OF_HOST_MEMORY ? "is out of host memory"
                                                                : "failed";
    return DM_FAIL(error, DYNMESH_HOST_FAILED, "%s %s for %llu bytes (VkResult %d)", call, cause,
                   (unsigned long long)size, (int)result);
}

// The first type whose flags, among those in `mask`, are `flags`. Drivers list the best first.
static uint32_t vk_find_type(const dm_vk_driver *driver, const VkMemoryRequirements *needs,
                             VkMemoryPropertyFlags mask, VkMemoryPropertyFlags flags) {
    for (uint32_t i = 0; i < driver->memory.memoryTypeCount; i++) {
        const VkMemoryType *type = &driver->memory.memoryTypes[i];
        if ((needs->memoryTypeBits >> i & 1U) && (type->propertyFlags & mask) == flags &&
            driver->memory.memoryHeaps[type->heapIndex].size >= needs->size) {
            return i;
        }
    }
    return DYNMESH_NONE;
}

// Memory that is both device-local and mappable can be scarce, so it is the second choice.
static uint32_t vk_choose_type(const dm_vk_driver *driver, const VkMemoryRequirements *needs,
                               bool staging) {
    const VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    const VkMemoryPropertyFlags visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
    VkMemoryPropertyFlags wanted = staging ? visible : local;
    uint32_t type = vk_find_type(driver, needs, local | visible, wanted);
    return type != DYNMESH_NONE ? type : vk_find_type(driver, needs, wanted, wanted);
}

static dynmesh_status vk_attach_memory(const dm_vk_driver *driver, dm_vk_buffer *buffer,
                                       bool staging, dynmesh_error *error) {
    VkMemoryRequirements needs;
    driver->GetBufferMemoryRequirements(driver->device, buffer->buffer, &needs);
    uint32_t type = vk_choose_type(driver, &needs, staging);
    if (type == DYNMESH_NONE) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "no %s heap can hold %llu bytes",
                       staging ? "host-visible" : "device-local", (unsigned long long)needs.size);
    }
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = needs.size,
                                       .memoryTypeIndex = type};
    VkDeviceMemory memory;
    VkResult result = driver->AllocateMemory(driver->device, &info, NULL, &memory);
    if (result != VK_SUCCESS) {
        return dynmesh__vk_check(result, "vkAllocateMemory", needs.size, error);
    }
    buffer->memory = memory;
    buffer->coherent =
        driver->memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    result = driver->BindBufferMemory(driver->device, buffer->buffer, memory, 0);
    if (result != VK_SUCCESS || !staging) {
        return dynmesh__vk_check(result, "vkBindBufferMemory", needs.size, error);
    }
    void *mapped = NULL;
    result = driver->MapMemory(driver->device, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    buffer->mapped = mapped;
    return dynmesh__vk_check(result, "vkMapMemory", needs.size, error);
}

dynmesh_status dynmesh__vk_buffer_create(const dm_vk_driver *driver, VkDeviceSize size,
                                         VkBufferUsageFlags usage, dm_vk_buffer *buffer,
                                         dynmesh_error *error) {
    *buffer = (dm_vk_buffer){0};
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    VkBuffer created;
    VkResult result = driver->CreateBuffer(driver->device, &info, NULL, &created);
    if (result != VK_SUCCESS) {
        return dynmesh__vk_check(result, "vkCreateBuffer", size, error);
    }
    *buffer = (dm_vk_buffer){.buffer = created, .size = size};
    dynmesh_status status =
        vk_attach_memory(driver, buffer, usage == VK_BUFFER_USAGE_TRANSFER_SRC_BIT, error);
    if (status) {
        dynmesh__vk_buffer_destroy(driver, buffer);
    }
    return status;
}

void dynmesh__vk_buffer_destroy(const dm_vk_driver *driver, dm_vk_buffer *buffer) {
    if (buffer->size) {
        driver->DestroyBuffer(driver->device, buffer->buffer, NULL);
        driver->FreeMemory(driver->device, buffer->memory, NULL);
    }
    *buffer = (dm_vk_buffer){0};
}
