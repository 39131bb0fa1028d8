// A square RGBA8 image, and a pipeline that draws coloured triangles on it.
#ifndef TESTS_VULKAN_CANVAS_H
#define TESTS_VULKAN_CANVAS_H

#include "vulkan/lab.h"

typedef struct canvas {
    uint32_t side;
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view;
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} canvas;

canvas canvas_create(const lab *l, uint32_t side);
void canvas_destroy(const lab *l, const canvas *c);

// Clears to opaque black, and leaves the pipeline bound in a render pass, which the caller ends.
void canvas_begin(const canvas *c, VkCommandBuffer commands);

// Binds the copy's own offsets and draws it.
void canvas_draw_copy(VkCommandBuffer commands, const dynmesh_drawable *drawable);

// Clears to opaque black and draws, unless `drawable` is NULL. It reads streams 0 and 1 with
// strides 12 and 4, which stays inside any mesh that has two streams.
void canvas_draw(const canvas *c, VkCommandBuffer commands, const dynmesh_drawable *drawable);

// Copies the picture that was just drawn, top row first.
void canvas_read(const canvas *c, VkCommandBuffer commands, VkBuffer to);

#endif
