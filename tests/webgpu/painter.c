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

static void draw(WGPUCommandEncoder encoder, WGPUTexture canvas, WGPURenderPipeline pipeline,
                 const dynmesh_drawable *drawable) {
    WGPURenderPassColorAttachment attachment = {.view = wgpuTextureCreateView(canvas, NULL),
                                                .depthSlice = WGPU_DEPTH_SLICE_UNDEFINED,
                                                .loadOp = WGPULoadOp_Clear,
                                                .storeOp = WGPUStoreOp_Store,
                                                .clearValue.a = 1};
    WGPURenderPassDescriptor desc = {.colorAttachmentCount = 1, .colorAttachments = &attachment};
    WGPURenderPassEncoder pass = wgpuCommandEncoderBeginRenderPass(encoder, &desc);
    if (drawable) {
        const dynmesh_webgpu_copy *copy = drawable->handle;
        wgpuRenderPassEncoderSetPipeline(pass, pipeline);
        wgpuRenderPassEncoderSetVertexBuffer(pass, 0, copy->buffers[0], 0, WGPU_WHOLE_SIZE);
        wgpuRenderPassEncoderSetVertexBuffer(pass, 1, copy->buffers[1], 0, WGPU_WHOLE_SIZE);
        wgpuRenderPassEncoderSetIndexBuffer(pass, copy->buffers[DYNMESH_INDICES],
                                            copy->index_format, 0, WGPU_WHOLE_SIZE);
        wgpuRenderPassEncoderDrawIndexed(pass, drawable->index_count, 1, 0, 0, 0);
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

bool paint_webgpu(const film *reel) {
    if (!web_available()) {
        return false;
    }
    web_device d;
    web_open(&d, 0);
    WGPURenderPipeline pipeline = make_pipeline(d.device);
    WGPUTexture canvas = make_canvas(d.device);
    dynmesh_mirror *mirror = make_mirror(d.gpu, reel->mesh);
    for (uint32_t frame = 0; frame < reel->frame_count; frame++) {
        reel->advance(reel->mesh, frame);
        assert_ok(dynmesh_gpu_flush(d.gpu, reel->budget, NULL));
        assert_ok(dynmesh_webgpu_poll(d.webgpu, d.gpu, NULL));
        reel->versions[frame] = dynmesh_mirror_version(mirror);
        WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(d.device, NULL);
        draw(encoder, canvas, pipeline, dynmesh_mirror_drawable(mirror));
        fetch_picture(&d, encoder, canvas, reel->pictures + frame * PICTURE_BYTES);
    }
    wgpuTextureRelease(canvas);
    wgpuRenderPipelineRelease(pipeline);
    web_close(&d);
    return true;
}
