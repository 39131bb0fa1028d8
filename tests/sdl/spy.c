#define _GNU_SOURCE
#include "sdl/spy.h"

#include <dlfcn.h>

spy_state spy;

// The uploads that are not known to have completed, oldest first, with the bytes that each reads.
static struct upload {
    SDL_GPUFence *fence; // NULL until it is submitted
    const unsigned char *staged;
    unsigned char *bytes;
    uint32_t size;
} uploads[4096];
static size_t upload_count;
static const unsigned char *mapped;
static bool is_mapped;

static void find_real(const char *name, void *function) {
    void *address = dlsym(RTLD_NEXT, name);
    require(address);
    memcpy(function, &address, sizeof address);
}

#define FIND_REAL(name)                                                                            \
    __typeof__(name) *real;                                                                        \
    find_real(#name, &real)

static bool fails(void) {
    if (spy.calls_until_failure && --spy.calls_until_failure == 0) {
        SDL_SetError("on cue");
        return true;
    }
    return false;
}

// Ends the uploads that have this fence. Their staging memory must be as it was.
static void end_uploads(const SDL_GPUFence *fence) {
    size_t kept = 0;
    for (size_t i = 0; i < upload_count; i++) {
        if (uploads[i].fence != fence) {
            uploads[kept++] = uploads[i];
        } else {
            require(memcmp(uploads[i].staged, uploads[i].bytes, uploads[i].size) == 0);
            free(uploads[i].bytes);
        }
    }
    upload_count = kept;
}

SDL_GPUBuffer *SDL_CreateGPUBuffer(SDL_GPUDevice *device,
                                   const SDL_GPUBufferCreateInfo *createinfo) {
    FIND_REAL(SDL_CreateGPUBuffer);
    return fails() ? NULL : (spy.buffers++, real(device, createinfo));
}

void SDL_ReleaseGPUBuffer(SDL_GPUDevice *device, SDL_GPUBuffer *buffer) {
    FIND_REAL(SDL_ReleaseGPUBuffer);
    spy.buffers--;
    real(device, buffer);
}

SDL_GPUTransferBuffer *
SDL_CreateGPUTransferBuffer(SDL_GPUDevice *device,
                            const SDL_GPUTransferBufferCreateInfo *createinfo) {
    FIND_REAL(SDL_CreateGPUTransferBuffer);
    return fails() ? NULL : (spy.transfer_buffers++, real(device, createinfo));
}

void SDL_ReleaseGPUTransferBuffer(SDL_GPUDevice *device, SDL_GPUTransferBuffer *transfer_buffer) {
    FIND_REAL(SDL_ReleaseGPUTransferBuffer);
    spy.transfer_buffers--;
    real(device, transfer_buffer);
}

void *SDL_MapGPUTransferBuffer(SDL_GPUDevice *device, SDL_GPUTransferBuffer *transfer_buffer,
                               bool cycle) {
    FIND_REAL(SDL_MapGPUTransferBuffer);
    require(!cycle && !is_mapped);
    void *address = fails() ? NULL : real(device, transfer_buffer, cycle);
    mapped = address; // SDL's Vulkan driver never moves it
    is_mapped = address != NULL;
    return address;
}

void SDL_UnmapGPUTransferBuffer(SDL_GPUDevice *device, SDL_GPUTransferBuffer *transfer_buffer) {
    FIND_REAL(SDL_UnmapGPUTransferBuffer);
    is_mapped = false;
    real(device, transfer_buffer);
}

SDL_GPUCommandBuffer *SDL_AcquireGPUCommandBuffer(SDL_GPUDevice *device) {
    FIND_REAL(SDL_AcquireGPUCommandBuffer);
    return fails() ? NULL : (spy.command_buffers++, real(device));
}

SDL_GPUCopyPass *SDL_BeginGPUCopyPass(SDL_GPUCommandBuffer *command_buffer) {
    FIND_REAL(SDL_BeginGPUCopyPass);
    return fails() ? NULL : (spy.copy_passes++, real(command_buffer));
}

void SDL_UploadToGPUBuffer(SDL_GPUCopyPass *copy_pass, const SDL_GPUTransferBufferLocation *source,
                           const SDL_GPUBufferRegion *destination, bool cycle) {
    FIND_REAL(SDL_UploadToGPUBuffer);
    require(!cycle && !is_mapped && upload_count < COUNT_OF(uploads));
    require((source->offset | destination->offset | destination->size) % 4 == 0); // for Metal
    struct upload *upload = &uploads[upload_count++];
    *upload = (struct upload){NULL, mapped + source->offset, malloc(destination->size),
                              destination->size};
    require(upload->bytes);
    memcpy(upload->bytes, upload->staged, upload->size);
    spy.bytes_uploaded += destination->size;
    real(copy_pass, source, destination, cycle);
}

bool SDL_CancelGPUCommandBuffer(SDL_GPUCommandBuffer *command_buffer) {
    FIND_REAL(SDL_CancelGPUCommandBuffer);
    spy.command_buffers--;
    end_uploads(NULL);
    return real(command_buffer);
}

bool SDL_SubmitGPUCommandBuffer(SDL_GPUCommandBuffer *command_buffer) {
    FIND_REAL(SDL_SubmitGPUCommandBuffer);
    spy.command_buffers--;
    return real(command_buffer);
}

SDL_GPUFence *SDL_SubmitGPUCommandBufferAndAcquireFence(SDL_GPUCommandBuffer *command_buffer) {
    FIND_REAL(SDL_SubmitGPUCommandBufferAndAcquireFence);
    if (fails()) {
        SDL_CancelGPUCommandBuffer(command_buffer);
        return NULL;
    }
    spy.command_buffers--;
    spy.submissions++;
    spy.fences++;
    SDL_GPUFence *fence = real(command_buffer);
    for (size_t i = 0; i < upload_count; i++) {
        uploads[i].fence = uploads[i].fence ? uploads[i].fence : fence;
    }
    return fence;
}

bool SDL_QueryGPUFence(SDL_GPUDevice *device, SDL_GPUFence *fence) {
    FIND_REAL(SDL_QueryGPUFence);
    bool signalled = !spy.slow && real(device, fence);
    if (signalled) {
        end_uploads(fence);
    }
    return signalled;
}

bool SDL_WaitForGPUFences(SDL_GPUDevice *device, bool wait_all, SDL_GPUFence *const *fences,
                          Uint32 num_fences) {
    FIND_REAL(SDL_WaitForGPUFences);
    if (fails()) {
        return false;
    }
    spy.waits++;
    end_uploads(fences[0]);
    return real(device, wait_all, fences, num_fences);
}

void SDL_ReleaseGPUFence(SDL_GPUDevice *device, SDL_GPUFence *fence) {
    FIND_REAL(SDL_ReleaseGPUFence);
    for (size_t i = 0; i < upload_count; i++) {
        require(uploads[i].fence != fence);
    }
    spy.fences--;
    real(device, fence);
}

void spy_close(sdl_rig *rig) {
    rig_close(rig);
    require(!spy.buffers && !spy.transfer_buffers && !spy.fences && !spy.command_buffers);
    spy = (spy_state){0};
}
