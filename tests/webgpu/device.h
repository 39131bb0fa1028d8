// A wgpu-native device with a dynmesh_gpu on it.
#ifndef TESTS_WEBGPU_DEVICE_H
#define TESTS_WEBGPU_DEVICE_H

#include "gpu/scene.h"
#include "support/heap.h"

#include <dynmesh/webgpu.h>

typedef struct web_device {
    WGPUInstance instance;
    WGPUDevice device;
    WGPUQueue queue;
    int uncaptured; // errors so far
    bool lost;
    test_heap heap;                        // the back end's
    uint32_t strides[DYNMESH_MAX_STREAMS]; // of the copy that web_read reads
    dynmesh_webgpu *webgpu;
    dynmesh_gpu *gpu;
} web_device;

// Whether the machine has a driver.
bool web_available(void);

extern bool web_sharing; // whether web_open sets `share_buffers`

// With `max_buffer_size` 0, the device has the default limit.
void web_open(web_device *d, uint64_t max_buffer_size);

// Fails the test after any uncaptured error, or if a buffer or any of the heap has leaked.
void web_close(web_device *d);

// Finishes, submits and releases the encoder.
void web_submit(const web_device *d, WGPUCommandEncoder encoder);

// Submits an encoder that fills `readable`, a buffer from web_readable, and waits to read that.
WGPUBuffer web_readable(const web_device *d, size_t size);
void web_fetch(const web_device *d, WGPUCommandEncoder encoder, WGPUBuffer readable, size_t size,
               void *bytes);

// A read_back, whose `user` is the web_device. Set `strides` first if copies share buffers.
void web_read(void *user, void *handle, uint32_t array, size_t size, void *bytes);

// Flushes and polls without an error, and finds the mesh's current version in the buffers.
void web_sync(web_device *d, dynmesh_mirror *mirror, dynmesh_mesh *mesh);

// Runs the tests. With no driver they are skipped, unless they were asked for.
int web_run(const struct CMUnitTest *tests, size_t count);

#endif
