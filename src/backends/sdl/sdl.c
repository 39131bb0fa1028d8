// The back end for SDL's GPU API: one buffer for each array, since SDL's barriers are made for
// buffers with one use. With `share_buffers`, a small copy is instead a slot in a page.
#include "../../base/error.h"
#include "../pages.h"
#include "transfer.h"

#include <SDL3/SDL_error.h>

#define DM_SDL_DEFAULT_STAGING (16U << 20)
#define DM_SDL_MAX_BUFFER (1U << 30) // what every Vulkan device allows; SDL has no way to ask

// An estimate of the bytes that could be copied in the time of one more upload and its barriers.
#define DM_SDL_RANGE_COST 4096U

typedef struct dm_sdl_record {
    dynmesh_sdl_copy copy; // first, so that a handle points at both
    dm_slot slot;
} dm_sdl_record;

struct dynmesh_sdl {
    SDL_GPUDevice *device;
    SDL_GPUBufferUsageFlags extra_usage;
    dynmesh_allocator allocator;
    dm_pages pages;
    dm_sdl_transfer transfer;
};

// ---- Buffers of one copy or one page -----------------------------------------------------------

// SDL frees a buffer once the commands that use it have completed, even those still being recorded.
static void sdl_destroy_buffers(void *user, const dynmesh_gpu_destroy_args *args) {
    const dynmesh_sdl *sdl = user;
    dm_sdl_record *record = args->handle;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (record->copy.bindings[array].buffer) {
            SDL_ReleaseGPUBuffer(sdl->device, record->copy.bindings[array].buffer);
        }
    }
    dm_free(&sdl->allocator, record, sizeof *record);
}

static dynmesh_status sdl_create_buffers(void *user, const dynmesh_gpu_create_args *args,
                                         void **handle, dynmesh_error *error) {
    const dynmesh_sdl *sdl = user;
    dm_sdl_record *record = dm_allocate(&sdl->allocator, sizeof *record);
    if (!record) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_sdl_copy");
    }
    bool wide = args->layout->index_format == DYNMESH_INDEX_32;
    *record = (dm_sdl_record){.copy.index_size = wide ? SDL_GPU_INDEXELEMENTSIZE_32BIT
                                                      : SDL_GPU_INDEXELEMENTSIZE_16BIT};
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (!args->sizes[array]) {
            continue;
        }
        bool is_stream = array != DYNMESH_INDICES;
        const SDL_GPUBufferCreateInfo info = {
            .usage = sdl->extra_usage |
                     (is_stream ? SDL_GPU_BUFFERUSAGE_VERTEX : SDL_GPU_BUFFERUSAGE_INDEX),
            .size = (uint32_t)args->sizes[array]};
        record->copy.bindings[array].buffer = SDL_CreateGPUBuffer(sdl->device, &info);
        if (!record->copy.bindings[array].buffer) {
            (void)DM_FAIL(error, DYNMESH_HOST_FAILED,
                          "SDL could not create a buffer of %u bytes: %s", info.size,
                          SDL_GetError());
            sdl_destroy_buffers(user, &(dynmesh_gpu_destroy_args){.handle = record});
            return DYNMESH_HOST_FAILED;
        }
        record->copy.stream_count += is_stream;
    }
    *handle = record;
    return DYNMESH_OK;
}

static void sdl_write_buffers(void *user, void *handle, const dynmesh_gpu_range *ranges,
                              uint32_t count) {
    dynmesh_sdl *sdl = user;
    const dynmesh_sdl_copy *copy = handle;
    for (uint32_t i = 0; i < count; i++) {
        dynmesh__transfer_upload(&sdl->transfer, copy->bindings[ranges[i].array].buffer,
                                 &ranges[i]);
    }
}

// ---- The callbacks -----------------------------------------------------------------------------

static dynmesh_status sdl_on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                    dynmesh_error *error) {
    dynmesh_sdl *sdl = user;
    dm_slot slot;
    dynmesh_status status = dynmesh__slot_take(&sdl->pages, args, &slot, error);
    if (status) {
        return status;
    }
    if (!slot.page) {
        return sdl_create_buffers(sdl, args, handle, error);
    }
    dm_sdl_record *record = dm_allocate(&sdl->allocator, sizeof *record);
    if (!record) {
        dynmesh__slot_give(&sdl->pages, &slot, false);
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_sdl_copy");
    }
    *record = (dm_sdl_record){.copy = *(const dynmesh_sdl_copy *)slot.page->handle, .slot = slot};
    record->copy.first_vertex = slot.first_vertex;
    record->copy.first_index = slot.first_index;
    *handle = record;
    return DYNMESH_OK;
}

