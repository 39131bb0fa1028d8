// A Vulkan device under the validation layer, with synchronisation checks on.
#ifndef TESTS_VULKAN_LAB_H
#define TESTS_VULKAN_LAB_H

#include "support/test.h"

#include <dynmesh/vulkan.h>

#define assert_vk(call) assert_int_equal(call, VK_SUCCESS)

typedef struct lab {
    uint32_t api_version;
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    unsigned messages;    // the layer's warnings and errors, other than those expected
    const char *expected; // or NULL: text that marks a message as expected
    unsigned expected_messages;
} lab;

// A transfer destination that the CPU can read.
typedef struct lab_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    unsigned char *bytes;
} lab_buffer;

// False if the machine has no driver or no validation layer. From 1.2, it has device addresses.
bool lab_open(lab *l, uint32_t api_version);

// Returns how many unexpected messages there were, counting those about leaked objects.
unsigned lab_close(lab *l);

dynmesh_vulkan_desc lab_desc(const lab *l);
VkDeviceMemory lab_allocate(const lab *l, VkMemoryRequirements needs, VkMemoryPropertyFlags flags);
lab_buffer lab_buffer_create(const lab *l, size_t size);
void lab_buffer_destroy(const lab *l, const lab_buffer *buffer);

// A command buffer and the fence that says when it has run.
typedef struct lab_job {
    VkCommandBuffer commands;
    VkFence fence;
} lab_job;

lab_job lab_job_begin(const lab *l);
void lab_job_submit(const lab *l, const lab_job *job); // what it transfers, the CPU can then read
void lab_job_finish(const lab *l, const lab_job *job); // waits, and frees it

#endif
