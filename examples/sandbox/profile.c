#include "profile.h"

#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double profile_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void profile_charge(profile *self, profile_part part, double *start) {
    double now = profile_clock();
    self->spent[part] += now - *start;
    *start = now;
}

void profile_begin_frame(profile *self) {
    memset(self->spent, 0, sizeof self->spent);
    self->began = profile_clock();
}

void profile_end_frame(profile *self) {
    profile_charge(self, PART_FRAME, &self->began);
    buffer_append(&self->frames, self->spent, sizeof self->spent);
}

static int compare(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

typedef struct figures {
    double median, mean, worst; // in milliseconds
} figures;

static figures summarize(const profile *self, size_t part, size_t count) {
    double *times = allocate(count, sizeof *times);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(&times[i], self->frames.bytes + (i * PART_COUNT + part) * sizeof *times,
               sizeof *times);
        total += times[i];
    }
    qsort(times, count, sizeof *times, compare);
    figures result = {1e3 * times[count / 2], 1e3 * total / (double)count, 1e3 * times[count - 1]};
    free(times);
    return result;
}

// Most frames have no edit, so the medians alone would flatter.
void profile_print(const profile *self) {
    static const char *const names[PART_COUNT] = {
        "frame", "terrain and flush", "commands", "props", "cursor and walker",
    };
    size_t count = self->frames.size / sizeof self->spent;
    if (count == 0) {
        return;
    }
    figures frame = summarize(self, PART_FRAME, count);
    printf("%-18s %9s %8s %9s %8s %9s\n", "milliseconds", "median", "share", "mean", "share",
           "worst");
    for (size_t part = 0; part < PART_COUNT; part++) {
        figures own = summarize(self, part, count);
        printf("%-18s %9.3f %7.2f%% %9.3f %7.2f%% %9.3f\n", names[part], own.median,
               100 * own.median / frame.median, own.mean, 100 * own.mean / frame.mean, own.worst);
    }
}

void profile_free(profile *self) {
    free(self->frames.bytes);
}
