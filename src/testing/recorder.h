// What the recording GPU holds.
#ifndef DYNMESH_TESTING_RECORDER_H
#define DYNMESH_TESTING_RECORDER_H

#include "../../include/dynmesh/testing.h"
#include "../base/error.h"
#include "../base/shape.h"

#define DM_RECORDER_BUCKET_BITS 8U

typedef struct dm_recorded_copy {
    size_t starts[DYNMESH_MAX_ARRAYS + 1]; // of each array in `bytes`, then the total
    uint32_t element_sizes[DYNMESH_MAX_ARRAYS];
    uint32_t vertex_capacity, index_capacity;
    uint32_t written_arrays; // a bit for each
    uint64_t drawn_in;       // the last frame that drew it
    uint64_t used_in;        // the last that created, wrote or drew it
    uint64_t written_in;     // the last that wrote it, if any array has been written
    bool lost;
    bool shown;
    void *shown_by; // a mirror_user
    struct dm_recorded_copy *next_shown;
    unsigned char bytes[];
} dm_recorded_copy;

typedef struct dm_recorder_slot {
    dm_recorded_copy *copy; // NULL once destroyed
} dm_recorder_slot;

typedef struct dm_recorder_fault {
    uint32_t countdown; // 0 if none is due
    dynmesh_status answer;
} dm_recorder_fault;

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
    uint64_t frame, completed;
    dm_recorded_copy *shown[1U << DM_RECORDER_BUCKET_BITS]; // chained, by a hash of `shown_by`
    dm_recorder_fault faults[2];                            // for create and write
    bool loss_unnoticed; // the device is lost, and the caller has had no way to know
    dynmesh_error violation;
};

static inline size_t dm_recorded_size(const dm_recorded_copy *copy, uint32_t array) {
    return array < DYNMESH_MAX_ARRAYS ? copy->starts[array + 1] - copy->starts[array] : 0;
}

// ---- recorder_rules.c ----
//
// Each returns DYNMESH_BAD_ARGUMENT for a call that breaks the contract. `copy` is the one that the
// call's handle names, or NULL.

dynmesh_status dynmesh__judge_create(const dynmesh_recorder *recorder,
                                     const dynmesh_gpu_create_args *args, dynmesh_error *error);
dynmesh_status dynmesh__judge_write(const dynmesh_recorder *recorder, const dm_recorded_copy *copy,
                                    const dynmesh_gpu_write_args *args, dynmesh_error *error);
dynmesh_status dynmesh__judge_destroy(const dynmesh_recorder *recorder,
                                      const dm_recorded_copy *copy, bool device_lost,
                                      dynmesh_error *error);
dynmesh_status dynmesh__judge_show(const dynmesh_recorder *recorder, const dm_recorded_copy *copy,
                                   const dynmesh_drawable *drawable, dynmesh_error *error);
dynmesh_status dynmesh__judge_bytes(const dm_recorded_copy *copy, uint32_t array, size_t offset,
                                    size_t size, dynmesh_error *error);

#endif
