// The Vulkan back end: a copy is one span of a shared buffer or, if it is small, a slot in a page
// that is such a span. Writes that follow one another between two buffers are one vkCmdCopyBuffer.
//
// The barrier before a frame's first write waits for every earlier read and write on the queue. So
// a copy can be written, and its span reused, while frames that draw it are still in flight.
#include "../pages.h"
#include "pool.h"
#include "staging.h"

#define DM_VK_STAGING_SIZE ((VkDeviceSize)16 << 20)
#define DM_VK_BLOCK_SIZE ((VkDeviceSize)32 << 20)
#define DM_VK_MAX_SIZE ((VkDeviceSize)1 << 48) // beyond any heap, and far from overflow
// An estimate of the bytes that could be copied in the time of one more region.
#define DM_VK_RANGE_COST 256U
// No more writes join a command with this many regions, since validation compares every pair.
#define DM_VK_MAX_REGIONS 256U

typedef struct dm_vk_copy {
    dynmesh_vulkan_copy shown; // first, since the handle points at both
    dm_vk_span span;           // unless it has a slot
    dm_slot slot;
    uint64_t written_after; // the barrier that its last write followed, or 0
    uint64_t ticket;        // its place in the queue for staging memory, or 0
} dm_vk_copy;

struct dynmesh_vulkan {
    dm_vk_driver driver;
    dm_vk_pool pool;
    dm_pages pages;
    dm_vk_staging staging;
    VkDeviceSize alignment;
    VkPipelineStageFlags read_stages; // how the host uses the copies
    VkAccessFlags read_access;
    VkBufferCopy *regions; // staged, but not yet recorded
    size_t region_capacity;
    uint32_t region_count;
    VkBuffer source; // of those regions
    VkBuffer target;
    uint64_t frame;
    uint64_t completed;
    VkCommandBuffer commands; // NULL outside begin and end
    uint64_t barriers;        // recorded so far, which numbers them from 1
    bool wrote;               // since begin
    bool freed_written_span;  // since the last barrier
};

// ---- Barriers ----------------------------------------------------------------------------------

static void vk_record_regions(dynmesh_vulkan *vulkan) {
    if (vulkan->region_count) {
        vulkan->driver.CmdCopyBuffer(vulkan->commands, vulkan->source, vulkan->target,
                                     vulkan->region_count, vulkan->regions);
    }
    vulkan->region_count = 0;
}

static void vk_barrier(dynmesh_vulkan *vulkan, VkPipelineStageFlags from, VkPipelineStageFlags to,
                       VkAccessFlags access) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = access};
    vk_record_regions(vulkan);
    vulkan->driver.CmdPipelineBarrier(vulkan->commands, from, to, 0, 1, &barrier, 0, NULL, 0, NULL);
    vulkan->barriers++;
    vulkan->freed_written_span = false;
}

// Transfers with no barrier between them run in any order, so they must not share memory.
static void vk_order_write(dynmesh_vulkan *vulkan, dm_vk_copy *copy) {
    const VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
    if (!vulkan->wrote) {
        vk_barrier(vulkan, vulkan->read_stages | transfer, transfer, VK_ACCESS_TRANSFER_WRITE_BIT);
    } else if (copy->written_after == vulkan->barriers ||
               (copy->written_after == 0 && vulkan->freed_written_span)) {
        vk_barrier(vulkan, transfer, transfer, VK_ACCESS_TRANSFER_WRITE_BIT);
    }
    vulkan->wrote = true;
    copy->written_after = vulkan->barriers;
}

// ---- The callbacks -----------------------------------------------------------------------------

