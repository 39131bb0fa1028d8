#include "transfer.h"

#include "../../base/bits.h"
#include "../../base/error.h"

#include <SDL3/SDL_error.h>
#include <string.h>

// Keeps SDL's reason for the finish. Returns false, for its caller to return.
static bool transfer_fail(dm_sdl_transfer *transfer, const char *action) {
    if (!transfer->failure.status) {
        (void)DM_FAIL(&transfer->failure, DYNMESH_HOST_FAILED, "SDL could not %s: %s", action,
                      SDL_GetError());
    }
    return false;
}

static void transfer_drop_oldest(dm_sdl_transfer *transfer) {
    const dm_sdl_batch *batch = &transfer->batches[transfer->oldest];
    SDL_ReleaseGPUFence(transfer->device, batch->fence);
    transfer->tail = batch->end;
    transfer->oldest = (transfer->oldest + 1) % DM_SDL_MAX_BATCHES;
    transfer->batch_count--;
}

static bool transfer_wait_for_oldest(dm_sdl_transfer *transfer) {
    if (!SDL_WaitForGPUFences(transfer->device, true, &transfer->batches[transfer->oldest].fence,
                              1)) {
        return transfer_fail(transfer, "wait for an upload");
    }
    transfer_drop_oldest(transfer);
    return true;
}

// Opens a copy pass, with a place for it in the queue of batches.
static bool transfer_begin(dm_sdl_transfer *transfer) {
    while (transfer->batch_count &&
           SDL_QueryGPUFence(transfer->device, transfer->batches[transfer->oldest].fence)) {
        transfer_drop_oldest(transfer);
    }
    if (transfer->batch_count == DM_SDL_MAX_BATCHES && !transfer_wait_for_oldest(transfer)) {
        return false;
    }
    if (transfer->batch_count == 0) { // this also frees the bytes of a failed submission
        transfer->head = transfer->tail = 0;
    }
    SDL_GPUCommandBuffer *commands = SDL_AcquireGPUCommandBuffer(transfer->device);
    if (!commands) {
        return transfer_fail(transfer, "acquire a command buffer");
    }
    transfer->pass = SDL_BeginGPUCopyPass(commands);
    if (!transfer->pass) {
        transfer_fail(transfer, "begin a copy pass");
        (void)SDL_CancelGPUCommandBuffer(commands);
        return false;
    }
    transfer->commands = commands;
    return true;
}

static bool transfer_submit(dm_sdl_transfer *transfer) {
    SDL_EndGPUCopyPass(transfer->pass);
    SDL_GPUFence *fence = SDL_SubmitGPUCommandBufferAndAcquireFence(transfer->commands);
    transfer->commands = NULL;
    if (!fence) {
        return transfer_fail(transfer, "submit a copy pass");
    }
    uint32_t place = (transfer->oldest + transfer->batch_count++) % DM_SDL_MAX_BATCHES;
    transfer->batches[place] = (dm_sdl_batch){fence, transfer->head};
    return true;
}

// Leaves a copy pass open, and some of the ring free. The pass is cut short only if it has filled
// the ring by itself.
static bool transfer_make_room(dm_sdl_transfer *transfer) {
    while (!transfer->commands || transfer->head - transfer->tail == transfer->size) {
        bool done = !transfer->commands     ? transfer_begin(transfer)
                    : transfer->batch_count ? transfer_wait_for_oldest(transfer)
                                            : transfer_submit(transfer);
        if (!done) {
            return false;
        }
    }
    return true;
}

void dynmesh__transfer_upload(dm_sdl_transfer *transfer, SDL_GPUBuffer *to,
                              const dynmesh_gpu_range *range) {
    uint32_t sent = 0;
    while (sent < range->size && !transfer->failure.status && transfer_make_room(transfer)) {
        uint32_t at = (uint32_t)(transfer->head % transfer->size);
        uint32_t room = transfer->size - dm_max(at, (uint32_t)(transfer->head - transfer->tail));
        uint32_t size = dm_min(room, (uint32_t)range->size - sent);
        // SDL wants the buffer unmapped before an upload is recorded. Mapping it costs little.
        unsigned char *ring = SDL_MapGPUTransferBuffer(transfer->device, transfer->buffer, false);
        if (!ring) {
            transfer_fail(transfer, "map the transfer buffer");
            return;
        }
        memcpy(ring + at, (const unsigned char *)range->data + sent, size);
        SDL_UnmapGPUTransferBuffer(transfer->device, transfer->buffer);
        const SDL_GPUTransferBufferLocation source = {transfer->buffer, at};
        const SDL_GPUBufferRegion target = {to, (uint32_t)range->offset + sent, size};
        SDL_UploadToGPUBuffer(transfer->pass, &source, &target, false);
        transfer->head += size;
        sent += size;
    }
}

dynmesh_status dynmesh__transfer_finish(dm_sdl_transfer *transfer, dynmesh_error *error) {
    if (transfer->commands) {
        transfer_submit(transfer);
    }
    if (!transfer->failure.status) {
        return DYNMESH_OK;
    }
    transfer->failure.status = DYNMESH_OK;
    return DM_FAIL(error, DYNMESH_HOST_FAILED, "%s", transfer->failure.message);
}

dynmesh_status dynmesh__transfer_create(SDL_GPUDevice *device, uint32_t size,
                                        dm_sdl_transfer *transfer, dynmesh_error *error) {
    const SDL_GPUTransferBufferCreateInfo info = {.usage = SDL_GPU_TRANSFERBUFFERUSAGE_UPLOAD,
                                                  .size = size};
    *transfer = (dm_sdl_transfer){
        .device = device, .buffer = SDL_CreateGPUTransferBuffer(device, &info), .size = size};
    if (!transfer->buffer) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED,
                       "SDL could not create a transfer buffer of %u bytes: %s", size,
                       SDL_GetError());
    }
    return DYNMESH_OK;
}

void dynmesh__transfer_destroy(dm_sdl_transfer *transfer) {
    while (transfer->batch_count) {
        if (!transfer_wait_for_oldest(transfer)) { // the device is lost, and will never signal
            transfer_drop_oldest(transfer);
        }
    }
    SDL_ReleaseGPUTransferBuffer(transfer->device, transfer->buffer);
}
