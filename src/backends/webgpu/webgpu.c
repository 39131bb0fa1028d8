// The WebGPU back end: one buffer per array, written with wgpuQueueWriteBuffer. With
// `share_buffers`, a small copy is instead a slot in a page, whose own record gets the answers.
//
// The answer to an error scope can come at any time and on any thread, so:
// 1. An answer that is due holds a reference to its record, and a record holds one to the back end.
//    A handle is its record's address, which therefore cannot pass to a newer copy meanwhile.
// 2. An answer calls neither WebGPU nor the uploader. It only lists its record for the next poll.
#include "../../../include/dynmesh/webgpu.h"
#include "../../base/error.h"
#include "../../base/system.h"
#include "../pages.h"

#include <stdio.h>
#include <string.h>

// An estimate of the bytes that could be copied in the time of one more wgpuQueueWriteBuffer.
#define DM_WEBGPU_RANGE_COST 4096U

#define DM_WEBGPU_MAX_NAME 80U // bytes of a mirror's name that go into a label

typedef struct dm_webgpu_record {
    dynmesh_webgpu_copy copy; // first, so that a handle points at both
    dynmesh_webgpu *webgpu;
    dm_atomic references; // the uploader's, the failed list's, and one for each answer due
    dm_slot slot;
    // A page's record heads a list of the copies in it. An answer never touches these two.
    struct dm_webgpu_record *next_sharer;
    struct dm_webgpu_record *previous_sharer;
    // Under the back end's lock:
    bool failed; // is or was on the list: once is enough, since the copy is then replaced
    struct dm_webgpu_record *next_failed;
} dm_webgpu_record;

struct dynmesh_webgpu {
    WGPUDevice device;
    WGPUQueue queue;
    WGPUBufferUsage usage;
    size_t max_buffer_size;
    dynmesh_allocator allocator;
    dm_pages pages;
    dm_atomic references; // the user's, and one for each record
    dm_lock lock;         // for the rest
    bool closed;          // no poll will come
    dm_webgpu_record *failed;
    dynmesh_error reason; // of the oldest on that list
};

static void webgpu_release(dynmesh_webgpu *webgpu) {
    if (dm_atomic_add(&webgpu->references, -1) == 0) {
        dm_free(&webgpu->allocator, webgpu, sizeof *webgpu);
    }
}

static void webgpu_release_record(dm_webgpu_record *record) {
    if (dm_atomic_add(&record->references, -1) == 0) {
        dynmesh_webgpu *webgpu = record->webgpu;
        dm_free(&webgpu->allocator, record, sizeof *record);
        webgpu_release(webgpu);
    }
}

// ---- Late failures -----------------------------------------------------------------------------

// Makes one line of WebGPU's indented ones, so that more of the message fits.
static void webgpu_copy_message(dynmesh_error *to, WGPUStringView from) {
    size_t length = 0;
    for (size_t i = 0; from.data && i < from.length && from.data[i]; i++) {
        bool blank = from.data[i] == ' ' || from.data[i] == '\n';
        bool repeated = blank && (length == 0 || to->message[length - 1] == ' ');
        if (!repeated && length < sizeof to->message - 1) {
            to->message[length++] = (char)(blank ? ' ' : from.data[i]);
        }
    }
    to->message[length] = '\0';
}

static void webgpu_on_answer(WGPUPopErrorScopeStatus status, WGPUErrorType type,
                             WGPUStringView message, void *user, void *unused) {
    (void)unused;
    dm_webgpu_record *record = user;
    dynmesh_webgpu *webgpu = record->webgpu;
    bool listed = false;
    if (status == WGPUPopErrorScopeStatus_Success && type != WGPUErrorType_NoError) {
        dynmesh_error reason = {0};
        webgpu_copy_message(&reason, message);
        dm_lock_take(&webgpu->lock);
        listed = !record->failed && !webgpu->closed;
        if (listed) {
            if (!webgpu->failed) {
                webgpu->reason = reason;
            }
            record->failed = true;
            record->next_failed = webgpu->failed;
            webgpu->failed = record;
        }
        dm_lock_give(&webgpu->lock);
    }
    if (!listed) { // otherwise the list has taken over this reference
        webgpu_release_record(record);
    }
}

