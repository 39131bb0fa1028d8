// Draws the picture test's film with SDL. It waits for no frame until all have been submitted.
#include "pictures/painter.h"

#include "sdl/device.h"

#include "vulkan/canvas.frag.inc"
#include "vulkan/canvas.vert.inc"

static SDL_GPUShader *make_shader(SDL_GPUShaderStage stage, const uint32_t *code, size_t size) {
    const SDL_GPUShaderCreateInfo info = {.code_size = size,
                                          .code = (const uint8_t *)code,
                                          .entrypoint = "main",
                                          .format = SDL_GPU_SHADERFORMAT_SPIRV,
                                          .stage = stage};
    SDL_GPUShader *shader = SDL_CreateGPUShader(sdl_device(), &info);
    assert_sdl(shader);
    return shader;
}

static SDL_GPUGraphicsPipeline *make_pipeline(dynmesh_mesh *mesh) {
    const SDL_GPUColorTargetDescription target = {.format = SDL_GPU_TEXTUREFORMAT_R8G8B8A8_UNORM};
    SDL_GPUGraphicsPipelineCreateInfo info = {
        .vertex_shader = make_shader(SDL_GPU_SHADERSTAGE_VERTEX, canvas_vert, sizeof canvas_vert),
        .fragment_shader =
            make_shader(SDL_GPU_SHADERSTAGE_FRAGMENT, canvas_frag, sizeof canvas_frag),
        .rasterizer_state.enable_depth_clip = true,
        .target_info = {.color_target_descriptions = &target, .num_color_targets = 1}};
    dynmesh_sdl_vertex_input input;
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_sdl_describe_layout(&now->layout, &input, &info, NULL));
    dynmesh_release(now);
    SDL_GPUGraphicsPipeline *pipeline = SDL_CreateGPUGraphicsPipeline(sdl_device(), &info);
    assert_sdl(pipeline);
    SDL_ReleaseGPUShader(sdl_device(), info.vertex_shader);
    SDL_ReleaseGPUShader(sdl_device(), info.fragment_shader);
    return pipeline;
}

static SDL_GPUTexture *make_canvas(void) {
    const SDL_GPUTextureCreateInfo info = {.format = SDL_GPU_TEXTUREFORMAT_R8G8B8A8_UNORM,
                                           .usage = SDL_GPU_TEXTUREUSAGE_COLOR_TARGET,
                                           .width = PICTURE_SIDE,
                                           .height = PICTURE_SIDE,
                                           .layer_count_or_depth = 1,
                                           .num_levels = 1};
    SDL_GPUTexture *canvas = SDL_CreateGPUTexture(sdl_device(), &info);
    assert_sdl(canvas);
    return canvas;
}

static bool same_page(const void *a, const void *b) {
    return ((const dynmesh_sdl_copy *)a)->bindings[0].buffer ==
           ((const dynmesh_sdl_copy *)b)->bindings[0].buffer;
}

static void draw_batch(SDL_GPURenderPass *pass, const dynmesh_drawable *const *drawables,
                       uint32_t count, bool together) {
    const dynmesh_sdl_copy *copy = drawables[0]->handle;
    SDL_BindGPUVertexBuffers(pass, 0, copy->bindings, copy->stream_count);
    SDL_BindGPUIndexBuffer(pass, &copy->bindings[DYNMESH_INDICES], copy->index_size);
    for (uint32_t i = 0; i < count; i++) {
        copy = drawables[i]->handle;
        require(together || (copy->first_index == 0 && copy->first_vertex == 0));
        SDL_DrawGPUIndexedPrimitives(pass, drawables[i]->index_count, 1, copy->first_index,
                                     (int32_t)copy->first_vertex, 0);
    }
}

static void draw(SDL_GPUCommandBuffer *commands, SDL_GPUTexture *canvas,
                 SDL_GPUGraphicsPipeline *pipeline, const batches *all, bool together) {
    const SDL_GPUColorTargetInfo target = {.texture = canvas,
                                           .clear_color.a = 1,
                                           .load_op = SDL_GPU_LOADOP_CLEAR,
                                           .store_op = SDL_GPU_STOREOP_STORE};
    SDL_GPURenderPass *pass = SDL_BeginGPURenderPass(commands, &target, 1, NULL);
    SDL_BindGPUGraphicsPipeline(pass, pipeline);
    // The shaders turn y over for Vulkan, and so does SDL. This undoes one of the two.
    SDL_SetGPUViewport(
        pass, &(SDL_GPUViewport){0, PICTURE_SIDE, PICTURE_SIDE, -(float)PICTURE_SIDE, 0, 1});
    for (uint32_t i = 0; i < all->count; i++) {
        draw_batch(pass, all->drawables + all->starts[i], all->starts[i + 1] - all->starts[i],
                   together);
    }
    SDL_EndGPURenderPass(pass);
}

static void fetch_picture(SDL_GPUCommandBuffer *commands, SDL_GPUTexture *canvas,
                          SDL_GPUTransferBuffer *pictures, uint32_t frame) {
    const SDL_GPUTextureRegion from = {
        .texture = canvas, .w = PICTURE_SIDE, .h = PICTURE_SIDE, .d = 1};
    const SDL_GPUTextureTransferInfo to = {.transfer_buffer = pictures,
                                           .offset = (uint32_t)(frame * PICTURE_BYTES)};
    SDL_GPUCopyPass *pass = SDL_BeginGPUCopyPass(commands);
    SDL_DownloadFromGPUTexture(pass, &from, &to);
    SDL_EndGPUCopyPass(pass);
}

bool paint_sdl(film *reel) {
    sdl_rig rig;
    rig_open(&rig, (dynmesh_sdl_desc){.share_buffers = reel->together});
    SDL_GPUGraphicsPipeline *pipeline = make_pipeline(reel->meshes[0]);
    SDL_GPUTexture *canvas = make_canvas();
    SDL_GPUTransferBuffer *pictures = make_download_buffer(reel->frame_count * PICTURE_BYTES);
    dynmesh_mirror *mirrors[FILM_MAX_MESHES] = {0};
    for (uint32_t i = 0; i < reel->mesh_count; i++) {
        mirrors[i] = make_mirror(rig.gpu, reel->meshes[i]);
    }
    for (uint32_t frame = 0; frame < reel->frame_count; frame++) {
        reel->advance(reel->meshes, frame);
        assert_ok(dynmesh_gpu_flush(rig.gpu, reel->budget, NULL));
        reel->versions[frame] = dynmesh_mirror_version(mirrors[0]);
        batches all;
        gather_batches(reel, mirrors, same_page, &all);
        SDL_GPUCommandBuffer *commands = SDL_AcquireGPUCommandBuffer(sdl_device());
        draw(commands, canvas, pipeline, &all, reel->together);
        fetch_picture(commands, canvas, pictures, frame);
        assert_sdl(SDL_SubmitGPUCommandBuffer(commands));
    }
    end_download(pictures, reel->frame_count * PICTURE_BYTES, reel->pictures);
    SDL_ReleaseGPUTexture(sdl_device(), canvas);
    SDL_ReleaseGPUGraphicsPipeline(sdl_device(), pipeline);
    rig_close(&rig);
    sdl_close_device();
    return true;
}
