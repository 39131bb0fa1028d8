// The conformance kit's rules. Each asks for one thing that none before it has, so the first to
// fail names the fault. The rig checks five more on every call: legal-answers, retry-ends,
// retry-touches-nothing, distinct-handles and finish.
#include "conformance.h"
#include "../base/error.h"
#include "../base/memory.h"

#include <string.h>

// Lower limits leave too few elements to tell the rules apart.
#define DM_KIT_MIN_VERTICES 16U
#define DM_KIT_MIN_BUFFER 512U

static dm_kit_stroke kit_eighths(uint32_t from, uint32_t to) {
    return (dm_kit_stroke){.arrays = DM_KIT_ALL_ARRAYS, .from = from, .to = to};
}

// Positions in stream 0, and texture coordinates in each of the others.
static dm_kit_shape kit_shape(uint32_t streams, dynmesh_index_format format) {
    dm_kit_shape shape;
    memset(&shape, 0, sizeof shape);
    shape.vertex_count = 96;
    shape.index_count = format ? 192 : 0;
    shape.layout.index_format = format;
    shape.layout.strides[0] = 12;
    shape.layout.position.components = 3;
    for (uint32_t axis = 0; axis < 3; axis++) {
        shape.layout.position.scale[axis] = 1;
    }
    for (uint32_t stream = 1; stream < streams; stream++) {
        shape.layout.strides[stream] = 4 + 4 * stream;
        shape.layout.attributes[stream - 1] = (dynmesh_attribute){
            .semantic = DYNMESH_TEXCOORD, .components = 2, .stream = (uint8_t)stream};
    }
    return shape;
}

static void kit_destroy_all(dm_kit *kit) {
    for (uint32_t slot = 0; slot < DM_KIT_COPIES; slot++) {
        dynmesh__kit_destroy(kit, slot);
    }
}

static void kit_start_rule(dm_kit *kit, const char *rule) {
    kit_destroy_all(kit);
    kit->rule = rule;
}

static void kit_write_and_verify(dm_kit *kit, uint32_t slot, dm_kit_stroke stroke) {
    dynmesh__kit_write(kit, slot, stroke);
    dynmesh__kit_verify(kit);
}

static void kit_upload(dm_kit *kit, uint32_t slot, dm_kit_shape shape) {
    dynmesh__kit_create(kit, slot, &shape);
    kit_write_and_verify(kit, slot, kit_eighths(0, 8));
}

// ---- A first version ---------------------------------------------------------------------------

static void kit_check_creation(dm_kit *kit) {
    kit_start_rule(kit, "create");
    const dm_kit_shape shape = kit_shape(1, DYNMESH_INDEX_NONE);
    for (uint32_t slot = 0; slot < DM_KIT_COPIES; slot++) {
        dynmesh__kit_create(kit, slot, &shape);
    }
}

static void kit_check_layouts(dm_kit *kit) {
    kit_start_rule(kit, "whole-write");
    kit_upload(kit, 0, kit_shape(1, DYNMESH_INDEX_NONE));

    kit_start_rule(kit, "indices-32");
    kit_upload(kit, 0, kit_shape(1, DYNMESH_INDEX_32));

    kit_start_rule(kit, "indices-16");
    dm_kit_shape shape = kit_shape(1, DYNMESH_INDEX_16);
    kit_upload(kit, 0, shape);

    if (kit->desc.host.limits.index_16_up_to) {
        dm_kit_shape largest = shape;
        largest.vertex_count = kit->desc.host.limits.index_16_up_to;
        kit_upload(kit, 1, largest);
    }

    kit_start_rule(kit, "odd-indices");
    shape.index_count = 189;
    kit_upload(kit, 0, shape);

    kit_start_rule(kit, "every-stream");
    kit_upload(kit, 0, kit_shape(DYNMESH_MAX_STREAMS, DYNMESH_INDEX_32));

    shape = kit_shape(1, DYNMESH_INDEX_32);
    for (int primitive = DYNMESH_LINES; primitive <= DYNMESH_POINTS; primitive++) {
        kit_start_rule(kit, "lines-and-points");
        shape.layout.primitive = (dynmesh_primitive)primitive;
        kit_upload(kit, 0, shape);
    }
}

// ---- Later versions ----------------------------------------------------------------------------

