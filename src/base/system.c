#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include "system.h"

#ifdef _WIN32
#include "win32.h"

static void step_aside(bool sleep) {
    Sleep(sleep ? 1 : 0);
}

uint64_t dynmesh__clock(void) {
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    return (uint64_t)now.QuadPart;
}

uint64_t dynmesh__milliseconds(void) {
    return GetTickCount64();
}

void dynmesh__sleep_a_millisecond(void) {
    Sleep(1);
}
#else
#include <sched.h>
#include <time.h>

static void step_aside(bool sleep) {
    if (sleep) {
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    } else {
        sched_yield();
    }
}

uint64_t dynmesh__clock(void) {
    struct timespec now = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t dynmesh__milliseconds(void) {
    return dynmesh__clock() / 1000000U;
}

void dynmesh__sleep_a_millisecond(void) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}
#endif

// Spins, then yields, then sleeps: under strict priorities only a sleep lets a lower-priority
// holder run.
void dynmesh__wait_for_lock(dm_lock *lock) {
    enum { SPINS = 1000, YIELDS = 50 };
    uint32_t tries = 0;
    while (dm_atomic_load(&lock->held) || dm_atomic_swap(&lock->held, 1)) {
        if (tries >= SPINS) {
            step_aside(tries == SPINS + YIELDS);
        }
        tries += tries < SPINS + YIELDS;
    }
}

void dynmesh__wait_for_flag(const dm_atomic *flag) {
    while (!dm_atomic_load(flag)) {
        step_aside(true);
    }
}