// The third kind of error, Internal, comes only from making pipelines.
static void webgpu_push_scopes(const dynmesh_webgpu *webgpu) {
    wgpuDevicePushErrorScope(webgpu->device, WGPUErrorFilter_Validation);
    wgpuDevicePushErrorScope(webgpu->device, WGPUErrorFilter_OutOfMemory);
}

static void webgpu_pop_scopes(const dynmesh_webgpu *webgpu, dm_webgpu_record *record) {
    WGPUPopErrorScopeCallbackInfo answer = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                            .callback = webgpu_on_answer,
                                            .userdata1 = record};
    dm_atomic_add(&record->references, 2);
    wgpuDevicePopErrorScope(webgpu->device, answer);
    wgpuDevicePopErrorScope(webgpu->device, answer);
}

// Reporting one copy may destroy others, so all in a failed page are first put in front of `rest`.
// They get no answers themselves, so their `next_failed` is free for this.
static dm_webgpu_record *webgpu_list_sharers(const dm_webgpu_record *page, dm_webgpu_record *rest) {
    for (dm_webgpu_record *sharer = page->next_sharer; sharer; sharer = sharer->next_sharer) {
        sharer->slot.page->closed = true;
        dm_atomic_add(&sharer->references, 1);
        sharer->next_failed = rest;
        rest = sharer;
    }
    return rest;
}

// Empties the failed list, into `gpu` if there is one. That ignores copies that it has destroyed.
static dynmesh_status webgpu_forward(dynmesh_webgpu *webgpu, dynmesh_gpu *gpu,
                                     dynmesh_error *error) {
    dm_lock_take(&webgpu->lock);
    dm_webgpu_record *record = webgpu->failed;
    dynmesh_error reason = webgpu->reason;
    webgpu->failed = NULL;
    dm_lock_give(&webgpu->lock);
    if (!record) {
        return dm_succeed(error);
    }
    while (record) {
        dm_webgpu_record *next = record->next_failed;
        if (gpu) {
            next = record->slot.vertex_count ? next : webgpu_list_sharers(record, next);
            dynmesh_gpu_report_failure(gpu, record);
        }
        webgpu_release_record(record);
        record = next;
    }
    return DM_FAIL(error, DYNMESH_HOST_FAILED, "WebGPU: %s", reason.message);
}

dynmesh_status dynmesh_webgpu_poll(dynmesh_webgpu *webgpu, dynmesh_gpu *gpu, dynmesh_error *error) {
    if (!webgpu || !gpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", webgpu ? "gpu" : "webgpu");
    }
    return webgpu_forward(webgpu, gpu, error);
}

// ---- Buffers of one copy or one page -----------------------------------------------------------

static WGPUBuffer webgpu_make_buffer(const dynmesh_webgpu *webgpu, const char *name, uint32_t array,
                                     size_t size) {
    // A label must be UTF-8, so a long name is cut between characters.
    size_t length = strlen(name);
    while (length > DM_WEBGPU_MAX_NAME || (length && ((uint8_t)name[length] & 0xC0U) == 0x80U)) {
        length--;
    }
    char label[DM_WEBGPU_MAX_NAME + 32];
    WGPUBufferDescriptor desc = {
        .label = {label, WGPU_STRLEN}, .usage = webgpu->usage, .size = size};
    if (array == DYNMESH_INDICES) {
        (void)snprintf(label, sizeof label, "%.*s indices", (int)length, name);
        desc.usage |= WGPUBufferUsage_Index;
    } else {
        (void)snprintf(label, sizeof label, "%.*s stream %u", (int)length, name, array);
        desc.usage |= WGPUBufferUsage_Vertex;
    }
    return wgpuDeviceCreateBuffer(webgpu->device, &desc);
}

// Only releases: wgpuBufferDestroy would spoil commands that the host has not yet submitted. A lost
// device's buffers need releasing too.
static void webgpu_destroy_buffers(void *user, const dynmesh_gpu_destroy_args *args) {
    (void)user;
    dm_webgpu_record *record = args->handle;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (record->copy.buffers[array]) {
            wgpuBufferRelease(record->copy.buffers[array]);
        }
    }
    webgpu_release_record(record);
}

