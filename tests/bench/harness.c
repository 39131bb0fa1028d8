#define _POSIX_C_SOURCE 200809L

#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#define MAX_TASKS 4
#define ROUNDS 25
// Long enough to hide the clock, and short enough that most rounds are not preempted.
#define ROUND_US 1000.0
// A mesh alternates between two copies, so runs come in pairs.
#define MIN_RUNS 2

static const char *selection = "";
static size_t lines_printed;

double bench_now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double time_runs(const bench_task *task, size_t runs) {
    double start = bench_now_us();
    for (size_t i = 0; i < runs; i++) {
        task->run(task->context);
        bench_keep(task->context);
    }
    return bench_now_us() - start;
}

static size_t runs_per_round(const bench_task *task) {
    size_t runs = MIN_RUNS;
    for (int slow = 0; slow < 2;) { // twice running, because one may be a first touch of memory
        if (time_runs(task, runs) >= ROUND_US) {
            slow++;
        } else {
            slow = 0;
            runs *= 2;
        }
    }
    return runs;
}

static int compare_times(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

double bench_percentile(double *times, size_t count, size_t percent) {
    bench_require(count > 0 && percent < 100);
    qsort(times, count, sizeof *times, compare_times);
    return times[count * percent / 100];
}

void bench_race(bench_task *tasks, size_t count) {
    bench_require(count <= MAX_TASKS);
    size_t runs[MAX_TASKS];
    double times[MAX_TASKS][ROUNDS];
    for (size_t t = 0; t < count; t++) {
        runs[t] = runs_per_round(&tasks[t]);
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t t = 0; t < count; t++) {
            time_runs(&tasks[t], MIN_RUNS);
            times[t][round] = time_runs(&tasks[t], runs[t]) / (double)runs[t];
        }
    }
    for (size_t t = 0; t < count; t++) {
        tasks[t].us = bench_percentile(times[t], ROUNDS, 50);
    }
}

static double time_step(bench_step *step) {
    double total = 0;
    for (size_t i = 0; i < step->runs; i++) {
        if (step->prepare) {
            step->prepare(step->context);
        }
        double us = time_runs(&(bench_task){step->run, step->context, 0}, 1);
        step->worst_us = us > step->worst_us ? us : step->worst_us;
        total += us;
    }
    return total / (double)step->runs;
}

void bench_race_steps(bench_step *steps, size_t count, size_t rounds) {
    bench_require(count <= MAX_TASKS && rounds > 0 && rounds <= ROUNDS);
    double times[MAX_TASKS][ROUNDS];
    for (size_t s = 0; s < count; s++) {
        time_step(&steps[s]);
        steps[s].worst_us = 0;
    }
    for (size_t round = 0; round < rounds; round++) {
        for (size_t s = 0; s < count; s++) {
            times[s][round] = time_step(&steps[s]);
        }
    }
    for (size_t s = 0; s < count; s++) {
        steps[s].us = bench_percentile(times[s], rounds, 50);
    }
}

void bench_select(const char *filter) {
    selection = filter;
}

bool bench_wanted(const char *name) {
    return strstr(name, selection) != NULL;
}

void bench_report(const char *name, double value, const char *detail, ...) {
    if (!bench_wanted(name)) {
        return;
    }
    printf("%s %.*f  ", name, value >= 100 || value == 0 ? 0 : 3, value);
    va_list arguments;
    va_start(arguments, detail);
    vprintf(detail, arguments);
    va_end(arguments);
    printf("\n");
    fflush(stdout);
    lines_printed++;
}

void bench_skip(const char *name, const char *reason) {
    if (bench_wanted(name)) {
        printf("%s skipped  %s\n", name, reason);
        lines_printed++;
    }
}

size_t bench_lines_printed(void) {
    return lines_printed;
}

void bench_fail(const char *message, ...) {
    fprintf(stderr, "dynmesh-bench: ");
    va_list arguments;
    va_start(arguments, message);
    vfprintf(stderr, message, arguments);
    va_end(arguments);
    fprintf(stderr, "\n");
    exit(EXIT_FAILURE);
}

void bench_steady_malloc(void) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

void *bench_allocate(size_t size) {
    void *memory = NULL;
    if (posix_memalign(&memory, 4096, size) != 0) {
        bench_fail("no memory for %zu bytes", size);
    }
    return memset(memory, 0, size);
}

static void *count_allocate(void *user, size_t size, size_t alignment) {
    bench_heap *heap = user;
    void *memory = NULL;
    bench_require(!posix_memalign(&memory, alignment < 16 ? 16 : alignment, size));
    heap->allocations++;
    heap->live_bytes += size;
    heap->peak_bytes = heap->live_bytes > heap->peak_bytes ? heap->live_bytes : heap->peak_bytes;
    return memory;
}

static void count_deallocate(void *user, void *memory, size_t size) {
    bench_heap *heap = user;
    heap->live_bytes -= size;
    free(memory);
}

dynmesh_allocator bench_allocator(bench_heap *heap) {
    return (dynmesh_allocator){count_allocate, count_deallocate, heap};
}
