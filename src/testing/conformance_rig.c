// Making legal calls on a host under test, and comparing its copies with their models.
#include "../base/bits.h"
#include "../base/error.h"
#include "../base/memory.h"
#include "conformance.h"

#include <string.h>

#define DM_KIT_PATIENCE 64U // frames of DYNMESH_RETRY
#define DM_KIT_JUNK 0xFF    // no value that the rig writes is all ones

// Keeps the first failure.
#define DM_KIT_BREAK(kit, rule, array, element, format, ...)                                       \
    do {                                                                                           \
        if (!(kit)->status) {                                                                      \
            (kit)->status = DM_FAIL_AT((kit)->error, DYNMESH_HOST_FAILED, array, element,          \
                                       "rule %s: " format, rule, __VA_ARGS__);                     \
        }                                                                                          \
    } while (0)

static void kit_expect_ok(dm_kit *kit, const char *rule, const char *call, dynmesh_status answer,
                          const dynmesh_error *reason) {
    if (answer != DYNMESH_OK) {
        DM_KIT_BREAK(kit, rule, DYNMESH_NONE, DYNMESH_NONE, "%s answered %s%s%.160s", call,
                     dynmesh_status_name(answer), reason->message[0] ? ": " : "", reason->message);
    }
}

// Rounds a count of 16-bit indices up to whole words.
static uint32_t kit_padded(uint32_t count, uint32_t element_size) {
    return element_size == 2 ? count + count % 2 : count;
}

static uint32_t kit_count(const dm_kit_copy *copy, uint32_t array) {
    return kit_padded(array == DYNMESH_INDICES ? copy->index_count : copy->vertex_count,
                      copy->arrays[array].element_size);
}

// ---- Frames ------------------------------------------------------------------------------------

static bool kit_begin_frame(dm_kit *kit) {
    if (!kit->status && !kit->in_frame) {
        kit->frame++;
        dynmesh_error reason = {0};
        if (kit->desc.begin_frame) {
            dynmesh_status answer = kit->desc.begin_frame(kit->desc.user, kit->frame, &reason);
            kit_expect_ok(kit, kit->rule, "begin_frame", answer, &reason);
        }
        kit->in_frame = !kit->status;
    }
    return !kit->status;
}

// One finish follows all the creates and writes of a frame, as it does in a flush.
static void kit_finish(dm_kit *kit) {
    const dynmesh_gpu_host *host = &kit->desc.host;
    if (kit->unfinished && host->finish) {
        dynmesh_error reason = {0};
        dynmesh_status answer = host->finish(host->user, &reason);
        kit_expect_ok(kit, "finish", "finish", answer, &reason);
    }
    kit->unfinished = false;
}

static void kit_end_frame(dm_kit *kit) {
    kit_finish(kit);
    if (kit->in_frame && kit->desc.end_frame) {
        dynmesh_error reason = {0};
        dynmesh_status answer = kit->desc.end_frame(kit->desc.user, kit->frame, &reason);
        kit_expect_ok(kit, kit->rule, "end_frame", answer, &reason);
    }
    kit->in_frame = false;
}

// ---- Reading back ------------------------------------------------------------------------------

static void kit_compare(dm_kit *kit, const char *rule, const dm_kit_copy *copy, uint32_t array) {
    const dm_kit_array *expected = &copy->arrays[array];
    unsigned char *seen = copy->memory;
    memset(seen, DM_KIT_JUNK, expected->written);
    dynmesh_error reason = {0};
    dynmesh_status answer =
        kit->desc.read(kit->desc.user, copy->handle, array, expected->written, seen, &reason);
    kit_expect_ok(kit, rule, "read", answer, &reason);
    if (memcmp(seen, expected->model, expected->written) == 0) {
        return;
    }
    size_t at = 0;
    while (seen[at] == expected->model[at]) {
        at++;
    }
    uint32_t element = (uint32_t)(at / expected->element_size);
    DM_KIT_BREAK(kit, rule, array, element,
                 "after frame %llu, byte %zu of %zu in array %u%s is 0x%02X, not 0x%02X",
                 (unsigned long long)kit->frame, at, expected->written, array,
                 array == DYNMESH_INDICES ? " (the indices)" : "", (unsigned)seen[at],
                 (unsigned)expected->model[at]);
}

