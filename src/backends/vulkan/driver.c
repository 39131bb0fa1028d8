#include "driver.h"

// No device's maxBufferSize or maxMemoryAllocationSize is lower.
#define DM_VK_SURE_SIZE ((VkDeviceSize)1 << 30)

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

// Asking for maxBufferSize is valid only if both the instance and the device have Vulkan 1.3.
static VkDeviceSize vk_max_size(const dynmesh_vulkan_desc *desc, uint32_t device_version) {
    PFN_vkGetPhysicalDeviceProperties2 get_properties =
        (PFN_vkGetPhysicalDeviceProperties2)desc->load(desc->instance,
                                                       "vkGetPhysicalDeviceProperties2");
    if (desc->api_version < VK_API_VERSION_1_3 || device_version < VK_API_VERSION_1_3 ||
        !get_properties) {
        return DM_VK_SURE_SIZE;
    }
    VkPhysicalDeviceMaintenance4Properties buffers = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES};
    VkPhysicalDeviceMaintenance3Properties memory = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES, .pNext = &buffers};
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &memory};
    get_properties(desc->physical_device, &properties);
    return dm_vk_min(buffers.maxBufferSize, memory.maxMemoryAllocationSize) / 256 * 256;
}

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
    driver->max_size = vk_max_size(desc, properties.apiVersion);
    driver->max_allocations = properties.limits.maxMemoryAllocationCount;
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

// Any other property asks for more than an ordinary buffer has: protected memory and AMD's coherent
// memory need a device feature, and lazily allocated memory is for images.
#define DM_VK_PLAIN_MEMORY                                                                         \
    ((VkMemoryPropertyFlags)(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |                                 \
                             VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |                                 \
                             VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |                                \
                             VK_MEMORY_PROPERTY_HOST_CACHED_BIT))

// Lists the memory types to try, best first, and returns their count. Memory that is both
// device-local and mappable can be scarce, so it comes last. Otherwise the driver's order stands.
static uint32_t vk_list_types(const dm_vk_driver *driver, const VkMemoryRequirements *needs,
                              dm_vk_place place, uint32_t *types) {
    uint32_t count = 0;
    for (int scarce = 0; scarce < 2; scarce++) {
        for (uint32_t i = 0; i < driver->memory.memoryTypeCount; i++) {
            const VkMemoryType *type = &driver->memory.memoryTypes[i];
            bool local = type->propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
            bool visible = type->propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
            bool in_place = place == DM_VK_MAPPED ? visible : local == (place == DM_VK_LOCAL);
            if (in_place && (local && visible) == scarce && (needs->memoryTypeBits >> i & 1U) &&
                !(type->propertyFlags & ~DM_VK_PLAIN_MEMORY) &&
                driver->memory.memoryHeaps[type->heapIndex].size >= needs->size) {
                types[count++] = i;
            }
        }
    }
    return count;
}

static dynmesh_status vk_attach_memory(const dm_vk_driver *driver, dm_vk_buffer *buffer,
                                       VkBufferUsageFlags usage, dm_vk_place place,
                                       dynmesh_error *error) {
    VkMemoryRequirements needs;
    driver->GetBufferMemoryRequirements(driver->device, buffer->buffer, &needs);
    uint32_t types[VK_MAX_MEMORY_TYPES];
    uint32_t type_count = vk_list_types(driver, &needs, place, types);
    if (type_count == 0) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "no %s heap can hold %llu bytes",
                       place == DM_VK_MAPPED ? "host-visible" : "device-local",
                       (unsigned long long)needs.size);
    }
    const VkMemoryAllocateFlagsInfo addressable = {.sType =
                                                       VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                   .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT ? &addressable : NULL,
        .allocationSize = needs.size};
    VkDeviceMemory memory;
    VkResult result;
    uint32_t tried = 0;
    do {
        info.memoryTypeIndex = types[tried++];
        result = driver->AllocateMemory(driver->device, &info, NULL, &memory);
    } while (tried < type_count &&
             (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY));
    if (result != VK_SUCCESS) {
        return dynmesh__vk_check(result, "vkAllocateMemory", needs.size, error);
    }
    buffer->memory = memory;
    buffer->coherent = driver->memory.memoryTypes[info.memoryTypeIndex].propertyFlags &
                       VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    result = driver->BindBufferMemory(driver->device, buffer->buffer, memory, 0);
    if (result != VK_SUCCESS || place != DM_VK_MAPPED) {
        return dynmesh__vk_check(result, "vkBindBufferMemory", needs.size, error);
    }
    void *mapped = NULL;
    result = driver->MapMemory(driver->device, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    buffer->mapped = mapped;
    return dynmesh__vk_check(result, "vkMapMemory", needs.size, error);
}

dynmesh_status dynmesh__vk_buffer_create(const dm_vk_driver *driver, VkDeviceSize size,
                                         VkBufferUsageFlags usage, dm_vk_place place,
                                         dm_vk_buffer *buffer, dynmesh_error *error) {
    *buffer = (dm_vk_buffer){0};
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    VkBuffer created;
    VkResult result = driver->CreateBuffer(driver->device, &info, NULL, &created);
    if (result != VK_SUCCESS) {
        return dynmesh__vk_check(result, "vkCreateBuffer", size, error);
    }
    *buffer = (dm_vk_buffer){.buffer = created, .size = size};
    dynmesh_status status = vk_attach_memory(driver, buffer, usage, place, error);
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
