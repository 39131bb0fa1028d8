// Timing and reporting, for every group of figures.
#ifndef TESTS_BENCH_HARNESS_H
#define TESTS_BENCH_HARNESS_H

#include <dynmesh/dynmesh.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

double bench_now_us(void);

// Sorts the times.
double bench_percentile(double *times, size_t count, size_t percent);

// One side of a comparison.
typedef struct bench_task {
    void (*run)(void *context);
    void *context;
    double us; // the result: the median time of one run, in microseconds
} bench_task;

// Times up to 4 tasks in alternating rounds, so that a change in the machine's load falls on all
// of them. Each round starts with untimed runs, which undo the others' effect on the caches.
void bench_race(bench_task *tasks, size_t count);

// One side of a comparison whose every run needs untimed work first, or is too slow for bench_race.
typedef struct bench_step {
    void (*prepare)(void *context); // may be NULL
    void (*run)(void *context);
    void *context;
    size_t runs;     // in each round
    double us;       // the median of the rounds' mean times, so occasional work is included
    double worst_us; // of any one run
} bench_step;

// Times each run by itself, in up to 25 alternating rounds after one that is not counted.
void bench_race_steps(bench_step *steps, size_t count, size_t rounds);

// Keeps the optimiser from dropping writes to `memory`, or assuming what it holds.
static inline void bench_keep(const void *memory) {
    __asm__ volatile("" : : "r"(memory) : "memory");
}

// Selects the figures whose names contain `filter`.
void bench_select(const char *filter);
bool bench_wanted(const char *name);

// Each prints one line, if the figure is selected.
PRINTF_LIKE(3, 4) void bench_report(const char *name, double value, const char *detail, ...);
void bench_skip(const char *name, const char *reason);
size_t bench_lines_printed(void);

// A wrong result makes its time meaningless, so these end the program.
PRINTF_LIKE(1, 2) __attribute__((noreturn)) void bench_fail(const char *message, ...);
#define bench_require(condition)                                                                   \
    ((condition) ? (void)0 : bench_fail("%s:%d: expected %s", __FILE__, __LINE__, #condition))
#define bench_ok(call) bench_check_status(call, #call)

static inline void bench_check_status(dynmesh_status status, const char *call) {
    if (status != DYNMESH_OK) {
        bench_fail("%s gave %s", call, dynmesh_status_name(status));
    }
}

// glibc adapts its thresholds to what has been freed so far. Left alone, a malloc baseline would
// pay for system calls or not, depending on which figures ran before it.
void bench_steady_malloc(void);

// Zeroed, never NULL, and given back with free. Page-aligned, so that a baseline's memcpy is never
// slowed by misalignment.
void *bench_allocate(size_t size);

// Counts from outside what an object allocates. For one thread. Start from zero. Like the default
// allocator, it aligns no more than it is asked to: blocks that each began a page would all compete
// for the same few cache lines.
typedef struct bench_heap {
    size_t allocations;
    size_t live_bytes, peak_bytes;
} bench_heap;

dynmesh_allocator bench_allocator(bench_heap *heap);

#endif
