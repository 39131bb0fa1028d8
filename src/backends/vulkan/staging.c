#include "staging.h"

#include <string.h>

// A writer may miss a few frames while older updates take the budget. It keeps its ticket, and once
// it is the oldest, every flush asks for it.
#define DM_VK_PATIENCE 8U

// Sizes are whole atoms, so that a flush never leaves the buffer.
static dynmesh_status vk_staging_buffer(const dm_vk_driver *driver, VkDeviceSize size,
                                        dm_vk_buffer *buffer, dynmesh_error *error) {
    return dynmesh__vk_buffer_create(driver, dm_vk_align(dm_vk_align(size, 4), driver->atom),
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT, DM_VK_MAPPED, buffer, error);
}

dynmesh_status dynmesh__vk_staging_create(const dm_vk_driver *driver, VkDeviceSize size,
                                          dm_vk_staging *staging, dynmesh_error *error) {
    *staging = (dm_vk_staging){.driver = driver};
    return vk_staging_buffer(driver, size, &staging->ring, error);
}

void dynmesh__vk_staging_destroy(dm_vk_staging *staging) {
    dynmesh__vk_buffer_destroy(staging->driver, &staging->ring);
    dynmesh__vk_buffer_destroy(staging->driver, &staging->spill);
}

void dynmesh__vk_staging_begin(dm_vk_staging *staging, uint64_t frame, uint64_t completed) {
    while (staging->mark_count && staging->marks[0].frame <= completed) {
        staging->tail = staging->marks[0].head;
        staging->mark_count--;
        memmove(staging->marks, staging->marks + 1, staging->mark_count * sizeof(dm_vk_mark));
    }
    if (staging->mark_count == 0) {
        staging->head = staging->tail = 0;
    }
    if (staging->spill_frame <= completed) {
        dynmesh__vk_buffer_destroy(staging->driver, &staging->spill);
    }
    if (staging->waiter && frame != staging->frame && staging->patience-- == 0) {
        staging->waiter = 0;
    }
    staging->frame = frame;
}

// Writes share no atom, so that flushing one does not touch another that the GPU is reading.
static VkDeviceSize vk_staged_size(const dm_vk_staging *staging, const dm_vk_buffer *buffer,
                                   size_t size) {
    return buffer->coherent ? size : dm_vk_align(size, staging->driver->atom);
}

static bool vk_take_ring(dm_vk_staging *staging, VkDeviceSize size, VkDeviceSize *offset) {
    VkDeviceSize to_end = staging->ring.size - staging->head % staging->ring.size;
    VkDeviceSize start = staging->head + (size > to_end ? to_end : 0);
    if (start + size - staging->tail > staging->ring.size) {
        return false;
    }
    *offset = start % staging->ring.size;
    staging->head = start + size;
    uint32_t count = staging->mark_count;
    if (count == 0 ||
        (count < DM_VK_MAX_MARKS && staging->marks[count - 1].frame != staging->frame)) {
        staging->mark_count++;
    }
    staging->marks[staging->mark_count - 1] = (dm_vk_mark){staging->frame, staging->head};
    return true;
}

static dynmesh_status vk_take_spill(dm_vk_staging *staging, size_t size, uint64_t *ticket,
                                    dynmesh_error *error) {
    bool deserves = *ticket || size > staging->ring.size / 4;
    *ticket = *ticket ? *ticket : ++staging->tickets;
    if (!staging->waiter || *ticket <= staging->waiter) {
        if (deserves && staging->spill.size == 0) {
            staging->spill_frame = staging->frame;
            return vk_staging_buffer(staging->driver, size, &staging->spill, error);
        }
        staging->waiter = *ticket;
        staging->patience = DM_VK_PATIENCE;
    }
    return DM_FAIL(error, DYNMESH_RETRY, "the staging ring of %llu bytes has no room for %zu",
                   (unsigned long long)staging->ring.size, size);
}

static dynmesh_status vk_fill(const dm_vk_staging *staging, const dm_vk_buffer *buffer,
                              VkDeviceSize offset, const dynmesh_gpu_write_args *args,
                              dynmesh_error *error) {
    unsigned char *to = buffer->mapped + offset;
    for (uint32_t i = 0; i < args->range_count; i++) {
        memcpy(to, args->ranges[i].data, args->ranges[i].size);
        to += args->ranges[i].size;
    }
    if (buffer->coherent) {
        return DYNMESH_OK;
    }
    const VkMappedMemoryRange range = {.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
                                       .memory = buffer->memory,
                                       .offset = offset,
                                       .size = vk_staged_size(staging, buffer, args->size)};
    VkResult result = staging->driver->FlushMappedMemoryRanges(staging->driver->device, 1, &range);
    return dynmesh__vk_check(result, "vkFlushMappedMemoryRanges", range.size, error);
}

dynmesh_status dynmesh__vk_stage(dm_vk_staging *staging, const dynmesh_gpu_write_args *args,
                                 uint64_t *ticket, dm_vk_staged *staged, dynmesh_error *error) {
    const dm_vk_buffer *buffer = &staging->ring;
    VkDeviceSize offset = 0;
    if (!vk_take_ring(staging, vk_staged_size(staging, buffer, args->size), &offset)) {
        dynmesh_status status = vk_take_spill(staging, args->size, ticket, error);
        if (status) {
            return status;
        }
        buffer = &staging->spill;
    }
    staging->waiter = staging->waiter == *ticket ? 0 : staging->waiter;
    *ticket = 0;
    *staged = (dm_vk_staged){buffer->buffer, offset};
    return vk_fill(staging, buffer, offset, args, error);
}
