#include "error.h"

#include <stdarg.h>
#include <stdio.h>

void dynmesh__report(dynmesh_error *error, dynmesh_status status, uint32_t array, uint32_t element,
                     const char *format, ...) {
    if (!error) {
        return;
    }
    error->status = status;
    error->array = array;
    error->element = element;
    error->item = DYNMESH_NONE;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

dynmesh_status dynmesh__check_reserved(const void *reserved, size_t size, const char *struct_name,
                                       dynmesh_error *error) {
    const unsigned char *bytes = reserved;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i]) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                           "%s.reserved is not zero: zero the struct before filling it, or link "
                           "the release of dynmesh that the program was compiled with",
                           struct_name);
        }
    }
    return DYNMESH_OK;
}

#define DM_NAME(status)                                                                            \
    case status:                                                                                   \
        return #status

const char *dynmesh_status_name(dynmesh_status status) {
    switch (status) {
        DM_NAME(DYNMESH_OK);
        DM_NAME(DYNMESH_BAD_ARGUMENT);
        DM_NAME(DYNMESH_BAD_LAYOUT);
        DM_NAME(DYNMESH_BAD_POSITION);
        DM_NAME(DYNMESH_BAD_INDEX);
        DM_NAME(DYNMESH_BAD_COUNT);
        DM_NAME(DYNMESH_BAD_SUBMESH);
        DM_NAME(DYNMESH_STRAY_WRITE);
        DM_NAME(DYNMESH_TOO_LARGE);
        DM_NAME(DYNMESH_OUT_OF_MEMORY);
        DM_NAME(DYNMESH_BUSY);
        DM_NAME(DYNMESH_STALE);
        DM_NAME(DYNMESH_CLOSED);
        DM_NAME(DYNMESH_RETRY);
        DM_NAME(DYNMESH_HOST_FAILED);
        DM_NAME(DYNMESH_DEVICE_LOST);
        DM_NAME(DYNMESH_PENDING);
        DM_NAME(DYNMESH_NEEDS_DATA);
        DM_NAME(DYNMESH_TRUNCATED);
        DM_NAME(DYNMESH_DAMAGED);
        DM_NAME(DYNMESH_NEWER_FORMAT);
        DM_NAME(DYNMESH_NEEDS_FULL);
        DM_NAME(DYNMESH_NEEDS_REBUILD);
        DM_NAME(DYNMESH_NO_STEP);
        DM_NAME(DYNMESH_DECLINED);
    case DYNMESH_STATUS_FORCE_32:
        break;
    }
    return "unknown status";
}