static void kit_verify_copy(dm_kit *kit, const char *rule, const dm_kit_copy *copy) {
    kit_end_frame(kit);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (!kit->status && copy->whole && copy->arrays[array].written) {
            kit_compare(kit, rule, copy, array);
        }
    }
}

void dynmesh__kit_verify(dm_kit *kit) {
    for (uint32_t slot = 0; slot < DM_KIT_COPIES; slot++) {
        kit_verify_copy(kit, kit->rule, &kit->copies[slot]);
    }
}

// ---- Answers -----------------------------------------------------------------------------------

// Judges an answer, and returns whether to ask again in the next frame.
static bool kit_asks_again(dm_kit *kit, const dm_kit_copy *copy, const char *call,
                           dynmesh_status answer, const dynmesh_error *reason, uint32_t tries) {
    if (kit->scribbles) {
        memset(&kit->loan, 0, sizeof kit->loan);
    }
    if (answer != DYNMESH_RETRY) {
        bool legal = answer == DYNMESH_HOST_FAILED || answer == DYNMESH_DEVICE_LOST;
        kit_expect_ok(kit, legal ? kit->rule : "legal-answers", call, answer, reason);
        return false;
    }
    kit_verify_copy(kit, "retry-touches-nothing", copy);
    if (tries == DM_KIT_PATIENCE) {
        DM_KIT_BREAK(kit, "retry-ends", DYNMESH_NONE, DYNMESH_NONE,
                     "in %s, %s answered DYNMESH_RETRY for %u frames: %.120s", kit->rule, call,
                     tries, reason->message);
    }
    return kit_begin_frame(kit);
}

// ---- Creating and destroying -------------------------------------------------------------------

static uint32_t kit_fit(uint32_t count, uint32_t element_size, size_t most_bytes) {
    size_t most = element_size ? most_bytes / 4 * 4 / element_size : count;
    return count < most ? count : (uint32_t)most;
}

static uint32_t kit_whole_primitives(const dynmesh_layout *layout, uint32_t count) {
    uint32_t corners = layout->primitive == DYNMESH_TRIANGLES ? 3
                       : layout->primitive == DYNMESH_LINES   ? 2
                                                              : 1;
    return count - count % corners;
}

static void kit_choose_counts(const dynmesh_gpu_limits *limits, dm_kit_copy *copy) {
    dm_kit_shape *shape = &copy->shape;
    const dynmesh_layout *layout = &shape->layout;
    uint32_t up_to = layout->index_format ? limits->index_16_up_to : 0;
    if (up_to) { // a count that gives the width that was asked for, if the other limits allow one
        shape->vertex_count = layout->index_format == DYNMESH_INDEX_16
                                  ? dm_min(shape->vertex_count, up_to)
                                  : dm_max(shape->vertex_count, up_to + 1);
    }
    uint32_t vertices = dm_min(shape->vertex_count, limits->max_vertex_count);
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        vertices = kit_fit(vertices, layout->strides[stream], limits->max_buffer_size);
        copy->arrays[stream].element_size = layout->strides[stream];
    }
    if (up_to && vertices <= up_to) {
        shape->layout.index_format = DYNMESH_INDEX_16;
    }
    uint32_t index_size = (uint32_t)layout->index_format;
    uint32_t indices = kit_fit(shape->index_count, index_size, limits->max_buffer_size);
    copy->arrays[DYNMESH_INDICES].element_size = index_size;
    shape->vertex_count = index_size ? vertices : kit_whole_primitives(layout, vertices);
    shape->index_count = kit_whole_primitives(layout, indices);

    bool frozen_vertices = limits->frozen_arrays & ~(1U << DYNMESH_INDICES);
    bool frozen_indices = limits->frozen_arrays >> DYNMESH_INDICES;
    copy->vertex_count = shape->half_full && !frozen_vertices
                             ? kit_whole_primitives(layout, shape->vertex_count / 2)
                             : shape->vertex_count;
    copy->index_count = shape->half_full && !frozen_indices
                            ? kit_whole_primitives(layout, shape->index_count / 2)
                            : shape->index_count;
}

