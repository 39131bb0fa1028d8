// The picture test's Vulkan painter, with two frames in flight.
#include "pictures/painter.h"

#include "vulkan/canvas.h"

enum { IN_FLIGHT = 2 };

typedef struct studio {
    lab lab;
    canvas canvas;
    dynmesh_vulkan *vulkan;
    dynmesh_gpu *gpu;
    dynmesh_mirror *mirrors[FILM_MAX_MESHES];
    lab_job jobs[IN_FLIGHT];
    lab_buffer pictures[IN_FLIGHT];
} studio;

static bool same_page(const void *a, const void *b) {
    const dynmesh_vulkan_copy *first = a;
    const dynmesh_vulkan_copy *second = b;
    return first->buffer == second->buffer && first->page_offsets[0] == second->page_offsets[0];
}

static void draw_page(VkCommandBuffer commands, const dynmesh_drawable *const *drawables,
                      uint32_t count) {
    const dynmesh_vulkan_copy *copy = drawables[0]->handle;
    const VkBuffer buffers[] = {copy->buffer, copy->buffer};
    vkCmdBindVertexBuffers(commands, 0, 2, buffers, copy->page_offsets);
    vkCmdBindIndexBuffer(commands, copy->buffer, copy->page_offsets[DYNMESH_INDICES],
                         copy->index_type);
    for (uint32_t i = 0; i < count; i++) {
        copy = drawables[i]->handle;
        vkCmdDrawIndexed(commands, drawables[i]->index_count, 1, copy->first_index,
                         (int32_t)copy->first_vertex, 0);
    }
}

static void draw_all(const studio *s, film *reel, VkCommandBuffer commands) {
    batches all;
    gather_batches(reel, s->mirrors, same_page, &all);
    canvas_begin(&s->canvas, commands);
    for (uint32_t i = 0; i < all.count; i++) {
        if (reel->together) {
            draw_page(commands, all.drawables + all.starts[i], all.starts[i + 1] - all.starts[i]);
        } else {
            canvas_draw_copy(commands, all.drawables[i]);
        }
    }
    vkCmdEndRenderPass(commands);
}

static void record_picture(studio *s, film *reel, uint32_t index) {
    uint64_t frame = (uint64_t)index + 1;
    uint64_t completed = frame > IN_FLIGHT ? frame - IN_FLIGHT : 0;
    lab_job *job = &s->jobs[index % IN_FLIGHT];
    *job = lab_job_begin(&s->lab);
    reel->advance(reel->meshes, index);

    assert_ok(dynmesh_gpu_begin_frame(s->gpu, frame, completed, NULL));
    assert_ok(dynmesh_vulkan_begin(s->vulkan, job->commands, frame, completed, NULL));
    assert_ok(dynmesh_gpu_flush(s->gpu, reel->budget, NULL));
    assert_ok(dynmesh_vulkan_end(s->vulkan, NULL));

    reel->versions[index] = dynmesh_mirror_version(s->mirrors[0]);
    draw_all(s, reel, job->commands);
    s->pictures[index % IN_FLIGHT] = lab_buffer_create(&s->lab, PICTURE_BYTES);
    canvas_read(&s->canvas, job->commands, s->pictures[index % IN_FLIGHT].buffer);
    lab_job_submit(&s->lab, job);
}

static void collect_picture(const studio *s, const film *reel, uint32_t index) {
    const lab_buffer *picture = &s->pictures[index % IN_FLIGHT];
    lab_job_finish(&s->lab, &s->jobs[index % IN_FLIGHT]);
    memcpy(reel->pictures + index * PICTURE_BYTES, picture->bytes, PICTURE_BYTES);
    lab_buffer_destroy(&s->lab, picture);
}

bool paint_vulkan(film *reel) {
    studio s;
    if (!lab_open(&s.lab, VK_API_VERSION_1_0)) {
        return false;
    }
    s.canvas = canvas_create(&s.lab, PICTURE_SIDE);
    const dynmesh_vulkan_desc desc = lab_desc(&s.lab);
    assert_ok(dynmesh_vulkan_create(&desc, &s.vulkan, NULL));
    const dynmesh_gpu_desc gpu = {.host = dynmesh_vulkan_host(s.vulkan)};
    assert_ok(dynmesh_gpu_create(&gpu, &s.gpu, NULL));
    for (uint32_t i = 0; i < reel->mesh_count; i++) {
        const dynmesh_mirror_desc mirror = {.mesh = reel->meshes[i]};
        assert_ok(dynmesh_mirror_create(s.gpu, &mirror, &s.mirrors[i], NULL));
    }

    for (uint32_t index = 0; index < reel->frame_count + IN_FLIGHT; index++) {
        if (index >= IN_FLIGHT) {
            collect_picture(&s, reel, index - IN_FLIGHT);
        }
        if (index < reel->frame_count) {
            record_picture(&s, reel, index);
        }
    }

    dynmesh_gpu_destroy(s.gpu);
    dynmesh_vulkan_destroy(s.vulkan);
    canvas_destroy(&s.lab, &s.canvas);
    assert_int_equal(lab_close(&s.lab), 0);
    return true;
}