static dynmesh_vulkan_copy vk_describe(const dynmesh_vulkan *vulkan,
                                       const dynmesh_gpu_create_args *args,
                                       const dm_vk_span *span) {
    static const VkIndexType index_types[] = {[DYNMESH_INDEX_NONE] = VK_INDEX_TYPE_NONE_KHR,
                                              [DYNMESH_INDEX_16] = VK_INDEX_TYPE_UINT16,
                                              [DYNMESH_INDEX_32] = VK_INDEX_TYPE_UINT32};
    static const VkPrimitiveTopology topologies[] = {
        [DYNMESH_TRIANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
        [DYNMESH_LINES] = VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
        [DYNMESH_POINTS] = VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
    dynmesh_vulkan_copy copy = {.buffer = span->buffer,
                                .index_type = index_types[args->layout->index_format],
                                .topology = topologies[args->layout->primitive]};
    VkDeviceSize offset = span->offset;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        copy.offsets[array] = copy.page_offsets[array] = args->sizes[array] ? offset : 0;
        offset += dm_vk_align(args->sizes[array], vulkan->alignment);
    }
    return copy;
}

static dynmesh_status vk_create_in_span(void *user, const dynmesh_gpu_create_args *args,
                                        void **handle, dynmesh_error *error) {
    dynmesh_vulkan *vulkan = user;
    VkDeviceSize size = 0;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size += dm_vk_align(args->sizes[array], vulkan->alignment);
    }
    if (size > vulkan->driver.max_size) {
        return DM_FAIL(
            error, DYNMESH_HOST_FAILED,
            "the arrays need %llu bytes in one buffer, which can hold %llu: split the mesh",
            (unsigned long long)size, (unsigned long long)vulkan->driver.max_size);
    }
    dm_vk_copy *copy = dm_allocate(&vulkan->driver.allocator, sizeof *copy);
    if (!copy) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_vulkan_copy");
    }
    dm_vk_span span;
    dynmesh_status status = dynmesh__vk_pool_take(&vulkan->pool, size, &span, error);
    if (status) {
        dm_free(&vulkan->driver.allocator, copy, sizeof *copy);
        return status;
    }
    *copy = (dm_vk_copy){.shown = vk_describe(vulkan, args, &span), .span = span};
    *handle = copy;
    return DYNMESH_OK;
}

static dynmesh_status vk_create_in_slot(dynmesh_vulkan *vulkan, const dm_slot *slot, void **handle,
                                        dynmesh_error *error) {
    dm_vk_copy *copy = dm_allocate(&vulkan->driver.allocator, sizeof *copy);
    if (!copy) {
        dynmesh__slot_give(&vulkan->pages, slot, false);
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_vulkan_copy");
    }
    *copy = (dm_vk_copy){.shown = *(const dynmesh_vulkan_copy *)slot->page->handle, .slot = *slot};
    copy->shown.first_vertex = slot->first_vertex;
    copy->shown.first_index = slot->first_index;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        copy->shown.offsets[array] += dm_slot_offset(slot, array);
    }
    *handle = copy;
    return DYNMESH_OK;
}

static dynmesh_status vk_on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                   dynmesh_error *error) {
    dynmesh_vulkan *vulkan = user;
    dm_slot slot;
    dynmesh_status status = dynmesh__slot_take(&vulkan->pages, args, &slot, error);
    if (status == DYNMESH_DEVICE_LOST) {
        return status;
    }
    // A heap that has no room for a page may still have room for the copy alone.
    return slot.page ? vk_create_in_slot(vulkan, &slot, handle, error)
                     : vk_create_in_span(vulkan, args, handle, error);
}

// Vulkan wants its objects destroyed after device loss too, so that makes no difference here.
static void vk_on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    dynmesh_vulkan *vulkan = user;
    dm_vk_copy *copy = args->handle;
    if (copy->written_after == vulkan->barriers) {
        vulkan->freed_written_span = true;
    }
    if (copy->slot.page) {
        dynmesh__slot_give(&vulkan->pages, &copy->slot, args->device_lost);
    } else {
        dynmesh__vk_pool_give(&copy->span, vulkan->frame);
    }
    dm_free(&vulkan->driver.allocator, copy, sizeof *copy);
}

