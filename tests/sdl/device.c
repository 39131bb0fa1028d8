#define _POSIX_C_SOURCE 200809L
#include "sdl/device.h"

#include <SDL3/SDL.h>
#include <unistd.h>

static SDL_GPUDevice *device;
static FILE *layer_log;

// The layer leaks some of its own records, and their stack traces stop at C++'s allocator, which
// neither the library, SDL nor these tests call.
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libVkLayer_khronos_validation\nleak:operator new\n";
}

// SDL does not pass on the validation layer's messages, so the layer is told to put them in a file.
static void listen_to_layer(char *log_path, char *settings_path) {
    layer_log = fdopen(mkstemp(log_path), "r");
    FILE *settings = fdopen(mkstemp(settings_path), "w");
    require(layer_log && settings);
    (void)fprintf(settings,
                  "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
                  "khronos_validation.report_flags = error\n"
                  "khronos_validation.log_filename = %s\n",
                  log_path);
    require(fclose(settings) == 0);
    setenv("VK_LAYER_SETTINGS_PATH", settings_path, 1);
    setenv("VK_LAYER_ENABLES",
           "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
           "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
           1);
}

SDL_GPUDevice *sdl_device(void) {
    if (!device) {
        char log_path[] = "/tmp/dynmesh-sdl-XXXXXX";
        char settings_path[] = "/tmp/dynmesh-sdl-XXXXXX";
        listen_to_layer(log_path, settings_path);
        SDL_SetHintWithPriority(SDL_HINT_VIDEO_DRIVER, "offscreen", SDL_HINT_OVERRIDE);
        assert_sdl(SDL_Init(SDL_INIT_VIDEO));
        device = SDL_CreateGPUDevice(SDL_GPU_SHADERFORMAT_SPIRV, true, "vulkan");
        unlink(log_path);
        unlink(settings_path);
        assert_sdl(device);
    }
    return device;
}

void sdl_close_device(void) {
    if (device) {
        SDL_DestroyGPUDevice(device);
        SDL_Quit();
        (void)fclose(layer_log);
        device = NULL;
    }
}

int sdl_run(const struct CMUnitTest *tests, size_t count) {
    int failures = _cmocka_run_group_tests("sdl", tests, count, NULL, NULL);
    sdl_close_device();
    return failures;
}

void rig_open(sdl_rig *rig, dynmesh_sdl_desc desc) {
    *rig = (sdl_rig){0};
    desc.device = sdl_device();
    desc.allocator = heap_allocator(&rig->heap);
    assert_ok(dynmesh_sdl_create(&desc, &rig->sdl, NULL));
    const dynmesh_gpu_desc gpu_desc = {.host = dynmesh_sdl_host(rig->sdl)};
    assert_ok(dynmesh_gpu_create(&gpu_desc, &rig->gpu, NULL));
}

void rig_close(sdl_rig *rig) {
    dynmesh_gpu_destroy(rig->gpu);
    dynmesh_sdl_destroy(rig->sdl);
    assert_heap_empty(&rig->heap);
    char message[1024];
    clearerr(layer_log);
    if (fgets(message, sizeof message, layer_log)) {
        FAIL("%s", message);
    }
}

SDL_GPUTransferBuffer *make_download_buffer(size_t size) {
    const SDL_GPUTransferBufferCreateInfo info = {.usage = SDL_GPU_TRANSFERBUFFERUSAGE_DOWNLOAD,
                                                  .size = (uint32_t)size};
    SDL_GPUTransferBuffer *buffer = SDL_CreateGPUTransferBuffer(device, &info);
    assert_sdl(buffer);
    return buffer;
}

SDL_GPUTransferBuffer *start_download(const sdl_rig *rig, const dynmesh_sdl_copy *copy,
                                      uint32_t array, size_t size) {
    uint32_t index_size = copy->index_size == SDL_GPU_INDEXELEMENTSIZE_32BIT ? 4 : 2;
    uint32_t offset = array == DYNMESH_INDICES ? copy->first_index * index_size
                                               : copy->first_vertex * rig->strides[array];
    const SDL_GPUBufferRegion from = {copy->bindings[array].buffer, offset, (uint32_t)size};
    const SDL_GPUTransferBufferLocation to = {make_download_buffer(size), 0};
    SDL_GPUCommandBuffer *commands = SDL_AcquireGPUCommandBuffer(device);
    SDL_GPUCopyPass *pass = SDL_BeginGPUCopyPass(commands);
    SDL_DownloadFromGPUBuffer(pass, &from, &to);
    SDL_EndGPUCopyPass(pass);
    assert_sdl(SDL_SubmitGPUCommandBuffer(commands));
    return to.transfer_buffer;
}

void end_download(SDL_GPUTransferBuffer *buffer, size_t size, void *bytes) {
    assert_sdl(SDL_WaitForGPUIdle(device));
    const void *mapped = SDL_MapGPUTransferBuffer(device, buffer, false);
    assert_sdl(mapped);
    memcpy(bytes, mapped, size);
    SDL_UnmapGPUTransferBuffer(device, buffer);
    SDL_ReleaseGPUTransferBuffer(device, buffer);
}

void rig_read(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    end_download(start_download(user, handle, array, size), size, bytes);
}

void rig_check(sdl_rig *rig, const dynmesh_mirror *mirror, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    memcpy(rig->strides, now->layout.strides, sizeof rig->strides);
    assert_shows(mirror, now, rig_read, rig);
    dynmesh_release(now);
}
