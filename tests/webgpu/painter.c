// Draws the picture test's film with WebGPU.
#include "pictures/painter.h"

#include "webgpu/device.h"

static const char shader[] =
    "struct Corner { @builtin(position) position: vec4f, @location(0) color: vec4f }\n"
    "@vertex fn place(@location(0) position: vec3f, @location(1) color: vec4f) -> Corner {\n"
    "    return Corner(vec4f(position.xy, 0, 1), color);\n"
    "}\n"
    "@fragment fn shade(corner: Corner) -> @location(0) vec4f { return corner.color; }\n";

static const WGPUExtent3D extent = {PICTURE_SIDE, PICTURE_SIDE, 1};

static WGPURenderPipeline make_pipeline(WGPUDevice device) {
    WGPUShaderSourceWGSL source = {.chain.sType = WGPUSType_ShaderSourceWGSL,
                                   .code = {shader, WGPU_STRLEN}};
    WGPUShaderModuleDescriptor module_desc = {.nextInChain = &source.chain};
    WGPUShaderModule module = wgpuDeviceCreateShaderModule(device, &module_desc);
    WGPUVertexAttribute position = {.format = WGPUVertexFormat_Float32x3, .shaderLocation = 0};
    WGPUVertexAttribute color = {.format = WGPUVertexFormat_Unorm8x4, .shaderLocation = 1};
    WGPUVertexBufferLayout streams[] = {
        {.stepMode = WGPUVertexStepMode_Vertex,
         .arrayStride = 12,
         .attributeCount = 1,
         .attributes = &position},
        {.stepMode = WGPUVertexStepMode_Vertex,
         .arrayStride = 4,
         .attributeCount = 1,
         .attributes = &color},
    };
    WGPUColorTargetState target = {.format = WGPUTextureFormat_RGBA8Unorm,
                                   .writeMask = WGPUColorWriteMask_All};
    WGPUFragmentState fragment = {.module = module,
                                  .entryPoint = {"shade", WGPU_STRLEN},
                                  .targetCount = 1,
                                  .targets = &target};
    WGPURenderPipelineDescriptor desc = {
        .vertex = {.module = module,
                   .entryPoint = {"place", WGPU_STRLEN},
                   .bufferCount = COUNT_OF(streams),
                   .buffers = streams},
        .primitive.topology = WGPUPrimitiveTopology_TriangleList,
        .multisample = {.count = 1, .mask = UINT32_MAX},
        .fragment = &fragment,
    };
    WGPURenderPipeline pipeline = wgpuDeviceCreateRenderPipeline(device, &desc);
    wgpuShaderModuleRelease(module);
    return pipeline;
}

static WGPUTexture make_canvas(WGPUDevice device) {
    WGPUTextureDescriptor desc = {
        .usage = WGPUTextureUsage_RenderAttachment | WGPUTextureUsage_CopySrc,
        .dimension = WGPUTextureDimension_2D,
        .size = extent,
        .format = WGPUTextureFormat_RGBA8Unorm,
        .mipLevelCount = 1,
        .sampleCount = 1,
    };
    return wgpuDeviceCreateTexture(device, &desc);
}

static bool same_page(const void *a, const void *b) {
    return ((const dynmesh_webgpu_copy *)a)->buffers[0] ==
           ((const dynmesh_webgpu_copy *)b)->buffers[0];
}

static void draw_batch(WGPURenderPassEncoder pass, const dynmesh_drawable *const *drawables,
                       uint32_t count) {
    const dynmesh_webgpu_copy *copy = drawables[0]->handle;
    wgpuRenderPassEncoderSetVertexBuffer(pass, 0, copy->buffers[0], 0, WGPU_WHOLE_SIZE);
    wgpuRenderPassEncoderSetVertexBuffer(pass, 1, copy->buffers[1], 0, WGPU_WHOLE_SIZE);
    wgpuRenderPassEncoderSetIndexBuffer(pass, copy->buffers[DYNMESH_INDICES], copy->index_format, 0,
                                        WGPU_WHOLE_SIZE);
    for (uint32_t i = 0; i < count; i++) {
        copy = drawables[i]->handle;
        require(web_sharing || (copy->first_index == 0 && copy->first_vertex == 0));
        wgpuRenderPassEncoderDrawIndexed(pass, drawables[i]->index_count, 1, copy->first_index,
                                         (int32_t)copy->first_vertex, 0);
    }
}

static void draw(WGPUCommandEncoder encoder, WGPUTexture canvas, WGPURenderPipeline pipeline,
                 const batches *all) {
    WGPURenderPassColorAttachment attachment = {.view = wgpuTextureCreateView(canvas, NULL),
                                                .depthSlice = WGPU_DEPTH_SLICE_UNDEFINED,
                                                .loadOp = WGPULoadOp_Clear,
                                                .storeOp = WGPUStoreOp_Store,
                                                .clearValue.a = 1};
    WGPURenderPassDescriptor desc = {.colorAttachmentCount = 1, .colorAttachments = &attachment};
    WGPURenderPassEncoder pass = wgpuCommandEncoderBeginRenderPass(encoder, &desc);
    wgpuRenderPassEncoderSetPipeline(pass, pipeline);
    for (uint32_t i = 0; i < all->count; i++) {
        draw_batch(pass, all->drawables + all->starts[i], all->starts[i + 1] - all->starts[i]);
    }
    wgpuRenderPassEncoderEnd(pass);
    wgpuRenderPassEncoderRelease(pass);
    wgpuTextureViewRelease(attachment.view);
}

static void fetch_picture(const web_device *d, WGPUCommandEncoder encoder, WGPUTexture canvas,
                          unsigned char *picture) {
    WGPUTexelCopyTextureInfo from = {.texture = canvas, .aspect = WGPUTextureAspect_All};
    WGPUTexelCopyBufferInfo to = {
        .layout = {.bytesPerRow = PICTURE_SIDE * 4, .rowsPerImage = PICTURE_SIDE},
        .buffer = web_readable(d, PICTURE_BYTES)};
    wgpuCommandEncoderCopyTextureToBuffer(encoder, &from, &to, &extent);
    web_fetch(d, encoder, to.buffer, PICTURE_BYTES, picture);
}

bool paint_webgpu(film *reel) {
    if (!web_available()) {
        return false;
    }
    web_device d;
    web_sharing = reel->together;
    web_open(&d, 0);
    WGPURenderPipeline pipeline = make_pipeline(d.device);
    WGPUTexture canvas = make_canvas(d.device);
    dynmesh_mirror *mirrors[FILM_MAX_MESHES] = {0};
    for (uint32_t i = 0; i < reel->mesh_count; i++) {
        mirrors[i] = make_mirror(d.gpu, reel->meshes[i]);
    }
    for (uint32_t frame = 0; frame < reel->frame_count; frame++) {
        reel->advance(reel->meshes, frame);
        assert_ok(dynmesh_gpu_flush(d.gpu, reel->budget, NULL));
        assert_ok(dynmesh_webgpu_poll(d.webgpu, d.gpu, NULL));
        reel->versions[frame] = dynmesh_mirror_version(mirrors[0]);
        batches all;
        gather_batches(reel, mirrors, same_page, &all);
        WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(d.device, NULL);
        draw(encoder, canvas, pipeline, &all);
        fetch_picture(&d, encoder, canvas, reel->pictures + frame * PICTURE_BYTES);
    }
    wgpuTextureRelease(canvas);
    wgpuRenderPipelineRelease(pipeline);
    web_close(&d);
    return true;
}
