#include "vulkan/canvas.h"

#include "canvas.frag.inc"
#include "canvas.vert.inc"

#define FORMAT VK_FORMAT_R8G8B8A8_UNORM

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static void create_image(const lab *l, canvas *c) {
    const VkImageCreateInfo image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = FORMAT,
                                     .extent = {c->side, c->side, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                              VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    assert_vk(vkCreateImage(l->device, &image, NULL, &c->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(l->device, c->image, &needs);
    c->memory = lab_allocate(l, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    assert_vk(vkBindImageMemory(l->device, c->image, c->memory, 0));
    const VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        .image = c->image,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                        .format = FORMAT,
                                        .subresourceRange = whole_image};
    assert_vk(vkCreateImageView(l->device, &view, NULL, &c->view));
}

// Its dependency holds back no transfer or vertex input, so it hides no missing barrier.
static void create_pass(const lab *l, canvas *c) {
    const VkAttachmentReference color = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkAttachmentDescription attachment = {.format = FORMAT,
                                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                                .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                .finalLayout = color.layout};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &color};
    const VkSubpassDependency after_last_picture = {
        .srcSubpass = VK_SUBPASS_EXTERNAL,
        .srcStageMask =
            VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
    const VkRenderPassCreateInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                         .attachmentCount = 1,
                                         .pAttachments = &attachment,
                                         .subpassCount = 1,
                                         .pSubpasses = &subpass,
                                         .dependencyCount = 1,
                                         .pDependencies = &after_last_picture};
    assert_vk(vkCreateRenderPass(l->device, &pass, NULL, &c->pass));
    const VkFramebufferCreateInfo framebuffer = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                 .renderPass = c->pass,
                                                 .attachmentCount = 1,
                                                 .pAttachments = &c->view,
                                                 .width = c->side,
                                                 .height = c->side,
                                                 .layers = 1};
    assert_vk(vkCreateFramebuffer(l->device, &framebuffer, NULL, &c->framebuffer));
}

static VkPipelineShaderStageCreateInfo create_stage(const lab *l, VkShaderStageFlagBits kind,
                                                    const uint32_t *code, size_t size) {
    VkPipelineShaderStageCreateInfo stage = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = kind,
        .pName = "main"};
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code};
    assert_vk(vkCreateShaderModule(l->device, &info, NULL, &stage.module));
    return stage;
}

static void create_pipeline(const lab *l, canvas *c,
                            const VkPipelineShaderStageCreateInfo stages[2]) {
    const VkVertexInputBindingDescription bindings[] = {{.binding = 0, .stride = 12},
                                                        {.binding = 1, .stride = 4}};
    const VkVertexInputAttributeDescription attributes[] = {{0, 0, VK_FORMAT_R32G32B32_SFLOAT, 0},
                                                            {1, 1, VK_FORMAT_R8G8B8A8_UNORM, 0}};
    const VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = 2,
        .pVertexBindingDescriptions = bindings,
        .vertexAttributeDescriptionCount = 2,
        .pVertexAttributeDescriptions = attributes};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, (float)c->side, (float)c->side, 0, 1},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = {c->side, c->side}}};
    const VkPipelineRasterizationStateCreateInfo raster = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xF}};
    const VkGraphicsPipelineCreateInfo info = {.sType =
                                                   VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                               .stageCount = 2,
                                               .pStages = stages,
                                               .pVertexInputState = &input,
                                               .pInputAssemblyState = &assembly,
                                               .pViewportState = &viewport,
                                               .pRasterizationState = &raster,
                                               .pMultisampleState = &samples,
                                               .pColorBlendState = &blend,
                                               .layout = c->layout,
                                               .renderPass = c->pass};
    assert_vk(vkCreateGraphicsPipelines(l->device, VK_NULL_HANDLE, 1, &info, NULL, &c->pipeline));
}

canvas canvas_create(const lab *l, uint32_t side) {
    canvas c = {.side = side};
    create_image(l, &c);
    create_pass(l, &c);
    const VkPipelineLayoutCreateInfo layout = {.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    assert_vk(vkCreatePipelineLayout(l->device, &layout, NULL, &c.layout));
    const VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(l, VK_SHADER_STAGE_VERTEX_BIT, canvas_vert, sizeof canvas_vert),
        create_stage(l, VK_SHADER_STAGE_FRAGMENT_BIT, canvas_frag, sizeof canvas_frag)};
    create_pipeline(l, &c, stages);
    vkDestroyShaderModule(l->device, stages[0].module, NULL);
    vkDestroyShaderModule(l->device, stages[1].module, NULL);
    return c;
}

void canvas_destroy(const lab *l, const canvas *c) {
    vkDestroyPipeline(l->device, c->pipeline, NULL);
    vkDestroyPipelineLayout(l->device, c->layout, NULL);
    vkDestroyFramebuffer(l->device, c->framebuffer, NULL);
    vkDestroyRenderPass(l->device, c->pass, NULL);
    vkDestroyImageView(l->device, c->view, NULL);
    vkDestroyImage(l->device, c->image, NULL);
    vkFreeMemory(l->device, c->memory, NULL);
}

void canvas_begin(const canvas *c, VkCommandBuffer commands) {
    const VkClearValue black = {.color.float32 = {0, 0, 0, 1}};
    const VkRenderPassBeginInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                        .renderPass = c->pass,
                                        .framebuffer = c->framebuffer,
                                        .renderArea.extent = {c->side, c->side},
                                        .clearValueCount = 1,
                                        .pClearValues = &black};
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, c->pipeline);
}

void canvas_draw_copy(VkCommandBuffer commands, const dynmesh_drawable *drawable) {
    const dynmesh_vulkan_copy *copy = drawable->handle;
    const VkBuffer buffers[] = {copy->buffer, copy->buffer};
    vkCmdBindVertexBuffers(commands, 0, 2, buffers, copy->offsets);
    if (copy->index_type == VK_INDEX_TYPE_NONE_KHR) {
        vkCmdDraw(commands, drawable->vertex_count, 1, 0, 0);
    } else {
        vkCmdBindIndexBuffer(commands, copy->buffer, copy->offsets[DYNMESH_INDICES],
                             copy->index_type);
        vkCmdDrawIndexed(commands, drawable->index_count, 1, 0, 0, 0);
    }
}

void canvas_draw(const canvas *c, VkCommandBuffer commands, const dynmesh_drawable *drawable) {
    canvas_begin(c, commands);
    if (drawable) {
        canvas_draw_copy(commands, drawable);
    }
    vkCmdEndRenderPass(commands);
}

void canvas_read(const canvas *c, VkCommandBuffer commands, VkBuffer to) {
    const VkImageMemoryBarrier drawn = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                        .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
                                        .oldLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                        .newLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                                        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .image = c->image,
                                        .subresourceRange = whole_image};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &drawn);
    const VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                      .imageExtent = {c->side, c->side, 1}};
    vkCmdCopyImageToBuffer(commands, c->image, drawn.newLayout, to, 1, &region);
}
