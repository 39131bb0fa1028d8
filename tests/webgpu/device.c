#include "webgpu/device.h"

#include <stdio.h>

#if __has_include(<webgpu/wgpu.h>)
#include <webgpu/wgpu.h>
#else
#include <wgpu.h>
#endif

// Meson's code for a skipped test.
enum { SKIPPED = 77 };

// The callbacks only take notes, since a failing assertion cannot jump over Rust's frames.
// wgpu-native answers requests for adapters and devices before it returns.
// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter adapter, WGPUStringView message,
                       void *result, void *unused) {
    *(WGPUAdapter *)result = adapter;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message,
                      void *result, void *unused) {
    *(WGPUDevice *)result = device;
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *result,
                      void *unused) {
    *(WGPUMapAsyncStatus *)result = status;
}

static void on_lost(const WGPUDevice *device, WGPUDeviceLostReason reason, WGPUStringView message,
                    void *d, void *unused) {
    ((web_device *)d)->lost = true;
}

static void on_uncaptured(const WGPUDevice *device, WGPUErrorType type, WGPUStringView message,
                          void *d, void *unused) {
    printf("uncaptured: %.*s\n", (int)message.length, message.data);
    ((web_device *)d)->uncaptured++;
}
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

static WGPUInstance make_instance(void) {
    WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                 .backends = WGPUInstanceBackend_Primary};
    return wgpuCreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
}

static WGPUAdapter find_adapter(WGPUInstance instance) {
    WGPUAdapter adapter = NULL;
    WGPURequestAdapterCallbackInfo answer = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_adapter, .userdata1 = &adapter};
    wgpuInstanceRequestAdapter(instance, NULL, answer);
    return adapter;
}

bool web_available(void) {
    WGPUInstance instance = make_instance();
    WGPUAdapter adapter = find_adapter(instance);
    if (adapter) {
        wgpuAdapterRelease(adapter);
    }
    wgpuInstanceRelease(instance);
    return adapter != NULL;
}

static void open_device(web_device *d, uint64_t max_buffer_size) {
    WGPUAdapter adapter = find_adapter(d->instance);
    require(adapter);
    WGPULimits limits;
    memset(&limits, 0xFF, sizeof limits); // each is then "undefined"
    limits.nextInChain = NULL;
    limits.maxBufferSize = max_buffer_size;
    WGPUDeviceDescriptor desc = {
        .requiredLimits = max_buffer_size ? &limits : NULL,
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                   .callback = on_lost,
                                   .userdata1 = d},
        .uncapturedErrorCallbackInfo = {.callback = on_uncaptured, .userdata1 = d},
    };
    WGPURequestDeviceCallbackInfo answer = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = &d->device};
    wgpuAdapterRequestDevice(adapter, &desc, answer);
    wgpuAdapterRelease(adapter);
    require(d->device);
    d->queue = wgpuDeviceGetQueue(d->device);
}

bool web_sharing;

void web_open(web_device *d, uint64_t max_buffer_size) {
    memset(d, 0, sizeof *d);
    d->instance = make_instance();
    open_device(d, max_buffer_size);
    dynmesh_webgpu_desc desc = {.device = d->device,
                                .queue = d->queue,
                                .extra_usage = WGPUBufferUsage_CopySrc,
                                .allocator = heap_allocator(&d->heap),
                                .share_buffers = web_sharing};
    assert_ok(dynmesh_webgpu_create(&desc, &d->webgpu, NULL));
    dynmesh_gpu_desc gpu = {.host = dynmesh_webgpu_host(d->webgpu)};
    assert_ok(dynmesh_gpu_create(&gpu, &d->gpu, NULL));
}

void web_close(web_device *d) {
    dynmesh_gpu_destroy(d->gpu);
    dynmesh_webgpu_destroy(d->webgpu);
    WGPUGlobalReport report;
    wgpuGenerateReport(d->instance, &report);
    wgpuQueueRelease(d->queue);
    wgpuDeviceRelease(d->device);
    wgpuInstanceRelease(d->instance);
    assert_int_equal(report.hub.buffers.numAllocated, 0);
    assert_int_equal(d->uncaptured, 0);
    assert_heap_empty(&d->heap);
}

void web_submit(const web_device *d, WGPUCommandEncoder encoder) {
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, NULL);
    // wgpu-native aborts if it is given invalid commands.
    assert_int_equal(d->uncaptured, 0);
    wgpuQueueSubmit(d->queue, 1, &commands);
    wgpuCommandBufferRelease(commands);
    wgpuCommandEncoderRelease(encoder);
}

WGPUBuffer web_readable(const web_device *d, size_t size) {
    WGPUBufferDescriptor desc = {.usage = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst,
                                 .size = size};
    return wgpuDeviceCreateBuffer(d->device, &desc);
}

void web_fetch(const web_device *d, WGPUCommandEncoder encoder, WGPUBuffer readable, size_t size,
               void *bytes) {
    web_submit(d, encoder);
    WGPUMapAsyncStatus status = WGPUMapAsyncStatus_Unknown;
    WGPUBufferMapCallbackInfo answer = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_mapped, .userdata1 = &status};
    wgpuBufferMapAsync(readable, WGPUMapMode_Read, 0, wgpuBufferGetSize(readable), answer);
    wgpuDevicePoll(d->device, true, NULL);
    assert_int_equal(status, WGPUMapAsyncStatus_Success);
    memcpy(bytes, wgpuBufferGetConstMappedRange(readable, 0, wgpuBufferGetSize(readable)), size);
    wgpuBufferUnmap(readable);
    wgpuBufferRelease(readable);
}

void web_read(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    const web_device *d = user;
    const dynmesh_webgpu_copy *copy = handle;
    size_t padded = (size + 3) / 4 * 4;
    size_t index_size = copy->index_format == WGPUIndexFormat_Uint16 ? 2 : 4;
    size_t offset = array == DYNMESH_INDICES ? copy->first_index * index_size
                                             : (size_t)copy->first_vertex * d->strides[array];
    WGPUBuffer readable = web_readable(d, padded);
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(d->device, NULL);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, copy->buffers[array], offset, readable, 0,
                                         padded);
    web_fetch(d, encoder, readable, size, bytes);
}

void web_sync(web_device *d, dynmesh_mirror *mirror, dynmesh_mesh *mesh) {
    assert_ok(dynmesh_gpu_flush(d->gpu, 0, NULL));
    assert_ok(dynmesh_webgpu_poll(d->webgpu, d->gpu, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    memcpy(d->strides, now->layout.strides, sizeof d->strides);
    assert_shows(mirror, now, web_read, d);
    dynmesh_release(now);
}

int web_run(const struct CMUnitTest *tests, size_t count) {
    if (!web_available()) {
        puts("no WebGPU adapter: is Mesa's Vulkan driver installed?");
        return ADAPTER_REQUIRED ? EXIT_FAILURE : SKIPPED;
    }
    return _cmocka_run_group_tests("webgpu", tests, count, NULL, NULL);
}