static bool kit_allocate_model(dm_kit *kit, dm_kit_copy *copy, const size_t *sizes) {
    size_t total = 0;
    size_t largest = 0;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        total += sizes[array];
        largest = sizes[array] > largest ? sizes[array] : largest;
    }
    copy->memory_size = largest + 2 * total;
    copy->memory = dm_allocate(&kit->desc.allocator, copy->memory_size);
    if (!copy->memory) {
        kit->status = DM_FAIL(kit->error, DYNMESH_OUT_OF_MEMORY,
                              "out of memory for the model of a copy of %zu bytes", total);
        return false;
    }
    unsigned char *next = copy->memory + largest;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        copy->arrays[array].model = next;
        copy->arrays[array].sent = next + sizes[array];
        next += 2 * sizes[array];
    }
    return true;
}

// A handle that is given out twice is destroyed once.
static bool kit_handle_is_new(dm_kit *kit, const void *handle) {
    for (uint32_t slot = 0; slot < DM_KIT_COPIES; slot++) {
        if (kit->copies[slot].exists && kit->copies[slot].handle == handle) {
            DM_KIT_BREAK(kit, "distinct-handles", DYNMESH_NONE, DYNMESH_NONE,
                         "in %s, create gave the handle of a copy that still exists", kit->rule);
            return false;
        }
    }
    return true;
}

void dynmesh__kit_create(dm_kit *kit, uint32_t slot, const dm_kit_shape *shape) {
    if (!kit_begin_frame(kit)) {
        return;
    }
    const dynmesh_gpu_host *host = &kit->desc.host;
    dm_kit_copy *copy = &kit->copies[slot];
    *copy = (dm_kit_copy){.shape = *shape};
    kit_choose_counts(&host->limits, copy);
    dynmesh_gpu_create_args args = {
        .layout = &kit->loan.layout,
        .vertex_capacity = copy->shape.vertex_count,
        .index_capacity =
            kit_padded(copy->shape.index_count, (uint32_t)copy->shape.layout.index_format),
        .name = kit->rule,
    };
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size_t capacity = array == DYNMESH_INDICES ? args.index_capacity : args.vertex_capacity;
        args.sizes[array] = capacity * copy->arrays[array].element_size;
    }
    args.index_capacity = host->limits.exact_counts ? copy->shape.index_count : args.index_capacity;
    bool asks = kit_allocate_model(kit, copy, args.sizes);
    for (uint32_t tries = 1; asks; tries++) {
        dynmesh_error reason = {0};
        memcpy(&kit->loan.layout, &copy->shape.layout, sizeof kit->loan.layout);
        dynmesh_status answer = host->create(host->user, &args, &copy->handle, &reason);
        copy->exists = answer == DYNMESH_OK && kit_handle_is_new(kit, copy->handle);
        kit->unfinished = true;
        asks = kit_asks_again(kit, copy, "create", answer, &reason, tries);
    }
}

void dynmesh__kit_destroy(dm_kit *kit, uint32_t slot) {
    dm_kit_copy *copy = &kit->copies[slot];
    kit_end_frame(kit);
    if (copy->exists) {
        const dynmesh_gpu_destroy_args args = {.handle = copy->handle};
        kit->desc.host.destroy(kit->desc.host.user, &args);
        kit->unfinished = true;
        kit_finish(kit);
    }
    dm_free(&kit->desc.allocator, copy->memory, copy->memory_size);
    *copy = (dm_kit_copy){0};
}

