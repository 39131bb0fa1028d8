// Writes a figure's input as JSON, so that peers in other languages get exactly the same work.
#ifndef TESTS_BENCH_JOB_H
#define TESTS_BENCH_JOB_H

#include "geometry.h"

#include <stdio.h>

// Both sides time a job as bench_race_steps does, with these counts.
#define JOB_RUNS 4
#define JOB_ROUNDS 9

// Starts $DYNMESH_BENCH_JOBS/NAME.json. Without that variable it returns NULL, which the other
// calls accept.
FILE *job_begin(const char *name);
void job_add_floats(FILE *job, const char *key, const float *values, size_t count);
// Adds "positions" and "indices". For stride 12.
void job_add_mesh(FILE *job, const geometry *g);
void job_end(FILE *job);

#endif
