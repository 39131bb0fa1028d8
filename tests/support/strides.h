// The conformance kit does not tell `read` the layout, so a test notes the strides of each copy as
// it is created.
#ifndef TESTS_SUPPORT_STRIDES_H
#define TESTS_SUPPORT_STRIDES_H

#include "test.h"

#include <dynmesh/gpu.h>

typedef struct noted_strides {
    struct {
        void *handle;
        uint32_t strides[DYNMESH_MAX_STREAMS];
    } copies[1024];
    size_t count;
} noted_strides;

// Calls the host's `create`, which must succeed.
static inline dynmesh_status create_and_note(noted_strides *noted, dynmesh_gpu_host host,
                                             const dynmesh_gpu_create_args *args, void **handle,
                                             dynmesh_error *error) {
    dynmesh_status status = host.create(host.user, args, handle, error);
    require(status == DYNMESH_OK && noted->count < COUNT_OF(noted->copies));
    noted->copies[noted->count].handle = *handle;
    memcpy(noted->copies[noted->count++].strides, args->layout->strides,
           sizeof args->layout->strides);
    return status;
}

// Of the newest copy with this handle.
static inline const uint32_t *strides_of(const noted_strides *noted, const void *handle) {
    size_t at = noted->count - 1;
    while (noted->copies[at].handle != handle) {
        at--;
    }
    return noted->copies[at].strides;
}

#endif
