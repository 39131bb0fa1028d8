#define _POSIX_C_SOURCE 200809L
#include "vulkan/lab.h"

// The layer leaks some of its own records, and their stack traces stop at C++'s allocator, which
// neither the library nor these tests call.
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libVkLayer_khronos_validation\nleak:operator new\n";
}

static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT type,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                 void *user) {
    (void)severity;
    (void)type;
    lab *l = user;
    if (l->expected && strstr(data->pMessage, l->expected)) {
        l->expected_messages++;
    } else {
        l->messages++;
        print_error("%s\n", data->pMessage);
    }
    return VK_FALSE;
}

static bool open_instance(lab *l) {
    setenv("VK_LAYER_ENABLES",
           "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
           "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
           1);
    const char *layer = "VK_LAYER_KHRONOS_validation";
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = l->api_version};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application,
                                       .enabledLayerCount = 1,
                                       .ppEnabledLayerNames = &layer,
                                       .enabledExtensionCount = 1,
                                       .ppEnabledExtensionNames = &extension};
    if (vkCreateInstance(&info, NULL, &l->instance) != VK_SUCCESS) {
        return false;
    }
    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(l->instance, &count, &l->physical_device) < 0 || count == 0) {
        vkDestroyInstance(l->instance, NULL);
        return false;
    }
    return true;
}

static void listen_to_layer(lab *l) {
    const VkDebugUtilsMessengerCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = on_message,
        .pUserData = l};
    PFN_vkVoidFunction create =
        vkGetInstanceProcAddr(l->instance, "vkCreateDebugUtilsMessengerEXT");
    assert_vk(
        ((PFN_vkCreateDebugUtilsMessengerEXT)create)(l->instance, &info, NULL, &l->messenger));
}

static uint32_t graphics_family(const lab *l) {
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    vkGetPhysicalDeviceQueueFamilyProperties(l->physical_device, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT) {
            return i;
        }
    }
    FAIL("the device cannot draw");
}

bool lab_open(lab *l, uint32_t api_version) {
    *l = (lab){.api_version = api_version};
    if (!open_instance(l)) {
        return false;
    }
    listen_to_layer(l);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = graphics_family(l),
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkPhysicalDeviceVulkan12Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .bufferDeviceAddress = VK_TRUE};
    const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .pNext =
                                           api_version >= VK_API_VERSION_1_2 ? &features : NULL,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue};
    assert_vk(vkCreateDevice(l->physical_device, &device, NULL, &l->device));
    vkGetDeviceQueue(l->device, queue.queueFamilyIndex, 0, &l->queue);
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = queue.queueFamilyIndex};
    assert_vk(vkCreateCommandPool(l->device, &pool, NULL, &l->pool));
    return true;
}

unsigned lab_close(lab *l) {
    vkDestroyCommandPool(l->device, l->pool, NULL);
    vkDestroyDevice(l->device, NULL);
    PFN_vkVoidFunction destroy =
        vkGetInstanceProcAddr(l->instance, "vkDestroyDebugUtilsMessengerEXT");
    ((PFN_vkDestroyDebugUtilsMessengerEXT)destroy)(l->instance, l->messenger, NULL);
    vkDestroyInstance(l->instance, NULL);
    return l->messages;
}

dynmesh_vulkan_desc lab_desc(const lab *l) {
    return (dynmesh_vulkan_desc){.load = vkGetInstanceProcAddr,
                                 .instance = l->instance,
                                 .physical_device = l->physical_device,
                                 .device = l->device,
                                 .api_version = l->api_version};
}

VkDeviceMemory lab_allocate(const lab *l, VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(l->physical_device, &properties);
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1U) ||
           (properties.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags) {
        info.memoryTypeIndex++;
        require(info.memoryTypeIndex < properties.memoryTypeCount);
    }
    VkDeviceMemory memory;
    assert_vk(vkAllocateMemory(l->device, &info, NULL, &memory));
    return memory;
}

lab_buffer lab_buffer_create(const lab *l, size_t size) {
    lab_buffer made;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = size,
                                     .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    assert_vk(vkCreateBuffer(l->device, &info, NULL, &made.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(l->device, made.buffer, &needs);
    made.memory = lab_allocate(
        l, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    assert_vk(vkBindBufferMemory(l->device, made.buffer, made.memory, 0));
    void *mapped;
    assert_vk(vkMapMemory(l->device, made.memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    made.bytes = mapped;
    return made;
}

void lab_buffer_destroy(const lab *l, const lab_buffer *buffer) {
    vkDestroyBuffer(l->device, buffer->buffer, NULL);
    vkFreeMemory(l->device, buffer->memory, NULL);
}

lab_job lab_job_begin(const lab *l) {
    lab_job job;
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = l->pool,
        .commandBufferCount = 1};
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    assert_vk(vkAllocateCommandBuffers(l->device, &commands, &job.commands));
    assert_vk(vkCreateFence(l->device, &fence, NULL, &job.fence));
    assert_vk(vkBeginCommandBuffer(job.commands, &begin));
    return job;
}

void lab_job_submit(const lab *l, const lab_job *job) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(job->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &barrier, 0, NULL, 0, NULL);
    assert_vk(vkEndCommandBuffer(job->commands));
    const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &job->commands};
    assert_vk(vkQueueSubmit(l->queue, 1, &submit, job->fence));
}

void lab_job_finish(const lab *l, const lab_job *job) {
    assert_vk(vkWaitForFences(l->device, 1, &job->fence, VK_TRUE, UINT64_MAX));
    vkDestroyFence(l->device, job->fence, NULL);
    vkFreeCommandBuffers(l->device, l->pool, 1, &job->commands);
}
