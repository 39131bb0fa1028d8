// A recording GPU, for unit tests that have no graphics API.
//
// It keeps its copies in ordinary memory and logs every callback. It fails on cue, and refuses any
// call that breaks the contract of dynmesh_gpu_host. Calls on a recorder, and on the dynmesh_gpu
// that uses it, are made one at a time.
#ifndef DYNMESH_TESTING_H
#define DYNMESH_TESTING_H

#include "gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dynmesh_recorder dynmesh_recorder;

typedef struct dynmesh_recorder_desc {
    dynmesh_gpu_limits limits; // the ones that its host declares
    // If this fails, the create callback answers DYNMESH_HOST_FAILED, and write DYNMESH_RETRY.
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_recorder_desc;

// `desc` may be NULL, for the defaults.
DYNMESH_API dynmesh_status dynmesh_recorder_create(const dynmesh_recorder_desc *desc,
                                                   dynmesh_recorder **recorder,
                                                   dynmesh_error *error);

// Destroy the dynmesh_gpu that uses it first.
DYNMESH_API void dynmesh_recorder_destroy(dynmesh_recorder *recorder);

// The callbacks and limits for dynmesh_gpu_desc.host. No handle is ever given out twice.
DYNMESH_API dynmesh_gpu_host dynmesh_recorder_host(dynmesh_recorder *recorder);

// Copies `size` bytes, from `offset` in one array of a copy, to `bytes`. What no write has reached
// holds junk. A handle that was destroyed, or a range outside the array, is DYNMESH_BAD_ARGUMENT.
DYNMESH_API dynmesh_status dynmesh_recorder_read(const dynmesh_recorder *recorder, void *handle,
                                                 uint32_t array, size_t offset, size_t size,
                                                 void *bytes, dynmesh_error *error);

typedef enum dynmesh_event_type {
    DYNMESH_EVENT_CREATE = 0,
    DYNMESH_EVENT_WRITE = 1, // one for each range
    DYNMESH_EVENT_DESTROY = 2,
    DYNMESH_EVENT_TYPE_FORCE_32 = 0x7FFFFFFF,
} dynmesh_event_type;

// A create, write or destroy that succeeded. Only dynmesh makes these.
typedef struct dynmesh_event {
    dynmesh_event_type type;
    void *handle;
    void *mirror_user;
    size_t size; // bytes in the range, or in the whole copy
    // Writes only:
    uint64_t write; // which write callback brought the range, from 1 when the recorder was created
    uint32_t array;
    uint32_t first; // in elements
    uint32_t count;
    // Destroys only:
    bool device_lost;
} dynmesh_event;

DYNMESH_API size_t dynmesh_recorder_event_count(const dynmesh_recorder *recorder);

// The event at `index`, oldest first, or NULL past the last. Valid until the next callback or
// dynmesh_recorder_clear.
DYNMESH_API const dynmesh_event *dynmesh_recorder_event(const dynmesh_recorder *recorder,
                                                        size_t index);

// Empties the log, which otherwise only grows. The copies stay.
DYNMESH_API void dynmesh_recorder_clear(dynmesh_recorder *recorder);

// DYNMESH_OK, or DYNMESH_BAD_ARGUMENT and what was wrong with the first callback that broke the
// contract or the declared limits. Such a create or write touches nothing, and answers
// DYNMESH_HOST_FAILED.
DYNMESH_API dynmesh_status dynmesh_recorder_violation(const dynmesh_recorder *recorder,
                                                      dynmesh_error *error);

// Says that `frame` is being recorded, and that all up to `completed` have finished. Call it before
// dynmesh_gpu_begin_frame, and with the two equal for an idle device, as dynmesh_gpu_destroy needs.
// A recorder that is never told has no frames in flight, and under one_write_per_frame lets each
// copy be written only once.
DYNMESH_API void dynmesh_recorder_set_frame(dynmesh_recorder *recorder, uint64_t frame,
                                            uint64_t completed);

// Draws, in the frame being recorded, the copy that `show` last named for each `mirror_user`. Those
// copies are busy until the frame completes. Give each mirror its own `user` to have all checked.
DYNMESH_API void dynmesh_recorder_draw(dynmesh_recorder *recorder);

// Makes the nth create or write from now, counting from 1, give this answer: DYNMESH_RETRY,
// DYNMESH_HOST_FAILED (a write fills its copy with junk) or DYNMESH_DEVICE_LOST. Each of the two
// callbacks has one fault waiting at most, which this replaces. An `nth` of 0 cancels it.
DYNMESH_API dynmesh_status dynmesh_recorder_inject(dynmesh_recorder *recorder,
                                                   dynmesh_event_type callback, uint32_t nth,
                                                   dynmesh_status answer, dynmesh_error *error);

// Fills every copy with junk. The next create or write answers DYNMESH_DEVICE_LOST, unless a
// destroy has said so first. From then on the old copies may only be destroyed, and new ones work.
DYNMESH_API void dynmesh_recorder_lose_device(dynmesh_recorder *recorder);

// Fills one copy with junk, as a late failure does: pass it on with dynmesh_gpu_report_failure.
DYNMESH_API dynmesh_status dynmesh_recorder_corrupt(dynmesh_recorder *recorder, void *handle,
                                                    dynmesh_error *error);

// ---- The conformance kit -----------------------------------------------------------------------

typedef struct dynmesh_conformance_desc {
    dynmesh_gpu_host host; // the one under test, with its limits
    // Reads `size` bytes from the start of one array of a copy, as a draw in the last frame that
    // was submitted would see them. Both are multiples of 4. Called only between frames.
    dynmesh_status (*read)(void *user, void *handle, uint32_t array, size_t size, void *bytes,
                           dynmesh_error *error);
    // For a host that records its uploads: either may be NULL. Callbacks to create and write come
    // between the two. Frames count from 1, and end_frame returns once its frame has completed.
    dynmesh_status (*begin_frame)(void *user, uint64_t frame, dynmesh_error *error);
    dynmesh_status (*end_frame)(void *user, uint64_t frame, dynmesh_error *error);
    void *user; // for those three
    dynmesh_allocator allocator;
    uint64_t reserved[4];
} dynmesh_conformance_desc;

// Drives a host through everything that an uploader may ask of it within its limits, and reads the
// results back. If it breaks a rule, returns DYNMESH_HOST_FAILED with a message that begins with
// the rule's name, such as "rule partial-write:", and says what was seen. Destroys what it creates,
// between frames. `mirror_user` is NULL. The limits must allow 16 vertices and 512 bytes.
// docs/hosts.md lists the rules, and which of them each limit excuses.
DYNMESH_API dynmesh_status dynmesh_conformance_check(const dynmesh_conformance_desc *desc,
                                                     dynmesh_error *error);

#ifdef __cplusplus
}
#endif

#endif