static dynmesh_webgpu_copy webgpu_describe(const dynmesh_layout *layout) {
    static const WGPUPrimitiveTopology topologies[] = {
        [DYNMESH_TRIANGLES] = WGPUPrimitiveTopology_TriangleList,
        [DYNMESH_LINES] = WGPUPrimitiveTopology_LineList,
        [DYNMESH_POINTS] = WGPUPrimitiveTopology_PointList};
    static const WGPUIndexFormat index_formats[] = {
        [DYNMESH_INDEX_16] = WGPUIndexFormat_Uint16, [DYNMESH_INDEX_32] = WGPUIndexFormat_Uint32};
    return (dynmesh_webgpu_copy){.index_format = index_formats[layout->index_format],
                                 .topology = topologies[layout->primitive]};
}

static dm_webgpu_record *webgpu_make_record(dynmesh_webgpu *webgpu, dynmesh_webgpu_copy copy) {
    dm_webgpu_record *record = dm_allocate(&webgpu->allocator, sizeof *record);
    if (record) {
        *record = (dm_webgpu_record){.copy = copy, .webgpu = webgpu, .references = {1}};
        dm_atomic_add(&webgpu->references, 1);
    }
    return record;
}

static dynmesh_status webgpu_create_buffers(void *user, const dynmesh_gpu_create_args *args,
                                            void **handle, dynmesh_error *error) {
    dynmesh_webgpu *webgpu = user;
    dm_webgpu_record *record = webgpu_make_record(webgpu, webgpu_describe(args->layout));
    if (!record) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_webgpu_copy");
    }
    size_t refused = 0;
    webgpu_push_scopes(webgpu);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS && !refused; array++) {
        size_t size = args->sizes[array];
        if (size) {
            record->copy.buffers[array] = webgpu_make_buffer(webgpu, args->name, array, size);
            refused = record->copy.buffers[array] ? 0 : size;
        }
    }
    webgpu_pop_scopes(webgpu, record);
    if (refused) {
        webgpu_destroy_buffers(user, &(dynmesh_gpu_destroy_args){.handle = record});
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "WebGPU made no buffer of %zu bytes", refused);
    }
    *handle = record;
    return DYNMESH_OK;
}

// Ranges are multiples of 4 bytes, as WebGPU requires.
static void webgpu_write_buffers(void *user, void *handle, const dynmesh_gpu_range *ranges,
                                 uint32_t count) {
    const dynmesh_webgpu *webgpu = user;
    dm_webgpu_record *record = handle;
    webgpu_push_scopes(webgpu);
    for (uint32_t i = 0; i < count; i++) {
        const dynmesh_gpu_range *range = &ranges[i];
        wgpuQueueWriteBuffer(webgpu->queue, record->copy.buffers[range->array], range->offset,
                             range->data, range->size);
    }
    webgpu_pop_scopes(webgpu, record);
}

// ---- The callbacks -----------------------------------------------------------------------------

static dynmesh_status webgpu_create_in_slot(dynmesh_webgpu *webgpu, const dm_slot *slot,
                                            void **handle, dynmesh_error *error) {
    dm_webgpu_record *page = slot->page->handle;
    dm_webgpu_record *record = webgpu_make_record(webgpu, page->copy);
    if (!record) {
        dynmesh__slot_give(&webgpu->pages, slot, false);
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "out of memory for a dynmesh_webgpu_copy");
    }
    record->slot = *slot;
    record->copy.first_vertex = slot->first_vertex;
    record->copy.first_index = slot->first_index;
    record->previous_sharer = page;
    record->next_sharer = page->next_sharer;
    if (record->next_sharer) {
        record->next_sharer->previous_sharer = record;
    }
    page->next_sharer = record;
    *handle = record;
    return DYNMESH_OK;
}

static dynmesh_status webgpu_on_create(void *user, const dynmesh_gpu_create_args *args,
                                       void **handle, dynmesh_error *error) {
    dynmesh_webgpu *webgpu = user;
    dm_slot slot;
    dynmesh_status status = dynmesh__slot_take(&webgpu->pages, args, &slot, error);
    if (status) {
        return status;
    }
    return slot.page ? webgpu_create_in_slot(webgpu, &slot, handle, error)
                     : webgpu_create_buffers(webgpu, args, handle, error);
}

