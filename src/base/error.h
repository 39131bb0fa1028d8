// Filling in a dynmesh_error. Every function here accepts a NULL `error`.
#ifndef DYNMESH_BASE_ERROR_H
#define DYNMESH_BASE_ERROR_H

#include "../../include/dynmesh/dynmesh.h"

#if defined(__MINGW32__) && !defined(__clang__)
#define DM_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#elif defined(__GNUC__)
#define DM_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define DM_PRINTF(string, first)
#endif

void dynmesh__report(dynmesh_error *error, dynmesh_status status, uint32_t array, uint32_t element,
                     const char *format, ...) DM_PRINTF(5, 6);

// These evaluate to `status`. As macros, they let analyzers see that a failure is not DYNMESH_OK.
#define DM_FAIL_AT(error, status, array, element, ...)                                             \
    (dynmesh__report(error, status, array, element, __VA_ARGS__), (status))
#define DM_FAIL(error, status, ...)                                                                \
    DM_FAIL_AT(error, status, DYNMESH_NONE, DYNMESH_NONE, __VA_ARGS__)

static inline dynmesh_status dm_succeed(dynmesh_error *error) {
    if (error) {
        error->status = DYNMESH_OK;
        error->array = error->element = error->item = DYNMESH_NONE;
        error->message[0] = '\0';
    }
    return DYNMESH_OK;
}

// Refuses a struct whose reserved space is in use: it is uninitialised, or from a later release.
dynmesh_status dynmesh__check_reserved(const void *reserved, size_t size, const char *struct_name,
                                       dynmesh_error *error);

#define DM_CHECK_RESERVED(pointer, struct_name, error)                                             \
    dynmesh__check_reserved((pointer)->reserved, sizeof((pointer)->reserved), struct_name, error)

#endif
