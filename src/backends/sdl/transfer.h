// The way to the GPU: one transfer buffer that is used as a ring, and the copy passes that read it.
//
// 1. Positions count bytes since the ring was last empty. Those from `tail` to `head` are read by
//    commands that may not have completed, and are not written. So the buffer never has to cycle,
//    which would let SDL add memory without limit.
// 2. `commands` is open only from a flush's first upload to its end, which keeps it on one thread.
// 3. A fence is released only after a wait or a query, since SDL reuses a released one at once.
#ifndef DYNMESH_BACKENDS_SDL_TRANSFER_H
#define DYNMESH_BACKENDS_SDL_TRANSFER_H

#include "../../../include/dynmesh/sdl.h"

#define DM_SDL_MAX_BATCHES 256U // in flight: one more waits for the oldest

typedef struct dm_sdl_batch {
    SDL_GPUFence *fence;
    uint64_t end; // the position after its last byte
} dm_sdl_batch;

typedef struct dm_sdl_transfer {
    SDL_GPUDevice *device;
    SDL_GPUTransferBuffer *buffer;
    uint32_t size; // a multiple of 4
    uint64_t head;
    uint64_t tail;
    SDL_GPUCommandBuffer *commands; // or NULL
    SDL_GPUCopyPass *pass;
    dm_sdl_batch batches[DM_SDL_MAX_BATCHES]; // submitted, as a queue
    uint32_t oldest;
    uint32_t batch_count;
    dynmesh_error failure; // the first since the last finish
} dm_sdl_transfer;

dynmesh_status dynmesh__transfer_create(SDL_GPUDevice *device, uint32_t size,
                                        dm_sdl_transfer *transfer, dynmesh_error *error);
void dynmesh__transfer_destroy(dm_sdl_transfer *transfer);

// Takes the range's bytes. After a failure it does nothing until the finish has reported that.
void dynmesh__transfer_upload(dm_sdl_transfer *transfer, SDL_GPUBuffer *to,
                              const dynmesh_gpu_range *range);

// Submits the uploads. If it fails, any of those since the last finish may be lost.
dynmesh_status dynmesh__transfer_finish(dm_sdl_transfer *transfer, dynmesh_error *error);

#endif
