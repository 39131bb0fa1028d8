// A few threads that run tasks from one queue.
#ifndef DYNMESH_BASE_POOL_H
#define DYNMESH_BASE_POOL_H

#include "memory.h"

#define DM_MAX_THREADS 64U

// WebAssembly has threads only if it is compiled with -pthread.
#if defined(DYNMESH_NO_THREADS) ||                                                                 \
    (defined(__wasm__) && !defined(__EMSCRIPTEN_PTHREADS__) && !defined(_REENTRANT))
#define DM_HAS_THREADS 0
#else
#define DM_HAS_THREADS 1
#endif

typedef struct dm_task {
    struct dm_task *next;
    void (*run)(struct dm_task *task);
} dm_task;

typedef struct dm_thread_pool dm_thread_pool;

// NULL if there is no memory, or a thread cannot start, as none can without DM_HAS_THREADS.
dm_thread_pool *dynmesh__pool_create(const dynmesh_allocator *allocator, uint32_t thread_count);

// Runs the tasks that remain first. Accepts NULL.
void dynmesh__pool_destroy(const dynmesh_allocator *allocator, dm_thread_pool *pool);

// An urgent task goes to the front.
void dynmesh__pool_add(dm_thread_pool *pool, dm_task *task, bool urgent);

#endif
