// Where a write's bytes wait until their frame completes: a ring, or else the one spill buffer.
//
// The spill buffer is what keeps a write from starving, however large it is and however full others
// keep the ring. A writer that is refused takes a ticket, and the lowest ticket has its next use.
#ifndef DYNMESH_BACKENDS_VULKAN_STAGING_H
#define DYNMESH_BACKENDS_VULKAN_STAGING_H

#include "driver.h"

// With more frames in flight than this, the newest are reclaimed together.
#define DM_VK_MAX_MARKS 8U

typedef struct dm_vk_mark {
    uint64_t frame;
    VkDeviceSize head; // as that frame left it
} dm_vk_mark;

typedef struct dm_vk_staging {
    const dm_vk_driver *driver;
    dm_vk_buffer ring;
    VkDeviceSize head; // bytes [tail, head) are in use, counted without wrapping
    VkDeviceSize tail;
    dm_vk_mark marks[DM_VK_MAX_MARKS]; // oldest first
    uint32_t mark_count;
    dm_vk_buffer spill;
    uint64_t spill_frame;
    uint64_t tickets;  // given out so far, which numbers them from 1
    uint64_t waiter;   // the lowest that is known to be waiting, or 0
    uint32_t patience; // frames until a waiter that has stopped asking loses its turn
    uint64_t frame;
} dm_vk_staging;

// Where the ranges of a write lie, end to end.
typedef struct dm_vk_staged {
    VkBuffer buffer;
    VkDeviceSize offset;
} dm_vk_staged;

dynmesh_status dynmesh__vk_staging_create(const dm_vk_driver *driver, VkDeviceSize size,
                                          dm_vk_staging *staging, dynmesh_error *error);
void dynmesh__vk_staging_destroy(dm_vk_staging *staging);
void dynmesh__vk_staging_begin(dm_vk_staging *staging, uint64_t frame, uint64_t completed);

// Fails with DYNMESH_RETRY if it has no room, and otherwise as dynmesh__vk_check does. `ticket`
// is kept with the copy, and is 0 unless it is waiting.
dynmesh_status dynmesh__vk_stage(dm_vk_staging *staging, const dynmesh_gpu_write_args *args,
                                 uint64_t *ticket, dm_vk_staged *staged, dynmesh_error *error);

#endif
