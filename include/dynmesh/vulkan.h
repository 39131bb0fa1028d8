// The Vulkan 1.0 back end (library dynmesh-vulkan). It owns no device, links no loader and submits
// nothing: it records copies from a staging ring into your command buffer. Each frame:
//
//     dynmesh_gpu_begin_frame(gpu, frame, completed, &error);
//     dynmesh_vulkan_begin(vulkan, commands, frame, completed, &error);
//     dynmesh_gpu_flush(gpu, budget, &error);
//     dynmesh_vulkan_end(vulkan, &error);
//     // Now record the draws.
//
// Submit every such command buffer, once and in order, to the queue that draws. Calls here, and on
// the dynmesh_gpu that uses it, are made one at a time.
//
// When any call gives VK_ERROR_DEVICE_LOST or DYNMESH_DEVICE_LOST, call vkDeviceWaitIdle: work on a
// lost device still counts as using its buffers until a wait has returned, whatever its result.
// Then call dynmesh_gpu_report_lost, make another dynmesh_vulkan on the new device, give its host
// to dynmesh_gpu_set_host, and destroy this one before the old device.
#ifndef DYNMESH_VULKAN_H
#define DYNMESH_VULKAN_H

#include "gpu.h"

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_vulkan dynmesh_vulkan;

typedef struct dynmesh_vulkan_desc {
    PFN_vkGetInstanceProcAddr load;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device; // must outlive the dynmesh_vulkan
    // Bytes in the staging ring: ideally the flush's budget times the frames in flight, and one
    // budget more. Default: 16 MiB. A write that finds no room answers DYNMESH_RETRY. So that none
    // starves, one write at a time may get a staging buffer of its own instead: one that is over a
    // quarter of the ring, or one that has been refused before.
    size_t staging_size;
    // Copies share buffers of this size, and a larger copy has its own. An empty one is freed when
    // the frame that emptied it has completed. Default: 32 MiB. They are device-local until those
    // heaps are full, and then in any memory that the device can draw from. Each takes an
    // allocation, and the back end leaves you a quarter of maxMemoryAllocationCount.
    size_t block_size;
    // Beside vertex, index and transfer destination: storage, device address or acceleration
    // structure build input, say. Enable the features that these need, such as bufferDeviceAddress.
    // With any, the barriers cover reads in every stage instead of vertex input alone, and offsets
    // are multiples of 256 instead of 16. The buffers are still only to be read.
    VkBufferUsageFlags extra_usage;
    dynmesh_allocator allocator;
    // The instance's VkApplicationInfo.apiVersion. Default: 1.0. No buffer is made larger than the
    // device's maxBufferSize and maxMemoryAllocationSize, which can be asked for from 1.3 on.
    // Before that, the limit is the 1 GiB that every device allows. The two sizes above are cut to
    // the limit, and a copy whose arrays, with their headroom, add up to more is refused.
    uint64_t api_version;
    uint64_t reserved[3];
} dynmesh_vulkan_desc;

// What a drawable's handle points at.
typedef struct dynmesh_vulkan_copy {
    VkBuffer buffer;                          // holds every array, and other copies too
    VkDeviceSize offsets[DYNMESH_MAX_ARRAYS]; // 0 for arrays that the layout does not have
    VkIndexType index_type;                   // VK_INDEX_TYPE_NONE_KHR if it has no indices
    VkPrimitiveTopology topology;             // a list, to be drawn without primitive restart
    // The same places, for drawing many copies with one binding: bind `page_offsets` instead of
    // `offsets`, and give the draw these two as its vertexOffset (or firstVertex) and firstIndex.
    // Copies of up to 16 KiB that have one layout share pages. Two copies are in the same page if
    // their `buffer` and `page_offsets[0]` are equal. A larger copy is alone in its page.
    VkDeviceSize page_offsets[DYNMESH_MAX_ARRAYS];
    uint32_t first_vertex;
    uint32_t first_index;
} dynmesh_vulkan_copy;

// Loads the functions that it needs, naming the first that is missing, and allocates the ring.
DYNMESH_API dynmesh_status dynmesh_vulkan_create(const dynmesh_vulkan_desc *desc,
                                                 dynmesh_vulkan **vulkan, dynmesh_error *error);

// Destroy the dynmesh_gpu that uses it first. The device must be idle, and a lost one waited for.
DYNMESH_API void dynmesh_vulkan_destroy(dynmesh_vulkan *vulkan);

// The callbacks and limits for dynmesh_gpu_desc.host.
DYNMESH_API dynmesh_gpu_host dynmesh_vulkan_host(dynmesh_vulkan *vulkan);

// Uploads from now until dynmesh_vulkan_end go into `commands`, which is recording and outside a
// render pass. Record no use of a copy between the two. An upload at any other time fails with
// DYNMESH_HOST_FAILED. `frame` and `completed` are as for dynmesh_gpu_begin_frame, except that a
// frame may begin again. Reclaims the memory of the frames up to `completed`.
DYNMESH_API dynmesh_status dynmesh_vulkan_begin(dynmesh_vulkan *vulkan, VkCommandBuffer commands,
                                                uint64_t frame, uint64_t completed,
                                                dynmesh_error *error);

// Completes the uploads and makes them visible to later commands. With no upload, nothing has been
// recorded. Otherwise there is one barrier before them and one after, and another only where memory
// is written twice.
DYNMESH_API dynmesh_status dynmesh_vulkan_end(dynmesh_vulkan *vulkan, dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
