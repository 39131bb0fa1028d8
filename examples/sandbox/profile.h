// Where the main thread's time goes, frame by frame.
#ifndef EXAMPLES_SANDBOX_PROFILE_H
#define EXAMPLES_SANDBOX_PROFILE_H

#include "file.h"

typedef enum profile_part {
    PART_FRAME,
    PART_STREAMING,
    PART_COMMANDS,
    PART_PROPS,
    PART_QUERIES,
    PART_COUNT,
} profile_part;

// It starts as {0}.
typedef struct profile {
    double spent[PART_COUNT]; // seconds, in this frame
    double began;
    buffer frames; // each one's `spent`
} profile;

// Seconds, from a clock that never goes back.
double profile_clock(void);

// Adds the time since `*start` to a part, and moves `*start` on to now.
void profile_charge(profile *self, profile_part part, double *start);

void profile_begin_frame(profile *self);
void profile_end_frame(profile *self);

// Prints nothing if no frame has ended.
void profile_print(const profile *self);
void profile_free(profile *self);

#endif
