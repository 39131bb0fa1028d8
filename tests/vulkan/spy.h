// A loader that passes the back end's calls on to the real one, counting them and injecting faults.
#ifndef TESTS_VULKAN_SPY_H
#define TESTS_VULKAN_SPY_H

#include "vulkan/lab.h"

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
    // Counted:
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