static void sdl_on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    dynmesh_sdl *sdl = user;
    dm_sdl_record *record = args->handle;
    if (record->slot.page) {
        dynmesh__slot_give(&sdl->pages, &record->slot, args->device_lost);
        dm_free(&sdl->allocator, record, sizeof *record);
    } else {
        sdl_destroy_buffers(sdl, args);
    }
}

// A failure can lose the earlier writes of the same copy pass too, so the finish reports it.
static dynmesh_status sdl_on_write(void *user, const dynmesh_gpu_write_args *args,
                                   dynmesh_error *error) {
    (void)error;
    dynmesh_sdl *sdl = user;
    dm_sdl_record *record = args->handle;
    if (record->slot.page) {
        dynmesh__shadow_write(&sdl->pages, &record->slot, args);
    } else {
        sdl_write_buffers(sdl, record, args->ranges, args->range_count);
    }
    return DYNMESH_OK;
}

static dynmesh_status sdl_on_finish(void *user, dynmesh_error *error) {
    dynmesh_sdl *sdl = user;
    dynmesh__shadows_send(&sdl->pages);
    return dynmesh__transfer_finish(&sdl->transfer, error);
}

dynmesh_gpu_host dynmesh_sdl_host(dynmesh_sdl *sdl) {
    if (!sdl) {
        return (dynmesh_gpu_host){0};
    }
    return (dynmesh_gpu_host){
        .create = sdl_on_create,
        .write = sdl_on_write,
        .destroy = sdl_on_destroy,
        .finish = sdl_on_finish,
        .user = sdl,
        .limits = {.max_buffer_size = DM_SDL_MAX_BUFFER,
                   .max_index_16 = 0xFFFE,
                   .range_cost = DM_SDL_RANGE_COST},
    };
}

// ---- Creating and destroying -------------------------------------------------------------------

static dynmesh_status sdl_check_desc(const dynmesh_sdl_desc *desc, dynmesh_error *error) {
    if (!desc->device) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "desc.device is NULL");
    }
    if (desc->staging_size > DM_SDL_MAX_BUFFER) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "desc.staging_size is %zu, which is over 1 GiB",
                       desc->staging_size);
    }
    const SDL_GPUBufferUsageFlags allowed = SDL_GPU_BUFFERUSAGE_INDIRECT |
                                            SDL_GPU_BUFFERUSAGE_GRAPHICS_STORAGE_READ |
                                            SDL_GPU_BUFFERUSAGE_COMPUTE_STORAGE_READ;
    if (desc->extra_usage & ~allowed) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "desc.extra_usage has the bits 0x%x, but only INDIRECT and STORAGE_READ can "
                       "be added",
                       desc->extra_usage & ~allowed);
    }
    return DM_CHECK_RESERVED(desc, "dynmesh_sdl_desc", error);
}

dynmesh_status dynmesh_sdl_create(const dynmesh_sdl_desc *desc, dynmesh_sdl **sdl,
                                  dynmesh_error *error) {
    if (sdl) {
        *sdl = NULL;
    }
    if (!desc || !sdl) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "sdl" : "desc");
    }
    dynmesh_allocator allocator;
    if (sdl_check_desc(desc, error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    dynmesh_sdl *made = dm_allocate(&allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_sdl");
    }
    *made = (dynmesh_sdl){
        .device = desc->device,
        .extra_usage = desc->extra_usage,
        .allocator = allocator,
        .pages = {.create = sdl_create_buffers,
                  .write = sdl_write_buffers,
                  .destroy = sdl_destroy_buffers,
                  .user = made,
                  .allocator = &made->allocator,
                  .max_size = desc->share_buffers ? DM_SDL_MAX_BUFFER : 0,
                  .alignment = 4},
    };
    uint32_t staging = desc->staging_size ? (uint32_t)desc->staging_size : DM_SDL_DEFAULT_STAGING;
    if (dynmesh__transfer_create(desc->device, (staging + 3) & ~3U, &made->transfer, error)) {
        dm_free(&allocator, made, sizeof *made);
        return DYNMESH_HOST_FAILED;
    }
    *sdl = made;
    return dm_succeed(error);
}

void dynmesh_sdl_destroy(dynmesh_sdl *sdl) {
    if (sdl) {
        dynmesh__transfer_destroy(&sdl->transfer);
        dm_free(&sdl->allocator, sdl, sizeof *sdl);
    }
}
