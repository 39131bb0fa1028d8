#include "pool.h"

#if !DM_HAS_THREADS
dm_thread_pool *dynmesh__pool_create(const dynmesh_allocator *allocator, uint32_t thread_count) {
    (void)allocator, (void)thread_count;
    return NULL;
}

void dynmesh__pool_destroy(const dynmesh_allocator *allocator, dm_thread_pool *pool) {
    (void)allocator, (void)pool;
}

void dynmesh__pool_add(dm_thread_pool *pool, dm_task *task, bool urgent) {
    (void)pool, (void)urgent;
    task->run(task);
}
#else

#ifdef _WIN32
#include "win32.h"

typedef HANDLE dm_thread;
typedef SRWLOCK dm_mutex;
typedef CONDITION_VARIABLE dm_signal;
#define DM_THREAD_RESULT DWORD WINAPI
#define dm_mutex_init(mutex) (InitializeSRWLock(mutex), true)
#define dm_mutex_end(mutex) ((void)0)
#define dm_mutex_take AcquireSRWLockExclusive
#define dm_mutex_give ReleaseSRWLockExclusive
#define dm_signal_init(signal) (InitializeConditionVariable(signal), true)
#define dm_signal_end(signal) ((void)0)
#define dm_signal_wait(signal, mutex) SleepConditionVariableSRW(signal, mutex, INFINITE, 0)
#define dm_signal_one WakeConditionVariable
#define dm_signal_all WakeAllConditionVariable
#define dm_thread_start(thread, run, with)                                                         \
    ((*(thread) = CreateThread(NULL, 0, run, with, 0, NULL)) != NULL)
#define dm_thread_join(thread) (WaitForSingleObject(thread, INFINITE), CloseHandle(thread))
#else
#include <pthread.h>

typedef pthread_mutex_t dm_mutex;
typedef pthread_cond_t dm_signal;
#define DM_THREAD_RESULT void *
#define dm_mutex_init(mutex) (pthread_mutex_init(mutex, NULL) == 0)
#define dm_mutex_end pthread_mutex_destroy
#define dm_mutex_take pthread_mutex_lock
#define dm_mutex_give pthread_mutex_unlock
#define dm_signal_init(signal) (pthread_cond_init(signal, NULL) == 0)
#define dm_signal_end pthread_cond_destroy
#define dm_signal_wait pthread_cond_wait
#define dm_signal_one pthread_cond_signal
#define dm_signal_all pthread_cond_broadcast

#ifdef __EMSCRIPTEN__
#include "system.h"

#include <stdlib.h>

// When Emscripten has no idle worker, a new thread starts only after the program has returned to
// its event loop, so waiting for it would never end. The thread and its joiner therefore race to
// claim this ticket. If the joiner wins it does not wait, and the thread only frees the ticket.
// That may be after the world and its allocator have gone, so the ticket comes from malloc.
typedef struct dm_ticket {
    dm_atomic claimed;
    pthread_t handle;
    void *(*run)(void *with);
    void *with;
} * dm_thread;

static void *pool_redeem_ticket(void *argument) {
    struct dm_ticket *ticket = argument;
    if (dm_atomic_swap(&ticket->claimed, 1)) {
        free(ticket);
        return NULL;
    }
    return ticket->run(ticket->with);
}

static bool dm_thread_start(dm_thread *thread, void *(*run)(void *with), void *with) {
    struct dm_ticket *ticket = malloc(sizeof *ticket);
    if (!ticket) {
        return false;
    }
    *ticket = (struct dm_ticket){.run = run, .with = with};
    if (pthread_create(&ticket->handle, NULL, pool_redeem_ticket, ticket) != 0) {
        free(ticket);
        return false;
    }
    *thread = ticket;
    return true;
}

static void dm_thread_join(dm_thread ticket) {
    pthread_t handle = ticket->handle;
    if (dm_atomic_swap(&ticket->claimed, 1)) {
        pthread_join(handle, NULL);
        free(ticket);
    } else {
        pthread_detach(handle);
    }
}
#else
typedef pthread_t dm_thread;
#define dm_thread_start(thread, run, with) (pthread_create(thread, NULL, run, with) == 0)
#define dm_thread_join(thread) pthread_join(thread, NULL)
#endif
#endif

struct dm_thread_pool {
    dm_mutex mutex;
    dm_signal changed;
    dm_task *first, *last;
    bool closing;
    uint32_t thread_count;
    dm_thread threads[DM_MAX_THREADS];
};

// NULL once the pool is closing and has none left.
static dm_task *pool_next_task(dm_thread_pool *pool) {
    dm_mutex_take(&pool->mutex);
    while (!pool->first && !pool->closing) {
        dm_signal_wait(&pool->changed, &pool->mutex);
    }
    dm_task *task = pool->first;
    pool->first = task ? task->next : NULL;
    dm_mutex_give(&pool->mutex);
    return task;
}

static DM_THREAD_RESULT pool_work(void *pool) {
    for (dm_task *task = pool_next_task(pool); task; task = pool_next_task(pool)) {
        task->run(task);
    }
    return 0;
}

dm_thread_pool *dynmesh__pool_create(const dynmesh_allocator *allocator, uint32_t thread_count) {
    dm_thread_pool *pool = dm_allocate(allocator, sizeof *pool);
    if (!pool) {
        return NULL;
    }
    *pool = (dm_thread_pool){.closing = false};
    bool has_mutex = dm_mutex_init(&pool->mutex);
    if (!has_mutex || !dm_signal_init(&pool->changed)) {
        if (has_mutex) {
            dm_mutex_end(&pool->mutex);
        }
        dm_free(allocator, pool, sizeof *pool);
        return NULL;
    }
    for (; pool->thread_count < thread_count; pool->thread_count++) {
        if (!dm_thread_start(&pool->threads[pool->thread_count], pool_work, pool)) {
            dynmesh__pool_destroy(allocator, pool);
            return NULL;
        }
    }
    return pool;
}

void dynmesh__pool_destroy(const dynmesh_allocator *allocator, dm_thread_pool *pool) {
    if (!pool) {
        return;
    }
    dm_mutex_take(&pool->mutex);
    pool->closing = true;
    dm_signal_all(&pool->changed);
    dm_mutex_give(&pool->mutex);
    for (uint32_t i = 0; i < pool->thread_count; i++) {
        dm_thread_join(pool->threads[i]);
    }
    (void)pool_work(pool); // tasks remain if no thread ever started
    dm_signal_end(&pool->changed);
    dm_mutex_end(&pool->mutex);
    dm_free(allocator, pool, sizeof *pool);
}

void dynmesh__pool_add(dm_thread_pool *pool, dm_task *task, bool urgent) {
    dm_mutex_take(&pool->mutex);
    task->next = urgent ? pool->first : NULL;
    *(urgent || !pool->first ? &pool->first : &pool->last->next) = task;
    pool->last = task->next ? pool->last : task;
    dm_signal_one(&pool->changed);
    dm_mutex_give(&pool->mutex);
}
#endif
