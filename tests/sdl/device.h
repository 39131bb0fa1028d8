// An SDL device on Vulkan, under the validation layer, and back ends on it.
#ifndef TESTS_SDL_DEVICE_H
#define TESTS_SDL_DEVICE_H

#include "gpu/scene.h"
#include "support/heap.h"

#include <SDL3/SDL_error.h>
#include <dynmesh/sdl.h>

#define assert_sdl(call) ((call) ? (void)0 : FAIL("%s: %s", #call, SDL_GetError()))

// The program's one device. It is opened at the first call, and the test fails if it cannot be.
SDL_GPUDevice *sdl_device(void);

// Not left to atexit, by which time the validation layer has destroyed its own state.
void sdl_close_device(void);

// Runs the tests, and closes the device.
int sdl_run(const struct CMUnitTest *tests, size_t count);

typedef struct sdl_rig {
    test_heap heap;                        // the back end's
    uint32_t strides[DYNMESH_MAX_STREAMS]; // of the copy that rig_read reads
    dynmesh_sdl *sdl;
    dynmesh_gpu *gpu;
} sdl_rig;

// Fills in the desc's device and allocator.
void rig_open(sdl_rig *rig, dynmesh_sdl_desc desc);

// Fails the test after a leak, or any message from the validation layer.
void rig_close(sdl_rig *rig);

// A read_back, whose `user` is the rig. Set `strides` first if copies share buffers.
void rig_read(void *user, void *handle, uint32_t array, size_t size, void *bytes);

// Finds the mesh's current version in the mirror's buffers.
void rig_check(sdl_rig *rig, const dynmesh_mirror *mirror, dynmesh_mesh *mesh);

SDL_GPUTransferBuffer *make_download_buffer(size_t size);

// Submits a download of one array's first bytes, and does not wait for it.
SDL_GPUTransferBuffer *start_download(const sdl_rig *rig, const dynmesh_sdl_copy *copy,
                                      uint32_t array, size_t size);

// Waits until the device is idle, reads the buffer and releases it.
void end_download(SDL_GPUTransferBuffer *buffer, size_t size, void *bytes);

#endif
