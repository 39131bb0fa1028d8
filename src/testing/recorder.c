// The recording GPU.
#include "recorder.h"

#include "../base/memory.h"

#include <string.h>

#define DM_RECORDER_JUNK 0xFF // NaN as a float, and out of range as an index

// ---- Copies -------------------------------------------------------------------------------------

static dm_recorded_copy *recorder_find(const dynmesh_recorder *recorder, const void *handle) {
    uintptr_t slot = (uintptr_t)handle - 1;
    return slot < recorder->slot_count ? recorder->slots[slot].copy : NULL;
}

static void recorder_spoil(dm_recorded_copy *copy) {
    memset(copy->bytes, DM_RECORDER_JUNK, copy->starts[DYNMESH_MAX_ARRAYS]);
}

// A destroy cannot fail, so the log always has room for the destroy of each live copy.
static bool recorder_reserve_events(dynmesh_recorder *recorder, size_t count) {
    size_t needed = recorder->event_count + recorder->live_copies + count;
    dynmesh_event *events = dynmesh__grow(&recorder->allocator, recorder->events, sizeof *events,
                                          needed, &recorder->event_capacity);
    recorder->events = events ? events : recorder->events;
    return events != NULL;
}

static bool recorder_reserve_slot(dynmesh_recorder *recorder) {
    dm_recorder_slot *slots = dynmesh__grow(&recorder->allocator, recorder->slots, sizeof *slots,
                                            recorder->slot_count + 1, &recorder->slot_capacity);
    recorder->slots = slots ? slots : recorder->slots;
    return slots != NULL;
}

static dm_recorded_copy *recorder_new_copy(const dynmesh_recorder *recorder,
                                           const dynmesh_gpu_create_args *args) {
    dm_recorded_copy head = {.vertex_capacity = args->vertex_capacity,
                             .index_capacity = args->index_capacity,
                             .used_in = recorder->frame};
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (args->sizes[array] > SIZE_MAX / 2 - head.starts[array]) {
            return NULL;
        }
        head.starts[array + 1] = head.starts[array] + args->sizes[array];
        head.element_sizes[array] = dm_stride(args->layout, array);
    }
    dm_recorded_copy *copy =
        dm_allocate(&recorder->allocator, sizeof head + head.starts[DYNMESH_MAX_ARRAYS]);
    if (copy) {
        *copy = head;
        recorder_spoil(copy);
    }
    return copy;
}

static void recorder_free_copy(const dynmesh_recorder *recorder, dm_recorded_copy *copy) {
    if (copy) {
        dm_free(&recorder->allocator, copy, sizeof *copy + copy->starts[DYNMESH_MAX_ARRAYS]);
    }
}

// ---- Frames -------------------------------------------------------------------------------------

static dm_recorded_copy **recorder_bucket(dynmesh_recorder *recorder, const void *mirror_user) {
    uint64_t hash = (uint64_t)(uintptr_t)mirror_user * 0x9E3779B97F4A7C15U;
    return &recorder->shown[hash >> (64 - DM_RECORDER_BUCKET_BITS)];
}

static void recorder_hide(dynmesh_recorder *recorder, const void *mirror_user) {
    dm_recorded_copy **link = recorder_bucket(recorder, mirror_user);
    while (*link && (*link)->shown_by != mirror_user) {
        link = &(*link)->next_shown;
    }
    if (*link) {
        (*link)->shown = false;
        *link = (*link)->next_shown;
    }
}

void dynmesh_recorder_set_frame(dynmesh_recorder *recorder, uint64_t frame, uint64_t completed) {
    if (recorder) {
        recorder->frame = frame;
        recorder->completed = completed;
    }
}

void dynmesh_recorder_draw(dynmesh_recorder *recorder) {
    for (size_t i = 0; recorder && i < 1U << DM_RECORDER_BUCKET_BITS; i++) {
        for (dm_recorded_copy *copy = recorder->shown[i]; copy; copy = copy->next_shown) {
            copy->drawn_in = copy->used_in = recorder->frame;
        }
    }
}

// ---- Faults -------------------------------------------------------------------------------------

dynmesh_status dynmesh_recorder_inject(dynmesh_recorder *recorder, dynmesh_event_type callback,
                                       uint32_t nth, dynmesh_status answer, dynmesh_error *error) {
    if (!recorder) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "recorder is NULL");
    }
    if (callback != DYNMESH_EVENT_CREATE && callback != DYNMESH_EVENT_WRITE) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "only a create or a write can fail");
    }
    if (nth && answer != DYNMESH_RETRY && answer != DYNMESH_HOST_FAILED &&
        answer != DYNMESH_DEVICE_LOST) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is not a fault that a host can answer",
                       dynmesh_status_name(answer));
    }
    recorder->faults[callback] = (dm_recorder_fault){nth, answer};
    return dm_succeed(error);
}