static void kit_check_update(dm_kit *kit, const char *rule, dm_kit_stroke stroke) {
    for (int format = DYNMESH_INDEX_16; format <= DYNMESH_INDEX_32; format += 2) {
        kit_start_rule(kit, rule);
        kit_upload(kit, 0, kit_shape(2, (dynmesh_index_format)format));
        kit_write_and_verify(kit, 0, stroke);
    }
}

static void kit_check_updates(dm_kit *kit) {
    kit_check_update(kit, "rewrite", kit_eighths(0, 8));
    kit_check_update(kit, "other-arrays", (dm_kit_stroke){.arrays = 1U << 1, .to = 8});
    kit_check_update(kit, "other-arrays",
                     (dm_kit_stroke){.arrays = 1U << DYNMESH_INDICES, .to = 8});
    kit_check_update(kit, "partial-write", kit_eighths(0, 3));
    kit_check_update(kit, "offsets", kit_eighths(3, 5));
    kit_check_update(kit, "offsets", kit_eighths(7, 8));

    kit_start_rule(kit, "many-ranges");
    dm_kit_shape shape = kit_shape(2, DYNMESH_INDEX_16);
    shape.vertex_count = 3 * DM_KIT_MAX_RANGES;
    shape.index_count = 6 * DM_KIT_MAX_RANGES;
    kit_upload(kit, 0, shape);
    kit_write_and_verify(kit, 0,
                         (dm_kit_stroke){.arrays = DM_KIT_ALL_ARRAYS, .to = 8, .dotted = true});
}

static void kit_check_capacity(dm_kit *kit) {
    if (kit->desc.host.limits.exact_counts) {
        return;
    }
    kit_start_rule(kit, "capacity");
    dm_kit_shape shape = kit_shape(2, DYNMESH_INDEX_16);
    shape.half_full = true;
    kit_upload(kit, 0, shape);
    dynmesh__kit_fill(kit, 0);
    dynmesh__kit_verify(kit);
}

// ---- Time --------------------------------------------------------------------------------------

static void kit_check_order(dm_kit *kit) {
    // Under idle_writes_only, the frame may have drawn what the first write left.
    if (kit->desc.host.limits.idle_writes_only || kit->desc.host.limits.one_write_per_frame) {
        return;
    }
    kit_start_rule(kit, "write-order");
    kit_upload(kit, 0, kit_shape(2, DYNMESH_INDEX_32));
    dynmesh__kit_write(kit, 0, kit_eighths(1, 6));
    kit_write_and_verify(kit, 0, kit_eighths(3, 8));
}

static void kit_stream_in(dm_kit *kit) {
    kit_write_and_verify(kit, 0, (dm_kit_stroke){.arrays = 1, .to = 3, .unfinished = true});
    kit_write_and_verify(kit, 0,
                         (dm_kit_stroke){.arrays = 3, .from = 3, .to = 8, .unfinished = true});
    kit_write_and_verify(kit, 0, (dm_kit_stroke){.arrays = 1U << DYNMESH_INDICES, .to = 8});
}

static void kit_check_hidden_copy(dm_kit *kit) {
    const dynmesh_gpu_limits *limits = &kit->desc.host.limits;
    if (limits->whole_arrays) {
        return;
    }
    kit_start_rule(kit, "hidden-copy");
    const dm_kit_shape shape = kit_shape(2, DYNMESH_INDEX_32);
    dynmesh__kit_create(kit, 0, &shape);
    dynmesh__kit_verify(kit);
    kit_stream_in(kit);
    if (!(limits->frozen_arrays >> DYNMESH_INDICES)) {
        kit_stream_in(kit);
    }
}

// ---- Several copies ----------------------------------------------------------------------------

static void kit_check_copies(dm_kit *kit) {
    kit_start_rule(kit, "independent-copies");
    dm_kit_shape shape = kit_shape(2, DYNMESH_INDEX_16);
    // Each copy is written after the next is created, since a frozen array gets no later write.
    dynmesh__kit_create(kit, 0, &shape);
    for (uint32_t slot = 0; slot < DM_KIT_COPIES; slot++) {
        if (slot + 1 < DM_KIT_COPIES) {
            dynmesh__kit_create(kit, slot + 1, &shape);
        }
        dynmesh__kit_write(kit, slot, kit_eighths(0, 8));
    }
    dynmesh__kit_verify(kit);
    kit_write_and_verify(kit, 1, kit_eighths(0, 8));

    kit->rule = "reuse"; // of the room that a destroy leaves, by smaller copies and by larger
    for (uint32_t round = 0; round < 2 * DM_KIT_COPIES; round++) {
        uint32_t slot = (round + 1) % DM_KIT_COPIES;
        dynmesh__kit_destroy(kit, slot);
        shape.vertex_count = round % 2 ? 150 + 30 * round : 90 - 6 * round;
        shape.index_count = 3 * shape.vertex_count;
        kit_upload(kit, slot, shape);
    }
}

