// All that depends on the platform: atomics, a lock and a clock. The atomics are private because
// MSVC hides C11's behind a flag.
#ifndef DYNMESH_BASE_SYSTEM_H
#define DYNMESH_BASE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

// Loads acquire, stores release, and the rest do both. Adding returns the new value.
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

typedef struct dm_atomic {
    volatile long value;
} dm_atomic;

typedef struct dm_atomic64 {
    volatile uint64_t value;
} dm_atomic64;

static inline int32_t dm_atomic_add(dm_atomic *atomic, int32_t amount) {
    return _InterlockedExchangeAdd(&atomic->value, amount) + amount;
}

static inline int32_t dm_atomic_swap(dm_atomic *atomic, int32_t value) {
    return _InterlockedExchange(&atomic->value, value);
}

// x86 keeps plain loads and stores in this order, so only the compiler has to be held back. ARM64EC
// defines _M_X64 too, but runs on Arm.
#if defined(_M_IX86) || (defined(_M_X64) && !defined(_M_ARM64EC))
static inline int32_t dm_atomic_load(const dm_atomic *atomic) {
    long value = atomic->value;
    _ReadWriteBarrier();
    return value;
}

static inline void dm_atomic_store(dm_atomic *atomic, int32_t value) {
    _ReadWriteBarrier();
    atomic->value = value;
}
#else
static inline int32_t dm_atomic_load(const dm_atomic *atomic) {
    return _InterlockedOr((volatile long *)&atomic->value, 0);
}

static inline void dm_atomic_store(dm_atomic *atomic, int32_t value) {
    (void)_InterlockedExchange(&atomic->value, value);
}
#endif

static inline uint64_t dm_atomic64_load(const dm_atomic64 *atomic) {
#if defined(_M_X64) && !defined(_M_ARM64EC)
    uint64_t value = atomic->value;
    _ReadWriteBarrier();
    return value;
#else
    return (uint64_t)_InterlockedCompareExchange64((volatile __int64 *)&atomic->value, 0, 0);
#endif
}

static inline void dm_atomic64_store(dm_atomic64 *atomic, uint64_t value) {
    volatile __int64 *target = (volatile __int64 *)&atomic->value;
    __int64 seen;
    do {
        seen = (__int64)dm_atomic64_load(atomic);
    } while (_InterlockedCompareExchange64(target, (__int64)value, seen) != seen);
}
#else
typedef struct dm_atomic {
    int32_t value;
} dm_atomic;

typedef struct dm_atomic64 {
    _Alignas(8) uint64_t value;
} dm_atomic64;

static inline int32_t dm_atomic_add(dm_atomic *atomic, int32_t amount) {
    return __atomic_add_fetch(&atomic->value, amount, __ATOMIC_ACQ_REL);
}

static inline int32_t dm_atomic_swap(dm_atomic *atomic, int32_t value) {
    return __atomic_exchange_n(&atomic->value, value, __ATOMIC_ACQ_REL);
}

static inline int32_t dm_atomic_load(const dm_atomic *atomic) {
    return __atomic_load_n(&atomic->value, __ATOMIC_ACQUIRE);
}

static inline void dm_atomic_store(dm_atomic *atomic, int32_t value) {
    __atomic_store_n(&atomic->value, value, __ATOMIC_RELEASE);
}

static inline uint64_t dm_atomic64_load(const dm_atomic64 *atomic) {
    return __atomic_load_n(&atomic->value, __ATOMIC_ACQUIRE);
}

static inline void dm_atomic64_store(dm_atomic64 *atomic, uint64_t value) {
    __atomic_store_n(&atomic->value, value, __ATOMIC_RELEASE);
}
#endif

// A lock for a few pointer moves at a time. Zero is unlocked, so making one cannot fail.
typedef struct dm_lock {
    dm_atomic held;
} dm_lock;

void dynmesh__wait_for_lock(dm_lock *lock);

static inline void dm_lock_take(dm_lock *lock) {
    if (dm_atomic_swap(&lock->held, 1)) {
        dynmesh__wait_for_lock(lock);
    }
}

static inline void dm_lock_give(dm_lock *lock) {
    dm_atomic_store(&lock->held, 0);
}

// Returns once another thread has set the flag.
void dynmesh__wait_for_flag(const dm_atomic *flag);

// The finest monotonic clock, in its own units.
uint64_t dynmesh__clock(void);

// Monotonic too, for time-outs.
uint64_t dynmesh__milliseconds(void);
void dynmesh__sleep_a_millisecond(void);

#endif