void dynmesh_recorder_lose_device(dynmesh_recorder *recorder) {
    if (!recorder) {
        return;
    }
    recorder->loss_unnoticed = true;
    for (size_t i = 0; i < recorder->slot_count; i++) {
        dm_recorded_copy *copy = recorder->slots[i].copy;
        if (copy) {
            copy->lost = true;
            recorder_spoil(copy);
        }
    }
}

dynmesh_status dynmesh_recorder_corrupt(dynmesh_recorder *recorder, void *handle,
                                        dynmesh_error *error) {
    dm_recorded_copy *copy = recorder ? recorder_find(recorder, handle) : NULL;
    if (!copy) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s",
                       recorder ? "the handle names no copy that exists" : "recorder is NULL");
    }
    recorder_spoil(copy);
    return dm_succeed(error);
}

// The fault that is due for this call, or DYNMESH_OK.
static dynmesh_status recorder_take_fault(dynmesh_recorder *recorder, dynmesh_event_type callback,
                                          dynmesh_error *error) {
    dm_recorder_fault *fault = &recorder->faults[callback];
    bool due = fault->countdown && --fault->countdown == 0;
    if (due && fault->answer == DYNMESH_DEVICE_LOST) {
        dynmesh_recorder_lose_device(recorder);
    }
    if (recorder->loss_unnoticed) {
        recorder->loss_unnoticed = false;
        return DM_FAIL(error, DYNMESH_DEVICE_LOST, "an injected fault");
    }
    return due ? DM_FAIL(error, fault->answer, "an injected fault") : DYNMESH_OK;
}

static dynmesh_status recorder_reject(dynmesh_recorder *recorder, const dynmesh_error *breach,
                                      dynmesh_error *error) {
    if (!recorder->violation.status) {
        recorder->violation = *breach;
    }
    return DM_FAIL_AT(error, DYNMESH_HOST_FAILED, breach->array, breach->element, "%s",
                      breach->message);
}

dynmesh_status dynmesh_recorder_violation(const dynmesh_recorder *recorder, dynmesh_error *error) {
    if (!recorder) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "recorder is NULL");
    }
    if (error) {
        *error = recorder->violation;
    }
    return recorder->violation.status ? recorder->violation.status : dm_succeed(error);
}

// ---- Callbacks ----------------------------------------------------------------------------------

static dynmesh_status recorder_on_create(void *user, const dynmesh_gpu_create_args *args,
                                         void **handle, dynmesh_error *error) {
    dynmesh_recorder *recorder = user;
    dynmesh_error breach;
    if (dynmesh__judge_create(recorder, args, &breach)) {
        return recorder_reject(recorder, &breach, error);
    }
    dynmesh_status fault = recorder_take_fault(recorder, DYNMESH_EVENT_CREATE, error);
    if (fault) {
        return fault;
    }
    bool has_room = recorder_reserve_events(recorder, 2) && recorder_reserve_slot(recorder);
    dm_recorded_copy *copy = has_room ? recorder_new_copy(recorder, args) : NULL;
    if (!copy) {
        return DM_FAIL(error, DYNMESH_HOST_FAILED, "the recorder is out of memory");
    }
    recorder->slots[recorder->slot_count++].copy = copy;
    recorder->live_copies++;
    *handle = (void *)(uintptr_t)recorder->slot_count; // NOLINT(performance-no-int-to-ptr)
    recorder->events[recorder->event_count++] = (dynmesh_event){
        .type = DYNMESH_EVENT_CREATE,
        .handle = *handle,
        .mirror_user = args->mirror_user,
        .size = copy->starts[DYNMESH_MAX_ARRAYS],
    };
    return DYNMESH_OK;
}

static dynmesh_status recorder_on_write(void *user, const dynmesh_gpu_write_args *args,
                                        dynmesh_error *error) {
    dynmesh_recorder *recorder = user;
    dm_recorded_copy *copy = recorder_find(recorder, args->handle);
    dynmesh_error breach;
    if (dynmesh__judge_write(recorder, copy, args, &breach)) {
        return recorder_reject(recorder, &breach, error);
    }
    dynmesh_status fault = recorder_take_fault(recorder, DYNMESH_EVENT_WRITE, error);
    if (fault == DYNMESH_HOST_FAILED) {
        copy->used_in = recorder->frame;
        recorder_spoil(copy);
    }
    if (fault) {
        return fault;
    }
    if (!recorder_reserve_events(recorder, args->range_count)) {
        return DM_FAIL(error, DYNMESH_RETRY, "the recorder is out of memory");
    }
    recorder->writes++;
    copy->written_in = copy->used_in = recorder->frame;
    for (uint32_t i = 0; i < args->range_count; i++) {
        const dynmesh_gpu_range *range = &args->ranges[i];
        copy->written_arrays |= 1U << range->array;
        memcpy(copy->bytes + copy->starts[range->array] + range->offset, range->data, range->size);
        recorder->events[recorder->event_count++] = (dynmesh_event){
            .type = DYNMESH_EVENT_WRITE,
            .handle = args->handle,
            .mirror_user = args->mirror_user,
            .size = range->size,
            .write = recorder->writes,
            .array = range->array,
            .first = range->first,
            .count = range->count,
        };
    }
    return DYNMESH_OK;
}