static void webgpu_on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    dynmesh_webgpu *webgpu = user;
    dm_webgpu_record *record = args->handle;
    if (!record->slot.page) {
        webgpu_destroy_buffers(webgpu, args);
        return;
    }
    record->previous_sharer->next_sharer = record->next_sharer;
    if (record->next_sharer) {
        record->next_sharer->previous_sharer = record->previous_sharer;
    }
    dynmesh__slot_give(&webgpu->pages, &record->slot, args->device_lost);
    webgpu_release_record(record);
}

static dynmesh_status webgpu_on_write(void *user, const dynmesh_gpu_write_args *args,
                                      dynmesh_error *error) {
    (void)error;
    dynmesh_webgpu *webgpu = user;
    dm_webgpu_record *record = args->handle;
    if (record->slot.page) {
        dynmesh__shadow_write(&webgpu->pages, &record->slot, args);
    } else {
        webgpu_write_buffers(webgpu, record, args->ranges, args->range_count);
    }
    return DYNMESH_OK;
}

static dynmesh_status webgpu_on_finish(void *user, dynmesh_error *error) {
    (void)error;
    dynmesh_webgpu *webgpu = user;
    dynmesh__shadows_send(&webgpu->pages);
    return DYNMESH_OK;
}

dynmesh_gpu_host dynmesh_webgpu_host(dynmesh_webgpu *webgpu) {
    if (!webgpu) {
        return (dynmesh_gpu_host){0};
    }
    return (dynmesh_gpu_host){
        .create = webgpu_on_create,
        .write = webgpu_on_write,
        .destroy = webgpu_on_destroy,
        .finish = webgpu_on_finish,
        .user = webgpu,
        .limits = {.max_buffer_size = webgpu->max_buffer_size, .range_cost = DM_WEBGPU_RANGE_COST},
    };
}

// ---- Creating and destroying -------------------------------------------------------------------

static dynmesh_status webgpu_check_desc(const dynmesh_webgpu_desc *desc, dynmesh_error *error) {
    if (!desc->device || !desc->queue) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "desc.%s is NULL",
                       desc->device ? "queue" : "device");
    }
    WGPUBufferUsage allowed = WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst |
                              WGPUBufferUsage_Index | WGPUBufferUsage_Vertex |
                              WGPUBufferUsage_Uniform | WGPUBufferUsage_Storage |
                              WGPUBufferUsage_Indirect | WGPUBufferUsage_QueryResolve;
    if (desc->extra_usage & ~allowed) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "desc.extra_usage has the bits 0x%llx, which a vertex buffer cannot have",
                       (unsigned long long)(desc->extra_usage & ~allowed));
    }
    return DM_CHECK_RESERVED(desc, "dynmesh_webgpu_desc", error);
}

dynmesh_status dynmesh_webgpu_create(const dynmesh_webgpu_desc *desc, dynmesh_webgpu **webgpu,
                                     dynmesh_error *error) {
    if (webgpu) {
        *webgpu = NULL;
    }
    if (!desc || !webgpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "webgpu" : "desc");
    }
    dynmesh_allocator allocator;
    if (webgpu_check_desc(desc, error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    WGPULimits limits = {0};
    if (wgpuDeviceGetLimits(desc->device, &limits) != WGPUStatus_Success) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "the device does not give its limits");
    }
    *webgpu = dm_allocate(&allocator, sizeof **webgpu);
    if (!*webgpu) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_webgpu");
    }
    **webgpu = (dynmesh_webgpu){
        .device = desc->device,
        .queue = desc->queue,
        .usage = desc->extra_usage | WGPUBufferUsage_CopyDst,
        .max_buffer_size =
            limits.maxBufferSize < SIZE_MAX ? (size_t)limits.maxBufferSize : SIZE_MAX,
        .allocator = allocator,
        .pages = {.create = webgpu_create_buffers,
                  .write = webgpu_write_buffers,
                  .destroy = webgpu_destroy_buffers,
                  .user = *webgpu,
                  .allocator = &(*webgpu)->allocator,
                  .max_size = desc->share_buffers ? limits.maxBufferSize : 0,
                  .alignment = 4},
        .references = {1},
    };
    return dm_succeed(error);
}

void dynmesh_webgpu_destroy(dynmesh_webgpu *webgpu) {
    if (webgpu) {
        dm_lock_take(&webgpu->lock);
        webgpu->closed = true;
        dm_lock_give(&webgpu->lock);
        (void)webgpu_forward(webgpu, NULL, NULL);
        webgpu_release(webgpu);
    }
}
