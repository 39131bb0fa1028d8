// A loader that passes the back end's calls on to the real one, counting them and injecting faults.
#ifndef TESTS_VULKAN_SPY_H
#define TESTS_VULKAN_SPY_H

#include "vulkan/lab.h"

// A memory type with a heap of its own. All are the driver's first type underneath.
typedef struct spy_type {
    VkMemoryPropertyFlags flags;
    VkDeviceSize room; // less what has been allocated
    bool unsuitable;   // left out of memoryTypeBits
    unsigned allocations;
} spy_type;

typedef struct spy_state {
    // Set by the test:
    const char *hidden;       // a function that the loader does not have
    unsigned dropped_barrier; // the one that is not recorded, counting from 1
    unsigned fail_at;         // the call that fails, counting those that can from 1
    bool keep_failing;        // and all the later ones
    VkResult failure;
    VkDeviceSize largest_allocation; // or 0
    // If not 0, memory is not coherent and has this atom: the device sees only what is flushed.
    VkDeviceSize atom;
    spy_type types[8]; // in place of the driver's, if `type_count` is not 0
    uint32_t type_count;
    // In place of the driver's, if not 0. A call that exceeds one fails the test.
    uint32_t device_version;
    uint32_t max_allocation_count;
    VkDeviceSize max_buffer_size;
    VkDeviceSize max_allocation_size;
    VkBufferUsageFlags pretended_usage; // which the driver lacks, and is not told of
    // Counted:
    VkBufferUsageFlags usage; // of every buffer
    unsigned fallible_calls;
    unsigned barriers;
    unsigned copies;
    unsigned regions;
    unsigned flushes;
    unsigned allocations;
    unsigned live_allocations;
    unsigned live_buffers;
} spy_state;

extern spy_state spy;

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL spy_load(VkInstance instance, const char *name);

#endif
