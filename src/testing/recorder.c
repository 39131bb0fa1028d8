// The recording GPU.
#include "../../include/dynmesh/testing.h"
#include "../base/error.h"
#include "../base/memory.h"

#include <string.h>

#define DM_RECORDER_JUNK 0xFF // NaN as a float, and out of range as an index

typedef struct dm_recorded_copy {
    size_t starts[DYNMESH_MAX_ARRAYS + 1]; // of each array in `bytes`, then the total
    unsigned char bytes[];
} dm_recorded_copy;

typedef struct dm_recorder_slot {
    dm_recorded_copy *copy; // NULL once destroyed
} dm_recorder_slot;

struct dynmesh_recorder {
    dynmesh_allocator allocator;
    dynmesh_gpu_limits limits;
    // A handle is a slot's number plus 1. Slots are not reused, so a dead handle is recognised.
    dm_recorder_slot *slots;
    size_t slot_count;
    size_t slot_capacity;
    size_t live_copies;
    dynmesh_event *events;
    size_t event_count;
    size_t event_capacity;
    uint64_t writes;
};

static dm_recorded_copy *recorder_find(const dynmesh_recorder *recorder, const void *handle) {
    uintptr_t slot = (uintptr_t)handle - 1;
    return slot < recorder->slot_count ? recorder->slots[slot].copy : NULL;
}

static dynmesh_status recorder_check_range(const dm_recorded_copy *copy, uint32_t array,
                                           size_t offset, size_t size, dynmesh_error *error) {
    if (!copy) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the handle names no copy that exists");
    }
    size_t room = array < DYNMESH_MAX_ARRAYS ? copy->starts[array + 1] - copy->starts[array] : 0;
    if (room == 0 || offset > room || size > room - offset) {
        return DM_FAIL_AT(error, DYNMESH_BAD_ARGUMENT, array, DYNMESH_NONE,
                          "%zu bytes at %zu are outside the %zu of array %u", size, offset, room,
                          array);
    }
    return DYNMESH_OK;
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

static dm_recorded_copy *recorder_new_copy(const dynmesh_recorder *recorder, const size_t *sizes) {
    size_t starts[DYNMESH_MAX_ARRAYS + 1] = {0};
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        if (sizes[array] > SIZE_MAX / 2 - starts[array]) {
            return NULL;
        }
        starts[array + 1] = starts[array] + sizes[array];
    }
    size_t size = starts[DYNMESH_MAX_ARRAYS];
    dm_recorded_copy *copy = dm_allocate(&recorder->allocator, sizeof *copy + size);
    if (copy) {
        memcpy(copy->starts, starts, sizeof starts);
        memset(copy->bytes, DM_RECORDER_JUNK, size);
    }
    return copy;
}

static void recorder_free_copy(const dynmesh_recorder *recorder, dm_recorded_copy *copy) {
    if (copy) {
        dm_free(&recorder->allocator, copy, sizeof *copy + copy->starts[DYNMESH_MAX_ARRAYS]);
    }
}

static dynmesh_status recorder_on_create(void *user, const dynmesh_gpu_create_args *args,
                                         void **handle, dynmesh_error *error) {
    dynmesh_recorder *recorder = user;
    bool has_room = recorder_reserve_events(recorder, 2) && recorder_reserve_slot(recorder);
    dm_recorded_copy *copy = has_room ? recorder_new_copy(recorder, args->sizes) : NULL;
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
    if (!recorder_reserve_events(recorder, args->range_count)) {
        return DM_FAIL(error, DYNMESH_RETRY, "the recorder is out of memory");
    }
    recorder->writes++;
    for (uint32_t i = 0; i < args->range_count; i++) {
        const dynmesh_gpu_range *range = &args->ranges[i];
        if (recorder_check_range(copy, range->array, range->offset, range->size, error)) {
            return DYNMESH_HOST_FAILED;
        }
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
    if (!copy) {
        return;
    }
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
    if (recorder_check_range(copy, array, offset, size, error)) {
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