static dynmesh_status vk_on_write(void *user, const dynmesh_gpu_write_args *args,
                                  dynmesh_error *error) {
    dynmesh_vulkan *vulkan = user;
    dm_vk_copy *copy = args->handle;
    if (!vulkan->commands) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED,
                       "upload between dynmesh_vulkan_begin and dynmesh_vulkan_end");
    }
    // A lack of memory leaves the copy untouched, so it is a retry and the old version stays drawn.
    VkBufferCopy *regions =
        dynmesh__grow(&vulkan->driver.allocator, vulkan->regions, sizeof *regions,
                      (size_t)vulkan->region_count + args->range_count, &vulkan->region_capacity);
    if (!regions) {
        return DM_FAIL(error, DYNMESH_RETRY, "out of memory for %u regions", args->range_count);
    }
    vulkan->regions = regions;
    dm_vk_staged staged;
    dynmesh_status status =
        dynmesh__vk_stage(&vulkan->staging, args, &copy->ticket, &staged, error);
    if (status) {
        return status == DYNMESH_DEVICE_LOST ? status : DYNMESH_RETRY;
    }
    vk_order_write(vulkan, copy);
    if (vulkan->source != staged.buffer || vulkan->target != copy->shown.buffer ||
        vulkan->region_count >= DM_VK_MAX_REGIONS) {
        vk_record_regions(vulkan);
    }
    vulkan->source = staged.buffer;
    vulkan->target = copy->shown.buffer;
    for (uint32_t i = 0; i < args->range_count; i++) {
        const dynmesh_gpu_range *range = &args->ranges[i];
        regions[vulkan->region_count++] =
            (VkBufferCopy){.srcOffset = staged.offset,
                           .dstOffset = copy->shown.offsets[range->array] + range->offset,
                           .size = range->size};
        staged.offset += range->size;
    }
    return DYNMESH_OK;
}

dynmesh_gpu_host dynmesh_vulkan_host(dynmesh_vulkan *vulkan) {
    if (!vulkan) {
        return (dynmesh_gpu_host){0};
    }
    return (dynmesh_gpu_host){
        .create = vk_on_create,
        .write = vk_on_write,
        .destroy = vk_on_destroy,
        .user = vulkan,
        .limits = {.max_buffer_size = (size_t)dm_vk_min(vulkan->driver.max_size, SIZE_MAX),
                   .range_cost = DM_VK_RANGE_COST},
    };
}

// ---- Frames ------------------------------------------------------------------------------------

dynmesh_status dynmesh_vulkan_begin(dynmesh_vulkan *vulkan, VkCommandBuffer commands,
                                    uint64_t frame, uint64_t completed, dynmesh_error *error) {
    if (!vulkan || !commands) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", vulkan ? "commands" : "vulkan");
    }
    if (vulkan->commands) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "frame %llu has had no dynmesh_vulkan_end",
                       (unsigned long long)vulkan->frame);
    }
    if (completed >= frame || frame < vulkan->frame || completed < vulkan->completed) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "frame %llu and completed %llu follow %llu and %llu: neither may fall, and "
                       "completed must be lower than frame",
                       (unsigned long long)frame, (unsigned long long)completed,
                       (unsigned long long)vulkan->frame, (unsigned long long)vulkan->completed);
    }
    vulkan->commands = commands;
    vulkan->frame = frame;
    vulkan->completed = completed;
    dynmesh__vk_staging_begin(&vulkan->staging, frame, completed);
    dynmesh__vk_pool_trim(&vulkan->pool, completed);
    return dm_succeed(error);
}

dynmesh_status dynmesh_vulkan_end(dynmesh_vulkan *vulkan, dynmesh_error *error) {
    if (!vulkan || !vulkan->commands) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s",
                       vulkan ? "there has been no dynmesh_vulkan_begin" : "vulkan is NULL");
    }
    if (vulkan->wrote) {
        vk_barrier(vulkan, VK_PIPELINE_STAGE_TRANSFER_BIT, vulkan->read_stages,
                   vulkan->read_access);
    }
    vulkan->wrote = false;
    vulkan->commands = NULL;
    return dm_succeed(error);
}

// ---- Creating ----------------------------------------------------------------------------------

