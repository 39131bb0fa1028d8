// Wall time, which a world needs only while it is being destroyed.
#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include "state.h"

#ifdef _WIN32
#include "../base/win32.h"

uint64_t dynmesh__milliseconds(void) {
    return GetTickCount64();
}

void dynmesh__sleep_a_millisecond(void) {
    Sleep(1);
}
#else
#include <time.h>

uint64_t dynmesh__milliseconds(void) {
    struct timespec now = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000U + (uint64_t)now.tv_nsec / 1000000U;
}

void dynmesh__sleep_a_millisecond(void) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}
#endif