static void kit_check_show(dm_kit *kit) {
    kit_start_rule(kit, "show");
    kit_upload(kit, 0, kit_shape(1, DYNMESH_INDEX_NONE));
    kit_upload(kit, 1, kit_shape(2, DYNMESH_INDEX_16));
    if (kit->status) {
        return;
    }
    for (uint32_t slot = 0; slot < 2; slot++) {
        dynmesh__kit_show(kit, slot);
        dynmesh__kit_verify(kit);
    }
    dynmesh__kit_show(kit, DYNMESH_NONE);
    kit_write_and_verify(kit, 0, kit_eighths(2, 6));
}

static void kit_check_large_write(dm_kit *kit) {
    kit_start_rule(kit, "large-write");
    dm_kit_shape shape = kit_shape(1, DYNMESH_INDEX_32);
    shape.layout.strides[0] = 32;
    shape.vertex_count = 100000;
    shape.index_count = 300000;
    kit_upload(kit, 0, shape);
}

// ---- The check ---------------------------------------------------------------------------------

static dynmesh_status kit_check_desc(const dynmesh_conformance_desc *desc, dynmesh_error *error) {
    if (!desc || !desc->read) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "desc.read" : "desc");
    }
    const dynmesh_gpu_limits *limits = &desc->host.limits;
    if ((limits->max_vertex_count && limits->max_vertex_count < DM_KIT_MIN_VERTICES) ||
        (limits->index_16_up_to && limits->index_16_up_to < DM_KIT_MIN_VERTICES) ||
        (limits->max_buffer_size && limits->max_buffer_size < DM_KIT_MIN_BUFFER)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "the host's limits are too low to check: it must take %u vertices, and "
                       "buffers of %u bytes",
                       DM_KIT_MIN_VERTICES, DM_KIT_MIN_BUFFER);
    }
    if (DM_CHECK_RESERVED(desc, "dynmesh_conformance_desc", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    // The uploader decides what a well-formed host is.
    dynmesh_gpu *gpu;
    const dynmesh_gpu_desc gpu_desc = {.host = desc->host, .allocator = desc->allocator};
    dynmesh_status status = dynmesh_gpu_create(&gpu_desc, &gpu, error);
    dynmesh_gpu_destroy(gpu);
    return status;
}

static void kit_check_rules(dm_kit *kit) {
    kit_check_creation(kit);
    kit_check_layouts(kit);
    kit_check_updates(kit);
    kit_check_capacity(kit);
    kit->scribbles = true;
    kit_check_update(kit, "data-taken", kit_eighths(2, 6));
    kit_check_order(kit);
    kit_check_hidden_copy(kit);
    kit_check_copies(kit);
    kit_check_show(kit);
    kit_check_large_write(kit);
    kit_destroy_all(kit);
}

dynmesh_status dynmesh_conformance_check(const dynmesh_conformance_desc *desc,
                                         dynmesh_error *error) {
    dynmesh_allocator allocator;
    dynmesh_status status = kit_check_desc(desc, error);
    status = status ? status : dynmesh__choose_allocator(&desc->allocator, &allocator, error);
    if (status) {
        return status;
    }
    dm_kit *kit = dm_allocate(&allocator, sizeof *kit);
    if (!kit) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for the conformance kit");
    }
    memset(kit, 0, sizeof *kit);
    kit->desc = *desc;
    kit->desc.allocator = allocator;
    kit->error = error;
    dynmesh_gpu_limits *limits = &kit->desc.host.limits;
    limits->max_buffer_size = limits->max_buffer_size ? limits->max_buffer_size : SIZE_MAX;
    limits->max_vertex_count = limits->max_vertex_count ? limits->max_vertex_count : UINT32_MAX;
    limits->max_index_16 = limits->max_index_16 ? limits->max_index_16 : UINT16_MAX;
    kit_check_rules(kit);
    status = kit->status;
    dm_free(&allocator, kit, sizeof *kit);
    return status ? status : dm_succeed(error);
}