// ---- Writing -----------------------------------------------------------------------------------

// Makes up the elements of a range: floats from 0.5 to 1, or indices that can be drawn.
static void kit_invent(dm_kit *kit, const dm_kit_copy *copy, const dynmesh_gpu_range *range) {
    const dm_kit_array *array = &copy->arrays[range->array];
    unsigned char *bytes = array->sent + range->offset;
    uint32_t step = array->element_size == 2 ? 2 : 4;
    uint32_t highest = copy->vertex_count - 1;
    highest = step == 2 ? dm_min(highest, kit->desc.host.limits.max_index_16) : highest;
    for (size_t at = 0; at < range->size; at += step) {
        kit->random = kit->random * 1664525U + 1013904223U;
        uint32_t bits = kit->random >> 9;
        uint32_t word = range->array == DYNMESH_INDICES ? bits % (highest + 1) : 0x3F000000U | bits;
        if (step == 2) {
            uint16_t index = range->first + at / 2 < copy->index_count ? (uint16_t)word : 0;
            memcpy(bytes + at, &index, sizeof index);
        } else {
            memcpy(bytes + at, &word, sizeof word);
        }
    }
}

// Adds one array's part of a stroke to the loan. What has never been written is always reached.
static void kit_plan(dm_kit *kit, const dm_kit_copy *copy, uint32_t array, dm_kit_stroke stroke,
                     dynmesh_gpu_write_args *args) {
    const dynmesh_gpu_limits *limits = &kit->desc.host.limits;
    const dm_kit_array *state = &copy->arrays[array];
    uint32_t size = state->element_size;
    bool frozen = limits->frozen_arrays >> array & 1;
    if (size == 0 || !(stroke.arrays >> array & 1) || (frozen && state->written)) {
        return;
    }
    uint32_t count = kit_count(copy, array);
    uint32_t first =
        dm_min(kit_padded(count * stroke.from / 8, size), (uint32_t)(state->written / size));
    uint32_t end = kit_padded(count * stroke.to / 8, size);
    if (first < end && (frozen || limits->whole_arrays)) {
        first = 0;
        end = count;
        stroke.dotted = false;
    }
    uint32_t run = stroke.dotted ? kit_padded(1, size) : end - first;
    for (uint32_t i = 0; first < end && i < DM_KIT_MAX_RANGES; i++, first += 3 * run) {
        size_t offset = (size_t)first * size;
        dynmesh_gpu_range *range = &kit->loan.ranges[args->range_count++];
        *range = (dynmesh_gpu_range){
            array, first, run, offset, (size_t)run * size, state->sent + offset};
        kit_invent(kit, copy, range);
        args->size += range->size;
    }
}

// Describes the version that is in the copy's `sent` arrays. Without indices, a submesh covers it.
static void kit_describe(const dm_kit *kit, dm_kit_copy *copy) {
    dynmesh_bounds bounds = {{1, 1, 1}, {0, 0, 0}};
    for (uint32_t vertex = 0; vertex < copy->vertex_count; vertex++) {
        float xyz[3];
        memcpy(xyz, copy->arrays[0].sent + (size_t)vertex * copy->arrays[0].element_size, 12);
        for (uint32_t axis = 0; axis < 3; axis++) {
            bounds.min[axis] = xyz[axis] < bounds.min[axis] ? xyz[axis] : bounds.min[axis];
            bounds.max[axis] = xyz[axis] > bounds.max[axis] ? xyz[axis] : bounds.max[axis];
        }
    }
    bool indexed = copy->shape.layout.index_format != DYNMESH_INDEX_NONE;
    copy->submesh = (dynmesh_submesh){
        .count = copy->vertex_count, .span = {0, copy->vertex_count}, .bounds = bounds};
    copy->drawable = (dynmesh_drawable){.handle = copy->handle,
                                        .version = copy->drawable.version + 1,
                                        .vertex_count = copy->vertex_count,
                                        .index_count = copy->index_count,
                                        .layout = &kit->loan.layout,
                                        .submeshes = indexed ? NULL : &kit->loan.submesh,
                                        .submesh_count = indexed ? 0 : 1,
                                        .bounds = bounds};
}