static void recorder_on_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    dynmesh_recorder *recorder = user;
    dm_recorded_copy *copy = recorder_find(recorder, args->handle);
    dynmesh_error breach;
    if (dynmesh__judge_destroy(recorder, copy, args->device_lost, &breach)) {
        (void)recorder_reject(recorder, &breach, NULL);
    }
    if (!copy) {
        return;
    }
    if (copy->shown) {
        recorder_hide(recorder, copy->shown_by);
    }
    recorder->loss_unnoticed = recorder->loss_unnoticed && !args->device_lost;
    recorder->events[recorder->event_count++] = (dynmesh_event){
        .type = DYNMESH_EVENT_DESTROY,
        .handle = args->handle,
        .mirror_user = args->mirror_user,
        .size = copy->starts[DYNMESH_MAX_ARRAYS],
        .device_lost = args->device_lost,
    };
    recorder->slots[(uintptr_t)args->handle - 1].copy = NULL;
    recorder->live_copies--;
    recorder_free_copy(recorder, copy);
}

static void recorder_on_show(void *user, const dynmesh_gpu_show_args *args) {
    dynmesh_recorder *recorder = user;
    recorder_hide(recorder, args->mirror_user);
    if (!args->drawable) {
        return;
    }
    dm_recorded_copy *copy = recorder_find(recorder, args->drawable->handle);
    dynmesh_error breach;
    if (dynmesh__judge_show(recorder, copy, args->drawable, &breach)) {
        (void)recorder_reject(recorder, &breach, NULL);
    } else if (!copy->shown) {
        dm_recorded_copy **bucket = recorder_bucket(recorder, args->mirror_user);
        copy->shown = true;
        copy->shown_by = args->mirror_user;
        copy->next_shown = *bucket;
        *bucket = copy;
    }
}

// ---- The recorder -------------------------------------------------------------------------------

dynmesh_status dynmesh_recorder_create(const dynmesh_recorder_desc *desc,
                                       dynmesh_recorder **recorder, dynmesh_error *error) {
    if (!recorder) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "recorder is NULL");
    }
    *recorder = NULL;
    const dynmesh_recorder_desc defaults = {0};
    desc = desc ? desc : &defaults;
    dynmesh_allocator allocator;
    if (DM_CHECK_RESERVED(desc, "dynmesh_recorder_desc", error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    *recorder = dm_allocate(&allocator, sizeof **recorder);
    if (!*recorder) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a recorder");
    }
    **recorder = (dynmesh_recorder){.allocator = allocator, .limits = desc->limits};
    return dm_succeed(error);
}

void dynmesh_recorder_destroy(dynmesh_recorder *recorder) {
    if (!recorder) {
        return;
    }
    for (size_t i = 0; i < recorder->slot_count; i++) {
        recorder_free_copy(recorder, recorder->slots[i].copy);
    }
    const dynmesh_allocator *allocator = &recorder->allocator;
    dm_free(allocator, recorder->slots, recorder->slot_capacity * sizeof *recorder->slots);
    dm_free(allocator, recorder->events, recorder->event_capacity * sizeof *recorder->events);
    dm_free(allocator, recorder, sizeof *recorder);
}

dynmesh_gpu_host dynmesh_recorder_host(dynmesh_recorder *recorder) {
    if (!recorder) {
        return (dynmesh_gpu_host){0};
    }
    return (dynmesh_gpu_host){
        .create = recorder_on_create,
        .write = recorder_on_write,
        .destroy = recorder_on_destroy,
        .show = recorder_on_show,
        .user = recorder,
        .limits = recorder->limits,
    };
}

dynmesh_status dynmesh_recorder_read(const dynmesh_recorder *recorder, void *handle, uint32_t array,
                                     size_t offset, size_t size, void *bytes,
                                     dynmesh_error *error) {
    if (!recorder || !bytes) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", recorder ? "bytes" : "recorder");
    }
    const dm_recorded_copy *copy = recorder_find(recorder, handle);
    if (!copy) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the handle names no copy that exists");
    }
    if (dynmesh__judge_bytes(copy, array, offset, size, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    memcpy(bytes, copy->bytes + copy->starts[array] + offset, size);
    return dm_succeed(error);
}

size_t dynmesh_recorder_event_count(const dynmesh_recorder *recorder) {
    return recorder ? recorder->event_count : 0;
}

const dynmesh_event *dynmesh_recorder_event(const dynmesh_recorder *recorder, size_t index) {
    return index < dynmesh_recorder_event_count(recorder) ? &recorder->events[index] : NULL;
}

void dynmesh_recorder_clear(dynmesh_recorder *recorder) {
    if (recorder) {
        recorder->event_count = 0;
    }
}