static dynmesh_status vk_check_desc(const dynmesh_vulkan_desc *desc, dynmesh_error *error) {
    const char *absent = !desc->load              ? "load"
                         : !desc->instance        ? "instance"
                         : !desc->physical_device ? "physical_device"
                         : !desc->device          ? "device"
                                                  : NULL;
    if (absent) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "desc.%s is NULL", absent);
    }
    if (desc->api_version &&
        (desc->api_version < VK_API_VERSION_1_0 || desc->api_version > UINT32_MAX)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "desc.api_version is %llu, which is not a value like VK_API_VERSION_1_3",
                       (unsigned long long)desc->api_version);
    }
    VkDeviceSize largest =
        desc->staging_size > desc->block_size ? desc->staging_size : desc->block_size;
    if (largest > DM_VK_MAX_SIZE) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "desc.staging_size or desc.block_size is %llu bytes, which no heap holds",
                       (unsigned long long)largest);
    }
    return DM_CHECK_RESERVED(desc, "dynmesh_vulkan_desc", error);
}

static dynmesh_status vk_set_up(dynmesh_vulkan *vulkan, const dynmesh_vulkan_desc *desc,
                                dynmesh_error *error) {
    bool any_use = desc->extra_usage != 0;
    vulkan->alignment = any_use ? 256 : 16; // no device may ask more of a descriptor's offset
    vulkan->read_stages =
        any_use ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : VK_PIPELINE_STAGE_VERTEX_INPUT_BIT;
    vulkan->read_access = any_use ? VK_ACCESS_MEMORY_READ_BIT
                                  : VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT | VK_ACCESS_INDEX_READ_BIT;
    vulkan->pool = (dm_vk_pool){
        .driver = &vulkan->driver,
        .block_size = dm_vk_min(desc->block_size ? desc->block_size : DM_VK_BLOCK_SIZE,
                                vulkan->driver.max_size),
        .usage = desc->extra_usage | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                 VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    vulkan->pages = (dm_pages){
        .create = vk_create_in_span,
        .destroy = vk_on_destroy,
        .user = vulkan,
        .allocator = &vulkan->driver.allocator,
        .max_size = vulkan->pool.block_size / 4,
        .alignment = (uint32_t)vulkan->alignment,
    };
    VkDeviceSize size = dm_vk_min(desc->staging_size ? desc->staging_size : DM_VK_STAGING_SIZE,
                                  vulkan->driver.max_size);
    return dynmesh__vk_staging_create(&vulkan->driver, size, &vulkan->staging, error);
}

dynmesh_status dynmesh_vulkan_create(const dynmesh_vulkan_desc *desc, dynmesh_vulkan **vulkan,
                                     dynmesh_error *error) {
    if (vulkan) {
        *vulkan = NULL;
    }
    if (!desc || !vulkan) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "vulkan" : "desc");
    }
    dm_vk_driver driver;
    if (vk_check_desc(desc, error) ||
        dynmesh__choose_allocator(&desc->allocator, &driver.allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (dynmesh__vk_load(desc, &driver, error)) {
        return DYNMESH_HOST_FAILED;
    }
    dynmesh_vulkan *created = dm_allocate(&driver.allocator, sizeof *created);
    if (!created) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_vulkan");
    }
    *created = (dynmesh_vulkan){.driver = driver};
    dynmesh_status status = vk_set_up(created, desc, error);
    if (status) {
        dynmesh_vulkan_destroy(created);
        return status;
    }
    *vulkan = created;
    return dm_succeed(error);
}

void dynmesh_vulkan_destroy(dynmesh_vulkan *vulkan) {
    if (vulkan) {
        const dynmesh_allocator *allocator = &vulkan->driver.allocator;
        dynmesh__vk_pool_trim(&vulkan->pool, UINT64_MAX);
        dynmesh__vk_staging_destroy(&vulkan->staging);
        dm_free(allocator, vulkan->regions, vulkan->region_capacity * sizeof *vulkan->regions);
        dm_free(allocator, vulkan, sizeof *vulkan);
    }
}