static void kit_lend_drawable(dm_kit *kit, const dm_kit_copy *copy) {
    memcpy(&kit->loan.layout, &copy->shape.layout, sizeof kit->loan.layout);
    kit->loan.drawable = copy->drawable;
    kit->loan.submesh = copy->submesh;
}

// Copies between the arrays' models and what is sent, in either direction.
static void kit_sync(dm_kit_copy *copy, const size_t *written, bool to_model) {
    for (uint32_t i = 0; i < DYNMESH_MAX_ARRAYS; i++) {
        dm_kit_array *array = &copy->arrays[i];
        array->written = written ? written[i] : array->written;
        memcpy(to_model ? array->model : array->sent, to_model ? array->sent : array->model,
               array->written);
    }
}

// Offers the stroke once, and returns whether to do so again.
static bool kit_offer(dm_kit *kit, dm_kit_copy *copy, dm_kit_stroke stroke, uint32_t tries) {
    dynmesh_gpu_write_args args = {
        .handle = copy->handle, .layout = &kit->loan.layout, .ranges = kit->loan.ranges};
    size_t written[DYNMESH_MAX_ARRAYS];
    kit_sync(copy, NULL, false);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        uint32_t before = args.range_count;
        kit_plan(kit, copy, array, stroke, &args);
        const dynmesh_gpu_range *last = &args.ranges[dm_max(args.range_count, 1) - 1];
        size_t end = args.range_count > before ? last->offset + last->size : 0;
        written[array] = end > copy->arrays[array].written ? end : copy->arrays[array].written;
    }
    if (args.range_count == 0) {
        return false;
    }
    if (!stroke.unfinished) {
        kit_describe(kit, copy);
        args.drawable = &kit->loan.drawable;
    }
    kit_lend_drawable(kit, copy);
    dynmesh_error reason = {0};
    dynmesh_status answer = kit->desc.host.write(kit->desc.host.user, &args, &reason);
    if (answer == DYNMESH_OK) {
        kit_sync(copy, written, true);
        copy->whole = !stroke.unfinished;
    }
    for (uint32_t array = 0; kit->scribbles && array < DYNMESH_MAX_ARRAYS; array++) {
        memset(copy->arrays[array].sent, DM_KIT_JUNK, written[array]);
    }
    kit->unfinished = true;
    return kit_asks_again(kit, copy, "write", answer, &reason, tries);
}

void dynmesh__kit_write(dm_kit *kit, uint32_t slot, dm_kit_stroke stroke) {
    bool asks = kit_begin_frame(kit);
    for (uint32_t tries = 1; asks; tries++) {
        asks = kit_offer(kit, &kit->copies[slot], stroke, tries);
    }
}

void dynmesh__kit_fill(dm_kit *kit, uint32_t slot) {
    dm_kit_copy *copy = &kit->copies[slot];
    copy->vertex_count = copy->shape.vertex_count;
    copy->index_count = copy->shape.index_count;
    dynmesh__kit_write(kit, slot, (dm_kit_stroke){.arrays = DM_KIT_ALL_ARRAYS, .from = 3, .to = 8});
}

void dynmesh__kit_show(dm_kit *kit, uint32_t slot) {
    const dynmesh_gpu_host *host = &kit->desc.host;
    dynmesh_gpu_show_args args = {0};
    if (!host->show || (slot != DYNMESH_NONE && !kit_begin_frame(kit))) {
        return;
    }
    if (slot != DYNMESH_NONE) {
        kit_lend_drawable(kit, &kit->copies[slot]);
        args.drawable = &kit->loan.drawable;
    }
    host->show(host->user, &args);
}
